//! One attempt at a question, and the outcome that its errors give.

use super::judge::Errors;
use super::written::Written;
use super::{Careful, Question, Records};
use crate::checked::judge_determinant;
use crate::element::Element;
use crate::group::Group;
use crate::hint::opaque;
use crate::linalg::Determinant;
use crate::rules::{LIMIT, Outcome};
use crate::{Lanes, Status};

/// Covers the terms beyond the first order, and the cutting of sizes.
const MARGIN: f64 = 2.0;

/// What an attempt in one precision finds.
pub(super) struct Answer<V: Lanes> {
    pub outcome: Outcome<V>,
    pub determinant: [V; 2],
    /// The lanes that more precision would not change.
    pub is_final: V::Mask,
}

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    /// Makes an attempt in `W`, and writes any matrix of results in the `open` lanes. `storing` is the
    /// error of one that has been written before.
    #[inline(always)]
    pub(super) fn answer<W: Element<Real = V>>(
        self,
        question: Question,
        records: &mut impl Records<V>,
        open: V::Mask,
        storing: V,
    ) -> Answer<V> {
        let (zero, one, is_inverse) = (V::of(0.0), V::of(1.0), question.is_inverse());
        let matrices = [self.scaled, self.inverse[0], self.residual];
        let may_block = self.is_single && !W::IS_PAIR;
        let (mut determinant, singular);
        if may_block && let Some(scaled) = records.invert_blocked(matrices, self.pitch) {
            let exponent =
                (0..self.n).fold(scaled.exponent, |sum, k| sum - (self.rows[k] + self.columns[k]));
            (determinant, singular) = (Determinant { exponent, ..scaled }, V::never());
        } else {
            (determinant, singular) = self.afresh().invert::<W>();
            let refinements = usize::from(!W::IS_PAIR && !self.is_single && is_inverse);
            for round in 0..opaque(refinements + 1) {
                if round > 0 {
                    self.afresh().refine();
                }
                self.afresh().form_residual::<W>();
            }
        }
        let near = self.afresh().nearness::<W>();
        let (nearness, scaled) = (near.radius, near.errors);
        // Growth can ruin Y, which then proves no instability: its residual is beyond any rounding of the input.
        let proves = !near.is_loose & !scaled.sensitivity.less(scaled.computed);
        let written = match question {
            Question::Inverse | Question::SymmetricInverse => {
                // Dropping it spares a GPU's registers.
                determinant = Determinant::one();
                let mut written = self.afresh().write_inverse::<W>(question, near, records, open);
                written.errors.computed = scaled.computed.or_size_of(written.errors.computed);
                written
            }
            Question::Solution(columns) => {
                determinant = Determinant::one();
                self.afresh().write_solutions::<W>(columns, near.inverse_exponent, records, open)
            }
            Question::Regularity | Question::Definite(_) => {
                let mut errors = Errors { sensitivity: zero, ..scaled };
                if question != Question::Regularity {
                    errors.computed = errors.computed + self.afresh().asymmetry(records);
                }
                Written { errors, storing, ..self.unwritten(scaled) }
            }
            Question::Determinant | Question::LogDeterminant => {
                self.unwritten(self.afresh().traces::<W>())
            }
        };

        let (Errors { computed, sensitivity }, room) = (written.errors, one - nearness);
        let error = V::of(MARGIN) * computed / room + written.storing + self.range().epsilon;
        let sensitivity = nearness.or_size_of(sensitivity / room);
        let is_stable = sensitivity.less(V::of(LIMIT));
        let infinity = V::splat(f64::INFINITY);
        let is_ok = is_stable & error.less(self.limit);
        // The estimate covers the input's own rounding too, wherever a lowered limit leaves room for it.
        let estimate = V::select(
            is_ok & !sensitivity.less(self.limit),
            error,
            error.size().or_size_of(sensitivity),
        );
        let estimate = V::select(zero.less(room) & estimate.less(infinity), estimate, infinity);
        // Noise that overflows tells nothing of the result's size.
        let is_noise = !zero.less(room) & nearness.less(infinity);
        let mut outcome = Outcome::new(is_ok, estimate)
            .failed_if(written.leaves_range, Status::NonFinite)
            .failed_if(singular | written.leaves_range & is_noise, Status::Singular);
        // For input in `f64`, the sums' own roundings may be what fails.
        let is_sure = outcome.is_ok() | V::always(self.is_single) & !is_stable & !singular & proves;

        let mut values = [zero; 2];
        if matches!(question, Question::Determinant | Question::LogDeterminant) {
            let logarithm = question == Question::LogDeterminant;
            (values, outcome) =
                judge_determinant(determinant, logarithm, outcome, self.range(), self.limit);
            // The same goes for a determinant, if the stored numbers' own is unknown.
            let is_void = outcome.is(Status::NonFinite) & !computed.less(one);
            (values[0], outcome) =
                (V::select(is_void, zero, values[0]), outcome.failed_if(is_void, Status::Singular));
        }
        Answer { outcome, determinant: values, is_final: is_sure & written.is_accurate }
    }
}

impl Question {
    #[inline(always)]
    fn is_inverse(self) -> bool {
        matches!(self, Self::Inverse | Self::SymmetricInverse)
    }
}
