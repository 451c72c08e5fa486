//! Snapshots: the accepted outcomes and facts of a package on a target, in insta's file format.

mod compare;
mod format;

use camino::{Utf8Path, Utf8PathBuf};

pub(crate) use self::format::{Records, Snapshot};
use super::{CellResult, Difference};
use crate::build::Package;
use crate::error::{Context, Error, Kind, Result};
use crate::store::Versions;
use crate::util::{console, files};

pub(crate) const FOLDER: &str = "snapshots";

/// How much of a package a run took in, which says whether a missing test has vanished.
pub(crate) struct Scope<'a> {
    /// Whether a filter chose among the tests.
    pub(crate) filtered: bool,
    /// The binaries that were built, or none if that was all of them.
    pub(crate) binaries: Option<Vec<&'a str>>,
}

/// The snapshot of one package for one target and variant.
pub(crate) struct SnapshotFile<'a> {
    package: &'a Package,
    name: String,
    path: Utf8PathBuf,
    accepted: Option<Snapshot>,
}

/// Reads a snapshot file.
pub(crate) fn read(path: &Utf8Path) -> Result<Snapshot> {
    let read = || {
        let file = insta::Snapshot::from_file(path.as_std_path()).at("read the snapshot", path)?;
        let insta::internals::SnapshotContents::Text(body) = file.contents() else {
            return Err(Error::usage(format!("{path} is not a text snapshot")));
        };
        Snapshot::parse(&body.to_string()).map_err(|(line, cause)| {
            let whole = std::fs::read_to_string(path).unwrap_or_default();
            let header = whole.lines().skip(1).position(|line| line.trim_end() == "---").map_or(0, |end| end + 2);
            Error::usage(format!("{path}:{}: {cause}", header + line + 1))
        })
    };
    read().map_err(|error| error.into_kind(Kind::Usage).help("mend the file, or delete it and run with --accept"))
}

impl<'a> SnapshotFile<'a> {
    pub(crate) fn open(package: &'a Package, target: &str, variant: Option<&str>) -> Result<Self> {
        let name = variant.map_or_else(|| target.to_owned(), |variant| format!("{target}.{variant}"));
        let path = package.folder.join(FOLDER).join(format!("{name}.snap"));
        let accepted = path.exists().then(|| read(&path)).transpose()?;
        Ok(SnapshotFile { package, name, path, accepted })
    }

    /// Judges the cells of the snapshot's target. With `accept` it writes the snapshot, and then nothing differs.
    pub(crate) fn judge(&self, cells: &mut [CellResult], scope: &Scope<'_>, accept: bool) -> Result<()> {
        // Native cells and boards depend on a CPU that is not pinned, and a cell that broke off says too little.
        let mut cells: Vec<_> = cells.iter_mut().filter(|cell| !cell.mode.is_real()).collect();
        let has_snapshots =
            || files::list(&self.package.folder.join(FOLDER)).iter().any(|f| f.as_str().ends_with(".tools.toml"));
        if self.accepted.is_none() && !accept && !has_snapshots() {
            return Ok(());
        }
        let mut updated = self.accepted.clone().unwrap_or_default();
        let mut tools = Versions::new();
        for cell in cells.iter().filter(|cell| cell.error.is_none()) {
            self.update(&mut updated, cell, scope);
            tools.extend(cell.tools.clone());
        }
        let reference = if accept { Some(&updated) } else { self.accepted.as_ref() };
        let mut differs = false;
        for cell in &mut cells {
            let mut found = self.compare(reference.and_then(|snapshot| snapshot.cells.get(&cell.label())), cell, scope);
            if found.iter().any(|difference| difference.fails) {
                differs = true;
                found.extend(self.tool_changes(&cell.tools).into_iter().map(|text| self.mention(text)));
            }
            cell.differences.extend(found);
        }

        let pending = Utf8PathBuf::from(format!("{}.new", self.path));
        if accept && !updated.cells.is_empty() && !tools.is_empty() {
            if self.accepted.as_ref() != Some(&updated) {
                files::write(&self.path, self.text(&updated))?;
                console::status("Accepted", &self.path);
            }
            self.write_tools(tools)?;
        } else if differs {
            files::write(&pending, self.text(&updated))?;
            console::status("Wrote", &pending);
        }
        let ran = |label: &String| cells.iter().any(|cell| cell.error.is_none() && cell.label() == *label);
        if accept || !differs && !scope.filtered && scope.binaries.is_none() && updated.cells.keys().all(ran) {
            let _ = std::fs::remove_file(pending);
        }
        Ok(())
    }

    /// Marks the failures of `cell` that the snapshot holds, ahead of the judging.
    pub(crate) fn mark_expected(&self, cell: &mut CellResult) {
        let Some(recorded) = self.accepted.as_ref().and_then(|snapshot| snapshot.cells.get(&cell.label())) else {
            return;
        };
        for test in cell.tests.iter_mut().filter(|test| test.package() == self.package.name) {
            compare::compare(test, recorded.get(&compare::key(test)));
        }
    }

    fn seen(&self, cell: &CellResult, before: Option<&Records>) -> Records {
        let tests = cell.tests.iter().filter(|test| test.package() == self.package.name);
        let record =
            |test| (compare::key(test), compare::record(test, before.and_then(|all| all.get(&compare::key(test)))));
        tests.map(record).collect()
    }

    fn vanished(recorded: &Records, seen: &Records, scope: &Scope<'_>) -> Vec<(String, String)> {
        compare::vanished(recorded, seen, |binary| {
            !scope.filtered && scope.binaries.as_ref().is_none_or(|built| built.contains(&binary))
        })
    }

    fn update(&self, snapshot: &mut Snapshot, cell: &CellResult, scope: &Scope<'_>) {
        let seen = self.seen(cell, snapshot.cells.get(&cell.label()));
        if !seen.is_empty() || snapshot.cells.contains_key(&cell.label()) {
            let records = snapshot.cells.entry(cell.label()).or_default();
            Self::vanished(records, &seen, scope).iter().for_each(|test| drop(records.remove(test)));
            records.extend(seen);
        }
    }

    fn compare(&self, recorded: Option<&Records>, cell: &mut CellResult, scope: &Scope<'_>) -> Vec<Difference> {
        let seen = self.seen(cell, None);
        let Some(recorded) = recorded else {
            let text = "has no snapshot of this cell, so it is judged by pass and fail alone";
            return Vec::from_iter((!seen.is_empty()).then(|| self.mention(text.into())));
        };
        let tests = cell.tests.iter_mut().filter(|test| test.package() == self.package.name);
        let mut found: Vec<_> =
            tests.flat_map(|test| compare::compare(test, recorded.get(&compare::key(test)))).collect();
        if cell.error.is_none() {
            let gone = Self::vanished(recorded, &seen, scope).into_iter();
            found.extend(gone.map(|(binary, name)| Difference { binary, name, text: "vanished".into(), fails: true }));
        }
        found
    }

    fn mention(&self, text: String) -> Difference {
        Difference { binary: self.package.name.clone(), name: String::new(), text, fails: false }
    }

    fn text(&self, snapshot: &Snapshot) -> String {
        let expression = serde_json::Value::from(format!("{} on {}", self.package.name, self.name));
        format!("---\nsource: everyarch\nexpression: {expression}\n---\n{}", snapshot.render())
    }

    fn tools_path(&self) -> Utf8PathBuf {
        self.path.with_file_name(format!("{}.tools.toml", self.name))
    }

    /// The versions that the snapshot was accepted with. They are only ever mentioned, so a bad file counts as none.
    fn accepted_tools(&self) -> Versions {
        let file =
            std::fs::read_to_string(self.tools_path()).ok().and_then(|text| toml::from_str::<ToolsFile>(&text).ok());
        file.map(|file| file.tools).unwrap_or_default()
    }

    fn write_tools(&self, used: Versions) -> Result<()> {
        let file = ToolsFile { version: 1, tools: self.accepted_tools().into_iter().chain(used).collect() };
        files::write(self.tools_path(), toml::to_string(&file).at("write", self.tools_path())?)
    }

    fn tool_changes(&self, used: &Versions) -> Vec<String> {
        let changed = self.accepted_tools().into_iter().filter_map(|(tool, then)| {
            let now = used.get(&tool).filter(|now| **now != then)?;
            Some(format!("was accepted with {tool} {then}; this run has {now}"))
        });
        changed.collect()
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct ToolsFile {
    version: u32,
    tools: Versions,
}
