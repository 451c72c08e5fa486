//! `everyarch exec`: a host command that builds for a target, and runs its programs in a cell.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::Signal;

use super::exit::Ending;
use super::options::{self, CellOptions};
use crate::error::{Context, Kind, Result};
use crate::machine::Exit;
use crate::util::process::{Running, poll_briefly};
use crate::util::{files, interrupt};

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
    // Outside a workspace there is no build folder, and only the toolchain file for CMake needs a place.
    let elsewhere = session.store.group(&cell.target.name);
    let build = environment.build_folder(workspace.as_ref().map_or(&elsewhere, |workspace| workspace.target_folder()));
    files::create_dir(&build)?;

    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]).envs(environment.for_command(&build)?);
    if let Some(workspace) = workspace.as_ref().filter(|_| std::env::var_os("INSTA_WORKSPACE_ROOT").is_none()) {
        command.env("INSTA_WORKSPACE_ROOT", workspace.root());
    }
    // Clippy is its own compiler, and takes its sysroot from this variable.
    if args.command.iter().any(|word| word == "clippy") {
        command.env("SYSROOT", &kit.rust_sysroot);
    }
    let folders = [options::folders_here(workspace.as_ref())?, vec![build]].concat();
    session.with_cell(&cell, &kit, &folders, |attach, _| {
        attach(&mut command);
        let child = command.spawn().at("start", &args.command[0]).map_err(|error| error.into_kind(Kind::Usage))?;
        let mut running = Running::adopt(child);
        while !running.has_ended() {
            poll_briefly(running.end_event().as_mut_slice());
            // A terminal sends its Ctrl-C to the command too, and nextest takes a second one as an order to kill.
            let for_us =
                |signal: &Signal| *signal != Signal::INT || !std::io::IsTerminal::is_terminal(&std::io::stderr());
            interrupt::take()
                .and_then(Signal::from_named_raw)
                .filter(for_us)
                .into_iter()
                .for_each(|signal| running.signal(signal));
        }
        let status = running.finish().at("wait for", &args.command[0])?;
        Ok(Ending::Like(status.signal().map_or_else(|| Exit::Code(status.code().unwrap_or_default()), Exit::Signal)))
    })
}
