//! The memory model: which loads may still get the value that a store replaced.
//!
//! RISC-V and Arm are multi-copy atomic: an execution is allowed if all its accesses fit on one timeline that keeps
//! the orders which the ISA preserves, and on which each load reads the latest store. The threads really run one at
//! a time, and the model builds such a timeline beside them, in which loads may move earlier and stores later:
//!
//! - A load takes the earliest time that its thread's fences, its acquires and its address allow.
//! - A store's time is left open, from when it ran until its thread next orders its stores. It is settled when
//!   another thread reads it or anything overwrites it.
//! - A load may get the old value if its time can be before the store's. The store is then kept after the load.
//!
//! So every edge of the manuals' orders points forwards in time, and the only edge against the real order, from an old
//! load to its store, does so strictly. No cycle can form. Whatever the model forgets makes a load's time later,
//! which allows fewer old values and never more.
//!
//! Times are plain numbers, so threads cost nothing and have no limit. [`Memory`] has a fixed size and no pointers,
//! so processes can share it.

use std::ops::Range;

use crate::isa::effect::{Access, Acquire, Fence, Flow, Operation, Set};
use crate::random::GOLDEN;

/// A point on the timeline.
pub(crate) type Time = u64;

/// Names a byte of memory, the same in every process. Its alignment is the address's.
pub(crate) type Location = u64;

/// Memory is tracked in aligned words of this many bytes.
pub(crate) const WORD: u64 = 8;
/// The time between two stores, which leaves room to put loads in between.
const TICK: Time = 16;
const CELL_BITS: u32 = 17;
const BATCHES: u64 = 1 << 18;
/// No store stays unseen for longer than this.
const LIFETIME: Time = BATCHES * TICK;

/// A store, or the part of one that is in one word.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Store {
    /// The bits of the word that still hold what it wrote. An unused entry has none.
    mask: u64,
    /// Its time, or the earliest that it can have while that is open.
    earliest: Time,
    /// When its thread began the batch that it is in. Zero once its time is settled.
    batch: Time,
    /// The earliest time at which its own thread can read it.
    forwarded: Time,
    site: u64,
    thread: u32,
    /// The threads that may not get the old value, by [`Hart::bit`].
    seen: u32,
}

/// The latest stores to one word. Words take a cell from one another, as lines of a cache do.
#[repr(C, align(128))]
struct Cell {
    word: Location,
    /// No store that has left this cell has a later time.
    floor: Time,
    /// What `stores` replaced, and what they wrote.
    old: u64,
    new: u64,
    /// Two, since a flag often shares a word with its data. Their masks do not overlap.
    stores: [Store; 2],
}

impl Cell {
    /// Settles and drops the stores that have any of these bits.
    #[inline]
    fn retire(&mut self, mask: u64) {
        for store in self.stores.iter_mut().filter(|store| store.mask & mask != 0) {
            self.floor = self.floor.max(store.earliest);
            store.mask = 0;
        }
    }

    /// Enters a store in place of those that it overwrites, or of another word's.
    #[inline(always)]
    fn write(&mut self, word: Location, mut store: Store, (old, new): Change) {
        self.retire(if self.word == word { store.mask } else { u64::MAX });
        self.word = word;
        self.old = (self.old & !store.mask) | (old.unwrap_or(new) & store.mask);
        self.new = (self.new & !store.mask) | (new & store.mask);
        store.seen = if old.is_some() { 0 } else { u32::MAX };
        let [first, second] = &self.stores;
        let index = usize::from(first.mask != 0 && (second.mask == 0 || second.earliest < first.earliest));
        let older = &self.stores[index];
        // Stores of one batch that nobody has seen may as well happen together.
        if older.mask != 0 && older.batch != 0 && (older.batch, older.seen) == (store.batch, store.seen) {
            store.mask |= older.mask;
            store.forwarded = store.forwarded.max(older.forwarded);
        } else if older.mask != 0 {
            self.floor = self.floor.max(older.earliest);
        }
        self.stores[index] = store;
    }
}

/// The state of all memory. All zeros is the state at the start.
#[repr(C)]
pub(crate) struct Memory {
    now: Time,
    /// Everything up to this time has happened for every thread.
    horizon: Time,
    /// A batch is the stores of one thread with no order among them. This has the time at which each recent one
    /// ended, or zero.
    batch_ends: [Time; BATCHES as usize],
    cells: [Cell; 1 << CELL_BITS],
}

/// What one thread has been ordered after.
#[derive(Clone)]
pub(crate) struct Hart {
    id: u32,
    /// No later load can be before this.
    bound: Time,
    /// The latest time of a load so far.
    loaded: Time,
    /// The latest time of another thread's store that it has read. This decides nothing that is allowed.
    witnessed: Time,
    /// The time of the last release.
    released: Time,
    /// The start of its open batch, or zero.
    batch: Time,
    /// For each register, the latest load on which it depends.
    registers: [Time; Set::CAPACITY],
}

/// An old value that a load may be given.
pub(crate) struct OldValue {
    /// From the start of the word in which the load begins to this word, in bytes.
    pub(crate) offset: u64,
    /// The bits that are to be old. The others stay as they are.
    pub(crate) mask: u64,
    pub(crate) old: u64,
    /// What those bits hold now, unless something that the model does not see has written them.
    pub(crate) new: u64,
    /// Whether the thread has already seen a store that was made later, which x86 would not allow.
    pub(crate) overtaken: bool,
    /// As it was given to [`Memory::store`].
    pub(crate) site: u64,
}

/// A word's contents before a store, if they are known, and after it.
pub(crate) type Change = (Option<u64>, u64);

/// The word that has all of these bytes, if one does, and their bits in it. Most accesses are of this kind.
#[inline(always)]
fn one_word(bytes: &Range<Location>) -> Option<(Location, u64)> {
    let (skipped, size) = (bytes.start % WORD, bytes.end - bytes.start);
    (skipped + size <= WORD).then(|| (bytes.start - skipped, (u64::MAX >> (8 * (WORD - size))) << (8 * skipped)))
}

/// Each word that has some of these bytes: its offset from the first, its location, and the bits in question.
#[inline]
fn words(bytes: &Range<Location>) -> impl Iterator<Item = (u64, Location, u64)> {
    let (first, skipped) = (bytes.start / WORD * WORD, bytes.start % WORD);
    let end = skipped + (bytes.end - bytes.start);
    (0..end.div_ceil(WORD)).map(move |index| {
        let offset = index * WORD;
        let (low, high) = (skipped.saturating_sub(offset), (end - offset).min(WORD));
        (offset, first + offset, (u64::MAX << (8 * low)) & (u64::MAX >> (8 * (WORD - high))))
    })
}

impl Hart {
    /// A thread that has seen everything up to `since`. No other may have the same `id`.
    pub(crate) fn new(id: u32, since: Time) -> Self {
        Self { id, bound: since, loaded: since, witnessed: 0, released: 0, batch: 0, registers: [0; Set::CAPACITY] }
    }

    /// Whether it has made stores that nothing orders yet.
    pub(crate) fn has_open_stores(&self) -> bool {
        self.batch != 0
    }

    /// Threads may share a bit, which only takes old values from them.
    fn bit(&self) -> u32 {
        1 << (self.id % u32::BITS)
    }

    #[inline]
    fn dependency(&self, on: Set) -> Time {
        on.indices().fold(0, |time, index| time.max(self.registers[index]))
    }

    #[inline]
    fn define(&mut self, registers: Set, time: Time) {
        for index in registers.indices() {
            self.registers[index] = time;
        }
    }

    /// Follows instructions that only compute.
    #[inline]
    pub(crate) fn compute(&mut self, flows: &[Flow]) {
        // When every load is already before all later ones, no dependency can add anything.
        if self.loaded > self.bound {
            for flow in flows {
                self.define(flow.to, self.dependency(flow.from));
            }
        }
    }

    /// Puts a load at `time`.
    #[inline]
    fn finish_load(&mut self, access: &Access, time: Time) {
        self.loaded = self.loaded.max(time);
        if access.acquire != Acquire::No {
            self.bound = self.bound.max(time);
        }
        let in_part = access.operation == Operation::Several || access.to.overlaps(Set::OTHERS);
        self.define(access.to, if in_part { time.max(self.dependency(access.to)) } else { time });
    }
}

impl Memory {
    /// A time that nothing so far is after.
    pub(crate) fn now(&self) -> Time {
        self.now
    }

    fn tick(&mut self) -> Time {
        self.now += TICK;
        self.now
    }

    /// Neighbouring words have neighbouring cells, and distant regions start at unrelated ones.
    #[inline]
    fn cell(&mut self, word: Location) -> &mut Cell {
        let number = word / WORD;
        let start = (number >> CELL_BITS).wrapping_mul(GOLDEN) >> (64 - CELL_BITS);
        &mut self.cells[(number + start) as usize % (1 << CELL_BITS)]
    }

    fn batch_end(&mut self, batch: Time) -> &mut Time {
        &mut self.batch_ends[(batch / TICK % BATCHES) as usize]
    }

    fn end_batch(&mut self, hart: &mut Hart) {
        let batch = std::mem::take(&mut hart.batch);
        if batch != 0 {
            let now = self.tick();
            // The entry of an older one belongs to another by now.
            if now - batch < LIFETIME {
                *self.batch_end(batch) = now;
            }
        }
    }

    /// The latest time that a store can have.
    fn latest(&mut self, store: &Store) -> Time {
        match store.batch {
            0 if self.now - store.earliest < LIFETIME => store.earliest,
            batch if batch > self.horizon && self.now - batch < LIFETIME => match *self.batch_end(batch) {
                0 => Time::MAX,
                end => end,
            },
            _ => 0,
        }
    }

    pub(crate) fn fence(&mut self, hart: &mut Hart, fence: Fence) {
        if fence.store_store || fence.store_load {
            self.end_batch(hart);
        }
        if fence.load_load {
            hart.bound = hart.bound.max(hart.loaded);
        }
        if fence.store_load {
            hart.bound = self.now;
        }
    }

    /// A full fence on every thread. This also makes up for any accesses so far that the model was not told of.
    pub(crate) fn fence_all(&mut self) {
        self.horizon = self.tick();
    }

    /// Some of these bytes are stored to, and the model is not told which.
    pub(crate) fn forget(&mut self, bytes: Range<Location>) {
        let now = self.tick();
        for (_, word, _) in words(&bytes) {
            let cell = self.cell(word);
            if cell.word == word {
                cell.retire(u64::MAX);
            }
            cell.floor = now;
        }
    }

    /// The time before which a load cannot be, whatever it reads.
    #[inline(always)]
    fn earliest_load(&self, hart: &Hart, access: &Access) -> Time {
        let after_release = if access.acquire == Acquire::Strong { hart.released } else { 0 };
        hart.bound.max(self.horizon).max(after_release).max(hart.dependency(access.address_from))
    }

    /// Does the work of [`Self::load`] quickly if there is nothing to decide or to settle. Returns whether it did.
    #[inline(always)]
    pub(crate) fn load_familiar(&mut self, hart: &mut Hart, access: &Access, bytes: &Range<Location>) -> bool {
        let Some((word, mask)) = one_word(bytes).filter(|_| !access.release) else { return false };
        let cell = self.cell(word);
        let found = cell.stores.iter().find(|store| cell.word == word && store.mask & mask != 0);
        let time = match found {
            None => cell.floor,
            Some(store) if store.mask & mask != mask => return false,
            Some(store) if store.thread == hart.id => store.forwarded,
            Some(store) if store.batch == 0 && store.seen & hart.bit() != 0 => store.earliest,
            Some(_) => return false,
        };
        hart.finish_load(access, time.max(self.earliest_load(hart, access)));
        true
    }

    /// Follows a load. If it may have an old value, `take_old` is asked whether it does.
    ///
    /// Returns whether this is the thread's first sight of another's store.
    #[inline]
    pub(crate) fn load(
        &mut self,
        hart: &mut Hart,
        access: &Access,
        bytes: Range<Location>,
        take_old: impl FnOnce(&OldValue) -> bool,
    ) -> bool {
        if access.release {
            self.fence(hart, Fence::FULL);
        }
        let mut time = self.earliest_load(hart, access);
        let mut news = false;
        // One store that the thread has not seen is left undecided, and all others are read as they are.
        let mut undecided = None;
        for (offset, word, mask) in words(&bytes) {
            let cell = self.cell(word);
            let mut rest = mask;
            let present = cell.word == word;
            for (index, store) in cell.stores.iter_mut().enumerate().filter(|(_, it)| present && it.mask & mask != 0) {
                rest &= !store.mask;
                if store.thread == hart.id {
                    time = time.max(store.forwarded);
                } else if store.seen & hart.bit() == 0 && undecided.is_none() {
                    undecided = Some((offset, word, mask, index));
                    news = true;
                } else {
                    time = time.max(store.read_by(hart));
                }
            }
            if rest != 0 {
                time = time.max(cell.floor);
            }
        }
        if let Some(part) = undecided {
            time = self.decide(hart, time, part, |old| access.operation == Operation::Load && take_old(old));
        }
        hart.finish_load(access, time);
        news
    }

    /// Reads a store or what it replaced, no earlier than `time`. Gives the load's time.
    #[inline(never)]
    fn decide(
        &mut self,
        hart: &mut Hart,
        time: Time,
        (offset, word, mask, index): (u64, Location, u64, usize),
        take_old: impl FnOnce(&OldValue) -> bool,
    ) -> Time {
        // The store may have to move past everything so far.
        self.tick();
        let &mut Cell { floor, old, new, stores, .. } = self.cell(word);
        let (store, early) = (stores[index], time.max(floor));
        let overtaken = hart.witnessed >= store.earliest;
        let value = OldValue { offset, mask: mask & store.mask, old, new, overtaken, site: store.site };
        let is_old = early < self.latest(&store) && (old ^ new) & value.mask != 0 && take_old(&value);
        let store = &mut self.cell(word).stores[index];
        if is_old {
            store.earliest = store.earliest.max(early + 1);
            // Once only, so that a thread which waits for a store gets it.
            store.seen |= hart.bit();
            early
        } else {
            time.max(store.read_by(hart))
        }
    }

    /// Whether another thread has written or read what the word of this byte holds. This decides nothing that is allowed.
    #[inline(always)]
    pub(crate) fn is_shared(&mut self, hart: &Hart, byte: Location) -> bool {
        let cell = self.cell(byte);
        let is_shared =
            |store: &Store| store.mask != 0 && (store.thread != hart.id || !matches!(store.seen, 0 | u32::MAX));
        cell.word == byte / WORD * WORD && cell.stores.iter().any(is_shared)
    }

    /// Follows a store, or the store of an update, whose load must have been followed just before.
    ///
    /// `change` is asked about each word, by its offset from the first.
    #[inline(always)]
    pub(crate) fn store(
        &mut self,
        hart: &mut Hart,
        access: &Access,
        bytes: Range<Location>,
        site: u64,
        change: impl Fn(u64) -> Change,
    ) {
        let updates = matches!(access.operation, Operation::Update | Operation::StoreConditional);
        if access.release || hart.batch <= self.horizon || self.now - hart.batch > LIFETIME / 2 {
            self.end_batch(hart);
        }
        let now = self.tick();
        // A store that is in two words and may be atomic must have one time in both.
        let indivisible = bytes.start % WORD + (bytes.end - bytes.start) > WORD
            && (bytes.start % WORD != 0 || access.atomic_pair && bytes.start % (2 * WORD) == 0);
        let settled = updates || access.release || indivisible;
        if !settled && hart.batch == 0 {
            hart.batch = now;
            *self.batch_end(now) = 0;
        }
        let batch = if settled { 0 } else { hart.batch };
        let forwarded = if updates { now } else { hart.dependency(access.address_from | access.data_from) };
        let store = Store { mask: 0, earliest: now, batch, forwarded, site, thread: hart.id, seen: 0 };
        match one_word(&bytes) {
            Some((word, mask)) => self.cell(word).write(word, Store { mask, ..store }, change(0)),
            None => {
                for (offset, word, mask) in words(&bytes) {
                    self.cell(word).write(word, Store { mask, ..store }, change(offset));
                }
            }
        }
        if access.release {
            hart.released = now;
        }
        if updates {
            // On RISC-V an update is one access, so what follows its load follows its store.
            hart.finish_load(access, now);
        } else if access.operation == Operation::Several {
            hart.define(access.to, hart.dependency(access.to | access.address_from));
        }
    }
}

impl Store {
    /// Another thread reads it. Gives its time, which is now settled.
    #[inline]
    fn read_by(&mut self, hart: &mut Hart) -> Time {
        hart.witnessed = hart.witnessed.max(self.earliest);
        self.batch = 0;
        self.seen |= hart.bit();
        self.earliest
    }
}

#[cfg(test)]
mod litmus;
