//! Decides which attempts to make on one binary in one cell. It gathers evidence, and has no verdict of its own.
//!
//! Tests run in batches, and alone where a batch leaves doubt. When a batch dies or hangs, the tests that were running go
//! again alone, and the rest go on in a new batch. A batch that dies outside any test is halved until the culprit shows.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Mutex, RwLock};

use rayon::prelude::*;

use super::again::Halt;
use super::attempt::{Attempter, Summary};
use crate::catalog::TestSettings;
use crate::framework::Log;
use crate::model::error::Result;
use crate::model::{Event, Listing, Outcome, Place, Purpose, Stop, TestId, Verdict};
use crate::os::threads::lock;

/// How the tests are to be run.
pub(super) struct Policy<'a> {
    /// Whether each gets a process of its own.
    pub(super) isolate: bool,
    /// How many such processes the user allows at once, if more than the tests' own runner would start.
    pub(super) jobs: Option<usize>,
    /// Whether the results are to be accepted, so that a failure that is found now will not make the run red.
    pub(super) accept: bool,
    /// The outcome that the snapshot has for a test, by its name there.
    pub(super) recorded: &'a (dyn Fn(&str) -> Option<Outcome> + Sync),
    /// What the project says of a test, by its name.
    pub(super) settings: &'a (dyn Fn(&str) -> TestSettings + Sync),
    /// Is told of the first unexpected failure, unless that may yet be tried again.
    pub(super) halt: Option<&'a Halt>,
    /// Every process of the run holds this, and that of a test that is to run alone holds it for writing.
    pub(super) turn: &'a RwLock<()>,
}

/// Makes all the attempts that the chosen tests of a binary need.
pub(super) fn run(attempter: &Attempter<'_>, policy: &Policy<'_>) -> Result<()> {
    let Attempter { binary, suite, log, .. } = *attempter;
    let (listing, habits) = (suite.listing(), suite.habits());
    log.tell(Event::Listed(binary.clone(), listing.clone()));
    let allowed = policy.jobs.unwrap_or(if habits.overlaps { attempter.machine.cpus() } else { 1 });
    let width = suite.threads().map_or(allowed, |threads| threads.min(allowed));
    let scheduler = Scheduler { attempter, policy, listing: &listing, width, tried_alone: Mutex::default() };

    let (mut together, mut apart) = (Vec::new(), Vec::new());
    for test in &listing.chosen {
        let settings = (policy.settings)(test.name());
        let skipped = settings.skip.as_ref().map(|reason| (Verdict::because(Outcome::Skip, reason), Place::Cell));
        if let Some((verdict, place)) = skipped.or_else(|| suite.settled(test)) {
            log.tell_verdict(binary, test, Purpose::Settled, verdict, place);
            continue;
        }
        // A recorded failure must never be there to take the blame for a new one.
        let would_hide = match recorded_outcome(&listing, policy, test) {
            Some(Outcome::Crash | Outcome::Timeout) => true,
            Some(Outcome::Fail) => habits.has_vague_status,
            _ => false,
        };
        if policy.isolate || settings.needs_process() || !habits.batches || would_hide {
            &mut apart
        } else {
            &mut together
        }
        .push(test.clone());
    }
    if habits.run_alone {
        scheduler.take_passes(suite.split(&together))?;
    } else {
        suite.split(&together).into_iter().try_for_each(|batch| scheduler.see_through(batch, policy.accept))?;
    }
    scheduler.each_alone(&apart)?;
    // A failure among them shows that names do pick tests.
    if suite.doubts_verdicts()
        && !scheduler.is_halted()
        && !lock(&scheduler.tried_alone).values().any(|outcome| outcome.is_failure())
    {
        scheduler.attempt(attempter, &apart, Purpose::Confirm)?;
    }
    Ok(())
}

fn recorded_outcome(listing: &Listing, policy: &Policy<'_>, test: &TestId) -> Option<Outcome> {
    match listing.snapshot_names.get(test) {
        Some(name) => (policy.recorded)(name),
        None => (policy.recorded)(&test.to_string()),
    }
}

/// What befell the batches of a search.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trouble {
    None,
    Died,
    /// We stopped one at the time for one test, since it did not show when its tests start.
    Unobserved,
}

struct Scheduler<'a> {
    attempter: &'a Attempter<'a>,
    policy: &'a Policy<'a>,
    listing: &'a Listing,
    /// How many tests may run alone at the same time.
    width: usize,
    tried_alone: Mutex<HashMap<TestId, Outcome>>,
}

impl Scheduler<'_> {
    fn is_halted(&self) -> bool {
        self.policy.halt.is_some_and(Halt::is_called)
    }

    /// Makes an attempt in its turn, and with the settings of its test if it has just one.
    fn attempt(&self, attempter: &Attempter<'_>, tests: &[TestId], purpose: Purpose) -> Result<Summary> {
        let settings = if let [test] = tests { (self.policy.settings)(test.name()) } else { TestSettings::default() };
        let _shared = (!settings.alone).then(|| self.policy.turn.read());
        let _alone = settings.alone.then(|| self.policy.turn.write());
        let own = if let [test] = tests { attempter.suite.timeout(test) } else { None };
        Attempter { timeout: settings.timeout.or(own).unwrap_or(attempter.timeout), ..*attempter }
            .attempt(tests, purpose)
    }

    /// Runs a batch, and whatever it takes to give each of its tests an outcome.
    fn see_through(&self, mut tests: Vec<TestId>, accept: bool) -> Result<()> {
        let mut trouble = self.search(tests.clone(), Purpose::Batch)?;
        // Unless the results are accepted, a new death makes the run red, and nothing more needs showing.
        if trouble == Trouble::Died && !accept {
            return Ok(());
        }
        // What died alone need not be all that was wrong with the batch. The rest must show that they end well together.
        while trouble != Trouble::None {
            let before = tests.len();
            tests.retain(|test| !matches!(lock(&self.tried_alone).get(test), Some(Outcome::Crash | Outcome::Timeout)));
            if tests.len() < 2 || tests.len() == before && trouble == Trouble::Died {
                break;
            }
            trouble = Trouble::None;
            for batch in self.attempter.suite.split(&tests) {
                if self.search(batch, Purpose::Confirm)? != Trouble::None {
                    trouble = Trouble::Died;
                }
            }
        }
        Ok(())
    }

    /// Gives an outcome to each test of `batches`, which their own runner would run alone. A batch is only a quick way to
    /// learn that they pass: its suspects get a process each, and its trouble counts for nothing.
    fn take_passes(&self, batches: Vec<Vec<TestId>>) -> Result<()> {
        let (mut queue, mut single) = (VecDeque::from(batches), Vec::new());
        while let Some(batch) = queue.pop_front().filter(|_| !self.is_halted()) {
            if batch.len() < 2 {
                single.extend(batch);
                continue;
            }
            let trial = Log::default();
            let mut summary = self.attempt(&Attempter { log: &trial, ..*self.attempter }, &batch, Purpose::Batch)?;
            let mut suspects = doubtful(&batch, &summary);
            let is_whole = summary.ending.is_orderly() && summary.outcomes.len() == batch.len();
            if is_whole && (suspects.is_empty() || !self.attempter.suite.habits().has_vague_status) {
                self.attempter.log.adopt(trial, &suspects.iter().collect());
                single.extend(suspects);
                continue;
            }
            if matches!(summary.ending.stop, Some(Stop::Unobserved(_))) {
                suspects.clone_from(&batch);
            }
            suspects.extend(summary.ending.running.iter().cloned());
            self.each_alone(&suspects)?;
            summary.outcomes.clear();
            queue.extend(self.what_is_left(&batch, &summary));
        }
        self.each_alone(&single)
    }

    /// Runs `first` for `purpose`, and if that ends badly, ever smaller batches until each test has an outcome.
    fn search(&self, first: Vec<TestId>, purpose: Purpose) -> Result<Trouble> {
        let mut queue = VecDeque::from([(first, purpose)]);
        let mut trouble = Trouble::None;
        while let Some((batch, purpose)) = queue.pop_front().filter(|_| !self.is_halted()) {
            if batch.len() < 2 {
                self.each_alone(&batch)?;
                continue;
            }
            let summary = self.attempt(self.attempter, &batch, purpose)?;
            self.each_alone(&doubtful(&batch, &summary))?;
            if summary.ending.is_orderly() && summary.outcomes.len() == batch.len() {
                continue;
            }
            if matches!(summary.ending.stop, Some(Stop::Unobserved(_))) {
                trouble = Trouble::Unobserved;
                self.each_alone(&batch)?;
            } else {
                trouble = trouble.max(Trouble::Died);
                self.each_alone(&summary.ending.running)?;
                queue.extend(self.what_is_left(&batch, &summary).into_iter().map(|left| (left, Purpose::Batch)));
            }
        }
        Ok(trouble)
    }

    /// The batches to go on with after one that ended badly. Each is smaller than that.
    fn what_is_left(&self, batch: &[TestId], summary: &Summary) -> Vec<Vec<TestId>> {
        let tried = lock(&self.tried_alone);
        let untried = |tests: &[TestId], unfinished_only: bool| -> Vec<TestId> {
            let is_left = |test: &&TestId| {
                let is_spared = unfinished_only && summary.outcomes.contains_key(*test);
                !tried.contains_key(*test) && !is_spared
            };
            tests.iter().filter(is_left).cloned().collect()
        };
        let parts = match batch.iter().position(|test| summary.ending.running.contains(test)) {
            // Those before the suspect may lack verdicts too, and need not be lost again to a later death.
            Some(first) => [untried(&batch[..first], true), untried(&batch[first..], true)],
            None => {
                let mut front = untried(batch, false);
                let back = front.split_off(front.len() / 2);
                [front, back]
            }
        };
        parts.iter().flat_map(|part| self.attempter.suite.split(part)).collect()
    }

    /// Gives each of `tests` a process of its own, unless it has had one.
    fn each_alone(&self, tests: &[TestId]) -> Result<()> {
        let waiting = Mutex::new(tests.iter());
        let next = || lock(&waiting).find(|test| !lock(&self.tried_alone).contains_key(*test));
        let work = |_| {
            while let Some(test) = next().filter(|_| !self.is_halted()) {
                let Summary { outcomes, ending, .. } =
                    self.attempt(self.attempter, std::slice::from_ref(test), Purpose::Alone)?;
                let outcome =
                    outcomes.get(test).copied().filter(|_| ending.is_orderly()).unwrap_or_else(|| ending.death());
                lock(&self.tried_alone).insert(test.clone(), outcome);
                if outcome.is_failure() && recorded_outcome(self.listing, self.policy, test) != Some(outcome) {
                    self.policy.halt.inspect(|halt| halt.note_failure());
                }
            }
            Ok(())
        };
        match self.width.min(tests.len()) {
            0 | 1 => work(0),
            width => (0..width).into_par_iter().with_max_len(1).try_for_each(work),
        }
    }
}

/// The tests of a batch whose verdicts there are not enough: those that failed, and those whose notes are unclear.
fn doubtful(batch: &[TestId], summary: &Summary) -> Vec<TestId> {
    let unclear: HashSet<_> = summary.unclear.iter().collect();
    let failed = |test: &TestId| summary.outcomes.get(test).is_some_and(|outcome| outcome.is_failure());
    batch.iter().filter(|test| failed(test) || unclear.contains(test)).cloned().collect()
}
