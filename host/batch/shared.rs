//! One matrix that serves a whole batch.

/// An input that is the same for every item of a batch.
#[derive(Clone, Copy, Debug)]
pub struct Shared<M>(pub M);
