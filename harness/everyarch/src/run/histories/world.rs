//! Random projects and plans.

use fastrand::Rng;

use crate::model::properties::{ENDIAN, Value};
use crate::model::{
    BinaryId, CellId, CellSpec, Omission, Outcome, PackageId, Place, Plan, Promise, Properties, Selection, TestId,
};

/// What a test does. "In company" is when another test started before it in its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nature {
    Passes,
    Ignored,
    Fails,
    Crashes,
    Hangs,
    ExitsWithZero,
    LosesGuest,
    /// It passes, and its process then aborts on the way out.
    CrashesAtExit,
    FailsInCompany,
    CrashesInCompany,
    HangsInCompany,
    FailsOnce,
    CrashesOnce,
    /// A fault of ours strikes while it runs.
    BreaksMachine,
    /// It only has to compile, and does.
    Compiles,
}

impl Nature {
    /// The outcome that its own runner gives it, if that is always the same.
    pub(super) fn outcome(self) -> Option<Outcome> {
        match self {
            Nature::Passes | Nature::Compiles => Some(Outcome::Pass),
            Nature::Ignored => Some(Outcome::Skip),
            Nature::Fails => Some(Outcome::Fail),
            Nature::Hangs => Some(Outcome::Timeout),
            Nature::Crashes | Nature::ExitsWithZero | Nature::LosesGuest | Nature::CrashesAtExit => {
                Some(Outcome::Crash)
            }
            _ => None,
        }
    }

    fn random(rng: &mut Rng, framework: Framework, trouble: f32) -> Self {
        use Nature::*;
        let of_batches = [ExitsWithZero, CrashesAtExit, FailsInCompany, CrashesInCompany, HangsInCompany];
        let of_processes = [Fails, Crashes, Hangs, LosesGuest, FailsOnce, CrashesOnce, BreaksMachine];
        let natures = match framework {
            Framework::Libtest => [&of_processes[..], &of_batches, &[Ignored, Fails, Crashes]].concat(),
            Framework::Gtest => [&of_processes[..], &of_batches, &[Fails, Crashes]].concat(),
            Framework::Programs => [&of_processes[..], &[Ignored, Compiles, Compiles]].concat(),
            Framework::Delegated => vec![Ignored, Fails, FailsOnce],
        };
        if rng.f32() < trouble { natures[rng.usize(..natures.len())] } else { Passes }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Framework {
    Libtest,
    Gtest,
    /// Each test is a program, and names may repeat.
    Programs,
    /// Another runner runs the tests, and retries one that fails.
    Delegated,
}

#[derive(Clone, Debug)]
pub(super) struct Test {
    pub(super) name: String,
    pub(super) nature: Nature,
    /// How long it takes to get to the point.
    pub(super) ticks: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Program {
    pub(super) id: BinaryId,
    pub(super) framework: Framework,
    pub(super) place: Place,
    pub(super) tests: Vec<Test>,
}

impl Program {
    fn random(rng: &mut Rng, number: usize, trouble: f32) -> Self {
        use Framework::*;
        let framework = [Libtest, Libtest, Gtest, Gtest, Programs, Delegated][rng.usize(..6)];
        let test = |index| Test {
            name: match framework {
                Gtest => format!("S.t{index}"),
                Programs => format!("t{}", rng.usize(..3)),
                Libtest | Delegated => format!("t{index}"),
            },
            nature: Nature::random(rng, framework, trouble),
            ticks: rng.u32(..4),
        };
        let tests = (0..8).map(test).collect::<Vec<_>>()[..rng.usize(..=8)].to_vec();
        let place = if rng.u8(..8) == 0 { Place::Host } else { Place::Cell };
        Program { id: BinaryId::new(&World::package(), &format!("b{number}")), framework, place, tests }
    }

    pub(super) fn ids(&self) -> Vec<TestId> {
        TestId::each(self.tests.iter().map(|test| &test.name))
    }
}

/// What is true of one cell.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) programs: Vec<Program>,
    pub(super) cpus: usize,
    /// Whether it is not what its files promise.
    pub(super) is_impostor: bool,
}

impl Cell {
    pub(super) fn properties(&self) -> Properties {
        let mut found = Properties::default();
        found.set(ENDIAN, if self.is_impostor { "big" } else { "little" });
        found
    }
}

#[derive(Clone, Debug)]
pub(super) struct World {
    pub(super) plan: Plan,
    /// In the order of the plan.
    pub(super) cells: Vec<Cell>,
    pub(super) isolate: bool,
}

impl World {
    pub(super) fn package() -> PackageId {
        PackageId::new("p")
    }

    pub(super) fn random(rng: &mut Rng) -> Self {
        let trouble = [0.0, 0.1, 0.2, 0.5][rng.usize(..4)];
        let mut world = World { plan: Plan::default(), cells: Vec::new(), isolate: rng.u8(..8) == 0 };
        for target in ["a", "b"].into_iter().take(rng.usize(1..=2)) {
            let programs: Vec<_> = (0..rng.usize(1..=2)).map(|number| Program::random(rng, number, trouble)).collect();
            for cpu in ["x", "y"].into_iter().take(rng.usize(1..=2)) {
                world.plan.cells.push(spec(target, cpu));
                let programs = programs.clone();
                world.cells.push(Cell { programs, cpus: rng.usize(1..4), is_impostor: rng.u8(..60) == 0 });
            }
        }
        let omission = || Omission { target: "c".into(), mode: "m".into(), reason: "it has no image".into() };
        world.plan.omitted.extend(rng.bool().then(omission));
        world
    }

    /// The same project after an edit to a few tests, and perhaps under a filter.
    pub(super) fn edited(&self, rng: &mut Rng) -> Self {
        let mut world = self.clone();
        for _ in 0..rng.usize(..3) {
            let cell = &mut world.cells[rng.usize(..self.cells.len())];
            let program = rng.choice(&mut cell.programs).unwrap();
            let framework = program.framework;
            if let Some(test) = rng.choice(&mut program.tests) {
                test.nature = Nature::random(rng, framework, 0.9);
            }
        }
        let filter: &[&str] = [&[][..], &[], &[], &["--skip", "t1"], &["t0", "t2", "t3"]][rng.usize(..5)];
        world.plan.selection = Selection::from_words(&Vec::from_iter(filter.iter().map(ToString::to_string))).unwrap();
        world
    }

    /// Whether every cell is sound, and every test always does the same.
    pub(super) fn is_steady(&self) -> bool {
        let mut tests = self.cells.iter().flat_map(|cell| &cell.programs).flat_map(|program| &program.tests);
        tests.all(|test| test.nature.outcome().is_some()) && self.cells.iter().all(|cell| !cell.is_impostor)
    }
}

fn spec(target: &str, cpu: &str) -> CellSpec {
    CellSpec {
        id: CellId { target: target.into(), label: format!("m/{cpu}") },
        mode: "m".into(),
        cpu: cpu.into(),
        image: None,
        check: None,
        stated: Properties::default(),
        promises: vec![Promise::of(ENDIAN, Value::from("little"))],
        recorded: true,
        words: Vec::new(),
    }
}
