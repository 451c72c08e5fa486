//! The books of the symmetric heap.
//!
//! Each PE keeps them in private memory, where no stray put can reach them. The allocator is deterministic, so the
//! same calls give the same offsets in every PE with no communication.

use std::collections::BTreeMap;

/// Blocks are multiples of this, so that two of them seldom share a cache line.
const UNIT: usize = 64;

/// A first-fit allocator of offsets. Both maps go from offset to size.
pub(crate) struct Allocator {
    holes: BTreeMap<usize, usize>,
    blocks: BTreeMap<usize, usize>,
    max_align: usize,
}

impl Allocator {
    pub(crate) fn new(bytes: usize, max_align: usize) -> Self {
        let mut heap = Self { holes: BTreeMap::new(), blocks: BTreeMap::new(), max_align };
        heap.holes.insert(0, bytes);
        heap
    }

    pub(crate) fn allocate(&mut self, bytes: usize, align: usize) -> Option<usize> {
        if !align.is_power_of_two() || align > self.max_align {
            return None;
        }
        let bytes = bytes.max(1).checked_next_multiple_of(UNIT)?;
        let fits = |(hole, size): (&usize, &usize)| {
            let start = hole.next_multiple_of(align);
            (start.checked_add(bytes)? <= hole + size).then_some(start)
        };
        let start = self.holes.iter().find_map(fits)?;
        self.take(start, bytes).then_some(start)
    }

    /// Makes a block at `start`, if a hole has room for it there.
    fn take(&mut self, start: usize, bytes: usize) -> bool {
        let Some((&hole, &size)) = self.holes.range(..=start).next_back() else { return false };
        let Some(after) = (hole + size).checked_sub(start.saturating_add(bytes)) else { return false };
        self.holes.remove(&hole);
        for (hole, size) in [(hole, start - hole), (start + bytes, after)] {
            if size > 0 {
                self.holes.insert(hole, size);
            }
        }
        self.blocks.insert(start, bytes);
        true
    }

    /// Returns the size of the block, if there was one.
    pub(crate) fn free(&mut self, block: usize) -> Option<usize> {
        let bytes = self.blocks.remove(&block)?;
        let end = block + bytes + self.holes.remove(&(block + bytes)).unwrap_or(0);
        let before = self.holes.range(..block).next_back().filter(|&(hole, size)| hole + size == block);
        let start = before.map_or(block, |(&hole, _)| hole);
        self.holes.insert(start, end - start);
        Some(bytes)
    }

    /// Replaces a block that has just been freed, in place if there is room. On failure the old block is back.
    pub(crate) fn retake(&mut self, block: usize, old_bytes: usize, bytes: usize) -> Option<usize> {
        if bytes.checked_next_multiple_of(UNIT).is_some_and(|bytes| self.take(block, bytes)) {
            return Some(block);
        }
        let moved = self.allocate(bytes, UNIT);
        if moved.is_none() {
            self.take(block, old_bytes);
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alignment_is_a_power_of_two_that_every_pe_s_heap_has() {
        let first_block = |align| Allocator::new(1 << 16, 4096).allocate(1, align);
        assert_eq!([4096, 8192, 48, 0].map(first_block), [Some(0), None, None, None]);
    }

    #[test]
    fn blocks_never_overlap_and_freeing_them_all_leaves_one_hole() {
        const BYTES: usize = 1 << 16;
        let mut random = fastrand::Rng::with_seed(6);
        let mut heap = Allocator::new(BYTES, 4096);
        let mut live: Vec<(usize, usize)> = Vec::new();
        let mut refused = 0;
        for _ in 0..2000 {
            let (bytes, align) = (random.usize(1..6000), 1 << random.usize(..13));
            let placed = if live.is_empty() || random.bool() {
                heap.allocate(bytes, align).inspect(|start| assert_eq!(start % align, 0))
            } else {
                let (block, size) = live.swap_remove(random.usize(..live.len()));
                let held = heap.free(block).unwrap();
                assert!(held >= size);
                if random.bool() {
                    assert_eq!(heap.free(block), None);
                    continue;
                }
                let placed = heap.retake(block, held, bytes);
                assert!(bytes > held || placed == Some(block), "a shrinking block stays where it is");
                live.extend(placed.is_none().then_some((block, size)));
                placed
            };
            let Some(start) = placed else {
                refused += 1;
                continue;
            };
            assert!(start + bytes <= BYTES);
            assert!(live.iter().all(|&(other, size)| other + size <= start || start + bytes <= other));
            live.push((start, bytes));
        }
        assert!(refused > 0, "the heap never filled");
        assert!(live.iter().all(|&(block, _)| heap.free(block).is_some()));
        assert_eq!(heap.allocate(usize::MAX, 1), None);
        assert_eq!(heap.allocate(BYTES, 1), Some(0));
    }
}
