//! Substitution with LU factors whose rows have not moved. The warps take turns, in the order of
//! their columns, and pass the vector on through shared memory.
//!
//! Between the two triangles, each step's entry lies at the index of its pivot row.

use super::{Registers, Thread, note};
use crate::geometry::block::{COLUMNS, LANES};
use crate::intrinsics::hint::opaque;
use crate::intrinsics::thread::strided;
use crate::line::write_line;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::tile::Line;

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Forward,
    Backward,
}

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// Has each warp `work` on the vector that is passed on.
    #[inline(always)]
    fn take_turns(self, order: Order, work: impl Fn(Self, Line<T>)) {
        let this = self.afresh();
        let own_turn =
            if order == Order::Forward { this.warp } else { this.warps() - 1 - this.warp };
        for _ in 0..opaque(own_turn) {
            this.meet();
        }
        work(this, note!(this, passed));
        for _ in own_turn..opaque(this.warps()) {
            this.meet();
        }
    }

    /// How many of this warp's first registers hold no step.
    #[inline(always)]
    fn padding_registers(self) -> u32 {
        (self.column(COLUMNS) as u32).saturating_sub(self.n as u32)
    }

    /// One triangle of [`Thread::solve`]. `step` gets the vector, a register, its step, and the
    /// vector's entry in the step's pivot row.
    #[inline(always)]
    fn substitute_rows(self, order: Order, step: impl Fn(&mut [T; ROWS], usize, u32, T)) {
        self.take_turns(
            order,
            #[inline(always)]
            |this, mut passed| {
                let mut z = core::array::from_fn(|r| passed[this.row(r)]);
                let skipped = this.padding_registers();
                for q in
                    (0..COLUMNS).map(|q| if order == Order::Forward { q } else { COLUMNS - 1 - q })
                {
                    if q as u32 >= skipped {
                        let k = this.column(q) as u32 - skipped;
                        let top = this.entry(&z, note!(this, row_of_step)[k as usize]);
                        step(&mut z, q, k, top);
                    }
                }
                for r in 0..ROWS {
                    passed[this.row(r)] = z[r];
                }
            },
        );
    }

    /// B⁻¹ `z`.
    #[inline(always)]
    pub(super) fn solve(self, lu: &Registers<T, ROWS>, z: [T; ROWS]) -> [T; ROWS] {
        self.publish(note!(self, passed), z);
        self.substitute_rows(
            Order::Forward,
            #[inline(always)]
            |z, q, k, top| {
                for r in 0..ROWS {
                    z[r] = T::select(lu.steps[r] > k, lu.a[r][q].mul_add(top, z[r]), z[r]);
                }
            },
        );
        self.substitute_rows(
            Order::Backward,
            #[inline(always)]
            |z, q, k, top| {
                let known = top * note!(self, reciprocals)[k as usize];
                if self.group.leads() {
                    note!(self, spread)[k as usize] = known;
                }
                // The rows of this and later steps collect garbage.
                for r in 0..ROWS {
                    z[r] = (-lu.a[r][q]).mul_add(known, z[r]);
                }
            },
        );
        self.own(note!(self, spread))
    }

    /// B⁻ᵀ e. `entry` gives e at an index, and may look at the sum that it is added to.
    ///
    /// Here a lane has a register column. It sums over the rows of other warps' steps at once, and
    /// reads those of its own warp's from shared memory.
    #[inline(always)]
    pub(super) fn solve_transposed(
        self,
        lu: &Registers<T, ROWS>,
        entry: impl Fn(usize, T) -> T,
    ) -> [T; ROWS] {
        self.publish(note!(self, passed), [T::ZERO; ROWS]);
        // The part of the pivot row of the step in register `q`.
        let own_row = |q: usize| self.strip().from((self.column(0) + q) * COLUMNS);
        let skipped = self.padding_registers() as usize;
        for e in strided(self.group.rank()..opaque(skipped * COLUMNS), LANES) {
            own_row(0)[e] = T::ZERO;
        }
        for r in 0..ROWS {
            let step = lu.steps[r] as usize;
            if step / COLUMNS == self.warp {
                // SAFETY: see `Thread`. The strip has room for this much of every row.
                unsafe {
                    write_line(own_row(step % COLUMNS + skipped).as_ptr(), &lu.a[r], 0..COLUMNS)
                };
            }
        }
        self.group.sync();
        let column = self.group.rank() % COLUMNS;
        let step = self.step_of_register(column).min(self.n - 1);
        let is_writer = self.group.rank() < COLUMNS && self.step_of_register(column) < self.n;
        let row = note!(self, row_of_step)[step] as usize;
        self.take_turns(
            Order::Forward,
            #[inline(always)]
            |this, mut z| {
                let mut sum = -this.column_sums(lu, core::array::from_fn(|r| z[this.row(r)]));
                let (reciprocal, mut result) = (note!(this, reciprocals)[step], T::ZERO);
                for q in 0..COLUMNS {
                    let known = this.group.of_lane((sum + entry(step, sum)) * reciprocal, q as u32);
                    result = T::select(column == q, known, result);
                    sum = (-own_row(q)[column]).mul_add(known, sum);
                }
                this.group.sync();
                if is_writer {
                    z[row] = result;
                }
            },
        );
        self.take_turns(
            Order::Backward,
            #[inline(always)]
            |this, mut z| {
                let later = |r: usize| {
                    T::select(lu.steps[r] >= this.column(COLUMNS) as u32, z[this.row(r)], T::ZERO)
                };
                let mut sum = z[row] + this.column_sums(lu, core::array::from_fn(later));
                for q in (1..COLUMNS).rev() {
                    let known = this.group.of_lane(sum, q as u32);
                    sum = T::select(column < q, own_row(q)[column].mul_add(known, sum), sum);
                }
                this.group.sync();
                if is_writer {
                    z[row] = sum;
                }
            },
        );
        self.own(note!(self, passed))
    }
}
