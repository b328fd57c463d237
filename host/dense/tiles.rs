//! The micro-kernel of every product, and the walk over a matrix in its tiles.

use super::Rows;
use super::threads::{pieces, share};
use crate::simd::vector::{Vector, with_features};
use batchmat_math::blas::Entries;
use std::ops::Range;

/// The most vectors across a tile. With 8 rows they fill 32 registers, and with 4 rows 16.
pub const WIDEST_STRIP: usize = 3;
/// The rows of a strip that stay in the first-level cache while the tiles pass.
pub(super) const DEPTH: usize = 128;
/// The rows of a left factor that meet every strip before the next ones do, and so stay in the cache.
pub(super) const BAND: usize = 128;

/// The strips that cover so many `vectors`.
#[inline(always)]
pub(super) fn strips(vectors: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        // A strip of one vector loads as much as it multiplies.
        let width = if vectors - end == 4 { 2 } else { WIDEST_STRIP.min(vectors - end) };
        end += width;
        (width > 0).then_some(end - width..end)
    })
}

/// Runs `$body` with the `$width` of a strip as the constant `$W`.
macro_rules! with_width {
    ($width:expr, |$W:ident| $body:block) => {
        crate::simd::unroll!($W in [1 2 3] if true, {
            if $width == $W $body
        })
    };
}

/// Runs `$body` for each tile of `$R` of the `$rows`, from row `$first` on. The last has only `$live`.
macro_rules! each_tile {
    ($vector:ty, $rows:expr, |$first:ident, $live:ident, $R:ident| $body:block) => {{
        let (mut $first, end) = (0, $rows);
        if const { <$vector>::REGISTERS >= 32 && <$vector>::LEN > 1 } {
            while $first + 4 < end {
                const $R: usize = 8;
                let $live = $R.min(end - $first);
                $body
                $first += $R;
            }
        }
        while $first < end {
            const $R: usize = 4;
            let $live = $R.min(end - $first);
            $body
            $first += $R;
        }
    }};
}
pub(super) use {each_tile, with_width};

/// `sums` plus the products of the first `live` rows of `a` and the rows of the `strip`, in order.
/// Spare rows repeat the last.
///
/// # Safety
/// Those entries of `a` exist.
#[inline(always)]
pub unsafe fn tile<V: Vector, const R: usize, const W: usize>(
    mut sums: [[V; W]; R],
    (a, live): (Entries<V::Scalar>, usize),
    strip: impl Iterator<Item = [V; W]>,
) -> [[V; W]; R] {
    for (k, right) in strip.enumerate() {
        for i in 0..R {
            // SAFETY: the caller's promise.
            let left = V::splat(unsafe { a.get(i.min(live - 1), k) });
            for w in 0..W {
                sums[i][w] = left.mul_add(right[w], sums[i][w]);
            }
        }
    }
    sums
}

/// `sums` minus the first tile of `a b`.
///
/// # Safety
/// As for [`tile`].
#[inline(always)]
pub(super) unsafe fn difference<V: Vector, const R: usize, const W: usize>(
    sums: [[V; W]; R],
    (a, live): (Entries<V::Scalar>, usize),
    (b, depth): (Rows<V::Scalar>, usize),
) -> [[V; W]; R] {
    let negated = (0..depth).map(
        #[inline(always)]
        |k| {
            let mut row = b.from(k, 0).strip::<V, W>(W * V::LEN);
            for w in 0..W {
                row[w] = -row[w];
            }
            row
        },
    );
    // SAFETY: the caller's promise.
    unsafe { tile(sums, (a, live), negated) }
}

/// c -= a b, for this many rows of c and of b, and `vectors` in each. If c `is_upper`, some of what
/// lies below its diagonal is left out.
///
/// # Safety
/// The entries of `a` exist, and c lies apart from the others.
#[inline(never)]
pub unsafe fn subtract_product<V: Vector>(
    (c, is_upper): (Rows<V::Scalar>, bool),
    (a, b): (Entries<V::Scalar>, Rows<V::Scalar>),
    [rows, depth, vectors]: [usize; 3],
    has_threads: bool,
) {
    share(has_threads, [rows, BAND, depth * vectors * V::LEN], |band| {
        let left = if is_upper { band.start } else { 0 };
        for inner in pieces(depth, DEPTH) {
            let (c, b) = (c.from(band.start, left), b.from(inner.start, left));
            let size = [band.len(), inner.len(), vectors - left / V::LEN];
            let a = a.from(band.start, inner.start);
            // SAFETY: see `Vector`. The parts are within the matrices.
            unsafe { with_features!(V, subtract_part::<V>((c, is_upper), (a, b), size)) }
        }
    })
}

#[inline(always)]
unsafe fn subtract_part<V: Vector>(
    (c, is_upper): (Rows<V::Scalar>, bool),
    (a, b): (Entries<V::Scalar>, Rows<V::Scalar>),
    [rows, depth, vectors]: [usize; 3],
) {
    for strip in strips(vectors) {
        let (c, b) = (c.from(0, strip.start * V::LEN), b.from(0, strip.start * V::LEN));
        let rows = if is_upper { rows.min(strip.end * V::LEN) } else { rows };
        with_width!(strip.len(), |W| {
            each_tile!(V, rows, |top, live, R| {
                let c = c.from(top, 0);
                // SAFETY: the tile is within the matrices.
                let sums = unsafe {
                    difference::<V, R, W>(
                        c.tile([live, W * V::LEN]),
                        (a.from(top, 0), live),
                        (b, depth),
                    )
                };
                c.set_tile([live, W * V::LEN], sums);
            })
        });
    }
}
