//! A cargo target with `harness = false`. If it lists tests as libtest does, each is run by name. Otherwise it is one
//! test, which runs once, as under `cargo test`.
//!
//! An exit status of 0 does not show that the named test ran: the harness may have matched nothing. libtest's summary
//! does, and where there is none, a run of the whole harness must bear the passes out.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use regex_lite::Regex;

use super::libtest::{listed_name, threads};
use super::{Ask, Batch, Habits, Protocol, Reader, Report, Suite};
use crate::machine::Answer;
use crate::model::error::{Context, Error, Result};
use crate::model::{Exit, Ignored, Listing, Outcome, Place, Purpose, Selection, TestId, Verdict};
use crate::os::launch::Launch;

pub(crate) struct OwnHarness {
    launch: Launch,
    name: String,
    /// Whether the program holds a word that shows it to know `--list`. To ask any other would be to run it twice.
    may_list: bool,
}

impl OwnHarness {
    /// `name` is the target's, and so the test's if there is only one.
    pub(crate) fn new(launch: Launch, name: &str) -> Result<Self> {
        // The second is the help of libtest-mimic's and criterion's option, whose name clap keeps without its dashes.
        const WORDS: [&str; 2] = ["--list", "List all "];
        let bytes = std::fs::read(&launch.program).at("read", &launch.program)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(OwnHarness { may_list: WORDS.iter().any(|word| text.contains(word)), launch, name: name.to_owned() })
    }
}

/// The names in an answer to `--list --format terse`. One that holds any other line is no list.
fn parse_list(answer: &Answer) -> Option<Vec<TestId>> {
    let text = String::from_utf8_lossy(&answer.stdout);
    let names: Option<Vec<_>> = text.lines().filter(|line| !line.trim().is_empty()).map(listed_name).collect();
    names.filter(|_| answer.succeeded()).map(TestId::each)
}

/// A name without the `[kind] ` that libtest-mimic lists before it.
fn without_kind(name: &str) -> &str {
    name.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(name, |(_, bare)| bare)
}

impl Protocol for OwnHarness {
    fn program(&self) -> Option<&Launch> {
        Some(&self.launch)
    }

    fn list<'a>(&'a self, selection: &'a Selection, cell: &dyn Ask) -> Result<Box<dyn Suite + 'a>> {
        let ask = |more: &[&str]| {
            cell.ask(&|_| self.launch.clone().with_args(["--list", "--format", "terse"]).with_args(more))
        };
        let mut suite = Listed {
            launch: &self.launch,
            selection,
            tests: vec![TestId::first(&self.name)],
            by_name: false,
            ignored: HashSet::new(),
            knows_ignored: false,
            takes_kinds: true,
            death: None,
            is_doubtful: AtomicBool::new(false),
        };
        let answer = self.may_list.then(|| ask(&[])).transpose()?;
        if let Some(answer) =
            answer.as_ref().filter(|answer| !matches!(answer.exit, Exit::Code(_)) && !answer.timed_out)
        {
            let output = Some(String::from_utf8_lossy(&answer.stderr).into_owned());
            let reason = format!("asked for its tests, the process {}", answer.exit);
            suite.death = Some(Verdict { output, ..Verdict::because(Outcome::Crash, reason) });
        }
        let Some(all) = answer.as_ref().and_then(parse_list).filter(|tests| !tests.is_empty()) else {
            return Ok(Box::new(suite));
        };
        let ignored = parse_list(&ask(&["--ignored"])?).unwrap_or_default();
        // One that knows nothing of `--ignored` lists everything again, and so does one whose tests are all ignored.
        suite.knows_ignored = ignored != all;
        suite.ignored = ignored.iter().map(|test| test.name().to_owned()).collect();
        if let Some(test) = all.iter().find(|test| without_kind(test.name()) != test.name()) {
            // Before 0.7, libtest-mimic lists a name with its kind, but finds it only without.
            suite.takes_kinds = parse_list(&ask(&["--exact", test.name()])?).is_some_and(|found| !found.is_empty());
        }
        (suite.tests, suite.by_name) = (all, true);
        suite.tests.retain(|test| selection.ignored() != Ignored::Only || suite.ignored.contains(test.name()));
        Ok(Box::new(suite))
    }
}

struct Listed<'a> {
    launch: &'a Launch,
    selection: &'a Selection,
    tests: Vec<TestId>,
    by_name: bool,
    /// What it lists under `--ignored`, and whether that can be believed.
    ignored: HashSet<String>,
    knows_ignored: bool,
    takes_kinds: bool,
    /// The verdict on a harness that died when it was asked for its list.
    death: Option<Verdict>,
    is_doubtful: AtomicBool,
}

impl Suite for Listed<'_> {
    fn listing(&self) -> Listing {
        self.selection.divide(&self.tests)
    }

    fn habits(&self) -> Habits {
        Habits::default()
    }

    fn threads(&self) -> Option<usize> {
        threads(self.selection, self.launch)
    }

    fn settled(&self, test: &TestId) -> Option<(Verdict, Place)> {
        let is_skipped =
            self.knows_ignored && self.ignored.contains(test.name()) && self.selection.ignored() == Ignored::Skipped;
        self.death
            .clone()
            .or_else(|| is_skipped.then(|| Verdict::ignored("ignored")))
            .map(|verdict| (verdict, Place::Cell))
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let (test, launch) = (&batch.tests[0], self.launch.clone());
        let launch = if batch.purpose == Purpose::Confirm {
            launch.with_args(self.selection.choosing_words())
        } else if self.by_name {
            let name = if self.takes_kinds { test.name() } else { without_kind(test.name()) };
            let is_wanted = self.ignored.contains(test.name()) && self.selection.ignored() != Ignored::Skipped;
            let ignored = is_wanted.then_some("--ignored");
            // A simple harness looks for the name where nextest puts it, but there one like this would be an option.
            match name.starts_with('-') {
                true => launch.with_args(["--exact", "--nocapture"]).with_args(ignored).with_args(["--", name]),
                false => launch.with_args(["--exact", name, "--nocapture"]).with_args(ignored),
            }
        } else {
            launch.with_args(self.selection.ignored().flag())
        };
        (
            launch,
            Box::new(SummaryReader { suite: self, test: Some(test).filter(|_| batch.purpose != Purpose::Confirm) }),
        )
    }

    fn doubts_verdicts(&self) -> bool {
        self.is_doubtful.load(Ordering::Relaxed)
    }
}

/// What a harness that ended with status 0 printed about the one test that it was asked for.
#[derive(Debug, PartialEq)]
pub(crate) enum Evidence {
    Passed,
    Failed,
    Ignored,
    NothingRan,
    /// It began as libtest does, and never came to its summary.
    Unfinished,
    /// It does not speak as libtest does.
    Silent,
}

impl Evidence {
    pub(crate) fn in_output(output: &str) -> Self {
        static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"test result: \S+ (\d+) passed; (\d+) failed; (\d+) ignored").expect("the pattern is valid")
        });
        match SUMMARY.captures_iter(output).last() {
            Some(counts) if &counts[2] != "0" => Evidence::Failed,
            Some(counts) if &counts[1] != "0" => Evidence::Passed,
            Some(counts) if &counts[3] != "0" => Evidence::Ignored,
            Some(_) => Evidence::NothingRan,
            None if output.lines().any(|line| line == "running 1 test") => Evidence::Unfinished,
            None => Evidence::Silent,
        }
    }

    /// The verdict on `test`.
    pub(crate) fn verdict(&self, test: &TestId) -> Result<Verdict> {
        Ok(match self {
            Evidence::Passed | Evidence::Silent => Verdict::of(Outcome::Pass),
            Evidence::Failed => Verdict::because(Outcome::Fail, "the harness counts a failure, and exited with code 0"),
            Evidence::Ignored => Verdict::ignored("ignored"),
            Evidence::Unfinished => {
                Verdict::because(Outcome::Crash, "the process exited with code 0 before the test ended")
            }
            Evidence::NothingRan => {
                return Err(Error::unavailable(format!(
                    "the harness lists `{test}`, and runs nothing when asked for it"
                )));
            }
        })
    }
}

struct SummaryReader<'a> {
    suite: &'a Listed<'a>,
    /// None for the run of the whole harness, of which only the end counts.
    test: Option<&'a TestId>,
}

impl Reader for SummaryReader<'_> {
    fn finish(self: Box<Self>, exit: Option<&Exit>, output: String) -> Result<Report> {
        let Some(test) = self.test else {
            return Ok(Report { verdicts: Vec::new(), fits_verdicts: exit == Some(&Exit::Code(0)), output });
        };
        let verdict = match exit {
            Some(Exit::Code(0)) if self.suite.by_name => {
                let evidence = Evidence::in_output(&output);
                self.suite.is_doubtful.fetch_or(evidence == Evidence::Silent, Ordering::Relaxed);
                Some(evidence.verdict(test)?)
            }
            Some(Exit::Code(0)) => Some(Verdict::of(Outcome::Pass)),
            Some(exit @ Exit::Code(_)) => Some(Verdict::because(Outcome::Fail, format!("the process {exit}"))),
            _ => None,
        };
        Ok(Report {
            verdicts: Vec::from_iter(verdict.map(|verdict| (test.clone(), verdict))),
            fits_verdicts: true,
            output,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Evidence;

    #[test]
    fn an_early_exit_shows_whatever_was_printed_first() {
        for banner in ["", "warning: no settings file\n", "Loading... "] {
            assert_eq!(Evidence::in_output(&format!("{banner}\nrunning 1 test\ntest a ... ")), Evidence::Unfinished);
        }
        assert_eq!(Evidence::in_output("running 1 test suite\n"), Evidence::Silent);
    }
}
