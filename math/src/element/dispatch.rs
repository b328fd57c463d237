//! Fused multiply-adds at full speed in a program that is built for any x86-64.
//!
//! There each one is a call, unless its function is compiled a second time for CPUs that have them.

use crate::Lanes;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use core::slice::{from_mut, from_ref};

/// Whether scalars find out at run time that the CPU has fused multiply-adds.
const DETECTS: bool = cfg!(all(
    target_arch = "x86_64",
    not(target_feature = "fma"),
    feature = "std",
    not(target_os = "none")
));

/// Whether this is an x86-64 CPU that is known to have fused multiply-adds, which come with AVX.
#[inline(always)]
pub(crate) fn has_fused_instructions() -> bool {
    core::cfg_select! {
        all(target_arch = "x86_64", feature = "std", not(target_os = "none")) => {
            std::is_x86_feature_detected!("fma")
        }
        _ => { cfg!(all(target_arch = "x86_64", target_feature = "fma")) }
    }
}

/// Does [`Lanes::dispatch`] for a scalar.
#[inline(always)]
pub(super) fn with_fused_instructions<R>(work: impl FnOnce() -> R) -> R {
    #[cfg_attr(
        all(target_arch = "x86_64", target_feature = "sse2"),
        target_feature(enable = "fma")
    )]
    #[inline]
    unsafe fn fused<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    if const { !DETECTS } {
        work()
    } else if has_fused_instructions() {
        // SAFETY: the CPU has them.
        unsafe { fused(work) }
    } else {
        emulated(work)
    }
}

/// Keeps the code for other CPUs out of the way.
#[cold]
#[inline(never)]
pub(crate) fn emulated<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// A copy of a matrix that has just crossed a [`Lanes::dispatch`]. A small one is read number by number,
/// since a wider load that spans two recent stores would wait until both have reached the cache.
#[inline(always)]
pub(crate) fn handed_over<T: Lanes, X: Pod>(matrix: &X) -> X {
    let mut copy = *matrix;
    if const {
        DETECTS
            && size_of::<T>() == size_of::<T::Scalar>()
            && size_of::<X>() <= 16 * size_of::<T>()
            && size_of::<X>() > 0
    } {
        let (from, to) =
            (cast_slice::<X, T>(from_ref(matrix)), cast_slice_mut::<X, T>(from_mut(&mut copy)));
        for k in 0..from.len() {
            // SAFETY: it comes from a reference.
            to[k] = unsafe { (&raw const from[k]).read_volatile() };
        }
    }
    copy
}

/// Evaluates `$work` inside the [`Lanes::dispatch`] of `$lanes`.
macro_rules! dispatch {
    ($lanes:ty, $work:expr) => {
        <$lanes as $crate::Lanes>::dispatch(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use dispatch;
