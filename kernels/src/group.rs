//! The groups of threads that share a matrix.

use crate::intrinsics::thread::{self, fresh_rank};
use crate::intrinsics::warp::{self, WARP_SIZE};
use batchmat_math::group::{Group, Pod};
use batchmat_math::{Lanes, Mask};

/// Neighbouring lanes of a warp, from one to all 32.
#[derive(Clone, Copy)]
pub struct Subwarp {
    workers: u32,
    rank: u32,
    /// The lanes that make the same calls: its own, or the whole warp.
    in_step: u32,
}

impl Subwarp {
    /// The calling thread's group, which the warp's others need not keep in step with.
    ///
    /// # Safety
    /// `workers` is a power of two up to 32, and all make the same calls on the result.
    #[inline(always)]
    pub unsafe fn new(workers: usize) -> Self {
        let rank = thread::thread_idx_x() & (workers as u32 - 1);
        let group = Self { workers: workers as u32, rank, in_step: 0 };
        Self { in_step: group.members(), ..group }
    }

    /// The same, where the warp's groups keep in step, which makes their exchanges cheaper.
    ///
    /// # Safety
    /// As for [`Subwarp::new`], but the whole warp makes the same calls.
    #[inline(always)]
    pub unsafe fn in_step(workers: usize) -> Self {
        Self { workers: workers as u32, rank: (fresh_rank() % workers) as u32, in_step: u32::MAX }
    }

    #[inline(always)]
    fn members(self) -> u32 {
        let first = (thread::thread_idx_x() % WARP_SIZE) & !(self.workers - 1);
        u32::MAX >> (WARP_SIZE - self.workers) << first
    }

    /// One bit for each lane that is in step, and whose `predicate` holds.
    #[inline(always)]
    pub fn ballot(self, predicate: bool) -> u32 {
        // SAFETY: all those lanes are here.
        unsafe { warp::warp_vote_ballot(self.in_step, predicate) & self.in_step }
    }

    /// The `own` value of the worker whose rank is `index`, modulo their number.
    #[inline(always)]
    pub fn of_lane<X: Pod>(self, own: X, index: u32) -> X {
        // SAFETY: all the lanes are here, and the value is plain words.
        unsafe { warp::warp_shuffle_within(self.in_step, own, index, self.workers) }
    }

    /// As [`Group::reduce`] on the entry of `own` at this worker's rank, modulo `LEN`, which is a
    /// power of two up to the workers. Each round halves what is passed on.
    #[inline(always)]
    pub fn reduce_each<X: Pod, const LEN: usize>(
        self,
        mut own: [X; LEN],
        combine: impl Fn(X, X) -> X,
    ) -> X {
        let select = core::hint::select_unpredictable;
        // SAFETY: all the lanes are here, and the value is plain words.
        let exchange = |value, distance| unsafe {
            warp::warp_shuffle_xor(self.in_step, value, distance as u32)
        };
        for round in 0..const { LEN.ilog2() } {
            let distance = LEN >> (round + 1);
            let is_upper = self.rank() & distance != 0;
            for j in 0..LEN / 2 {
                if j < distance {
                    let (low, high) = (own[j], own[j + distance]);
                    own[j] = combine(
                        select(is_upper, high, low),
                        exchange(select(is_upper, low, high), distance),
                    );
                }
            }
        }
        for round in const { LEN.ilog2() }..WARP_SIZE.ilog2() {
            if 1 << round < self.workers {
                own[0] = combine(own[0], exchange(own[0], 1 << round));
            }
        }
        own[0]
    }
}

impl Group for Subwarp {
    #[inline(always)]
    fn workers(self) -> usize {
        self.workers as usize
    }

    #[inline(always)]
    fn rank(self) -> usize {
        self.rank as usize
    }

    #[inline(always)]
    fn sync(self) {
        if self.workers > 1 {
            // SAFETY: all the lanes are here.
            unsafe { warp::sync_warp(self.in_step) }
        }
    }

    #[inline(always)]
    fn reduce<X: Pod>(self, mut own: X, combine: impl Fn(X, X) -> X) -> X {
        let mut distance = self.workers / 2;
        while distance > 0 {
            // SAFETY: all the lanes are here, and the value is plain words.
            own = combine(own, unsafe { warp::warp_shuffle_xor(self.in_step, own, distance) });
            distance /= 2;
        }
        own
    }

    #[inline(always)]
    fn everywhere<V: Lanes>(self, own: V::Mask) -> V::Mask {
        if self.workers > 1 {
            V::always(self.ballot((!own).any()) & self.members() == 0)
        } else {
            own
        }
    }

    #[inline(always)]
    fn anywhere(self, mask: impl Mask) -> bool {
        if self.workers > 1 { self.ballot(mask.any()) != 0 } else { mask.any() }
    }
}

/// All the threads of a block.
#[derive(Clone, Copy)]
pub struct Block {
    workers: usize,
    /// Shared memory through which the warps compare notes.
    exchange: *mut u8,
}

impl Block {
    /// # Safety
    /// The block has `workers` threads in whole warps, which all make the same calls on the result.
    /// `exchange` is its own, and has room for a value from each warp in [`Group::reduce`].
    #[inline(always)]
    pub unsafe fn new<X>(workers: usize, exchange: *mut X) -> Self {
        Self { workers, exchange: exchange.cast() }
    }
}

impl Group for Block {
    #[inline(always)]
    fn workers(self) -> usize {
        self.workers
    }

    #[inline(always)]
    fn rank(self) -> usize {
        fresh_rank()
    }

    #[inline(always)]
    fn sync(self) {
        // SAFETY: the whole block is here.
        unsafe { thread::sync_threads() }
    }

    #[inline(always)]
    fn reduce<X: Pod>(self, own: X, combine: impl Fn(X, X) -> X) -> X {
        // SAFETY: the whole block is here.
        let warp = unsafe { Subwarp::in_step(WARP_SIZE as usize) };
        let (own, places) = (warp.reduce(own, &combine), self.exchange.cast::<X>());
        if warp.leads() {
            // SAFETY: each warp has its own place, which was last read before a barrier.
            unsafe { *places.add(fresh_rank() / warp.workers()) = own };
        }
        self.sync();
        // SAFETY: every warp has written its place.
        let place = |index| unsafe { *places.add(index) };
        let all = (1..self.workers / warp.workers()).map(place).fold(place(0), combine);
        self.sync();
        all
    }
}
