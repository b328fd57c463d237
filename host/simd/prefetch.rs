//! Asks for the next matrices' memory a little at a time, while arithmetic keeps the core busy.

const LINE_BYTES: usize = 64;
/// How far ahead of small groups to ask, so that the memory has time to answer.
const LEAST_DISTANCE_BYTES: usize = 4096;
/// The same for the level-1 cache, which must hold what lies between.
const NEAR_DISTANCE_BYTES: usize = 6144;

/// The memory that follows the group being worked on, in one array.
#[derive(Clone, Copy)]
pub struct Ahead {
    start: *const u8,
    lines_per_part: usize,
}

impl Ahead {
    /// No memory.
    pub const NONE: Self = Self { start: std::ptr::null(), lines_per_part: 0 };

    /// `group` starts the current group, which has `len` elements and takes `parts` steps.
    #[inline(always)]
    pub fn of<T>(group: *const T, len: usize, parts: usize) -> Self {
        let bytes = len * size_of::<T>();
        let start = group.cast::<u8>().wrapping_add(bytes.max(LEAST_DISTANCE_BYTES));
        Self { start, lines_per_part: bytes.div_ceil(LINE_BYTES * parts) }
    }

    /// The same for `N` passes, which each take `parts` steps.
    #[inline(always)]
    pub fn in_shares<T, const N: usize>(group: *const T, len: usize, parts: usize) -> [Self; N] {
        let Self { start, lines_per_part } = Self::of(group, len, N * parts);
        let share = parts * lines_per_part * LINE_BYTES;
        std::array::from_fn(|pass| Self { start: start.wrapping_add(pass * share), lines_per_part })
    }
}

/// Asks for the share of step `part` in each array.
#[inline(always)]
pub fn fetch<const N: usize>(arrays: &[Ahead; N], part: usize) {
    for &Ahead { start, lines_per_part } in arrays {
        for line in 0..lines_per_part {
            prefetch::<false>(start.wrapping_add((part * lines_per_part + line) * LINE_BYTES));
        }
    }
}

/// Asks for the memory of `len` elements from `first`.
#[inline(always)]
pub fn fetch_all<T>(first: *const T, len: usize) {
    for line in 0..(len * size_of::<T>()).div_ceil(LINE_BYTES) {
        prefetch::<false>(first.cast::<u8>().wrapping_add(line * LINE_BYTES));
    }
}

/// Asks the level-1 cache for `len` elements, some way after `first`. It suits work that leaves that cache room.
#[inline(always)]
pub fn fetch_near<T>(first: *const T, len: usize) {
    for line in 0..(len * size_of::<T>()).div_ceil(LINE_BYTES) {
        prefetch::<true>(first.cast::<u8>().wrapping_add(NEAR_DISTANCE_BYTES + line * LINE_BYTES));
    }
}

#[inline(always)]
fn prefetch<const TO_LEVEL_1: bool>(address: *const u8) {
    core::cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
            // SAFETY: a prefetch never faults, whatever the address.
            unsafe {
                match TO_LEVEL_1 {
                    true => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
                    false => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
                }
            }
        }
        target_arch = "aarch64" => {
            // SAFETY: a prefetch never faults, whatever the address.
            unsafe {
                std::arch::asm!("prfm pldl{}keep, [{}]", const if TO_LEVEL_1 { 1 } else { 2 },
                    in(reg) address, options(nostack, readonly))
            }
        }
        _ => { let _ = address; }
    }
}
