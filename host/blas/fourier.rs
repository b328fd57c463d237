//! Batched complex Fourier transforms.

use super::{Blas, Complex, Direction, Processor, Region, View, ViewMut, cpu};
use crate::precision::Precision;
use crate::{Error, Real, Result};
use batchmat_math::blas::fourier::Reversal;

/// The lines of a matrix that are transformed, each on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Along {
    /// Each row.
    Rows,
    /// Each column.
    Columns,
}

impl Along {
    /// The region in which those lines are rows.
    fn as_rows(self, region: Region<'_>) -> Region<'_> {
        if self == Self::Rows { region } else { region.transposed() }
    }
}

impl Blas {
    /// Writes the transform of each line of `x` to `y`. Neither direction divides by the length.
    ///
    /// A GPU uses radix 2 if the length is a power of two, and else the direct sum.
    pub fn fft<T: Real, A>(
        &self,
        direction: Direction,
        along: Along,
        x: &View<'_, Complex<T>, A>,
        y: &mut ViewMut<'_, Complex<T>>,
    ) -> Result<()> {
        self.transform::<T>(direction, along, false, [x.region(), y.region()])
    }

    /// [`Blas::fft`] for which a GPU always uses the direct sum, of n² terms per line.
    pub fn fft_direct<T: Real, A>(
        &self,
        direction: Direction,
        along: Along,
        x: &View<'_, Complex<T>, A>,
        y: &mut ViewMut<'_, Complex<T>>,
    ) -> Result<()> {
        self.transform::<T>(direction, along, true, [x.region(), y.region()])
    }

    /// [`Blas::fft`] in place, for a length that is a power of two.
    pub fn fft_radix2<T: Real>(
        &self,
        direction: Direction,
        along: Along,
        x: &mut ViewMut<'_, Complex<T>>,
    ) -> Result<()> {
        bits_of(along.as_rows(x.region()).geometry.columns)?;
        self.transform::<T>(direction, along, false, [x.region(); 2])
    }

    /// Moves each entry of a line to the index that has its own bits in reverse order.
    ///
    /// The length must be a power of two. The transforms do this for themselves.
    pub fn bit_reverse<T: Real>(
        &self,
        along: Along,
        x: &mut ViewMut<'_, Complex<T>>,
    ) -> Result<()> {
        let x = along.as_rows(x.region());
        let reversal = Reversal { bits: bits_of(x.geometry.columns)? };
        // SAFETY: the length is checked, and `x` comes from an exclusive view.
        unsafe { self.run_one::<T, _>(reversal, [x, x]) }
    }

    /// `y` comes from an exclusive view, and is `x` only if the length is a power of two.
    /// A GPU then uses radix 2, unless `is_direct`. The CPU leaves the method to `rustfft`.
    fn transform<T: Real>(
        &self,
        direction: Direction,
        along: Along,
        #[cfg_attr(not(feature = "cuda"), expect(unused_variables))] is_direct: bool,
        [x, y]: [Region; 2],
    ) -> Result<()> {
        let [x, y] = [x, y.expect("output", x.shape())?].map(|region| along.as_rows(region));
        // SAFETY: the shapes and the length are checked.
        self.run(Precision::of::<T>(), [x, y], &|queue, [x, y]| unsafe {
            match queue.processor {
                _ if y.geometry.is_empty() => {}
                Processor::Cpu(_) => cpu::fft(queue.precision, direction, [x, y]),
                #[cfg(feature = "cuda")]
                Processor::Gpu(stream, kernels) => {
                    use batchmat_math::blas::fourier::{Direct, Roots};
                    let roots = Roots::new(x.geometry.columns, direction);
                    if !is_direct && x.geometry.columns.is_power_of_two() {
                        kernels.radix2(stream, queue, roots, [x, y])?;
                    } else {
                        queue.run(Direct(roots), [x, y])?;
                    }
                }
            }
            Ok(())
        })
    }
}

/// The bits of an index into a line whose length is a power of two, or zero.
fn bits_of(len: usize) -> Result<u32> {
    if len.count_ones() <= 1 { Ok(len.max(1).ilog2()) } else { Err(Error::NotPowerOfTwo(len)) }
}
