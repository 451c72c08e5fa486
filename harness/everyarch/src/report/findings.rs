//! What went wrong in a run, each thing once with the cells where it did.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use super::one_line;
use super::output::gist;
use crate::model::Place;
use crate::model::text::count;
use crate::schema::Explanation;
use crate::schema::{CellError, CellResult, Difference, ErrorKind, Problem, Results, TestResult};

/// More packages than this share one column of a summary.
const MOST_COLUMNS: usize = 8;
/// How many of the different ways in which one test fails a summary shows.
const MOST_WAYS: usize = 3;

/// What to say of a test that is unstable.
pub(super) fn instability(test: &TestResult) -> Option<&'static str> {
    let alone = "it failed among other tests and passed alone; if they share state on purpose, use --isolate";
    let retried = "it failed among other tests, and passed on a retry alone; it may depend on their order";
    test.unstable.then_some(match (test.retried, test.failed_in_batch) {
        (false, _) => alone,
        (true, true) => retried,
        (true, false) => "it failed, and passed on a retry",
    })
}

/// What to say of a test that ran out of time.
pub(super) fn time_limit(test: &TestResult) -> Option<&'static str> {
    (test.outcome == crate::model::Outcome::Timeout)
        .then_some("--timeout raises the limit, as does `timeout` in everyarch.toml")
}

/// What to say of a result that did not come from its cell.
pub(super) fn provenance(test: &TestResult) -> Option<&'static str> {
    match test.ran_on {
        Place::Cell => None,
        Place::Host => Some("it ran on the host"),
        Place::Compiler => Some("it was only compiled"),
    }
}

/// Something, and the cells that it is true of.
pub(super) type InCells<'a, T> = (T, Vec<&'a CellResult>);

/// Groups `(key, value, cell)` by key in the order of first appearance, keeping the first value.
pub(super) fn group<'a, K: Hash + Eq, V>(items: impl Iterator<Item = (K, V, &'a CellResult)>) -> Vec<InCells<'a, V>> {
    let mut places = HashMap::new();
    let mut groups = Vec::<(V, Vec<_>)>::new();
    for (key, value, cell) in items {
        let place = *places.entry(key).or_insert_with(|| {
            groups.push((value, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(cell);
    }
    groups
}

/// Names cells as briefly as the run allows.
pub(super) fn name_cells(cells: &[&CellResult], results: &Results) -> String {
    if cells.len() == results.cells.len() && cells.len() > 1 {
        return "every cell".into();
    }
    let of_target = cells.chunk_by(|a, b| a.name.target == b.name.target).map(|same| {
        let (target, mode) = (&same[0].name.target, &same[0].name.mode);
        let all = || results.cells.iter().filter(|cell| cell.name.target == *target);
        if same.len() > 1 && same.len() == all().count() {
            return format!("{target} (every cell)");
        }
        if same.len() > 1
            && same.iter().all(|cell| cell.name.mode == *mode)
            && same.len() == all().filter(|cell| cell.name.mode == *mode).count()
        {
            return format!("{target} (every {mode} cell)");
        }
        format!("{target} {}", same.iter().map(|cell| cell.name.label.clone()).collect::<Vec<_>>().join(", "))
    });
    one_line(&of_target.collect::<Vec<_>>().join("; "))
}

/// A test's outcome, or `unstable` or `expected` where that says more.
pub(super) fn state(test: &TestResult) -> &'static str {
    match (test.unstable, test.expected) {
        (true, _) => "unstable",
        (_, true) => "expected",
        _ => test.outcome.word(),
    }
}

/// The package of each column of a summary, or none for one column of all.
pub(super) fn columns(results: &Results) -> Vec<Option<&str>> {
    let packages: BTreeSet<_> = results.cells.iter().flat_map(|cell| &cell.tests).map(TestResult::package).collect();
    if packages.len() > MOST_COLUMNS { vec![None] } else { packages.into_iter().map(Some).collect() }
}

/// A test that fails unexpectedly, or passed only on a retry.
pub(super) struct Failure<'a> {
    pub(super) binary: &'a str,
    pub(super) name: &'a str,
    pub(super) explanation: Option<&'a Explanation>,
    /// The different ways in which it fails. There is at least one.
    ways: Vec<InCells<'a, &'a TestResult>>,
}

impl<'a> Failure<'a> {
    /// Its state, or `fail` if it has several.
    pub(super) fn word(&self) -> &'static str {
        let first = state(self.ways[0].0);
        if self.ways.iter().all(|(test, _)| state(test) == first) { first } else { "fail" }
    }

    pub(super) fn shown(&self) -> &[InCells<'a, &'a TestResult>] {
        &self.ways[..self.ways.len().min(MOST_WAYS)]
    }

    /// A line about the ways that are not shown.
    pub(super) fn others(&self, results: &Results) -> Option<String> {
        let hidden = &self.ways[self.shown().len()..];
        let is_hidden = |cell: &&CellResult| hidden.iter().flat_map(|way| &way.1).any(|c| std::ptr::eq(*c, *cell));
        let cells: Vec<_> = results.cells.iter().filter(is_hidden).collect();
        (!cells.is_empty()).then(|| format!("and with other output in {}", name_cells(&cells, results)))
    }
}

pub(super) fn failures(results: &Results) -> Vec<Failure<'_>> {
    let mut by_test = BTreeMap::<_, Vec<_>>::new();
    for cell in &results.cells {
        for test in cell.tests.iter().filter(|test| test.is_unexpected() || test.retried) {
            let way = (state(test), &test.reason, gist(test));
            by_test.entry((&*test.binary, &*test.name)).or_default().push((way, test, cell));
        }
    }
    let explanations = results.explanations_by_test();
    let failure = |((binary, name), each): (_, Vec<_>)| Failure {
        binary,
        name,
        explanation: explanations.get(&(binary, name)).copied(),
        ways: group(each.into_iter()),
    };
    by_test.into_iter().map(failure).collect()
}

pub(super) fn problems(results: &Results) -> Vec<InCells<'_, &Problem>> {
    group(results.cells.iter().flat_map(|cell| cell.problems.iter().map(move |p| ((&p.binary, &p.text), p, cell))))
}

pub(super) fn differences(results: &Results) -> Vec<InCells<'_, &Difference>> {
    let each = results.cells.iter().flat_map(|cell| cell.differences.iter().map(move |found| (found, cell)));
    group(each.map(|(found, cell)| ((&found.binary, &found.name, &found.text, found.fails), found, cell)))
}

/// Why cells did not run, other than that the user interrupted.
pub(super) fn errors(results: &Results) -> Vec<InCells<'_, &CellError>> {
    let each = results.cells.iter().filter_map(|cell| Some((cell.error.as_ref()?, cell)));
    group(
        each.filter(|(error, _)| error.kind != ErrorKind::Interrupted)
            .map(|(error, cell)| (&error.message, error, cell)),
    )
}

/// What the checkers have to say besides failures: their warnings, and how hard the tests were tried.
pub(super) fn checkers_notes(results: &Results) -> Vec<String> {
    let mut notes = Vec::new();
    for cell in &results.cells {
        for test in cell.tests.iter().filter(|test| !test.outcome.is_failure()) {
            notes.extend(test.warnings.first().map(|warning| {
                let place = warning.store.last().map_or_else(String::new, |frame| format!(", written in {frame}"));
                format!("{} {} is doubtful: {}{place} ({})", test.binary, test.name, warning.text, cell.id())
            }));
        }
        let counts: Vec<_> = cell.tests.iter().filter_map(|test| test.old_values).collect();
        let (total, tried) = (counts.iter().sum::<u64>(), counts.iter().filter(|count| **count > 0).count());
        if total > 0 {
            let (values, tests) = (count(total as usize, "old value"), count(counts.len(), "test"));
            notes.push(format!("{} tried {values}, in {tried} of {tests}; a pass is no proof", cell.id()));
        } else if !counts.is_empty() && cell.error.is_none() {
            notes.push(format!("{} found no load to give an old value to, so its passes show nothing", cell.id()));
        }
    }
    notes
}
