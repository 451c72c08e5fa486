//! Names the simplest property that separates the cells where a test fails from those where it passes.
//!
//! An explanation is a pure function of the cells' results and of the further trials of `--explain`, so merged shards
//! get the same one as a single run.

mod condition;
mod experiment;
mod rule;
#[cfg(test)]
mod tests;
mod traits;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::experiment::{MOST_FURTHER_CELLS, Worth, appraise};
pub(crate) use self::traits::{Sample, Traits};
use crate::model::Outcome;
use crate::schema::{Cause, CellResult, Explanation, Results, Trial};

/// All that is known of one test that fails somewhere.
#[derive(Default)]
pub(crate) struct Evidence<'a> {
    /// The run's cells where it passed or failed, each with whether it failed.
    pub(crate) cells: Vec<(&'a CellResult, bool)>,
    /// Whether a failure of it makes the run fail.
    pub(crate) unexpected: bool,
    /// Whether it failed among other tests and passed alone.
    pub(crate) unstable: bool,
    retried: bool,
    /// The cells where it timed out, if it fails outright in others. A busy host may be all that is behind these.
    timeouts: Vec<String>,
    pub(crate) trials: Vec<Trial>,
}

impl Evidence<'_> {
    /// One sample for each cell, be it the run's or a further one.
    pub(crate) fn samples(&self) -> Vec<Sample> {
        let mut samples: Vec<_> = self.cells.iter().map(|(cell, fails)| Sample::of_result(cell, *fails)).collect();
        for trial in &self.trials {
            let tried = Sample::of_trial(trial);
            match samples.iter_mut().find(|sample| sample.traits.cell == tried.traits.cell) {
                Some(sample) => {
                    sample.passed = sample.passed.saturating_add(tried.passed);
                    sample.failed = sample.failed.saturating_add(tried.failed);
                }
                None => samples.push(tried),
            }
        }
        samples.retain(|sample| sample.runs() > 0);
        samples
    }

    /// The explanation of the test with this binary and name.
    pub(crate) fn conclude(self, (binary, name): (&str, &str)) -> Explanation {
        let (causes, mut text) = self.explain();
        if !self.timeouts.is_empty() {
            text += &format!("; it also timed out in {}", self.timeouts.join(", "));
        }
        Explanation { binary: binary.to_owned(), name: name.to_owned(), causes, text, trials: self.trials }
    }

    fn explain(&self) -> (Vec<Cause>, String) {
        let samples = self.samples();
        match samples.iter().find(|sample| sample.is_mixed()) {
            _ if self.retried => (vec![Cause::Flaky], "is flaky: it failed, and passed on a retry".into()),
            _ if self.unstable => (vec![Cause::Flaky], "is flaky: it failed among other tests and passed alone".into()),
            Some(mixed) => {
                let (failed, runs, cell) = (mixed.failed, mixed.runs(), &mixed.traits.cell);
                (vec![Cause::Flaky], format!("is flaky: it failed {failed} of {runs} runs in {cell}"))
            }
            None => rule::explain(&samples),
        }
    }
}

/// The evidence on each test that fails somewhere, by binary and name.
pub(crate) fn evidence(results: &Results) -> BTreeMap<(&str, &str), Evidence<'_>> {
    let all = || results.cells.iter().flat_map(|cell| cell.tests.iter().map(move |test| (cell, test)));
    let failures = all().filter(|(_, test)| test.unstable || test.outcome.is_failure());
    let mut found: BTreeMap<_, _> =
        failures.map(|(_, test)| ((&*test.binary, &*test.name), Evidence::default())).collect();
    let outright = all().filter(|(_, test)| matches!(test.outcome, Outcome::Fail | Outcome::Crash));
    let outright: BTreeSet<_> = outright.map(|(_, test)| (&test.binary, &test.name)).collect();
    for (cell, test) in all().filter(|(_, test)| test.unstable || test.outcome != Outcome::Skip) {
        if let Some(evidence) = found.get_mut(&(&*test.binary, &*test.name)) {
            if test.outcome == Outcome::Timeout && outright.contains(&(&test.binary, &test.name)) {
                evidence.timeouts.push(cell.id().to_string());
            } else {
                evidence.cells.push((cell, test.outcome.is_failure()));
            }
            evidence.unexpected |= test.is_unexpected();
            evidence.unstable |= test.unstable;
            evidence.retried |= test.retried;
        }
    }
    for earlier in &results.explanations {
        if let Some(evidence) = found.get_mut(&(&*earlier.binary, &*earlier.name)) {
            evidence.trials.extend_from_slice(&earlier.trials);
        }
    }
    found
}

/// Works out the explanations anew, from the cells and from the trials that the present ones hold.
pub(crate) fn explain(results: &mut Results) {
    results.explanations = evidence(results).into_iter().map(|(test, evidence)| evidence.conclude(test)).collect();
}
