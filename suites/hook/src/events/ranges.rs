//! Which memory a call takes away, and which it adds.

use std::ffi::c_int;
use std::ops::{ControlFlow, Range};

use everyarch_arch::page_size;

use super::Call;
use crate::sys::maps::{self, Role};
use crate::sys::raw;

const NOTHING: Range<usize> = 0..0;
const MADV_DONTNEED_LOCKED: c_int = 24;
const MADV_GUARD_INSTALL: c_int = 102;
/// The advice after which a page may hold other contents.
const DISCARDING: [c_int; 5] =
    [libc::MADV_DONTNEED, libc::MADV_FREE, libc::MADV_REMOVE, MADV_DONTNEED_LOCKED, MADV_GUARD_INSTALL];

/// The kernel acts on whole pages.
fn pages(address: usize, length: usize) -> Range<usize> {
    let spare = length.wrapping_neg() & (page_size() - 1);
    address..address.saturating_add(length).saturating_add(spare)
}

/// What `call` will unmap, replace or discard if it succeeds. Either range may be empty.
pub(super) fn going(call: &Call) -> [Range<usize>; 2] {
    let first = match *call {
        Call::Mmap { address, length, flags, .. } => {
            let replaces = flags & (libc::MAP_FIXED | libc::MAP_FIXED_NOREPLACE) == libc::MAP_FIXED;
            if replaces { pages(address, length) } else { NOTHING }
        }
        Call::Munmap { address, length } => pages(address, length),
        Call::Mremap { address, old_length, new_length, flags, new_address } => {
            let replaced = if flags & libc::MREMAP_FIXED == 0 { NOTHING } else { pages(new_address, new_length) };
            return [pages(address, old_length), replaced];
        }
        Call::Madvise { address, length, advice } if DISCARDING.contains(&advice) => pages(address, length),
        Call::Shmat { id, address, flags } if flags & libc::SHM_REMAP != 0 && address != 0 => {
            let boundary = if flags & libc::SHM_RND == 0 { 1 } else { attach_boundary() };
            pages(address & !(boundary - 1), segment_size(id).unwrap_or(0))
        }
        Call::Shmdt { address } => attachment(address),
        // `brk(0)` only asks where the break is.
        Call::Brk { address } if address != 0 => address..raw::program_break(),
        Call::Sbrk { increment } if increment < 0 => {
            let end = raw::program_break();
            end.checked_add_signed(increment).map_or(NOTHING, |start| start..end)
        }
        _ => NOTHING,
    };
    [first, NOTHING]
}

/// What `call` mapped when it returned `result`. `old_break` matters only to `brk`.
pub(super) fn added(call: &Call, result: usize, old_break: usize) -> Range<usize> {
    match *call {
        Call::Mmap { length, .. } | Call::Mremap { new_length: length, .. } => pages(result, length),
        Call::Shmat { id, .. } => segment_size(id).map_or_else(|| attachment(result), |size| pages(result, size)),
        Call::Brk { address } => old_break..address,
        Call::Sbrk { increment } => result..result.saturating_add_signed(increment),
        _ => NOTHING,
    }
}

/// `SHMLBA`.
fn attach_boundary() -> usize {
    std::cfg_select! {
        target_arch = "arm" => { 4 * page_size() }
        any(target_arch = "mips", target_arch = "mips32r6", target_arch = "mips64", target_arch = "mips64r6") => { 256 << 10 }
        _ => { page_size() }
    }
}

fn segment_size(id: c_int) -> Option<usize> {
    // SAFETY: all zeros is a valid `shmid_ds`, and `IPC_STAT` only fills it in.
    unsafe {
        let mut status: libc::shmid_ds = std::mem::zeroed();
        (libc::shmctl(id, libc::IPC_STAT, &mut status) == 0).then_some(status.shm_segsz as usize)
    }
}

/// The segment attached at `address`. Only the kernel knows of one that was attached before the hooks, or whose
/// pieces `mprotect` has split.
fn attachment(address: usize) -> Range<usize> {
    let (mut end, mut segment) = (address, None);
    let listed = maps::for_each(&mut |mapping| {
        let offset = mapping.range.start.checked_sub(address).map(|offset| offset as u64);
        if mapping.role == Role::SystemV
            && offset == Some(mapping.offset)
            && *segment.get_or_insert(mapping.inode) == mapping.inode
        {
            end = mapping.range.end;
        }
        ControlFlow::Continue(())
    });
    // Without the map, too much is the safe answer: a cache that drops an entry can make it again.
    address..if listed.is_ok() { end } else { usize::MAX }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_that_replace_nothing_take_nothing_away() {
        let (address, length) = (1 << 24, page_size());
        let flags = libc::MAP_FIXED | libc::MAP_FIXED_NOREPLACE;
        let harmless = [
            Call::Mmap { address, length, protection: 0, flags, fd: -1, offset: 0 },
            Call::Brk { address: 0 },
            Call::Sbrk { increment: 0 },
        ];
        for call in harmless {
            assert!(going(&call).iter().all(Range::is_empty), "{call:?}");
        }
    }

    #[test]
    fn a_segment_replaces_memory_only_on_request_and_at_its_rounded_address() {
        let (size, address) = (page_size(), 1 << 24);
        // SAFETY: the call only makes a segment.
        let id = unsafe { libc::shmget(libc::IPC_PRIVATE, size, 0o600) };
        let replaced = [
            (address, 0),
            (0, libc::SHM_REMAP),
            (address, libc::SHM_REMAP),
            (address + attach_boundary() - 1, libc::SHM_REMAP | libc::SHM_RND),
            (address + size - 1, libc::SHM_REMAP | libc::SHM_RND),
            (address + size, libc::SHM_REMAP),
        ]
        .map(|(address, flags)| going(&Call::Shmat { id, address, flags })[0].clone());
        // SAFETY: the segment is this test's own.
        unsafe { libc::shmctl(id, libc::IPC_RMID, std::ptr::null_mut()) };
        let page = |start| start..start + size;
        assert_eq!(replaced, [NOTHING, NOTHING, page(address), page(address), page(address), page(address + size)]);
    }
}
