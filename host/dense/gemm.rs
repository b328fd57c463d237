//! The general product: a strip of `b` stays in the cache while the tiles pass.

use super::threads::pieces;
use super::tiles::{BAND, DEPTH, WIDEST_STRIP, each_tile, strips, with_width};
use super::{Rows, copy, tile};
use crate::simd::vector::{Vector, scalars, with_features};
use crate::{Real, Result, memory};
use batchmat_math::blas::{Array, Entries, Geometry, Product};
use std::ops::Range;

/// The most entries of a b that stays in the first-level cache as it lies.
const LARGEST_UNPACKED: usize = 4096;

/// The room for products.
pub struct Gemm<V> {
    strip: Vec<V>,
}

/// The part of a product that is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// The lower triangle. Entries above it may be written too.
    Lower,
}

/// A strip of b, the columns of a that meet it, and those of c that it goes into.
#[derive(Clone, Copy)]
struct Strip<T> {
    a: Entries<T>,
    b: Rows<T>,
    c: Entries<T>,
    /// The matrices that take it together, and the distance between those of each operand.
    count: usize,
    strides: [usize; 3],
    depth: usize,
    /// How the sums go into c. Without it they replace it, and start from it if it `continues`.
    update: Option<Product>,
    continues: bool,
}

impl<V: Vector> Gemm<V> {
    /// Room for products up to this `depth`.
    pub fn new(depth: usize) -> Result<Self> {
        Ok(Self { strip: memory::zeroed(depth.min(DEPTH) * WIDEST_STRIP)? })
    }

    /// c = alpha a b + beta c, for each matrix. If alpha is 1 and beta 0, each sum is a product and then
    /// fused multiply-adds in order, as the matrix types have it.
    ///
    /// # Safety
    /// The shapes match, c may be written and lies apart from the others, and a has columns.
    #[inline(never)]
    pub unsafe fn run(&mut self, (product, part): (Product, Part), [a, b, c]: &[Array; 3]) {
        let (Geometry { count, rows, columns: depth, .. }, columns) =
            (a.geometry, b.geometry.columns);
        assert!(depth.min(DEPTH) * WIDEST_STRIP <= self.strip.len());
        let is_plain = (product.alpha, product.beta, c.geometry.column_stride) == (1.0, 0.0, 1);
        let is_packed =
            !V::MASKS_LOADS || b.geometry.column_stride != 1 || depth * columns > LARGEST_UNPACKED;
        // SAFETY: see `Vector`. The parts are within the matrices, and a strip within its room.
        unsafe {
            let room = Rows::new(self.strip.as_mut_ptr().cast(), WIDEST_STRIP * V::LEN);
            // Small matrices take each strip together, and so share the cost of these loops.
            let together =
                if is_packed { 1 } else { LARGEST_UNPACKED.div_ceil(rows * depth.max(columns)) };
            with_features!(
                V,
                for matrices in pieces(count, together) {
                    for inner in pieces(depth, DEPTH) {
                        let beta = if inner.start > 0 { 1.0 } else { product.beta };
                        let update = (!is_plain).then_some(Product { beta, ..product });
                        for band in pieces(rows, 4 * BAND) {
                            for vectors in strips(columns.div_ceil(V::LEN)) {
                                let columns =
                                    vectors.start * V::LEN..columns.min(vectors.end * V::LEN);
                                let right =
                                    b.matrix(matrices.start).from(inner.start, columns.start);
                                if is_packed {
                                    copy::<V>(right, room.entries(), [inner.len(), columns.len()]);
                                }
                                let strip = Strip {
                                    a: a.matrix(matrices.start).from(0, inner.start),
                                    b: if is_packed {
                                        room
                                    } else {
                                        Rows::new(right.start, right.row_stride)
                                    },
                                    c: c.matrix(matrices.start).from(0, columns.start),
                                    count: matrices.len(),
                                    strides: [
                                        a.geometry.batch_stride,
                                        b.geometry.batch_stride,
                                        c.geometry.batch_stride,
                                    ],
                                    depth: inner.len(),
                                    update,
                                    continues: is_plain && inner.start > 0,
                                };
                                strip.run::<V>(part, band.clone(), columns);
                            }
                        }
                    }
                }
            )
        }
    }
}

impl<T: Real> Strip<T> {
    /// Does the `part` that lies in these rows and columns of the product.
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>>(
        self,
        part: Part,
        rows: Range<usize>,
        columns: Range<usize>,
    ) {
        let mut top = rows.start.max(if part == Part::Lower { columns.start } else { 0 });
        while top < rows.end {
            // A lower triangle widens by a vector with each vector of rows.
            let stair = top - top % V::LEN + V::LEN;
            let (end, width) = match part {
                Part::Lower if stair < columns.end => (stair.min(rows.end), stair - columns.start),
                _ => (rows.end, columns.len()),
            };
            with_width!(width.div_ceil(V::LEN), |W| {
                each_tile!(V, end - top, |first, live, R| {
                    let mut strip = self;
                    for _ in 0..self.count {
                        // SAFETY: the tile is within the matrices.
                        unsafe { strip.run_tile::<V, R, W>(top + first, [live, width]) };
                        strip.a.start = strip.a.start.wrapping_add(self.strides[0]);
                        strip.b = strip.b.from(0, self.strides[1]);
                        strip.c.start = strip.c.start.wrapping_add(self.strides[2]);
                    }
                })
            });
            top = end;
        }
    }

    #[inline(always)]
    unsafe fn run_tile<V: Vector<Scalar = T>, const R: usize, const W: usize>(
        self,
        top: usize,
        [live, width]: [usize; 2],
    ) {
        // SAFETY: the tile is within c, which is taken as rows only if their entries are adjacent.
        let c = unsafe { Rows::new(self.c.at(top, 0), self.c.row_stride) };
        // Adding to negative zero leaves a product as it is, even one that is zero.
        let start = if self.continues { c.tile([live, width]) } else { [[V::of(-0.0); W]; R] };
        let strip = (0..self.depth).map(
            #[inline(always)]
            |k| self.b.from(k, 0).strip(if V::MASKS_LOADS { width } else { W * V::LEN }),
        );
        // SAFETY: the tile is within a and c.
        unsafe {
            let sums = tile(start, (self.a.from(top, 0), live), strip);
            match self.update {
                Some(product) => {
                    update(product, self.c.from(top, 0), { sums }.as_flattened(), [live, width])
                }
                None => c.set_tile([live, width], sums),
            }
        }
    }
}

/// Takes the `sums` of a tile of this size into c.
#[inline(never)]
unsafe fn update<V: Vector>(
    product: Product,
    c: Entries<V::Scalar>,
    sums: &[V],
    [rows, columns]: [usize; 2],
) {
    // SAFETY: see `Vector`. The caller vouches for the entries.
    unsafe {
        with_features!(V, {
            let (alpha, beta) = (V::of(product.alpha), V::of(product.beta));
            for (i, sums) in sums.chunks(columns.div_ceil(V::LEN)).take(rows).enumerate() {
                if c.column_stride != 1 {
                    for (j, &sum) in scalars(sums)[..columns].iter().enumerate() {
                        product.update(c.at(i, j), sum);
                    }
                    continue;
                }
                let row = Rows::new(c.at(i, 0), 0);
                for (part, &sum) in pieces(columns, V::LEN).zip(sums) {
                    let entries = if product.beta == 0.0 {
                        alpha * sum
                    } else {
                        alpha.mul_add(sum, beta * row.part(0, part.start, part.len()))
                    };
                    row.set_part(0, part.start, part.len(), entries);
                }
            }
        })
    }
}
