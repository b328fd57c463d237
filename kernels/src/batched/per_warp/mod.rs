//! Up to n = 32: a group of lanes per matrix, with rows in registers that never move.
//!
//! Lane `l` holds rows `l`, `l + LANES` and so on, padded with zeros to `WIDTH` columns, and the
//! same entries of each vector. A warp's groups keep in step, as the lanes of a SIMD vector do.

mod cholesky;
mod gauss_jordan;
mod inverse;
mod ldlt;
mod lu;
mod product;
mod substitute;
mod tile;

use super::Batch;
use super::staged::{self, Turn};
use crate::geometry::staged::{Shape, Slots, Staging};
use crate::group::Subwarp;
use crate::intrinsics::hint::opaque;
use crate::line::read_line;
use crate::share::Rows;
use crate::stage::{Expected, Form};
use batchmat_math::group::Group;
use batchmat_math::op::{Algorithm, Problem};
use batchmat_math::operand::OUTPUT;
use batchmat_math::tile::{Indexed, Line};
use batchmat_math::{Real, checked, for_own};
use core::marker::PhantomData;

/// What a kernel is compiled for.
pub trait Class: Copy {
    const ALGORITHM: Algorithm;
    const SHAPE: Shape;
}

/// One lane's view of its group's matrix. The constants are those of the class's shape.
///
/// Its methods are sound because `notes`, `factors` and the records are memory that only this group
/// uses, and a sync parts each write from other lanes' accesses.
#[derive(Clone, Copy)]
pub struct Lane<T, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize> {
    group: Subwarp,
    /// Indices within a matrix have 32 bits, as wider ones take two instructions.
    n: u32,
    writes: bool,
    notes: *mut T,
    factors: *mut T,
    class: PhantomData<C>,
}

/// The vectors of the notes, each with an entry for every row of every lane.
#[derive(Clone, Copy)]
enum Note {
    /// What any pass shares for a moment.
    Scratch,
    /// A step's pivot column, or row factors. Gauss-Jordan's pivot row may reach into it from the scratch.
    Line,
    /// Column factors.
    Columns,
    /// Words: each step's swap, or the column of the inverse that each register column holds.
    Indices,
}

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, C, WIDTH, LANES, ROWS>
{
    /// Whether the rows take so many registers that it pays to spare a few.
    const IS_CROWDED: bool = ROWS * WIDTH * size_of::<T>() > 512;

    /// Whether its records lie without padding, and its factors stay in registers.
    const IS_CHOLESKY: bool = matches!(C::ALGORITHM, Algorithm::Cholesky);

    /// # Safety
    /// The problem is of the class, and the launch has the tiling of its `staging`.
    #[inline(always)]
    pub unsafe fn run(batch: Batch<T>, problem: Problem, staging: Staging) {
        let algorithm = C::ALGORITHM;
        // SAFETY: the caller's promise.
        unsafe { core::hint::assert_unchecked(problem.op.algorithm() == algorithm) };
        let (shape, packed) = (C::SHAPE, C::SHAPE.least.pow(2));
        let forms = match shape.is_aligned(WIDTH) {
            true => [
                Some(Form::of(Slots::new(shape, 0, WIDTH * WIDTH, Some(algorithm)))),
                Some(Form::packed(packed, (WIDTH - 1).pow(2))),
            ],
            false => [Some(Form::packed(packed, WIDTH * WIDTH)), None],
        };
        let (square, any) = (Expected { forms, in_flight: 8 }, Expected::any);
        let expected = match algorithm {
            Algorithm::GaussJordan => [
                Expected { in_flight: 4, ..square },
                any(0),
                any(0),
                Expected { in_flight: 1, ..square },
            ],
            Algorithm::Ldlt => [square, any(0), any(0), Expected { in_flight: 2, ..square }],
            Algorithm::Lu => [square, any(3), any(0), any(2)],
            Algorithm::Cholesky => [any(8), any(3), any(0), any(2)],
            Algorithm::Product => [any(WIDTH.clamp(2, 8)), any(WIDTH.clamp(2, 8)), any(2), any(2)],
        };
        let body = #[inline(always)]
        |Turn { mut records, shared, group, index }: Turn<T>| {
            let factors = staging.factors_start(shape, group);
            let mut lane = Self {
                // SAFETY: every branch around a call on the group depends on a vote of the whole warp.
                group: unsafe { Subwarp::in_step(LANES) },
                n: problem.n,
                writes: true,
                class: PhantomData,
                notes: shared.wrapping_add(group * C::SHAPE.notes_stride()),
                factors: shared.wrapping_add(factors),
            }
            .afresh();
            if matches!(algorithm, Algorithm::Lu | Algorithm::Cholesky)
                && staging.slots[OUTPUT].len == 0
            {
                // SAFETY: a group past the end only reads the last matrix's.
                let [_, b, _, x] = unsafe { batch.records(problem, index.min(batch.count - 1)) };
                (records[1], records[OUTPUT], lane.writes) = (b, x, index < batch.count);
            }
            let work = &mut Rows::workspace();
            match algorithm {
                Algorithm::GaussJordan => {
                    checked::invert_record(lane, work, problem.limit(), records)
                }
                Algorithm::Product => lane.multiply(problem, records),
                _ => problem.run(algorithm, lane, work, records),
            }
        };
        // The smallest have enough threads to hide the latency, and no instructions to spare.
        let mut staging = staging;
        staging.ahead = if WIDTH > 2 { staging.ahead } else { 0 };
        // SAFETY: the caller's promise.
        unsafe { staged::run((batch, problem.shared), (staging, shape), expected, body) }
    }

    /// The same view, with no address or predicate carried over: they would crowd the registers.
    #[inline(always)]
    fn afresh(self) -> Self {
        Self {
            // SAFETY: it is the same group.
            group: unsafe { Subwarp::in_step(LANES) },
            n: (opaque(self.n as usize) as u32).clamp(C::SHAPE.least as u32, WIDTH as u32),
            ..self
        }
    }

    /// The index of this lane's row `r`, which is padding from n on.
    #[inline(always)]
    fn row(self, r: usize) -> u32 {
        self.group.rank() as u32 + (LANES * r) as u32
    }

    /// The same, with padding repeating the last row.
    #[inline(always)]
    fn real_row(self, r: usize) -> u32 {
        if LANES * (r + 1) <= C::SHAPE.least { self.row(r) } else { self.row(r).min(self.n - 1) }
    }

    /// Whether `index`, a constant, is below n.
    #[inline(always)]
    fn has(self, index: usize) -> bool {
        index < C::SHAPE.least || index < WIDTH && (index as u32) < self.n
    }

    #[inline(always)]
    fn note<E>(self, note: Note) -> *mut E {
        self.notes.wrapping_add(note as usize * C::SHAPE.note_len()).cast()
    }

    /// Puts the lanes' `own` entries in a note, for all to read.
    #[inline(always)]
    fn publish<E: Copy>(self, note: Note, own: [E; ROWS]) {
        self.group.sync();
        for r in 0..ROWS {
            // SAFETY: see `Lane`. Each index belongs to one lane.
            unsafe { *self.note::<E>(note).add(self.row(r) as usize) = own[r] };
        }
        self.group.sync();
    }

    /// One entry of a note.
    #[inline(always)]
    fn entry<E: Copy>(self, note: Note, index: u32) -> E {
        // SAFETY: see `Lane`. Every index in use is that of a row.
        unsafe { *self.note::<E>(note).add(index as usize) }
    }

    /// This lane's entries of a note.
    #[inline(always)]
    fn own(self, note: Note) -> [T; ROWS] {
        core::array::from_fn(|r| self.entry(note, self.row(r)))
    }

    /// A whole note.
    #[inline(always)]
    fn read<E: Copy + Default>(self, note: Note) -> [E; WIDTH] {
        let mut values = [E::default(); WIDTH];
        // SAFETY: see `Lane`. Each note is aligned.
        unsafe { read_line(self.note(note), &mut values, 0..WIDTH) };
        values
    }

    /// These `rows` of a record with n columns.
    #[inline(always)]
    fn read_rows<const LEN: usize>(self, record: Line<T>, rows: [u32; LEN]) -> [[T; WIDTH]; LEN] {
        let mut a = [[T::ZERO; WIDTH]; LEN];
        if C::SHAPE.is_aligned(self.n()) {
            for r in 0..LEN {
                let row = record.from((rows[r] * C::SHAPE.padded_pitch() as u32) as usize);
                // SAFETY: see `Lane`. Full rows are aligned.
                unsafe { read_line(row.as_ptr(), &mut a[r], 0..WIDTH) };
            }
        } else {
            for j in 0..WIDTH {
                for r in 0..LEN {
                    if self.has(j) {
                        a[r][j] = record.from((rows[r] * self.n) as usize)[j];
                    }
                }
            }
        }
        a
    }

    /// Fills this lane's rows of a `record` that is not aligned from those that `source` gives.
    #[inline(always)]
    fn copy_rows(self, record: Line<T>, source: impl Fn(usize) -> Line<T>) {
        for_own!(self, |i| {
            let (from, mut to) = (source(i), record.from(i * self.n()));
            for j in 0..self.n() {
                to[j] = from[j];
            }
        });
    }
}
