//! Builds each target once, and runs its cells while the next one builds.

mod attempt;
mod batches;
mod cell;
mod debug;
mod explain;
mod illegal;
mod nextest;
mod session;
pub(crate) mod slurm;

use std::sync::{Mutex, OnceLock};

use camino::Utf8PathBuf;

pub(crate) use self::cell::Built;
use self::cell::CellRun;
pub(crate) use self::nextest::{Nextest, note_records_file};
pub(crate) use self::session::Session;
use crate::build::{self, CargoOptions, CmakeOptions, Workspace};
use crate::catalog::{Cell, Mode, Seconds};
use crate::error::{Context, Error, Result};
use crate::framework::Filter;
use crate::results::snapshot::{Scope, SnapshotFile};
use crate::results::{CellResult, Shard};
use crate::util::{files, interrupt, lock};

/// What there is to test.
pub(crate) enum Source {
    Cargo(Box<Workspace>, Box<CargoOptions>),
    Cmake(CmakeOptions),
    /// gtest programs that were built elsewhere.
    Gtest(Vec<Utf8PathBuf>),
}

impl Source {
    /// The project's build folder, in which ours lies.
    pub(crate) fn build_folder(&self) -> Result<Utf8PathBuf> {
        match self {
            Source::Cargo(workspace, options) => options.target_folder(workspace),
            Source::Cmake(options) => Ok(options.within.clone()),
            Source::Gtest(_) => files::absolute("build"),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) filter: Filter,
    pub(crate) isolate: bool,
    pub(crate) timeout: Option<Seconds>,
    pub(crate) accept: bool,
    /// Has nextest run the tests in place of our own runner.
    pub(crate) nextest: Option<Nextest>,
    pub(crate) jobs: usize,
    /// How a command that reruns a test starts, as shell text, and the options that it repeats.
    pub(crate) rerun_start: String,
    pub(crate) rerun_options: Vec<String>,
}

impl Settings {
    /// Whether tests may be left out. nextest's profile can hold a filter of its own.
    pub(crate) fn is_filtered(&self) -> bool {
        self.filter.is_narrow() || self.nextest.is_some()
    }
}

pub(crate) struct Run<'a> {
    pub(crate) session: &'a Session,
    pub(crate) source: &'a Source,
    pub(crate) settings: &'a Settings,
}

/// The runs of adjacent cells that share a build.
pub(crate) fn by_target<'c, 'a>(cells: &'c [Cell<'a>]) -> impl Iterator<Item = &'c [Cell<'a>]> {
    cells.chunk_by(|a, b| a.target.name == b.target.name)
}

/// The part of `cells` that falls to `shard`.
pub(crate) fn cells_of<'c, 'a>(shard: &Shard, cells: &'c [Cell<'a>]) -> &'c [Cell<'a>] {
    &cells[shard.part(&by_target(cells).map(<[_]>::len).collect::<Vec<_>>())]
}

impl Run<'_> {
    /// Gives a result for every cell, whatever goes wrong in it. `done` hears of each as it ends.
    pub(crate) fn all(&self, cells: &[Cell<'_>], done: &(dyn Fn(&CellResult) + Sync)) -> Result<Vec<CellResult>> {
        let groups: Vec<_> = by_target(cells).collect();
        let builds: Vec<OnceLock<Built>> = groups.iter().map(|_| OnceLock::new()).collect();
        let slots: Vec<Vec<OnceLock<CellResult>>> =
            groups.iter().map(|g| g.iter().map(|_| OnceLock::new()).collect()).collect();
        let pool = self.pool()?;
        let (queue, waiting) = std::sync::mpsc::channel();
        let waiting = Mutex::new(waiting);
        let next = || lock(&waiting).recv().ok();
        std::thread::scope(|scope| {
            // Cells stay out of the pool: a worker that waits would take up another, and each keeps its guests open.
            for _ in 0..self.settings.jobs.min(cells.len()) {
                scope.spawn(|| {
                    while let Some((cell, built, slot)) = next() {
                        let result = OnceLock::get_or_init(slot, || self.cell(&pool, cell, built));
                        done(&self.preview(built, result.clone()));
                    }
                });
            }
            for ((group, build), slots) in groups.iter().zip(&builds).zip(&slots) {
                let built = self.build(group).map(|built| build.get_or_init(|| built));
                for (cell, slot) in group.iter().zip(slots) {
                    match built.clone() {
                        Ok(built) => _ = queue.send((cell, built, slot)),
                        Err(error) => _ = slot.set(CellResult { error: Some(error), ..CellResult::new(cell) }),
                    }
                }
            }
            drop(queue);
        });
        drop(waiting);
        let mut results = Vec::new();
        for (build, slots) in builds.iter().zip(slots) {
            let mut cells: Vec<_> = slots.into_iter().filter_map(OnceLock::into_inner).collect();
            if let Some(Err(error)) = build.get().map(|built| self.judge(built, &mut cells)) {
                cells.iter_mut().for_each(|cell| _ = cell.error.get_or_insert_with(|| error.clone()));
            }
            results.extend(cells);
        }
        Ok(results)
    }

    fn pool(&self) -> Result<rayon::ThreadPool> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.settings.jobs)
            .build()
            .context(|| "cannot start threads".into())
    }

    fn cell(&self, pool: &rayon::ThreadPool, cell: &Cell<'_>, built: &Built) -> CellResult {
        CellRun { session: self.session, settings: self.settings, source: self.source, cell, built }
            .run(pool, &|_| true)
    }

    /// Fetches and builds what `cells` need, which are all of one target.
    pub(crate) fn build(&self, cells: &[Cell<'_>]) -> Result<Built> {
        interrupt::check()?;
        let kit = self.session.prepare(cells)?;
        let target = cells[0].target;
        let environment = self.session.environment(target, &kit);
        let build = match self.source {
            Source::Cargo(workspace, options) => build::build_cargo(&environment, workspace, options)?,
            Source::Gtest(programs) => build::prebuilt_gtest(&environment, programs)?,
            Source::Cmake(options) => {
                // What runs during the build only lists tests or generates code, and user mode does that soonest.
                let cpu = target.cpu(&target.default_cpu).cloned().ok_or_else(|| Error::usage("no default cpu"))?;
                let cell = Cell { target, mode: Mode::User, cpu, image: None };
                let cell = if cells[0].mode == Mode::Native { &cells[0] } else { &cell };
                self.session
                    .with_cell(cell, &kit, &[], |attach, _| build::build_cmake(&environment, options, attach))?
            }
        };
        Ok(Built { kit, build })
    }

    /// A cell as it will look once judged. A snapshot that cannot be read is reported then.
    fn preview(&self, built: &Built, mut cell: CellResult) -> CellResult {
        for package in &built.build.packages {
            if let Ok(snapshot) = SnapshotFile::open(package, &cell.target, self.session.variant_name()) {
                snapshot.mark_expected(&mut cell);
            }
        }
        cell
    }

    /// Holds one target's cells against the snapshots of each package.
    fn judge(&self, built: &Built, cells: &mut [CellResult]) -> Result<()> {
        let build = &built.build;
        let binaries = (!build.whole).then(|| build.binaries.iter().map(|binary| &*binary.id).collect());
        let scope = Scope { filtered: self.settings.is_filtered(), binaries };
        let accept = self.settings.accept && interrupt::check().is_ok();
        let target = cells[0].target.clone();
        let judge =
            |package| SnapshotFile::open(package, &target, self.session.variant_name())?.judge(cells, &scope, accept);
        build.packages.iter().try_for_each(judge)
    }
}
