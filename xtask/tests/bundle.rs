//! The bundle's `run`, with scripts in place of the programs that it starts.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::RwLock;

use tempfile::TempDir;

/// SIGALRM tells `timeout` that the time is up, so no test waits for a clock. It must first have
/// noted its child and gone to sleep.
const RUN_OUT_OF_TIME: &str = "until grep -q '^State:.S' /proc/$PPID/status; do :; done
kill -ALRM $PPID; while :; do sleep 1; done";

const BATCHED: &str = r#"case $1 in
    --list) printf 'blas::a: test\nblas::b: test\ninvert::c: test\n\n3 tests, 0 benchmarks\n' ;;
    *) echo "test batched $* ... ok"; echo 'test result: ok.' ;;
esac"#;

const SANITIZER: &str = r#"echo "sanitizer $*"; echo 'test result: ok.'"#;

/// It has cuBLAS's rows only if the library's folder is on the path.
const BATCHMAT: &str = r#"[ "$1" = info ] && echo "cuda: Mock GPU" && exit
echo "arguments: $*" >&2
echo peer,dtype,n,working_set,ns_per_matrix,ns_per_call,fraction_of_copy,clock,operation
echo batchmat,f32,3,1GiB,2.000,9,0.875,events,solve
echo batchmat,f32,8,1GiB,4.000,9,0.5,events,solve
echo batchmat,f32,3,1 matrix,7250,7250,0.5,host,det
case $LD_LIBRARY_PATH in *nvidia/cu13/lib*)
    echo cublas-slow,f32,3,1GiB,50.000,9,0.1,events,solve
    echo cublas-fast,f32,3,1GiB,7.000,9,0.1,events,solve
esac"#;

/// A script cannot start while another thread's child still has it open for writing.
static SCRIPTS: RwLock<()> = RwLock::new(());

struct Bundle(TempDir);

impl Bundle {
    /// `small` is the start of the test program of that name.
    fn new(small: &str) -> Self {
        let bundle = Self(TempDir::new().unwrap());
        bundle.script("run", include_str!("../src/run.sh"));
        fs::write(bundle.path("summary.awk"), include_str!("../src/summary.awk")).unwrap();
        bundle.script("batchmat", BATCHMAT);
        bundle.script("packed/tests/batched", BATCHED);
        bundle.script("packed/tests/small", &format!("{small}\necho 'test result: ok.'"));
        bundle.script("bin/python3", "echo; echo \"$PWD/site\"");
        assert_eq!(bundle.shell("tar -cJf programs.tar.xz -C packed tests").0, 0);
        bundle
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn script(&self, name: &str, body: &str) {
        let (path, _writing) = (self.path(name), SCRIPTS.write());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The exit code, and the output with single spaces.
    fn shell(&self, line: &str) -> (i32, String) {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{line} 2>&1")]).current_dir(self.0.path());
        command.env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display()));
        command.env("CUDA_PATH", self.path("toolkit")).env_remove("RUN_SECONDS");
        let _starting = SCRIPTS.read();
        let output = command.output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let words = Vec::from_iter(text.split(' ').filter(|word| !word.is_empty()));
        (output.status.code().unwrap(), words.join(" "))
    }

    #[track_caller]
    fn expect(&self, line: &str, code: i32, parts: &[&str]) -> String {
        let (found, text) = self.shell(line);
        assert_eq!(found, code, "{text}");
        parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
        text
    }
}

#[test]
fn a_run_prints_tables_and_leaves_one_log_and_one_archive() {
    let bundle = Bundle::new("echo 'test a ... ok'");
    bundle.script("bin/compute-sanitizer", SANITIZER);
    bundle.script("site/nvidia/cu13/lib/libcublas.so.13", "");
    let summary = [
        "Mock GPU",
        "1GiB: percent of a copy's speed\nn 3 8\nsolve f32 87.5 50.0\n",
        "1GiB: times as fast as cuBLAS's fastest route\nn 3 8\nsolve f32 3.50 -\n",
        "1 matrix: microseconds per call\nn 3\ndet f32 7.25\n",
        "19 of 19 runs passed",
    ];
    assert!(!bundle.expect("./run --out 'my out'", 0, &summary).contains("MISSING"));
    assert_eq!(bundle.shell("ls 'my out'").1, "all.log\nall.tar.gz\n");
    bundle.expect("cat my*/all.log", 0, &[summary[1], "test a ... ok", "--tool initcheck"]);
    bundle.expect("tar -tzf my*/all.tar.gz", 0, &["bench-operations-f64.csv", "summary.txt"]);
}

#[test]
fn a_missing_cublas_is_announced() {
    Bundle::new("").expect("./run --parts bench", 0, &["cuBLAS IS MISSING", "4 of 4 runs"]);
}

#[test]
fn each_part_runs_alone_and_takes_the_arguments() {
    let bundle = Bundle::new("echo \"test small $* ... ok\"");
    bundle.script("bin/compute-sanitizer", SANITIZER);
    bundle.expect("./run --parts tests invert", 0, &["2 of 2 runs"]);
    bundle.expect("cat results/tests.log", 0, &["test small invert", "test batched invert"]);
    bundle.expect("./run --parts bench --sizes 5", 0, &["1 of 1 runs"]);
    bundle.expect("cat results/bench.log", 0, &["--sizes 5\n"]);
    bundle.expect("./run --parts racecheck", 0, &["3 of 3 runs"]);
    let modules = ["--tool racecheck", "--exact blas::a blas::b\n", "--exact invert::c\n"];
    bundle.expect("cat results/racecheck.log", 0, &modules);
    assert!(!bundle.expect("./run invert", 0, &["14 of 14 runs"]).contains("bench-"));
    bundle.expect("./run --parts leakcheck", 1, &["no part called leakcheck", "usage:"]);
}

#[test]
fn a_failure_counts_even_if_the_time_then_runs_out_and_a_slow_death_does_not() {
    for (before, ending, code, verdict) in [
        ("echo 'test a ... ok'", RUN_OUT_OF_TIME, 2, "CUT SHORT tests-small 1 ok"),
        ("trap '' TERM", RUN_OUT_OF_TIME, 2, "CUT SHORT tests-small"),
        ("echo 'test a ... FAILED'", RUN_OUT_OF_TIME, 1, "FAILED tests-small"),
        ("true", "kill -KILL $$", 1, "FAILED tests-small"),
        ("true", "exit 124", 1, "FAILED tests-small"),
        ("true", "exit 0", 1, "FAILED tests-small"),
    ] {
        let bundle = Bundle::new(&format!("{before}; {ending}"));
        bundle.expect("./run --parts tests", code, &[verdict, "2 of 3 runs"]);
    }
}

#[test]
fn the_sanitizers_findings_are_told_from_its_other_messages() {
    let bundle = Bundle::new("");
    for (message, code, verdict) in [
        ("Invalid __global__ write of size 4 bytes", 1, "FAILED"),
        ("Error: Race reported between Write access", 1, "FAILED"),
        ("Error: process didn't terminate successfully", 2, "CUT SHORT"),
        ("Error: Device not supported. Please refer to the documentation", 2, "NOT RUN"),
    ] {
        let script = format!("echo \"test a ... ========= {message}\"; {RUN_OUT_OF_TIME}");
        bundle.script("bin/compute-sanitizer", &script);
        bundle.expect("./run --parts memcheck", code, &[&format!("{verdict} memcheck-small")]);
    }
}

#[test]
fn an_interrupted_run_leaves_its_archive() {
    let bundle = Bundle::new("kill $(cat pid); while :; do sleep 1; done");
    bundle.expect("echo $$ >pid; exec ./run --parts tests", 2, &["CUT SHORT run interrupted"]);
    assert!(bundle.path("results/tests.tar.gz").exists());
}

#[test]
fn a_run_with_no_time_or_no_command_still_reports() {
    let bundle = Bundle::new("");
    bundle.expect("RUN_SECONDS=0 ./run --parts tests", 2, &["no time was left", "0 of 3 runs"]);
    bundle.script("batchmat", "echo 'libcuda.so.1: no such file' >&2; exit 127");
    bundle.expect("./run", 1, &["libcuda.so.1: no such file", "FAILED start", "all.tar.gz"]);
}
