//! Sends single routines to the CPU or to a stream.

use super::Region;
use super::cpu::Compiled;
use crate::precision::Precision;
use crate::{Result, SimdLevel};

#[derive(Debug)]
pub(crate) enum Processor {
    /// This CPU supports the level.
    Cpu(SimdLevel),
    #[cfg(feature = "cuda")]
    Gpu(crate::cuda::driver::Stream, std::sync::Arc<super::cuda::Kernels>),
}

/// Runs routines in order, on the matrices that it selects.
///
/// # Safety
/// Its unsafe methods check nothing. Their regions must be in the processor's memory, hold the same
/// number of matrices, and have the types and shapes that the routine takes. A region that is
/// written must be given for writing, and overlap neither itself nor another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Queue<'a> {
    pub processor: &'a Processor,
    pub precision: Precision,
    /// If given, a `u32` per matrix, which is skipped unless that is zero.
    pub skip: Region<'a>,
}

impl<'a> Queue<'a> {
    pub fn new(processor: &'a Processor, precision: Precision) -> Self {
        Self { processor, precision, skip: Region::none() }
    }

    /// The CPU's instruction set, if that is the processor.
    pub fn level(self) -> Option<SimdLevel> {
        match self.processor {
            &Processor::Cpu(level) => Some(level),
            #[cfg(feature = "cuda")]
            Processor::Gpu(..) => None,
        }
    }

    /// # Safety
    /// See [`Queue`].
    pub unsafe fn run<const N: usize>(
        self,
        routine: impl Compiled<N>,
        operands: [Region<'_>; N],
    ) -> Result<()> {
        if routine.items(operands.map(|operand| operand.geometry)).total() == 0 {
            return Ok(());
        }
        match self.processor {
            // SAFETY: the caller vouches for the operands.
            &Processor::Cpu(level) => unsafe { routine.run(level, self, operands) },
            #[cfg(feature = "cuda")]
            // SAFETY: as above.
            Processor::Gpu(stream, kernels) => unsafe {
                kernels.run(stream, self, routine, operands)?
            },
        }
        Ok(())
    }
}
