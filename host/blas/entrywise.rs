//! Copies, sums and scalings.

use super::{Blas, Queue, Region, View, ViewMut, cpu};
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
        self.apply::<T>(Operator::Swap, 0.0, [x.region(), Region::none(), y.region()])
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
        self.apply_scalar(Operator::Assign, value.into(), [x.region(), x.region()])
    }

    /// c = a + b.
    pub fn add<T: Real, A, B>(
        &self,
        a: &View<'_, T, A>,
        b: &View<'_, T, B>,
        c: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Add, 0.0, [a.region(), b.region(), c.region()])
    }

    /// a += b.
    pub fn add_in_place<T: Real, B>(
        &self,
        a: &mut ViewMut<'_, T>,
        b: &View<'_, T, B>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Add, 0.0, [a.region(), b.region(), a.region()])
    }

    /// c = a - b.
    pub fn subtract<T: Real, A, B>(
        &self,
        a: &View<'_, T, A>,
        b: &View<'_, T, B>,
        c: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Subtract, 0.0, [a.region(), b.region(), c.region()])
    }

    /// a -= b.
    pub fn subtract_in_place<T: Real, B>(
        &self,
        a: &mut ViewMut<'_, T>,
        b: &View<'_, T, B>,
    ) -> Result<()> {
        self.apply::<T>(Operator::Subtract, 0.0, [a.region(), b.region(), a.region()])
    }

    /// y = x alpha.
    pub fn multiply<'s, T: Real, A>(
        &self,
        x: &View<'_, T, A>,
        alpha: impl Into<Scalar<'s, T>>,
        y: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply_scalar(Operator::Multiply, alpha.into(), [x.region(), y.region()])
    }

    /// x *= alpha. A factor of zero keeps a NaN; [`Blas::clear`] does not.
    pub fn scal<'s, T: Real>(
        &self,
        alpha: impl Into<Scalar<'s, T>>,
        x: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply_scalar(Operator::Multiply, alpha.into(), [x.region(), x.region()])
    }

    /// y = x / alpha, by a true division.
    pub fn divide<'s, T: Real, A>(
        &self,
        x: &View<'_, T, A>,
        alpha: impl Into<Scalar<'s, T>>,
        y: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.apply_scalar(Operator::Divide, alpha.into(), [x.region(), y.region()])
    }

    /// x /= alpha, by a true division.
    pub fn divide_in_place<'s, T: Real>(
        &self,
        x: &mut ViewMut<'_, T>,
        alpha: impl Into<Scalar<'s, T>>,
    ) -> Result<()> {
        self.apply_scalar(Operator::Divide, alpha.into(), [x.region(), x.region()])
    }

    /// [`Blas::apply`] with a scalar as `b`.
    fn apply_scalar<T: Real>(&self, op: Operator, b: Scalar<T>, [a, c]: [Region; 2]) -> Result<()> {
        let (mut b, count) = match &b {
            Scalar::Value(b) => return self.apply::<T>(op, b.to_f64(), [a, Region::none(), c]),
            Scalar::Stored(view) => (view.region(), a.geometry.count),
        };
        if b.geometry.count == 1 {
            (b.geometry.count, b.geometry.batch_stride) = (count, 0);
        }
        self.apply::<T>(op, 0.0, [a, b.expect("scalar", Shape::square(count, 1))?.filling(a), c])
    }

    /// Runs an [`Entrywise`]. `c` comes from an exclusive view, and so does `a` if it is written.
    fn apply<T: Real>(&self, op: Operator, constant: f64, [a, b, c]: [Region; 3]) -> Result<()> {
        if !b.is_none() {
            b.expect("second input", a.shape())?;
        }
        c.expect("output", a.shape())?;
        // SAFETY: the shapes are checked, and `c` is `a` or apart from it.
        unsafe { self.run_one::<T, _>(Entrywise { operator: op, constant }, [a, b, c]) }
    }

    /// Copies entries as pieces of the size of `piece`.
    #[cfg_attr(not(precompiled), inline)]
    pub(crate) fn copy_pieces(&self, piece: Precision, from: Region, to: Region) -> Result<()> {
        let assign = Entrywise { operator: Operator::Assign, constant: 0.0 };
        self.run(piece, [from, to.expect("output", from.shape())?], &|queue, [from, to]| {
            (0..from.entry_bytes / piece.bytes()).try_for_each(|index| {
                let [from, to] = [from, to].map(|region| region.piece(index, piece.bytes()));
                // SAFETY: the shapes are checked, and the entries are aligned for such pieces.
                unsafe {
                    match queue.level().filter(|_| !to.geometry.is_empty()) {
                        Some(level) => cpu::copy(level, piece, [from, to]),
                        None => queue.run(assign, [Region::none(), from, to])?,
                    }
                }
                Ok(())
            })
        })
    }
}

/// The widest number that is aligned wherever a `T` is.
fn piece_of<T>() -> Precision {
    if align_of::<T>() >= size_of::<f64>() { Precision::Double } else { Precision::Single }
}

impl Queue<'_> {
    /// x = x `operator` scalar, where `scalars` has one entry per matrix.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    pub unsafe fn scal(self, operator: Operator, x: Region, scalars: Region) -> Result<()> {
        // SAFETY: the caller vouches for the regions.
        unsafe { self.run(Entrywise { operator, constant: 0.0 }, [x, scalars.filling(x), x]) }
    }

    /// x = x `operator` constant.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    pub unsafe fn update(self, operator: Operator, x: Region, constant: f64) -> Result<()> {
        // SAFETY: the caller vouches for the region.
        unsafe { self.run(Entrywise { operator, constant }, [x, Region::none(), x]) }
    }
}
