//! Which addresses the program has made executable, and which of them are the same memory.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::maps::{FileId, Maps};

/// A page of memory, whichever address it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FrameId {
    /// By its address.
    Private(u64),
    /// By its offset in a file.
    Shared(FileId, u64),
}

/// Addresses that are executable or have been.
#[derive(Clone, Copy)]
struct Region {
    end: u64,
    executable: bool,
    /// Whether it may have held code before it was first seen here.
    came_with_contents: bool,
}

/// The part of an address space that can hold changing code. Programs and libraries that are only loaded are not in it.
#[derive(Default)]
pub(crate) struct Space {
    /// By their start. They do not overlap.
    regions: BTreeMap<u64, Region>,
    pub(crate) shared: Maps,
}

impl Space {
    fn region(&self, address: u64) -> Option<&Region> {
        self.regions.range(..=address).next_back().map(|(_, region)| region).filter(|region| address < region.end)
    }

    /// Takes a range out, and gives the regions that were in it.
    fn cut(&mut self, range: &Range<u64>) -> Vec<(u64, Region)> {
        for edge in [range.start, range.end] {
            if let Some((_, region)) = self.regions.range_mut(..edge).next_back().filter(|(_, it)| it.end > edge) {
                let upper = *region;
                region.end = edge;
                self.regions.insert(edge, upper);
            }
        }
        let inside: Vec<_> = self.regions.range(range.clone()).map(|(&start, &region)| (start, region)).collect();
        for (start, _) in &inside {
            self.regions.remove(start);
        }
        inside
    }

    pub(crate) fn unmap(&mut self, range: &Range<u64>) {
        self.cut(range);
    }

    /// Adds new executable memory.
    pub(crate) fn map(&mut self, range: &Range<u64>) {
        self.cut(range);
        self.regions.insert(range.start, Region { end: range.end, executable: true, came_with_contents: false });
    }

    pub(crate) fn protect(&mut self, range: &Range<u64>, executable: bool) {
        let mut next = range.start;
        let mut fill = |regions: &mut BTreeMap<_, _>, known: Range<u64>| {
            if executable && next < known.start {
                regions.insert(next, Region { end: known.start, executable, came_with_contents: true });
            }
            next = known.end;
        };
        for (start, region) in self.cut(range) {
            fill(&mut self.regions, start..region.end);
            self.regions.insert(start, Region { executable, ..region });
        }
        fill(&mut self.regions, range.end..range.end);
    }

    pub(crate) fn is_executable(&self, address: u64) -> bool {
        self.region(address).is_some_and(|region| region.executable)
    }

    pub(crate) fn came_with_contents(&self, address: u64) -> bool {
        self.region(address).is_some_and(|region| region.came_with_contents)
    }

    pub(crate) fn frame(&self, page: u64) -> FrameId {
        match self.shared.find(page) {
            Some(mapping) => FrameId::Shared(mapping.file, mapping.offset_of(page)),
            None => FrameId::Private(page),
        }
    }

    /// The shared mappings through which a store can change code: all those of a file that is executable anywhere.
    pub(crate) fn aliases(&self) -> Vec<Range<u64>> {
        let has_code = |range: &Range<u64>| {
            self.regions.range(..range.end).next_back().is_some_and(|(_, region)| region.end > range.start)
        };
        let files: Vec<_> = self.shared.0.iter().filter(|it| has_code(&it.range)).map(|it| it.file).collect();
        self.shared.0.iter().filter(|it| files.contains(&it.file)).map(|it| it.range.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn regions_agree_with_a_table_of_every_address() {
        let mut random = Random::new(1, 0);
        let mut space = Space::default();
        // Whether each address is executable, and whether it came with contents.
        let mut table = [None; 24];
        for _ in 0..2000 {
            let start = random.below(24);
            let range = start..start + 1 + random.below(24 - start);
            let entries = &mut table[range.start as usize..range.end as usize];
            match random.below(4) {
                0 => {
                    space.unmap(&range);
                    entries.fill(None);
                }
                1 => {
                    space.map(&range);
                    entries.fill(Some((true, false)));
                }
                choice => {
                    let executable = choice == 2;
                    space.protect(&range, executable);
                    for entry in entries {
                        *entry = entry.map(|(_, old)| (executable, old)).or(executable.then_some((true, true)));
                    }
                }
            }
            for (address, entry) in (0..).zip(table) {
                assert_eq!(space.region(address).map(|it| (it.executable, it.came_with_contents)), entry);
            }
        }
    }
}
