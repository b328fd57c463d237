use super::*;

/// A NaN, an infinity or a wild value in each plane in turn.
fn broken_hits() -> Vec<Hits> {
    let (mut tracks, _) = simulate(3 * PLANES);
    for (i, hits) in tracks.iter_mut().enumerate() {
        hits[i % PLANES][i % 2] = [f32::NAN, f32::INFINITY, f32::MAX][i / PLANES];
    }
    tracks
}

#[test]
fn pulls_are_standard_and_chi2_has_its_degrees_of_freedom() {
    let (hits, truths) = simulate(40_000);
    let (tracks, statuses) = on_cpu(&hits);
    assert!(statuses.iter().all(|status| status.is_ok()));
    // Four standard errors of a mean.
    let limit = 4.0 / (hits.len() as f64).sqrt();
    for (k, name) in PARAMETERS.iter().enumerate() {
        let (mean, width) = pulls(&tracks, &truths, k);
        assert!(mean.abs() < limit && (width - 1.0).abs() < limit, "{name}: {mean}, {width}");
    }
    let ((mean, width), expected) = (chi2_per_degree(&tracks), (2.0 / DEGREES_OF_FREEDOM).sqrt());
    assert!((mean - 1.0).abs() < limit * expected, "{mean}");
    assert!((width - expected).abs() < limit * expected, "{width}");
}

#[test]
fn broken_hits_are_flagged() {
    for hits in broken_hits() {
        let (track, status) = fit(&hits);
        assert!(!status.is_ok() && track.chi2.is_nan(), "{hits:?}");
    }
}

#[test]
fn the_program_runs() {
    main().unwrap();
}

#[cfg(feature = "cuda")]
#[test]
fn the_gpu_gives_the_same_bits() {
    let hits = [broken_hits(), simulate(2000).0].concat();
    let (cpu, gpu) = (on_cpu(&hits), gpu::on_gpu(&hits).unwrap());
    assert_eq!(cpu.1, gpu.1);
    assert!(bytemuck::cast_slice::<_, u32>(&cpu.0) == bytemuck::cast_slice::<_, u32>(&gpu.0));
}

#[cfg(feature = "cuda")]
#[test]
fn the_kernel_uses_local_memory_only_around_the_careful_path() {
    let kernel = gpu::PTX.split(".entry").nth(1).unwrap().split("\n}").next().unwrap();
    for stretch in kernel.split("\n$L__") {
        let is_local = ["ld.local", "st.local"].iter().any(|access| stretch.contains(access));
        assert!(!is_local || stretch.contains("decide"), "{stretch}");
    }
}
