//! What follows the elimination in every way of inverting a scaled matrix.

use super::WorkspaceOf;
use super::scaling::Scaling;
use crate::Mask;
use crate::layout::{Layout, MaskOf};
use crate::recipe::{Evidence, Pivots, Verdict};

/// Unscales the inverse. Returns the verdict on this pass, and the lanes that need another.
#[inline(always)]
pub(crate) fn judge<L: Layout>(
    layout: L,
    work: &mut WorkspaceOf<L>,
    scaling: &Scaling<L::Value>,
    pivots: Pivots<L::Value>,
) -> (Verdict<L::Value>, MaskOf<L>) {
    let inverse = layout.unscale_inverse(work);
    let evidence = Evidence {
        finite_input: scaling.finite(),
        pivots,
        finite_result: inverse.finite,
        largest_inverse: inverse.largest,
    };
    let verdict = evidence.verdict(layout.n());
    (verdict, scaling.units(layout, work).suspects(&evidence, verdict))
}

/// Has `scaling` learn from the first inverse how to scale the `suspects`.
#[inline(always)]
pub(crate) fn prepare_second_pass<L: Layout>(
    layout: L,
    work: &mut WorkspaceOf<L>,
    scaling: &mut Scaling<L::Value>,
    suspects: MaskOf<L>,
    verdict: Verdict<L::Value>,
) {
    layout.inverse_row_sizes(work);
    scaling.retry(layout, work, suspects, verdict, verdict.failed());
}

/// Fills the lanes that have no result with NaN.
#[inline(always)]
pub(crate) fn blank_failures<L: Layout>(layout: L, a: &mut L::Matrix, verdict: Verdict<L::Value>) {
    if verdict.failed().any() {
        core::hint::cold_path();
        for j in layout.each(0..layout.n()) {
            for i in 0..layout.n() {
                a[(i, j)] = verdict.blank(a[(i, j)]);
            }
        }
    }
}
