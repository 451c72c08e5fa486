//! Runs one target's binaries in one cell.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use rayon::ThreadPool;
use serde::{Deserialize, Serialize};

use super::attempt::Starter;
use super::batches::{Batches, Findings};
use super::illegal::IllegalInstructions;
use super::{Session, Settings};
use crate::build::{Binary, Build, elf};
use crate::catalog::Cell;
use crate::error::{Error, Result};
use crate::framework::{self, Framework};
use crate::machine::{self, Local, Machine, Probe};
use crate::results::{CellResult, Outcome};
use crate::store::Kit;
use crate::util::console::{self, Meter};
use crate::util::{digest, files, interrupt, quote_all};

pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// A target that is ready to run.
pub(crate) struct Built {
    pub(crate) kit: Kit,
    pub(crate) build: Build,
}

pub(super) struct CellRun<'a> {
    pub(super) session: &'a Session,
    pub(super) settings: &'a Settings,
    pub(super) source: &'a super::Source,
    pub(super) cell: &'a Cell<'a>,
    pub(super) built: &'a Built,
}

/// A binary's list, which also says that the binary passed its check.
#[derive(Serialize, Deserialize)]
struct KeptList {
    key: String,
    tests: Vec<String>,
}

impl CellRun<'_> {
    /// Runs the binaries for which `wanted` holds, on the threads of `pool`.
    pub(super) fn run(&self, pool: &ThreadPool, wanted: &(dyn Fn(&Binary) -> bool + Sync)) -> CellResult {
        let started = Instant::now();
        let mut result = CellResult { tools: self.built.kit.versions.clone(), ..CellResult::new(self.cell) };
        let findings = Mutex::default();
        let outcome = match &self.settings.nextest {
            None => self.run_binaries(pool, wanted, &mut result, &findings),
            // nextest runs no doctests, so those stay ours.
            Some(nextest) => self
                .run_binaries(pool, &|binary| binary.launch().is_none() && wanted(binary), &mut result, &findings)
                .and_then(|()| nextest.run(self, &findings)),
        };
        result.error = outcome.err();
        let Findings { tests, problems } = findings.into_inner().unwrap_or_default();
        (result.tests, result.problems) = (tests, problems);
        self.finish(&mut result);
        result.seconds = started.elapsed().as_secs_f64();
        result
    }

    /// Puts the tests in order, gives failures their rerun command, and refuses a cell that ran nothing.
    pub(super) fn finish(&self, result: &mut CellResult) {
        result.tests.sort_by(|a, b| (&a.binary, &a.name).cmp(&(&b.binary, &b.name)));
        result.problems.sort_by(|a, b| a.binary.cmp(&b.binary));
        for test in result.tests.iter_mut().filter(|test| test.is_unexpected()) {
            let binary = self.built.build.binaries.iter().find(|binary| binary.id == test.binary);
            let (start, options) = (&self.settings.rerun_start, &self.settings.rerun_options);
            let mut words =
                [&self.cell.arguments()[..], options, binary.map_or(&[][..], |binary| &binary.selector)].concat();
            // An unstable test fails only in company.
            if !test.unstable {
                words.push("--".into());
                words.extend(self.settings.filter.ignored_flag().map(String::from));
                words.extend(["--exact".into(), test.name.clone()]);
            }
            test.rerun = Some(format!("{start} {}", quote_all(words)));
        }
        if result.error.is_none() && !result.ran_a_test() && !self.settings.is_filtered() {
            result.error = Some(Error::unavailable("no test ran"));
        }
    }

    fn run_binaries(
        &self,
        pool: &ThreadPool,
        wanted: &(dyn Fn(&Binary) -> bool + Sync),
        result: &mut CellResult,
        findings: &Mutex<Findings>,
    ) -> Result<()> {
        interrupt::check()?;
        let (store, Built { kit, build }) = (&self.session.store, self.built);
        let progress = console::bar("Running", self.cell.to_string(), Meter::Items(build.binaries.len() as u64));
        let machine = machine::open(store, self.cell, kit, &self.session.guest_with(&build.folders))?;
        result.tools.extend(machine.versions());
        let probe = Probe::of(store, self.cell, &*machine)?;
        result.tools.entry("libc".into()).or_insert_with(|| probe.libc_version.clone());
        (result.page_size, result.probe) = (Some(probe.page_size), Some(probe));

        let host = build.binaries.iter().any(|binary| binary.on_host).then(|| Local::native(store, kit)).transpose()?;
        // One binary that cannot start does not keep the others from running.
        let mut outcomes: Vec<_> = build.binaries.iter().map(|_| Ok(())).collect();
        pool.in_place_scope_fifo(|scope| {
            for (binary, outcome) in build.binaries.iter().zip(&mut outcomes).filter(|(binary, _)| wanted(binary)) {
                let machine: &dyn Machine = host.as_ref().filter(|_| binary.on_host).map_or(&*machine, |host| host);
                let named = |error: Error| Error { message: format!("{}: {}", binary.id, error.message), ..error };
                let progress = &progress;
                scope.spawn_fifo(move |_| {
                    *outcome = self.run_binary(binary, machine, findings, progress).map_err(named);
                    progress.inc(1);
                });
            }
        });
        interrupt::check()?;
        outcomes.into_iter().collect::<Result<()>>()?;
        // The probe's answer may be from an earlier run. A crash counts only if the machine works now.
        if crate::util::lock(findings).tests.iter().any(|test| test.outcome == Outcome::Crash) {
            Probe::ask(&*machine)?;
        }
        Ok(())
    }

    fn run_binary(
        &self,
        binary: &Binary,
        machine: &dyn Machine,
        findings: &Mutex<Findings>,
        progress: &indicatif::ProgressBar,
    ) -> Result<()> {
        let (settings, project) = (self.settings, &self.session.project);
        let timeout = settings
            .timeout
            .or(binary.settings.timeout)
            .or(project.timeout)
            .map_or(DEFAULT_TIMEOUT, |seconds| seconds.0);
        let framework = framework::of(binary, &settings.filter);
        let all = self.list(binary, &*framework, machine, timeout)?;
        let chosen: Vec<&str> = all.iter().map(String::as_str).filter(|test| settings.filter.takes(test)).collect();
        let from_environment = || binary.launch()?.variable("RUST_TEST_THREADS")?.parse().ok();
        let threads = settings.filter.test_threads.or_else(from_environment).map(usize::from);
        let batches = Batches {
            binary: &binary.id,
            starter: Starter { machine, framework: &*framework, threads, timeout },
            illegal: IllegalInstructions { kit: &self.built.kit, cpu: &self.cell.cpu.name },
            isolate: settings.isolate || binary.settings.isolate || project.isolate,
            findings,
            progress,
        };
        let outcome = batches.run(&chosen, chosen.len() == all.len());
        if binary.id.ends_with("::doc") {
            let mut names = doctest_names(&all);
            let mut findings = crate::util::lock(findings);
            for test in findings.tests.iter_mut().filter(|test| test.binary == binary.id) {
                test.snapshot_name = names.remove(&*test.name);
            }
        }
        outcome
    }

    /// Checks a binary and lists its tests, unless both were done for the same file before.
    pub(super) fn list(
        &self,
        binary: &Binary,
        framework: &dyn Framework,
        machine: &dyn Machine,
        timeout: Duration,
    ) -> Result<Vec<String>> {
        let Built { kit, build } = self.built;
        let list = || {
            if let Some(launch) = binary.launch().filter(|_| !binary.on_host) {
                elf::check(launch, self.cell.target, kit)?;
            }
            let limit = if framework.has_fixed_list() { timeout.max(DEFAULT_TIMEOUT) } else { timeout };
            framework.list(&|launch| machine::ask(machine, launch, limit))
        };
        let kept = binary.launch().zip(build.lists.as_deref()).filter(|_| framework.has_fixed_list());
        let Some((launch, folder)): Option<(_, &Utf8Path)> = kept else { return list() };
        let path = folder.join(digest((launch.program.as_os_str(), self.settings.filter.ignored_flag())));
        let key = digest((files::stamp(&launch.program), kit.runtime.as_ref().map(|runtime| &runtime.prefix)));
        let before = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice::<KeptList>(&json).ok());
        if let Some(kept) = before.filter(|kept| kept.key == key) {
            return Ok(kept.tests);
        }
        let kept = KeptList { key, tests: list()? };
        files::write(path, serde_json::to_vec(&kept).expect("a list is plain data"))?;
        Ok(kept.tests)
    }
}

/// A doctest's name ends in its line, which any edit above it changes. Snapshots number an item's doctests instead.
fn doctest_names(names: &[String]) -> HashMap<&str, String> {
    let split = |name: &'_ String| -> Option<(String, u64)> {
        let (item, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
        Some((item.to_owned(), line.parse().ok()?))
    };
    let mut places: Vec<_> = names.iter().filter_map(|name| Some((split(name)?, name.as_str()))).collect();
    places.sort();
    let items = places.chunk_by(|a, b| a.0.0 == b.0.0);
    items
        .flat_map(|same| (1..).zip(same).map(|(number, ((item, _), name))| (*name, format!("{item}#{number}"))))
        .collect()
}
