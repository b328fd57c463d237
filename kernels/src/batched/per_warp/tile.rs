//! The passes over rows in registers. A lane also looks after the columns of its rows' indices.

use super::{Lane, Registers};
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::rules::{Sizes, line_scale};
use batchmat_math::tile::Tile;

impl<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, WIDTH, LANES, ROWS>
{
    /// Publishes one value per row in `vector`, if `update`. Padding gets ones.
    #[inline(always)]
    fn publish(self, vector: *mut [T; WIDTH], update: bool, values: [T; ROWS]) {
        self.group.sync();
        for r in 0..ROWS {
            if update && self.row(r) < WIDTH as u32 {
                let value = T::select(self.row(r) < self.n, values[r], T::ONE);
                // SAFETY: see `Lane`. Each index belongs to one lane.
                unsafe { *vector.cast::<T>().add(self.row(r) as usize) = value };
            }
        }
        self.group.sync();
    }

    /// The entries of `vector` for this lane's rows. Padding repeats a real row.
    #[inline(always)]
    fn own(self, vector: *const [T; WIDTH]) -> [T; ROWS] {
        // SAFETY: see `Lane`.
        core::array::from_fn(|r| unsafe { *vector.cast::<T>().add(self.real_row(r) as usize) })
    }

    #[inline(always)]
    fn real_row(self, r: usize) -> u32 {
        self.row(r).min(self.n - 1)
    }

    #[inline(always)]
    fn factors(self) -> (*mut [T; WIDTH], *mut [T; WIDTH]) {
        // SAFETY: it only takes addresses within the notes.
        unsafe { (&raw mut (*self.notes).row_factors, &raw mut (*self.notes).column_factors) }
    }
}

impl<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize> Tile
    for Lane<T, WIDTH, LANES, ROWS>
{
    type Real = T;
    type Work = Registers<T, WIDTH, ROWS>;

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
        self.group.ballot(mask) != 0
    }

    #[inline(always)]
    fn visit_diagonal(self, work: &mut Self::Work, mut factor: impl FnMut(T) -> T) {
        for r in 0..ROWS {
            // SAFETY: see `Lane`.
            work.factors[r] = factor(unsafe { *self.entry(self.real_row(r), self.real_row(r)) });
        }
    }

    #[inline(always)]
    fn visit_rows(self, work: &mut Self::Work, weighted: bool, mut factor: impl FnMut(T, T) -> T) {
        let mut weights = [T::ONE; WIDTH];
        if weighted {
            self.publish(self.factors().1, true, work.factors);
            weights = Self::read(self.factors().1);
        }
        let mut sizes: [T; ROWS] =
            core::array::from_fn(|r| T::select(weighted || self.row(r) < self.n, T::ZERO, T::ONE));
        for j in 0..WIDTH {
            for r in 0..ROWS {
                let entry = work.a[r][j];
                sizes[r] = if weighted {
                    sizes[r].larger(entry.binade() * weights[j])
                } else {
                    sizes[r].or_magnitude_of(entry)
                };
            }
        }
        for r in 0..ROWS {
            work.factors[r] = factor(sizes[r], work.factors[r]);
        }
    }

    #[inline(always)]
    fn visit_factors(self, _: &Self::Work, mut visit: impl FnMut(T, T)) {
        let (lane, (rows, columns)) = (self.afresh(), self.factors());
        for r in 0..ROWS {
            visit(lane.own(rows)[r], lane.own(columns)[r]);
        }
    }

    #[inline(always)]
    fn scale(self, work: &mut Self::Work, choose_columns: bool) {
        let (rows, columns) = self.factors();
        self.publish(rows, true, work.factors);
        if self.anywhere(choose_columns) {
            let mut sizes = [T::ZERO; ROWS];
            for (i, factor) in Self::read(rows).iter().copied().enumerate() {
                for r in 0..ROWS {
                    if (i as u32) < self.n {
                        // SAFETY: see `Lane`.
                        let entry =
                            unsafe { *self.entry(i as u32, 0).add(self.real_row(r) as usize) };
                        sizes[r] = sizes[r].or_size_of_number(entry * factor);
                    }
                }
            }
            self.publish(columns, choose_columns, sizes.map(line_scale));
        }
        let columns = Self::read(columns);
        for j in 0..WIDTH {
            for r in 0..ROWS {
                work.a[r][j] = work.a[r][j] * work.factors[r] * columns[j];
            }
        }
    }

    /// Also divides by the pivots.
    #[inline(always)]
    fn unscale(self, work: &mut Self::Work) -> Sizes<T> {
        let (lane, (rows, columns)) = (self.afresh(), self.factors());
        let Registers { a, factors: reciprocals, steps } = work;
        for (r, factor) in lane.own(rows).iter().copied().enumerate() {
            // The inverse fills the last n registers. Padding rows take the ones before them.
            let row = lane.row(r);
            let q =
                if row < lane.n { steps[r] + WIDTH as u32 - lane.n } else { row - lane.n } as usize;
            if row < WIDTH as u32 {
                // SAFETY: see `Lane`. Each `q` belongs to one row.
                unsafe {
                    *(&raw mut (*lane.notes).sources).cast::<u32>().add(q) = row;
                    *(&raw mut (*lane.notes).source_factors).cast::<T>().add(q) = factor;
                }
            }
        }
        lane.group.sync();
        // SAFETY: see `Lane`.
        let source_factors = Self::read(unsafe { &raw const (*lane.notes).source_factors });
        // SAFETY: see `Lane`. Steps are below n.
        let own = steps.map(|step| unsafe { *columns.cast::<T>().add(step as usize) });
        let ([mut scaled, mut unscaled], mut sizes) = ([[T::ZERO; ROWS]; 2], Sizes::none());
        for q in 0..WIDTH {
            // Passing over the padding takes registers, which `f64` does not have.
            if size_of::<T>() == size_of::<f32>() && WIDTH > 4 && lane.n < (WIDTH - q) as u32 {
                continue;
            }
            for r in 0..ROWS {
                let entry = a[r][q] * reciprocals[r];
                // Adding zero gives exact zeros one sign, whatever the tile.
                a[r][q] = (entry * own[r]).mul_add(source_factors[q], T::ZERO);
                (scaled[r], unscaled[r]) =
                    (scaled[r].or_size_of_number(entry), unscaled[r].or_size_of(a[r][q]));
            }
        }
        for r in 0..ROWS {
            sizes.add_line(scaled[r], unscaled[r], own[r]);
        }
        sizes
    }
}
