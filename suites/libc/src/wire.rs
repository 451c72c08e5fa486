//! Numbers as they travel to and from the program: seven bits to a byte, the lowest first. The top bit says that more follow.

use std::io::{self, Read};

pub(crate) fn put(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

pub(crate) fn take(reader: &mut impl Read) -> io::Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let mut next = [0];
        reader.read_exact(&mut next)?;
        value |= u64::from(next[0] & 0x7f) << shift;
        if next[0] < 0x80 {
            return Ok(value);
        }
    }
    Err(io::Error::other("a number is too long"))
}
