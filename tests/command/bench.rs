//! The benchmark's output and its check. No test depends on how long anything takes.

#[path = "../../host/bin/batchmat/bench/check.rs"]
mod check;
#[expect(dead_code, reason = "the command uses the rest")]
#[path = "../../host/bin/batchmat/bench/operation.rs"]
mod operation;

use crate::support::*;
use approx::assert_relative_eq;
use batchmat::{Batch, Engine};
use clap::ValueEnum;
use operation::Operation;
use std::collections::HashMap;

type Row = HashMap<String, String>;

fn csv(folder: &Folder, arguments: &str) -> Vec<Row> {
    rows_of(&folder.run(&format!("bench --csv --rounds 1 {arguments}")).exits(0))
}

fn rows_of(text: &str) -> Vec<Row> {
    assert!(text.starts_with("peer,dtype,n,working_set,ns_per_matrix,"), "{text}");
    let mut lines = text.lines().map(|line| line.split(',').map(String::from).collect::<Vec<_>>());
    let columns = lines.next().unwrap();
    let lines = lines.inspect(|cells| assert_eq!(cells.len(), columns.len()));
    lines.map(|cells| columns.iter().cloned().zip(cells).collect()).collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn csv_has_each_case_with_figures_that_agree() {
    let rows = csv(&Folder::new(), "--backend cpu --sizes 3,9 --working-set 16KiB --counts 2");
    let found: Vec<_> = rows.iter().filter(|row| row["peer"] == "batchmat").collect();
    let cases = found.iter().map(|row| ["working_set", "dtype", "n"].map(|c| &*row[c]).join(" "));
    let expected = ["16KiB", "2 matrices"]
        .map(|amount| ["f32 3", "f32 9", "f64 3", "f64 9"].map(|case| format!("{amount} {case}")));
    assert_eq!(cases.collect::<Vec<_>>(), expected.concat());
    assert_eq!((&*found[0]["count"], &*found[0]["strategy"]), ("455", "thread"));

    let [ours, copy] = [0, 1].map(|index| number(&rows[index], "ns_per_matrix"));
    assert_eq!(rows[1]["peer"], "copy");
    assert_relative_eq!(number(&rows[0], "gb_per_s"), 72.0 / ours, max_relative = 0.02);
    assert_relative_eq!(number(&rows[0], "fraction_of_copy"), copy / ours, max_relative = 0.02);
}

/// Each operation, with the values that it reads and writes at n = 4.
const OPERATIONS: [(&str, usize, usize); 9] = [
    ("invert", 16, 16),
    ("invert-symmetric", 16, 16),
    ("solve", 20, 4),
    ("solve-many", 32, 16),
    ("factor", 16, 16),
    ("solve-factored", 20, 4),
    ("det", 16, 1),
    ("multiply", 32, 16),
    ("similarity", 32, 16),
];

#[test]
fn every_operation_is_timed_beside_a_copy_of_its_bytes() {
    let rows = csv(
        &Folder::new(),
        "--backend cpu --operations --sizes 4 --dtypes f64 --working-set 16KiB",
    );
    assert_eq!(rows.len(), 2 * OPERATIONS.len());
    for (rows, (name, read, written)) in rows.chunks(2).zip(OPERATIONS) {
        for (row, peer) in rows.iter().zip(["batchmat", "copy"]) {
            assert_eq!((&*row["operation"], &*row["peer"]), (name, peer));
            assert_eq!(row["count"], (2048 / read).to_string());
            let bytes = number(row, "gb_per_s") * number(row, "ns_per_matrix");
            assert_relative_eq!(bytes, 8.0 * (read + written) as f64, max_relative = 0.02);
        }
    }
}

#[test]
fn operations_have_their_own_sections_and_plots() {
    // An unscaled 64x64 determinant would overflow `f32`.
    let arguments = "--operations det,multiply,solve-factored --sizes 1,64 --dtypes f32 --plots .";
    let folder = Folder::new();
    let run =
        folder.run(&format!("bench --backend cpu --rounds 1 --working-set 4.5MiB {arguments}"));
    let text = run.exits(0);
    assert_has(&text, &["det, f32, 4.5MiB", "multiply, f32, 4.5MiB"]);
    assert_eq!(["\n1 batchmat", "\n64 batchmat"].map(|row| text.matches(row).count()), [3, 3]);
    assert!(folder.names().contains(&"cpu-solve-factored-f32-4.5MiB-time.svg".into()));
}

#[test]
fn strategies_run_at_their_sizes_and_are_plotted() {
    let folder = Folder::new();
    let arguments = "--backend cpu --dtypes f32 --sizes 4,9 --counts 1,20 --strategy thread,warp";
    let rows = csv(&folder, &format!("{arguments} --plots ."));
    let peers: Vec<_> = rows[..5].iter().map(|row| &*row["peer"]).collect();
    assert_eq!(peers, ["batchmat-thread", "batchmat-warp", "copy", "batchmat-warp", "copy"]);

    assert_eq!(folder.names().len(), 6);
    for (name, points) in [("cpu-f32-20-matrices-time.svg", 5), ("cpu-f32-n4-calls.svg", 6)] {
        let plot = String::from_utf8(folder.read(name)).unwrap();
        assert_has(&plot, &["<svg", "batchmat-thread", "copy", "</svg>"]);
        assert_eq!(plot.matches("<circle").count(), points);
        assert!(!plot.contains("NaN"), "{plot}");
    }
}

#[test]
fn a_cold_batch_is_timed_and_auto_is_judged() {
    let arguments = "--backend cpu --dtypes f64 --sizes 4 --working-set 4.5MiB --rounds 1";
    let run = Folder::new().run(&format!("bench {arguments} --threads 2 --check-auto"));
    let lost = i32::from(String::from_utf8_lossy(&run.stdout).contains("auto picks thread, but"));
    let verdict = format!("in {} of 1 cases", 1 - lost);
    assert_has(&run.exits(lost), &["2 threads", "4.5MiB", "GB/s", "batchmat-warp", &verdict]);
}

#[test]
fn the_simd_level_can_be_chosen() {
    let arguments = "bench --backend cpu --sizes 3 --counts 4 --rounds 1 --simd scalar";
    let text = Folder::new().run(arguments).exits(0);
    assert!(text.contains("scalar"), "{text}");
}

#[test]
fn bad_arguments_are_named() {
    let cases = [
        ("--sizes 0", "--sizes"),
        ("--sizes 9 --strategy thread", "not 9"),
        ("--sizes 40000 --operations multiply,similarity", "40000x40000"),
        ("--operations det --check-auto", "only the inverse"),
        ("--operations det --strategy warp", "only the inverse"),
        ("--operations transpose", "solve-factored"),
        ("--working-set lots", "MiB"),
        ("--sizes 8 --working-set 100B", "too small"),
        ("--sizes 8 --working-set 1e30GB", "memory"),
    ];
    for (arguments, cause) in cases {
        Folder::new().run(&format!("bench --backend cpu {arguments}")).fails(&[cause]);
    }
}

/// A, B and X of 2,000 matrices.
fn solved(operation: Operation) -> [Vec<f32>; 3] {
    let [mut a, mut b, mut x] = operation.lens(3).map(|len| random::<f32>(2000 * len));
    b.reverse();
    for (values, kind) in [&mut a, &mut b].into_iter().zip(operation.operands()) {
        for matrix in values.chunks_mut(9).filter(|_| kind == operation::Operand::Symmetric) {
            (matrix[3], matrix[6], matrix[7]) = (matrix[1], matrix[2], matrix[5]);
        }
    }
    let (engine, columns) = (Engine::default(), x.len() / (2000 * 3));
    let (first, second) =
        (Batch::new(&a, 3).unwrap(), Batch::rectangular(&b, 3, columns.max(1)).unwrap());
    let report = match (operation, Batch::rectangular(&mut x, 3, columns)) {
        (Operation::Invert | Operation::InvertSymmetric, Ok(mut x)) => {
            engine.invert(&first, &mut x)
        }
        (Operation::Multiply, Ok(mut x)) => engine.multiply(&first, &second, &mut x),
        (Operation::Similarity, Ok(mut x)) => engine.similarity(&first, &second, &mut x),
        (_, Ok(mut x)) => engine.solve(&first, &second, &mut x),
        (_, Err(_)) => engine.determinant(&first, &mut x),
    };
    report.unwrap().all_ok().unwrap();
    [a, b, x]
}

#[test]
fn the_check_finds_any_wrong_matrix() {
    let faults: [fn(&mut [f32]); 5] = [
        |x| x[x.len() / 2] *= 1.01,
        |x| x[x.len() - 1] = f32::NAN,
        |x| x[0] = f32::INFINITY,
        |x| x[0] = -x[0],
        |x| {
            x.chunks_mut(3)
                .for_each(|row| if row.len() > 1 { row.swap(0, 1) } else { row[0] = 0.0 })
        },
    ];
    for &operation in Operation::value_variants() {
        let ([a, b, x], [.., len]) = (solved(operation), operation.lens(3));
        let check = |x: &[f32], flagged: fn(usize) -> bool| {
            check::results(operation, 3, [&a, &b, x], &flagged)
        };
        check(&x, |_| false).unwrap();
        for (number, fault) in faults.iter().enumerate() {
            let mut x = x.clone();
            fault(&mut x[1234 * len..][..len]);
            let error = check(&x, |_| false).expect_err(&format!("{operation}, fault {number}"));
            assert_has(&error.to_string(), &["matrix 1234"]);
            check(&x, |index| index == 1234).unwrap();
        }
        check(&a[..x.len()], |_| true).unwrap_err();
    }
}

#[cfg(feature = "cuda")]
#[test]
fn a_gpu_gives_times_and_the_simulator_gives_counts() {
    let rows =
        csv(&Folder::new(), "--backend cuda --operations --sizes 4,12 --dtypes f32 --counts 128");
    assert_eq!(rows.iter().filter(|row| row["peer"] == "batchmat").count(), 2 * OPERATIONS.len());
    for row in &rows {
        if batchmat_sim_probe::Probe::find().is_some() {
            assert_eq!((&*row["ns_per_matrix"], &*row["gb_per_s"]), ("", ""));
            let most = if row["operation"] == "invert" { 1.1 } else { f64::INFINITY };
            assert!((1.0..most).contains(&number(row, "traffic_ratio")), "{row:?}");
            assert!((1.0..=2.0).contains(&number(row, "launches")), "{row:?}");
        } else {
            assert!(number(row, "ns_per_matrix") > 0.0 && row["launches"].is_empty());
        }
    }
}

#[cfg(feature = "cuda")]
#[test]
fn every_route_of_cublas_gives_results_that_are_checked() {
    // The stand-in needs the simulator. On a GPU, the benchmark itself checks the real routes.
    if batchmat_sim_probe::Probe::find().is_none() {
        return;
    }
    let folder = Folder::with("cublas.rs", include_bytes!("mock/cublas.rs"));
    let mut rustc = std::process::Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-o"]);
    assert!(
        rustc
            .args(["libcublas.so.13", "cublas.rs"].map(|name| folder.path(name)))
            .status()
            .unwrap()
            .success()
    );
    let run = |arguments: &str, variable: &str| {
        let mut command = folder
            .command(&format!("bench --backend cuda --csv --rounds 1 --counts 5 {arguments}"));
        let libraries = format!(".:{}", std::env::var("LD_LIBRARY_PATH").unwrap());
        // Under another name, the simulator is timed as a GPU would be.
        command
            .env("BATCHMAT_SIM_NAME", "GPU")
            .env("LD_LIBRARY_PATH", libraries)
            .env(variable, "1");
        let output = command.output().unwrap();
        let [text, warnings] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{warnings}");
        let peers = rows_of(&text).into_iter().map(|row| row["peer"].replace("cublas-", ""));
        (Vec::from_iter(peers).join(" "), warnings)
    };
    let inverse = "batchmat-pinned batchmat-host matinv getrf-getri";
    let routes = [
        inverse,
        "matinv getrf-getri",
        "getrf-getrs",
        "getrf-getrs",
        "getrf",
        "getrs",
        "getrf",
        "gemm",
        "gemm-gemm",
    ];
    let expected = routes.map(|routes| vec![format!("batchmat {routes} copy"); 4]).concat();
    assert_eq!(run("--operations --sizes 1,5", "UNUSED"), (expected.join(" "), String::new()));
    let large = run("--operations invert-symmetric --sizes 33 --dtypes f32", "UNUSED");
    assert_eq!(large, ("batchmat getrf-getri copy".into(), String::new()));

    let (peers, warnings) = run("--operations multiply --sizes 5 --dtypes f32", "MOCK_CUBLAS_IDLE");
    assert_eq!(peers, "batchmat copy");
    assert_has(&warnings, &["no cublas-gemm for cuda multiply f32 n = 5", "is wrong"]);
}
