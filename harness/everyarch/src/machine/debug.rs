//! Sets gdb up for a program of a target. Each machine then has its own way to connect the two.

use std::path::Path;
use std::process::Command;

use camino::Utf8PathBuf;

use super::{Machine, with_attached};
use crate::catalog::Cell;
use crate::model::Exit;
use crate::model::error::Result;
use crate::model::text::quote_all;
use crate::os::launch::Launch;
use crate::os::process;
use crate::os::role::Role;
use crate::store::{Kit, Store};

/// A `gdbserver` for the target, and our runner, which can start it in the cell.
pub(crate) struct Server {
    runner: Utf8PathBuf,
    program: Utf8PathBuf,
}

/// Stops `launch` at its first instruction, with its symbols and the target's libraries. Gives how gdb ended.
pub(crate) fn debug(store: &Store, cell: &Cell<'_>, kit: &Kit, machine: &dyn Machine, launch: &Launch) -> Result<Exit> {
    let program = store.host_program("gdb-multiarch", &["gdb-multiarch", "gdb"])?;
    let mut gdb = Command::new(&program);
    if let Some(usr) = program.ancestors().nth(2).filter(|usr| usr.starts_with(store.root())) {
        gdb.env("PYTHONHOME", usr).arg(format!("--data-directory={usr}/share/gdb"));
    }
    gdb.args(["--quiet", "-iex", "set debuginfod enabled off"])
        .current_dir(&launch.folder)
        .envs(launch.env.iter().cloned());
    if let Some(runtime) = kit.runtime.as_ref().filter(|_| !cell.runs_on_host()) {
        gdb.args(["-iex", &format!("set sysroot {}", runtime.prefix)]);
        gdb.args(["-iex", &format!("set solib-search-path {}", runtime.libraries())]);
    }
    let server = || {
        let runner = store.role_folder(&[Role::Runner])?.join(Role::Runner.name());
        Ok(Server { runner, program: store.gdbserver(cell.target)? })
    };
    machine.debug(launch, gdb, &server)
}

impl Server {
    /// Has gdb talk to the server inside `machine`, over the standard streams of our runner. `file` is the program,
    /// byte for byte as the machine has it: gdb finds where it was loaded only if their headers are the same.
    pub(super) fn debug(&self, machine: &dyn Machine, launch: &Launch, file: &Path, mut gdb: Command) -> Result<Exit> {
        let mut words = [self.runner.as_str(), self.program.as_str(), "--once", "-"].map(String::from).to_vec();
        let program = [launch.program.as_os_str()].into_iter().chain(launch.args.iter().map(AsRef::as_ref));
        words.extend(program.map(|word| word.to_string_lossy().into_owned()));
        gdb.arg(file).arg("-ex").arg(format!("target remote | {}", quote_all(words))).env("SHELL", "/bin/sh");
        with_attached(machine, |attachment| process::in_foreground(attachment.set_up(&mut gdb)))
    }
}
