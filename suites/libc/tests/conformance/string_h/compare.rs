//! Comparisons. Only the sign of a result is judged. The two buffers' margins differ, so looking past them shows.

use std::ffi::c_int;

use everyarch_support::fact;

use crate::Verdict;
use crate::guarded::{Buffer, Case, FILLER, data, sweep, text};

pub(crate) type Bounded = unsafe extern "C" fn(*const u8, *const u8, usize) -> c_int;

/// Makes `a` the lesser at `spot`, though not as a signed char, and the greater at the next byte, which a routine
/// that compares whole words in the wrong byte order takes first.
fn make_lesser(a: &Buffer, b: &Buffer, spot: usize, case: Case) {
    let (lesser, greater) = [(0x7f, 0x80), (0x01, 0xff), (0x41, 0x42), (0xfe, 0xff)][case.extra % 4];
    a.set(spot, lesser);
    b.set(spot, greater);
    if spot + 1 < case.length {
        a.set(spot + 1, 0xf0);
        b.set(spot + 1, 0x10);
    }
}

/// `sign` reduces a result to what the function promises about it.
fn bytes(function: Bounded, sign: fn(c_int) -> c_int) -> Verdict {
    sweep(&|case, a, b| {
        let (a, b) = (a.put(case.a, &[data(case.length)], FILLER), b.put(case.b, &[data(case.length)], !FILLER));
        // SAFETY: both buffers have this length.
        let compare = |a: &Buffer, b: &Buffer| sign(unsafe { function(a.start, b.start, case.length) });
        same!(compare(&a, &b), 0, "equal bytes");
        if let Some(spot) = case.spot {
            make_lesser(&a, &b, spot, case);
            same!([compare(&a, &b), compare(&b, &a)], [sign(-1), sign(1)], "a difference, both ways round");
        }
        Ok(())
    })
}

pub(crate) fn bcmp(function: Bounded) -> Verdict {
    bytes(function, |result| (result != 0).into())
}

pub(crate) fn memcmp(function: Bounded) -> Verdict {
    bytes(function, c_int::signum)?;
    // SAFETY: each string has a byte.
    fact("result_for_a_and_z", unsafe { function(b"a".as_ptr(), b"z".as_ptr(), 1) });
    Ok(())
}

/// The comparison is given a limit past the terminators, which it may ignore.
fn strings(function: &dyn Fn(&Buffer, &Buffer, usize) -> c_int) -> Verdict {
    sweep(&|case, a, b| {
        let (a, b) = (a.string(case.a, text(case.length)), b.put(case.b, &[text(case.length), &[0]], !FILLER));
        let limit = [case.length + 1, case.length + case.extra + 1, usize::MAX][case.extra % 3];
        let both_ways = || [function(&a, &b, limit).signum(), function(&b, &a, limit).signum()];
        same!(both_ways(), [0, 0], "equal strings");
        if let Some(spot) = case.spot {
            make_lesser(&a, &b, spot, case);
            same!(both_ways(), [-1, 1], "a difference");
            a.set(spot, 0);
            same!(both_ways(), [-1, 1], "a prefix");
            b.set(spot, 0);
            same!(both_ways(), [0, 0], "a difference after the terminators");
        }
        Ok(())
    })
}

pub(crate) fn strcmp(function: unsafe extern "C" fn(*const u8, *const u8) -> c_int) -> Verdict {
    // SAFETY: both buffers are strings.
    strings(&|a, b, _| unsafe { function(a.start, b.start) })
}

pub(crate) fn strncmp(function: Bounded) -> Verdict {
    // SAFETY: both buffers are strings.
    strings(&|a, b, limit| unsafe { function(a.start, b.start, limit) })?;
    sweep(&|case, a, b| {
        let (a, b) = (a.put(case.a, &[text(case.length)], FILLER), b.put(case.b, &[text(case.length)], !FILLER));
        // SAFETY: neither has a terminator, but no limit is past their length.
        let compare = |limit| unsafe { function(a.start, b.start, limit) }.signum();
        same!(compare(case.length), 0, "equal arrays");
        if let Some(spot) = case.spot {
            make_lesser(&a, &b, spot, case);
            same!([compare(spot), compare(spot + 1)], [0, -1], "limits on each side of a difference");
        }
        Ok(())
    })
}
