//! `/proc/self/maps`, read without allocating.

use std::ffi::c_int;
use std::ops::{ControlFlow, Range};

use super::raw::File;
use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mapping {
    pub(crate) range: Range<usize>,
    pub(crate) protection: c_int,
    pub(crate) offset: u64,
    pub(crate) inode: u64,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    MainStack,
    SystemV,
    Other,
}

/// Visits the mappings by rising address.
pub(crate) fn for_each(visit: &mut dyn FnMut(Mapping) -> ControlFlow<()>) -> Result<(), Error> {
    let failed = |status| Error::os("read /proc/self/maps", status);
    // SAFETY: the path is a C string.
    let file = unsafe { File::open(c"/proc/self/maps".as_ptr()) }.map_err(failed)?;
    // Only the start of a path matters, so a long line is cut short.
    let (mut chunk, mut line, mut used) = ([0; 2048], [0; 128], 0);
    loop {
        // SAFETY: the length is the buffer's own.
        let count = unsafe { file.fill(libc::SYS_read, chunk.as_mut_ptr(), chunk.len()) };
        if count <= 0 {
            return if count == 0 { Ok(()) } else { Err(failed(count)) };
        }
        for &byte in &chunk[..count as usize] {
            if byte == b'\n' {
                if parse(&line[..used]).is_some_and(|mapping| visit(mapping).is_break()) {
                    return Ok(());
                }
                used = 0;
            } else if used < line.len() {
                line[used] = byte;
                used += 1;
            }
        }
    }
}

pub(crate) fn read() -> Result<Vec<Mapping>, Error> {
    let mut all = Vec::with_capacity(64);
    for_each(&mut |mapping| {
        all.push(mapping);
        ControlFlow::Continue(())
    })?;
    Ok(all)
}

pub(crate) fn find(maps: &[Mapping], address: usize) -> Option<&Mapping> {
    let after = maps.partition_point(|mapping| mapping.range.end <= address);
    maps.get(after).filter(|mapping| mapping.range.contains(&address))
}

/// `START-END rwxp OFFSET DEVICE INODE PATH`
fn parse(line: &[u8]) -> Option<Mapping> {
    let number = |digits: &[u8], radix: u32| {
        let push = |value: u64, &digit| {
            value.checked_mul(radix.into())?.checked_add(char::to_digit(char::from(digit), radix)?.into())
        };
        digits.iter().try_fold(0, push)
    };
    let mut fields = line.split(|&byte| byte == b' ').filter(|field| !field.is_empty());
    let mut ends = fields.next()?.split(|&byte| byte == b'-');
    let mut address = || usize::try_from(number(ends.next()?, 16)?).ok();
    let range = address()?..address()?;
    let flags = fields.next()?.iter().zip([libc::PROT_READ, libc::PROT_WRITE, libc::PROT_EXEC]);
    let protection = flags.filter(|(letter, _)| **letter != b'-').map(|(_, flag)| flag).sum();
    let offset = number(fields.next()?, 16)?;
    let inode = number(fields.nth(1)?, 10)?;
    let role = match fields.next() {
        Some(b"[stack]") => Role::MainStack,
        Some([b'/', b'S', b'Y', b'S', b'V', ..]) => Role::SystemV,
        _ => Role::Other,
    };
    Some(Mapping { range, protection, offset, inode, role })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &[u8] = b"7f00a000-7f00c000 rw-s 00001000 00:01 32771      /SYSV00000000 (deleted)";

    #[test]
    fn a_line_gives_its_fields() {
        let (range, protection) = (0x7f00_a000..0x7f00_c000, libc::PROT_READ | libc::PROT_WRITE);
        assert_eq!(parse(LINE), Some(Mapping { range, protection, offset: 0x1000, inode: 32771, role: Role::SystemV }));
    }

    #[test]
    fn the_main_stack_is_known_by_its_name() {
        assert_eq!(parse(b"7f000000-7f021000 rw-p 00000000 00:00 0    [stack]").unwrap().role, Role::MainStack);
    }

    #[test]
    fn a_damaged_address_is_refused_and_other_damage_is_survived() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..1000 {
            let (mut line, at) = (LINE.to_vec(), random.usize(..LINE.len()));
            line[at] = random.u8(b'g'..);
            assert!(parse(&line).is_none() || at > 17, "{line:?}");
            assert!(parse(&LINE[..at]).is_none() || at > 38);
        }
    }
}
