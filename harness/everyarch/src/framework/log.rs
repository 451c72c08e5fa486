//! Where a cell's events go, from whichever thread and whichever runner.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::model::{AttemptId, BinaryId, Ending, Event, Place, Purpose, TestId, Verdict};
use crate::os::threads::lock;

#[derive(Default)]
pub(crate) struct Log {
    events: Mutex<Vec<Event>>,
    attempts: AtomicU32,
}

impl Log {
    /// A log that starts with `events`.
    pub(crate) fn continuing(events: Vec<Event>) -> Self {
        let began = events
            .iter()
            .filter_map(|event| if let Event::Began { attempt, .. } = event { Some(attempt.0 + 1) } else { None });
        Log { attempts: began.max().unwrap_or(0).into(), events: events.into() }
    }

    pub(crate) fn tell(&self, event: Event) {
        lock(&self.events).push(event);
    }

    /// Tells that an attempt has begun, and gives its id.
    pub(crate) fn begin(&self, binary: &BinaryId, tests: &[TestId], purpose: Purpose) -> AttemptId {
        let attempt = AttemptId(self.attempts.fetch_add(1, Ordering::Relaxed));
        self.tell(Event::Began { attempt, binary: binary.clone(), tests: tests.to_vec(), purpose });
        attempt
    }

    /// Tells the whole of an attempt on one test, of which the verdict says all.
    pub(crate) fn tell_verdict(
        &self,
        binary: &BinaryId,
        test: &TestId,
        purpose: Purpose,
        verdict: Verdict,
        ran_on: Place,
    ) -> AttemptId {
        let attempt = self.begin(binary, std::slice::from_ref(test), purpose);
        self.tell(Event::Finished { attempt, test: test.clone(), verdict, ran_on });
        self.tell(Event::Ended(attempt, Ending::plain()));
        attempt
    }

    /// Tells the attempts of `other` as this log's own, as if the tests `left_out` had not been in them.
    pub(crate) fn adopt(&self, other: Log, left_out: &HashSet<&TestId>) {
        let first = self.attempts.fetch_add(other.attempts.load(Ordering::Relaxed), Ordering::Relaxed);
        for mut event in other.into_events() {
            match &mut event {
                Event::Finished { test, .. } | Event::Noted(_, Some(test), _) if left_out.contains(test) => continue,
                Event::Began { attempt, tests, .. } => {
                    tests.retain(|test| !left_out.contains(test));
                    attempt.0 += first;
                }
                Event::Finished { attempt, .. }
                | Event::Noted(attempt, ..)
                | Event::Observed(attempt, _)
                | Event::Ended(attempt, _) => attempt.0 += first,
                _ => {}
            }
            self.tell(event);
        }
    }

    pub(crate) fn into_events(self) -> Vec<Event> {
        std::mem::take(&mut lock(&self.events))
    }
}
