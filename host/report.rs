//! What happened to each matrix of a batch.

use crate::{Backend, Error, Result, Status};
use smallvec::SmallVec;

/// An allocation would be a large part of a call on a few matrices.
pub(crate) type Statuses = SmallVec<[Status; 16]>;

/// `count` statuses that are ok. A long list takes no memory until it is written.
#[inline]
pub(crate) fn all_ok(count: usize) -> Statuses {
    match [Status::Ok; 16] {
        few if count <= few.len() => SmallVec::from_buf_and_len(few, count),
        _ => bytemuck::zeroed_vec(count).into(),
    }
}

/// The status of each matrix of a batch.
#[derive(Clone, Debug)]
#[must_use = "some matrices may be flagged: read the statuses, or call `all_ok`"]
pub struct Report {
    pub(crate) statuses: Statuses,
    pub(crate) error_estimates: Option<Vec<f32>>,
    pub(crate) backend: Backend,
}

impl Report {
    /// One status per matrix, in the order of the batch.
    pub fn statuses(&self) -> &[Status] {
        &self.statuses
    }

    /// A bound on each result's relative error, which is under the limit where the status is ok.
    ///
    /// It is there if the engine was built with [`error_estimates`], and is infinite for a matrix
    /// without a result.
    ///
    /// [`error_estimates`]: crate::EngineBuilder::error_estimates
    pub fn error_estimates(&self) -> Option<&[f32]> {
        self.error_estimates.as_deref()
    }

    /// The number of matrices that have `status`.
    pub fn count(&self, status: Status) -> usize {
        self.statuses.iter().filter(|&&each| each == status).count()
    }

    /// The index and the status of each matrix that is not ok.
    #[inline]
    pub fn flagged(&self) -> impl Iterator<Item = (usize, Status)> {
        self.statuses.iter().copied().enumerate().filter(|(_, status)| !status.is_ok())
    }

    /// The back end that did the work: never `Auto`.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Turns a flagged matrix into an error.
    #[inline]
    pub fn all_ok(&self) -> Result<()> {
        let Some((first, status)) = self.flagged().next() else { return Ok(()) };
        let total = self.statuses.len();
        Err(Error::Flagged { count: total - self.count(Status::Ok), total, first, status })
    }
}
