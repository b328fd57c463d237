//! A result with its status.

use crate::rules::Outcome;
use crate::{Real, Status};

/// A result `R`, with its status and error estimate. A matrix is all NaN if there is no result.
#[derive(Clone, Copy, Debug)]
#[must_use = "the result may be flagged"]
pub struct Checked<R, T> {
    pub(super) value: R,
    pub(super) outcome: Outcome<T>,
}

impl<R, T: Real> Checked<R, T> {
    /// What happened.
    #[inline(always)]
    pub fn status(&self) -> Status {
        self.outcome.status()
    }

    /// A bound on the relative error: under 1/8 if the status is ok, infinite without a result.
    #[inline(always)]
    pub fn error_estimate(&self) -> T {
        self.outcome.error
    }

    /// The result if its status is ok, and else that status.
    #[inline(always)]
    pub fn ok(self) -> Result<R, Status> {
        if self.outcome.is_ok() { Ok(self.value) } else { Err(self.status()) }
    }

    /// As [`Checked::ok`], but an error estimate above `limit` counts as ill-conditioned too.
    #[inline(always)]
    pub fn within(self, limit: T) -> Result<R, Status> {
        let close = self.outcome.error <= limit;
        self.ok().and_then(|value| if close { Ok(value) } else { Err(Status::IllConditioned) })
    }

    /// The result and its status, whatever that is.
    #[inline(always)]
    pub fn into_parts(self) -> (R, Status) {
        (self.value, self.outcome.status())
    }
}
