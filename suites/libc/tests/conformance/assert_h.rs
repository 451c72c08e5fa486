//! A failed assertion must name its expression, file, line and function on standard error, and then abort.

use std::ffi::{c_char, c_int, c_uint};

use crate::Verdict;
use crate::child::{self, End};

rows! {
    __assert_fail => reporting,
    assert => asserting,
}

fn fails_naming(parts: [&str; 4], fail: &dyn Fn()) -> Verdict {
    let (end, output) = child::run(libc::STDERR_FILENO, fail);
    same!(end, End::Signal(libc::SIGABRT), "the end of the process");
    let message = String::from_utf8_lossy(&output);
    for part in parts {
        ensure!(message.contains(part), "{message:?} does not name {part:?}");
    }
    Ok(())
}

/// The adapter asserts that its first argument is 42, without `NDEBUG` or with it, and counts the evaluations.
fn asserting(function: unsafe extern "C" fn(c_int, c_int) -> c_int) -> Verdict {
    // SAFETY: the adapter takes any two ints. The assertion that fails is made in a child.
    let evaluations = |value, enabled: bool| unsafe { function(value, enabled.into()) };
    same!(evaluations(42, true), 1, "evaluations of a true assertion");
    same!(evaluations(0, false), 0, "evaluations under NDEBUG");
    fails_naming(["value == 42", "asserting.c", "1234", "adapt_assert"], &|| _ = evaluations(0, true))
}

pub(crate) fn reporting(
    function: unsafe extern "C" fn(*const c_char, *const c_char, c_uint, *const c_char),
) -> Verdict {
    fails_naming(["n %s > 0", "some/file.c", "98765", "some_function"], &|| {
        // SAFETY: the pointers are strings.
        unsafe { function(c"n %s > 0".as_ptr(), c"some/file.c".as_ptr(), 98765, c"some_function".as_ptr()) }
    })
}
