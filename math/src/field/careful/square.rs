//! A complex square matrix, by way of the careful path of real ones.

use super::{determinant, embedded, set_part};
use crate::careful::{Definite, Question, Records, decide};
use crate::field::numbers::Measured;
use crate::field::{Room, View};
use crate::group::Solo;
use crate::op::Op;
use crate::rules::{Outcome, Range};
use crate::{Entry, Lanes, Real, Status};

/// An error of each part is at most √2 times as large as one of the entry. The real path gets a limit that is
/// this much lower.
const BOTH_PARTS: f64 = 1.5;

/// What the real path's output is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Output {
    /// Blocks, whose first columns have all the parts.
    Blocks,
    /// The same, of a Hermitian matrix.
    Twins,
    /// Only such columns.
    Columns,
    /// It ends with the logarithm of the square of the determinant's magnitude.
    Logarithm,
}

struct Embedding<E> {
    views: [View<E>; 3],
    output: Output,
    logarithm: f64,
}

// These are functions of their own so that the views stay in memory, since a GPU has no registers for them.
impl<T: Real, E: Entry<Part = T>> Records<f64> for Embedding<E> {
    #[inline(never)]
    fn get(&self, input: usize, i: usize, j: usize) -> f64 {
        if input == 0 { embedded(self.views[0], i, j) } else { embedded(self.views[1], i, 2 * j) }
    }

    #[inline(never)]
    fn set(&mut self, mask: bool, i: usize, j: usize, value: f64) {
        let x = self.views[2];
        match self.output {
            _ if !mask => {}
            Output::Logarithm => self.logarithm = value,
            Output::Columns => set_part(x, i, j, value),
            _ if j % 2 == 1 => {}
            Output::Blocks => set_part(x, i, j / 2, value),
            Output::Twins if j <= i => {
                let value = if i == j + 1 { 0.0 } else { value };
                set_part(x, i, j / 2, value);
                if x.is_whole() {
                    set_part(x, j + i % 2, i / 2, if i % 2 == 1 { -value } else { value });
                }
            }
            Output::Twins => {}
        }
    }
}

#[inline(always)]
pub fn settle<T: Real, E: Entry<Part = T>>(
    op: Op,
    views: [View<E>; 3],
    limit: f64,
    room: Room<f64>,
) -> Outcome<f64> {
    let Some(asked) = op.question() else { unreachable!() };
    let (question, output) = match asked {
        Question::Determinant | Question::LogDeterminant => {
            (Question::LogDeterminant, Output::Logarithm)
        }
        Question::Definite(Definite::Determinant | Definite::LogDeterminant) => {
            (Question::Definite(Definite::LogDeterminant), Output::Logarithm)
        }
        Question::SymmetricInverse | Question::Definite(Definite::Inverse { .. }) => {
            (asked, Output::Twins)
        }
        Question::Solution(_)
        | Question::Definite(Definite::Solution { .. } | Definite::Whitened { .. }) => {
            (asked, Output::Columns)
        }
        _ => (asked, Output::Blocks),
    };
    let (mut records, n) = (Embedding { views, output, logarithm: 0.0 }, 2 * views[0].operand.rows);
    let (problem, is_single) = ((question, limit / BOTH_PARTS), size_of::<T>() == size_of::<f32>());
    // SAFETY: the room is that of the real matrix.
    let mut outcome = unsafe {
        decide::<f64, f64>(
            (Solo, crate::hint::opaque(n)),
            problem,
            is_single,
            &mut records,
            room.0.as_ptr(),
        )
    };
    crate::hint::forget_loads();
    let [a, _, x] = records.views;
    outcome.error *= core::f64::consts::SQRT_2;
    if outcome.is_ok() {
        // Beyond this, the estimate tells what rounding the input can do, and not the error.
        outcome.error = outcome.error.smaller(limit * 0.95);
    }
    if output != Output::Logarithm {
        if !matches!(asked, Question::Regularity | Question::Definite(Definite::Factors)) {
            x.blank(outcome.cast());
        }
        return outcome;
    }

    // The real determinant has lost the phase. It vouches for a complex one whose magnitude agrees.
    let (range, (mut found, is_safe)) = (Range::of::<T>(), determinant::in_pairs(a, room));
    let is_definite = matches!(asked, Question::Definite(_));
    if is_definite {
        found.fraction.im = 0.0;
    }
    let ([_, own], _) = found.judge(true, Outcome::exact(), range, limit);
    let error = if is_safe {
        (2.0 * own.re - records.logarithm).abs() + outcome.error
    } else {
        f64::INFINITY
    };
    let checked = Outcome::new(
        outcome.is_ok() & (error < limit),
        if error < f64::INFINITY { error } else { f64::INFINITY },
    );
    let outcome = checked
        .failed_if(found.fraction.is_zero(), Status::Singular)
        .unless(outcome.failed(), outcome);
    let logarithm =
        matches!(asked, Question::LogDeterminant | Question::Definite(Definite::LogDeterminant));
    let (mut values, mut judged) = found.judge(logarithm, outcome, range, limit);
    if judged.is(Status::NonFinite) && outcome.error >= 1.0 {
        // Noise that leaves the range tells nothing of the determinant's size.
        (values[0], judged) = (Measured::zero(), judged.failed_if(true, Status::Singular));
    }
    for e in 0..x.operand.rows {
        let value = if e == 1 || logarithm && is_definite { values[1] } else { values[0] };
        set_part(x, 2 * e, 0, value.re);
        set_part(x, 2 * e + 1, 0, value.im);
    }
    if outcome.is(Status::WrongKind) {
        x.blank(outcome.cast());
    }
    judged
}
