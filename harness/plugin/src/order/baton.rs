//! Makes the threads of all processes take turns by the [`Rota`].
//!
//! Every queued thread also watches the holder, so nothing that happens to that one can stop the rest: if it is dead
//! or sleeps in a system call its turn is ended, and if it is stuck anywhere else there is a truce.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use super::host::{self, SharedLock, State};
use super::rota::{Activity, Delay, Member, Rota, Standing};

const BELLS: usize = 4096;
/// How often the first in the queue looks at the holder. Each further one looks less often.
const WATCH: Duration = Duration::from_millis(2);
const RAREST_WATCH: Duration = Duration::from_secs(1);
/// How long the holder waits for a thread to fall asleep or to arrive. Giving up only makes a run less repeatable.
const PATIENCE: Duration = Duration::from_millis(200);
/// A holder that runs for this long without getting on is no longer running the guest.
const RUNAWAY: Duration = Duration::from_secs(2);

/// All zeros is the state with no threads.
#[repr(C)]
pub(super) struct Baton {
    /// Counts the threads that have asked for a turn after being away.
    arrivals: AtomicU32,
    /// A queued thread sleeps on one of these.
    bells: [AtomicU32; BELLS],
    rota: SharedLock<Rota>,
}

/// One thread's use of the baton.
#[derive(Clone, Copy)]
pub(super) struct Runner {
    baton: &'static Baton,
    me: Member,
}

impl Runner {
    /// For the calling thread.
    pub(super) fn new(baton: &'static Baton, serial: u32) -> Self {
        Self { baton, me: Member { serial, pid: std::process::id(), tid: host::thread_id() } }
    }

    pub(super) fn rota<R>(&self, work: impl FnOnce(&mut Rota) -> R) -> R {
        self.baton.rota.with(self.me.tid, work)
    }

    fn bell(&self, member: Member) -> &AtomicU32 {
        &self.baton.bells[member.serial as usize % BELLS]
    }

    fn wake(&self, member: Option<Member>) {
        if let Some(member) = member.filter(|&member| member != self.me) {
            host::ring(self.bell(member));
        }
    }

    /// Asks for a turn after `delay`, and waits. The result is never [`Standing::Queued`].
    pub(super) fn arrive(&self, delay: Delay) -> Standing {
        let (standing, truces) = self.rota(|rota| (rota.arrive(self.me, delay), rota.truces));
        if standing == Standing::Loose {
            // Only the holder ends a truce, and nobody is queued to see that it has died.
            if let Some(holder) = self.rota(|rota| rota.holder()).filter(|it| host::state(it.tid) == State::Gone) {
                self.retire(|member| member == holder);
            }
            return standing;
        }
        host::ring(&self.baton.arrivals);
        self.wait_for_turn(truces)
    }

    /// Ends a turn of `blocks`, and waits for the next, which is due after `delay`.
    pub(super) fn pass(&self, blocks: u64, delay: Delay) -> Standing {
        let (next, truces) = self.rota(|rota| (rota.pass(blocks, delay), rota.truces));
        self.wake(next);
        self.wait_for_turn(truces)
    }

    /// Ends a turn of `blocks` in order to sleep in the kernel. A loose thread just takes itself off the list.
    pub(super) fn leave(&self, blocks: u64) {
        self.wake(self.rota(|rota| {
            if rota.holder() == Some(self.me) {
                return rota.leave(blocks);
            }
            rota.remove(|member| member == self.me);
            None
        }));
    }

    /// Whether this thread still has the turn that it took into a system call.
    pub(super) fn returns_with_turn(&self) -> bool {
        self.rota(|rota| {
            let kept = rota.holder() == Some(self.me);
            if kept {
                rota.resume();
            }
            kept
        })
    }

    /// Takes threads that have ended out of the rota, and passes the turn on if one of them had it.
    pub(super) fn retire(&self, ended: impl Fn(Member) -> bool) {
        self.wake(self.rota(|rota| {
            rota.remove(&ended);
            rota.holder().filter(|&holder| ended(holder)).and_then(|_| rota.vacate(0))
        }));
    }

    /// As [`Self::retire`] for every thread of this process. They may have been anywhere, so the model is told.
    pub(super) fn retire_process(&self) {
        self.rota(|rota| rota.unwatched |= rota.holder().is_some_and(|it| it.pid == self.me.pid && it != self.me));
        self.retire(|member| member.pid == self.me.pid);
    }

    pub(super) fn retire_thread(&self) {
        self.retire(|member| member == self.me);
    }

    pub(super) fn call_truce(&self) {
        self.truce_if(|_| true);
    }

    fn truce_if(&self, condition: impl FnOnce(&Rota) -> bool) {
        let loose: Vec<_> = self.rota(|rota| {
            if condition(rota) {
                rota.call_truce();
            }
            rota.loose().collect()
        });
        for member in loose {
            self.wake(Some(member));
        }
    }

    /// A number for [`Self::await_arrivals`].
    pub(super) fn arrivals(&self) -> u32 {
        self.baton.arrivals.load(Acquire)
    }

    /// Waits until `count` threads have arrived since `before`, so that the host does not decide when they do.
    pub(super) fn await_arrivals(&self, before: u32, count: u32) {
        let set = |activity| {
            self.rota(|rota| {
                let holds = rota.holder() == Some(self.me);
                rota.activity = if holds { activity } else { rota.activity };
                holds
            })
        };
        if count > 0 && set(Activity::Waiting) {
            let start = Instant::now();
            while let Some(left) = PATIENCE.checked_sub(start.elapsed()) {
                let arrivals = self.arrivals();
                if arrivals.wrapping_sub(before) >= count {
                    break;
                }
                host::wait(&self.baton.arrivals, arrivals, left);
            }
            set(Activity::Running);
        }
    }

    fn wait_for_turn(&self, truces: u64) -> Standing {
        let mut stalled: Option<(u64, Instant)> = None;
        loop {
            let rung = self.bell(self.me).load(Acquire);
            let (holder, truces_now, progress, queued) =
                self.rota(|rota| (rota.holder(), rota.truces, rota.progress, rota.queued()));
            if holder == Some(self.me) {
                self.start_turn();
                return Standing::Holder;
            }
            if truces_now != truces {
                return Standing::Loose;
            }
            match (stalled, holder) {
                (Some((seen, since)), Some(holder)) if seen == progress => {
                    self.watch(holder, progress, since.elapsed())
                }
                _ => stalled = Some((progress, Instant::now())),
            }
            // Threads look at different rates, so that a long queue does not keep the host busy.
            let rank = 1 + self.me.serial % queued.max(1) as u32;
            host::wait(self.bell(self.me), rung, (WATCH * rank * rank.min(8)).min(RAREST_WATCH));
        }
    }

    /// Deals with a holder that has not got on for a while.
    fn watch(&self, holder: Member, progress: u64, stalled: Duration) {
        if stalled < WATCH {
            return;
        }
        let state = host::state(holder.tid);
        let still = |rota: &Rota| rota.progress == progress;
        let next = self.rota(|rota| match (&state, rota.activity) {
            (State::Gone, _) if still(rota) => {
                // Its whole process may have been killed.
                rota.remove(|member| member.pid == holder.pid && host::state(member.tid) == State::Gone);
                rota.unwatched = true;
                rota.vacate(0)
            }
            (State::Asleep, Activity::Calling) if still(rota) => rota.vacate(0),
            _ => None,
        });
        if let Some(next) = next {
            // This thread's own bell too, since it is about to sleep.
            return host::ring(self.bell(next));
        }
        self.truce_if(|rota| {
            still(rota) && (stalled > RUNAWAY || state == State::Asleep && rota.activity == Activity::Running)
        });
    }

    fn start_turn(&self) {
        // The last holder's call must have read its arguments from memory before any old value is put there.
        let mut start = None;
        while let Some(leaving) = self.rota(|rota| rota.leaving()) {
            if host::state(leaving.tid) == State::Running && start.get_or_insert_with(Instant::now).elapsed() < PATIENCE
            {
                std::thread::yield_now();
            } else {
                self.rota(Rota::has_left);
            }
        }
        // A thread that was killed while loose would keep old values off for good.
        if let Some(loose) = self.rota(|rota| rota.loose().next()) {
            if host::state(loose.tid) == State::Gone {
                self.retire(|member| member == loose);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::Relaxed;
    use std::sync::mpsc;

    use super::*;
    use crate::order::zeroed;

    fn baton() -> &'static Baton {
        // SAFETY: all zeros is a baton.
        Box::leak(unsafe { zeroed() })
    }

    /// How a second thread comes to run while the first, which has the turn and is doing `activity`, waits for it.
    fn standing_beside_a_sleeper(activity: Activity) -> Standing {
        let baton = baton();
        let first = Runner::new(baton, 1);
        assert_eq!(first.arrive(Delay::of(0)), Standing::Holder);
        first.rota(|rota| rota.activity = activity);
        let (send, receive) = mpsc::channel();
        std::thread::spawn(move || send.send(Runner::new(baton, 2).arrive(Delay::of(0))));
        receive.recv().unwrap()
    }

    #[test]
    fn a_holder_that_sleeps_in_a_call_loses_its_turn() {
        assert_eq!(standing_beside_a_sleeper(Activity::Calling), Standing::Holder);
    }

    #[test]
    fn a_holder_that_waits_for_a_queued_thread_causes_a_truce() {
        assert_eq!(standing_beside_a_sleeper(Activity::Running), Standing::Loose);
    }

    #[test]
    fn a_holder_that_dies_is_replaced() {
        let baton = baton();
        std::thread::spawn(|| Runner::new(baton, 1).arrive(Delay::of(0))).join().unwrap();
        let second = Runner::new(baton, 2);
        while second.arrive(Delay::of(0)) != Standing::Holder {}
        assert!(second.rota(Rota::calm_returns), "the model must be told");
    }

    #[test]
    fn holders_exclude_one_another() {
        let (baton, count) = (baton(), &AtomicU32::new(0));
        std::thread::scope(|scope| {
            for serial in 1..=4 {
                scope.spawn(move || {
                    let runner = Runner::new(baton, serial);
                    let mut standing = runner.arrive(Delay::of(0));
                    for _ in 0..20 {
                        while standing != Standing::Holder {
                            standing = runner.arrive(Delay::of(0));
                        }
                        let seen = count.load(Relaxed);
                        std::thread::yield_now();
                        count.store(seen + 1, Relaxed);
                        standing = runner.pass(1, Delay::of(serial.into()));
                    }
                    runner.retire_thread();
                });
            }
        });
        assert_eq!(count.load(Relaxed), 80);
    }
}
