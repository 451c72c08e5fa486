//! Times the tests of one process by when they are seen to start and to end, and tells the user of those that are running.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::model::TestId;
use crate::os::console::Activity;

#[derive(Default)]
pub(super) struct Stopwatch {
    running: HashMap<TestId, Instant>,
    took: HashMap<TestId, Duration>,
    activity: Activity,
}

impl Stopwatch {
    /// Notes that the process has said something, after which just the tests `running` are.
    pub(super) fn observe(&mut self, running: &[&TestId], now: Instant) {
        let ended = self.running.extract_if(|test, _| !running.contains(&test));
        self.took.extend(ended.map(|(test, started)| (test, now - started)));
        for test in running {
            self.running.entry((*test).clone()).or_insert(now);
        }
    }

    /// Shows what is running. `limit` is the time for one test.
    pub(super) fn show(&mut self, now: Instant, limit: Duration) {
        self.activity.show(self.running.iter().map(|(test, started)| (test.name(), now - *started)), limit);
    }

    /// A test that started and ended between two looks took less than they are apart, and is given no time at all.
    pub(super) fn took(&self, test: &TestId) -> Duration {
        self.took.get(test).copied().unwrap_or_default()
    }
}
