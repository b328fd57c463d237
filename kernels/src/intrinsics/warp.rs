//! Exchanges among the 32 lanes of a warp.
//!
//! # Safety
//! Each call takes the `mask` of the lanes that take part. The calling lane must be one of them,
//! and all of them must make the same call.

/// The number of lanes in a warp.
pub const WARP_SIZE: u32 = 32;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    fn barrier(mask: u32);
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shuffle_index(mask: u32, value: u32, lane: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    fn shuffle_butterfly(mask: u32, value: u32, lane_mask: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn ballot(mask: u32, predicate: bool) -> u32;
}

/// Waits for the lanes of `mask`, and makes their writes visible.
///
/// # Safety
/// See the [module](self).
#[inline(always)]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: the caller keeps the lanes together.
    unsafe { barrier(mask) }
}

/// One bit per lane of `mask` whose `predicate` is true.
///
/// # Safety
/// See the [module](self).
#[inline(always)]
pub unsafe fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    // SAFETY: the caller keeps the lanes together.
    unsafe { ballot(mask, predicate) }
}

/// The `value` of another `lane`.
///
/// # Safety
/// See the [module](self). `lane` must be in `mask`, and `T` is plain data in whole 32-bit words.
#[inline(always)]
pub unsafe fn warp_shuffle_idx<T: Copy>(mask: u32, value: T, lane: u32) -> T {
    // SAFETY: the caller keeps the lanes together and vouches for `T`.
    unsafe { by_words(value, |word| shuffle_index(mask, word, lane, WARP_SIZE - 1)) }
}

/// The same within segments of `width` lanes, a power of two. `lane` counts modulo that.
///
/// # Safety
/// As for [`warp_shuffle_idx`].
#[doc(hidden)]
#[inline(always)]
pub unsafe fn warp_shuffle_within<T: Copy>(mask: u32, value: T, lane: u32, width: u32) -> T {
    let clamp = (WARP_SIZE - width) << 8 | (WARP_SIZE - 1);
    // SAFETY: the caller keeps the lanes together and vouches for `T`.
    unsafe { by_words(value, |word| shuffle_index(mask, word, lane, clamp)) }
}

/// The `value` of the lane whose number is this lane's XOR `lane_mask`.
///
/// # Safety
/// As for [`warp_shuffle_idx`].
#[inline(always)]
pub unsafe fn warp_shuffle_xor<T: Copy>(mask: u32, value: T, lane_mask: u32) -> T {
    // SAFETY: the caller keeps the lanes together and vouches for `T`.
    unsafe { by_words(value, |word| shuffle_butterfly(mask, word, lane_mask, WARP_SIZE - 1)) }
}

/// # Safety
/// `T` has no padding, and `exchange` returns the words of a valid `T`.
#[inline(always)]
unsafe fn by_words<T: Copy>(mut value: T, exchange: impl Fn(u32) -> u32) -> T {
    const { assert!(size_of::<T>().is_multiple_of(4)) };
    let words = (&raw mut value).cast::<u32>();
    for i in 0..size_of::<T>() / 4 {
        // SAFETY: word `i` lies within `value`.
        unsafe { words.add(i).write_unaligned(exchange(words.add(i).read_unaligned())) };
    }
    value
}
