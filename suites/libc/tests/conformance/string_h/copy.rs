//! Copying, joining and duplicating strings. Each destination has exactly the room that the standard asks for.

use std::cell::RefCell;

use crate::guarded::{Arena, Buffer, Case, FILLER, blank, sweep, text, zeros};
use crate::{Callee, Verdict};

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
fn with_limits(case: Case, arena: Arena, check: &dyn Fn(Buffer, usize)) {
    let source = text(case.length);
    check(arena.string(case.b, source), case.length + 1 + case.extra * 3);
    check(arena.put(case.b, &[source], !FILLER), case.length);
}

/// `limit`, or now and then the greatest that there is, if it lies beyond the string anyway.
fn widened(case: Case, limit: usize) -> u64 {
    if limit > case.length && case.extra.is_multiple_of(4) { u64::MAX } else { limit as u64 }
}

/// What the destination already holds.
fn prefix(case: Case) -> &'static [u8] {
    text(if case.extra < 8 { 0 } else { case.extra * 2 - 15 })
}

pub(crate) fn whole(function: Callee, returns: Returns) -> Verdict {
    sweep(function, &|case, a, b| {
        let source = text(case.length);
        let (to, from) = (a.blank(case.a, case.length + 1), b.put(case.b, &[source, &[0]], !FILLER));
        function.call([to.start, from.start]).points(&to, returns.index(case.length), "the result");
        to.holds(&[source, &[0]]);
    })
}

pub(crate) fn padded(function: Callee, returns: Returns) -> Verdict {
    sweep(function, &|case, a, b| {
        with_limits(case, b, &|from, limit| {
            let to = a.blank(case.a, limit);
            let copied = function.call([to.start, from.start, limit as u64]);
            copied.points(&to, returns.index(case.length), format_args!("the result for a limit of {limit}"));
            to.holds(&[text(case.length), zeros(limit - case.length)]);
        })
    })
}

pub(crate) fn strcat(function: Callee) -> Verdict {
    sweep(function, &|case, a, b| {
        let source = text(case.length);
        let (to, from) = (a.put(case.a, &[prefix(case), &[0], blank(case.length)], FILLER), b.string(case.b, source));
        function.call([to.start, from.start]).points(&to, Some(0), "the result");
        to.holds(&[prefix(case), source, &[0]]);
    })
}

pub(crate) fn strncat(function: Callee) -> Verdict {
    sweep(function, &|case, a, b| {
        with_limits(case, b, &|from, limit| {
            let to = a.put(case.a, &[prefix(case), &[0], blank(case.length)], FILLER);
            function.call([to.start, from.start, widened(case, limit)]).points(&to, Some(0), "the result");
            to.holds(&[prefix(case), text(case.length), &[0]]);
        })
    })
}

/// Room for the whole string and more, for all but its last byte, and for some of it or none.
fn rooms(case: Case) -> [usize; 3] {
    [case.length + 1 + case.extra % 3, case.length, case.spot.unwrap_or(0)]
}

pub(crate) fn strlcpy(function: Callee) -> Verdict {
    sweep(function, &|case, a, b| {
        let source = text(case.length);
        let from = b.string(case.b, source);
        for room in rooms(case) {
            let to = a.blank(case.a, room);
            let copied = function.call([to.start, from.start, room as u64]);
            copied.gives(case.length as i64, format_args!("the result for a size of {room}"));
            match room.checked_sub(1).map(|most| most.min(case.length)) {
                Some(kept) => to.holds(&[&source[..kept], &[0], blank(room - kept - 1)]),
                None => to.holds(&[]),
            }
        }
    })
}

pub(crate) fn strlcat(function: Callee) -> Verdict {
    sweep(function, &|case, a, b| {
        let (prefix, source) = (prefix(case), text(case.length));
        let from = b.string(case.b, source);
        // With no room at all, the destination has no terminator and must be left alone.
        for room in rooms(case) {
            let spare = room.saturating_sub(1);
            let to = a.put(case.a, &[prefix, zeros(room.min(1)), blank(spare)], FILLER);
            let joined = function.call([to.start, from.start, (prefix.len() + room) as u64]);
            joined.gives(
                (prefix.len() + case.length) as i64,
                format_args!("the result with {room} bytes after the prefix"),
            );
            let kept = spare.min(case.length);
            to.holds(&[prefix, &source[..kept], zeros(room.min(1)), blank(spare - kept)]);
        }
    })
}

/// Has the function copy a source, with a limit.
type Duplicate<'a> = &'a dyn Fn(Buffer, u64);

/// Every copy is made before any is looked at, so one that shares memory with its source, or with another, differs by then.
fn duplicates(function: Callee, sources: &dyn Fn(Case, Arena, Duplicate)) -> Verdict {
    let copies = RefCell::new(Vec::new());
    sweep(function, &|case, a, _| {
        sources(case, a, &|from, limit| copies.borrow_mut().push((case, function.call([from.start, limit]))))
    })?;
    let (trial, holds_string, free) = (function.trial, function.beside("holds_string")?, function.beside("free"));
    let usable_size = function.beside("malloc_usable_size");
    for (case, copy) in copies.take() {
        trial.subject.note(format!("{case:?}"));
        let (copy, expected) = (copy.reply()?.value, function.arenas()[0].string(case.a, text(case.length)));
        ensure!(copy != expected.start, "the result is not new memory, in {case:?}");
        holds_string.call([copy, expected.start, case.length as u64]).is(true, "whether the result is a copy");
        if let Ok(usable_size) = &usable_size {
            let room = usable_size.call([copy]).reply()?.value;
            ensure!(room > case.length as u64, "the result has room for {room} bytes, in {case:?}");
        }
        free.iter().for_each(|free| _ = free.call([copy]));
    }
    Ok(())
}

pub(crate) fn strdup(function: Callee) -> Verdict {
    duplicates(function, &|case, arena, duplicate| duplicate(arena.string(case.a, text(case.length)), 0))
}

pub(crate) fn strndup(function: Callee) -> Verdict {
    duplicates(function, &|case, arena, duplicate| {
        with_limits(case, arena, &|from, limit| duplicate(from, widened(case, limit)))
    })
}
