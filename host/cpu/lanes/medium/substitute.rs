//! Substitutions. Where no swaps intervene, each unknown is a sum in a register.

use crate::dense::position;
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::vector::Vector;
use batchmat_math::tile::{Grid, Line};

/// Finds the unknowns in the order of `place`, two at a time. Each starts as what `start` gives, gains its
/// `multiple` of each earlier one, and is then given to `finish`.
#[inline(always)]
fn by_sums<V: Vector>(
    (mut z, n): (Line<V>, usize),
    place: impl Fn(usize) -> usize,
    mut start: impl FnMut(usize) -> V,
    multiple: impl Fn(usize, usize) -> V,
    finish: impl Fn(usize, V) -> V,
) {
    if n % 2 == 1 {
        z[place(0)] = finish(place(0), start(place(0)));
    }
    for turn in (0..n / 2).map(|pair| 2 * pair + n % 2) {
        let (i, next) = (place(turn), place(turn + 1));
        let (mut sum, mut other) = (start(i), start(next));
        for k in (0..turn).map(&place) {
            (sum, other) =
                (multiple(i, k).mul_add(z[k], sum), multiple(next, k).mul_add(z[k], other));
        }
        let known = finish(i, sum);
        (z[i], z[next]) = (known, finish(next, multiple(next, i).mul_add(known, other)));
    }
}

/// Does [`Eliminate::substitute`](batchmat_math::linalg::Eliminate::substitute).
#[inline(always)]
pub fn with_lu<V: Vector>(
    (lu, n): (Grid<V>, usize),
    swaps: Line<V>,
    mut z: Line<V>,
    ahead: &[Ahead; 2],
) {
    let mut top = (1..n).fold(z[0], |top, i| V::select(swaps[0].equals(position(i)), z[i], top));
    for k in 0..n {
        fetch(ahead, k);
        let (displaced, rows) =
            (std::mem::replace(&mut z[k], top), [swaps[k], swaps[(k + 1).min(n - 1)]]);
        let (mut here, mut next) = (position::<V>(k), V::of(0.0));
        for i in k + 1..n {
            here += V::of(1.0);
            let entry = lu[(i, k)].mul_add(top, V::select(rows[0].equals(here), displaced, z[i]));
            (z[i], next) = (entry, V::select(rows[1].equals(here), entry, next));
        }
        top = next;
    }
    by_sums(
        (z, n),
        |turn| n - 1 - turn,
        #[inline(always)]
        |i| z[i],
        #[inline(always)]
        |i, k| -lu[(i, k)],
        #[inline(always)]
        |i, sum| sum * lu[(i, i)],
    );
}

/// Does [`Eliminate::substitute_transposed`](batchmat_math::linalg::Eliminate::substitute_transposed).
#[inline(always)]
pub fn with_transposed_lu<V: Vector>(
    (lu, n): (Grid<V>, usize),
    swaps: Line<V>,
    mut z: Line<V>,
    entry: impl Fn(usize, V) -> V,
) {
    by_sums(
        (z, n),
        |turn| turn,
        #[inline(always)]
        |_| V::of(0.0),
        #[inline(always)]
        |i, k| -lu[(k, i)],
        #[inline(always)]
        |i, sum| (sum + entry(i, sum)) * lu[(i, i)],
    );
    // The pass that makes a step's swap also forms the sum of the step before it.
    let mut last = z[n - 1];
    for k in (0..n).rev() {
        let earlier = k.saturating_sub(1);
        let (row, mut picked, mut sum, mut here) = (swaps[k], last, z[earlier], position::<V>(n));
        for i in (k + 1..n).rev() {
            here -= V::of(1.0);
            let (hit, entry) = (row.equals(here), z[i]);
            let swapped = V::blend(hit, last, entry);
            (z[i], picked) = (swapped, V::select(hit, entry, picked));
            sum = lu[(i, earlier)].mul_add(swapped, sum);
        }
        (z[k], last) = (picked, lu[(k, earlier)].mul_add(picked, sum));
    }
}

/// Does [`Eliminate::forward`](batchmat_math::linalg::Eliminate::forward).
#[inline(always)]
pub fn forward<V: Vector>((a, n): (Grid<V>, usize), z: Line<V>, ahead: &[Ahead; 2]) {
    by_sums(
        (z, n),
        |turn| turn,
        #[inline(always)]
        |i| {
            fetch(ahead, i);
            z[i]
        },
        #[inline(always)]
        |i, k| a[(i, k)],
        |_, sum| sum,
    );
}

/// Does [`Eliminate::backward`](batchmat_math::linalg::Eliminate::backward).
#[inline(always)]
pub fn backward<V: Vector>((a, n): (Grid<V>, usize), z: Line<V>) {
    by_sums(
        (z, n),
        |turn| n - 1 - turn,
        #[inline(always)]
        |i| z[i] * a[(i, i)],
        #[inline(always)]
        |i, k| a[(k, i)],
        |_, sum| sum,
    );
}
