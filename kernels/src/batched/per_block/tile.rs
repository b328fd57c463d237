//! The passes over a block's registers.

use super::{Registers, Thread, note};
use crate::geometry::block::{COLUMNS, LANES, MOST_ROWS};
use crate::group::{Block, Subwarp};
use crate::intrinsics::hint::opaque;
use crate::intrinsics::thread::{self, fresh_rank, strided};
use crate::share::Share;
use batchmat_math::group::{Group, Pod};
use batchmat_math::linalg::{Eliminate, Goal, Probe};
use batchmat_math::operand::Storage;
use batchmat_math::rules::{Asymmetry, Sizes, line_scale};
use batchmat_math::tile::{Indexed, Line, Position, WorkspaceOf};
use batchmat_math::{Real, for_own};
use core::ops::Range;

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// For each of a lane's `sizes`, the largest that any warp has.
    #[inline(always)]
    pub(super) fn across_warps<const LEN: usize>(self, mut sizes: [T; LEN]) -> [T; LEN] {
        let (mut strip, place) = (self.strip(), |warp: usize, r| warp * ROWS * LANES + self.row(r));
        self.meet();
        for r in 0..LEN {
            strip[place(self.warp, r)] = sizes[r];
        }
        self.meet();
        for warp in 0..self.warps() {
            for r in 0..LEN {
                sizes[r] = sizes[r].or_magnitude_of(strip[place(warp, r)]);
            }
        }
        sizes
    }

    /// The sum of a register column's entries times their rows' `weights`, in the lanes of its number.
    #[inline(always)]
    pub(super) fn column_sums(self, matrix: &Registers<T, ROWS>, weights: [T; ROWS]) -> T {
        let sum =
            |q: usize| (0..ROWS).fold(T::ZERO, |sum, r| matrix.a[r][q].mul_add(weights[r], sum));
        self.group.reduce_each::<T, COLUMNS>(core::array::from_fn(sum), |one, other| one + other)
    }

    /// Fills the registers from a record, of which only the lower triangle counts if it `is_symmetric`.
    #[inline(always)]
    fn fill(
        self,
        matrix: &mut Registers<T, ROWS>,
        (record, storage): (Line<T>, Storage),
        is_symmetric: bool,
    ) {
        for r in 0..ROWS {
            let (strip, i) = (self.load_strip((record, storage), r), self.row(r) as u32);
            if self.row(r) < self.n {
                matrix.diagonal[r] = strip.get((i, i));
                for (q, j) in (0..COLUMNS).map(|q| (q, self.column(q) as u32)) {
                    if j < self.n as u32 {
                        matrix.a[r][q] = match is_symmetric && j > i {
                            true => {
                                record[storage.position(self.n, (j as usize, 0)) as u32 as usize
                                    + i as usize]
                            }
                            false => strip.get((i, j)),
                        };
                    }
                }
            }
        }
    }
}

impl<T: Real, const ROWS: usize> Indexed for Thread<T, ROWS> {
    type Value = T;
    type Group = Subwarp;
    type Matrix = Registers<T, ROWS>;
    type Vector = Share<T, LANES, ROWS>;
    type Pick = Position;

    #[inline(always)]
    fn group(self) -> Subwarp {
        // SAFETY: it is the same group, whose rank need not wait in a register.
        unsafe { Subwarp::in_step(LANES) }
    }

    #[inline(always)]
    fn n(self) -> usize {
        self.n
    }

    #[inline(always)]
    fn pick(self, first: usize, index: T) -> Position {
        Position::new(first..self.n, index)
    }

    #[inline(always)]
    fn writes(self) -> bool {
        self.warp == 0
    }

    #[inline(always)]
    fn each(self, _: Range<usize>) -> impl Iterator<Item = usize> {
        Self::Vector::indices(self.group().rank())
    }

    #[inline(always)]
    fn is_real(self, index: usize) -> bool {
        (index as u32) < self.n as u32
    }

    #[inline(always)]
    fn spread(self, vector: &Self::Vector) -> impl Fn(usize) -> T {
        self.publish(note!(self, spread), vector.0);
        move |i| note!(self, spread)[i]
    }

    #[inline(always)]
    fn accumulate<X: Pod>(
        self,
        vector: &Self::Vector,
        mut own: X,
        add: impl Fn(X, T) -> X,
        merge: impl Fn(X, X) -> X,
    ) -> X {
        for_own!(self, |i| own = add(own, vector[i]));
        self.group.reduce(own, merge)
    }

    #[inline(always)]
    fn diagonal(self, a: &Self::Matrix, i: usize) -> T {
        a.diagonal[i / LANES]
    }

    #[inline(always)]
    fn load(self, a: &mut Self::Matrix, record: Line<T>) {
        self.afresh().fill(a, (record, Storage::Full), false);
    }

    #[inline(always)]
    fn load_symmetric(self, a: &mut Self::Matrix, record: Line<T>, storage: Storage) {
        self.afresh().fill(a, (record, storage), true);
    }

    #[inline(always)]
    fn store(self, x: &Self::Matrix, record: Line<T>) {
        self.afresh().store_inverse(x, record);
    }

    #[inline(always)]
    fn copy(self, from: Line<T>, mut to: Line<T>) {
        for e in strided(fresh_rank()..self.n * self.n, thread::block_dim_x() as usize) {
            to[e] = from[e];
        }
    }

    #[inline(always)]
    fn asymmetry(self, a: Line<T>, [rows, columns]: [&Self::Vector; 2]) -> T {
        let (this, rows, mut found) = (self.afresh(), self.spread(rows), Asymmetry::none());
        for r in 0..ROWS {
            let (strip, i) = (this.load_strip((a, Storage::Full), r), this.row(r));
            let end = if i < this.n { i.min(this.column(COLUMNS)) } else { 0 };
            for j in this.column(0) as u32..opaque(end) as u32 {
                let difference =
                    a[(j * this.n as u32 + i as u32) as usize] - strip.get((i as u32, j));
                found.add(difference, rows(j as usize), columns.0[r]);
            }
        }
        this.group.largest(this.across_warps([found.size()])[0])
    }

    #[inline(always)]
    fn row_sizes(self, a: &Self::Matrix, weights: Option<&Self::Vector>, sizes: &mut Self::Vector) {
        let weights = weights.map(
            #[inline(always)]
            |weights| self.spread(weights),
        );
        let mut own = [T::ZERO; ROWS];
        for q in 0..COLUMNS {
            for r in 0..ROWS {
                own[r] = match &weights {
                    Some(weight) => own[r].larger(a.a[r][q].binade() * weight(self.column(q))),
                    None => own[r].or_magnitude_of(a.a[r][q]),
                };
            }
        }
        sizes.0 = self.across_warps(own);
    }

    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: bool) {
        let (a, mut columns) = (&mut work.matrix.a, note!(self, columns));
        for q in 0..COLUMNS {
            for r in 0..ROWS {
                a[r][q] *= work.rows.0[r];
            }
        }
        if choose_columns {
            let size = |q: usize| {
                (0..ROWS).fold(T::ZERO, |size, r| size.or_size_of_number(a[r][q])).high_word()
            };
            let size = self.group.reduce_each::<u32, COLUMNS>(core::array::from_fn(size), u32::max);
            if self.group.rank() < COLUMNS {
                columns[self.column(self.group.rank())] = line_scale(T::from_high_word(size));
            }
        } else {
            self.publish(columns, work.columns.0);
        }
        self.publish(note!(self, rows), work.rows.0);
        for q in 0..COLUMNS {
            for r in 0..ROWS {
                a[r][q] *= columns[self.column(q)];
            }
        }
        work.columns.0 = self.own(columns);
    }

    #[inline(always)]
    fn remove_factors(self, work: &mut WorkspaceOf<Self>) -> Sizes<T> {
        self.afresh().unscale(&mut work.matrix)
    }

    /// Each warp takes whole rows, along which its lanes have `x`.
    #[inline(always)]
    fn row_products(self, a: Line<T>, x: &Self::Vector, mut visit: impl FnMut(usize, [T; 2])) {
        let (this, mut sums) = (self.afresh(), note!(self, multipliers));
        this.meet();
        for i in strided(this.warp..this.n, this.warps()) {
            let (row, [mut sum, mut size]) = (a.from(i * this.n), [T::ZERO; 2]);
            for_own!(this, |j| (sum, size) =
                (row[j].mul_add(x[j], sum), row[j].abs().mul_add(x[j].abs(), size)));
            let total = this.group.reduce_each([sum, size], |one, other| one + other);
            if this.group.rank() < 2 {
                sums[this.group.rank() * MOST_ROWS + i] = total;
            }
        }
        this.meet();
        for_own!(this, |i| visit(i, [sums[i], sums[MOST_ROWS + i]]));
    }
}

impl<T: Real, const ROWS: usize> Eliminate for Thread<T, ROWS> {
    const IS_BLOCKED: bool = true;

    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> T {
        let growth = self.afresh().eliminate_rows(&mut work.matrix, goal);
        // Read again, so that they need no registers meanwhile.
        let this = self.afresh();
        (work.rows.0, work.columns.0) =
            (this.own(note!(this, rows)), this.own(note!(this, columns)));
        if goal == Goal::Factors {
            (work.swaps.0, work.scratch[2].0) = (this.find_swaps(), this.own(note!(this, pivots)));
        }
        growth
    }

    #[inline(always)]
    fn store_twins(self, work: &mut WorkspaceOf<Self>, _: bool, output: (Line<T>, Storage)) {
        self.afresh().store_symmetric_inverse(work, output);
    }

    #[inline(always)]
    fn load_factors(self, work: &mut WorkspaceOf<Self>, record: Line<T>) {
        let mut swaps = [0; ROWS];
        for_own!(self, |k| swaps[k / LANES] = self.pick(k, work.swaps[k]).index() as u32);
        self.afresh().read_factors(&mut work.matrix, swaps, record);
    }

    #[inline(always)]
    fn store_factors(self, work: &WorkspaceOf<Self>, record: Line<T>) {
        self.afresh().write_factors(&work.matrix, record);
    }

    #[inline(always)]
    fn reciprocal(self, _: &Self::Matrix, k: usize) -> T {
        note!(self, reciprocals)[k]
    }

    #[inline(always)]
    fn substitute(self, lu: &Self::Matrix, _: &Self::Vector, z: &mut Self::Vector) {
        z.0 = self.afresh().solve(lu, z.0);
    }

    #[inline(always)]
    fn substitute_transposed(
        self,
        lu: &Self::Matrix,
        _: &Self::Vector,
        z: &mut Self::Vector,
        entry: impl Fn(usize, T) -> T,
    ) {
        z.0 = self.afresh().solve_transposed(lu, entry);
    }

    #[inline(always)]
    fn probe(
        self,
        work: &mut WorkspaceOf<Self>,
        goal: Goal,
        input: impl Fn(usize, usize) -> T,
        largest: T,
    ) -> T {
        let (n, [mut first, mut second]) =
            (self.n, [0, MOST_ROWS].map(|start| note!(self, multipliers).from(start)));
        // SAFETY: see `Thread`. The elimination has no more use for its lines, nor for its multipliers.
        let group =
            unsafe { Block::new(thread::block_dim_x() as usize, note!(self, lines).as_ptr()) };
        let factors = [&note!(self, rows), &note!(self, columns)];
        Probe { group, n, input, factors, scratch: [&mut first, &mut second] }.error(
            largest,
            #[inline(always)]
            |from, to| match goal {
                Goal::Inverse => self.afresh().times_scaled_inverse(&work.matrix, *from, *to),
                Goal::Factors => {
                    self.publish(*to, self.afresh().solve_transposed(&work.matrix, |k, _| from[k]))
                }
            },
        )
    }
}
