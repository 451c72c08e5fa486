//! Keeps the PEs at one piece of work until they have been seen to do it at the same moment.
//!
//! A lost update shows only then. On a busy machine it may take a while, so the PEs take different CPUs and never
//! wait for one another.

use std::ffi::c_int;
use std::time::{Duration, Instant};

use crate::library::{Block, Shmem};

/// How often the PEs together do a piece of work at the least.
pub(crate) const LEAST_PASSES: u64 = 240;
/// A load and a store in place of an atomic go wrong in about one overlap of a hundred.
pub(crate) const ENOUGH: c_int = 1000;
/// For all the pieces of a case. It is less than the PEs' watchdog allows.
const LONGEST: Duration = Duration::from_secs(40);
/// The reason to skip when that time is up.
pub(crate) const TOO_BUSY: &str = "the machine was too busy to run two PEs at once for as long as was wanted";
/// Passes between two looks at the shared score.
const BATCH: u64 = 10;
const BATCHES_PER_NAP: u64 = 200;

/// Holds this thread on one CPU until it is dropped.
struct Pin {
    before: libc::cpu_set_t,
    cpu: usize,
}

impl Pin {
    /// Neighbouring PEs take different CPUs. Jobs start at different ones, by their launcher's process id.
    fn new(me: c_int) -> Self {
        // SAFETY: a set is plain bits, each call is given its size, and every index is below `CPU_SETSIZE`.
        unsafe {
            let [mut before, mut one]: [libc::cpu_set_t; 2] = std::mem::zeroed();
            assert_eq!(libc::sched_getaffinity(0, size_of_val(&before), &mut before), 0);
            let cpus: Vec<_> = (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &before)).collect();
            let cpu = cpus[(std::os::unix::process::parent_id() as usize + me as usize) % cpus.len()];
            libc::CPU_SET(cpu, &mut one);
            // If it is refused, the scheduler places the PEs.
            libc::sched_setaffinity(0, size_of_val(&one), &one);
            Self { before, cpu }
        }
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        // SAFETY: the call is given the size of the set.
        unsafe { libc::sched_setaffinity(0, size_of_val(&self.before), &self.before) };
    }
}

/// Some pieces of work, which every PE goes through in the same order.
pub(crate) struct Race<'a> {
    shmem: &'a Shmem,
    /// On PE 0, the overlaps that have been seen in each piece.
    scores: Block,
    wanted: c_int,
    has_two_cpus: bool,
    started: Instant,
    _pin: Pin,
}

impl<'a> Race<'a> {
    /// Each piece is to go on for `wanted` overlaps. Collective.
    pub(crate) fn new(shmem: &'a Shmem, pieces: usize, wanted: c_int) -> Self {
        let pin = Pin::new(shmem.me);
        let cpus = shmem.symmetric(&(pin.cpu as c_int).to_ne_bytes());
        let has_two_cpus = (1..shmem.pes).any(|pe| shmem.add(cpus.start, 0, pe) != shmem.add(cpus.start, 0, 0));
        let scores = shmem.symmetric(&vec![0; 4 * pieces]);
        Self { shmem, scores, wanted, has_two_cpus, started: Instant::now(), _pin: pin }
    }

    /// Repeats `pass`, which says whether another PE has made one since this PE's last. Returns how often it ran.
    pub(crate) fn run(&self, piece: usize, pass: &mut dyn FnMut(u64) -> bool) -> u64 {
        let (least, add) = (LEAST_PASSES / self.shmem.pes as u64, self.shmem.get("int_atomic_fetch_add"));
        let (mut passes, mut was_cut_in) = (0, false);
        loop {
            let mut overlaps: c_int = 0;
            for _ in 0..BATCH {
                // PEs that take turns on one CPU cut in once a time slice, and not twice in a row.
                let is_cut_in = pass(passes);
                overlaps += c_int::from(is_cut_in && was_cut_in);
                (passes, was_cut_in) = (passes + 1, is_cut_in);
            }
            let score = call!(add, self.scores.at(4 * piece), overlaps, 0 => c_int) + overlaps;
            if passes >= least && (score >= self.wanted || !self.has_two_cpus || self.started.elapsed() > LONGEST) {
                return passes;
            }
            // A guest's two CPUs may be threads on one core of the host, which places a thread anew when it wakes.
            if passes.is_multiple_of(BATCH * BATCHES_PER_NAP) {
                std::thread::sleep(Duration::from_micros(100));
            }
        }
    }

    /// Marks the case as skipped unless every piece had its overlaps. Collective.
    pub(crate) fn finish(self) {
        self.shmem.barrier();
        if (0..self.scores.len).step_by(4).all(|at| self.shmem.add(self.scores.at(at), 0, 0) >= self.wanted) {
            return;
        }
        self.shmem.skip(if self.has_two_cpus { TOO_BUSY } else { "there is one CPU, so a lost update could not show" });
    }
}
