//! Runs a *driver*: a test of the host's that starts programs in a cell, and judges what they do.

use std::collections::HashSet;

use camino::Utf8Path;

use super::attach::Attachment;
use super::checker::Checker;
use super::debug::Server;
use super::local::Local;
use super::trace::{self, Trace};
use super::{Channel, Job, Machine, SideFile, Watcher, Work};
use crate::catalog::Target;
use crate::model::error::Result;
use crate::model::{Exit, Place, Versions};
use crate::os::files;
use crate::os::launch::Launch;
use crate::store::{Kit, Store};

/// A job's watcher hears on this channel, before the job's end, that it has started a program in the cell.
pub(crate) const REACHED_CELL: &str = "reached-cell";
/// Names a folder that the jobs of one cell and one run share, for what they build.
const SCRATCH: &str = "EVERYARCH_SCRATCH";
const SCRATCH_FOLDER: &str = "driver";

/// The host, with a cell open to its jobs.
pub(crate) struct Driving<'a> {
    host: Local,
    target: &'a Target,
    kit: &'a Kit,
    cell: &'a dyn Machine,
    attachment: &'a Attachment<'a>,
}

impl<'a> Driving<'a> {
    /// `attachment` is that of `cell`.
    pub(crate) fn new(
        store: &Store,
        (target, kit): (&'a Target, &'a Kit),
        cell: &'a dyn Machine,
        attachment: &'a Attachment<'a>,
    ) -> Result<Self> {
        let host = Local::native(store, kit)?;
        files::create_dir(host.side_folder().join(SCRATCH_FOLDER))?;
        Ok(Driving { host, target, kit, cell, attachment })
    }
}

impl Machine for Driving<'_> {
    fn run(&self, mut job: Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        let notes = SideFile::new(self, "trace").path;
        job.launch.set(trace::VARIABLE, &notes);
        job.launch.set(SCRATCH, self.side_folder().join(SCRATCH_FOLDER));
        let exit = self.host.run_attached(job, self.attachment, watcher)?;
        let trace = Trace::read(notes.as_ref())?;
        if !trace.starts.is_empty() {
            watcher.data(Channel::Side(REACHED_CELL), &[]);
        }
        trace.rule_out_our_faults(self.target, self.kit, &mut HashSet::new())?;
        Ok(trace.loss.map_or(exit, Exit::Lost))
    }

    fn side_folder(&self) -> &Utf8Path {
        self.host.side_folder()
    }

    fn agent(&self) -> &Utf8Path {
        self.host.agent()
    }

    fn cpus(&self) -> usize {
        self.host.cpus()
    }

    fn identity(&self) -> Option<String> {
        None
    }

    fn versions(&self) -> Versions {
        self.cell.versions()
    }

    fn place_of(&self, _: &std::path::Path) -> Place {
        Place::Host
    }

    fn checker(&self) -> Option<&Checker> {
        self.cell.checker()
    }

    fn attach(&self, work: Work<'_>) -> Result<()> {
        work(self.attachment)
    }

    fn debug(&self, launch: &Launch, gdb: std::process::Command, server: &dyn Fn() -> Result<Server>) -> Result<Exit> {
        self.host.debug(launch, gdb, server)
    }
}
