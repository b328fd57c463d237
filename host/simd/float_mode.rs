//! Keeps subnormals and rounds to nearest, even on a thread that audio or game code has changed.

/// The mode's bits in the control word. MXCSR has flush-to-zero, rounding, exception masks and
/// denormals-are-zero, and FPCR flush-to-zero, rounding, traps and alternate handling. Other
/// processors are left in their mode.
const DEPARTURES: u32 = if cfg!(target_arch = "x86_64") { 0xffc0 } else { 0x01c0_9f03 };
const DEFAULT: u32 = if cfg!(target_arch = "x86_64") { 0x1f80 } else { 0 };

/// Holds the thread in IEEE 754's default mode, and puts the caller's mode back when dropped.
pub(crate) struct DefaultFloatMode {
    callers: Option<u32>,
}

impl DefaultFloatMode {
    #[inline]
    pub fn enter() -> Self {
        let word = read();
        let changed = word & DEPARTURES != DEFAULT;
        if changed {
            // SAFETY: it is the mode that the compiler assumes.
            unsafe { write(word & !DEPARTURES | DEFAULT) };
        }
        Self { callers: changed.then_some(word) }
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(word) = self.callers {
            // SAFETY: the caller ran in this mode.
            unsafe { write(word) };
        }
    }
}

#[inline]
fn read() -> u32 {
    core::cfg_select! {
        target_arch = "x86_64" => {
            let mut word = 0;
            // SAFETY: it writes only `word`.
            unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack)) };
            word
        }
        target_arch = "aarch64" => {
            let word: u64;
            // SAFETY: it only reads a register, whose high half is reserved and zero.
            unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) word, options(nostack)) };
            word as u32
        }
        _ => { DEFAULT }
    }
}

#[inline]
unsafe fn write(word: u32) {
    core::cfg_select! {
        target_arch = "x86_64" => {
            // SAFETY: the caller vouches for the mode.
            unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
        }
        target_arch = "aarch64" => {
            // SAFETY: the caller vouches for the mode.
            unsafe { std::arch::asm!("msr fpcr, {}", in(reg) u64::from(word), options(nostack)) };
        }
        _ => { let _ = word; }
    }
}
