//! Executable memory near a function, for islands and trampolines.
//!
//! A slot is never freed or rewritten, because a thread may be in it, or about to call it, at any later time.

use std::ffi::c_void;
use std::ops::Range;

use everyarch_arch::page_size;

use super::plan::MAX_SLOT;
use super::write;
use crate::Error;
use crate::sys::maps::{self, Mapping, Role};
use crate::sys::protect::{Exclusive, Pages};
use crate::sys::raw;

const CODE: i32 = libc::PROT_READ | libc::PROT_EXEC;
/// The kernel maps nothing below this.
const LOWEST: usize = 1 << 16;

pub(super) struct Pool {
    /// The unused end of each page.
    free: Vec<Range<usize>>,
}

impl Pool {
    pub(super) const fn new() -> Self {
        Self { free: Vec::new() }
    }

    /// The address of [`MAX_SLOT`] free bytes inside `window`. They stay free until [`Self::fill`].
    pub(super) fn find(&mut self, near: usize, window: Range<usize>) -> Result<usize, Error> {
        if let Some(free) = self.free.iter().find(|free| window.start <= free.start && free.end <= window.end) {
            return Ok(free.start);
        }
        let size = page_size();
        let maps = maps::read()?;
        let likely = places(&maps, raw::program_break(), near, window.clone(), size);
        let mut places = likely.into_iter().chain(pages_around(&maps, near, window, size));
        let page = places.find(|&page| map(page, size)).ok_or(Error::NoRoomNearby { address: near })?;
        self.free.push(page..page + size);
        Ok(page)
    }

    pub(super) fn fill(&mut self, exclusive: &Exclusive, slot: usize, bytes: &[u8]) -> Result<(), Error> {
        let index = self.free.iter().position(|free| free.start == slot).expect("the slot came from `find`");
        assert!(bytes.len() <= MAX_SLOT, "a trampoline outgrew its slot");
        let page = Pages::one(slot & !(page_size() - 1), CODE);
        let _writable = page.open(exclusive)?;
        // SAFETY: the bytes fit in the unused part of a page that is the pool's own and now writable.
        unsafe {
            std::ptr::copy_nonoverlapping(bytes.as_ptr(), slot as *mut u8, bytes.len());
            write::publish(slot, bytes.len())?;
        }
        self.free[index].start += bytes.len().next_multiple_of(32);
        self.free.retain(|free| free.len() >= MAX_SLOT);
        Ok(())
    }
}

fn map(page: usize, size: usize) -> bool {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: this replaces no mapping, and unmaps only what it has just mapped.
    unsafe {
        let mapped = libc::mmap(page as *mut c_void, size, CODE, flags, -1, 0);
        // Before Linux 4.17 the address is only a hint.
        if mapped != libc::MAP_FAILED && mapped as usize != page {
            libc::munmap(mapped, size);
        }
        mapped as usize == page
    }
}

/// Unmapped pages inside `window`, best first: near the function, and out of the way of the heap and the main stack.
fn places(maps: &[Mapping], heap_end: usize, near: usize, window: Range<usize>, size: usize) -> Vec<usize> {
    /// A page this far from the heap and the stack is in the way of neither.
    const ROOM: usize = 1 << 30;
    let stack = maps.iter().find(|mapping| mapping.role == Role::MainStack).map_or(0, |stack| stack.range.start);
    let starts = [0].into_iter().chain(maps.iter().map(|mapping| mapping.range.end));
    let ends = maps.iter().map(|mapping| mapping.range.start).chain([usize::MAX]);
    let mut places = Vec::new();
    for (start, end) in starts.zip(ends) {
        let first = start.max(window.start).max(LOWEST).checked_next_multiple_of(size).unwrap_or(usize::MAX);
        let Some(span) = (end.min(window.end) & !(size - 1)).checked_sub(first.saturating_add(size)) else { continue };
        let grows_up = (start..end).contains(&heap_end.next_multiple_of(size));
        let grows_down = end == stack;
        // Another thread may take a page first, and an emulator has mappings that it does not list. So try several.
        let steps = [0].into_iter().chain(std::iter::successors(Some(size), |step| step.checked_mul(4)));
        for page in steps.take_while(|&step| step <= span).flat_map(|step| [first + step, first + span - step]) {
            let heap_room = if grows_up { page - start } else { ROOM };
            let stack_room = if grows_down { end - page } else { ROOM };
            places.push((ROOM.saturating_sub(heap_room.min(stack_room)), page.abs_diff(near), page));
        }
    }
    places.sort_unstable();
    places.into_iter().map(|(_, _, page)| page).collect()
}

/// Each unmapped page of `window` within 32 MiB of `near`, the nearest first. An emulator's own mappings may fill all
/// but a few pages of a short branch's reach, and [`places`] steps over those.
fn pages_around(maps: &[Mapping], near: usize, window: Range<usize>, size: usize) -> impl Iterator<Item = usize> {
    const FARTHEST: usize = 32 << 20;
    let middle = near & !(size - 1);
    (size..=FARTHEST)
        .step_by(size)
        .flat_map(move |distance| [middle.checked_sub(distance), middle.checked_add(distance)])
        .flatten()
        .filter(move |&page| page >= window.start.max(LOWEST) && page.saturating_add(size) <= window.end)
        .filter(|page| maps.iter().all(|mapping| !mapping.range.contains(page)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mapping(range: Range<usize>) -> Mapping {
        Mapping { range, protection: CODE, offset: 0, inode: 0, role: Role::Other }
    }

    #[test]
    fn the_heap_keeps_its_room_to_grow() {
        let (maps, near) = ([mapping(0x400_0000..0x480_0000)], 0x47f_0000);
        assert_eq!(places(&maps, 0x480_0000, near, 0..0x800_0000, 0x1000)[0], 0x3ff_f000);
        assert_eq!(places(&maps, 0x480_0000, near, 0x400_0000..0x800_0000, 0x1000)[0], 0x7ff_f000);
    }

    #[test]
    fn the_main_stack_keeps_its_room_to_grow() {
        let maps = [Mapping { role: Role::MainStack, ..mapping(0x400_0000..0x480_0000) }];
        assert_eq!(places(&maps, 0x440_0000, 0x400_0000, 0x100_0000..0x800_0000, 0x1000)[0], 0x480_0000);
        assert_eq!(places(&maps, 0x440_0000, 0x400_0000, 0x100_0000..0x480_0000, 0x1000)[0], 0x100_0000);
    }

    #[test]
    fn slots_share_a_page_without_overlap_unless_it_is_out_of_reach() {
        let (mut pool, exclusive, size) = (Pool::new(), Exclusive::acquire(), page_size());
        let near = mapping as fn(_) -> _ as usize;
        let mut take = |window: Range<usize>| {
            let slot = pool.find(near, window.clone()).unwrap();
            pool.fill(&exclusive, slot, &[0; MAX_SLOT - 40]).unwrap();
            assert!(window.start <= slot && slot + MAX_SLOT <= window.end);
            slot
        };
        let first = take(0..usize::MAX);
        for index in 1..=(size - MAX_SLOT) / (MAX_SLOT - 32) {
            assert_eq!(take(0..usize::MAX), first + index * (MAX_SLOT - 32));
        }
        let second = take(0..usize::MAX);
        assert!(second != first && second.is_multiple_of(size));
        assert!(!map(second, size), "a page that is taken was mapped again");
        take(0..second);
        take(second + size..usize::MAX);
    }

    #[test]
    fn every_place_is_a_free_page_inside_the_window() {
        let mut random = fastrand::Rng::with_seed(17);
        for size in [1 << 12, 1 << 14, 1 << 16].into_iter().cycle().take(60) {
            let mut edges: Vec<usize> = (0..8).map(|_| random.usize(1..2000) * size).collect();
            edges.sort_unstable();
            let maps: Vec<Mapping> = edges.chunks(2).map(|pair| mapping(pair[0]..pair[1])).collect();
            let window = random.usize(..500 * size)..random.usize(2002 * size..2500 * size);
            let places = places(&maps, 0, edges[2], window.clone(), size);
            assert!(!places.is_empty());
            let mut around: Vec<_> = pages_around(&maps, edges[2], window.clone(), size).collect();
            around.sort_unstable();
            let is_free = |page: &usize| maps.iter().all(|mapping| !mapping.range.contains(page));
            let whole_pages = (window.start.max(LOWEST).next_multiple_of(size)..=window.end - size).step_by(size);
            let within_reach = whole_pages.filter(|page| (1..=32 << 20).contains(&page.abs_diff(edges[2])));
            assert_eq!(around, within_reach.filter(is_free).collect::<Vec<_>>());
            for page in places {
                assert!(page % size == 0 && window.start <= page && page + size <= window.end);
                assert!(maps.iter().all(|mapping| !mapping.range.contains(&page)));
            }
        }
    }
}
