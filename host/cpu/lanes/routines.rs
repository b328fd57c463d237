//! Solves, determinants, symmetric inverses and products, one matrix per lane.

use super::group::Group;
use super::layout::Prefetching;
use crate::cpu::Kernel;
use crate::job::Job;
use crate::simd::prefetch::Ahead;
use crate::simd::vector::Vector;
use batchmat_math::layout::{Lanewise, Layout};
use batchmat_math::recipe::{MEDIUM, SMALL};
use batchmat_math::routine::{Family, Records, Routine, run_lu, run_product, run_symmetric};
use std::array::{from_mut, from_ref};

/// The capacity for every n without a kernel of its own. It is odd, so that the entries of a
/// column fall in different cache sets.
const CLASS: usize = MEDIUM + 1;

pub fn routine_kernel<V: Vector>(routine: Routine) -> Kernel {
    macro_rules! sized {
        ($kernel:ident) => {
            // Without vectors, exact sizes are not worth their build time.
            if const { V::LEN == 1 } {
                $kernel::<V, CLASS>
            } else {
                match routine.n {
                    1 => $kernel::<V, 1>,
                    2 => $kernel::<V, 2>,
                    3 => $kernel::<V, 3>,
                    4 => $kernel::<V, 4>,
                    5 => $kernel::<V, 5>,
                    6 => $kernel::<V, 6>,
                    7 => $kernel::<V, 7>,
                    8 => $kernel::<V, 8>,
                    _ => $kernel::<V, CLASS>,
                }
            }
        };
    }
    match routine.family() {
        Family::Lu => sized!(lu),
        Family::Symmetric => sized!(symmetric),
        Family::Product => product::<V>,
    }
}

/// Runs `$run` on each group of the job, with `$scratch` beside the records.
macro_rules! for_each_group {
    ($job:ident, $capacity:ident, $family:expr, $run:ident, |$lanewise:ident| $scratch:expr) => {{
        let routine = $job.task.routine();
        let $lanewise = Lanewise::<V, $capacity>::new(routine.n as usize);
        let (n, mut scratch, mut buffers) = ($lanewise.n(), $scratch, Buffers::<V>::new(routine));
        for group in Group::<V>::all($job.count()) {
            let layout =
                Prefetching::<V, $capacity>::new(n, buffers.ahead(group, $job, $family, n));
            let records = buffers.load::<$capacity>(group, $job);
            let verdict = $run(layout, &mut scratch, routine, records);
            buffers.store::<$capacity>(group, $job);
            group.report($job, verdict);
        }
    }};
}

kernel! {
    fn lu<V, const N: usize>(job) {
        for_each_group!(job, N, Family::Lu, run_lu, |lanewise| lanewise.workspace())
    }

    fn symmetric<V, const N: usize>(job) {
        for_each_group!(job, N, Family::Symmetric, run_symmetric, |lanewise| lanewise.workspace())
    }

    fn product<V>(job) {
        for_each_group!(job, CLASS, Family::Product, run_product, |lanewise| [V::of(0.0); CLASS])
    }
}

/// A group's records, transposed into lanes.
struct Buffers<V> {
    first: Vec<V>,
    second: Vec<V>,
    output: Vec<V>,
}

impl<V: Vector> Buffers<V> {
    fn new(routine: Routine) -> Self {
        let [first, second, output] = routine.record_lens().map(bytemuck::zeroed_vec);
        Self { first, second, output }
    }

    /// The two largest arrays of the family.
    #[inline(always)]
    fn ahead(&self, group: Group<V>, job: &mut Job<'_>, family: Family, n: usize) -> [Ahead; 2] {
        let first = group.ahead(job.first(), [self.first.len(), n * n], n);
        let other = match family {
            Family::Lu if self.second.is_empty() => {
                group.ahead(job.output(), [self.output.len(), n], n)
            }
            Family::Lu => group.ahead(job.second(), [self.second.len(), n], n),
            Family::Symmetric => group.ahead(job.output(), [self.output.len(), n * n], n),
            Family::Product => group.ahead(job.second(), [self.second.len(), n * n], n),
        };
        [first, other]
    }

    #[inline(always)]
    fn load<const N: usize>(&mut self, group: Group<V>, job: &Job<'_>) -> Records<'_, [V], [V]> {
        if const { N <= SMALL } && self.first.len() == N * N {
            let rows = self.first.as_chunks_mut().0;
            group.load::<N, N>(job.first(), rows.first_chunk_mut().expect("N rows"));
        } else {
            group.load_any(job.first(), &mut self.first);
        }
        match self.second.as_chunks_mut::<N>() {
            ([], []) => {}
            ([vector], []) if const { N <= SMALL } => group.load(job.second(), from_mut(vector)),
            _ => group.load_any(job.second(), &mut self.second),
        }
        Records { first: &self.first, second: &self.second, output: &mut self.output }
    }

    #[inline(always)]
    fn store<const N: usize>(&self, group: Group<V>, job: &mut Job<'_>) {
        match self.output.as_chunks::<N>() {
            _ if self.output.len() == 1 => group.store(job.output(), &[[self.output[0]]]),
            ([vector], []) if const { N <= SMALL } => group.store(job.output(), from_ref(vector)),
            _ => group.store_any(job.output(), &self.output),
        }
    }
}
