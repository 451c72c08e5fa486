//! An assertion for code in which many threads or processes fail together. It uses neither std nor the heap.
//!
//! A failing thread first claims its process, and the threads that lose wait for the end. The winner then claims the
//! shared flag, if there is one. A process that loses that exits, but only once the message is out, because a
//! launcher that sees one process end kills the rest.

use core::ffi::{c_int, c_short, c_ulong, c_void};
use core::fmt::{self, Write};
use core::panic::Location;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicU32, AtomicUsize};

const FRESH: u32 = 0;
/// Between the two, a flag holds the id of the process that is writing.
const WRITTEN: u32 = u32::MAX;

/// What a shell reports for SIGABRT.
const QUIET_EXIT_CODE: c_int = 134;
const STDERR: c_int = 2;
/// `PIPE_BUF`: no other writer's output can land inside a write of this size.
const BUFFER_BYTES: usize = 4096;
const NAP_MILLISECONDS: c_int = 5;
/// A killed writer looks alive until its parent reaps it, so another process waits 30 seconds at most.
const MOST_NAPS: c_int = 30_000 / NAP_MILLISECONDS;

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    revents: c_short,
}

unsafe extern "C" {
    safe fn abort() -> !;
    safe fn _exit(code: c_int) -> !;
    safe fn getpid() -> c_int;
    safe fn pthread_self() -> usize;
    fn kill(pid: c_int, signal: c_int) -> c_int;
    fn poll(fds: *mut PollFd, count: c_ulong, milliseconds: c_int) -> c_int;
    fn write(fd: c_int, bytes: *const c_void, count: usize) -> isize;
}

/// The id of this process once a thread has claimed it. A forked child inherits its parent's, which it ignores.
static FAILING_PROCESS: AtomicU32 = AtomicU32::new(FRESH);
static FAILING_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Like `assert!`, but when many threads fail together only one message appears, and then the process aborts.
///
/// With `in FLAG` first, where `FLAG` is a [`&OnceFlag`](crate::OnceFlag) in shared memory, the same holds across
/// processes: one writes its message and aborts, and the others then exit quietly with code 134.
///
/// ```
/// use everyarch_support::{OnceFlag, assert_once};
///
/// let (sum, flag) = (6, &OnceFlag::new());
/// assert_once!(sum == 6);
/// assert_once!(in flag, sum == 6, "the sum is {sum}");
/// ```
#[macro_export]
macro_rules! assert_once {
    (in $flag:expr, $condition:expr $(,)?) => {
        $crate::assert_once!(in $flag, $condition, "{}", ::core::stringify!($condition))
    };
    (in $flag:expr, $condition:expr, $($message:tt)+) => {
        if $condition {
        } else {
            $crate::OnceFlag::fail(&$flag, ::core::format_args!($($message)+))
        }
    };
    ($($arguments:tt)+) => {
        $crate::assert_once!(in $crate::OnceFlag::new(), $($arguments)+)
    };
}

/// The word through which processes agree on who reports a failure. Four zero bytes are a fresh flag.
///
/// The processes must share a PID namespace.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct OnceFlag(AtomicU32);

impl OnceFlag {
    /// A flag on which nothing has failed.
    pub const fn new() -> Self {
        Self(AtomicU32::new(FRESH))
    }

    /// Uses a word of shared memory as a flag.
    ///
    /// # Safety
    ///
    /// The word must be aligned, writable for `'a`, zero at first, and used only as a flag.
    pub const unsafe fn from_ptr<'a>(word: *mut u32) -> &'a Self {
        // SAFETY: a flag has the layout of `u32`, and the caller vouches for the rest.
        unsafe { &*word.cast() }
    }

    /// Fails as [`assert_once!`](crate::assert_once) does. The message goes straight to file descriptor 2.
    #[cold]
    #[track_caller]
    pub fn fail(&self, message: fmt::Arguments<'_>) -> ! {
        let mut report = Report { flag: self, claimed: false, buffer: [0; BUFFER_BYTES], length: 0 };
        // If an argument's `Display` fails, what came before it is still worth showing.
        let _ = write!(report, "assertion failed at {}: {message}", Location::caller());
        report.finish()
    }

    /// Returns only in the one thread, of all processes, that is to write.
    fn claim(&self) {
        let process = getpid() as u32;
        if FAILING_PROCESS.swap(process, SeqCst) == process {
            // An argument's `Display` has failed an assertion of its own, in the thread that is already writing.
            if FAILING_THREAD.load(SeqCst) == pthread_self() {
                return;
            }
            loop {
                nap(-1);
            }
        }
        FAILING_THREAD.store(pthread_self(), SeqCst);

        for _ in 0..MOST_NAPS {
            match self.0.load(SeqCst) {
                WRITTEN => break,
                writer if writer != FRESH && is_alive(writer) => nap(NAP_MILLISECONDS),
                nobody if self.0.compare_exchange(nobody, process, SeqCst, SeqCst).is_ok() => return,
                _ => {}
            }
        }
        _exit(QUIET_EXIT_CODE)
    }
}

/// A message being formatted. Nothing is claimed until bytes must be written, so a slow `Display` holds nobody up.
struct Report<'a> {
    flag: &'a OnceFlag,
    claimed: bool,
    buffer: [u8; BUFFER_BYTES],
    length: usize,
}

impl Report<'_> {
    fn flush(&mut self) {
        if !self.claimed {
            self.flag.claim();
            self.claimed = true;
        }
        write_all(&self.buffer[..self.length]);
        self.length = 0;
    }

    fn finish(&mut self) -> ! {
        let _ = self.write_str("\n");
        self.flush();
        self.flag.0.store(WRITTEN, SeqCst);
        abort()
    }
}

/// Reached only when an argument's `Display` panics. Other threads may be waiting for this one to end the process.
impl Drop for Report<'_> {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Write for Report<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for &byte in text.as_bytes() {
            if self.length == BUFFER_BYTES {
                self.flush();
            }
            self.buffer[self.length] = byte;
            self.length += 1;
        }
        Ok(())
    }
}

/// Outlasts signals and a full non-blocking pipe, and gives up on a descriptor that keeps failing.
fn write_all(mut bytes: &[u8]) {
    const POLLOUT: c_short = 4;
    let mut failures = 0;
    while !bytes.is_empty() && failures < 1000 {
        // SAFETY: the pointer and length are those of a slice.
        let written = unsafe { write(STDERR, bytes.as_ptr().cast(), bytes.len()) };
        if written > 0 {
            (bytes, failures) = (&bytes[written as usize..], 0);
        } else {
            failures += 1;
            // SAFETY: the call gets one valid entry.
            unsafe { poll(&mut PollFd { fd: STDERR, events: POLLOUT, revents: 0 }, 1, -1) };
        }
    }
}

/// A negative time lasts until a signal.
fn nap(milliseconds: c_int) {
    // SAFETY: with no entries, `poll` only waits.
    unsafe { poll(core::ptr::null_mut(), 0, milliseconds) };
}

fn is_alive(process: u32) -> bool {
    // SAFETY: signal 0 is never delivered.
    unsafe { kill(process as c_int, 0) == 0 }
}
