//! `--explain`: repeats each failing test, and runs it in the further cells that would decide its cause.
//!
//! What it finds goes into the explanations alone. The run's own cells and verdict stay as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::cell::{Built, CellRun};
use super::{Run, Settings, Source};
use crate::catalog::{Cell, Mode, OrAll, Request};
use crate::error::{Kind, Result};
use crate::results::explain::{Evidence, Explanation, MOST_FURTHER_CELLS, Sample, Traits, Trial, Worth, appraise};
use crate::results::{Outcome, Results};
use crate::util::{console, count, interrupt};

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
type Builds = BTreeMap<(String, bool), Option<Built>>;

fn build_key(cell: &Cell<'_>) -> (String, bool) {
    (cell.target.name.clone(), cell.mode == Mode::Native)
}

/// What one more cell costs, roughly. Another target may need fetching as well as building, and a guest booting.
fn cost(mode: Mode, built: bool) -> usize {
    match (mode, built) {
        (Mode::User | Mode::Native, true) => 1,
        (Mode::Native, false) => 2,
        (Mode::User, false) | (Mode::Ssh, _) => 3,
        (Mode::System, true) => 10,
        (Mode::System, false) => 20,
    }
}

/// The search for the cause of one test's failure.
struct Inquiry<'r> {
    test: (&'r str, &'r str),
    evidence: Evidence<'r>,
    /// The titles of the cells that it has run in, with or without a result.
    tried: BTreeSet<String>,
    /// The targets that do not have the test.
    absent: BTreeSet<String>,
    further_cells: usize,
    guesses: usize,
}

impl<'r> Inquiry<'r> {
    fn new(results: &'r Results, test: (&'r str, &'r str), evidence: Evidence<'r>) -> Self {
        let finished = || results.cells.iter().filter(|cell| cell.error.is_none());
        let having = finished().filter(|cell| cell.tests.iter().any(|t| (&*t.binary, &*t.name) == test));
        let having: BTreeSet<_> = having.map(|cell| &cell.target).collect();
        Inquiry {
            tried: results.cells.iter().map(|cell| cell.title()).collect(),
            absent: finished().map(|cell| &cell.target).filter(|target| !having.contains(target)).cloned().collect(),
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
        let sample = (samples.iter().filter(|sample| sample.fails() == fails))
            .min_by_key(|sample| (sample.traits.mode == Mode::System, !on_failing_isa(sample)))?;
        let settled = self.evidence.unstable || samples.iter().any(Sample::is_mixed);
        cells.iter().position(|cell| cell.to_string() == sample.traits.title).filter(|_| !settled)
    }

    /// Which of `cells` tells the most for its cost.
    fn next(&mut self, cells: &[Cell<'_>], builds: &Builds) -> Option<usize> {
        let samples = self.evidence.samples();
        if self.evidence.unstable || samples.iter().any(Sample::is_mixed) || self.further_cells == MOST_FURTHER_CELLS {
            return None;
        }
        let is_known = |cell: &Cell<'_>| samples.iter().any(|sample| sample.traits.target == cell.target.name);
        let open = cells.iter().enumerate().filter(|(_, cell)| {
            let may_have_it = self.absent.len() < MOST_ABSENCES && !self.absent.contains(&cell.target.name);
            let builds = builds.get(&build_key(cell)).is_none_or(Option::is_some);
            builds && (is_known(cell) || may_have_it) && !self.tried.contains(&cell.to_string())
        });
        let open: Vec<_> = open.collect();
        let promised: Vec<_> = open.iter().map(|(_, cell)| Traits::promised(cell, &samples)).collect();
        let scored = open.into_iter().zip(appraise(&samples, &promised)).filter_map(|((at, cell), worth)| {
            let gain = match worth {
                Worth::Causes(weight) => 10_000 * (1 + weight.isqrt()),
                Worth::Detail if cell.mode != Mode::System => 100,
                Worth::Perhaps if cell.mode != Mode::System && self.guesses < MOST_GUESSES => 12,
                _ => return None,
            };
            let built = builds.contains_key(&build_key(cell)) || is_known(cell) && cell.mode != Mode::Native;
            Some((gain / cost(cell.mode, built), worth, at))
        });
        // Of equals, the first: a target's cpus are listed from the oldest.
        let (_, worth, at) = scored.rev().max_by_key(|(score, ..)| *score)?;
        self.tried.insert(cells[at].to_string());
        self.further_cells += 1;
        self.guesses += usize::from(worth == Worth::Perhaps);
        Some(at)
    }
}

impl Run<'_> {
    /// The explanations of `results`, which came from the cells `ran`, with trials of each unexpected failure.
    pub(crate) fn explain(&self, ran: &[Cell<'_>], results: &Results) -> Result<Vec<Explanation>> {
        let (mut inquiries, mut explanations) = (Vec::new(), Vec::new());
        for (test, evidence) in results.evidence() {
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
            self.inquire(&mut inquiries, ran)?;
        }
        explanations.extend(inquiries.into_iter().map(|inquiry| inquiry.evidence.conclude(inquiry.test)));
        explanations.sort_by(|a, b| (&a.binary, &a.name).cmp(&(&b.binary, &b.name)));
        Ok(explanations)
    }

    fn inquire(&self, inquiries: &mut [Inquiry<'_>], ran: &[Cell<'_>]) -> Result<()> {
        let (pool, reachable, mut builds) = (self.pool()?, self.reachable(ran), Builds::new());
        let mut round = |pick: &dyn Fn(&mut Inquiry<'_>, &Builds) -> Option<usize>, runs: u32| {
            let picked =
                inquiries.iter_mut().filter_map(|inquiry| Some((&reachable[pick(inquiry, &builds)?], inquiry)));
            let picked: Vec<_> = picked.collect();
            for (cell, _) in &picked {
                builds.entry(build_key(cell)).or_insert_with(|| self.build_further(cell));
            }
            let any = !picked.is_empty();
            pool.install(|| {
                picked.into_par_iter().with_max_len(1).for_each(|(cell, inquiry)| {
                    builds[&build_key(cell)].iter().for_each(|built| self.try_in(&pool, cell, built, inquiry, runs));
                });
            });
            any && interrupt::check().is_ok()
        };
        round(&|inquiry, _| inquiry.to_repeat(&reachable, true), REPEATS);
        while round(&|inquiry, builds| inquiry.next(&reachable, builds), 1) {}
        round(&|inquiry, _| inquiry.to_repeat(&reachable, false), REPEATS);
        Ok(())
    }

    /// The cells that ran, and every other that the code under test can be built for.
    fn reachable<'a>(&'a self, ran: &[Cell<'a>]) -> Vec<Cell<'a>> {
        let session = self.session;
        // What the user built elsewhere is for one target.
        let prebuilt = matches!(self.source, Source::Gtest(_)) || session.libraries.prefix.is_some();
        let limited = session.variant.as_ref().filter(|(_, variant)| !variant.targets.is_empty());
        let mut cells = ran.to_vec();
        for mode in [OrAll::All, OrAll::One(Mode::Native)] {
            let request = Request {
                targets: vec!["all".into()],
                mode,
                cpus: vec!["all".into()],
                pages: Some(OrAll::All),
                image: None,
                boards: Vec::new(),
                variant_targets: limited.map(|(name, variant)| (name.clone(), variant.targets.clone())),
                needs_packages: !session.libraries.debian_packages.is_empty(),
                host: session.rustc.host().to_owned(),
            };
            cells.extend(request.expand(&session.catalog).into_iter().flat_map(|plan| plan.cells));
        }
        let mut titles = BTreeSet::new();
        cells.retain(|cell| !prebuilt || ran.iter().any(|other| build_key(other) == build_key(cell)));
        cells.retain(|cell| titles.insert(cell.to_string()));
        cells
    }

    fn build_further(&self, cell: &Cell<'_>) -> Option<Built> {
        let built = self.build(std::slice::from_ref(cell));
        if let Some(error) = built.as_ref().err().filter(|error| error.kind != Kind::Interrupted) {
            console::warn_once(format!("--explain goes without {}: {}", cell.target.name, error.message));
        }
        built.ok()
    }

    /// Runs the test in a cell up to `runs` times, and stops as soon as two outcomes differ.
    fn try_in(&self, pool: &rayon::ThreadPool, cell: &Cell<'_>, built: &Built, inquiry: &mut Inquiry<'_>, runs: u32) {
        let (binary, name) = inquiry.test;
        let settings = Settings { filter: self.settings.filter.only(name), ..self.settings.clone() };
        let run = CellRun { session: self.session, settings: &settings, source: self.source, cell, built };
        let started = Instant::now();
        for done in 0..runs {
            let hurried = done >= 2 && started.elapsed() > REPEAT_TIME;
            if hurried || done > 0 && inquiry.evidence.samples().iter().any(Sample::is_mixed) {
                return;
            }
            let result = run.run(pool, &|candidate| candidate.id == binary);
            if let Some(error) = result.error {
                if error.kind != Kind::Interrupted {
                    console::warn_once(format!("--explain goes without {cell}: {}", error.message));
                }
                return;
            }
            let (Some(test), Some(probe)) = (result.tests.first(), result.probe) else {
                inquiry.absent.insert(cell.target.name.clone());
                return;
            };
            if test.outcome == Outcome::Skip {
                return;
            }
            let trials = &mut inquiry.evidence.trials;
            let at = trials.iter().position(|trial| trial.title() == cell.to_string()).unwrap_or_else(|| {
                let (target, mode, cpu, image) = (result.target, result.mode, result.cpu, result.image);
                trials.push(Trial { target, mode, cpu, image, probe, passed: 0, failed: 0 });
                trials.len() - 1
            });
            *if test.outcome.is_failure() { &mut trials[at].failed } else { &mut trials[at].passed } += 1;
        }
    }
}
