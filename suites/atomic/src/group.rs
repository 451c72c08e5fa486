//! The PEs of one collective call: how they meet, and how they find out that they are making the same call.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, fence};

use crate::job::{Job, Span};
use crate::members::Members;
use crate::roster::Roster;
use crate::seat::{self, Seat};
use crate::{Error, sync, sys};

/// What a collective call does. Calls match only if this is the same.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    Barrier,
    Finalize,
    Allocate,
    Reallocate,
    Free,
    SplitStrided,
    Split2d,
    Destroy,
    Broadcast,
    Reduce,
    Collect,
    FixedCollect,
    AllToAll,
    StagedBroadcast,
    StagedReduce,
    StagedCollect,
    StagedFixedCollect,
    StagedAllToAll,
}

/// An argument that must be the same in every member: what an error calls it, and its value.
pub(crate) type Argument = (&'static str, u64);

#[derive(Clone, Copy)]
enum Venue<'a> {
    Team(&'a Roster),
    /// The caller's `pSync`, which is zero before and after. The first word counts arrivals at the first member. The
    /// second holds the number of each member's seat, and [`RELEASED`].
    Array(Span),
}

const RELEASED: u32 = 1 << 8;

/// A team or an active set, for the length of one call. The call begins with [`Self::agree`].
pub(crate) struct Group<'a> {
    pub(crate) job: &'a Job,
    pub(crate) members: Members,
    /// This PE's place among them.
    pub(crate) index: usize,
    pub(crate) own_seat: &'a Seat,
    venue: Venue<'a>,
}

impl<'a> Group<'a> {
    pub(crate) fn team(job: &'a Job, roster: &'a Roster) -> Self {
        let own_seat = job.seat(job.rank, roster.seat(roster.index));
        Self { job, members: roster.members, index: roster.index, own_seat, venue: Venue::Team(roster) }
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
        let members = job.world.members.subset(start as usize, 1 << log_stride, size as usize);
        let members = members.ok_or(Error::NoSuchPe { pe: last, pes: job.pes })?;
        let index = members.index_of(job.rank).ok_or_else(|| invalid("does not hold this PE"))?;
        let sync = Span::of(sync, 2);
        job.locate(sync, job.rank)?;
        let number = job.take_seat(seat::FOR_ACTIVE_SETS).ok_or_else(|| invalid("is used by too many threads"))?;
        let group = Self { job, members, index, own_seat: job.seat(job.rank, number), venue: Venue::Array(sync) };
        group.words(sync, job.rank)[1].store(number as u32, SeqCst);
        Ok(group)
    }

    /// The seat of each member, in order. Those of an active set are known only between two meetings.
    pub(crate) fn seats(&self) -> impl Iterator<Item = &'a Seat> {
        self.members.iter().enumerate().map(|(index, pe)| {
            let number = match self.venue {
                Venue::Team(roster) => roster.seat(index),
                Venue::Array(sync) => (self.words(sync, pe)[1].load(SeqCst) % RELEASED) as usize,
            };
            self.job.seat(pe, number)
        })
    }

    /// A whole call that only waits for the others.
    pub(crate) fn barrier(&self) -> Result<(), Error> {
        self.agree(Function::Barrier, &[])
    }

    /// The first meeting of a call. It fails in every member unless all have named the same function and arguments.
    pub(crate) fn agree(&self, function: Function, arguments: &[Argument]) -> Result<(), Error> {
        let call = &self.own_seat.call[..=arguments.len()];
        call[0].set(function as u64);
        for (word, &(_, value)) in call[1..].iter().zip(arguments) {
            word.set(value);
        }
        self.meet_and(&|| self.compare_calls(call.len()))?;
        let verdict = self.own_seat.verdict.swap(0, SeqCst) as usize;
        if verdict == 0 {
            return Ok(());
        }
        let (index, word) = (verdict >> 8, verdict & 0xff);
        let what = if word == 0 { "the function" } else { arguments[word - 1].0 };
        Err(Error::Mismatch { pes: [self.members.pe(0)?, self.members.pe(index)?], what })
    }

    /// A later meeting of a call. It returns once every member has come, with all their earlier writes visible.
    pub(crate) fn meet(&self) -> Result<(), Error> {
        self.meet_and(&|| ())
    }

    /// Tells every member of the first word in which a member's call differs from the first member's, and whose it is.
    fn compare_calls(&self, words: usize) {
        let differs = |word: usize| {
            let mut values = self.seats().map(|seat| seat.call[word].get());
            let first = values.next()?;
            values.position(|value| value != first).map(|others_before| (others_before + 1) << 8 | word)
        };
        if let Some(verdict) = (0..words).find_map(differs) {
            for seat in self.seats() {
                seat.verdict.store(verdict as u32, SeqCst);
            }
        }
    }

    /// One member runs `while_all_wait` before any leaves.
    fn meet_and(&self, while_all_wait: &dyn Fn()) -> Result<(), Error> {
        fence(SeqCst);
        // The exit handlers of a PE that is ending the job must neither wait for the others nor release them.
        if self.members.size == 1 || self.job.is_leaving() {
            return Ok(());
        }
        match self.venue {
            Venue::Team(roster) => {
                let barrier = &self.job.seat(self.members.pe(0)?, roster.seat(0)).barrier;
                barrier.wait(self.job, self.members, while_all_wait)
            }
            Venue::Array(sync) => self.meet_through(sync, while_all_wait),
        }
    }

    /// The first member counts arrivals and then releases each of the others, so one array serves call after call.
    fn meet_through(&self, sync: Span, while_all_wait: &dyn Fn()) -> Result<(), Error> {
        let ([arrived, _], others) = (self.words(sync, self.members.pe(0)?), self.members.size as u32 - 1);
        if self.index == 0 {
            sync::wait_for(self.job, arrived, &|now| now == others, self.members.iter())?;
            arrived.store(0, SeqCst);
            while_all_wait();
            for pe in self.members.iter().skip(1) {
                let [_, state] = self.words(sync, pe);
                state.fetch_or(RELEASED, SeqCst);
                sys::futex_wake_all(state);
            }
        } else {
            if arrived.fetch_add(1, SeqCst).wrapping_add(1) == others {
                sys::futex_wake_all(arrived);
            }
            // Members that were released earlier may end before this one is, so only the first is needed.
            let [_, state] = self.words(sync, self.job.rank);
            sync::wait_for(self.job, state, &|now| now & RELEASED != 0, self.members.iter().take(1))?;
            state.fetch_and(!RELEASED, SeqCst);
        }
        Ok(())
    }

    fn words(&self, sync: Span, pe: usize) -> &'a [AtomicU32; 2] {
        let at = self.job.locate(sync, pe).expect("`active_set` found the array symmetric");
        // SAFETY: `locate` gives two aligned words that stay mapped.
        unsafe { &*at.cast() }
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        if let Venue::Array(sync) = self.venue {
            self.words(sync, self.job.rank)[1].store(0, SeqCst);
            self.own_seat.vacate();
        }
    }
}
