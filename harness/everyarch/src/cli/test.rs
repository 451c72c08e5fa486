//! `everyarch test`: build, run, compare, report.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::exit::Ending;
use super::options::CellOptions;
use super::outputs::Outputs;
use super::slurm::SlurmOptions;
use crate::build::{Builder, CargoOptions, CmakeOptions, Workspace};
use crate::catalog::{Cell, Seconds};
use crate::error::{Error, Kind, Result};
use crate::framework::Filter;
use crate::report::terminal;
use crate::results::{CellResult, Results, Shard};
use crate::run::{Nextest, Run, Session, Settings, Source, cells_of};
use crate::util::{console, digest, files, process};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Names, aliases, Rust triples, or all
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// The Cargo.toml of the project
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<Utf8PathBuf>,
    /// Test the CMake project in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["manifest_path", "gtest", "builder"])]
    cmake: Option<Utf8PathBuf>,
    /// Set a variable of CMake's
    #[arg(short = 'D', value_name = "NAME=VALUE", requires = "cmake")]
    define: Vec<String>,
    /// Test a gtest program that was built elsewhere; may be repeated
    #[arg(long, value_name = "BINARY", conflicts_with = "manifest_path")]
    gtest: Vec<Utf8PathBuf>,
    /// Run each test in a process of its own
    #[arg(long)]
    isolate: bool,
    /// How long one test may take [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<Seconds>,
    /// Write the snapshots
    #[arg(long)]
    accept: bool,
    /// Let nextest run the tests, under the project's own profile, filters and retries
    #[arg(long, conflicts_with_all = ["cmake", "gtest", "gdb", "builder"])]
    nextest: bool,
    /// The profile of nextest's to use
    #[arg(long, value_name = "NAME", requires = "nextest")]
    nextest_profile: Option<String>,
    /// A filterset for nextest; may be repeated
    #[arg(short = 'E', long, value_name = "EXPRESSION", requires = "nextest")]
    filterset: Vec<String>,
    /// Stop one test under gdb before it starts
    #[arg(long, conflicts_with_all = ["accept", "shard"])]
    gdb: bool,
    /// Repeat each failing test, and run it in the further cells that would decide its cause
    #[arg(long, conflicts_with_all = ["nextest", "gdb"])]
    explain: bool,
    /// Run part I of N of the cells
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// How many test processes run at once [default: the number of CPUs]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    cells: CellOptions,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    slurm: SlurmOptions,
    #[command(flatten)]
    cargo: CargoOptions,
    /// Parts of test names, --exact, --skip NAME, --ignored, --include-ignored, --test-threads N
    #[arg(last = true, value_name = "FILTER", help_heading = "Arguments")]
    filter: Vec<String>,
}

pub(super) fn run(mut args: Args, caller: &str, arguments: &[OsString]) -> Result<Ending> {
    let caller = &args.slurm.task_of.clone().unwrap_or_else(|| caller.to_owned());
    args.outputs.check()?;
    args.cells.offline |= args.cargo.frozen;
    let settings = args.settings(caller)?;
    let place = args.place()?;
    let folder = if place.is_dir() { &place } else { place.parent().unwrap_or(&place) };
    let mut session = args.cells.session(folder)?;
    if args.cmake.is_some() {
        session.libraries.add_for_cmake(folder);
    }
    session.apart = args.slurm.task_of.as_ref().and(args.shard.as_ref()).map(|shard| format!("shard-{}", shard.index));
    let mut plan = args.cells.plan(&session, &args.targets)?;
    let source = args.source(&session, &place)?;

    let mut results = Results::new();
    results.variant = session.variant_name().map(String::from);
    results.filtered = settings.is_filtered();
    results.unavailable = plan.unavailable;
    if let Some(array) = args.slurm.array(arguments, caller, &plan.cells, &settings, &source)? {
        results.commit = commit(folder);
        array.run(&plan.cells, &mut results)?;
        results.explain();
        return args.report(&results, true);
    }
    if let Some(shard) = args.shard.clone() {
        let request = (
            plan.cells.iter().map(Cell::to_string).collect::<Vec<_>>(),
            &results.variant,
            args.cargo.all_words(),
            &args.filter,
        );
        plan.cells = cells_of(&shard, &plan.cells).to_vec();
        results.shard = Some(Shard { plan: digest(request), ..shard });
    }
    let run = Run { session: &session, source: &source, settings: &settings };
    if args.gdb {
        return run.debug(&plan.cells).map(Ending::Like);
    }
    let (commit, cells) = crate::util::join(|| commit(folder), || run.all(&plan.cells, &announce));
    (results.commit, results.cells) = (commit, cells?);

    // Where wrong usage kept everything from running, that is all there is to say.
    if let Some(error) =
        results.cells.first().and_then(|cell| cell.error.as_ref()).filter(|error| error.kind == Kind::Usage)
        && results.cells.iter().all(|cell| cell.tests.is_empty() && cell.error.as_ref() == Some(error))
    {
        return Err(error.clone());
    }
    if args.explain {
        results.explanations = run.explain(&plan.cells, &results)?;
    } else {
        results.explain();
    }
    args.report(&results, args.explain)
}

fn announce(cell: &CellResult) {
    if cell.error.is_none() {
        console::status(
            "Ran",
            format_args!("{}: {} ({:.1} s)", cell.title(), terminal::tally(cell.tests.iter()), cell.seconds),
        );
    }
}

fn commit(folder: &Utf8Path) -> Option<String> {
    process::run(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(folder))
        .ok()
        .map(|hash| hash.trim().to_owned())
}

impl Args {
    /// `beyond_cells` says that there was work whose interruption no cell would show.
    fn report(&self, results: &Results, beyond_cells: bool) -> Result<Ending> {
        super::print(&terminal::render(results));
        self.outputs.write(results)?;
        if beyond_cells {
            crate::util::interrupt::check()?;
        }
        Ok(Ending::Verdict(results.verdict()))
    }

    /// The project's manifest, or its folder if it is not cargo's.
    fn place(&self) -> Result<Utf8PathBuf> {
        let here = files::absolute(".")?;
        let existing = |path: &Utf8Path| {
            let parent = path.parent().filter(|parent| *parent != "").unwrap_or(".".as_ref()).canonicalize_utf8().ok();
            let real =
                parent.zip(path.file_name()).map(|(parent, name)| parent.join(name)).filter(|real| real.is_file());
            real.ok_or_else(|| Error::usage(format!("there is no file {path}")))
        };
        match (&self.cmake, &self.manifest_path) {
            (Some(folder), _) => {
                existing(&folder.join("CMakeLists.txt")).map(|file| file.with_file_name("").components().collect())
            }
            (_, Some(manifest)) => existing(manifest),
            _ if !self.gtest.is_empty() => Ok(here),
            _ => Workspace::find_manifest(&here).ok_or_else(|| {
                let help = if here.join("CMakeLists.txt").exists() {
                    "for a CMake project, add `--cmake .`"
                } else {
                    "--manifest-path or --cmake names a project elsewhere"
                };
                Error::usage(format!("there is no Cargo.toml in {here} or above")).help(help)
            }),
        }
    }

    fn source(&self, session: &Session, place: &Utf8Path) -> Result<Source> {
        let mut options = self.cargo.clone();
        if self.cmake.is_some() || !self.gtest.is_empty() {
            if let Some(word) = options.all_words().iter().find(|word| *word != "--release") {
                return Err(Error::usage(format!("`{word}` is for cargo projects")));
            }
            let within = files::absolute(options.target_dir.unwrap_or_else(|| place.join("build")))?;
            let cmake = CmakeOptions {
                source: place.to_owned(),
                definitions: self.define.clone(),
                release: options.release,
                within,
            };
            return Ok(if self.cmake.is_some() { Source::Cmake(cmake) } else { Source::Gtest(self.gtest.clone()) });
        }
        let workspace = Workspace::load(&session.rustc.program("cargo"), place)?;
        let variant = session.variant.as_ref().map(|(_, variant)| variant.clone()).unwrap_or_default();
        // Within a member's folder, cargo's own default, that member, is what the user expects.
        if options.package.is_empty() && !options.workspace && workspace.folder() == workspace.root() {
            options.package =
                if variant.package.is_empty() { session.project.package.clone() } else { variant.package };
        }
        options.features.extend(variant.features);
        Ok(Source::Cargo(Box::new(workspace), Box::new(options)))
    }

    fn settings(&self, caller: &str) -> Result<Settings> {
        let through_xtask = caller == "cargo xtask";
        let mut repeated = [self.cells.words(), self.cargo.manner_words()].concat();
        repeated
            .extend(self.manifest_path.iter().filter(|_| !through_xtask).map(|path| format!("--manifest-path={path}")));
        repeated.extend((self.cargo.builder == Builder::Cross).then(|| "--builder=cross".to_owned()));
        repeated.extend(self.cmake.iter().map(|folder| format!("--cmake={folder}")));
        repeated.extend(self.define.iter().map(|definition| format!("-D{definition}")));
        repeated.extend(self.cargo.target_dir.iter().map(|folder| format!("--target-dir={folder}")));
        repeated.extend(self.timeout.map(|seconds| format!("--timeout={}", seconds.0.as_secs_f64())));
        Ok(Settings {
            filter: Filter::from_words(&self.filter)?,
            isolate: self.isolate,
            timeout: self.timeout,
            accept: self.accept,
            nextest: self.nextest.then(|| Nextest {
                profile: self.nextest_profile.clone().or_else(|| std::env::var("NEXTEST_PROFILE").ok()),
                filtersets: self.filterset.clone(),
                filter_words: self.filter.clone(),
            }),
            jobs: self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from),
            rerun_start: format!("{caller} {}", if through_xtask { "test-arch" } else { "test" }),
            rerun_options: repeated,
        })
    }
}
