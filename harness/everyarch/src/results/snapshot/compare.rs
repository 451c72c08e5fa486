//! Holds one cell's results against what a snapshot accepts for it.

use std::collections::BTreeSet;

use super::format::{Record, Records};
use crate::results::{Difference, Outcome, TestResult};

pub(super) fn key(test: &TestResult) -> (String, String) {
    (test.binary.clone(), test.snapshot_name.as_ref().unwrap_or(&test.name).clone())
}

/// Marks a failure that `recorded` holds as expected, and gives what differs.
pub(super) fn compare(test: &mut TestResult, recorded: Option<&Record>) -> Vec<Difference> {
    let now = test.outcome;
    let mut found = Vec::new();
    match recorded {
        None if now == Outcome::Pass => found.push((false, "new test".to_owned())),
        None if now == Outcome::Skip => found.push((true, "new test that skips".to_owned())),
        None => found.push((true, format!("new test with the outcome {now}"))),
        Some(record) if record.outcome != now => {
            let newly_runs = (record.outcome, now) == (Outcome::Skip, Outcome::Pass);
            found.push((!newly_runs, format!("{} in the snapshot, now {now}", record.outcome)));
        }
        Some(record) => {
            test.expected = now.is_failure();
            if test.expected && record.reason.is_some() {
                test.reason.clone_from(&record.reason);
            }
            for name in record.facts.keys().chain(test.facts.keys()).collect::<BTreeSet<_>>() {
                let show =
                    |value: Option<&String>| value.map_or_else(|| "absent".to_owned(), |value| format!("`{value}`"));
                let (then, now) = (record.facts.get(name), test.facts.get(name));
                if then != now {
                    found.push((true, format!("the fact {name} was {}, now {}", show(then), show(now))));
                }
            }
        }
    }
    found
        .into_iter()
        .map(|(fails, text)| Difference { binary: test.binary.clone(), name: test.name.clone(), text, fails })
        .collect()
}

/// What to record of `test`. The reason that somebody gave for a failure stays while the failure does.
pub(super) fn record(test: &TestResult, before: Option<&Record>) -> Record {
    let reason = match test.outcome {
        Outcome::Skip => test.reason.clone(),
        outcome => before.filter(|before| before.outcome == outcome).and_then(|before| before.reason.clone()),
    };
    Record { outcome: test.outcome, reason, facts: test.facts.clone() }
}

/// The recorded tests that should have been `seen`, being in a binary that ran `whole`, and were not.
pub(super) fn vanished(recorded: &Records, seen: &Records, whole: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    recorded.keys().filter(|test| whole(&test.0) && !seen.contains_key(test)).cloned().collect()
}
