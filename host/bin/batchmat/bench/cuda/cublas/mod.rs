//! cuBLAS's batched routines, loaded when the benchmark starts so that nothing links to them.

mod call;
mod route;

pub use call::Call;
pub use route::{Route, routes};

use anyhow::{Context, Result, ensure};
use batchmat::cuda::{Device, Stream};
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::fmt::Display;
use std::ptr;

const NAMES: [&str; 4] = ["libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "libcublas.so"];
/// `CUBLAS_OP_N` and `CUBLAS_OP_T`.
const PLAIN: c_int = 0;
const TRANSPOSED: c_int = 1;

type Handle = *mut c_void;
/// A `cublasStatus_t`, which is 0 for success.
type Code = c_int;
/// The device address of an array of the matrices' device addresses.
type Matrices = u64;
/// The device address of an array of `int`.
type Integers = u64;
/// The device address of matrices that lie a stride apart.
type Strided = u64;
/// The host address of a `float` or a `double`.
type Scalar = *const c_void;

type Create = unsafe extern "C" fn(*mut Handle) -> Code;
type Destroy = unsafe extern "C" fn(Handle) -> Code;
type SetStream = unsafe extern "C" fn(Handle, *mut c_void) -> Code;
/// handle, n, A, lda, Ainv, lda_inv, info, batchSize
type Matinv =
    unsafe extern "C" fn(Handle, c_int, Matrices, c_int, Matrices, c_int, Integers, c_int) -> Code;
/// handle, n, Aarray, lda, PivotArray, infoArray, batchSize
type Getrf =
    unsafe extern "C" fn(Handle, c_int, Matrices, c_int, Integers, Integers, c_int) -> Code;
/// handle, n, Aarray, lda, PivotArray, Carray, ldc, infoArray, batchSize
type Getri = unsafe extern "C" fn(
    Handle,
    c_int,
    Matrices,
    c_int,
    Integers,
    Matrices,
    c_int,
    Integers,
    c_int,
) -> Code;
/// handle, trans, n, nrhs, Aarray, lda, devIpiv, Barray, ldb, info (on the host), batchSize
#[rustfmt::skip]
type Getrs = unsafe extern "C" fn(
    Handle, c_int, c_int, c_int, Matrices, c_int, Integers, Matrices, c_int, &mut c_int, c_int,
) -> Code;
/// handle, transa, transb, m, n, k, alpha; A, lda, strideA; the same for B; beta; for C; batchCount
#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    Handle, c_int, c_int, c_int, c_int, c_int, Scalar,
    Strided, c_int, i64, Strided, c_int, i64, Scalar, Strided, c_int, i64, c_int,
) -> Code;

/// Those of one element type.
struct Routines {
    matinv: Matinv,
    getrf: Getrf,
    getri: Getri,
    getrs: Getrs,
    gemm: Gemm,
}

/// A handle with a stream of its own: one whose handle is given out has more latency for our calls.
pub struct Cublas {
    handle: Handle,
    destroy: Destroy,
    pub stream: Stream,
    single: Routines,
    double: Routines,
}

fn expect_success(name: impl Display, code: Code) -> Result<()> {
    ensure!(code == 0, "{name} failed with the status {code}");
    Ok(())
}

/// # Safety
/// `F` is the type of the function called `name`.
unsafe fn function<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    // SAFETY: the caller's promise.
    Ok(*unsafe { library.get(name) }.with_context(|| format!("it has no {name}"))?)
}

impl Routines {
    fn load(library: &'static Library, letter: char) -> Result<Self> {
        let name = |routine| format!("cublas{letter}{routine}Batched");
        // SAFETY: these are the types in cublas_api.h, with device pointers as 64-bit numbers.
        unsafe {
            Ok(Self {
                matinv: function(library, &name("matinv"))?,
                getrf: function(library, &name("getrf"))?,
                getri: function(library, &name("getri"))?,
                getrs: function(library, &name("getrs"))?,
                gemm: function(library, &name("gemmStrided"))?,
            })
        }
    }
}

impl Cublas {
    /// `device` must be the first, whose primary context the CUDA runtime uses by default.
    pub fn load(device: &Device) -> Result<Self> {
        // SAFETY: loading cuBLAS has no preconditions.
        let library = NAMES.iter().find_map(|&name| unsafe { Library::new(name) }.ok());
        let library = library.context(
            "libcublas.so is not found; add the CUDA toolkit's lib64, or the lib folder of \
             the nvidia-cublas wheel, to LD_LIBRARY_PATH",
        )?;
        // Never unloaded: the CUDA runtime inside it has hooks that run when the process ends.
        let library = Box::leak(Box::new(library));
        let (single, double) = (Routines::load(library, 'S')?, Routines::load(library, 'D')?);
        // SAFETY: these are the types in cublas_api.h.
        let (create, set_stream, destroy) = unsafe {
            (
                function::<Create>(library, "cublasCreate_v2")?,
                function::<SetStream>(library, "cublasSetStream_v2")?,
                function::<Destroy>(library, "cublasDestroy_v2")?,
            )
        };
        let (stream, mut handle) = (Stream::new(device)?, ptr::null_mut());
        // SAFETY: it writes one handle.
        expect_success("cublasCreate", unsafe { create(&mut handle) })?;
        let cublas = Self { handle, destroy, stream, single, double };
        // SAFETY: `cublas` keeps the stream alive.
        expect_success("cublasSetStream", unsafe { set_stream(handle, cublas.stream.as_raw()) })?;
        Ok(cublas)
    }

    fn routines<T>(&self) -> &Routines {
        if size_of::<T>() == size_of::<f32>() { &self.single } else { &self.double }
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: every `Call` borrows `self`, so none is left.
        unsafe { (self.destroy)(self.handle) };
    }
}
