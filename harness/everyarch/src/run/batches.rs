//! Runs the tests of one binary in one cell: in batches, and alone where a batch leaves doubt.
//!
//! When a batch dies or hangs, the tests that may have been in flight run again alone to find the culprit, and the
//! rest go on in a new batch. A test that fails in a batch runs again alone too. No retry turns the run green.

use std::collections::VecDeque;
use std::sync::Mutex;

use rayon::prelude::*;

use super::attempt::{OUTPUT_LIMIT, Starter};
use super::illegal::IllegalInstructions;
use crate::error::{Error, Result};
use crate::framework::Verdict;
use crate::framework::records::Notes;
use crate::machine::Exit;
use crate::results::{Outcome, Problem, TestResult};
use crate::util::capture::Capture;
use crate::util::{count, lock};

/// Linux allows one argument 128 KiB, and gtest takes all its names in one.
const MOST_NAME_BYTES: usize = 100 << 10;

/// What a cell has found so far. It is kept when the cell breaks off.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) tests: Vec<TestResult>,
    pub(super) problems: Vec<Problem>,
}

pub(super) struct Batches<'a> {
    pub(super) binary: &'a str,
    pub(super) starter: Starter<'a>,
    pub(super) illegal: IllegalInstructions<'a>,
    pub(super) isolate: bool,
    pub(super) findings: &'a Mutex<Findings>,
    pub(super) progress: &'a indicatif::ProgressBar,
}

/// A batch that ended early or badly.
struct Death {
    problem: Problem,
    /// Whether a culprit that a later batch finds may be the cause, since we could not tell which tests were running.
    open_ended: bool,
}

impl Batches<'_> {
    /// Runs `tests`, which are `whole` if they are all that the binary lists.
    pub(super) fn run(&self, tests: &[&str], whole: bool) -> Result<()> {
        let mut to_run = Vec::new();
        for &test in tests {
            match self.starter.framework.settled(test) {
                Some(verdict) => self.record(self.result(test, verdict, Notes::default())),
                None => to_run.push(test),
            }
        }
        if self.isolate || !self.starter.framework.can_batch() {
            return self.each_alone(&to_run).map(drop);
        }
        let mut queue = VecDeque::new();
        if whole && self.starter.framework.has_fixed_list() {
            queue.push_back((to_run, true))
        } else {
            enqueue(&mut queue, &to_run)
        }
        let mut deaths = Vec::<Death>::new();
        let mut outcome = Ok(());
        while let Some((batch, whole)) = queue.pop_front().filter(|_| outcome.is_ok()) {
            let found_culprit = match &batch[..] {
                [] => Ok(false),
                [_] => self.each_alone(&batch),
                _ => self.batch(&batch, whole, &mut queue, &mut deaths),
            };
            if found_culprit == Ok(true) {
                deaths.retain(|death| !death.open_ended);
            }
            outcome = found_culprit.map(drop);
        }
        lock(self.findings).problems.extend(deaths.into_iter().map(|death| death.problem));
        outcome
    }

    /// Runs one batch, and queues what it left undone. Says whether a test was found that kills its process.
    fn batch<'t>(
        &self,
        tests: &[&'t str],
        whole: bool,
        queue: &mut Queue<'t>,
        deaths: &mut Vec<Death>,
    ) -> Result<bool> {
        let mut attempt = self.starter.attempt(tests, whole, |_| {})?;
        let mut notes = std::mem::take(&mut attempt.records.notes);
        let own_notes: Vec<_> = tests.iter().map(|test| notes.remove(*test).unwrap_or_default()).collect();
        // What is left was noted on threads of the tests' own. Only a process for each test can tell whose it is.
        let strays = !notes.is_empty();

        let (mut again, mut unfinished) = (Vec::new(), Vec::new());
        for (&test, notes) in tests.iter().zip(own_notes) {
            match attempt.report.verdicts.remove(test) {
                None => unfinished.push(test),
                Some(verdict) if verdict.outcome.is_failure() && !attempt.interrupted => {
                    again.push((test, Some(shorten(verdict.output.as_ref().unwrap_or(&attempt.output)))));
                }
                Some(verdict) if strays && !verdict.ignored && !attempt.interrupted => again.push((test, None)),
                Some(verdict) => self.record(self.result(test, verdict, notes)),
            }
        }
        if attempt.interrupted {
            return Err(Error::interrupted());
        }
        let mut found_culprit = self.again_alone(again)?;
        if unfinished.is_empty() && attempt.ended_well() {
            return Ok(found_culprit);
        }

        // A lost guest may not have sent its last verdicts, so any unfinished test may be the culprit.
        let lost = matches!(attempt.exit, Exit::Lost(_));
        let named = |test: &&str| attempt.report.in_flight.iter().any(|name| name == test);
        let first = unfinished.iter().position(named).unwrap_or(0);
        let mut next = (first + attempt.report.in_flight.len().max(1)).min(unfinished.len());
        let mut reproduced = self.each_alone(&unfinished[first..next])?;
        while lost && !reproduced && next < unfinished.len() {
            reproduced = self.each_alone(&unfinished[next..=next])?;
            next += 1;
        }
        enqueue(queue, &unfinished[..first]);
        enqueue(queue, &unfinished[next..]);
        found_culprit |= reproduced;
        if !reproduced {
            let when = match &unfinished[first..next] {
                [] => "after its last test".to_owned(),
                suspects => format!("while running {}", suspects[..suspects.len().min(8)].join(" or ")),
            };
            let (size, ending) = (count(tests.len(), "test"), attempt.ending(self.starter.timeout));
            let text = format!("a batch of {size} {ending} {when}, and no single test reproduces that");
            let problem = Problem { binary: self.binary.to_owned(), text, output: shorten(&attempt.output) };
            deaths.push(Death { problem, open_ended: attempt.report.hinted && !unfinished.is_empty() });
        }
        Ok(found_culprit)
    }

    fn each_alone(&self, tests: &[&str]) -> Result<bool> {
        self.again_alone(tests.iter().map(|&test| (test, None)).collect())
    }

    /// Runs each test alone; some come with the output of a failure in a batch. Says whether one killed its process.
    fn again_alone(&self, tests: Vec<(&str, Option<String>)>) -> Result<bool> {
        let died = tests.into_par_iter().with_max_len(1).map(|(test, first_failure)| {
            let mut result = self.alone(test)?;
            if first_failure.is_some() && !result.outcome.is_failure() {
                (result.unstable, result.output) = (true, first_failure);
            }
            let died = matches!(result.outcome, Outcome::Crash | Outcome::Timeout);
            self.record(result);
            Ok(died)
        });
        died.try_reduce(|| false, |a, b| Ok(a || b))
    }

    fn alone(&self, test: &str) -> Result<TestResult> {
        let mut attempt = self.starter.attempt(&[test], false, |_| {})?;
        if attempt.interrupted {
            return Err(Error::interrupted());
        }
        let death = if attempt.timed_out { Outcome::Timeout } else { Outcome::Crash };
        let mut ending = attempt.ending(self.starter.timeout);
        if attempt.exit == Exit::Signal(rustix::process::Signal::ILL.as_raw()) {
            ending += &self.illegal.describe(&self.starter, test)?;
        }
        let mut verdict = match attempt.report.verdicts.remove(test) {
            Some(verdict) if attempt.ended_well() => verdict,
            Some(verdict) if verdict.outcome.is_failure() && !matches!(attempt.exit, Exit::Lost(_)) => verdict,
            Some(_) => Verdict::because(death, format!("the test ended, but then the process {ending}")),
            None if attempt.exit == Exit::Code(0) => {
                Verdict::because(death, "the process exited with code 0 before the test ended")
            }
            None => Verdict::because(death, format!("the process {ending}")),
        };
        verdict.output = Some(attempt.output);
        Ok(self.result(test, verdict, attempt.records.merged()))
    }

    fn result(&self, test: &str, verdict: Verdict, notes: Notes) -> TestResult {
        let (outcome, reason) = match (verdict.outcome, notes.skip) {
            (Outcome::Pass, Some(reason)) => (Outcome::Skip, Some(reason)),
            (outcome, _) => (outcome, verdict.reason),
        };
        let output = verdict.output.filter(|_| outcome.is_failure()).map(|output| tidy(&output));
        TestResult {
            reason,
            output,
            ignored: verdict.ignored,
            facts: notes.facts,
            ..TestResult::new(self.binary, test, outcome)
        }
    }

    fn record(&self, result: TestResult) {
        lock(self.findings).tests.push(result);
        self.progress.tick();
    }
}

/// Batches, each with whether it is the binary's whole list.
type Queue<'t> = VecDeque<(Vec<&'t str>, bool)>;

/// Queues `tests` in as few batches as a command line allows.
fn enqueue<'t>(queue: &mut Queue<'t>, tests: &[&'t str]) {
    let mut bytes = 0;
    let fits = |_: &&str, next: &&str| {
        bytes = if bytes + next.len() < MOST_NAME_BYTES { bytes + next.len() + 1 } else { 0 };
        bytes > 0
    };
    queue.extend(tests.chunk_by(fits).map(|batch| (batch.to_vec(), false)));
}

/// `output` within the limit for one test.
pub(super) fn shorten(output: &str) -> String {
    let mut kept = Capture::new(OUTPUT_LIMIT);
    kept.push(output.as_bytes());
    tidy(&kept.text())
}

/// Drops libtest's complaint about the option that we gave it.
fn tidy(output: &str) -> String {
    output.replacen("warning: `--logfile` is deprecated\n", "", 1).trim_start_matches('\n').to_owned()
}
