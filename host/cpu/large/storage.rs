//! Matrices and vectors on the heap, in whole SIMD vectors.
//!
//! What lies past n in a line may be anything, and never affects an entry before it.

use crate::simd::prefetch::Ahead;
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut};
use crate::{Real, Result, memory};
use batchmat_math::impl_index;
use batchmat_math::tile::{Line, Workspace};

/// A vector, as long as a line of the matrix.
pub struct HeapVector<V>(pub Vec<V>);

/// A matrix whose lines, its columns, are each `pitch` vectors.
pub struct HeapMatrix<V> {
    pub lines: Vec<V>,
    pub pitch: usize,
    /// Further lines, for an elimination's own use.
    pub spare: Vec<V>,
    /// The next matrix's records, which an elimination fetches a step at a time.
    pub ahead: [Ahead; 2],
    /// Whether an elimination may share it among the threads of the current pool.
    pub has_threads: bool,
}

/// A [`HeapMatrix`] for a function that is not inlined. Its own address would keep the compiler from
/// vectorising the loops over the workspace.
pub struct Room<'a, V> {
    pub lines: &'a mut [V],
    pub pitch: usize,
    pub spare: &'a mut [V],
    pub ahead: [Ahead; 2],
    pub has_threads: bool,
}

/// Room for an n x n matrix, rounded up to [`MAX_LEN`] both ways, and `spare` more lines.
#[inline(always)]
pub fn workspace<V: Vector>(
    n: usize,
    spare: usize,
) -> Result<Workspace<HeapMatrix<V>, HeapVector<V>>> {
    let lines = n.next_multiple_of(MAX_LEN);
    // An odd pitch spreads the entries across the lines over the cache's sets.
    let pitch = (lines / V::LEN) | 1;
    let (lines, spare) =
        (memory::zeroed(lines.saturating_mul(pitch))?, memory::zeroed(spare * pitch)?);
    Ok(Workspace::new(
        HeapMatrix { lines, pitch, spare, ahead: [Ahead::NONE; 2], has_threads: false },
        || HeapVector(bytemuck::zeroed_vec(pitch)),
    ))
}

/// The position of each lane of a line's vector `w`.
#[inline(always)]
pub fn positions<V: Vector>(w: usize) -> V {
    let mut lanes = V::zeroed();
    for lane in 0..V::LEN {
        lanes.lanes_mut()[lane] = V::Scalar::from_f64(lane as f64);
    }
    lanes + position(w * V::LEN)
}

/// `index` in every lane.
#[inline(always)]
pub fn position<V: Vector>(index: usize) -> V {
    V::of(f64::from(index as i32))
}

/// Vector `w` of a column, with zeros from row n on.
#[inline(always)]
pub fn trimmed<V: Vector>(entries: V, w: usize, n: usize) -> V {
    if w < n / V::LEN {
        return entries;
    }
    V::select(positions::<V>(w).less(position(n)), entries, V::of(0.0))
}

/// The largest of the sizes in the lanes.
#[inline(always)]
pub fn size_of_lanes<V: Vector>(sizes: V) -> V::Scalar {
    Real::from_high_word(sizes.largest_word())
}

impl<V: Vector> HeapMatrix<V> {
    #[inline(always)]
    pub fn room(&mut self) -> Room<'_, V> {
        Room {
            lines: &mut self.lines,
            pitch: self.pitch,
            spare: &mut self.spare,
            ahead: self.ahead,
            has_threads: self.has_threads,
        }
    }

    /// The entries from one line to the next.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.pitch * V::LEN
    }

    /// The vectors of all lines, to read.
    #[inline(always)]
    pub fn unchecked(&self) -> Line<V> {
        // SAFETY: the tile reads only the vectors of its lines.
        unsafe { Line::new(self.lines.as_ptr()) }
    }

    #[inline(always)]
    pub fn line(&self, index: usize) -> &[V] {
        &self.lines[index * self.pitch..][..self.pitch]
    }

    #[inline(always)]
    pub fn line_mut(&mut self, index: usize) -> &mut [V] {
        &mut self.lines[index * self.pitch..][..self.pitch]
    }
}

impl_index!([V: Vector] HeapMatrix<V>, (usize, usize) => V::Scalar,
    |a, (i, j)| &scalars(&a.lines)[j * a.stride() + i],
    &mut scalars_mut(&mut a.lines)[j * a.pitch * V::LEN + i]);
impl_index!([V: Vector] HeapVector<V>, usize => V::Scalar,
    |v, i| &scalars(&v.0)[i], &mut scalars_mut(&mut v.0)[i]);
