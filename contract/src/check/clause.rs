//! The promises that an answer can break.

use std::fmt;

/// One promise. Its number is that of the contract's clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clause {
    /// An ok result's error is under the limit, and so is its estimate.
    UnderLimit,
    /// An ok result's error is at most the reported estimate.
    UnderEstimate,
    /// An ok inverse is under the limit in the scaled units too.
    UnderLimitScaled,
    /// An ok solve's residual is within 100 times a plain solve's, or one rounding of A x.
    SmallResidual,
    /// Input that is not finite, and a result that leaves the type's range, have status 3.
    Range,
    /// A singular matrix is never ok.
    Singular,
    /// Nor is a problem whose answer can change by its own size when the input is rounded.
    Hopeless,
    /// A good problem is ok.
    Good,
    /// Status 4 is for a matrix that is clearly not symmetric, or not definite, and for no other.
    Kind,
    /// Every call draws that line in the same place.
    OneRuleForSymmetry,
    /// A flagged determinant keeps its value, and any other missing result is all NaN.
    FlaggedValue,
    /// Working in place or from stored factors changes no bit.
    SameBits,
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UnderLimit => "1: ok, but over the limit",
            Self::UnderEstimate => "1: ok, but over the estimate",
            Self::UnderLimitScaled => "1: ok, but over the limit when scaled",
            Self::SmallResidual => "1: ok, but a large residual",
            Self::Range => "1: out of range, but not status 3",
            Self::Singular => "2: singular, but ok",
            Self::Hopeless => "2: hopeless, but ok",
            Self::Good => "3: good, but flagged",
            Self::Kind => "4: status 4 is wrong or missing",
            Self::OneRuleForSymmetry => "4: calls disagree on symmetry",
            Self::FlaggedValue => "5: the wrong value for its flag",
            Self::SameBits => "other bits than the plain call",
        })
    }
}

/// A broken promise.
#[derive(Clone, Debug)]
pub(crate) struct Breach {
    pub clause: Clause,
    /// Ranks the breaches of one clause: the larger, the worse.
    pub severity: f64,
    pub detail: String,
}
