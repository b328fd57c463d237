//! Decompositions, least squares and complex operations, with a matrix in each SIMD lane.

use super::lanes::report_lanes;
use super::scope::{Side, may_be};
use super::{Cpu, divide};
use crate::bound::HostItems;
use crate::field_job::FieldJob;
use crate::precision::Element;
use crate::simd::float_mode::DefaultFloatMode;
use crate::simd::level::{SimdLevel, for_vector};
use crate::simd::records::{load_any, splat, store_any};
use crate::simd::vector::{MAX_LEN, Vector, with_features};
use crate::{Complex, Field, Real, Result, Status, memory};
use batchmat_math::field::{Algorithm, Largest, Room, careful};
use batchmat_math::operand::{INPUTS, List, OUTPUT};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::Line;
use batchmat_math::{Mask, field};
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::iter::ParallelIterator;
use std::marker::PhantomData;

const LARGEST_FIXED: Largest =
    Largest { inverse: 4, definite_solve: 4, jacobi: 3, least_squares: 0, real_bytes: 0 };
/// The multiply-adds, roughly, that are worth handing to another thread.
const GRAIN: usize = 1 << 18;
/// The numbers of a matrix beyond which a few are not worth lanes, and beyond which no batch is.
const MOST_IN_SPARSE_LANES: usize = 1 << 10;
const MOST_IN_LANES: usize = 1 << 18;

/// Does the fast path of a job. It is safe to call if the CPU has the kernel's vectors, and the job is its class's.
type Kernel = unsafe fn(&mut FieldJob<'_>) -> Result<()>;

/// What a kernel is compiled for.
trait Class {
    const IS_COMPLEX: bool;
    fn run<V: Vector, E: batchmat_math::Entry<Part = V>>(
        problem: field::Problem,
        records: List<Line<V>>,
        room: Room<V>,
    ) -> Outcome<V>;
}

/// The elements, the algorithm, and the constant size or 0.
struct Compiled<T, const ALGORITHM: usize, const N: usize>(PhantomData<T>);

impl<T: Field, const ALGORITHM: usize, const N: usize> Class for Compiled<T, ALGORITHM, N> {
    const IS_COMPLEX: bool = T::PARTS > 1;

    #[inline(always)]
    fn run<V: Vector, E: batchmat_math::Entry<Part = V>>(
        problem: field::Problem,
        records: List<Line<V>>,
        room: Room<V>,
    ) -> Outcome<V> {
        problem.run_compiled::<V, E, ALGORITHM, N>(records, room)
    }
}

impl Cpu {
    pub(super) fn run_field<T: Field, const ALGORITHM: usize, S: Side>(
        &self,
        job: FieldJob<'_>,
    ) -> Result<()> {
        let (problem, algorithm) = (job.problem, Algorithm::ALL[ALGORITHM]);
        assert!(problem.kind.algorithm() == algorithm && job.element == Element::of::<T>());
        if job.count() == 0 {
            return Ok(());
        }
        let numbers =
            problem.record_lens(T::PARTS).iter().sum::<usize>() + problem.room_len() * T::PARTS;
        let is_alone = numbers > if job.count() < 4 { MOST_IN_SPARSE_LANES } else { MOST_IN_LANES };
        let (level, granule) =
            if is_alone { (SimdLevel::Scalar, 1) } else { (self.level, MAX_LEN) };
        let fast = match problem.fixed_size(T::PARTS, LARGEST_FIXED) {
            2 => kernel_at::<T, ALGORITHM, 2, S>(level),
            3 => kernel_at::<T, ALGORITHM, 3, S>(level),
            4 => kernel_at::<T, ALGORITHM, 4, S>(level),
            _ => kernel_at::<T, ALGORITHM, 0, S>(level),
        };
        let grain =
            (GRAIN / numbers.saturating_mul(problem.steps())).max(1).next_multiple_of(granule);
        let careful = if const { Algorithm::ALL[ALGORITHM].may_doubt() } {
            problem.kind.may_doubt().then_some(settle::<T> as Kernel)
        } else {
            None
        };
        // SAFETY: this CPU supports its level, and the kernels are the job's.
        unsafe { self.divide_field(job, (fast, careful), [grain, granule]) }
    }

    /// # Safety
    /// The kernels may be called on the job.
    unsafe fn divide_field(
        &self,
        job: FieldJob<'_>,
        (fast, careful): (Kernel, Option<Kernel>),
        [grain, granule]: [usize; 2],
    ) -> Result<()> {
        let work = |mut job: FieldJob<'_>| {
            let _mode = DefaultFloatMode::enter();
            // SAFETY: the caller's promise.
            unsafe { fast(&mut job)? };
            match careful.filter(|_| job.items.statuses.contains(&Status::IllConditioned)) {
                // SAFETY: as above.
                Some(careful) => unsafe { careful(&mut job) },
                None => Ok(()),
            }
        };
        if self.threads == 1 || job.count() < 2 * grain {
            return work(job);
        }
        self.in_pool(|| {
            divide::parts(job, granule, |job| job.count() >= 2 * grain).try_for_each(work)
        })
    }
}

fn kernel_at<T: Field, const ALGORITHM: usize, const N: usize, S: Side>(
    level: SimdLevel,
) -> Kernel {
    if const {
        let algorithm = Algorithm::ALL[ALGORITHM];
        let is_fixed = S::N > 0
            && !matches!(algorithm, Algorithm::Definite)
            && algorithm.is_compiled(T::PARTS, S::N, LARGEST_FIXED);
        algorithm.is_compiled(T::PARTS, N, LARGEST_FIXED)
            && if N == 0 { !is_fixed } else { may_be::<S>(N..=N) }
    } {
        for_vector!(kernel<Compiled<T, ALGORITHM, N>>, level, of T::Part)
    } else {
        unreachable!("the problem is outside its scope")
    }
}

/// # Safety
/// As for any [`Kernel`].
unsafe fn kernel<V: Vector, C: Class>(job: &mut FieldJob<'_>) -> Result<()> {
    let mut pack = Pack::<V>::new(job)?;
    // SAFETY: the caller's promise.
    unsafe { with_features!(V, run_packs::<V, C>(job, &mut pack)) };
    Ok(())
}

#[inline(always)]
fn run_packs<V: Vector, C: Class>(job: &mut FieldJob<'_>, pack: &mut Pack<V>) {
    let problem = job.problem;
    for first in (0..job.count()).step_by(V::LEN) {
        let (records, room) = pack.load(job, first);
        let outcome = if const { C::IS_COMPLEX } {
            C::run::<V, Complex<V>>(problem, records, room)
        } else {
            C::run::<V, V>(problem, records, room)
        };
        let live = pack.store(job, first);
        if (!outcome.is_ok()).any() || !job.items.errors.is_empty() {
            report_lanes(
                (job.items.statuses, job.items.errors),
                first,
                &outcome.code.lanes()[..live],
                outcome.error.lanes(),
            );
        }
    }
}

/// The records of a matrix in each lane, and then their room.
struct Pack<V> {
    lanes: Vec<V>,
    lens: List<usize>,
    starts: List<usize>,
    room: usize,
}

impl<V: Vector> Pack<V> {
    /// One that has the job's shared inputs.
    fn new(job: &FieldJob<'_>) -> Result<Self> {
        let (problem, parts) = (job.problem, job.element.parts);
        let (lens, mut starts, mut room) = (problem.record_lens(parts), [0; _], 0);
        for o in 0..if problem.kind.replaces_input() { INPUTS } else { OUTPUT + 1 } {
            (starts[o], room) = (room, room + lens[o]);
        }
        let mut lanes = memory::zeroed::<V>(room + problem.room_len() * parts)?;
        for o in (0..INPUTS).filter(|&o| problem.shared[o]) {
            splat(cast_slice(job.records(o)), &mut lanes[starts[o]..][..lens[o]]);
        }
        Ok(Self { lanes, lens, starts, room })
    }

    /// Takes the inputs from matrix `first` on.
    #[inline(never)]
    fn load(&mut self, job: &FieldJob<'_>, first: usize) -> (List<Line<V>>, Room<V>) {
        for o in (0..INPUTS)
            .filter(|&o| self.lens[o] > 0 && !job.problem.kind.writes(o) && !job.problem.shared[o])
        {
            let records = &cast_slice(job.records(o))[first * self.lens[o]..];
            load_any(
                records,
                V::LEN.min(job.count() - first),
                &mut self.lanes[self.starts[o]..][..self.lens[o]],
            );
        }
        // SAFETY: the lanes have the problem's records and its room.
        let lanes = unsafe { Line::new(self.lanes.as_mut_ptr()) };
        (self.starts.map(|start| lanes.from(start)), Room(lanes.from(self.room)))
    }

    /// Gives the job the outputs, and returns their number.
    #[inline(never)]
    fn store(&self, job: &mut FieldJob<'_>, first: usize) -> usize {
        let live = V::LEN.min(job.count() - first);
        for (o, operand) in job.items.operands.iter_mut().enumerate() {
            if let HostItems::Written(records) = &mut operand.memory {
                let records = &mut cast_slice_mut(records)[first * self.lens[o]..];
                store_any(records, live, &self.lanes[self.starts[o]..][..self.lens[o]]);
            }
        }
        live
    }
}

/// Takes the doubtful matrices through the careful path, where they lie.
///
/// # Safety
/// The job's elements are `T`.
#[cold]
unsafe fn settle<T: Field>(job: &mut FieldJob<'_>) -> Result<()> {
    let (problem, lens) = (job.problem, job.problem.record_lens(T::PARTS));
    let mut room = memory::zeroed::<f64>(careful::room_len(problem, T::PARTS))?;
    let HostItems::Written(output) = &mut job.items.operands[OUTPUT].memory else { unreachable!() };
    let output = output.as_mut_ptr().cast_const();
    let array = |o: usize| match &job.items.operands[o] {
        input if o < INPUTS && input.item_bytes > 0 => input.memory.bytes().as_ptr(),
        _ => output,
    };
    let arrays: List<*const T::Part> = std::array::from_fn(|o| array(o).cast());
    for (index, status) in job.items.statuses.iter_mut().enumerate() {
        if *status == Status::IllConditioned {
            let start =
                |o: usize| if problem.shared.get(o) == Some(&true) { 0 } else { index * lens[o] };
            // SAFETY: these are the matrix's records, of which the output is written, and its room.
            let outcome = unsafe {
                let records = std::array::from_fn(|o| Line::new(arrays[o].add(start(o))));
                careful::settle_apart::<T>(&problem, &records, room.as_mut_ptr())
            };
            *status = outcome.status();
            if let Some(error) = job.items.errors.get_mut(index) {
                *error = outcome.error.to_f64() as f32;
            }
        }
    }
    Ok(())
}
