//! One process of a test binary, watched to its end.

use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::error::Result;
use crate::framework::records::{self, Records};
use crate::framework::{Batch, Framework, RECORDS, Reader, Report};
use crate::machine::{Channel, Exit, Job, Launch, Machine, Streams, Watcher};
use crate::util::capture::Capture;
use crate::util::interrupt;

/// How much of one test's output is kept: half from its start and half from its end.
pub(super) const OUTPUT_LIMIT: usize = 64 << 10;
/// A batch's output ends with the messages of all its failures.
const BATCH_OUTPUT_LIMIT: usize = 2 << 20;

pub(super) struct Attempt {
    pub(super) report: Report,
    pub(super) records: Records,
    pub(super) exit: Exit,
    /// Whether we killed it because no verdict had come for the time-out.
    pub(super) timed_out: bool,
    /// Whether we killed it because the user interrupted.
    pub(super) interrupted: bool,
    pub(super) output: String,
}

struct Watch<'a> {
    reader: Box<dyn Reader + 'a>,
    records: Records,
    output: Capture,
    timeout: Duration,
    /// None until the process has started, since restoring a guest is no part of a test's time.
    last_progress: Option<Instant>,
    timed_out: bool,
    interrupted: bool,
}

impl Watcher for Watch<'_> {
    fn data(&mut self, channel: Channel, bytes: &[u8]) {
        match channel {
            RECORDS => self.records.feed(bytes),
            Channel::Stdout | Channel::Stderr => self.output.push(bytes),
            Channel::Side(_) => {}
        }
        if self.reader.feed(channel, bytes) {
            self.last_progress = Some(Instant::now());
        }
    }

    fn poll(&mut self) -> Result<Option<Signal>> {
        if self.timed_out || self.interrupted {
            return Ok(None);
        }
        self.interrupted = interrupt::check().is_err();
        self.timed_out = self.last_progress.get_or_insert_with(Instant::now).elapsed() > self.timeout;
        Ok((self.timed_out || self.interrupted).then_some(Signal::KILL))
    }
}

/// What all processes of one binary in one cell have in common.
pub(super) struct Starter<'a> {
    pub(super) machine: &'a dyn Machine,
    pub(super) framework: &'a dyn Framework,
    pub(super) threads: Option<usize>,
    pub(super) timeout: Duration,
}

impl Starter<'_> {
    /// Runs `tests`, which are `whole` if they are all that the binary lists. `adjust` has the last word on how.
    pub(super) fn attempt(&self, tests: &[&str], whole: bool, adjust: impl FnOnce(&mut Launch)) -> Result<Attempt> {
        let Starter { machine, framework, threads, timeout } = *self;
        interrupt::check()?;
        let side_files = vec![machine.side_file(), machine.side_file()];
        let threads = threads.unwrap_or_else(|| machine.cpus());
        let (mut launch, reader) = framework.start(&Batch { tests, whole, threads, verdict_file: &side_files[0] });
        launch.set(records::VARIABLE, &side_files[1]);
        adjust(&mut launch);
        let mut watch = Watch {
            reader,
            records: Records::default(),
            output: Capture::new(if tests.len() == 1 { OUTPUT_LIMIT } else { BATCH_OUTPUT_LIMIT }),
            timeout,
            last_progress: None,
            timed_out: false,
            interrupted: false,
        };
        let exit =
            machine.run(&Job { launch, side_files: side_files.clone(), streams: Streams::Captured }, &mut watch)?;
        let mut output = watch.output.text();
        let report = watch.reader.finish(&exit, &output)?;
        if let Exit::Lost(loss) = &exit {
            output += &format!("\n--- the end of the guest's console ---\n{}", loss.console);
        }
        Ok(Attempt {
            report,
            records: watch.records,
            exit,
            timed_out: watch.timed_out,
            interrupted: watch.interrupted,
            output,
        })
    }
}

impl Attempt {
    /// Whether the process came to the end that its verdicts call for.
    pub(super) fn ended_well(&self) -> bool {
        self.report.ended_well && !matches!(self.exit, Exit::Lost(_))
    }

    /// Completes "the process ...".
    pub(super) fn ending(&self, timeout: Duration) -> String {
        match &self.exit {
            Exit::Lost(_) if self.timed_out => format!("gave no verdict for {timeout:?}, and {}", self.exit),
            _ if self.timed_out => format!("gave no verdict for {timeout:?}"),
            exit => exit.to_string(),
        }
    }
}
