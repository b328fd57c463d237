//! Routines in which each entry of the result depends on one entry of each operand.

use super::{Array, Geometry, Items, Routine};
use crate::Real;
use crate::group::Group;

/// What an entry of `c` becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Operator {
    /// `b`.
    Assign,
    /// `a`, which becomes the old `c`.
    Swap,
    /// `a`, which becomes zero.
    Take,
    /// `a + b`.
    Add,
    /// `a - b`.
    Subtract,
    /// `a b`.
    Multiply,
    /// `-a b`.
    MultiplyNegated,
    /// `a / b`.
    Divide,
    /// `b / a`.
    DivideInto,
    /// `a / b`, or `a` where `b` is zero.
    DivideUnlessZero,
}

/// Applies an operator to `[a, b, c]`, all of one shape. `a` may be `c`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Entrywise {
    /// Stands for `b` if that is left out.
    pub constant: f64,
    /// The operator.
    pub operator: Operator,
}

impl Routine<3> for Entrywise {
    const NAME: &'static str = "entrywise";

    #[inline(always)]
    fn items(self, [_, _, c]: [Geometry; 3]) -> Items {
        Items::entries(c)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, _: impl Group, [a, b, c]: [Array; 3], [m, i, j]: [usize; 3]) {
        let (a, c) = (a.matrix::<T>(m).at(i, j), c.matrix::<T>(m).at(i, j));
        // SAFETY: the entries exist, and this item alone has those of `a` and `c`.
        unsafe {
            let b = if b.start.is_null() { T::of(self.constant) } else { b.matrix(m).get(i, j) };
            c.write(match self.operator {
                Operator::Assign => b,
                Operator::Swap => a.replace(*c),
                Operator::Take => a.replace(T::ZERO),
                Operator::Add => *a + b,
                Operator::Subtract => *a - b,
                Operator::Multiply => *a * b,
                Operator::MultiplyNegated => *a * -b,
                Operator::Divide => *a / b,
                Operator::DivideInto => b / *a,
                Operator::DivideUnlessZero => *a / if b == T::ZERO { T::ONE } else { b },
            });
        }
    }
}
