//! MKL on one thread, through its Fortran interface.

use crate::problem::{Measure, Operation::*, Problem};
use batchmat::Field;
use libloading::Library;
use std::ffi::c_void;

/// LAPACK's letter for a type.
pub fn prefix<T: Field>() -> char {
    [['s', 'd'], ['c', 'z']][T::PARTS - 1][size_of::<T::Part>() / 8]
}

pub fn offer<T: Field>(
    library: &Library,
    Problem { operation, m, n, .. }: Problem<'_, T>,
    measure: Measure<'_, T>,
) {
    // Each becomes a closure. Fortran takes pointers, and then the length of each character argument.
    macro_rules! routine {
        ($name:ident($($argument:ident)* $(; $($length:ident)*)?)) => {{
            // SAFETY: this is its signature.
            let routine = *unsafe {
                library.get::<unsafe extern "C" fn($($argument: *const c_void,)* $($($length: usize,)*)?)>(format!("{}{}_", prefix::<T>(), stringify!($name)))
            }
            .expect("MKL has it");
            $($(let $length = 1;)*)?
            // SAFETY: the calls below pass arrays of the sizes that they name.
            move |$($argument: *const c_void),*| unsafe { routine($($argument,)* $($($length,)*)?) }
        }};
    }
    fn at<X>(values: &mut [X]) -> *const c_void {
        values.as_mut_ptr().cast()
    }
    let integers = [m, n, 1, 1 << 14].map(|value| value as i32);
    let [rows, size, one, room] =
        integers.each_ref().map(|value| std::ptr::from_ref(value).cast::<c_void>());
    let letter = |text: &'static str| text.as_ptr().cast::<c_void>();
    let [mut work, mut copy, mut side] = [1 << 14, m * n, m].map(|len| vec![T::zeroed(); len]);
    let (mut pivots, mut info) = (vec![0i32; n], [0i32]);
    let (work, pivots, info) = (at(&mut work), at(&mut pivots), at(&mut info));
    let copied = |from: &[T], to: &mut [T]| {
        to.copy_from_slice(from);
        at(to)
    };
    match operation {
        Invert => {
            let (getrf, getri) = (
                routine!(getrf(m n a lda pivots info)),
                routine!(getri(n a lda pivots work room info)),
            );
            measure("MKL getri", &mut |a, _, [x, ..]| {
                getrf(size, size, copied(a, x), size, pivots, info);
                getri(size, at(x), size, pivots, work, room, info);
            })
        }
        SolveDefinite => {
            let posv = routine!(posv(half n k a lda b ldb info; half_len));
            measure("MKL posv", &mut |a, b, [x, ..]| {
                posv(letter("L"), size, one, copied(a, &mut copy), size, copied(b, x), size, info)
            })
        }
        LeastSquares => {
            let gels = routine!(gels(trans m n k a lda b ldb work room info; trans_len));
            measure("MKL gels", &mut |a, b, [x, ..]| {
                gels(
                    letter("N"),
                    rows,
                    size,
                    one,
                    copied(a, &mut copy),
                    rows,
                    copied(b, &mut side),
                    rows,
                    work,
                    room,
                    info,
                );
                x.copy_from_slice(&side[..n]);
            })
        }
        Qr => {
            let (geqrf, orgqr) = (
                routine!(geqrf(m n a lda tau work room info)),
                routine!(orgqr(m n k a lda tau work room info)),
            );
            measure("MKL geqrf", &mut |a, _, [x, q, _]| {
                geqrf(rows, size, copied(a, q), rows, at(&mut side), work, room, info);
                (0..n).for_each(|j| x[j * n..][..=j].copy_from_slice(&q[j * m..][..=j]));
                orgqr(rows, size, size, at(q), rows, at(&mut side), work, room, info);
            })
        }
        Eigen => {
            let syev = routine!(syev(job half n a lda w work room info; job_len half_len));
            measure("MKL syev", &mut |a, _, [x, v, _]| {
                syev(letter("V"), letter("L"), size, copied(a, v), size, at(x), work, room, info)
            })
        }
        Svd => {
            let gesvd = routine!(gesvd(left right m n a lda s u ldu vt ldvt work room info; left_len right_len));
            measure("MKL gesvd", &mut |a, _, [x, u, vh]| {
                gesvd(
                    letter("S"),
                    letter("S"),
                    rows,
                    size,
                    copied(a, &mut copy),
                    rows,
                    at(x),
                    at(u),
                    rows,
                    at(vh),
                    size,
                    work,
                    room,
                    info,
                )
            })
        }
    }
}
