//! Memory that the threads of a block share.

use core::arch::{asm, global_asm};

global_asm!(".extern .shared .align 16 .b8 dynamic_shared[];");

unsafe extern "C" {
    #[link_name = "llvm.nvvm.isspacep.shared"]
    fn is_shared(address: *const u8) -> bool;
}

/// The start of the block's shared memory, 16-byte aligned. The launch sets its size.
#[inline(always)]
pub fn dynamic_shared_mem<T>() -> *mut T {
    let address: *mut T;
    // SAFETY: it only takes an address.
    unsafe {
        asm!("cvta.shared.u64 {}, dynamic_shared;", out(reg64) address, options(pure, nomem, nostack));
    }
    // SAFETY: it is a shared address. Saying so turns generic accesses into shared ones.
    unsafe { core::hint::assert_unchecked(is_shared(address.cast())) };
    // SAFETY: it is declared with this alignment. Saying so lets neighbouring accesses merge.
    unsafe { core::hint::assert_unchecked(address.addr().is_multiple_of(16)) };
    address
}

/// The same for an address that is first used in a later loop. The compiler knows it for a shared one
/// only if its first offset is taken beside the call, so this takes one of zero.
#[doc(hidden)]
#[inline(always)]
pub fn opaque_shared_mem<T>() -> *mut T {
    dynamic_shared_mem::<T>().wrapping_add(batchmat_math::hint::opaque(0))
}
