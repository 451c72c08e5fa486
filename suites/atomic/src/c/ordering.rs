//! Fences and locks.
//!
//! Each fence has a link section to itself, by whose bounds the suite finds its machine code.

use std::ffi::{c_int, c_long};
use std::sync::atomic::{Ordering, fence};

use super::Call;
use crate::job::Span;
use crate::sync::TicketLock;

#[unsafe(no_mangle)]
#[unsafe(link_section = "everyarch_fence")]
extern "C" fn everyarch_shmem_fence() {
    fence(Ordering::AcqRel);
}

#[unsafe(no_mangle)]
#[unsafe(link_section = "everyarch_quiet")]
pub(super) extern "C" fn everyarch_shmem_quiet() {
    fence(Ordering::SeqCst);
}

/// The `variant`s of `everyarch_shmem_lock`. Any other clears the lock.
const SET: u8 = 1;
const TEST: u8 = 2;

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_lock(lock: *const c_long, call: &Call) -> c_int {
    let lock = call.must(TicketLock::at(call.job(), Span::of(lock, 1)));
    match call.variant {
        SET => lock.acquire(),
        TEST => return c_int::from(!lock.try_acquire()),
        _ => call.must(lock.release()),
    }
    0
}
