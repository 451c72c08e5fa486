//! The two plain ways to follow a job: keep all that it says, or pass it on.

use std::io::Write;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::{Channel, Job, Machine, SideFile, Streams, Watcher};
use crate::model::Exit;
use crate::model::error::{Cause, Error, Fault, Result};
use crate::os::interrupt;
use crate::os::launch::Launch;

/// How much of each channel a short job may fill.
const MOST_BYTES: usize = 64 << 20;

/// All that a short job said.
#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) exit: Exit,
    pub(crate) timed_out: bool,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    /// What it wrote to its side file.
    pub(crate) side: Vec<u8>,
}

impl Answer {
    /// The answer of a job that succeeded and printed this.
    pub(crate) fn printed(stdout: Vec<u8>) -> Self {
        Answer { exit: Exit::Code(0), timed_out: false, stdout, stderr: Vec::new(), side: Vec::new() }
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0) && !self.timed_out
    }

    /// An error saying that `what` did not succeed, and how.
    pub(crate) fn failure(&self, what: &str) -> Error {
        let evidence = match &self.exit {
            Exit::Lost(loss) => loss.console.as_bytes(),
            _ if self.stderr.is_empty() => &self.stdout,
            _ => &self.stderr,
        };
        let exit = Some(self.exit.clone()).filter(|_| !self.timed_out);
        Error::new(Fault::Unavailable, Cause::Job { what: what.to_owned(), exit }).output(evidence)
    }
}

struct Collector {
    answer: Answer,
    /// None until the job runs, since booting a guest is no part of its time.
    started: Option<Instant>,
    limit: Duration,
    overflowed: bool,
}

impl Watcher for Collector {
    fn data(&mut self, channel: Channel<'_>, bytes: &[u8]) {
        let kept = match channel {
            Channel::Stdout => &mut self.answer.stdout,
            Channel::Stderr => &mut self.answer.stderr,
            Channel::Side(_) => &mut self.answer.side,
        };
        if kept.len() + bytes.len() <= MOST_BYTES {
            kept.extend_from_slice(bytes);
        } else {
            self.overflowed |= channel != Channel::Stderr;
        }
    }

    fn poll(&mut self) -> Result<Option<Signal>> {
        interrupt::check()?;
        let now_late = self.started.get_or_insert_with(Instant::now).elapsed() > self.limit && !self.answer.timed_out;
        self.answer.timed_out |= now_late;
        Ok(now_late.then_some(Signal::KILL))
    }
}

/// Runs a job whose output is wanted whole, such as a list of tests.
pub(crate) fn ask(machine: &dyn Machine, launch: Launch, side: Option<SideFile>, limit: Duration) -> Result<Answer> {
    let program = launch.program.clone();
    let mut collector = Collector { answer: Answer::printed(Vec::new()), started: None, limit, overflowed: false };
    let job = Job { launch, side_files: Vec::from_iter(side), streams: Streams::Captured };
    let exit = machine.run(job, &mut collector)?;
    if collector.overflowed {
        return Err(Error::unavailable(format!(
            "{} answered with more than {} MiB",
            program.display(),
            MOST_BYTES >> 20
        )));
    }
    Ok(Answer { exit, ..collector.answer })
}

/// Watches a job in the foreground: passes its output on, and this process's signals to it.
pub(crate) struct Foreground;

impl Watcher for Foreground {
    fn data(&mut self, channel: Channel<'_>, bytes: &[u8]) {
        let written = match channel {
            Channel::Stdout => std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()),
            Channel::Stderr => std::io::stderr().write_all(bytes),
            Channel::Side(_) => Ok(()),
        };
        if written.is_err() {
            interrupt::raise(Signal::PIPE.as_raw());
        }
    }

    fn poll(&mut self) -> Result<Option<Signal>> {
        Ok(interrupt::take().and_then(Signal::from_named_raw))
    }
}
