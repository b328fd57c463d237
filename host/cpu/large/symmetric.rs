//! Passes over both triangles of a row-major record, a square of vectors at a time. n is at least a vector.

use super::storage::HeapVector;
use super::tile::ByRows;
use crate::dense::{Rows, position, positions, size_of_lanes};
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{MAX_LEN, Vector, transpose, with_features};
use batchmat_math::Mask;
use batchmat_math::checked::check_symmetry;
use batchmat_math::operand::{Source, Storage};
use batchmat_math::rules::{Asymmetry, Outcome};
use batchmat_math::tile::Line;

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
        let tile = ByRows::new(n);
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
    assert!(V::LEN <= n);
    // SAFETY: the squares stay within the record, which is only read.
    let a = unsafe { Rows::new(record[..n * n].as_ptr(), n) };
    let (rows, mut found) = (Strided::new(rows, 1, n, n), Asymmetry::<V>::none());
    for row in starts::<V>(n) {
        for column in starts::<V>(row + V::LEN) {
            let (own, mut any) = (square::<V>(a, row, column), V::of(0.0));
            let mut differences = transpose(square::<V>(a, column, row));
            for i in 0..V::LEN {
                differences[i] -= own[i];
                any = any.or_bits(differences[i]);
            }
            if !(!any.equals(V::of(0.0))).any() {
                continue;
            }
            for i in 0..V::LEN {
                let is_below = (positions::<V>(0) + position(column)).less(position(row + i));
                let difference = V::select(is_below, differences[i], V::of(0.0));
                found.add(difference, rows.load(0, column), V::splat(columns[row + i]));
            }
        }
    }
    size_of_lanes(found.size())
}

/// Whether each entry has the bits of its twin.
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn has_equal_twins<V: Vector>(n: usize, record: &[V::Scalar]) -> bool {
    assert!(V::LEN <= n);
    // SAFETY: the caller has checked the CPU. The squares stay within the record, which is only read.
    unsafe {
        let (a, mut any) = (Rows::new(record[..n * n].as_ptr(), n), V::of(0.0));
        with_features!(V, {
            for row in starts::<V>(n) {
                for column in starts::<V>(row + V::LEN) {
                    let (own, twins) =
                        (square::<V>(a, row, column), transpose(square::<V>(a, column, row)));
                    for i in 0..V::LEN {
                        any = any.or_bits(own[i].sub_bits(twins[i]));
                    }
                }
            }
            bytemuck::bytes_of(&any).iter().fold(0, |all, byte| all | byte) == 0
        })
    }
}

#[inline(always)]
fn square<V: Vector>(a: Rows<V::Scalar>, row: usize, column: usize) -> [V; MAX_LEN] {
    a.from(row, column).corner([V::LEN; 2])
}

/// Rows of n, and the distance between them.
type Lines<'a, T> = (&'a mut [T], usize);

/// Writes the `whole` matrix whose one triangle a `record` has.
///
/// # Safety
/// The CPU supports `V`.
pub unsafe fn expand<V: Vector>(
    n: usize,
    (record, source): (&[V::Scalar], Source),
    (whole, stride): Lines<'_, V::Scalar>,
) {
    let is_upper = source == Source::Upper;
    let is_alike = source != Source::Packed && stride == n;
    if is_alike {
        whole[..n * n].copy_from_slice(&record[..n * n]);
    }
    for i in 0..if is_alike { 0 } else { n } {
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
pub unsafe fn complete<V: Vector>(n: usize, matrix: Lines<'_, V::Scalar>, is_upper: bool) {
    let a = in_squares::<V>(n, matrix);
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(
            V,
            for row in starts::<V>(n) {
                let mut corner = square::<V>(a, row, row);
                let twins = transpose(corner);
                for i in 0..V::LEN {
                    let yields = positions::<V>(0).less(position(i));
                    corner[i] =
                        V::blend(if is_upper { yields } else { !yields }, twins[i], corner[i]);
                }
                a.from(row, row).set_corner([V::LEN; 2], corner);
                // What these share with that square is symmetric by now.
                for column in (0..row).step_by(V::LEN) {
                    let (i, j) = if is_upper { (column, row) } else { (row, column) };
                    a.from(j, i).set_corner([V::LEN; 2], transpose(square::<V>(a, i, j)));
                }
            }
        )
    }
}

#[inline(always)]
fn in_squares<V: Vector>(n: usize, (matrix, stride): Lines<'_, V::Scalar>) -> Rows<V::Scalar> {
    assert!(V::LEN <= n && (n - 1) * stride + n <= matrix.len());
    // SAFETY: the squares stay within n, and so within the matrix.
    unsafe { Rows::new(matrix.as_mut_ptr(), stride) }
}

/// Keeps of each two twins the one whose row has the lower rank, or else the one below the diagonal.
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn choose_twins<V: Vector>(n: usize, matrix: Lines<'_, V::Scalar>, ranks: &[V::Scalar]) {
    let (a, across) = (in_squares::<V>(n, matrix), Strided::new(ranks, 1, n, n));
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(
            V,
            for row in starts::<V>(n) {
                for column in starts::<V>(row + V::LEN) {
                    let (mut kept, twins) =
                        (square::<V>(a, row, column), transpose(square::<V>(a, column, row)));
                    let (others, indices) =
                        (across.load::<V>(0, column), positions::<V>(0) + position(column));
                    for (i, &rank) in ranks[row..][..V::LEN].iter().enumerate() {
                        let (own, is_below) = (V::splat(rank), indices.less(position(row + i)));
                        kept[i] = V::blend(
                            others.less(own) | others.equals(own) & !is_below,
                            twins[i],
                            kept[i],
                        );
                    }
                    a.from(row, column).set_corner([V::LEN; 2], kept);
                    a.from(column, row).set_corner([V::LEN; 2], transpose(kept));
                }
            }
        )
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
