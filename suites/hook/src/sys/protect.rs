//! Making pages writable for a moment.

use std::ffi::c_int;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::{Mutex, MutexGuard, PoisonError};

use everyarch_arch::page_size;

use super::maps::{self, Mapping};
use super::raw;
use crate::Error;

/// Proof that no other thread of this library is reading or changing protections, code or slots.
///
/// Invariant: its holder never calls the dynamic loader. A constructor may install a hook under the loader's lock.
pub(crate) struct Exclusive(#[expect(dead_code, reason = "held, not read")] MutexGuard<'static, ()>);

impl Exclusive {
    pub(crate) fn acquire() -> Self {
        static LOCK: Mutex<()> = Mutex::new(());
        Self(lock(&LOCK))
    }
}

/// The library's mutexes guard lists that a panic leaves whole.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Pages that are not writable, with the protection to which each goes back.
#[derive(Debug)]
pub(crate) struct Pages {
    size: usize,
    pages: Vec<(usize, c_int)>,
}

impl Pages {
    /// The pages that hold `addresses`. `extra` has the flags of executable pages that the memory map does not show.
    pub(crate) fn of(
        maps: &[Mapping],
        addresses: impl IntoIterator<Item = usize>,
        extra: c_int,
    ) -> Result<Self, Error> {
        let (size, mut pages) = (page_size(), Vec::new());
        for address in addresses {
            let protection = maps::find(maps, address).ok_or(Error::NotCode { address })?.protection;
            if protection & libc::PROT_WRITE == 0 {
                let extra = if protection & libc::PROT_EXEC == 0 { 0 } else { extra };
                pages.push((address & !(size - 1), protection | extra));
            }
        }
        pages.sort_unstable();
        pages.dedup();
        Ok(Self { size, pages })
    }

    /// The pages of an object's text that hold the bytes at `addresses`. The memory map is slow to read in a large
    /// process, so each byte goes through a pipe and back to its place, which fails if its page is not writable.
    ///
    /// # Safety
    ///
    /// No other thread may be writing to those bytes.
    pub(crate) unsafe fn of_text(addresses: [usize; 2], extra: c_int) -> Result<Self, Error> {
        let (size, mut pages) = (page_size(), Vec::new());
        let distinct = if addresses[0] / size == addresses[1] / size { &addresses[..1] } else { &addresses };
        for &address in distinct {
            let (reader, writer) = io::pipe().map_err(|source| Error::Os { action: "make a pipe", source })?;
            // SAFETY: the kernel checks the address, and writes back only the byte that was there.
            let pass = |number, end: c_int| unsafe { raw::syscall(number, end as usize, address, 1, 0) } == 1;
            if !pass(libc::SYS_write, writer.as_raw_fd()) {
                return Err(Error::NotCode { address });
            }
            if !pass(libc::SYS_read, reader.as_raw_fd()) {
                pages.push((address & !(size - 1), libc::PROT_READ | libc::PROT_EXEC | extra));
            }
        }
        Ok(Self { size, pages })
    }

    pub(crate) fn one(page: usize, protection: c_int) -> Self {
        Self { size: page_size(), pages: vec![(page, protection)] }
    }

    /// Makes all of the pages writable, or none. They stay executable, because other threads may be running in them.
    pub(crate) fn open(&self, _: &Exclusive) -> Result<Writable<'_>, Error> {
        let mut writable = Writable { pages: self, opened: 0 };
        for &(address, protection) in &self.pages {
            let status = self.protect(address, protection | libc::PROT_WRITE);
            if status < 0 {
                return Err(Error::NotWritable { address, source: io::Error::from_raw_os_error(-status as i32) });
            }
            writable.opened += 1;
        }
        Ok(writable)
    }

    fn protect(&self, page: usize, protection: c_int) -> isize {
        // SAFETY: the page keeps every permission that it had when it was listed.
        unsafe { raw::syscall(libc::SYS_mprotect, page, self.size, protection as usize, 0) }
    }
}

/// Restores the protections when dropped.
pub(crate) struct Writable<'a> {
    pages: &'a Pages,
    opened: usize,
}

impl Drop for Writable<'_> {
    fn drop(&mut self) {
        for &(address, protection) in &self.pages.pages[..self.opened] {
            // This takes a permission away from a mapping that is already split, so the kernel has no cause to refuse.
            self.pages.protect(address, protection);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: c_int = libc::PROT_READ | libc::PROT_EXEC;
    const HIDDEN: c_int = 0x10;

    #[test]
    fn only_code_gets_the_protection_that_the_map_hides() {
        let size = page_size();
        let maps = [(1, libc::PROT_READ), (2, CODE), (3, CODE | libc::PROT_WRITE)].map(|(page, protection)| Mapping {
            range: page * size..(page + 1) * size,
            protection,
            offset: 0,
            inode: 0,
            role: maps::Role::Other,
        });
        let pages = Pages::of(&maps, [2 * size + 8, size + 8, 3 * size, 2 * size], HIDDEN).unwrap();
        assert_eq!(pages.pages, [(size, libc::PROT_READ), (2 * size, CODE | HIDDEN)]);
    }

    #[test]
    fn a_patch_of_text_has_each_of_its_pages_once() {
        let (size, flags) = (page_size(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping touches no memory in use.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), 2 * size, CODE, flags, -1, 0) } as usize;
        // SAFETY: no other thread knows of the mapping.
        let pages = |ends: [usize; 2]| unsafe { Pages::of_text(ends.map(|end| start + end), HIDDEN) }.unwrap().pages;
        assert_eq!(pages([3, 7]), [(start, CODE | HIDDEN)]);
        assert_eq!(pages([size - 2, size + 2]), [(start, CODE | HIDDEN), (start + size, CODE | HIDDEN)]);
    }
}
