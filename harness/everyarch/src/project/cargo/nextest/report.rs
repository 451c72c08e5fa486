//! Reads nextest's list and its JUnit report.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use camino::Utf8Path;
use roxmltree::Node;
use serde::Deserialize;

use super::Harness;
use super::runner::Traces;
use crate::framework::libtest::{own_words, parse_log};
use crate::framework::own_harness::Evidence;
use crate::framework::records::Records;
use crate::model::error::{Context, Error, Result};
use crate::model::{self, Event, Ignored, Outcome, Place, Purpose, TestId, Verdict};
use crate::os::capture::shorten;
use crate::os::files;
use crate::project::{Binary, Delegation};

pub(super) const FILE: &str = "junit.xml";

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Listing {
    rust_suites: BTreeMap<String, Suite>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Suite {
    binary_path: PathBuf,
    /// `listed`, unless a filterset left the whole binary out.
    status: String,
    testcases: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Case {
    filter_match: BTreeMap<String, String>,
}

/// Tells of each test that nextest listed. Gives whether nextest itself failed any.
pub(super) fn tell(
    listing: &Listing,
    binaries: &[(&Harness, &Binary)],
    work: &Utf8Path,
    delegation: &Delegation<'_>,
) -> Result<bool> {
    // On a full disk, a test fails for want of room for its side files.
    files::write(work.join("room"), [0; 4096])?;
    let (path, Delegation { log, selection, .. }) = (work.join(FILE), delegation);
    let text = std::fs::read_to_string(&path).at("read nextest's report", &path)?;
    let report = roxmltree::Document::parse(&text).at("read nextest's report", &path)?;
    let cases = report.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases: HashMap<_, _> =
        cases.filter_map(|case| Some(((case.attribute("classname")?, case.attribute("name")?), case))).collect();
    for (id, suite) in &listing.rust_suites {
        let Some((harness, binary)) = binaries.iter().find(|(harness, _)| harness.program == suite.binary_path) else {
            return Err(Error::unavailable(format!("nextest ran {id}, which cargo did not build for us")));
        };
        let place = if harness.on_host { Place::Host } else { Place::Cell };
        let mut listed = model::Listing { partial: suite.status != "listed", ..model::Listing::default() };
        for (name, case) in &suite.testcases {
            let test = TestId::first(name);
            match case.filter_match.get("reason").map(String::as_str) {
                Some("ignored") if selection.takes(name) && selection.ignored() == Ignored::Skipped => {
                    log.tell_verdict(&binary.id, &test, Purpose::Settled, Verdict::ignored("ignored"), Place::Cell);
                }
                Some(_) => {
                    listed.passed_over.push(test);
                    continue;
                }
                // The judge will miss a test that the report lacks.
                None if !cases.contains_key(&(id, name)) => {}
                None => {
                    let (case, traces) = (cases[&(&**id, &**name)], Traces::of(work.as_ref(), &harness.program, name));
                    let earlier = child(case, &["flakyFailure", "flakyError"]);
                    if let Some(earlier) = earlier {
                        log.tell_verdict(&binary.id, &test, Purpose::Alone, failure(earlier, earlier, &test), place);
                    }
                    let purpose = if earlier.is_some() { Purpose::Retry } else { Purpose::Alone };
                    match last_verdict(case, &test, harness, &traces) {
                        Ok(mut verdict) => {
                            let seconds = case.attribute("time").and_then(|seconds| seconds.parse().ok());
                            verdict.took =
                                seconds.and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok());
                            if selection.shows_output() {
                                crate::os::console::echo(&printed(case));
                            }
                            let has_failed = verdict.outcome.is_failure();
                            let attempt = log.tell_verdict(&binary.id, &test, purpose, verdict, place);
                            if let Some(checker) = delegation.checker.filter(|_| !harness.on_host) {
                                let seen = checker.observe(&traces.ticket, true, has_failed)?;
                                log.tell(Event::Observed(attempt, seen.less(harness.is_libtest.into()).into()));
                            }
                            let mut records = Records::default();
                            records.feed(&std::fs::read(&traces.records).unwrap_or_default());
                            for (_, note) in records.notes {
                                log.tell(Event::Noted(attempt, None, note));
                            }
                        }
                        Err(error) => log.tell(Event::Broke(error.about(&binary.id))),
                    }
                }
            }
            listed.chosen.push(test);
        }
        log.tell(Event::Listed(binary.id.clone(), listed));
    }
    Ok(cases.values().any(|case| child(*case, &["failure", "error"]).is_some()))
}

fn child<'a, 'x>(node: Node<'a, 'x>, names: &[&str]) -> Option<Node<'a, 'x>> {
    node.children().find(|child| names.contains(&child.tag_name().name()))
}

/// Both streams of a try.
fn printed(node: Node<'_, '_>) -> String {
    ["system-out", "system-err"]
        .map(|name| child(node, &[name]).and_then(|node| node.text()).unwrap_or_default())
        .concat()
}

/// The verdict that the element `failure` stands for. `holder` has its output.
fn failure(failure: Node<'_, '_>, holder: Node<'_, '_>, test: &TestId) -> Verdict {
    let kind = failure.attribute("type").unwrap_or_default();
    let outcome = match kind {
        _ if kind.contains("timeout") => Outcome::Timeout,
        _ if kind.contains("abort") || kind.contains("execution") => Outcome::Crash,
        _ => Outcome::Fail,
    };
    let reason = (outcome != Outcome::Fail).then(|| failure.attribute("message").unwrap_or(kind).to_owned());
    Verdict { reason, output: Some(shorten(&own_words(&printed(holder), test.name()))), ..Verdict::of(outcome) }
}

/// nextest's verdict on a test's last try, unless the test's own traces show that it did not come to its end.
fn last_verdict(case: Node<'_, '_>, test: &TestId, harness: &Harness, traces: &Traces) -> Result<Verdict> {
    let read = |path| std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if let Some(fault) = read(&traces.fault) {
        return Err(Error::unavailable(fault));
    }
    let logged = read(&traces.verdicts).map(|log| parse_log(&log, &[test.name()]).remove(test.name()));
    let failed = child(case, &["failure", "error"]).map(|found| failure(found, case, test));
    let died = |reason: String, output| Verdict { output, ..Verdict::because(Outcome::Crash, reason) };
    Ok(match (failed, read(&traces.loss)) {
        (Some(failed), Some(cause)) => died(format!("the process was lost with its guest: {cause}"), failed.output),
        (Some(failed), None) if failed.outcome == Outcome::Fail && logged == Some(None) => {
            died("the process exited before the test ended".into(), failed.output)
        }
        (Some(failed), None) => failed,
        (None, _) if harness.is_libtest => logged
            .flatten()
            .unwrap_or_else(|| died("the process exited with code 0 before the test ended".into(), None)),
        (None, _) => Evidence::in_output(&printed(case)).verdict(test)?,
    })
}
