//! Each question's result, and the outcome that its errors give.

use super::judge::Errors;
use super::scale::{NONE, exponent_or_none};
use super::wide::{Wide, strips};
use super::{Careful, Question, Records};
use crate::checked::judge_determinant;
use crate::element::Element;
use crate::group::Group;
use crate::hint::opaque;
use crate::rules::{LIMIT, Outcome, exponent, times_power_of_two};
use crate::tile::{Line, index};
use crate::{Lanes, Status};

/// Covers the terms beyond the first order, and the cutting of sizes.
const MARGIN: f64 = 2.0;
/// The roundings of |A| |x| that the residual of a solve in `f64` may reach.
const MOST_RESIDUAL: f64 = 32.0;

/// What an attempt in one precision finds.
pub(super) struct Answer<V: Lanes> {
    pub outcome: Outcome<V>,
    pub determinant: [V; 2],
    /// The lanes that more precision would not change.
    pub is_final: V::Mask,
}

/// What is known of a result that has been written.
struct Written<V: Lanes> {
    errors: Errors<V>,
    /// The error from storing it: underflow, or the loss of a triangle.
    storing: V,
    leaves_range: V::Mask,
    /// The lanes whose result is as good as the input's own precision could make it.
    is_accurate: V::Mask,
}

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    /// Makes an attempt in `W`, and writes any matrix of results in the `open` lanes.
    #[inline(always)]
    pub(super) fn answer<W: Element<Real = V>>(
        self,
        question: Question,
        records: &mut impl Records<V>,
        open: V::Mask,
    ) -> Answer<V> {
        let (zero, one, is_inverse) = (V::of(0.0), V::of(1.0), question.is_inverse());
        let (determinant, singular) = self.afresh().invert::<W>();
        let refinements = usize::from(!W::IS_PAIR && !self.is_single && is_inverse);
        for round in 0..opaque(refinements + 1) {
            if round > 0 {
                self.afresh().refine();
            }
            self.afresh().form_residual::<W>();
        }
        let (nearness, scaled) = self.afresh().nearness::<W>();
        let written = match question {
            Question::Inverse | Question::SymmetricInverse => {
                let mut written = self.afresh().write_inverse::<W>(question, records, open);
                written.errors.computed = scaled.computed.or_size_of(written.errors.computed);
                written
            }
            Question::Solution(columns) => {
                self.afresh().write_solutions::<W>(columns, records, open)
            }
            Question::Regularity => {
                Written { errors: Errors { sensitivity: zero, ..scaled }, ..self.unwritten(scaled) }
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
        let is_sure = outcome.is_ok() | V::always(self.is_single) & !is_stable & !singular;

        let mut values = [zero; 2];
        if matches!(question, Question::Determinant | Question::LogDeterminant) {
            let logarithm = question == Question::LogDeterminant;
            (values, outcome) =
                judge_determinant(determinant, logarithm, outcome, self.range(), self.limit);
        }
        Answer { outcome, determinant: values, is_final: is_sure & written.is_accurate }
    }

    #[inline(always)]
    fn unwritten(self, errors: Errors<V>) -> Written<V> {
        let most = errors.sensitivity * index::<V>(4 * (self.n + 2));
        Written {
            errors,
            storing: V::of(0.0),
            leaves_range: V::never(),
            is_accurate: errors.computed.less(most),
        }
    }

    /// What is known of a result of this `size` that has `lost` so much to underflow, given the vectors of
    /// its errors. Their entries are in the scaled units, times 2 to the `-shift`.
    #[inline(always)]
    fn measure(self, [size, lost]: [V; 2], vectors: Errors<Line<V>>, shift: V) -> Written<V> {
        let mut relative = [V::of(0.0); 2];
        for (relative, vector) in relative.iter_mut().zip([vectors.computed, vectors.sensitivity]) {
            // Dividing by the size's binade first keeps the errors in range.
            let shift = shift - exponent(size);
            *relative = self.size_of(
                #[inline(always)]
                |i| times_power_of_two(vector[i], self.columns[i] + shift),
            ) / times_power_of_two(size, -exponent(size));
        }
        let (storing, leaves_range) = self.range().judge(size, lost, self.limit);
        Written {
            storing,
            leaves_range,
            ..self.unwritten(Errors { computed: relative[0], sensitivity: relative[1] })
        }
    }

    #[inline(always)]
    fn write_inverse<W: Element<Real = V>>(
        self,
        question: Question,
        records: &mut impl Records<V>,
        open: V::Mask,
    ) -> Written<V> {
        let Self { group, n, pitch, rows, columns, real: [mut sizes, ..], .. } = self;
        // The low parts have served their purpose.
        let ([y, x], mut asymmetry, mut shift) = (self.inverse, V::of(0.0), V::of(NONE));
        self.afresh().rescale(y, [columns, rows], x);
        for i in group.each(0..n) {
            if question == Question::Inverse {
                for j in 0..n {
                    records.set(open, i, j, x[j * pitch + i]);
                }
                continue;
            }
            for j in 0..i + 1 {
                // Of two twins, the one with the smaller factors has the smaller bound.
                let (own, twin) = (x[j * pitch + i], x[i * pitch + j]);
                let kept = V::select((columns[j] + rows[i]).less(columns[i] + rows[j]), twin, own);
                records.set(open, i, j, kept);
                records.set(open, j, i, kept);
                asymmetry = asymmetry.or_size_of(own - twin);
            }
        }
        for j in 0..n {
            shift = shift.larger(rows[j]);
        }
        self.afresh().row_sizes(x, sizes);
        let size = self.size_of(
            #[inline(always)]
            |i| {
                let scaled = times_power_of_two(sizes[i], -(columns[i] + shift));
                core::mem::replace(&mut sizes[i], scaled)
            },
        );
        let written =
            self.afresh().measure([size, V::of(0.5)], self.afresh().propagate::<W>(sizes), shift);
        let dropped = group.largest(asymmetry) / size * V::of(1.0 + LIMIT);
        Written { storing: written.storing + dropped, ..written }
    }

    #[inline(always)]
    fn write_solutions<W: Element<Real = V>>(
        self,
        count: usize,
        records: &mut impl Records<V>,
        open: V::Mask,
    ) -> Written<V> {
        let (Self { group, n, rows, .. }, zero) = (self, V::of(0.0));
        let [mut given, mut sizes, computed, mut sensitivity, mut errors, ..] = self.real;
        let (y, [z, residual]) = (Wide::<W>::new(self.inverse), self.wide.map(Wide::<W>::new));
        let mut all =
            self.unwritten(Errors { computed: zero, sensitivity: V::of(f64::MIN_POSITIVE) });
        for j in 0..count {
            let mut top = V::of(NONE);
            for i in 0..n {
                top = top.larger(exponent_or_none(records.get(1, i, j)) + rows[i]);
            }
            // The least shift that leaves room for the inverse's growth drops no small entry.
            let shift = top - top.larger(V::of(-300.0)).smaller(V::of(600.0));
            for i in group.each(0..n) {
                given[i] = times_power_of_two(records.get(1, i, j), rows[i] - shift);
                z.set(i, W::from_real(zero));
                residual.set(i, W::from_real(given[i]));
            }
            // The second round is a step of refinement, which makes the residual small.
            for _ in 0..opaque(2) {
                self.afresh().multiply::<W, 1>(
                    (z, true),
                    #[inline(always)]
                    |e| y.strips::<S>().get(e),
                    #[inline(always)]
                    |k, _| residual.get(k),
                );
                for i in group.each(0..n) {
                    residual.set(i, W::from_real(given[i]));
                }
                self.afresh().multiply::<W, 1>(
                    (residual, true),
                    #[inline(always)]
                    |e| Element::from_real(strips(self.scaled)[e]),
                    #[inline(always)]
                    |k, _| -z.get(k),
                );
            }
            self.afresh().multiply_magnitudes(sizes, self.scaled, z.high);
            let ([mut lost, mut boosted], mut residual_sizes) = ([zero; 2], [zero; 2]);
            let size = self.size_of(
                #[inline(always)]
                |i| {
                    for (size, entry) in residual_sizes.iter_mut().zip([residual.high[i], sizes[i]])
                    {
                        *size = size.or_size_of(times_power_of_two(entry, shift - rows[i]));
                    }
                    sizes[i] = sizes[i] + given[i].abs();
                    errors[i] = sizes[i].mul_add(self.sum_roundoff::<W>(), residual.high[i].abs());
                    let x = times_power_of_two(z.high[i], self.columns[i] + shift);
                    lost = lost.or_size_of(self.range().lost(z.high[i], self.columns[i] + shift));
                    boosted = boosted.or_size_of(x / V::of(f64::EPSILON));
                    records.set(open, i, j, x);
                    x
                },
            );
            // The high word of a subnormal may hold none of its bits.
            let unboosted = group.largest(boosted) * V::of(f64::EPSILON);
            let size = V::select(size.less(V::of(f64::MIN_POSITIVE)), unboosted, size);
            self.afresh().multiply_magnitudes(computed, y.high, errors);
            self.afresh().multiply_magnitudes(sensitivity, y.high, sizes);
            for i in group.each(0..n) {
                sensitivity[i] = sensitivity[i] * self.roundoff();
            }
            let own = self.afresh().measure(
                [size, group.largest(lost)],
                Errors { computed, sensitivity },
                shift,
            );
            let most = group.largest(residual_sizes[1]) * self.roundoff() * V::of(MOST_RESIDUAL);
            let is_accurate = own.is_accurate & group.largest(residual_sizes[0]).less(most);

            // A zero column has an exact solution.
            let counts = V::of(NONE / 2.0).less(top);
            all = Written {
                errors: Errors {
                    computed: all.errors.computed.or_size_of(V::select(
                        counts,
                        own.errors.computed,
                        zero,
                    )),
                    sensitivity: all.errors.sensitivity.or_size_of(V::select(
                        counts,
                        own.errors.sensitivity,
                        zero,
                    )),
                },
                storing: all.storing.or_size_of(V::select(counts, own.storing, zero)),
                leaves_range: all.leaves_range | counts & own.leaves_range,
                is_accurate: all.is_accurate & (is_accurate | !counts),
            };
        }
        all
    }

    /// The errors of a determinant, which are traces.
    #[inline(always)]
    fn traces<W: Element<Real = V>>(self) -> Errors<V> {
        let Self { group, n, pitch, inverse: [y, _], real: [mut products, ..], .. } = self;
        for i in group.each(0..n) {
            let mut sum = V::of(0.0);
            for k in 0..n {
                sum = y[k * pitch + i].abs().mul_add(self.scaled[i * pitch + k].abs(), sum);
            }
            products[i] = sum;
        }
        let [mut residual, mut product] = [V::of(0.0); 2];
        for i in 0..n {
            (residual, product) =
                (residual + self.residual[i * pitch + i].abs(), product + products[i]);
        }
        // The pivots' errors show in the residual only roughly, and their product is in `f64`.
        let computed = product
            .mul_add(self.sum_roundoff::<W>(), residual)
            .mul_add(V::of(2.0), self.sum_roundoff::<V>());
        Errors { computed, sensitivity: product * self.roundoff() }
    }
}

impl Question {
    #[inline(always)]
    fn is_inverse(self) -> bool {
        matches!(self, Self::Inverse | Self::SymmetricInverse)
    }
}
