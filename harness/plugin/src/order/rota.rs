//! Whose turn it is. This is the scheduler's bookkeeping, with no waiting in it.
//!
//! One thread, the holder, runs at a time. The others are queued by when they are due, on a clock that counts the
//! blocks that have run. A thread that sleeps in the kernel is not listed at all.
//!
//! QEMU sometimes needs every thread of a process to leave its block, which a queued thread cannot do. For that there
//! is the truce: all queued threads are let loose, to run unwatched until it ends.

use std::cmp::Reverse;

/// More threads than Linux gives room for: each needs several of a process's 65,530 mappings.
const CAPACITY: usize = 1 << 18;
/// The due time that marks a loose thread.
const LOOSE: u64 = u64::MAX;

/// A thread of any process.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Member {
    /// Counts from 1 in the order of starting, so it is the same in a repeated run. Zero is nobody.
    pub(crate) serial: u32,
    pub(crate) pid: u32,
    pub(crate) tid: u32,
}

impl Member {
    fn some(self) -> Option<Self> {
        (self.serial != 0).then_some(self)
    }
}

/// How long a thread stays away: until the clock is at a multiple of `period`, and then for `blocks` more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Delay {
    pub(crate) period: u64,
    pub(crate) blocks: u64,
}

impl Delay {
    pub(crate) fn of(blocks: u64) -> Self {
        Self { period: 1, blocks }
    }

    fn after(self, now: u64) -> u64 {
        (now + 1).next_multiple_of(self.period) + self.blocks
    }
}

/// What the holder is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Activity {
    Running = 0,
    /// In a system call. If it sleeps there, its turn can be taken.
    Calling,
    /// Waiting for another thread, for a limited time.
    Waiting,
    /// An old value is in memory, so no other thread may be let loose.
    Lending,
}

/// A thread's right to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Standing {
    Holder,
    Queued,
    Loose,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    due: u64,
    member: Member,
}

/// All zeros is the state with no threads.
#[repr(C)]
pub(crate) struct Rota {
    now: u64,
    /// Moves whenever the holder shows that it is getting on.
    pub(crate) progress: u64,
    /// How many truces there have been. A thread that was queued before the last one is loose.
    pub(crate) truces: u64,
    holder: Member,
    /// The last holder to go into the kernel to sleep, until it is back.
    leaving: Member,
    pub(crate) activity: Activity,
    truce: bool,
    /// Whether there may have been accesses that the model was not told of.
    pub(crate) unwatched: bool,
    len: usize,
    /// The loose threads, and then the queue with its head last.
    entries: [Entry; CAPACITY],
}

impl Rota {
    fn listed(&self) -> &[Entry] {
        &self.entries[..self.len]
    }

    fn loose_count(&self) -> usize {
        self.listed().partition_point(|entry| entry.due == LOOSE)
    }

    pub(crate) fn loose(&self) -> impl Iterator<Item = Member> + '_ {
        self.listed()[..self.loose_count()].iter().map(|entry| entry.member)
    }

    pub(crate) fn queued(&self) -> usize {
        self.len - self.loose_count()
    }

    pub(crate) fn holder(&self) -> Option<Member> {
        self.holder.some()
    }

    pub(crate) fn leaving(&self) -> Option<Member> {
        self.leaving.some()
    }

    fn insert(&mut self, member: Member, due: u64) {
        assert!(self.len < CAPACITY, "too many threads");
        let order = |entry: &Entry| Reverse((entry.due, entry.member.serial));
        let entry = Entry { due, member };
        let index = self.listed().partition_point(|other| order(other) < order(&entry));
        self.entries.copy_within(index..self.len, index + 1);
        self.entries[index] = entry;
        self.len += 1;
    }

    /// Takes threads off the list.
    pub(crate) fn remove(&mut self, unwanted: impl Fn(Member) -> bool) {
        let mut kept = 0;
        for index in 0..self.len {
            if !unwanted(self.entries[index].member) {
                self.entries[kept] = self.entries[index];
                kept += 1;
            }
        }
        self.len = kept;
    }

    /// Notes that the thread which was leaving is asleep, or back.
    pub(crate) fn has_left(&mut self) {
        self.leaving = Member::default();
    }

    /// A thread that is new, loose or back from the kernel wants to run after `delay`.
    pub(crate) fn arrive(&mut self, member: Member, delay: Delay) -> Standing {
        if self.leaving == member {
            self.has_left();
        }
        if self.loose().any(|loose| loose == member) {
            if self.truce {
                return Standing::Loose;
            }
            self.remove(|other| other == member);
        }
        if self.holder().is_none() {
            self.give(member);
            Standing::Holder
        } else if self.truce {
            self.insert(member, LOOSE);
            Standing::Loose
        } else {
            self.insert(member, delay.after(self.now));
            Standing::Queued
        }
    }

    fn give(&mut self, member: Member) {
        self.holder = member;
        self.resume();
    }

    /// The holder is running, and so needs no truce.
    pub(crate) fn resume(&mut self) {
        (self.activity, self.truce) = (Activity::Running, false);
        self.progress += 1;
    }

    /// Ends the holder's turn, which took `blocks`. Gives the new holder, if any thread is queued.
    pub(crate) fn vacate(&mut self, blocks: u64) -> Option<Member> {
        self.now += blocks;
        let next = self.listed().last().copied().filter(|entry| entry.due != LOOSE);
        if let Some(next) = next {
            self.len -= 1;
            self.now = self.now.max(next.due);
        }
        self.give(next.map_or(Member::default(), |entry| entry.member));
        self.holder()
    }

    /// As [`Self::vacate`], when the holder is about to sleep in the kernel.
    pub(crate) fn leave(&mut self, blocks: u64) -> Option<Member> {
        self.leaving = self.holder;
        self.vacate(blocks)
    }

    /// As [`Self::vacate`], when the holder wants to go on after `delay`. It keeps the turn if nobody is due sooner.
    pub(crate) fn pass(&mut self, blocks: u64, delay: Delay) -> Option<Member> {
        self.insert(self.holder, delay.after(self.now + blocks));
        self.vacate(blocks)
    }

    /// Lets every queued thread loose, unless an old value is in memory.
    pub(crate) fn call_truce(&mut self) {
        if self.activity != Activity::Lending {
            for entry in &mut self.entries[..self.len] {
                entry.due = LOOSE;
            }
            (self.truce, self.unwatched) = (true, true);
            self.truces += 1;
        }
    }

    /// Whether unwatched accesses have just come to an end, so that the model must make up for them.
    pub(crate) fn calm_returns(&mut self) -> bool {
        let returns = self.unwatched && !self.truce && self.loose_count() == 0;
        self.unwatched &= !returns;
        returns
    }

    /// Whether the holder may put an old value in memory. If so, it must [`Self::resume`] when that is out again.
    pub(crate) fn lend(&mut self) -> bool {
        if !self.unwatched {
            self.activity = Activity::Lending;
        }
        !self.unwatched
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::order::zeroed;
    use crate::random::Random;

    fn member(serial: u32) -> Member {
        Member { serial, pid: 1, tid: serial }
    }

    fn rota() -> Box<Rota> {
        // SAFETY: all zeros is a rota.
        unsafe { zeroed() }
    }

    #[test]
    fn the_order_of_turns_does_not_depend_on_the_order_of_arrival() {
        for arrivals in [[(2, 5), (3, 5), (4, 1)], [(4, 1), (3, 5), (2, 5)]] {
            let mut rota = rota();
            assert_eq!(rota.arrive(member(1), Delay::of(9)), Standing::Holder);
            for (serial, delay) in arrivals {
                assert_eq!(rota.arrive(member(serial), Delay::of(delay)), Standing::Queued);
            }
            let turns: Vec<_> = std::iter::from_fn(|| rota.vacate(0)).map(|member| member.serial).collect();
            assert_eq!(turns, [4, 2, 3]);
        }
    }

    #[test]
    fn no_thread_starves() {
        let (mut rota, mut random) = (rota(), Random::new(1, 0));
        let mut waited = [0; 600];
        for serial in 1..=600 {
            rota.arrive(member(serial), Delay::of(random.of_any_scale(10)));
        }
        // Each turn takes a block at least, and no delay reaches 1024.
        for turn in 1..5000 {
            let holder = rota.pass(1, Delay::of(random.of_any_scale(10))).unwrap();
            waited[holder.serial as usize - 1] = turn;
        }
        assert!(waited.iter().all(|&last| last > 5000 - 1024 - 600));
    }

    #[test]
    fn nothing_is_lent_from_a_truce_until_every_thread_is_back() {
        let mut rota = rota();
        for serial in 1..=2 {
            rota.arrive(member(serial), Delay::of(0));
        }
        rota.call_truce();
        assert_eq!([2, 3].map(|serial| rota.arrive(member(serial), Delay::of(0))), [Standing::Loose; 2]);
        rota.resume();
        assert_eq!(rota.arrive(member(2), Delay::of(0)), Standing::Queued);
        assert!(!rota.calm_returns() && !rota.lend());
        rota.remove(|gone| gone == member(3));
        assert!(!rota.lend(), "the model has not made up for the truce yet");
        assert!(rota.calm_returns() && !rota.calm_returns() && rota.lend());
        rota.call_truce();
        assert_eq!((rota.queued(), rota.loose().count()), (1, 0), "an old value is in memory");
    }

    #[test]
    fn a_loose_thread_is_not_given_a_turn() {
        let mut rota = rota();
        for serial in 1..=2 {
            rota.arrive(member(serial), Delay::of(0));
        }
        rota.call_truce();
        assert_eq!(rota.leave(0), None);
        assert_eq!(rota.arrive(member(2), Delay::of(0)), Standing::Holder);
        assert_eq!((rota.leaving(), rota.loose().count()), (Some(member(1)), 0));
    }
}
