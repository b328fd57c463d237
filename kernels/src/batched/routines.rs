//! Solves, determinants, symmetric inverses and products, by a thread or by a team per matrix.

use super::Batch;
use super::stage::{Stage, fresh_rank};
use crate::geometry::{record_stride, team_memory_len, team_size, thread_scratch_len};
use crate::intrinsics::{hint, shared, thread};
use crate::team::{Line, Team};
use batchmat_math::Real;
use batchmat_math::layout::Lanewise;
use batchmat_math::recipe::Verdict;
use batchmat_math::routine::{Family, Records, Routine, run_lu, run_product, run_symmetric};

/// Work on one matrix's records, with scratch memory that is the caller's own.
pub trait Body<T>: Fn(Routine, Records<'_, Line<T>, Line<T>>, *mut T) -> Verdict<T> {}
impl<T, F: Fn(Routine, Records<'_, Line<T>, Line<T>>, *mut T) -> Verdict<T>> Body<T> for F {}

/// The factorising families with the matrix in registers.
///
/// # Safety
/// The launch has the [`staged_tiling`](crate::geometry::staged_tiling) of the routine, which is
/// of the family and has n = N.
#[inline(always)]
pub unsafe fn in_registers<T: Real, const N: usize>(
    batch: Batch<T>,
    routine: Routine,
    family: Family,
) {
    let layout = Lanewise::<T, N>::new(N);
    let body = #[inline(always)]
    |routine, records: Records<'_, _, _>, _| match family {
        Family::Lu => run_lu(layout, &mut layout.workspace(), routine, records),
        _ => run_symmetric(layout, &mut layout.workspace(), routine, records),
    };
    // SAFETY: the caller's promise.
    unsafe { staged(batch, routine, body) }
}

/// Products, with each thread reading its operands from shared memory.
///
/// # Safety
/// The launch has the [`staged_tiling`](crate::geometry::staged_tiling) of a product.
#[inline(always)]
pub unsafe fn small_products<T: Real>(batch: Batch<T>, routine: Routine) {
    let body = #[inline(always)]
    |routine: Routine, records: Records<'_, _, _>, scratch: *mut T| {
        // SAFETY: a team of one needs no company, and the scratch holds a row.
        let (alone, mut row) = unsafe { (Team::new(routine.n as usize, 1), Line::new(scratch)) };
        run_product(alone, &mut row, routine, records)
    };
    // SAFETY: the caller's promise.
    unsafe { staged(batch, routine, body) }
}

/// Gives each thread one matrix, whose records the block moves through shared memory.
#[inline(always)]
unsafe fn staged<T: Real>(batch: Batch<T>, routine: Routine, body: impl Body<T>) {
    let threads = thread::block_dim_x() as usize;
    let lens = routine.record_lens();
    let stages = || {
        let mut next = shared::dynamic_shared_mem::<T>();
        let stages = lens.map(|len| {
            let stage =
                Stage { shared: next, len: hint::opaque(len), threads, most_elements: None };
            next = next.wrapping_add(threads * record_stride(stage.len, size_of::<T>()));
            stage
        });
        (stages, next)
    };
    for tile in batch.tiles(threads) {
        let ([first, second, output], scratch) = stages();
        // SAFETY: the tile is within the batch, and the whole block takes every turn.
        unsafe {
            first.load(batch.first.add(tile.first * first.len), tile.matrices);
            second.load(batch.second.wrapping_add(tile.first * second.len), tile.matrices);
            thread::sync_threads();
        }
        let rank = fresh_rank();
        if rank < tile.matrices {
            // SAFETY: each slot holds its record, and is this thread's until the next barrier.
            let [first, second, mut output] =
                [first, second, output].map(|stage| unsafe { Line::new(stage.record(rank)) });
            let records = Records { first: &first, second: &second, output: &mut output };
            let verdict =
                body(routine, records, scratch.wrapping_add(rank * thread_scratch_len(routine)));
            // SAFETY: the matrix is this thread's.
            unsafe { batch.report(tile.first + fresh_rank(), verdict) };
        }
        let ([.., output], _) = stages();
        // SAFETY: as for the loads. The next ones fill other slots, so one barrier is enough.
        unsafe {
            thread::sync_threads();
            output.store(batch.output.add(tile.first * output.len), tile.matrices);
        }
    }
}

/// Gives each matrix a team, which reads and writes its records where they are.
///
/// # Safety
/// The launch has the [`team_tiling`](crate::geometry::team_tiling) of the routine, which is of
/// the family.
#[inline(always)]
pub unsafe fn by_teams<T: Real>(batch: Batch<T>, routine: Routine, family: Family) {
    let size = hint::opaque(team_size(routine));
    let own = thread::thread_idx_x() as usize >> size.trailing_zeros();
    let memory = shared::dynamic_shared_mem::<T>().wrapping_add(own * team_memory_len(routine));
    let lens = routine.record_lens();
    // SAFETY: a team's lanes have the same matrices, and so take the same branches.
    let team = unsafe { Team::new(routine.n as usize, size) };
    for tile in batch.tiles(thread::block_dim_x() as usize >> size.trailing_zeros()) {
        if own >= tile.matrices {
            return;
        }
        let index = tile.first + own;
        // SAFETY: the matrix is within the batch, and it and the memory are this team's.
        unsafe {
            let records = Records {
                first: &Line::new(batch.first.add(index * lens[0])),
                second: &Line::new(batch.second.wrapping_add(index * lens[1])),
                output: &mut Line::new(batch.output.add(index * lens[2])),
            };
            let verdict = match family {
                Family::Lu => run_lu(team, &mut team.workspace(memory), routine, records),
                Family::Symmetric => {
                    run_symmetric(team, &mut team.workspace(memory), routine, records)
                }
                Family::Product => run_product(team, &mut Line::new(memory), routine, records),
            };
            if team.rank() == 0 {
                batch.report(index, verdict);
            }
        }
    }
}
