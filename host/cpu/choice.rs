//! Chooses the kernels of a call.
//!
//! They are generic, so a program has only those that its calls can reach. With the setting `precompiled`, this
//! crate has them all, and other crates compile none.

use super::scope::{CHOLESKY, INVERSE, LDLT, LU, PRODUCT, Scope, Side, Within, may_be, may_exceed};
use super::{
    Choice, Cpu, Kernel, careful, columns, indefinite, lanes, large, product, sides, sweep,
};
use crate::field_job::FieldJob;
use crate::job::Job;
use crate::simd::level::{SimdLevel, for_vector};
use crate::simd::vector::Vector;
use crate::task::Task;
use crate::{Field, Real, Result};
use batchmat_math::field::Algorithm;
use batchmat_math::rules::{MEDIUM, SMALL};

/// Those of one algorithm of [`Task`]s, for one type of entry.
#[derive(Clone, Copy)]
pub struct Kernels(fn(&Cpu, Job<'_>) -> Result<()>);

/// The same for an [`Algorithm`] of [`FieldJob`]s.
#[derive(Clone, Copy)]
pub struct FieldKernels(fn(&Cpu, FieldJob<'_>) -> Result<()>);

impl Kernels {
    #[inline(always)]
    pub(crate) fn of<T: Field, const ALGORITHM: u32, S: Side>() -> Self {
        core::cfg_select! {
            all(precompiled, not(test)) => { precompiled::KERNELS[precompiled::row::<T>()][ALGORITHM as usize] }
            _ => { Self(run::<T, Within<ALGORITHM, S>>) }
        }
    }

    #[inline(always)]
    pub(crate) fn run(self, cpu: &Cpu, job: Job<'_>) -> Result<()> {
        self.0(cpu, job)
    }
}

impl FieldKernels {
    /// Those of a decomposition, or of least squares.
    pub fn of<T: Field, const ALGORITHM: usize>() -> Self {
        core::cfg_select! {
            all(precompiled, not(test)) => { precompiled::FIELD_KERNELS[precompiled::row::<T>()][ALGORITHM - Algorithm::Qr as usize] }
            _ => { Self(Cpu::run_field::<T, ALGORITHM, super::AnySide>) }
        }
    }

    pub fn run(self, cpu: &Cpu, job: FieldJob<'_>) -> Result<()> {
        self.0(cpu, job)
    }
}

// The unit tests call no kernel, and would take minutes to compile them again.
#[cfg(all(precompiled, not(test)))]
mod precompiled {
    use super::*;
    use crate::Complex;
    use crate::cpu::AnySide;

    pub const fn row<T: Field>() -> usize {
        2 * (T::PARTS - 1) + size_of::<T::Part>() / size_of::<f64>()
    }

    macro_rules! tables {
        ($($type:ty),*) => {
            pub static KERNELS: [[Kernels; 5]; 4] = [$(tables!(@ $type: INVERSE PRODUCT LU LDLT CHOLESKY)),*];
            pub static FIELD_KERNELS: [[FieldKernels; 4]; 4] = [$(tables!(@field $type: Qr LeastSquares Eigen Svd)),*];
        };
        (@field $type:ty: $($algorithm:ident)*) => {
            [$(FieldKernels(Cpu::run_field::<$type, { Algorithm::$algorithm as usize }, AnySide>)),*]
        };
        (@ $type:ty: $($algorithm:ident)*) => { [$(Kernels(run::<$type, Within<$algorithm, AnySide>>)),*] };
    }
    tables!(f32, f64, Complex<f32>, Complex<f64>);
}

fn run<T: Field, S: Scope>(cpu: &Cpu, job: Job<'_>) -> Result<()> {
    macro_rules! complex {
        ($algorithm:ident) => {
            cpu.run_field::<T, { Algorithm::$algorithm as usize }, S>(FieldJob::of(job))
        };
    }
    // The kernels trust the size, and a user's batch has given it.
    assert!(
        job.task.problem.op.algorithm() as u32 == S::ALGORITHM
            && may_be::<S>(job.task.n()..=job.task.n())
    );
    if const { T::PARTS == 1 } {
        cpu.run(job, Choice { fast: fast_at::<T::Part, S>, careful: careful_at::<T::Part, S> })
    } else if const { S::ALGORITHM == INVERSE } {
        complex!(Inverse)
    } else if const { S::ALGORITHM == CHOLESKY } {
        complex!(Definite)
    } else if const { S::ALGORITHM == PRODUCT } {
        complex!(Product)
    } else {
        complex!(General)
    }
}

fn careful_at<T: Real, S: Scope>(level: SimdLevel) -> Kernel {
    fn careful<V: Vector, S: Side>() -> Kernel {
        if const { may_exceed::<S>(2 * MEDIUM) } {
            careful::settle::<V::Double, V::Scalar, true>
        } else {
            careful::settle::<V::Double, V::Scalar, false>
        }
    }
    if const { S::ALGORITHM == PRODUCT } {
        unreachable!("no product is doubtful")
    } else {
        for_vector!(careful<S>, level, of T)()
    }
}

fn fast_at<T: Real, S: Scope>(level: SimdLevel, task: Task, count: usize) -> (Kernel, bool) {
    #[cfg(unoptimized)]
    if const { S::ALGORITHM == INVERSE } && level != SimdLevel::Scalar && count >= 4 {
        use crate::simd::vector::plain::{PlainF32, PlainF64};
        let kernel = if const { size_of::<T>() == size_of::<f32>() } {
            lanes::invert_kernel::<PlainF32, S>(task.n())
        } else {
            lanes::invert_kernel::<PlainF64, S>(task.n())
        };
        if let Some(kernel) = kernel {
            return (kernel, true);
        }
    }
    for_vector!(fast<S>, level, of T)(task, count)
}

/// The kernel for `count` matrices on vectors `V`, and whether it takes column-major ones too.
///
/// Every strategy but `blas2` is a GPU's tile. The CPU takes its own fastest for them all.
fn fast<V: Vector, S: Scope>(task: Task, count: usize) -> (Kernel, bool) {
    let n = task.n();
    if const { S::ALGORITHM == PRODUCT } {
        return (product::run::<V>, true);
    }
    if const { S::ALGORITHM == INVERSE }
        && let Some(kernel) =
            lanes::invert_kernel::<V, S>(n).or(sweep::invert_kernel::<V, S>(n, count))
    {
        return (kernel, true);
    }
    if const {
        S::ALGORITHM != CHOLESKY
            && may_exceed::<S>(if S::ALGORITHM == INVERSE { SMALL } else { MEDIUM })
    } && columns::suits(task)
    {
        return (columns::invert_kernel::<V, S>(n), false);
    }
    if const { S::ALGORITHM == LU || S::ALGORITHM == CHOLESKY } && sides::suits(task, count) {
        return (sides::run::<V, S>, false);
    }
    if const { S::ALGORITHM == LDLT && may_be::<S>(indefinite::sizes::<V>()) }
        && indefinite::suits::<V>(task)
    {
        return (indefinite::run::<V, S>, true);
    }
    factoring::<V, S>(task)
}

/// That of any other task but a product.
pub(super) fn factoring<V: Vector, S: Scope>(task: Task) -> (Kernel, bool) {
    if const { may_exceed::<S>(MEDIUM) } && task.is_large() {
        (large::run::<V>, false)
    } else if const { S::ALGORITHM != INVERSE && may_be::<S>(1..=MEDIUM) } {
        (lanes::op_kernel::<V, S>(task.n()), true)
    } else {
        unreachable!("the task is outside its scope")
    }
}
