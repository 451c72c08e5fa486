//! `everyarch test`: makes the plan, has it carried out, and reports.

use std::num::NonZeroUsize;
use std::process::Command;

use camino::Utf8Path;

use super::exit::Ending;
use super::options::CellOptions;
use super::outputs::Outputs;
use super::slurm::SlurmOptions;
use crate::catalog::{Cell, Seconds};
use crate::model::error::{Error, Result};
use crate::model::text::quote;
use crate::model::{BuildSpec, Plan, Selection, Shard};
use crate::os::threads::join;
use crate::os::{console, files, interrupt, process, role};
use crate::project::{self, Setting};
use crate::report::terminal;
use crate::run::slurm::Array;
use crate::run::{Run, Settings};
use crate::schema::{CellResult, ErrorKind, Results, Status};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Names, aliases, Rust triples, or all
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Run each test in a process of its own
    #[arg(long)]
    isolate: bool,
    /// How long one test may take [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<Seconds>,
    /// Write the snapshots
    #[arg(long)]
    accept: bool,
    /// Stop one test under gdb before it starts
    #[arg(long, conflicts_with_all = ["accept", "shard"])]
    gdb: bool,
    /// Find the cause of each failure by experiment: repeat it, rebuild it, and run it in further cells
    #[arg(long, conflicts_with_all = ["gdb"])]
    explain: bool,
    /// Do not check on the host whether tests that passed nowhere fail there too
    #[arg(long)]
    no_host_check: bool,
    /// Run part I of N of the cells
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Let N test processes run at once, also those that `cargo test` would run in turn
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    cells: CellOptions,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    slurm: SlurmOptions,
    #[command(flatten)]
    project: project::Options,
    /// Parts of test names, --exact, --skip NAME, --ignored, --include-ignored, --test-threads N
    #[arg(last = true, value_name = "FILTER", help_heading = "Arguments")]
    filter: Vec<String>,
}

pub(super) fn run(mut args: Args, caller: &str) -> Result<Ending> {
    let caller = &args.slurm.task_of.clone().unwrap_or_else(|| caller.to_owned());
    args.outputs.check()?;
    args.cells.offline |= args.project.cargo.frozen;
    let selection = Selection::from_words(&args.filter)?;
    let (kind, folder) = args.project.locate()?;
    let mut session = args.cells.session(&folder)?;
    session.task = args.slurm.task_of.as_ref().and(args.shard).map(|shard| shard.index);

    let mut build = args.build_spec();
    let variant = session.variant.as_ref().map(|(_, variant)| variant);
    let setting = Setting { config: &session.config, variant, rustc: &session.rustc, cargo: &args.project.cargo };
    let project = kind.open(&folder, &setting, &mut build)?;
    // Whoever brings libraries of their own brings these too.
    if session.libraries.prefix.is_none() {
        session.libraries.debian_packages.extend(project.debian_packages());
    }
    (build.variant, build.settings) = (session.variant_name().map(String::from), session.settings_digest());
    // `cargo xtask test-arch` names the manifest by itself.
    let verb = if caller == "cargo xtask" { "test-arch" } else { "test" };
    build.manner.retain(|word| verb == "test" || !word.starts_with("--manifest-path="));

    let expansion = args.cells.expand(&session, &args.targets)?;
    let plan = Plan {
        cells: expansion.cells.iter().map(Cell::spec).collect(),
        omitted: expansion.omitted,
        build,
        selection,
        shard: args.shard,
        accept: args.accept,
        program: format!("{caller} {verb}"),
        request: [args.targets.clone(), args.cells.choice.words()].concat(),
    };

    if let Some((count, sbatch)) = args.slurm.array(&plan)? {
        let commit = commit(&folder);
        let array = Array {
            plan: &plan,
            commit: commit.as_deref(),
            count,
            sbatch,
            within: project.build_folder().join("everyarch"),
            task: format!("{} {verb} --task-of={}", quote(files::absolute(role::own_path()?)?), quote(caller)),
            merge: format!("{caller} merge"),
        };
        let mut results = array.run()?;
        results.commit = commit;
        return args.report(&results);
    }
    let settings = Settings { isolate: args.isolate, timeout: args.timeout.map(|seconds| seconds.0), jobs: args.jobs };
    let run = Run::new(&session, &*project, &plan, &expansion.cells, settings)?;
    if args.gdb {
        return run.debug().map(Ending::Like);
    }
    let (commit, mut results) = join(|| commit(&folder), || run.all(&announce));
    results.commit = commit;
    if let Some(error) = only_misuse(&results) {
        return Err(error);
    }
    if args.explain {
        results.explanations = run.explain(&results);
    } else if !args.no_host_check && !results.is_partial() && plan.build.runner.is_empty() {
        // Another shard may yet pass the test, and another runner's settings are not in a trial.
        results.explanations = run.check_on_host(&results);
    }
    args.report(&results)
}

/// The error of a run in which one piece of wrong usage kept everything from running, which is then all there is to say.
fn only_misuse(results: &Results) -> Option<Error> {
    let first = results.cells.first()?.error.as_ref().filter(|error| error.kind == ErrorKind::Usage)?;
    let is_all = results.cells.iter().all(|cell| cell.tests.is_empty() && cell.error.as_ref() == Some(first));
    is_all.then(|| Error { output: first.output.clone(), help: first.help.clone(), ..Error::usage(&first.message) })
}

fn announce(cell: &CellResult) {
    if cell.error.is_none() {
        console::status(
            "Ran",
            format_args!("{}: {} ({:.1} s)", cell.id(), terminal::tally(cell.tests.iter()), cell.seconds),
        );
    }
}

fn commit(folder: &Utf8Path) -> Option<String> {
    process::run(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(folder))
        .ok()
        .map(|hash| hash.trim().to_owned())
}

impl Args {
    fn report(&self, results: &Results) -> Result<Ending> {
        self.outputs.write(results)?;
        // No cell shows that a trial or a wait for Slurm was interrupted.
        if results.status() != Status::Interrupted {
            interrupt::check()?;
        }
        Ok(Ending::Status(results.status()))
    }

    /// The options that every kind of project has.
    fn build_spec(&self) -> BuildSpec {
        let mut spec = BuildSpec::default();
        self.cells.describe(&mut spec);
        spec.manner.extend(self.isolate.then(|| "--isolate".to_owned()));
        spec.manner.extend(self.timeout.map(|seconds| format!("--timeout={}", seconds.0.as_secs_f64())));
        spec.local.extend(self.no_host_check.then(|| "--no-host-check".to_owned()));
        spec.local.extend(self.jobs.map(|jobs| format!("--jobs={jobs}")));
        spec
    }
}
