//! A stand-in for cuBLAS that works on the host, as its manual describes each routine.
//!
//! The benchmark's test compiles it to a shared library. With `MOCK_CUBLAS_IDLE` it writes nothing.

use std::ffi::{c_int, c_void};

type Handle = *mut c_void;

#[link(name = "libcuda.so.1", modifiers = "+verbatim")]
unsafe extern "C" {
    fn cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int) -> u32;
    fn cuCtxSetCurrent(context: Handle) -> u32;
    fn cuCtxSynchronize() -> u32;
    fn cuMemcpyDtoH_v2(to: *mut u8, from: u64, bytes: usize) -> u32;
    fn cuMemcpyHtoD_v2(to: u64, from: *const u8, bytes: usize) -> u32;
}

/// The `index`-th run of `len` values from a device address.
fn read<T: Clone + Default>(start: u64, index: usize, len: usize) -> Vec<T> {
    let (mut values, bytes) = (vec![T::default(); len], len * size_of::<T>());
    let from = start + (index * bytes) as u64;
    assert_eq!(
        unsafe { cuCtxSynchronize() + cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), from, bytes) },
        0
    );
    values
}

fn write<T>(start: u64, index: usize, values: &[T]) {
    let (bytes, from) = (size_of_val(values), values.as_ptr().cast());
    if std::env::var_os("MOCK_CUBLAS_IDLE").is_none() {
        assert_eq!(
            unsafe {
                cuMemcpyHtoD_v2(start + (index * bytes) as u64, from, bytes) + cuCtxSynchronize()
            },
            0
        );
    }
}

fn address(pointers: u64, index: usize) -> u64 {
    read(pointers, index, 1)[0]
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cublasCreate_v2(handle: &mut Handle) -> u32 {
    unsafe { cuDevicePrimaryCtxRetain(handle, 0) + cuCtxSetCurrent(*handle) }
}

#[unsafe(no_mangle)]
extern "C" fn cublasSetStream_v2(_: Handle, _: Handle) -> u32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn cublasDestroy_v2(_: Handle) -> u32 {
    0
}

macro_rules! routines {
    ($module:ident, $T:ty, $letter:literal) => {
        mod $module {
            use super::*;

            fn factor(a: &mut [$T], n: usize) -> Vec<c_int> {
                let mut step = |k: usize| {
                    let size = |i: &usize| a[k * n + i].abs();
                    let row = (k..n).max_by(|i, j| size(i).total_cmp(&size(j))).unwrap();
                    a.chunks_mut(n).for_each(|column| column.swap(k, row));
                    for i in k + 1..n {
                        a[k * n + i] /= a[k * n + k];
                        (k + 1..n).for_each(|j| a[j * n + i] -= a[k * n + i] * a[j * n + k]);
                    }
                    row as c_int + 1
                };
                (0..n).map(&mut step).collect()
            }

            fn solve(lu: &[$T], pivots: &[c_int], mut b: Vec<$T>) -> Vec<$T> {
                let n = pivots.len();
                for x in b.chunks_mut(n) {
                    (0..n).for_each(|k| x.swap(k, pivots[k] as usize - 1));
                    (0..n).for_each(|k| (k + 1..n).for_each(|i| x[i] -= lu[k * n + i] * x[k]));
                    for k in (0..n).rev() {
                        x[k] /= lu[k * n + k];
                        (0..k).for_each(|i| x[i] -= lu[k * n + i] * x[k]);
                    }
                }
                b
            }

            fn identity(n: usize) -> Vec<$T> {
                (0..n * n).map(|e| u8::from(e % (n + 1) == 0).into()).collect()
            }

            /// Calls `work` with n and each index, or gives `CUBLAS_STATUS_INVALID_VALUE`.
            fn each(n: c_int, leading: &[c_int], count: c_int, work: impl Fn(usize, usize)) -> u32 {
                if leading.iter().any(|&leading| leading != n) {
                    return 7;
                }
                (0..count as usize).for_each(|i| work(n as usize, i));
                0
            }

            #[unsafe(export_name = concat!("cublas", $letter, "matinvBatched"))]
            extern "C" fn matinv(
                _: Handle,
                n: c_int,
                a: u64,
                lda: c_int,
                x: u64,
                ldx: c_int,
                infos: u64,
                count: c_int,
            ) -> u32 {
                each(n, &[lda, ldx, n.min(32)], count, |n, i| {
                    let mut lu = read(address(a, i), 0, n * n);
                    let pivots = factor(&mut lu, n);
                    write(address(x, i), 0, &solve(&lu, &pivots, identity(n)));
                    write(infos, i, &[0]);
                })
            }

            #[unsafe(export_name = concat!("cublas", $letter, "getrfBatched"))]
            extern "C" fn getrf(
                _: Handle,
                n: c_int,
                a: u64,
                lda: c_int,
                pivots: u64,
                infos: u64,
                count: c_int,
            ) -> u32 {
                each(n, &[lda], count, |n, i| {
                    let mut lu = read(address(a, i), 0, n * n);
                    write(pivots, i, &factor(&mut lu, n));
                    write(address(a, i), 0, &lu);
                    write(infos, i, &[0]);
                })
            }

            #[unsafe(export_name = concat!("cublas", $letter, "getriBatched"))]
            extern "C" fn getri(
                _: Handle,
                n: c_int,
                a: u64,
                lda: c_int,
                pivots: u64,
                x: u64,
                ldx: c_int,
                infos: u64,
                count: c_int,
            ) -> u32 {
                each(n, &[lda, ldx], count, |n, i| {
                    let lu = read(address(a, i), 0, n * n);
                    write(address(x, i), 0, &solve(&lu, &read(pivots, i, n), identity(n)));
                    write(infos, i, &[0]);
                })
            }

            #[unsafe(export_name = concat!("cublas", $letter, "getrsBatched"))]
            extern "C" fn getrs(
                _: Handle,
                order: c_int,
                n: c_int,
                columns: c_int,
                a: u64,
                lda: c_int,
                pivots: u64,
                b: u64,
                ldb: c_int,
                info: &mut c_int,
                count: c_int,
            ) -> u32 {
                assert_eq!(order, 0);
                *info = 0;
                each(n, &[lda, ldb], count, |n, i| {
                    let (lu, b) = (read(address(a, i), 0, n * n), address(b, i));
                    write(b, 0, &solve(&lu, &read(pivots, i, n), read(b, 0, n * columns as usize)));
                })
            }

            #[unsafe(export_name = concat!("cublas", $letter, "gemmStridedBatched"))]
            extern "C" fn gemm(
                _: Handle,
                a_order: c_int,
                b_order: c_int,
                m: c_int,
                n: c_int,
                k: c_int,
                alpha: &$T,
                a: u64,
                lda: c_int,
                a_stride: i64,
                b: u64,
                ldb: c_int,
                b_stride: i64,
                beta: &$T,
                c: u64,
                ldc: c_int,
                c_stride: i64,
                count: c_int,
            ) -> u32 {
                assert_eq!([a_stride, b_stride, c_stride], [i64::from(n * n); 3]);
                each(n, &[m, k, lda, ldb, ldc], count, |n, index| {
                    let [left, right, old] = [a, b, c].map(|start| read::<$T>(start, index, n * n));
                    let at = |order, i, j| if order == 0 { j * n + i } else { i * n + j };
                    let entry = |e: usize| {
                        let term = |k| left[at(a_order, e % n, k)] * right[at(b_order, k, e / n)];
                        alpha * (0..n).map(term).sum::<$T>() + beta * old[e]
                    };
                    write(c, index, &Vec::from_iter((0..n * n).map(entry)));
                })
            }
        }
    };
}

routines!(single, f32, "S");
routines!(double, f64, "D");
