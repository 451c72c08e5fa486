//! The helpers that a build system puts before a test's command.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use crate::machine::checker;
use crate::machine::trace::{self, FOLDER, RUNNING};
use crate::model::error::{Context, Error, Result};
use crate::model::{Exit, digest};
use crate::os::launch::Launch;

/// Is set where a checker watches. A test's trace is then its ticket too.
pub(super) const CHECKED: &str = "EVERYARCH_TRACES_CHECKED";
/// What the launcher is given where a build system cannot tell it which test it starts.
pub(in crate::project) const ANY_ID: &str = "any";
/// What a shell ends with when it finds no such program.
const NOT_FOUND: i32 = 127;

/// The name of the trace of the test with this `id` and `command`.
pub(in crate::project) fn trace_file(id: &str, command: &[OsString]) -> String {
    if id == ANY_ID { digest(command) } else { id.to_owned() }
}

/// A file in the test's folder goes before one on the `PATH`, as it does for CTest.
pub(in crate::project) fn locate(program: &Path, folder: &Path) -> PathBuf {
    Some(folder.join(program)).filter(|path| path.is_file()).unwrap_or_else(|| program.to_owned())
}

/// Starts `command` in this process's place, with the name of its trace.
pub(crate) fn launcher_main(id: &OsString, command: &[OsString]) -> Result<Exit> {
    let (Some(traces), [program, args @ ..]) = (std::env::var_os(FOLDER), command) else {
        return Err(Error::usage("only everyarch starts this helper"));
    };
    let name = trace_file(&id.to_string_lossy(), command);
    let file = Path::new(&traces).join(&name);
    crate::os::files::symlink(
        format!("/proc/{}", std::process::id()),
        Path::new(&traces).with_file_name(RUNNING).join(name),
    )?;
    let mut launch = Launch::here(program, args.to_vec());
    launch.program = locate(&launch.program, &launch.folder);
    launch.set(trace::VARIABLE, &file);
    if launch.variable(CHECKED).is_some() {
        launch.set(checker::VARIABLE, &file);
    }
    launch.unset(|name| [FOLDER, CHECKED].contains(&name));
    // A build system may give a test a session of its own, where the end of the run would not reach it.
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    let cause = launch.command().exec();
    trace::note_no_command(&file, format!("cannot start {}: {cause}", program.display()))?;
    Ok(Exit::Code(NOT_FOUND))
}

/// Prints how `command` would have been started, as one line of JSON.
pub(crate) fn describe_main(command: &[OsString]) -> Result<()> {
    let launch = Launch::here(command.first().cloned().unwrap_or_default(), command.iter().skip(1).cloned());
    println!("{}", serde_json::to_string(&launch).context(|| "cannot describe a test".into())?);
    Ok(())
}
