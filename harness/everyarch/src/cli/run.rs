//! `everyarch run`: one program of a target, as if it were local.

use std::ffi::OsString;
use std::path::PathBuf;

use super::exit::Ending;
use super::options::{self, CellOptions};
use crate::build::elf;
use crate::catalog::{Cell, Mode};
use crate::error::{Error, Result};
use crate::machine::attach::{Ticket, is_plumbing};
use crate::machine::{self, Foreground, Job, Launch, Probe, Streams};
use crate::run::Session;
use crate::util::files;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A name, an alias or a Rust triple
    target: String,
    #[command(flatten)]
    cell: CellOptions,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", help_heading = "Arguments")]
    command: Vec<OsString>,
}

/// The absolute path of a program that exists on the host. Any other name is left for the cell to look up.
pub(super) fn locate(program: &OsString) -> PathBuf {
    std::path::absolute(program).ok().filter(|path| path.is_file()).unwrap_or_else(|| program.into())
}

pub(super) fn run(args: Args) -> Result<Ending> {
    let launch = Launch::here(locate(&args.command[0]), args.command[1..].to_vec());
    let ticket = Ticket::inherited();
    if let Some(ticket) = ticket.as_ref().filter(|ticket| args.cell.picks_nothing() && ticket.target == args.target) {
        return ticket.run(launch).map(Ending::Like);
    }
    let session = args.cell.session(&files::absolute(".")?)?;
    let cell = args.cell.one_cell(&session, &args.target)?;
    let same = |ticket: &Ticket| {
        ticket.target == cell.target.name && (ticket.cell == cell.label() || args.cell.picks_nothing())
    };
    match ticket.filter(same) {
        Some(ticket) => ticket.run(launch).map(Ending::Like),
        None => in_foreground(&session, &cell, launch, Streams::Inherited),
    }
}

/// Opens a cell and runs one program in it.
pub(super) fn in_foreground(
    session: &Session,
    cell: &Cell<'_>,
    mut launch: Launch,
    streams: Streams,
) -> Result<Ending> {
    let guest = matches!(cell.mode, Mode::System | Mode::Ssh);
    let workspace = || if guest { options::workspace_here(session) } else { Ok(None) };
    let (workspace, kit) = crate::util::join(workspace, || session.prepare(std::slice::from_ref(cell)));
    let (workspace, kit) = (workspace?, kit?);
    launch.unset(is_plumbing);
    session.environment(cell.target, &kit).for_project().iter().for_each(|(name, value)| launch.set(name, value));
    let guests_own = guest && machine::is_system_program(&launch.program);
    if !guests_own && !launch.program.is_file() {
        return Err(Error::usage(format!("there is no program {}", launch.program.display())));
    }
    if !guests_own && elf::is_elf(&launch.program) {
        elf::check(&launch, cell.target, &kit)?;
    }
    let folders = if guest { options::folders_here(workspace.as_ref())? } else { Vec::new() };
    let machine = machine::open(&session.store, cell, &kit, &session.guest_with(&folders))?;
    Probe::of(&session.store, cell, &*machine)?;
    machine.run(&Job { launch, side_files: Vec::new(), streams }, &mut Foreground).map(Ending::Like)
}
