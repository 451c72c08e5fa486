//! The search for the cause of one test's failure: which trial comes next.

use std::collections::BTreeSet;
use std::fmt;

use super::lab::Lab;
use crate::catalog::Cell;
use crate::judge::explain::{
    Basis, Benefit, CONTROL, Conclusion, Evidence, MOST_FURTHER_CELLS, Proposal, Sample, Traits,
};
use crate::model::CellId;
use crate::schema::{Cause, Results};

/// How many of a test's further cells may be ones that only perhaps decide something, or that take another target's
/// tools just to clear a suspect which no cell points to.
const MOST_GUESSES: usize = 3;
/// How many cells may be run in the search for twins.
const MOST_TWIN_CELLS: usize = 4;
/// A test that this many targets lack is taken to be written for the others.
const MOST_ABSENCES: usize = 2;
/// A test runs this often again in one cell where it failed and in one where it passed.
const REPEATS: u32 = 8;
/// It runs this often in an experiment whose outcome could confirm a cause.
const CONFIRMING_RUNS: u32 = 3;

/// Runs of one test in one cell.
pub(super) struct Step<'a> {
    pub(super) cell: Cell<'a>,
    /// For the C compiler.
    pub(super) flags: &'static [&'static str],
    pub(super) runs: u32,
    /// Whether it failed without the flags. If they leave that as it was, one run is enough.
    pub(super) control_fails: Option<bool>,
    /// Whether one more run is to show the system calls of a failure.
    pub(super) logs_calls: bool,
}

impl<'a> Step<'a> {
    pub(super) fn once(cell: Cell<'a>) -> Self {
        Step { cell, flags: &[], runs: 1, control_fails: None, logs_calls: false }
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.cell.id())?;
        if self.flags.is_empty() { Ok(()) } else { write!(f, ", built with {}", self.flags.join(" ")) }
    }
}

pub(super) struct Inquiry<'r> {
    pub(super) test: (&'r str, &'r str),
    pub(super) evidence: Evidence<'r>,
    /// The targets that do not have the test.
    pub(super) absent: BTreeSet<String>,
    /// The cells that it has run in, with or without a result.
    tried: BTreeSet<CellId>,
    /// The cells where it has been repeated, or was to be.
    repeated: BTreeSet<CellId>,
    rebuilt_with: Vec<&'static [&'static str]>,
    /// How many further cells it has had that needed neither a build nor a guest, and how many others.
    quick_cells: usize,
    costly_cells: usize,
    guesses: usize,
    twin_cells: usize,
    has_repeated_pass: bool,
}

impl<'r> Inquiry<'r> {
    pub(super) fn new(results: &'r Results, test: (&'r str, &'r str), evidence: Evidence<'r>) -> Self {
        let finished = || results.cells.iter().filter(|cell| cell.error.is_none());
        let having = finished().filter(|cell| cell.tests.iter().any(|t| (&*t.binary, &*t.name) == test));
        let having: BTreeSet<_> = having.map(|cell| &cell.name.target).collect();
        let targets = finished().map(|cell| &cell.name.target);
        Inquiry {
            tried: results.cells.iter().map(|cell| cell.id()).collect(),
            absent: targets.filter(|target| !having.contains(target)).cloned().collect(),
            test,
            evidence,
            repeated: BTreeSet::new(),
            rebuilt_with: Vec::new(),
            quick_cells: 0,
            costly_cells: 0,
            guesses: 0,
            twin_cells: 0,
            has_repeated_pass: false,
        }
    }

    /// Whether it has to stay in guests. A test that the user ran only there may do what no host should have done to it.
    pub(super) fn is_confined(&self) -> bool {
        !self.evidence.samples().iter().any(|sample| sample.traits.uses_hosts_kernel())
    }

    pub(super) fn lacks_a_pass(&self) -> bool {
        self.evidence.conclusion().causes == [Cause::Everywhere]
    }

    /// The next trial, if there is one that could tell more.
    pub(super) fn next<'a>(&mut self, lab: &mut Lab<'a>) -> Option<Step<'a>> {
        let (samples, conclusion) = (self.evidence.samples(), self.evidence.conclusion());
        // A rebuild changes the folder too.
        if let Some((cell, fails)) =
            self.evidence.changed_by_rebuild().filter(|_| !self.rebuilt_with.contains(&CONTROL))
        {
            self.rebuilt_with.push(CONTROL);
            let step = Step::once(lab.cell(&cell)?.clone());
            return Some(Step { flags: CONTROL, runs: CONFIRMING_RUNS, control_fails: Some(fails), ..step });
        }
        if conclusion.causes == [Cause::Flaky] || conclusion.basis == Basis::Experiment {
            return None;
        }
        if self.repeated.is_empty() {
            return self.repeat(lab, &samples, true).map(|step| Step { logs_calls: true, ..step });
        }
        let candidates = self.candidates(lab, &samples, &conclusion);
        // One pass on the host says more than any number of further failures.
        if let Some((host, _)) = candidates.iter().find(|(cell, _)| cell.runs_on_host() && self.lacks_a_pass()) {
            self.tried.insert(host.id());
            return Some(Step::once(host.clone()));
        }
        if conclusion.basis == Basis::Correlation {
            let rebuilds = self.evidence.rebuilds();
            let is_unexplained = conclusion.causes[0] >= Cause::Arch;
            let step = (self.rebuild(lab, rebuilds.iter().filter(|proposal| proposal.fits)))
                .or_else(|| self.further_cell(lab, &candidates))
                .or_else(|| self.rebuild(lab, rebuilds.iter().filter(|_| is_unexplained)));
            if step.is_some() {
                return step;
            }
        }
        let twin = conclusion.sole_cause.and_then(|cause| self.twin(lab, &samples, &candidates, cause));
        if twin.is_some() || std::mem::replace(&mut self.has_repeated_pass, true) {
            return twin;
        }
        self.repeat(lab, &samples, false)
    }

    /// Repeats it in the quickest cell where it failed, or where it passed, by preference on an ISA that fails.
    fn repeat<'a>(&mut self, lab: &Lab<'a>, samples: &[Sample], fails: bool) -> Option<Step<'a>> {
        let on_failing_isa = |of: &Sample| samples.iter().any(|s| s.fails() && s.traits.isa() == of.traits.isa());
        let alike = samples.iter().filter(|sample| sample.fails() == fails);
        let cells = alike.filter_map(|sample| Some((lab.cell(&sample.traits.cell)?, sample)));
        let (cell, _) = cells.min_by_key(|(cell, sample)| (cell.needs_shares(), !on_failing_isa(sample)))?;
        self.repeated.insert(cell.id());
        Some(Step { runs: REPEATS, ..Step::once(cell.clone()) })
    }

    fn rebuild<'a, 'p>(&mut self, lab: &Lab<'a>, proposals: impl Iterator<Item = &'p Proposal>) -> Option<Step<'a>> {
        let mut open = proposals.filter(|proposal| lab.can_rebuild() && !self.rebuilt_with.contains(&proposal.flags));
        let (proposal, cell) = open.find_map(|proposal| {
            let cells = proposal.cells.iter().filter_map(|id| lab.cell(id));
            // Only a failure that comes every time can be said to have gone.
            let cost = |cell: &&Cell<'_>| (cell.needs_shares(), !self.repeated.contains(&cell.id()));
            Some((proposal, cells.min_by_key(cost)?.clone()))
        })?;
        if proposal.cells_fail && self.repeated.insert(cell.id()) {
            return Some(Step { runs: CONFIRMING_RUNS, ..Step::once(cell) });
        }
        self.rebuilt_with.push(proposal.flags);
        let control_fails = Some(proposal.cells_fail);
        Some(Step { flags: proposal.flags, runs: CONFIRMING_RUNS, control_fails, ..Step::once(cell) })
    }

    /// The cells that it has not run in and could, each with what is known of it.
    fn candidates<'a>(
        &self,
        lab: &mut Lab<'a>,
        samples: &[Sample],
        conclusion: &Conclusion,
    ) -> Vec<(Cell<'a>, Traits)> {
        let of_cpu = [Cause::VectorLength, Cause::CpuFeature, Cause::CacheLine];
        if conclusion.causes.iter().any(|cause| of_cpu.contains(cause)) {
            lab.add_switched_cpus(samples);
        }
        let is_confined = self.is_confined();
        let is_known = |cell: &Cell<'_>| samples.iter().any(|sample| sample.traits.cell.target == cell.target.name);
        let is_open = |cell: &&Cell<'_>| {
            let may_have_it = self.absent.len() < MOST_ABSENCES && !self.absent.contains(&cell.target.name);
            (is_known(cell) || may_have_it)
                && (cell.needs_shares() || !is_confined)
                && !self.tried.contains(&cell.id())
                && !lab.failed_to_build(cell)
        };
        lab.cells().filter(is_open).map(|cell| (cell.clone(), lab.traits(cell, samples))).collect()
    }

    /// The one of `candidates` that tells the most for its cost.
    fn further_cell<'a>(&mut self, lab: &Lab<'a>, candidates: &[(Cell<'a>, Traits)]) -> Option<Step<'a>> {
        let traits: Vec<_> = candidates.iter().map(|(_, traits)| traits.clone()).collect();
        let may_guess = self.guesses < MOST_GUESSES;
        let scored = candidates.iter().zip(self.evidence.appraise(&traits)).filter_map(|((cell, _), benefit)| {
            let gain = match benefit {
                Benefit::Clears(_) if !may_guess && !lab.is_built(cell) => return None,
                Benefit::Decides(pairs) | Benefit::Clears(pairs) => 10_000 * (1 + pairs.isqrt()),
                Benefit::MayDecide if may_guess => 30_000,
                Benefit::Narrows if !cell.needs_shares() => 100,
                Benefit::MayClear if !cell.needs_shares() && may_guess => 12,
                _ => return None,
            };
            let (cost, decides) = (lab.cost(cell), matches!(benefit, Benefit::Decides(_)));
            let spent = if cost == 1 { self.quick_cells } else { self.costly_cells };
            (spent < MOST_FURTHER_CELLS).then_some(((decides, gain / cost), benefit, cell))
        });
        // Of equals, the first: a target's cpus are listed from the oldest.
        let (_, benefit, cell) = scored.rev().max_by_key(|(score, ..)| *score)?;
        self.tried.insert(cell.id());
        *if lab.cost(cell) == 1 { &mut self.quick_cells } else { &mut self.costly_cells } += 1;
        self.guesses += usize::from(match benefit {
            Benefit::MayDecide | Benefit::MayClear => true,
            Benefit::Clears(_) => !lab.is_built(cell),
            _ => false,
        });
        Some(Step::once(cell.clone()))
    }

    /// The next run for the cheapest pair of cells that could confirm `cause`.
    fn twin<'a>(
        &mut self,
        lab: &Lab<'a>,
        samples: &[Sample],
        candidates: &[(Cell<'a>, Traits)],
        cause: Cause,
    ) -> Option<Step<'a>> {
        // Each cell, with what it still costs.
        let mut cells = Vec::new();
        for sample in samples {
            let Some(cell) = lab.cell(&sample.traits.cell) else { continue };
            if sample.is_repeated() || !self.repeated.contains(&cell.id()) {
                cells.push((cell, &sample.traits, if sample.is_repeated() { 0 } else { lab.cost(cell) }));
            }
        }
        cells.extend(candidates.iter().map(|(cell, traits)| (cell, traits, 2 * lab.cost(cell))));
        let pairs = self.evidence.twins(cause, &cells.iter().map(|(_, traits, _)| *traits).collect::<Vec<_>>());
        let cost = |pair: &[usize; 2]| cells[pair[0]].2 + cells[pair[1]].2;
        let pair = pairs.into_iter().filter(|pair| cost(pair) > 0).min_by_key(cost)?;
        let (cell, ..) = pair.into_iter().map(|at| cells[at]).find(|(.., cost)| *cost > 0)?;
        if self.twin_cells == MOST_TWIN_CELLS {
            return None;
        }
        self.twin_cells += 1;
        self.tried.insert(cell.id());
        self.repeated.insert(cell.id());
        Some(Step { runs: CONFIRMING_RUNS, ..Step::once(cell.clone()) })
    }
}
