//! Copies, sums and scalings.

use super::{Blas, Queue, Region, View, ViewMut};
use crate::precision::Precision;
use crate::{Real, Result, Shape};
use batchmat_math::blas::{Entrywise, Operator};
use bytemuck::Pod;

/// A factor or a divisor: pass a number, or a reference to a view.
///
/// The view has one entry for each matrix, or one for all. It lies where the other arguments do, so
/// a result of earlier work on a stream needs no trip to the host.
#[derive(Clone, Copy, Debug)]
pub enum Scalar<'a, T> {
    /// A number on the host.
    Value(T),
    /// A view of shape (count, 1, 1) or (1, 1, 1).
    Stored(View<'a, T>),
}

impl<T: Real> From<T> for Scalar<'_, T> {
    fn from(value: T) -> Self {
        Self::Value(value)
    }
}

impl<'a, T: Real, A> From<&'a View<'_, T, A>> for Scalar<'a, T> {
    fn from(view: &'a View<'_, T, A>) -> Self {
        Self::Stored(view.as_view())
    }
}

/// The second operand of an [`Operator`].
#[derive(Clone, Copy)]
enum Second<'a> {
    Constant(f64),
    PerMatrix(Region<'a>),
    PerEntry(Region<'a>),
}

impl<T: Real> Scalar<'_, T> {
    fn erased(&self) -> Second<'_> {
        match self {
            Self::Value(value) => Second::Constant(value.to_f64()),
            Self::Stored(view) => Second::PerMatrix(view.region()),
        }
    }
}

impl Blas {
    /// Copies `from` to `to`, bit for bit. It takes pivots and complex numbers too.
    pub fn copy<T: Pod, A>(&self, from: &View<'_, T, A>, to: &mut ViewMut<'_, T>) -> Result<()> {
        self.copy_pieces(piece_of::<T>(), from.region(), to.region())
    }

    /// [`Blas::copy`] that also goes between host memory and this stream's device.
    ///
    /// Between the two, it packs the entries into temporary memory and waits for the copy.
    pub fn transfer<T: Pod, A>(
        &self,
        from: &View<'_, T, A>,
        to: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        #[cfg(feature = "cuda")]
        if let super::Processor::Gpu(stream, _) = &self.0 {
            return self.stage(stream.device(), piece_of::<T>(), from.region(), to.region());
        }
        self.copy(from, to)
    }

    /// Exchanges the entries of `x` and `y`.
    pub fn swap<T: Real>(&self, x: &mut ViewMut<'_, T>, y: &mut ViewMut<'_, T>) -> Result<()> {
        self.apply::<T>(Operator::Swap, x.region(), Second::Constant(0.0), y.region())
    }

    /// x = 0.
    pub fn clear<T: Real>(&self, x: &mut ViewMut<'_, T>) -> Result<()> {
        self.fill(T::ZERO, x)
    }

    /// Sets every entry of `x` to `value`.
    pub fn fill<'s, T: Real>(
        &self,
        value: impl Into<Scalar<'s, T>>,
        x: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Assign, x.region(), value.into().erased(), x.region())
    }

    /// c = a + b.
    pub fn add<T: Real, A, B>(
        &self,
        a: &View<'_, T, A>,
        b: &View<'_, T, B>,
        c: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Add, a.region(), Second::PerEntry(b.region()), c.region())
    }

    /// a += b.
    pub fn add_in_place<T: Real, B>(
        &self,
        a: &mut ViewMut<'_, T>,
        b: &View<'_, T, B>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Add, a.region(), Second::PerEntry(b.region()), a.region())
    }

    /// c = a - b.
    pub fn subtract<T: Real, A, B>(
        &self,
        a: &View<'_, T, A>,
        b: &View<'_, T, B>,
        c: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Subtract, a.region(), Second::PerEntry(b.region()), c.region())
    }

    /// a -= b.
    pub fn subtract_in_place<T: Real, B>(
        &self,
        a: &mut ViewMut<'_, T>,
        b: &View<'_, T, B>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Subtract, a.region(), Second::PerEntry(b.region()), a.region())
    }

    /// y = x alpha.
    pub fn multiply<'s, T: Real, A>(
        &self,
        x: &View<'_, T, A>,
        alpha: impl Into<Scalar<'s, T>>,
        y: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Multiply, x.region(), alpha.into().erased(), y.region())
    }

    /// x *= alpha. A factor of zero keeps a NaN; [`Blas::clear`] does not.
    pub fn scal<'s, T: Real>(
        &self,
        alpha: impl Into<Scalar<'s, T>>,
        x: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Multiply, x.region(), alpha.into().erased(), x.region())
    }

    /// y = x / alpha, by a true division.
    pub fn divide<'s, T: Real, A>(
        &self,
        x: &View<'_, T, A>,
        alpha: impl Into<Scalar<'s, T>>,
        y: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Divide, x.region(), alpha.into().erased(), y.region())
    }

    /// x /= alpha, by a true division.
    pub fn divide_in_place<'s, T: Real>(
        &self,
        x: &mut ViewMut<'_, T>,
        alpha: impl Into<Scalar<'s, T>>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Divide, x.region(), alpha.into().erased(), x.region())
    }

    fn apply<T: Real>(&self, op: Operator, a: Region, b: Second, c: Region) -> Result<()> {
        self.combine(Precision::of::<T>(), op, a, b, c)
    }

    /// `c` comes from an exclusive view, and so does `a` if the operator writes it.
    fn combine(
        &self,
        precision: Precision,
        operator: Operator,
        a: Region,
        b: Second,
        c: Region,
    ) -> Result<()> {
        let shape = a.shape();
        let (b, constant) = match b {
            Second::Constant(constant) => (Region::none(), constant),
            Second::PerEntry(b) => (b.expect("second input", shape)?, 0.0),
            Second::PerMatrix(mut b) => {
                if b.geometry.count == 1 {
                    (b.geometry.count, b.geometry.batch_stride) = (shape.count, 0);
                }
                (b.expect("scalar", Shape::square(shape.count, 1))?.filling(a), 0.0)
            }
        };
        self.run(precision, [a, b, c.expect("output", shape)?], &|queue, operands| {
            // SAFETY: the shapes are checked, and `c` is `a` or apart from it.
            unsafe { queue.run(Entrywise { operator, constant }, operands) }
        })
    }

    /// Copies entries as pieces of the size of `piece`.
    pub(crate) fn copy_pieces(&self, piece: Precision, from: Region, to: Region) -> Result<()> {
        self.run(piece, [from, to.expect("output", from.shape())?], &|queue, [from, to]| {
            (0..from.entry_bytes / piece.bytes()).try_for_each(|index| {
                let [from, to] = [from, to].map(|region| region.piece(index, piece.bytes()));
                // SAFETY: the shapes are checked, and the entries are aligned for such pieces.
                unsafe { queue.copy(from, to) }
            })
        })
    }
}

/// The widest number that is aligned wherever a `T` is.
fn piece_of<T>() -> Precision {
    if align_of::<T>() >= size_of::<f64>() { Precision::Double } else { Precision::Single }
}

impl Queue<'_> {
    /// # Safety
    /// See [`Queue`].
    pub unsafe fn copy(self, from: Region, to: Region) -> Result<()> {
        let routine = Entrywise { operator: Operator::Assign, constant: 0.0 };
        // SAFETY: the caller vouches for the regions.
        unsafe { self.run(routine, [Region::none(), from, to]) }
    }

    /// x = x `operator` scalar, where `scalars` has one entry per matrix.
    ///
    /// # Safety
    /// See [`Queue`].
    pub unsafe fn scal(self, operator: Operator, x: Region, scalars: Region) -> Result<()> {
        // SAFETY: the caller vouches for the regions.
        unsafe { self.run(Entrywise { operator, constant: 0.0 }, [x, scalars.filling(x), x]) }
    }

    /// x = x `operator` constant.
    ///
    /// # Safety
    /// See [`Queue`].
    pub unsafe fn update(self, operator: Operator, x: Region, constant: f64) -> Result<()> {
        // SAFETY: the caller vouches for the region.
        unsafe { self.run(Entrywise { operator, constant }, [x, Region::none(), x]) }
    }
}
