//! `getrf`, with the bits of its steps column by column.

use super::lanes::{self, InLanes};
use crate::blas::Region;
use crate::dense::lu::{Lu, MOST_ROWS};
use crate::dense::{self, Padded, position};
use crate::precision::Precision;
use crate::simd::level::{SimdLevel, for_vector};
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::{Vector, with_features};
use crate::{Real, Result};
use batchmat_math::blas::{Array, Entries, Geometry};
use batchmat_math::rules::MEDIUM;

/// Whether the matrices are neither empty nor so thin that their padded copies would be far larger.
pub fn suits_getrf(geometry: Geometry) -> bool {
    let Geometry { rows, columns, .. } = geometry;
    let is_thin = rows.min(columns) < 4 && rows.max(columns) > MEDIUM;
    !geometry.is_empty() && !is_thin && rows <= MOST_ROWS
}

/// # Safety
/// See [`Queue`](crate::blas::Queue). This CPU supports `level`, and the matrices [suit](suits_getrf) it.
#[cfg_attr(not(precompiled), inline)]
pub unsafe fn getrf(level: SimdLevel, precision: Precision, operands: [Region; 3]) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { for_vector!(factor, level, precision)(operands.map(Region::on_host)) }
}

unsafe fn factor<V: Vector>(operands: [Array; 3]) -> Result<()> {
    // SAFETY: the caller vouches for the vectors and the operands.
    unsafe {
        if lanes::suit::<V>(operands[0].geometry) {
            with_features!(V, in_lanes::<V>(operands))
        } else {
            one_by_one::<V>(operands)
        }
    }
}

unsafe fn one_by_one<V: Vector>([a, pivots, info]: [Array; 3]) -> Result<()> {
    let Geometry { count, rows, columns, .. } = a.geometry;
    let (mut lu, mut padded) = (Lu::<V>::new(rows, columns)?, Padded::<V>::new(rows, columns)?);
    for m in 0..count {
        let matrix = a.matrix::<V::Scalar>(m);
        let ahead = [Ahead::of(matrix.start, rows * columns, rows.min(columns)), Ahead::NONE];
        // SAFETY: the caller vouches for the vectors and the operands, and the copy has their size.
        unsafe {
            let copy = padded.rows();
            dense::copy::<V>(matrix, copy.entries(), [rows, columns]);
            lu.factor(copy, &ahead, false);
            dense::copy::<V>(copy.entries(), matrix, [rows, columns]);
            for (k, &other) in lu.swaps.iter().enumerate() {
                pivots.matrix(m).set(k, 0, other as u32 + 1);
            }
            let zero = (0..lu.swaps.len()).position(|k| copy.get(k, k) == V::Scalar::ZERO);
            info.matrix(m).set(0, 0, zero.map_or(0, |k| k as u32 + 1));
        }
    }
    Ok(())
}

#[inline(always)]
unsafe fn in_lanes<V: Vector>([a, pivots, info]: [Array; 3]) -> Result<()> {
    let Geometry { count, rows, columns, .. } = a.geometry;
    let (mut copy, steps, zero) = (InLanes::<V>::new(a)?, rows.min(columns), V::of(0.0));
    let word = |number: V::Scalar| number.to_f64() as i32 as u32;
    for pack in lanes::packs::<V>(count) {
        let start = a.matrix::<V::Scalar>(pack.start).start;
        let (ahead, mut first_zero) = ([Ahead::of(start, V::LEN * rows * columns, steps)], zero);
        // SAFETY: the caller vouches for the vectors and the operands, and the copy has their size.
        unsafe {
            copy.load(pack.clone());
            for k in 0..steps {
                fetch(&ahead, k);
                let (row, pivot) = step(copy.entries(), [rows, columns], k);
                let is_first = pivot.equals(zero) & first_zero.equals(zero);
                first_zero = V::select(is_first, position(k + 1), first_zero);
                for (m, &row) in pack.clone().zip(row.lanes()) {
                    pivots.matrix(m).set(k, 0, word(row) + 1);
                }
            }
            for (m, &place) in pack.clone().zip(first_zero.lanes()) {
                info.matrix(m).set(0, 0, word(place));
            }
            copy.store(pack);
        }
    }
    Ok(())
}

/// Makes step `k`, and returns its pivot's row and its pivot.
///
/// # Safety
/// The matrix has this size.
#[inline(always)]
unsafe fn step<V: Vector>(a: Entries<V>, [rows, columns]: [usize; 2], k: usize) -> (V, V) {
    // SAFETY: the caller's promise.
    unsafe {
        let (displaced, mut row) = (a.get(k, k), position::<V>(k));
        let (mut pivot, mut size) = (displaced, displaced.abs());
        for i in k + 1..rows {
            // As in BLAS, a NaN wins only in the first place.
            let (entry, is_larger) = (a.get(i, k), size.less(a.get(i, k).abs()));
            (pivot, row) =
                (V::select(is_larger, entry, pivot), V::select(is_larger, position(i), row));
            size = V::select(is_larger, entry.abs(), size);
        }
        let divisor = V::select(pivot.equals(V::of(0.0)), V::of(1.0), pivot);
        let mut hits = [V::never(); MEDIUM];
        for i in k + 1..rows {
            hits[i % MEDIUM] = row.equals(position(i));
            a.set(i, k, V::select(hits[i % MEDIUM], displaced, a.get(i, k)) / divisor);
        }
        a.set(k, k, pivot);
        let (mut j, below) = (0, (a.from(k, k), &hits[k..rows]));
        unroll!(WIDTH in [4 1] if true, {
            while j + WIDTH <= k {
                apply::<V, WIDTH, false>(below, a.from(k, j));
                j += WIDTH;
            }
        });
        j += 1;
        unroll!(WIDTH in [4 2 1] if true, {
            while j + WIDTH <= columns {
                apply::<V, WIDTH, true>(below, a.from(k, j));
                j += WIDTH;
            }
        });
        (row, pivot)
    }
}

/// Swaps the first row of some `columns` with the one that `hits` names. If it `SUBTRACTS`, the other rows
/// then lose their multiples of it.
#[inline(always)]
unsafe fn apply<V: Vector, const WIDTH: usize, const SUBTRACTS: bool>(
    (multipliers, hits): (Entries<V>, &[V::Mask]),
    columns: Entries<V>,
) {
    // SAFETY: the columns and the multipliers have a row for each of the hits.
    unsafe {
        let mut displaced = [V::zeroed(); WIDTH];
        for j in 0..WIDTH {
            displaced[j] = columns.get(0, j);
        }
        let mut tops = displaced;
        for i in 1..hits.len() {
            for j in 0..WIDTH {
                let entry = columns.get(i, j);
                tops[j] = V::select(hits[i], entry, tops[j]);
                if !SUBTRACTS {
                    columns.set(i, j, V::blend(hits[i], displaced[j], entry));
                }
            }
        }
        for j in 0..WIDTH {
            columns.set(0, j, tops[j]);
        }
        for i in 1..if SUBTRACTS { hits.len() } else { 0 } {
            let (multiplier, hit) = (-multipliers.get(i, 0), hits[i]);
            for j in 0..WIDTH {
                let entry = V::select(hit, displaced[j], columns.get(i, j));
                columns.set(i, j, multiplier.mul_add(tops[j], entry));
            }
        }
    }
}
