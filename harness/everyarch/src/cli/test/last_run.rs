//! `--failed`: what failed in the last run that was started in this folder, and how that run was asked for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Args;
use crate::model::error::{Error, Result};
use crate::model::{BuildSpec, CellId, Narrowing, Plan, Selection, TestId, digest};
use crate::os::files;
use crate::schema::{CellResult, Results, Status};
use crate::store;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct LastRun {
    pub(super) targets: Vec<String>,
    /// The options that pick cells.
    choice: Vec<String>,
    /// The other options that may change what is built or how it runs.
    options: Vec<String>,
    /// The option that has ignored tests run, if it was given.
    ignored: Option<String>,
    test_threads: Option<NonZeroUsize>,
    /// By the cell's name in reports: its tests that failed, or none if it failed as a whole.
    failed: BTreeMap<String, Option<Narrowing>>,
}

/// It is in the cache, so that it is found without the options that name the project.
fn path() -> Result<Utf8PathBuf> {
    Ok(store::folder()?.join("last-runs").join(digest(files::absolute(".")?)))
}

/// The tests to run again in a cell that is not green.
fn failures(cell: &CellResult) -> Option<Narrowing> {
    let mut binaries = BTreeMap::<String, Option<Vec<String>>>::new();
    let is_own_binary = |name: &str| cell.tests.iter().any(|test| test.binary == name);
    let differs = |binary: &str, name: &str| {
        cell.differences.iter().any(|found| found.fails && found.binary == binary && found.name == name)
    };
    let has_vanished = cell.differences.iter().any(|found| found.fails && found.text.starts_with("vanished"));
    if cell.error.is_some()
        || cell.stopped_early
        || has_vanished
        || cell.problems.iter().any(|problem| !is_own_binary(&problem.binary))
    {
        return None;
    }
    binaries.extend(cell.problems.iter().map(|problem| (problem.binary.clone(), None)));
    for test in cell.tests.iter().filter(|test| test.is_unexpected() || differs(&test.binary, &test.name)) {
        let names = binaries.entry(test.binary.clone()).or_insert(Some(Vec::new()));
        // One that passed alone needs its neighbours, and an edit changes a doctest's name.
        if test.unstable || test.snapshot_name.is_some() {
            *names = None;
        }
        names.iter_mut().for_each(|names| names.push(TestId::name_in(&test.name).to_owned()));
    }
    Some(Narrowing(binaries))
}

impl LastRun {
    /// The record of a run that has yet to fail. With `has_set`, its plan's features are those of one set of several.
    pub(super) fn of(args: &Args, plan: &Plan, has_set: bool) -> Self {
        let BuildSpec { scope, flavour, manner, runner, local, .. } = &plan.build;
        let mut options = [scope, flavour, manner, runner, local].map(Vec::as_slice).concat();
        let is_of_set = |word: &str| has_set && (word == "--no-default-features" || word.starts_with("--features="));
        options.retain(|word| !is_of_set(word) && word != "--fail-fast");
        options.extend(args.project.cargo.feature_set.iter().map(|set| format!("--feature-set={set}")));
        let ignored = plan.selection.ignored().flag().map(String::from);
        LastRun {
            targets: args.targets.clone(),
            choice: args.cells.choice.words(),
            options,
            ignored,
            test_threads: plan.selection.test_threads,
            ..LastRun::default()
        }
    }

    /// The command line `arguments`, which gave `args`, with this run's options before its own.
    pub(super) fn complete(&self, args: &Args, arguments: &[OsString]) -> Result<Args> {
        let choice = self.choice.iter().filter(|_| args.cells.choice.picks_nothing());
        let is_given = |word: &&String| arguments.iter().any(|given| given == word.as_str());
        let mut words = arguments.to_vec();
        let start = words.iter().skip(1).position(|word| word == "test").map_or(words.len(), |at| at + 2);
        words.splice(start..start, choice.chain(&self.options).filter(|word| !is_given(word)).map(OsString::from));
        let mut completed = crate::cli::parse_test(&words)?;
        if let Ok(given) = Selection::from_words(&completed.filter) {
            let ignored = self.ignored.clone().filter(|_| given.ignored().flag().is_none());
            let threads = self.test_threads.filter(|_| given.test_threads.is_none());
            completed
                .filter
                .splice(0..0, ignored.into_iter().chain(threads.map(|count| format!("--test-threads={count}"))));
        }
        Ok(completed)
    }

    pub(super) fn read() -> Result<Self> {
        files::read_json(path()?)
            .map_err(|_| Error::usage("no run of `test` in this folder is on record").help("leave out --failed"))
    }

    /// What is to run in the cell that reports call `name`: nothing, or what [`LastRun::failed`] says.
    pub(super) fn failed_in(&self, name: &CellId) -> Option<Option<Narrowing>> {
        self.failed.get(&name.to_string()).cloned()
    }

    pub(super) fn is_green(&self) -> bool {
        self.failed.is_empty()
    }

    /// Takes in `results`, and keeps the record. A cell in which only some of its failures ran keeps them all.
    pub(super) fn save_with(mut self, results: &Results, planned: &[CellId], is_partial: bool) -> Result<()> {
        for cell in &results.cells {
            let name = cell.id().to_string();
            if self.failed.contains_key(&name)
                && (is_partial || cell.stopped_early || cell.status() == Status::Interrupted)
            {
                continue;
            }
            self.failed.remove(&name);
            self.failed.extend((cell.status() != Status::Green || cell.stopped_early).then(|| (name, failures(cell))));
        }
        // What --fail-fast kept from running has not been seen to pass.
        for name in planned.iter().filter(|name| results.cells.iter().all(|cell| cell.id() != **name)) {
            self.failed.entry(name.to_string()).or_default();
        }
        files::write_json(path()?, &self)
    }
}
