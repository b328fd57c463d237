//! Batches as a structure of arrays.

use super::{AsBatch, AsBatchMut};
use crate::Shape;
use crate::{Real, Result};
use batchmat_math::impl_index;
use batchmat_math::operand::SOA_TILE;

/// Square matrices in tiles of 32, interleaved entry by entry, as SIMD lanes and warps want them.
///
/// Entry (i, j) of matrix m is at `((m / 32 * n + i) * n + j) * 32 + m % 32`. Identity matrices
/// fill the last tile. Data that stays in this form is inverted without transposing it.
///
/// ```
/// use batchmat::{Engine, SoaBatch};
///
/// let mut matrices = [[[2.0f32, 0.0], [0.0, 4.0]]; 100];
/// let mut soa = SoaBatch::from_batch(&matrices)?;
/// soa[(99, 0, 0)] = 8.0;
/// Engine::default().invert_soa_in_place(&mut soa)?.all_ok()?;
/// soa.copy_to(&mut matrices)?;
/// assert_eq!(matrices[99], [[0.125, 0.0], [0.0, 0.25]]);
/// # Ok::<(), batchmat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SoaBatch<T> {
    lines: Vec<Line<T>>,
    shape: Shape,
}

/// One entry of a tile's matrices, aligned so that no vector straddles two cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Line<T>([T; SOA_TILE]);

// SAFETY: it is an array of floats, whose size is a multiple of its alignment.
unsafe impl<T: Real> bytemuck::Zeroable for Line<T> {}
// SAFETY: as above.
unsafe impl<T: Real> bytemuck::Pod for Line<T> {}

impl<T: Real> SoaBatch<T> {
    /// A copy of a batch of square matrices.
    pub fn from_batch(batch: &(impl AsBatch<T> + ?Sized)) -> Result<Self> {
        let batch = batch.batch_input()?;
        let (shape, n) = (batch.shape, batch.shape.n()?);
        let mut lines = Vec::with_capacity(shape.count.div_ceil(SOA_TILE) * n * n);
        for tile in batch.into_rows()?.chunks(SOA_TILE * n * n) {
            for e in 0..n * n {
                let padding = if e % (n + 1) == 0 { T::ONE } else { T::ZERO };
                lines.push(Line(std::array::from_fn(|m| {
                    *tile.get(m * n * n + e).unwrap_or(&padding)
                })));
            }
        }
        Ok(Self { lines, shape })
    }

    /// Writes the matrices to a batch of the same shape.
    pub fn copy_to(&self, batch: &mut (impl AsBatchMut<T> + ?Sized)) -> Result<()> {
        let batch = batch.batch_output()?;
        batch.shape.expect("destination", self.shape)?;
        batch.fill_rows(|rows| {
            for (m, matrix) in rows.chunks_exact_mut(self.shape.rows.pow(2)).enumerate() {
                let entries = self.as_slice()[self.position((m, 0, 0))..].iter().step_by(SOA_TILE);
                matrix.iter_mut().zip(entries).for_each(|(to, &from)| *to = from);
            }
            Ok(())
        })
    }

    /// The number and size of the matrices, without the padding.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The tiles, padding included.
    pub fn as_slice(&self) -> &[T] {
        bytemuck::cast_slice(&self.lines)
    }

    /// The tiles, to change.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    fn position(&self, (m, i, j): (usize, usize, usize)) -> usize {
        let n = self.shape.rows;
        assert!(m < self.shape.count && i < n && j < n, "({m}, {i}, {j}) is not in {}", self.shape);
        ((m / SOA_TILE * n + i) * n + j) * SOA_TILE + m % SOA_TILE
    }
}

impl_index!(
    /// Indexes by matrix, row and column.
    [T: Real] SoaBatch<T>, (usize, usize, usize) => T,
    |batch, at| &batch.as_slice()[batch.position(at)], {
        let position = batch.position(at);
        &mut batch.as_mut_slice()[position]
    }
);
