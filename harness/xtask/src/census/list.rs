//! The list of projects, with what is known of their differences.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct List {
    pub(super) targets: Vec<String>,
    pub(super) project: Vec<Project>,
}

impl List {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(toml::from_str(&std::fs::read_to_string(path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Where a project comes from, and who runs its tests.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    /// A crate of the registry. The others are Debian's source packages.
    #[default]
    Cargo,
    Cmake,
    Meson,
    Autotools,
    /// A gtest program that a script builds under `everyarch exec`.
    Gtest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Project {
    pub(super) name: String,
    /// For a source package, its maker's version, without Debian's revision.
    pub(super) version: String,
    #[serde(default)]
    pub(super) kind: Kind,
    /// The crate that has it in a folder, if that is where it comes from.
    pub(super) within: Option<Crate>,
    /// The targets that it is made for, if not all of the list's.
    pub(super) targets: Option<Vec<String>>,
    /// Whether its tests touch the kernel, and so run in system mode too.
    #[serde(default)]
    pub(super) kernel: bool,
    /// For both runners: cargo's options, or the build system's `-D`.
    #[serde(default)]
    pub(super) options: Vec<String>,
    /// For both runners of a crate or a gtest program: parts of the names of tests to take, and to leave out.
    #[serde(default)]
    pub(super) only: Vec<String>,
    #[serde(default)]
    pub(super) skip: Vec<String>,
    /// The whole of the project's `everyarch.toml`.
    #[serde(default)]
    pub(super) settings: toml::Table,
    /// For [`Kind::Gtest`]: the commands that build in an empty folder within the source's, and the program's path there.
    #[serde(default)]
    pub(super) script: String,
    #[serde(default)]
    pub(super) program: String,
    #[serde(default)]
    pub(super) traced: Vec<Traced>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Crate {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) folder: String,
}

impl Project {
    /// The words after `--` that choose its tests.
    pub(super) fn filter(&self) -> Vec<&str> {
        let skips = self.skip.iter().flat_map(|name| ["--skip", name]);
        skips.chain(self.only.iter().map(String::as_str)).collect()
    }
}

/// Whose doing a difference is. One of everyarch's own is fixed, and so has no word here.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub(super) enum Origin {
    /// The project's code, or its tests, differ by architecture or by machine.
    Project,
    Qemu,
    /// The host fails or lacks what a cell has.
    Host,
}

/// How a test's verdicts differ.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Change {
    /// The cell lacks the test.
    Absent,
    /// The host does.
    Extra,
    Fails,
    Passes,
    Skips,
}

/// Some differences whose cause is known.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Traced {
    /// A regular expression for the names of the tests.
    pub(super) tests: String,
    /// The same for the cells, which are named as in `riscv64 user`.
    #[serde(default)]
    pub(super) cells: String,
    pub(super) change: Change,
    pub(super) to: Origin,
    pub(super) why: String,
    /// Whether the difference comes and goes.
    #[serde(default)]
    pub(super) sometimes: bool,
}
