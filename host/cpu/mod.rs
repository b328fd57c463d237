//! The CPU back end: SIMD chosen at run time, and threads across chunks of the batch.

/// Defines [`Kernel`]s, whose bodies run with the instruction set of their vector type `V`.
macro_rules! kernel {
    ($(fn $name:ident<V $(, const $size:ident: usize)*>($job:ident) $body:block)*) => {$(
        unsafe fn $name<V: Vector $(, const $size: usize)*>(job: &mut Job<'_>) -> crate::Result<()> {
            #[inline(always)]
            fn body<V: Vector $(, const $size: usize)*>($job: &mut Job<'_>) $body

            // SAFETY: the caller has checked the CPU.
            unsafe { crate::simd::vector::with_features!(V, body::<V $(, $size)*>(job)) };
            Ok(())
        }
    )*};
}

mod blas2;
mod careful;
mod choice;
mod columns;
mod divide;
mod field;
mod indefinite;
mod lanes;
mod large;
mod map;
mod mixed;
mod probe;
mod product;
mod reorder;
mod scope;
mod sides;
mod sweep;
mod twins;

pub use blas2::Blas2;
pub use choice::{FieldKernels, Kernels};
pub use scope::{AnySide, CHOLESKY, Exactly, INVERSE, LDLT, LU, PRODUCT, Side};

use crate::job::Job;
use crate::simd::float_mode::DefaultFloatMode;
use crate::simd::level::SimdLevel;
use crate::task::Task;
use crate::{Error, Result, Strategy};
use rayon::iter::ParallelIterator;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The memory traffic below which a job is not worth dividing among threads.
const GRAIN_BYTES: usize = 256 << 10;
/// The most small matrices that must stay together: a tile of a structure of arrays.
const WIDEST_PACK: usize = batchmat_math::operand::SOA_TILE;

/// Unless there are more cores. Idle threads search each other for work, at a cost that grows with their square.
const MOST_THREADS: usize = 64;

const HUGE_RECORD_BYTES: usize = 4 << 20;

/// Does a job on the calling thread. It is safe to call if the CPU has the kernel's vectors.
type Kernel = unsafe fn(&mut Job<'_>) -> Result<()>;

/// The real kernels of a call.
#[derive(Clone, Copy)]
struct Choice {
    /// That for so many matrices, and whether it takes column-major ones too.
    fast: fn(SimdLevel, Task, usize) -> (Kernel, bool),
    careful: fn(SimdLevel) -> Kernel,
}

#[derive(Debug, Default)]
pub(crate) struct Cpu {
    /// Always one that this CPU supports.
    level: SimdLevel,
    /// 0 shares rayon's pool, 1 stays on the calling thread, and more have their own `pool`.
    threads: usize,
    pool: Option<ThreadPool>,
    /// It is there if the engine has that strategy.
    blas2: Option<Blas2>,
}

impl Cpu {
    pub fn new(level: SimdLevel, threads: usize, blas2: Option<Blas2>) -> Result<Self> {
        if !level.is_supported() {
            return Err(Error::Simd(level));
        }
        let threads = match threads {
            ..=MOST_THREADS => threads,
            _ => threads
                .min(std::thread::available_parallelism().map_or(0, usize::from).max(MOST_THREADS)),
        };
        let pool = (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build());
        let pool = pool.transpose().map_err(|error| Error::Threads(error.to_string()))?;
        Ok(Self { level, threads, pool, blas2 })
    }

    pub fn level(&self) -> SimdLevel {
        self.level
    }

    pub fn threads(&self) -> usize {
        if self.threads == 0 { rayon::current_num_threads() } else { self.threads }
    }

    #[inline]
    fn run(&self, mut job: Job<'_>, mut choice: Choice) -> Result<()> {
        if job.task.strategy == Strategy::Blas2 {
            choice.fast = self.blas2.expect("the builder brings it with the strategy").0;
        }
        if job.bytes() < GRAIN_BYTES {
            // SAFETY: this CPU supports `self.level`.
            unsafe {
                work(
                    (self.level, choice),
                    (choice.fast)(self.level, job.task, job.count()),
                    &mut job,
                )
            }
        } else {
            self.run_large(job, choice)
        }
    }

    fn run_large(&self, mut job: Job<'_>, choice: Choice) -> Result<()> {
        let is_wide = job.task.is_large() || sides::suits(job.task, job.count());
        // Empty lanes take memory too, which must not multiply that of a few huge records.
        let sparse =
            !is_wide && job.count() < granule(&job) && job.bytes_per_matrix() > HUGE_RECORD_BYTES;
        let level = if sparse { SimdLevel::Scalar } else { self.level };
        let kernel = (choice.fast)(level, job.task, job.count());
        job.task.has_threads =
            is_wide && self.threads != 1 && job.count() < 2 * granule(&job) * self.threads();
        // SAFETY: this CPU supports `self.level`.
        let work = |mut job: Job<'_>| unsafe { work((self.level, choice), kernel, &mut job) };
        if self.threads == 1 || !is_divisible(&job) && !job.task.has_threads {
            return work(job);
        }
        let granule = granule(&job);
        self.in_pool(|| divide::parts(job, granule, is_divisible).try_for_each(work))
    }

    /// Gives the parallel iterators in `work` this CPU's threads.
    fn in_pool<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// Does a job on the calling thread.
///
/// # Safety
/// The CPU has the kernel's vectors, and supports `level`.
#[inline]
unsafe fn work(
    (level, choice): (SimdLevel, Choice),
    (kernel, takes_columns): (Kernel, bool),
    job: &mut Job<'_>,
) -> Result<()> {
    // SAFETY: the caller has checked the CPU.
    let kernel = |job: &mut Job<'_>| unsafe { kernel(job) };
    let _mode = DefaultFloatMode::enter();
    if takes_columns || job.by_columns == [false; _] {
        kernel(job)?;
    } else {
        reorder::by_rows(granule(job), job.reborrow(), kernel)?;
        job.note_doubtful(0..job.count());
    }
    // SAFETY: as above.
    if job.doubtful.is_empty() { Ok(()) } else { unsafe { (choice.careful)(level)(job) } }
}

/// Jobs divide at multiples of this many matrices, so that only the last has a partial pack.
fn granule(job: &Job<'_>) -> usize {
    if job.task.is_large() { 1 } else { WIDEST_PACK }
}

fn is_divisible(job: &Job<'_>) -> bool {
    job.count() >= 2 * granule(job) && job.bytes() >= GRAIN_BYTES
}
