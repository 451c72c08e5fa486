//! A guest's thread as it runs: when it gives up its turn, and how its accesses reach the model.
//!
//! An old value is lent by writing it to memory just before the load, and the new one back just after. No other
//! thread runs in between.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use super::baton::Runner;
use super::calls::{self, InCall};
use super::code::{Entry, Step};
use super::model::{Hart, Location, Memory, OldValue, WORD};
use super::pace::Pace;
use super::pages::Pages;
use super::rota::{Delay, Rota, Standing};
use super::{host, process, Birth, Process};
use crate::check::Check;
use crate::isa::effect::{Access, Acquire, Effect, Fence, Flow, Operand, Operation, Set};
use crate::qemu::{self, AccessInfo, Guest};
use crate::random::Random;
use crate::record::{Event, Record};
use crate::{os, report};

// Lengths of time are in blocks.
/// A loose thread asks this often whether the truce is over.
const LOOSE_TURN: u64 = 1 << 11;
/// A thread that has run this long with no other wanting to is not watched until one does.
const SOLITUDE: u64 = 1 << 17;
/// A store-conditional comes within this many blocks of its load.
const RESERVATION: u64 = 4;
/// With more threads queued than this they overlap anyway, and none lingers.
const CROWD: usize = 32;
const SHARED_WORDS: usize = 16;

const HELP: &str = "if the test fails because of this, the store needs a release between it and the store that \
                    announces it, and the load an acquire between the load that sees that announcement and itself";

/// How many threads of this process are waiting for a turn in the middle of a block.
pub(super) static QUEUED_IN_BLOCKS: AtomicU32 = AtomicU32::new(0);

/// Whether a thread of this process has an old value in memory.
static LENDING: AtomicBool = AtomicBool::new(false);

#[inline(always)]
pub(super) fn is_lending() -> bool {
    LENDING.load(Relaxed)
}

/// What a thread may do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// It has the turn, and tells the model of every access.
    Watched,
    /// It has the turn, and nobody to be seen by.
    Alone,
    /// It runs in a truce.
    Loose,
    /// It is in the kernel without the turn.
    Away,
}

/// An old value that is in memory.
struct Loan {
    word: u64,
    mask: u64,
    new: u64,
    /// The address after the last old byte.
    end: u64,
}

pub(super) struct Thread {
    pub(super) mode: Mode,
    pub(super) runner: Runner,
    pub(super) hart: Hart,
    pub(super) guest: Guest,
    pub(super) cleared: Option<u64>,
    pub(super) call: InCall,
    process: &'static Process,
    pace: Pace,
    /// For old values only, so that the rate does not change the pace.
    choices: Random,
    /// The length of this turn, and how much of it is left.
    turn: u64,
    left: u64,
    /// How long it has run since another thread wanted to.
    solitude: u64,
    /// While this is above zero a store-conditional may be coming. QEMU's would succeed although another thread had
    /// changed the word and changed it back, so the turn goes on.
    reservation: u64,
    crowded: bool,
    /// The last place outside the accessors that it has been at.
    caller: u64,
    /// It has just changed a word that another thread uses, with nothing to order its earlier stores.
    has_signalled: bool,
    /// Some words that it has found another thread to use. The model forgets that at its first store to one.
    shared_words: [Location; SHARED_WORDS],
    /// The flows at the end of the present block.
    tail: &'static [Flow],
    /// The bytes that the present instruction is expected to store to, and the words that they are in, as they were.
    expected: Range<u64>,
    old_words: [u64; Operand::WIDEST / WORD as usize + 1],
    loan: Option<Loan>,
}

thread_local! {
    static CURRENT: Cell<*mut Thread> = const { Cell::new(null_mut()) };
}

/// Whether the calling thread takes turns.
pub(super) fn has_joined() -> bool {
    !CURRENT.get().is_null()
}

/// Runs `work` on the calling thread, if it takes turns.
#[inline(always)]
pub(super) fn with(work: impl FnOnce(&mut Thread)) {
    // SAFETY: the pointer is this thread's own, and neither callbacks nor calls of this function nest.
    if let Some(thread) = unsafe { CURRENT.get().as_mut() } {
        work(thread);
    }
}

#[inline(always)]
pub(super) fn if_watched(work: impl FnOnce(&mut Thread)) {
    with(|thread| {
        if thread.mode == Mode::Watched {
            work(thread);
        }
    });
}

/// Takes the calling thread's state away.
pub(super) fn take() -> Option<Box<Thread>> {
    let thread = CURRENT.replace(null_mut());
    // SAFETY: the pointer is from `Box::into_raw` in `join`, and is now nowhere else.
    (!thread.is_null()).then(|| unsafe { Box::from_raw(thread) })
}

/// Makes the calling thread take turns, and waits for its first.
pub(super) fn join(birth: Birth) {
    let process = process();
    let stream = |number| Random::new(process.seed, u64::from(birth.serial) * 2 + number);
    let mut thread = Box::new(Thread {
        mode: Mode::Away,
        runner: Runner::new(&process.world.baton, birth.serial),
        hart: Hart::new(birth.serial, birth.since),
        guest: Guest::new(),
        cleared: birth.cleared,
        call: InCall::default(),
        process,
        pace: Pace::new(process.seed, stream(0)),
        choices: stream(1),
        turn: 0,
        left: 0,
        solitude: 0,
        reservation: 0,
        crowded: false,
        caller: 0,
        has_signalled: false,
        shared_words: [0; SHARED_WORDS],
        tail: &[],
        expected: 0..0,
        old_words: Default::default(),
        loan: None,
    });
    let delay = thread.pace.start_delay(birth.serial);
    let standing = thread.runner.arrive(delay);
    thread.start_turn(standing);
    CURRENT.set(Box::into_raw(thread));
}

/// # Safety
///
/// The word is aligned, and its page can be read.
unsafe fn guest_word(address: u64) -> &'static AtomicU64 {
    // SAFETY: the caller vouches for the address. The kernel may write the word at any time, as an atomic allows.
    unsafe { AtomicU64::from_ptr(qemu::host_address(address) as *mut u64) }
}

/// Sets the masked bits of a word, which hold `from`, to `to`.
fn replace(word: &AtomicU64, mask: u64, from: u64, to: u64) -> bool {
    word.fetch_update(Relaxed, Relaxed, |now| ((now ^ from) & mask == 0).then_some((now & !mask) | (to & mask))).is_ok()
}

impl Thread {
    /// The model and the process's pages. The thread must have the turn.
    #[inline(always)]
    pub(super) fn model(&mut self) -> (&mut Memory, &mut Pages, &mut Hart) {
        assert!(matches!(self.mode, Mode::Watched | Mode::Alone));
        // SAFETY: only the holder of the turn gets here, and the result borrows it. A turn is taken away only from a
        // thread that is dead or in a system call, and the latter is `Away` until it has asked.
        let (memory, pages) = unsafe { (&mut *self.process.world.memory.get(), &mut *self.process.pages.get()) };
        (memory, pages.as_mut().expect("the process has joined"), &mut self.hart)
    }

    /// Accounts for a turn that is ending. Gives the time that it took on the rota's clock.
    pub(super) fn end_turn(&mut self) -> u64 {
        let blocks = self.turn.saturating_sub(self.left);
        self.solitude += blocks;
        self.reservation = 0;
        self.pace.elapsed(blocks)
    }

    fn start_turn(&mut self, standing: Standing) {
        if standing != Standing::Holder {
            (self.mode, self.turn, self.left) = (Mode::Loose, LOOSE_TURN, LOOSE_TURN);
            return;
        }
        self.turn = self.pace.turn();
        self.left = self.turn;
        self.choose_mode();
    }

    /// Decides whether the holder needs watching.
    pub(super) fn choose_mode(&mut self) {
        let calm_returns;
        (self.mode, calm_returns) = self.runner.rota(|rota| {
            self.crowded = rota.queued() > CROWD;
            if rota.queued() > 0 {
                self.solitude = 0;
            }
            rota.unwatched |= self.solitude > SOLITUDE;
            if self.solitude > SOLITUDE {
                (Mode::Alone, false)
            } else {
                (Mode::Watched, rota.calm_returns())
            }
        });
        if calm_returns {
            self.model().0.fence_all();
        }
    }

    /// Waits for a turn after a time without one.
    pub(super) fn arrive(&mut self) {
        let delay = self.pace.usual_delay();
        self.start_turn(self.runner.arrive(delay));
    }

    pub(super) fn pass(&mut self, delay: Delay) {
        let elapsed = self.end_turn();
        self.start_turn(self.runner.pass(elapsed, delay));
    }

    /// Lets the threads that it is waiting for run.
    pub(super) fn give_way(&mut self) {
        let delay = self.pace.long_delay();
        self.pass(delay);
    }

    /// Waits for the next turn in the middle of a block.
    #[inline(never)]
    fn wait_in_block(&mut self, delay: Delay) {
        QUEUED_IN_BLOCKS.fetch_add(1, Relaxed);
        match self.mode {
            Mode::Loose | Mode::Away => self.arrive(),
            Mode::Watched | Mode::Alone => self.pass(delay),
        }
        QUEUED_IN_BLOCKS.fetch_sub(1, Relaxed);
    }

    /// Sometimes lets the others run before this thread orders its stores, since that ends their chance of old values.
    pub(super) fn linger(&mut self, wait: impl FnOnce(&mut Self, Delay)) {
        if self.reservation == 0 && !self.crowded {
            if let Some(delay) = self.pace.linger(self.caller) {
                wait(self, delay);
            }
        }
    }

    /// Sometimes lets the others run just after a store that may be a flag or an unlock. A thread that soon takes the
    /// lock again would otherwise rarely be met outside it.
    #[inline(never)]
    fn hand_over(&mut self) {
        self.has_signalled = false;
        if self.reservation == 0 && !self.crowded {
            if let Some(delay) = self.pace.hand_over(self.caller) {
                self.wait_in_block(delay);
            }
        }
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, block: &'static Entry) {
        let tail = std::mem::replace(&mut self.tail, &block.tail);
        if self.mode == Mode::Watched {
            // If the load faulted, no callback came after it.
            if self.loan.is_some() {
                self.repay();
            }
            if !std::mem::take(&mut self.expected).is_empty() {
                // A store did not happen. QEMU may have left the block there, to make it with all others stopped, and
                // then the tail did not run either. After this no register's dependency matters.
                self.fence(Fence::LOADS);
            }
            self.hart.compute(tail);
            self.caller = block.last_site.unwrap_or(self.caller);
            if self.has_signalled {
                self.hand_over();
            }
            self.reservation = self.reservation.saturating_sub(1);
            if calls::is_signal_handler(block.pc) {
                // The thread has come through the kernel.
                self.fence(Fence::FULL);
            }
        }
        self.left = self.left.saturating_sub(1);
        if (self.left == 0 || self.pace.spins()) && (self.reservation == 0 || self.mode != Mode::Watched) {
            let delay = self.pace.after_turn();
            self.wait_in_block(delay);
        }
    }

    /// Follows a fence, if the thread is watched.
    #[inline(never)]
    pub(super) fn fence(&mut self, fence: Fence) {
        if self.mode == Mode::Watched {
            let (memory, _, hart) = self.model();
            memory.fence(hart, fence);
        }
    }

    pub(super) fn before_other(&mut self, step: &Step<Effect>) {
        self.hart.compute(&step.flows);
        match step.effect {
            Effect::Fence(fence) => {
                if fence.store_store {
                    self.linger(Self::wait_in_block);
                }
                self.fence(fence);
            }
            Effect::ClearBlock(operand) => {
                let size = u64::from(operand.size);
                let start = operand.address(|number| self.guest.register(number)) / size * size;
                let (memory, pages, _) = self.model();
                let location = pages.locate(start);
                memory.forget(location..location + size);
            }
            _ => self.model().0.fence_all(),
        }
    }

    /// The bytes that an access is about to touch, if its instruction says.
    #[inline(always)]
    fn bytes(&self, access: &Access) -> Option<Range<u64>> {
        let operand = access.operand.as_ref()?;
        let start = operand.address(|number| self.guest.register(number));
        Some(start..start + u64::from(operand.size))
    }

    /// For an [`Operation::Load`], which is followed now and not after it.
    #[inline(always)]
    pub(super) fn before_load(&mut self, step: &Step<Access>) {
        self.hart.compute(&step.flows);
        if let Some(bytes) = self.bytes(&step.effect) {
            self.load(&step.effect, bytes, Some(step.site.unwrap_or(self.caller)));
        }
    }

    /// The load has read up to `end`. QEMU may make two accesses for one instruction.
    #[inline(never)]
    pub(super) fn after_load(&mut self, end: u64) {
        if self.loan.as_ref().is_some_and(|loan| loan.end <= end) {
            self.repay();
        }
    }

    /// For any other operation.
    #[inline(always)]
    pub(super) fn before_access(&mut self, step: &Step<Access>) {
        self.hart.compute(&step.flows);
        self.expected = 0..0;
        if step.effect.release {
            self.linger(Self::wait_in_block);
        }
        if let (Mode::Watched, Some(bytes)) = (self.mode, self.bytes(&step.effect)) {
            self.remember_words(bytes);
        }
    }

    #[inline(always)]
    fn remember_words(&mut self, bytes: Range<u64>) {
        let pages = self.model().1;
        let (first, last) = (bytes.start / WORD, (bytes.end - 1) / WORD);
        if pages.can_read(bytes.start) && (first == last || pages.can_read(bytes.end - 1)) {
            // SAFETY: each word is aligned, and in one of the pages that were just checked.
            let read = |number| unsafe { guest_word(number * WORD) }.load(Relaxed);
            self.old_words[0] = read(first);
            for number in first + 1..last + 1 {
                self.old_words[(number - first) as usize] = read(number);
            }
            self.expected = bytes;
        }
    }

    /// For an operation that is not a plain load or store.
    pub(super) fn after_access(&mut self, step: &Step<Access>, bytes: Range<u64>, info: AccessInfo) {
        let access = &step.effect;
        if qemu::is_store(info) {
            self.store(step, bytes);
        } else if access.operation == Operation::LoadReserved {
            self.load(access, bytes, None);
            // A loop that only waits for the word to change must not keep the turn for ever.
            self.reservation = if self.left == 0 && self.reservation > 0 { 0 } else { RESERVATION };
        } else {
            // The release of an update is its store's.
            self.load(&Access { release: false, ..*access }, bytes, None);
        }
    }

    /// Follows a load. It can be lent an old value only if it has not yet happened, in which case it has a `site`.
    #[inline(always)]
    fn load(&mut self, access: &Access, bytes: Range<u64>, site: Option<u64>) {
        let (memory, pages, hart) = self.model();
        let location = pages.locate(bytes.start);
        let located = location..location + (bytes.end - bytes.start);
        let news = !memory.load_familiar(hart, access, &located) && self.load_any(access, bytes.start, located, site);
        self.pace.loaded(news);
    }

    #[inline(never)]
    fn load_any(&mut self, access: &Access, address: u64, bytes: Range<Location>, site: Option<u64>) -> bool {
        let (runner, rate, mut choices, mut loan) = (self.runner, self.process.rate, self.choices.clone(), None);
        let (memory, _, hart) = self.model();
        let news = memory.load(hart, access, bytes, |value| {
            // Were every flag old at first too, its reader would often have a fence before it came to the data.
            let rate = if value.overtaken { rate } else { rate.min(100 - rate) };
            if let Some(site) = site.filter(|_| choices.chance(rate, 100)) {
                loan = lend(runner, address / WORD * WORD + value.offset, value, site);
            }
            loan.is_some()
        });
        (self.choices, self.loan) = (choices, loan);
        news
    }

    #[inline(never)]
    fn repay(&mut self) {
        if let Some(Loan { word, mask, new, .. }) = self.loan.take() {
            // SAFETY: the word was written when the loan was made, and no thread has run since.
            let word = unsafe { guest_word(word) };
            replace(word, mask, word.load(Relaxed), new);
            LENDING.store(false, Relaxed);
            self.runner.rota(Rota::resume);
        }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, step: &Step<Access>, bytes: Range<u64>) {
        let old_is_known = self.expected.start <= bytes.start && bytes.end <= self.expected.end;
        let access = &step.effect;
        if access.operation == Operation::StoreConditional && std::mem::take(&mut self.reservation) == 0 {
            // Others may have run since the load, which then in effect read their latest store.
            self.fence(Fence::FULL);
        }
        let first = bytes.start / WORD * WORD;
        let (old_words, skipped) = (self.old_words, first.wrapping_sub(self.expected.start / WORD * WORD));
        if bytes.end == self.expected.end {
            self.expected = 0..0;
        }
        let (changed, site) = (Cell::new(false), step.site.unwrap_or(self.caller));
        let (memory, pages, hart) = self.model();
        let location = pages.locate(bytes.start);
        let (is_shared, is_unordered) = (memory.is_shared(hart, location), !access.release && hart.has_open_stores());
        memory.store(hart, access, location..location + (bytes.end - bytes.start), site, |offset| {
            let old = old_is_known.then(|| old_words[((skipped + offset) / WORD) as usize]);
            // SAFETY: the word is aligned, and the guest has just stored to a part of it.
            let new = unsafe { guest_word(first + offset) }.load(Relaxed);
            changed.set(changed.get() || old != Some(new));
            (old, new)
        });
        if changed.get() && !access.address_from.overlaps(Set::of(self.process.rules.stack_pointer)) {
            self.pace.published();
            let word = location / WORD;
            let known = &mut self.shared_words[word as usize % SHARED_WORDS];
            *known = if is_shared { word } else { *known };
            self.has_signalled |= *known == word && is_unordered;
        }
    }

    /// The kernel reads a futex for this thread.
    pub(super) fn kernel_loads(&mut self, bytes: Range<u64>) {
        self.load(&Access { acquire: Acquire::Strong, ..Access::default() }, bytes, None);
    }
}

/// Puts an old value in memory for the load at `site`, if that is safe.
#[inline(never)]
fn lend(runner: Runner, word: u64, value: &OldValue, site: u64) -> Option<Loan> {
    if !host::is_writable(qemu::host_address(word)) || !runner.rota(Rota::lend) {
        return None;
    }
    // SAFETY: the word is aligned and writable.
    if !replace(unsafe { guest_word(word) }, value.mask, value.new, value.old) {
        runner.rota(Rota::resume);
        return None;
    }
    let key = report::Key { check: Check::MemoryOrder, identity: [site, value.site, 0], thread: os::thread_name() };
    report::count(key, || {
        let place = |site| Some(process().world.files.with(host::thread_id(), |files| files.place(site)));
        Record {
            access: place(site),
            store: place(value.site),
            text: "a load was given the value from before another thread's store, as the ISA allows".into(),
            help: HELP.into(),
            ..Record::new(Event::OldValue, Check::MemoryOrder)
        }
    });
    LENDING.store(true, Relaxed);
    let end = word + WORD - u64::from(value.mask.leading_zeros() / 8);
    Some(Loan { word, mask: value.mask, new: value.new, end })
}
