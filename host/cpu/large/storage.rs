//! A matrix and its vectors on the heap, in whole SIMD vectors.

use crate::cpu::probe::Probes;
use crate::dense::lu::Lu;
use crate::dense::{Diagonal, Padded, Rows, Triangle};
use crate::simd::prefetch::Ahead;
use crate::simd::vector::{Vector, scalars, scalars_mut};
use crate::{Result, memory};
use batchmat_math::impl_index;
use batchmat_math::tile::Workspace;

/// A vector. What lies past n may be anything.
pub struct HeapVector<V>(pub Vec<V>);

pub struct HeapMatrix<V: Vector> {
    pub n: usize,
    /// Where the matrix is now. It stays in its record until a pass changes it, and is then in `own`.
    pub current: Rows<V::Scalar>,
    pub own: Rows<V::Scalar>,
    /// That record, if it has the whole matrix.
    pub input: Option<Rows<V::Scalar>>,
    /// A second matrix, if the operation needs one.
    pub spare: Rows<V::Scalar>,
    /// Whether that holds the inverse of L.
    pub has_lower_inverse: bool,
    /// A vector, for a substitution to change the order of its own.
    pub reordered: Rows<V::Scalar>,
    /// The row of the input that the swaps have brought to each place.
    pub sources: Vec<usize>,
    /// These are boxed: an address within the workspace would keep its loops from being vectorised.
    pub lu: Box<Lu<V>>,
    pub probes: Box<Probes<V>>,
    /// Whether stored factors are only read.
    pub keeps_factors: bool,
    /// The next matrix's records, which an elimination fetches a step at a time.
    pub ahead: [Ahead; 2],
    /// The same for the two substitutions, where there is no elimination.
    pub ahead_of_solve: [Ahead; 2],
    /// Whether an elimination may share it among the threads of the current pool.
    pub has_threads: bool,
    _memory: [Padded<V>; 3],
}

#[inline(always)]
pub fn workspace<V: Vector>(
    n: usize,
    has_spare: bool,
) -> Result<Workspace<HeapMatrix<V>, HeapVector<V>>> {
    let mut memory =
        [Padded::new(n, n)?, Padded::new(if has_spare { n } else { 0 }, n)?, Padded::new(1, n)?];
    // SAFETY: the matrix keeps the memory, and the tile stays within n rounded up to a vector.
    let [own, spare, reordered] = memory.each_mut().map(|matrix| unsafe { matrix.rows() });
    let vector = || HeapVector(bytemuck::zeroed_vec(n.div_ceil(V::LEN)));
    let matrix = HeapMatrix {
        n,
        current: own,
        own,
        input: None,
        spare,
        has_lower_inverse: false,
        reordered,
        sources: memory::zeroed(n)?,
        lu: Box::new(Lu::new(n, n)?),
        probes: Box::new(Probes::new(n)),
        keeps_factors: false,
        ahead: [Ahead::NONE; _],
        ahead_of_solve: [Ahead::NONE; _],
        has_threads: false,
        _memory: memory,
    };
    Ok(Workspace::new(matrix, vector))
}

impl<V: Vector> HeapMatrix<V> {
    /// L and U, once it is factored.
    #[inline(always)]
    pub fn factors(&self) -> [Triangle<V::Scalar>; 2] {
        Triangle::of_factors(self.current.entries(), self.n, Diagonal::Reciprocals)
    }

    /// Its own entries, and the distance between their rows.
    #[inline(always)]
    pub fn own_entries(&mut self) -> (&mut [V::Scalar], usize) {
        let stride = self.own.stride();
        // SAFETY: they are in its memory, which nothing else uses while it is borrowed.
        (unsafe { std::slice::from_raw_parts_mut(self.own.at(0, 0), self.n * stride) }, stride)
    }
}

impl_index!([V: Vector] HeapMatrix<V>, (usize, usize) => V::Scalar,
    // SAFETY: the algorithms stay within n, as they do in a `Line`.
    |a, (i, j)| unsafe { &*a.current.at(i, j) },
    // SAFETY: as above.
    unsafe { &mut *a.own.at(i, j) });
impl_index!([V: Vector] HeapVector<V>, usize => V::Scalar,
    // SAFETY: as above.
    |v, i| unsafe { scalars(&v.0).get_unchecked(i) },
    // SAFETY: as above.
    unsafe { scalars_mut(&mut v.0).get_unchecked_mut(i) });
