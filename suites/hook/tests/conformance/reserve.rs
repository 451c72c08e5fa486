//! Keeping pages near libc for the trampolines of a case.
//!
//! A branch on POWER reaches 32 MiB. qemu-user's own mappings fill nearly all of that in some processes, and the threads
//! of earlier tests take the rest. So pages are set aside before `main`, and each forked child frees them.

use std::sync::atomic::{AtomicUsize, Ordering};

use everyarch_arch::page_size;

/// Less than a branch's reach by more than the size of libc.
const REACH: usize = 28 << 20;

static PAGES: [AtomicUsize; 256] = [const { AtomicUsize::new(0) }; 256];

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = set_aside;

extern "C" fn set_aside() {
    let size = page_size();
    let middle = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"getenv".as_ptr()) } as usize & !(size - 1);
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    let take = |&page: &usize| unsafe { libc::mmap(page as _, size, libc::PROT_NONE, flags, -1, 0) } as usize == page;
    let taken = (middle.saturating_sub(REACH)..middle + REACH).step_by(size).filter(take);
    PAGES.iter().zip(taken).for_each(|(kept, page)| kept.store(page, Ordering::Relaxed));
}

/// Frees the pages, once. Every fourth stays, so that no hole is large enough for a stack or a library.
pub(crate) fn free() {
    for kept in PAGES.chunks(4).flat_map(|four| &four[1..]) {
        if let page @ 1.. = kept.swap(0, Ordering::Relaxed) {
            unsafe { libc::munmap(page as _, page_size()) };
        }
    }
}
