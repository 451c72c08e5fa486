//! The shared memory that collective calls work in.
//!
//! Each PE has a row of seats. It takes one for each team that it is in, and one during each call on an active set.
//! Other PEs touch a seat only while its owner is in a collective call with them, except for the barrier in it.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::ptr::with_exposed_provenance;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::control::GRANULE;
use crate::job::Job;
use crate::sync::Barrier;

/// How many teams from splits a PE can be in at once.
pub const MAX_TEAMS: usize = 128;

/// The first two seats are those of the predefined teams.
pub(crate) const FOR_TEAMS: Range<usize> = 2..2 + MAX_TEAMS;
pub(crate) const FOR_ACTIVE_SETS: Range<usize> = FOR_TEAMS.end..SEATS;
const SEATS: usize = 192;

/// Every PE maps every seat, so they are small where addresses are scarce.
const SEAT_BYTES: usize = if usize::BITS < 64 { 4 << 10 } else { 64 << 10 };
pub(crate) const STAGE_BYTES: usize = SEAT_BYTES - 512;
pub(crate) const BYTES_PER_PE: usize = SEATS * SEAT_BYTES;

const _: () = assert!(size_of::<Seat>() == SEAT_BYTES && BYTES_PER_PE.is_multiple_of(GRANULE));

/// 64 bits on any target. A barrier comes between a write and the reads, so the halves need no order.
pub(crate) struct Wide([AtomicU32; 2]);

impl Wide {
    pub(crate) fn get(&self) -> u64 {
        u64::from(self.0[0].load(Relaxed)) << 32 | u64::from(self.0[1].load(Relaxed))
    }

    pub(crate) fn set(&self, value: u64) {
        self.0[0].store((value >> 32) as u32, Relaxed);
        self.0[1].store(value as u32, Relaxed);
    }
}

/// All zeroes is a free seat.
#[repr(C)]
pub(crate) struct Seat {
    /// A team meets at that of its first member. It is never reset, since a slow member may still be leaving it.
    pub(crate) barrier: Barrier,
    /// The function that the owner is in, and then the arguments that all members must have in common.
    pub(crate) call: [Wide; 8],
    /// What the owner tells the other members, such as how much it brings to a collect.
    pub(crate) offers: [Wide; 2],
    /// Not zero if the members' calls differ: see `Group::compare_calls`.
    pub(crate) verdict: AtomicU32,
    taken: AtomicU32,
    stage: Stage,
}

#[repr(align(128))]
struct Stage(UnsafeCell<[u8; STAGE_BYTES]>);

impl Seat {
    /// [`STAGE_BYTES`] bytes, through which values that are not symmetric pass to other members.
    pub(crate) fn stage(&self) -> *mut u8 {
        self.stage.0.get().cast()
    }

    pub(crate) fn vacate(&self) {
        self.taken.store(0, SeqCst);
    }
}

impl Job {
    pub(crate) fn seat(&self, pe: usize, number: usize) -> &Seat {
        assert!(pe < self.pes && number < SEATS);
        // SAFETY: each PE's row stays mapped and is page-aligned, and any bytes are a valid seat.
        unsafe { &*with_exposed_provenance::<Seat>(self.seats).add(pe * SEATS + number) }
    }

    /// Takes one of this PE's free seats, and gives its number.
    pub(crate) fn take_seat(&self, mut among: Range<usize>) -> Option<usize> {
        among.find(|&number| self.seat(self.rank, number).taken.swap(1, SeqCst) == 0)
    }
}
