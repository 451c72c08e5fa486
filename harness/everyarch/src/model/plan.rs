//! A request, with every word accounted for. Shards, Slurm tasks and rerun commands all come from it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::text::quote_all;
use super::{CellId, Check, Ignored, Narrowing, Promise, Properties, Selection, Shard, TestId, digest};

#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// The cells of the whole request, whatever the shard. A target's cells are adjacent.
    pub(crate) cells: Vec<CellSpec>,
    pub(crate) omitted: Vec<Omission>,
    pub(crate) build: BuildSpec,
    pub(crate) selection: Selection,
    /// The part of the cells that this run takes.
    pub(crate) shard: Option<Shard>,
    /// Whether the results are to become the snapshots.
    pub(crate) accept: bool,
    /// How many more times a test that fails may run.
    pub(crate) retries: u32,
    pub(crate) fail_fast: bool,
    /// Under how many seeds the checker of memory order runs a test.
    pub(crate) seeds: u32,
    /// The cells in which only some tests are to run again.
    pub(crate) failed: BTreeMap<CellId, Narrowing>,
    /// How the user starts `everyarch test`, as shell text.
    pub(crate) program: String,
    /// The words that ask for these cells.
    pub(crate) request: Vec<String>,
}

/// A cell that is to run.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct CellSpec {
    pub(crate) id: CellId,
    /// The parts of its label, for reports.
    pub(crate) mode: String,
    pub(crate) cpu: String,
    pub(crate) image: Option<String>,
    /// The checker that watches its tests.
    pub(crate) check: Option<Check>,
    /// The properties that need no probe.
    pub(crate) stated: Properties,
    /// What the probe must find.
    pub(crate) promises: Vec<Promise>,
    /// Whether snapshots hold its results. They hold none from a real cpu, which is not ours to pin.
    pub(crate) recorded: bool,
    /// The words that pick just this cell on a command line.
    pub(crate) words: Vec<String>,
}

/// Something that a request took in, and that does not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Omission {
    pub(crate) target: String,
    pub(crate) mode: String,
    pub(crate) reason: String,
}

/// What to build, and how to run it, as options of `everyarch test`.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct BuildSpec {
    /// The other implementation to test, which has snapshots of its own.
    pub(crate) variant: Option<String>,
    /// The options that pick packages and binaries.
    pub(crate) scope: Vec<String>,
    /// Those that may change which tests a binary has: features, the profile, CMake's variables.
    pub(crate) flavour: Vec<String>,
    /// All others that may change a result.
    pub(crate) manner: Vec<String>,
    /// Those that name a runner other than ours, and what it is to leave out.
    pub(crate) runner: Vec<String>,
    /// Those that are this machine's own affair, in which shards may differ.
    #[serde(skip)]
    pub(crate) local: Vec<String>,
    /// A digest of the project's settings that no option shows.
    pub(crate) settings: String,
}

impl BuildSpec {
    /// The name of the build with no options.
    pub(crate) const DEFAULT: &str = "default";
}

/// What snapshots call a build. Its ignored tests have other outcomes when they are run, so that has a name of its own.
#[derive(Clone, Debug)]
pub(crate) struct BuildName {
    pub(crate) own: String,
    /// The same binaries, with the opposite choice about ignored tests.
    pub(crate) twin: String,
    /// That of the two which leaves ignored tests out.
    pub(crate) plain: String,
}

impl BuildName {
    /// Whether the build of this `name` has the same tests.
    pub(crate) fn is_alike(&self, name: &str) -> bool {
        name == self.own || name == self.twin
    }
}

impl Plan {
    /// The name of a package's build, given its entry in [`Built::flavours`](super::Built::flavours).
    pub(crate) fn build_name(&self, flavour: Option<&Vec<String>>) -> BuildName {
        let flavour = flavour.unwrap_or(&self.build.flavour);
        let plain = if flavour.is_empty() { BuildSpec::DEFAULT.to_owned() } else { flavour.join(" ") };
        let with_ignored = [&flavour[..], &["--include-ignored".to_owned()]].concat().join(" ");
        match self.selection.ignored() {
            Ignored::Skipped => BuildName { own: plain.clone(), twin: with_ignored, plain },
            Ignored::Included | Ignored::Only => BuildName { own: with_ignored, twin: plain.clone(), plain },
        }
    }

    /// The cells of each target.
    pub(crate) fn by_target(&self) -> impl Iterator<Item = &[CellSpec]> {
        self.cells.chunk_by(|a, b| a.id.target == b.id.target)
    }

    /// Where in `cells` those of this run are.
    pub(crate) fn own_range(&self) -> std::ops::Range<usize> {
        match self.shard {
            Some(shard) => shard.part(&self.by_target().map(<[_]>::len).collect::<Vec<_>>()),
            None => 0..self.cells.len(),
        }
    }

    /// The cells of this run.
    pub(crate) fn own_cells(&self) -> &[CellSpec] {
        &self.cells[self.own_range()]
    }

    pub(crate) fn for_shard(&self, shard: Shard) -> Self {
        Plan { shard: Some(shard), ..self.clone() }
    }

    /// Whether tests may be left out. Another runner's own settings can hold a filter.
    pub(crate) fn is_filtered(&self) -> bool {
        self.selection.is_narrow() || !self.failed.is_empty() || !self.build.runner.is_empty()
    }

    /// The tests that are to run in `cell`.
    pub(crate) fn selection_in(&self, cell: &CellId) -> Selection {
        self.failed.get(cell).map_or_else(|| self.selection.clone(), |failed| self.selection.narrowed(failed.clone()))
    }

    /// The same for all shards of one request, and for no others.
    pub(crate) fn digest(&self) -> String {
        digest((&self.cells, &self.build, &self.selection))
    }

    /// The arguments of `test` that make this plan but for its shard: those before `--`, and the rest.
    pub(crate) fn arguments(&self) -> (Vec<String>, Vec<String>) {
        let BuildSpec { scope, flavour, manner, runner, local, .. } = &self.build;
        let mut options = [&self.request, manner, flavour, local, scope, runner].map(Vec::as_slice).concat();
        options.extend(self.accept.then(|| "--accept".to_owned()));
        (options, after_dashes(self.selection.words()))
    }

    /// The command that runs the test `name` in all the plan's cells, and makes experiments on it.
    pub(crate) fn explain_command(&self, name: &str) -> String {
        let BuildSpec { scope, flavour, manner, local, .. } = &self.build;
        let filter = after_dashes(self.selection.only(name).choosing_words());
        let words = [&self.request[..], manner, flavour, local, scope, &["--explain".to_owned()], &filter].concat();
        format!("{} {}", self.program, quote_all(words))
    }

    /// The command that runs a test again in `cell`, or with none, its whole binary. `selector` builds that binary.
    pub(crate) fn rerun(&self, cell: &CellSpec, selector: &[String], test: Option<&TestId>) -> String {
        let BuildSpec { flavour, manner, local, .. } = &self.build;
        let filter = match test {
            Some(test) => self.selection.only(test.name()).choosing_words(),
            None => self.selection.words(),
        };
        let words = [&cell.words[..], manner, flavour, local, selector, &after_dashes(filter)].concat();
        format!("{} {}", self.program, quote_all(words))
    }
}

fn after_dashes(words: Vec<String>) -> Vec<String> {
    if words.is_empty() { words } else { [vec!["--".to_owned()], words].concat() }
}
