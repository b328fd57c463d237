//! What the types of a call tell of its jobs. No kernel is compiled for a job that it cannot have.

use batchmat_math::op::Algorithm;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

/// The numbers of the algorithms, which can be constant parameters.
pub const INVERSE: u32 = Algorithm::GaussJordan as u32;
pub const PRODUCT: u32 = Algorithm::Product as u32;
pub const LU: u32 = Algorithm::Lu as u32;
pub const LDLT: u32 = Algorithm::Ldlt as u32;
pub const CHOLESKY: u32 = Algorithm::Cholesky as u32;

/// The n of a batch's matrices, if they are square.
pub trait Side {
    /// 0 stands for any.
    const N: usize;
}

pub struct Exactly<const N: usize>;
pub type AnySide = Exactly<0>;

impl<const N: usize> Side for Exactly<N> {
    const N: usize = N;
}

/// The jobs of one algorithm, at one size or at any.
pub trait Scope: Side {
    const ALGORITHM: u32;
}

pub struct Within<const ALGORITHM: u32, S>(PhantomData<S>);

impl<const ALGORITHM: u32, S: Side> Side for Within<ALGORITHM, S> {
    const N: usize = S::N;
}

impl<const ALGORITHM: u32, S: Side> Scope for Within<ALGORITHM, S> {
    const ALGORITHM: u32 = ALGORITHM;
}

/// Whether n can be one of these.
pub const fn may_be<S: Side>(sizes: RangeInclusive<usize>) -> bool {
    S::N == 0 || *sizes.start() <= S::N && S::N <= *sizes.end()
}

/// Whether n can be more than this.
pub const fn may_exceed<S: Side>(size: usize) -> bool {
    S::N == 0 || S::N > size
}
