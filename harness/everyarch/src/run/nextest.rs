//! Lets nextest run a cell's tests, and folds its JUnit report into our results.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::Source;
use super::batches::{Findings, shorten};
use super::cell::{CellRun, DEFAULT_TIMEOUT};
use crate::error::{Context, Error, Kind, Result};
use crate::framework::records::{self, Records};
use crate::machine::Launch;
use crate::results::{Outcome, Problem, TestResult};
use crate::util::{digest, files, lock, process};

/// Names the folder in which each test gets a side file for its facts and skips.
const RECORDS_FOLDER: &str = "EVERYARCH_RECORDS_FOLDER";
/// nextest's exit code for a run in which tests failed.
const TESTS_FAILED: i32 = 100;

#[derive(Clone)]
pub(crate) struct Nextest {
    pub(crate) profile: Option<String>,
    pub(crate) filtersets: Vec<String>,
    /// The words after `--`.
    pub(crate) filter_words: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Listing {
    rust_suites: BTreeMap<String, Suite>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Suite {
    binary_path: PathBuf,
    testcases: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Case {
    filter_match: BTreeMap<String, String>,
}

fn records_file(folder: &Path, program: &Path, test: &str) -> PathBuf {
    folder.join(digest((program.as_os_str(), test)))
}

/// The runner's side: gives a test that nextest starts its own, empty side file.
pub(crate) fn note_records_file(launch: &mut Launch) {
    let test = launch.args.iter().skip_while(|word| *word != "--exact").nth(1).and_then(|test| test.to_str());
    if let Some((folder, test)) = launch.variable(RECORDS_FOLDER).zip(test) {
        let file = records_file(folder.as_ref(), &launch.program, test);
        let _ = std::fs::remove_file(&file);
        launch.set(records::VARIABLE, file);
    }
}

impl Nextest {
    pub(super) fn run(&self, run: &CellRun<'_>, findings: &Mutex<Findings>) -> Result<()> {
        let Source::Cargo(workspace, options) = run.source else {
            return Err(Error::usage("--nextest needs a cargo project"));
        };
        let program = files::which("cargo-nextest").ok_or_else(|| {
            Error::unavailable("nextest is not installed").help("run `cargo install --locked cargo-nextest`")
        })?;
        let (session, kit) = (run.session, &run.built.kit);
        let environment = session.environment(run.cell.target, kit);
        let build_folder = options.build_folder(workspace, &environment)?;
        let variables = environment.for_cargo(&build_folder, crate::util::role::Role::Runner)?;
        let work = session.store.scratch("nextest")?;
        let config = self.write_config(workspace.root(), &work, run)?;
        let folders = [&run.built.build.folders[..], std::slice::from_ref(&work)].concat();
        let (listing, ran) = session.with_cell(run.cell, kit, &folders, |attach, _| {
            let nextest = |words: &[&str]| {
                let mut command = Command::new(&program);
                command.arg("nextest").args(words).args([
                    "--config-file",
                    config.as_str(),
                    "--profile",
                    self.profile(),
                ]);
                command.args(["--manifest-path", workspace.manifest.as_str(), "--target", &run.cell.target.triple]);
                command.args(["--target-dir", build_folder.as_str()]);
                command.args(options.all_words().iter().map(|word| word.replacen("--profile=", "--cargo-profile=", 1)));
                command
                    .args(self.filtersets.iter().map(|set| format!("--filterset={set}")))
                    .arg("--")
                    .args(&self.filter_words);
                command.current_dir(workspace.folder()).envs(&variables).env(RECORDS_FOLDER, &work);
                attach(
                    command.env("CARGO", session.rustc.program("cargo")).env("INSTA_WORKSPACE_ROOT", workspace.root()),
                );
                let output = process::capture(&mut command, || {})?;
                if matches!(output.status.code(), Some(0 | TESTS_FAILED)) {
                    Ok(output)
                } else {
                    Err(process::failed(&command, &output))
                }
            };
            Ok((nextest(&["list", "--message-format=json"])?, nextest(&["run", "--no-fail-fast", "--no-tests=pass"])?))
        })?;
        let listing =
            serde_json::from_slice(&listing.stdout).context(|| "cannot read nextest's list of tests".into())?;
        let tests = fold(&listing, run, &work)?;
        let mut findings = lock(findings);
        if !ran.status.success() && !tests.iter().any(TestResult::is_unexpected) {
            let (text, output) =
                ("nextest failed the run, but no test".into(), shorten(&String::from_utf8_lossy(&ran.stderr)));
            findings.problems.push(Problem { binary: "nextest".into(), text, output });
        }
        findings.tests.extend(tests);
        Ok(())
    }

    fn profile(&self) -> &str {
        self.profile.as_deref().unwrap_or("default")
    }

    /// The project's configuration, with our JUnit file and, unless it has one, our time-out.
    fn write_config(&self, root: &Utf8Path, work: &Utf8Path, run: &CellRun<'_>) -> Result<Utf8PathBuf> {
        let own = root.join(".config/nextest.toml");
        let text = if own.exists() { std::fs::read_to_string(&own).at("read", &own)? } else { String::new() };
        let mut config: toml::Table =
            toml::from_str(&text).at("read", &own).map_err(|error| error.into_kind(Kind::Usage))?;
        let profile_of = |name: &str| config.get("profile").and_then(|profiles| profiles.get(name));
        if self.profile() != "default" && profile_of(self.profile()).is_none() {
            return Err(Error::usage(format!("{own} has no profile `{}`", self.profile())));
        }
        let has_timeout = ["default", self.profile()]
            .iter()
            .any(|name| profile_of(name).is_some_and(|p| p.get("slow-timeout").is_some()));
        let fallback = (!has_timeout).then(|| run.session.project.timeout.map_or(DEFAULT_TIMEOUT, |seconds| seconds.0));
        let junit = work.join("junit.xml").into_string();
        let mut ours = toml::toml! { junit = { path = junit, store-failure-output = true } };
        if let Some(timeout) = run.settings.timeout.map(|seconds| seconds.0).or(fallback) {
            let period = format!("{}ms", timeout.as_millis());
            ours.extend(toml::toml! { slow-timeout = { period = period, terminate-after = 1 } });
        }
        let profile = ["profile", self.profile()].into_iter().try_fold(&mut config, |table, key| {
            table.entry(key).or_insert_with(|| toml::Table::new().into()).as_table_mut()
        });
        profile.ok_or_else(|| Error::usage(format!("{own}: a profile must be a table")))?.extend(ours);
        let path = work.join("nextest.toml");
        files::write(&path, config.to_string()).map(|()| path)
    }
}

/// A result for each test that nextest listed and its filters took.
fn fold(listing: &Listing, run: &CellRun<'_>, work: &Utf8Path) -> Result<Vec<TestResult>> {
    let path = work.join("junit.xml");
    let text = std::fs::read_to_string(&path).at("read nextest's report", &path)?;
    let report = roxmltree::Document::parse(&text).at("read nextest's report", &path)?;
    let cases = report.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases: HashMap<_, _> =
        cases.filter_map(|case| Some(((case.attribute("classname")?, case.attribute("name")?), case))).collect();
    let mut results = Vec::new();
    for (id, suite) in &listing.rust_suites {
        let is_it =
            |binary: &&crate::build::Binary| binary.launch().is_some_and(|launch| launch.program == suite.binary_path);
        let binary = run.built.build.binaries.iter().find(is_it).map_or(id, |binary| &binary.id);
        for (name, case) in &suite.testcases {
            let mut result = TestResult::new(binary, name, Outcome::Pass);
            match (case.filter_match.get("reason").map(String::as_str), cases.get(&(&**id, &**name))) {
                (Some("ignored"), _) if run.settings.filter.takes(name) && !run.settings.filter.only_ignored() => {
                    (result.outcome, result.ignored, result.reason) = (Outcome::Skip, true, Some("ignored".into()));
                }
                (Some(_), _) => continue,
                (None, None) => return Err(Error::unavailable(format!("nextest's report lacks {id} {name}"))),
                (None, Some(case)) => read_case(*case, &mut result),
            }
            let mut records = Records::default();
            records.feed(&std::fs::read(records_file(work.as_ref(), &suite.binary_path, name)).unwrap_or_default());
            let notes = records.merged();
            if result.outcome == Outcome::Pass && notes.skip.is_some() {
                (result.outcome, result.reason) = (Outcome::Skip, notes.skip);
            }
            results.push(TestResult { facts: notes.facts, ..result });
        }
    }
    Ok(results)
}

fn read_case(case: roxmltree::Node<'_, '_>, result: &mut TestResult) {
    let child = |names: &[&str]| case.children().find(|child| names.contains(&child.tag_name().name()));
    let Some(failure) = child(&["failure", "error"]) else {
        result.reason = child(&["flakyFailure", "flakyError"]).map(|_| "passed on one of nextest's retries".into());
        return;
    };
    let kind = failure.attribute("type").unwrap_or_default();
    result.outcome = match kind {
        _ if kind.contains("timeout") => Outcome::Timeout,
        _ if kind.contains("abort") || kind.contains("execution") => Outcome::Crash,
        _ => Outcome::Fail,
    };
    result.reason = (result.outcome != Outcome::Fail).then(|| failure.attribute("message").unwrap_or(kind).to_owned());
    let streams =
        ["system-out", "system-err"].map(|name| child(&[name]).and_then(|node| node.text()).unwrap_or_default());
    result.output = Some(shorten(&streams.concat()));
}
