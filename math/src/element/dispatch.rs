//! Fused multiply-adds at full speed in a program that is built for any x86-64.
//!
//! There each one is a call, unless its function is compiled a second time for CPUs that have them.

/// Does [`Lanes::dispatch`](super::Lanes::dispatch) for a scalar.
#[inline(always)]
pub(super) fn with_fused_instructions<R>(work: impl FnOnce() -> R) -> R {
    core::cfg_select! {
        all(target_arch = "x86_64", not(target_feature = "fma"), feature = "std", not(target_os = "none")) => {
            #[target_feature(enable = "avx2,fma")]
            #[inline]
            fn fused<R>(work: impl FnOnce() -> R) -> R {
                work()
            }

            #[cold]
            #[inline(never)]
            fn emulated<R>(work: impl FnOnce() -> R) -> R {
                work()
            }

            if std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma") {
                // SAFETY: the CPU has both.
                unsafe { fused(work) }
            } else {
                emulated(work)
            }
        }
        _ => { work() }
    }
}

/// Evaluates `$work` inside the [`Lanes::dispatch`](super::Lanes::dispatch) of `$lanes`.
macro_rules! dispatch {
    ($lanes:ty, $work:expr) => {
        <$lanes as $crate::Lanes>::dispatch(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use dispatch;
