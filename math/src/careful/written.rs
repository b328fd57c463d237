//! The errors of a result in the user's units and type.

use super::Careful;
use super::judge::Errors;
use crate::Lanes;
use crate::group::Group;
use crate::rules::{exponent, power_of_two, times_power_of_two};
use crate::tile::{Line, index};

/// What is known of a result that has been written.
pub(super) struct Written<V: Lanes> {
    pub errors: Errors<V>,
    /// The error from storing it: underflow, or the loss of a triangle.
    pub storing: V,
    pub leaves_range: V::Mask,
    /// The lanes whose result is as good as the input's own precision could make it.
    pub is_accurate: V::Mask,
}

impl<V: Lanes> Written<V> {
    /// Takes in another part of the result, in the lanes where it `counts`.
    #[inline(always)]
    pub(super) fn include(&mut self, counts: V::Mask, part: Self) {
        for (worst, own) in [
            (&mut self.errors.computed, part.errors.computed),
            (&mut self.errors.sensitivity, part.errors.sensitivity),
            (&mut self.storing, part.storing),
        ] {
            *worst = worst.or_size_of(V::select(counts, own, V::of(0.0)));
        }
        self.leaves_range = self.leaves_range | counts & part.leaves_range;
        self.is_accurate = self.is_accurate & (part.is_accurate | !counts);
    }
}

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    #[inline(always)]
    pub(super) fn unwritten(self, errors: Errors<V>) -> Written<V> {
        let most = errors.sensitivity * index::<V>(4 * (self.n + 2));
        Written {
            errors,
            storing: V::of(0.0),
            leaves_range: V::never(),
            is_accurate: errors.computed.less(most),
        }
    }

    /// An entry of a result, raised so that its size passes the range if storing it gives an infinity.
    #[inline(always)]
    pub(super) fn rounded_up(self, entry: V) -> V {
        entry * V::of(if self.is_single { 1.0 + 1.0 / ((1 << 25) - 1) as f64 } else { 1.0 })
    }

    /// What is known of a result of this `size` that has `lost` so much to underflow, given the vectors of
    /// its errors. Their entries are in the scaled units, times 2 to the `-shift`.
    ///
    /// The scaled numbers can underflow too, by the smallest subnormal times 2 to the `exposure`.
    #[inline(always)]
    pub(super) fn measure(
        self,
        [size, lost]: [V; 2],
        vectors: Errors<Line<V>>,
        [shift, exposure]: [V; 2],
    ) -> Written<V> {
        // Dividing by the size's binade first keeps the errors in range.
        let (shift, mut relative) = (shift - exponent(size), [V::of(0.0); 2]);
        for (relative, vector) in relative.iter_mut().zip([vectors.computed, vectors.sensitivity]) {
            *relative = self.size_of(
                #[inline(always)]
                |i| times_power_of_two(vector[i], self.columns[i] + shift),
            ) / times_power_of_two(size, -exponent(size));
        }
        let floor = self.highest(self.columns) + shift + exposure + V::of(-1070.0);
        let floor = power_of_two(floor.larger(V::of(-1000.0)).smaller(V::of(900.0)));
        relative[0] = relative[0] + floor * index::<V>(self.n) * index::<V>(self.n);
        let (storing, leaves_range) = self.range().judge(size, lost, self.limit);
        Written {
            storing,
            leaves_range,
            ..self.unwritten(Errors { computed: relative[0], sensitivity: relative[1] })
        }
    }
}
