//! Waiting for another PE to change this one's memory.
//!
//! A remote write wakes nobody, as it is a single instruction. So a waiter polls, and gives up its core between polls.

use std::cell::Cell;
use std::time::Duration;

/// How often to look before giving up the core, when every PE has one.
pub(crate) const SPINS: u32 = 400;
const YIELDS: u32 = 32;
const FAILURES_PER_YIELD: u32 = 32;

/// Spins, then yields, then sleeps for longer and longer, up to about a millisecond.
pub(crate) struct Backoff {
    polls: u32,
}

impl Backoff {
    pub(crate) fn new(crowded: bool) -> Self {
        Self { polls: if crowded { SPINS } else { 0 } }
    }

    pub(crate) fn pause(&mut self) {
        match self.polls.checked_sub(SPINS + YIELDS) {
            None if self.polls < SPINS => std::hint::spin_loop(),
            None => std::thread::yield_now(),
            Some(sleeps) => std::thread::sleep(Duration::from_micros(8 << (sleeps / 8).min(7))),
        }
        self.polls = self.polls.saturating_add(1);
    }
}

/// Lets another PE run now and then, since a caller whose tests keep failing is waiting in a loop of its own.
pub(crate) fn after_failed_test(crowded: bool) {
    thread_local! {
        static FAILURES: Cell<u32> = const { Cell::new(0) };
    }
    if crowded {
        FAILURES.set((FAILURES.get() + 1) % FAILURES_PER_YIELD);
        if FAILURES.get() == 0 {
            std::thread::yield_now();
        }
    }
}

/// Whether a call waits for its condition, or only tests it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patience {
    Test,
    Wait,
}

/// Some variables of this PE, each with a condition.
pub(crate) struct WaitSet<'a> {
    /// The address of the first, by which successive calls on one array are recognised.
    pub(crate) array: usize,
    pub(crate) len: usize,
    pub(crate) includes: &'a dyn Fn(usize) -> bool,
    pub(crate) holds: &'a dyn Fn(usize) -> bool,
    pub(crate) crowded: bool,
}

impl WaitSet<'_> {
    /// Whether each condition has been seen to hold. An empty set gives true.
    pub(crate) fn all(&self, patience: Patience) -> bool {
        self.members(0).all(|index| self.poll(patience, &mut || (self.holds)(index)))
    }

    /// An index whose condition holds. A series of calls reaches every such index. An empty set gives none.
    pub(crate) fn any(&self, patience: Patience) -> Option<usize> {
        self.members(0).next()?;
        let mut turn = TURN.get().next(self.array, self.len);
        let mut found = None;
        self.poll(patience, &mut || {
            found = self.members(turn.start).find(|&index| (self.holds)(index));
            found.is_some()
        });
        turn.start = found.map_or(turn.start, |index| index + 1);
        TURN.set(turn);
        found
    }

    /// Reports every index whose condition holds, and returns how many do. An empty set gives 0.
    pub(crate) fn some(&self, patience: Patience, report: &mut dyn FnMut(usize)) -> usize {
        let mut count = 0;
        if self.members(0).next().is_some() {
            self.poll(patience, &mut || {
                for index in self.members(0).filter(|&index| (self.holds)(index)) {
                    report(index);
                    count += 1;
                }
                count > 0
            });
        }
        count
    }

    fn members(&self, start: usize) -> impl Iterator<Item = usize> {
        (start..self.len).chain(0..start).filter(|&index| (self.includes)(index))
    }

    fn poll(&self, patience: Patience, done: &mut dyn FnMut() -> bool) -> bool {
        let mut backoff = Backoff::new(self.crowded);
        while !done() {
            if patience == Patience::Test {
                after_failed_test(self.crowded);
                return false;
            }
            backoff.pause();
        }
        true
    }
}

/// Where this thread's next search for any index starts.
///
/// Successive calls on one array go round it. Any fixed order can be starved by calls in between, on another array
/// or with another condition, so each new array and each few rounds begin at a random place.
#[derive(Clone, Copy)]
struct Turn {
    array: (usize, usize),
    start: usize,
    calls_left: usize,
    random: u32,
}

thread_local! {
    static TURN: Cell<Turn> = const { Cell::new(Turn { array: (0, 0), start: 0, calls_left: 0, random: 0x2545_f491 }) };
}

impl Turn {
    fn next(mut self, array: usize, len: usize) -> Self {
        if self.array != (array, len) || self.calls_left == 0 {
            self.array = (array, len);
            self.start = self.draw() % len;
            self.calls_left = len.saturating_mul(4).saturating_add(self.draw() % 2);
        }
        self.calls_left -= 1;
        self
    }

    /// Marsaglia's 32-bit xorshift.
    fn draw(&mut self) -> usize {
        self.random ^= self.random << 13;
        self.random ^= self.random >> 17;
        self.random ^= self.random << 5;
        self.random as usize
    }
}
