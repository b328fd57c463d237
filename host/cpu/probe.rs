//! The probes of a large matrix, both at once and with SIMD along its rows.

use crate::dense::{Rows, pieces};
use crate::simd::vector::{Vector, scalars, scalars_mut, with_features};
use batchmat_math::Real;
use batchmat_math::linalg::probe_in_step;
use batchmat_math::rules::reciprocal_factor;
use batchmat_math::tile::Line;

/// The rows that a pass takes down each vector in turn, so that they stay in the cache.
const BAND: usize = 64;

/// The room to probe matrices of one size.
pub struct Probes<V: Vector> {
    n: usize,
    /// For each probe: itself or its residual, that times Y, and the sums of the magnitudes of products.
    lines: Vec<V>,
    /// For each probe, the sums of those products.
    sums: Vec<V::Double>,
}

impl<V: Vector> Probes<V> {
    /// The vectors of `f64` that one of `V` fills.
    const HALVES: usize = V::LEN / V::Double::LEN;

    /// It takes memory on first use.
    pub fn new(n: usize) -> Self {
        Self { n, lines: Vec::new(), sums: Vec::new() }
    }

    /// The error of the `inverse` of the `input`, which has had these row and column `factors`.
    ///
    /// # Safety
    /// As for [`Probes::error`], for the inverse too.
    #[inline(never)]
    pub unsafe fn of_inverse(
        &mut self,
        [input, inverse]: [Rows<V::Scalar>; 2],
        [rows, columns]: [&[V]; 2],
        largest: V::Scalar,
    ) -> V::Scalar {
        let n = self.n;
        // SAFETY: the caller's promise.
        unsafe {
            self.error(
                input,
                [rows, columns],
                largest,
                #[inline(always)]
                |from, to| times_scaled_inverse((inverse, n), [rows, columns], from, to),
            )
        }
    }

    /// Does [`probe_in_step`]. `apply` may change the vectors that it is to multiply by Y.
    ///
    /// # Safety
    /// The CPU supports `V`, the `input` is n x n, and the factors have n entries.
    #[inline(always)]
    pub unsafe fn error(
        &mut self,
        input: Rows<V::Scalar>,
        factors: [&[V]; 2],
        largest: V::Scalar,
        mut apply: impl FnMut([&mut [V]; 2], [&mut [V]; 2]),
    ) -> V::Scalar {
        let (n, vectors) = (self.n, self.n.div_ceil(V::LEN));
        self.lines.resize(6 * vectors, V::of(0.0));
        self.sums.resize(2 * Self::HALVES * vectors, bytemuck::Zeroable::zeroed());
        let (lines, sums) = (self.lines.as_mut_ptr(), self.sums.as_mut_ptr());
        // SAFETY: the parts lie apart within the room, and each is lent only for the time of a call.
        unsafe {
            let line =
                |index: usize| std::slice::from_raw_parts_mut(lines.add(index * vectors), vectors);
            let entries = |index: usize| Line::new(lines.add(index * vectors).cast::<V::Scalar>());
            let sums = [0, Self::HALVES * vectors].map(|start| Line::new(sums.add(start)));
            let wide = sums.map(|sums| Line::new(sums.as_ptr().cast::<f64>()));
            with_features!(
                V,
                probe_in_step(
                    (n, largest),
                    factors.map(|all| Line::new(scalars(all).as_ptr())),
                    [[entries(0), entries(1)], [entries(2), entries(3)]],
                    #[inline(always)]
                    || apply([line(0), line(1)], [line(2), line(3)]),
                    #[inline(always)]
                    || {
                        multiply_wide((input, n), [line(2), line(3)], sums, [line(4), line(5)]);
                        [(wide[0], entries(4)), (wide[1], entries(5))]
                    },
                )
            )
        }
    }
}

/// Multiplies two rows `z` by a matrix in `f64`, and their magnitudes by its magnitudes.
#[inline(always)]
fn multiply_wide<V: Vector>(
    (a, n): (Rows<V::Scalar>, usize),
    z: [&[V]; 2],
    mut sums: [Line<V::Double>; 2],
    sizes: [&mut [V]; 2],
) {
    use batchmat_math::Lanes;
    let (halves, z) = (Probes::<V>::HALVES, z.map(scalars));
    for band in pieces(n, BAND) {
        for w in 0..n.div_ceil(V::LEN) {
            let (mut wide, mut size) = ([[V::Double::of(0.0); 2]; 2], [V::of(0.0); 2]);
            for p in 0..if band.start > 0 { 2 } else { 0 } {
                size[p] = sizes[p][w];
                (0..halves).for_each(|half| wide[p][half] = sums[p][w * halves + half]);
            }
            for (i, (&one, &other)) in
                band.clone().zip(z[0][band.clone()].iter().zip(&z[1][band.clone()]))
            {
                let entries = a.part::<V>(i, w * V::LEN, n - w * V::LEN);
                for (p, factor) in [one, other].into_iter().enumerate() {
                    size[p] = entries.abs().mul_add(V::splat(factor.abs()), size[p]);
                    for half in 0..halves {
                        let factor = V::Double::splat(factor.to_f64());
                        wide[p][half] = entries.widened(half).mul_add(factor, wide[p][half]);
                    }
                }
            }
            for p in 0..2 {
                sizes[p][w] = size[p];
                (0..halves).for_each(|half| sums[p][w * halves + half] = wide[p][half]);
            }
        }
    }
}

/// Multiplies two rows by Y, given the unscaled `inverse` C Y R and its factors.
#[inline(always)]
fn times_scaled_inverse<V: Vector>(
    (inverse, n): (Rows<V::Scalar>, usize),
    [rows, columns]: [&[V]; 2],
    mut from: [&mut [V]; 2],
    mut to: [&mut [V]; 2],
) {
    for p in 0..2 {
        from[p].iter_mut().zip(columns).for_each(|(it, &factor)| *it *= reciprocal_factor(factor));
        to[p].fill(V::of(0.0));
    }
    let from = from.each_mut().map(|it| &*scalars_mut(it));
    for band in pieces(n, BAND) {
        // Two vectors at a time, so that four sums hide each other's latency.
        for left in (0..to[0].len()).step_by(2) {
            let ws = [left, (left + 1).min(to[0].len() - 1)];
            let mut sums = [[to[0][ws[0]], to[0][ws[1]]], [to[1][ws[0]], to[1][ws[1]]]];
            for i in band.clone() {
                for (turn, w) in ws.into_iter().enumerate() {
                    let entries = inverse.part::<V>(i, w * V::LEN, n - w * V::LEN);
                    for p in 0..2 {
                        sums[p][turn] = entries.mul_add(V::splat(from[p][i]), sums[p][turn]);
                    }
                }
            }
            for p in 0..2 {
                [to[p][ws[0]], to[p][ws[1]]] = sums[p];
            }
        }
    }
    for to in &mut to {
        to.iter_mut().zip(rows).for_each(|(it, &factor)| *it *= reciprocal_factor(factor));
    }
}
