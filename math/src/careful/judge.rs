//! Bounds from the residual R = I - Y B, and from |Y| |B|.

use super::Careful;
use crate::element::Element;
use crate::group::Group;
use crate::hint::opaque;
use crate::rules::{LIMIT, exponent, unit_scale};
use crate::tile::Line;
use crate::{Lanes, Mask};

/// Each tightens the bound on a spectral radius.
const POWER_STEPS: usize = 3;
/// Over the radius and the sensitivity of every good problem.
pub(super) const GOOD: f64 = 1.0 / 200.0;

/// Two first-order bounds on the relative change of a result.
#[derive(Clone, Copy)]
pub(super) struct Errors<V> {
    /// From the way that it was computed.
    pub computed: V,
    /// From rounding each input once.
    pub sensitivity: V,
}

/// What is known of the scaled matrix, whatever the question.
#[derive(Clone, Copy)]
pub(super) struct Nearness<V: Lanes> {
    /// A bound on the spectral radius of G = |R| + u |Y| |B|, which no change of units moves.
    /// Under 1, it proves that the matrix is regular, and stays so when it is rounded.
    pub radius: V,
    /// The lanes whose bound is too large, though the radius may not be.
    pub is_loose: V::Mask,
    /// Those of Y, in the scaled units.
    pub errors: Errors<V>,
    /// The exponent of the size of Y.
    pub inverse_exponent: V,
}

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    /// The unit roundoff of the input.
    #[inline(always)]
    pub(super) fn roundoff(self) -> V {
        self.range().epsilon * V::of(0.5)
    }

    /// The relative error of a sum of n products in `W`.
    #[inline(always)]
    pub(super) fn sum_roundoff<W: Element>(self) -> V {
        let each = if W::IS_PAIR { 2.0 * f64::EPSILON * f64::EPSILON } else { f64::EPSILON / 2.0 };
        V::of((self.n as u32 + 2) as f64 * each)
    }

    /// The vectors of the two [`Errors`] that columns of the inverse within `sizes` have.
    #[inline(always)]
    pub(super) fn propagate<W: Element<Real = V>>(self, sizes: Line<V>) -> Errors<Line<V>> {
        let [_, product, mut computed, mut sensitivity, ..] = self.real;
        self.afresh().multiply_magnitudes(product, self.scaled, sizes);
        self.afresh().multiply_magnitudes(sensitivity, self.inverse[0], product);
        self.afresh().multiply_magnitudes(computed, self.residual, sizes);
        for i in self.group.each(0..self.n) {
            computed[i] = sensitivity[i].mul_add(self.sum_roundoff::<W>(), computed[i]);
            sensitivity[i] = sensitivity[i] * self.roundoff();
        }
        Errors { computed, sensitivity }
    }

    /// How near the matrix is to a singular one.
    ///
    /// For any positive weights, the largest growth of one under G bounds its radius. Power steps
    /// improve them quickly, but circle or crawl if G is sparse. Then the attempt in pairs goes on by
    /// only raising weights, which settles once every path through G has been taken.
    #[inline(always)]
    pub(super) fn nearness<W: Element<Real = V>>(self) -> Nearness<V> {
        let Self { group, n, real: [mut weights, ..], .. } = self;
        self.afresh().row_sizes(self.inverse[0], weights);
        let (mut radius, mut inverse_exponent) = (V::splat(f64::INFINITY), V::of(0.0));
        let (mut errors, mut is_loose) =
            (Errors { computed: radius, sensitivity: radius }, !V::never());
        for step in 0..opaque(POWER_STEPS + if W::IS_PAIR { n + 2 } else { 0 }) {
            let size = self.size_of_line(weights);
            for i in group.each(0..n) {
                weights[i] = weights[i] * unit_scale(size);
            }
            let Errors { computed, sensitivity } = self.afresh().propagate::<W>(weights);
            if step == 0 {
                inverse_exponent = exponent(size).larger(V::of(0.0));
                errors.computed = self.size_of_line(computed);
                errors.sensitivity = self.size_of_line(sensitivity);
            }
            let kept = V::of(if step + 1 < POWER_STEPS { 0.0 } else { LIMIT / 4.0 });
            let growth = self.size_of(
                #[inline(always)]
                |i| {
                    let (last, next) = (weights[i], computed[i] + sensitivity[i]);
                    weights[i] = next.larger(last * kept);
                    next / last
                },
            );
            radius = V::select(is_loose & growth.less(radius), growth, radius);
            if step + 1 >= POWER_STEPS {
                is_loose = is_loose & !radius.less(V::of(LIMIT));
                if step + 1 == POWER_STEPS && is_loose.any() {
                    // No entry of its diagonal is over the radius.
                    self.afresh().diagonal_of_product(computed);
                    let least = self.size_of_line(computed) * self.roundoff();
                    is_loose = is_loose & least.less(V::of(GOOD));
                }
                if !is_loose.any() {
                    break;
                }
            }
        }
        Nearness { radius, is_loose, errors, inverse_exponent }
    }

    /// Writes the diagonal of |Y| |B|.
    #[inline(always)]
    fn diagonal_of_product(self, mut diagonal: Line<V>) {
        let Self { group, n, pitch, inverse: [y, _], .. } = self;
        for i in group.each(0..n) {
            let mut sum = V::of(0.0);
            for k in 0..n {
                sum = y[k * pitch + i].abs().mul_add(self.scaled[i * pitch + k].abs(), sum);
            }
            diagonal[i] = sum;
        }
    }

    /// The errors of a determinant, which are traces.
    #[inline(always)]
    pub(super) fn traces<W: Element<Real = V>>(self) -> Errors<V> {
        let Self { n, pitch, real: [products, ..], .. } = self;
        self.diagonal_of_product(products);
        let [mut residual, mut product] = [V::of(0.0); 2];
        for i in 0..n {
            (residual, product) =
                (residual + self.residual[i * pitch + i].abs(), product + products[i]);
        }
        // The pivots' errors show in the residual only roughly, and their product is in `f64`.
        let computed = product
            .mul_add(self.sum_roundoff::<W>(), residual)
            .mul_add(V::of(2.0), self.sum_roundoff::<V>());
        Errors { computed, sensitivity: product * self.roundoff() }
    }
}
