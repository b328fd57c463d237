//! The plan for positive definite matrices.

use super::sources::{self, SymmetricForm};
use super::{Destination, Outcomes, Plan, stored_shape};
use crate::cuda::batch_slice::opaque_batch;
use crate::cuda::{AsDeviceBatch, AsDeviceBatchMut, AsDeviceSliceMut, Device, DeviceBatch, Stream};
use crate::task::{Task, dimension};
use crate::{Field, Result, Storage};
use batchmat_math::careful::Definite;
use batchmat_math::op::Op;
use batchmat_math::operand::{OUTPUT, Source};

/// Works on positive definite matrices A = L Lᵀ of one size in device memory, as
/// [`Engine::cholesky`](crate::Engine::cholesky) and its kin do. A call neither waits nor allocates.
///
/// Each call takes A in the plan's storage, as `&Lower(&a)` or `&Upper(&a)`, or as its stored factors.
///
/// ```
/// use batchmat::cuda::{CholeskyPlan, Device, DeviceBuffer, DeviceCholeskyFactors, Stream};
/// use batchmat::{Lower, Storage};
///
/// let device = Device::new(0)?;
/// let (stream, mut statuses) = (Stream::new(&device)?, DeviceBuffer::zeroed(&device, 1)?);
/// let a = DeviceBuffer::from_slice(&device, &[[[4.0, f32::NAN], [2.0, 5.0]]])?;
/// let b = DeviceBuffer::from_slice(&device, &[[2.0f32, 5.0]])?;
/// let mut y = DeviceBuffer::<[f32; 2]>::zeroed(&device, 1)?;
///
/// let plan = CholeskyPlan::<f32>::new(&device, 2, 1, 1, Storage::Full)?;
/// let mut factors = DeviceCholeskyFactors::new(&device, 2, 1)?;
/// plan.factor(&stream, &Lower(&a), &mut factors, &mut statuses)?;
/// plan.whiten(&stream, &factors, &b, &mut y, &mut statuses)?;
/// assert_eq!(y.to_vec()?, [[1.0, 2.0]]);
/// # Ok::<(), batchmat::Error>(())
/// ```
#[derive(Debug)]
pub struct CholeskyPlan<T> {
    /// For each call, those of all the sources.
    plans: Vec<(Definite, Vec<Plan<T>>)>,
    columns: u32,
    storage: Storage,
}

/// Cholesky factors in device memory. Until [`CholeskyPlan::factor`] fills them, every result is flagged.
#[derive(Debug)]
pub struct DeviceCholeskyFactors<T>(DeviceBatch<T>);

opaque_batch!(DeviceCholeskyFactors);

impl<T> SymmetricForm for DeviceCholeskyFactors<T> {
    fn source(_: Storage) -> Source {
        Source::Factors
    }
}

impl<T: Field> DeviceCholeskyFactors<T> {
    /// Room for the factors of `count` n x n matrices.
    pub fn new(device: &Device, n: usize, count: usize) -> Result<Self> {
        let op = Op::Cholesky { source: Source::Full, wanted: Definite::Factors };
        let factors = Task::new::<T>(op, n)?.operands()[OUTPUT];
        Ok(Self(DeviceBatch::zeroed(device, stored_shape(factors, count))?))
    }
}

impl<T: Field> CholeskyPlan<T> {
    /// Prepares for up to `count` n x n matrices, each with `columns` right-hand sides where a call
    /// takes any. The matrices and their inverses have this `storage`.
    pub fn new(
        device: &Device,
        n: usize,
        columns: usize,
        count: usize,
        storage: Storage,
    ) -> Result<Self> {
        let (columns, mut scratch) = (dimension(columns), None);
        let calls = [
            Definite::Factors,
            Definite::Lower,
            Definite::Solution { columns },
            Definite::Whitened { columns },
            Definite::Inverse { storage },
            Definite::Determinant,
            Definite::LogDeterminant,
        ];
        let plans = calls.into_iter().map(|wanted| {
            let plans = sources::all(storage).into_iter().map(|source| {
                let task = Task::new::<T>(Op::Cholesky { source, wanted }, n)?;
                Plan::sharing(device, task, count, &mut scratch)
            });
            Ok((wanted, plans.collect::<Result<_>>()?))
        });
        Ok(Self { plans: plans.collect::<Result<_>>()?, columns, storage })
    }

    /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
    pub fn tolerance(mut self, tolerance: f64) -> Result<Self> {
        for (_, plans) in &mut self.plans {
            *plans =
                plans.drain(..).map(|plan| plan.tolerance(tolerance)).collect::<Result<_>>()?;
        }
        Ok(self)
    }

    fn plan<K: SymmetricForm>(&self, wanted: Definite) -> &Plan<T> {
        let (_, plans) = self.plans.iter().find(|it| it.0 == wanted).expect("every call has plans");
        sources::pick::<K, _>(plans, self.storage)
    }

    /// Queues the factorisation of `a`. The factors give the same bits and statuses in every call.
    pub fn factor<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        factors: &mut impl AsDeviceBatchMut<T, DeviceCholeskyFactors<T>>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let factors = &mut factors.as_device_batch_mut().revealed();
        let (a, plan) = (&a.as_device_batch().revealed(), self.plan::<K>(Definite::Factors));
        plan.queue(stream, &[a], Destination::Batch(factors), outcomes.into())
    }

    /// Queues L, with zeros above its diagonal.
    pub fn lower<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        lower: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, plan) = (&a.as_device_batch().revealed(), self.plan::<K>(Definite::Lower));
        plan.queue(stream, &[a], Destination::Batch(lower), outcomes.into())
    }

    /// Queues the solution of A X = B.
    pub fn solve<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        b: &impl AsDeviceBatch<T>,
        x: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, plan) = (
            &a.as_device_batch().revealed(),
            self.plan::<K>(Definite::Solution { columns: self.columns }),
        );
        plan.queue(stream, &[a, b], Destination::Batch(x), outcomes.into())
    }

    /// Queues L⁻¹ B.
    pub fn whiten<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        b: &impl AsDeviceBatch<T>,
        whitened: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, plan) = (
            &a.as_device_batch().revealed(),
            self.plan::<K>(Definite::Whitened { columns: self.columns }),
        );
        plan.queue(stream, &[a, b], Destination::Batch(whitened), outcomes.into())
    }

    /// Queues the inversion of `a` into `x`.
    pub fn invert<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        x: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, plan) = (
            &a.as_device_batch().revealed(),
            self.plan::<K>(Definite::Inverse { storage: self.storage }),
        );
        plan.queue(stream, &[a], Destination::Batch(x), outcomes.into())
    }

    /// Queues the replacement of each matrix by its inverse.
    pub fn invert_in_place<'a>(
        &self,
        stream: &Stream,
        matrices: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let plan = self.plan::<()>(Definite::Inverse { storage: self.storage });
        plan.queue(stream, &[], Destination::Batch(matrices), outcomes.into())
    }

    /// Queues the determinants of `a`.
    pub fn determinant<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        determinants: &mut impl AsDeviceSliceMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, plan) = (&a.as_device_batch().revealed(), self.plan::<K>(Definite::Determinant));
        plan.queue(stream, &[a], Destination::columns(determinants), outcomes.into())
    }

    /// Queues their natural logarithms.
    pub fn log_determinant<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        logarithms: &mut impl AsDeviceSliceMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, plan) = (&a.as_device_batch().revealed(), self.plan::<K>(Definite::LogDeterminant));
        plan.queue(stream, &[a], Destination::columns(logarithms), outcomes.into())
    }
}
