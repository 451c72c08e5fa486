//! `everyarch exec`: a host command that builds for a target, and runs its programs in a cell.

use std::ffi::OsString;
use std::process::Command;

use super::exit::Ending;
use super::options::{self, CellOptions};
use crate::machine::{self, attach};
use crate::model::error::Result;
use crate::os::files;
use crate::os::process;
use crate::project::cargo::Workspace;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A name, an alias or a Rust triple
    target: String,
    #[command(flatten)]
    cell: CellOptions,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", help_heading = "Arguments")]
    command: Vec<OsString>,
}

pub(super) fn run(args: Args) -> Result<Ending> {
    let here = files::absolute(".")?;
    let session = args.cell.session(&here)?;
    let cell = args.cell.one_cell(&session, &args.target)?;
    let kit = session.prepare(std::slice::from_ref(&cell))?;
    let environment = session.environment(cell.target, &kit);
    let workspace = options::workspace_here(&session)?;
    // Outside a workspace there is no build folder, and only the files for CMake and Meson need a place.
    let elsewhere = session.store.group(&cell.target.name);
    let build = environment.build_folder(workspace.as_ref().map_or(&elsewhere, |workspace| workspace.target_folder()));
    files::create_dir(&build)?;

    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]).envs(environment.for_command(&build)?);
    if let Some(workspace) = workspace.as_ref().filter(|_| std::env::var_os("INSTA_WORKSPACE_ROOT").is_none()) {
        command.env("INSTA_WORKSPACE_ROOT", workspace.root());
    }
    if let Some(workspace) = &workspace {
        command.envs(environment.for_workspace(workspace)?);
    }
    // Clippy is its own compiler, and takes its sysroot from this variable.
    if args.command.iter().any(|word| word == "clippy") {
        command.env("SYSROOT", &kit.rust_sysroot);
    }
    let mut options = options::options_here(&session, workspace.as_ref())?;
    options.builds.extend(workspace.is_some().then_some(build));
    if let Some(within) = workspace.as_ref().and_then(Workspace::intermediate_folder) {
        files::create_dir(options.builds.push_mut(environment.build_folder(within)))?;
    }
    attach::name_cell(&mut command, &cell.id());
    let machine = session.open_proved(&cell, &kit, &options)?;
    machine::with_attached(&*machine, |attachment| process::in_foreground(attachment.set_up(&mut command)))
        .map(Ending::Like)
}
