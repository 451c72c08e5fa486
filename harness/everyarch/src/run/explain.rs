//! `--explain`: repeats each failing test, and runs it in the further cells that would decide its cause.
//!
//! What it finds goes into the explanations alone. The run's own cells and verdict stay as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::cell::CellRun;
use super::{Ready, Run};
use crate::catalog::Cell;
use crate::judge::explain::{Evidence, MOST_FURTHER_CELLS, Sample, Traits, Worth, appraise, evidence};
use crate::judge::{Events, Snapshots, judge_target};
use crate::model::error::Fault;
use crate::model::text::count;
use crate::model::{CellId, Outcome, Plan, TestId};
use crate::os::{console, interrupt};
use crate::schema::{ErrorKind, Explanation, Results, Trial};

const MOST_TESTS: usize = 50;
/// How many of a test's further cells may be ones that only perhaps decide something.
const MOST_GUESSES: usize = 3;
/// A test that this many targets lack is taken to be written for the others.
const MOST_ABSENCES: usize = 2;
/// A test runs this often again in one cell where it failed and in one where it passed,
const REPEATS: u32 = 8;
/// but only twice if that takes longer than this.
const REPEAT_TIME: Duration = Duration::from_secs(5);

/// The builds so far by target and whether they are native. None stands for one that failed.
type Builds = BTreeMap<(String, bool), Option<Ready>>;

fn build_key(cell: &Cell<'_>) -> (String, bool) {
    (cell.target.name.clone(), cell.runs_on_host())
}

/// The search for the cause of one test's failure.
struct Inquiry<'r> {
    test: (&'r str, &'r str),
    evidence: Evidence<'r>,
    /// The cells that it has run in, with or without a result.
    tried: BTreeSet<CellId>,
    /// The targets that do not have the test.
    absent: BTreeSet<String>,
    further_cells: usize,
    guesses: usize,
}

impl<'r> Inquiry<'r> {
    fn new(results: &'r Results, test: (&'r str, &'r str), evidence: Evidence<'r>) -> Self {
        let finished = || results.cells.iter().filter(|cell| cell.error.is_none());
        let having = finished().filter(|cell| cell.tests.iter().any(|t| (&*t.binary, &*t.name) == test));
        let having: BTreeSet<_> = having.map(|cell| &cell.name.target).collect();
        Inquiry {
            tried: results.cells.iter().map(|cell| cell.id()).collect(),
            absent: finished()
                .map(|cell| &cell.name.target)
                .filter(|target| !having.contains(target))
                .cloned()
                .collect(),
            test,
            evidence,
            further_cells: 0,
            guesses: 0,
        }
    }

    /// Which of `cells` is the quickest where the test failed, or where it passed, by preference on an ISA that fails.
    fn to_repeat(&self, cells: &[Cell<'_>], fails: bool) -> Option<usize> {
        let samples = self.evidence.samples();
        let on_failing_isa = |of: &Sample| samples.iter().any(|s| s.fails() && s.traits.isa() == of.traits.isa());
        let cell_of = |sample: &Sample| cells.iter().position(|cell| cell.id() == sample.traits.cell);
        let candidates = samples
            .iter()
            .filter(|sample| sample.fails() == fails)
            .filter_map(|sample| Some((cell_of(sample)?, sample)));
        let (at, _) = candidates.min_by_key(|&(at, sample)| (cells[at].needs_shares(), !on_failing_isa(sample)))?;
        let settled = self.evidence.unstable || samples.iter().any(Sample::is_mixed);
        (!settled).then_some(at)
    }

    /// Which of `cells` tells the most for its cost.
    fn next(&mut self, cells: &[Cell<'_>], builds: &Builds) -> Option<usize> {
        let samples = self.evidence.samples();
        if self.evidence.unstable || samples.iter().any(Sample::is_mixed) || self.further_cells == MOST_FURTHER_CELLS {
            return None;
        }
        let is_known = |cell: &Cell<'_>| samples.iter().any(|sample| sample.traits.cell.target == cell.target.name);
        let open = cells.iter().enumerate().filter(|(_, cell)| {
            let may_have_it = self.absent.len() < MOST_ABSENCES && !self.absent.contains(&cell.target.name);
            let builds = builds.get(&build_key(cell)).is_none_or(Option::is_some);
            builds && (is_known(cell) || may_have_it) && !self.tried.contains(&cell.id())
        });
        let open: Vec<_> = open.collect();
        let promised: Vec<_> = open.iter().map(|(_, cell)| promised(cell, &samples)).collect();
        let scored = open.into_iter().zip(appraise(&samples, &promised)).filter_map(|((at, cell), worth)| {
            let gain = match worth {
                Worth::Causes(weight) => 10_000 * (1 + weight.isqrt()),
                Worth::Detail if !cell.needs_shares() => 100,
                Worth::Unknown if !cell.needs_shares() && self.guesses < MOST_GUESSES => 12,
                _ => return None,
            };
            let built = builds.contains_key(&build_key(cell)) || is_known(cell) && !cell.runs_on_host();
            Some((gain / cell.cost(built), worth, at))
        });
        // Of equals, the first: a target's cpus are listed from the oldest.
        let (_, worth, at) = scored.rev().max_by_key(|(score, ..)| *score)?;
        self.tried.insert(cells[at].id());
        self.further_cells += 1;
        self.guesses += usize::from(worth == Worth::Unknown);
        Some(at)
    }
}

impl Run<'_> {
    /// The explanations of `results`, with trials of each unexpected failure.
    pub(crate) fn explain(&self, results: &Results) -> Vec<Explanation> {
        let (mut inquiries, mut explanations) = (Vec::new(), Vec::new());
        for (test, evidence) in evidence(results) {
            match (evidence.unexpected, inquiries.len() < MOST_TESTS) {
                (true, true) => inquiries.push(Inquiry::new(results, test, evidence)),
                (unexpected, _) => {
                    if unexpected {
                        console::warn_once(format!("--explain takes the first {MOST_TESTS} failing tests"));
                    }
                    explanations.push(evidence.conclude(test));
                }
            }
        }
        if !inquiries.is_empty() {
            console::status("Explaining", count(inquiries.len(), "test"));
            self.inquire(&mut inquiries);
        }
        explanations.extend(inquiries.into_iter().map(|inquiry| inquiry.evidence.conclude(inquiry.test)));
        explanations.sort_by(|a, b| (&a.binary, &a.name).cmp(&(&b.binary, &b.name)));
        explanations
    }

    fn inquire(&self, inquiries: &mut [Inquiry<'_>]) {
        let (reachable, mut builds) = (self.reachable(), Builds::new());
        let mut round = |pick: &dyn Fn(&mut Inquiry<'_>, &Builds) -> Option<usize>, runs: u32| {
            let picked =
                inquiries.iter_mut().filter_map(|inquiry| Some((&reachable[pick(inquiry, &builds)?], inquiry)));
            let picked: Vec<_> = picked.collect();
            for (cell, _) in &picked {
                builds.entry(build_key(cell)).or_insert_with(|| self.build_further(cell));
            }
            let any = !picked.is_empty();
            let try_one = |(cell, inquiry): (&Cell<'_>, &mut Inquiry<'_>)| {
                if let Some(ready) = &builds[&build_key(cell)] {
                    self.try_in(cell, ready, inquiry, runs);
                }
            };
            match self.overlap() {
                Some(_) => self.pool.install(|| picked.into_par_iter().with_max_len(1).for_each(try_one)),
                None => picked.into_iter().for_each(try_one),
            }
            any && interrupt::check().is_ok()
        };
        round(&|inquiry, _| inquiry.to_repeat(&reachable, true), REPEATS);
        while round(&|inquiry, builds| inquiry.next(&reachable, builds), 1) {}
        round(&|inquiry, _| inquiry.to_repeat(&reachable, false), REPEATS);
    }

    /// The cells that ran, and every other that the code under test can be built for.
    fn reachable(&self) -> Vec<Cell<'_>> {
        let (session, ran) = (self.session, self.cells);
        // What the user built elsewhere is for one target.
        let prebuilt = !self.project.is_portable() || session.libraries.prefix.is_some();
        let mut cells = [ran, &session.catalog.every_cell(&session.limits())].concat();
        let mut titles = BTreeSet::new();
        cells.retain(|cell| !prebuilt || ran.iter().any(|other| build_key(other) == build_key(cell)));
        cells.retain(|cell| titles.insert(cell.id()));
        cells
    }

    fn build_further(&self, cell: &Cell<'_>) -> Option<Ready> {
        let built = self.prepare(std::slice::from_ref(cell));
        if let Some(error) = built.as_ref().err().filter(|error| error.fault != Fault::Interrupted) {
            console::warn_once(format!("--explain goes without {}: {}", cell.target.name, error.message()));
        }
        built.ok()
    }

    /// Runs the test in a cell up to `runs` times, and stops as soon as two outcomes differ.
    fn try_in(&self, cell: &Cell<'_>, ready: &Ready, inquiry: &mut Inquiry<'_>, runs: u32) {
        let (binary, name) = inquiry.test;
        let plan =
            Plan { selection: self.plan.selection.only(TestId::name_in(name)), accept: false, ..self.plan.clone() };
        let run = CellRun { run: self, cell, ready, selection: &plan.selection, call_logs: None };
        let started = Instant::now();
        for done in 0..runs {
            let hurried = done >= 2 && started.elapsed() > REPEAT_TIME;
            if hurried || done > 0 && inquiry.evidence.samples().iter().any(Sample::is_mixed) {
                return;
            }
            let events = Events::from([(cell.id(), run.events(&|candidate| candidate.id.to_string() == binary))]);
            let result = judge_target(&plan, &[cell.spec()], &events, &Snapshots::new()).cells.remove(0);
            if let Some(error) = result.error {
                if error.kind != ErrorKind::Interrupted {
                    console::warn_once(format!("--explain goes without {}: {}", cell.id(), error.message));
                }
                return;
            }
            let (Some(test), Some(probe)) = (result.tests.iter().find(|test| test.name == name), result.probe) else {
                inquiry.absent.insert(cell.target.name.clone());
                return;
            };
            if test.outcome == Outcome::Skip {
                return;
            }
            let trials = &mut inquiry.evidence.trials;
            let at = trials.iter().position(|trial| trial.cell == result.name).unwrap_or_else(|| {
                trials.push(Trial { cell: result.name, probe, passed: 0, failed: 0 });
                trials.len() - 1
            });
            *if test.outcome.is_failure() { &mut trials[at].failed } else { &mut trials[at].passed } += 1;
        }
    }
}

/// What a cell should turn out to be, going by its files and by the cells `seen`.
fn promised(cell: &Cell<'_>, seen: &[Sample]) -> Traits {
    let features: Vec<_> = cell.target.probe.features.keys().map(String::as_str).collect();
    Traits::promised(&cell.spec(), &features, rustix::param::page_size() as u64, seen)
}
