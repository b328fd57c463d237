//! One product at a time, with SIMD along its rows.

use super::steps::{Layout, Steps, complete, expand, matrix};
use crate::Result;
use crate::cpu::large::symmetric;
use crate::dense::gemm::{Gemm, Part};
use crate::job::Job;
use crate::simd::vector::{Vector, with_features};
use batchmat_math::blas::{Array, Product};
use batchmat_math::group::Solo;
use batchmat_math::operand::{Operand, Storage, TERM};
use batchmat_math::tile::{Grid, Indexed, Line, Position, RecordTile};
use std::marker::PhantomData;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// # Safety
/// As for any [`Kernel`](crate::cpu::Kernel).
pub unsafe fn run<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    let (mut steps, operands) = (Steps::new(job, job.inputs[TERM].is_none())?, job.operands());
    let mut gemm = Gemm::<V>::new(job.task.n())?;
    for index in 0..job.count() {
        let arrays = job.arrays::<V::Scalar>();
        // SAFETY: the matrix is within the job, and the caller has checked the CPU.
        let outcome = unsafe {
            let records =
                std::array::from_fn(|o| Line::new(arrays[o]).from(operands[o].start(index)));
            with_features!(V, steps.run(records, &mut gemm))
        };
        job.report(index, outcome);
    }
    Ok(())
}

impl<V: Vector> Layout<V::Scalar> for Gemm<V> {
    type Tile = InSquares<V>;

    #[inline(always)]
    fn tile(n: usize) -> Self::Tile {
        InSquares(n, PhantomData)
    }

    #[inline(always)]
    fn multiply(&mut self, [a, b]: [Array; 2], sums: Line<V::Scalar>, part: Part) {
        let c = matrix(sums, Operand::general(a.geometry.rows, b.geometry.columns));
        let product = Product { alpha: 1.0, beta: 0.0 };
        // SAFETY: see `Vector`. The steps give whole matrices, and sums that lie apart from them.
        unsafe { self.run((product, part), &[a, b, c]) }
    }

    #[inline(always)]
    fn whole(
        n: usize,
        (record, storage): (Line<V::Scalar>, Storage),
        room: Line<V::Scalar>,
    ) -> Line<V::Scalar> {
        if n < V::LEN {
            expand(n, (record, storage), room);
            return room;
        }
        // SAFETY: see `Vector`. They have these lengths, and lie apart.
        unsafe {
            let given = from_raw_parts(record.as_ptr(), storage.len(n));
            if storage == Storage::Full && symmetric::has_equal_twins::<V>(n, given) {
                return record;
            }
            symmetric::expand::<V>(
                n,
                (given, storage.into()),
                (from_raw_parts_mut(room.as_ptr(), n * n), n),
            );
        }
        room
    }

    #[inline(always)]
    fn complete(n: usize, record: Line<V::Scalar>) {
        if n < V::LEN {
            return complete(n, record);
        }
        // SAFETY: see `Vector`. It has this length.
        unsafe {
            symmetric::complete::<V>(n, (from_raw_parts_mut(record.as_ptr(), n * n), n), false)
        }
    }
}

/// A [`RecordTile`] of scalars that compares twins a square of vectors at a time.
#[derive(Clone, Copy)]
pub struct InSquares<V>(usize, PhantomData<V>);

impl<V: Vector> Indexed for InSquares<V> {
    type Value = V::Scalar;
    type Group = Solo;
    type Matrix = Grid<V::Scalar>;
    type Vector = Line<V::Scalar>;
    type Pick = Position;

    #[inline(always)]
    fn group(self) -> Solo {
        Solo
    }

    #[inline(always)]
    fn n(self) -> usize {
        self.0
    }

    fn pick(self, _: usize, _: V::Scalar) -> Position {
        unreachable!()
    }

    #[inline(always)]
    fn asymmetry(self, a: Line<V::Scalar>, factors: [&Self::Vector; 2]) -> V::Scalar {
        let n = self.0;
        if n < V::LEN {
            return RecordTile::new(n).asymmetry(a, factors);
        }
        // SAFETY: see `Vector`. The record is an n x n matrix, and each index has its factors.
        unsafe {
            let factors = factors.map(|line| from_raw_parts(line.as_ptr(), n));
            symmetric::asymmetry::<V>(n, from_raw_parts(a.as_ptr(), n * n), factors)
        }
    }
}
