//! Compiles a Rust kernel crate to PTX, from a build script.
//!
//! ```no_run
//! let out_dir = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
//! batchmat_builder::PtxBuilder::new("kernels").copy_to(out_dir.join("kernels.ptx")).build()?;
//! # Ok::<(), batchmat_builder::Error>(())
//! ```
//!
//! It uses rustc's own `nvptx64-nvidia-cuda` target and needs the `rust-src` component, but no
//! CUDA toolkit.

mod ptx;

pub use ptx::{Module, Ptx};

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, fs, io, thread};

const TARGET: &str = "nvptx64-nvidia-cuda";

const RUSTFLAGS: [&str; 8] = [
    "-Ctarget-cpu=sm_75",
    // A matrix stays in registers only if every loop over it is unrolled.
    "-Cllvm-args=-unroll-threshold=200000",
    "-Cllvm-args=-unroll-max-iteration-count-to-analyze=64",
    // At that threshold these two would bloat the other loops, which ptxas unrolls by itself.
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-peel-max-count=0",
    // An assumption is the only way to tell LLVM that a pointer is to shared memory.
    "-Cllvm-args=-opt-disable=drop-unnecessary-assumes",
    // The vectoriser pairs floats for instructions that sm_75 lacks.
    "-Cno-vectorize-slp",
    // It copies the code between two tests of one condition, barriers included, into each arm.
    "-Zmir-enable-passes=-JumpThreading",
];

/// What `#[kernel]` needs in the crate that uses it.
const KERNEL_FLAGS: [&str; 2] = [
    "-Zcrate-attr=feature(abi_ptx,macro_attr)",
    // It also tests for the 32-bit target that rustc has dropped.
    r#"--check-cfg=cfg(target_arch,values("nvptx"))"#,
];

/// Why a kernel crate did not become PTX.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The toolchain has no source of `core`.
    #[error("compiling kernels needs the source of `core`: run `rustup component add rust-src`")]
    MissingRustSource,
    /// Cargo has printed the compiler's errors.
    #[error("the kernel crate in {} does not compile for the GPU", .0.display())]
    Compile(PathBuf),
    /// A file or a program could not be used.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or the program.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
}

// A build script that returns or unwraps the error prints it with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
    |source| Error::Io { path: path.into(), source }
}

/// The settings for compiling one kernel crate.
#[derive(Clone, Debug)]
#[must_use]
pub struct PtxBuilder {
    crate_dir: PathBuf,
    target_dir: Option<PathBuf>,
    features: Vec<String>,
    max_registers: Option<u32>,
    copy_to: Option<PathBuf>,
}

impl PtxBuilder {
    /// Compiles the library whose `Cargo.toml` is in `crate_dir`.
    pub fn new(crate_dir: impl Into<PathBuf>) -> Self {
        Self {
            crate_dir: crate_dir.into(),
            target_dir: None,
            features: Vec::new(),
            max_registers: None,
            copy_to: None,
        }
    }

    /// Keeps the build's files in `dir`, which must not be the outer build's target folder.
    ///
    /// The default is `$BATCHMAT_KERNEL_TARGET_DIR`, which lets several builds share their work,
    /// or else a folder in the build script's `OUT_DIR`.
    pub fn target_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.target_dir = Some(dir.into());
        self
    }

    /// Turns on a feature of the kernel crate.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.features.push(name.into());
        self
    }

    /// Caps the registers of each thread, so that larger blocks can launch: a block has 65,536.
    ///
    /// What does not fit goes to local memory.
    pub fn max_registers(mut self, registers: u32) -> Self {
        self.max_registers = Some(registers);
        self
    }

    /// Also writes the PTX to `path`, for `include_str!`.
    pub fn copy_to(mut self, path: impl Into<PathBuf>) -> Self {
        self.copy_to = Some(path.into());
        self
    }

    /// Compiles the crate. In a build script, it also tells cargo which sources to watch.
    pub fn build(&self) -> Result<Ptx, Error> {
        let mut cargo = self.cargo("rustc")?;
        cargo.args(["--crate-type=staticlib", "--message-format=json-render-diagnostics"]);
        let messages = self.run(cargo.args(["--", "--emit=asm"]).args(KERNEL_FLAGS))?;
        let library = static_library(&messages).ok_or_else(|| self.failure())?;
        let assembly = assembly_of(&library).map_err(at(&library))?;
        let source = fs::read_to_string(&assembly).map_err(at(assembly))?;
        let mut source = ptx::with_shifted_products(&source);
        if let Some(registers) = self.max_registers {
            source = ptx::with_directive(&source, &format!(".maxnreg {registers}"));
        }
        if let Some(path) = &self.copy_to {
            fs::write(path, &source).map_err(at(path))?;
        }
        if env::var_os("OUT_DIR").is_some() {
            self.watch_sources(&library.with_extension("d"))?;
        }
        Ok(Ptx { source })
    }

    /// Writes the modules of batchmat's own kernels. Each precision is a build of its own, on a core of its own.
    #[doc(hidden)]
    pub fn write_built_in(&self, folder: &Path) -> Result<(), Error> {
        let halves = thread::scope(|scope| {
            let half =
                |name| self.clone().feature(name).target_dir(self.chosen_target_dir().join(name));
            let threads = ["f32", "f64"].map(half).map(|half| scope.spawn(move || half.build()));
            threads.map(|thread| thread.join().expect("a build does not panic"))
        });
        halves.into_iter().try_for_each(|ptx| ptx?.write_modules(folder))
    }

    /// Lints the crate as device code, with warnings denied.
    pub fn clippy(&self) -> Result<(), Error> {
        let mut cargo = self.cargo("clippy")?;
        // Clippy would give the flags to dependencies in the same workspace too.
        self.run(cargo.args(["--", "--no-deps", "-Dwarnings"]).args(KERNEL_FLAGS)).map(drop)
    }

    fn cargo(&self, subcommand: &str) -> Result<Command, Error> {
        require_rust_source()?;
        let mut cargo = Command::new(tool("CARGO", "cargo"));
        cargo
            .args([subcommand, "--lib", "--release", "-Zbuild-std=core", "--target", TARGET])
            .args(["--features", &self.features.join(",")])
            .arg("--manifest-path")
            .arg(self.crate_dir.join("Cargo.toml"))
            .arg("--target-dir")
            .arg(self.chosen_target_dir())
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"))
            .env("CARGO_INCREMENTAL", "0")
            .env("RUSTC_WRAPPER", "")
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("RUSTFLAGS");
        // One module with everything inlined, whatever the user's release profile says.
        for (key, value) in [
            ("LTO", "true"),
            ("CODEGEN_UNITS", "1"),
            ("OPT_LEVEL", "3"),
            ("PANIC", "abort"),
            ("DEBUG", "false"),
            ("DEBUG_ASSERTIONS", "false"),
            ("OVERFLOW_CHECKS", "false"),
        ] {
            cargo.env(format!("CARGO_PROFILE_RELEASE_{key}"), value);
        }
        Ok(cargo)
    }

    fn chosen_target_dir(&self) -> PathBuf {
        let in_out_dir = || Some(Path::new(&env::var_os("OUT_DIR")?).join("kernel-target"));
        (self.target_dir.clone())
            .or_else(|| env::var_os("BATCHMAT_KERNEL_TARGET_DIR").map(PathBuf::from))
            .or_else(in_out_dir)
            .unwrap_or_else(|| self.crate_dir.join("target/kernels"))
    }

    fn run(&self, cargo: &mut Command) -> Result<Vec<u8>, Error> {
        let output = cargo.stderr(Stdio::inherit()).output().map_err(at("cargo"))?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure()) }
    }

    fn failure(&self) -> Error {
        Error::Compile(self.crate_dir.clone())
    }

    /// `dep_info` is a Makefile rule: the library, a colon, and its sources with spaces escaped.
    fn watch_sources(&self, dep_info: &Path) -> Result<(), Error> {
        let rule = fs::read_to_string(dep_info).map_err(at(dep_info))?.replace("\\ ", "\0");
        for source in rule.split_whitespace().skip(1) {
            println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
        }
        println!("cargo::rerun-if-changed={}", self.crate_dir.join("Cargo.toml").display());
        Ok(())
    }
}

fn tool(variable: &str, name: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| name.into())
}

fn require_rust_source() -> Result<(), Error> {
    let rustc = tool("RUSTC", "rustc");
    let output = Command::new(&rustc).args(["--print", "sysroot"]).output().map_err(at(rustc))?;
    let sysroot = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
    let core = sysroot.join("lib/rustlib/src/rust/library/core");
    if core.is_dir() { Ok(()) } else { Err(Error::MissingRustSource) }
}

/// The static library among the artifacts in cargo's JSON messages.
fn static_library(messages: &[u8]) -> Option<PathBuf> {
    serde_json::Deserializer::from_slice(messages)
        .into_iter::<serde_json::Value>()
        .map_while(Result::ok)
        .filter_map(|message| message["filenames"][0].as_str().map(PathBuf::from))
        .find(|path| path.extension().is_some_and(|extension| extension == "a"))
}

/// The assembly that rustc wrote beside the original of `library`.
///
/// Cargo does not list it, and builds with other features leave theirs in the same folder.
fn assembly_of(library: &Path) -> io::Result<PathBuf> {
    let contents = fs::read(library)?;
    for entry in fs::read_dir(library.with_file_name("deps"))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(stem) = name.strip_suffix(".s") else { continue };
        if fs::read(path.with_file_name(format!("lib{stem}.a"))).is_ok_and(|a| a == contents) {
            return Ok(path);
        }
    }
    Err(io::Error::new(io::ErrorKind::NotFound, "rustc wrote no PTX for this library"))
}
