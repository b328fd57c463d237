use super::*;

/// Each point in turn is in line with two others or is not finite, on either side of a pair.
fn degenerate_pairs() -> Vec<[Quad; 2]> {
    let mut pairs = random_pairs(16);
    for (i, pair) in pairs.iter_mut().enumerate() {
        let (quad, k) = (&mut pair[i / 4 % 2], i % 4);
        let (a, b) = (quad[(k + 1) % 4], quad[(k + 2) % 4]);
        quad[k] = if i < 8 { [0, 1].map(|c| 0.3 * a[c] + 0.7 * b[c]) } else { [f32::NAN, 0.0] };
    }
    pairs
}

#[test]
fn maps_take_their_points_to_within_a_hundredth_of_a_pixel() {
    for pair in random_pairs(2000) {
        let (map, status) = homography(&pair);
        assert_eq!(status, Status::Ok);
        assert!(misses(&map, &pair).iter().all(|&miss| miss < 0.01), "{pair:?}");
    }
}

#[test]
fn degenerate_points_are_flagged() {
    for pair in degenerate_pairs() {
        let (map, status) = homography(&pair);
        assert!(!status.is_ok() && map.iter().all(|entry| entry.is_nan()), "{pair:?}");
    }
}

#[test]
fn the_program_runs() {
    main().unwrap();
}

#[cfg(feature = "cuda")]
#[test]
fn the_gpu_gives_the_same_bits() {
    let pairs = [degenerate_pairs(), random_pairs(2000)].concat();
    let (cpu, gpu) = (on_cpu(&pairs), gpu::on_gpu(&pairs).unwrap());
    assert_eq!(cpu.1, gpu.1);
    assert!(bytemuck::cast_slice::<_, u32>(&cpu.0) == bytemuck::cast_slice::<_, u32>(&gpu.0));
    assert!(gpu::on_gpu(&[]).unwrap().0.is_empty());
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

#[test]
fn the_guide_quotes_this_example() {
    let files = [
        include_str!("../Cargo.toml"),
        include_str!("../build.rs"),
        include_str!("../kernel/Cargo.toml"),
        include_str!("../kernel/src/lib.rs"),
        include_str!("gpu.rs"),
        include_str!("main.rs"),
    ];
    let blocks = include_str!("../../../docs/kernels.md").split("```").skip(1).step_by(2);
    let quotes: Vec<_> = blocks
        .filter_map(|block| block.strip_prefix("rust\n").or(block.strip_prefix("toml\n")))
        .collect();
    assert!(!quotes.is_empty());
    for paragraph in quotes.iter().flat_map(|quote| quote.split("\n\n")) {
        assert!(files.iter().any(|file| file.contains(paragraph)), "not found:\n{paragraph}");
    }
}
