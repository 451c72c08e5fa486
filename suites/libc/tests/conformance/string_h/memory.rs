//! Copying and filling bytes.

use super::copy::Returns;
use crate::guarded::{FILLER, NEEDLE, blank, data, sweep, zeros};
use crate::{Callee, Verdict};

pub(crate) fn copy(function: Callee, returns: Returns) -> Verdict {
    sweep(function, &|case, a, b| {
        let bytes = data(case.length);
        let (to, from) = (a.blank(case.a, case.length), b.put(case.b, &[bytes], !FILLER));
        function.call([to.start, from.start, case.length as u64]).points(&to, returns.index(case.length), "the result");
        to.holds(&[bytes]);
        from.holds(&[bytes]);
    })
}

pub(crate) fn memmove(function: Callee) -> Verdict {
    copy(function, Returns::Start)?;
    sweep(function, &|case, a, _| {
        let length = case.length;
        let shift = if case.extra % 4 == 0 { case.spot.unwrap_or(0).min(250) } else { case.extra - 1 };
        let bytes = data(length + shift);
        for (to, from) in [(0, shift), (shift, 0)] {
            function.trial.subject.note(format!("{case:?}, moving from {from} to {to}"));
            let buffer = a.put(case.a, &[bytes], FILLER);
            let moved = function.call([buffer.start + to as u64, buffer.start + from as u64, length as u64]);
            moved.points(&buffer, Some(to), "the result");
            buffer.holds(&[&bytes[..to], &bytes[from..][..length], &bytes[to + length..]]);
        }
    })
}

pub(crate) fn memccpy(function: Callee) -> Verdict {
    sweep(function, &|case, a, b| {
        let bytes = data(case.length);
        for spot in [None, case.spot] {
            let (to, from) = (a.blank(case.a, case.length), b.put(case.b, &[bytes], NEEDLE));
            spot.inspect(|&spot| from.set(spot, NEEDLE));
            let copied = function.call([to.start, from.start, (i64::from(NEEDLE) - 256) as u64, case.length as u64]);
            copied.points(&to, spot.map(|spot| spot + 1), "the result");
            match spot {
                Some(spot) => to.holds(&[&bytes[..spot], &[NEEDLE], blank(case.length - spot - 1)]),
                None => to.holds(&[bytes]),
            }
        }
    })
}

pub(crate) fn memset(function: Callee) -> Verdict {
    let pattern = vec![0xc3; 10_000];
    sweep(function, &|case, a, _| {
        // Only the low byte counts. Zero has a path of its own where the CPU can clear a whole cache line.
        for (value, expected) in [(0x7c3, &pattern[..case.length]), (0, zeros(case.length))] {
            let buffer = a.blank(case.a, case.length);
            function.call([buffer.start, value, case.length as u64]).points(&buffer, Some(0), "the result");
            buffer.holds(&[expected]);
        }
    })
}

pub(crate) fn bzero(function: Callee) -> Verdict {
    sweep(function, &|case, a, _| {
        let buffer = a.blank(case.a, case.length);
        function.call([buffer.start, case.length as u64]);
        buffer.holds(&[zeros(case.length)]);
    })
}
