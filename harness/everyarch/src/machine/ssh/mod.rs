//! ssh mode: processes on a real machine, which gets a copy of what they need for as long as the cell is open.
//!
//! Programs run with the target's own C library there too, so the board's distribution does not matter.

mod choice;
mod connection;
mod copy;
mod paths;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use camino::{Utf8Path, Utf8PathBuf};

use self::choice::Wanted;
use self::connection::Connection;
use self::copy::Copier;
use self::paths::Paths;
use super::debug::Server;
use super::shares::{is_system_program, outermost};
use super::{Backend, Job, Machine, Options, SideFile, Watcher, Work, probe, relay};
use crate::catalog::Cell;
use crate::model::error::{Error, Result};
use crate::model::properties::Key;
use crate::model::{Exit, Versions};
use crate::os::launch::Launch;
use crate::os::{console, files};
use crate::store::{Kit, Qemu, Store};

pub(super) struct Ssh;

impl Backend for Ssh {
    fn fetch(&self, store: &Store, _: &Cell<'_>) -> Result<Option<Qemu>> {
        patchelf(store).map(|_| None)
    }

    fn open<'a>(
        &self,
        store: &'a Store,
        cell: &Cell<'_>,
        kit: &Kit,
        options: &Options,
    ) -> Result<Box<dyn Machine + 'a>> {
        Ok(Box::new(Board::open(store, cell, kit, options)?))
    }
}

struct Board {
    connection: Connection,
    copier: Copier,
    wanted: Wanted,
    /// Whether a host command is at work, which may build more at any time.
    attached: AtomicBool,
    agent: Utf8PathBuf,
    variables: Vec<String>,
    prefixes: &'static [&'static str],
    cpus: usize,
    kernel: String,
}

/// The tool that points the copies of programs at the copy of their loader.
fn patchelf(store: &Store) -> Result<Utf8PathBuf> {
    store.host_program("patchelf", &["patchelf"])
}

impl Board {
    fn open(store: &Store, cell: &Cell<'_>, kit: &Kit, options: &Options) -> Result<Self> {
        let name = &cell.cpu.name;
        let runtime = kit.runtime.as_ref().ok_or_else(|| Error::usage("a native build cannot run on a board"))?;
        let (spare, libraries) = (store.scratch("board")?, runtime.libraries());
        let ours = [&libraries, &kit.std_libraries]
            .into_iter()
            .chain(&kit.prefixes)
            .chain(&kit.packages)
            .chain(&options.libraries);
        let ours: Vec<_> = ours.chain([&spare]).cloned().collect();
        let (shares, _) = outermost(options.all().chain(&ours))?;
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
        let copier = Copier::new(store, kit, runtime, Paths { shares, moved }, spare)?;
        let wanted = Wanted::new(options, &ours, &cell.target.triple)?;
        copier.update(&connection, &wanted)?;

        let (agent, variables, attached) = (kit.agent.clone(), options.variables.clone(), AtomicBool::new(false));
        let mut board = Board {
            connection,
            copier,
            wanted,
            attached,
            agent,
            variables,
            prefixes: options.variable_prefixes,
            cpus: 1,
            kernel: String::new(),
        };
        let found = probe::afresh(&board)?;
        board.cpus = found.number(&Key::new(probe::CPUS)).map_or(1, |cpus| cpus as usize);
        board.kernel = found.text(&Key::new(probe::KERNEL)).unwrap_or_default().to_owned();
        Ok(board)
    }

    /// The rest of this process's own environment is about this machine, and may hold secrets.
    fn takes_variable(&self, name: &OsStr, value: &OsStr) -> bool {
        let text = name.to_string_lossy();
        let was_set_for_it = std::env::var_os(name).as_deref() != Some(value) && text != "PATH";
        was_set_for_it
            || self.prefixes.iter().any(|start| text.starts_with(start))
            || self.variables.contains(&text.into())
    }
}

impl Machine for Board {
    fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        if self.attached.load(Ordering::Relaxed) {
            self.copier.update(&self.connection, &self.wanted)?;
        }
        let (launch, paths) = (&job.launch, &self.copier.paths);
        let program = match is_system_program(&launch.program) {
            true => launch.program.clone(),
            false => self.copier.program(&self.connection, &launch.path())?,
        };
        let variables = launch.env.iter().filter(|(name, value)| self.takes_variable(name, value));
        let side_files = job
            .side_files
            .into_iter()
            .map(|file| Ok(SideFile { path: files::absolute(paths.translate(&file.path))?, ..file }));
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
        self.connection.link.run(there, &program, watcher)?.map_err(|broken| self.connection.lost(broken))
    }

    fn side_folder(&self) -> &Utf8Path {
        &self.copier.spare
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

    fn has_own(&self, program: &Path) -> bool {
        is_system_program(program)
    }

    fn attach(&self, work: Work<'_>) -> Result<()> {
        self.attached.store(true, Ordering::Relaxed);
        let served = relay::serve(self, work);
        self.attached.store(false, Ordering::Relaxed);
        served
    }

    fn debug(&self, launch: &Launch, gdb: Command, server: &dyn Fn() -> Result<Server>) -> Result<Exit> {
        self.copier.program(&self.connection, &launch.program)?;
        let patched = self.copier.patched(&launch.program)?;
        server()?.debug(self, launch, patched.as_deref().unwrap_or(&launch.program), gdb)
    }
}
