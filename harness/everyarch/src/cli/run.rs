//! `everyarch run`: one program of a target, as if it were local.

use std::ffi::OsString;
use std::path::PathBuf;

use super::exit::Ending;
use super::options::{self, CellOptions};
use crate::catalog::Cell;
use crate::machine::attach::{Route, inherited_cell, is_plumbing};
use crate::machine::{Foreground, Job, Machine, Streams, loadable};
use crate::model::error::{Error, Result};
use crate::os::launch::Launch;
use crate::os::threads::join;
use crate::os::{elf, files};
use crate::run::Session;
use crate::store::Kit;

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
    let (open, takes_any) = (Route::inherited().zip(inherited_cell()), args.cell.choice.picks_nothing());
    if let Some((route, _)) = open.as_ref().filter(|(_, open)| takes_any && open.target == args.target) {
        return route.run(launch, &[]).map(Ending::Like);
    }
    let session = args.cell.session(&files::absolute(".")?)?;
    let cell = args.cell.one_cell(&session, &args.target)?;
    match open.filter(|(_, open)| *open == cell.id() || takes_any && open.target == cell.target.name) {
        Some((route, _)) => route.run(launch, &[]).map(Ending::Like),
        None => {
            OpenCell::new(&session, &cell, elf::linkage(&launch.program).as_slice())?.run(launch, Streams::Inherited)
        }
    }
}

/// A cell that is open for programs in the foreground.
pub(super) struct OpenCell<'a> {
    session: &'a Session,
    cell: &'a Cell<'a>,
    kit: Kit,
    machine: Box<dyn Machine + 'a>,
}

impl<'a> OpenCell<'a> {
    /// `programs` tell which folders of libraries it is to see.
    pub(super) fn new(session: &'a Session, cell: &'a Cell<'a>, programs: &[elf::Linkage]) -> Result<Self> {
        let workspace = || if cell.needs_shares() { options::workspace_here(session) } else { Ok(None) };
        let (workspace, kit) = join(workspace, || session.prepare(std::slice::from_ref(cell)));
        let (mut options, kit) = (options::options_here(session, workspace?.as_ref())?, kit?);
        options.libraries = loadable::search_folders(programs);
        Ok(OpenCell { machine: session.open_proved(cell, &kit, &options)?, session, cell, kit })
    }

    pub(super) fn run(&self, launch: Launch, streams: Streams) -> Result<Ending> {
        let mut launch = self.session.environment(self.cell.target, &self.kit).with_project_variables(launch);
        launch.unset(is_plumbing);
        if !self.machine.has_own(&launch.program) {
            if !launch.program.is_file() {
                return Err(Error::usage(format!("there is no program {}", launch.program.display())));
            }
            if elf::kind_of(&launch.program).is_some() {
                loadable::check(&launch, self.cell.target, &self.kit)?;
            }
        }
        self.machine.run(Job { launch, side_files: Vec::new(), streams }, &mut Foreground).map(Ending::Like)
    }
}
