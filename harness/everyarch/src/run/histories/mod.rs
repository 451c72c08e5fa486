//! Drives the scheduler and the judge through thousands of seeded histories, and holds each against the rules of green
//! that `docs/architecture.md` numbers.

mod fake;
mod play;
mod world;

use std::collections::BTreeMap;

use fastrand::Rng;

use self::fake::Truth;
use self::play::{History, Kept};
use self::world::{Framework, Nature, Program, World};
use crate::judge;
use crate::model::{Event, Outcome, Place, Plan, Shard};
use crate::schema::{CellResult, Results, Status, TestResult};

/// A run, with all that is needed to check it.
struct Case<'a> {
    world: &'a World,
    kept: &'a Kept,
    history: &'a History,
    results: &'a Results,
}

/// A program as it ran in one cell.
struct Ran<'a> {
    cell: &'a CellResult,
    program: &'a Program,
    truth: &'a Truth,
}

impl<'a> Ran<'a> {
    /// The result of each test that has one, by its place in the list.
    fn results(&self) -> BTreeMap<usize, &'a TestResult> {
        let (binary, mut found) = (self.program.id.to_string(), BTreeMap::new());
        let names: Vec<_> = self.program.ids().iter().map(ToString::to_string).collect();
        for test in self.cell.tests.iter().filter(|test| test.binary == binary) {
            let number = names.iter().position(|name| *name == test.name).expect("a result is of a listed test");
            assert!(found.insert(number, test).is_none(), "{} has two outcomes", test.name);
        }
        found
    }
}

impl<'a> Case<'a> {
    fn programs(&self) -> impl Iterator<Item = Ran<'a>> {
        let truths = &self.history.truths;
        self.results.cells.iter().zip(&self.world.cells).flat_map(move |(cell, real)| {
            real.programs.iter().zip(&truths[&cell.id()]).map(move |(program, truth)| Ran { cell, program, truth })
        })
    }

    fn check(&self) {
        self.the_plan_is_in_the_results();
        self.cells_are_proved_and_tests_have_one_outcome();
        self.a_bad_end_is_recorded_or_red();
        self.results_say_where_they_came_from();
        self.our_faults_are_no_outcomes();
        self.tests_get_what_their_own_runner_gives();
    }

    fn the_plan_is_in_the_results(&self) {
        let plan = &self.world.plan;
        assert!(self.results.cells.iter().map(CellResult::id).eq(plan.cells.iter().map(|cell| cell.id.clone())));
        assert_eq!(self.results.unavailable.len(), plan.omitted.len());
    }

    fn cells_are_proved_and_tests_have_one_outcome(&self) {
        for (cell, real) in self.results.cells.iter().zip(&self.world.cells) {
            assert!(cell.error.is_some() || cell.probe.is_some() && !real.is_impostor);
        }
        for ran in self.programs().filter(|ran| !ran.truth.broke) {
            let is_chosen = |number: &usize| self.world.plan.selection.takes(&ran.program.tests[*number].name);
            assert!(ran.results().into_keys().eq((0..ran.program.tests.len()).filter(is_chosen)));
        }
    }

    fn a_bad_end_is_recorded_or_red(&self) {
        for ran in self.programs().filter(|ran| ran.cell.status() == Status::Green) {
            for &(number, kind) in &ran.truth.mishaps {
                let test = ran.results()[&number];
                let records = play::records(self.kept, &ran.cell.id());
                let key = (test.binary.clone(), test.name.clone());
                let record = records.and_then(|records| records.get(&key, &self.world.plan.build_name(None)));
                let is_recorded = record.is_some_and(|record| record.outcome == kind) && test.expected;
                let was_retried = ran.program.framework == Framework::Delegated && test.unstable;
                assert!(is_recorded || was_retried, "{} had a {kind}, and its cell is green", test.name);
            }
        }
        assert!(self.results.cells.iter().all(|cell| cell.status() <= self.results.status()));
    }

    fn results_say_where_they_came_from(&self) {
        for ran in self.programs() {
            for (number, test) in ran.results().into_iter().filter(|(_, test)| test.outcome != Outcome::Skip) {
                let compiles = ran.program.tests[number].nature == Nature::Compiles;
                assert_eq!(test.ran_on, if compiles { Place::Compiler } else { ran.program.place }, "{}", test.name);
            }
        }
        for cells in self.results.cells.chunk_by(|a, b| a.name.target == b.name.target) {
            let mut tests = cells.iter().flat_map(|cell| &cell.tests);
            let has_run = tests.any(|test| test.ran_on == Place::Cell && test.outcome != Outcome::Skip);
            let is_recorded = cells.iter().all(|cell| play::records(self.kept, &cell.id()).is_some());
            assert!(has_run || is_recorded || self.results.status() != Status::Green);
        }
    }

    fn our_faults_are_no_outcomes(&self) {
        for ran in self.programs() {
            assert!(!ran.truth.broke || ran.cell.status() == Status::DidNotRun);
            for (number, test) in ran.results().into_iter().filter(|(_, test)| test.outcome.is_failure()) {
                // A failure in a batch that was then lost is true, although the machine never got to note it.
                let may_fail = [Nature::Fails, Nature::FailsInCompany, Nature::FailsOnce];
                let did_fail = test.outcome == Outcome::Fail && may_fail.contains(&ran.program.tests[number].nature);
                assert!(did_fail || ran.truth.mishaps.contains(&(number, test.outcome)), "{} is blamed", test.name);
            }
        }
    }

    fn tests_get_what_their_own_runner_gives(&self) {
        for ran in self.programs().filter(|ran| !ran.truth.broke) {
            for (number, test) in ran.results() {
                let nature = ran.program.tests[number].nature;
                // It never came to the exit of a batch that another test had ended, and the run is red for that.
                let is_masked = nature == Nature::CrashesAtExit && ran.cell.status() != Status::Green;
                let is_right = nature.outcome().is_none_or(|own| own == test.outcome);
                assert!(is_right || is_masked, "{nature:?} got {}", test.outcome);
                assert!(nature.outcome().is_none() || !test.unstable, "{nature:?} is called unstable");
            }
        }
    }
}

/// Names the seed of a history whose check fails.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("in the history of seed {}", self.0);
        }
    }
}

/// The snapshots that accepting a run of `world` leaves, and the results of that run.
fn accept(world: &World) -> (Results, Kept) {
    let plan = Plan { accept: true, ..world.plan.clone() };
    play::judge(&plan, &play::run(world, &plan, &Kept::new()).events, &Kept::new())
}

/// A world, and the snapshots that it has: none, or those of an earlier state of it.
fn random_case(rng: &mut Rng) -> (World, Kept) {
    let earlier = World::random(rng);
    let kept = if rng.u8(..4) == 0 { Kept::new() } else { accept(&earlier).1 };
    (earlier.edited(rng), kept)
}

#[test]
fn every_history_keeps_the_six_rules() {
    let mut seen = BTreeMap::<&str, usize>::new();
    for seed in (0..4000).map(Seed) {
        let (world, kept) = random_case(&mut Rng::with_seed(seed.0));
        let history = play::run(&world, &world.plan, &kept);
        let (results, _) = play::judge(&world.plan, &history.events, &kept);
        Case { world: &world, kept: &kept, history: &history, results: &results }.check();

        let (is_green, tests) = (results.status() == Status::Green, results.cells.iter().flat_map(|cell| &cell.tests));
        for (kind, holds) in [
            ("green", is_green),
            ("green with a recorded failure", is_green && tests.clone().any(|test| test.expected)),
            ("green after a retry", is_green && tests.clone().any(|test| test.retried)),
            ("a repeated name", tests.clone().any(|test| test.name.ends_with("(#2)"))),
            ("a death in company", results.cells.iter().any(|cell| !cell.problems.is_empty())),
            ("did not run", results.status() == Status::DidNotRun),
        ] {
            *seen.entry(kind).or_default() += usize::from(holds);
        }
    }
    assert!(seen.values().all(|&count| count >= 10), "some kind of history is too rare to be tested: {seen:?}");
}

#[test]
fn a_steady_project_is_green_once_it_is_accepted() {
    for seed in (0..2000).map(Seed) {
        let world = World::random(&mut Rng::with_seed(seed.0));
        let has_tests = world.cells.iter().all(|cell| cell.programs.iter().any(|program| !program.tests.is_empty()));
        if !world.is_steady() || !has_tests {
            continue;
        }
        let (accepted, kept) = accept(&world);
        assert_eq!(accepted.status(), Status::Green, "{}", accepted.to_json());
        for cell in &accepted.cells {
            let is_shown = |test: &TestResult| cell.differences.iter().any(|it| it.accepted && it.name == test.name);
            assert!(cell.tests.iter().filter(|test| test.outcome.is_failure()).all(is_shown));
        }
        let (again, revised) = play::judge(&world.plan, &play::run(&world, &world.plan, &kept).events, &kept);
        assert_eq!((again.status(), revised), (Status::Green, kept), "{}", again.to_json());
    }
}

#[test]
fn merged_shards_are_judged_as_one_run() {
    for seed in (0..600).map(Seed) {
        let mut rng = Rng::with_seed(seed.0);
        let (world, kept) = random_case(&mut rng);
        let results = |plan: &Plan| play::judge(plan, &play::run(&world, plan, &kept).events, &kept).0;
        let count = rng.usize(1..6);
        let saved = |index| Results::parse(&results(&world.plan.for_shard(Shard { index, count })).to_json()).unwrap();
        let mut parts: Vec<_> = (1..=count).map(|index| (index.to_string(), saved(index))).collect();
        rng.shuffle(&mut parts);
        assert_eq!(judge::merge(parts.clone()).unwrap().to_json(), results(&world.plan).to_json());
        assert!(count == 1 || judge::merge(parts.split_off(1)).is_err());
    }
}

#[test]
fn a_history_with_a_piece_missing_is_never_green() {
    for seed in (0..1500).map(Seed) {
        let mut rng = Rng::with_seed(seed.0);
        let (world, kept) = random_case(&mut rng);
        let mut events = play::run(&world, &world.plan, &kept).events;
        let own = events.get_mut(&world.plan.cells[rng.usize(..world.cells.len())].id).unwrap();
        let at = rng.usize(..own.len());
        match own[at].clone() {
            _ if rng.u8(..4) == 0 => own.truncate(at),
            // One attempt's verdict may be made up for by another's, so the test loses all that tells of it.
            Event::Finished { test: lost, .. } => {
                own.retain(|event| !matches!(event, Event::Finished { test, .. } if *test == lost));
                for event in own {
                    if let Event::Began { tests, .. } = event {
                        tests.retain(|test| *test != lost);
                    }
                }
            }
            _ => _ = own.remove(at),
        }
        assert_ne!(play::judge(&world.plan, &events, &kept).0.status(), Status::Green);
    }
}
