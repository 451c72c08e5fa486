//! Runs a cell's tests under a checker. That of memory order has them run under one seed after another.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use super::cell::CellRun;
use crate::model::{AttemptId, Event, Observation, Schedule};
use crate::schema::CellResult;

/// A test, by its binary's name and its own.
type Name = (String, String);

fn parts((binary, test): &Name) -> (&String, &String) {
    (binary, test)
}

/// The tests of the attempts in `events` whose observation `takes` holds for.
fn observed(events: &[Event], takes: impl Fn(&Observation) -> bool) -> HashMap<AttemptId, Name> {
    let (mut tests, mut taken) = (HashMap::new(), HashMap::new());
    for event in events {
        match event {
            Event::Began { attempt, binary, tests: own, .. } => {
                tests.extend(own.first().map(|test| (attempt, (binary, test))))
            }
            Event::Observed(attempt, observation) if takes(observation) => {
                taken.extend(
                    tests.get(attempt).map(|(binary, test)| (*attempt, (binary.to_string(), test.to_string()))),
                );
            }
            _ => {}
        }
    }
    taken
}

fn failures(result: &CellResult) -> HashSet<Name> {
    let failed = result.tests.iter().filter(|test| test.outcome.is_failure());
    failed.map(|test| (test.binary.clone(), test.name.clone())).collect()
}

/// Whether a further run of some of a cell's tests adds `event` to the first.
fn is_news(event: &Event) -> bool {
    !matches!(event, Event::Built(_) | Event::Used(_) | Event::Probed(_) | Event::Listed(..) | Event::Closed(_))
}

impl CellRun<'_> {
    /// Runs the cell's tests. Those that share memory run under each further seed, for as long as they pass.
    pub(super) fn under_each_seed(&self) -> (CellResult, Vec<Event>) {
        let started = Instant::now();
        let first = self.with_control(self.events(&|_| true));
        let mut left: HashSet<_> = observed(&first, |seen| seen.sharings > 0).into_values().collect();
        let (mut result, mut events) = self.judge(first);
        for seed in 2..=self.run.plan.seeds {
            left = &left - &failures(&result);
            let has_halted = self.run.plan.fail_fast && result.tests.iter().any(|test| test.is_unexpected());
            if left.is_empty() || result.error.is_some() || has_halted {
                break;
            }
            let run = CellRun { schedule: Schedule::of(seed), ..*self };
            let further = run.with_control(run.only(left.iter().map(parts))).into_iter().filter(is_news);
            (result, events) = self.judge_with(events, further.chain([Event::Closed(started.elapsed())]).collect());
        }
        (result, events)
    }

    /// `events`, with old values under suspicion only for the tests that pass under the same seed without any.
    fn with_control(&self, mut events: Vec<Event>) -> Vec<Event> {
        let suspected = observed(&events, |seen| !seen.suspects.is_empty());
        if suspected.is_empty() {
            return events;
        }
        let control = CellRun { schedule: self.schedule.control(), ..*self };
        let (result, _) = self.judge(control.only(suspected.values().map(parts)));
        let passed = result.tests.into_iter().filter(|test| !test.outcome.is_failure());
        let passed: HashSet<_> = passed.map(|test| (test.binary, test.name)).collect();
        for event in &mut events {
            if let Event::Observed(attempt, seen) = event
                && suspected.get(attempt).is_some_and(|test| !passed.contains(test))
            {
                seen.suspects.clear();
            }
        }
        events
    }
}
