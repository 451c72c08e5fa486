//! Barriers and locks. Their waiters sleep on futexes, so they cost a crowded machine nothing.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, fence};

use crate::control::{Line, Stage};
use crate::job::{Job, Span};
use crate::members::Members;
use crate::{Error, sys, wait};

/// The barrier of a team, in shared memory.
#[repr(C)]
pub(crate) struct Barrier {
    arrived: Line,
    round: Line,
    sleepers: Line,
}

impl Barrier {
    /// Returns once all of `members` have called it. The last to come runs `while_all_wait` first.
    pub(crate) fn wait(&self, job: &Job, members: Members, while_all_wait: &dyn Fn()) -> Result<(), Error> {
        let Self { arrived: Line(arrived), round: Line(round), sleepers: Line(sleepers) } = self;
        let this_round = round.load(SeqCst);
        if arrived.fetch_add(1, SeqCst) as usize + 1 == members.size {
            while_all_wait();
            arrived.store(0, SeqCst);
            round.fetch_add(1, SeqCst);
            if sleepers.load(SeqCst) > 0 {
                sys::futex_wake_all(round);
            }
            return Ok(());
        }
        let passed = |now| now != this_round;
        if spin(job, round, &passed) {
            return Ok(());
        }
        sleepers.fetch_add(1, SeqCst);
        let result = sleep(job, round, &passed, members.iter());
        sleepers.fetch_sub(1, SeqCst);
        if result.is_err() {
            // Or this PE's next call would be counted in place of the PE that has ended.
            arrived.fetch_sub(1, SeqCst);
        }
        result
    }
}

/// Waits until `word` is `done`, or fails if one of the PEs that it depends on has ended. Its writer must wake it.
pub(crate) fn wait_for(
    job: &Job,
    word: &AtomicU32,
    done: &dyn Fn(u32) -> bool,
    needed: impl Iterator<Item = usize> + Clone,
) -> Result<(), Error> {
    if spin(job, word, done) { Ok(()) } else { sleep(job, word, done, needed) }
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
        // It depends on no PE in particular, so this cannot fail.
        let _ = wait_for(self.job, self.word, &served, 0..0);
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
