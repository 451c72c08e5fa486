//! `--retries` and `--fail-fast`: what a run does once a test has failed.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};

use super::cell::{CellRun, Round};
use crate::framework::Log;
use crate::judge::{self, Events};
use crate::model::{Event, Narrowing, Place, Purpose, TestId};
use crate::schema::{CellResult, TestResult};

/// Whether a run is to stop at its first unexpected failure, and whether that has come.
#[derive(Default)]
pub(super) struct Halt {
    is_armed: AtomicBool,
    is_called: AtomicBool,
}

impl Halt {
    pub(super) fn reset(&self, is_armed: bool) {
        self.is_armed.store(is_armed, Ordering::Relaxed);
        self.is_called.store(false, Ordering::Relaxed);
    }

    pub(super) fn note_failure(&self) {
        self.is_called.fetch_or(self.is_armed.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    pub(super) fn is_armed(&self) -> bool {
        self.is_armed.load(Ordering::Relaxed)
    }

    pub(super) fn is_called(&self) -> bool {
        self.is_called.load(Ordering::Relaxed)
    }
}

impl CellRun<'_> {
    /// What `events` of this cell come to.
    pub(super) fn judge(&self, events: Vec<Event>) -> (CellResult, Vec<Event>) {
        let mut own = Events::from([(self.cell.id(), events)]);
        let judged = judge::judge_target(self.run.plan, &[self.cell.spec()], &own, &self.ready.snapshots);
        let result = judged.cells.into_iter().next().expect("one cell has one result");
        (result, own.pop_first().map(|(_, events)| events).unwrap_or_default())
    }

    /// Runs `tests` again, each by its binary's name and its own, and each in a process to itself.
    pub(super) fn only<'n>(&self, tests: impl Iterator<Item = (&'n String, &'n String)>) -> Vec<Event> {
        let mut names = BTreeMap::<_, Option<Vec<_>>>::new();
        for (binary, name) in tests {
            names.entry(binary.clone()).or_default().get_or_insert_default().push(TestId::name_in(name).to_owned());
        }
        let selection = self.selection.narrowed(Narrowing(names)).alone();
        CellRun { selection: &selection, round: Round::Further, ..*self }.events(&|_| true)
    }

    /// What `events` come to, with the `further` ones of a later run.
    pub(super) fn judge_with(&self, events: Vec<Event>, further: Vec<Event>) -> (CellResult, Vec<Event>) {
        let log = Log::continuing(events);
        log.adopt(Log::continuing(further), &HashSet::new());
        self.judge(log.into_events())
    }

    /// Runs the cell's tests, and those that fail again, for as long as the plan allows.
    pub(super) fn with_retries(&self) -> (CellResult, Vec<Event>) {
        let (mut result, mut events) = self.judge(self.events(&|_| true));
        // What the compiler refuses, it would refuse again.
        let may_retry = |test: &&TestResult| {
            test.outcome.is_failure()
                && !test.expected
                && test.tries <= self.run.plan.retries
                && test.ran_on != Place::Compiler
        };
        for _ in 0..self.run.plan.retries {
            let failed: Vec<_> = result.tests.iter().filter(may_retry).map(|test| (&test.binary, &test.name)).collect();
            if failed.is_empty() || result.error.is_some() {
                break;
            }
            let retry = self.only(failed.into_iter()).into_iter().filter_map(as_retry);
            (result, events) = self.judge_with(events, retry.collect());
        }
        (result, events)
    }
}

/// What a second run of some of a cell's tests adds to the first.
fn as_retry(event: Event) -> Option<Event> {
    match event {
        Event::Began { attempt, binary, tests, .. } => {
            Some(Event::Began { attempt, binary, tests, purpose: Purpose::Retry })
        }
        Event::Finished { .. } | Event::Noted(..) | Event::Ended(..) | Event::Broke(_) => Some(event),
        _ => None,
    }
}
