//! The tiled product: a packed panel of `b` stays in the cache, and a tile of sums in registers.

use crate::blas::{Queue, Region};
use crate::simd::SimdLevel;
use crate::simd::level::for_vector;
use crate::simd::vector::{Vector, scalars, scalars_mut, with_features};
use batchmat_math::blas::{Array, Entries, Product};
use batchmat_math::tile::Line;
use std::ops::Range;
use std::slice;

/// A tile has this many rows of two vectors: 12 of the 16 registers of AVX2.
const ROWS: usize = 6;
/// The rows of a panel.
const DEPTH: usize = 256;
/// The rows of `a` that meet every panel before the next ones do, so that they stay in the cache.
const BAND: usize = 32 * ROWS;

/// Some rows of `b`, two vectors wide.
pub type Panel<V> = [[V; 2]; DEPTH];

#[inline(always)]
pub fn panel<V: Vector>() -> Panel<V> {
    [[V::zeroed(); 2]; DEPTH]
}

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
    let mut panel = panel::<V>();
    // SAFETY: the caller vouches for the vectors, and the tiles stay within the matrices.
    unsafe {
        with_features!(V, {
            for m in (0..c.geometry.count).filter(|&m| !skip.skips(m)) {
                for_each_tile(
                    &mut panel,
                    [a, b],
                    m,
                    #[inline(always)]
                    |[rows, columns], first, panel| {
                        let beta = if first == 0 { product.beta } else { 1.0 };
                        let sums = tile(
                            [[V::zeroed(); 2]; ROWS],
                            #[inline(always)]
                            |i, k| a.matrix(m).get(i, k),
                            rows.clone(),
                            first,
                            panel.iter().copied(),
                        );
                        store(Product { beta, ..product }, c.matrix(m), rows, columns, &sums);
                    },
                );
            }
        });
    }
}

/// Writes the product of the first matrices of `a` and `b` to `c`, by rows. Each sum is a product
/// and then fused multiply-adds in order, as the matrix types have it.
///
/// # Safety
/// The CPU has the vectors, the shapes match, and `c` lies apart from the others.
#[inline(never)]
pub unsafe fn in_order<V: Vector>(panel: &mut Panel<V>, [a, b]: [Array; 2], c: Line<V::Scalar>) {
    let width = b.geometry.columns;
    // SAFETY: the caller vouches for the vectors, and the tiles stay within the matrices.
    unsafe {
        with_features!(V, {
            for_each_tile(
                panel,
                [a, b],
                0,
                #[inline(always)]
                |[rows, columns], first, panel| {
                    let row = |i: usize| c.from((rows.start + i) * width + columns.start).as_ptr();
                    // Adding to this leaves a product as it is, even one that is zero.
                    let mut sums = [[V::of(-0.0); 2]; ROWS];
                    for i in 0..ROWS {
                        if first > 0 && i < rows.len() {
                            sums[i] = read_row(row(i), columns.len());
                        }
                    }
                    let sums = tile(
                        sums,
                        #[inline(always)]
                        |i, k| a.matrix(0).get(i, k),
                        rows.clone(),
                        first,
                        panel.iter().copied(),
                    );
                    for i in 0..ROWS {
                        if i < rows.len() {
                            write_row(row(i), columns.len(), sums[i]);
                        }
                    }
                },
            );
        });
    }
}

/// Shows `visit` the rows and columns of each tile of product `m`, with each panel that it needs in
/// order, and the first row of `b` in that.
///
/// # Safety
/// The matrices exist.
#[inline(always)]
unsafe fn for_each_tile<V: Vector>(
    panel: &mut Panel<V>,
    [a, b]: [Array; 2],
    m: usize,
    mut visit: impl FnMut([Range<usize>; 2], usize, &[[V; 2]]),
) {
    for inner in pieces(a.geometry.columns, DEPTH) {
        let panel = &mut panel[..inner.len()];
        for band in pieces(a.geometry.rows, BAND) {
            for columns in pieces(b.geometry.columns, 2 * V::LEN) {
                // SAFETY: the pieces stay within the matrix.
                unsafe { pack(panel, b, m, inner.start, columns.clone()) };
                for first in band.clone().step_by(ROWS) {
                    visit([first..band.end.min(first + ROWS), columns.clone()], inner.start, panel);
                }
            }
        }
    }
}

/// The `len` entries from `first` on, with zeros after them.
///
/// # Safety
/// They exist, and are at most `W` vectors.
#[inline(always)]
pub unsafe fn read_row<V: Vector, const W: usize>(first: *const V::Scalar, len: usize) -> [V; W] {
    let mut row = [V::zeroed(); W];
    for v in 0..W {
        let (first, len) = (first.wrapping_add(v * V::LEN), len.saturating_sub(v * V::LEN));
        // SAFETY: the caller vouches for the entries.
        unsafe {
            if len >= V::LEN {
                row[v] = first.cast::<V>().read_unaligned();
            } else if len > 0 {
                row[v] = V::load_first(slice::from_raw_parts(first, len));
            }
        }
    }
    row
}

/// The reverse of [`read_row`].
///
/// # Safety
/// As for that, and nothing else is using the entries.
#[inline(always)]
pub unsafe fn write_row<V: Vector, const W: usize>(first: *mut V::Scalar, len: usize, row: [V; W]) {
    for v in 0..W {
        let (first, len) = (first.wrapping_add(v * V::LEN), len.saturating_sub(v * V::LEN));
        // SAFETY: the caller vouches for the entries.
        unsafe {
            if len >= V::LEN {
                first.cast::<V>().write_unaligned(row[v]);
            } else if len > 0 {
                row[v].store_first(slice::from_raw_parts_mut(first, len));
            }
        }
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
    let is_adjacent = b.geometry.column_stride == 1;
    let b = b.matrix::<V::Scalar>(m);
    for (k, row) in (first..).zip(panel) {
        if is_adjacent {
            // SAFETY: the entries exist, and are adjacent.
            *row = unsafe { read_row(b.at(k, columns.start), columns.len()) };
            continue;
        }
        *row = [V::zeroed(); 2];
        for (lane, j) in scalars_mut(row).iter_mut().zip(columns.clone()) {
            // SAFETY: the entry exists.
            *lane = unsafe { b.get(k, j) };
        }
    }
}

/// `sums` plus the products of `rows` of a matrix, from column `first` on, and the rows of the `panel`.
/// `a` gives its entries. Spare rows repeat the last.
#[inline(always)]
pub fn tile<V: Vector, const R: usize, const W: usize>(
    mut sums: [[V; W]; R],
    a: impl Fn(usize, usize) -> V::Scalar,
    rows: Range<usize>,
    first: usize,
    panel: impl Iterator<Item = [V; W]>,
) -> [[V; W]; R] {
    for (k, right) in (first..).zip(panel) {
        for i in 0..R {
            let left = V::splat(a(rows.start + i.min(rows.end - rows.start - 1), k));
            for w in 0..W {
                sums[i][w] = left.mul_add(right[w], sums[i][w]);
            }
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
