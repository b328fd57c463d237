//! The kernel that docs/kernels.md writes by hand.
#![no_std]

#[cfg(target_arch = "nvptx64")]
mod gpu {
    use batchmat_kernels::prelude::*;

    #[kernel]
    unsafe fn double(values: *mut f32, count: usize) {
        for i in thread::grid_stride(count) {
            // SAFETY: the buffer has `count` values, and only this thread has this `i`.
            unsafe { *values.add(i) *= 2.0 };
        }
    }
}
