//! `--retries` and `--fail-fast`: what a run does once a test has failed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cell::{CellRun, Round};
use crate::framework::Log;
use crate::judge::{self, Events};
use crate::model::{Event, Narrowing, Purpose};
use crate::schema::CellResult;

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

    /// Runs the cell's tests, and those that fail again, for as long as the plan allows.
    pub(super) fn with_retries(&self) -> (CellResult, Vec<Event>) {
        let (mut result, mut events) = self.judge(self.events(&|_| true));
        for _ in 0..self.run.plan.retries {
            let mut failed = BTreeMap::<_, Vec<_>>::new();
            // What the compiler refuses, it would refuse again.
            let may_retry = |test: &&crate::schema::TestResult| {
                test.outcome.is_failure()
                    && !test.expected
                    && test.tries <= self.run.plan.retries
                    && test.ran_on != crate::model::Place::Compiler
            };
            for test in result.tests.iter().filter(may_retry) {
                failed
                    .entry(test.binary.clone())
                    .or_default()
                    .push(crate::model::TestId::name_in(&test.name).to_owned());
            }
            if failed.is_empty() || result.error.is_some() {
                break;
            }
            let selection = self
                .selection
                .narrowed(Narrowing(failed.into_iter().map(|(binary, names)| (binary, Some(names))).collect()));
            let retry = CellRun { selection: &selection.alone(), round: Round::Further, ..*self }.events(&|_| true);
            let log = Log::continuing(events);
            log.adopt(Log::continuing(retry.into_iter().filter_map(as_retry).collect()), &Default::default());
            (result, events) = self.judge(log.into_events());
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
