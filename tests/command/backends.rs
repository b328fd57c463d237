//! The back ends write the same bytes, and a missing one says what is missing.

use crate::support::*;

#[test]
fn every_back_end_and_thread_count_writes_the_same_bytes() {
    let folder = Folder::with("tracks.npy", TRACKS);
    folder.write("wide.npy", &npy("<f8", &[9, 19, 19], &random::<f64>(9 * 19 * 19)));
    folder.write("b.npy", &npy("<f8", &[9, 19, 2], &random::<f64>(9 * 19 * 2)));
    let inverses = ["invert tracks.npy", "invert tracks.npy --symmetric", "invert wide.npy"];
    let others = ["solve wide.npy b.npy", "det wide.npy", "det tracks.npy --log"];
    for job in [inverses, others].concat() {
        folder.run(&format!("{job} -o expected.npy --threads 1")).exits(0);
        for backend in BACKENDS {
            let text =
                folder.run(&format!("{job} -o x.npy --backend {backend} --threads 3")).exits(0);
            assert_has(&text, &[&format!("on {backend}")]);
            assert!(folder.read("x.npy") == folder.read("expected.npy"), "{job} on {backend}");
        }
    }
}

#[test]
fn info_lists_the_simd_level_and_the_devices() {
    let text = Folder::new().run("info").exits(0);
    assert_has(&text, &[&format!("cpu: {}", batchmat::SimdLevel::default())]);
    match batchmat::devices() {
        Ok(devices) => assert_has(&text, &[&devices[0].name, "auto: cpu"]),
        Err(_) => assert_has(&text, &["--features cuda", "auto: cpu"]),
    }
}

/// With these variables, `auto` still works, and `cuda` fails with `advice`.
fn check_without_gpu(variables: &[(&str, &str)], advice: &str) {
    let folder = Folder::with("a.npy", &npy("<f4", &[1, 1], &[4.0f32]));
    let run = |arguments| Run::of(folder.command(arguments).envs(variables.to_vec()), &[]);
    run("invert a.npy -o x.npy --backend cuda").fails(&[advice]);
    run("bench --backend cuda").fails(&[advice]);
    assert_eq!(folder.names(), ["a.npy"]);
    assert_has(&run("invert a.npy -o x.npy").exits(0), &["on cpu"]);
    assert_has(&run("bench --sizes 2 --counts 1 --rounds 1").exits(0), &["cpu ("]);
    assert_has(&run("info").exits(0), &[advice, "auto: cpu"]);
}

#[cfg(not(feature = "cuda"))]
#[test]
fn a_build_without_cuda_says_how_to_get_it() {
    check_without_gpu(&[], "--features cuda");
}

#[cfg(feature = "cuda")]
#[test]
fn a_driver_that_cannot_serve_says_what_to_do() {
    check_without_gpu(&[("CUDA_VISIBLE_DEVICES", ""), ("BATCHMAT_SIM_DEVICES", "0")], "nvidia-smi");
    // Only the simulator can play the other machines.
    if batchmat_sim_probe::Probe::find().is_some() {
        check_without_gpu(&[("BATCHMAT_SIM_INIT_ERROR", "34")], "stub");
        check_without_gpu(&[("BATCHMAT_SIM_DRIVER_VERSION", "10020")], "driver is too old");
        check_without_gpu(&[("BATCHMAT_SIM_COMPUTE_CAPABILITY", "6.1")], "use a newer GPU");
        let folder = Folder::with("a.npy", &npy("<f4", &[2, 2], &[4.0f32, 0.0, 0.0, 2.0]));
        let mut command = folder.command("invert a.npy -o x.npy --backend cuda");
        Run::of(command.env("BATCHMAT_SIM_MULTIPROCESSORS", "0"), &[]).exits(0);
    }
}

/// The first driver on the path is not a library.
#[cfg(all(feature = "cuda", target_os = "linux"))]
#[test]
fn without_a_driver_the_command_starts_and_says_so() {
    let folder = Folder::with("libcuda.so.1", b"");
    let path = folder.path("");
    check_without_gpu(&[("LD_LIBRARY_PATH", path.to_str().unwrap())], "driver is not installed");
}

#[cfg(all(feature = "cuda", target_os = "linux"))]
#[test]
fn a_driver_without_functions_is_called_incomplete() {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let other = maps.split_whitespace().find(|word| word.contains("libgcc_s")).unwrap();
    let folder = Folder::with("libcuda.so.1", &std::fs::read(other).unwrap());
    let path = folder.path("");
    check_without_gpu(&[("LD_LIBRARY_PATH", path.to_str().unwrap())], "lacks a function");
}
