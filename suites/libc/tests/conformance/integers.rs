//! Integer arithmetic and parsing, for `stdlib.h` and `inttypes.h`. Every type is widened, so one check serves all.

use everyarch_libc::{Errno, Failure};
use everyarch_support::fact;

use crate::guarded::Place;
use crate::parser::Parser;
use crate::{Callee, Verdict};

/// One of C's types. `intmax_t` is as wide as `long long` on every target.
#[derive(Clone, Copy)]
pub(crate) enum Integer {
    Int,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
}

impl Integer {
    /// Its least value and its greatest, where `function` runs.
    fn range(self, function: Callee) -> (i128, i128) {
        let bits = match self {
            Integer::Int => 32,
            Integer::Long | Integer::UnsignedLong => function.trial.subject.traits.long_bits,
            Integer::LongLong | Integer::UnsignedLongLong => 64,
        };
        match self {
            Integer::UnsignedLong | Integer::UnsignedLongLong => (0, (1 << bits) - 1),
            _ => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
        }
    }
}

/// The ends of the range, the edges of 32 bits, small numbers, and random ones of every size.
fn values((min, max): (i128, i128)) -> Vec<i128> {
    let mut random = fastrand::Rng::with_seed(8);
    let edges = [min, max, 0, 7, -7, 1 << 31, -(1 << 31), 1 << 32].into_iter().flat_map(|edge| edge - 1..=edge + 1);
    edges
        .chain((0..32).map(|shift| random.i128(min..=max) >> (2 * shift)))
        .filter(|value| (min..=max).contains(value))
        .collect()
}

pub(crate) fn abs(function: Callee, integer: Integer) -> Verdict {
    let (_, max) = integer.range(function);
    for value in values((-max, max)) {
        function.call([value as u64]).gives(value.abs() as i64, value);
    }
    Ok(())
}

pub(crate) fn div(function: Callee, integer: Integer) -> Verdict {
    let (range, mut calls) = (integer.range(function), Vec::new());
    let values = values(range);
    for &dividend in &values {
        let divisors = values.iter().filter(|&&divisor| divisor != 0 && (dividend, divisor) != (range.0, -1));
        calls.extend(divisors.map(|&divisor| (dividend, divisor, function.call([dividend as u64, divisor as u64]))));
    }
    for (dividend, divisor, call) in calls {
        let reply = call.reply()?;
        let [quotient, remainder] = [reply.value, reply.second].map(|part| i128::from(part as i64));
        // Rust's division rounds towards zero too.
        let is_right = (quotient, remainder) == (dividend / divisor, dividend % divisor);
        ensure!(is_right, "{dividend} / {divisor} gives {quotient}, remainder {remainder}");
    }
    Ok(())
}

pub(crate) fn ato(function: Callee, integer: Integer) -> Verdict {
    let fixed =
        [("", 0), ("x1", 0), ("- 1", 0), ("+-1", 0), ("010", 10), ("0x1f", 0), (" \t\n\x0b\x0c\r+12.9", 12), ("-0", 0)];
    let generated = values(integer.range(function))
        .into_iter()
        .flat_map(|value| [(value.to_string(), value), (format!(" {value:+030}e1"), value)]);
    for (text, value) in fixed.map(|(text, value)| (text.to_string(), value)).into_iter().chain(generated) {
        let string = function.arenas()[0].string(Place::End(0), text.as_bytes());
        function.call([string.start]).gives(value as i64, format_args!("{text:?}"));
    }
    Ok(())
}

/// The text with `|` where parsing must stop, the base, and the value.
const SYNTAX: &[(&str, i32, i128)] = &[
    (" \t\n\x0b\x0c\r+12| 3", 10, 12),
    ("-0|", 10, 0),
    ("0000000000000000000000000000000000000000000000000000000000000000000000042|", 10, 42),
    ("12|a", 10, 12),
    ("1|.5", 10, 1),
    ("9|\u{b9}", 10, 9),
    ("101|2", 2, 5),
    ("zZ|{", 36, 1295),
    ("19|", 0, 19),
    ("017|8", 0, 15),
    ("0|8", 0, 0),
    ("0x1F|g", 0, 31),
    ("+0X1f|", 16, 31),
    ("0|x1f", 10, 0),
    ("0|x", 0, 0),
    ("0|xg", 16, 0),
    ("0|x-1", 16, 0),
    ("0x0|x1", 16, 0),
    ("0x|", 34, 33),
    ("0b1|", 16, 0xb1),
];

fn in_base(value: i128, base: i32, upper: bool) -> String {
    let mut digits = Vec::new();
    let mut rest = value.unsigned_abs();
    while rest > 0 || digits.is_empty() {
        digits.push(char::from_digit((rest % base as u128) as u32, base as u32).unwrap());
        rest /= base as u128;
    }
    let text: String = digits.into_iter().chain((value < 0).then_some('-')).rev().collect();
    if upper { text.to_uppercase() } else { text }
}

pub(crate) fn strto(function: Callee, integer: Integer) -> Verdict {
    let ((min, max), parser) = (integer.range(function), Parser::new(function)?);
    let string = function.arenas()[0].string(Place::Start(0), b"12");
    same!(function.call([string.start, 0, 10]).result()?, 12, "a null end pointer");
    let ask = |text: &str, base: i32| parser.ask(text, base as u64);
    let answer = |asked| {
        let (reply, end, errno) = parser.answer(asked)?;
        Ok::<_, Failure>((if min == 0 { i128::from(reply.value) } else { i128::from(reply.value as i64) }, end, errno))
    };
    let parse = |text: &str, base| answer(ask(text, base)?);

    for &(marked, base, value) in SYNTAX {
        let expected = (value, marked.find('|'), Errno::Unchanged);
        same!(parse(&marked.replace('|', ""), base)?, expected, "{marked:?} in base {base}");
    }
    for text in ["", " ", "+", "-", " - 1", "+-1", "x", "\u{a0}1"] {
        let (value, end, _) = parse(text, 10)?;
        same!((value, end), (0, Some(0)), "{text:?}, which has no digits");
    }
    for base in [-1, 1, 37] {
        same!(parse("10", base)?.2, Errno::EINVAL, "base {base}");
    }

    let mut cases = Vec::new();
    let beyond = [min - 1, max + 1, -max, -max - 1, -1, 2 * max + 3, max * 37, -max * 37, 1 << 100];
    for (index, value) in values((min, max)).into_iter().chain(beyond).enumerate() {
        let (expected, errno) = match value {
            // An unsigned type takes a minus sign, and negates in its own arithmetic.
            ..0 if min == 0 && -value <= max => (max + 1 + value, Errno::Unchanged),
            ..0 if min == 0 => (max, Errno::ERANGE),
            _ if (min..=max).contains(&value) => (value, Errno::Unchanged),
            _ => (value.clamp(min, max), Errno::ERANGE),
        };
        // The test for overflow depends on the base, so the large values are tried in all of them.
        for base in (2..=36).filter(|&base| value.abs() >= max - 1 || base == 10 || base as usize == 2 + index % 35) {
            let text = in_base(value, base, index % 2 == 0);
            cases.push((ask(&text, base)?, (expected, Some(text.len()), errno), text, base));
        }
    }
    for (asked, expected, text, base) in cases {
        same!(answer(asked)?, expected, "{text:?} in base {base}");
    }

    fact("without_digits", format_args!("{:?}", parse("x", 10)?.2));
    // C23 reads the prefix 0b, and earlier standards stop at the b.
    fact("reads_0b_prefix", parse("0b11", 0)?.0 == 3);
    Ok(())
}
