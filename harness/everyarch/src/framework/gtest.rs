//! GoogleTest. The list and the verdicts come from its JSON, which it writes only at the very end.
//!
//! So a batch that dies has no verdicts at all. Its `[ RUN      ]` lines time the tests and hint at the culprit, and are
//! never a verdict.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::{Ask, Batch, Habits, Lines, Protocol, Reader, Report, Suite, VERDICTS};
use crate::machine::Channel;
use crate::model::error::Result;
use crate::model::text::fits;
use crate::model::{Exit, Ignored, Listing, Outcome, Place, Selection, TestId, Verdict};
use crate::os::launch::Launch;

pub(crate) struct Gtest {
    launch: Launch,
    /// Each way in which its build system would run it.
    choices: Vec<Choice>,
    /// How the line starts by which a case says that it skips, if the project has one.
    skip_line: Option<String>,
}

/// The cases that one start of a program takes. The default is all that are not disabled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    /// The value of `--gtest_filter`, which takes everything if it is empty.
    pub(crate) filter: String,
    /// Whether it has `--gtest_also_run_disabled_tests`.
    pub(crate) with_disabled: bool,
}

/// Some filters together. CTest may give each case one of its own, so plain names are looked up.
struct Filters<'a> {
    names: HashSet<&'a str>,
    patterns: Vec<&'a str>,
}

impl<'a> Filters<'a> {
    fn new(choices: impl Iterator<Item = &'a Choice>) -> Self {
        let names: HashSet<_> = choices.map(|choice| choice.filter.as_str()).collect();
        let is_pattern = |filter: &&str| filter.is_empty() || filter.contains(['*', '?', ':', '-']);
        Filters { patterns: names.iter().copied().filter(is_pattern).collect(), names }
    }

    fn take(&self, test: &TestId) -> bool {
        self.names.contains(test.name()) || self.patterns.iter().any(|filter| passes(filter, test.name()))
    }
}

impl Gtest {
    pub(crate) fn new(mut launch: Launch, choices: Vec<Choice>, skip_line: Option<&str>) -> Self {
        // Inherited, these would leave tests out, or change what is printed.
        let unwanted = [
            "TOTAL_SHARDS",
            "SHARD_INDEX",
            "SHARD_STATUS_FILE",
            "FILTER",
            "FAIL_FAST",
            "REPEAT",
            "SHUFFLE",
            "BRIEF",
            "OUTPUT",
        ];
        launch.unset(|name| {
            name.strip_prefix("GTEST_").is_some_and(|name| unwanted.contains(&name)) || name.starts_with("TESTBRIDGE_")
        });
        launch.args.retain(|word| !word.as_encoded_bytes().starts_with(b"--gtest_brief"));
        Gtest {
            launch: launch.with_args(["--gtest_color=no"]),
            choices,
            skip_line: skip_line.map(|line| line.trim().to_owned()),
        }
    }
}

fn is_disabled(test: &str) -> bool {
    test.split(['.', '/']).any(|part| part.starts_with("DISABLED_"))
}

/// Whether `test` passes a value of `--gtest_filter`.
fn passes(filter: &str, test: &str) -> bool {
    let (positive, negative) = filter.split_once('-').unwrap_or((filter, ""));
    let any = |patterns: &str| patterns.split(':').any(|pattern| fits(pattern, test));
    (positive.is_empty() || any(positive)) && !any(negative)
}

/// The pattern that takes a test. A typed test's name can hold the filter's own signs, which cannot be escaped.
fn pattern_for(test: &TestId) -> String {
    test.name().replace(['-', ':', '*'], "?")
}

#[derive(Deserialize)]
struct JsonReport {
    testsuites: Vec<JsonSuite>,
}

#[derive(Deserialize)]
struct JsonSuite {
    name: String,
    #[serde(default)]
    testsuite: Vec<Case>,
}

/// A case with no name stands for the failures of a suite's or of the program's own set-up and tear-down.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    name: String,
    status: String,
    result: String,
    timestamp: String,
    /// Such as `0.25s`.
    time: String,
    failures: Vec<HashMap<String, String>>,
    skipped: Vec<HashMap<String, String>>,
}

impl JsonReport {
    fn parse(json: &[u8]) -> Option<Self> {
        serde_json::from_str(&String::from_utf8_lossy(json)).ok()
    }

    fn cases(&self) -> impl Iterator<Item = (&JsonSuite, &Case)> + Clone {
        self.testsuites.iter().flat_map(|suite| suite.testsuite.iter().map(move |case| (suite, case)))
    }

    /// The tests, each with its suite and its case.
    fn tests(&self) -> impl Iterator<Item = (TestId, (&JsonSuite, &Case))> {
        let named = self.cases().filter(|(_, case)| !case.name.is_empty());
        TestId::each(named.clone().map(|(suite, case)| format!("{}.{}", suite.name, case.name))).into_iter().zip(named)
    }

    /// A failure outside any test fails each test that it was around, as it would if CTest ran them one by one.
    fn verdicts(&self) -> Vec<(TestId, Verdict)> {
        let outside: Vec<_> = self.cases().filter(|(_, case)| case.name.is_empty()).collect();
        let verdict = |suite: &JsonSuite, case: &Case| {
            let is_global = |other: &JsonSuite| other.testsuite.iter().all(|case| case.name.is_empty());
            let around = outside.iter().filter(|(other, _)| other.name == suite.name || is_global(other));
            let failures = case.failures.iter().chain(around.flat_map(|(_, case)| &case.failures));
            let texts: Vec<_> = failures.map(|failure| failure.get("failure").map_or("", String::as_str)).collect();
            let verdict = if texts.is_empty() { case.verdict()? } else { Verdict::failed_with(texts.join("\n")) };
            let seconds = case.time.trim_end_matches('s').parse().ok();
            Some(Verdict {
                took: seconds.and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok()),
                ..verdict
            })
        };
        self.tests().filter_map(|(test, (suite, case))| Some((test, verdict(suite, case)?))).collect()
    }
}

impl Case {
    /// The verdict of a case with no failure.
    fn verdict(&self) -> Option<Verdict> {
        // A skip's message starts with a line for its file, which a snapshot must not hold.
        let said = self.skipped.first().and_then(|skip| Some(skip.get("message")?.split_once('\n')?.1.trim()));
        // A case that never started is "completed" too. Its start is the epoch, in the local time zone.
        let never_started = ["1970-01-01T", "1969-12-31T"].iter().any(|day| self.timestamp.starts_with(day));
        match (&*self.status, &*self.result) {
            (_, "SKIPPED") => {
                Some(Verdict::because(Outcome::Skip, said.filter(|said| !said.is_empty()).unwrap_or("GTEST_SKIP")))
            }
            (_, "COMPLETED") if never_started => Some(Verdict::because(Outcome::Skip, "a global environment skipped")),
            ("RUN", "COMPLETED" | "") => Some(Verdict::of(Outcome::Pass)),
            _ => None,
        }
    }
}

impl Protocol for Gtest {
    fn program(&self) -> Option<&Launch> {
        Some(&self.launch)
    }

    fn list<'a>(&'a self, selection: &'a Selection, cell: &dyn Ask) -> Result<Box<dyn Suite + 'a>> {
        let answer = cell.ask(&|file| {
            self.launch.clone().with_args(["--gtest_list_tests".into(), format!("--gtest_output=json:{file}")])
        })?;
        let Some(report) = JsonReport::parse(&answer.side).filter(|_| answer.succeeded()) else {
            return Err(answer.failure("no list of tests came as JSON, and the program"));
        };
        let mut tests: Vec<_> = report.tests().map(|(test, _)| test).collect();
        let taken = Filters::new(self.choices.iter());
        tests.retain(|test| taken.take(test));
        let enabled = Filters::new(self.choices.iter().filter(|choice| choice.with_disabled));
        let ignored: HashSet<_> =
            tests.iter().filter(|test| is_disabled(test.name()) && !enabled.take(test)).cloned().collect();
        tests.retain(|test| selection.ignored() != Ignored::Only || ignored.contains(test));
        let run_alone = taken.patterns.is_empty();
        Ok(Box::new(Listed { program: self, selection, tests, ignored, run_alone }))
    }
}

struct Listed<'a> {
    program: &'a Gtest,
    selection: &'a Selection,
    tests: Vec<TestId>,
    /// The disabled cases that the build system would not run.
    ignored: HashSet<TestId>,
    /// Whether the build system starts the program for each case.
    run_alone: bool,
}

impl Suite for Listed<'_> {
    fn listing(&self) -> Listing {
        self.selection.divide(&self.tests)
    }

    fn habits(&self) -> Habits {
        Habits { batches: true, has_vague_status: true, run_alone: self.run_alone, ..Habits::default() }
    }

    fn settled(&self, test: &TestId) -> Option<(Verdict, Place)> {
        let is_skipped = self.ignored.contains(test) && self.selection.ignored() == Ignored::Skipped;
        is_skipped.then(|| (Verdict::ignored("disabled"), Place::Cell))
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let patterns: Vec<_> = batch.tests.iter().map(pattern_for).collect();
        let has_disabled = batch.tests.iter().any(|test| is_disabled(test.name()));
        let launch = (self.program.launch.clone().with_args([format!("--gtest_output=json:{}", batch.verdict_file)]))
            .with_args(has_disabled.then_some("--gtest_also_run_disabled_tests"))
            .with_args([format!("--gtest_filter={}", patterns.join(":"))]);
        let (tests, skip_line) = (batch.tests.iter().collect(), self.program.skip_line.as_deref());
        (launch, Box::new(OutputReader { tests, skip_line, ..OutputReader::default() }))
    }
}

#[derive(Default)]
struct OutputReader<'a> {
    tests: HashSet<&'a TestId>,
    /// Those that were seen to start. Each does so once, so that a test cannot win time by imitating the line.
    seen: HashSet<&'a TestId>,
    running: Option<Option<&'a TestId>>,
    lines: Lines,
    json: Vec<u8>,
    skip_line: Option<&'a str>,
    /// The tests that printed that line, each with the rest of it.
    skipped: HashMap<&'a TestId, String>,
}

/// Each start of `text` that could be a whole name, the longest first. A listener may print anything after a name.
fn name_candidates(text: &str) -> impl Iterator<Item = &str> {
    const LONGEST: usize = 2048;
    let breaks = text.char_indices().take(LONGEST).filter(|(_, c)| !c.is_alphanumeric() && *c != '_');
    let ends: Vec<_> = breaks.map(|(at, _)| at).chain([text.len()]).collect();
    ends.into_iter().rev().map(|end| &text[..end])
}

impl Reader for OutputReader<'_> {
    fn feed(&mut self, channel: Channel<'_>, bytes: &[u8]) {
        match channel {
            Channel::Side(VERDICTS) => self.json.extend_from_slice(bytes),
            Channel::Stdout => self.lines.feed(bytes, |line| {
                if let Some((_, rest)) = line.rsplit_once("[ RUN      ] ") {
                    let named = name_candidates(rest).find_map(|name| self.tests.get(&TestId::first(name)).copied());
                    if let Some(test) = named.filter(|test| self.seen.insert(test)) {
                        self.running = Some(Some(test));
                    }
                } else if let Some(Some(test)) = self.running {
                    if let Some(rest) = self.skip_line.and_then(|start| line.trim_start().strip_prefix(start)) {
                        self.skipped.entry(test).or_insert_with(|| rest.trim().to_owned());
                    }
                    let ends = |mark| line.rsplit_once(mark).is_some_and(|(_, rest)| rest.starts_with(test.name()));
                    // A test can print its own end and then die, so the hint is dropped only after the last.
                    if self.seen.len() == self.tests.len()
                        && ["[       OK ] ", "[  FAILED  ] ", "[  SKIPPED ] "].into_iter().any(ends)
                    {
                        self.running = Some(None);
                    }
                }
            }),
            _ => {}
        }
    }

    fn running(&self) -> Option<Vec<&TestId>> {
        self.running.map(Vec::from_iter)
    }

    fn finish(self: Box<Self>, exit: Option<&Exit>, output: String) -> Result<Report> {
        let Some(report) = JsonReport::parse(&self.json) else { return Ok(Report { output, ..Report::default() }) };
        let mut verdicts = report.verdicts();
        let failed = verdicts.iter().any(|(_, verdict)| verdict.outcome == Outcome::Fail);
        verdicts.retain(|(test, _)| self.tests.contains(test));
        for (test, verdict) in verdicts.iter_mut().filter(|(_, verdict)| verdict.outcome == Outcome::Pass) {
            if let Some(said) = self.skipped.get(test) {
                *verdict = Verdict::because(
                    Outcome::Skip,
                    if said.is_empty() { "it printed the project's line for a skip" } else { said },
                );
            }
        }
        if self.tests.len() == 1 {
            // All that a test printed tells more than its failures alone.
            verdicts.iter_mut().for_each(|(_, verdict)| verdict.output = None);
        }
        // A program with its own `main` may make what it likes of a failure.
        Ok(Report { verdicts, fits_verdicts: matches!(exit, Some(Exit::Code(code)) if failed || *code == 0), output })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_found_before_anything_and_taken_by_its_pattern() {
        let mut rng = fastrand::Rng::with_seed(9);
        for _ in 0..300 {
            let kind = crate::model::text::awkward_text(&mut rng).replace(['\n', '\r'], "-");
            let (test, longer) = (TestId::first(&format!("S/{kind}.A/1")), TestId::first(&format!("S/{kind}.A/10")));
            assert!(passes(&pattern_for(&test), test.name()) && !passes(&pattern_for(&test), longer.name()));
            let mut reader = OutputReader { tests: [&test, &longer].into(), ..OutputReader::default() };
            for started in [&longer, &test] {
                let suffix = ["", " <> <>", ", where GetParam() = 4", "\r"][rng.usize(..4)];
                reader.feed(Channel::Stdout, format!("[ RUN      ] {started}{suffix}\n").as_bytes());
                assert_eq!(reader.running(), Some(vec![started]));
            }
        }
    }

    #[test]
    fn filters_mean_what_they_do_to_gtest() {
        assert!(passes("*/Sides.Are?ven/*:X.y", "P/Sides.AreEven/0"));
        assert!(passes("-A.b", "A.c") && !passes("A.*-A.b:A.c", "A.c") && !passes("A.b", "A.bc"));
    }
}
