//! Integer arithmetic and parsing, for `stdlib.h` and `inttypes.h`. Every type is widened, so one check serves all.

use std::ffi::c_int;
use std::ptr::null_mut;

use everyarch_support::fact;

use crate::Verdict;
use crate::errno::{self, Errno};
use crate::guarded::{Arena, Place};

pub(crate) trait Integer: Copy + Into<i128> + TryFrom<i128> {
    const RANGE: (i128, i128);

    fn narrow(value: i128) -> Self {
        Self::try_from(value).unwrap_or_else(|_| panic!("{value} is out of range"))
    }
}

macro_rules! integers {
    ($($integer:ty)+) => {$(
        impl Integer for $integer {
            const RANGE: (i128, i128) = (Self::MIN as i128, Self::MAX as i128);
        }
    )+};
}

integers!(i32 u32 i64 u64);

#[repr(C)]
pub(crate) struct Division<T> {
    pub(crate) quotient: T,
    pub(crate) remainder: T,
}

pub(crate) type Strto<T> = unsafe extern "C" fn(*const u8, *mut *const u8, c_int) -> T;

/// The ends of the range, the edges of 32 bits, small numbers, and random ones of every size.
fn values((min, max): (i128, i128)) -> Vec<i128> {
    let mut random = fastrand::Rng::with_seed(8);
    let edges = [min, max, 0, 7, -7, 1 << 31, -(1 << 31), 1 << 32].into_iter().flat_map(|edge| edge - 1..=edge + 1);
    edges
        .chain((0..32).map(|shift| random.i128(min..=max) >> (2 * shift)))
        .filter(|value| (min..=max).contains(value))
        .collect()
}

pub(crate) fn abs<T: Integer>(function: unsafe extern "C" fn(T) -> T) -> Verdict {
    for value in values((-T::RANGE.1, T::RANGE.1)) {
        // SAFETY: the result fits the type.
        same!(unsafe { function(T::narrow(value)) }.into(), value.max(-value), "{value}");
    }
    Ok(())
}

pub(crate) fn div<T: Integer>(function: unsafe extern "C" fn(T, T) -> Division<T>) -> Verdict {
    let values = values(T::RANGE);
    for &dividend in &values {
        for &divisor in values.iter().filter(|&&divisor| divisor != 0 && (dividend, divisor) != (T::RANGE.0, -1)) {
            // SAFETY: the divisor is not zero, and the quotient fits the type.
            let result = unsafe { function(T::narrow(dividend), T::narrow(divisor)) };
            let (quotient, remainder): (i128, i128) = (result.quotient.into(), result.remainder.into());
            // These three define division that rounds towards zero, and need no division to check.
            let is_right = quotient * divisor + remainder == dividend
                && remainder.abs() < divisor.abs()
                && remainder * dividend >= 0;
            ensure!(is_right, "{dividend} / {divisor} gives {quotient}, remainder {remainder}");
        }
    }
    Ok(())
}

pub(crate) fn ato<T: Integer>(function: unsafe extern "C" fn(*const u8) -> T) -> Verdict {
    let fixed =
        [("", 0), ("x1", 0), ("- 1", 0), ("+-1", 0), ("010", 10), ("0x1f", 0), (" \t\n\x0b\x0c\r+12.9", 12), ("-0", 0)];
    let generated = values(T::RANGE)
        .into_iter()
        .flat_map(|value| [(value.to_string(), value), (format!(" {value:+030}e1"), value)]);
    let mut arena = Arena::new();
    for (text, value) in fixed.map(|(text, value)| (text.to_string(), value)).into_iter().chain(generated) {
        // SAFETY: the buffer is a string, and its value fits the type.
        same!(unsafe { function(arena.string(Place::End(0), text.as_bytes()).start) }.into(), value, "{text:?}");
    }
    Ok(())
}

pub(crate) fn strto<T: Integer>(function: Strto<T>) -> Verdict {
    // SAFETY: `parsing` passes a string, and null or a place for the end.
    parsing(T::RANGE, &|text, end, base| unsafe { function(text, end, base) }.into())
}

/// The text with `|` where parsing must stop, the base, and the value.
const SYNTAX: &[(&str, c_int, i128)] = &[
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

fn in_base(value: i128, base: c_int, upper: bool) -> String {
    let mut digits = Vec::new();
    let mut rest = value.unsigned_abs();
    while rest > 0 || digits.is_empty() {
        digits.push(char::from_digit((rest % base as u128) as u32, base as u32).unwrap());
        rest /= base as u128;
    }
    let text: String = digits.into_iter().chain((value < 0).then_some('-')).rev().collect();
    if upper { text.to_uppercase() } else { text }
}

fn parsing((min, max): (i128, i128), function: &dyn Fn(*const u8, *mut *const u8, c_int) -> i128) -> Verdict {
    let mut arena = Arena::new();
    same!(function(arena.string(Place::Start(0), b"12").start, null_mut(), 10), 12, "a null end pointer");
    let mut parse = |text: &str, base| {
        let (string, mut end) = (arena.string(Place::End(0), text.as_bytes()), std::ptr::null());
        let (value, errno) = errno::after(|| function(string.start, &mut end, base));
        (value, string.index(end), errno)
    };

    for &(marked, base, value) in SYNTAX {
        same!(
            parse(&marked.replace('|', ""), base),
            (value, marked.find('|'), Errno::UNCHANGED),
            "{marked:?} in base {base}"
        );
    }
    for text in ["", " ", "+", "-", " - 1", "+-1", "x", "\u{a0}1"] {
        let (value, end, _) = parse(text, 10);
        same!((value, end), (0, Some(0)), "{text:?}, which has no digits");
    }
    for base in [-1, 1, 37] {
        same!(parse("10", base).2, Errno::EINVAL, "base {base}");
    }

    let beyond = [min - 1, max + 1, -max, -max - 1, -1, 2 * max + 3, max * 37, -max * 37, 1 << 100];
    for (index, value) in values((min, max)).into_iter().chain(beyond).enumerate() {
        let (expected, errno) = match value {
            // An unsigned type takes a minus sign, and negates in its own arithmetic.
            ..0 if min == 0 && -value <= max => (max + 1 + value, Errno::UNCHANGED),
            ..0 if min == 0 => (max, Errno::ERANGE),
            _ if (min..=max).contains(&value) => (value, Errno::UNCHANGED),
            _ => (value.clamp(min, max), Errno::ERANGE),
        };
        // The test for overflow depends on the base, so the large values are tried in all of them.
        for base in (2..=36).filter(|&base| value.abs() >= max - 1 || base == 10 || base as usize == 2 + index % 35) {
            let text = in_base(value, base, index % 2 == 0);
            same!(parse(&text, base), (expected, Some(text.len()), errno), "{text:?} in base {base}");
        }
    }

    fact("without_digits", format_args!("{:?}", parse("x", 10).2));
    // C23 reads the prefix 0b, and earlier standards stop at the b.
    fact("reads_0b_prefix", parse("0b11", 0).0 == 3);
    Ok(())
}
