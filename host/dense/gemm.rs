//! The general product: a packed strip of `b` stays in the cache while the tiles pass.

use super::threads::pieces;
use super::tiles::{BAND, DEPTH, WIDEST_STRIP, each_tile, strips, with_width};
use super::{Rows, copy, tile};
use crate::simd::vector::{Vector, scalars, with_features};
use crate::{Real, Result, memory};
use batchmat_math::blas::{Entries, Product};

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

/// The tiles of some rows of c, in one strip.
#[derive(Clone, Copy)]
struct Tiles<T> {
    a: Entries<T>,
    strip: Rows<T>,
    c: Entries<T>,
    size: [usize; 3],
    /// How the sums go into c. Without it they replace it, and start from it if it `continues`.
    update: Option<Product>,
    continues: bool,
}

impl<V: Vector> Gemm<V> {
    /// Room for products up to this `depth`.
    pub fn new(depth: usize) -> Result<Self> {
        Ok(Self { strip: memory::zeroed(depth.min(DEPTH) * WIDEST_STRIP)? })
    }

    /// c = alpha a b + beta c, for a with these rows and depth, and b with these columns. If alpha is 1 and
    /// beta 0, each sum is a product and then fused multiply-adds in order, as the matrix types have it.
    ///
    /// # Safety
    /// The matrices exist, c may be written and lies apart from the others, and the depth is not 0.
    #[inline(never)]
    pub unsafe fn run(
        &mut self,
        (product, part): (Product, Part),
        [a, b, c]: [Entries<V::Scalar>; 3],
        [rows, depth, columns]: [usize; 3],
    ) {
        assert!(depth.min(DEPTH) * WIDEST_STRIP <= self.strip.len());
        let is_plain = (product.alpha, product.beta, c.column_stride) == (1.0, 0.0, 1);
        // SAFETY: see `Vector`. The parts are within the matrices, and the strip within its room.
        unsafe {
            let strip = Rows::new(self.strip.as_mut_ptr().cast(), WIDEST_STRIP * V::LEN);
            with_features!(V, {
                for inner in pieces(depth, DEPTH) {
                    let continues = is_plain && inner.start > 0;
                    let beta = if inner.start > 0 { 1.0 } else { product.beta };
                    let update = (!is_plain).then_some(Product { beta, ..product });
                    for band in pieces(rows, 4 * BAND) {
                        for vectors in strips(columns.div_ceil(V::LEN)) {
                            let (left, right) =
                                (vectors.start * V::LEN, columns.min(vectors.end * V::LEN));
                            let mut top =
                                band.start.max(if part == Part::Lower { left } else { 0 });
                            if top < band.end {
                                copy::<V>(
                                    b.from(inner.start, left),
                                    strip.entries(),
                                    [inner.len(), right - left],
                                );
                            }
                            while top < band.end {
                                // A lower triangle widens by a vector with each vector of rows.
                                let stair = top - top % V::LEN + V::LEN;
                                let (end, right) = match part {
                                    Part::Lower if stair < right => (stair.min(band.end), stair),
                                    _ => (band.end, right),
                                };
                                let (a, c) = (a.from(top, inner.start), c.from(top, left));
                                let size = [end - top, inner.len(), right - left];
                                let tiles = Tiles { a, strip, c, size, update, continues };
                                with_width!((right - left).div_ceil(V::LEN), |W| {
                                    tiles.run::<V, W>()
                                });
                                top = end;
                            }
                        }
                    }
                }
            })
        }
    }
}

impl<T: Real> Tiles<T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Scalar = T>, const W: usize>(self) {
        let [rows, depth, width] = self.size;
        let len = |w: usize| if w + 1 < W { V::LEN } else { width - w * V::LEN };
        each_tile!(V, rows, |top, live, R| {
            // SAFETY: the tile is within c, which is taken as rows only if their entries are adjacent.
            let c = unsafe { Rows::new(self.c.at(top, 0), self.c.row_stride) };
            // Adding to this leaves a product as it is, even one that is zero.
            let mut sums = [[V::of(-0.0); W]; R];
            for i in 0..if self.continues { R } else { 0 } {
                for w in 0..W {
                    sums[i][w] = c.part(i.min(live - 1), w * V::LEN, len(w));
                }
            }
            let strip = (0..depth).map(
                #[inline(always)]
                |k| self.strip.strip(k),
            );
            // SAFETY: the tile's rows are within a.
            let sums = unsafe { tile(sums, (self.a.from(top, 0), live), strip) };
            if let Some(product) = self.update {
                let sums = sums;
                // SAFETY: the tile is within c.
                unsafe { update(product, self.c.from(top, 0), sums.as_flattened(), [live, width]) };
            } else {
                for i in 0..R {
                    for w in 0..W {
                        c.set_part(i.min(live - 1), w * V::LEN, len(w), sums[i][w]);
                    }
                }
            }
        });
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
