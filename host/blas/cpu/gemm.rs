//! The tiled product: a packed panel of `b` stays in the cache, and a tile of sums in registers.

use crate::blas::{Queue, Region};
use crate::simd::SimdLevel;
use crate::simd::level::for_vector;
use crate::simd::vector::{Vector, scalars, scalars_mut, with_features};
use batchmat_math::blas::{Array, Entries, Geometry, Product};
use std::ops::Range;

/// A tile has this many rows of two vectors: 12 of the 16 registers of AVX2.
const ROWS: usize = 6;
/// The rows of a panel.
const DEPTH: usize = 256;
/// The rows of `a` that meet every panel before the next ones do, so that they stay in the cache.
const BAND: usize = 32 * ROWS;

/// c = alpha a b + beta c, where `a` has at least one column.
///
/// # Safety
/// See [`Queue`]. This CPU supports `level`.
pub unsafe fn gemm(level: SimdLevel, queue: Queue<'_>, product: Product, operands: [Region; 3]) {
    let kernel = for_vector!(multiply, level, queue.precision);
    // SAFETY: the caller vouches for the level and the operands.
    unsafe { kernel(product, operands.map(Region::on_host), queue.skip.on_host()) }
}

/// `0..len` in pieces of `size`.
#[inline(always)]
fn pieces(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

/// # Safety
/// The CPU has the vectors, and the operands suit [`Product`].
unsafe fn multiply<V: Vector>(product: Product, [a, b, c]: [Array; 3], skip: Array) {
    let (Geometry { count, rows, columns, .. }, depth) = (c.geometry, a.geometry.columns);
    let mut panel = [[V::zeroed(); 2]; DEPTH];
    // SAFETY: the caller vouches for the vectors, and the pieces stay within the matrices.
    unsafe {
        with_features!(V, {
            for m in (0..count).filter(|&m| !skip.skips(m)) {
                for inner in pieces(depth, DEPTH) {
                    let beta = if inner.start == 0 { product.beta } else { 1.0 };
                    let (panel, product) = (&mut panel[..inner.len()], Product { beta, ..product });
                    for band in pieces(rows, BAND) {
                        for columns in pieces(columns, 2 * V::LEN) {
                            pack(panel, b, m, inner.start, columns.clone());
                            let (a, c) = (a.matrix(m), c.matrix(m));
                            for first in band.clone().step_by(ROWS) {
                                let rows = first..band.end.min(first + ROWS);
                                let sums = tile(a, rows.clone(), inner.start, panel);
                                store(product, c, rows, columns.clone(), &sums);
                            }
                        }
                    }
                }
            }
        });
    }
}

/// Fills `panel` with `columns` of the rows from `first` on, and with zeros beside them.
///
/// # Safety
/// Those entries exist.
#[inline(always)]
unsafe fn pack<V: Vector>(
    panel: &mut [[V; 2]],
    b: Array,
    m: usize,
    first: usize,
    columns: Range<usize>,
) {
    let is_whole = columns.len() == 2 * V::LEN && b.geometry.column_stride == 1;
    let b = b.matrix::<V::Scalar>(m);
    for (k, row) in (first..).zip(panel) {
        if is_whole {
            // SAFETY: the entries exist, and are adjacent.
            *row = unsafe { b.at(k, columns.start).cast::<[V; 2]>().read_unaligned() };
            continue;
        }
        *row = [V::zeroed(); 2];
        for (lane, j) in scalars_mut(row).iter_mut().zip(columns.clone()) {
            // SAFETY: the entry exists.
            *lane = unsafe { b.get(k, j) };
        }
    }
}

/// The products of `rows` of `a`, from column `first` on, and the panel. Spare rows repeat the last.
///
/// # Safety
/// Those entries exist.
#[inline(always)]
unsafe fn tile<V: Vector>(
    a: Entries<V::Scalar>,
    rows: Range<usize>,
    first: usize,
    panel: &[[V; 2]],
) -> [[V; 2]; ROWS] {
    let mut sums = [[V::zeroed(); 2]; ROWS];
    for (k, right) in (first..).zip(panel) {
        for i in 0..ROWS {
            // SAFETY: the entry exists.
            let left = V::splat(unsafe { a.get((rows.start + i).min(rows.end - 1), k) });
            sums[i] = [left.mul_add(right[0], sums[i][0]), left.mul_add(right[1], sums[i][1])];
        }
    }
    sums
}

/// # Safety
/// The entries exist, and nothing else is using them.
#[inline(always)]
unsafe fn store<V: Vector>(
    product: Product,
    c: Entries<V::Scalar>,
    rows: Range<usize>,
    columns: Range<usize>,
    sums: &[[V; 2]; ROWS],
) {
    for (i, sums) in rows.zip(sums) {
        for (j, &sum) in columns.clone().zip(scalars(sums)) {
            // SAFETY: the caller vouches for the entry.
            unsafe { product.update(c.at(i, j), sum) };
        }
    }
}
