//! Strategy `warp`: a group of lanes per matrix, with rows in registers that never move.
//!
//! Lane `l` holds rows `l`, `l + LANES` and so on, padded with zeros to `WIDTH` columns.

mod eliminate;
mod scale;

use super::Batch;
use super::group::Group;
use super::stage::{Stage, fresh_rank, read_record};
use crate::geometry::{WarpShape, record_stride};
use crate::intrinsics::hint::{forget_loads, opaque};
use crate::intrinsics::{shared, thread, warp};
use batchmat_math::Real;
use batchmat_math::recipe::{Evidence, Verdict};

/// What the lanes of a group tell each other through shared memory.
#[repr(C, align(16))]
struct Notes<T, const WIDTH: usize> {
    /// The pivot row of the step, or a vector that scaling passes around.
    line: [T; WIDTH],
    row_factors: [T; WIDTH],
    column_factors: [T; WIDTH],
    /// For each register column, the factor of the row whose step made it.
    source_factors: [T; WIDTH],
    /// For each register column, that row: the column of the inverse that it holds.
    sources: [u32; WIDTH],
}

/// One lane's view of its group's matrix.
///
/// Its methods are sound because `matrix` and `notes` are in shared memory that only this warp
/// uses, and a sync parts each write from other lanes' accesses.
#[derive(Clone, Copy)]
struct Lane<T, const WIDTH: usize, const LANES: usize, const ROWS: usize> {
    group: Group<LANES>,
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
    n: usize,
) {
    let shape = const { WarpShape::new(WIDTH, size_of::<T>()) };
    let tiling = const { WarpShape::new(WIDTH, size_of::<T>()).tiling(WIDTH, size_of::<T>()) };
    let n = n.clamp(WIDTH - 3, WIDTH);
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

    for tile in batch.tiles(tiling.matrices) {
        let offset = tile.first * n * n;
        // SAFETY: the tile is within the batch, and the whole block takes every turn.
        unsafe {
            if n == WIDTH {
                padded.load(batch.first.add(offset), tile.matrices * n);
            } else {
                packed.load(batch.first.add(offset), tile.matrices * n * n);
            }
            thread::sync_threads();
        }
        // SAFETY: every branch around a call on the group depends on a vote of the whole warp.
        let group = unsafe { Group::new() };
        let own = fresh_rank() / LANES;
        let live = own < tile.matrices;
        if group.any_in_warp(live) {
            // A group past the end keeps its warp in step by repeating a neighbour's work.
            let first_in_warp = own - own % (warp::WARP_SIZE as usize / LANES);
            let stride = Lane::<T, WIDTH, LANES, ROWS>::stride(n as u32) as usize;
            let lane = Lane::<T, WIDTH, LANES, ROWS> {
                group,
                n: n as u32,
                matrix: rows.wrapping_add(if live { own } else { first_in_warp } * n * stride),
                notes: notes.wrapping_add(own * notes_len).cast(),
            };
            let verdict = lane.invert(live);
            if live && lane.group.lane() == 0 {
                // SAFETY: one lane reports on each matrix of the tile.
                unsafe { batch.report(tile.first + own, verdict) };
            }
        }
        // SAFETY: as for the load.
        unsafe {
            thread::sync_threads();
            if n == WIDTH {
                padded.store(batch.output.add(offset), tile.matrices * n);
            } else {
                packed.store(batch.output.add(offset), tile.matrices * n * n);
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
            group: self.group.afresh(),
            n: (opaque(self.n as usize) as u32).clamp(WIDTH as u32 - 3, WIDTH as u32),
            ..self
        }
    }

    /// The index of this lane's row `r`, which is padding from n on.
    #[inline(always)]
    fn row(self, r: usize) -> u32 {
        self.group.lane() as u32 + (LANES * r) as u32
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

    /// Inverts the group's matrix, and replaces it if `live`.
    #[inline(always)]
    fn invert(self, live: bool) -> Verdict<T> {
        let (mut first, mut finite, mut choose_columns) = (Verdict::pending(), true, true);
        loop {
            let lane = self.afresh();
            let mut a = lane.load();
            if lane.group.any_in_warp(first.is_pending()) {
                let by_diagonal;
                (finite, by_diagonal) = lane.choose_rows(&a);
                choose_columns = !by_diagonal;
            } else {
                lane.reweigh_rows(&a, choose_columns);
            }
            lane.scale(&mut a, choose_columns);
            let steps = lane.eliminate(&mut a);

            let lane = self.afresh();
            let (largest_inverse, finite_result) = lane.unscale(&mut a, &steps);
            let evidence = Evidence {
                finite_input: finite,
                pivots: steps.pivots,
                finite_result,
                largest_inverse,
            };
            let verdict = evidence.verdict(lane.n as usize);
            let units = lane.units(first.is_pending() && finite && choose_columns);
            let suspect = units.suspects(&evidence, verdict);
            if !lane.group.any_in_warp(suspect) {
                let verdict = verdict.after(first);
                lane.group.sync();
                if live {
                    if verdict.failed() {
                        // Keeps it a branch, where selects would cost every matrix.
                        forget_loads();
                        a = [[T::NAN; WIDTH]; ROWS];
                    }
                    lane.store(&a, &steps.of_row);
                }
                return verdict;
            }
            lane.note_weights(&a, &steps.of_row, verdict.failed());
            (first, choose_columns) = (verdict, suspect);
        }
    }

    /// Puts each row where its step says, and each column where its source says.
    #[inline(always)]
    fn store(self, x: &[[T; WIDTH]; ROWS], step_of_row: &[u32; ROWS]) {
        // SAFETY: see `Lane`.
        let sources = Self::read(unsafe { &raw const (*self.notes).sources });
        for r in 0..ROWS {
            for q in 0..WIDTH {
                if self.row(r) < self.n && self.n >= (WIDTH - q) as u32 {
                    let entry = self.entry(step_of_row[r], sources[q]);
                    // SAFETY: see `Lane`. Steps and sources are permutations of 0..n.
                    unsafe { *entry = x[r][q] };
                }
            }
        }
    }
}
