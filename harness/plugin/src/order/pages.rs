//! What the model calls each of a process's addresses, and where the plugin can touch them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::host;
use super::model::Location;
use crate::maps::{Maps, PAGE};
use crate::qemu;
use crate::random::Random;

const REMEMBERED: usize = 1 << 13;

/// Move when any mapping of the process may have changed, and when a shared one may have. Any thread can say so.
static CHANGES: AtomicU64 = AtomicU64::new(1);
static SHARED_CHANGES: AtomicU64 = AtomicU64::new(0);

/// Says that mappings are changing, and whether new shared ones may be among them.
pub(super) fn mappings_change(shares: bool) {
    SHARED_CHANGES.fetch_add(shares.into(), Release);
    CHANGES.fetch_add(1, Release);
}

/// Where the locations of a file or of a process's private memory start. They are scattered over 2^63 bytes, so the
/// parts in use do not meet.
fn origin(shared: bool, number: u64) -> Location {
    Random::new(shared.into(), number).below((1 << 63) / PAGE) * PAGE
}

#[derive(Clone, Copy, Default)]
struct Page {
    number: u64,
    /// [`CHANGES`] when this was found out.
    valid_at: u64,
    location: Location,
    writable: bool,
}

/// A process's recently used pages.
pub(super) struct Pages {
    private: Location,
    shared: Maps,
    shared_valid_at: u64,
    recent: Box<[Page]>,
}

impl Pages {
    /// For the process whose first thread has this serial number.
    pub(super) fn new(serial: u32) -> Self {
        let recent = vec![Page::default(); REMEMBERED].into();
        Self { private: origin(false, serial.into()), shared: Maps::default(), shared_valid_at: 0, recent }
    }

    /// Whether a range is known to have shared memory in it.
    pub(super) fn shares(&self, start: u64, len: u64) -> bool {
        self.shared.overlapping(&(start..start.saturating_add(len))).next().is_some()
    }

    #[inline]
    fn page(&mut self, address: u64) -> &mut Page {
        let (number, valid_at) = (address / PAGE, CHANGES.load(Acquire));
        let index = number as usize % REMEMBERED;
        if (self.recent[index].number, self.recent[index].valid_at) != (number, valid_at) {
            self.recent[index] = Page { number, valid_at, location: self.look_up(number * PAGE), writable: false };
        }
        &mut self.recent[index]
    }

    #[inline(never)]
    fn look_up(&mut self, page: u64) -> Location {
        let changes = SHARED_CHANGES.load(Acquire);
        if std::mem::replace(&mut self.shared_valid_at, changes) != changes {
            self.shared = Maps::read_shared();
        }
        match self.shared.find(page) {
            Some(mapping) => origin(true, mapping.file.0) + mapping.offset_of(page),
            None => self.private + page,
        }
    }

    #[inline]
    pub(super) fn locate(&mut self, address: u64) -> Location {
        self.page(address).location + address % PAGE
    }

    /// Whether the plugin can read an address that the guest is about to store to. The store may be going to fault.
    #[inline]
    pub(super) fn can_read(&mut self, address: u64) -> bool {
        let page = self.page(address);
        if !page.writable {
            page.writable = host::is_writable(qemu::host_address(address / PAGE * PAGE));
        }
        page.writable
    }
}
