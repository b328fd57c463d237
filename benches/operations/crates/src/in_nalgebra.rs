//! nalgebra's fixed-size matrices at a few sizes, and `DMatrix` at the others.

use crate::Float;
use crate::problem::{Measure, Operation::*, Problem, sign_and_log};
use nalgebra::allocator::Allocator;
use nalgebra::{Const, DefaultAllocator, DimMin, Dyn, OMatrix, OVector, U1};

/// Its factorisations have no blocks, and above this size they only make a run long.
const LARGEST: usize = 128;

pub fn offer<T: Float>(problem: Problem<'_, T>, measure: Measure<'_, T>) {
    macro_rules! fixed {
        ($($n:literal)*) => {
            match problem.n {
                $($n => offer_in("SMatrix", Const::<$n>, problem, measure),)*
                n @ ..=LARGEST => offer_in("DMatrix", Dyn(n), problem, measure),
                _ => {}
            }
        };
    }
    fixed!(2 3 4 5 6 7 8 12 16)
}

fn offer_in<T: Float, N: DimMin<N, Output = N>>(
    name: &str,
    n: N,
    problem: Problem<'_, T>,
    measure: Measure<'_, T>,
) where
    DefaultAllocator: Allocator<N, N> + Allocator<N>,
{
    let matrix = |a: &[T]| OMatrix::<T, N, N>::from_column_slice_generic(n, n, a);
    let vector = |b: &[T]| OVector::<T, N>::from_column_slice_generic(n, U1, b);
    let cholesky = |a: &[T]| matrix(a).cholesky().expect("the matrix is positive definite");
    // A singular matrix leaves no result.
    macro_rules! results {
        (|$a:pat_param, $b:pat_param| $result:expr) => {
            measure(name, &mut |x| {
                problem.each(x, |$a, $b, x| {
                    if let Some(result) = $result {
                        x.copy_from_slice(result.as_slice());
                    }
                })
            })
        };
    }
    match problem.operation {
        // Up to 4x4, `try_inverse` takes cofactors, which do not pivot.
        Invert if n.value() <= 4 => results!(|a, _| matrix(a).lu().try_inverse()),
        Invert => results!(|a, _| matrix(a).try_inverse()),
        InvertDefinite => results!(|a, _| Some(cholesky(a).inverse())),
        Cholesky => results!(|a, _| Some(cholesky(a).unpack_dirty())),
        SolveDefinite => results!(|a, b| Some(cholesky(a).solve(&vector(b)))),
        Solve => results!(|a, b| matrix(a).lu().solve(&vector(b))),
        SolveMany => results!(|a, b| matrix(a).lu().solve(&matrix(b))),
        SolveFactored => {
            let all: Vec<_> = problem.a.chunks(n.value().pow(2)).map(|a| matrix(a).lu()).collect();
            let mut factors = all.iter().cycle();
            results!(|_, b| factors.next().and_then(|factors| factors.solve(&vector(b))))
        }
        LogDeterminant => results!(|a, _| {
            let factors = matrix(a).lu();
            let pivots = (0..n.value()).map(|i| factors.lu_internal()[(i, i)].into());
            Some(sign_and_log(factors.p().len() % 2 == 1, pivots).map(nalgebra::convert::<f64, T>))
        }),
        Getrf => results!(|a, _| Some(matrix(a).lu().lu_internal().clone())),
        Multiply => results!(|a, b| Some(matrix(a) * matrix(b))),
        Similarity => results!(|a, b| Some(matrix(a) * matrix(b) * matrix(a).transpose())),
        InvertPositive | InvertIndefinite | SolveSymmetric | Factor => {}
    }
}
