//! Finding out which events really arrive.

use std::hint::black_box;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};

use everyarch_arch::page_size;

use super::{Event, Kinds, subscribe};

/// What [`self_test`] saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// The kinds of event that arrive when the functions are called by name.
    pub working: Kinds,
    /// Whether `free` of a large block is reported. Without that, a cache of registered memory goes stale.
    pub sees_free: bool,
}

/// Calls each hooked function harmlessly, and reports the events that arrived. Other handlers hear these calls too.
pub fn self_test() -> Coverage {
    let shared = Arc::new((AtomicU32::new(0), AtomicBool::new(false)));
    let (seen, answer_brk) = &*shared;
    // SAFETY: `pthread_self` has no preconditions.
    let thread = || unsafe { libc::pthread_self() } as usize;
    let (own_thread, in_handler) = (thread(), Arc::clone(&shared));
    let handler = move |event: Event<'_>| {
        let (seen, answer_brk) = &*in_handler;
        if thread() == own_thread {
            seen.fetch_or(event.kind().0, SeqCst);
            if let (Event::Call { result, .. }, true) = (event, answer_brk.load(SeqCst)) {
                *result = Some(Ok(0));
            }
        }
    };
    // SAFETY: the handler touches only atomics, and answers only the `brk` below, whose result is not used.
    let _subscription = unsafe { subscribe(Kinds::ALL, i32::MIN, handler) };

    let size = page_size();
    // SAFETY: the calls act on a page that is mapped here, or have arguments with which they do nothing.
    unsafe {
        let page = libc::mmap(null_mut(), size, libc::PROT_READ, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        if page != libc::MAP_FAILED {
            libc::madvise(page, size, libc::MADV_NORMAL);
            libc::mremap(page, size, size, 0);
            libc::munmap(page, size);
        }
        libc::shmat(-1, null_mut(), 0);
        libc::shmdt(null_mut());
        libc::sbrk(0);
        // Even `brk(0)` writes libc's copy of the break, which would race with `malloc` in another thread.
        if Kinds(seen.load(SeqCst)).contains(Kinds::SBRK) {
            answer_brk.store(true, SeqCst);
            libc::brk(null_mut());
            answer_brk.store(false, SeqCst);
        }
    }
    let working = Kinds(seen.load(SeqCst));

    // SAFETY: the block is freed once. It is larger than glibc's highest threshold for using `mmap`.
    unsafe {
        let block = black_box(libc::malloc(64 << 20));
        seen.store(0, SeqCst);
        black_box(libc::free as unsafe extern "C" fn(_))(block);
    }
    Coverage { working, sees_free: Kinds(seen.load(SeqCst)).contains(Kinds::UNMAPPED) }
}
