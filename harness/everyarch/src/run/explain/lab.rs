//! The cells and the builds that trials can have, and the running of one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use camino::Utf8Path;

use super::calls;
use super::inquiry::{Inquiry, Step};
use crate::catalog::{Cell, Cpu};
use crate::judge::explain::{Sample, Traits};
use crate::judge::{Events, Snapshots, judge_target};
use crate::machine::{self, probe};
use crate::model::error::{Fault, Result};
use crate::model::properties::{PAGE_SIZE, Value};
use crate::model::{CellId, Clue, Outcome, Plan, Properties, TestId};
use crate::os::{console, files, interrupt};
use crate::run::cell::{CellRun, Round};
use crate::run::{Ready, Run, Session};
use crate::schema::{CellResult, ErrorKind, Trial};
use crate::store::ExtraFlags;

/// Repeats stop after the second once they have taken this long.
const REPEAT_TIME: Duration = Duration::from_secs(5);

/// A target, whether its build is for the host's own cpu, and the further flags for its C compiler.
type BuildKey = (String, bool, &'static [&'static str]);

fn build_key(cell: &Cell<'_>, flags: &'static [&'static str]) -> BuildKey {
    (cell.target.name.clone(), cell.runs_on_host(), flags)
}

pub(super) struct Lab<'a> {
    run: &'a Run<'a>,
    /// The cells that ran, and every other that the code under test can be built for.
    cells: Vec<Cell<'a>>,
    /// What the probe found in the cells whose cpu has an option switched.
    switched: BTreeMap<CellId, Traits>,
    /// The cells whose switches have been tried.
    switched_from: BTreeSet<CellId>,
    /// None stands for a build that failed.
    builds: BTreeMap<BuildKey, Option<Ready>>,
}

impl<'a> Lab<'a> {
    pub(super) fn new(run: &'a Run<'a>) -> Self {
        let (session, ran) = (run.session, run.cells);
        let mut cells =
            [ran, &session.catalog.every_cell(&session.limits(), ran.iter().map(|cell| cell.target.name.clone()))]
                .concat();
        // Images list few cpus, so a guest's twin with other pages has to be made up.
        for guest in cells.clone().iter().filter(|cell| cell.image.is_some()) {
            let images = session.catalog.images_of(guest.target).into_iter();
            cells.extend(images.map(|image| Cell { image: Some(image), ..guest.clone() }));
        }
        // What the user built elsewhere is for one target.
        let prebuilt = !run.project.is_portable() || session.libraries.prefix.is_some();
        cells.retain(|cell| !prebuilt || ran.iter().any(|other| build_key(other, &[]) == build_key(cell, &[])));
        let mut ids = BTreeSet::new();
        cells.retain(|cell| ids.insert(cell.id()));
        Lab { run, cells, switched: BTreeMap::new(), switched_from: BTreeSet::new(), builds: BTreeMap::new() }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &Cell<'a>> {
        self.cells.iter()
    }

    pub(super) fn cell(&self, id: &CellId) -> Option<&Cell<'a>> {
        self.cells().find(|cell| cell.id() == *id)
    }

    /// The host's own cell, if the tests can be built for it with nothing to fetch.
    pub(super) fn host(&self) -> Option<Cell<'a>> {
        let (session, cell) = (self.run.session, self.cells().find(|cell| cell.runs_on_host())?);
        let has_tools =
            || console::silently(|| session.store.without_fetching(|| session.kit(cell.target, true).is_ok()));
        (self.can_rebuild() && has_tools()).then(|| cell.clone())
    }

    pub(super) fn can_rebuild(&self) -> bool {
        self.run.project.is_built_by_us()
    }

    pub(super) fn failed_to_build(&self, cell: &Cell<'_>) -> bool {
        self.builds.get(&build_key(cell, &[])).is_some_and(Option::is_none)
    }

    pub(super) fn is_built(&self, cell: &Cell<'_>) -> bool {
        let key = build_key(cell, &[]);
        self.builds.contains_key(&key) || self.run.cells.iter().any(|other| build_key(other, &[]) == key)
    }

    /// Roughly what it costs to run a test in `cell`.
    pub(super) fn cost(&self, cell: &Cell<'_>) -> usize {
        cell.cost(self.is_built(cell))
    }

    /// What `cell` is, or should turn out to be, going by its files and by the cells `seen`.
    pub(super) fn traits(&self, cell: &Cell<'_>, seen: &[Sample]) -> Traits {
        self.switched.get(&cell.id()).cloned().unwrap_or_else(|| {
            let code = &cell.target.probe;
            let mut usual = Properties(code.usual.clone());
            usual.0.entry(PAGE_SIZE).or_insert(Value::Number(rustix::param::page_size() as u64));
            Traits::promised(&cell.spec(), &code.features.keys().map(String::as_str).collect::<Vec<_>>(), usual, seen)
        })
    }

    /// For each target that fails, adds the cpus that are one switch away from one that fails and from one that passes.
    pub(super) fn add_switched_cpus(&mut self, samples: &[Sample]) {
        let pinned =
            || samples.iter().filter(|s| s.traits.is_translated() && !self.switched.contains_key(&s.traits.cell));
        let mut bases = BTreeMap::new();
        for sample in pinned() {
            let target = &sample.traits.cell.target;
            if pinned().any(|other| other.fails() && other.traits.cell.target == *target) {
                // The last is the newest cpu, which has the most to switch off.
                bases.insert((target, sample.fails()), &sample.traits);
            }
        }
        for base in bases.into_values() {
            let Some(cell) = self.cell(&base.cell).cloned() else { continue };
            if !self.switched_from.insert(cell.id()) || !self.build(&Step::once(cell.clone())) {
                continue;
            }
            for switch in &cell.target.probe.switches {
                let mut cpu = Cpu::unpinned(&format!("{},{switch}", cell.cpu.usual_qemu()));
                cpu.name = format!("{},{switch}", cell.cpu.name);
                let switched = Cell { cpu, ..cell.clone() };
                // QEMU refuses many switches for many cpus, and others change nothing.
                let traits = self.probe(&switched).ok().filter(|traits| traits.differs_from(base));
                if let Some(traits) = traits.filter(|_| self.cell(&switched.id()).is_none()) {
                    self.switched.insert(switched.id(), traits);
                    self.cells.push(switched);
                }
            }
        }
    }

    fn probe(&self, cell: &Cell<'_>) -> Result<Traits> {
        let session = self.run.session;
        let machine = machine::open(&session.store, cell, &self.ready(cell, &[]).kit, &session.options)?;
        Ok(Traits::probed(&cell.spec(), probe::prove(&session.store, cell, &*machine)?))
    }

    /// Makes the build that `step` needs, unless that has been tried, and says whether there is one.
    pub(super) fn build(&mut self, step: &Step<'_>) -> bool {
        let (run, Step { cell, flags, .. }) = (self.run, step);
        let build = || {
            let (started, cells) = (Instant::now(), std::slice::from_ref(cell));
            let what = [&[&*cell.target.name], *flags].concat().join(" ");
            let Session { store, rustc, .. } = run.session;
            let kit = interrupt::check().and_then(|()| match flags {
                [] => run.session.prepare(cells),
                _ => {
                    let extra = ExtraFlags { c: flags.iter().map(ToString::to_string).collect(), rust: Vec::new() };
                    let libraries = run.session.libraries_for(cell.target, cell.runs_on_host())?;
                    let kit = store.kit_with_flags(cell.target, rustc, &libraries, cell.runs_on_host(), &extra)?;
                    // What an earlier trial's tests left there must not decide this one.
                    files::remove_dir(
                        run.session.environment(cell.target, &kit).build_folder(run.project.build_folder()),
                    )?;
                    Ok(kit)
                }
            });
            // What a compiler says of a target or of flags that the user did not ask for is nothing to mend.
            let built = kit.and_then(|kit| console::silently(|| run.build(cell, kit)));
            match &built {
                Ok(_) => console::status("Built", format_args!("{what} ({:.1} s)", started.elapsed().as_secs_f64())),
                Err(error) if error.fault == Fault::Interrupted => {}
                Err(error) => console::warn_once(format!("--explain goes without {what}: {}", error.message())),
            }
            built.ok()
        };
        self.builds.entry(build_key(cell, flags)).or_insert_with(build).is_some()
    }

    fn ready(&self, cell: &Cell<'_>, flags: &'static [&'static str]) -> &Ready {
        self.builds[&build_key(cell, flags)].as_ref().expect("a step is taken only once it has its build")
    }

    /// Runs a test once. Gives the cell's result, unless the cell broke.
    fn run_once(
        &self,
        step: &Step<'_>,
        (binary, name): (&str, &str),
        call_logs: Option<&Utf8Path>,
    ) -> Option<CellResult> {
        let (run, cell) = (self.run, &step.cell);
        let plan =
            Plan { selection: run.plan.selection.only(TestId::name_in(name)), accept: false, ..run.plan.clone() };
        let in_cell = CellRun {
            call_logs,
            round: Round::Trial,
            ..CellRun::new(run, cell, self.ready(cell, step.flags), &plan.selection)
        };
        let events = Events::from([(cell.id(), in_cell.events(&|candidate| candidate.id.to_string() == binary))]);
        let result = judge_target(&plan, &[cell.spec()], &events, &Snapshots::new()).cells.remove(0);
        match &result.error {
            None => return Some(result),
            Some(error) if error.kind == ErrorKind::Interrupted => {}
            Some(error) => console::warn_once(format!("--explain goes without {}: {}", cell.id(), error.message)),
        }
        None
    }

    /// Takes a step that has its build, and adds what came of it to the inquiry's trials.
    pub(super) fn carry_out(&self, step: &Step<'_>, inquiry: &mut Inquiry<'_>) {
        let (started, test) = (Instant::now(), inquiry.test);
        for done in 1..=step.runs {
            let Some(CellResult { name, probe, tests, .. }) = self.run_once(step, test, None) else { return };
            let (Some(result), Some(probe)) = (tests.into_iter().find(|result| result.name == test.1), probe) else {
                inquiry.absent.extend(step.flags.is_empty().then_some(name.target));
                return;
            };
            if result.outcome == Outcome::Skip {
                return;
            }
            let trials = &mut inquiry.evidence.trials;
            let at =
                trials.iter().position(|trial| trial.cell == name && trial.flags == step.flags).unwrap_or_else(|| {
                    let flags = step.flags.iter().map(ToString::to_string).collect();
                    trials.push(Trial { cell: name, flags, probe, passed: 0, failed: 0, clues: Vec::new() });
                    trials.len() - 1
                });
            let (trial, fails) = (&mut trials[at], result.outcome.is_failure());
            *if fails { &mut trial.failed } else { &mut trial.passed } += 1;
            let mut clues = BTreeSet::from_iter(trial.clues.drain(..).chain(result.clues));
            // A slow test would fill the disk with its log.
            if step.logs_calls && done == 1 && fails && started.elapsed() < REPEAT_TIME {
                clues.extend(self.logged_clues(step, test).unwrap_or_default());
            }
            trial.clues = Vec::from_iter(clues);
            let is_settled =
                step.control_fails == Some(fails) || inquiry.evidence.samples().iter().any(Sample::is_mixed);
            // Each run in a guest restores one.
            let is_slow = step.cell.needs_shares() && step.runs <= 2 * done || started.elapsed() > REPEAT_TIME;
            if is_settled || done >= 2 && is_slow {
                return;
            }
        }
    }

    /// Runs a failing test with its system calls logged. The log takes a file descriptor, so the outcome does not count.
    fn logged_clues(&self, step: &Step<'_>, test: (&str, &str)) -> Option<Vec<Clue>> {
        if !self.traits(&step.cell, &[]).is_translated() {
            return None;
        }
        let folder = self.run.session.store.scratch("calls").ok()?;
        let result = self.run_once(step, test, Some(&folder));
        let fails = result.is_some_and(|cell| cell.tests.iter().any(|result| result.outcome.is_failure()));
        let clues = fails.then(|| files::list(&folder).iter().flat_map(|log| calls::clues_in_file(log)).collect());
        let _ = files::remove_dir(folder);
        clues
    }
}
