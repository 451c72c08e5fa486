//! A workaround for qemu-system 10.0 under a kernel whose pages are larger than 4K.
//!
//! The first store to a page of code copies it, and the kernel then flushes that one page from the TLB. QEMU forgets
//! where it last jumped only for the first 4K of the page, so a function further in goes on running its old copy.
//! A flush of a long range makes it forget everything. The range takes up to 1 GiB of address space, so it
//! is not reserved on real hardware.

use std::ptr::null_mut;
use std::sync::OnceLock;

use everyarch_arch::page_size;

use crate::sys::{emulator, raw};

/// Address space that holds no memory: its start and its length.
static RANGE: OnceLock<Option<(usize, usize)>> = OnceLock::new();

/// Calls libc, so it must come before any patching.
pub(super) fn prepare() {
    RANGE.get_or_init(|| {
        if page_size() <= 4096 || !emulator::may_be_qemu_system() {
            return None;
        }
        // What two page tables span, which is more than any kernel flushes page by page.
        let length = page_size().checked_pow(2)? / 4;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping touches no memory in use.
        let start = unsafe { libc::mmap(null_mut(), length, libc::PROT_READ, flags, -1, 0) };
        (start != libc::MAP_FAILED).then_some((start as usize, length))
    });
}

/// Whether pages are large, and the CPUs may be QEMU's.
pub(super) fn are_at_risk() -> bool {
    matches!(RANGE.get(), Some(Some(_)))
}

/// Has the kernel flush the whole range, by taking away a page at each end.
pub(super) fn forget() {
    let Some(&Some((start, length))) = RANGE.get() else { return };
    // SAFETY: the range is readable, is never unmapped, and holds only zeros before and after.
    unsafe {
        (start as *const u8).read_volatile();
        ((start + length - 1) as *const u8).read_volatile();
        raw::syscall(libc::SYS_madvise, start, length, libc::MADV_DONTNEED as usize, 0);
    }
}
