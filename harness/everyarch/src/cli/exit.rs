//! The exit codes, all in one place.

use std::process::ExitCode;

use crate::error::Result;
use crate::machine::Exit;
use crate::report::printable;
use crate::results::Verdict;
use crate::util::console;

pub(super) const HELP: &str = "\
Exit codes:
    0  Every cell ran and nothing was unexpected
    1  A test failed unexpectedly, or a snapshot differs
    2  Wrong usage or configuration
    3  The code under test did not build
    4  A cell could not run, or no test ran
  130  Interrupted";

/// How a command ends.
pub(super) enum Ending {
    Verdict(Verdict),
    /// As a program that it ran did.
    Like(Exit),
}

impl Ending {
    pub(super) const GREEN: Ending = Ending::Verdict(Verdict::Green);
}

fn code(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Green => 0,
        Verdict::Failed => 1,
        Verdict::Misused => 2,
        Verdict::DidNotBuild => 3,
        Verdict::DidNotRun => 4,
        Verdict::Interrupted => 130,
    })
}

pub(super) fn finish(ending: Result<Ending>) -> ExitCode {
    match ending {
        Ok(Ending::Verdict(verdict)) => code(verdict),
        Ok(Ending::Like(Exit::Code(status))) => ExitCode::from(status as u8),
        Ok(Ending::Like(Exit::Signal(signal))) => {
            // A core file of ours would only mislead.
            let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            ExitCode::from(128 + signal as u8)
        }
        Ok(Ending::Like(Exit::Lost(loss))) => {
            finish(Err(
                crate::error::Error::unavailable(format!("the program was lost: {}", loss.cause)).output(loss.console)
            ))
        }
        Err(error) => {
            console::error(printable(&error.to_string()));
            code(error.kind.into())
        }
    }
}
