//! Turns doctests into programs that are built once and can run in every cell.
//!
//! Cargo starts us in place of rustdoc. We run rustdoc with a runner that only keeps each program: one for all the
//! doctests that rustdoc merges, and one for each of the others. They are kept in the build folder until a file changes.

mod kept;
mod merged;
mod printed;
mod rustdoc;

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(super) use self::rustdoc::Settings;
pub(crate) use self::rustdoc::{keep_main, rustdoc_main, unmerge_main};
use crate::framework::programs::{Action, Expectation, Programs, Together};
use crate::model::{Outcome, Place, TestId, Verdict};
use crate::os::launch::Launch;

/// Has a program of merged doctests run just the one with this number, as rustdoc has it do on the host.
const RUN_ONE: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

/// What rustdoc made of one doctest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Made {
    Ignored,
    /// It only had to compile, or to fail to.
    Compiled,
    /// The compiler failed it, with these words.
    Refused(String),
    /// The program's file name. One with merged doctests has a number for this one.
    Program {
        file: String,
        number: Option<usize>,
        should_panic: bool,
    },
}

/// The doctests of one crate, as they are kept with their programs.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Built {
    /// In the order of their names.
    tests: Vec<(String, Made)>,
    /// The names of all, if only the ignored ones were built.
    all_names: Option<Vec<String>>,
    /// Where they run.
    folder: Option<PathBuf>,
}

/// The doctests of one crate, for one run.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Doctests {
    pub(super) manifest_folder: PathBuf,
    pub(super) on_host: bool,
    /// How each is started. Its program is the folder of theirs.
    launch: Launch,
    built: Built,
}

impl Doctests {
    /// `on_this_host` has the last word on how each is started.
    pub(super) fn into_programs(self, on_this_host: &dyn Fn(Launch) -> Launch) -> Programs {
        let Built { tests, all_names, folder } = self.built;
        let base = on_this_host(Launch { folder: folder.unwrap_or(self.launch.folder.clone()), ..self.launch });
        let ids = TestId::each(tests.iter().map(|(name, _)| name));
        let snapshot_names = snapshot_names(&all_names.map_or_else(|| ids.clone(), TestId::each));
        let mut programs = Programs { snapshot_names, overlap: true, ..Programs::default() };
        for (id, (_, made)) in ids.into_iter().zip(tests) {
            let action = match made {
                Made::Ignored => Action::Settled(Verdict::ignored("ignored"), Place::Cell),
                Made::Compiled => Action::Settled(Verdict::of(Outcome::Pass), Place::Compiler),
                Made::Refused(words) => Action::Settled(Verdict::failed_with(words), Place::Compiler),
                Made::Program { file, number, should_panic } => {
                    let mut launch = Launch { program: base.program.join(file), ..base.clone() };
                    if let Some(number) = number {
                        match programs.together.iter_mut().find(|known| known.launch.program == launch.program) {
                            Some(known) => known.tests.push(id.clone()),
                            None => {
                                programs.together.push(Together { launch: launch.clone(), tests: vec![id.clone()] })
                            }
                        }
                        launch.set(RUN_ONE, number.to_string());
                    }
                    Action::Run(launch, if should_panic { Expectation::Fails } else { Expectation::Succeeds })
                }
            };
            programs.tests.push((id, action));
        }
        programs
    }
}

/// A doctest's name ends in its line, which any edit above it changes. Snapshots number an item's doctests instead.
fn snapshot_names(tests: &[TestId]) -> HashMap<TestId, String> {
    fn split(test: &TestId) -> Option<(&str, u64, &TestId)> {
        let (item, line) = test.name().strip_suffix(')')?.rsplit_once("(line ")?;
        Some((item, line.parse().ok()?, test))
    }
    let mut places: Vec<_> = tests.iter().filter_map(split).collect();
    places.sort();
    let items = places.chunk_by(|a, b| a.0 == b.0);
    items
        .flat_map(|same| (1..).zip(same).map(|(number, (item, _, test))| ((*test).clone(), format!("{item}#{number}"))))
        .collect()
}
