//! Substitutions with one triangle or two, and the inverse from LU factors.

use super::lanes::{self, InLanes};
use crate::blas::Region;
use crate::dense::{self, Diagonal, Padded, Rows, Triangle, WIDEST_STRIP, inverse, single};
use crate::precision::Precision;
use crate::simd::level::{SimdLevel, for_vector};
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::{Vector, with_features};
use crate::{Real, Result, memory};
use batchmat_math::blas::{self, Array, Entries, Geometry, TriangularSolve};

/// From this size on, a matrix with as many right-hand sides fills the lanes by itself.
const LEAST_WIDE: usize = 12;

/// Does each of the `solves` on `[a, b]`, in turn.
///
/// # Safety
/// See [`Queue`](crate::blas::Queue). This CPU supports `level`, and `b` has entries.
#[cfg_attr(not(precompiled), inline)]
pub unsafe fn substitute(
    (level, precision): (SimdLevel, Precision),
    solves: &[TriangularSolve],
    operands: [Region; 2],
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { for_vector!(solve_each, level, precision)(solves, operands.map(Region::on_host)) }
}

/// Replaces `a`, of `[a, pivots, skip]`, by the inverse from those factors.
///
/// # Safety
/// As for [`substitute`].
#[cfg_attr(not(precompiled), inline)]
pub unsafe fn getri(
    (level, precision): (SimdLevel, Precision),
    operands: [Region; 3],
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { for_vector!(invert_each, level, precision)(operands.map(Region::on_host)) }
}

#[inline(always)]
fn triangle<T>(
    entries: Entries<T>,
    n: usize,
    TriangularSolve(half, diagonal): TriangularSolve,
) -> Triangle<T> {
    let diagonal = if diagonal == blas::Diagonal::Unit { Diagonal::Unit } else { Diagonal::Pivots };
    Triangle { entries, n, is_upper: half == blas::Triangle::Upper, diagonal }
}

unsafe fn solve_each<V: Vector>(solves: &[TriangularSolve], [a, b]: [Array; 2]) -> Result<()> {
    let Geometry { rows: n, columns, .. } = b.geometry;
    let has_lines = a.geometry.row_stride == 1 || a.geometry.column_stride == 1;
    // SAFETY: the caller vouches for the vectors and the operands.
    unsafe {
        if lanes::suit::<V>(b.geometry) && n.min(columns) < LEAST_WIDE {
            with_features!(V, solve_in_lanes::<V>(solves, [a, b]))
        } else if columns < 3 && has_lines {
            solve_columns::<V>(solves, [a, b])
        } else {
            solve_strips::<V>(solves, [a, b])
        }
    }
}

/// Takes one column of `b` at a time.
unsafe fn solve_columns<V: Vector>(solves: &[TriangularSolve], [a, b]: [Array; 2]) -> Result<()> {
    let Geometry { count, rows: n, columns, .. } = b.geometry;
    let mut z = memory::zeroed::<V>(n.div_ceil(V::LEN))?;
    for (m, j) in (0..count).flat_map(|m| (0..columns).map(move |j| (m, j))) {
        let column = b.matrix(m).from(0, j).transposed();
        let ahead = Ahead::in_shares::<V::Scalar, 2>(a.matrix(m).start, n * n, z.len());
        // SAFETY: the caller vouches for the vectors and the operands, and `z` holds a column.
        unsafe {
            dense::copy::<V>(column, Rows::new(z.as_mut_ptr().cast(), 0).entries(), [1, n]);
            for (&solve, ahead) in solves.iter().zip(ahead) {
                single::solve(triangle(a.matrix(m), n, solve), &mut z, ahead);
            }
            dense::copy::<V>(Rows::new(z.as_ptr().cast(), 0).entries(), column, [1, n]);
        }
    }
    Ok(())
}

/// Gives each lane a column of `b`.
unsafe fn solve_strips<V: Vector>(solves: &[TriangularSolve], [a, b]: [Array; 2]) -> Result<()> {
    let Geometry { count, rows: n, columns, .. } = b.geometry;
    let vectors = columns.div_ceil(V::LEN);
    let width = V::LEN * if vectors <= WIDEST_STRIP + 1 { vectors } else { WIDEST_STRIP };
    let mut strip = Padded::<V>::new(n, width)?;
    for m in 0..count {
        for first in (0..columns).step_by(width) {
            let (given, len) = (b.matrix(m).from(0, first), width.min(columns - first));
            // SAFETY: the caller vouches for the vectors and the operands, and the strip has this size.
            unsafe {
                let z = strip.rows();
                dense::copy::<V>(given, z.entries(), [n, len]);
                for &solve in solves {
                    triangle(a.matrix(m), n, solve).solve::<V>(z, len.div_ceil(V::LEN), false);
                }
                dense::copy::<V>(z.entries(), given, [n, len]);
            }
        }
    }
    Ok(())
}

#[inline(always)]
unsafe fn solve_in_lanes<V: Vector>(solves: &[TriangularSolve], [a, b]: [Array; 2]) -> Result<()> {
    let Geometry { count, rows: n, columns, .. } = b.geometry;
    let (mut matrices, mut sides) = (InLanes::<V>::new(a)?, InLanes::<V>::new(b)?);
    for pack in lanes::packs::<V>(count) {
        let start = a.matrix::<V::Scalar>(pack.start).start;
        let ahead = Ahead::in_shares::<_, 2>(start, V::LEN * n * n, n);
        // SAFETY: the caller vouches for the vectors and the operands, and the copies have their sizes.
        unsafe {
            matrices.load(pack.clone());
            sides.load(pack.clone());
            for (&solve, ahead) in solves.iter().zip(ahead) {
                solve_lanes(
                    triangle(matrices.entries(), n, solve),
                    (sides.entries(), columns),
                    ahead,
                );
            }
            sides.store(pack);
        }
    }
    Ok(())
}

/// Replaces the `columns` of `z` by the solution for them, with a matrix in each lane.
#[inline(never)]
unsafe fn solve_lanes<V: Vector>(
    triangle: Triangle<V>,
    (z, columns): (Entries<V>, usize),
    ahead: Ahead,
) {
    let (n, lower) = (triangle.n, triangle.as_lower());
    let z = if triangle.is_upper { z.upside_down(n) } else { z };
    // SAFETY: see `Vector`. The caller vouches for the entries.
    unsafe {
        with_features!(
            V,
            for i in 0..n {
                fetch(&[ahead], i);
                let mut first = 0;
                unroll!(WIDTH in [4 2 1] if true, {
                    while first + WIDTH <= columns {
                        let (z, mut sums) = (z.from(0, first), [V::zeroed(); WIDTH]);
                        for j in 0..WIDTH {
                            sums[j] = z.get(i, j);
                        }
                        for k in 0..i {
                            for j in 0..WIDTH {
                                sums[j] = (-lower.get(i, k)).mul_add(z.get(k, j), sums[j]);
                            }
                        }
                        for j in 0..WIDTH {
                            z.set(i, j, triangle.diagonal.finish(sums[j], || lower.get(i, i)));
                        }
                        first += WIDTH;
                    }
                });
            }
        )
    }
}

/// Gives `sources` the row that the `pivots` bring to each place. One that names no row is passed over.
#[inline(always)]
unsafe fn follow_pivots(sources: &mut [usize], pivots: Entries<u32>) {
    let n = sources.len();
    let swaps = (0..n).map(|k| {
        // SAFETY: the caller vouches for n pivots.
        let other = (unsafe { pivots.get(k, 0) } as usize).wrapping_sub(1);
        if other < n { other } else { k }
    });
    dense::lu::follow_swaps(sources, swaps);
}

unsafe fn invert_each<V: Vector>([a, pivots, skip]: [Array; 3]) -> Result<()> {
    let Geometry { count, rows: n, .. } = a.geometry;
    if lanes::suit::<V>(a.geometry) && n < LEAST_WIDE {
        // SAFETY: the caller vouches for the vectors and the operands.
        return unsafe { with_features!(V, invert_in_lanes::<V>([a, pivots, skip])) };
    }
    let (mut sources, mut padded) =
        (memory::zeroed(n)?, [Padded::<V>::new(n, n)?, Padded::new(n, n)?]);
    // SAFETY: the caller vouches for the vectors and the operands, and the copies have their size.
    unsafe {
        let [spare, x] = padded.each_mut().map(|matrix| matrix.rows());
        for m in (0..count).filter(|&m| !skip.skips(m)) {
            follow_pivots(&mut sources, pivots.matrix(m));
            let factors = Triangle::of_factors(a.matrix(m), n, Diagonal::Pivots);
            inverse::of_factors::<V>((factors, &sources), [spare, x], false);
            dense::copy::<V>(x.entries(), a.matrix(m), [n; 2]);
        }
    }
    Ok(())
}

#[inline(always)]
unsafe fn invert_in_lanes<V: Vector>([a, pivots, skip]: [Array; 3]) -> Result<()> {
    let Geometry { count, rows: n, .. } = a.geometry;
    let (mut factors, mut x) = (InLanes::<V>::new(a)?, InLanes::<V>::new(a)?);
    let (mut sources, mut ones) = ([0; LEAST_WIDE], [V::zeroed(); LEAST_WIDE]);
    for pack in lanes::packs::<V>(count) {
        // SAFETY: the caller vouches for the vectors and the operands, and the copies have their size.
        unsafe {
            for (lane, m) in pack.clone().enumerate() {
                follow_pivots(&mut sources[..n], pivots.matrix(m));
                for (ones, &source) in ones.iter_mut().zip(&sources[..n]) {
                    ones.lanes_mut()[lane] = Real::from_index(source);
                }
            }
            factors.load(pack.clone());
            for (i, ones) in ones[..n].iter().enumerate() {
                for j in 0..n {
                    let is_one = ones.equals(dense::position(j));
                    x.entries().set(i, j, V::select(is_one, V::of(1.0), V::of(0.0)));
                }
            }
            for triangle in Triangle::of_factors(factors.entries(), n, Diagonal::Pivots) {
                solve_lanes(triangle, (x.entries(), n), Ahead::NONE);
            }
            if pack.clone().any(|m| skip.skips(m)) {
                pack.filter(|&m| !skip.skips(m)).for_each(|m| x.store(m..m + 1));
            } else {
                x.store(pack);
            }
        }
    }
    Ok(())
}
