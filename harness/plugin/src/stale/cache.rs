//! The model of instruction caches: which bytes of code were written, and how far their maintenance has come.
//!
//! Linux makes a page's contents fetchable once, when it first maps the page executable. So stores count only after
//! that, and each byte has a state of its own, because data may lie beside code.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::space::{FrameId, Space};
use crate::maps::{Maps, PAGE};

/// What an ISA asks for between a store and a fetch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Protocol {
    /// One of the flushes.
    Flush,
    /// `Clean`, `Complete`, `Invalidate`, `Complete` and `Synchronize`.
    ByLine(Lines),
    /// `Complete` and `InvalidateAny` in either order, and then `Synchronize`.
    Snooping,
}

/// The sizes of cache lines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lines {
    /// Nothing if the data cache needs no cleaning.
    pub(crate) data: Option<u64>,
    pub(crate) instruction: u64,
}

/// A step of a [`Protocol`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Maintenance {
    /// Every store so far is fetched by every thread.
    Flush,
    /// The same for the calling thread at once, and for another when it has been in the kernel.
    FlushThread,
    /// The same on the present core only, which the thread may leave.
    FlushCore,
    /// From now on the kernel flushes the core to which it moves a thread.
    FlushOnMigration,
    /// The stores so far to these addresses are fetched by every thread.
    FlushRange(Range<u64>),
    /// Starts to write a line of the data cache back.
    Clean(u64),
    /// Starts to drop a line from every instruction cache.
    Invalidate(u64),
    /// Drops prefetched instructions, whatever their address.
    InvalidateAny,
    /// Waits for what this thread has started.
    Complete,
    /// This thread fetches afresh.
    Synchronize,
    /// Every thread fetches afresh.
    SynchronizeAll,
}

/// The first step that was left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Missing {
    Flush,
    /// There was only a [`Maintenance::FlushCore`].
    OtherCores,
    Clean,
    CleanBarrier,
    Invalidate,
    InvalidateBarrier,
    Synchronize,
}

/// Who made a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) thread: u64,
    pub(crate) pc: u64,
    pub(crate) link: u64,
}

/// A fetch that may get old bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stale {
    pub(crate) address: u64,
    pub(crate) origin: Origin,
    pub(crate) missing: Missing,
    pub(crate) severity: Severity,
}

/// How sure it is that a [`Stale`] fetch is a fault, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Severity {
    /// Another thread is patching code that is in use, where the old instruction and the new are both right. It is a
    /// fault only if the maintenance never comes.
    Patching,
    Warning,
    Fault,
}

/// Counts the maintenance steps that have a store before them.
type Time = u32;

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Fetchable,
    Written,
    Cleaning,
    Cleaned,
    Invalidating,
    Invalidated,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    stage: Stage,
    /// Of the store, or of reaching [`Stage::Invalidated`].
    time: Time,
    /// An index in [`Cache::origins`].
    origin: u32,
    /// What was last stored.
    value: Option<u8>,
    fetched: bool,
}

/// A page that the kernel has made fetchable.
type Frame = Box<[Byte]>;

/// What one thread has done. A store is covered by a step if its time is less than the step's.
#[derive(Default)]
pub(crate) struct Core {
    pub(crate) thread: u64,
    /// [`Cache::invalidated`] when it last synchronized.
    sees: Time,
    flushed_core: Time,
    completed: Time,
    invalidated_any: Time,
    /// The lines on which it has started a step.
    started: Vec<(FrameId, Range<usize>)>,
}

impl Core {
    pub(crate) fn new(thread: u64) -> Self {
        Self { thread, ..Self::default() }
    }
}

/// The state of all the code in a process.
pub(crate) struct Cache {
    protocol: Protocol,
    pub(crate) space: Space,
    frames: BTreeMap<FrameId, Frame>,
    /// The private pages that had contents when they became executable. They get a frame at their next store or fetch.
    flushed: BTreeSet<u64>,
    origins: Vec<Origin>,
    origin_indices: HashMap<Origin, u32>,
    now: Time,
    /// Whether any byte has the time `now`.
    stamped: bool,
    /// Bytes with an earlier time are in no instruction cache, unless their stage says so.
    invalidated: Time,
    everyone_sees: Time,
    flush_on_migration: bool,
    /// Whether fetched bytes were changed through another mapping, which QEMU does not notice.
    outdated_translations: bool,
}

/// The part of `range` in each page: the page's address, and offsets in it.
fn by_page(range: Range<u64>) -> impl Iterator<Item = (u64, Range<usize>)> {
    let pages = (range.start / PAGE * PAGE..range.end).step_by(PAGE as usize);
    pages.map(move |page| (page, range.start.saturating_sub(page) as usize..(range.end - page).min(PAGE) as usize))
}

fn new_frame() -> Frame {
    vec![Byte::default(); PAGE as usize].into()
}

impl Cache {
    pub(crate) fn new(protocol: Protocol) -> Self {
        Self {
            protocol,
            space: Space::default(),
            frames: BTreeMap::new(),
            flushed: BTreeSet::new(),
            origins: Vec::new(),
            origin_indices: HashMap::new(),
            now: 0,
            stamped: false,
            invalidated: 0,
            everyone_sees: 0,
            flush_on_migration: false,
            outdated_translations: false,
        }
    }

    /// The private pages in a range are replaced by new ones.
    pub(crate) fn discard(&mut self, range: Range<u64>) {
        let frames = self.frames.range(FrameId::Private(range.start)..FrameId::Private(range.end));
        for id in frames.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.frames.remove(&id);
        }
        for page in self.flushed.range(range).copied().collect::<Vec<_>>() {
            self.flushed.remove(&page);
        }
    }

    /// Whether the kernel has made its one flush of a private page.
    pub(crate) fn was_flushed(&self, page: u64) -> bool {
        self.flushed.contains(&page) || self.frames.contains_key(&FrameId::Private(page))
    }

    /// Notes that it has, for these `pages`.
    pub(crate) fn note_flushed(&mut self, pages: Vec<u64>) {
        self.flushed.extend(pages);
    }

    /// Takes the new list of shared mappings. A file that has none left is forgotten, since its number can be reused.
    pub(crate) fn share(&mut self, shared: Maps) {
        self.frames.retain(|id, _| match id {
            FrameId::Private(_) => true,
            FrameId::Shared(file, _) => shared.0.iter().any(|mapping| mapping.file == *file),
        });
        self.space.shared = shared;
    }

    /// Notes a store. Returns whether it changed anything that could be fetched.
    pub(crate) fn store(&mut self, origin: Origin, address: u64, values: &[u8]) -> bool {
        let mut changed = false;
        for (page, offsets) in by_page(address..address + values.len() as u64) {
            let id = self.space.frame(page);
            if self.space.is_executable(page) || self.flushed.contains(&page) {
                // The fault that brings the page in comes before the store, and so does the kernel's flush.
                self.frames.entry(id).or_insert_with(new_frame);
            }
            let Some(frame) = self.frames.get_mut(&id) else { continue };
            let origin = *self.origin_indices.entry(origin).or_insert_with(|| {
                self.origins.push(origin);
                self.origins.len() as u32 - 1
            });
            for offset in offsets {
                let (byte, value) = (&mut frame[offset], Some(values[(page + offset as u64 - address) as usize]));
                if byte.value != value {
                    *byte = Byte { stage: Stage::Written, time: self.now, origin, value, fetched: byte.fetched };
                    self.outdated_translations |= byte.fetched && matches!(id, FrameId::Shared(..));
                    changed = true;
                }
            }
        }
        self.stamped |= changed;
        changed
    }

    /// Gives a time that is later than that of every byte.
    fn tick(&mut self) -> Time {
        self.now += Time::from(std::mem::take(&mut self.stamped));
        self.now
    }

    /// Notes a step. Returns whether QEMU must now drop its translations, so as to run the new code as hardware would.
    pub(crate) fn maintain(&mut self, core: &mut Core, step: Maintenance) -> bool {
        let now = self.tick();
        let flushes = !matches!(step, Maintenance::Synchronize | Maintenance::Complete);
        match (step, self.protocol) {
            (Maintenance::Flush, _) => (self.invalidated, self.everyone_sees) = (now, now),
            (Maintenance::FlushThread, _) => (self.invalidated, core.sees) = (now, now),
            (Maintenance::FlushCore, _) => core.flushed_core = now,
            (Maintenance::FlushOnMigration, _) => self.flush_on_migration = true,
            (Maintenance::FlushRange(range), _) => self.flush_range(range),
            (Maintenance::Synchronize, _) => core.sees = self.invalidated,
            (Maintenance::SynchronizeAll, _) => self.everyone_sees = self.invalidated,
            (Maintenance::Clean(address), Protocol::ByLine(Lines { data: Some(size), .. })) => {
                self.start(core, address, size, Stage::Written, Stage::Cleaning);
            }
            (Maintenance::Invalidate(address), Protocol::ByLine(lines)) => {
                let ready = if lines.data.is_some() { Stage::Cleaned } else { Stage::Written };
                self.start(core, address, lines.instruction, ready, Stage::Invalidating);
            }
            (Maintenance::Complete, Protocol::ByLine(_)) => self.complete(core),
            (Maintenance::Complete, _) => core.completed = now,
            (Maintenance::InvalidateAny, _) => core.invalidated_any = now,
            (Maintenance::Clean(_) | Maintenance::Invalidate(_), _) => {}
        }
        self.invalidated = self.invalidated.max(core.completed.min(core.invalidated_any));
        // QEMU drops the translations of a line that is invalidated by its address.
        flushes && !matches!(self.protocol, Protocol::ByLine(_)) && std::mem::take(&mut self.outdated_translations)
    }

    fn flush_range(&mut self, range: Range<u64>) {
        for (page, offsets) in by_page(range) {
            if let Some(frame) = self.frames.get_mut(&self.space.frame(page)) {
                for byte in &mut frame[offsets] {
                    byte.stage = Stage::Fetchable;
                }
            }
        }
    }

    fn start(&mut self, core: &mut Core, address: u64, line: u64, from: Stage, to: Stage) {
        let (id, first) = (self.space.frame(address / PAGE * PAGE), address % PAGE / line * line);
        let Some(frame) = self.frames.get_mut(&id) else { return };
        let offsets = first as usize..(first + line).min(PAGE) as usize;
        for byte in frame[offsets.clone()].iter_mut().filter(|byte| byte.stage == from) {
            byte.stage = to;
        }
        core.started.push((id, offsets));
    }

    fn complete(&mut self, core: &mut Core) {
        for (id, offsets) in core.started.drain(..) {
            let Some(frame) = self.frames.get_mut(&id) else { continue };
            for byte in &mut frame[offsets] {
                match byte.stage {
                    Stage::Cleaning => byte.stage = Stage::Cleaned,
                    Stage::Invalidating => (byte.stage, byte.time, self.stamped) = (Stage::Invalidated, self.now, true),
                    _ => {}
                }
            }
        }
        self.invalidated = self.tick();
    }

    /// What keeps a byte out of reach for every thread alike.
    fn missing_for_all(&self, byte: &Byte) -> Option<Missing> {
        match (byte.stage, self.protocol) {
            (Stage::Fetchable | Stage::Invalidated, _) => None,
            (Stage::Written, Protocol::ByLine(Lines { data: Some(_), .. })) => Some(Missing::Clean),
            (Stage::Written, Protocol::ByLine(_)) | (Stage::Cleaned, _) => Some(Missing::Invalidate),
            (Stage::Written, _) => (byte.time >= self.invalidated).then_some(Missing::Flush),
            (Stage::Cleaning, _) => Some(Missing::CleanBarrier),
            (Stage::Invalidating, _) => Some(Missing::InvalidateBarrier),
        }
    }

    fn judge(&self, core: &Core, byte: &Byte, address: u64) -> Option<Stale> {
        let missing = match self.missing_for_all(byte) {
            _ if byte.stage == Stage::Fetchable => return None,
            Some(_) if byte.time < core.flushed_core && self.flush_on_migration => return None,
            Some(_) if byte.time < core.flushed_core => Missing::OtherCores,
            Some(missing) => missing,
            None if byte.time < core.sees.max(self.everyone_sees).max(core.flushed_core) => return None,
            None => Missing::Synchronize,
        };
        let origin = self.origins[byte.origin as usize];
        let own = origin.thread == core.thread;
        let in_use = byte.fetched || self.space.came_with_contents(address);
        let severity = match missing {
            Missing::OtherCores => Severity::Warning,
            _ if own => Severity::Fault,
            _ if in_use => Severity::Patching,
            Missing::Synchronize => Severity::Warning,
            _ => Severity::Fault,
        };
        Some(Stale { address, origin, missing, severity })
    }

    /// The worst that is wrong with running these addresses on a thread.
    pub(crate) fn inspect(&self, core: &Core, range: Range<u64>) -> Option<Stale> {
        let mut worst: Option<Stale> = None;
        for (page, offsets) in by_page(range) {
            let Some(frame) = self.frames.get(&self.space.frame(page)) else { continue };
            for stale in offsets.filter_map(|offset| self.judge(core, &frame[offset], page + offset as u64)) {
                if worst.is_none_or(|worst| stale.severity > worst.severity) {
                    worst = Some(stale);
                }
            }
        }
        worst
    }

    /// As [`Self::inspect`], and notes that they were run.
    pub(crate) fn fetch(&mut self, core: &Core, range: Range<u64>) -> Option<Stale> {
        let stale = self.inspect(core, range.clone());
        for (page, offsets) in by_page(range) {
            if self.space.is_executable(page) {
                for byte in &mut self.frames.entry(self.space.frame(page)).or_insert_with(new_frame)[offsets] {
                    byte.fetched = true;
                }
            }
        }
        stale
    }

    /// Whether a byte still waits for maintenance that no thread can do without.
    pub(crate) fn is_neglected(&self, address: u64) -> bool {
        let frame = self.frames.get(&self.space.frame(address / PAGE * PAGE));
        frame.is_some_and(|frame| self.missing_for_all(&frame[(address % PAGE) as usize]).is_some())
    }
}

#[cfg(test)]
mod tests;
