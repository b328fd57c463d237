//! Decompositions, least squares and complex operations, with a matrix in each thread.
//!
//! The entry points are named `algorithm_field_type_size`. Size 0 stands for any.

use crate::geometry::field::{Staging, shape};
use crate::intrinsics::hint;
use crate::intrinsics::thread::fresh_rank;
use crate::outcome::report;
use crate::prelude::*;
use crate::stage::{Expected, Form, Stage};
use batchmat_math::field::{Algorithm, Kind, Problem, Room, careful};
use batchmat_math::operand::{INPUTS, List, Source};
use batchmat_math::tile::Line;
use batchmat_math::{Complex, Field, Real, Status};

/// What every kernel here takes. Each array has a record per matrix, or just one if the problem shares it.
#[derive(Clone, Copy)]
struct Batch<T> {
    arrays: List<*mut T>,
    statuses: *mut Status,
    errors: *mut f32,
    count: usize,
    problem: Problem,
}

/// Where a kernel's threads work. With `workers`, so many take the matrices in turn, each where it lies and with a
/// room in `scratch`. Else each block has a span of them, as the `staging` plans.
#[derive(Clone, Copy)]
struct Place {
    workers: usize,
    scratch: *mut u8,
}

macro_rules! for_each_operand {
    (|$o:ident| $body:block) => {{
        {
            let $o = 0;
            $body
        }
        {
            let $o = 1;
            $body
        }
        {
            let $o = 2;
            $body
        }
        {
            let $o = 3;
            $body
        }
    }};
}

impl<T: Real> Batch<T> {
    #[inline(always)]
    fn is_shared(self, o: usize) -> bool {
        o < INPUTS && self.problem.shared[o]
    }

    /// The records of a matrix in global memory.
    #[inline(always)]
    fn records(self, parts: usize, index: usize) -> List<*mut T> {
        let (lens, mut records) = (self.problem.record_lens(parts), self.arrays);
        for_each_operand!(|o| {
            records[o] =
                records[o].wrapping_add(if self.is_shared(o) { 0 } else { index * lens[o] });
        });
        records
    }
}

/// # Safety
/// As for [`Line::new`].
#[inline(always)]
unsafe fn lines<T>([a, b, c, x]: List<*mut T>) -> List<Line<T>> {
    // SAFETY: the caller's promise.
    unsafe { [Line::new(a), Line::new(b), Line::new(c), Line::new(x)] }
}

/// Apart from [`run_staged`], whose addresses are then known to be shared ones, of 32 bits.
///
/// # Safety
/// There is a thread and a room for each worker of the `place`.
#[inline(always)]
unsafe fn run_in_scratch<T: Real, E: Field<Part = T>, const ALGORITHM: usize>(
    batch: Batch<T>,
    Place { workers, scratch }: Place,
) {
    let own = thread::block_idx_x() as usize * shape(0, size_of::<T>()).threads + fresh_rank();
    let room = scratch.cast::<T>().wrapping_add(own * batch.problem.room_len() * E::PARTS);
    for index in
        thread::strided(if own < workers { own } else { batch.count }..batch.count, workers)
    {
        // SAFETY: the room, the outputs and the outcome's places are this thread's.
        unsafe {
            let (records, room) = (lines(batch.records(E::PARTS, index)), Room(Line::new(room)));
            let outcome = batch.problem.run_compiled::<T, E, ALGORITHM, 0>(records, room);
            report(outcome, index, batch.statuses, batch.errors);
        }
    }
}

/// # Safety
/// The launch is that of the `staging`, or of the `place` if that has workers, which needs N = 0.
#[inline(always)]
unsafe fn run<T: Real, E: Field<Part = T>, const ALGORITHM: usize, const N: usize>(
    batch: Batch<T>,
    staging: Staging,
    place: Place,
) {
    let algorithm = Algorithm::ALL[ALGORITHM];
    let planned = #[inline(always)]
    |problem| Staging::new(problem, E::PARTS, shape(N, size_of::<T>()), true);
    let batch = Batch { problem: batch.problem.fixed(algorithm, N), ..batch };
    // SAFETY: the caller's promise. The host has planned the staging in the same way.
    unsafe {
        if const { N == 0 } && place.workers > 0 {
            return run_in_scratch::<T, E, ALGORITHM>(batch, place);
        }
        if const { N > 0 && ALGORITHM == Algorithm::Inverse as usize } {
            return run_staged::<T, E, ALGORITHM, N>(batch, planned(batch.problem));
        }
        // Addresses would be an eighth of a small decomposition, so its default form has code of its own.
        if const { N > 0 && ALGORITHM >= Algorithm::Eigen as usize } {
            let kind = match algorithm {
                Algorithm::Eigen => Kind::Eigen { source: Source::Full, vectors: true },
                _ => Kind::Svd { vectors: true },
            };
            let Problem { by_columns: [a, b, c, _], limit, .. } = batch.problem;
            if batch.problem.kind == kind && !(a | b | c | batch.is_shared(0)) {
                let problem = Problem { limit, ..Problem::new(kind, N, N) };
                return run_staged::<T, E, ALGORITHM, N>(
                    Batch { problem, ..batch },
                    planned(problem),
                );
            }
        }
        run_staged::<T, E, ALGORITHM, N>(batch, staging)
    }
}

/// # Safety
/// The launch is that of the `staging`.
#[inline(always)]
unsafe fn run_staged<T: Real, E: Field<Part = T>, const ALGORITHM: usize, const N: usize>(
    batch: Batch<T>,
    staging: Staging,
) {
    let (shape, problem) = (shape(N, size_of::<T>()), batch.problem);
    let is_square = ALGORITHM != Algorithm::LeastSquares as usize;
    let memory = shared::opaque_shared_mem::<T>();
    let stage = #[inline(always)]
    |o: usize| {
        let mut expected = Expected::any(if is_square { 2 } else { 4 });
        if N > 0 && is_square {
            let len = if problem.kind.is_real(o) { N } else { N * N * E::PARTS };
            expected.forms[0] =
                Some(Form::of(crate::geometry::staged::Slots::new(shape, 0, len, None)));
        }
        Stage { shared: memory, slots: staging.slots[o], expected, shape }
    };
    // Found anew for the stores, as a matrix may leave no room for it.
    let span = || {
        let first = hint::opaque(thread::block_idx_x() as usize) * staging.matrices as usize;
        (first, (batch.count - first).min(staging.matrices as usize) as u32 as usize)
    };
    let start = #[inline(always)]
    |o: usize, first: usize| {
        batch.arrays[o].wrapping_add(first * staging.slots[o].len as usize)
    };

    let (first, matrices) = span();
    for_each_operand!(|o| {
        if o < INPUTS
            && (N == 0 || o == 0 || !is_square && o == 1)
            && !problem.kind.writes(o)
            && staging.slots[o].len > 0
        {
            let (first, matrices) = if batch.is_shared(o) { (0, 1) } else { (first, matrices) };
            // SAFETY: the span is within the batch, and the whole block is here.
            unsafe { stage(o).load(start(o, first), matrices) };
        }
    });
    // SAFETY: the whole block is here.
    unsafe { thread::sync_threads() };

    let rank = fresh_rank();
    if rank < matrices {
        let mut records = [memory; _];
        for_each_operand!(|o| {
            records[o] = stage(o).record(if batch.is_shared(o) { 0 } else { rank })
        });
        let room = (staging.rooms + rank as u32 * staging.room_stride) as usize;
        // SAFETY: the room, the outputs and the outcome's places are this thread's.
        unsafe {
            let (records, room) = (lines(records), Room(Line::new(memory.add(room))));
            let outcome = problem.run_compiled::<T, E, ALGORITHM, N>(records, room);
            report(outcome, span().0 + fresh_rank(), batch.statuses, batch.errors);
        }
    }

    // SAFETY: the whole block is here.
    unsafe { thread::sync_threads() };
    let (first, matrices) = span();
    for_each_operand!(|o| {
        if problem.kind.writes(o) && staging.slots[o].len > 0 {
            // SAFETY: as for the loads.
            unsafe { stage(o).store(start(o, first), matrices) };
        }
    });
}

/// The second launch, which takes the doubtful matrices through the careful path.
///
/// # Safety
/// There is a thread and a careful room for each worker of the `place`.
#[inline(always)]
unsafe fn settle<T: Real, E: Field<Part = T>>(batch: Batch<T>, Place { workers, scratch }: Place) {
    let own =
        thread::block_idx_x() as usize * crate::geometry::field::CAREFUL_THREADS + fresh_rank();
    for index in
        thread::strided(if own < workers { own } else { batch.count }..batch.count, workers)
    {
        // SAFETY: the matrix and the room are this thread's.
        unsafe {
            if *batch.statuses.add(index) == Status::IllConditioned {
                // Hidden, or all that follows from them would be kept in registers throughout the loop.
                let hidden = |size: u32| hint::opaque(size as usize) as u32;
                let (rows, columns) = (hidden(batch.problem.rows), hidden(batch.problem.columns));
                let batch = Batch { problem: Problem { rows, columns, ..batch.problem }, ..batch };
                let room =
                    scratch.cast::<f64>().add(own * careful::room_len(batch.problem, E::PARTS));
                let records = lines(batch.records(E::PARTS, index));
                report(
                    careful::settle::<T, E>(batch.problem, records, room),
                    index,
                    batch.statuses,
                    batch.errors,
                );
            }
        }
    }
}

#[allow(non_camel_case_types, dead_code, reason = "it names the kernels of one precision")]
type c32 = Complex<f32>;
#[allow(non_camel_case_types, dead_code, reason = "it names the kernels of one precision")]
type c64 = Complex<f64>;

/// Defines a kernel per type and size.
macro_rules! entries {
    ($($name:ident $algorithm:ident $($type:ident [$($size:literal)*])+;)*) => {$($($(
        entries!(@one ${concat($name, _field_, $type, _, $size)}, $type, |batch, staging, place| {
            run::<_, $type, { Algorithm::$algorithm as usize }, $size>(batch, staging, place)
        });
    )*)+)*};
    (@one $entry:ident, $type:ident, |$batch:ident, $staging:ident, $place:ident| $body:block) => {
        if_built! { $type:
            /// # Safety
            /// The launch and the arrays are as `Place` and `Batch` describe.
            #[kernel]
            pub unsafe fn $entry(
                first: *mut u8,
                second: *mut u8,
                third: *mut u8,
                output: *mut u8,
                statuses: *mut Status,
                errors: *mut f32,
                count: usize,
                problem: Problem,
                $staging: Staging,
                workers: usize,
                scratch: *mut u8,
            ) {
                let arrays = [first.cast(), second.cast(), third.cast(), output.cast()];
                let ($batch, $place) = (Batch { arrays, statuses, errors, count, problem }, Place { workers, scratch });
                // SAFETY: the host keeps the contract above.
                unsafe { $body }
            }
        }
    };
}

// The sizes are those of `geometry::field::fixed_size`.
entries! {
    invert Inverse c32 [0 2 3 4 5 6 7 8] c64 [0 2 3 4 5];
    general General c32 [0] c64 [0];
    definite Definite c32 [0] c64 [0];
    product Product c32 [0] c64 [0];
    qr Qr f32 [0] f64 [0] c32 [0] c64 [0];
    lstsq LeastSquares f32 [0 2 3 4] f64 [0 2 3 4] c32 [0] c64 [0];
    eigen Eigen f32 [0 2 3 4] f64 [0 2 3 4] c32 [0] c64 [0];
    svd Svd f32 [0 2 3 4] f64 [0 2 3 4] c32 [0] c64 [0];
}

macro_rules! careful_entries {
    ($($type:ident)*) => {$(
        entries!(@one ${concat(careful_field_, $type, _0)}, $type, |batch, _staging, place| { settle::<_, $type>(batch, place) });
    )*};
}
careful_entries!(f32 f64 c32 c64);
