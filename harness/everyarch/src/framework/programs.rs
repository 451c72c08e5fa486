//! Tests that are each a program, and are judged by how it ends: doctests and plain CTest tests.

use std::collections::HashMap;

use super::{Ask, Batch, Habits, Protocol, Reader, Report, Suite};
use crate::machine::Channel;
use crate::model::error::{Error, Result};
use crate::model::{Exit, Listing, Outcome, Place, Selection, TestId, Verdict};
use crate::os::launch::Launch;

#[derive(Debug)]
pub(crate) enum Action {
    Run(Launch, Expectation),
    /// Nothing is left to run: it is ignored, or the compiler or the build system has decided.
    Settled(Verdict, Place),
}

/// How to judge a program by its end.
#[derive(Debug, Default)]
pub(crate) struct Expectation {
    /// Whether it passes by failing.
    pub(crate) inverted: bool,
    /// Whether death by a signal is a way to fail like any other, as it is to rustdoc. To CTest it never passes.
    pub(crate) signal_is_failure: bool,
    pub(crate) skip_code: Option<i32>,
    /// Regular expressions that decide by the output.
    pub(crate) pass_patterns: Vec<String>,
    pub(crate) fail_patterns: Vec<String>,
    pub(crate) skip_patterns: Vec<String>,
    /// It fails unless these are there when it starts.
    pub(crate) required_files: Vec<String>,
}

/// How much output patterns are held against.
const MOST_SEARCHED_MIB: usize = 64;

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
        let lacks = expectation.required_files.iter().find(|file| !launch.folder.join(file).exists());
        let has_patterns = [&expectation.pass_patterns, &expectation.fail_patterns, &expectation.skip_patterns]
            .iter()
            .any(|patterns| !patterns.is_empty());
        (launch.clone(), Box::new(ByStatus { test, expectation, lacks, whole_output: has_patterns.then(Vec::new) }))
    }
}

struct ByStatus<'a> {
    test: &'a TestId,
    expectation: &'a Expectation,
    /// A required file that is not there.
    lacks: Option<&'a String>,
    /// Kept only for patterns, which may match in the part that a report leaves out.
    whole_output: Option<Vec<u8>>,
}

impl Reader for ByStatus<'_> {
    fn feed(&mut self, channel: Channel<'_>, bytes: &[u8]) {
        let kept = self.whole_output.as_mut().filter(|kept| kept.len() <= MOST_SEARCHED_MIB << 20);
        if let (Channel::Stdout | Channel::Stderr, Some(kept)) = (channel, kept) {
            kept.extend_from_slice(bytes);
        }
    }

    fn finish(self: Box<Self>, exit: Option<&Exit>, output: String) -> Result<Report> {
        let verdict = exit.map(|exit| self.judge(exit)).transpose()?.flatten();
        Ok(Report {
            verdicts: Vec::from_iter(verdict.map(|verdict| (self.test.clone(), verdict))),
            fits_verdicts: true,
            output,
        })
    }
}

impl ByStatus<'_> {
    /// None if the process died.
    fn judge(&self, exit: &Exit) -> Result<Option<Verdict>> {
        if let Some(file) = self.lacks {
            return Ok(Some(Verdict::because(
                Outcome::Fail,
                format!("it requires the file {file}, which is not there"),
            )));
        }
        let (rules, output) = (self.expectation, self.whole_output.as_deref().unwrap_or_default());
        if output.len() > MOST_SEARCHED_MIB << 20 {
            let test = self.test.name();
            return Err(Error::unavailable(format!("{test} printed over {MOST_SEARCHED_MIB} MiB, too much to search")));
        }
        let output = String::from_utf8_lossy(output);
        let any_matches = |patterns: &[String]| {
            patterns.iter().try_fold(false, |found, pattern| match regex_lite::Regex::new(pattern) {
                Ok(regex) => Ok(found || regex.is_match(&output)),
                Err(cause) => {
                    Err(Error::usage(format!("cannot use the pattern `{pattern}` of {}: {cause}", self.test.name())))
                }
            })
        };
        let code = match *exit {
            Exit::Code(code) => code,
            Exit::Signal(_) if rules.inverted && rules.signal_is_failure => {
                return Ok(Some(Verdict::of(Outcome::Pass)));
            }
            Exit::Signal(_) | Exit::Lost(_) => return Ok(None),
        };
        if rules.skip_code == Some(code) || any_matches(&rules.skip_patterns)? {
            return Ok(Some(Verdict::because(Outcome::Skip, "the test's properties say that it skipped")));
        }
        let failure = if any_matches(&rules.fail_patterns)? {
            Some("its output matches a pattern for failure".to_owned())
        } else if !rules.pass_patterns.is_empty() {
            (!any_matches(&rules.pass_patterns)?).then(|| "its output matches no pattern for passing".to_owned())
        } else {
            (code != 0).then(|| format!("the process {exit}"))
        };
        Ok(Some(match (failure, rules.inverted) {
            (None, false) | (Some(_), true) => Verdict::of(Outcome::Pass),
            (None, true) => Verdict::because(Outcome::Fail, "it succeeded, and should have failed"),
            (Some(why), false) => Verdict::because(Outcome::Fail, why),
        }))
    }
}
