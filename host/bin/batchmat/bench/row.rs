//! One measurement, and the rule by which it is timed.

use super::operation::Operation;
use super::options::{Amount, Dtype};
use anyhow::{Context, Result, ensure};
use batchmat::{Backend, Strategy};
use std::fmt;
use std::time::Duration;

/// Up to this much input stays in the caches, and is timed by repeating it.
const WARM_BYTES: usize = 4 << 20;
const WARM_ROUND: Duration = Duration::from_millis(30);

pub const COPY: &str = "copy";

/// One batch on one back end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    pub backend: Backend,
    pub operation: Operation,
    pub dtype: Dtype,
    pub n: usize,
    pub amount: Amount,
    pub count: usize,
}

/// One way of working on a case.
#[derive(Clone, Debug)]
pub struct Row {
    pub case: Case,
    pub peer: String,
    /// The one asked for, if this is batchmat's inverse with no transfers.
    pub strategy: Option<Strategy>,
    pub figure: Figure,
}

#[derive(Clone, Copy, Debug)]
pub enum Figure {
    Time(Time),
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    Counts(Counts),
}

/// The fastest call.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    pub seconds: f64,
    pub matrices: usize,
    /// `host` or `events`.
    pub clock: &'static str,
}

/// What the simulator counted in one call.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub launches: u64,
    pub sectors: u64,
    pub bank_conflicts: u64,
    pub warp_instructions: u64,
}

impl Case {
    pub fn new(
        backend: Backend,
        operation: Operation,
        dtype: Dtype,
        n: usize,
        amount: &Amount,
    ) -> Result<Self> {
        let (bytes, label) = (operation.traffic(n)[0] * dtype.bytes(), amount.label());
        let count = amount.count(bytes);
        ensure!(count > 0, "{label} is too small for one {n}x{n} {} matrix", dtype.name());
        count.checked_mul(4 * bytes).with_context(|| format!("{label} cannot fit in memory"))?;
        Ok(Self { backend, operation, dtype, n, amount: amount.clone(), count })
    }

    /// What the operation must read for one matrix.
    pub fn input_bytes(&self) -> usize {
        self.operation.traffic(self.n)[0] * self.dtype.bytes()
    }

    /// What it must read and write.
    pub fn moved_bytes(&self) -> usize {
        self.operation.traffic(self.n).iter().sum::<usize>() * self.dtype.bytes()
    }

    pub fn is_warm(&self) -> bool {
        self.count * self.input_bytes() <= WARM_BYTES
    }

    /// The seconds of the fastest `pass`. A round is one pass, or many on a warm batch.
    pub fn fastest(
        &self,
        rounds: usize,
        mut pass: impl FnMut() -> Result<Duration>,
    ) -> Result<f64> {
        let mut best = Duration::MAX;
        for _ in 0..rounds {
            let began = std::time::Instant::now();
            best = best.min(pass()?);
            while self.is_warm() && began.elapsed() < WARM_ROUND {
                best = best.min(pass()?);
            }
        }
        Ok(best.as_secs_f64())
    }

    pub fn peer_row(&self, peer: &str, time: Time) -> Row {
        Row { case: self.clone(), peer: peer.into(), strategy: None, figure: Figure::Time(time) }
    }

    /// Only the default strategy has the plain name.
    pub fn strategy_row(&self, strategy: Strategy, figure: Figure) -> Row {
        let peer = match strategy {
            Strategy::Auto => "batchmat".into(),
            _ => format!("batchmat-{strategy}"),
        };
        let strategy = (self.operation == Operation::Invert).then_some(strategy);
        Row { case: self.clone(), peer, strategy, figure }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (operation, dtype) = (self.operation.prefix(" "), self.dtype.name());
        write!(f, "{} {operation}{dtype} n = {}, {}", self.backend, self.n, self.amount.label())
    }
}

impl Row {
    pub fn time(&self) -> Option<Time> {
        match self.figure {
            Figure::Time(time) => Some(time),
            Figure::Counts(_) => None,
        }
    }

    pub fn counts(&self) -> Option<Counts> {
        match self.figure {
            Figure::Time(_) => None,
            Figure::Counts(counts) => Some(counts),
        }
    }

    /// The strategy that did the work.
    pub fn resolved_strategy(&self) -> Option<Strategy> {
        self.strategy?.resolve(self.case.n).ok()
    }

    pub fn ns_per_matrix(&self) -> Option<f64> {
        self.time().map(|time| time.seconds * 1e9 / time.matrices as f64)
    }

    pub fn gb_per_second(&self) -> Option<f64> {
        Some(self.case.moved_bytes() as f64 / self.ns_per_matrix()?)
    }

    /// The sectors moved, over those of the matrices in, the matrices out and the statuses.
    pub fn traffic_ratio(&self) -> Option<f64> {
        let least = self.case.count * (self.case.moved_bytes() + 1);
        Some(32.0 * self.counts()?.sectors as f64 / least as f64)
    }

    pub fn instructions_per_matrix(&self) -> Option<f64> {
        Some(self.counts()?.warp_instructions as f64 / self.case.count as f64)
    }
}
