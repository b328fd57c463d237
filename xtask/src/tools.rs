//! Finds `rust-src`, NVIDIA's tools and other versions of Rust, and installs them if they are missing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::workspace::{read, run};

/// Register counts and spills depend on it.
const CUDA_VERSION: &str = "13.0";

/// The folder `name` in the user's cache, which `install` fills if it is missing.
fn cached(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = cache
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("there is no home folder")?;
    let cache = cache.join("batchmat");
    fs::create_dir_all(&cache)?;
    // Several threads or processes may ask at once.
    let lock = fs::File::create(cache.join("lock"))?;
    lock.lock()?;
    let (folder, draft) = (cache.join(name), cache.join("draft"));
    if !folder.exists() {
        // An installation that is cut short must not pass for a whole one.
        let _ = fs::remove_dir_all(&draft);
        install(&draft)?;
        fs::rename(&draft, &folder)?;
    }
    Ok(folder)
}

fn conda_forge(prefix: &Path, arguments: &[&str]) -> Result<()> {
    let create = [
        "create",
        "--yes",
        "--quiet",
        "--override-channels",
        "--channel",
        "conda-forge",
        "--prefix",
    ];
    run(Command::new("micromamba").args(create).arg(prefix).args(arguments))
}

pub fn ensure_rust_source() -> Result<()> {
    let sysroot = read(Command::new("rustc").args(["--print", "sysroot"]))?;
    let source = Path::new(sysroot.trim()).join("lib/rustlib/src");
    let is_there = || source.join("rust/library/core").is_dir();
    if is_there() {
        return Ok(());
    }
    // A link that outlived the cache is in the way of both installers.
    if source.is_symlink() {
        fs::remove_file(&source)?;
    }
    run(Command::new("rustup").args(["component", "add", "rust-src"]))
        .or_else(|_| link_rust_source(&source))
        .context(
            "rust-src is missing: run `rustup component add rust-src`, or install micromamba",
        )?;
    ensure!(is_there(), "rust-src was installed, but not in {}", source.display());
    Ok(())
}

fn link_rust_source(link: &Path) -> Result<()> {
    let version = read(Command::new("rustc").arg("--version"))?;
    let version = version.split(' ').nth(1).context("rustc gave no version")?;
    let package = format!("rust-src={version}");
    let folder = cached(&format!("rust-src-{version}"), |draft| {
        conda_forge(draft, &["--no-deps", &package])
    })?;
    // Rustup can leave an empty folder behind.
    let _ = fs::remove_dir(link);
    std::os::unix::fs::symlink(folder.join("lib/rustlib/src"), link)
        .with_context(|| format!("cannot create {}", link.display()))
}

/// The folder of `cargo` and `rustc` of this version.
pub fn toolchain(version: &str) -> Result<PathBuf> {
    let rustup = |arguments: &[&str]| read(Command::new("rustup").args(arguments));
    let which = || rustup(&["which", "--toolchain", version, "rustc"]);
    let install =
        || rustup(&["toolchain", "install", "--no-self-update", "--profile=minimal", version]);
    if let Ok(rustc) = which().or_else(|_| install().and_then(|_| which())) {
        return Ok(Path::new(rustc.trim()).with_file_name(""));
    }
    let package = format!("rust={version}");
    let folder = cached(&format!("rust-{version}"), |draft| conda_forge(draft, &[&package]));
    Ok(folder
        .with_context(|| format!("Rust {version} is missing: install it with rustup"))?
        .join("bin"))
}

pub fn ptxas() -> Result<PathBuf> {
    nvidia_tool("ptxas", &format!("nvidia-cuda-nvcc=={CUDA_VERSION}.*"), "cuda-nvcc-tools")
}

pub fn nvdisasm() -> Result<PathBuf> {
    nvidia_tool("nvdisasm", "nvidia-cuda-nvdisasm==13.*", "cuda-nvdisasm")
}

/// The program that the variable of its name in capitals gives, or one from a wheel or conda-forge.
fn nvidia_tool(name: &str, wheel: &str, package: &str) -> Result<PathBuf> {
    let variable = name.to_uppercase();
    if let Some(path) = env::var_os(&variable) {
        return Ok(path.into());
    }
    let install = |draft: &Path| {
        run(Command::new("python3")
            .args(["-m", "pip", "install", "--quiet", "--no-deps", wheel, "--target"])
            .arg(draft))
        .or_else(|_| conda_forge(draft, &[package, &format!("cuda-version={CUDA_VERSION}")]))
    };
    let advice = || {
        format!(
            "{name} is missing: install pip or micromamba, or set {variable} to that of CUDA {CUDA_VERSION}"
        )
    };
    let folder = cached(&format!("{name}-{CUDA_VERSION}"), install).with_context(advice)?;
    let places = ["nvidia/cu13/bin", "bin"].map(|path| folder.join(path).join(name));
    places
        .into_iter()
        .find(|path| path.is_file())
        .with_context(|| format!("{} has no {name}: delete it", folder.display()))
}

pub fn ensure_debian_packages(names: &[&str]) -> Result<()> {
    if Command::new("dpkg").arg("--status").args(names).output().is_ok_and(|it| it.status.success())
    {
        return Ok(());
    }
    let apt = |arguments: &[&str]| {
        run(Command::new("apt-get").args(arguments).env("DEBIAN_FRONTEND", "noninteractive"))
    };
    apt(&["update"])
        .and_then(|()| apt(&[&["install", "--yes", "--no-install-recommends"], names].concat()))
        .with_context(|| {
            format!("install Debian's packages {}, or run this as root", names.join(", "))
        })
}
