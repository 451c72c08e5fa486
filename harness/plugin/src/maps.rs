//! What is mapped where, from the host's `/proc/self/maps`. QEMU maps a guest's files itself, so they are all there.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::qemu;
use crate::record::Place;

/// The size of the pages by which the checkers keep their books. Every host's page is a multiple of it.
pub(crate) const PAGE: u64 = 4096;

/// Names a file or a piece of anonymous shared memory, the same in every process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId(pub(crate) u64);

/// One line of the list.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mapping {
    /// In the guest's addresses.
    pub(crate) range: Range<u64>,
    pub(crate) shared: bool,
    pub(crate) file: FileId,
    pub(crate) offset: u64,
    /// Nothing if no file of that name can be opened.
    pub(crate) path: Option<PathBuf>,
}

impl Mapping {
    /// The offset in the file of an address in the mapping.
    pub(crate) fn offset_of(&self, address: u64) -> u64 {
        address - self.range.start + self.offset
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut field = || std::str::from_utf8(fields.next()?).ok();
        let hex = |text| u64::from_str_radix(text, 16).ok();
        let (start, end) = field()?.split_once('-')?;
        let shared = field()?.ends_with('s');
        let offset = hex(field()?)?;
        let (major, minor) = field()?.split_once(':')?;
        let inode: u64 = field()?.parse().ok()?;
        let name = fields.next().unwrap_or_default().trim_ascii_start();
        // System V segments are numbered apart from the other files of their device.
        let device = (hex(major)? << 21) | (hex(minor)? << 1) | u64::from(name.starts_with(b"/SYSV"));
        let exists = name.starts_with(b"/") && !name.ends_with(b" (deleted)");
        Some(Self {
            range: qemu::guest_address(hex(start)?)..qemu::guest_address(hex(end)?),
            shared,
            file: FileId(inode ^ device.rotate_right(32)),
            offset,
            path: exists.then(|| Path::new(OsStr::from_bytes(name)).into()),
        })
    }
}

/// Mappings in the order of their addresses.
#[derive(Default)]
pub(crate) struct Maps(pub(crate) Vec<Mapping>);

impl Maps {
    /// Those of this process, now.
    pub(crate) fn read() -> Self {
        // `/proc/self/maps` is empty once the first thread has ended.
        let text = std::fs::read("/proc/thread-self/maps").or_else(|_| std::fs::read("/proc/self/maps"));
        let mut all: Vec<_> =
            text.unwrap_or_default().split(|&byte| byte == b'\n').filter_map(Mapping::parse).collect();
        all.sort_by_key(|mapping| mapping.range.start);
        Self(all)
    }

    /// Those of this process that it can share with another mapping.
    pub(crate) fn read_shared() -> Self {
        Self(Self::read().0.into_iter().filter(|mapping| mapping.shared).collect())
    }

    pub(crate) fn find(&self, address: u64) -> Option<&Mapping> {
        self.overlapping(&(address..address.saturating_add(1))).next()
    }

    pub(crate) fn overlapping(&self, range: &Range<u64>) -> impl Iterator<Item = &Mapping> {
        let (first, end) = (self.0.partition_point(|mapping| mapping.range.end <= range.start), range.end);
        self.0[first..].iter().take_while(move |mapping| mapping.range.start < end)
    }

    pub(crate) fn place(&self, address: u64) -> Place {
        match self.find(address) {
            Some(mapping @ Mapping { path: Some(path), .. }) => {
                Place::File { path: path.clone(), offset: mapping.offset_of(address) }
            }
            _ => Place::Memory(address),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_can_be_opened_names_a_place() {
        let lines = [
            "1000-3000 r--p 00005000 fe:01 42                         /lib/a b.so",
            "3000-4000 rw-p 00000000 00:00 0 ",
            "5000-6000 rw-s 00000000 00:01 42                         /memfd:jit (deleted)",
            "6000-7000 rw-s 00000000 00:01 42                         /SYSV00000000 (deleted)",
        ];
        let maps = Maps(lines.iter().map(|line| Mapping::parse(line.as_bytes()).unwrap()).collect());
        assert_eq!(maps.place(0x2004), Place::File { path: "/lib/a b.so".into(), offset: 0x6004 });
        for address in [0x3000, 0x4000, 0x5000] {
            assert_eq!(maps.place(address), Place::Memory(address));
        }
        assert!(maps.0[2].shared && !maps.0[0].shared);
        assert!(maps.0[0].file != maps.0[2].file && maps.0[2].file != maps.0[3].file);
    }

    #[test]
    fn this_function_is_in_the_test_program() {
        let place = Maps::read().place(this_function_is_in_the_test_program as *const () as u64);
        assert!(matches!(place, Place::File { path, .. } if path == std::env::current_exe().unwrap()));
    }
}
