//! Symmetric inverses up to n = 32. Lanes pivot slowly, so matrices that cannot be definite go to the tile
//! of columns, which gives the same bits.

use super::scope::Scope;
use super::{WIDEST_PACK, columns, lanes, reorder};
use crate::job::Job;
use crate::simd::vector::Vector;
use crate::task::Task;
use crate::{Real, Result};
use batchmat_math::rules::MEDIUM;
use std::ops::RangeInclusive;

pub const fn sizes<V: Vector>() -> RangeInclusive<usize> {
    (if V::LEN >= 16 { 25 } else { 15 })..=MEDIUM
}

pub fn suits<V: Vector>(task: Task) -> bool {
    V::LEN > 1 && sizes::<V>().contains(&task.n())
}

/// It takes column-major matrices too.
///
/// # Safety
/// As for any [`Kernel`](super::Kernel).
pub unsafe fn run<V: Vector, S: Scope>(job: &mut Job<'_>) -> Result<()> {
    let (n, operand, mut rest) = (job.task.n(), job.task.operands()[0], job.reborrow());
    let lacks_diagonal =
        |record: &[V::Scalar]| (0..n).any(|i| record[operand.position(i, i)] <= V::Scalar::ZERO);
    while rest.count() > 0 {
        let groups = rest.input(0).chunks(WIDEST_PACK * operand.stride);
        let mut kinds = groups.map(|group| group.chunks(operand.stride).all(lacks_diagonal));
        let is_indefinite = kinds.next() == Some(true);
        let alike = 1 + kinds.take_while(|&kind| kind == is_indefinite).count();
        let mut part = rest.take(alike * WIDEST_PACK);
        // SAFETY: the caller has checked the CPU.
        unsafe {
            let by_rows = |part: &mut Job<'_>| columns::invert_kernel::<V, S>(n)(part);
            match is_indefinite {
                false => lanes::op_kernel::<V, S>(n)(&mut part)?,
                true if part.by_columns == [false; _] => by_rows(&mut part)?,
                true => reorder::by_rows(WIDEST_PACK, part, by_rows)?,
            }
        }
    }
    job.note_doubtful(0..job.count());
    Ok(())
}
