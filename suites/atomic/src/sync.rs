//! Barriers and locks. Their waiters sleep on futexes, so they cost a crowded machine nothing.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, fence};

use crate::control::{Line, Stage};
use crate::job::{Job, Span};
use crate::{Error, sys, wait};

/// The barrier of a team, in the control block.
#[repr(C)]
pub(crate) struct Barrier {
    arrived: Line,
    round: Line,
    sleepers: Line,
}

/// On one node both predefined teams hold every PE. They differ so that two threads can use one each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Team {
    World,
    Shared,
}

#[derive(Clone, Copy)]
enum Meeting {
    Team(Team),
    /// The caller's `pSync`: zero before and after, with arrivals in its first word and release in its second.
    Array(Span),
}

/// The PEs of a collective call: a team, or an active set.
pub(crate) struct Group<'a> {
    pub(crate) job: &'a Job,
    pub(crate) size: usize,
    /// This PE's place in it.
    pub(crate) index: usize,
    start: usize,
    stride: usize,
    meeting: Meeting,
}

impl<'a> Group<'a> {
    pub(crate) fn team(job: &'a Job, team: Team) -> Self {
        Self { job, size: job.pes, index: job.rank, start: 0, stride: 1, meeting: Meeting::Team(team) }
    }

    pub(crate) fn active_set(job: &'a Job, set: [i32; 3], sync: *const AtomicU32) -> Result<Self, Error> {
        let [start, log_stride, size] = set;
        let invalid = |problem: &str| {
            let set = format!("PE_start {start}, logPE_stride {log_stride} and PE_size {size}");
            Error::Invalid(format!("the active set with {set} {problem}"))
        };
        if start < 0 || !(0..31).contains(&log_stride) || size < 1 {
            return Err(invalid("is not valid"));
        }
        let last = i64::from(start) + (i64::from(size - 1) << log_stride);
        if last >= job.pes as i64 {
            return Err(Error::NoSuchPe { pe: last, pes: job.pes });
        }
        let (start, stride, size) = (start as usize, 1 << log_stride, size as usize);
        let index = (0..size).find(|index| start + index * stride == job.rank);
        let index = index.ok_or_else(|| invalid("does not hold this PE"))?;
        let sync = Span::of(sync, 2);
        job.locate(sync, job.rank)?;
        Ok(Self { job, size, index, start, stride, meeting: Meeting::Array(sync) })
    }

    /// The job's number for the member at `index`, which may be a negative C `int` that was sign-extended.
    pub(crate) fn member(&self, index: usize) -> Result<usize, Error> {
        if index >= self.size {
            return Err(Error::NoSuchPe { pe: index as isize as i64, pes: self.size });
        }
        Ok(self.start + index * self.stride)
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        (self.start..).step_by(self.stride).take(self.size)
    }

    /// Returns once every member has called it, with all their earlier writes visible.
    pub(crate) fn barrier(&self) -> Result<(), Error> {
        fence(SeqCst);
        // The exit handlers of a PE that is ending the job must neither wait for the others nor release them.
        if self.size == 1 || self.job.is_leaving() {
            return Ok(());
        }
        match self.meeting {
            Meeting::Team(team) => self.meet_at(&self.job.control.barriers[team as usize]),
            Meeting::Array(sync) => self.meet_through(sync),
        }
    }

    fn meet_at(&self, barrier: &Barrier) -> Result<(), Error> {
        let Barrier { arrived: Line(arrived), round: Line(round), sleepers: Line(sleepers) } = barrier;
        let this_round = round.load(SeqCst);
        if arrived.fetch_add(1, SeqCst) as usize + 1 == self.size {
            arrived.store(0, SeqCst);
            round.fetch_add(1, SeqCst);
            if sleepers.load(SeqCst) > 0 {
                sys::futex_wake_all(round);
            }
            return Ok(());
        }
        let passed = |now| now != this_round;
        if spin(self.job, round, &passed) {
            return Ok(());
        }
        sleepers.fetch_add(1, SeqCst);
        let result = sleep(self.job, round, &passed, self.members());
        sleepers.fetch_sub(1, SeqCst);
        result
    }

    /// The first member counts arrivals and then releases each of the others, so one array serves call after call.
    fn meet_through(&self, sync: Span) -> Result<(), Error> {
        let words = |pe| {
            // SAFETY: `locate` gives two aligned words that stay mapped.
            self.job.locate(sync, pe).map(|at| unsafe { &*at.cast::<[AtomicU32; 2]>() })
        };
        let wait = |word, value, needed: usize| {
            let reached = |now| now == value;
            if spin(self.job, word, &reached) {
                return Ok(());
            }
            sleep(self.job, word, &reached, self.members().take(needed))
        };
        let ([arrived, _], others) = (words(self.start)?, self.size as u32 - 1);
        if self.index == 0 {
            wait(arrived, others, self.size)?;
            arrived.store(0, SeqCst);
            for pe in self.members().skip(1) {
                let [_, released] = words(pe)?;
                released.store(1, SeqCst);
                sys::futex_wake_all(released);
            }
        } else {
            if arrived.fetch_add(1, SeqCst).wrapping_add(1) == others {
                sys::futex_wake_all(arrived);
            }
            // Members that were released earlier may end before this one is, so only the first is needed.
            let [_, released] = words(self.job.rank)?;
            wait(released, 1, 1)?;
            released.store(0, SeqCst);
        }
        Ok(())
    }
}

/// Polls briefly, unless that would keep another PE off the core.
fn spin(job: &Job, word: &AtomicU32, done: &dyn Fn(u32) -> bool) -> bool {
    (0..if job.crowded { 1 } else { wait::SPINS }).any(|_| {
        std::hint::spin_loop();
        done(word.load(SeqCst))
    })
}

/// Sleeps until `done`, or fails if one of the PEs that it depends on has ended.
fn sleep(
    job: &Job,
    word: &AtomicU32,
    done: &dyn Fn(u32) -> bool,
    needed: impl Iterator<Item = usize> + Clone,
) -> Result<(), Error> {
    loop {
        // In this order: a PE that did its part and then ended is no fault.
        let ended = needed.clone().find(|&pe| job.control.is_at(pe, Stage::Ended));
        let now = word.load(SeqCst);
        match ended {
            _ if done(now) => return Ok(()),
            Some(pe) => return Err(Error::PeEnded { pe }),
            None => sys::futex_wait(word, now),
        }
    }
}

/// A first-come, first-served lock in one word of PE 0: the next ticket in its high half, the one served in its low.
pub(crate) struct TicketLock<'a> {
    job: &'a Job,
    word: &'a AtomicU32,
}

const TICKET: u32 = 1 << 16;

fn halves(word: u32) -> (u16, u16) {
    ((word >> 16) as u16, word as u16)
}

impl<'a> TicketLock<'a> {
    /// The lock in the first four bytes of `span`, which must have at least that size and alignment.
    pub(crate) fn at(job: &'a Job, span: Span) -> Result<Self, Error> {
        assert!(span.bytes >= 4 && span.align >= 4);
        // SAFETY: `locate` gives an aligned word that stays mapped.
        Ok(Self { job, word: unsafe { AtomicU32::from_ptr(job.locate(span, 0)?.cast()) } })
    }

    pub(crate) fn acquire(&self) {
        let (ticket, _) = halves(self.word.fetch_add(TICKET, SeqCst));
        let served = |now| halves(now).1 == ticket;
        if !spin(self.job, self.word, &served) {
            // It depends on no PE in particular, so this cannot fail.
            let _ = sleep(self.job, self.word, &served, 0..0);
        }
    }

    pub(crate) fn try_acquire(&self) -> bool {
        let taken = self.word.compare_exchange(0, TICKET, SeqCst, SeqCst).is_ok();
        if !taken {
            wait::after_failed_test(self.job.crowded);
        }
        taken
    }

    /// Serves the next ticket. With none waiting, the word goes back to zero.
    pub(crate) fn release(&self) -> Result<(), Error> {
        fence(SeqCst);
        let next = |word: u32| match halves(word) {
            (next, served) if next == served.wrapping_add(1) => 0,
            (next, served) => u32::from(next) << 16 | u32::from(served.wrapping_add(1)),
        };
        let before = self.word.fetch_update(SeqCst, SeqCst, |word| (word != 0).then(|| next(word)));
        if next(before.map_err(|_| Error::Invalid("the lock is not set".into()))?) != 0 {
            sys::futex_wake_all(self.word);
        }
        Ok(())
    }
}
