//! The times of one operation, type, size and interface, and how they stand to the targets.

use crate::options::Type;
use crate::ours::Interface;
use crate::problem::Operation;

/// Every time is in seconds per matrix.
pub struct Cell {
    pub operation: Operation,
    pub element: Type,
    pub n: usize,
    pub interface: Interface,
    pub ours: f64,
    /// Our general inverse, through the engine.
    pub inverse: f64,
    /// The best peer's route.
    pub route: String,
    pub peer: f64,
    pub mkl: Option<f64>,
    pub copy: Option<f64>,
}

impl Cell {
    /// The best peer's time over ours.
    pub fn lead(&self) -> f64 {
        self.peer / self.ours
    }

    /// The lead that the project aims for.
    pub fn target(&self) -> f64 {
        match self.n {
            3..=32 if self.operation == Operation::Invert => match self.element {
                Type::F32 => 8.0,
                Type::F64 => 5.0,
            },
            // Ahead of the peer, or within 20% of a copy.
            ..=64 if self.operation.is_light() => {
                self.copy.map_or(1.0, |copy| f64::min(1.0, self.peer / (1.2 * copy)))
            }
            ..=32 => 3.0,
            33..=64 => 2.0,
            // Within 10% of the best peer, and at first ahead of MKL.
            65..=160 => self.mkl.map_or(0.0, |mkl| self.peer / mkl).max(1.0 / 1.1),
            _ => 1.0 / 1.1,
        }
    }

    /// Our time over the one that the target allows.
    pub fn shortfall(&self) -> f64 {
        self.target() / self.lead()
    }

    pub fn over_inverse(&self) -> f64 {
        self.ours / self.inverse
    }

    /// Our time over n³, over that of a smaller size.
    pub fn rise_from(&self, smaller: &Self) -> f64 {
        self.ours / smaller.ours * (smaller.n as f64 / self.n as f64).powi(3)
    }
}
