//! From the attempts on one binary to one outcome for each test, and to the bad ends that still need accounting for.

use std::collections::{HashMap, HashSet};

use crate::model::{BinaryId, Ending, Exit, Note, Observation, Outcome, Place, Purpose, Stop, TestId, Verdict};
use crate::schema::{Problem, TestResult};

/// How many tests the text of a problem names.
const MOST_NAMES: usize = 8;

/// All that was heard of one attempt.
pub(super) struct Attempt<'a> {
    pub(super) tests: &'a [TestId],
    pub(super) purpose: Purpose,
    pub(super) verdicts: HashMap<&'a TestId, (&'a Verdict, Place)>,
    pub(super) notes: HashMap<Option<&'a TestId>, Vec<&'a Note>>,
    pub(super) observation: Option<&'a Observation>,
    pub(super) ending: Option<&'a Ending>,
}

impl<'a> Attempt<'a> {
    /// Its end, unless that tells nothing of the tests: it never came, or the user interrupted.
    fn own_ending(&self) -> Option<&'a Ending> {
        self.ending.filter(|ending| ending.stop != Some(Stop::Interrupted))
    }

    /// Whether it came to an orderly end, with all the verdicts that it owed.
    fn ended_well(&self) -> bool {
        let answered =
            self.purpose == Purpose::Confirm || self.tests.iter().all(|test| self.verdicts.contains_key(test));
        answered && self.ending.is_some_and(Ending::is_orderly)
    }

    /// What this attempt says of `test`, if anything.
    fn result_of(&self, binary: &str, test: &TestId) -> Option<TestResult> {
        let given = self.verdicts.get(test).map(|(verdict, _)| (*verdict).clone());
        let mut verdict = match (self.purpose, self.own_ending()) {
            (Purpose::Alone | Purpose::Retry, Some(ending)) => verdict_alone(given, ending),
            (Purpose::Alone | Purpose::Retry, None) => return None,
            // The tests of a confirming run have their outcomes, and only a failure is news.
            (Purpose::Confirm, _) => given.filter(|verdict| verdict.outcome.is_failure())?,
            (Purpose::Batch | Purpose::Settled, _) => given?,
        };
        let mut result = TestResult::new(binary, &test.to_string(), verdict.outcome);
        let took = verdict.took.or(self.ending.filter(|_| self.tests.len() == 1).map(|ending| ending.took));
        result.seconds = took.unwrap_or_default().as_millis() as f64 / 1000.0;
        let unnamed = self.notes.get(&None).filter(|_| self.tests.len() == 1);
        for note in self.notes.get(&Some(test)).into_iter().chain(unnamed).flatten() {
            match note {
                Note::Fact(name, value) => _ = result.facts.insert(name.clone(), value.clone()),
                Note::Skip(reason) if result.outcome == Outcome::Pass => {
                    (result.outcome, verdict.reason) = (Outcome::Skip, Some(reason.clone()));
                }
                Note::Skip(_) => {}
            }
        }
        if let Some(observation) = self.observation {
            let suspects = observation.suspects.iter().filter(|_| result.outcome.is_failure());
            result.findings = observation.faults.iter().chain(suspects).cloned().collect();
            (result.warnings, result.old_values) = (observation.warnings.clone(), observation.old_values);
            if !result.findings.is_empty() && !result.outcome.is_failure() {
                (result.outcome, verdict.reason) = (Outcome::Fail, None);
            }
        }
        if result.outcome.is_failure() {
            result.output = verdict.output.or_else(|| Some(self.ending?.output.clone()));
            result.clues.extend(self.ending.iter().flat_map(|ending| ending.clues.iter().cloned()));
        }
        result.ran_on = self.verdicts.get(test).map(|(_, place)| *place).or_else(|| Some(self.ending?.place))?;
        Some(TestResult { reason: verdict.reason, ignored: verdict.ignored, ..result })
    }
}

/// The verdict on a test that had a process to itself, which is to blame for however that ended.
fn verdict_alone(given: Option<Verdict>, ending: &Ending) -> Verdict {
    match given {
        Some(verdict) if ending.is_orderly() => verdict,
        Some(verdict) if matches!(verdict.outcome, Outcome::Crash | Outcome::Timeout) => verdict,
        Some(_) => Verdict::because(ending.death(), format!("the test ended, but then the process {ending}")),
        None if ending.exit == Exit::Code(0) && ending.stop.is_none() => {
            Verdict::because(Outcome::Crash, "the process exited with code 0 before the test ended")
        }
        None => Verdict::because(ending.death(), format!("the process {ending}")),
    }
}

/// A bad end that is no test's outcome. It makes the run red unless one of its `culprits` does so anyway.
pub(super) struct Debt {
    pub(super) problem: Problem,
    /// The tests that failed alone and may have brought it about.
    pub(super) culprits: Vec<TestId>,
}

/// What the attempts on one binary come to.
pub(super) struct Reckoning {
    pub(super) results: HashMap<TestId, TestResult>,
    pub(super) debts: Vec<Debt>,
}

/// With `retries`, the user has asked that a test pass if it does so on a later try.
pub(super) fn reckon(binary: &BinaryId, attempts: &[Attempt<'_>], retries: bool) -> Reckoning {
    let binary = binary.to_string();
    let mut heard = HashMap::<&TestId, Vec<(Purpose, TestResult)>>::new();
    for attempt in attempts {
        for test in attempt.tests {
            if let Some(result) = attempt.result_of(&binary, test) {
                heard.entry(test).or_default().push((attempt.purpose, result));
            }
        }
    }
    let mut reckoning = Reckoning { results: HashMap::new(), debts: Vec::new() };
    for (test, heard) in heard {
        let tries = heard.len() as u32;
        let old_values = heard.iter().filter_map(|(_, result)| result.old_values).reduce(u64::saturating_add);
        let (mut result, other_failure) = conclude(heard);
        result.old_values = old_values;
        result.failed_in_batch = result.unstable && !result.retried && retries;
        (result.tries, result.retried) = (tries, result.retried || result.unstable && retries);
        if let Some(other) = other_failure {
            let text =
                format!("{test} had the outcome {} among other tests, and {} alone", other.outcome, result.outcome);
            let problem = Problem { binary: binary.clone(), text, output: other.output.unwrap_or_default() };
            reckoning.debts.push(Debt { problem, culprits: vec![test.clone()] });
        }
        reckoning.results.insert(test.clone(), result);
    }
    for attempt in attempts.iter().filter(|attempt| matches!(attempt.purpose, Purpose::Batch | Purpose::Confirm)) {
        if let Some(ending) = attempt.own_ending().filter(|_| !attempt.ended_well()) {
            let debt = debt_of(&binary, attempt, ending, attempts, &reckoning.results);
            for test in &ending.running {
                reckoning.results.entry(test.clone()).and_modify(|result| result.tries += 1);
            }
            let is_forgiven = debt.is_some() && retries && forgive(ending, &mut reckoning.results);
            reckoning.debts.extend(debt.filter(|_| !is_forgiven));
        }
    }
    reckoning
}

/// Takes a batch's bad end for a failed try of the tests that were running, if all of those have passed since.
fn forgive(ending: &Ending, results: &mut HashMap<TestId, TestResult>) -> bool {
    let has_passed = |test| results.get(test).is_some_and(|result| !result.outcome.is_failure());
    if ending.running.is_empty() || !ending.running.iter().all(has_passed) {
        return false;
    }
    // One that has failed alone too is the likely culprit.
    if ending.running.iter().all(|test| !results[test].retried) {
        for (_, result) in results.iter_mut().filter(|(test, _)| ending.running.contains(test)) {
            (result.unstable, result.retried, result.output) =
                (true, true, Some(format!("the process {ending}\n{}", ending.output)));
        }
    }
    true
}

/// One test's result from all that was found, and a failure of another kind than that result, if it had one.
fn conclude(mut heard: Vec<(Purpose, TestResult)>) -> (TestResult, Option<TestResult>) {
    // A retry that passed has the last word. Otherwise a process of its own tells the most, and a failure more than a pass.
    let weight = |(purpose, found): &(Purpose, TestResult)| {
        let is_failure = found.outcome.is_failure();
        (*purpose == Purpose::Retry && !is_failure, matches!(purpose, Purpose::Alone | Purpose::Retry), is_failure)
    };
    let best = (0..heard.len()).max_by_key(|&at| weight(&heard[at])).expect("a test is known by an attempt");
    let (purpose, mut result) = heard.swap_remove(best);
    let mut others = heard.into_iter().map(|(_, found)| found);
    let other = others.find(|found| found.outcome.is_failure() && found.outcome != result.outcome);
    match other {
        Some(failure) if !result.outcome.is_failure() => {
            (result.unstable, result.retried, result.output) = (true, purpose == Purpose::Retry, failure.output);
            (result, None)
        }
        other => (result, other),
    }
}

/// What is owed for a batch that ended badly, unless the other attempts show that it was its culprits' doing alone.
fn debt_of(
    binary: &str,
    batch: &Attempt<'_>,
    ending: &Ending,
    attempts: &[Attempt<'_>],
    results: &HashMap<TestId, TestResult>,
) -> Option<Debt> {
    let outcome = |test: &TestId| results.get(test).map(|result| result.outcome);
    let dies = |test: &TestId| matches!(outcome(test), Some(Outcome::Crash | Outcome::Timeout));
    // A lost guest may not have sent its last verdicts, so more tests may have been running than it seems.
    let knows_suspects = !ending.running.is_empty() && !ending.is_lost();
    let suspects = if knows_suspects { &ending.running[..] } else { batch.tests };
    // Where a panic cannot unwind, a plain failure ends the process too.
    let fails_by_same_signal = |test: &TestId| {
        let is_its_own =
            |other: &&Attempt<'_>| other.purpose == Purpose::Alone && other.tests == std::slice::from_ref(test);
        let mut own = attempts.iter().filter(is_its_own).filter_map(|other| other.ending);
        matches!(ending.exit, Exit::Signal(_))
            && outcome(test) == Some(Outcome::Fail)
            && own.any(|alone| alone.is_orderly() && alone.exit == ending.exit)
    };
    let dies_alike = |test: &TestId| outcome(test) == Some(ending.death()) || fails_by_same_signal(test);

    let confirmed = || {
        let confirming = attempts.iter().filter(|other| other.purpose == Purpose::Confirm && other.ended_well());
        let cleared: HashSet<_> = confirming.flat_map(|other| other.tests).collect();
        let rest: Vec<_> = batch.tests.iter().filter(|test| !dies(test)).collect();
        // One test that is left has no company to be tried in.
        rest.iter().all(|test| cleared.contains(test) || rest.len() == 1 && outcome(test).is_some())
    };
    let is_accounted_for = match ending.stop {
        Some(Stop::Unobserved(_)) => confirmed(),
        _ => suspects.iter().all(dies_alike) || suspects.iter().any(dies_alike) && confirmed(),
    };
    if is_accounted_for {
        return None;
    }

    let names =
        |tests: &[&TestId]| tests.iter().take(MOST_NAMES).map(ToString::to_string).collect::<Vec<_>>().join(" or ");
    let survivors: Vec<_> = ending.running.iter().filter(|test| !dies_alike(test)).collect();
    let text = match batch.purpose {
        _ if !survivors.is_empty() => {
            format!("a batch {ending} while running {}, which does not end so alone", names(&survivors))
        }
        Purpose::Confirm => format!("run together, the tests' process {ending}, and no one test accounts for that"),
        _ => format!("a batch {ending} outside any test, and no one test accounts for that"),
    };
    let culprits = suspects.iter().filter(|test| outcome(test).is_some_and(Outcome::is_failure)).cloned().collect();
    Some(Debt { problem: Problem { binary: binary.to_owned(), text, output: ending.output.clone() }, culprits })
}
