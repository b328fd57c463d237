//! The passes over rows in registers.

use super::{Class, Lane, Note};
use crate::group::Subwarp;
use crate::intrinsics::hint;
use crate::share::{Rows, Share};
use batchmat_math::group::Group;
use batchmat_math::linalg::{Eliminate, Goal};
use batchmat_math::op::Algorithm;
use batchmat_math::operand::{Source, Storage};
use batchmat_math::rules::{Sizes, line_scale};
use batchmat_math::tile::{Indexed, Line, Position, WorkspaceOf};
use batchmat_math::{Real, for_own};
use core::ops::Range;

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize> Indexed
    for Lane<T, C, WIDTH, LANES, ROWS>
{
    type Value = T;
    type Group = Subwarp;
    type Matrix = Rows<T, WIDTH, LANES, ROWS>;
    type Vector = Share<T, LANES, ROWS>;
    type Pick = Position;

    #[inline(always)]
    fn group(self) -> Subwarp {
        if Self::IS_CROWDED { self.afresh().group } else { self.group }
    }

    #[inline(always)]
    fn n(self) -> usize {
        self.n as usize
    }

    #[inline(always)]
    fn pick(self, first: usize, index: T) -> Position {
        Position::new(first..self.n(), index)
    }

    #[inline(always)]
    fn writes(self) -> bool {
        self.writes
    }

    #[inline(always)]
    fn pitch(self) -> usize {
        if Self::IS_CHOLESKY { self.n() } else { C::SHAPE.pitch(self.n()) }
    }

    #[inline(always)]
    fn each(self, _: Range<usize>) -> impl Iterator<Item = usize> {
        Self::Vector::indices(self.group().rank())
    }

    #[inline(always)]
    fn is_real(self, index: usize) -> bool {
        index | (LANES - 1) < C::SHAPE.least || (index as u32) < self.n
    }

    #[inline(always)]
    fn steps(self, mut step: impl FnMut(usize)) {
        for k in 0..WIDTH {
            if self.has(k) {
                step(k);
            }
        }
    }

    #[inline(always)]
    fn lower(self, mut visit: impl FnMut(usize, usize)) {
        let lane = self.afresh();
        for_own!(lane, |i| {
            for j in 0..WIDTH {
                if j / LANES < i / LANES || j / LANES == i / LANES && j % LANES <= i % LANES {
                    visit(i, j);
                }
            }
        });
    }

    #[inline(always)]
    fn spread(self, vector: &Self::Vector) -> impl Fn(usize) -> T {
        let entries: [T; WIDTH] = if LANES == 1 {
            core::array::from_fn(|j| vector[j])
        } else {
            self.publish(Note::Scratch, vector.0);
            self.read(Note::Scratch)
        };
        move |j| entries[j]
    }

    #[inline(always)]
    fn diagonal(self, a: &Self::Matrix, i: usize) -> T {
        let first = i - i % LANES;
        let mut entry = a[(i, first)];
        for lane in 1..LANES {
            if first + lane < WIDTH {
                entry = T::select(i % LANES == lane, a[(i, first + lane)], entry);
            }
        }
        entry
    }

    #[inline(always)]
    fn set_diagonal(self, a: &mut Self::Matrix, i: usize, entry: T) {
        let first = i - i % LANES;
        for lane in 0..LANES {
            if first + lane < WIDTH {
                a[(i, first + lane)] = T::select(i % LANES == lane, entry, a[(i, first + lane)]);
            }
        }
    }

    /// Padding repeats the last row, until its factor of zero clears it.
    #[inline(always)]
    fn load(self, a: &mut Self::Matrix, record: Line<T>) {
        a.a = self.read_rows(record, core::array::from_fn(|r| self.real_row(r)));
    }

    #[inline(always)]
    fn load_symmetric(self, a: &mut Self::Matrix, record: Line<T>, storage: Storage) {
        let lane = self.afresh();
        let start = |row: usize| storage.position(lane.pitch(), (row, 0)) as u32;
        for j in 0..WIDTH {
            for r in 0..ROWS {
                let i = lane.real_row(r);
                let is_lower = j < LANES * r || j < LANES * (r + 1) && j as u32 <= i;
                let position = if is_lower { start(i as usize) + j as u32 } else { start(j) + i };
                a.a[r][j] = if lane.has(j) { record[position as usize] } else { T::ZERO };
            }
        }
    }

    #[inline(always)]
    fn store(self, x: &Self::Matrix, record: Line<T>) {
        self.afresh().store_inverse(x, record);
    }

    #[inline(always)]
    fn copy(self, from: Line<T>, to: Line<T>) {
        if to.as_ptr() != from.as_ptr() {
            self.copy_rows(to, |i| from.from(i * self.n()));
        }
    }

    #[inline(always)]
    fn row_sizes(self, a: &Self::Matrix, weights: Option<&Self::Vector>, sizes: &mut Self::Vector) {
        let weights = weights.map(
            #[inline(always)]
            |weights| self.spread(weights),
        );
        sizes.0 = [T::ZERO; ROWS];
        for j in 0..WIDTH {
            for r in 0..ROWS {
                sizes.0[r] = match &weights {
                    Some(weight) => sizes.0[r].larger(a.a[r][j].binade() * weight(j)),
                    None => sizes.0[r].or_magnitude_of(a.a[r][j]),
                };
            }
        }
    }

    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: bool) {
        let a = &mut work.matrix.a;
        for j in 0..WIDTH {
            for r in 0..ROWS {
                a[r][j] *= work.rows.0[r];
            }
        }
        if self.group.anywhere(choose_columns) {
            for own in 0..ROWS {
                let size = |lane| match LANES * own + lane {
                    j if j < WIDTH => (0..ROWS)
                        .fold(T::ZERO, |size, r| size.or_size_of_number(a[r][j]))
                        .high_word(),
                    _ => 0,
                };
                let size =
                    self.group.reduce_each::<u32, LANES>(core::array::from_fn(size), u32::max);
                let factor = line_scale(T::from_high_word(size));
                work.columns.0[own] = T::select(choose_columns, factor, work.columns.0[own]);
            }
        }
        self.publish(Note::Columns, work.columns.0);
        let factors: [T; WIDTH] = self.read(Note::Columns);
        for j in 0..WIDTH {
            for r in 0..ROWS {
                a[r][j] *= factors[j];
            }
        }
    }

    #[inline(always)]
    fn remove_factors(self, work: &mut WorkspaceOf<Self>) -> Sizes<T> {
        self.afresh().unscale(work)
    }

    #[inline(always)]
    fn row_products(self, a: Line<T>, x: &Self::Vector, mut visit: impl FnMut(usize, [T; 2])) {
        let lane = self.afresh();
        let x = lane.spread(x);
        for_own!(lane, |i| {
            // One row at a time leaves registers for the vectors.
            hint::forget_loads();
            let ([row], [mut sum, mut size]) = (lane.read_rows(a, [i as u32]), [T::ZERO; 2]);
            for j in 0..WIDTH {
                (sum, size) = (row[j].mul_add(x(j), sum), row[j].abs().mul_add(x(j).abs(), size));
            }
            visit(i, [sum, size]);
        });
    }

    #[inline(always)]
    fn symmetric_products(
        self,
        (a, source): (Line<T>, Source),
        x: &Self::Vector,
        mut visit: impl FnMut(usize, [T; 2]),
    ) {
        let (lane, mut sums) = (self.afresh(), [[T::ZERO; 2]; ROWS]);
        lane.publish(Note::Scratch, x.0);
        for j in 0..hint::opaque(lane.n()) {
            let x = lane.entry::<T>(Note::Scratch, j as u32);
            for (r, [sum, size]) in sums.iter_mut().enumerate() {
                let entry =
                    a[source.position(lane.n(), lane.real_row(r) as usize, j) as u32 as usize];
                (*sum, *size) = (entry.mul_add(x, *sum), entry.abs().mul_add(x.abs(), *size));
            }
        }
        for_own!(lane, |i| visit(i, sums[i / LANES]));
    }
}

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize> Eliminate
    for Lane<T, C, WIDTH, LANES, ROWS>
{
    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> T {
        let parks_rows =
            goal == Goal::Factors || Self::IS_CROWDED && C::ALGORITHM == Algorithm::Ldlt;
        if parks_rows {
            self.publish(Note::Line, work.rows.0);
        }
        let growth = match goal {
            Goal::Inverse => self.afresh().invert(&mut work.matrix),
            Goal::Factors => self.afresh().factor(work),
        };
        // The factors wait in the notes, where they take no registers.
        if parks_rows {
            work.rows.0 = self.afresh().own(Note::Line);
        }
        work.columns.0 = self.afresh().own(Note::Columns);
        growth
    }

    #[inline(always)]
    fn sweep(self, work: &mut WorkspaceOf<Self>) -> bool {
        self.afresh().sweep_lower(&mut work.matrix.a)
    }

    #[inline(always)]
    fn store_twins(
        self,
        work: &mut WorkspaceOf<Self>,
        mask: bool,
        (record, storage): (Line<T>, Storage),
    ) {
        // Each storage gets its own code, without a test at every entry.
        match storage {
            Storage::Full => {
                self.afresh().store_symmetric_inverse(work, mask, (record, Storage::Full))
            }
            Storage::Packed => {
                self.afresh().store_symmetric_inverse(work, mask, (record, Storage::Packed))
            }
        }
    }

    #[inline(always)]
    fn load_factors(self, work: &mut WorkspaceOf<Self>, record: Line<T>) {
        if Self::IS_CHOLESKY {
            let lane = self.afresh();
            for_own!(lane, |i| lane.steps(
                #[inline(always)]
                |j| work.matrix[(i, j)] = record[i * lane.n() + j],
            ));
        } else {
            self.afresh().read_factors(work, record);
        }
    }

    #[inline(always)]
    fn store_factors(self, work: &WorkspaceOf<Self>, mut record: Line<T>) {
        if Self::IS_CHOLESKY {
            let lane = self.afresh();
            for_own!(lane, |i| lane.steps(
                #[inline(always)]
                |j| record[i * lane.n() + j] = work.matrix[(i, j)],
            ));
        } else {
            self.afresh().write_factors(record);
        }
    }

    #[inline(always)]
    fn reciprocal(self, lu: &Self::Matrix, k: usize) -> T {
        lu.reciprocals[k / LANES]
    }

    #[inline(always)]
    fn substitute(self, lu: &Self::Matrix, _: &Self::Vector, z: &mut Self::Vector) {
        let lane = self.afresh();
        z.0 = lane.solve_upper(lu.reciprocals, lane.solve_lower(z.0));
    }

    #[inline(always)]
    fn substitute_transposed(
        self,
        lu: &Self::Matrix,
        _: &Self::Vector,
        z: &mut Self::Vector,
        entry: impl Fn(usize, T) -> T,
    ) {
        let lane = self.afresh();
        z.0 = lane.solve_lower_transposed(lane.solve_upper_transposed(lu.reciprocals, entry));
    }

    #[inline(always)]
    fn factor_definite(self, work: &mut WorkspaceOf<Self>) {
        let lane = self.afresh();
        lane.steps(
            #[inline(always)]
            |k| lane.definite_step(work, k),
        );
    }

    #[inline(always)]
    fn forward(self, factors: &Self::Matrix, z: &mut Self::Vector) {
        let lane = self.afresh();
        lane.steps(
            #[inline(always)]
            |k| lane.forward_step(&factors.a, &mut z.0, k),
        );
    }

    #[inline(always)]
    fn backward(self, factors: &Self::Matrix, z: &mut Self::Vector) {
        let lane = self.afresh();
        for_own!(lane, |i| z[i] *= lane.diagonal(factors, i));
        for k in (0..WIDTH).rev() {
            if k > 0 && lane.has(k) {
                lane.backward_step(&factors.a, &mut z.0, k);
            }
        }
    }

    #[inline(always)]
    fn multiply_out(self, factors: &mut Self::Matrix) {
        let lane = self.afresh();
        lane.steps(
            #[inline(always)]
            |k| lane.multiply_out_step(&mut factors.a, k),
        );
    }
}
