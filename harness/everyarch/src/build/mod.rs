//! Builds a project's tests for a target, and checks each binary.

mod cargo;
mod cmake;
mod cross;
mod doctest;
pub(crate) mod elf;
mod environment;
mod options;
mod record;
mod workspace;

use camino::Utf8PathBuf;

pub(crate) use self::cargo::build as build_cargo;
pub(crate) use self::cmake::{CmakeOptions, build as build_cmake, prebuilt_gtest};
pub(crate) use self::doctest::{failure_section, keep_main, rustdoc_main};
pub(crate) use self::environment::Environment;
pub(crate) use self::options::{Builder, CargoOptions};
pub(crate) use self::record::record_main;
pub(crate) use self::workspace::Workspace;
use crate::catalog::PackageSettings;
use crate::machine::Launch;

/// What was built for one target.
#[derive(Debug, Default)]
pub(crate) struct Build {
    pub(crate) binaries: Vec<Binary>,
    /// The folders that the tests may use.
    pub(crate) folders: Vec<Utf8PathBuf>,
    /// Where to keep the binaries' lists of tests.
    pub(crate) lists: Option<Utf8PathBuf>,
    /// The packages that were asked for, whether or not they have tests.
    pub(crate) packages: Vec<Package>,
    /// Whether every test target of those packages was built.
    pub(crate) whole: bool,
}

/// What has snapshots of its own: a cargo package or a CMake project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) folder: Utf8PathBuf,
}

/// A group of tests that are listed and reported together.
#[derive(Debug)]
pub(crate) struct Binary {
    /// The package's name, `::`, and which of its targets this is.
    pub(crate) id: String,
    pub(crate) kind: Kind,
    /// Whether it is built for the host and runs there, as the tests of a procedural macro do.
    pub(crate) on_host: bool,
    pub(crate) settings: PackageSettings,
    /// The options of `everyarch test` that build just this.
    pub(crate) selector: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Libtest(Launch),
    /// A cargo target with `harness = false`, and its name.
    OwnHarness(Launch, String),
    /// A gtest program, and the cases to run if not all.
    Gtest(Launch, Option<Vec<String>>),
    /// Tests that are each a program of their own.
    Programs(Vec<Program>),
}

#[derive(Debug)]
pub(crate) struct Program {
    pub(crate) name: String,
    pub(crate) action: Action,
}

#[derive(Debug)]
pub(crate) enum Action {
    Run(Launch, Expectation),
    /// Nothing is left to do: it only had to compile, or not to.
    Passed,
    /// It did not build as it should, with the compiler's words.
    Failed(String),
    Ignored,
}

/// How to judge a program by its end.
#[derive(Debug, Default)]
pub(crate) struct Expectation {
    /// Whether it passes by failing.
    pub(crate) inverted: bool,
    pub(crate) skip_code: Option<i32>,
    /// Patterns of CTest's that decide by the output.
    pub(crate) pass_patterns: Vec<String>,
    pub(crate) fail_patterns: Vec<String>,
    pub(crate) skip_patterns: Vec<String>,
}

impl Binary {
    /// The one program that holds the tests, if there is one.
    pub(crate) fn launch(&self) -> Option<&Launch> {
        match &self.kind {
            Kind::Libtest(launch) | Kind::OwnHarness(launch, _) | Kind::Gtest(launch, _) => Some(launch),
            Kind::Programs(_) => None,
        }
    }
}
