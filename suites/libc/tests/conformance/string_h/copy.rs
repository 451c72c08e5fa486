//! Copying, joining and duplicating strings. Each destination has exactly the room that the standard asks for.

use std::ffi::CStr;

use crate::Verdict;
use crate::guarded::{Arena, Buffer, Case, FILLER, blank, sweep, text, zeros};

type Whole = unsafe extern "C" fn(*mut u8, *const u8) -> *mut u8;
pub(crate) type Bounded<R = *mut u8> = unsafe extern "C" fn(*mut u8, *const u8, usize) -> R;

/// Which end of what it copied a function returns.
#[derive(Clone, Copy)]
pub(crate) enum Returns {
    Start,
    End,
}

impl Returns {
    pub(super) fn index(self, copied: usize) -> Option<usize> {
        Some(match self {
            Self::Start => 0,
            Self::End => copied,
        })
    }
}

/// Calls `check` with a source of the case's length and a limit: one beyond the string, and one that cuts it short.
/// In the second the source has no terminator, as the `n` functions allow.
fn with_limits(case: Case, arena: &mut Arena, check: &mut dyn FnMut(Buffer, usize) -> Verdict) -> Verdict {
    let source = text(case.length);
    check(arena.string(case.b, source), case.length + 1 + case.extra * 3)?;
    check(arena.put(case.b, &[source], !FILLER), case.length)
}

/// What the destination already holds.
fn prefix(case: Case) -> &'static [u8] {
    text(if case.extra < 8 { 0 } else { case.extra * 2 - 15 })
}

pub(crate) fn whole(function: Whole, returns: Returns) -> Verdict {
    sweep(&|case, a, b| {
        let source = text(case.length);
        let (to, from) = (a.blank(case.a, case.length + 1), b.put(case.b, &[source, &[0]], !FILLER));
        // SAFETY: the destination has room for the string.
        same!(to.index(unsafe { function(to.start, from.start) }), returns.index(case.length), "the result");
        to.holds(&[source, &[0]])
    })
}

pub(crate) fn padded(function: Bounded, returns: Returns) -> Verdict {
    sweep(&|case, a, b| {
        with_limits(case, b, &mut |from, limit| {
            let to = a.blank(case.a, limit);
            // SAFETY: the destination has `limit` bytes, and the source a terminator or that many.
            let result = unsafe { function(to.start, from.start, limit) };
            same!(to.index(result), returns.index(case.length), "the result for a limit of {limit}");
            to.holds(&[text(case.length), zeros(limit - case.length)])
        })
    })
}

pub(crate) fn strcat(function: Whole) -> Verdict {
    sweep(&|case, a, b| {
        let source = text(case.length);
        let (to, from) = (a.put(case.a, &[prefix(case), &[0], blank(case.length)], FILLER), b.string(case.b, source));
        // SAFETY: the destination has room for both strings.
        same!(to.index(unsafe { function(to.start, from.start) }), Some(0), "the result");
        to.holds(&[prefix(case), source, &[0]])
    })
}

pub(crate) fn strncat(function: Bounded) -> Verdict {
    sweep(&|case, a, b| {
        with_limits(case, b, &mut |from, limit| {
            let limit = if limit > case.length && case.extra % 4 == 0 { usize::MAX } else { limit };
            let to = a.put(case.a, &[prefix(case), &[0], blank(case.length)], FILLER);
            // SAFETY: the destination has room for both strings, and the source a terminator or `limit` bytes.
            same!(to.index(unsafe { function(to.start, from.start, limit) }), Some(0), "the result");
            to.holds(&[prefix(case), text(case.length), &[0]])
        })
    })
}

/// Room for the whole string and more, for all but its last byte, and for some of it or none.
fn rooms(case: Case) -> [usize; 3] {
    [case.length + 1 + case.extra % 3, case.length, case.spot.unwrap_or(0)]
}

pub(crate) fn strlcpy(function: Bounded<usize>) -> Verdict {
    sweep(&|case, a, b| {
        let source = text(case.length);
        let from = b.string(case.b, source);
        rooms(case).into_iter().try_for_each(|room| {
            let to = a.blank(case.a, room);
            // SAFETY: the destination has `room` bytes.
            same!(unsafe { function(to.start, from.start, room) }, case.length, "the result for a size of {room}");
            match room.checked_sub(1).map(|most| most.min(case.length)) {
                Some(kept) => to.holds(&[&source[..kept], &[0], blank(room - kept - 1)]),
                None => to.holds(&[]),
            }
        })
    })
}

pub(crate) fn strlcat(function: Bounded<usize>) -> Verdict {
    sweep(&|case, a, b| {
        let (prefix, source) = (prefix(case), text(case.length));
        let from = b.string(case.b, source);
        // With no room at all, the destination has no terminator and must be left alone.
        rooms(case).into_iter().try_for_each(|room| {
            let spare = room.saturating_sub(1);
            let to = a.put(case.a, &[prefix, zeros(room.min(1)), blank(spare)], FILLER);
            // SAFETY: the destination has this size.
            let result = unsafe { function(to.start, from.start, prefix.len() + room) };
            same!(result, prefix.len() + case.length, "the result with {room} bytes after the prefix");
            let kept = spare.min(case.length);
            to.holds(&[prefix, &source[..kept], zeros(room.min(1)), blank(spare - kept)])
        })
    })
}

/// # Safety
///
/// `copy` must be null or a string that `free` takes.
unsafe fn is_a_copy(copy: *mut u8, original: &Buffer, expected: &[u8]) -> Verdict {
    ensure!(!copy.is_null() && copy != original.start, "the result is not new memory");
    // SAFETY: the caller vouches for the string, which is not used after it is freed.
    unsafe {
        ensure!(CStr::from_ptr(copy.cast()).to_bytes().iter().eq(expected), "the copy differs");
        libc::free(copy.cast());
    }
    Ok(())
}

pub(crate) fn strdup(function: unsafe extern "C" fn(*const u8) -> *mut u8) -> Verdict {
    sweep(&|case, a, _| {
        let from = a.string(case.a, text(case.length));
        // SAFETY: the source is a string, and the result is ours to free.
        unsafe { is_a_copy(function(from.start), &from, text(case.length)) }
    })
}

pub(crate) fn strndup(function: unsafe extern "C" fn(*const u8, usize) -> *mut u8) -> Verdict {
    sweep(&|case, _, b| {
        with_limits(case, b, &mut |from, limit| {
            let limit = if limit > case.length && case.extra % 4 == 0 { usize::MAX } else { limit };
            // SAFETY: the source has a terminator or `limit` bytes, and the result is ours to free.
            unsafe { is_a_copy(function(from.start, limit), &from, text(case.length)) }
        })
    })
}
