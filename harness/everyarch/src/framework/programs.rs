//! Tests that are each a program, and are judged by how it ends, as doctests are.

use std::collections::HashMap;

use super::{Ask, Batch, Habits, Protocol, Reader, Report, Suite};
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
        Habits { overlaps: self.programs.overlap, ..Habits::default() }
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
        let Action::Run(launch, expectation) = self.actions[test] else { unreachable!("{test} is settled") };
        (launch.clone(), Box::new(ByStatus { test, expectation: *expectation }))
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
