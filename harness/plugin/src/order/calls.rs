//! What system calls, and the start and end of threads, mean for the model and for the turn.
//!
//! Every call is a full fence, since nearly every path through Linux has one. A thread keeps its turn through a call
//! unless that is meant to sleep. When a call wakes or starts threads, the caller waits until they are queued, so
//! that the seed decides who runs next and the host does not.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::PoisonError;
use std::time::Duration;

use super::pages::{self, Pages};
use super::rota::Activity;
use super::thread::{self, Mode, Thread, QUEUED_IN_BLOCKS};
use super::{host, process, Birth};
use crate::check::Check;
use crate::isa::effect::{Access, Fence, Operation};
use crate::linux::Call;
use crate::maps::Maps;
use crate::record::{Event, Record};
use crate::{os, report};

const FUTEX_SIZE: u64 = 4;
/// The arguments that can be pointers.
const ADDRESSES: Range<u64> = 1 << 16..1 << 48;
/// What a call is taken to write at each of them. `struct stat` and `struct rusage` fit.
const RESULT_SIZE: u64 = 256;
/// For more bytes than this, a fence on every thread costs less than forgetting each.
const MOST_TO_FORGET: u64 = 1 << 14;
const SIGNALS: usize = 65;
/// How long a new thread waits to hear from its parent, which may have been killed.
const ORPHANED: Duration = Duration::from_secs(5);

/// Whether this process takes part.
static JOINED: AtomicBool = AtomicBool::new(false);
static HANDLERS: [AtomicU64; SIGNALS] = [const { AtomicU64::new(0) }; SIGNALS];
/// Has the [`handler_bit`] of every handler, so that most blocks need no search.
static HANDLER_BITS: AtomicU64 = AtomicU64::new(0);

/// What a thread keeps from the start of a call to its end.
#[derive(Default)]
pub(super) struct InCall {
    has_turn: bool,
    arrivals: u32,
    /// The threads that its end will wake.
    joiners: u32,
    unmaps_shared: bool,
    child: Option<Birth>,
}

fn handler_bit(pc: u64) -> u64 {
    1 << (pc / 4 % 64)
}

#[inline(always)]
pub(super) fn is_signal_handler(pc: u64) -> bool {
    HANDLER_BITS.load(Relaxed) & handler_bit(pc) != 0 && HANDLERS.iter().any(|handler| handler.load(Relaxed) == pc)
}

fn note_handler(signal: u64, action: u64) {
    const SIG_IGN: u64 = 1;
    let handler = (action != 0).then(|| crate::qemu::Guest::new().read_u64(action)).flatten();
    if let (Some(slot), Some(handler)) = (HANDLERS.get(signal as usize), handler.filter(|&it| it > SIG_IGN)) {
        slot.store(handler, Relaxed);
        HANDLER_BITS.fetch_or(handler_bit(handler), Relaxed);
    }
}

/// Makes the only thread of this process take turns.
fn join_process(birth: Birth) {
    // SAFETY: there is no other thread, and this one is in no callback that has borrowed the pages.
    unsafe { *process().pages.get() = Some(Pages::new(birth.serial)) };
    JOINED.store(true, Relaxed);
    thread::join(birth);
}

fn count_sharing() {
    let key = report::Key { check: Check::MemoryOrder, identity: [0; 3], thread: os::thread_name() };
    report::count(key, || Record::new(Event::Shares, Check::MemoryOrder));
}

/// A thread whose past the model does not know, and which is therefore fenced when it starts.
fn stranger() -> Birth {
    Birth { serial: process().world.next_serial(), since: 0, cleared: None }
}

pub(super) fn thread_starts() {
    if JOINED.load(Relaxed) {
        let (process, tid) = (process(), host::thread_id());
        let waiting = process
            .born
            .wait_timeout_while(os::lock(&process.books), ORPHANED, |books| !books.births.contains_key(&tid));
        let birth = waiting.unwrap_or_else(PoisonError::into_inner).0.births.remove(&tid);
        thread::join(birth.unwrap_or_else(stranger));
        if birth.is_none() {
            thread::with(|thread| thread.fence(Fence::FULL));
        }
    }
}

pub(super) fn thread_ends() {
    if let Some(thread) = thread::take() {
        // QEMU has cleared the word and woken the joiners by now.
        thread.runner.await_arrivals(thread.call.arrivals, thread.call.joiners);
        thread.runner.retire_thread();
    }
}

pub(super) fn process_ends() {
    if let Some(thread) = thread::take() {
        thread.runner.retire_process();
    }
}

pub(super) fn before(call: &Call) {
    if matches!(call, Call::Spawn { .. }) {
        count_sharing();
    }
    match *call {
        Call::Spawn { .. } if !JOINED.load(Relaxed) => join_process(stranger()),
        Call::SetAction { signal, action } => note_handler(signal, action),
        _ => {}
    }
    thread::with(|thread| {
        match thread.mode {
            Mode::Loose => thread.arrive(),
            Mode::Watched => thread.linger(Thread::pass),
            _ => {}
        }
        thread.call = InCall { arrivals: thread.runner.arrivals(), unmaps_shared: true, ..InCall::default() };
        thread.fence(Fence::FULL);
        if thread.mode != Mode::Loose {
            tell_model(thread, call);
        }
        if matches!(call, Call::Spawn { .. } | Call::Fork) {
            // If this thread is not watched, everything will be fenced before the child is lent anything.
            let since = if thread.mode == Mode::Watched { thread.model().0.now() } else { 0 };
            let cleared = if let Call::Spawn { cleared } = *call { cleared } else { None };
            thread.call.child = Some(Birth { serial: process().world.next_serial(), since, cleared });
        }
        go_into_kernel(thread, call);
    });
}

/// Tells the model what a call is about to do to memory.
fn tell_model(thread: &mut Thread, call: &Call) {
    match *call {
        Call::FutexWait { word, .. } if ADDRESSES.contains(&word) => thread.kernel_loads(word..word + FUTEX_SIZE),
        Call::Read { buffer, len } => kernel_may_store(thread, buffer, len),
        Call::Wait { arguments } | Call::Other { arguments } => {
            for argument in arguments {
                kernel_may_store(thread, argument, RESULT_SIZE);
            }
        }
        Call::FutexOther | Call::Membarrier { .. } => thread.model().0.fence_all(),
        Call::Unmap { start, len } | Call::Remap { start, len, .. } => {
            thread.call.unmaps_shared = thread.model().1.shares(start, len.max(1));
        }
        Call::Exit => {
            let cleared = thread.cleared;
            let (memory, pages, hart) = thread.model();
            let Some(location) = cleared.map(|word| pages.locate(word)) else { return memory.fence_all() };
            // A joiner may read the cleared word without ever sleeping.
            let release = Access { operation: Operation::Store, release: true, ..Access::default() };
            memory.store(hart, &release, location..location + FUTEX_SIZE, 0, |_| (None, 0));
        }
        _ => {}
    }
}

/// A thread that reads what the kernel writes must be ordered after the caller's fence.
fn kernel_may_store(thread: &mut Thread, address: u64, len: u64) {
    let (memory, pages, _) = thread.model();
    if len > MOST_TO_FORGET {
        memory.fence_all();
    } else if ADDRESSES.contains(&address) && len > 0 {
        let location = pages.locate(address);
        memory.forget(location..location + len);
    }
}

fn go_into_kernel(thread: &mut Thread, call: &Call) {
    let sleeps = match *call {
        Call::FutexWait { word, expected } => {
            let sleeps = thread.guest.read(word).map(u32::from_le_bytes) == Some(expected);
            *os::lock(&process().books).sleepers.entry(word).or_default() += 1;
            sleeps
        }
        Call::Exit => {
            let sleepers = &os::lock(&process().books).sleepers;
            thread.call.joiners = thread.cleared.and_then(|word| sleepers.get(&word).copied()).unwrap_or(0);
            false
        }
        Call::Wait { .. } | Call::Read { .. } => true,
        _ => false,
    };
    if *call == Call::Exec {
        thread.runner.retire_thread();
    } else if sleeps || thread.mode == Mode::Loose && *call != Call::Exit {
        // A loose thread stays listed through its end, since that writes to memory.
        let elapsed = thread.end_turn();
        thread.runner.leave(elapsed);
    } else if thread.mode != Mode::Loose {
        thread.call.has_turn = true;
        // QEMU sleeps briefly in these. To take the turn then would let the host's speed decide the order.
        let brief = matches!(call, Call::Spawn { .. } | Call::Fork | Call::Exit);
        thread.runner.rota(|rota| rota.activity = if brief { Activity::Waiting } else { Activity::Calling });
        // For these QEMU waits until no thread is in a block.
        if matches!(call, Call::Fork | Call::ExitGroup) && QUEUED_IN_BLOCKS.load(Relaxed) > 0 {
            thread.runner.call_truce();
        }
    }
    thread.mode = Mode::Away;
}

pub(super) fn after(call: &Call, result: Option<u64>) {
    let shares = matches!(call, Call::Map { shared: true, .. } | Call::Segment) && result.is_some();
    if shares {
        count_sharing();
    }
    if !JOINED.load(Relaxed) {
        if shares {
            pages::mappings_change(true);
            join_process(stranger());
            thread::with(|thread| thread.fence(Fence::FULL));
        }
        return;
    }
    if (*call, result) == (Call::Fork, Some(0)) {
        return start_child_process();
    }
    thread::with(|thread| {
        let woken = note_result(thread, call, result);
        if thread.call.has_turn && thread.runner.returns_with_turn() {
            thread.runner.await_arrivals(thread.call.arrivals, woken);
            thread.choose_mode();
            follow_mappings(thread, call, result);
            if *call == Call::Yield {
                thread.give_way();
            }
        } else {
            follow_mappings(thread, call, result);
            thread.arrive();
            thread.fence(Fence::FULL);
        }
    });
}

/// Keeps the books on a call that has returned. Gives the number of threads that it made ready.
fn note_result(thread: &mut Thread, call: &Call, result: Option<u64>) -> u32 {
    match (*call, result, thread.call.child.take()) {
        (Call::Spawn { .. }, Some(tid), Some(birth)) => {
            os::lock(&process().books).births.insert(tid as u32, birth);
            process().born.notify_all();
            1
        }
        (Call::Fork, Some(_), _) => 1,
        (Call::FutexWake, Some(woken), _) => woken as u32,
        (Call::FutexWait { word, .. }, _, _) => {
            let sleepers = &mut os::lock(&process().books).sleepers;
            if let Some(others @ 1..) = sleepers.remove(&word).map(|count| count - 1) {
                sleepers.insert(word, others);
            }
            0
        }
        (Call::SetCleared { word }, _, _) => {
            thread.cleared = Some(word);
            0
        }
        _ => 0,
    }
}

fn follow_mappings(thread: &mut Thread, call: &Call, result: Option<u64>) {
    match (*call, result) {
        (Call::Map { len, shared, executable, .. }, Some(start)) => {
            // With `MAP_FIXED` it may have replaced a shared mapping.
            pages::mappings_change(shared || thread.mode == Mode::Away || thread.model().1.shares(start, len));
            if executable {
                os::lock(&process().books).code = Maps::default();
            }
        }
        (Call::Unmap { .. } | Call::Remap { .. }, _) => pages::mappings_change(thread.call.unmaps_shared),
        (Call::Segment, _) => pages::mappings_change(true),
        (Call::Protect { .. }, _) => pages::mappings_change(false),
        _ => {}
    }
}

fn start_child_process() {
    let birth = thread::take().and_then(|parent| parent.call.child);
    *os::lock(&process().books) = Default::default();
    QUEUED_IN_BLOCKS.store(0, Relaxed);
    join_process(birth.unwrap_or_else(stranger));
}
