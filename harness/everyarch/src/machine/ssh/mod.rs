//! ssh mode: processes on a real machine, which gets a copy of what they need for as long as the cell is open.
//!
//! Programs run with the target's own C library there too, so the board's distribution does not matter.

mod choice;
mod connection;
mod copy;
mod paths;

use std::ffi::OsStr;
use std::sync::atomic::{AtomicU64, Ordering};

use camino::{Utf8Path, Utf8PathBuf};

use self::connection::Connection;
use self::copy::Copier;
use self::paths::Paths;
use super::system::outermost;
use super::{Exit, GuestOptions, Job, Launch, Machine, Probe, Watcher, is_system_program};
use crate::catalog::Cell;
use crate::error::{Error, Result};
use crate::store::{Kit, Store, Versions};
use crate::util::{console, files};

pub(super) struct Board {
    connection: Connection,
    copier: Copier,
    /// Holds side files, and copies of programs that lie in no share.
    spare: Utf8PathBuf,
    side_files: AtomicU64,
    agent: Utf8PathBuf,
    variables: Vec<String>,
    cpus: usize,
    kernel: String,
}

/// The tool that points the copies of programs at the copy of their loader.
pub(super) fn patchelf(store: &Store) -> Result<Utf8PathBuf> {
    store.host_program("patchelf", &["patchelf"])
}

impl Board {
    pub(super) fn open(store: &Store, cell: &Cell<'_>, kit: &Kit, options: &GuestOptions) -> Result<Self> {
        let name = &cell.cpu.name;
        let runtime = kit.runtime.as_ref().ok_or_else(|| Error::usage("a native build cannot run on a board"))?;
        let (spare, libraries) = (store.scratch("board")?, runtime.libraries());
        let ours = [&libraries, &kit.std_libraries].into_iter().chain(&kit.prefixes).chain(&kit.packages);
        let wanted: Vec<_> = options.shares.iter().chain(ours).chain([&spare]).cloned().collect();
        let (shares, _) = outermost(wanted.iter())?;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok()).unwrap_or_default();
        if let Some(share) = shares.iter().find(|share| home.starts_with(share)) {
            return Err(Error::usage(format!(
                "{share} holds your home folder, all of which would be copied to {name}"
            ))
            .help("work from a folder of the project's own"));
        }

        let connection = Connection::open(store, name, &cell.target.name, &kit.agent, runtime)?;
        let moved = (!connection.show(&shares)?).then(|| connection.copies());
        if moved.is_some() {
            console::warn_once(format!(
                "{name} allows no user namespace, so the project is not at its own path there; \
                 paths that were compiled into a test, as by env!(\"CARGO_MANIFEST_DIR\"), will not be found"
            ));
        }
        let copier = Copier::new(store, kit, runtime, Paths { shares, moved }, spare.clone())?;
        copier.folders(&connection, &wanted, &cell.target.triple)?;

        let (agent, variables) = (kit.agent.clone(), options.variables.clone());
        let side_files = AtomicU64::new(0);
        let mut board = Board { connection, copier, spare, side_files, agent, variables, cpus: 1, kernel: "".into() };
        let answer = Probe::ask(&board)?;
        let value = |key: &str| answer.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
        (board.cpus, board.kernel) = (value("cpus=").parse().unwrap_or(1), value("kernel=").to_owned());
        Ok(board)
    }

    /// The rest of this process's own environment is about this machine, and may hold secrets.
    fn takes_variable(&self, name: &OsStr, value: &OsStr) -> bool {
        const FOR_TESTS: [&str; 7] =
            ["RUST_", "CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_EXE_", "EVERYARCH_RECORDS", "INSTA_", "GTEST_"];
        let text = name.to_string_lossy();
        let was_set_for_it = std::env::var_os(name).as_deref() != Some(value) && text != "PATH";
        was_set_for_it || FOR_TESTS.iter().any(|start| text.starts_with(start)) || self.variables.contains(&text.into())
    }
}

impl Machine for Board {
    fn run(&self, job: &Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        let (launch, paths) = (&job.launch, &self.copier.paths);
        let program = match is_system_program(&launch.program) {
            true => launch.program.clone(),
            false => self.copier.program(&self.connection, &launch.program)?,
        };
        let variables = launch.env.iter().filter(|(name, value)| self.takes_variable(name, value));
        let side_files = job.side_files.iter().map(|path| files::absolute(paths.translate(path)));
        let there = Job {
            launch: Launch {
                program: paths.translate(&launch.program).into(),
                args: launch.args.iter().map(|word| paths.translate(word)).collect(),
                env: variables.map(|(name, value)| (name.clone(), paths.translate(value))).collect(),
                folder: paths.translate(&launch.folder).into(),
            },
            side_files: side_files.collect::<Result<_>>()?,
            streams: job.streams,
        };
        self.connection.link.run(&there, &program, watcher)?.map_err(|broken| self.connection.lost(broken))
    }

    fn side_file(&self) -> Utf8PathBuf {
        self.spare.join(format!("side-{}", self.side_files.fetch_add(1, Ordering::Relaxed)))
    }

    fn agent(&self) -> &Utf8Path {
        &self.agent
    }

    fn cpus(&self) -> usize {
        self.cpus
    }

    fn identity(&self) -> Option<String> {
        None
    }

    fn versions(&self) -> Versions {
        Versions::from([("kernel".into(), self.kernel.clone())])
    }
}
