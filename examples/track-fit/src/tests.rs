use super::*;
use batchmat::Report;
use track_fit_kernel::Hits;

fn fit(engine: &Engine, hits: &[Hits<f32>]) -> (Vec<Track<f32>>, Report) {
    let mut tracks = vec![Track::default(); hits.len()];
    let report = engine.map(Fit, (hits, &mut tracks)).unwrap();
    (tracks, report)
}

/// A NaN, an infinity or a wild value in each plane in turn.
fn broken_hits() -> Vec<Hits<f32>> {
    let (mut tracks, _) = simulate(3 * PLANES);
    for (i, hits) in tracks.iter_mut().enumerate() {
        hits[i % PLANES][i % 2] = [f32::NAN, f32::INFINITY, f32::MAX][i / PLANES];
    }
    tracks
}

#[test]
fn pulls_are_standard_and_chi2_has_its_degrees_of_freedom() {
    let (hits, truths) = simulate(40_000);
    let (tracks, report) = fit(&Engine::default(), &hits);
    report.all_ok().unwrap();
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
    let (tracks, report) = fit(&Engine::default(), &broken_hits());
    assert_eq!(report.flagged().count(), tracks.len());
    assert!(tracks.iter().all(|track| !track.chi2.is_finite()));
}

#[test]
fn the_program_runs() {
    main().unwrap();
}

#[cfg(feature = "cuda")]
#[test]
fn the_gpu_gives_the_same_bits() {
    let hits = [broken_hits(), simulate(2000).0].concat();
    let [cpu, gpu] = [0, 1].map(|place| fit(&engines().unwrap()[place], &hits));
    assert_eq!(cpu.1.statuses(), gpu.1.statuses());
    assert!(bytemuck::cast_slice::<_, u32>(&cpu.0) == bytemuck::cast_slice::<_, u32>(&gpu.0));
}

#[cfg(feature = "cuda")]
#[test]
fn the_kernel_uses_local_memory_only_around_the_careful_path() {
    let kernel = batchmat::include_kernels!("kernel.ptx")
        .ptx()
        .split(".entry")
        .nth(1)
        .unwrap()
        .split("\n}")
        .next()
        .unwrap();
    for stretch in kernel.split("\n$L__") {
        let is_local = ["ld.local", "st.local"].iter().any(|access| stretch.contains(access));
        assert!(!is_local || stretch.contains("decide"), "{stretch}");
    }
}
