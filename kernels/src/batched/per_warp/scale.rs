//! The scaling rules on rows in registers. A lane also looks after the columns of its rows' indices.

use super::Lane;
use super::eliminate::Steps;
use batchmat_math::Real;
use batchmat_math::recipe::{
    Extent, Units, diagonal_scale, fits_diagonal_scaling, is_finite, is_positive_normal,
    unit_scale, weight,
};

#[inline(always)]
fn largest<T: Real, const WIDTH: usize>(size: impl Fn(usize) -> T) -> T {
    (1..WIDTH).fold(size(0), |largest, j| largest.larger(size(j)))
}

/// The binade of the largest entry, or infinity for a NaN, in integer instructions.
#[inline(always)]
fn largest_binade<T: Real, const WIDTH: usize>(row: &[T; WIDTH]) -> T {
    T::from_high_word(row.iter().fold(0, |largest, entry| largest.max(entry.binade().high_word())))
}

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
    fn extent(self, vector: *const [T; WIDTH]) -> Extent<T> {
        let own = self.own(vector);
        self.group.extent(own.iter().copied().fold(Extent::of(own[0]), Extent::with))
    }

    #[inline(always)]
    fn factors(self) -> (*mut [T; WIDTH], *mut [T; WIDTH]) {
        // SAFETY: it only takes addresses within the notes.
        unsafe { (&raw mut (*self.notes).row_factors, &raw mut (*self.notes).column_factors) }
    }

    /// Chooses the row factors. Returns whether the input is finite, and whether they come from
    /// the diagonal, in which case they are the column factors too.
    #[inline(always)]
    pub(super) fn choose_rows(self, a: &[[T; WIDTH]; ROWS]) -> (bool, bool) {
        let (rows, columns) = self.factors();
        let diagonal: [T; ROWS] =
            // SAFETY: see `Lane`.
            core::array::from_fn(|r| unsafe { *self.entry(self.real_row(r), self.real_row(r)) });
        let mut by_diagonal = self.group.all(diagonal.iter().copied().all(is_positive_normal));
        let mut factors = diagonal.map(diagonal_scale);
        if self.group.any_in_warp(by_diagonal) {
            self.publish(columns, true, factors);
            let scales = Self::read(columns);
            let fits = (0..ROWS).all(|r| {
                let size = largest::<T, WIDTH>(|j| a[r][j].binade() * scales[j]);
                fits_diagonal_scaling(size, factors[r])
            });
            by_diagonal &= self.group.all(fits);
        }

        let mut finite = true;
        if self.group.any_in_warp(!by_diagonal) {
            let sizes: [T; ROWS] = core::array::from_fn(|r| largest_binade(&a[r]));
            finite = self.group.all(sizes.iter().copied().all(is_finite));
            for r in 0..ROWS {
                factors[r] = T::select(by_diagonal, factors[r], unit_scale(sizes[r]));
            }
        }
        self.publish(rows, true, factors);
        (finite, by_diagonal)
    }

    /// The units that the factors show.
    #[inline(always)]
    pub(super) fn units(self, equilibrated: bool) -> Units<T> {
        let (rows, columns) = self.factors();
        Units::new(equilibrated, self.extent(rows), self.extent(columns))
    }

    /// Chooses column factors if `choose`, and applies the row and the column factors.
    #[inline(always)]
    pub(super) fn scale(self, a: &mut [[T; WIDTH]; ROWS], choose: bool) {
        let (rows, columns) = self.factors();
        if self.group.any_in_warp(choose) {
            let mut sizes = [T::ZERO; ROWS];
            for (i, factor) in Self::read(rows).iter().copied().enumerate() {
                for r in 0..ROWS {
                    if (i as u32) < self.n {
                        // SAFETY: see `Lane`.
                        let entry = unsafe { *self.entry(i as u32, self.real_row(r)) };
                        sizes[r] = sizes[r].larger((entry * factor).abs());
                    }
                }
            }
            self.publish(columns, choose, sizes.map(unit_scale));
        }
        let (rows, columns) = (self.own(rows), Self::read(columns));
        for j in 0..WIDTH {
            for r in 0..ROWS {
                a[r][j] = a[r][j] * rows[r] * columns[j];
            }
        }
    }

    /// Divides by the pivots and undoes the scaling. Returns the largest magnitude between the
    /// two, and whether the result is finite.
    #[inline(always)]
    pub(super) fn unscale(self, a: &mut [[T; WIDTH]; ROWS], steps: &Steps<T, ROWS>) -> (T, bool) {
        let (rows, columns) = self.factors();
        for (r, factor) in self.own(rows).iter().copied().enumerate() {
            // The inverse fills the last n registers. Padding rows take the ones before them.
            let row = self.row(r);
            let q =
                if row < self.n { steps.of_row[r] + WIDTH as u32 - self.n } else { row - self.n }
                    as usize;
            if row < WIDTH as u32 {
                // SAFETY: see `Lane`. Each `q` belongs to one row.
                unsafe {
                    *(&raw mut (*self.notes).sources).cast::<u32>().add(q) = row;
                    *(&raw mut (*self.notes).source_factors).cast::<T>().add(q) = factor;
                }
            }
        }
        self.group.sync();
        // SAFETY: see `Lane`.
        let source_factors = Self::read(unsafe { &raw const (*self.notes).source_factors });
        // SAFETY: see `Lane`. Steps are below n.
        let own = steps.of_row.map(|step| unsafe { *columns.cast::<T>().add(step as usize) });
        let (mut largest, mut probe) = (T::ZERO, T::ZERO);
        for q in 0..WIDTH {
            for r in 0..ROWS {
                let scaled = a[r][q] * steps.reciprocals[r];
                largest = largest.larger(scaled.abs());
                // Adding zero gives exact zeros one sign, whatever the layout.
                a[r][q] = (scaled * own[r]).mul_add(source_factors[q], T::ZERO);
                probe = a[r][q].mul_add(T::ZERO, probe);
            }
        }
        (self.group.largest(largest), self.group.all(probe == T::ZERO))
    }

    /// Leaves in the notes' line the size of each row of the inverse `x`, or else of its column.
    #[inline(always)]
    pub(super) fn note_weights(self, x: &[[T; WIDTH]; ROWS], steps: &[u32; ROWS], failed: bool) {
        let (_, columns) = self.factors();
        let mut sizes = [T::ZERO; ROWS];
        for r in 0..ROWS {
            if self.row(r) < self.n {
                // SAFETY: see `Lane`. Steps are below n.
                let column = unsafe { *columns.cast::<T>().add(steps[r] as usize) };
                sizes[r] = T::select(failed, column, largest_binade(&x[r]));
            }
        }
        let top = self.group.largest(sizes.iter().copied().fold(T::ZERO, T::larger));
        for r in 0..ROWS {
            let index = if self.row(r) < self.n { steps[r] } else { self.row(r) } as usize;
            if index < WIDTH {
                // SAFETY: see `Lane`. Each index belongs to one row.
                unsafe {
                    *(&raw mut (*self.notes).line).cast::<T>().add(index) = weight(sizes[r], top)
                };
            }
        }
        self.group.sync();
    }

    /// Chooses new row factors if `suspect`, by the weights in the notes' line.
    #[inline(always)]
    pub(super) fn reweigh_rows(self, a: &[[T; WIDTH]; ROWS], suspect: bool) {
        // SAFETY: see `Lane`.
        let weights = Self::read(unsafe { &raw const (*self.notes).line });
        let sizes: [T; ROWS] =
            core::array::from_fn(|r| largest::<T, WIDTH>(|j| a[r][j].abs() * weights[j]));
        self.publish(self.factors().0, suspect, sizes.map(unit_scale));
    }
}
