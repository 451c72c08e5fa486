//! Finds code that is run after it was written without the maintenance that the ISA and Linux require.
//!
//! This file feeds the model in [`cache`] from QEMU. Nothing is instrumented until the program makes memory that can
//! hold changing code.

pub(crate) mod cache;
mod space;
mod vdso;
mod watched;
mod written;

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_uint;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, OnceLock};

use self::cache::{Cache, Core, Maintenance, Missing, Origin, Severity, Stale};
use self::watched::Watched;
use crate::check::Check;
use crate::entry::{self, Checker};
use crate::isa::{Isa, Word};
use crate::linux::Call;
use crate::maps::{Maps, PAGE};
use crate::os::{self, ThreadName};
use crate::qemu::{self, AccessInfo, Block, Direction, Guest, Registers};
use crate::record::{Event, Record};
use crate::report;

/// The widest access that QEMU reports.
const WIDEST: u64 = 16;
/// A block's length fits in this many bits, which leaves the rest of a callback's argument for its address.
const LENGTH_BITS: u32 = 16;
const REMEMBERED_BLOCKS: usize = 509;

static ISA: OnceLock<&'static Isa> = OnceLock::new();
static PROCESS: OnceLock<Process> = OnceLock::new();
/// Whether blocks are instrumented.
static ARMED: AtomicBool = AtomicBool::new(false);
/// The pages in which a store can change code.
static WATCHED: Watched = Watched::new();
/// Counts the stores that changed such a page. A block that was judged needs no second look until this moves.
static CHANGES: AtomicU64 = AtomicU64::new(0);
static THREADS_STARTED: AtomicU64 = AtomicU64::new(0);
static THREADS_ALIVE: AtomicU64 = AtomicU64::new(0);

struct Process {
    vdso_flush: Option<u64>,
    state: Mutex<State>,
}

struct State {
    cache: Cache,
    /// Whether the program has ever made a shared mapping.
    shares: bool,
    /// Fetches that were [`Severity::Patching`], until it is known whether the maintenance came.
    suspects: Vec<Fetch>,
}

struct Thread {
    core: Core,
    guest: Guest,
    /// Blocks that this thread has run, each with [`CHANGES`] at that time.
    judged: [(usize, u64); REMEMBERED_BLOCKS],
}

/// A stale fetch, with what the report needs.
struct Fetch {
    stale: Stale,
    block: u64,
    link: u64,
    thread: ThreadName,
}

thread_local! {
    static THREAD: RefCell<Box<Thread>> = RefCell::new(Box::new(Thread {
        core: Core::new(THREADS_STARTED.fetch_add(1, Relaxed)),
        guest: Guest::new(),
        judged: [(0, 0); REMEMBERED_BLOCKS],
    }));
}

struct StaleCode;

pub(crate) fn checker(isa: &'static Isa) -> &'static dyn Checker {
    ISA.get_or_init(|| isa);
    &StaleCode
}

fn isa() -> &'static Isa {
    ISA.get().expect("the checker was made with an ISA")
}

/// It is first asked for when the first thread starts, which is as early as registers can be read.
fn process() -> &'static Process {
    PROCESS.get_or_init(|| {
        let (guest, rules) = (Guest::new(), &isa().code);
        let cache = Cache::new((rules.protocol)(&|name| guest.named_register(name)));
        Process {
            vdso_flush: rules.vdso_flush.as_ref().and_then(|flush| vdso::find(&guest, flush.symbol)),
            state: Mutex::new(State { cache, shares: false, suspects: Vec::new() }),
        }
    })
}

fn state() -> MutexGuard<'static, State> {
    os::lock(&process().state)
}

impl Checker for StaleCode {
    fn thread_starts(&self) {
        THREADS_ALIVE.fetch_add(1, SeqCst);
        maintain(|_| Some(Maintenance::Synchronize));
    }

    fn thread_ends(&self) {
        THREADS_ALIVE.fetch_sub(1, SeqCst);
    }

    fn translate(&self, block: &Block) {
        if !ARMED.load(SeqCst) {
            return;
        }
        let range = block.range();
        if (WATCHED.contains(range.start) || WATCHED.contains(range.end - 1)) && !passes_for_good(&range) {
            let packed = (range.start << LENGTH_BITS) | (range.end - range.start);
            block.on_entry(entered, Registers::Read, packed as usize);
        }
        for instruction in &block.instructions {
            instruction.after_access(stored, Direction::Stores, instruction.address as usize);
            if (isa().code.may_maintain)(instruction.word) {
                instruction.before(maintains, Registers::Read, instruction.word.0 as usize);
            } else if Some(instruction.address) == process().vdso_flush {
                instruction.before(vdso_flushes, Registers::Read, 0);
            }
        }
    }

    fn before_call(&self, call: &Call) {
        if *call == Call::Exec {
            self.process_ends();
        }
    }

    fn after_call(&self, call: &Call, result: Option<u64>) {
        if let Some(step) = (isa().code.call)(call) {
            maintain(|_| Some(step));
        }
        match (*call, result) {
            (Call::Read { buffer, .. }, Some(len)) => kernel_stored(buffer..buffer + len),
            (_, Some(result)) => {
                let has_code = follow_mappings(call, result);
                if has_code && !ARMED.swap(true, SeqCst) {
                    entry::translate_again();
                }
            }
            _ => {}
        }
        if ARMED.load(Relaxed) {
            maintain(|_| Some(Maintenance::Synchronize));
        }
    }

    fn process_ends(&self) {
        // QEMU also ends this way if it cannot load the program, when there is no thread.
        if PROCESS.get().is_some() {
            state().settle_suspects(&(0..u64::MAX));
        }
    }

    fn lock_for_fork(&self) -> Box<dyn Any> {
        Box::new(state())
    }
}

/// Follows a call that succeeded. Returns whether it made memory that can hold changing code.
fn follow_mappings(call: &Call, result: u64) -> bool {
    match *call {
        Call::Map { len, writable, executable, shared } => {
            let (range, has_code) = (result..result + len, executable && (writable || shared));
            let mut state = state();
            state.unmap(&range);
            if has_code {
                state.cache.space.map(&range);
                WATCHED.set(range, true);
            }
            state.shares |= shared;
            if shared && (has_code || ARMED.load(SeqCst)) {
                state.read_shared();
            }
            has_code
        }
        Call::Protect { start, len, executable } => {
            let (range, mut state) = (start..start + len, state());
            state.cache.space.protect(&range, executable);
            if executable {
                if state.shares && (!ARMED.load(SeqCst) || state.is_shared(&range)) {
                    state.read_shared();
                }
                let written = written::pages(range.clone(), |page| !state.cache.was_flushed(page));
                state.cache.note_flushed(written);
                WATCHED.set(range, true);
            }
            executable
        }
        Call::Remap { start, len, new_len } => {
            let (old, new, mut state) = (start..start + len, result..result + new_len, state());
            let (executable, shared) = (state.cache.space.is_executable(start), state.is_shared(&(start..start + 1)));
            state.unmap(&old);
            state.unmap(&new);
            state.cache.space.protect(&new, executable);
            WATCHED.set(new, executable);
            if shared {
                state.read_shared();
            }
            false
        }
        Call::Unmap { start, len } => {
            state().unmap(&(start..start + len));
            false
        }
        Call::Discard { start, len } => {
            state().cache.discard(start..start + len);
            false
        }
        _ => false,
    }
}

impl State {
    fn is_shared(&self, range: &Range<u64>) -> bool {
        self.cache.space.shared.overlapping(range).next().is_some()
    }

    fn read_shared(&mut self) {
        self.cache.share(Maps::read_shared());
        for alias in self.cache.space.aliases() {
            WATCHED.set(alias, true);
        }
    }

    fn unmap(&mut self, range: &Range<u64>) {
        self.settle_suspects(range);
        self.cache.space.unmap(range);
        self.cache.discard(range.clone());
        WATCHED.set(range.clone(), false);
        if self.is_shared(range) {
            self.read_shared();
        }
    }

    /// Reports the suspects in a range whose maintenance has not come, since it now never will.
    fn settle_suspects(&mut self, range: &Range<u64>) {
        self.suspects.retain(|fetch| {
            let inside = range.contains(&fetch.stale.address);
            if inside && self.cache.is_neglected(fetch.stale.address) {
                fetch.report(Event::Fault);
            }
            !inside
        });
    }
}

/// Whether a block that is being translated is right for every thread, for as long as the translation lasts.
///
/// QEMU drops a translation when its bytes are stored to, unless the store goes through another mapping.
fn passes_for_good(range: &Range<u64>) -> bool {
    THREAD.with_borrow(|thread| {
        // A thread that starts later has seen all that this one has. One that exists may have seen nothing.
        let stranger = Core::new(u64::MAX);
        let core = if THREADS_ALIVE.load(SeqCst) == 1 { &thread.core } else { &stranger };
        let mut state = state();
        !state.is_shared(range)
            && state.cache.inspect(core, range.clone()).is_none()
            && state.cache.fetch(core, range.clone()).is_none()
    })
}

extern "C" fn entered(_: c_uint, packed: usize) {
    THREAD.with_borrow_mut(|thread| {
        let now = (packed, CHANGES.load(Relaxed));
        if std::mem::replace(&mut thread.judged[packed % REMEMBERED_BLOCKS], now) != now {
            let start = packed as u64 >> LENGTH_BITS;
            judge(thread, start..start + packed as u64 % (1 << LENGTH_BITS));
        }
    });
}

#[inline(never)]
fn judge(thread: &Thread, block: Range<u64>) {
    let mut state = state();
    let Some(stale) = state.cache.fetch(&thread.core, block.clone()) else { return };
    let fetch = Fetch { stale, block: block.start, link: thread.link(), thread: os::thread_name() };
    match stale.severity {
        Severity::Fault => fetch.report(Event::Fault),
        Severity::Warning => fetch.report(Event::Warning),
        Severity::Patching if stale.missing == Missing::Synchronize => {}
        Severity::Patching => {
            state.suspects.retain(|suspect| suspect.stale.address != stale.address);
            state.suspects.push(fetch);
        }
    }
}

extern "C" fn stored(_: c_uint, info: AccessInfo, address: u64, pc: usize) {
    if WATCHED.contains(address) || address % PAGE > PAGE - WIDEST {
        guest_stored(info, address, pc as u64);
    }
}

#[cold]
#[inline(never)]
fn guest_stored(info: AccessInfo, address: u64, pc: u64) {
    let range = address..address + qemu::access_size(info);
    if WATCHED.contains(range.start) || WATCHED.contains(range.end - 1) {
        THREAD.with_borrow(|thread| thread.stored(range, pc));
    }
}

fn kernel_stored(range: Range<u64>) {
    if (range.start / PAGE * PAGE..range.end).step_by(PAGE as usize).any(|page| WATCHED.contains(page)) {
        // The program counter is just past the call, so the byte before it is the call's.
        THREAD.with_borrow(|thread| thread.stored(range, thread.guest.named_register("pc").unwrap_or(1) - 1));
    }
}

impl Thread {
    fn link(&self) -> u64 {
        self.guest.named_register(isa().link_register).unwrap_or(0)
    }

    fn stored(&self, range: Range<u64>, pc: u64) {
        // SAFETY: the guest has just written these bytes, so they are mapped. They are read as volatile because
        // another of its threads may be writing them.
        let read = |address| unsafe { (qemu::host_address(address) as *const u8).read_volatile() };
        let values: Vec<_> = range.clone().map(read).collect();
        let origin = Origin { thread: self.core.thread, pc, link: self.link() };
        if state().cache.store(origin, range.start, &values) {
            CHANGES.fetch_add(1, Relaxed);
        }
    }
}

extern "C" fn maintains(_: c_uint, word: usize) {
    maintain(|guest| (isa().code.maintenance)(Word(word as u32), &|number| guest.register(number)));
}

extern "C" fn vdso_flushes(_: c_uint, _: usize) {
    maintain(|guest| Some((isa().code.vdso_flush.as_ref()?.maintenance)(&|number| guest.register(number))));
}

fn maintain(step: impl FnOnce(&Guest) -> Option<Maintenance>) {
    let outdated = THREAD
        .with_borrow_mut(|thread| step(&thread.guest).is_some_and(|it| state().cache.maintain(&mut thread.core, it)));
    if outdated {
        entry::translate_again();
    }
}

impl Fetch {
    fn report(&self, event: Event) {
        let Stale { address, origin, missing, .. } = self.stale;
        let identity = [origin.pc, origin.link, missing as u64];
        report::count(report::Key { check: Check::StaleCode, identity, thread: self.thread }, || {
            let (maps, rules) = (Maps::read(), &isa().code);
            Record {
                // No instruction starts at an odd address.
                access: Some(maps.place(self.block.max(address & !1))),
                access_link: Some(maps.place(self.link)),
                store: Some(maps.place(origin.pc)),
                store_link: Some(maps.place(origin.link)),
                text: format!("code was written and then run with no {}", (rules.missing)(missing)),
                help: rules.help.into(),
                ..Record::new(event, Check::StaleCode)
            }
        });
    }
}
