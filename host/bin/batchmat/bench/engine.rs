//! Each operation as a call of an engine, from host memory to host memory.

use super::operation::Operation;
use super::workload::Arrays;
use batchmat::{Batch, Engine, LuFactors, Real, Report, Result};

/// Calls at one size, and what they leave behind.
pub struct Calls<'a, T> {
    engine: &'a Engine,
    n: usize,
    factors: Option<LuFactors<T>>,
}

impl<'a, T: Real> Calls<'a, T> {
    pub fn new(engine: &'a Engine, n: usize) -> Self {
        Self { engine, n, factors: None }
    }

    #[inline]
    pub fn run(&mut self, operation: Operation, arrays: &mut Arrays<'_, T>) -> Result<Report> {
        let (engine, n) = (self.engine, self.n);
        let (a, b, x) = (&Batch::new(arrays.a, n)?, arrays.b, &mut *arrays.x);
        let [_, columns] = operation.operands()[1].shape(n);
        let b = || Batch::rectangular(b, n, columns);
        match operation {
            Operation::Invert => engine.invert(a, &mut Batch::new(x, n)?),
            Operation::InvertSymmetric => engine.invert_symmetric(a, &mut Batch::new(x, n)?),
            Operation::Solve | Operation::SolveMany => {
                engine.solve(a, &b()?, &mut Batch::rectangular(x, n, columns)?)
            }
            Operation::Factor => {
                self.factors = None;
                let (factors, report) = engine.factor(a)?;
                self.factors = Some(factors);
                Ok(report)
            }
            Operation::SolveFactored => {
                let factors = self.factors.as_ref().expect("the factorisation comes before");
                engine.solve_factored(factors, &b()?, &mut Batch::rectangular(x, n, columns)?)
            }
            Operation::Det => engine.determinant(a, x),
            Operation::Multiply => engine.multiply(a, &b()?, &mut Batch::new(x, n)?),
            Operation::Similarity => engine.similarity(a, &b()?, &mut Batch::new(x, n)?),
        }
    }
}

/// The library's error, if the operation does not take n x n matrices.
pub fn check_size(operation: Operation, n: usize) -> Result<()> {
    let (engine, mut empty) = (Engine::default(), Arrays::<f32> { a: &[], b: &[], x: &mut [] });
    let mut calls = Calls::new(&engine, n);
    let mut steps = operation.before().into_iter().chain([operation]);
    steps.try_for_each(|step| calls.run(step, &mut empty).map(drop))
}
