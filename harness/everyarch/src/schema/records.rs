//! What a snapshot holds of one cell.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{BuildName, BuildSpec, Outcome};

/// A binary and a test, as a snapshot names them.
pub(crate) type Key = (String, String);

/// What is accepted of one test in one cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    pub(crate) outcome: Outcome,
    /// A skip's reason, or what somebody wrote about a failure. It is not compared.
    pub(crate) reason: Option<String>,
    pub(crate) facts: BTreeMap<String, String>,
    /// The builds in which this was accepted.
    pub(crate) builds: BTreeSet<String>,
}

/// The records of one cell. A test has several where its builds differ, and no build is in two of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Records(pub(super) BTreeMap<Key, Vec<Record>>);

impl Records {
    pub(crate) fn tests(&self) -> impl Iterator<Item = &Key> {
        self.0.keys()
    }

    fn of(&self, test: &Key) -> impl Iterator<Item = &Record> + Clone {
        self.0.get(test).into_iter().flatten()
    }

    /// Whether `build` was accepted, so that it is known which tests it lacks.
    pub(crate) fn knows(&self, build: &BuildName) -> bool {
        self.0.values().flatten().flat_map(|record| &record.builds).any(|name| build.is_alike(name))
    }

    /// Gives a new build the records that it was held against until now. It may be accepted only in part, and the other
    /// tests could otherwise vanish from it unseen.
    pub(crate) fn start(&mut self, build: &BuildName) {
        let inherited = self.tests().filter_map(|test| Some((test.clone(), self.get(test, build)?.clone())));
        for (test, record) in Vec::from_iter(inherited) {
            self.set(test, Record { builds: [build.plain.clone()].into(), ..record });
        }
    }

    pub(crate) fn has_failure(&self) -> bool {
        self.0.values().flatten().any(|record| record.outcome.is_failure())
    }

    /// The builds that have `test`.
    pub(crate) fn builds_of(&self, test: &Key) -> BTreeSet<&String> {
        self.of(test).flat_map(|record| &record.builds).collect()
    }

    /// The record that `build` is held against: its own, or else that of the most similar build.
    pub(crate) fn get(&self, test: &Key, build: &BuildName) -> Option<&Record> {
        let in_build = |name: &str| self.of(test).find(|record| record.builds.contains(name));
        [&build.own, &build.twin, BuildSpec::DEFAULT].into_iter().find_map(in_build).or_else(|| self.of(test).next())
    }

    /// One record of each test: the default build's, or else another's.
    pub(crate) fn plainest(&self) -> impl Iterator<Item = (&Key, &Record)> {
        self.0.iter().filter_map(|(test, records)| {
            let default = records.iter().find(|record| record.builds.contains(BuildSpec::DEFAULT));
            Some((test, default.or(records.first())?))
        })
    }

    /// Takes `test` out of one build, and leaves it in the others.
    pub(crate) fn forget(&mut self, test: &Key, build: &str) {
        let Some(records) = self.0.get_mut(test) else { return };
        records.iter_mut().for_each(|record| _ = record.builds.remove(build));
        records.retain(|record| !record.builds.is_empty());
        if records.is_empty() {
            self.0.remove(test);
        }
    }

    /// Makes `new` the record of `test` in its builds.
    pub(crate) fn set(&mut self, test: Key, new: Record) {
        new.builds.iter().for_each(|build| self.forget(&test, build));
        let records = self.0.entry(test).or_default();
        let is_alike = |old: &Record| (old.outcome, &old.reason, &old.facts) == (new.outcome, &new.reason, &new.facts);
        match records.iter_mut().find(|old| is_alike(old)) {
            Some(old) => old.builds.extend(new.builds),
            None => records.push(new),
        }
        records.sort_by(|a, b| a.builds.cmp(&b.builds));
    }
}
