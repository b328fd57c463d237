//! MKL and OpenBLAS on one thread, through their Fortran interfaces.

use super::{MeasureIn, Peer};
use crate::check::Order::{Columns, Rows};
use crate::problem::{Operation::*, Problem, sign_and_log};
use batchmat::Real;
use libloading::Library;
use std::ffi::c_void;

/// The work on one item's inputs and result.
type Item<'a, T> = &'a mut dyn FnMut(&[T], &[T], &mut [T]);

/// Hands `measure` each route that `library` has for a problem.
pub fn offer<T: Real>(
    peer: Peer,
    library: &Library,
    problem: Problem<'_, T>,
    measure: MeasureIn<'_, T>,
) {
    let (operation, n, count) = (problem.operation, problem.n, problem.count());
    let prefix = if size_of::<T>() == 4 { 's' } else { 'd' };
    // Each becomes a closure. Fortran takes pointers, and then the length of each character argument.
    macro_rules! routines {
        ($($name:ident($($argument:ident)* $(; $($length:literal)*)?);)*) => {$(
            let $name = {
                type Routine = unsafe extern "C" fn($(pointer!($argument),)* $($(length!($length),)*)?);
                // SAFETY: this is its signature.
                let routine = unsafe { library.get::<Routine>(format!("{prefix}{}_", stringify!($name))) };
                let routine = *routine.expect("both libraries have it");
                // SAFETY: the calls below pass arrays of the sizes that they name.
                move |$($argument: pointer!($argument)),*| unsafe { routine($($argument,)* $($($length,)*)?) }
            };
        )*};
    }
    macro_rules! pointer { ($argument:ident) => { *const c_void }; }
    macro_rules! length {
        ($length:literal) => {
            usize
        };
    }
    routines! {
        getrf(m n a lda pivots info);
        getri(n a lda pivots work room info);
        getrs(trans n k a lda pivots b ldb info; 1);
        potrf(half n a lda info; 1);
        potri(half n a lda info; 1);
        potrs(half n k a lda b ldb info; 1);
        sytrf(half n a lda pivots work room info; 1);
        sytri(half n a lda pivots work info; 1);
        sytrs(half n k a lda pivots b ldb info; 1);
        gemm(trans_a trans_b m n k alpha a lda b ldb beta c ldc; 1 1);
        gemm_batch_strided(trans_a trans_b m n k alpha a lda a_stride b ldb b_stride beta c ldc c_stride count; 1 1);
    }

    let integers = [n, problem.columns(), n * n, 64 * n, count].map(|value| value as i32);
    let [size, k, area, room, batch] = integers.each_ref().map(read);
    let (one, zero) = (T::ONE, T::ZERO);
    let (one, zero, plain, transposed) = (read(&one), read(&zero), read(b"N"), read(b"T"));
    let (mut work, mut info) = (vec![T::ONE; 64 * n], [0]);
    let (work, info) = (write(&mut work), write(&mut info));
    let (mut factors, mut pivots) = (vec![T::ONE; n * n], vec![0i32; n]);
    let lu =
        |a: &mut [T], pivots: &mut [i32]| getrf(size, size, write(a), size, write(pivots), info);
    let lu_solve = |a: &[T], pivots: &[i32], x: &mut [T]| {
        getrs(plain, size, k, read(a), size, read(pivots), write(x), size, info)
    };
    let product = |a: &[T], trans_b, b: &[T], x: &mut [T]| {
        gemm(
            plain,
            trans_b,
            size,
            size,
            size,
            one,
            read(a),
            size,
            read(b),
            size,
            zero,
            write(x),
            size,
        )
    };
    let mut each = |name: &str, order, item: Item<'_, T>| {
        measure(name, order, &mut |x| problem.each(x, &mut *item))
    };
    // The upper triangle by columns is the lower one by rows.
    let halves = [("lower", Columns, read(b"L")), ("upper", Rows, read(b"U"))];
    match operation {
        Getrf => each("getrf", Columns, &mut |_, _, x| lu(x, &mut pivots)),
        Invert => each("getri", Columns, &mut |a, _, x| {
            lu(copied(a, x), &mut pivots);
            getri(size, write(x), size, read(&pivots[..]), work, room, info);
        }),
        Solve | SolveMany => each("getrs", Columns, &mut |a, b, x| {
            lu(copied(a, &mut factors), &mut pivots);
            lu_solve(&factors, &pivots, copied(b, x));
        }),
        SolveFactored => {
            let (mut factors, mut pivots) = (problem.a.to_vec(), vec![0; count * n]);
            factors
                .chunks_mut(n * n)
                .zip(pivots.chunks_mut(n))
                .for_each(|(a, pivots)| lu(a, pivots));
            let mut stored = factors.chunks(n * n).zip(pivots.chunks(n)).cycle();
            each("getrs", Columns, &mut |_, b, x| {
                let (factors, pivots) = stored.next().expect("it has no end");
                lu_solve(factors, pivots, copied(b, x));
            })
        }
        LogDeterminant => each("getrf", Columns, &mut |a, _, x| {
            lu(copied(a, &mut factors), &mut pivots);
            let swaps = pivots.iter().zip(1..).filter(|&(&pivot, row)| pivot != row).count();
            let diagonal = factors.iter().step_by(n + 1).map(|pivot| pivot.to_f64());
            x.copy_from_slice(&sign_and_log(swaps % 2 == 1, diagonal).map(T::from_f64));
        }),
        Cholesky | InvertDefinite | SolveDefinite => {
            for (name, order, half) in halves {
                each(&format!("potrf, {name}"), order, &mut |a, b, x| {
                    let l = write(copied(a, if b.is_empty() { x } else { &mut factors }));
                    potrf(half, size, l, size, info);
                    match operation {
                        InvertDefinite => potri(half, size, l, size, info),
                        SolveDefinite => {
                            potrs(half, size, k, l, size, write(copied(b, x)), size, info)
                        }
                        _ => {}
                    }
                })
            }
        }
        InvertIndefinite | SolveSymmetric => {
            for (name, order, half) in halves {
                each(&format!("sytrf, {name}"), order, &mut |a, b, x| {
                    let l = write(copied(a, if b.is_empty() { x } else { &mut factors }));
                    let pivots = write(&mut pivots);
                    sytrf(half, size, l, size, pivots, work, room, info);
                    match operation {
                        InvertIndefinite => sytri(half, size, l, size, pivots, work, info),
                        _ => sytrs(half, size, k, l, size, pivots, write(copied(b, x)), size, info),
                    }
                })
            }
        }
        Multiply => {
            each("gemm", Columns, &mut |a, b, x| product(a, plain, b, x));
            // OpenBLAS 0.3.34 crashes in its batch call, which is only a loop over the same kernels.
            if peer == Peer::Openblas {
                return;
            }
            let (a, b) = (read(problem.a), read(problem.b));
            measure("gemm_batch_strided", Columns, &mut |x| {
                let x = write(x);
                gemm_batch_strided(
                    plain, plain, size, size, size, one, a, size, area, b, size, area, zero, x,
                    size, area, batch,
                )
            })
        }
        Similarity => each("gemm", Columns, &mut |a, b, x| {
            product(a, plain, b, &mut factors);
            product(&factors, transposed, a, x);
        }),
        InvertPositive | Factor => {}
    }
}

fn read<T: ?Sized>(argument: &T) -> *const c_void {
    std::ptr::from_ref(argument).cast()
}

fn write<T>(argument: &mut [T]) -> *const c_void {
    argument.as_mut_ptr().cast()
}

fn copied<'a, T: Copy>(from: &[T], to: &'a mut [T]) -> &'a mut [T] {
    to.copy_from_slice(from);
    to
}
