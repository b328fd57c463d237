//! batchmat's interfaces.

mod batches;
mod blas;
mod calls;
mod command;

pub use batches::Float;

use crate::problem::Problem;
use anyhow::Result;
use batchmat::{Backend, Engine};
use command::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Interface {
    /// An `Engine` on a `Batch`, and `Blas` for getrf
    Engine,
    /// The free functions on a `Batch`
    Functions,
    /// An `Engine` on ndarray's `Array3`
    Ndarray,
    /// An `Engine` on nalgebra's `SMatrix`, at n = 2 to 8, 12, 16, 24 and 32
    Smatrix,
    /// An `Engine` on nalgebra's `DMatrix`
    Dmatrix,
    /// The routines of `Blas`
    Blas,
    /// The whole process on .npy files; a plain read and write of them is added to the peer's time
    Command,
}

/// The seconds of a route, and those of reading and writing its files in the plainest way.
#[derive(Clone, Copy)]
pub struct Time {
    pub whole: f64,
    pub files: f64,
}

pub struct Ours {
    engine: Engine,
    program: Option<Program>,
}

impl Ours {
    pub fn new(interfaces: &[Interface]) -> Result<Self> {
        // The free functions and `Blas` use rayon's global pool.
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
        Ok(Self {
            engine: Engine::builder().backend(Backend::Cpu).threads(1).build()?,
            program: interfaces.contains(&Interface::Command).then(Program::build).transpose()?,
        })
    }

    /// Nothing if the interface lacks the operation.
    pub fn time<T: Float>(
        &self,
        interface: Interface,
        problem: Problem<'_, T>,
    ) -> Result<Option<Time>> {
        let (engine, n) = (Some(&self.engine), problem.n);
        let is_getrf = problem.operation == crate::problem::Operation::Getrf;
        let seconds = match interface {
            Interface::Engine if is_getrf => blas::time(problem),
            Interface::Engine => calls::time(engine, batches::flat(), problem),
            Interface::Functions => calls::time(None, batches::flat(), problem),
            Interface::Ndarray => calls::time(engine, batches::arrays(), problem),
            Interface::Smatrix => {
                batches::fixed(n).map_or(Ok(None), |types| calls::time(engine, types, problem))
            }
            Interface::Dmatrix => calls::time(engine, T::on_heap(), problem),
            Interface::Blas if is_getrf => Ok(None),
            Interface::Blas => blas::time(problem),
            Interface::Command => {
                return self.program.as_ref().map_or(Ok(None), |program| program.time(problem));
            }
        };
        Ok(seconds?.map(|whole| Time { whole, files: 0.0 }))
    }
}
