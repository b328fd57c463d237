//! The methods of an `Engine`, and the free functions of the same names.

use super::batches::Types;
use crate::check::check;
use crate::problem::{Operation::*, Problem};
use crate::timing::{blank, fastest, on_slice};
use anyhow::{Error, Result};
use batchmat::{Engine, Real};

/// Without an engine, this times the free function.
pub fn time<T: Real>(
    engine: Option<&Engine>,
    types: Types<T>,
    problem: Problem<'_, T>,
) -> Result<Option<f64>> {
    let Types { order, squares, vectors } = types;
    let (a, n) = (&*squares(problem.a, problem.n), problem.n);
    macro_rules! call {
        ($name:ident($($operand:expr),*)) => {
            match engine {
                Some(engine) => engine.$name($($operand),*).map_err(Error::new),
                None => batchmat::$name($($operand),*).map_err(Error::new),
            }
        };
    }
    // The second input, if it is named, has the type of the output.
    macro_rules! timed {
        ($make:ident, $name:ident($a:expr $(, $b:ident)?)) => {{
            $(let $b = &*$make(problem.b, n);)?
            let mut x = $make(&blank(problem), n);
            let seconds = fastest(|| call!($name($a, $($b,)? &mut *x)).map(drop))?;
            check(problem, order, &x.entries())?;
            seconds
        }};
    }
    Ok(Some(match problem.operation {
        Invert => timed!(squares, invert(a)),
        InvertPositive | InvertIndefinite => timed!(squares, invert_symmetric(a)),
        InvertDefinite => timed!(squares, invert_definite(a)),
        Cholesky => timed!(squares, cholesky_lower(a)),
        SolveDefinite => timed!(vectors, solve_definite(a, b)),
        SolveSymmetric => timed!(vectors, solve_symmetric(a, b)),
        Solve => timed!(vectors, solve(a, b)),
        SolveMany => timed!(squares, solve(a, b)),
        Factor | SolveFactored => {
            let (factors, _) = call!(factor(a))?;
            let solving = timed!(vectors, solve_factored(&factors, b));
            match problem.operation {
                Factor => fastest(|| call!(factor(a)).map(drop))?,
                _ => solving,
            }
        }
        LogDeterminant => {
            on_slice(problem, order, |x| call!(log_determinant(a, x.as_chunks_mut().0)).map(drop))?
        }
        Multiply => timed!(squares, multiply(a, b)),
        Similarity => timed!(squares, similarity(a, b)),
        Getrf => return Ok(None),
    }))
}
