//! Every character and `EOF`, against the members of each class spelt out.

use std::ffi::c_int;

use crate::Verdict;

pub(crate) type Function = unsafe extern "C" fn(c_int) -> c_int;

const UPPER: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LOWER: &[u8] = b"abcdefghijklmnopqrstuvwxyz";
const DIGITS: &[u8] = b"0123456789";
const PUNCTUATION: &[u8] = br##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;
pub(crate) const SPACES: &[u8] = b" \t\n\x0b\x0c\r";

rows! {
    isalnum => |f| class(f, &[UPPER, LOWER, DIGITS]),
    isalpha => |f| class(f, &[UPPER, LOWER]),
    isascii => |f| on_any_int(f, |c, result| (result != 0) == (0..128).contains(&c)),
    isblank => |f| class(f, &[b" \t"]),
    iscntrl => |f| class(f, &[&Vec::from_iter(0..32), b"\x7f"]),
    isdigit => |f| class(f, &[DIGITS]),
    isgraph => |f| class(f, &[UPPER, LOWER, DIGITS, PUNCTUATION]),
    islower => |f| class(f, &[LOWER]),
    isprint => |f| class(f, &[UPPER, LOWER, DIGITS, PUNCTUATION, b" "]),
    ispunct => |f| class(f, &[PUNCTUATION]),
    isspace => |f| class(f, &[SPACES]),
    isupper => |f| class(f, &[UPPER]),
    isxdigit => |f| class(f, &[DIGITS, b"ABCDEFabcdef"]),
    toascii => |f| on_any_int(f, |c, result| result == c & 0x7f),
    tolower => |f| mapping(f, UPPER, LOWER),
    toupper => |f| mapping(f, LOWER, UPPER),
}

fn position(members: &[u8], c: c_int) -> Option<usize> {
    members.iter().position(|&member| c_int::from(member) == c)
}

pub(crate) fn class(function: Function, members: &[&[u8]]) -> Verdict {
    for c in libc::EOF..=255 {
        // SAFETY: the argument is `EOF` or an unsigned char.
        same!(unsafe { function(c) } != 0, members.iter().any(|part| position(part, c).is_some()), "character {c}");
    }
    Ok(())
}

fn mapping(function: Function, from: &[u8], to: &[u8]) -> Verdict {
    for c in libc::EOF..=255 {
        // SAFETY: the argument is `EOF` or an unsigned char.
        same!(unsafe { function(c) }, position(from, c).map_or(c, |index| to[index].into()), "character {c}");
    }
    Ok(())
}

fn on_any_int(function: Function, is_right: fn(c_int, c_int) -> bool) -> Verdict {
    for c in (-300..600).chain([c_int::MIN, 0x1_0041, c_int::MAX]) {
        // SAFETY: POSIX defines these two functions on every int.
        let result = unsafe { function(c) };
        ensure!(is_right(c, result), "{c} gives {result}");
    }
    Ok(())
}
