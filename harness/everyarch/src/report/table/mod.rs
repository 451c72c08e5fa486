//! A support table: tests by targets, from results or from snapshots.

mod write;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;

pub(crate) use self::write::Format;
use crate::error::{Context, Result};
use crate::results::{Outcome, Results, package_of, snapshot};

/// How one test went in the cells of one target, by the cell's label.
type Entry = BTreeMap<String, (Outcome, Option<String>)>;

/// The tests of one package, against one variant.
#[derive(Default)]
struct Section {
    /// For each target, the cells that broke off, and so may lack a result.
    targets: BTreeMap<String, BTreeSet<String>>,
    /// By test name and binary, and then by target.
    tests: BTreeMap<(String, String), BTreeMap<String, Entry>>,
}

pub(crate) struct Table<'a> {
    /// By package and variant.
    sections: BTreeMap<(String, Option<String>), Section>,
    /// Whether a test with this binary and name is a row.
    takes: &'a dyn Fn(&str, &str) -> bool,
}

impl<'a> Table<'a> {
    pub(crate) fn new(takes: &'a dyn Fn(&str, &str) -> bool) -> Self {
        Table { sections: BTreeMap::new(), takes }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    fn entry(&mut self, variant: Option<&str>, target: &str, (binary, name): (&str, &str)) -> Option<&mut Entry> {
        (self.takes)(binary, name).then(|| {
            let section = self.sections.entry((package_of(binary).into(), variant.map(String::from))).or_default();
            section.targets.entry(target.into()).or_default();
            section.tests.entry((name.into(), binary.into())).or_default().entry(target.into()).or_default()
        })
    }

    /// Adds a run. Its results replace earlier ones of the same test and cell.
    pub(crate) fn add_results(&mut self, results: &Results) {
        for cell in &results.cells {
            for test in &cell.tests {
                let name = test.snapshot_name.as_ref().unwrap_or(&test.name);
                let found = match test.outcome {
                    _ if test.unstable => (Outcome::Fail, Some("unstable".into())),
                    outcome => (outcome, test.reason.clone()),
                };
                if let Some(entry) = self.entry(results.variant.as_deref(), &cell.target, (&test.binary, name)) {
                    entry.insert(cell.label(), found);
                }
            }
        }
        for (_, section) in self.sections.iter_mut().filter(|((_, variant), _)| *variant == results.variant) {
            for cell in results.cells.iter().filter(|cell| cell.error.is_some()) {
                section.targets.entry(cell.target.clone()).or_default().insert(cell.label());
            }
        }
    }

    /// Adds every snapshot of ours under `folder`, other than in hidden folders and build folders.
    pub(crate) fn add_snapshots(&mut self, folder: &Utf8Path) -> Result<()> {
        let is_source = |entry: &walkdir::DirEntry| {
            let built = ["CACHEDIR.TAG", "CMakeCache.txt"].iter().any(|mark| entry.path().join(mark).exists());
            entry.depth() == 0 || !built && !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_source) {
            let entry = entry.at("read", folder)?;
            let Some(path) = Utf8Path::from_path(entry.path()).filter(|path| is_snapshot(path)) else { continue };
            let stem = path.file_stem().unwrap_or_default();
            let (target, variant) = stem.split_once('.').map_or((stem, None), |(target, rest)| (target, Some(rest)));
            for (label, records) in snapshot::read(path)?.cells {
                for ((binary, name), record) in records {
                    if let Some(entry) = self.entry(variant, target, (&binary, &name)) {
                        entry.insert(label.clone(), (record.outcome, record.reason));
                    }
                }
            }
        }
        Ok(())
    }
}

/// A project may keep insta's snapshots of its own in a folder of the same name.
fn is_snapshot(path: &Utf8Path) -> bool {
    let is_ours = |text: String| text.lines().take(4).any(|line| line == "source: everyarch");
    path.extension() == Some("snap") && std::fs::read_to_string(path).is_ok_and(is_ours)
}

/// The rows that share a header, a module or a gtest suite.
#[derive(Default)]
struct Group {
    /// A row's name, and a word for each target.
    rows: Vec<(String, Vec<String>)>,
    /// The rows that something is true of, by the targets and the reason.
    notes: BTreeMap<(String, String), Vec<String>>,
}

/// A test's group, and its name within it. The module `string_h` stands for the header `string.h`.
fn split_name(name: &str) -> (String, &str) {
    let parts = name.split_once("::").or_else(|| name.split_once('.'));
    match parts.filter(|(group, rest)| !rest.is_empty() && !group.contains(' ') && !name.contains(" - ")) {
        Some((group, rest)) => {
            (group.strip_suffix("_h").map_or_else(|| group.into(), |stem| format!("{stem}.h")), rest)
        }
        None => (String::new(), name),
    }
}

/// The word for an entry, where the cells `broken` may lack a result.
fn word(entry: Option<&Entry>, broken: &BTreeSet<String>) -> String {
    let outcomes = || entry.into_iter().flat_map(Entry::values).map(|(outcome, _)| *outcome);
    let unknown = broken.iter().filter(|label| entry.is_none_or(|entry| !entry.contains_key(*label))).count();
    let all = outcomes().count() + unknown;
    let passes = outcomes().filter(|outcome| *outcome == Outcome::Pass).count();
    match (passes, outcomes().filter(|outcome| outcome.is_failure()).count()) {
        (0, 0) if unknown > 0 => "unknown".into(),
        (0, 0) if all == 0 => String::new(),
        (0, 0) => "n/a".into(),
        (_, 0) if passes == all => "yes".into(),
        (_, 0) => format!("yes in {passes}/{all}"),
        (0, _) => "no".into(),
        (_, failures) => format!("no in {failures}/{all}"),
    }
}

impl Section {
    fn groups(&self) -> BTreeMap<String, Group> {
        let mut groups = BTreeMap::<_, Group>::new();
        let mut uses = BTreeMap::<_, usize>::new();
        self.tests.keys().for_each(|(name, _)| *uses.entry(name).or_default() += 1);
        for ((name, binary), entries) in &self.tests {
            let (group, row) = split_name(name);
            let row = if uses[name] > 1 { format!("{row} ({binary})") } else { row.to_owned() };
            let group = groups.entry(group).or_default();
            let mut reasons = BTreeMap::<_, BTreeSet<_>>::new();
            for (target, entry) in entries {
                for reason in entry.values().filter_map(|(_, reason)| reason.as_ref()) {
                    reasons.entry(reason).or_default().insert(target.as_str());
                }
            }
            for (reason, targets) in reasons {
                let everywhere = targets.len() == self.targets.len() && targets.len() > 1;
                let targets = if everywhere { "every target".into() } else { Vec::from_iter(targets).join(", ") };
                group.notes.entry((targets, reason.clone())).or_default().push(row.clone());
            }
            group
                .rows
                .push((row, self.targets.iter().map(|(target, broken)| word(entries.get(target), broken)).collect()));
        }
        groups
    }
}
