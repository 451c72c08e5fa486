//! Looks closer at a process that ended badly: whether the fault is ours, what a signal was about, and what the
//! test did not find.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;

use super::attempt::Attempter;
use crate::catalog::Cell;
use crate::framework::records::{Records, Trap};
use crate::machine::{Machine, loadable, probe};
use crate::model::error::{Error, Result};
use crate::model::{Clue, Ending, Exit, Place, Purpose, TestId};
use crate::os::launch::Launch;
use crate::os::{elf, files};
use crate::store::{Kit, Store};

pub(super) struct Diagnosis<'a> {
    cell: &'a Cell<'a>,
    kit: &'a Kit,
    store: &'a Store,
    /// Whether it looks for a missing file even where the test has not told of one.
    is_thorough: bool,
    /// Whether the machine was seen to work in this run. The probe's answer may be from an earlier one.
    has_worked: AtomicBool,
}

impl<'a> Diagnosis<'a> {
    pub(super) fn new(cell: &'a Cell<'a>, kit: &'a Kit, store: &'a Store, is_thorough: bool) -> Self {
        Diagnosis { cell, kit, store, is_thorough, has_worked: AtomicBool::new(false) }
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

    /// See [`Attempter::examine`].
    pub(super) fn examine(
        &self,
        attempter: &Attempter<'_>,
        test: &TestId,
        launch: &Launch,
        ending: &mut Ending,
    ) -> Result<()> {
        let died_of = |signal: Signal| ending.exit == Exit::Signal(signal.as_raw());
        if died_of(Signal::ILL) {
            let place = self.place(self.trapped(attempter, test)?.trap.as_ref(), launch);
            ending.detail = format!(": an instruction{place} is illegal on the cpu {}", self.cell.cpu.name);
            ending.clues.push(Clue::IllegalInstruction);
        } else if died_of(Signal::BUS) {
            let Some(trap) = self.trapped(attempter, test)?.trap else { return Ok(()) };
            let place = self.place(Some(&trap), launch);
            if trap.code == libc::BUS_ADRALN {
                // The rest of an address changes from run to run.
                let offset = trap.data_address % 16;
                ending.detail = format!(": an access{place} is misaligned, at an address that is {offset} modulo 16");
                ending.clues.push(Clue::Misaligned);
            } else if trap.code == libc::BUS_ADRERR {
                ending.detail = format!(": an access{place} is to a page that nothing backs, as past a file's end");
                ending.clues.push(Clue::UnbackedPage);
            }
        } else if self.cell.needs_shares() && !ending.is_lost() && (self.is_thorough || tells_of_missing_file(ending)) {
            self.examine_script(ending);
            if ending.clues.is_empty() {
                // What went missing last is the likeliest to have ended the test.
                // Libraries look for many a file that they can do without, so of a silent test only a program counts.
                let has_told = tells_of_missing_file(ending);
                let counts = |clue: &Clue| is_on_host(clue) && (has_told || matches!(clue, Clue::MissingProgram(_)));
                ending.clues.extend(self.trapped(attempter, test)?.missing.into_iter().rfind(counts));
            }
        }
        Ok(())
    }

    /// The part of [`Attempter::examine`] that needs no further run, and so no program of the target.
    pub(super) fn examine_script(&self, ending: &mut Ending) {
        let named = missing_commands(&ending.output).map(|name| Clue::MissingProgram(name.to_owned()));
        ending.clues.extend(named.filter(|clue| self.cell.needs_shares() && is_on_host(clue)).last());
    }

    /// Runs the test once more with the trap library preloaded.
    fn trapped(&self, attempter: &Attempter<'_>, test: &TestId) -> Result<Records> {
        let ran = attempter.watch(std::slice::from_ref(test), Purpose::Alone, |launch| {
            // The loader splits this variable at spaces, but not the search path.
            let library = self.kit.trap_library();
            let search =
                launch.variable("LD_LIBRARY_PATH").into_iter().chain(library.parent().map(|folder| folder.as_str()));
            launch.set("LD_LIBRARY_PATH", search.collect::<Vec<_>>().join(":"));
            launch.set("LD_PRELOAD", library.file_name().unwrap_or_default());
        });
        ran.map(|ran| ran.records)
    }

    /// " in `function`", if it is known where the instruction is.
    fn place(&self, trap: Option<&Trap>, launch: &Launch) -> String {
        let Some((address, file)) = trap.and_then(|trap| trap.instruction.as_ref()) else { return String::new() };
        let file = if file.is_empty() { launch.program.clone() } else { self.on_host(file.as_ref()) };
        let unnamed = || format!("{}+{address:#x}", file.file_name().unwrap_or_default().display());
        format!(" in `{}`", elf::function_at(&file, *address).unwrap_or_else(unnamed))
    }

    fn on_host(&self, library: &Path) -> PathBuf {
        let runtime = self.kit.runtime.as_ref().zip(library.file_name());
        let in_runtime = runtime.map(|(runtime, name)| runtime.libraries().as_std_path().join(name));
        in_runtime.filter(|path| path.exists()).unwrap_or_else(|| library.to_owned())
    }
}

/// Whether the end of a test is like that of one which did not find a file or a program.
fn tells_of_missing_file(ending: &Ending) -> bool {
    let output = ending.output.to_lowercase();
    ending.exit == Exit::Code(127)
        || ["no such file", "not found", "notfound"].iter().any(|words| output.contains(words))
}

/// The commands of which a shell has said `sh: NAME: not found`.
fn missing_commands(output: &str) -> impl Iterator<Item = &str> {
    let complaints =
        output.lines().filter_map(|line| line.strip_suffix(": not found").or(line.strip_suffix(": command not found")));
    complaints.filter_map(|start| Some(start.rsplit_once(": ")?.1))
}

/// Whether the host has what a test missed. If it does not, the test would miss that anywhere.
fn is_on_host(clue: &Clue) -> bool {
    match clue {
        Clue::MissingProgram(name) if !name.contains('/') => files::which(name).is_some(),
        Clue::MissingProgram(path) | Clue::MissingFile(path) => {
            // What the kernel shows of itself is nothing that a user could add.
            let is_kernels = ["/proc", "/sys", "/dev"].iter().any(|folder| Path::new(path).starts_with(folder));
            path.starts_with('/') && !is_kernels && Path::new(path).exists()
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shells_complaint_names_a_command() {
        let output = "sh: git: not found\n./t.sh: line 3: jq: command not found\nkey not found\nuser: not found\n";
        assert_eq!(Vec::from_iter(missing_commands(output)), ["git", "jq"]);
    }
}
