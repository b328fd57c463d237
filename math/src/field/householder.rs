//! Householder reflections that make a matrix triangular, whatever its rank.

use super::numbers::{Measured, in_groups, sum, sums, together};
use super::{Room, Size};
use crate::rules::smallest_safe;
use crate::tile::{Grid, Line};
use crate::{Entry, Lanes};

/// The matrix is Q R. Q is the product of the reflections, and R has `norms` times `phases` on its diagonal.
#[derive(Clone, Copy)]
pub struct Reflections<E: Entry, S> {
    /// R above the diagonal, and from it down each reflection's vector v.
    pub a: Grid<E>,
    pub rows: usize,
    pub steps: S,
    /// 2 / vᴴv, or zero where a column needs no reflection.
    weights: Line<E::Part>,
    pub norms: Line<E::Part>,
    pub phases: Line<E>,
}

impl<V: Lanes, E: Entry<Part = V>, S: Size> Reflections<E, S> {
    /// Factors `a`, whose columns lie end to end, in place. Each column's size must be near 1 or zero, since what is too small to square counts
    /// as zero.
    #[inline(always)]
    pub fn new(mut a: Grid<E>, [rows, columns]: [usize; 2], steps: S, room: &mut Room<V>) -> Self {
        let (zero, len) = (V::of(0.0), steps.get());
        let mut this = Self {
            a,
            rows,
            steps,
            weights: room.line(len),
            norms: room.line(len),
            phases: room.line(len),
        };
        steps.each(
            #[inline(always)]
            |k| {
                let head =
                    E::pick(smallest_safe::<V>().less(a[(k, k)].squared()), a[(k, k)], E::zero());
                let below = sum(
                    k + 1..rows,
                    #[inline(always)]
                    |i, sum| a[(i, k)].squared_plus(sum),
                );
                let (magnitude, phase) = head.polar();
                let reflects = smallest_safe::<V>().less(below);
                let norm = V::select(reflects, head.squared_plus(below).sqrt(), magnitude);
                a[(k, k)] = head.plus(phase.times_real(norm));
                this.weights[k] =
                    V::select(reflects, V::of(1.0) / (norm * (norm + magnitude)), zero);
                (this.norms[k], this.phases[k]) = (norm, E::pick(reflects, phase.negated(), phase));
                in_groups!(k + 1..columns, up to together::<E>(), |j, W| this.reflect::<W>(k, a.column(j)));
            },
        );
        this
    }

    /// Applies reflection `k` to `W` columns that lie end to end.
    #[inline(always)]
    fn reflect<const W: usize>(self, k: usize, mut x: Line<E>) {
        let (v, rows, weight) = (self.a.column(k), self.rows, -self.weights[k]);
        let mut multiples = sums::<E, W>(
            k..rows,
            #[inline(always)]
            |i, w, sum| v[i].conjugate().product_plus(x[w * rows + i], sum),
        );
        for w in 0..W {
            multiples[w] = multiples[w].times_real(weight);
        }
        for i in k..rows {
            let entry = v[i];
            for w in 0..W {
                x[w * rows + i] = entry.product_plus(multiples[w], x[w * rows + i]);
            }
        }
    }

    /// Replaces `x` by Qᴴ x.
    #[inline(always)]
    pub fn undo(self, x: Line<E>) {
        self.steps.each(
            #[inline(always)]
            |k| self.reflect::<1>(k, x),
        );
    }

    /// Replaces `x`, which has only its first `len` entries, by Q x.
    #[inline(always)]
    pub fn apply(self, mut x: Line<E>, len: usize) {
        for i in len..self.rows {
            x[i] = E::zero();
        }
        self.steps.each(
            #[inline(always)]
            |done| {
                if done < len {
                    self.reflect::<1>(len - 1 - done, x);
                }
            },
        );
    }

    /// Writes to `x` column `j` of the Q whose R has its `norms` on the diagonal.
    #[inline(always)]
    pub fn form_column(self, j: usize, mut x: Line<E>) {
        for i in 0..j {
            x[i] = E::zero();
        }
        x[j] = self.phases[j];
        self.apply(x, j + 1);
    }
}
