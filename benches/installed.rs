//! The peers that are shared libraries, on one thread.

use anyhow::{Result, ensure};
use libloading::Library;
use libloading::os::unix;
use std::process::{Command, Stdio};

pub fn load_mkl() -> Result<Library> {
    // MKL calls the C math library without linking to it.
    // SAFETY: it is made to be loaded.
    std::mem::forget(unsafe {
        unix::Library::open(Some("libm.so.6"), unix::RTLD_NOW | unix::RTLD_GLOBAL)
    }?);
    // 1 is the sequential layer.
    load("mkl", "libmkl_rt.so.2", "MKL_Set_Threading_Layer")
}

#[allow(dead_code, reason = "only one benchmark times it")]
pub fn load_openblas() -> Result<Library> {
    load("openblas", "libopenblas.so.0", "openblas_set_num_threads")
}

/// Installs the peer if it is missing, loads it, and sets its `threading` to 1.
fn load(peer: &str, file: &str, threading: &str) -> Result<Library> {
    let mut install = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/install"));
    let output = install.arg(peer).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "it does not install");
    let path = format!("{}/lib/{file}", String::from_utf8(output.stdout)?.trim_end());
    // SAFETY: both libraries are made to be loaded, and both functions take one integer.
    unsafe {
        let library = Library::new(path)?;
        library.get::<unsafe extern "C" fn(i32)>(threading)?(1);
        Ok(library)
    }
}
