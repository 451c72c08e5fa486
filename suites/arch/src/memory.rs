//! Pages and caches.

use std::io;
use std::sync::OnceLock;

use crate::{isa, os};

/// The size of a page in bytes, as the running kernel has it. One AArch64 binary may see 4, 16 or 64 KiB.
pub fn page_size() -> usize {
    os::auxv(libc::AT_PAGESZ)
}

/// The size in bytes of a line of the level 1 data cache, or 64 if neither the CPU nor the kernel says.
pub fn cache_line_size() -> usize {
    static SIZE: OnceLock<usize> = OnceLock::new();
    *SIZE.get_or_init(|| {
        isa::cache_line_size().filter(is_line_size).or_else(|| os::cache_line_size().filter(is_line_size)).unwrap_or(64)
    })
}

fn is_line_size(size: &usize) -> bool {
    size.is_power_of_two() && *size >= 16
}

/// Makes instructions just written to the `len` bytes at `start` visible to instruction fetch.
///
/// The calling thread may then run them, on whichever CPU it is moved to. A thread that may already have fetched
/// the old instructions must also pass a context-synchronising event, such as a signal or `membarrier`.
///
/// # Errors
///
/// [`io::ErrorKind::Unsupported`] on an architecture for which this crate knows no flush. On 32-bit Arm, MIPS and
/// RISC-V the flush is a system call, which a seccomp filter may refuse.
///
/// # Safety
///
/// The range must be mapped and readable.
// Always inlined, so that the conformance suite can find the instructions in a function of its own.
#[inline(always)]
pub unsafe fn flush_icache(start: *const u8, len: usize) -> io::Result<()> {
    if len == 0 {
        return Ok(());
    }
    let start = start.expose_provenance();
    // SAFETY: the caller vouches for the range, which therefore does not wrap.
    unsafe { isa::flush_icache(start..start + len) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_plausible_line_size_is_believed() {
        assert_eq!(Vec::from_iter((0..=256).filter(super::is_line_size)), [16, 32, 64, 128, 256]);
    }
}
