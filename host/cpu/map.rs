//! A user's function, with an item in each SIMD lane.

use super::lanes::report_lanes;
use super::{Cpu, divide};
use crate::Real;
use crate::bound::HostItems;
use crate::map_job::MapJob;
use crate::simd::float_mode::DefaultFloatMode;
use crate::simd::level::for_vector;
use crate::simd::records::{fetching, load_any, load_whole, splat, store_any, store_whole};
use crate::simd::vector::{MAX_LEN, Vector, with_features};
use batchmat_math::map::{self, MOST_OPERANDS, Map};
use batchmat_math::{Mask, for_each_operand};
use rayon::iter::ParallelIterator;
use std::time::{Duration, Instant};

/// The work that is worth handing to another thread.
const GRAIN: Duration = Duration::from_micros(50);

/// The numbers of an item beyond which lanes outgrow the cache.
const MOST_IN_LANES: usize = 4096;

/// The bytes of a main thread's stack.
const PLAIN_STACK: usize = 8 << 20;

/// Does a job on the calling thread. It is safe to call if the CPU has the kernel's vectors, and the
/// job is the function's.
type Kernel = unsafe fn(&mut MapJob<'_>);

impl Cpu {
    /// # Safety
    /// The job has the records of `F`, and an operand for each.
    pub unsafe fn map<T: Real, F: Map>(&self, job: MapJob<'_>) {
        let kernel: Kernel = if const { starts(F::RECORDS)[MOST_OPERANDS] > MOST_IN_LANES } {
            kernel::<T, F>
        } else {
            for_vector!(kernel<F>, self.level, of T)
        };
        // SAFETY: this CPU supports `self.level`, and the caller vouches for the job.
        unsafe { self.divide_map(job, kernel) }
    }

    /// # Safety
    /// The `kernel` may be called on the job.
    unsafe fn divide_map(&self, mut job: MapJob<'_>, kernel: Kernel) {
        let work = |mut job: MapJob<'_>| {
            let _mode = DefaultFloatMode::enter();
            // SAFETY: the caller's promise.
            unsafe { kernel(&mut job) }
        };
        if self.threads == 1 || job.count() <= 2 * MAX_LEN {
            return work(job);
        }
        // Nothing else tells what the function costs.
        let start = Instant::now();
        work(job.take(MAX_LEN));
        let grain =
            MAX_LEN * (GRAIN.as_nanos() / start.elapsed().as_nanos().max(1)).max(1) as usize;
        if job.count() < 2 * grain {
            return work(job);
        }
        self.in_pool(|| divide::parts(job, MAX_LEN, |job| job.count() >= 2 * grain).for_each(work))
    }
}

/// # Safety
/// As for any [`Kernel`].
unsafe fn kernel<V: Vector, F: Map>(job: &mut MapJob<'_>) {
    let starts = const { starts(F::RECORDS) };
    let total = starts[MOST_OPERANDS];
    let mut lanes = bytemuck::zeroed_vec::<V>(total);
    for (o, operand) in job.operands.iter().enumerate() {
        if !operand.is_shared || starts[o] == starts[o + 1] {
            continue;
        }
        splat(bytemuck::cast_slice(operand.memory.bytes()), &mut lanes[starts[o]..]);
    }
    let stack = const { stack_bytes::<V>(F::RECORDS) };
    stacker::maybe_grow(stack, stack + PLAIN_STACK, || {
        // SAFETY: the caller's promise.
        unsafe { with_features!(V, run_packs::<V, F>(job, &mut lanes[..total])) }
    })
}

/// The stack that a function may need for its own values: many matrices with a row and a column
/// for each number of an operand, but no more than a plain call could have in each lane.
const fn stack_bytes<V: Vector>(records: &[map::Record]) -> usize {
    let (mut longest, mut o) = (0, 0);
    while o < records.len() {
        longest = if records[o].len > longest { records[o].len } else { longest };
        o += 1;
    }
    let bytes = longest.saturating_mul(longest).saturating_mul(16 * size_of::<V::Scalar>());
    V::LEN * if bytes < PLAIN_STACK { bytes } else { PLAIN_STACK }
}

/// Where the lanes of each operand start, and then where the last ones end.
const fn starts(records: &[map::Record]) -> [usize; MOST_OPERANDS + 1] {
    let (mut starts, mut o) = ([0; _], 0);
    while o < MOST_OPERANDS {
        starts[o + 1] = starts[o] + map::Record::at(records, o).len;
        o += 1;
    }
    starts
}

/// # Safety
/// The job is that of `F`, and `lanes` has room for all its records.
#[inline(always)]
unsafe fn run_packs<V: Vector, F: Map>(job: &mut MapJob<'_>, lanes: &mut [V]) {
    let starts = const { starts(F::RECORDS) };
    for first in (0..job.count()).step_by(V::LEN) {
        let live = V::LEN.min(job.count() - first);
        for_each_operand!(F::RECORDS, |o, record| {
            if record.is_read && record.len > 0 && !job.operands[o].is_shared {
                let items =
                    &bytemuck::cast_slice(job.operands[o].memory.bytes())[first * record.len..];
                let lanes = &mut lanes[starts[o]..][..record.len];
                if live == V::LEN {
                    load_whole(items, lanes, fetching::<V>(items.as_ptr(), record.len))
                } else {
                    load_any(items, live, lanes)
                }
            }
        });
        let (base, mut records) = (lanes.as_mut_ptr(), [std::ptr::null_mut(); MOST_OPERANDS]);
        for o in 0..MOST_OPERANDS {
            records[o] = base.wrapping_add(starts[o]);
        }
        // SAFETY: the records are apart, and each has its length.
        let outcome = unsafe { map::run::<F, V>(&records, job.limit) };
        for_each_operand!(F::RECORDS, |o, record| {
            if record.is_written
                && record.len > 0
                && let HostItems::Written(items) = &mut job.operands[o].memory
            {
                let items = &mut bytemuck::cast_slice_mut(items)[first * record.len..];
                let lanes = &lanes[starts[o]..][..record.len];
                if live == V::LEN {
                    let fetch = fetching::<V>(items.as_ptr(), record.len);
                    store_whole(
                        items,
                        lanes,
                        #[inline(always)]
                        |start| {
                            if !record.is_read {
                                fetch(start)
                            }
                        },
                    )
                } else {
                    store_any(items, live, lanes)
                }
            }
        });
        if (!outcome.is_ok()).any() || !job.errors.is_empty() {
            report_lanes(
                (job.statuses, job.errors),
                first,
                &outcome.code.lanes()[..live],
                outcome.error.lanes(),
            );
        }
    }
}
