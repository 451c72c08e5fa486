//! Conformance of the target's C library to C11 and POSIX, in the C locale.
//!
//! A test is named `HEADER::FUNCTION`, and is one row of the support table. Those under `self_test` judge the suite
//! instead. A check takes the function as an argument, so that `self_test` can hand it a faulty one.

/// Declares one test for each function. The check's parameter gives the function's signature.
macro_rules! rows {
    ($($function:ident => $check:expr,)+) => {$(
        #[test]
        fn $function() {
            // SAFETY: each check is written for the signature of the functions that it is listed with.
            let Some(function) = (unsafe { crate::find(stringify!($function)) }) else {
                everyarch_support::skip!("not available in this C library");
            };
            crate::judge(function, $check);
        }
    )+};
}

/// Ends a check with a failure unless two values are equal.
macro_rules! same {
    ($got:expr, $expected:expr, $($what:tt)+) => {{
        let (got, expected) = ($got, $expected);
        if got != expected {
            return Err(crate::mismatch(&got, &expected, format_args!($($what)+)));
        }
    }};
}

/// Ends a check with a failure unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($what:tt)+) => {
        if !$condition {
            return Err(format!($($what)+));
        }
    };
}

mod assert_h;
mod ctype_h;
mod inttypes_h;
mod stdio_h;
mod stdlib_h;
mod string_h;
mod time_h;

mod child;
mod errno;
mod floats;
mod guarded;
mod integers;
mod rounding;
mod self_test;

use std::fmt;

/// The error describes the first case that failed.
type Verdict = Result<(), String>;

/// # Safety
///
/// `F` must be a pointer to a function of the right signature.
unsafe fn find<F: Copy>(name: &str) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<everyarch_libc::Address>()) };
    // SAFETY: the caller vouches for the type.
    address(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
}

fn address(name: &str) -> Option<everyarch_libc::Address> {
    let entry = everyarch_libc::functions().find(|(known, _)| *known == name);
    entry.unwrap_or_else(|| panic!("build.rs does not list {name}")).1
}

fn judge<F>(function: F, check: fn(F) -> Verdict) {
    if let Err(case) = check(function) {
        panic!("{case}");
    }
}

#[cold]
fn mismatch(got: &dyn fmt::Debug, expected: &dyn fmt::Debug, what: fmt::Arguments) -> String {
    format!("{what}: got {got:?}, expected {expected:?}")
}
