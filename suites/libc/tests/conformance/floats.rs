//! Parsing floating-point numbers, bit for bit.
//!
//! Annex F of C11 asks for correct rounding of hexadecimal text, and of decimal text of up to `DECIMAL_DIG` digits.
//! What happens to longer text is recorded as a fact.

use everyarch_libc::{Errno, Failure, Reply};
use everyarch_support::fact;

use crate::guarded::Place;
use crate::parser::Parser;
use crate::rounding::Format;
use crate::{Callee, Verdict};

/// Gives the encoding of a result.
pub(crate) type Encoding<'a> = &'a dyn Fn(Reply) -> u128;

/// Where facts go. A faulty function's go nowhere.
type Record = fn(&str, String);
const FACT: Record = |name, value| fact(name, value);

pub(crate) fn strtof(function: Callee) -> Verdict {
    parsing(function, Format::Binary32, &|reply| reply.value.into(), FACT)
}

pub(crate) fn strtod(function: Callee) -> Verdict {
    parsing(function, Format::Binary64, &|reply| reply.value.into(), FACT)
}

pub(crate) fn strtold(function: Callee) -> Verdict {
    let traits = function.trial.subject.traits;
    let precision = traits.long_double_precision;
    let format = Format::ALL.into_iter().find(|format| format.precision() == precision);
    let format = format.ok_or_else(|| Failure::Wrong(format!("no known format has {precision} bits of precision")))?;
    let format = if format == Format::X87 && traits.is_big_endian { Format::Motorola } else { format };
    fact("format", format.name());
    let encoding = |reply: Reply| {
        let [first, second] = [reply.value, reply.second].map(u128::from);
        match format {
            Format::X87 => (second << 64 | first) & ((1 << 80) - 1),
            // Sixteen unused bits lie between the exponent and the significand.
            Format::Motorola => {
                // In an infinity or a NaN, the leading bit may be anything.
                let leading = u128::from(first >> 48 & 0x7fff == 0x7fff) << 63;
                first >> 48 << 64 | (first & 0xffff_ffff) << 32 | second >> 32 | leading
            }
            Format::DoubleDouble => first << 64 | if second == 1 << 63 { 0 } else { second },
            Format::Binary128 if traits.is_big_endian => first << 64 | second,
            Format::Binary128 => second << 64 | first,
            Format::Binary32 | Format::Binary64 => first,
        }
    };
    parsing(function, format, &encoding, FACT)
}

pub(crate) fn atof(function: Callee) -> Verdict {
    let (format, mut calls) = (Format::Binary64, Vec::new());
    let syntax = SYNTAX.iter().map(|&(marked, plain)| (marked.replace('|', ""), plain.to_string()));
    for (text, plain) in syntax.chain(numbers(format).into_iter().map(|text| (text.clone(), text))) {
        let expected = format.nearest(&plain);
        // A result out of range is undefined.
        if f64::from_bits(expected as u64).is_finite() {
            function.trial.subject.note(format!("{text:?}"));
            let string = function.arenas()[0].string(Place::End(0), text.as_bytes());
            calls.push((function.call([string.start]), expected, text));
        }
    }
    for (call, expected, text) in calls {
        same!(Hex(call.reply()?.value.into()), Hex(expected), "{text:?}");
    }
    Ok(())
}

/// The text with `|` where parsing must stop, and the same number in plain form.
const SYNTAX: &[(&str, &str)] = &[
    (" \t\n\x0b\x0c\r+1.5| 2", "1.5"),
    ("-0|", "-0"),
    ("-.5|.5", "-0.5"),
    ("5.|f", "5"),
    ("1|,5", "1"),
    ("1E+2|.5", "100"),
    ("1e0000000000000000000000002|", "100"),
    ("0e99999999999999999999|", "0"),
    ("0.00000000000000000000000000000000000000000000000000000000000025e60|", "0.25"),
    ("1|e", "1"),
    ("1|e+", "1"),
    ("1|e 1", "1"),
    ("1|p2", "1"),
    ("0X1.8P+1|", "3"),
    ("0x.8|", "0.5"),
    ("0x1e2|", "482"),
    ("0x1|p-", "1"),
    ("0x1p1|f", "2"),
    ("-0|x", "-0"),
    ("0|x.p1", "0"),
    ("|", "0"),
    ("| ", "0"),
    ("|.", "0"),
    ("|+.e1", "0"),
    ("|+ 1", "0"),
    ("|in", "0"),
    ("|na", "0"),
];

/// Numbers that must be correctly rounded: hard cases, the edges of the format, and random ones across its range.
pub(crate) fn numbers(format: Format) -> Vec<String> {
    let (precision, limit, least) = (format.precision(), format.limit(), format.least());
    // The format's own DECIMAL_DIG, or that of double, which is the least that any target has.
    let most_digits = ((precision * 30103 / 100_000 + 2) as usize).max(17);
    let hard = "0.1 -0.3 1e23 8.5e-1 3.1415926535897932 9007199254740993 2.2250738585072011e-308 1.0000000596046448 \
        7.038531e-26 1.7976931348623157e308 3.4028235e38 3.4028236e38";
    let mut numbers: Vec<String> = hard.split(' ').map(String::from).collect();

    // Ties that go down and up to even, then just past a tie, and a tie that carries into the exponent.
    let tie = (1u128 << precision) + 1;
    numbers
        .extend([tie, tie + 2, 2 * tie - 3].into_iter().flat_map(|tie| [format!("{tie}"), format!("-0x{tie:x}p-7")]));
    // Long enough for a library that gathers the digits in a `long double` to round twice, where that is a `double`.
    numbers.push("0x1217a7dcaa139f4d1afe298fb77fd113p-199".into());
    numbers.push(format!("0x{tie:x}.00000000000000000001p0"));
    // The least number, half of it, and a little more than half; then each side of the least normal number.
    numbers.extend(
        [(1, least), (1, least - 1), (3, least - 2), (3, least - 1)].map(|(odd, power)| format!("0x{odd}p{power}")),
    );
    numbers.extend([tie / 2 - 1, tie / 2].map(|significand| format!("0x{significand:x}p{least}")));
    numbers.extend([format!("0x1p{}", limit - 1), format!("-0x1p{limit}")]);
    // The greatest number and the tie above it. A double-double that large has no valid upper half.
    if format != Format::DoubleDouble {
        numbers.extend(
            [2 * tie - 4, 2 * tie - 3].map(|significand| format!("0x{significand:x}p{}", limit - precision - 1)),
        );
    }

    let mut random = fastrand::Rng::with_seed(precision as u64);
    let decimal = |power: i32| power * 30103 / 100_000;
    for round in 0..240 {
        let digits: String = (0..random.usize(..most_digits)).map(|_| random.digit(10)).collect();
        let exponent = match round % 8 {
            0 => random.i32(decimal(least) - 2..decimal(least + precision) + 2),
            1 => random.i32(decimal(least)..decimal(limit) + 3),
            _ => random.i32(-30..30),
        };
        numbers.push(format!("{}{}.{digits}e{exponent}", ["", "-"][round % 2], random.u8(1..10)));
    }
    numbers.extend((0..40).map(|_| format!("0x{:x}p{}", random.u128(..), random.i32(-200..0))));
    numbers
}

#[derive(PartialEq)]
struct Hex(u128);

impl std::fmt::Debug for Hex {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// Wrong results are also recorded, so that one known failure of a C library does not hide a new one.
pub(crate) fn parsing(function: Callee, format: Format, encoding: Encoding, record: Record) -> Verdict {
    let (nearest, parser) = (|text: &str| Hex(format.nearest(text)), Parser::new(function)?);
    let string = function.arenas()[0].string(Place::Start(0), b"12");
    same!(Hex(encoding(function.call([string.start, 0]).reply()?)), nearest("12"), "a null end pointer");
    let answer = |asked| parser.answer(asked).map(|(reply, end, errno)| ((Hex(encoding(reply)), end), errno));
    let parse = |text: &str| answer(parser.ask(text, 0)?);

    for &(marked, plain) in SYNTAX {
        same!(parse(&marked.replace('|', ""))?.0, (nearest(plain), marked.find('|')), "{marked:?}");
    }
    for marked in ["inf|", "-INF|", "+Infinity|x", "inf|init"] {
        let infinity = Hex(format.infinity(marked.starts_with('-')));
        same!(parse(&marked.replace('|', ""))?, ((infinity, marked.find('|')), Errno::Unchanged), "{marked:?}");
    }
    for marked in ["nan|", "-NaN|x", "nan()|", "NAN(a_1)|", "nan|(", "nan|(1 )"] {
        let ((bits, end), _) = parse(&marked.replace('|', ""))?;
        same!((format.is_nan(bits.0), end), (true, marked.find('|')), "{marked:?}, which gives {bits:?}");
    }
    let (numbers, mut wrong) = (numbers(format), Vec::new());
    let asked = numbers.iter().map(|text| parser.ask(text, 0)).collect::<Result<Vec<_>, _>>()?;
    for (text, asked) in numbers.iter().zip(asked) {
        let (expected, (got, errno)) = (nearest(text), answer(asked)?);
        let overflows = expected.0 == format.infinity(text.starts_with('-'));
        same!(got.1, Some(text.len()), "the end of {text:?}");
        if got.0 != expected {
            wrong.push(format!("{text} gives {:?}, not {expected:?}", got.0));
        } else if overflows && errno != Errno::ERANGE {
            wrong.push(format!("{text} overflows, but gives {errno:?}"));
        }
    }
    same!(parse("0.1")?.1, Errno::Unchanged, "an inexact number");
    same!(
        parse("1e99999999999999999999")?,
        ((Hex(format.infinity(false)), Some(22)), Errno::ERANGE),
        "a huge exponent"
    );
    same!(parse("-1e-99999999999999999999")?.0, (nearest("-0"), Some(24)), "a huge negative exponent");

    let tie = (1u128 << format.precision()) + 1;
    let long = [
        format!("{tie}.{}1", "0".repeat(800)),
        format!("{tie}.{}", "0".repeat(800)),
        format!("0.{}", "142857".repeat(40)),
    ];
    let mut is_exact = true;
    for text in &long {
        is_exact &= parse(text)?.0.0 == nearest(text);
    }
    let payload = if parse("nan(5)")?.0.0 == parse("nan")?.0.0 { "ignored" } else { "kept" };
    record("long_text", if is_exact { "correctly rounded" } else { "approximate" }.into());
    record("nan_payload", payload.into());
    let least = format!("0x1p{}", format.least());
    for (name, text) in [("without_digits", "x"), ("underflow", "1e-9999"), ("exact_subnormal", &least)] {
        record(name, format!("{:?}", parse(text)?.1));
    }
    let Some(first) = wrong.first() else { return Ok(()) };
    let summary = format!("{} of {} numbers; first {first}", wrong.len(), numbers.len());
    record("wrong", summary.clone());
    let more: String = wrong.iter().skip(1).take(9).map(|next| format!("\n{next}")).collect();
    Err(Failure::Wrong(summary + &more))
}
