//! The path for an architecture that has no file of its own: no 64-bit atomics, and no assembly but the flush.
//!
//! Two things are weaker here. The I/O fences are the strongest fence that Rust has, which may not order device
//! memory. And there is no portable flush: libgcc's `__clear_cache` is empty wherever GCC expands the built-in inline,
//! and reports no error. An architecture that has no flush of its own below gets `Unsupported`.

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
        any(target_arch = "mips", target_arch = "mips32r6", target_arch = "mips64", target_arch = "mips64r6") => {
            const BOTH_CACHES: usize = 3;
            // SAFETY: the call only cleans and invalidates caches.
            let status = unsafe { libc::syscall(libc::SYS_cacheflush, range.start, range.len(), BOTH_CACHES) };
            if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        target_arch = "arm" => {
            const CACHEFLUSH: libc::c_long = 0x0f_0002;
            // SAFETY: the call only cleans and invalidates caches.
            let status = unsafe { libc::syscall(CACHEFLUSH, range.start, range.end, 0usize) };
            if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        // Before i686, as after it, the instruction cache is coherent.
        target_arch = "x86" => {
            let _ = range;
            Ok(())
        }
        target_arch = "riscv32" => {
            const FLUSH_ICACHE: libc::c_long = 259;
            // SAFETY: the call only has every hart fetch its instructions afresh.
            let status = unsafe { libc::syscall(FLUSH_ICACHE, range.start, range.end, 0usize) };
            if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        target_arch = "powerpc" => {
            use std::arch::asm;
            // No model has smaller cache blocks.
            let blocks = || super::lines(&range, 16);
            // SAFETY: the caller vouches that the range is readable, and these instructions change no data.
            unsafe {
                blocks().for_each(|block| asm!("dcbst 0, {}", in(reg) block, options(nostack, preserves_flags)));
                asm!("sync", options(nostack, preserves_flags));
                blocks().for_each(|block| asm!("icbi 0, {}", in(reg) block, options(nostack, preserves_flags)));
                asm!("sync", "isync", options(nostack, preserves_flags));
            }
            Ok(())
        }
        any(target_arch = "sparc", target_arch = "sparc64") => {
            const FLUSH_O0: u32 = 0x81da_0000;
            const RETL: u32 = 0x81c3_e008;
            const NOP: u32 = 0x0100_0000;
            // Stable Rust has no assembly for SPARC, so this function is given as its instructions.
            #[unsafe(link_section = ".text.everyarch_flush")]
            static FLUSH: [u32; 3] = [FLUSH_O0, RETL, NOP];
            // A direct call to a static does not link under ThinLTO.
            let code = std::hint::black_box(FLUSH.as_ptr());
            // SAFETY: the words are a whole leaf function in executable memory, and change no data.
            let flush = unsafe { std::mem::transmute::<*const u32, extern "C" fn(usize)>(code) };
            // SPARC V9 promises no more than one doubleword for each FLUSH.
            super::lines(&range, 8).for_each(|doubleword| flush(doubleword));
            Ok(())
        }
        _ => {
            let _ = range;
            Err(io::ErrorKind::Unsupported.into())
        }
    }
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
    fn its_fences_and_clock_link_and_run() {
        // SAFETY: the portable counter is the kernel's clock, which is always readable.
        let before = unsafe { read_counter() };
        for fence in [cpu_load, cpu_store, cpu_full, io_load, io_store, io_full] {
            fence();
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
        // SAFETY: as above.
        assert!(unsafe { read_counter() } - before >= 1_000_000);
    }

    #[test]
    fn its_flush_succeeds_only_where_it_knows_how() {
        let is_known = matches!(
            std::env::consts::ARCH,
            "mips" | "mips32r6" | "mips64" | "mips64r6" | "arm" | "x86" | "powerpc" | "riscv32" | "sparc" | "sparc64"
        );
        let code = detect as *const () as usize;
        // SAFETY: a function is mapped, and at least a byte long.
        let result = unsafe { flush_icache(code..code + 1) }.map_err(|error| error.kind());
        assert_eq!(result, if is_known { Ok(()) } else { Err(io::ErrorKind::Unsupported) });
    }
}
