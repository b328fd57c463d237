//! The operations of [`op`](crate::op), on complex entries.
//!
//! Stored factors are the matrix by rows, and then what its algorithm would have in the room.

use super::definite::Cholesky;
use super::determinant::Product;
use super::general::Inverse;
use super::numbers::Measured;
use super::solution::solve;
use super::{Kind, Room, Size, View, hermitian, product};
use crate::careful::Definite;
use crate::op::Op;
use crate::operand::{List, OUTPUT};
use crate::rules::{Outcome, Range};
use crate::tile::Line;
use crate::{Entry, Lanes, Status};

/// An operation, its size and its limit, and each operand as a record and as a matrix.
#[derive(Clone, Copy)]
pub struct Call<E: Entry, S> {
    pub op: Op,
    pub size: S,
    pub limit: E::Part,
    pub records: List<Line<E::Part>>,
    pub views: List<View<E>>,
}

impl<V: Lanes, E: Entry<Part = V>, S: Size> Call<E, S> {
    /// The inverse alone, which can stay in registers.
    #[inline(always)]
    pub fn invert(self, mut room: Room<V>) -> Outcome<V> {
        let inverse = Inverse::<E, S>::at(self.size, self.limit, &mut room);
        inverse.find(self.views[0], room);
        inverse.write(self.views[OUTPUT])
    }

    /// Any other operation that starts from the inverse.
    #[inline(always)]
    pub fn general(self, mut room: Room<V>) -> Outcome<V> {
        let (Self { op, views: [a, b, _, x], .. }, n) = (self, self.size.get());
        let inverse = Inverse::<E, S>::at(
            self.size,
            self.limit,
            &mut self.state(op == Op::Factor, &mut room),
        );
        let determinant = if op.has_factors() { Product::one() } else { inverse.find(a, room) };
        match op {
            Op::InvertSymmetric { .. } => {
                inverse.write_hermitian(hermitian::check(n, a, room).0, x)
            }
            Op::Solve { .. } | Op::SolveFactored { .. } => {
                solve((inverse, inverse.bounded), self.size, [a, b, x], room)
            }
            Op::Factor => inverse.bounded.outcome(),
            _ => {
                let (values, outcome) =
                    self.judge(determinant, op == Op::LogDeterminant, inverse.bounded.outcome());
                for e in 0..x.operand.rows {
                    x.set(e, 0, if e == 0 { values[0] } else { values[1] });
                }
                outcome
            }
        }
    }

    /// An operation on a positive definite matrix.
    #[inline(always)]
    pub fn definite(self, mut room: Room<V>) -> Outcome<V> {
        let Self { op, views: [a, b, _, x], .. } = self;
        let Op::Cholesky { wanted, .. } = op else { return self.expand(room) };
        let state = &mut self.state(wanted == Definite::Factors, &mut room);
        let cholesky = Cholesky::<E, S>::at(self.size, self.limit, state);
        if !op.has_factors() || wanted == Definite::Factors {
            cholesky.find(a, room);
        }
        match wanted {
            Definite::Factors => cholesky.bounded.outcome(),
            Definite::Lower => cholesky.write_lower(x),
            Definite::Whitened { .. } => cholesky.whiten([b, x], room),
            Definite::Solution { .. } => {
                solve((cholesky, cholesky.bounded), self.size, [a, b, x], room)
            }
            Definite::Inverse { .. } => {
                cholesky.write_inverse(x, Kind::Complex(op).replaces_input())
            }
            Definite::Determinant | Definite::LogDeterminant => {
                let (logarithm, own) =
                    (wanted == Definite::LogDeterminant, cholesky.bounded.outcome());
                let (values, outcome) = self.judge(cholesky.determinant(), logarithm, own);
                x.set(0, 0, if logarithm { values[1] } else { values[0] });
                x.blank(own);
                outcome
            }
        }
    }

    /// A product or a similarity.
    #[inline(always)]
    pub fn product(self, room: Room<V>) -> Outcome<V> {
        let [a, b, term, x] = self.views;
        match self.op {
            Op::Multiply { adds, .. } => product::multiply([a, b, x], adds.then_some(term)),
            _ => product::similarity([a, b, x], self.op.adds().then_some(term), room),
        }
    }

    /// Where the factors are or will be. If it `stores` them, the output gets the matrix first.
    #[inline(always)]
    fn state(self, stores: bool, room: &mut Room<V>) -> Room<V> {
        let (n, [a, .., x]) = (self.size.get(), self.views);
        let (own, len) = (*room, n * n * E::PARTS);
        room.line::<V>(len + 2 * n + 3);
        if !stores {
            return if self.op.has_factors() { Room(self.records[0].from(len)) } else { own };
        }
        let mut record = self.records[OUTPUT];
        for e in len..x.operand.stride * E::PARTS {
            record[e] = V::of(0.0);
        }
        for i in 0..n {
            for j in 0..n {
                x.set(i, j, a.get_any(i, j));
            }
        }
        Room(record.from(len))
    }

    #[inline(always)]
    fn expand(self, room: Room<V>) -> Outcome<V> {
        let (n, [a, .., x]) = (self.size.get(), self.views);
        let kind = hermitian::check(n, a, room).0;
        for i in 0..n {
            for j in 0..n {
                x.set(i, j, E::pick(kind.is(Status::WrongKind), E::zero(), a.get_any(i, j)));
            }
        }
        kind
    }

    #[inline(always)]
    fn judge(
        self,
        determinant: Product<E>,
        logarithm: bool,
        own: Outcome<V>,
    ) -> ([E; 2], Outcome<V>) {
        let (values, outcome) =
            determinant.judge(logarithm, own, Range::of::<V::Scalar>(), self.limit);
        (values, outcome.unless(own.is_doubtful(), own))
    }
}
