//! Puts problems to the calls, and holds each answer against the contract.

mod clause;
mod residual;
mod scaled;
mod status;
mod symmetry;
mod values;

use std::cell::OnceCell;
use std::ops::Range;

use batchmat::{EngineBuilder, Status};

pub(crate) use clause::Breach;
pub use clause::Clause;

use crate::exact::Cholesky;
use crate::{Answer, Arithmetic, Call, Engines, Findings, Problem, Reference};
use residual::Residuals;
use symmetry::Asymmetry;

/// The largest error of an ok result, unless the user lowers it.
pub const DEFAULT_LIMIT: f64 = 0.125;

/// A problem with what is known about it.
struct Case<'a> {
    problem: &'a Problem,
    reference: Option<Reference>,
    asymmetry: OnceCell<Asymmetry>,
    residuals: OnceCell<Residuals<'a>>,
    cholesky: OnceCell<Option<Cholesky>>,
}

impl Case<'_> {
    fn asymmetry(&self) -> &Asymmetry {
        self.asymmetry.get_or_init(|| Asymmetry::of(self.problem))
    }

    /// The matrix must be finite.
    fn cholesky(&self) -> Option<&Cholesky> {
        self.cholesky.get_or_init(|| Cholesky::new(self.problem)).as_ref()
    }

    fn residuals(&self) -> &Residuals<'_> {
        self.residuals.get_or_init(|| Residuals::new(self.problem))
    }
}

/// Engines, and the limit that they were told to meet.
pub struct Checker {
    engines: Engines,
    limit: f64,
    largest_exact: usize,
}

impl Checker {
    /// `limit` must be the tolerance of `settings`. The matrix types are held to the default.
    pub fn new(settings: EngineBuilder, limit: f64) -> Self {
        Self { engines: Engines::new(settings), limit, largest_exact: 32 }
    }

    /// The size above which the reference takes long arithmetic, for speed. The default is 32.
    pub fn exact_up_to(self, largest_exact: usize) -> Self {
        Self { largest_exact, ..self }
    }

    /// Checks `calls` on problems that agree in type, size and number of right-hand sides.
    ///
    /// Gives the largest error over estimate of an ok answer, if there is one.
    pub fn check(
        &self,
        calls: &[Call],
        problems: &[Problem],
        findings: &mut Findings,
    ) -> Option<f64> {
        let cases = Vec::from_iter(problems.iter().map(|problem| Case {
            problem,
            reference: Reference::new(
                problem,
                Arithmetic::exact_up_to(self.largest_exact, problem.n()),
            ),
            asymmetry: OnceCell::new(),
            residuals: OnceCell::new(),
            cholesky: OnceCell::new(),
        }));
        findings.count_problems(problems);
        let mut ratios = Vec::new();
        for &call in calls {
            let cases = Vec::from_iter(cases.iter().filter(|case| call.takes(case.problem)));
            let Some(first) = cases.first() else { continue };
            for columns in call.column_ranges(first.problem.b.ncols()) {
                ratios.extend(self.check_batch(call, &cases, columns, findings));
            }
        }
        ratios.into_iter().reduce(f64::max)
    }

    fn check_batch(
        &self,
        call: Call,
        cases: &[&Case],
        columns: Range<usize>,
        findings: &mut Findings,
    ) -> Vec<f64> {
        let limit = if call.is_method() { DEFAULT_LIMIT } else { self.limit };
        let problems = Vec::from_iter(cases.iter().map(|case| case.problem));
        let run = |call| self.engines.run(call, &problems, columns.clone());
        let twins = twin(call).map(|(twin, clause)| (twin, clause, run(twin)));
        let mut ratios = Vec::new();
        for (index, (case, answer)) in cases.iter().zip(run(call)).enumerate() {
            let (ratio, mut breaches) = if answer.status.is_ok() {
                let (ratio, breaches) =
                    values::check_ok(case, call, columns.clone(), &answer, limit);
                (Some(ratio), breaches)
            } else {
                (None, Vec::from_iter(values::check_flagged(case, call, &answer)))
            };
            breaches.extend(status::check(case, call, columns.clone(), answer.status, limit));
            if let Some((twin, clause, answers)) = &twins {
                breaches.extend(compare(&answer, *twin, &answers[index], *clause));
            }
            findings.add(case.problem, call, columns.clone(), ratio, breaches);
            ratios.extend(ratio);
        }
        ratios
    }
}

/// The call that `call` must agree with, and in what.
fn twin(call: Call) -> Option<(Call, Clause)> {
    match call {
        Call::InvertInPlace => Some((Call::Invert, Clause::SameBits)),
        Call::Blas2InPlace => Some((Call::Blas2, Clause::SameBits)),
        Call::SolveFactored => Some((Call::Solve, Clause::SameBits)),
        Call::Similarity | Call::MatrixSymmetricInverse => {
            Some((Call::InvertFull, Clause::OneRuleForSymmetry))
        }
        _ => None,
    }
}

fn compare(ours: &Answer, twin: Call, theirs: &Answer, clause: Clause) -> Option<Breach> {
    let agrees = match clause {
        Clause::SameBits => ours == theirs,
        _ => (ours.status == Status::WrongKind) == (theirs.status == Status::WrongKind),
    };
    let detail = || format!("{}, and {} from {twin}", ours.status, theirs.status);
    (!agrees).then(|| Breach { clause, severity: 1.0, detail: detail() })
}
