//! Reads `Test.xml`, the report that CTest writes for a dashboard. Its JUnit file does not say how a test ended.

use std::time::Duration;

use camino::Utf8Path;
use roxmltree::Node;
use rustix::process::Signal;

use crate::model::error::{Context, Result};
use crate::model::{Exit, Outcome, Verdict};
use crate::project::driven::End;

/// What CTest calls a death by each of these. It names most other signals as C does.
const DEATHS: [(&str, Signal); 8] = [
    ("SEGFAULT", Signal::SEGV),
    ("ILLEGAL", Signal::ILL),
    ("NUMERICAL", Signal::FPE),
    ("INTERRUPT", Signal::INT),
    ("Bus error", Signal::BUS),
    ("Subprocess aborted", Signal::ABORT),
    ("Subprocess killed", Signal::KILL),
    ("Subprocess terminated", Signal::TERM),
];

/// CTest's word on one test.
pub(super) struct Record {
    pub(super) name: String,
    /// What our launcher knows it by. A test that was not started has none.
    pub(super) id: Option<String>,
    /// `passed`, `failed` or `notrun`.
    status: String,
    completion: String,
    /// In words, such as `Timeout`.
    exit: String,
    code: i32,
    reason: String,
    pub(super) took: Duration,
    pub(super) output: String,
}

/// The records of the run that CTest made in `work`.
pub(super) fn read(work: &Utf8Path) -> Result<Vec<Record>> {
    let tag = work.join("Testing/TAG");
    let tag = std::fs::read_to_string(&tag).at("read CTest's report", &tag)?;
    let path = work.join("Testing").join(tag.lines().next().unwrap_or_default()).join("Test.xml");
    let text = std::fs::read_to_string(&path).at("read CTest's report", &path)?;
    let report = roxmltree::Document::parse(&text).at("read CTest's report", &path)?;
    Ok(report
        .descendants()
        .filter(|node| node.has_tag_name("Test") && node.has_attribute("Status"))
        .map(record)
        .collect())
}

fn text_in(node: Option<Node<'_, '_>>, tag: &str) -> String {
    let found = node.and_then(|node| node.descendants().find(|inner| inner.has_tag_name(tag)));
    found.and_then(|found| found.text()).unwrap_or_default().to_owned()
}

fn record(test: Node<'_, '_>) -> Record {
    // A test may print measurements of its own, which come after CTest's.
    let measured = |name| text_in(test.descendants().find(|node| node.attribute("name") == Some(name)), "Value");
    let command = text_in(Some(test), "FullCommandLine");
    let after_launcher = command.split_once(&format!("{} \"", crate::os::role::Role::Test.name()));
    Record {
        name: text_in(Some(test), "Name"),
        id: after_launcher.and_then(|(_, rest)| Some(rest.split_once('"')?.0.to_owned())),
        status: test.attribute("Status").unwrap_or_default().to_owned(),
        completion: measured("Completion Status"),
        exit: measured("Exit Code"),
        code: measured("Exit Value").parse().unwrap_or_default(),
        took: Duration::try_from_secs_f64(measured("Execution Time").parse().unwrap_or_default()).unwrap_or_default(),
        reason: measured("Fail Reason"),
        output: text_in(test.descendants().find(|node| node.has_tag_name("Measurement")), "Value"),
    }
}

impl Record {
    /// `limit` is the time that the test had.
    pub(super) fn end(&self, limit: Duration) -> End {
        let named = |number: &i32| signal_hook::low_level::signal_name(*number) == Some(&self.exit);
        let signal = DEATHS.iter().find(|(word, _)| *word == self.exit).map(|(_, signal)| signal.as_raw());
        match (&*self.status, &*self.exit) {
            ("passed", _) => End::passed(),
            ("notrun", _) if self.completion == "Disabled" => End::NotRun(Verdict::ignored("ignored")),
            ("notrun", _) if self.completion.starts_with("SKIP_") => {
                End::skipped("the test's properties say that it skipped")
            }
            ("notrun", _) => {
                End::NotRun(Verdict::because(Outcome::Fail, format!("CTest did not run it: {}", self.completion)))
            }
            (_, "Timeout") => End::Overran(limit),
            (_, "Failed" | "") if !self.reason.is_empty() => End::failed(self.code, self.reason.trim_end()),
            (_, "Failed" | "") if self.code == 0 => End::failed(0, "it succeeded, and should have failed"),
            (_, "Failed" | "") => End::failed(self.code, format!("the process {}", Exit::Code(self.code))),
            _ => match signal.or_else(|| (1..32).find(named)) {
                Some(signal) => End::Killed(signal),
                None => {
                    End::Judged(Verdict::because(Outcome::Crash, format!("CTest says: {}", self.exit)), Exit::Code(0))
                }
            },
        }
    }
}
