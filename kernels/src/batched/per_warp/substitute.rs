//! Substitution with the factors in shared memory. Each takes and gives a lane's own entries.
//!
//! An entry that is known is set aside, and its register goes on to collect garbage.

use super::{Class, Lane, Note};
use crate::line::read_line;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::tile::Line;

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, C, WIDTH, LANES, ROWS>
{
    /// The steps whose columns are read together.
    const STRIP: usize = C::SHAPE.chunk();

    /// The entries of a row of the factors, in the columns of one strip.
    #[inline(always)]
    fn strip(self, row: u32, strip: usize) -> [T; 4] {
        let mut entries = [T::ZERO; 4];
        // SAFETY: see `Lane`. A strip is a chunk.
        unsafe {
            read_line(
                self.factors_row(row).from(Self::STRIP * strip).as_ptr(),
                &mut entries,
                0..Self::STRIP.min(WIDTH - Self::STRIP * strip),
            )
        };
        entries
    }

    /// The swaps of one strip's steps.
    #[inline(always)]
    fn swaps(self, strip: usize) -> [u32; 4] {
        let mut swaps = [0; 4];
        // SAFETY: see `Lane`.
        unsafe {
            read_line(
                self.note::<u32>(Note::Indices).add(Self::STRIP * strip),
                &mut swaps,
                0..Self::STRIP.min(WIDTH - Self::STRIP * strip),
            )
        };
        swaps
    }

    /// Sets entry `k` of a vector, which all the lanes know.
    #[inline(always)]
    fn set(self, own: &mut [T; ROWS], k: usize, value: T) {
        own[k / LANES] = T::select(self.group.rank() == k % LANES, value, own[k / LANES]);
    }

    /// Applies each step's swap and multipliers.
    #[inline(always)]
    pub(super) fn solve_lower(self, mut z: [T; ROWS]) -> [T; ROWS] {
        let mut result = [T::ZERO; ROWS];
        for strip in 0..WIDTH.div_ceil(Self::STRIP) {
            let swaps = self.swaps(strip);
            let lower: [_; ROWS] = core::array::from_fn(|r| self.strip(self.real_row(r), strip));
            for (q, k) in (0..Self::STRIP).map(|q| (q, Self::STRIP * strip + q)) {
                if self.has(k) {
                    let (first, is_picked) = (k / LANES, |r| self.row(r) == swaps[q]);
                    let offered = (0..ROWS)
                        .fold(z[first], |own, r| T::select(r > first && is_picked(r), z[r], own));
                    let top = self.group.of_lane(offered, swaps[q]);
                    let displaced = self.group.of_lane(z[first], k as u32);
                    self.set(&mut result, k, top);
                    for r in 0..ROWS {
                        if LANES * (r + 1) > k + 1 {
                            z[r] =
                                lower[r][q].mul_add(top, T::select(is_picked(r), displaced, z[r]));
                        }
                    }
                }
            }
        }
        result
    }

    #[inline(always)]
    pub(super) fn solve_upper(self, reciprocals: [T; ROWS], mut z: [T; ROWS]) -> [T; ROWS] {
        let mut result = [T::ZERO; ROWS];
        for strip in (0..WIDTH.div_ceil(Self::STRIP)).rev() {
            let upper: [_; ROWS] = core::array::from_fn(|r| self.strip(self.real_row(r), strip));
            for (q, k) in (0..Self::STRIP).rev().map(|q| (q, Self::STRIP * strip + q)) {
                if self.has(k) {
                    let known = self.group.of_lane(z[k / LANES] * reciprocals[k / LANES], k as u32);
                    self.set(&mut result, k, known);
                    for r in 0..ROWS {
                        if LANES * r < k {
                            z[r] = (-upper[r][q]).mul_add(known, z[r]);
                        }
                    }
                }
            }
        }
        result
    }

    /// `entry` gives the right side at an index, and may look at the sum that it is added to.
    #[inline(always)]
    pub(super) fn solve_upper_transposed(
        self,
        reciprocals: [T; ROWS],
        entry: impl Fn(usize, T) -> T,
    ) -> [T; ROWS] {
        let [mut z, mut result] = [[T::ZERO; ROWS]; 2];
        for k in 0..WIDTH {
            if self.has(k) {
                let sum = z[k / LANES];
                let known =
                    self.group.of_lane((sum + entry(k, sum)) * reciprocals[k / LANES], k as u32);
                self.set(&mut result, k, known);
                for r in 0..ROWS {
                    if LANES * (r + 1) > k + 1 {
                        z[r] = (-self.factors_row(k as u32)[self.real_row(r) as usize])
                            .mul_add(known, z[r]);
                    }
                }
            }
        }
        result
    }

    /// Each sum has one order, and each step moves an entry, so one lane makes them all.
    #[inline(always)]
    pub(super) fn solve_lower_transposed(self, own: [T; ROWS]) -> [T; ROWS] {
        self.publish(Note::Scratch, own);
        if self.group.leads() {
            // SAFETY: see `Lane`.
            let mut z = unsafe { Line::new(self.note::<T>(Note::Scratch)) };
            for strip in (0..WIDTH.div_ceil(Self::STRIP)).rev() {
                let (swaps, mut lower) = (self.swaps(strip), [[T::ZERO; 4]; WIDTH]);
                for i in 0..WIDTH {
                    if i > Self::STRIP * strip {
                        // Padding repeats the last row, and its entries of z are zero.
                        lower[i] =
                            self.strip(if self.has(i) { i as u32 } else { self.n - 1 }, strip);
                    }
                }
                for (q, k) in (0..Self::STRIP).rev().map(|q| (q, Self::STRIP * strip + q)) {
                    if k + 1 < WIDTH && self.has(k) {
                        let mut now = [T::ZERO; WIDTH];
                        // SAFETY: see `Lane`.
                        unsafe { read_line(z.as_ptr(), &mut now, Self::STRIP * strip..WIDTH) };
                        let mut sum = now[k];
                        for i in (0..WIDTH).rev() {
                            if i > k {
                                sum = lower[i][q].mul_add(now[i], sum);
                            }
                        }
                        z[k] = z[swaps[q] as usize];
                        z[swaps[q] as usize] = sum;
                    }
                }
            }
        }
        self.group.sync();
        self.own(Note::Scratch)
    }
}
