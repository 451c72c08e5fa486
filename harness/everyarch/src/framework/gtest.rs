//! GoogleTest. Verdicts come from its JSON report, which it writes only at the very end.
//!
//! So a batch that dies has no verdicts at all. Its `[ RUN      ]` lines serve as signs of life and as a hint at the
//! culprit, and never as a verdict.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::{Ask, Batch, Filter, Framework, Lines, Reader, Report, VERDICTS, Verdict};
use crate::error::Result;
use crate::machine::{Channel, Exit, Launch};
use crate::results::Outcome;

pub(super) struct Gtest<'a> {
    pub(super) launch: &'a Launch,
    /// The values of `--gtest_filter` with which CTest would run it.
    pub(super) patterns: Option<&'a [String]>,
    pub(super) filter: &'a Filter,
}

impl Gtest<'_> {
    fn launch(&self) -> Launch {
        let mut launch = self.launch.clone();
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
        launch.with_args(["--gtest_color=no"])
    }
}

fn is_disabled(test: &str) -> bool {
    test.split(['.', '/']).any(|part| part.starts_with("DISABLED_"))
}

/// A suite is a line that ends in a dot, and its cases follow indented. Anything else is a banner.
fn parse_list(text: &str) -> Vec<String> {
    let mut suite = None;
    let mut tests = Vec::new();
    for line in text.lines().map(|line| line.split("  # ").next().unwrap_or_default()) {
        match line.strip_prefix("  ") {
            Some(case) if !case.contains(' ') && !case.is_empty() => {
                tests.extend(suite.map(|suite| format!("{suite}{case}")))
            }
            _ => suite = Some(line).filter(|line| line.ends_with('.') && !line.contains(' ')),
        }
    }
    tests
}

/// Whether `test` passes a value of `--gtest_filter`.
fn passes(filter: &str, test: &str) -> bool {
    fn glob(pattern: &[u8], name: &[u8]) -> bool {
        match (pattern, name) {
            ([b'*', rest @ ..], _) => (0..=name.len()).any(|skip| glob(rest, &name[skip..])),
            ([wanted, rest @ ..], [found, name @ ..]) => (*wanted == b'?' || wanted == found) && glob(rest, name),
            _ => pattern.is_empty() && name.is_empty(),
        }
    }
    let (positive, negative) = filter.split_once('-').unwrap_or((filter, ""));
    let any = |patterns: &str| patterns.split(':').any(|pattern| glob(pattern.as_bytes(), test.as_bytes()));
    (positive.is_empty() || any(positive)) && !any(negative)
}

impl Framework for Gtest<'_> {
    fn list(&self, ask: Ask<'_>) -> Result<Vec<String>> {
        let answer = ask(self.launch().with_args(["--gtest_list_tests"]))?;
        if !answer.succeeded() {
            return Err(answer.failure("listing the tests"));
        }
        let mut tests = parse_list(&String::from_utf8_lossy(&answer.stdout));
        if let Some(patterns) = self.patterns {
            let (globs, names): (Vec<&str>, Vec<&str>) =
                patterns.iter().map(String::as_str).partition(|p| p.contains(['*', '?', ':', '-']));
            let names: HashSet<_> = names.into_iter().collect();
            tests.retain(|test| names.contains(&**test) || globs.iter().any(|filter| passes(filter, test)));
        }
        tests.retain(|test| !self.filter.ignored || is_disabled(test));
        Ok(tests)
    }

    fn settled(&self, test: &str) -> Option<Verdict> {
        (is_disabled(test) && self.filter.ignored_flag().is_none()).then(|| Verdict::ignored("disabled"))
    }

    fn can_batch(&self) -> bool {
        true
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let launch = (self.launch().with_args([format!("--gtest_output=json:{}", batch.verdict_file)]))
            .with_args(self.filter.ignored_flag().map(|_| "--gtest_also_run_disabled_tests"))
            .with_args([format!("--gtest_filter={}", batch.tests.join(":"))]);
        let tests = batch.tests.iter().copied().collect();
        (
            launch,
            Box::new(Follower {
                tests,
                first: batch.tests[0],
                started: None,
                lines: Lines::default(),
                report: Vec::new(),
            }),
        )
    }
}

struct Follower<'a> {
    /// Those that have not been seen to start.
    tests: HashSet<&'a str>,
    first: &'a str,
    started: Option<&'a str>,
    lines: Lines,
    report: Vec<u8>,
}

#[derive(Deserialize)]
struct JsonReport {
    testsuites: Vec<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    name: String,
    testsuite: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    #[serde(default)]
    result: String,
    #[serde(default)]
    failures: Vec<HashMap<String, String>>,
    #[serde(default)]
    skipped: Vec<HashMap<String, String>>,
}

impl Case {
    fn verdict(&self) -> Option<Verdict> {
        if !self.failures.is_empty() {
            let texts: Vec<_> = self.failures.iter().filter_map(|failure| failure.get("failure").cloned()).collect();
            return Some(Verdict { output: Some(texts.join("\n")), ..Verdict::of(Outcome::Fail) });
        }
        // A skip's message starts with a line for its file, which a snapshot must not hold.
        let said = self.skipped.first().and_then(|skip| Some(skip.get("message")?.split_once('\n')?.1.trim()));
        match &*self.result {
            "COMPLETED" => Some(Verdict::of(Outcome::Pass)),
            "SKIPPED" => {
                Some(Verdict::because(Outcome::Skip, said.filter(|said| !said.is_empty()).unwrap_or("GTEST_SKIP")))
            }
            _ => None,
        }
    }
}

impl Reader for Follower<'_> {
    fn feed(&mut self, channel: Channel, bytes: &[u8]) -> bool {
        let before = self.tests.len();
        match channel {
            VERDICTS => self.report.extend_from_slice(bytes),
            Channel::Stdout => self.lines.feed(bytes, |line| {
                let started = line.rsplit_once("[ RUN      ] ").and_then(|(_, test)| self.tests.take(test));
                self.started = started.or(self.started);
            }),
            _ => {}
        }
        self.tests.len() < before
    }

    fn finish(self: Box<Self>, exit: &Exit, _: &str) -> Result<Report> {
        let suites = serde_json::from_str::<JsonReport>(&String::from_utf8_lossy(&self.report))
            .map_or(Vec::new(), |r| r.testsuites);
        let cases = suites.iter().flat_map(|suite| suite.testsuite.iter().map(move |case| (suite, case)));
        // A case with no name stands for a failure outside any test, which then does not fit the exit status.
        let named = cases.filter(|(_, case)| !case.name.is_empty());
        let verdicts: HashMap<_, _> = named
            .filter_map(|(suite, case)| Some((format!("{}.{}", suite.name, case.name), case.verdict()?)))
            .collect();
        let failed = verdicts.values().any(|verdict| verdict.outcome == Outcome::Fail);
        Ok(Report {
            in_flight: Vec::from_iter(verdicts.is_empty().then(|| self.started.unwrap_or(self.first).to_owned())),
            verdicts,
            hinted: true,
            // A program with its own `main` may make what it likes of a failure.
            ended_well: matches!(exit, Exit::Code(code) if failed || *code == 0),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_past_any_banner() {
        let list = "Area/0.  # TypeParam = int\n  OfASquare\nP/Sides.\n  AreEven/0  # GetParam() = 4\n  DISABLED_x\n";
        let banners = ["Running main() from gtest_main.cc\n", "Loading...\nok\n", "Options in use:\n  verbose\n", "\n"];
        let mut rng = fastrand::Rng::with_seed(9);
        for _ in 0..50 {
            let banner: String = (0..rng.usize(..4)).map(|_| banners[rng.usize(..banners.len())]).collect();
            assert_eq!(parse_list(&(banner + list)), ["Area/0.OfASquare", "P/Sides.AreEven/0", "P/Sides.DISABLED_x"]);
        }
    }

    #[test]
    fn filters_mean_what_they_do_to_gtest() {
        assert!(passes("*/Sides.Are?ven/*:X.y", "P/Sides.AreEven/0"));
        assert!(passes("-A.b", "A.c") && !passes("A.*-A.b:A.c", "A.c") && !passes("A.b", "A.bc"));
    }
}
