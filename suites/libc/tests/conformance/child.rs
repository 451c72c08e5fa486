//! Running part of a check in a forked child, for functions that end the process or use its standard streams.

use std::io::{Read, pipe};
use std::os::fd::AsRawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Verdict;

/// Held across a fork, and while a C stream is open: a child that calls `exit` would flush its copy of that stream.
pub(crate) fn no_other_fork() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Exit(i32),
    Signal(i32),
}

/// The exit code of a child whose body returned. Its stdio buffers are not flushed.
pub(crate) const RETURNED: End = End::Exit(RETURNED_CODE);
const RETURNED_CODE: i32 = 77;

/// How the child ended, and what it wrote to file descriptor `captured`. Its other standard output is discarded.
pub(crate) fn run(captured: i32, body: &dyn Fn()) -> (End, Vec<u8>) {
    crate::guarded::prepare();
    let _lock = no_other_fork();
    let ((mut reader, writer), (_unread, discard)) = (pipe().unwrap(), pipe().unwrap());
    // SAFETY: the child uses only the allocator and stdio, which the C library makes safe across a fork, and it
    // never returns into libtest.
    let child = unsafe {
        let child = libc::fork();
        if child == 0 {
            for stream in [libc::STDOUT_FILENO, libc::STDERR_FILENO] {
                libc::dup2(if stream == captured { writer.as_raw_fd() } else { discard.as_raw_fd() }, stream);
            }
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::_exit(if catch_unwind(AssertUnwindSafe(body)).is_ok() { RETURNED_CODE } else { 101 });
        }
        child
    };
    assert!(child > 0, "cannot fork: {}", std::io::Error::last_os_error());
    drop(writer);
    let (mut output, mut status) = (Vec::new(), 0);
    reader.read_to_end(&mut output).unwrap();
    // SAFETY: `status` is a valid place to write.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    let end = if libc::WIFSIGNALED(status) {
        End::Signal(libc::WTERMSIG(status))
    } else {
        End::Exit(libc::WEXITSTATUS(status))
    };
    (end, output)
}

/// Runs a whole check in a child, which has no other threads and may crash.
pub(crate) fn verdict(check: &dyn Fn() -> Verdict) -> Verdict {
    let (end, failure) = run(libc::STDOUT_FILENO, &|| check().unwrap_or_else(|failure| say(&failure)));
    same!(end, RETURNED, "the child's end");
    if failure.is_empty() { Ok(()) } else { Err(String::from_utf8_lossy(&failure).into()) }
}

/// Writes to standard output, past every buffer.
pub(crate) fn say(text: &str) {
    // SAFETY: the pointer and length are those of a string.
    unsafe { libc::write(libc::STDOUT_FILENO, text.as_ptr().cast(), text.len()) };
}
