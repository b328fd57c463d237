//! The passes over a block's registers.

use super::{Registers, Thread, note};
use crate::geometry::block::{COLUMNS, LANES};
use crate::group::Block;
use crate::intrinsics::thread;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::linalg::Probe;
use batchmat_math::rules::{Sizes, line_scale, reciprocal_factor};
use batchmat_math::tile::{Line, Tile};

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// For each of this thread's rows, the largest of the warps' `sizes`.
    #[inline(always)]
    pub(super) fn across_warps(self, mut sizes: [T; ROWS]) -> [T; ROWS] {
        let place = |warp: usize, r| self.strip().wrapping_add(warp * ROWS * LANES + self.row(r));
        self.meet();
        for r in 0..ROWS {
            // SAFETY: see `Thread`. The strip has room for a column per warp.
            unsafe { *place(self.warp, r) = sizes[r] };
        }
        self.meet();
        for warp in 0..thread::block_dim_x() as usize / LANES {
            for r in 0..ROWS {
                // SAFETY: as above.
                sizes[r] = sizes[r].or_magnitude_of(unsafe { *place(warp, r) });
            }
        }
        sizes
    }

    /// The row factors and the column factors.
    #[inline(always)]
    fn factors(self) -> [Line<T>; 2] {
        // SAFETY: see `Thread`.
        unsafe { [Line::new(note!(self, rows[0])), Line::new(note!(self, columns[0]))] }
    }

    /// Has the first warp write the factors of its rows to `vector`, for all to read.
    #[inline(always)]
    fn publish(self, mut vector: Line<T>, factors: [T; ROWS]) {
        for r in 0..if self.warp == 0 { ROWS } else { 0 } {
            vector[self.row(r)] = factors[r];
        }
        self.meet();
    }

    /// The inverse's column that register `q` holds. Padding repeats the last step's.
    #[inline(always)]
    fn source(self, q: usize) -> usize {
        // SAFETY: see `Thread`.
        unsafe { *note!(self, row_of_step[self.step_of_register(q).min(self.n - 1)]) as usize }
    }

    /// The [`Probe::error`] of the unscaled inverse.
    ///
    /// # Safety
    /// `input` is the n x n matrix.
    #[inline(always)]
    pub(super) unsafe fn probe(self, work: &Registers<T, ROWS>, input: *const T, largest: T) -> T {
        let (n, [rows, columns]) = (self.n, self.factors());
        // SAFETY: see `Thread`. The elimination has no more use for these notes.
        let (group, input, [mut first, mut second]) = unsafe {
            let scratch = [0, 1].map(|i| Line::new(note!(self, multipliers[i]).cast::<T>()));
            (
                Block::new(thread::block_dim_x() as usize, note!(self, lines[0])),
                Line::new(input),
                scratch,
            )
        };
        let input = |i, j| input[i * n + j];
        Probe { group, n, input, factors: [&rows, &columns], scratch: [&mut first, &mut second] }
            .error(
                largest,
                #[inline(always)]
                |from, to| {
                    let this = Self::new(n, self.notes);
                    let weights: [T; ROWS] = core::array::from_fn(|r| {
                        let step = (work.steps[r] as usize).min(n - 1);
                        T::select(
                            this.row(r) < n,
                            from[step] * reciprocal_factor(columns[step]),
                            T::ZERO,
                        )
                    });
                    for q in 0..COLUMNS {
                        let own =
                            (0..ROWS).fold(T::ZERO, |sum, r| work.a[r][q].mul_add(weights[r], sum));
                        let sum = this.group.reduce(own, |one, other| one + other);
                        if this.group.leads() && this.step_of_register(q) < n {
                            to[this.source(q)] = sum * reciprocal_factor(rows[this.source(q)]);
                        }
                    }
                },
            )
    }
}

impl<T: Real, const ROWS: usize> Tile for Thread<T, ROWS> {
    type Real = T;
    type Work = Registers<T, ROWS>;

    #[inline(always)]
    fn largest(self, own: T) -> T {
        self.group.largest(own)
    }

    #[inline(always)]
    fn everywhere(self, own: bool) -> bool {
        self.group.everywhere::<T>(own)
    }

    #[inline(always)]
    fn anywhere(self, mask: bool) -> bool {
        mask
    }

    #[inline(always)]
    fn visit_diagonal(self, work: &mut Self::Work, factor: impl FnMut(T) -> T) {
        work.factors = work.factors.map(factor);
    }

    #[inline(always)]
    fn visit_rows(self, work: &mut Self::Work, weighted: bool, mut factor: impl FnMut(T, T) -> T) {
        let ([_, columns], mut sizes) = (self.factors(), [T::ZERO; ROWS]);
        if weighted {
            self.publish(columns, work.factors);
        }
        for q in 0..COLUMNS {
            for r in 0..ROWS {
                let entry = work.a[r][q];
                sizes[r] = if weighted {
                    sizes[r].larger(entry.binade() * columns[self.column(q)])
                } else {
                    sizes[r].or_magnitude_of(entry)
                };
            }
        }
        let sizes = self.across_warps(sizes);
        for r in 0..ROWS {
            work.factors[r] =
                factor(T::select(self.row(r) < self.n, sizes[r], T::ONE), work.factors[r]);
        }
    }

    #[inline(always)]
    fn visit_factors(self, _: &Self::Work, mut visit: impl FnMut(T, T)) {
        let (this, [rows, columns]) = (Self::new(self.n, self.notes), self.factors());
        for i in (0..ROWS).map(|r| this.row(r).min(this.n - 1)) {
            visit(rows[i], columns[i]);
        }
    }

    #[inline(always)]
    fn scale(self, work: &mut Self::Work, choose_columns: bool) {
        let (a, [rows, mut columns]) = (&mut work.a, self.factors());
        for q in 0..COLUMNS {
            for r in 0..ROWS {
                a[r][q] *= work.factors[r];
            }
        }
        if choose_columns {
            for q in 0..COLUMNS {
                let size = self
                    .largest((0..ROWS).fold(T::ZERO, |size, r| size.or_size_of_number(a[r][q])));
                if self.group.leads() {
                    columns[self.column(q)] = line_scale(size);
                }
            }
        }
        self.publish(rows, work.factors);
        for q in 0..COLUMNS {
            for r in 0..ROWS {
                a[r][q] *= columns[self.column(q)];
            }
        }
    }

    /// Also divides by the pivots.
    #[inline(always)]
    fn unscale(self, work: &mut Self::Work) -> Sizes<T> {
        let (this, [rows, columns]) = (Self::new(self.n, self.notes), self.factors());
        let [mut reciprocals, mut factors] = [[T::ONE; ROWS]; 2];
        for r in 0..ROWS {
            if this.row(r) < this.n {
                let step = work.steps[r] as usize;
                // SAFETY: see `Thread`.
                (reciprocals[r], factors[r]) =
                    (T::ONE / unsafe { *note!(this, pivots[step]) }, columns[step]);
            }
        }
        let [mut scaled, mut unscaled] = [[T::ZERO; ROWS]; 2];
        for q in 0..COLUMNS {
            let factor = rows[this.source(q)];
            for r in 0..ROWS {
                let entry = work.a[r][q] * reciprocals[r];
                work.a[r][q] = entry * factors[r] * factor;
                scaled[r] = scaled[r].or_size_of_number(entry);
                unscaled[r] = unscaled[r].or_size_of(work.a[r][q]);
            }
        }
        let (scaled, unscaled, mut sizes) =
            (this.across_warps(scaled), this.across_warps(unscaled), Sizes::none());
        for r in 0..ROWS {
            sizes.add_line(scaled[r], unscaled[r], factors[r]);
        }
        sizes
    }
}
