//! The tally of a run, with the worst example of everything that went wrong.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::{fmt, fs, io};

use crate::check::Breach;
use crate::{Call, Clause, Precision, Problem};

/// How often something was seen, and the worst time.
#[derive(Default)]
struct Worst {
    count: usize,
    severity: f64,
    detail: String,
    problem: Option<Problem>,
}

impl Worst {
    fn add(&mut self, severity: f64, detail: &str, problem: &Problem, columns: &Range<usize>) {
        self.count += 1;
        if self.problem.is_none() || severity > self.severity {
            // A call without right-hand sides keeps one, so that every call can replay the problem.
            let b = problem.b.columns(columns.start, columns.len().max(1)).into_owned();
            self.problem = Some(Problem { b, ..problem.clone() });
            (self.severity, self.detail) = (severity, detail.to_owned());
        }
    }

    fn n(&self) -> usize {
        self.problem.as_ref().map_or(0, Problem::n)
    }
}

/// What checks have found. It prints as a table of the calls, then one of the breaches.
#[derive(Default)]
pub struct Findings {
    problems: usize,
    /// Those above n = 32, which take other routines.
    large_problems: usize,
    /// The number of answers, and the error over estimate of those that are ok.
    calls: BTreeMap<(Call, Precision), (usize, Worst)>,
    breaches: BTreeMap<(Clause, Call, Precision, String), Worst>,
}

impl Findings {
    pub(crate) fn count_problems(&mut self, problems: &[Problem]) {
        self.problems += problems.len();
        self.large_problems += problems.iter().filter(|problem| problem.n() > 32).count();
    }

    pub(crate) fn add(
        &mut self,
        problem: &Problem,
        call: Call,
        columns: Range<usize>,
        ratio: Option<f64>,
        breaches: Vec<Breach>,
    ) {
        let (answers, ok) = self.calls.entry((call, problem.precision)).or_default();
        *answers += 1;
        if let Some(ratio) = ratio {
            ok.add(ratio, &problem.family, problem, &columns);
        }
        for Breach { clause, severity, detail } in breaches {
            let key = (clause, call, problem.precision, problem.family.clone());
            self.breaches.entry(key).or_default().add(severity, &detail, problem, &columns);
        }
    }

    /// Whether no answer broke the contract.
    pub fn is_clean(&self) -> bool {
        self.breaches.is_empty()
    }

    /// The call and the problem with the largest error over estimate.
    pub fn worst(&self) -> Option<(Call, &Problem)> {
        let all = self.calls.iter().filter(|(_, (_, ok))| ok.count > 0);
        let (&(call, _), (_, ok)) = all.max_by(|a, b| a.1.1.severity.total_cmp(&b.1.1.severity))?;
        Some((call, ok.problem.as_ref()?))
    }

    /// Replaces `folder` by one with a file for each example in the tables.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
        let ratios = (self.calls.iter())
            .map(|((call, precision), (_, ok))| (format!("Ratio-{call:?}-{precision}"), ok));
        let breaches = self.breaches.iter().map(|((clause, call, precision, family), worst)| {
            (format!("{clause:?}-{call:?}-{precision}-{family}"), worst)
        });
        for (name, worst) in ratios.chain(breaches) {
            if let Some(problem) = &worst.problem {
                fs::write(folder.join(name + ".txt"), problem.to_string())?;
            }
        }
        Ok(())
    }

    /// Prints the tables, and fails a test if anything broke, after saving the examples in `folder`.
    #[track_caller]
    pub fn assert_clean(&self, folder: &Path) {
        println!("{self}");
        if !self.is_clean() {
            let saved = self.save(folder).map(|()| folder.display());
            panic!("the contract is broken; examples for `cargo xtask climb FILE`: {saved:?}");
        }
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Tried {} problems, {} of them above n = 32.\n",
            self.problems, self.large_problems
        )?;
        writeln!(f, "{:<24} type {:>8} {:>8}  worst error over estimate", "call", "answers", "ok")?;
        for ((call, precision), (answers, ok)) in &self.calls {
            write!(f, "{call:<24} {precision:<4} {answers:>8} {:>8}", ok.count)?;
            if call.has_estimate() && ok.count > 0 {
                write!(f, "  {:.2e} ({}, n = {})", ok.severity, ok.detail, ok.n())?;
            }
            writeln!(f)?;
        }
        let mut heading = None;
        for ((clause, call, precision, family), worst) in &self.breaches {
            if heading.replace(clause) != Some(clause) {
                let same = self.breaches.iter().filter(|(key, _)| key.0 == *clause);
                let total: usize = same.map(|(_, worst)| worst.count).sum();
                writeln!(f, "\nBROKEN {total} times: {clause}")?;
            }
            let (Worst { count, detail, .. }, n) = (worst, worst.n());
            writeln!(
                f,
                "  {call:<24} {precision} {family:<21} {count:>5}, worst at n = {n}: {detail}"
            )?;
        }
        Ok(())
    }
}
