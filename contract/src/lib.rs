//! Holds what batchmat means by ok against exact arithmetic, through its public API alone.
//!
//! A [`Recipe`] makes a [`Problem`] of one of the [`FAMILIES`]. A [`Checker`] puts problems to
//! every [`Call`], compares the answers with a [`Reference`], and adds to the [`Findings`].

mod calls;
mod check;
mod exact;
mod families;
mod findings;
mod precision;
mod problem;
mod recipe;

pub use calls::{Answer, Call, Engines};
pub use check::{Checker, Clause, DEFAULT_LIMIT};
pub use exact::{Arithmetic, Reference};
pub use families::{FAMILIES, Family};
pub use findings::Findings;
pub use precision::Precision;
pub use problem::{Matrix, Problem};
pub use recipe::{Recipe, right_side};
