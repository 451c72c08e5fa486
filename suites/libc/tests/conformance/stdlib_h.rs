//! Numbers, and the two ways of ending a process.

use std::ffi::{c_int, c_long, c_longlong, c_ulong, c_ulonglong};

use everyarch_support::fact;

use crate::child::{self, End, say};
use crate::{Verdict, floats, integers};

rows! {
    abort => aborting,
    abs => integers::abs::<c_int>,
    atof => floats::atof,
    atoi => integers::ato::<c_int>,
    atol => integers::ato::<c_long>,
    atoll => integers::ato::<c_longlong>,
    div => integers::div::<c_int>,
    exit => exiting,
    labs => integers::abs::<c_long>,
    ldiv => integers::div::<c_long>,
    llabs => integers::abs::<c_longlong>,
    lldiv => integers::div::<c_longlong>,
    strtod => floats::strtod,
    strtof => floats::strtof,
    strtol => integers::strto::<c_long>,
    strtold => floats::strtold,
    strtoll => integers::strto::<c_longlong>,
    strtoul => integers::strto::<c_ulong>,
    strtoull => integers::strto::<c_ulonglong>,
}

/// Registers two exit handlers, and leaves `!` in a stream's buffer.
fn leave_work_for_exit() {
    extern "C" fn first() {
        say("first ");
    }
    extern "C" fn second() {
        say("second ");
    }
    // SAFETY: the handlers only write. The descriptor is a pipe, so the stream is fully buffered.
    unsafe {
        libc::atexit(first);
        libc::atexit(second);
        libc::fputc(b'!'.into(), libc::fdopen(libc::STDOUT_FILENO, c"w".as_ptr()));
    }
}

pub(crate) fn exiting(function: unsafe extern "C" fn(c_int)) -> Verdict {
    for (status, seen) in [(0, 0), (3, 3), (0x1ff, 0xff)] {
        let (end, output) = child::run(libc::STDOUT_FILENO, &|| {
            leave_work_for_exit();
            // SAFETY: the child has one thread.
            unsafe { function(status) };
        });
        same!(end, End::Exit(seen), "a status of {status}");
        same!(String::from_utf8_lossy(&output), "second first !", "the handlers in reverse, and then the flush");
    }
    Ok(())
}

pub(crate) fn aborting(function: unsafe extern "C" fn()) -> Verdict {
    extern "C" fn handler(_: c_int) {
        say("handled");
    }
    let handled = handler as *const () as libc::sighandler_t;
    let mut flushed = false;
    for (what, action, mask, expected) in [
        ("as usual", libc::SIG_DFL, libc::SIG_UNBLOCK, ""),
        ("ignored", libc::SIG_IGN, libc::SIG_UNBLOCK, ""),
        ("blocked", libc::SIG_DFL, libc::SIG_BLOCK, ""),
        ("caught by a handler that returns", handled, libc::SIG_UNBLOCK, "handled"),
    ] {
        let (end, output) = child::run(libc::STDOUT_FILENO, &|| {
            leave_work_for_exit();
            // SAFETY: the child has one thread, the set is emptied before use, and the handler only writes.
            unsafe {
                let mut set = std::mem::zeroed();
                libc::sigemptyset(&mut set);
                libc::sigaddset(&mut set, libc::SIGABRT);
                libc::sigprocmask(mask, &set, std::ptr::null_mut());
                libc::signal(libc::SIGABRT, action);
                function();
            }
        });
        flushed |= output.contains(&b'!');
        same!(end, End::Signal(libc::SIGABRT), "with SIGABRT {what}");
        same!(String::from_utf8_lossy(&output).replace('!', ""), expected, "the output with SIGABRT {what}");
    }
    fact("flushes_streams", flushed);
    Ok(())
}
