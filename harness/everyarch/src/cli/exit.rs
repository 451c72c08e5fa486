//! The exit codes, all in one place.

use std::process::ExitCode;

use crate::model::Exit;
use crate::model::error::Result;
use crate::os::console;
use crate::report::printable;
use crate::schema::Status;

pub(super) const HELP: &str = "\
Exit codes:
    0  Every test of every cell is accounted for, and nothing was unexpected
    1  A test failed unexpectedly, or a snapshot differs
    2  Wrong usage or configuration
    3  The code under test did not build
    4  A cell could not run, or a target ran no test of its own
  130  Interrupted";

/// How a command ends.
pub(super) enum Ending {
    Status(Status),
    /// As a program that it ran did.
    Like(Exit),
}

impl Ending {
    pub(super) const GREEN: Ending = Ending::Status(Status::Green);
}

fn code(status: Status) -> ExitCode {
    ExitCode::from(match status {
        Status::Green => 0,
        Status::Failed => 1,
        Status::Misused => 2,
        Status::DidNotBuild => 3,
        Status::DidNotRun => 4,
        Status::Interrupted => 130,
    })
}

pub(super) fn finish(ending: Result<Ending>) -> ExitCode {
    match ending {
        Ok(Ending::Status(status)) => code(status),
        Ok(Ending::Like(Exit::Code(status))) => ExitCode::from(status as u8),
        Ok(Ending::Like(Exit::Signal(signal))) => {
            // A core file of ours would only mislead.
            let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            ExitCode::from(128 + signal as u8)
        }
        Ok(Ending::Like(Exit::Lost(loss))) => {
            finish(Err(crate::model::error::Error::unavailable(format!("the program was lost: {}", loss.cause))
                .output(loss.console)))
        }
        Err(error) => {
            console::error(printable(&error.to_string()));
            code(error.fault.into())
        }
    }
}
