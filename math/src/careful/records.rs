//! How the careful path reaches its operands.

use crate::hint::opaque;
use crate::linalg::Determinant;
use crate::operand::{List, OUTPUT, Operand};
use crate::tile::Line;
use crate::{Lanes, Real};

/// The operands of the matrices in the lanes of `V`. The output may be the first input.
pub trait Records<V: Lanes> {
    /// An entry of an input.
    fn get(&self, input: usize, i: usize, j: usize) -> V;
    /// Writes an entry of the output in the lanes of `mask`, rounding it to the stored type.
    fn set(&mut self, mask: V::Mask, i: usize, j: usize, value: V);

    /// Lets a back end with blocked kernels make the attempt in `f64` for input in `f32`. Given the scaled
    /// matrix B, it writes Y and I - Y B, and returns the determinant of B. All three lie by columns, `pitch` apart.
    #[inline(always)]
    fn invert_blocked(&mut self, _matrices: [Line<V>; 3], _pitch: usize) -> Option<Determinant<V>> {
        None
    }
}

/// The records of one matrix, where they lie.
pub struct InPlace {
    starts: List<*mut u8>,
    operands: List<Operand>,
    is_single: bool,
}

impl InPlace {
    /// The records of `matrix` in the batches that start at `arrays`.
    ///
    /// # Safety
    /// The matrix exists in each array that `operands` describes, and the output may be written.
    #[inline(always)]
    pub unsafe fn new<T: Real>(
        arrays: List<*mut T>,
        operands: List<Operand>,
        matrix: usize,
    ) -> Self {
        let starts =
            core::array::from_fn(|o| arrays[o].wrapping_add(operands[o].start(matrix)).cast());
        Self { starts, operands, is_single: size_of::<T>() == size_of::<f32>() }
    }

    /// The start of operand `o`, and the position of an entry. A GPU reads them anew each time, as
    /// they would crowd its registers.
    #[inline(always)]
    fn locate(&self, o: usize, i: usize, j: usize) -> (*mut u8, usize) {
        let o = opaque(o).min(OUTPUT);
        (self.starts[o], self.operands[o].position(i, j))
    }
}

impl Records<f64> for InPlace {
    #[inline(always)]
    fn get(&self, input: usize, i: usize, j: usize) -> f64 {
        let (start, position) = self.locate(input, i, j);
        // SAFETY: see `InPlace::new`.
        unsafe {
            if self.is_single {
                (*start.cast::<f32>().add(position)).into()
            } else {
                *start.cast::<f64>().add(position)
            }
        }
    }

    #[inline(always)]
    fn set(&mut self, mask: bool, i: usize, j: usize, value: f64) {
        let (start, position) = self.locate(OUTPUT, i, j);
        // SAFETY: see `InPlace::new`.
        unsafe {
            match (mask, self.is_single) {
                (false, _) => {}
                (true, true) => *start.cast::<f32>().add(position) = f32::narrowed(value),
                (true, false) => *start.cast::<f64>().add(position) = f64::narrowed(value),
            }
        }
    }
}
