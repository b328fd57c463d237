//! Keeps subnormals and rounds to nearest, even on a thread that audio or game code has changed.

/// Holds the thread in IEEE 754's default mode, and puts the caller's mode back when dropped.
pub(crate) struct DefaultFloatMode {
    callers: Option<control::Word>,
}

impl DefaultFloatMode {
    #[inline]
    pub fn enter() -> Self {
        let word = control::read();
        let changed = word & control::DEPARTURES != control::DEFAULT;
        if changed {
            // SAFETY: it is the mode that the compiler assumes.
            unsafe { control::write(word & !control::DEPARTURES | control::DEFAULT) };
        }
        Self { callers: changed.then_some(word) }
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(word) = self.callers {
            // SAFETY: the caller ran in this mode.
            unsafe { control::write(word) };
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    pub type Word = u32;
    /// MXCSR's flush-to-zero, rounding, exception mask and denormals-are-zero bits.
    pub const DEPARTURES: Word = 0xffc0;
    pub const DEFAULT: Word = 0x1f80;

    #[inline]
    pub fn read() -> Word {
        let mut word = 0;
        // SAFETY: it writes only `word`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack)) };
        word
    }

    #[inline]
    pub unsafe fn write(word: Word) {
        // SAFETY: the caller vouches for the mode.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    pub type Word = u64;
    /// FPCR's flush-to-zero, rounding, trap and alternate-handling bits.
    pub const DEPARTURES: Word = 0x01c0_9f03;
    pub const DEFAULT: Word = 0;

    #[inline]
    pub fn read() -> Word {
        let word;
        // SAFETY: it only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack)) };
        word
    }

    #[inline]
    pub unsafe fn write(word: Word) {
        // SAFETY: the caller vouches for the mode.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}

/// Elsewhere the mode is left as it is.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub type Word = u32;
    pub const DEPARTURES: Word = 0;
    pub const DEFAULT: Word = 0;

    pub fn read() -> Word {
        DEFAULT
    }

    pub unsafe fn write(_: Word) {}
}
