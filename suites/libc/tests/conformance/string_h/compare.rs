//! Comparisons. Only the sign of a result is judged. The two buffers' margins differ, so looking past them shows.

use everyarch_support::fact;

use crate::guarded::{Buffer, Case, FILLER, data, sweep, text};
use crate::trial::Call;
use crate::{Callee, Verdict};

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

/// `expect` is given a call, the sign that a whole comparison would have, and what is compared.
fn bytes(function: Callee, expect: fn(Call, i64, &str)) -> Verdict {
    sweep(function, &|case, a, b| {
        let (a, b) = (a.put(case.a, &[data(case.length)], FILLER), b.put(case.b, &[data(case.length)], !FILLER));
        let compare = |a: &Buffer, b: &Buffer| function.call([a.start, b.start, case.length as u64]);
        expect(compare(&a, &b), 0, "equal bytes");
        if let Some(spot) = case.spot {
            make_lesser(&a, &b, spot, case);
            expect(compare(&a, &b), -1, "a difference");
            expect(compare(&b, &a), 1, "a difference the other way round");
        }
    })
}

pub(crate) fn bcmp(function: Callee) -> Verdict {
    bytes(function, |call, sign, what| call.is(sign != 0, what))
}

pub(crate) fn memcmp(function: Callee) -> Verdict {
    bytes(function, |call, sign, what| call.has_sign(sign, what))?;
    fact("result_for_a_and_z", function.call([function.trial.string("a"), function.trial.string("z"), 1]).result()?);
    Ok(())
}

/// The comparison is given a limit past the terminators, which `strcmp` has no parameter for.
pub(crate) fn strcmp(function: Callee) -> Verdict {
    sweep(function, &|case, a, b| {
        let (a, b) = (a.string(case.a, text(case.length)), b.put(case.b, &[text(case.length), &[0]], !FILLER));
        let limit = [case.length as u64 + 1, (case.length + case.extra + 1) as u64, u64::MAX][case.extra % 3];
        let both_ways = |sign: i64, what: &str| {
            function.call([a.start, b.start, limit]).has_sign(sign, what);
            function.call([b.start, a.start, limit]).has_sign(-sign, format_args!("{what} the other way round"));
        };
        both_ways(0, "equal strings");
        if let Some(spot) = case.spot {
            make_lesser(&a, &b, spot, case);
            both_ways(-1, "a difference");
            a.set(spot, 0);
            both_ways(-1, "a prefix");
            b.set(spot, 0);
            both_ways(0, "a difference after the terminators");
        }
    })
}

pub(crate) fn strncmp(function: Callee) -> Verdict {
    strcmp(function)?;
    sweep(function, &|case, a, b| {
        let (a, b) = (a.put(case.a, &[text(case.length)], FILLER), b.put(case.b, &[text(case.length)], !FILLER));
        let compare = |limit: usize| function.call([a.start, b.start, limit as u64]);
        compare(case.length).has_sign(0, "equal arrays");
        if let Some(spot) = case.spot {
            make_lesser(&a, &b, spot, case);
            compare(spot).has_sign(0, "a limit before a difference");
            compare(spot + 1).has_sign(-1, "a limit after a difference");
        }
    })
}
