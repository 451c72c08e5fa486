//! Tests that are each a program, and are judged by how it ends, as doctests are.

use std::collections::{HashMap, HashSet};

use super::{Ask, Batch, Habits, Lines, Protocol, Reader, Report, Suite};
use crate::machine::Channel;
use crate::model::error::Result;
use crate::model::{Exit, Listing, Outcome, Place, Selection, TestId, Verdict};
use crate::os::launch::Launch;

#[derive(Debug)]
pub(crate) enum Action {
    Run(Launch, Expectation),
    /// Nothing is left to run: it is ignored, or the compiler or the build system has decided.
    Settled(Verdict, Place),
}

/// How a program must end to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expectation {
    Succeeds,
    /// With any code but 0, or by a signal.
    Fails,
}

#[derive(Default)]
pub(crate) struct Programs {
    /// In their order.
    pub(crate) tests: Vec<(TestId, Action)>,
    /// The names in snapshots, where they differ.
    pub(crate) snapshot_names: HashMap<TestId, String>,
    /// Whether their own runner runs them at the same time.
    pub(crate) overlap: bool,
    pub(crate) together: Vec<Together>,
}

/// A program of merged doctests. It runs all of them or one, and prints libtest's lines.
pub(crate) struct Together {
    pub(crate) launch: Launch,
    /// In the order in which it starts them.
    pub(crate) tests: Vec<TestId>,
}

/// A line in which libtest gives a doctest's result.
pub(crate) struct DoctestLine<'a> {
    pub(crate) name: &'a str,
    pub(crate) only_compiles: bool,
    /// `ok`, `FAILED` or `ignored`.
    pub(crate) word: &'a str,
}

/// Reads a line such as `test src/lib.rs - add (line 7) - compile fail ... ok`.
pub(crate) fn doctest_line(line: &str) -> Option<DoctestLine<'_>> {
    let (subject, word) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
    let (name, kind) = subject.split_at(subject.rfind(')')? + 1);
    let word = ["ok", "FAILED", "ignored"].into_iter().find(|known| word.split(',').next() == Some(known))?;
    Some(DoctestLine { name, only_compiles: kind.contains("compile"), word })
}

impl Protocol for Programs {
    fn program(&self) -> Option<&Launch> {
        None
    }

    fn list<'a>(&'a self, selection: &'a Selection, _: &dyn Ask) -> Result<Box<dyn Suite + 'a>> {
        let actions = self.tests.iter().map(|(test, action)| (test, action)).collect();
        Ok(Box::new(Listed { programs: self, selection, actions }))
    }
}

struct Listed<'a> {
    programs: &'a Programs,
    selection: &'a Selection,
    actions: HashMap<&'a TestId, &'a Action>,
}

impl Suite for Listed<'_> {
    fn listing(&self) -> Listing {
        let tests: Vec<_> = self.programs.tests.iter().map(|(test, _)| test.clone()).collect();
        Listing { snapshot_names: self.programs.snapshot_names.clone(), ..self.selection.divide(&tests) }
    }

    fn habits(&self) -> Habits {
        Habits { overlaps: self.programs.overlap, batches: true, run_alone: true, ..Habits::default() }
    }

    fn split(&self, tests: &[TestId]) -> Vec<Vec<TestId>> {
        let mut left: HashSet<_> = tests.iter().collect();
        let mut batches = Vec::new();
        for Together { tests, .. } in &self.programs.together {
            if tests.iter().all(|test| left.contains(test)) {
                tests.iter().for_each(|test| _ = left.remove(test));
                batches.push(tests.clone());
            }
        }
        batches.extend(tests.iter().filter(|test| left.contains(test)).map(|test| vec![test.clone()]));
        batches
    }

    fn threads(&self) -> Option<usize> {
        self.programs.tests.iter().find_map(|(_, action)| match action {
            Action::Run(launch, _) => Some(super::libtest::threads(self.selection, launch)),
            Action::Settled(..) => None,
        })?
    }

    fn settled(&self, test: &TestId) -> Option<(Verdict, Place)> {
        match self.actions[test] {
            Action::Run(..) => None,
            Action::Settled(verdict, place) => Some((verdict.clone(), *place)),
        }
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let test = &batch.tests[0];
        if let Some(together) =
            self.programs.together.iter().find(|together| batch.tests.len() > 1 && together.tests[0] == *test)
        {
            let mut launch = together.launch.clone();
            if let Some(threads) = self.selection.test_threads {
                launch.set("RUST_TEST_THREADS", threads.to_string());
            }
            if self.selection.shows_output() {
                launch.set("RUST_TEST_NOCAPTURE", "1");
            }
            let mut waiting = batch.tests.iter();
            let running = waiting.by_ref().take(self.threads().unwrap_or(batch.cpus)).collect();
            return (
                launch,
                Box::new(ByLines { running, waiting, lines: Lines::default(), verdicts: Vec::new(), has_ended: false }),
            );
        }
        let Action::Run(launch, expectation) = self.actions[test] else { unreachable!("{test} is settled") };
        (launch.clone(), Box::new(ByStatus { test, expectation: *expectation }))
    }
}

/// Follows merged doctests. libtest starts them in order, one for each thread.
struct ByLines<'a> {
    running: Vec<&'a TestId>,
    waiting: std::slice::Iter<'a, TestId>,
    lines: Lines,
    verdicts: Vec<(TestId, Verdict)>,
    has_ended: bool,
}

impl Reader for ByLines<'_> {
    fn feed(&mut self, _: Channel<'_>, bytes: &[u8]) {
        self.lines.feed(bytes, |line| {
            self.has_ended |= line.starts_with("test result: ");
            let Some(line) = doctest_line(line).filter(|line| line.word != "ignored" && !line.only_compiles) else {
                return;
            };
            if let Some(at) = self.running.iter().position(|test| test.name() == line.name) {
                let outcome = if line.word == "ok" { Outcome::Pass } else { Outcome::Fail };
                self.verdicts.push((self.running.remove(at).clone(), Verdict::of(outcome)));
                self.running.extend(self.waiting.next());
            }
        });
    }

    fn for_display(&self, text: &str) -> String {
        text.split_inclusive('\n').filter(|line| !line.starts_with("WARNING: No rustdoc doctest environment")).collect()
    }

    fn running(&self) -> Option<Vec<&TestId>> {
        Some(self.running.clone())
    }

    fn finish(mut self: Box<Self>, exit: Option<&Exit>, output: String) -> Result<Report> {
        // The lines do not tell namesakes apart, so a failure is each one's until they have run alone.
        let failed = self.verdicts.iter().filter(|(_, verdict)| verdict.outcome == Outcome::Fail);
        let failed: HashSet<_> = failed.map(|(test, _)| test.name().to_owned()).collect();
        for (_, verdict) in self.verdicts.iter_mut().filter(|(test, _)| failed.contains(test.name())) {
            verdict.outcome = Outcome::Fail;
        }
        let fits_verdicts = self.has_ended && exit == Some(&Exit::Code(if failed.is_empty() { 0 } else { 101 }));
        Ok(Report { verdicts: self.verdicts, fits_verdicts, output })
    }
}

struct ByStatus<'a> {
    test: &'a TestId,
    expectation: Expectation,
}

impl Reader for ByStatus<'_> {
    fn finish(self: Box<Self>, exit: Option<&Exit>, output: String) -> Result<Report> {
        let verdict = match (self.expectation, exit) {
            (Expectation::Succeeds, Some(Exit::Code(0))) => Some(Verdict::of(Outcome::Pass)),
            (Expectation::Succeeds, Some(exit @ Exit::Code(_))) => {
                Some(Verdict::because(Outcome::Fail, format!("the process {exit}")))
            }
            (Expectation::Fails, Some(Exit::Code(0))) => {
                Some(Verdict::because(Outcome::Fail, "it succeeded, and should have failed"))
            }
            (Expectation::Fails, Some(Exit::Code(_) | Exit::Signal(_))) => Some(Verdict::of(Outcome::Pass)),
            _ => None,
        };
        let verdicts = Vec::from_iter(verdict.map(|verdict| (self.test.clone(), verdict)));
        Ok(Report { verdicts, fits_verdicts: true, output })
    }
}
