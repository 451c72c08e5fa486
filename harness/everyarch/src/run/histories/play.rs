//! Plays a world through the real protocols, scheduler and judge.

use std::collections::BTreeMap;
use std::time::Duration;

use super::fake::{Fake, TIMEOUT, Truth};
use super::world::{Cell, Framework, Nature, Program, World};
use crate::framework::gtest::{Choice, Gtest};
use crate::framework::libtest::Libtest;
use crate::framework::programs::{Action, Expectation, Programs};
use crate::framework::{Log, Protocol};
use crate::judge::{self, Accepted, Events, Snapshots};
use crate::model::error::Result;
use crate::model::{Built, CellId, Event, Outcome, Place, Plan, Purpose, Reach, Verdict};
use crate::os::launch::Launch;
use crate::run::attempt::Attempter;
use crate::run::scheduler::{self, Policy};
use crate::schema::Results;
use crate::schema::records::Records;
use crate::schema::snapshot::Snapshot;

/// The snapshot of each target.
pub(super) type Kept = BTreeMap<String, Snapshot>;

/// One run.
pub(super) struct History {
    pub(super) events: Events,
    /// For each program of each cell that ran.
    pub(super) truths: BTreeMap<CellId, Vec<Truth>>,
}

pub(super) fn records<'a>(kept: &'a Kept, cell: &CellId) -> Option<&'a Records> {
    kept.get(&cell.target)?.cells.get(&cell.label)
}

/// Runs the cells of `world` that are `plan`'s own.
pub(super) fn run(world: &World, plan: &Plan, kept: &Kept) -> History {
    let mut history = History { events: Events::new(), truths: BTreeMap::new() };
    for (spec, cell) in plan.own_cells().iter().zip(&world.cells[plan.own_range()]) {
        let log = Log::default();
        let binaries = cell.programs.iter().map(|program| (program.id.clone(), Vec::new())).collect();
        log.tell(Event::Built(Built {
            packages: vec![World::package()],
            binaries,
            reach: Reach::everything(),
            ..Built::default()
        }));
        log.tell(Event::Probed(cell.properties()));
        let stage = Stage { world, plan, cell, records: records(kept, &spec.id), log: &log };
        history.truths.insert(spec.id.clone(), cell.programs.iter().map(|program| stage.run(program)).collect());
        log.tell(Event::Closed(Duration::ZERO));
        history.events.insert(spec.id.clone(), log.into_events());
    }
    history
}

/// The results, and the snapshots as accepting them would leave them.
pub(super) fn judge(plan: &Plan, events: &Events, kept: &Kept) -> (Results, Kept) {
    let (mut judged, mut revised) = (Vec::new(), Kept::new());
    for cells in plan.own_cells().chunk_by(|a, b| a.id.target == b.id.target) {
        let target = &cells[0].id.target;
        let accepted = Accepted { snapshot: kept.get(target).cloned(), ..Accepted::default() };
        let mut judgement = judge::judge_target(plan, cells, events, &Snapshots::from([(World::package(), accepted)]));
        if let Some(revision) = judgement.revisions.remove(&World::package()).filter(|revision| revision.has_news) {
            revised.insert(target.clone(), Snapshot::parse(&revision.snapshot.render("p")).unwrap());
        }
        judged.extend(judgement.cells);
    }
    (judge::judge_run(plan, judged), revised)
}

/// One cell of a run.
struct Stage<'a> {
    world: &'a World,
    plan: &'a Plan,
    cell: &'a Cell,
    records: Option<&'a Records>,
    log: &'a Log,
}

impl Stage<'_> {
    fn run(&self, program: &Program) -> Truth {
        let protocol: Box<dyn Protocol> = match program.framework {
            Framework::Libtest => Box::new(Libtest { launch: Launch::default(), panic_aborts: false }),
            Framework::Gtest => Box::new(Gtest::new(Launch::default(), vec![Choice::default()], None)),
            Framework::Programs => Box::new(programs(program)),
            Framework::Delegated => return self.delegate(program),
        };
        let machine = Fake::new(program, self.cell.cpus);
        if let Err(error) = self.schedule(program, &*protocol, &machine) {
            self.log.tell(Event::Broke(error));
        }
        machine.truth.into_inner().unwrap()
    }

    fn schedule(&self, program: &Program, protocol: &dyn Protocol, machine: &Fake<'_>) -> Result<()> {
        let suite = protocol.list(&self.plan.selection, machine)?;
        let attempter = Attempter {
            binary: &program.id,
            suite: &*suite,
            machine,
            place: program.place,
            diagnosis: None,
            log: self.log,
            echoes: false,
            timeout: TIMEOUT,
            clock: &|| machine.now(),
        };
        let build = self.plan.build_name(None);
        let recorded =
            |name: &str| Some(self.records?.get(&(program.id.to_string(), name.to_owned()), &build)?.outcome);
        let policy = Policy {
            isolate: self.world.isolate,
            jobs: None,
            accept: self.plan.accept,
            recorded: &recorded,
            settings: &|_| Default::default(),
            halt: None,
            turn: &Default::default(),
        };
        scheduler::run(&attempter, &policy)
    }

    /// Tells what a runner would that tries each test twice at most.
    fn delegate(&self, program: &Program) -> Truth {
        let (ids, mut truth) = (program.ids(), Truth::default());
        self.log.tell(Event::Listed(program.id.clone(), self.plan.selection.divide(&ids)));
        for (number, (id, test)) in ids.iter().zip(&program.tests).enumerate() {
            let tries: &[_] = match test.nature {
                _ if !self.plan.selection.takes(&test.name) => &[],
                Nature::Ignored => &[(Purpose::Settled, Verdict::ignored("ignored"))],
                Nature::Fails => &[Purpose::Alone, Purpose::Retry].map(|purpose| (purpose, Verdict::of(Outcome::Fail))),
                Nature::FailsOnce => {
                    &[(Purpose::Alone, Verdict::of(Outcome::Fail)), (Purpose::Retry, Verdict::of(Outcome::Pass))]
                }
                _ => &[(Purpose::Alone, Verdict::of(Outcome::Pass))],
            };
            for (purpose, verdict) in tries {
                truth.mishaps.extend(verdict.outcome.is_failure().then_some((number, verdict.outcome)));
                self.log.tell_verdict(&program.id, id, *purpose, verdict.clone(), program.place);
            }
        }
        truth
    }
}

fn programs(program: &Program) -> Programs {
    let action = |number: usize| match program.tests[number].nature {
        Nature::Ignored => Action::Settled(Verdict::ignored("ignored"), Place::Cell),
        Nature::Compiles => Action::Settled(Verdict::of(Outcome::Pass), Place::Compiler),
        _ => Action::Run(Launch::default().with_args([number.to_string()]), Expectation::Succeeds),
    };
    let tests = program.ids().into_iter().enumerate().map(|(number, id)| (id, action(number)));
    Programs { tests: tests.collect(), ..Programs::default() }
}
