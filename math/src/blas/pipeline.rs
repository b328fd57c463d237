//! The checks of the `blas2` pipeline: scaling before getrf, its growth, and judging after getri.
//!
//! The copies are stored by columns, and each matrix has [`vectors_len`] numbers beside it.

use super::{Array, Geometry, Items, Routine};
use crate::Real;
use crate::checked::{Scaled, judge_inverse, scale, write_inverse};
use crate::group::Group;
use crate::linalg::{Goal, probe};
use crate::rules::backward_error;
use crate::tile::{InMemory, Indexed, Line, Workspace, WorkspaceOf};

/// The numbers after a workspace's vectors: the two of [`Scaled`], and the size of U.
const NOTES: usize = 3;

/// The numbers that an n x n matrix needs beside its copy.
pub const fn vectors_len(n: usize) -> usize {
    Workspace::<(), ()>::VECTORS * n + NOTES
}

/// A matrix's tile, its workspace and its notes.
type Opened<T, G> = (InMemory<T, G>, WorkspaceOf<InMemory<T, G>>, Line<T>);

/// Finds the parts of matrix `m`.
///
/// # Safety
/// The arrays are as the module describes them, and the group has the matrix to itself.
#[inline(always)]
unsafe fn open<T: Real, G: Group>(
    group: G,
    [copies, vectors]: [Array; 2],
    m: usize,
) -> Opened<T, G> {
    let n = copies.geometry.rows;
    // SAFETY: the caller's promise.
    let [copy, vectors] = [copies, vectors].map(|array| unsafe { record(array, m) });
    let tile = InMemory::new(group, n);
    (tile, tile.workspace(copy.grid(1, n), vectors), vectors.from(vectors_len(n) - NOTES))
}

/// # Safety
/// As for [`Line::new`].
#[inline(always)]
unsafe fn record<T: Real>(array: Array, m: usize) -> Line<T> {
    // SAFETY: the caller's promise.
    unsafe { Line::new(array.matrix::<T>(m).at(0, 0)) }
}

#[inline(always)]
fn one_per_matrix(matrices: Geometry) -> Items {
    Items::lines(matrices.count, 1, matrices.rows)
}

/// For `[copies, vectors, input]`: makes a scaled copy of each row-major matrix.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Begin;

impl Routine<3> for Begin {
    const NAME: &'static str = "begin";

    #[inline(always)]
    fn items(self, [copies, ..]: [Geometry; 3]) -> Items {
        one_per_matrix(copies)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, group: impl Group, arrays: [Array; 3], [m, ..]: [usize; 3]) {
        let [copies, vectors, input] = arrays;
        // SAFETY: each record is this group's.
        let ((tile, mut work, mut notes), input) =
            unsafe { (open::<T, _>(group, [copies, vectors], m), record(input, m)) };
        tile.load(&mut work.matrix, input);
        let Scaled { code, by_diagonal } = scale(tile, &mut work);
        if group.leads() {
            (notes[0], notes[1]) = (code, T::select(by_diagonal, T::ONE, T::ZERO));
        }
    }
}

/// For `[copies, vectors]`, once the copies are factored: notes the size of U.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Growth;

impl Routine<2> for Growth {
    const NAME: &'static str = "growth";

    #[inline(always)]
    fn items(self, [copies, _]: [Geometry; 2]) -> Items {
        one_per_matrix(copies)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, group: impl Group, arrays: [Array; 2], [m, ..]: [usize; 3]) {
        // SAFETY: each record is this group's.
        let ((tile, work, mut notes), mut size) =
            (unsafe { open::<T, _>(group, arrays, m) }, T::ZERO);
        for i in group.share(0..tile.n()) {
            for j in i..tile.n() {
                size = size.or_size_of(work.matrix[(i, j)]);
            }
        }
        let size = group.largest(size);
        if group.leads() {
            notes[2] = size;
        }
    }
}

/// For the arrays of [`Begin`] and `[output, statuses, errors]`, once the copies are inverted: reports
/// on each matrix, and writes its output unless it is doubtful. `errors` may be left out.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Finish {
    /// The error from which a result is not ok.
    pub limit: f32,
}

impl Routine<6> for Finish {
    const NAME: &'static str = "finish";

    #[inline(always)]
    fn items(self, [copies, ..]: [Geometry; 6]) -> Items {
        one_per_matrix(copies)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, group: impl Group, arrays: [Array; 6], [m, ..]: [usize; 3]) {
        let [copies, vectors, input, output, statuses, errors] = arrays;
        // SAFETY: each record is this group's. The output is written after the input's last use.
        let ((tile, mut work, notes), input, output) = unsafe {
            (open::<T, _>(group, [copies, vectors], m), record::<T>(input, m), record(output, m))
        };
        let (n, scaled) = (tile.n(), Scaled { code: notes[0], by_diagonal: notes[1] == T::ONE });
        let outcome = judge_inverse(
            (tile, n),
            &mut work,
            scaled,
            [backward_error(n, notes[2], T::ZERO), T::of(self.limit.into())],
            #[inline(always)]
            |work, largest| probe(tile, work, Goal::Inverse, |i, j| input[i * n + j], largest),
        );
        write_inverse(tile, &work, outcome, output);
        if group.leads() {
            // SAFETY: the matrix is this group's.
            unsafe {
                statuses.matrix(m).set(0, 0, outcome.status());
                if !errors.start.is_null() {
                    errors.matrix(m).set(0, 0, outcome.error.to_f64() as f32);
                }
            }
        }
    }
}
