//! Every character and `EOF`, against the members of each class spelt out.

use crate::trial::Call;
use crate::{Callee, Verdict};

const EOF: i64 = -1;
const UPPER: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LOWER: &[u8] = b"abcdefghijklmnopqrstuvwxyz";
const DIGITS: &[u8] = b"0123456789";
const PUNCTUATION: &[u8] = br##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;
pub(crate) const SPACES: &[u8] = b" \t\n\x0b\x0c\r";

rows! {
    isalnum => |f: Callee| class(f, &[UPPER, LOWER, DIGITS]),
    isalpha => |f: Callee| class(f, &[UPPER, LOWER]),
    isascii => |f: Callee| on_any_int(f, |c, call| call.is((0..128).contains(&c), c)),
    isblank => |f: Callee| class(f, &[b" \t"]),
    iscntrl => |f: Callee| class(f, &[&Vec::from_iter(0..32), b"\x7f"]),
    isdigit => |f: Callee| class(f, &[DIGITS]),
    isgraph => |f: Callee| class(f, &[UPPER, LOWER, DIGITS, PUNCTUATION]),
    islower => |f: Callee| class(f, &[LOWER]),
    isprint => |f: Callee| class(f, &[UPPER, LOWER, DIGITS, PUNCTUATION, b" "]),
    ispunct => |f: Callee| class(f, &[PUNCTUATION]),
    isspace => |f: Callee| class(f, &[SPACES]),
    isupper => |f: Callee| class(f, &[UPPER]),
    isxdigit => |f: Callee| class(f, &[DIGITS, b"ABCDEFabcdef"]),
    toascii => |f: Callee| on_any_int(f, |c, call| call.gives(c & 0x7f, c)),
    tolower => |f: Callee| mapping(f, UPPER, LOWER),
    toupper => |f: Callee| mapping(f, LOWER, UPPER),
}

fn position(members: &[u8], c: i64) -> Option<usize> {
    members.iter().position(|&member| i64::from(member) == c)
}

pub(crate) fn class(function: Callee, members: &[&[u8]]) -> Verdict {
    for c in EOF..=255 {
        let is_member = members.iter().any(|part| position(part, c).is_some());
        function.call([c as u64]).is(is_member, format_args!("character {c}"));
    }
    Ok(())
}

fn mapping(function: Callee, from: &[u8], to: &[u8]) -> Verdict {
    for c in EOF..=255 {
        let mapped = position(from, c).map_or(c, |index| to[index].into());
        function.call([c as u64]).gives(mapped, format_args!("character {c}"));
    }
    Ok(())
}

/// POSIX defines two functions on every int.
fn on_any_int(function: Callee, expect: fn(i64, Call)) -> Verdict {
    for c in (-300..600).chain([i32::MIN, 0x1_0041, i32::MAX]).map(i64::from) {
        expect(c, function.call([c as u64]));
    }
    Ok(())
}
