//! Lets other processes use a cell that is already open, since cargo, rustdoc and nextest start a runner for each test.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::catcher::Catcher;
use super::emulator::Emulator;
use super::{Options, Work, relay, trace};
use crate::model::error::{Context, Result};
use crate::model::{CellId, Exit, digest};
use crate::os::launch::Launch;
use crate::os::role::Role;
use crate::store::{Kit, Store};

/// Holds a [`Route`], as JSON.
const ROUTE: &str = "EVERYARCH_ATTACH";
/// Names the cell that the route leads to.
const CELL: &str = "EVERYARCH_CELL";

/// How to reach an open cell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Route {
    /// Its programs are started on this machine, under an emulator or not.
    Local(Option<Emulator>),
    /// The process that has it open starts them.
    Relay { socket: String, side_folder: Utf8PathBuf },
}

/// An open cell, as host commands get it.
pub(crate) struct Attachment<'a> {
    pub(super) route: Route,
    /// Has a command start where programs of the target start like any other, if there is such a place.
    pub(super) enter: &'a (dyn Fn(&mut Command) + Sync),
}

impl Attachment<'_> {
    /// Lets `command`, and all that it starts, run programs in the cell.
    pub(crate) fn set_up<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        (self.enter)(command);
        command.env(ROUTE, serde_json::to_string(&self.route).expect("a route is plain data"))
    }

    /// Whether the cell's programs run on this machine, and so see all its files.
    pub(crate) fn is_local(&self) -> bool {
        matches!(self.route, Route::Local(_))
    }

    /// Whether the cell is the host itself.
    pub(crate) fn is_native(&self) -> bool {
        matches!(self.route, Route::Local(None))
    }

    /// Does `work` with an attachment under which a program of the target also goes to the cell when it is started by
    /// its own path, as it does in user mode anyway.
    pub(crate) fn catching(&self, store: &Store, kit: &Kit, options: &Options, work: Work<'_>) -> Result<()> {
        if self.is_local() {
            return work(self);
        }
        let folder = store.scratch("relay")?;
        let route = serde_json::to_string(&self.route).expect("a route is plain data");
        let catcher = Catcher::new(store, kit, options, &folder, (Role::Relay.link_in(&folder)?, vec![route], None))?;
        work(&Attachment { route: self.route.clone(), enter: &|command| catcher.watch_host_command(command) })
    }
}

/// Tells `command` which cell it is attached to, so that `everyarch run` within it can use the same.
pub(crate) fn name_cell(command: &mut Command, cell: &CellId) {
    command.env(CELL, cell.to_string());
}

/// The cell that this process was told of.
pub(crate) fn inherited_cell() -> Option<CellId> {
    let text = std::env::var(CELL).ok()?;
    text.split_once(' ').map(|(target, label)| CellId { target: target.into(), label: label.into() })
}

/// Whether a variable names a runner or a cell on the host, which is of no use to a test.
pub(crate) fn is_plumbing(name: &str) -> bool {
    [ROUTE, CELL, trace::VARIABLE].contains(&name) || name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER")
}

impl Route {
    /// The route that this process inherited.
    pub(crate) fn inherited() -> Option<Self> {
        serde_json::from_str(&std::env::var(ROUTE).ok()?).ok()
    }

    /// Whether a checker watches the programs that it leads to.
    pub(crate) fn is_checked(&self) -> bool {
        matches!(self, Route::Local(Some(emulator)) if emulator.plugin.is_some())
    }

    /// The path that a program is to write to, for its words to reach `file` on the host.
    pub(crate) fn inside(&self, file: &Path) -> PathBuf {
        match self {
            Route::Local(_) => file.to_owned(),
            Route::Relay { side_folder, .. } => side_folder.join(digest((file.as_os_str(), std::process::id()))).into(),
        }
    }

    /// Runs a program in the foreground, in this process's place if it can. It writes to what is [`Route::inside`] of
    /// each of `files`.
    pub(crate) fn run(&self, mut launch: Launch, files: &[PathBuf]) -> Result<Exit> {
        match self {
            Route::Local(Some(emulator)) => match emulator.exec(&launch, None)? {},
            Route::Local(None) => {
                trace::note_start(&launch)?;
                Err(launch.command().exec()).at("start", &launch.program)
            }
            Route::Relay { socket, .. } => {
                trace::note_start(&launch)?;
                launch.unset(is_plumbing);
                let files: Vec<_> = files.iter().map(|file| (self.inside(file), file.as_path())).collect();
                relay::run(socket, launch, &files)
            }
        }
    }
}
