//! Ways to hold the optimiser back, at no cost in instructions.

/// Hides a value below 2³² from the GPU build. A loop up to it is then not unrolled, and what is
/// computed from it is not hoisted out of a loop to sit in registers.
#[inline(always)]
pub fn opaque(value: usize) -> usize {
    core::cfg_select! {
        target_arch = "nvptx64" => {
            let mut word = value as u32;
            // SAFETY: it only copies a register.
            unsafe { core::arch::asm!("mov.b32 {0}, {0};", inout(reg32) word, options(nomem, nostack)) };
            word as usize
        }
        _ => { value }
    }
}

/// Makes the compiler read memory again, rather than keep earlier loads in registers.
#[doc(hidden)]
#[inline(always)]
pub fn forget_loads() {
    core::cfg_select! {
        any(target_arch = "nvptx64", target_arch = "x86_64", target_arch = "aarch64") => {
            // SAFETY: it has no instruction.
            unsafe { core::arch::asm!("", options(nostack)) }
        }
        _ => {}
    }
}
