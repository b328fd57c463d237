//! Launches the kernels of the dense routines: the one place that knows their parameters.

mod memory;

pub(crate) use memory::argument;

use crate::Result;
use crate::blas::{Queue, Region};
use crate::cuda::driver::{Argument, Device, Kernel, Launch, Stream};
use crate::precision::Precision;
use batchmat_kernels::geometry::{fourier, gemm};
use batchmat_math::blas::fourier::{Pass, Reversal, Roots};
use batchmat_math::blas::{Call, Geometry, Product, Routine};
use std::sync::{Mutex, PoisonError};

/// The threads of a block that takes a routine's items.
const THREADS: usize = 128;
/// Beyond this many blocks per multiprocessor, each block takes several turns.
const BLOCKS_PER_MULTIPROCESSOR: usize = 32;
/// The call and the words to skip by come before the operands.
const LEADING_PARAMETERS: usize = 2;
/// The driver reads only as many parameters as a kernel has.
const MOST_PARAMETERS: usize = 8;

/// The kernels on one device, each loaded on first use.
#[derive(Debug)]
pub(crate) struct Kernels {
    device: Device,
    loaded: Mutex<Vec<(&'static str, Precision, Kernel)>>,
}

impl Kernels {
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), loaded: Mutex::default() }
    }

    /// The kernel of the routine called `name`.
    pub fn load(&self, name: &'static str, precision: Precision) -> Result<Kernel> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., kernel)) = loaded.iter().find(|it| (it.0, it.1) == (name, precision)) {
            return Ok(kernel.clone());
        }
        let bits = 8 * precision.bytes();
        let kernel = Kernel::built_in(&self.device, &format!("blas_{name}_f{bits}"))?;
        loaded.push((name, precision, kernel.clone()));
        Ok(kernel)
    }

    /// Queues a routine that has items.
    ///
    /// # Safety
    /// See [`Queue`].
    pub unsafe fn run<R: Routine<N>, const N: usize>(
        &self,
        stream: &Stream,
        queue: Queue<'_>,
        routine: R,
        operands: [Region<'_>; N],
    ) -> Result<()> {
        let items = routine.items(operands.map(|operand| operand.geometry));
        let launch = self.grid(items.total().div_ceil(THREADS / items.lanes), THREADS, 0);
        // SAFETY: the routine names the kernel that takes it.
        unsafe { self.launch(R::NAME, stream, queue, launch, routine, operands) }
    }

    /// Queues a product whose result has entries.
    ///
    /// # Safety
    /// See [`Queue`].
    pub unsafe fn tiled_product(
        &self,
        stream: &Stream,
        queue: Queue<'_>,
        product: Product,
        operands: [Region<'_>; 3],
    ) -> Result<()> {
        let Geometry { count, rows, columns, .. } = operands[2].geometry;
        let tiles = count * rows.div_ceil(gemm::TILE) * columns.div_ceil(gemm::TILE);
        let launch = self.grid(tiles, gemm::THREADS, gemm::SHARED_LEN * queue.precision.bytes());
        // SAFETY: these are the kernel's parameters and its launch.
        unsafe { self.launch("tiled_product", stream, queue, launch, product, operands) }
    }

    /// Queues the transform of rows whose length is a power of two. `y` may be `x`.
    ///
    /// # Safety
    /// See [`Queue`]. There are entries, and the queue selects every matrix.
    pub unsafe fn radix2(
        &self,
        stream: &Stream,
        queue: Queue<'_>,
        roots: Roots,
        [mut x, y]: [Region<'_>; 2],
    ) -> Result<()> {
        let Geometry { count, rows, columns, .. } = y.geometry;
        let (bits, tiles) =
            (columns.ilog2(), (count * rows * columns).div_ceil(1 << fourier::TILE_BITS));
        let shared_bytes = fourier::SHARED_LEN * queue.precision.bytes();
        let launch = self.grid(tiles, fourier::THREADS, shared_bytes);
        // SAFETY: each step has its kernel's parameters, and leaves `y` as the next needs it.
        unsafe {
            if bits > fourier::TILE_BITS {
                queue.run(Reversal { bits }, [x, y])?;
                x = y;
            }
            self.launch("fourier_tiles", stream, queue, launch, roots, [x, y])?;
            (fourier::TILE_BITS..bits).try_for_each(|level| queue.run(Pass { roots, level }, [y]))
        }
    }

    fn grid(&self, blocks: usize, threads: usize, shared_bytes: usize) -> Launch {
        let blocks = blocks.min(self.device.multiprocessors() * BLOCKS_PER_MULTIPROCESSOR);
        Launch { shared_bytes: shared_bytes as u32, ..Launch::new(blocks as u32, threads as u32) }
    }

    /// # Safety
    /// The kernel called `name` takes a `Call<R, N>`, these operands and this launch.
    unsafe fn launch<R: Copy, const N: usize>(
        &self,
        name: &'static str,
        stream: &Stream,
        queue: Queue<'_>,
        launch: Launch,
        routine: R,
        operands: [Region<'_>; N],
    ) -> Result<()> {
        const { assert!(LEADING_PARAMETERS + N <= MOST_PARAMETERS) };
        let geometries = operands.map(|operand| operand.geometry);
        let call = Call { geometries, skip_stride: queue.skip.geometry.batch_stride, routine };
        let mut arguments = [Argument::null(); MOST_PARAMETERS];
        let (leading, rest) = arguments.split_at_mut(LEADING_PARAMETERS);
        leading.copy_from_slice(&[Argument::value(&call), argument(queue.skip)]);
        rest[..N].copy_from_slice(&operands.map(argument));
        // SAFETY: the caller vouches for the kernel.
        unsafe { self.load(name, queue.precision)?.launch(stream, launch, arguments) }
    }
}
