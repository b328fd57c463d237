//! The matrices that advance together, each whole and row-major, whatever the job has of them.

use crate::cpu::large::symmetric;
use crate::job::Job;
use crate::simd::vector::Vector;
use batchmat_math::op::Op;
use batchmat_math::operand::{Source, Storage};
use batchmat_math::rules::Outcome;
use batchmat_math::{Lanes, Real};

/// The most matrices of a group.
pub(super) const MOST_INTERLEAVED: usize = 4;

pub(super) struct Inputs<'a, V: Vector> {
    n: usize,
    /// The group's part of the job's input, or nothing if `copies` has the matrices.
    direct: &'a [V::Scalar],
    copies: Vec<V::Scalar>,
    /// For a matrix that is not symmetric bit for bit, its lower triangle on both sides.
    mirrored: Vec<V::Scalar>,
    symmetry: [(Outcome<V::Scalar>, bool); MOST_INTERLEAVED],
    checker: symmetric::Checker<V>,
}

impl<'a, V: Vector> Inputs<'a, V> {
    pub fn new(n: usize) -> Self {
        let (symmetry, checker) = ([(Outcome::exact(), true); _], symmetric::Checker::default());
        Self { n, direct: &[], copies: Vec::new(), mirrored: Vec::new(), symmetry, checker }
    }

    /// Takes in `count` matrices from `first` on.
    ///
    /// # Safety
    /// The CPU supports `V`.
    pub unsafe fn take(&mut self, job: &Job<'a>, first: usize, count: usize) {
        let (n, len, op) = (self.n, self.n * self.n, job.task.problem.op);
        if op == (Op::InvertSymmetric { storage: Storage::Packed }) {
            self.copies.resize(count * len, V::Scalar::ZERO);
            let records = job.input(0).chunks_exact(Storage::Packed.len(n)).skip(first);
            for (whole, record) in self.copies.chunks_exact_mut(len).zip(records) {
                // SAFETY: the caller has checked the CPU.
                unsafe { symmetric::expand::<V>(n, (record, Source::Packed), (whole, n)) };
            }
            return;
        }
        match job.inputs[0] {
            Some(input) => self.direct = &bytemuck::cast_slice(input)[first * len..],
            // A result replaces its input before it is known to be ok.
            None => job.input(0)[first * len..][..count * len].clone_into(&mut self.copies),
        }
        for place in 0..if matches!(op, Op::InvertSymmetric { .. }) { count } else { 0 } {
            let all = if self.direct.is_empty() { &self.copies } else { self.direct };
            let given = &all[place * len..][..len];
            // SAFETY: the caller has checked the CPU.
            unsafe {
                let (outcome, asymmetry) = self.checker.check(n, given);
                self.symmetry[place] = (outcome, asymmetry.equals(V::Scalar::ZERO));
                if !self.symmetry[place].1 {
                    self.mirrored.resize(MOST_INTERLEAVED * len, V::Scalar::ZERO);
                    symmetric::expand::<V>(
                        n,
                        (given, Source::Full),
                        (&mut self.mirrored[place * len..], n),
                    );
                }
            }
        }
    }

    /// The matrix that a result must answer for.
    #[inline(always)]
    pub fn given(&self, place: usize) -> &[V::Scalar] {
        let (all, len) =
            (if self.direct.is_empty() { &self.copies } else { self.direct }, self.n * self.n);
        &all[place * len..][..len]
    }

    /// The matrix to invert.
    #[inline(always)]
    pub fn eliminated(&self, place: usize) -> &[V::Scalar] {
        let len = self.n * self.n;
        if self.symmetry[place].1 {
            self.given(place)
        } else {
            &self.mirrored[place * len..][..len]
        }
    }

    /// Whether it is of the right kind.
    #[inline(always)]
    pub fn outcome(&self, place: usize) -> Outcome<V::Scalar> {
        self.symmetry[place].0
    }

    /// How far the two differ, under these row and column `factors`.
    #[inline(always)]
    pub fn dropped(&self, place: usize, factors: [&[V::Scalar]; 2]) -> V::Scalar {
        if self.symmetry[place].1 {
            return V::Scalar::ZERO;
        }
        // SAFETY: see `Vector`.
        unsafe { symmetric::asymmetry::<V>(self.n, self.given(place), factors) }
    }
}
