//! Runs one target's binaries in one cell, and gives the events.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use rayon::prelude::*;

use super::again::Halt;
use super::attempt::Attempter;
use super::diagnosis::Diagnosis;
use super::scheduler::{self, Policy};
use super::{Ready, Run};
use crate::catalog::{Cell, Rule};
use crate::framework::{Log, Suite};
use crate::machine::checker::Checker;
use crate::machine::driving::Driving;
use crate::machine::sanitizer::Sanitizer;
use crate::machine::{self, Machine, loadable, probe};
use crate::model::error::Result;
use crate::model::{Built, Check, Event, Place, Reach, Schedule, Selection};
use crate::os::console::{self, Meter};
use crate::os::{elf, interrupt};
use crate::project::Binary;

/// Emulation may be fifty times slower than the host, so this is for a test of some seconds there.
pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Why a cell's tests run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Round {
    First,
    /// Some run again: as a retry, or under another seed.
    Further,
    /// To find out why one fails, whatever that costs.
    Trial,
}

#[derive(Clone, Copy)]
pub(super) struct CellRun<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) cell: &'a Cell<'a>,
    pub(super) ready: &'a Ready,
    pub(super) selection: &'a Selection,
    /// See [`machine::Options::call_logs`].
    pub(super) call_logs: Option<&'a Utf8Path>,
    pub(super) round: Round,
    /// Only the checker of memory order goes by it.
    pub(super) schedule: Schedule,
}

impl<'a> CellRun<'a> {
    pub(super) fn new(run: &'a Run<'a>, cell: &'a Cell<'a>, ready: &'a Ready, selection: &'a Selection) -> Self {
        CellRun { run, cell, ready, selection, call_logs: None, round: Round::First, schedule: Schedule::of(1) }
    }

    /// Runs the binaries for which `wanted` holds. Whatever goes wrong is among the events.
    pub(super) fn events(&self, wanted: &(dyn Fn(&Binary) -> bool + Sync)) -> Vec<Event> {
        let (started, log) = (Instant::now(), Log::default());
        let binaries: Vec<_> = self
            .ready
            .build
            .binaries
            .iter()
            .filter(|binary| wanted(binary) && self.selection.in_binary(&binary.id).is_some())
            .collect();
        let named = binaries.iter().map(|binary| (binary.id.clone(), binary.selector.clone())).collect();
        let mut built = Built { binaries: named, ..self.ready.build.summary() };
        if self.selection.is_narrowed() {
            built.reach = Reach::default();
        }
        log.tell(Event::Built(built));
        log.tell(Event::Used(self.ready.kit.versions.clone()));
        if let Err(error) = self.run_binaries(&binaries, &log).and_then(|()| interrupt::check()) {
            log.tell(Event::Broke(error));
        }
        if self.run.halt.is_called() {
            log.tell(Event::Halted);
        }
        log.tell(Event::Closed(started.elapsed()));
        log.into_events()
    }

    pub(super) fn open(&self) -> Result<Box<dyn Machine + 'a>> {
        let (store, Ready { kit, build, .. }) = (&self.run.session.store, self.ready);
        let own = build.binaries.iter().filter(|binary| !binary.on_host).filter_map(|binary| binary.protocol.program());
        let programs = own.map(|launch| &launch.program).chain(&build.programs);
        let linkages: Vec<_> = programs.filter_map(|program| elf::linkage(program)).collect();
        let mut options = self.options();
        if self.cell.needs_shares() {
            options.libraries = loadable::search_folders(&linkages);
        }
        let sanitizers: BTreeSet<_> = linkages.iter().filter_map(Sanitizer::of).collect();
        options.sanitizes = !sanitizers.is_empty();
        if let Some(check) = self.cell.check {
            let ignored = self.run.session.config.ignore_findings.get(&check).cloned().unwrap_or_default();
            let plugin = store.plugin(&self.run.session.rustc)?;
            options.checking = Some(machine::Checking { plugin, schedule: self.schedule, ignored });
        }
        let machine = machine::open(store, self.cell, kit, &options)?;
        for sanitizer in sanitizers {
            sanitizer.try_in(store, self.cell, kit, &*machine)?;
        }
        Ok(machine)
    }

    pub(super) fn options(&self) -> machine::Options {
        let build = &self.ready.build;
        let call_logs = self.call_logs.map(Utf8Path::to_owned);
        machine::Options { call_logs, ..self.run.session.machine_options(&build.sources, &build.builds) }
    }

    fn run_binaries(&self, binaries: &[&Binary], log: &Log) -> Result<()> {
        interrupt::check()?;
        let (store, kit) = (&self.run.session.store, &self.ready.kit);
        let progress = console::bar("Starting", self.cell.id().to_string(), Meter::Time);
        let machine = self.open()?;
        log.tell(Event::Used(machine.versions()));
        log.tell(Event::Probed(probe::prove(store, self.cell, &*machine)?));

        drop(progress);
        let host = binaries.iter().any(|binary| binary.on_host).then(|| machine::host(store, kit)).transpose()?;
        let selection =
            self.widened(binaries, |binary| host.as_ref().filter(|_| binary.on_host).map_or(&*machine, |host| host));
        CellRun { selection: &selection, ..*self }.run_on(binaries, &*machine, host.as_ref().map(|host| host as _), log)
    }

    fn run_on(&self, binaries: &[&Binary], machine: &dyn Machine, host: Option<&dyn Machine>, log: &Log) -> Result<()> {
        let Ready { kit, build, .. } = self.ready;
        let progress = console::bar("Running", self.cell.id().to_string(), Meter::Items(binaries.len() as u64));
        let diagnosis = Diagnosis::new(self.cell, kit, &self.run.session.store, self.round == Round::Trial);
        let run_one = |binary: &&Binary| {
            if self.run.halt.is_called() {
                return;
            }
            let ran = match host.filter(|_| binary.on_host) {
                Some(_) if binary.settings.driver => self.run_driver(binary, machine, log),
                Some(host) => self.run_binary(binary, host, None, log),
                None => self.run_binary(binary, machine, Some(&diagnosis), log),
            };
            // One binary that cannot start does not keep the others from running.
            if let Err(error) = ran {
                log.tell(Event::Broke(interrupt::check().err().unwrap_or_else(|| error.about(&binary.id))));
            }
            progress.inc(1);
        };
        let ours: Vec<_> = binaries.iter().copied().filter(|binary| !binary.delegated).collect();
        match self.run.overlap() {
            Some(_) => self.run.pool.install(|| ours.par_iter().with_max_len(1).for_each(run_one)),
            None => ours.iter().for_each(run_one),
        }
        let theirs: Vec<_> = binaries.iter().copied().filter(|binary| binary.delegated).collect();
        if let Some(runner) = build.runner.as_ref().filter(|_| !theirs.is_empty() && !self.run.halt.is_called()) {
            self.delegate(&**runner, &theirs, machine, &diagnosis, log)?;
        }
        for finding in machine.checker().map(Checker::strays).transpose()?.unwrap_or_default() {
            let text = "a program that no test could be found for broke a rule".to_owned();
            log.tell(Event::Objected { runner: finding.check.to_string(), text, output: finding.to_string() });
        }
        Ok(())
    }

    fn run_driver(&self, binary: &Binary, machine: &dyn Machine, log: &Log) -> Result<()> {
        // A driver would take an emulator that does not start for a test's failure.
        probe::afresh(machine)?;
        machine::with_attached(machine, |attachment| {
            let driving =
                Driving::new(&self.run.session.store, (self.cell.target, &self.ready.kit), machine, attachment)?;
            self.run_binary(binary, &driving, None, log)
        })
    }

    pub(super) fn attempter<'b>(
        &self,
        binary: &'b Binary,
        suite: &'b dyn Suite,
        machine: &'b dyn Machine,
        diagnosis: Option<&'b Diagnosis<'b>>,
        log: &'b Log,
    ) -> Attempter<'b> {
        let (place, timeout) = (if binary.on_host { Place::Host } else { Place::Cell }, self.timeout(binary));
        Attempter {
            binary: &binary.id,
            suite,
            machine,
            place,
            diagnosis,
            log,
            timeout,
            echoes: self.selection.shows_output(),
            clock: &Instant::now,
        }
    }

    /// What is to hear of the first failure, unless a failure has further runs to come.
    pub(super) fn halt(&self) -> Option<&'a Halt> {
        let runs_again = self.cell.check.map_or(self.run.plan.retries > 0, |check| check == Check::MemoryOrder);
        (!runs_again).then_some(&self.run.halt)
    }

    pub(super) fn timeout(&self, binary: &Binary) -> Duration {
        let configured = binary.settings.timeout.or(self.run.session.config.timeout).map(|seconds| seconds.0);
        self.run.settings.timeout.or(configured).unwrap_or(DEFAULT_TIMEOUT)
    }

    fn run_binary(
        &self,
        binary: &Binary,
        machine: &dyn Machine,
        diagnosis: Option<&Diagnosis<'_>>,
        log: &Log,
    ) -> Result<()> {
        let selection = self.selection.in_binary(&binary.id).unwrap_or_default();
        let suite = self.list(binary, &selection, machine)?;
        let attempter = self.attempter(binary, &*suite, machine, diagnosis, log);
        let snapshot = self.ready.snapshots.get(&binary.id.package).and_then(|accepted| accepted.snapshot.as_ref());
        let (records, id) =
            (snapshot.and_then(|snapshot| snapshot.cells.get(&self.cell.id().label)), binary.id.to_string());
        let build_name = self.run.plan.build_name(self.ready.build.flavours.get(&binary.id.package));
        let rules = self.rules_for(binary);
        let policy = Policy {
            settings: &|name| Rule::settings(&rules, name, self.run.settings.timeout),
            halt: self.halt(),
            turn: &self.run.turn,
            isolate: self.run.settings.isolate
                || machine.checker().is_some()
                || selection.isolate
                || binary.settings.isolate
                || binary.settings.driver
                || self.run.session.config.isolate,
            jobs: self.run.overlap(),
            accept: self.run.plan.accept,
            recorded: &|name| Some(records?.get(&(id.clone(), name.to_owned()), &build_name)?.outcome),
        };
        scheduler::run(&attempter, &policy)
    }

    /// The project's rules for single tests that hold for `binary` in this cell.
    pub(super) fn rules_for(&self, binary: &Binary) -> Vec<&'a Rule> {
        let (spec, name) = (self.cell.spec(), binary.id.to_string());
        self.run.session.config.test.iter().filter(|rule| rule.holds_for(&spec, &name)).collect()
    }

    /// Says why a binary cannot start, before the loader fails to.
    pub(super) fn check(&self, binary: &Binary) -> Result<()> {
        match binary.protocol.program().filter(|_| !binary.on_host) {
            Some(launch) => loadable::check(launch, self.cell.target, &self.ready.kit),
            None => Ok(()),
        }
    }
}
