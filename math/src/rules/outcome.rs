//! A status with its error estimate.

use crate::{Lanes, Real, Status};

/// A status and an error estimate per lane.
///
/// In the fast path, [`Status::IllConditioned`] means doubtful: the careful path is to decide.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<V> {
    /// The code of the [`Status`].
    pub code: V,
    /// A bound on the relative error: under the limit when ok, and infinite without a result.
    pub error: V,
}

#[inline(always)]
fn code<V: Lanes>(status: Status) -> V {
    V::of(f64::from(status as u8))
}

impl<V: Lanes> Outcome<V> {
    /// That of an exact result.
    #[inline(always)]
    pub fn exact() -> Self {
        Self { code: code(Status::Ok), error: V::of(0.0) }
    }

    /// That of a result with this `error`, which is ok in the lanes of `accepted`.
    #[inline(always)]
    pub fn new(accepted: V::Mask, error: V) -> Self {
        Self { code: V::select(accepted, code(Status::Ok), code(Status::IllConditioned)), error }
    }

    /// The outcome with `status`, and no result, in the lanes of `mask`.
    #[inline(always)]
    pub fn failed_if(self, mask: V::Mask, status: Status) -> Self {
        self.unless(mask, Self { code: code(status), error: V::splat(V::Scalar::INFINITY) })
    }

    /// The `other` outcome in the lanes of `mask`.
    #[inline(always)]
    pub fn unless(self, mask: V::Mask, other: Self) -> Self {
        Self {
            code: V::select(mask, other.code, self.code),
            error: V::select(mask, other.error, self.error),
        }
    }

    /// The worse code and the larger error of the two.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self { code: self.code.larger_words(other.code), error: self.error.larger(other.error) }
    }

    /// The lanes that have `status`.
    #[inline(always)]
    pub fn is(self, status: Status) -> V::Mask {
        self.code.equals(code(status))
    }

    /// The lanes that are ok.
    #[inline(always)]
    pub fn is_ok(self) -> V::Mask {
        self.is(Status::Ok)
    }

    /// The lanes that the fast path leaves to the careful one. Their input must stay intact.
    #[inline(always)]
    pub fn is_doubtful(self) -> V::Mask {
        self.is(Status::IllConditioned)
    }

    /// The lanes that have no result.
    #[inline(always)]
    pub fn failed(self) -> V::Mask {
        code::<V>(Status::IllConditioned).less(self.code)
    }

    /// `value`, or NaN in the lanes that have no result.
    #[inline(always)]
    pub fn blank(self, value: V) -> V {
        V::select(self.failed(), V::splat(V::Scalar::NAN), value)
    }
}

impl<T: Real> Outcome<T> {
    /// The status.
    #[inline(always)]
    pub fn status(self) -> Status {
        // The sum holds the code in the low bits of its high word. A conversion is slow on a GPU.
        let shift = if size_of::<T>() == size_of::<f32>() { 3 } else { 0 };
        Status::from_code(((self.code + T::of(1_048_576.0)).high_word() >> shift) as u8)
    }

    /// The same outcome in another type.
    #[inline(always)]
    pub fn cast<U: Real>(self) -> Outcome<U> {
        Outcome { code: U::of(self.code.to_f64()), error: U::of(self.error.to_f64()) }
    }
}
