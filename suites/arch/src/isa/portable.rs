//! The path for an architecture that has no file of its own: no inline assembly and no 64-bit atomics.
//!
//! Two things are weaker here. The I/O fences are the strongest fence that Rust has, which may not order device
//! memory. And libgcc's `__clear_cache` is empty wherever GCC expands the built-in inline, so a port should not rely
//! on it; MIPS is such a target, and uses its system call.

use std::io;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use crate::Cpu;
use crate::timer::Counter;

pub(crate) fn detect() -> Cpu {
    Cpu::default()
}

pub(crate) fn vector_bytes() -> Option<usize> {
    None
}

/// `None` leaves the question to the kernel.
pub(crate) fn cache_line_size() -> Option<usize> {
    None
}

/// `None` makes the timer use the kernel's clock.
pub(crate) fn counter() -> Option<Counter> {
    None
}

/// # Safety
///
/// [`counter`] must have returned `Some`.
pub(crate) unsafe fn read_counter() -> u64 {
    crate::os::monotonic_nanos()
}

#[inline(always)]
pub(crate) fn cpu_load() {
    fence(Ordering::Acquire);
}

#[inline(always)]
pub(crate) fn cpu_store() {
    fence(Ordering::Release);
}

#[inline(always)]
pub(crate) fn cpu_full() {
    fence(Ordering::SeqCst);
}

pub(crate) use self::{cpu_full as io_load, cpu_full as io_store, cpu_full as io_full};

/// # Safety
///
/// The range must be mapped and readable.
pub(crate) unsafe fn flush_icache(range: Range<usize>) -> io::Result<()> {
    cpu_full();
    cfg_select! {
        any(target_arch = "mips", target_arch = "mips64") => {
            const BOTH_CACHES: usize = 3;
            // SAFETY: the call only cleans and invalidates caches.
            if unsafe { libc::syscall(libc::SYS_cacheflush, range.start, range.len(), BOTH_CACHES) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        _ => {
            unsafe extern "C" {
                fn __clear_cache(start: *mut u8, end: *mut u8);
            }
            // SAFETY: the caller vouches for the range, and its contents do not change.
            unsafe { __clear_cache(range.start as *mut u8, range.end as *mut u8) };
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_claims_nothing_about_the_cpu() {
        assert_eq!((detect().features().count(), vector_bytes(), cache_line_size()), (0, None, None));
        assert!(counter().is_none());
    }

    #[test]
    fn its_fences_flush_and_clock_link_and_run() {
        // SAFETY: the portable counter is the kernel's clock, which is always readable.
        let before = unsafe { read_counter() };
        for fence in [cpu_load, cpu_store, cpu_full, io_load, io_store, io_full] {
            fence();
        }
        let code = detect as *const () as usize;
        // SAFETY: a function is mapped, and at least a byte long.
        unsafe { flush_icache(code..code + 1) }.unwrap();
        std::thread::sleep(std::time::Duration::from_millis(1));
        // SAFETY: as above.
        assert!(unsafe { read_counter() } - before >= 1_000_000);
    }
}
