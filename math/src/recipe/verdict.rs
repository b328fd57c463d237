//! From what an elimination saw to a status.

use super::Extent;
use crate::{Lanes, Mask, Real, Status};

/// The error estimate from which a result is [`Status::IllConditioned`].
const LIMIT: f64 = 0.125;
/// Pivots up to this many times n are ordinary. Beyond, they count extra, by up to the penalty:
/// growth really costs the digits that it threatens, while the rest of the estimate is cautious.
const ORDINARY_GROWTH: f64 = 4.0;
const GROWTH_PENALTY: f64 = 32.0;
/// The factor by which a second pass must beat [`LIMIT`] to clear a flag of the first.
const ACQUITTAL_MARGIN: f64 = 8.0;
/// The spread of row factors times that of column factors from which units count as mixed.
const MIXED_UNITS: f64 = 64.0;
/// The loss of accuracy for which mixed units earn a second pass.
const SUSPECT_LOSS: f64 = 4096.0;

/// What the pivots so far say about a matrix.
#[derive(Clone, Copy)]
pub struct Pivots<V: Lanes> {
    /// The largest magnitude, which shows growth.
    pub largest: V,
    /// Whether one was exactly zero.
    pub any_zero: V::Mask,
}

impl<V: Lanes> Pivots<V> {
    /// No pivots yet.
    #[inline(always)]
    pub fn none() -> Self {
        Self { largest: V::of(0.0), any_zero: V::never() }
    }

    /// Takes one more pivot into account.
    #[inline(always)]
    pub fn note(&mut self, pivot: V) {
        self.largest = self.largest.larger(pivot.abs());
        self.any_zero = self.any_zero | pivot.equals(V::of(0.0));
    }
}

/// What an elimination of the scaled matrix saw.
#[derive(Clone, Copy)]
pub struct Evidence<V: Lanes> {
    /// Whether every entry of the input is finite.
    pub finite_input: V::Mask,
    /// The pivots.
    pub pivots: Pivots<V>,
    /// Whether every entry of the unscaled result is finite.
    pub finite_result: V::Mask,
    /// The largest magnitude in the inverse of the scaled matrix, or an estimate of it.
    pub largest_inverse: V,
}

/// A status and an error estimate per lane.
#[derive(Clone, Copy, Debug)]
pub struct Verdict<V> {
    /// The code of the [`Status`].
    pub code: V,
    /// The estimated relative error: under 1/8 when ok, and infinite when there is no result.
    pub error: V,
}

impl<V: Lanes> Evidence<V> {
    /// The verdict on an n x n matrix.
    #[inline(always)]
    pub fn verdict(&self, n: usize) -> Verdict<V> {
        let size = V::Scalar::of(n as f64);
        let size = if n > 32 { size * (size / V::Scalar::of(32.0)).sqrt() } else { size };
        let pivot = self.pivots.largest;
        let excess = pivot * V::splat(V::Scalar::of(ORDINARY_GROWTH.recip()) / size);
        let growth = pivot * excess.larger(V::of(1.0)).smaller(V::of(GROWTH_PENALTY));
        let error =
            V::splat(V::Scalar::EPSILON) * self.largest_inverse * growth.larger(V::splat(size));
        let infinity = V::splat(V::Scalar::INFINITY);
        let error = V::select(error.less(infinity), error, infinity);
        let code =
            V::select(error.less(V::of(LIMIT)), code(Status::Ok), code(Status::IllConditioned));
        Verdict { code, error }
            .failed_if(!self.finite_result, Status::NonFinite)
            .failed_if(self.pivots.any_zero, Status::Singular)
            .failed_if(!self.finite_input, Status::NonFinite)
    }
}

#[inline(always)]
fn code<V: Lanes>(status: Status) -> V {
    V::of(f64::from(status as u8))
}

impl<V: Lanes> Verdict<V> {
    /// The verdict on an exact result.
    #[inline(always)]
    pub fn exact() -> Self {
        Self { code: code(Status::Ok), error: V::of(0.0) }
    }

    /// What stands for the first pass until there has been one.
    ///
    /// An `Option` would let the compiler count the passes, and write the code out twice.
    #[inline(always)]
    pub fn pending() -> Self {
        Self { code: code(Status::Ok), error: V::of(-1.0) }
    }

    /// Whether this is [`Verdict::pending`].
    #[inline(always)]
    pub fn is_pending(self) -> bool {
        self.error.less(V::of(0.0)).any()
    }

    /// The verdict with `status`, and no result, in the lanes of `mask`.
    #[inline(always)]
    pub fn failed_if(self, mask: V::Mask, status: Status) -> Self {
        Self {
            code: V::select(mask, code(status), self.code),
            error: V::select(mask, V::splat(V::Scalar::INFINITY), self.error),
        }
    }

    /// The lanes that are ok.
    #[inline(always)]
    pub fn is_ok(self) -> V::Mask {
        self.is(Status::Ok)
    }

    /// The lanes that have no result, whose output is all NaN.
    #[inline(always)]
    pub fn failed(self) -> V::Mask {
        code::<V>(Status::IllConditioned).less(self.code)
    }

    /// `value`, or NaN in the lanes that have no result.
    #[inline(always)]
    pub fn blank(self, value: V) -> V {
        V::select(self.failed(), V::splat(V::Scalar::NAN), value)
    }

    /// The lanes that have `status`.
    #[inline(always)]
    pub fn is(self, status: Status) -> V::Mask {
        self.code.equals(code(status))
    }

    /// The verdict on a second pass, given that on the `first`, which may be pending.
    ///
    /// A flag is cleared only by a wide margin, so that two tries do not let more singular
    /// matrices through than one.
    #[inline(always)]
    pub fn after(self, first: Self) -> Self {
        let stands = !first.is_ok() & !self.error.less(V::of(LIMIT / ACQUITTAL_MARGIN));
        Self {
            code: V::select(stands, self.code.larger(first.code), self.code),
            error: V::select(stands, self.error.larger(first.error), self.error),
        }
    }
}

impl<T: Real> Verdict<T> {
    /// The status.
    #[inline(always)]
    pub fn status(self) -> Status {
        // The sum holds the code in the low bits of its high word. A conversion is slow on a GPU.
        let shift = if size_of::<T>() == size_of::<f32>() { 3 } else { 0 };
        Status::from_code(((self.code + T::of(1_048_576.0)).high_word() >> shift) as u8)
    }
}

/// How far apart the units of a matrix's rows and columns are.
#[derive(Clone, Copy)]
pub struct Units<V: Lanes> {
    /// The lanes whose scaling may be poor: finite, far from uniform, and not by the diagonal.
    pub mixed: V::Mask,
    column_spread: V,
}

impl<V: Lanes> Units<V> {
    /// Units that need no second look.
    #[inline(always)]
    pub fn uniform() -> Self {
        Self { mixed: V::never(), column_spread: V::of(1.0) }
    }

    /// The units that these scale factors show. Only `equilibrated` lanes can be mixed.
    #[inline(always)]
    pub fn new(equilibrated: V::Mask, rows: Extent<V>, columns: Extent<V>) -> Self {
        let column_spread = columns.spread();
        let uniform = (rows.spread() * column_spread).less(V::of(MIXED_UNITS));
        Self { mixed: equilibrated & !uniform, column_spread }
    }

    /// The lanes that need a second pass, with rows scaled by what the first has learnt.
    #[inline(always)]
    pub fn suspects(self, evidence: &Evidence<V>, verdict: Verdict<V>) -> V::Mask {
        let harmless = (evidence.largest_inverse * self.column_spread).less(V::of(SUSPECT_LOSS));
        self.mixed & !(verdict.is_ok() & harmless)
    }
}
