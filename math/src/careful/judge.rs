//! Bounds from the residual R = I - Y B, and from |Y| |B|.

use super::Careful;
use crate::Lanes;
use crate::element::Element;
use crate::group::Group;
use crate::rules::unit_scale;
use crate::tile::Line;

/// Each tightens the bound on a spectral radius.
const POWER_STEPS: usize = 3;

/// Two first-order bounds on the relative change of a result.
#[derive(Clone, Copy)]
pub(super) struct Errors<V> {
    /// From the way that it was computed.
    pub computed: V,
    /// From rounding each input once.
    pub sensitivity: V,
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

    /// How near the matrix is to a singular one, and the errors of Y in the scaled units.
    ///
    /// The nearness bounds the spectral radius of |R| + u |Y| |B|, which no change of units moves.
    /// Under 1, it proves that the matrix is regular, and stays so when it is rounded.
    #[inline(always)]
    pub(super) fn nearness<W: Element<Real = V>>(self) -> (V, Errors<V>) {
        let Self { group, n, real: [mut weights, ..], .. } = self;
        self.afresh().row_sizes(self.inverse[0], weights);
        let mut nearness = V::splat(f64::INFINITY);
        let mut errors = Errors { computed: nearness, sensitivity: nearness };
        for step in 0..crate::hint::opaque(POWER_STEPS) {
            let scale = unit_scale(self.size_of(
                #[inline(always)]
                |i| weights[i],
            ));
            for i in group.each(0..n) {
                weights[i] = weights[i] * scale;
            }
            let Errors { computed, sensitivity } = self.afresh().propagate::<W>(weights);
            if step == 0 {
                errors.computed = self.size_of(
                    #[inline(always)]
                    |i| computed[i],
                );
                errors.sensitivity = self.size_of(
                    #[inline(always)]
                    |i| sensitivity[i],
                );
            }
            // For any positive weights, the largest growth of one bounds the radius.
            let growth = self.size_of(
                #[inline(always)]
                |i| {
                    let next = computed[i] + sensitivity[i];
                    next / core::mem::replace(&mut weights[i], next)
                },
            );
            nearness = V::select(growth.less(nearness), growth, nearness);
        }
        (nearness, errors)
    }
}
