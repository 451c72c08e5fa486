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

use serde::{Deserialize, Serialize};

pub(crate) use self::experiment::{MOST_FURTHER_CELLS, Worth, appraise};
pub(crate) use self::traits::{Sample, Traits};
use super::{CellResult, Outcome, Results};
use crate::catalog::{Mode, cell_label};
use crate::machine::Probe;

/// A kind of property that can make a test fail. Where several fit, they are named in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    Endian,
    PointerWidth,
    PageSize,
    Libc,
    CharSign,
    Mode,
    VectorLength,
    CpuFeature,
    Arch,
    Flaky,
    Everywhere,
}

/// Why one test fails where it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Explanation {
    pub(crate) binary: String,
    pub(crate) name: String,
    pub(crate) causes: Vec<Cause>,
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) trials: Vec<Trial>,
}

/// How often a test passed and failed in one cell when `--explain` ran it. It is no part of the run's verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(crate) target: String,
    pub(crate) mode: Mode,
    pub(crate) cpu: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) image: Option<String>,
    pub(crate) probe: Probe,
    pub(crate) passed: u32,
    pub(crate) failed: u32,
}

impl Trial {
    /// The target and the label of its cell.
    pub(crate) fn title(&self) -> String {
        format!("{} {}", self.target, cell_label(self.mode, self.image.as_deref(), &self.cpu))
    }
}

/// All that is known of one test that fails somewhere.
#[derive(Default)]
pub(crate) struct Evidence<'a> {
    /// The run's cells where it passed or failed, each with whether it failed.
    pub(crate) cells: Vec<(&'a CellResult, bool)>,
    /// Whether a failure of it makes the run fail.
    pub(crate) unexpected: bool,
    /// Whether it failed among other tests and passed alone.
    pub(crate) unstable: bool,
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
            match samples.iter_mut().find(|sample| sample.traits.title == tried.traits.title) {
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
            _ if self.unstable => (vec![Cause::Flaky], "is flaky: it failed among other tests and passed alone".into()),
            Some(mixed) => {
                let (failed, runs, cell) = (mixed.failed, mixed.runs(), &mixed.traits.title);
                (vec![Cause::Flaky], format!("is flaky: it failed {failed} of {runs} runs in {cell}"))
            }
            None => rule::explain(&samples),
        }
    }
}

impl Results {
    /// The evidence on each test that fails somewhere, by binary and name.
    pub(crate) fn evidence(&self) -> BTreeMap<(&str, &str), Evidence<'_>> {
        let all = || self.cells.iter().flat_map(|cell| cell.tests.iter().map(move |test| (cell, test)));
        let failures = all().filter(|(_, test)| test.unstable || test.outcome.is_failure());
        let mut found: BTreeMap<_, _> =
            failures.map(|(_, test)| ((&*test.binary, &*test.name), Evidence::default())).collect();
        let outright = all().filter(|(_, test)| matches!(test.outcome, Outcome::Fail | Outcome::Crash));
        let outright: BTreeSet<_> = outright.map(|(_, test)| (&test.binary, &test.name)).collect();
        for (cell, test) in all().filter(|(_, test)| test.unstable || test.outcome != Outcome::Skip) {
            if let Some(evidence) = found.get_mut(&(&*test.binary, &*test.name)) {
                if test.outcome == Outcome::Timeout && outright.contains(&(&test.binary, &test.name)) {
                    evidence.timeouts.push(cell.title());
                } else {
                    evidence.cells.push((cell, test.outcome.is_failure()));
                }
                evidence.unexpected |= test.is_unexpected();
                evidence.unstable |= test.unstable;
            }
        }
        for earlier in &self.explanations {
            if let Some(evidence) = found.get_mut(&(&*earlier.binary, &*earlier.name)) {
                evidence.trials.extend_from_slice(&earlier.trials);
            }
        }
        found
    }

    /// Works out the explanations anew, from the cells and from the trials that the present ones hold.
    pub(crate) fn explain(&mut self) {
        self.explanations = self.evidence().into_iter().map(|(test, evidence)| evidence.conclude(test)).collect();
    }

    /// The explanations, by binary and name.
    pub(crate) fn explanations_by_test(&self) -> BTreeMap<(&str, &str), &Explanation> {
        self.explanations.iter().map(|found| ((&*found.binary, &*found.name), found)).collect()
    }
}
