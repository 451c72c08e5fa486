//! What our helpers note while a build system runs one of its tests on the host.
//!
//! The build system sees only how a command ends. These notes tell whether a program of the target ran in it, and
//! whether a fault of ours had a hand in that end.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::loadable;
use crate::catalog::Target;
use crate::model::error::{Context, Error, Result};
use crate::model::{Exit, Loss};
use crate::os::launch::Launch;
use crate::os::{ancestors, elf, files};
use crate::store::Kit;

/// Names the file of notes. A program of the target does not get it, since what that starts is the test's own affair.
pub(crate) const VARIABLE: &str = "EVERYARCH_TRACE";
/// Names the folder of a build system's traces.
pub(crate) const FOLDER: &str = "EVERYARCH_TRACES";
/// Beside that folder, this one has a link of the same name as each trace, which leads to its process while that runs.
pub(crate) const RUNNING: &str = "running";

#[derive(Debug, Serialize, Deserialize)]
enum Note {
    /// The process with this id has become a program of the target.
    Started(Start, u32),
    /// The test's command could not be started.
    NoCommand(String),
    Lost {
        cause: String,
        console: String,
    },
    Fault(String),
}

/// The start of a program in the cell, with all that the loader goes by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Start {
    program: OsString,
    folder: OsString,
    library_path: Option<String>,
}

impl Start {
    fn launch(&self) -> Launch {
        let folder = PathBuf::from(&self.folder);
        let env = Vec::from_iter(self.library_path.iter().map(|path| ("LD_LIBRARY_PATH".into(), path.into())));
        Launch { program: folder.join(&self.program), args: Vec::new(), env, folder }
    }
}

fn write(file: impl AsRef<Path>, note: &Note) -> Result<()> {
    // One write, so that the lines of several processes stay whole.
    files::append(&file, (serde_json::to_string(note).at("write", &file)? + "\n").as_bytes())
}

/// The trace of the test that this process is part of, if something like `env -i` has dropped its name. There is none
/// for what a program of the target has started.
fn mislaid() -> Option<PathBuf> {
    let [folder, file] = ancestors::variables([FOLDER, VARIABLE]).map(|value| value.map(PathBuf::from));
    folder.as_ref().or(file.as_ref())?;
    let ours: Vec<u32> = [std::process::id()].into_iter().chain(ancestors::ids()).collect();
    let by_process = |folder: PathBuf| {
        let is_ours = |process: PathBuf| ours.iter().any(|id| process == Path::new("/proc").join(id.to_string()));
        let mut links = folder.with_file_name(RUNNING).read_dir().ok()?.flatten();
        Some(folder.join(links.find(|link| link.path().read_link().is_ok_and(is_ours))?.file_name()))
    };
    let file = folder.and_then(by_process).or(file)?;
    (!Trace::read(&file).ok()?.processes.iter().any(|process| ours.contains(process))).then_some(file)
}

/// Notes that `launch` is about to start in the cell, if it is part of a traced test.
pub(super) fn note_start(launch: &Launch) -> Result<()> {
    let Some(file) = launch.variable(VARIABLE).map(PathBuf::from).or_else(mislaid) else { return Ok(()) };
    let library_path = launch.variable("LD_LIBRARY_PATH").map(String::from);
    let start = Start { program: launch.program.clone().into(), folder: launch.folder.clone().into(), library_path };
    write(file, &Note::Started(start, std::process::id()))
}

/// Notes what went wrong around a program that this helper was to run, and gives `ran` back.
pub(crate) fn note_end(ran: Result<Exit>) -> Result<Exit> {
    let note = match &ran {
        Ok(Exit::Lost(Loss { cause, console })) => Note::Lost { cause: cause.clone(), console: console.clone() },
        Err(error) => Note::Fault(error.to_string()),
        Ok(_) => return ran,
    };
    std::env::var_os(VARIABLE).map_or(Ok(()), |file| write(file, &note)).and(ran)
}

/// Notes in `file` why the test's command did not start.
pub(crate) fn note_no_command(file: &Path, why: String) -> Result<()> {
    write(file, &Note::NoCommand(why))
}

/// All the notes on one test.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub(crate) starts: Vec<Start>,
    /// The ids of the processes that made those starts.
    processes: Vec<u32>,
    pub(crate) no_command: Option<String>,
    pub(crate) loss: Option<Loss>,
    fault: Option<String>,
}

impl Trace {
    /// A test of which nothing was noted has no file.
    pub(crate) fn read(file: &Path) -> Result<Self> {
        let mut trace = Trace::default();
        if !file.exists() {
            return Ok(trace);
        }
        for line in std::fs::read_to_string(file).at("read", file)?.lines() {
            match serde_json::from_str(line).at("read", file)? {
                Note::Started(start, process) => {
                    trace.starts.push(start);
                    trace.processes.push(process);
                }
                Note::NoCommand(why) => trace.no_command = Some(why),
                Note::Lost { cause, console } => trace.loss = Some(Loss { cause, console }),
                Note::Fault(text) => trace.fault = Some(text),
            }
        }
        Ok(trace)
    }

    /// Fails if the emulator, or the loader of one of the programs, lacked something. `sound` holds the starts for which
    /// the loader is known to have had all that it needed.
    pub(crate) fn rule_out_our_faults(&self, target: &Target, kit: &Kit, sound: &mut HashSet<Start>) -> Result<()> {
        if let Some(fault) = &self.fault {
            return Err(Error::unavailable(fault));
        }
        for start in &self.starts {
            let launch = start.launch();
            // A test may have removed a program that it built, and a guest has a shell of its own.
            let is_targets = || elf::kind_of(&launch.program) == elf::kind_of(&kit.agent);
            if !sound.contains(start) && !launch.program.starts_with("/usr/bin") && is_targets() {
                loadable::check(&launch, target, kit)?;
                sound.insert(start.clone());
            }
        }
        Ok(())
    }
}
