//! Copying and filling bytes.

use std::ffi::c_int;

use super::copy::Returns;
use crate::Verdict;
use crate::guarded::{FILLER, NEEDLE, blank, data, sweep, zeros};

pub(crate) type Copy = unsafe extern "C" fn(*mut u8, *const u8, usize) -> *mut u8;

pub(crate) fn copy(function: Copy, returns: Returns) -> Verdict {
    sweep(&|case, a, b| {
        let bytes = data(case.length);
        let (to, from) = (a.blank(case.a, case.length), b.put(case.b, &[bytes], !FILLER));
        // SAFETY: both buffers have this length.
        let result = unsafe { function(to.start, from.start, case.length) };
        same!(to.index(result), returns.index(case.length), "the result");
        to.holds(&[bytes]).and(from.holds(&[bytes]))
    })
}

pub(crate) fn memmove(function: Copy) -> Verdict {
    copy(function, Returns::Start)?;
    sweep(&|case, a, _| {
        let length = case.length;
        let shift = if case.extra % 4 == 0 { case.spot.unwrap_or(0).min(250) } else { case.extra - 1 };
        let bytes = data(length + shift);
        for (to, from) in [(0, shift), (shift, 0)] {
            let buffer = a.put(case.a, &[bytes], FILLER);
            // SAFETY: both ranges are within the buffer.
            let result = unsafe { function(buffer.start.add(to), buffer.start.add(from), length) };
            same!(buffer.index(result), Some(to), "the result");
            let moved = buffer.holds(&[&bytes[..to], &bytes[from..][..length], &bytes[to + length..]]);
            moved.map_err(|failure| format!("{failure}, moving from {from} to {to}"))?;
        }
        Ok(())
    })
}

pub(crate) fn memccpy(function: unsafe extern "C" fn(*mut u8, *const u8, c_int, usize) -> *mut u8) -> Verdict {
    sweep(&|case, a, b| {
        let bytes = data(case.length);
        for spot in [None, case.spot] {
            let (to, from) = (a.blank(case.a, case.length), b.put(case.b, &[bytes], NEEDLE));
            spot.inspect(|&spot| from.set(spot, NEEDLE));
            // SAFETY: both buffers have this length.
            let result = unsafe { function(to.start, from.start, c_int::from(NEEDLE) - 256, case.length) };
            same!(to.index(result), spot.map(|spot| spot + 1), "the result");
            match spot {
                Some(spot) => to.holds(&[&bytes[..spot], &[NEEDLE], blank(case.length - spot - 1)])?,
                None => to.holds(&[bytes])?,
            }
        }
        Ok(())
    })
}

pub(crate) fn memset(function: unsafe extern "C" fn(*mut u8, c_int, usize) -> *mut u8) -> Verdict {
    let pattern = vec![0xc3; 10_000];
    sweep(&|case, a, _| {
        // Only the low byte counts. Zero has a path of its own where the CPU can clear a whole cache line.
        for (value, expected) in [(0x7c3, &pattern[..case.length]), (0, zeros(case.length))] {
            let buffer = a.blank(case.a, case.length);
            // SAFETY: the buffer has this length.
            same!(buffer.index(unsafe { function(buffer.start, value, case.length) }), Some(0), "the result");
            buffer.holds(&[expected])?;
        }
        Ok(())
    })
}

pub(crate) fn bzero(function: unsafe extern "C" fn(*mut u8, usize)) -> Verdict {
    sweep(&|case, a, _| {
        let buffer = a.blank(case.a, case.length);
        // SAFETY: the buffer has this length.
        unsafe { function(buffer.start, case.length) };
        buffer.holds(&[zeros(case.length)])
    })
}
