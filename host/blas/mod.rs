//! Batched dense routines in the manner of BLAS and LAPACK, on the CPU or on a GPU stream.
//!
//! A [`Blas`] runs them on [`View`]s, and each call serves every matrix of the batch:
//!
//! ```
//! use batchmat::blas::{Blas, Layout, View};
//!
//! let (a, mut c) = ([1.0, 2.0, 3.0, 4.0], [0.0; 4]);
//! let layout = Layout::row_major(1, 2, 2);
//! let a = View::new(&a, layout)?;
//! Blas::cpu().gemm(1.0, &a, &a.transposed(), 0.0, &mut View::new_mut(&mut c, layout)?)?;
//! assert_eq!(c, [5.0, 11.0, 11.0, 25.0]);
//! # Ok::<(), batchmat::Error>(())
//! ```
//!
//! These routines neither scale their input nor give statuses. Nothing outside a view is read or
//! written, and shapes are checked before anything is.

pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod entrywise;
mod factor;
mod fourier;
mod layout;
mod product;
mod queue;
mod region;
mod triangular;
mod view;

pub use batchmat_math::blas::fourier::Direction;
pub use batchmat_math::blas::{Diagonal, Triangle};
pub use entrywise::Scalar;
pub use fourier::Along;
pub use layout::Layout;
pub use num_complex::Complex;
pub use view::{Exclusive, Memory, Shared, View, ViewMut};

pub(crate) use queue::{Processor, Queue};
pub(crate) use region::{Place, Region};

#[cfg(feature = "cuda")]
use crate::cuda::driver::Stream;
use crate::precision::Precision;
use crate::{Error, Real, Result, SimdLevel};

/// Where the routines run: on the CPU, with views of host memory, or on a stream, with views of
/// device memory.
#[derive(Debug)]
pub struct Blas(Processor);

impl Blas {
    /// Works on the CPU. A large batch is divided among the threads of rayon's current pool.
    pub fn cpu() -> Self {
        Self(Processor::Cpu(SimdLevel::default()))
    }

    /// Queues work on `stream`. A kernel is loaded on first use; after that a call neither waits
    /// nor allocates.
    #[cfg(feature = "cuda")]
    pub fn cuda(stream: &Stream) -> Self {
        Self(Processor::Gpu(stream.clone(), cuda::Kernels::new(stream.device()).into()))
    }

    /// Has `work` run on `regions`, which hold the same number of matrices, or on parts of them.
    fn run<const N: usize>(
        &self,
        precision: Precision,
        regions: [Region<'_>; N],
        work: &(dyn Fn(Queue<'_>, [Region<'_>; N]) -> Result<()> + Sync),
    ) -> Result<()> {
        let on_cpu = matches!(self.0, Processor::Cpu(_));
        let is_at_hand = |region: &Region<'_>| {
            region.is_none() || matches!(region.place, Place::Host(..)) == on_cpu
        };
        if !regions.iter().all(is_at_hand) {
            return Err(Error::WrongMemory);
        }
        let work = |regions: &[Region<'_>]| {
            work(Queue::new(&self.0, precision), std::array::from_fn(|i| regions[i]))
        };
        match &self.0 {
            Processor::Cpu(_) => cpu::in_parts(&regions, &work),
            #[cfg(feature = "cuda")]
            Processor::Gpu(stream, _) => {
                for region in regions {
                    cuda::argument(region).expect_on(stream.device())?;
                }
                work(&regions)
            }
        }
    }

    /// [`Blas::run`] for one routine.
    ///
    /// # Safety
    /// The regions are as [`Queue`] asks, but may be in any memory.
    unsafe fn run_one<T: Real, const N: usize>(
        &self,
        routine: impl cpu::Compiled<N> + Sync,
        regions: [Region<'_>; N],
    ) -> Result<()> {
        // SAFETY: `run` checks the memory, and the caller vouches for the rest.
        self.run(Precision::of::<T>(), regions, &|queue, part| unsafe { queue.run(routine, part) })
    }
}
