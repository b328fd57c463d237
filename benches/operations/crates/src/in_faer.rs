//! faer's low-level calls, which allocate nothing per matrix.

use crate::Float;
use crate::problem::{Measure, Operation::*, Problem, sign_and_log};
use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::{lblt, llt};
use faer::linalg::lu::partial_pivoting as lu;
use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum::Replace, Mat, MatMut, MatRef, Par::Seq};

pub fn offer<T: Float>(problem: Problem<'_, T>, measure: Measure<'_, T>) {
    let (operation, n, one) = (problem.operation, problem.n, nalgebra::one::<T>());
    let (mut work, mut subdiagonal) = (Mat::<T>::zeros(n, n), Diag::<T>::zeros(n));
    let (mut forward, mut back) = (vec![0usize; n], vec![0usize; n]);
    // More than any of the routines asks for.
    let mut memory = MemBuffer::new(StackReq::new::<f64>(4 * (n + 64) * (n + 64)));
    let stack = MemStack::new(&mut memory);
    let view = |entries| view(entries, n);
    let mut factor = |a: MatMut<'_, T>, stack: &mut MemStack| {
        let (info, _) =
            lu::factor::lu_in_place(a, &mut forward, &mut back, Seq, stack, Default::default());
        info.transposition_count % 2 == 1
    };
    let cholesky = |a: MatMut<'_, T>, stack: &mut MemStack| {
        llt::factor::cholesky_in_place(a, Default::default(), Seq, stack, Default::default())
            .expect("the matrix is positive definite");
    };
    match operation {
        Invert | Solve | SolveMany => measure("lu", &mut |x| {
            problem.each(x, |a, b, x| {
                work.copy_from(view(a));
                let settings = Default::default();
                let (_, order) = lu::factor::lu_in_place(
                    work.as_mut(),
                    &mut forward,
                    &mut back,
                    Seq,
                    stack,
                    settings,
                );
                let factors = work.as_ref();
                if operation == Invert {
                    lu::inverse::inverse(view_mut(x, n), factors, factors, order, Seq, stack);
                } else {
                    lu::solve::solve_in_place(factors, factors, order, copied(b, x, n), Seq, stack);
                }
            })
        }),
        SolveFactored => {
            let (mut all, mut orders) = (problem.a.to_vec(), vec![0usize; 2 * n * problem.count()]);
            let mut stored = Vec::new();
            for (a, order) in all.chunks_mut(n * n).zip(orders.chunks_mut(2 * n)) {
                let ((forward, back), settings) = (order.split_at_mut(n), Default::default());
                stored.push(
                    lu::factor::lu_in_place(view_mut(a, n), forward, back, Seq, stack, settings).1,
                );
            }
            measure("lu", &mut |x| {
                let mut orders = stored.iter();
                Problem { a: &all, ..problem }.each(x, |a, b, x| {
                    let (factors, order) = (self::view(a, n), *orders.next().expect("one each"));
                    lu::solve::solve_in_place(factors, factors, order, copied(b, x, n), Seq, stack);
                })
            })
        }
        LogDeterminant => measure("lu", &mut |x| {
            problem.each(x, |a, _, x| {
                work.copy_from(view(a));
                let is_odd = factor(work.as_mut(), stack);
                let pivots = (0..n).map(|i| work[(i, i)].into());
                x.copy_from_slice(&sign_and_log(is_odd, pivots).map(nalgebra::convert));
            })
        }),
        Getrf => {
            measure("lu", &mut |x| problem.each(x, |_, _, x| _ = factor(view_mut(x, n), stack)))
        }
        Cholesky => {
            measure("llt", &mut |x| problem.each(x, |a, _, x| cholesky(copied(a, x, n), stack)))
        }
        InvertDefinite | SolveDefinite => measure("llt", &mut |x| {
            problem.each(x, |a, b, x| {
                work.copy_from(view(a));
                cholesky(work.as_mut(), stack);
                if operation == InvertDefinite {
                    llt::inverse::inverse(view_mut(x, n), work.as_ref(), Seq, stack);
                } else {
                    llt::solve::solve_in_place(work.as_ref(), copied(b, x, n), Seq, stack);
                }
            })
        }),
        InvertIndefinite | SolveSymmetric => measure("lblt", &mut |x| {
            problem.each(x, |a, b, x| {
                work.copy_from(view(a));
                let (l, below, settings) =
                    (work.as_mut(), subdiagonal.as_mut(), Default::default());
                let (_, order) = lblt::factor::cholesky_in_place(
                    l,
                    below,
                    &mut forward,
                    &mut back,
                    Seq,
                    stack,
                    settings,
                );
                let (l, diagonal, below) = (work.as_ref(), work.diagonal(), subdiagonal.as_ref());
                if operation == InvertIndefinite {
                    lblt::inverse::inverse(view_mut(x, n), l, diagonal, below, order, Seq, stack);
                } else {
                    lblt::solve::solve_in_place(
                        l,
                        diagonal,
                        below,
                        order,
                        copied(b, x, n),
                        Seq,
                        stack,
                    );
                }
            })
        }),
        Multiply => measure("matmul", &mut |x| {
            problem.each(x, |a, b, x| matmul(view_mut(x, n), Replace, view(a), view(b), one, Seq))
        }),
        Similarity => {
            for (name, part) in [("matmul", Rectangular), ("triangular matmul", TriangularLower)] {
                measure(name, &mut |x| {
                    problem.each(x, |a, b, x| {
                        matmul(work.as_mut(), Replace, view(a), view(b), one, Seq);
                        let (x, right, whole) = (view_mut(x, n), view(a).transpose(), Rectangular);
                        triangular::matmul(
                            x,
                            part,
                            Replace,
                            work.as_ref(),
                            whole,
                            right,
                            whole,
                            one,
                            Seq,
                        );
                    })
                })
            }
        }
        InvertPositive | Factor => {}
    }
}

fn view<T>(entries: &[T], rows: usize) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(entries, rows, columns(entries, rows))
}

fn view_mut<T>(entries: &mut [T], rows: usize) -> MatMut<'_, T> {
    MatMut::from_column_major_slice_mut(entries, rows, columns(entries, rows))
}

/// One or `rows`, without a division.
fn columns<T>(entries: &[T], rows: usize) -> usize {
    if entries.len() == rows { 1 } else { rows }
}

fn copied<'a, T: Copy>(from: &[T], to: &'a mut [T], rows: usize) -> MatMut<'a, T> {
    to.copy_from_slice(from);
    view_mut(to, rows)
}
