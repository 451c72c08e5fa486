//! Lengths and searches. The margins hold what is sought, so a routine that looks outside its buffer finds it.

use std::ffi::c_int;

use crate::Verdict;
use crate::guarded::{Arena, Buffer, Case, FILLER, NEEDLE, Place, data, sweep, text};

pub(crate) type InBytes = unsafe extern "C" fn(*const u8, c_int, usize) -> *const u8;
type WithString<R> = unsafe extern "C" fn(*const u8, *const u8) -> R;

/// Only the low byte counts, so a signed char that was widened must find the same.
fn needle(case: Case) -> c_int {
    c_int::from(NEEDLE) + [0, -256, 0x300][case.extra % 3]
}

/// Searches with no needle, with one, and with two, of which `pick` says which is found.
fn find(buffer: &Buffer, case: Case, pick: fn(usize, usize) -> usize, search: &dyn Fn() -> *const u8) -> Verdict {
    same!(buffer.index(search()), None, "no match");
    if let Some(spot) = case.spot {
        buffer.set(spot, NEEDLE);
        same!(buffer.index(search()), Some(spot), "one match");
        let other = (spot + case.extra + 1) % case.length;
        buffer.set(other, NEEDLE);
        same!(buffer.index(search()), Some(pick(spot, other)), "a second match at {other}");
    }
    Ok(())
}

pub(crate) fn strlen(function: unsafe extern "C" fn(*const u8) -> usize) -> Verdict {
    sweep(&|case, a, _| {
        let string = a.put(case.a, &[text(case.length), &[0]], [0, FILLER][case.extra % 2]);
        // SAFETY: the buffer is a string.
        same!(unsafe { function(string.start) }, case.length, "the length");
        Ok(())
    })
}

pub(crate) fn strnlen(function: unsafe extern "C" fn(*const u8, usize) -> usize) -> Verdict {
    sweep(&|case, a, b| {
        let (string, array) =
            (a.put(case.a, &[text(case.length), &[0]], 0), b.put(case.b, &[text(case.length)], FILLER));
        for limit in [case.spot.unwrap_or(0), case.length + case.extra, usize::MAX - case.extra] {
            // SAFETY: the buffer is a string.
            same!(unsafe { function(string.start, limit) }, limit.min(case.length), "a limit of {limit}");
        }
        // SAFETY: the array has this length.
        same!(unsafe { function(array.start, case.length) }, case.length, "no terminator");
        Ok(())
    })
}

fn in_bytes(function: InBytes, pick: fn(usize, usize) -> usize) -> Verdict {
    sweep(&|case, a, _| {
        let buffer = a.put(case.a, &[data(case.length)], NEEDLE);
        // SAFETY: the buffer has this length.
        let search = |byte| unsafe { function(buffer.start, byte, case.length) };
        let zeros = (0..case.length).filter(|&index| data(case.length)[index] == 0);
        same!(buffer.index(search(0)), zeros.reduce(pick), "a search for zero");
        find(&buffer, case, pick, &|| search(needle(case)))
    })
}

pub(crate) fn memchr(function: InBytes) -> Verdict {
    in_bytes(function, usize::min)?;
    sweep(&|case, a, _| {
        let buffer = a.put(case.a, &[data(case.length), &[NEEDLE]], FILLER);
        let limit = [case.length + 1 + case.extra, usize::MAX][case.extra % 2];
        // SAFETY: C11 says that the search stops at the first match, so the limit may be past the buffer.
        let found = unsafe { function(buffer.start, needle(case), limit) };
        same!(buffer.index(found), Some(case.length), "a limit of {limit}");
        Ok(())
    })
}

pub(crate) fn memrchr(function: InBytes) -> Verdict {
    in_bytes(function, usize::max)
}

pub(crate) fn character(
    function: unsafe extern "C" fn(*const u8, c_int) -> *const u8,
    pick: fn(usize, usize) -> usize,
) -> Verdict {
    sweep(&|case, a, _| {
        let string = a.put(case.a, &[text(case.length), &[0]], [NEEDLE, NEEDLE, 0][case.extra / 4 % 3]);
        // SAFETY: the buffer is a string.
        let search = |byte| unsafe { function(string.start, byte) };
        same!(string.index(search(0)), Some(case.length), "a search for the terminator");
        find(&string, case, pick, &|| search(needle(case)))
    })
}

/// The length of the prefix whose bytes are all in a set, or all outside it. Sets of up to 16 bytes have vector paths.
fn span(in_set: bool, function: &dyn Fn(&Buffer, &Buffer) -> Option<usize>, whole_is_none: bool) -> Verdict {
    const SIZES: [usize; 8] = [0, 1, 2, 3, 15, 16, 17, 40];
    // Seven is odd, so these are all different, and none of the first 200 is zero.
    let bytes: Vec<u8> = (1..=200u8).map(|index| index.wrapping_mul(7)).collect();
    let strings = SIZES.map(|size| {
        let alphabet = if in_set { &bytes[..size] } else { &bytes[size..] };
        Vec::from_iter(
            text(9000).iter().filter_map(|&byte| alphabet.get(usize::from(byte) % alphabet.len().max(1)).copied()),
        )
    });
    sweep(&|case, a, b| {
        let (size, string) = (SIZES[case.extra % 8], &strings[case.extra % 8]);
        let (members, others) = bytes.split_at(size);
        let stoppers = if in_set { others } else { members };
        let stopper = stoppers.get(case.length % stoppers.len().max(1)).copied();
        let length = case.length.min(string.len());

        let set = b.put(case.b, &[members, &[0]], others[0]);
        let string = a.put(case.a, &[&string[..length], &[0]], stopper.unwrap_or(FILLER));
        same!(function(&string, &set), (!whole_is_none).then_some(length), "the whole string, with a set of {size}");
        if let (Some(spot), Some(stopper)) = (case.spot.filter(|&spot| spot < length), stopper) {
            string.set(spot, stopper);
            same!(function(&string, &set), Some(spot), "a prefix, with a set of {size}");
        }
        Ok(())
    })
}

pub(crate) fn strspn(function: WithString<usize>) -> Verdict {
    // SAFETY: both buffers are strings.
    span(true, &|string, set| Some(unsafe { function(string.start, set.start) }), false)
}

pub(crate) fn strcspn(function: WithString<usize>) -> Verdict {
    // SAFETY: both buffers are strings.
    span(false, &|string, set| Some(unsafe { function(string.start, set.start) }), false)
}

pub(crate) fn strpbrk(function: WithString<*const u8>) -> Verdict {
    // SAFETY: both buffers are strings.
    span(false, &|string, set| string.index(unsafe { function(string.start, set.start) }), true)
}

pub(crate) fn strstr(function: WithString<*const u8>) -> Verdict {
    let check = |haystack: Buffer, needle: Buffer, texts: [&[u8]; 2]| {
        let fits = 0..(texts[0].len() + 1).saturating_sub(texts[1].len());
        let expected = fits.into_iter().find(|&start| texts[0][start..].iter().zip(texts[1]).all(|(a, b)| a == b));
        // SAFETY: both buffers are strings.
        let found = unsafe { function(haystack.start, needle.start) };
        same!(haystack.index(found), expected, "the needle {:02x?}", texts[1]);
        Ok(())
    };
    // The needle is the haystack's tail, and then that with one byte more, which only the margin has.
    sweep(&|case, a, b| {
        let haystack = text(case.length);
        let size = [0, 1, 2, 3, 4, 9, 17, 33, 65, 257, 300][case.extra % 11].min(case.length);
        let tail = &haystack[case.length - size..];
        check(a.string(case.a, haystack), b.string(case.b, tail), [haystack, tail])?;
        let longer = [tail, &[FILLER]].concat();
        check(a.string(case.a, haystack), b.string(case.b, &longer), [haystack, &longer])
    })?;
    // Two letters give the overlapping and periodic near misses on which skipping algorithms go wrong.
    let (mut random, mut a, mut b) = (fastrand::Rng::with_seed(4), Arena::new(), Arena::new());
    (0..1500).try_for_each(|round| {
        let mut word = |most| {
            Vec::from_iter(
                (0..random.usize(..most)).map(|_| if random.u8(..2 + round as u8 % 5) == 0 { 0xb2 } else { b'a' }),
            )
        };
        let (haystack, needle) = (word(100), word(14));
        check(a.string(Place::End(0), &haystack), b.string(Place::End(0), &needle), [&haystack, &needle])
    })
}
