//! The plans of least squares, and of the QR, eigenvalue and singular value decompositions.

use super::sources::SymmetricForm;
use super::{Outcomes, stored_shape};
use crate::cuda::field_launcher::{FieldLauncher, scratch_bytes};
use crate::cuda::{
    Argument, AsDeviceBatch, AsDeviceBatchMut, Device, DeviceBatchSlice, DeviceBuffer, Stream,
};
use crate::precision::Element;
use crate::task::{self, dimension};
use crate::{Field, Result, Shape, Storage, field_job};
use batchmat_math::field::{Kind, Problem};
use batchmat_math::operand::{List, OUTPUT, Source};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

/// What each of them has: a problem with its longest records, and the most matrices of a call.
#[derive(Debug)]
struct FieldPlan<T> {
    launcher: FieldLauncher,
    problem: Problem,
    count: usize,
    /// Calls take turns with it, as with that of any plan.
    scratch: Option<Mutex<DeviceBuffer<u8>>>,
    element: PhantomData<T>,
}

impl<T: Field> FieldPlan<T> {
    fn new(device: &Device, kind: Kind, a: Shape) -> Result<Self> {
        let (problem, element) = (field_job::problem(kind, a)?, Element::of::<T>());
        let bytes = scratch_bytes(problem, element, a.count);
        let scratch =
            (bytes > 0).then(|| DeviceBuffer::zeroed(device, bytes).map(Mutex::new)).transpose()?;
        let launcher = FieldLauncher::new(device, problem, element)?;
        Ok(Self { launcher, problem, count: a.count, scratch, element: PhantomData })
    }

    /// Starts a call of a `kind` with one input, and its last output.
    fn call<'a, U: Field>(
        &'a self,
        kind: Kind,
        a: DeviceBatchSlice<'a, T>,
        (name, last): (&'static str, &'a mut impl AsDeviceBatchMut<U>),
    ) -> Result<Call<'a, T>> {
        let count =
            if a.0.is_shared { last.as_device_batch_mut().shape().count } else { a.shape().count };
        self.counted(kind, count).input(0, "input", a)?.output(OUTPUT, name, last)
    }

    /// A `count` that is too large fails the check of the operand that has it.
    fn counted(&self, kind: Kind, count: usize) -> Call<'_, T> {
        let problem = Problem { kind, ..self.problem };
        Call { plan: self, problem, count: count.min(self.count), operands: [Argument::null(); _] }
    }
}

/// A call, and those of its operands whose shapes have been checked.
struct Call<'a, T> {
    plan: &'a FieldPlan<T>,
    problem: Problem,
    count: usize,
    operands: List<Argument<'a>>,
}

impl<'a, T: Field> Call<'a, T> {
    fn input(
        mut self,
        o: usize,
        name: &'static str,
        input: DeviceBatchSlice<'a, T>,
    ) -> Result<Self> {
        self.problem.shared[o] = input.0.is_shared;
        let shape = stored_shape(
            self.problem.operands()[o],
            if input.0.is_shared { 1 } else { self.count },
        );
        self.operands[o] = input.0.checked(name, shape, false)?;
        Ok(self)
    }

    fn output<U: 'a>(
        mut self,
        o: usize,
        name: &'static str,
        output: &'a mut impl AsDeviceBatchMut<U>,
    ) -> Result<Self> {
        let shape = stored_shape(self.problem.operands()[o], self.count);
        self.operands[o] = output.as_device_batch_mut().0.checked(name, shape, false)?;
        Ok(self)
    }

    /// The call must have all its operands.
    fn queue(self, stream: &Stream, outcomes: Outcomes<'_>) -> Result<()> {
        let (outcomes, scratch) = (outcomes.arguments(self.count)?, self.plan.scratch.as_ref());
        let mut scratch = scratch.map(|it| it.lock().unwrap_or_else(PoisonError::into_inner));
        let scratch = scratch.as_deref_mut().map_or(Argument::null(), Argument::write);
        // SAFETY: the lengths are checked, the borrows keep the outputs apart, and fewer or shorter records
        // need no more scratch memory.
        unsafe {
            self.plan.launcher.queue(
                stream,
                (self.problem, self.count),
                self.operands,
                (outcomes, scratch),
            )
        }
    }
}

macro_rules! plans {
    ($($name:ident $(, $more:ty)?: $call:literal;)*) => {$(
        #[doc = concat!("Does [`Engine::", $call, "`](crate::Engine::", $call, ") on batches of one shape in device memory.")]
        /// A call neither waits nor allocates.
        #[derive(Debug)]
        pub struct $name<T>(FieldPlan<T> $(, $more)?);

        impl<T: Field> $name<T> {
            /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
            pub fn tolerance(mut self, tolerance: f64) -> Result<Self> {
                self.0.problem.limit = task::limit(tolerance)?;
                Ok(self)
            }
        }
    )*};
}

plans! {
    LeastSquaresPlan: "least_squares";
    QrPlan: "qr";
    EigenPlan, Storage: "eigen";
    SvdPlan: "svd";
}

impl<T: Field> LeastSquaresPlan<T> {
    /// Prepares for A of the shape `a`, or fewer matrices, each with `columns` right-hand sides.
    pub fn new(device: &Device, a: Shape, columns: usize) -> Result<Self> {
        FieldPlan::new(device, Kind::LeastSquares { columns: dimension(columns) }, a).map(Self)
    }

    /// Queues the solutions.
    pub fn least_squares<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        b: &impl AsDeviceBatch<T>,
        x: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, b, results) =
            (a.as_device_batch(), b.as_device_batch(), x.as_device_batch_mut().shape().count);
        let count =
            [&a, &b].iter().find(|it| !it.0.is_shared).map_or(results, |it| it.shape().count);
        let call = self.0.counted(self.0.problem.kind, count).input(0, "input", a)?;
        call.input(1, "right-hand side", b)?
            .output(OUTPUT, "output", x)?
            .queue(stream, outcomes.into())
    }
}

impl<T: Field> QrPlan<T> {
    /// Prepares for A of the shape `a`, or fewer matrices.
    pub fn new(device: &Device, a: Shape) -> Result<Self> {
        FieldPlan::new(device, Kind::Qr { vectors: true }, a).map(Self)
    }

    /// Queues Q and R.
    pub fn qr<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        q: &mut impl AsDeviceBatchMut<T>,
        r: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let call = self.0.call(Kind::Qr { vectors: true }, a.as_device_batch(), ("output R", r))?;
        call.output(2, "output Q", q)?.queue(stream, outcomes.into())
    }

    /// Queues only R.
    pub fn qr_upper<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        r: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.0
            .call(Kind::Qr { vectors: false }, a.as_device_batch(), ("output R", r))?
            .queue(stream, outcomes.into())
    }
}

impl<T: Field> EigenPlan<T> {
    /// Prepares for up to `count` n x n matrices in this `storage`, or in any other [`SymmetricForm`].
    pub fn new(device: &Device, n: usize, count: usize, storage: Storage) -> Result<Self> {
        let kind = Kind::Eigen { source: Source::Factors, vectors: true };
        Ok(Self(FieldPlan::new(device, kind, Shape::square(count, n))?, storage))
    }

    /// Queues the eigenvalues and the eigenvectors.
    pub fn eigen<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        values: &mut impl AsDeviceBatchMut<T::Part>,
        vectors: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let kind = Kind::Eigen { source: K::source(self.1), vectors: true };
        let call = self.0.call(kind, a.as_device_batch().revealed(), ("eigenvalues", values))?;
        call.output(2, "eigenvectors", vectors)?.queue(stream, outcomes.into())
    }

    /// Queues only the eigenvalues.
    pub fn eigenvalues<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        values: &mut impl AsDeviceBatchMut<T::Part>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let kind = Kind::Eigen { source: K::source(self.1), vectors: false };
        self.0
            .call(kind, a.as_device_batch().revealed(), ("eigenvalues", values))?
            .queue(stream, outcomes.into())
    }
}

impl<T: Field> SvdPlan<T> {
    /// Prepares for A of the shape `a`, or fewer matrices.
    pub fn new(device: &Device, a: Shape) -> Result<Self> {
        FieldPlan::new(device, Kind::Svd { vectors: true }, a).map(Self)
    }

    /// Queues U, the singular values and Vᴴ.
    pub fn svd<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        u: &mut impl AsDeviceBatchMut<T>,
        values: &mut impl AsDeviceBatchMut<T::Part>,
        vh: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let call = self.0.call(
            Kind::Svd { vectors: true },
            a.as_device_batch(),
            ("singular values", values),
        )?;
        call.output(1, "output U", u)?.output(2, "output Vᴴ", vh)?.queue(stream, outcomes.into())
    }

    /// Queues only the singular values.
    pub fn singular_values<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        values: &mut impl AsDeviceBatchMut<T::Part>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let call = self.0.call(
            Kind::Svd { vectors: false },
            a.as_device_batch(),
            ("singular values", values),
        )?;
        call.queue(stream, outcomes.into())
    }
}
