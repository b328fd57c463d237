//! The ends of a type's range.

use super::{exponent, times_power_of_two};
use crate::{Lanes, Real};

/// What the type of a result can hold.
#[derive(Clone, Copy, Debug)]
pub struct Range<V> {
    /// The distance from 1 to the next number.
    pub epsilon: V,
    /// The smallest normal number.
    pub smallest: V,
    /// The largest number.
    pub largest: V,
}

impl<V: Lanes> Range<V> {
    /// That of `T`, which is no wider than a lane.
    #[inline(always)]
    pub fn of<T: Real>() -> Self {
        Self {
            epsilon: V::of(T::EPSILON.to_f64()),
            smallest: V::of(T::MIN_POSITIVE.to_f64()),
            largest: V::of(T::MAX.to_f64()),
        }
    }

    /// What storing `value` times 2 to the `power` can lose to underflow, in the smallest subnormals.
    #[inline(always)]
    pub fn lost(self, value: V, power: V) -> V {
        let units = power - exponent(self.smallest) - exponent(self.epsilon);
        let (count, whole) =
            (times_power_of_two(value, units).abs(), V::splat(V::Scalar::ONE / V::Scalar::EPSILON));
        V::select(count.less(whole), (count - ((count + whole) - whole)).abs(), V::of(0.0))
    }

    /// The relative error of a result of this `size` that has [`lost`](Range::lost) so much, and
    /// whether it leaves the range: by overflow, or by an underflow past `limit`.
    #[inline(always)]
    pub fn judge(self, size: V, lost: V, limit: V) -> (V, V::Mask) {
        let is_subnormal = size.less(self.smallest);
        // The size may have been rounded up, and the rounding of a normal number is counted elsewhere.
        let error = self.smallest / size.smaller(self.smallest) * self.epsilon * lost * V::of(1.25);
        let fits = size.less(self.largest) | size.equals(self.largest);
        (V::select(is_subnormal, error, V::of(0.0)), !fits | is_subnormal & !error.less(limit))
    }
}
