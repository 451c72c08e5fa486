//! Looks closer at a process that ended badly: whether the fault is ours, and where an illegal instruction is.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::attempt::Attempter;
use crate::catalog::Cell;
use crate::machine::{Machine, loadable, probe};
use crate::model::error::{Error, Result};
use crate::model::{Ending, Exit, Place, Purpose, TestId};
use crate::os::elf;
use crate::os::launch::Launch;
use crate::store::{Kit, Store};

pub(super) struct Diagnosis<'a> {
    cell: &'a Cell<'a>,
    kit: &'a Kit,
    store: &'a Store,
    /// Whether the machine was seen to work in this run. The probe's answer may be from an earlier one.
    has_worked: AtomicBool,
}

impl<'a> Diagnosis<'a> {
    pub(super) fn new(cell: &'a Cell<'a>, kit: &'a Kit, store: &'a Store) -> Self {
        Diagnosis { cell, kit, store, has_worked: AtomicBool::new(false) }
    }

    /// Fails if the loader or the emulator, and not the test, is why `launch` ended so. `died` says that verdicts are
    /// missing.
    pub(super) fn rule_out_our_faults(
        &self,
        machine: &dyn Machine,
        launch: &Launch,
        ending: &Ending,
        died: bool,
    ) -> Result<()> {
        // The codes of a loader that misses a symbol's version or a library, and of a QEMU that misses the loader.
        let may_be_loaders = matches!(ending.exit, Exit::Code(1 | 127 | 255));
        let program = &launch.program;
        if may_be_loaders
            && machine.place_of(program) == Place::Cell
            && !machine.has_own(program)
            && elf::kind_of(program).is_some()
        {
            loadable::check(launch, self.cell.target, self.kit)?;
        }
        // A tool that we fetched for the host, such as CMake, is a script around the host's loader.
        let is_fetched_tool = program.starts_with(self.store.root()) && elf::kind_of(program).is_none();
        if may_be_loaders && is_fetched_tool && self.cell.needs_shares() {
            let name = program.file_name().unwrap_or_default().display();
            return Err(Error::unavailable(format!("a test starts the host's {name}, which cannot run in this cell"))
                .help("run that test with --mode user, and leave it out here with --skip"));
        }
        if died || may_be_loaders && !self.has_worked.load(Ordering::Relaxed) {
            probe::afresh(machine)?;
            self.has_worked.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Runs the test once more with the trap library preloaded, and completes "the process was killed by SIGILL".
    /// That run has no say in the outcome.
    pub(super) fn illegal_instruction(&self, attempter: &Attempter<'_>, test: &[TestId]) -> Result<String> {
        let ran = attempter.watch(test, Purpose::Alone, |launch| {
            // The loader splits this variable at spaces, but not the search path.
            let library = self.kit.trap_library();
            let search =
                launch.variable("LD_LIBRARY_PATH").into_iter().chain(library.parent().map(|folder| folder.as_str()));
            launch.set("LD_LIBRARY_PATH", search.collect::<Vec<_>>().join(":"));
            launch.set("LD_PRELOAD", library.file_name().unwrap_or_default());
        })?;
        let place = ran.records.trap.map(|(address, file)| {
            let file = if file.is_empty() { ran.launch.program } else { self.on_host(file.as_ref()) };
            let unnamed = || format!("{}+{address:#x}", file.file_name().unwrap_or_default().display());
            format!(" in `{}`", elf::function_at(&file, address).unwrap_or_else(unnamed))
        });
        Ok(format!(": an instruction{} is illegal on the cpu {}", place.unwrap_or_default(), self.cell.cpu.name))
    }

    fn on_host(&self, library: &Path) -> PathBuf {
        let runtime = self.kit.runtime.as_ref().zip(library.file_name());
        let in_runtime = runtime.map(|(runtime, name)| runtime.libraries().as_std_path().join(name));
        in_runtime.filter(|path| path.exists()).unwrap_or_else(|| library.to_owned())
    }
}
