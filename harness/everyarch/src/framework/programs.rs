//! Tests that are judged by their exit status: doctests, `harness = false` targets and plain CTest tests.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::libtest::parse_list;
use super::{Ask, Batch, Filter, Framework, Reader, Report, Verdict};
use crate::build::{Action, Expectation, Program};
use crate::error::{Error, Result};
use crate::machine::{Channel, Exit, Launch};
use crate::results::Outcome;

static PLAIN: Expectation = Expectation {
    inverted: false,
    skip_code: None,
    pass_patterns: Vec::new(),
    fail_patterns: Vec::new(),
    skip_patterns: Vec::new(),
};

/// Tests that are each a program.
pub(super) struct Programs<'a> {
    programs: &'a [Program],
    by_name: HashMap<&'a str, &'a Action>,
    filter: &'a Filter,
}

impl<'a> Programs<'a> {
    pub(super) fn new(programs: &'a [Program], filter: &'a Filter) -> Self {
        Programs {
            programs,
            by_name: programs.iter().map(|program| (&*program.name, &program.action)).collect(),
            filter,
        }
    }
}

impl Framework for Programs<'_> {
    fn list(&self, _: Ask<'_>) -> Result<Vec<String>> {
        Ok(self.programs.iter().filter(|_| !self.filter.ignored).map(|program| program.name.clone()).collect())
    }

    fn settled(&self, test: &str) -> Option<Verdict> {
        match self.by_name[test] {
            Action::Run(..) => None,
            Action::Passed => Some(Verdict::of(Outcome::Pass)),
            Action::Failed(output) => Some(Verdict { output: Some(output.clone()), ..Verdict::of(Outcome::Fail) }),
            Action::Ignored => Some(Verdict::ignored("ignored")),
        }
    }

    fn can_batch(&self) -> bool {
        false
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let test = batch.tests[0];
        let Action::Run(launch, expectation) = self.by_name[test] else { unreachable!("{test} is settled") };
        (launch.clone(), Box::new(ByStatus { test, expectation }))
    }
}

/// A target with its own `main`. If it lists tests as libtest does, each is run by name; otherwise it is one test.
pub(super) struct OwnHarness<'a> {
    launch: &'a Launch,
    name: &'a str,
    filter: &'a Filter,
    /// The ignored tests, once it has turned out to list any tests.
    ignored: OnceLock<Vec<String>>,
}

impl<'a> OwnHarness<'a> {
    pub(super) fn new(launch: &'a Launch, name: &'a str, filter: &'a Filter) -> Self {
        OwnHarness { launch, name, filter, ignored: OnceLock::new() }
    }
}

impl Framework for OwnHarness<'_> {
    fn list(&self, ask: Ask<'_>) -> Result<Vec<String>> {
        let list = |more: Option<&str>| -> Result<Vec<String>> {
            let answer = ask(self.launch.clone().with_args(["--list", "--format", "terse"]).with_args(more))?;
            Ok(if answer.succeeded() { parse_list(&answer.stdout) } else { Vec::new() })
        };
        let all = list(None)?;
        if all.is_empty() {
            return Ok(Vec::from_iter((!self.filter.ignored).then(|| self.name.to_owned())));
        }
        // One that knows nothing of `--ignored` lists everything again. Running those is the safe reading.
        let ignored = Some(list(Some("--ignored"))?).filter(|ignored| *ignored != all).unwrap_or_default();
        let ignored = self.ignored.get_or_init(|| ignored);
        Ok(if self.filter.ignored { ignored.clone() } else { all })
    }

    fn settled(&self, test: &str) -> Option<Verdict> {
        let ignored = self.ignored.get()?.iter().any(|name| name == test) && self.filter.ignored_flag().is_none();
        ignored.then(|| Verdict::ignored("ignored"))
    }

    fn can_batch(&self) -> bool {
        false
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let (test, mut launch) = (batch.tests[0], self.launch.clone());
        if let Some(ignored) = self.ignored.get() {
            let flag = ignored.iter().any(|name| name == test).then_some("--ignored");
            launch = launch.with_args(["--exact", test, "--nocapture"]).with_args(flag);
        }
        (launch, Box::new(ByStatus { test, expectation: &PLAIN }))
    }
}

struct ByStatus<'a> {
    test: &'a str,
    expectation: &'a Expectation,
}

impl Reader for ByStatus<'_> {
    fn feed(&mut self, _: Channel, _: &[u8]) -> bool {
        false
    }

    fn finish(self: Box<Self>, exit: &Exit, output: &str) -> Result<Report> {
        let verdict = self.judge(exit, output)?;
        let verdicts = verdict.map(|verdict| (self.test.to_owned(), verdict)).into_iter().collect();
        Ok(Report { verdicts, in_flight: Vec::new(), hinted: false, ended_well: true })
    }
}

impl ByStatus<'_> {
    /// None if the process died.
    fn judge(&self, exit: &Exit, output: &str) -> Result<Option<Verdict>> {
        let rules = self.expectation;
        let any_matches = |patterns: &[String]| {
            patterns.iter().try_fold(false, |found, pattern| match regex_lite::Regex::new(&format!("(?s){pattern}")) {
                Ok(regex) => Ok(found || regex.is_match(output)),
                Err(cause) => {
                    Err(Error::usage(format!("cannot use the pattern `{pattern}` of {}: {cause}", self.test)))
                }
            })
        };
        let &Exit::Code(code) = exit else { return Ok(None) };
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
