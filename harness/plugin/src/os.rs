//! The host's calls that the standard library does not wrap.

use std::cell::Cell;
use std::ffi::{c_int, c_long};
use std::sync::{Mutex, MutexGuard, PoisonError};

const PR_GET_NAME: c_int = 16;
const CLOCK_MONOTONIC: c_int = 1;

extern "C" {
    fn prctl(option: c_int, ...) -> c_int;
    fn clock_gettime(clock: c_int, time: *mut [c_long; 2]) -> c_int;
    fn pthread_atfork(before: extern "C" fn(), parent: extern "C" fn(), child: extern "C" fn()) -> c_int;
}

/// A thread's name as Linux keeps it, filled up with zeros.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ThreadName([u8; 16]);

impl ThreadName {
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').into()
    }
}

thread_local! {
    static NAME: Cell<Option<ThreadName>> = const { Cell::new(None) };
}

/// The name of this thread, which is the one that the guest gave it.
pub(crate) fn thread_name() -> ThreadName {
    NAME.get().unwrap_or_else(|| {
        let mut name = ThreadName([0; 16]);
        // SAFETY: the kernel writes at most 16 bytes.
        unsafe { prctl(PR_GET_NAME, name.0.as_mut_ptr()) };
        NAME.set(Some(name));
        name
    })
}

/// Makes [`thread_name`] ask again.
pub(crate) fn forget_thread_name() {
    NAME.set(None);
}

/// Nanoseconds on a clock that all processes share.
pub(crate) fn monotonic_time() -> u64 {
    let mut time = [0; 2];
    // SAFETY: a timespec is two longs on a 64-bit host.
    unsafe { clock_gettime(CLOCK_MONOTONIC, &mut time) };
    time[0] as u64 * 1_000_000_000 + time[1] as u64
}

/// Has the functions called around every `fork`.
pub(crate) fn around_fork(before: extern "C" fn(), parent: extern "C" fn(), child: extern "C" fn()) {
    // SAFETY: the plugin is never unloaded, so the functions stay.
    unsafe { pthread_atfork(before, parent, child) };
}

/// Takes a lock. None is ever poisoned, since a panic in a callback ends the process.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
