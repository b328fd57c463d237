//! Passes over both triangles of a row-major record, a square of vectors at a time.

use super::storage::{HeapVector, position, positions, size_of_lanes};
use super::tile::ByColumns;
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{Vector, transpose, with_features};
use batchmat_math::checked::check_symmetry;
use batchmat_math::operand::{Source, Storage};
use batchmat_math::rules::{Asymmetry, Outcome};
use batchmat_math::tile::Line;
use std::marker::PhantomData;

/// The room to check matrices of one size that are not in a workspace.
pub struct Checker<V>(HeapVector<V>);

impl<V> Default for Checker<V> {
    fn default() -> Self {
        Self(HeapVector(Vec::new()))
    }
}

impl<V: Vector> Checker<V> {
    /// Does [`check_symmetry`].
    ///
    /// # Safety
    /// The CPU supports `V`.
    pub unsafe fn check(
        &mut self,
        n: usize,
        record: &[V::Scalar],
    ) -> (Outcome<V::Scalar>, V::Scalar) {
        self.0.0.resize(n.div_ceil(V::LEN), V::zeroed());
        let tile = ByColumns(n, PhantomData);
        // SAFETY: the record is only read, and the caller has checked the CPU.
        unsafe {
            with_features!(
                V,
                check_symmetry(tile, Line::new(record[..n * n].as_ptr()), &mut self.0)
            )
        }
    }
}

/// Does [`Indexed::asymmetry`](batchmat_math::tile::Indexed::asymmetry).
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn asymmetry<V: Vector>(
    n: usize,
    record: &[V::Scalar],
    factors: [&[V::Scalar]; 2],
) -> V::Scalar {
    // SAFETY: the caller has checked the CPU.
    unsafe { with_features!(V, measure_asymmetry::<V>(n, record, factors)) }
}

#[inline(always)]
fn measure_asymmetry<V: Vector>(
    n: usize,
    record: &[V::Scalar],
    [rows, columns]: [&[V::Scalar]; 2],
) -> V::Scalar {
    let (a, rows) = (Strided::new(record, n, n, n), Strided::new(rows, 1, n, n));
    let mut found = Asymmetry::<V>::none();
    for row in starts::<V>(n) {
        for column in starts::<V>(row + V::LEN) {
            let (twins, factors) = (a.load_transposed::<V>(column, row), rows.load(0, column));
            for i in 0..V::LEN {
                let is_below = (positions::<V>(0) + position(column)).less(position(row + i));
                let difference =
                    V::select(is_below, twins[i] - a.load(row + i, column), V::of(0.0));
                found.add(difference, factors, V::splat(columns[row + i]));
            }
        }
    }
    size_of_lanes(found.size())
}

/// Rows of n, and the distance between them.
type Rows<'a, T> = (&'a mut [T], usize);

/// Writes the `whole` matrix whose one triangle a `record` has.
///
/// # Safety
/// The CPU supports `V`.
pub unsafe fn expand<V: Vector>(
    n: usize,
    (record, source): (&[V::Scalar], Source),
    (whole, stride): Rows<'_, V::Scalar>,
) {
    let is_upper = source == Source::Upper;
    for i in 0..n {
        let part = if is_upper { i..n } else { 0..i + 1 };
        let given = &record[source.position(n, i, part.start)..][..part.len()];
        whole[i * stride..][part].copy_from_slice(given);
    }
    // SAFETY: the caller has checked the CPU.
    unsafe { complete::<V>(n, (whole, stride), is_upper) }
}

/// Gives a matrix of which only one triangle is known the other.
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn complete<V: Vector>(n: usize, matrix: Rows<'_, V::Scalar>, is_upper: bool) {
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(
            V,
            mirror::<V>(
                n,
                matrix,
                #[inline(always)]
                |_, _, is_below| if is_upper { is_below } else { !is_below }
            )
        )
    }
}

/// Keeps of each two twins the one whose row has the lower rank, or else the one below the diagonal.
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn choose_twins<V: Vector>(n: usize, matrix: Rows<'_, V::Scalar>, ranks: &[V::Scalar]) {
    let across = Strided::new(ranks, 1, n, n);
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(
            V,
            mirror::<V>(
                n,
                matrix,
                #[inline(always)]
                |row, column, is_below| {
                    let (own, other) = (V::splat(ranks[row]), across.load::<V>(0, column));
                    other.less(own) | other.equals(own) & !is_below
                }
            )
        )
    }
}

/// Gives an entry the value of its twin where it `yields`. That gets a row, the first column of a
/// vector, and the lanes below the diagonal, and must hold for just one of two twins.
#[inline(always)]
fn mirror<V: Vector>(
    n: usize,
    (matrix, stride): Rows<'_, V::Scalar>,
    yields: impl Fn(usize, usize, V::Mask) -> V::Mask,
) {
    let mut a = Strided::new(matrix, n, stride, n);
    for row in starts::<V>(n) {
        for column in starts::<V>(row + V::LEN) {
            let (mut square, indices) =
                (a.load_transposed::<V>(column, row), positions::<V>(0) + position(column));
            for i in 0..V::LEN {
                let yields = yields(row + i, column, indices.less(position(row + i)));
                square[i] = V::blend(yields, square[i], a.load(row + i, column));
            }
            let twins = transpose(square);
            for i in 0..V::LEN {
                a.store(row + i, column, square[i]);
                a.store(column + i, row, twins[i]);
            }
        }
    }
}

/// Copies a symmetric matrix to its `record`.
pub fn store<T: Copy>(
    n: usize,
    (matrix, stride): (&[T], usize),
    (record, storage): (&mut [T], Storage),
) {
    for i in 0..n {
        let len = if storage == Storage::Full { n } else { i + 1 };
        record[storage.position(n, (i, 0))..][..len].copy_from_slice(&matrix[i * stride..][..len]);
    }
}
