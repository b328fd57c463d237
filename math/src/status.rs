//! What happened to one matrix.

use core::fmt;

/// What happened to one matrix. The codes are those of the command's `--status` file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Status {
    /// The output is the result, with an error under the limit.
    #[default]
    Ok = 0,
    /// The output is the computed result, but its error may pass the limit, or rounding the input
    /// could move it by 1/8 of its size.
    IllConditioned = 1,
    /// A row, a column or a pivot is exactly zero. The output is all NaN, or a determinant of 0.
    Singular = 2,
    /// The input is not finite, or the result leaves the type's range. The output is all NaN, but
    /// the determinant of finite input is an infinity or 0.
    NonFinite = 3,
    /// The matrix is not symmetric, or not positive definite for Cholesky. The output is all NaN.
    WrongKind = 4,
}

impl Status {
    /// Every status, in the order of the codes.
    pub const ALL: [Self; 5] =
        [Self::Ok, Self::IllConditioned, Self::Singular, Self::NonFinite, Self::WrongKind];

    /// The status with this code. Codes past the last one give [`Status::WrongKind`].
    #[inline(always)]
    pub const fn from_code(code: u8) -> Self {
        match code {
            0 => Self::Ok,
            1 => Self::IllConditioned,
            2 => Self::Singular,
            3 => Self::NonFinite,
            _ => Self::WrongKind,
        }
    }

    /// Whether this is [`Status::Ok`].
    #[inline(always)]
    pub const fn is_ok(self) -> bool {
        matches!(self, Self::Ok)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::IllConditioned => "ill-conditioned",
            Self::Singular => "singular",
            Self::NonFinite => "non-finite",
            Self::WrongKind => "wrong kind",
        })
    }
}

impl core::error::Error for Status {}

// SAFETY: the zero byte is `Status::Ok`.
unsafe impl bytemuck::Zeroable for Status {}
// SAFETY: a `repr(u8)` enum without fields is one initialised byte.
unsafe impl bytemuck::NoUninit for Status {}
