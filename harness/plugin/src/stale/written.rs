//! Asks the host's kernel which pages a program has written before they were watched.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::maps::PAGE;
use crate::qemu;

/// The bits of an entry in `/proc/self/pagemap`, by Linux's `Documentation/admin-guide/mm/pagemap.rst`.
const PRESENT: u64 = 1 << 63;
const OF_A_FILE: u64 = 1 << 61;
const EXCLUSIVE: u64 = 1 << 56;
const ENTRY: usize = 8;
/// How many entries are read at once.
const BATCH: u64 = 1 << 12;

extern "C" {
    fn getpagesize() -> i32;
}

/// The private pages in `range` that hold something, of those that `is_new` holds for. An untouched page, and one that is
/// still a file's, gets another frame at its first store.
pub(super) fn pages(range: Range<u64>, is_new: impl Fn(u64) -> bool) -> Vec<u64> {
    let mut found = Vec::new();
    // SAFETY: the function has no preconditions.
    let has_our_pages = unsafe { getpagesize() } as u64 == PAGE;
    let (true, Ok(map), Ok(memory)) = (has_our_pages, File::open("/proc/self/pagemap"), File::open("/proc/self/mem"))
    else {
        return found;
    };
    for start in range.clone().step_by((BATCH * PAGE) as usize) {
        let mut entries = vec![0; (range.end - start).div_ceil(PAGE).min(BATCH) as usize * ENTRY];
        if map.read_exact_at(&mut entries, qemu::host_address(start) / PAGE * ENTRY as u64).is_err() {
            break;
        }
        for (page, entry) in (start..).step_by(PAGE as usize).zip(entries.chunks(ENTRY)) {
            let bits = entry.try_into().map_or(0, u64::from_ne_bytes) & (PRESENT | OF_A_FILE | EXCLUSIVE);
            // A huge page makes its untouched parts present too.
            let holds_something = || {
                let mut bytes = [0; PAGE as usize];
                memory.read_exact_at(&mut bytes, qemu::host_address(page)).is_ok() && bytes != [0; PAGE as usize]
            };
            if bits == PRESENT | EXCLUSIVE && is_new(page) && holds_something() {
                found.push(page);
            }
        }
    }
    found
}
