//! faer's low-level calls, which allocate nothing per matrix.

use crate::problem::{Measure, Operation::*, Problem};
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt;
use faer::linalg::householder::apply_block_householder_sequence_on_the_left_in_place_with_conj as apply_q;
use faer::linalg::lu::partial_pivoting as lu;
use faer::linalg::qr::no_pivoting as qr;
use faer::linalg::{evd, svd};
use faer::traits::ComplexField;
use faer::{ColMut, Conj, Mat, MatMut, MatRef, Par::Seq};

/// More than any of the routines asks for.
fn memory() -> MemBuffer {
    MemBuffer::new(StackReq::new::<f64>(1 << 18))
}

fn view<T>(entries: &[T], rows: usize) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(entries, rows, entries.len() / rows)
}

fn view_mut<T>(entries: &mut [T], rows: usize) -> MatMut<'_, T> {
    let columns = entries.len() / rows;
    MatMut::from_column_major_slice_mut(entries, rows, columns)
}

pub fn complex<T: ComplexField + Copy>(
    Problem { operation, n, .. }: Problem<'_, T>,
    measure: Measure<'_, T>,
) {
    let (mut work, mut memory, [mut forward, mut back]) =
        (Mat::<T>::zeros(n, n), memory(), [vec![0usize; n], vec![0; n]]);
    let stack = MemStack::new(&mut memory);
    measure("faer", &mut |a, b, [x, ..]| {
        work.copy_from(view(a, n));
        if operation == Invert {
            let (_, order) = lu::factor::lu_in_place(
                work.as_mut(),
                &mut forward,
                &mut back,
                Seq,
                stack,
                Default::default(),
            );
            lu::inverse::inverse(view_mut(x, n), work.as_ref(), work.as_ref(), order, Seq, stack);
        } else {
            llt::factor::cholesky_in_place(
                work.as_mut(),
                Default::default(),
                Seq,
                stack,
                Default::default(),
            )
            .expect("it is definite");
            x.copy_from_slice(b);
            llt::solve::solve_in_place(work.as_ref(), view_mut(x, n), Seq, stack);
        }
    })
}

pub fn real<T: ComplexField + Copy>(
    Problem { operation, m, n, .. }: Problem<'_, T>,
    measure: Measure<'_, T>,
) {
    let (mut work, mut side, mut memory) = (Mat::<T>::zeros(m, n), Mat::<T>::zeros(m, 1), memory());
    let mut weights = Mat::<T>::zeros(qr::factor::recommended_block_size::<T>(m, n), n);
    let (stack, identity) = (MemStack::new(&mut memory), Mat::<T>::identity(m, n));
    measure("faer", &mut |a, b, [x, left, right]| {
        if matches!(operation, LeastSquares | Qr) {
            work.copy_from(view(a, m));
            qr::factor::qr_in_place(
                work.as_mut(),
                weights.as_mut(),
                Seq,
                stack,
                Default::default(),
            );
        }
        match operation {
            LeastSquares => {
                side.copy_from(view(b, m));
                qr::solve::solve_lstsq_in_place(
                    work.as_ref(),
                    weights.as_ref(),
                    work.as_ref(),
                    side.as_mut(),
                    Seq,
                    stack,
                );
                view_mut(x, n).copy_from(side.subrows(0, n));
            }
            Qr => {
                view_mut(x, n).copy_from_triangular_upper(work.subrows(0, n));
                view_mut(left, m).copy_from(&identity);
                apply_q(work.as_ref(), weights.as_ref(), Conj::No, view_mut(left, m), Seq, stack);
            }
            Eigen => {
                let values = ColMut::from_slice_mut(x).as_diagonal_mut();
                evd::self_adjoint_evd(
                    view(a, n),
                    values,
                    Some(view_mut(left, n)),
                    Seq,
                    stack,
                    Default::default(),
                )
                .expect("it converges");
            }
            _ => {
                let (values, u, v) = (
                    ColMut::from_slice_mut(x).as_diagonal_mut(),
                    view_mut(left, m),
                    view_mut(right, n),
                );
                svd::svd(view(a, m), values, Some(u), Some(v), Seq, stack, Default::default())
                    .expect("it converges");
            }
        }
    })
}
