//! The runner's side. nextest goes by a test's exit status, so we give each test side files that tell the rest.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use camino::Utf8Path;

use super::Harness;
use crate::framework::records;
use crate::machine::attach::Route;
use crate::machine::checker;
use crate::model::error::Result;
use crate::model::{Exit, digest};
use crate::os::files;
use crate::os::launch::Launch;

/// Names the folder in which each harness is described, and each test leaves its files.
pub(super) const FOLDER: &str = "EVERYARCH_RECORDS_FOLDER";

/// What the last try of one test leaves.
pub(super) struct Traces {
    /// Its facts and skips.
    pub(super) records: PathBuf,
    /// libtest's log.
    pub(super) verdicts: PathBuf,
    /// Why its guest was lost.
    pub(super) loss: PathBuf,
    /// A fault of ours, on any try.
    pub(super) fault: PathBuf,
    /// For a checker, on any try.
    pub(super) ticket: PathBuf,
}

impl Traces {
    pub(super) fn of(folder: &Path, program: &Path, test: &str) -> Self {
        let file = |ending| folder.join(digest((program.as_os_str(), test))).with_extension(ending);
        Traces {
            records: file("records"),
            verdicts: file("verdicts"),
            loss: file("loss"),
            fault: file("fault"),
            ticket: file("ticket"),
        }
    }
}

/// Tells the runners of `harnesses`.
pub(super) fn announce(folder: &Utf8Path, harnesses: &[Harness]) -> Result<()> {
    harnesses
        .iter()
        .try_for_each(|harness| files::write_json(folder.join(digest(harness.program.as_os_str())), harness))
}

/// Runs `launch` by `route`, with side files if it is a test that our nextest starts.
pub(crate) fn run_for_nextest(route: &Route, mut launch: Launch) -> Result<Exit> {
    let folder = launch.variable(FOLDER).map(PathBuf::from);
    let described =
        folder.as_ref().map(|folder| folder.join(digest(launch.program.as_os_str()))).filter(|file| file.exists());
    let (Some(folder), Some(described)) = (folder, described) else { return route.run(launch, &[]) };
    let harness: Harness = files::read_json(described)?;
    // A program that the test starts through the runner is no test.
    launch.unset(|name| name == FOLDER);
    let route = if harness.on_host { &Route::Local(None) } else { route };
    let test = launch.args.iter().skip_while(|word| *word != "--exact").nth(1).and_then(|test| test.to_str());
    let Some(traces) = test.map(|test| Traces::of(&folder, &launch.program, test)) else {
        return route.run(launch, &[]);
    };

    for file in [&traces.records, &traces.verdicts, &traces.loss] {
        let _ = std::fs::remove_file(file);
    }
    launch.set(records::VARIABLE, route.inside(&traces.records));
    if route.is_checked() {
        launch.set(checker::VARIABLE, &traces.ticket);
    }
    if harness.is_libtest {
        launch.args.extend([OsString::from("--logfile"), route.inside(&traces.verdicts).into()]);
    }
    let exit = route.run(launch, &[traces.records, traces.verdicts]);
    match &exit {
        Ok(Exit::Lost(loss)) => files::write(traces.loss, &loss.cause)?,
        Err(error) => files::write(traces.fault, error.to_string())?,
        Ok(_) => {}
    }
    exit
}
