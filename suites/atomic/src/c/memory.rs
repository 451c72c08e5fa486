//! The symmetric heap.

use std::ptr::null_mut;

use super::Call;

/// The `variant` of `shmem_calloc`.
const ZEROED: u8 = 1;

/// A request for nothing is not collective.
#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_allocate(count: usize, size: usize, align: usize, call: &Call) -> *mut u8 {
    let job = call.job();
    match count.saturating_mul(size) {
        0 => null_mut(),
        bytes => call.must(job.allocate(bytes, align, call.variant == ZEROED)),
    }
}

/// A size of 0 frees the block.
#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_reallocate(block: *mut u8, bytes: usize, call: &Call) -> *mut u8 {
    if block.is_null() {
        return everyarch_shmem_allocate(1, bytes, 1, call);
    }
    let job = call.job();
    // SAFETY: the program gives the block up.
    call.must(unsafe { if bytes == 0 { job.free(block).map(|()| null_mut()) } else { job.reallocate(block, bytes) } })
}
