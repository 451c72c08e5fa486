//! The command line of `everyarch test`.

use std::num::{NonZeroU32, NonZeroUsize};

use crate::catalog::{Catalog, Seconds};
use crate::cli::options::CellOptions;
use crate::cli::outputs::Outputs;
use crate::cli::slurm::SlurmOptions;
use crate::model::{BuildSpec, Selection, Shard};
use crate::project;

#[derive(Clone, clap::Args)]
pub(in crate::cli) struct Args {
    /// Names, aliases, Rust triples, groups, or all; and at most one other word, which is a part of test names
    /// [default: the project's targets, or common]
    #[arg(value_name = "TARGET")]
    pub(super) targets: Vec<String>,
    /// Run each test in a process of its own
    #[arg(long)]
    pub(super) isolate: bool,
    /// How long one test may take [default: 300]
    #[arg(long, value_name = "SECONDS")]
    pub(super) timeout: Option<Seconds>,
    /// Run only what failed in the last run in this folder, in the cells where it failed
    #[arg(long, conflicts_with_all = ["shard", "slurm"])]
    pub(super) failed: bool,
    /// Start no more tests after the first unexpected failure
    #[arg(long, conflicts_with_all = ["accept", "no_fail_fast"])]
    pub(super) fail_fast: bool,
    /// Let a test that fails run up to N more times; a later pass is shown, and does not fail the run
    #[arg(long, value_name = "N")]
    pub(super) retries: Option<u32>,
    /// Under how many seeds `--check memory-order` runs each test that shares memory [default: 8]
    #[arg(long, value_name = "N", requires = "check")]
    pub(super) seeds: Option<NonZeroU32>,
    /// Build the tests, and run none
    #[arg(long, conflicts_with_all = ["accept", "gdb", "explain", "slurm"])]
    pub(super) no_run: bool,
    /// List the tests, and run none
    #[arg(long, conflicts_with_all = ["no_run", "accept", "gdb", "explain", "slurm"])]
    pub(super) list: bool,
    /// Show what tests print, as it comes
    #[arg(long, alias = "no-capture")]
    pub(super) nocapture: bool,
    /// Show what tests have printed, whether or not they fail
    #[arg(long)]
    pub(super) show_output: bool,
    /// Write the snapshots
    #[arg(long)]
    pub(super) accept: bool,
    /// Stop one test under gdb before it starts
    #[arg(long, conflicts_with_all = ["accept", "shard"])]
    pub(super) gdb: bool,
    /// Find the cause of each failure by experiment: repeat it, rebuild it, and run it in further cells
    #[arg(long, conflicts_with_all = ["gdb"])]
    pub(super) explain: bool,
    /// Do not check on the host whether tests that passed nowhere fail there too
    #[arg(long)]
    pub(super) no_host_check: bool,
    /// Run part I of N of the cells
    #[arg(long, value_name = "I/N")]
    pub(super) shard: Option<Shard>,
    /// Let N test processes run at once, also those that `cargo test` would run in turn
    #[arg(short, long, value_name = "N")]
    pub(super) jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub(super) cells: CellOptions,
    #[command(flatten)]
    pub(super) outputs: Outputs,
    #[command(flatten)]
    pub(super) slurm: SlurmOptions,
    #[command(flatten)]
    pub(super) project: project::Options,
    /// Parts of test names, --exact, --skip NAME, --ignored, --include-ignored, --nocapture, --show-output, --test-threads N
    #[arg(last = true, value_name = "FILTER", help_heading = "Arguments")]
    pub(super) filter: Vec<String>,
}

impl Args {
    /// Moves to where they belong the options that cargo takes after `--` and we take before it, or the other way round.
    pub(super) fn settle_dashes(&mut self) {
        let own_words = self.filter.iter().position(|word| word == "--").unwrap_or(self.filter.len());
        self.list |= self.filter.extract_if(..own_words, |word| word == "--list").count() > 0;
        for (given, word) in [(self.nocapture, "--nocapture"), (self.show_output, "--show-output")] {
            if given && !self.filter.iter().any(|known| known == word) {
                self.filter.insert(0, word.to_owned());
            }
        }
    }

    /// Takes the one word among the targets that is none, and no slip for one, as a part of test names, as cargo would.
    pub(super) fn take_bare_filter(&mut self, catalog: &Catalog, has_default_targets: bool) -> Option<String> {
        let is_other = |word: &String| !catalog.is_group(word) && catalog.target(word).is_err();
        let names =
            || catalog.targets.iter().flat_map(|target| target.aliases.iter().chain([&target.name, &target.triple]));
        let is_slip = |word: &str| {
            word.len() > 3 && names().any(|name| strsim::damerau_levenshtein(name, &word.to_lowercase()) < 2)
        };
        let others: Vec<_> = (0..self.targets.len()).filter(|&at| is_other(&self.targets[at])).collect();
        let [at] = others[..] else { return None };
        let has_names = Selection::from_words(&self.filter).is_ok_and(|selection| selection.has_names());
        if has_names || is_slip(&self.targets[at]) || self.targets.len() == 1 && !has_default_targets {
            return None;
        }
        self.filter.insert(0, self.targets[at].clone());
        Some(self.targets.remove(at))
    }

    /// The options that every kind of project has.
    pub(super) fn build_spec(&self) -> BuildSpec {
        let mut spec = BuildSpec::default();
        self.cells.describe(&mut spec);
        spec.manner.extend(self.isolate.then(|| "--isolate".to_owned()));
        spec.manner.extend(self.timeout.map(|seconds| format!("--timeout={}", seconds.0.as_secs_f64())));
        spec.manner.extend(self.retries.map(|count| format!("--retries={count}")));
        spec.manner.extend(self.seeds.map(|count| format!("--seeds={count}")));
        spec.local.extend(self.fail_fast.then(|| "--fail-fast".to_owned()));
        spec.local.extend(self.no_host_check.then(|| "--no-host-check".to_owned()));
        spec.local.extend(self.jobs.map(|jobs| format!("--jobs={jobs}")));
        spec
    }
}
