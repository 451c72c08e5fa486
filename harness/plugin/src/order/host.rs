//! What the memory-order checker needs from the host's kernel: futexes, shared memory and the state of threads.

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_long, c_void};
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

const SYS_FUTEX: c_long = if cfg!(target_arch = "x86_64") {
    202
} else if cfg!(target_arch = "powerpc64") {
    221
} else {
    98
};
const FUTEX_WAIT: c_long = 0;
const FUTEX_WAKE: c_long = 1;
const FUTEX_WAKE_OP_PRIVATE: c_long = 128 | 5;
const PROT_READ_WRITE: c_int = 1 | 2;
const MAP_SHARED: c_int = 1;
const ESRCH: i32 = 3;

extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
    fn mmap(at: *mut c_void, len: usize, protection: c_int, flags: c_int, fd: c_int, offset: i64) -> *mut c_void;
    fn gettid() -> c_int;
    fn kill(pid: c_int, signal: c_int) -> c_int;
}

pub(super) fn thread_id() -> u32 {
    // SAFETY: the function has no preconditions.
    unsafe { gettid() as u32 }
}

/// Sleeps while `word` holds `value`, for at most `limit`. It may also return early for no reason.
pub(super) fn wait(word: &AtomicU32, value: u32, limit: Duration) {
    let limit = [limit.as_secs() as c_long, limit.subsec_nanos().into()];
    // SAFETY: the kernel only reads the word and the limit.
    unsafe { syscall(SYS_FUTEX, word.as_ptr(), FUTEX_WAIT, c_long::from(value), limit.as_ptr()) };
}

/// Changes `word`, and wakes all that sleep on it.
pub(super) fn ring(word: &AtomicU32) {
    word.fetch_add(1, Release);
    // SAFETY: the kernel uses the address only as a key.
    unsafe { syscall(SYS_FUTEX, word.as_ptr(), FUTEX_WAKE, c_long::from(c_int::MAX)) };
}

/// Whether the aligned word at an address of the host can be written. This leaves it as it is.
pub(super) fn is_writable(address: u64) -> bool {
    // The kernel adds 0 to the word, and would wake a sleeper if the word held this unlikely number.
    const ADD_ZERO: c_long = (1 << 28) | 0x7a5;
    let unused = AtomicU32::new(0);
    // SAFETY: the kernel checks the address, and changes nothing.
    unsafe {
        syscall(SYS_FUTEX, unused.as_ptr(), FUTEX_WAKE_OP_PRIVATE, 0 as c_long, 0 as c_long, address, ADD_ZERO) >= 0
    }
}

/// What a thread of any process is doing.
#[derive(Debug, PartialEq)]
pub(super) enum State {
    Running,
    /// Or stopped.
    Asleep,
    Gone,
}

pub(super) fn state(tid: u32) -> State {
    let mut stat = [0; 64];
    let Ok(len) = File::open(format!("/proc/{tid}/task/{tid}/stat")).and_then(|mut file| file.read(&mut stat)) else {
        // The guest may have used up the descriptors, so the thread is not yet known to be gone.
        // SAFETY: signal 0 is never sent.
        let gone = unsafe { kill(tid as c_int, 0) } != 0 && io::Error::last_os_error().raw_os_error() == Some(ESRCH);
        return if gone { State::Gone } else { State::Asleep };
    };
    // The state follows the thread's name, which is in parentheses and may contain some.
    match stat[..len].iter().rposition(|&byte| byte == b')').and_then(|end| stat.get(end + 2)) {
        Some(b'R' | b'D') => State::Running,
        Some(b'Z' | b'X') => State::Gone,
        _ => State::Asleep,
    }
}

/// Maps a file as a `T` for good. A new file is filled with zeros.
///
/// # Safety
///
/// All zeros is a `T`, and the file is new or is used only as a `T`.
pub(super) unsafe fn share<T: Sync>(path: &Path) -> io::Result<&'static T> {
    let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
    match file.metadata()?.len() {
        0 => file.set_len(size_of::<T>() as u64)?,
        len if len == size_of::<T>() as u64 => {}
        _ => return Err(io::Error::other("it exists, and is not the plugin's")),
    }
    // SAFETY: a new mapping disturbs nothing. It is aligned to a page, and the caller vouches for its contents.
    unsafe {
        match mmap(null_mut(), size_of::<T>(), PROT_READ_WRITE, MAP_SHARED, file.as_raw_fd(), 0) {
            failed if failed as isize == -1 => Err(io::Error::last_os_error()),
            mapped => Ok(&*mapped.cast()),
        }
    }
}

/// A lock for short work that processes share, and that outlives a process which is killed while it holds it.
#[repr(C)]
pub(super) struct SharedLock<T> {
    /// The holder's thread id, or zero.
    owner: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only under the lock.
unsafe impl<T: Send> Sync for SharedLock<T> {}

impl<T> SharedLock<T> {
    /// Runs `work` under the lock. `tid` is the calling thread's.
    pub(super) fn with<R>(&self, tid: u32, work: impl FnOnce(&mut T) -> R) -> R {
        const SPINS: u32 = 64;
        const TRIES_PER_CHECK: u32 = 256;
        let (mut tries, mut expected) = (0, 0);
        // A waiter never sleeps, because other threads take a sleeper to be blocked in the guest's call.
        while let Err(owner) = self.owner.compare_exchange(expected, tid, Acquire, Relaxed) {
            tries += 1;
            // After `exec` this thread can have the id of one that was killed.
            let dead = owner == tid || owner != 0 && tries % TRIES_PER_CHECK == 0 && state(owner) == State::Gone;
            expected = if dead { owner } else { 0 };
            if tries < SPINS {
                std::hint::spin_loop();
            } else {
                std::thread::yield_now();
            }
        }
        // SAFETY: this thread holds the lock.
        let result = work(unsafe { &mut *self.value.get() });
        self.owner.store(0, Release);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_writable_memory_is_writable() {
        static CONSTANT: u32 = 7;
        let variable = AtomicU32::new(7);
        assert!(is_writable(variable.as_ptr() as u64));
        assert_eq!(variable.load(Relaxed), 7);
        assert!(!is_writable(&raw const CONSTANT as u64) && !is_writable(8));
    }

    #[test]
    fn a_lock_is_taken_from_a_thread_that_is_gone() {
        let gone = std::thread::spawn(thread_id).join().unwrap();
        let lock = SharedLock { owner: AtomicU32::new(gone), value: UnsafeCell::new(5) };
        assert_eq!(lock.with(thread_id(), |value| *value), 5);
        assert_eq!(state(thread_id()), State::Running);
    }
}
