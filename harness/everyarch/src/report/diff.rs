//! What changed between two runs, each change once with the cells where it did.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use console::{Style, style};

use super::findings::{group, name_cells};
use super::one_line;
use crate::schema::{CellResult, Results, TestResult};

/// The kinds of change, in the order of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Change {
    Broken,
    Lost,
    Fact,
    Fixed,
    Changed,
    New,
    Tool,
}

impl Change {
    fn word(self) -> &'static str {
        match self {
            Change::Broken => "broken",
            Change::Lost => "lost",
            Change::Fact => "fact",
            Change::Fixed => "fixed",
            Change::Changed => "changed",
            Change::New => "new",
            Change::Tool => "tool",
        }
    }

    fn is_for_the_worse(self) -> bool {
        self <= Change::Fact
    }
}

/// The changes between two runs.
pub(crate) struct Diff {
    /// The kind, the words and the cells.
    changes: Vec<(Change, String, String)>,
}

fn state(test: &TestResult) -> &'static str {
    if test.unstable { "unstable" } else { test.outcome.word() }
}

/// Each key of either map that has different values, as "was A, now B".
fn changed_values(old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> Vec<String> {
    let show = |value: Option<&String>| value.map_or_else(|| "absent".to_owned(), |value| format!("`{value}`"));
    let names: BTreeSet<_> = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    names.into_iter().map(|name| format!("{name} was {}, now {}", show(old.get(name)), show(new.get(name)))).collect()
}

fn test_changes(old: Option<&TestResult>, new: Option<&TestResult>) -> Vec<(Change, String)> {
    let fails = |test: &TestResult| test.unstable || test.outcome.is_failure();
    match (old, new) {
        (Some(old), Some(new)) if state(old) == state(new) => {
            changed_values(&old.facts, &new.facts).into_iter().map(|text| (Change::Fact, text)).collect()
        }
        (Some(old), Some(new)) => {
            let kind = match (fails(old), fails(new), state(new)) {
                (false, true, _) => Change::Broken,
                (.., "skip") => Change::Lost,
                (true, false, _) => Change::Fixed,
                _ => Change::Changed,
            };
            vec![(kind, format!("was {}, now {}", state(old), state(new)))]
        }
        (None, Some(new)) => {
            vec![(if fails(new) { Change::Broken } else { Change::New }, format!("new, {}", state(new)))]
        }
        (_, None) => vec![(Change::Lost, "vanished".into())],
    }
}

/// A doctest goes by its name in snapshots, so that it is the same test after an edit above it.
fn tests_of(cell: Option<&CellResult>) -> BTreeMap<(&str, &str), &TestResult> {
    let tests = cell.into_iter().flat_map(|cell| &cell.tests);
    tests.map(|test| ((&*test.binary, test.recorded_name()), test)).collect()
}

fn cell_changes(old: Option<&CellResult>, new: &CellResult) -> Vec<(Change, String)> {
    let mut changes = match (old.map(|old| &old.error), &new.error) {
        (None | Some(None), Some(error)) => vec![(Change::Broken, format!("the cell did not run: {}", error.message))],
        (None, None) => vec![(Change::New, "the cell is new".into())],
        (Some(Some(_)), None) => vec![(Change::Fixed, "the cell runs now".into())],
        _ => Vec::new(),
    };
    let (before, after) = (tests_of(old), tests_of(Some(new)));
    for test in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (then, now) = (before.get(test).copied(), after.get(test).copied());
        // That a cell came or broke off is said once, and not for each of its tests.
        let mut found = test_changes(then, now);
        found.retain(|(kind, _)| match kind {
            Change::New => old.is_some_and(|old| old.error.is_none()),
            _ => now.is_some() || new.error.is_none(),
        });
        changes.extend(found.into_iter().map(|(kind, text)| (kind, format!("{} {}: {text}", test.0, test.1))));
    }
    let old_problems = old.map_or(&[][..], |old| &old.problems);
    for (kind, these, others) in
        [(Change::Broken, &new.problems[..], old_problems), (Change::Fixed, old_problems, &new.problems)]
    {
        let alone = these.iter().filter(|problem| others.iter().all(|other| other.binary != problem.binary));
        changes.extend(alone.map(|problem| (kind, format!("{}: {}", problem.binary, problem.text))));
    }
    if let Some(old) = old.filter(|old| old.error.is_none() && new.error.is_none()) {
        changes.extend(changed_values(&old.tools, &new.tools).into_iter().map(|text| (Change::Tool, text)));
    }
    changes
}

impl Diff {
    pub(crate) fn new(old: &Results, new: &Results) -> Self {
        let before: BTreeMap<_, _> = old.cells.iter().map(|cell| (cell.id(), cell)).collect();
        let each = new.cells.iter().flat_map(|cell| {
            cell_changes(before.get(&cell.id()).copied(), cell).into_iter().map(move |c| (c.clone(), c, cell))
        });
        let mut changes: Vec<_> =
            group(each).into_iter().map(|((kind, text), cells)| (kind, text, name_cells(&cells, new))).collect();
        let gone: Vec<_> = old.cells.iter().filter(|cell| new.cells.iter().all(|c| c.id() != cell.id())).collect();
        if !gone.is_empty() {
            changes.push((Change::Lost, "the cell is not in the new run".into(), name_cells(&gone, old)));
        }
        changes.sort();
        Diff { changes }
    }

    /// Whether a test or a cell broke or was lost, or a fact changed.
    pub(crate) fn is_for_the_worse(&self) -> bool {
        self.changes.iter().any(|(kind, ..)| kind.is_for_the_worse())
    }

    pub(crate) fn render(&self) -> String {
        let mut out = String::new();
        for (kind, text, cells) in &self.changes {
            let look = match kind {
                Change::Fixed => Style::new().green(),
                _ if kind.is_for_the_worse() => Style::new().red().bold(),
                _ => Style::new().cyan(),
            };
            let _ = writeln!(
                out,
                "{:<7} {} {}",
                look.apply_to(kind.word()),
                one_line(text),
                style(format!("({cells})")).dim()
            );
        }
        let counts =
            self.changes.chunk_by(|a, b| a.0 == b.0).map(|same| format!("{} {}", same.len(), same[0].0.word()));
        if out.is_empty() {
            "nothing changed\n".into()
        } else {
            format!("{out}\n{}\n", counts.collect::<Vec<_>>().join(", "))
        }
    }
}
