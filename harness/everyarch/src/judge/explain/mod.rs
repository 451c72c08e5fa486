//! Says why a test fails where it does, and which experiment would tell more.
//!
//! An explanation is a pure function of the cells' results and of the further trials, so merged shards get the same one
//! as a single run.

mod conclusion;
mod condition;
mod further;
mod property;
mod rebuild;
mod rule;
#[cfg(test)]
mod tests;
mod traits;
mod twin;

use std::collections::{BTreeMap, BTreeSet};

use self::conclusion::Case;
pub(crate) use self::conclusion::{Basis, Conclusion};
pub(crate) use self::further::{Benefit, MOST_FURTHER_CELLS};
pub(crate) use self::rebuild::{CONTROL, Proposal};
pub(crate) use self::traits::{Sample, Traits};
use self::traits::{Split, distinct};
use crate::model::{CellId, Check, Outcome};
use crate::schema::{Cause, CellResult, Explanation, Language, Results, TestResult, Trial};

/// All that is known of one test that fails somewhere.
#[derive(Default)]
pub(crate) struct Evidence<'a> {
    /// Its results in the run's cells where it passed or failed.
    pub(crate) cells: Vec<(&'a CellResult, &'a TestResult)>,
    /// Whether a failure of it makes the run fail.
    pub(crate) unexpected: bool,
    /// Whether it failed among other tests and passed alone.
    unstable: bool,
    retried: bool,
    /// The cells where it failed under a checker, by the checker whose findings it has there, if any. They say nothing
    /// of any other cause.
    flagged: BTreeMap<Option<Check>, Vec<String>>,
    /// The cells where it timed out, if it fails outright in others. A busy host may be all that is behind these.
    timeouts: Vec<String>,
    languages: BTreeSet<Language>,
    /// The causes that the words of its failures speak for.
    hinted: Vec<Cause>,
    /// See [`Explanation::decide`].
    pub(crate) decide: Option<String>,
    pub(crate) trials: Vec<Trial>,
}

impl Evidence<'_> {
    /// One sample for each cell, be it the run's or a further one, with the project's own build.
    pub(crate) fn samples(&self) -> Vec<Sample> {
        let mut samples: Vec<_> = self.cells.iter().map(|(cell, test)| Sample::of_result(cell, test)).collect();
        for tried in self.trials.iter().filter(|trial| trial.flags.is_empty()).map(Sample::of_trial) {
            match samples.iter_mut().find(|sample| sample.traits.cell == tried.traits.cell) {
                Some(sample) => {
                    sample.passed = sample.passed.saturating_add(tried.passed);
                    sample.failed = sample.failed.saturating_add(tried.failed);
                    sample.clues.extend(tried.clues);
                }
                None => samples.push(tried),
            }
        }
        samples.retain(|sample| sample.runs() > 0);
        samples
    }

    fn case<'c>(&'c self, samples: &'c [Sample]) -> Case<'c> {
        Case { samples, trials: &self.trials, languages: &self.languages, hinted: &self.hinted }
    }

    fn with_split<T>(&self, work: impl FnOnce(&Split<'_>) -> T) -> T {
        let samples = self.samples();
        work(&Split::new(&samples, &self.case(&samples).leads()))
    }

    /// What each of `candidates` would tell, which are cells that the test has not run in.
    pub(crate) fn appraise(&self, candidates: &[Traits]) -> Vec<Benefit> {
        self.with_split(|split| further::appraise(split, candidates))
    }

    /// The rebuilds that could tell something, in the order to make them.
    pub(crate) fn rebuilds(&self) -> Vec<Proposal> {
        if self.case(&[]).may_hold(Language::C) { self.with_split(rebuild::proposals) } else { Vec::new() }
    }

    /// The cell whose outcome a rebuild has changed, and whether the test fails there.
    pub(crate) fn changed_by_rebuild(&self) -> Option<(CellId, bool)> {
        self.case(&self.samples()).changed_by_rebuild()
    }

    /// The pairs of `cells`, by their places, that could confirm `cause`: the one that should fail, and its twin.
    pub(crate) fn twins(&self, cause: Cause, cells: &[&Traits]) -> Vec<[usize; 2]> {
        self.with_split(|split| twin::candidates(cause, split, cells))
    }

    /// Whether it fails only under checkers, so that no trial could tell more.
    pub(crate) fn is_only_flagged(&self) -> bool {
        !self.flagged.is_empty() && !self.cells.iter().any(|(_, test)| test.unstable || test.outcome.is_failure())
    }

    pub(crate) fn conclusion(&self) -> Conclusion {
        if self.is_only_flagged() {
            return Conclusion::flagged(&self.flagged);
        }
        let samples = self.samples();
        let text = match samples.iter().find(|sample| sample.is_mixed()) {
            _ if self.retried && !self.unstable => "it failed, and passed on a retry".to_owned(),
            _ if self.unstable => "it failed among other tests and passed alone".to_owned(),
            Some(mixed) => format!("it failed {} of {} runs in {}", mixed.failed, mixed.runs(), mixed.traits.cell),
            None => return self.case(&samples).conclude(),
        };
        Conclusion::flaky(&text)
    }

    /// The explanation of the test with this binary and name.
    pub(crate) fn explain(self, (binary, name): (&str, &str)) -> Explanation {
        let Conclusion { mut causes, mut text, basis, .. } = self.conclusion();
        if !self.flagged.is_empty() && !self.is_only_flagged() {
            let flagged = Conclusion::flagged(&self.flagged);
            text += &format!("; it also {}", flagged.text);
            causes.extend(flagged.causes);
        }
        let outcomes: Vec<_> = self.cells.iter().map(|(_, test)| test.outcome.is_failure()).collect();
        let is_open = basis == Basis::Correlation && self.trials.is_empty() || causes == [Cause::Flaky];
        if is_open && matches!(&outcomes[..], [false, later @ ..] if later.len() > 1 && !later.contains(&false)) {
            text += "; only its first cell passed, so it may have left a file behind";
        }
        if !self.timeouts.is_empty() {
            text += &format!("; it also timed out in {}", self.timeouts.join(", "));
        }
        // Those who read the JSON know the size of the address space as a feature of the cpu too.
        if let Some(at) = causes.iter().position(|cause| *cause == Cause::AddressSpace) {
            causes.insert(at + 1, Cause::CpuFeature);
        }
        // The rules for NaN are the ISA's, and have always been reported as that.
        if causes == [Cause::Nan] {
            causes.push(Cause::Arch);
        }
        let fails_natively = causes == [Cause::Everywhere] && self.samples().iter().any(|s| s.traits.is_native());
        Explanation {
            binary: binary.to_owned(),
            name: name.to_owned(),
            causes: distinct(causes),
            confirmed: basis == Basis::Experiment,
            by_checker: self.is_only_flagged() && self.flagged.keys().any(Option::is_some),
            text,
            decide: self.decide.filter(|_| self.unexpected && basis == Basis::Correlation && !fails_natively),
            trials: self.trials,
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
            if cell.name.check.is_some() && test.outcome.is_failure() {
                evidence
                    .flagged
                    .entry(test.findings.first().map(|finding| finding.check))
                    .or_default()
                    .push(cell.id().to_string());
            } else if test.outcome == Outcome::Timeout && outright.contains(&(&test.binary, &test.name)) {
                evidence.timeouts.push(cell.id().to_string());
            } else {
                evidence.cells.push((cell, test));
            }
            evidence.unexpected |= test.is_unexpected();
            evidence.unstable |= test.needs_company();
            evidence.retried |= test.retried;
        }
    }
    for ((_, name), evidence) in &mut found {
        let failures = evidence.cells.iter().map(|(_, test)| test).filter(|test| test.outcome.is_failure());
        let texts = distinct(failures.flat_map(|test| [test.reason.as_deref(), test.output.as_deref()]).flatten());
        evidence.hinted = conclusion::hinted(texts.into_iter().chain([*name]));
        evidence.languages.clone_from(&results.languages);
    }
    for earlier in &results.explanations {
        if let Some(evidence) = found.get_mut(&(&*earlier.binary, &*earlier.name)) {
            evidence.trials.extend_from_slice(&earlier.trials);
            evidence.decide = evidence.decide.take().or_else(|| earlier.decide.clone());
        }
    }
    found
}

/// Works out the explanations anew, from the cells and from the trials that the present ones hold.
pub(crate) fn explain(results: &mut Results) {
    results.explanations = evidence(results).into_iter().map(|(test, evidence)| evidence.explain(test)).collect();
}
