//! Holds each cell's verdicts against those of a project's own runner on the host.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::list::{Change, Origin, Project, Traced};

pub(super) const HEADING: &str = "| Project | Tests on the host | Cells | Same verdict | Project's | QEMU's | Host's | Not traced |\n|---|---|---|---|---|---|---|---|";

/// The other runners know only these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Verdict {
    Pass,
    Skip,
    Fail,
}

/// By name. Several binaries may have a test of one name, and then its verdicts are in order.
pub(super) type Verdicts = BTreeMap<String, Vec<Verdict>>;

pub(super) fn gather(verdicts: impl IntoIterator<Item = (String, Verdict)>) -> Verdicts {
    let mut gathered = Verdicts::new();
    for (name, verdict) in verdicts {
        gathered.entry(name).or_default().push(verdict);
    }
    gathered.values_mut().for_each(|verdicts| verdicts.sort_unstable());
    gathered
}

/// What everyarch found in one cell.
pub(super) struct Cell {
    pub(super) name: String,
    pub(super) verdicts: Verdicts,
    /// What went wrong that is no test's outcome.
    pub(super) troubles: Vec<String>,
}

#[derive(Default)]
pub(super) struct Comparison {
    native: usize,
    cells: usize,
    same: usize,
    traced: BTreeMap<Origin, usize>,
    untraced: Vec<String>,
    /// The entries that fit no difference.
    stale: Vec<String>,
}

fn change(native: Option<&Verdict>, ours: Option<&Verdict>) -> Option<Change> {
    match (native, ours) {
        _ if native == ours => None,
        (_, Some(Verdict::Fail)) => Some(Change::Fails),
        (_, None) => Some(Change::Absent),
        (None, _) => Some(Change::Extra),
        (_, Some(Verdict::Pass)) => Some(Change::Passes),
        (_, Some(Verdict::Skip)) => Some(Change::Skips),
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    regex_lite::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text))
}

impl Comparison {
    pub(super) fn new(native: &Verdicts, cells: &[Cell], traced: &[Traced]) -> Self {
        let mut comparison =
            Comparison { native: native.values().flatten().count(), cells: cells.len(), ..Comparison::default() };
        let mut used = BTreeSet::new();
        for cell in cells {
            let mut differences: Vec<_> = cell.troubles.iter().map(|trouble| (trouble, Change::Fails)).collect();
            for name in native.keys().chain(cell.verdicts.keys()).collect::<BTreeSet<_>>() {
                let [theirs, ours] = [native, &cell.verdicts].map(|all| all.get(name).map_or(&[][..], Vec::as_slice));
                for at in 0..theirs.len().max(ours.len()) {
                    match change(theirs.get(at), ours.get(at)) {
                        Some(change) => differences.push((name, change)),
                        None => comparison.same += 1,
                    }
                }
            }
            for (name, change) in differences {
                let fits = |entry: &Traced| {
                    entry.change == change && matches(&entry.cells, &cell.name) && matches(&entry.tests, name)
                };
                match traced.iter().position(fits) {
                    Some(at) => {
                        used.insert(at);
                        *comparison.traced.entry(traced[at].to).or_default() += 1;
                    }
                    None => comparison.untraced.push(format!("{}: {change:?}: {name}", cell.name)),
                }
            }
        }
        let unused = traced.iter().enumerate().filter(|(at, entry)| !used.contains(at) && !entry.sometimes);
        comparison.stale =
            unused.map(|(_, entry)| format!("no difference fits `{}` ({})", entry.tests, entry.why)).collect();
        comparison
    }

    /// What keeps the census from being in order.
    pub(super) fn complaints(&self) -> impl Iterator<Item = &String> {
        self.untraced.iter().chain(&self.stale)
    }

    /// Its line under [`HEADING`].
    pub(super) fn row(&self, project: &Project) -> String {
        let Comparison { native, cells, same, .. } = self;
        let [projects, qemus, hosts] =
            [Origin::Project, Origin::Qemu, Origin::Host].map(|origin| self.traced.get(&origin).unwrap_or(&0));
        let (name, version, untraced) = (&project.name, &project.version, self.untraced.len());
        format!("| {name} {version} | {native} | {cells} | {same} | {projects} | {qemus} | {hosts} | {untraced} |")
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Fail, Pass};
    use super::*;

    #[test]
    fn an_entry_traces_only_its_own_change_in_its_own_cells() {
        let verdicts =
            |list: &[(&str, Verdict)]| gather(list.iter().map(|(name, verdict)| ((*name).to_owned(), *verdict)));
        let native = verdicts(&[("same", Fail), ("twin", Pass), ("twin", Pass), ("x86::a", Pass), ("x86::b", Pass)]);
        let ours = [("same", Fail), ("twin", Fail), ("twin", Pass), ("x86::b", Fail)];
        let cells = ["a user", "a system"].map(|name| Cell {
            name: name.into(),
            verdicts: verdicts(&ours),
            troubles: Vec::new(),
        });
        let entry = |text: &str| toml::from_str::<Traced>(&format!("to = 'project'\nwhy = 'so'\n{text}")).unwrap();
        let traced = [
            entry("tests = '^x86'\nchange = 'absent'"),
            entry("tests = 'twin'\nchange = 'fails'\ncells = 'user'"),
            entry("tests = 'same'\nchange = 'fails'"),
        ];
        let comparison = Comparison::new(&native, &cells, &traced);
        let complaints: Vec<_> = comparison.complaints().collect();
        let expected = [
            "a user: Fails: x86::b",
            "a system: Fails: twin",
            "a system: Fails: x86::b",
            "no difference fits `same` (so)",
        ];
        assert_eq!(complaints, expected);
        assert_eq!((comparison.same, comparison.traced[&Origin::Project]), (4, 3));
    }
}
