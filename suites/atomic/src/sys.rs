//! The Linux calls that the standard library does not wrap.

use std::ffi::{c_int, c_long};
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::ptr::null_mut;
use std::sync::atomic::AtomicU32;

pub(crate) const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

pub(crate) fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Shared memory with no name in any file system, so the kernel frees it with its last user, however that ends.
pub(crate) fn nameless_file() -> io::Result<File> {
    // SAFETY: the label is a C string.
    let fd = check(unsafe { libc::memfd_create(c"everyarch-shmem".as_ptr(), libc::MFD_CLOEXEC) })?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(fd) })
}

/// Decides whether `fd` survives `exec`. Fails if it is not open. Async-signal-safe.
pub(crate) fn set_inherited(fd: RawFd, inherited: bool) -> io::Result<()> {
    // SAFETY: F_SETFD touches no memory.
    check(unsafe { libc::fcntl(fd, libc::F_SETFD, if inherited { 0 } else { libc::FD_CLOEXEC }) }).map(drop)
}

/// Maps fresh private memory wherever the kernel likes.
pub(crate) fn map_private(len: usize, protection: c_int) -> io::Result<*mut u8> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: without MAP_FIXED no existing mapping is disturbed.
    mapped(unsafe { libc::mmap(null_mut(), len, protection, flags, -1, 0) })
}

/// Maps part of `file` shared: over `at`, or anywhere if that is null.
///
/// # Safety
///
/// Whatever is mapped at `at` is replaced, which its users must not notice.
pub(crate) unsafe fn map_shared(
    at: *mut u8,
    len: usize,
    protection: c_int,
    file: &File,
    offset: usize,
) -> io::Result<*mut u8> {
    let flags = libc::MAP_SHARED | if at.is_null() { 0 } else { libc::MAP_FIXED };
    let offset = offset.try_into().map_err(|_| io::ErrorKind::FileTooLarge)?;
    // SAFETY: the caller vouches for the address.
    mapped(unsafe { libc::mmap(at.cast(), len, protection, flags, file.as_raw_fd(), offset) })
}

fn mapped(at: *mut libc::c_void) -> io::Result<*mut u8> {
    if at == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(at.cast()) }
}

/// # Safety
///
/// Nothing may use the range afterwards.
pub(crate) unsafe fn unmap(at: *mut u8, len: usize) {
    // SAFETY: the caller gives the range up. An empty one is refused, harmlessly.
    unsafe { libc::munmap(at.cast(), len) };
}

/// Sleeps while `word` holds `value`, until another process wakes it or a tenth of a second has passed.
pub(crate) fn futex_wait(word: &AtomicU32, value: u32) {
    // This system call takes two longs, whatever the C library's time_t is.
    let limit: [c_long; 2] = [0, 100_000_000];
    // SAFETY: the kernel only reads the word and the limit. Every error means that the caller should look again.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAIT, value, limit.as_ptr()) };
}

pub(crate) fn futex_wake_all(word: &AtomicU32) {
    // SAFETY: the kernel uses the address only as a key.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, c_int::MAX) };
}

/// Runs `work` with every signal blocked in this thread. A thread that it starts keeps them blocked.
pub(crate) fn without_signals<R>(work: impl FnOnce() -> R) -> R {
    let (mut all, mut before) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
    // SAFETY: both sets are writable, and the first is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
    }
    let result = work();
    // SAFETY: the call above filled the set.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), null_mut()) };
    result
}

/// Flushes C's streams and ends the process, without running exit handlers under the feet of other threads.
pub(crate) fn flush_and_exit(status: c_int) -> ! {
    // SAFETY: a null stream means all of them, and stdio does its own locking.
    unsafe {
        libc::fflush(null_mut());
        libc::_exit(status)
    }
}
