//! Strategy `warp`: a group of lanes per matrix, with rows in registers that never move.
//!
//! Lane `l` holds rows `l`, `l + LANES` and so on, padded with zeros to `WIDTH` columns.

mod eliminate;
mod tile;

use super::Batch;
use crate::geometry::{WarpShape, record_stride};
use crate::group::Subwarp;
use crate::intrinsics::hint::opaque;
use crate::intrinsics::thread::{self, fresh_rank, strided};
use crate::intrinsics::{shared, warp};
use crate::stage::{Stage, read_record};
use batchmat_math::group::Group;
use batchmat_math::op::Problem;
use batchmat_math::operand::OUTPUT;
use batchmat_math::rules::Outcome;
use batchmat_math::{Real, checked};

/// What the lanes of a group tell each other through shared memory.
#[repr(C, align(16))]
struct Notes<T, const WIDTH: usize> {
    row_factors: [T; WIDTH],
    column_factors: [T; WIDTH],
    /// For each register column, the factor of the row whose step made it. During the elimination,
    /// zeros that lead up to the line.
    source_factors: [T; WIDTH],
    /// The pivot row of the step.
    line: [T; WIDTH],
    /// For each register column, that row: the column of the inverse that it holds.
    sources: [u32; WIDTH],
}

/// What one lane holds of its group's matrix.
struct Registers<T, const WIDTH: usize, const ROWS: usize> {
    a: [[T; WIDTH]; ROWS],
    /// The factor of each row until the matrix is scaled, and then the reciprocal of its pivot.
    factors: [T; ROWS],
    /// The step at which each row was the pivot row: its row in the inverse.
    steps: [u32; ROWS],
}

/// One lane's view of its group's matrix.
///
/// Its methods are sound because `matrix` and `notes` are in shared memory that only this warp
/// uses, and a sync parts each write from other lanes' accesses.
#[derive(Clone, Copy)]
struct Lane<T, const WIDTH: usize, const LANES: usize, const ROWS: usize> {
    group: Subwarp,
    /// Indices within a matrix have 32 bits, as wider ones take two instructions.
    n: u32,
    /// The input, which stays intact until the result replaces it.
    matrix: *mut T,
    notes: *mut Notes<T, WIDTH>,
}

/// # Safety
/// The launch has the tiling of the `WarpShape` of `n`, whose sizes are the constants.
#[inline(always)]
pub unsafe fn invert<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize>(
    batch: Batch<T>,
    problem: Problem,
) {
    let shape = const { WarpShape::new(WIDTH, size_of::<T>()) };
    let tiling = const { WarpShape::new(WIDTH, size_of::<T>()).tiling(WIDTH, size_of::<T>()) };
    let n = (problem.n as usize).clamp(WIDTH - 3, WIDTH);
    let (notes, notes_len) = (shared::dynamic_shared_mem::<T>(), shape.notes_len(size_of::<T>()));
    let rows = notes.wrapping_add(tiling.matrices * notes_len);
    // Only rows that fill the class are padded, so the division in `Stage` is by a constant.
    let padded = Stage {
        shared: rows,
        len: WIDTH,
        threads: tiling.threads,
        most_elements: Some(tiling.matrices * WIDTH * WIDTH),
    };
    let packed =
        Stage { len: 1, most_elements: Some(tiling.matrices * (WIDTH - 1).pow(2)), ..padded };

    for span in batch.spans(tiling.matrices) {
        let offset = span.first * n * n;
        // SAFETY: the span is within the batch, and the whole block takes every turn.
        unsafe {
            if n == WIDTH {
                padded.load(batch.arrays[0].add(offset), span.matrices * n);
            } else {
                packed.load(batch.arrays[0].add(offset), span.matrices * n * n);
            }
            thread::sync_threads();
        }
        // SAFETY: every branch around a call on the group depends on a vote of the whole warp.
        let group = unsafe { Subwarp::in_step(LANES) };
        let own = fresh_rank() / LANES;
        let live = own < span.matrices;
        if group.ballot(live) != 0 {
            // A group past the end keeps its warp in step by repeating a neighbour's work.
            let first_in_warp = own - own % (warp::WARP_SIZE as usize / LANES);
            let stride = Lane::<T, WIDTH, LANES, ROWS>::stride(n as u32) as usize;
            let lane = Lane::<T, WIDTH, LANES, ROWS> {
                group,
                n: n as u32,
                matrix: rows.wrapping_add(if live { own } else { first_in_warp } * n * stride),
                notes: notes.wrapping_add(own * notes_len).cast(),
            };
            let outcome = lane.invert(live, problem.limit());
            if live && lane.group.leads() {
                // SAFETY: one lane reports on each matrix of the span.
                unsafe { batch.report(span.first + own, outcome) };
            }
        }
        // SAFETY: as for the load.
        unsafe {
            thread::sync_threads();
            if n == WIDTH {
                padded.store(batch.arrays[OUTPUT].add(offset), span.matrices * n);
            } else {
                packed.store(batch.arrays[OUTPUT].add(offset), span.matrices * n * n);
            }
            thread::sync_threads();
        }
    }
}

impl<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, WIDTH, LANES, ROWS>
{
    #[inline(always)]
    fn stride(n: u32) -> u32 {
        if n == WIDTH as u32 { record_stride(WIDTH, size_of::<T>()) as u32 } else { n }
    }

    /// The same view, with no address or predicate carried over: they would crowd the registers.
    #[inline(always)]
    fn afresh(self) -> Self {
        Self {
            // SAFETY: it is the same group.
            group: unsafe { Subwarp::in_step(LANES) },
            n: (opaque(self.n as usize) as u32).clamp(WIDTH as u32 - 3, WIDTH as u32),
            ..self
        }
    }

    /// The index of this lane's row `r`, which is padding from n on.
    #[inline(always)]
    fn row(self, r: usize) -> u32 {
        self.group.rank() as u32 + (LANES * r) as u32
    }

    #[inline(always)]
    fn entry(self, row: u32, column: u32) -> *mut T {
        self.matrix.wrapping_add((row * Self::stride(self.n) + column) as usize)
    }

    /// Reads one of the vectors of the notes.
    #[inline(always)]
    fn read<E: Copy + Default>(vector: *const [E; WIDTH]) -> [E; WIDTH] {
        let mut values = [E::default(); WIDTH];
        // SAFETY: see `Lane`. Each vector is whole, aligned chunks.
        unsafe { read_record(vector.cast(), &mut values) };
        values
    }

    /// This lane's rows of the input.
    #[inline(always)]
    fn load(self) -> [[T; WIDTH]; ROWS] {
        let mut a = [[T::ZERO; WIDTH]; ROWS];
        for r in 0..ROWS {
            if self.row(r) < self.n {
                if self.n == WIDTH as u32 {
                    // SAFETY: see `Lane`. Full rows are whole, aligned chunks.
                    unsafe { read_record(self.entry(self.row(r), 0), &mut a[r]) };
                } else {
                    for j in 0..WIDTH {
                        if (j as u32) < self.n {
                            // SAFETY: see `Lane`.
                            a[r][j] = unsafe { *self.entry(self.row(r), 0).add(j) };
                        }
                    }
                }
            }
        }
        a
    }

    /// Inverts the group's matrix, and replaces it if it is `live` and not doubtful.
    #[inline(always)]
    fn invert(self, live: bool, limit: T) -> Outcome<T> {
        let lane = self.afresh();
        let mut work = Registers { a: lane.load(), factors: [T::ZERO; ROWS], steps: [0; ROWS] };
        let outcome = checked::invert(
            (lane, lane.n as usize),
            &mut work,
            limit,
            #[inline(always)]
            |work| lane.eliminate(work),
            |_, _| unreachable!(),
        );
        let lane = self.afresh();
        lane.group.sync();
        if live && outcome.is_ok() {
            lane.store(&work.a, &work.steps);
        } else if live && outcome.failed() {
            let len = (lane.n * Self::stride(lane.n)) as usize;
            for e in strided(lane.group.rank()..opaque(len), LANES) {
                // SAFETY: see `Lane`.
                unsafe { *lane.matrix.add(e) = T::NAN };
            }
        }
        outcome
    }

    /// Puts each row where its step says, and each column where its source says.
    #[inline(always)]
    fn store(self, x: &[[T; WIDTH]; ROWS], step_of_row: &[u32; ROWS]) {
        // SAFETY: see `Lane`.
        let sources = Self::read(unsafe { &raw const (*self.notes).sources });
        for r in 0..ROWS {
            for q in 0..WIDTH {
                if self.row(r) < self.n && self.n >= (WIDTH - q) as u32 {
                    let entry = self.entry(step_of_row[r], 0).wrapping_add(sources[q] as usize);
                    // SAFETY: see `Lane`. Steps and sources are permutations of 0..n.
                    unsafe { *entry = x[r][q] };
                }
            }
        }
    }
}
