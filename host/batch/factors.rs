//! Stored factors.

use super::triangle::in_full;
use super::{AsSymmetric, Input, SymmetricBatch};
use crate::Shape;
use crate::cpu::{AnySide, CHOLESKY, Kernels, LU};
use crate::{Backend, Error, Field, Result};
use batchmat_math::careful::Definite;
use batchmat_math::op::Op;
use batchmat_math::operand::Source;
use std::ops::Deref;

/// The LU factors of a batch, with their scale factors, pivots and statuses.
///
/// [`Engine::factor`](crate::Engine::factor) makes them, and any engine can solve with them.
/// Those of a [`Shared`](crate::Shared) matrix are shared too, and serve a batch of any count.
#[derive(Clone, Debug)]
pub struct LuFactors<T> {
    pub(crate) records: Vec<T>,
    pub(crate) shape: Shape,
    pub(crate) is_shared: bool,
    pub(crate) backend: Backend,
}

impl<T> LuFactors<T> {
    /// The shape of the batch that was factored.
    pub fn shape(&self) -> Shape {
        self.shape
    }
}

/// The Cholesky factors of a batch, with their matrices and statuses.
///
/// [`Engine::cholesky`](crate::Engine::cholesky) makes them. They stand for their matrices wherever
/// symmetric ones are read, and on any engine. Those of a [`Shared`](crate::Shared) matrix are shared too.
#[derive(Clone, Debug)]
pub struct CholeskyFactors<T> {
    pub(crate) records: Vec<T>,
    pub(crate) shape: Shape,
    pub(crate) is_shared: bool,
    pub(crate) backend: Backend,
}

impl<T> CholeskyFactors<T> {
    /// The shape of the batch that was factored.
    pub fn shape(&self) -> Shape {
        self.shape
    }
}

impl<T: Field> AsSymmetric<T> for CholeskyFactors<T> {
    fn as_symmetric(&self) -> Result<SymmetricBatch<T, &[T]>> {
        Err(Error::NotRowMajor)
    }

    fn symmetric_input(&self) -> Result<Input<'_, T>> {
        in_full(self.source_input()?)
    }

    fn source_input(&self) -> Result<(Input<'_, T>, Source)> {
        Ok((self.records().0, Source::Factors))
    }
}

/// [`LuFactors`], [`CholeskyFactors`], or a pointer to either.
pub trait Factors<T: Field> {
    /// The records, and the solve that takes them with so many right-hand sides.
    #[doc(hidden)]
    fn records(&self) -> (Input<'_, T>, fn(u32) -> Op);

    #[doc(hidden)]
    fn kernels(&self) -> Kernels;
}

macro_rules! factors {
    ($type:ident, $algorithm:ident, $solve:expr) => {
        impl<T: Field> Factors<T> for $type<T> {
            fn records(&self) -> (Input<'_, T>, fn(u32) -> Op) {
                let input = Input::new(self.records[..].into(), self.shape, false);
                (
                    Input { is_shared: self.is_shared, factored_by: Some(self.backend), ..input },
                    $solve,
                )
            }

            fn kernels(&self) -> Kernels {
                Kernels::of::<T, $algorithm, AnySide>()
            }
        }
    };
}

factors!(LuFactors, LU, |columns| Op::SolveFactored { columns });
factors!(CholeskyFactors, CHOLESKY, |columns| Op::Cholesky {
    source: Source::Factors,
    wanted: Definite::Solution { columns }
});

impl<T: Field, P: Deref<Target: Factors<T>>> Factors<T> for P {
    fn records(&self) -> (Input<'_, T>, fn(u32) -> Op) {
        (**self).records()
    }

    fn kernels(&self) -> Kernels {
        (**self).kernels()
    }
}
