//! Gauss-Jordan elimination in which rows stay in place and are divided at the end.
//!
//! Each step shifts the columns left and appends its column of the inverse. The pivot column is then
//! always the first, so the loop needs no unrolling and serves every n of the class.
//!
//! With 16 lanes, passing the pivot row to them all would set the pace. So meanwhile they hold half
//! rows: the first 8 the left halves of twice as many rows, and the others the right halves. A symmetric
//! inverse has no registers for that.

use super::{Class, Lane, Note};
use crate::group::Subwarp;
use crate::line::{read_line, write_line};
use crate::share::Rows;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::op::Algorithm;
use batchmat_math::rules::PivotKey;

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, C, WIDTH, LANES, ROWS>
{
    /// The parts that a row is cut into, their length, and the lanes that have the same part of every row.
    const PARTS: usize =
        if LANES == 16 && matches!(C::ALGORITHM, Algorithm::GaussJordan) { 2 } else { 1 };
    const PART_LEN: usize = WIDTH / Self::PARTS;
    const TEAM: usize = LANES / Self::PARTS;
    /// The distance between the parts of the pivot row, which puts them in different banks.
    const PART_PITCH: usize = (Self::PART_LEN.div_ceil(C::SHAPE.chunk()) | 1) * C::SHAPE.chunk();

    /// Returns the size of U.
    #[inline(always)]
    pub(super) fn invert(self, matrix: &mut Rows<T, WIDTH, LANES, ROWS>) -> T {
        // SAFETY: the teams keep in step as their groups do.
        let (team, part) =
            (unsafe { Subwarp::in_step(Self::TEAM) }, self.group.rank() / Self::TEAM);
        let is_left = part == 0;
        // The lane's pieces: for each of its rows, one from each team.
        let pieces =
            || (0..ROWS * Self::PARTS).map(|piece| (piece / Self::PARTS, piece % Self::PARTS));
        let row = |r: usize, p: usize| {
            (self.group.rank() % Self::TEAM + Self::TEAM * p + LANES * r) as u32
        };
        let (mut a, mut keys) = ([[[T::ZERO; WIDTH]; 2]; ROWS], [[T::ZERO; 2]; ROWS]);
        self.exchange_halves(&mut matrix.a);
        for (r, p) in pieces() {
            a[r][p] = core::array::from_fn(|j| matrix.a[r][(Self::PART_LEN * p + j) % WIDTH]);
            let key = PivotKey::<T>::of_row(row(r, p) as usize);
            keys[r][p] = T::select(row(r, p) < self.n, key, PivotKey::<T>::used_at(0));
        }
        let place =
            |part: usize| self.note::<T>(Note::Scratch).wrapping_add(part * Self::PART_PITCH);

        let mut growth = T::ZERO;
        for k in 0..self.n {
            // A right half needs the pivot column, and a left one the column that is shifted into it.
            let ([mut column, mut crossing], mut best) = ([[[T::ZERO; 2]; ROWS]; 2], 0);
            for (r, p) in pieces() {
                crossing[r][p] = self.of_other_half(a[r][p][0]);
                column[r][p] = T::select(is_left, a[r][p][0], crossing[r][p]);
                best = best.max(PivotKey::new(keys[r][p]).candidate(column[r][p]).high_word());
            }
            let pivot_row = PivotKey::<T>::row(team.reduce(best, u32::max)) as u32;
            self.group.sync();
            for (r, p) in pieces() {
                if row(r, p) == pivot_row {
                    // SAFETY: see `Lane`. One lane of each team holds the pivot row.
                    unsafe { write_line(place(part), &a[r][p], 0..Self::PART_LEN) };
                }
            }
            self.group.sync();

            let mut line = [T::ZERO; WIDTH];
            // SAFETY: see `Lane`. The parts fit in the first two notes.
            let other = unsafe {
                read_line(place(part), &mut line, 0..Self::PART_LEN);
                *place(Self::PARTS - 1 - part)
            };
            let reciprocal = T::ONE / T::select(is_left, line[0], other);
            for (r, p) in pieces() {
                let here = row(r, p) == pivot_row;
                let factor = T::select(here, T::ZERO, column[r][p] * -reciprocal);
                for j in 1..Self::PART_LEN {
                    a[r][p][j - 1] = factor.mul_add(line[j], a[r][p][j]);
                }
                let (made, crossed) =
                    (T::select(here, T::ONE, factor), factor.mul_add(other, crossing[r][p]));
                a[r][p][Self::PART_LEN - 1] = T::select(part == Self::PARTS - 1, made, crossed);
                keys[r][p] = T::select(here, PivotKey::<T>::used_at(k as usize), keys[r][p]);
            }
            for r in 0..ROWS {
                let j = self.row(r);
                matrix.reciprocals[r] =
                    T::select(j == pivot_row, reciprocal, matrix.reciprocals[r]);
                // Each lane watches the entries of U at its rows' indices.
                if j < self.n - k {
                    let gap = if Self::PARTS > 1 && j >= Self::PART_LEN as u32 {
                        Self::PART_PITCH - Self::PART_LEN
                    } else {
                        0
                    };
                    growth = growth.or_size_of_number(self.entry(Note::Scratch, j + gap as u32));
                }
            }
        }
        for r in 0..ROWS {
            matrix.a[r] = core::array::from_fn(|j| a[r][j / Self::PART_LEN][j % Self::PART_LEN]);
            let key = T::select(is_left, keys[r][0], keys[r][1]);
            matrix.steps[r] = PivotKey::<T>::row(key.high_word()) as u32;
        }
        self.exchange_halves(&mut matrix.a);
        self.group.largest(growth)
    }

    /// The `own` value of the lane that has the other halves of the same rows.
    #[inline(always)]
    fn of_other_half(self, own: T) -> T {
        if Self::PARTS == 1 {
            own
        } else {
            self.group.of_lane(own, (self.group.rank() ^ Self::TEAM) as u32)
        }
    }

    /// Turns whole rows into the halves of twice as many, or back.
    #[inline(always)]
    fn exchange_halves(self, a: &mut [[T; WIDTH]; ROWS]) {
        let is_left = self.group.rank() < Self::TEAM;
        for j in 0..WIDTH - Self::PART_LEN {
            for row in a.iter_mut() {
                let (left, right) = (row[j], row[j + Self::PART_LEN]);
                let taken = self.of_other_half(T::select(is_left, right, left));
                (row[j], row[j + Self::PART_LEN]) =
                    (T::select(is_left, left, taken), T::select(is_left, taken, right));
            }
        }
    }
}
