//! A result with its status.

use crate::item::numbers_mut;
use crate::rules::Outcome;
use crate::{Item, Mask, Number, Real, Status, select};

/// A result `R`, with its status and error estimate. A matrix is all NaN if there is no result.
#[derive(Clone, Copy, Debug)]
#[must_use = "the result may be flagged"]
pub struct Checked<R, T> {
    pub(crate) value: R,
    pub(crate) outcome: Outcome<T>,
}

/// The status of a function's steps so far. Generic code cannot return early, as its items differ.
///
/// ```
/// use batchmat_math::{Checked, Checks, Number, SMatrix, Status};
///
/// fn quotient<T: Number>(a: &SMatrix<T, 2, 2>, b: &SMatrix<T, 2, 2>) -> Checked<SMatrix<T, 2, 2>, T> {
///     let mut checks = Checks::new();
///     let inverse = checks.take(b.inverse());
///     checks.with(*a * inverse)
/// }
/// assert_eq!(quotient::<f32>(&SMatrix::identity(), &SMatrix::zeros()).status(), Status::Singular);
/// ```
pub type Checks<T> = Checked<(), T>;

impl<R, T: Number> Checked<R, T> {
    /// Whether the status is ok, for each item.
    #[inline(always)]
    pub fn is_ok(&self) -> T::Mask {
        self.outcome.is_ok()
    }

    /// A bound on the relative error: under 1/8 if the status is ok, infinite without a result.
    #[inline(always)]
    pub fn error_estimate(&self) -> T {
        self.outcome.error
    }

    /// This result for the items where it is ok, and the `other`, with its status, for the rest.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self
    where
        R: Item<T>,
    {
        let value = select(self.is_ok(), self.value, other.value);
        Self { value, outcome: other.outcome.unless(self.is_ok(), self.outcome) }
    }
}

impl<T: Number> Checks<T> {
    /// Those of no steps, which are ok.
    #[inline(always)]
    pub fn new() -> Self {
        Self { value: (), outcome: Outcome::exact() }
    }

    /// Notes the status of a step, and gives its result. The first failure stays, since it causes the
    /// later ones. The estimate is the largest of the steps'.
    #[inline(always)]
    pub fn take<R>(&mut self, step: Checked<R, T>) -> R {
        self.outcome = self.outcome.and(step.outcome).unless(self.outcome.failed(), self.outcome);
        step.value
    }

    /// Notes a step that has `status` for the items where `mask` is true.
    #[inline(always)]
    pub fn flag(&mut self, mask: T::Mask, status: Status) {
        let outcome = Outcome::exact().failed_if(mask & T::always(!status.is_ok()), status);
        self.take(Self { value: (), outcome });
    }

    /// The function's result, which becomes all NaN for the items that have failed.
    #[inline(always)]
    pub fn with<R: Item<T>>(self, mut value: R) -> Checked<R, T> {
        if self.outcome.failed().any() {
            core::hint::cold_path();
            for number in numbers_mut(&mut value) {
                *number = self.outcome.blank(*number);
            }
        }
        Checked { value, outcome: self.outcome }
    }
}

impl<T: Number> Default for Checks<T> {
    #[inline(always)]
    fn default() -> Self {
        Self::new()
    }
}

impl<R, T: Real> Checked<R, T> {
    /// What happened.
    #[inline(always)]
    pub fn status(&self) -> Status {
        self.outcome.status()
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
