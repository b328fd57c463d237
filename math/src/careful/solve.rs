//! Solves with the inverse, refines, and measures each column's errors and residual.

use super::judge::Errors;
use super::scale::{NONE, exponent_or_none};
use super::wide::{Wide, strips};
use super::written::Written;
use super::{Careful, Records};
use crate::Lanes;
use crate::element::Element;
use crate::group::Group;
use crate::hint::opaque;
use crate::rules::{exponent, times_power_of_two};
use crate::tile::index;

/// The roundings of |A| |x|, in the input's type, that a residual may reach.
const MOST_RESIDUAL: f64 = 32.0;

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    #[inline(always)]
    pub(super) fn write_solutions<W: Element<Real = V>>(
        self,
        count: usize,
        inverse_exponent: V,
        records: &mut impl Records<V>,
        open: V::Mask,
    ) -> Written<V> {
        let nothing = Errors { computed: V::of(0.0), sensitivity: V::of(f64::MIN_POSITIVE) };
        let mut all = self.unwritten(nothing);
        for j in 0..count {
            let (exists, powers) = self.afresh().load_column::<W>(j, inverse_exponent, records);
            self.afresh().solve_column::<W>();
            let sizes = self.afresh().write_column::<W>(j, powers, records, open);
            // A zero column has an exact solution.
            all.include(exists, self.afresh().judge_column::<W>(sizes, powers, inverse_exponent));
        }
        all
    }

    /// Scales column `j` of B. Returns where it is not zero, and then its shift and its own exponent.
    #[inline(always)]
    fn load_column<W: Element<Real = V>>(
        self,
        j: usize,
        inverse_exponent: V,
        records: &impl Records<V>,
    ) -> (V::Mask, [V; 2]) {
        let (Self { group, n, rows, real: [mut given, ..], .. }, zero) = (self, V::of(0.0));
        let [z, residual] = self.wide.map(Wide::<W>::new);
        let [mut top, mut unscaled_top] = [V::of(NONE); 2];
        for i in 0..n {
            let own = exponent_or_none(records.get(1, i, j));
            (top, unscaled_top) = (top.larger(own + rows[i]), unscaled_top.larger(own));
        }
        // The least shift that leaves room for |Y| |B| |Y| drops the fewest small entries.
        let growth = inverse_exponent + exponent(index::<V>(n)) * V::of(2.0);
        let most = (V::of(1010.0) - growth - growth).larger(V::of(600.0));
        let shift = top - top.larger(V::of(-300.0)).smaller(most);
        for i in group.each(0..n) {
            given[i] = times_power_of_two(records.get(1, i, j), rows[i] - shift);
            z.set(i, W::from_real(zero));
            residual.set(i, W::from_real(given[i]));
        }
        (V::of(NONE / 2.0).less(top), [shift, unscaled_top])
    }

    /// Later rounds refine z, until each row's residual is small beside that row's own terms.
    #[inline(always)]
    fn solve_column<W: Element<Real = V>>(self) {
        let Self { group, n, real: [given, mut sizes, .., mut errors], .. } = self;
        let (y, zero) = (Wide::<W>::new(self.inverse), V::of(0.0));
        let [z, residual] = self.wide.map(Wide::<W>::new);
        for round in 0..opaque(if W::IS_PAIR { 5 } else { 2 }) {
            self.afresh().multiply::<W, 1>(
                (z, true),
                #[inline(always)]
                |e| y.strips::<S>().get(e),
                #[inline(always)]
                |k, _| residual.get(k),
            );
            for i in group.each(0..n) {
                residual.set(i, W::from_real(given[i]));
            }
            self.afresh().multiply::<W, 1>(
                (residual, true),
                #[inline(always)]
                |e| Element::from_real(strips(self.scaled)[e]),
                #[inline(always)]
                |k, _| -z.get(k),
            );
            if W::IS_PAIR || round == 1 {
                self.afresh().multiply_magnitudes(sizes, self.scaled, z.high);
                for i in group.each(0..n) {
                    sizes[i] = sizes[i] + given[i].abs();
                    let (noise, own) = (sizes[i] * self.sum_roundoff::<W>(), residual.get(i));
                    errors[i] = noise + own.rounded().abs();
                    // Refining on noise would spread it to rows with far smaller terms.
                    let is_noise = own.rounded().abs().less(noise) & V::always(W::IS_PAIR);
                    residual.set(i, W::choose(is_noise, W::from_real(zero), own));
                }
            }
        }
    }

    /// Returns the size of x and what it has lost, and the sizes of its residual and of that one's terms.
    #[inline(always)]
    fn write_column<W: Element<Real = V>>(
        self,
        j: usize,
        [shift, unscaled_top]: [V; 2],
        records: &mut impl Records<V>,
        open: V::Mask,
    ) -> [V; 4] {
        let (Self { group, rows, real: [given, sizes, ..], .. }, zero) = (self, V::of(0.0));
        let [z, residual] = self.wide.map(Wide::<W>::new);
        // In the user's units, over the size of b.
        let ([mut lost, mut boosted], mut residual_sizes) = ([zero; 2], [zero; 2]);
        let size = self.size_of(
            #[inline(always)]
            |i| {
                let is_dropped = given[i].abs().less(V::of(f64::MIN_POSITIVE));
                let dropped = V::select(is_dropped, records.get(1, i, j), zero);
                residual_sizes[0] =
                    residual_sizes[0].or_size_of(times_power_of_two(dropped, -unscaled_top));
                let power = shift - rows[i] - unscaled_top;
                for (size, entry) in residual_sizes.iter_mut().zip([residual.high[i], sizes[i]]) {
                    *size = size.or_size_of(times_power_of_two(entry, power));
                }
                let x = times_power_of_two(z.high[i], self.columns[i] + shift);
                lost = lost.or_size_of(self.range().lost(z.high[i], self.columns[i] + shift));
                boosted = boosted.or_size_of(x / V::of(f64::EPSILON));
                records.set(open, i, j, x);
                self.rounded_up(x)
            },
        );
        // The high word of a subnormal may hold none of its bits.
        let unboosted = group.largest(boosted) * V::of(f64::EPSILON);
        let size = V::select(size.less(V::of(f64::MIN_POSITIVE)), unboosted, size);
        [
            size,
            group.largest(lost),
            group.largest(residual_sizes[0]),
            group.largest(residual_sizes[1]),
        ]
    }

    #[inline(always)]
    fn judge_column<W: Element<Real = V>>(
        self,
        [size, lost, left, terms]: [V; 4],
        [shift, unscaled_top]: [V; 2],
        inverse_exponent: V,
    ) -> Written<V> {
        let Self { group, n, rows, real: [_, sizes, computed, mut sensitivity, errors], .. } = self;
        let ([y, z], zero) = ([self.inverse, self.wide[0]].map(Wide::<W>::new), V::of(0.0));
        self.afresh().multiply_magnitudes(computed, y.high, errors);
        self.afresh().multiply_magnitudes(sensitivity, y.high, sizes);
        for i in group.each(0..n) {
            sensitivity[i] = sensitivity[i] * self.roundoff();
        }
        let exposure = inverse_exponent + exponent(self.size_of_line(z.high)).larger(zero);
        let mut own = self.afresh().measure(
            [size, lost],
            Errors { computed, sensitivity },
            [shift, exposure],
        );
        let is_solved = left.less(terms * self.roundoff() * V::of(MOST_RESIDUAL));
        own.errors.computed = V::select(is_solved, own.errors.computed, V::splat(f64::INFINITY));
        // Terms far over b may be made of nothing but the errors of z.
        self.afresh().multiply_magnitudes(errors, self.scaled, computed);
        let noise = self.size_of(
            #[inline(always)]
            |i| times_power_of_two(errors[i], shift - rows[i] - unscaled_top),
        );
        own.is_accurate =
            own.is_accurate & is_solved & (terms.less(V::of(4.0)) | (noise + noise).less(terms));
        own
    }
}
