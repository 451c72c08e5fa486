//! A set of pages that every store can afford to look up.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crate::maps::PAGE;

const PAGES_IN_TABLE: u64 = 1 << 18;
const TABLE_SPAN: u64 = PAGES_IN_TABLE * PAGE;
/// Enough for addresses of 48 bits.
const TABLES: usize = 1 << 18;

/// A flag for each page, in tables that are made when first needed and never freed.
pub(super) struct Watched([AtomicPtr<AtomicBool>; TABLES]);

impl Watched {
    pub(super) const fn new() -> Self {
        Self([const { AtomicPtr::new(null_mut()) }; TABLES])
    }

    fn table(&self, address: u64) -> &AtomicPtr<AtomicBool> {
        &self.0[(address / TABLE_SPAN) as usize % TABLES]
    }

    #[inline]
    fn flag(&self, address: u64) -> Option<&AtomicBool> {
        let table = self.table(address).load(Acquire);
        // SAFETY: a table has `PAGES_IN_TABLE` flags, and is never freed.
        (!table.is_null()).then(|| unsafe { &*table.add((address / PAGE % PAGES_IN_TABLE) as usize) })
    }

    #[inline]
    pub(super) fn contains(&self, address: u64) -> bool {
        self.flag(address).is_some_and(|flag| flag.load(Relaxed))
    }

    pub(super) fn set(&self, range: Range<u64>, watched: bool) {
        let mut page = range.start;
        while page < range.end {
            match self.flag(page) {
                Some(flag) => {
                    flag.store(watched, Relaxed);
                    page += PAGE;
                }
                None if watched => {
                    let table = vec![false; PAGES_IN_TABLE as usize].leak().as_mut_ptr().cast();
                    // If another thread was first, its table serves.
                    let _ = self.table(page).compare_exchange(null_mut(), table, AcqRel, Acquire);
                }
                None => page = (page + 1).next_multiple_of(TABLE_SPAN),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_may_cross_tables() {
        static WATCHED: Watched = Watched::new();
        let edge = 5 * TABLE_SPAN;
        let around = || [edge - PAGE - 1, edge - 1, edge, edge + PAGE].map(|address| WATCHED.contains(address));
        WATCHED.set(edge - PAGE..edge + PAGE, true);
        assert_eq!(around(), [false, true, true, false]);
        WATCHED.set(0..edge, false);
        assert_eq!(around(), [false, false, true, false]);
    }
}
