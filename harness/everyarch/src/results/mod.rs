//! The result model and its JSON, which only ever gains fields; merging; snapshots; explanations.

pub(crate) mod explain;
mod merge;
pub(crate) mod snapshot;

use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

pub(crate) use self::merge::{Shard, merge};
use crate::catalog::{Cell, Mode, Unavailable, cell_label};
use crate::error::{Context, Error, Kind, Result};
use crate::machine::Probe;
use crate::store::Versions;
use crate::util::files;

const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Results {
    schema: u32,
    /// The version of everyarch that ran the tests.
    pub(crate) everyarch: String,
    /// The project's git commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) variant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// Whether a filter chose among the tests, so that a cell may well have had none to run.
    pub(crate) filtered: bool,
    pub(crate) cells: Vec<CellResult>,
    /// What an `all` took in but does not exist.
    pub(crate) unavailable: Vec<Unavailable>,
    /// One for each test that fails somewhere.
    pub(crate) explanations: Vec<explain::Explanation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CellResult {
    pub(crate) target: String,
    pub(crate) mode: Mode,
    pub(crate) cpu: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) image: Option<String>,
    /// As probed. A cell that could not run has none.
    #[serde(default)]
    pub(crate) page_size: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) probe: Option<Probe>,
    #[serde(default)]
    pub(crate) tools: Versions,
    #[serde(default)]
    pub(crate) seconds: f64,
    /// Why the cell did not run, or not to its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<Error>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) problems: Vec<Problem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) differences: Vec<Difference>,
    pub(crate) tests: Vec<TestResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Pass,
    Fail,
    /// The process ended before the test did.
    Crash,
    Timeout,
    Skip,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TestResult {
    pub(crate) binary: String,
    pub(crate) name: String,
    pub(crate) outcome: Outcome,
    /// It failed among other tests, and passed alone.
    #[serde(default, skip_serializing_if = "is_false")]
    pub(crate) unstable: bool,
    /// A failure that the snapshot holds.
    #[serde(default, skip_serializing_if = "is_false")]
    pub(crate) expected: bool,
    /// A skip that never started: the test is ignored or disabled.
    #[serde(default, skip_serializing_if = "is_false")]
    pub(crate) ignored: bool,
    /// One line on why it skipped, crashed or timed out, or why its failure is expected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) facts: BTreeMap<String, String>,
    /// What a test that did not pass printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) output: Option<String>,
    /// The command that runs a test that did not pass again, in its cell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rerun: Option<String>,
    /// The name in snapshots, where it differs: a doctest's has no line number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) snapshot_name: Option<String>,
}

fn is_false(value: &bool) -> bool {
    !value
}

/// Something wrong that is no one test's doing, such as a death that no single test reproduces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Problem {
    pub(crate) binary: String,
    pub(crate) text: String,
    pub(crate) output: String,
}

/// One way in which a cell differs from its snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub(crate) binary: String,
    /// Empty when it is about a whole package.
    pub(crate) name: String,
    pub(crate) text: String,
    /// False for what is only mentioned, such as a new test that passes.
    pub(crate) fails: bool,
}

/// What a run comes to, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Green,
    Failed,
    DidNotRun,
    DidNotBuild,
    Misused,
    Interrupted,
}

impl From<Kind> for Verdict {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Usage => Verdict::Misused,
            Kind::Build => Verdict::DidNotBuild,
            Kind::Unavailable => Verdict::DidNotRun,
            Kind::Interrupted => Verdict::Interrupted,
        }
    }
}

impl Outcome {
    pub(crate) const ALL: [Outcome; 5] =
        [Outcome::Pass, Outcome::Fail, Outcome::Crash, Outcome::Timeout, Outcome::Skip];

    pub(crate) fn is_failure(self) -> bool {
        !matches!(self, Outcome::Pass | Outcome::Skip)
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Outcome::Pass => "pass",
            Outcome::Fail => "fail",
            Outcome::Crash => "crash",
            Outcome::Timeout => "timeout",
            Outcome::Skip => "skip",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

impl TestResult {
    pub(crate) fn new(binary: &str, name: &str, outcome: Outcome) -> Self {
        TestResult {
            binary: binary.to_owned(),
            name: name.to_owned(),
            outcome,
            unstable: false,
            expected: false,
            ignored: false,
            reason: None,
            facts: BTreeMap::new(),
            output: None,
            rerun: None,
            snapshot_name: None,
        }
    }

    pub(crate) fn package(&self) -> &str {
        package_of(&self.binary)
    }

    /// Whether it makes the run fail.
    pub(crate) fn is_unexpected(&self) -> bool {
        self.unstable || self.outcome.is_failure() && !self.expected
    }
}

/// The package that a binary's id starts with.
pub(crate) fn package_of(binary: &str) -> &str {
    binary.split_once("::").map_or(binary, |(package, _)| package)
}

impl CellResult {
    /// A result with nothing in it yet.
    pub(crate) fn new(cell: &Cell<'_>) -> Self {
        CellResult {
            target: cell.target.name.clone(),
            mode: cell.mode,
            cpu: cell.cpu.name.clone(),
            image: cell.image.map(|image| image.name.clone()),
            page_size: None,
            probe: None,
            tools: Versions::new(),
            seconds: 0.0,
            error: None,
            problems: Vec::new(),
            differences: Vec::new(),
            tests: Vec::new(),
        }
    }

    /// The cell's name within its target.
    pub(crate) fn label(&self) -> String {
        cell_label(self.mode, self.image.as_deref(), &self.cpu)
    }

    /// The target and the label.
    pub(crate) fn title(&self) -> String {
        format!("{} {}", self.target, self.label())
    }

    pub(crate) fn ran_a_test(&self) -> bool {
        self.tests.iter().any(|test| !test.ignored)
    }

    pub(crate) fn verdict(&self) -> Verdict {
        let failed = self.tests.iter().any(TestResult::is_unexpected)
            || !self.problems.is_empty()
            || self.differences.iter().any(|difference| difference.fails);
        match &self.error {
            Some(error) => error.kind.into(),
            None if failed => Verdict::Failed,
            None => Verdict::Green,
        }
    }
}

impl Results {
    pub(crate) fn new() -> Self {
        Results { schema: SCHEMA, everyarch: env!("CARGO_PKG_VERSION").into(), ..Results::default() }
    }

    /// Whether no test ran at all. A shard may be left with nothing to do; the merge of all is then judged.
    pub(crate) fn is_empty_run(&self) -> bool {
        !self.cells.iter().any(CellResult::ran_a_test)
            && !(self.shard.is_some() && (self.filtered || self.cells.is_empty()))
    }

    pub(crate) fn verdict(&self) -> Verdict {
        let empty = if self.is_empty_run() { Verdict::DidNotRun } else { Verdict::Green };
        self.cells.iter().map(CellResult::verdict).fold(empty, Verdict::max)
    }

    pub(crate) fn read(path: &Utf8Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            schema: u32,
        }
        let read = || {
            let bytes = std::fs::read(path).at("read", path)?;
            let unreadable = || format!("{path} is not a result file of everyarch");
            match serde_json::from_slice::<Versioned>(&bytes).context(unreadable)?.schema {
                SCHEMA => serde_json::from_slice(&bytes).context(unreadable),
                other => Err(Error::usage(format!("{path} has schema {other}, which needs a newer everyarch"))),
            }
        };
        read().map_err(|error| error.into_kind(Kind::Usage))
    }

    pub(crate) fn write(&self, path: &Utf8Path) -> Result<()> {
        files::write(path, serde_json::to_string(self).at("write", path)? + "\n")
    }
}
