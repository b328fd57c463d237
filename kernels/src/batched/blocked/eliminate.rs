//! Blocked elimination with row swaps, to an inverse or to LU factors.
//!
//! The steps of a narrow panel of columns are made in a copy, which leaves their multipliers. The
//! rest of the matrix then takes them all as one product, by the tiles of gemm.

use super::Blocked;
use crate::blas::gemm::multiply_tile;
use crate::geometry::blocked::panel_width;
use crate::geometry::{gemm::TILE, workspace_stride};
use crate::intrinsics::thread::strided;
use batchmat_math::Real;
use batchmat_math::blas::{Array, Geometry, Product};
use batchmat_math::group::Group;
use batchmat_math::linalg::Goal;
use batchmat_math::rules::is_finite;
use batchmat_math::tile::{Grid, Indexed, Line, Pick, WorkspaceOf};
use core::ops::Range;

/// Loads that a thread issues before it waits for the first.
const IN_FLIGHT: usize = 4;

/// Neighbouring steps. Each has a line in both matrices.
struct Panel<T> {
    steps: Range<usize>,
    /// The first row and the first column that the steps change outside the panel.
    corner: (usize, usize),
    /// Each step's column, and then its multipliers.
    multipliers: Grid<T>,
    /// Each step's pivot row.
    tops: Grid<T>,
}

impl<T: Real> Blocked<T> {
    #[inline(always)]
    pub(super) fn eliminate_in_panels(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> T {
        let (n, width) = (self.n, panel_width(self.n));
        // For an inverse it takes in entries of L⁻¹ too, which can only make it larger.
        let mut growth = T::ZERO;
        for first in strided(0..n, width) {
            let steps = first..n.min(first + width);
            let corner = if goal == Goal::Inverse { (0, 0) } else { (steps.start, steps.end) };
            let [multipliers, tops] = [0, 1].map(|i| self.afresh().panel(i).grid(n, 1));
            let mut panel = Panel { steps, corner, multipliers, tops };
            for i in self.each(corner.0..n) {
                for (p, k) in panel.steps.clone().enumerate() {
                    panel.multipliers[(p, i)] = work.matrix[(i, k)];
                }
            }
            for k in panel.steps.clone() {
                self.step(goal, work, &mut panel, k, &mut growth);
            }
            self.gather_tops(work, &mut panel, &mut growth);
            let (rows, columns) = (n - corner.0, n - corner.1);
            for row in 0..rows.div_ceil(TILE) {
                for column in 0..columns.div_ceil(TILE) {
                    self.afresh().update(&panel, row, column);
                }
            }
            *work = self.workspace();
        }
        if goal == Goal::Inverse {
            self.divide_and_unswap(work);
        }
        self.group().largest(growth)
    }

    /// Makes step `k` within the panel. A thread keeps the same rows.
    #[inline(always)]
    fn step(
        self,
        goal: Goal,
        work: &mut WorkspaceOf<Self>,
        panel: &mut Panel<T>,
        k: usize,
        growth: &mut T,
    ) {
        let (p, width, rows) = (k - panel.steps.start, panel.steps.len(), panel.corner.0..self.n);
        let columns = &mut panel.multipliers;
        let mut own = [T::ZERO, T::INFINITY];
        for i in self.group().share(rows.clone()).filter(|&i| i >= k) {
            // A NaN would compare as neither better nor worse.
            let entry = T::select(is_finite(columns[(p, i)]), columns[(p, i)], T::INFINITY);
            own = better(own, [entry, T::of(f64::from(i as u32))]);
        }
        let [pivot, row] = self.group().reduce(own, better);
        let pick = self.pick(k, row);
        let reciprocal = T::ONE / pivot;
        for q in self.group().share(0..width) {
            pick.swap(columns, |i| (q, i));
            if q >= p {
                *growth = growth.or_size_of(columns[(q, k)]);
            }
        }
        self.group().sync();

        for i in self.group().share(rows) {
            let entry = columns[(p, i)];
            let idle = i == k || (goal == Goal::Factors && i < k);
            let multiplier = T::select(idle, T::ZERO, entry * -reciprocal);
            columns[(p, i)] = multiplier;
            if goal == Goal::Factors {
                let kept = T::select(i == k, reciprocal, entry);
                work.matrix[(i, k)] = T::select(idle, kept, multiplier);
            }
            if i == k {
                (work.swaps[k], work.scratch[2][k]) = (row, pivot);
            }
            for first in strided(p + 1..if idle { 0 } else { width }, IN_FLIGHT) {
                let updated: [T; IN_FLIGHT] = core::array::from_fn(|turn| {
                    let q = (first + turn).min(width - 1);
                    multiplier.mul_add(columns[(q, k)], columns[(q, i)])
                });
                for turn in 0..IN_FLIGHT {
                    if first + turn < width {
                        columns[(first + turn, i)] = updated[turn];
                    }
                }
            }
        }
    }

    /// Makes the panel's swaps in the other columns, and finds each step's pivot row.
    #[inline(always)]
    fn gather_tops(self, work: &mut WorkspaceOf<Self>, panel: &mut Panel<T>, growth: &mut T) {
        for j in self.each(panel.corner.1..self.n) {
            // The panel's own columns make way for those of the identity.
            let inside = panel.steps.contains(&j);
            for i in 0..if inside { self.n } else { 0 } {
                work.matrix[(i, j)] = T::select(i == j, T::ONE, T::ZERO);
            }
            for (p, k) in panel.steps.clone().enumerate() {
                if !inside {
                    self.pick(k, work.swaps[k]).swap(&mut work.matrix, |i| (i, j));
                }
                let mut top = work.matrix[(k, j)];
                for q in 0..p {
                    top = panel.multipliers[(q, k)].mul_add(panel.tops[(q, j)], top);
                }
                (panel.tops[(p, j)], *growth) = (top, growth.or_size_of(top));
            }
        }
    }

    /// Adds the multipliers times the pivot rows to one tile of the matrix.
    #[inline(always)]
    fn update(self, panel: &Panel<T>, row: usize, column: usize) {
        let (n, depth, (top, left)) = (self.n, panel.steps.len(), panel.corner);
        let operand = |start: Line<T>, rows, columns, row_stride| Array {
            start: start.as_ptr().cast(),
            geometry: Geometry {
                count: 1,
                rows,
                columns,
                batch_stride: 0,
                row_stride,
                column_stride: 1,
            },
        };
        let stride = workspace_stride(n);
        let mut operands = [
            operand(self.panel(0).from(top), depth, n - top, n),
            operand(self.panel(1).from(left), depth, n - left, n),
            operand(self.memory.from(top * stride + left), n - top, n - left, stride),
        ];
        operands[0].geometry = operands[0].geometry.transposed();
        let product = Product { alpha: 1.0, beta: 1.0 };
        // SAFETY: the operands are apart and this block's, and the whole block is here.
        unsafe { multiply_tile::<T>(product, operands, [0, row, column], self.shared) };
    }

    /// Divides each row by its pivot. Row swaps of the input are column swaps of the inverse.
    #[inline(always)]
    fn divide_and_unswap(self, work: &mut WorkspaceOf<Self>) {
        for i in self.each(0..self.n) {
            let reciprocal = T::ONE / work.scratch[2][i];
            for k in (0..self.n).rev() {
                work.matrix[(i, k)] *= reciprocal;
                self.pick(k, work.swaps[k]).swap(&mut work.matrix, |j| (i, j));
            }
        }
    }
}

/// The entry of larger magnitude, or else the earlier row. Neither entry is NaN.
#[inline(always)]
fn better<T: Real>(one: [T; 2], other: [T; 2]) -> [T; 2] {
    let (size, other_size) = (one[0].abs(), other[0].abs());
    if size < other_size || (size == other_size && other[1] < one[1]) { other } else { one }
}
