//! Speaks libtest, gtest or plain exit codes, behind one trait.
//!
//! A test may print anything and may call `exit(0)` half way. So verdicts come from side files, and only programs that
//! have nothing else are judged by their exit status.

mod filter;
mod gtest;
mod libtest;
mod programs;
pub(crate) mod records;

use std::collections::HashMap;

use camino::Utf8Path;

pub(crate) use self::filter::Filter;
use crate::build::{Binary, Kind};
use crate::error::Result;
use crate::machine::{Answer, Channel, Exit, Launch};
use crate::results::Outcome;

/// The side file for verdicts is a job's first, and that for facts and skips its second.
pub(crate) const VERDICTS: Channel = Channel::Side(0);
pub(crate) const RECORDS: Channel = Channel::Side(1);

/// What a framework says of one test.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub(crate) outcome: Outcome,
    pub(crate) reason: Option<String>,
    /// It never started.
    pub(crate) ignored: bool,
    /// What the framework kept of a failure.
    pub(crate) output: Option<String>,
}

impl Verdict {
    pub(crate) fn of(outcome: Outcome) -> Self {
        Verdict { outcome, reason: None, ignored: false, output: None }
    }

    pub(crate) fn because(outcome: Outcome, reason: impl Into<String>) -> Self {
        Verdict { reason: Some(reason.into()), ..Verdict::of(outcome) }
    }

    fn ignored(reason: &str) -> Self {
        Verdict { ignored: true, ..Verdict::because(Outcome::Skip, reason) }
    }
}

/// Tests to run in one process.
pub(crate) struct Batch<'a> {
    /// In the order of the list.
    pub(crate) tests: &'a [&'a str],
    /// Whether that is the whole list, which need not be spelled out.
    pub(crate) whole: bool,
    pub(crate) threads: usize,
    pub(crate) verdict_file: &'a Utf8Path,
}

/// What became of a batch.
#[derive(Debug, Default)]
pub(crate) struct Report {
    pub(crate) verdicts: HashMap<String, Verdict>,
    /// The tests that may have been running when the process ended.
    pub(crate) in_flight: Vec<String>,
    /// Whether `in_flight` is only a hint, taken from what tests can print too.
    pub(crate) hinted: bool,
    /// Whether the exit status fits the verdicts.
    pub(crate) ended_well: bool,
}

/// Follows one process.
pub(crate) trait Reader {
    /// Takes more output, and says whether a test has ended since the last call.
    fn feed(&mut self, channel: Channel, bytes: &[u8]) -> bool;

    /// `output` is what was kept of both streams.
    fn finish(self: Box<Self>, exit: &Exit, output: &str) -> Result<Report>;
}

/// Runs a short job in the cell.
pub(crate) type Ask<'a> = &'a dyn Fn(Launch) -> Result<Answer>;

pub(crate) trait Framework: Sync {
    /// The names of all tests, in the order in which they run.
    fn list(&self, ask: Ask<'_>) -> Result<Vec<String>>;

    /// Whether the list depends on the file alone, so that it can be kept.
    fn has_fixed_list(&self) -> bool {
        false
    }

    /// The verdict of a test that needs no run.
    fn settled(&self, _test: &str) -> Option<Verdict> {
        None
    }

    /// Whether one process can run several tests.
    fn can_batch(&self) -> bool;

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>);
}

pub(crate) fn of<'a>(binary: &'a Binary, filter: &'a Filter) -> Box<dyn Framework + 'a> {
    match &binary.kind {
        Kind::Libtest(launch) => Box::new(libtest::Libtest { launch, filter }),
        Kind::OwnHarness(launch, name) => Box::new(programs::OwnHarness::new(launch, name, filter)),
        Kind::Gtest(launch, patterns) => Box::new(gtest::Gtest { launch, patterns: patterns.as_deref(), filter }),
        Kind::Programs(programs) => Box::new(programs::Programs::new(programs, filter)),
    }
}

/// Gathers bytes into lines, and drops any line too long to be one of a framework's.
#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    const LONGEST: usize = 1 << 20;

    fn feed(&mut self, bytes: &[u8], mut line: impl FnMut(&str)) {
        self.0.extend_from_slice(bytes);
        let whole =
            bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| self.0.len() - bytes.len() + last + 1);
        String::from_utf8_lossy(&self.0[..whole]).split_terminator('\n').for_each(&mut line);
        self.0.drain(..if self.0.len() - whole > Self::LONGEST { self.0.len() } else { whole });
    }
}
