//! Decompositions, least squares and complex operations, with a matrix in each thread.
//!
//! The entry points are named `algorithm_field_type_size`. Size 0 stands for any.

use crate::geometry::field::{Staging, shape};
use crate::intrinsics::hint;
use crate::intrinsics::thread::fresh_rank;
use crate::outcome::report;
use crate::prelude::*;
use crate::stage::{Expected, Form, Stage};
use batchmat_math::field::{Algorithm, Problem, Room, careful};
use batchmat_math::operand::{INPUTS, List};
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
/// The launch is that of the `staging`, or of the `place` if that has workers, which needs N = 0.
#[inline(always)]
unsafe fn run<T: Real, E: Field<Part = T>, const ALGORITHM: usize, const N: usize>(
    batch: Batch<T>,
    mut staging: Staging,
    Place { workers, scratch }: Place,
) {
    let (shape, problem) =
        (shape(N, size_of::<T>()), batch.problem.fixed(Algorithm::ALL[ALGORITHM], N));
    let is_staged = N > 0 || workers == 0;
    let is_inverse = ALGORITHM == Algorithm::Inverse as usize;
    let is_square = ALGORITHM != Algorithm::LeastSquares as usize;
    if N > 0 && is_inverse {
        staging = Staging::new(problem, E::PARTS, shape, true);
    }
    let memory = shared::dynamic_shared_mem::<T>();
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
    let span = if is_staged { staging.matrices as usize } else { shape.threads };
    let (first, rank) = (thread::block_idx_x() as usize * span, fresh_rank());
    let matrices = (batch.count - first).min(span) as u32 as usize;
    let start = #[inline(always)]
    |o: usize| {
        batch.arrays[o].wrapping_add(if batch.is_shared(o) {
            0
        } else {
            first * staging.slots[o].len as usize
        })
    };
    if is_staged {
        for_each_operand!(|o| {
            if o < INPUTS
                && (N == 0 || o == 0 || !is_square && o == 1)
                && !problem.kind.writes(o)
                && staging.slots[o].len > 0
            {
                // SAFETY: the span is within the batch, and the whole block is here.
                unsafe { stage(o).load(start(o), if batch.is_shared(o) { 1 } else { matrices }) };
            }
        });
        // SAFETY: the whole block is here.
        unsafe { thread::sync_threads() };
    }

    let works = if is_staged { rank < matrices } else { first + rank < workers };
    let mut index = if works { first + rank } else { batch.count };
    while index < batch.count {
        let mut records = batch.records(E::PARTS, index);
        let mut room =
            scratch.cast::<T>().wrapping_add((first + rank) * problem.room_len() * E::PARTS);
        if is_staged {
            for_each_operand!(|o| {
                records[o] = stage(o).record(if batch.is_shared(o) { 0 } else { rank })
            });
            room =
                memory.wrapping_add((staging.rooms + rank as u32 * staging.room_stride) as usize);
        }
        // SAFETY: the room, the outputs and the outcome's places are this thread's.
        unsafe {
            let records = [
                Line::new(records[0]),
                Line::new(records[1]),
                Line::new(records[2]),
                Line::new(records[3]),
            ];
            let outcome =
                problem.run_compiled::<T, E, ALGORITHM, N>(records, Room(Line::new(room)));
            report(outcome, index, batch.statuses, batch.errors);
        }
        if is_staged {
            break;
        }
        index += workers;
    }

    if is_staged {
        // SAFETY: the whole block is here.
        unsafe { thread::sync_threads() };
        for_each_operand!(|o| {
            if problem.kind.writes(o) && staging.slots[o].len > 0 {
                // SAFETY: as for the loads.
                unsafe { stage(o).store(start(o), matrices) };
            }
        });
    }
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
                let [a, b, c, x] = batch.records(E::PARTS, index);
                let records = [Line::new(a), Line::new(b), Line::new(c), Line::new(x)];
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
    lstsq LeastSquares f32 [0 2 3 4] f64 [0 2 3] c32 [0] c64 [0];
    eigen Eigen f32 [0 2 3] f64 [0 2 3] c32 [0] c64 [0];
    svd Svd f32 [0 2 3] f64 [0 2 3] c32 [0] c64 [0];
}

macro_rules! careful_entries {
    ($($type:ident)*) => {$(
        entries!(@one ${concat(careful_field_, $type, _0)}, $type, |batch, _staging, place| { settle::<_, $type>(batch, place) });
    )*};
}
careful_entries!(f32 f64 c32 c64);
