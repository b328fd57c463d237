//! The scaling, pivoting and status rules that every tile shares.
//!
//! They decide the bits of a result, so each is written here once.

mod bound;
mod exponent;
mod outcome;
mod pivot_key;
mod range;
mod scale;

pub use bound::{
    Asymmetry, LIMIT, Sizes, backward_error, irregular, last_binade, quotient_bound, smallest_safe,
};
pub use exponent::{exponent, power_of_two, times_power_of_two};
pub use outcome::Outcome;
pub use pivot_key::PivotKey;
pub use range::Range;
pub use scale::{
    diagonal_scale, is_finite, is_positive_normal, line_scale, normal, reciprocal_factor,
    unit_scale,
};

/// The largest n at which a GPU thread holds a matrix in registers.
pub const SMALL: usize = 8;

/// The largest n that has the same bits on every back end.
pub const MEDIUM: usize = 32;

/// The largest n of all. Such a matrix has 4 TiB in `f32`, which still counts its rows exactly.
pub const LARGEST: usize = 1 << 20;
