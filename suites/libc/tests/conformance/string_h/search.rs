//! Lengths and searches. The margins hold what is sought, so a routine that looks outside its buffer finds it.

use crate::guarded::{Buffer, Case, FILLER, NEEDLE, Place, data, sweep, text};
use crate::trial::Call;
use crate::{Callee, Verdict};

/// Says which of two matches a function finds.
type Pick = fn(usize, usize) -> usize;

/// Only the low byte counts, so a signed char that was widened must find the same.
fn needle(case: Case) -> u64 {
    (i64::from(NEEDLE) + [0, -256, 0x300][case.extra % 3]) as u64
}

/// Searches with no needle, with one, and with two.
fn find<'a>(buffer: &Buffer, case: Case, pick: Pick, search: &dyn Fn() -> Call<'a>) {
    search().points(buffer, None, "no match");
    if let Some(spot) = case.spot {
        buffer.set(spot, NEEDLE);
        search().points(buffer, Some(spot), "one match");
        let other = (spot + case.extra + 1) % case.length;
        buffer.set(other, NEEDLE);
        search().points(buffer, Some(pick(spot, other)), format_args!("a second match at {other}"));
    }
}

pub(crate) fn strlen(function: Callee) -> Verdict {
    sweep(function, &|case, a, _| {
        let string = a.put(case.a, &[text(case.length), &[0]], [0, FILLER][case.extra % 2]);
        function.call([string.start]).gives(case.length as i64, "the length");
    })
}

pub(crate) fn strnlen(function: Callee) -> Verdict {
    sweep(function, &|case, a, b| {
        let (string, array) =
            (a.put(case.a, &[text(case.length), &[0]], 0), b.put(case.b, &[text(case.length)], FILLER));
        let (length, extra) = (case.length as u64, case.extra as u64);
        for limit in [case.spot.unwrap_or(0) as u64, length + extra, u64::MAX - extra] {
            function.call([string.start, limit]).gives(limit.min(length) as i64, format_args!("a limit of {limit}"));
        }
        function.call([array.start, length]).gives(length as i64, "no terminator");
    })
}

fn in_bytes(function: Callee, pick: Pick) -> Verdict {
    sweep(function, &|case, a, _| {
        let buffer = a.put(case.a, &[data(case.length)], NEEDLE);
        let search = |byte| function.call([buffer.start, byte, case.length as u64]);
        let zeros = (0..case.length).filter(|&index| data(case.length)[index] == 0);
        search(0).points(&buffer, zeros.reduce(pick), "a search for zero");
        find(&buffer, case, pick, &|| search(needle(case)));
    })
}

pub(crate) fn memchr(function: Callee) -> Verdict {
    in_bytes(function, usize::min)?;
    sweep(function, &|case, a, _| {
        let buffer = a.put(case.a, &[data(case.length), &[NEEDLE]], FILLER);
        // C11 says that the search stops at the first match, so the limit may be past the buffer.
        let limit = [(case.length + 1 + case.extra) as u64, u64::MAX][case.extra % 2];
        let found = function.call([buffer.start, needle(case), limit]);
        found.points(&buffer, Some(case.length), format_args!("a limit of {limit}"));
    })
}

pub(crate) fn memrchr(function: Callee) -> Verdict {
    in_bytes(function, usize::max)
}

pub(crate) fn character(function: Callee, pick: Pick) -> Verdict {
    sweep(function, &|case, a, _| {
        let string = a.put(case.a, &[text(case.length), &[0]], [NEEDLE, NEEDLE, 0][case.extra / 4 % 3]);
        let search = |byte| function.call([string.start, byte]);
        search(0).points(&string, Some(case.length), "a search for the terminator");
        find(&string, case, pick, &|| search(needle(case)));
    })
}

/// How a function tells where a prefix ends.
#[derive(Clone, Copy, PartialEq)]
enum Tells {
    Length,
    /// It is null for the whole string.
    Pointer,
}

/// The prefix whose bytes are all in a set, or all outside it. Sets of up to 16 bytes have vector paths.
fn span(function: Callee, in_set: bool, tells: Tells) -> Verdict {
    const SIZES: [usize; 8] = [0, 1, 2, 3, 15, 16, 17, 40];
    // Seven is odd, so these are all different, and none of the first 200 is zero.
    let bytes: Vec<u8> = (1..=200u8).map(|index| index.wrapping_mul(7)).collect();
    let strings = SIZES.map(|size| {
        let alphabet = if in_set { &bytes[..size] } else { &bytes[size..] };
        Vec::from_iter(
            text(9000).iter().filter_map(|&byte| alphabet.get(usize::from(byte) % alphabet.len().max(1)).copied()),
        )
    });
    sweep(function, &|case, a, b| {
        let (size, string) = (SIZES[case.extra % 8], &strings[case.extra % 8]);
        let (members, others) = bytes.split_at(size);
        let stoppers = if in_set { others } else { members };
        let stopper = stoppers.get(case.length % stoppers.len().max(1)).copied();
        let length = case.length.min(string.len());

        let set = b.put(case.b, &[members, &[0]], others[0]);
        let string = a.put(case.a, &[&string[..length], &[0]], stopper.unwrap_or(FILLER));
        let ends_at = |end: usize, what: &str| {
            let (call, what) = (function.call([string.start, set.start]), format!("{what}, with a set of {size}"));
            match tells {
                Tells::Length => call.gives(end as i64, what),
                Tells::Pointer => call.points(&string, (end < length).then_some(end), what),
            }
        };
        ends_at(length, "the whole string");
        if let (Some(spot), Some(stopper)) = (case.spot.filter(|&spot| spot < length), stopper) {
            string.set(spot, stopper);
            ends_at(spot, "a prefix");
        }
    })
}

pub(crate) fn strspn(function: Callee) -> Verdict {
    span(function, true, Tells::Length)
}

pub(crate) fn strcspn(function: Callee) -> Verdict {
    span(function, false, Tells::Length)
}

pub(crate) fn strpbrk(function: Callee) -> Verdict {
    span(function, false, Tells::Pointer)
}

pub(crate) fn strstr(function: Callee) -> Verdict {
    let check = |haystack: Buffer, needle: Buffer, texts: [&[u8]; 2]| {
        let fits = 0..(texts[0].len() + 1).saturating_sub(texts[1].len());
        let expected = fits.into_iter().find(|&start| texts[0][start..].starts_with(texts[1]));
        let found = function.call([haystack.start, needle.start]);
        found.points(&haystack, expected, format_args!("the needle {}", texts[1].escape_ascii()));
    };
    // The needle is the haystack's tail, and then that with one byte more, which only the margin has.
    sweep(function, &|case, a, b| {
        let haystack = text(case.length);
        let size = [0, 1, 2, 3, 4, 9, 17, 33, 65, 257, 300][case.extra % 11].min(case.length);
        let tail = &haystack[case.length - size..];
        check(a.string(case.a, haystack), b.string(case.b, tail), [haystack, tail]);
        let longer = [tail, &[FILLER]].concat();
        check(a.string(case.a, haystack), b.string(case.b, &longer), [haystack, &longer]);
    })?;
    // Two letters give the overlapping and periodic near misses on which skipping algorithms go wrong.
    let (mut random, [a, b]) = (fastrand::Rng::with_seed(4), function.arenas());
    for round in 0..1500 {
        let mut word = |most| {
            Vec::from_iter(
                (0..random.usize(..most)).map(|_| if random.u8(..2 + round as u8 % 5) == 0 { 0xb2 } else { b'a' }),
            )
        };
        let (haystack, needle) = (word(100), word(14));
        function.trial.subject.note(haystack.escape_ascii().to_string());
        check(a.string(Place::End(0), &haystack), b.string(Place::End(0), &needle), [&haystack, &needle]);
    }
    Ok(())
}
