//! Starts a process in a cell: natively, under qemu-user, in a guest or on a board, behind one trait.

pub(crate) mod attach;
pub(crate) mod binfmt;
mod link;
mod local;
mod probe;
mod ssh;
mod system;
#[path = "../../embedded/agent/wire.rs"]
mod wire;

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};

pub(crate) use self::local::{Local, in_foreground};
pub(crate) use self::probe::Probe;
pub(crate) use self::system::{GuestOptions, System, is_system_program};
use crate::catalog::{Cell, Mode};
use crate::error::Result;
use crate::store::{Kit, Store, Versions};
use crate::util::interrupt;

/// A program with everything that it is started with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<OsString>,
    /// The whole environment.
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) folder: PathBuf,
}

impl Launch {
    /// `program` in this process's folder and environment.
    pub(crate) fn here(program: impl Into<PathBuf>, args: impl IntoIterator<Item = OsString>) -> Self {
        Launch {
            program: program.into(),
            args: args.into_iter().collect(),
            env: std::env::vars_os().collect(),
            folder: std::env::current_dir().unwrap_or_else(|_| "/".into()),
        }
    }

    pub(crate) fn with_args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.env.iter().rfind(|(known, _)| known == name).and_then(|(_, value)| value.to_str())
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.unset(|known| known == name);
        self.env.push((name.into(), value.into()));
    }

    pub(crate) fn unset(&mut self, unwanted: impl Fn(&str) -> bool) {
        self.env.retain(|(name, _)| !name.to_str().is_some_and(&unwanted));
    }
}

/// Where a job's standard streams go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Streams {
    /// No input, and the output goes to the watcher.
    Captured,
    /// They are this process's own.
    Inherited,
    /// As `Inherited`, and the job takes this process's terminal for its own.
    Terminal,
}

pub(crate) struct Job {
    pub(crate) launch: Launch,
    /// Files that the process will write, from [`Machine::side_file`]. They are gone afterwards.
    pub(crate) side_files: Vec<Utf8PathBuf>,
    pub(crate) streams: Streams,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Stdout,
    Stderr,
    /// A side file, by its place in the job's list.
    Side(usize),
}

/// Follows a running job.
pub(crate) trait Watcher {
    fn data(&mut self, channel: Channel, bytes: &[u8]);

    /// Asked many times a second: a signal to send the job, or an error that abandons it.
    fn poll(&mut self) -> Result<Option<Signal>>;
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Code(i32),
    Signal(i32),
    /// The guest died or hung under it. What it wrote last may not have arrived.
    Lost(Loss),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) cause: String,
    /// The end of the guest's console.
    pub(crate) console: String,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exit::Code(code) => write!(f, "exited with code {code}"),
            Exit::Signal(number) => match signal_hook::low_level::signal_name(*number) {
                Some(name) => write!(f, "was killed by {name}"),
                None => write!(f, "was killed by signal {number}"),
            },
            Exit::Lost(loss) => write!(f, "was lost with its guest: {}", loss.cause),
        }
    }
}

pub(crate) trait Machine: Send + Sync {
    /// Runs a job to its end. An error means that it could not be started, or that the watcher gave up.
    fn run(&self, job: &Job, watcher: &mut dyn Watcher) -> Result<Exit>;

    /// A path that no file has yet, for a job to write to.
    fn side_file(&self) -> Utf8PathBuf;

    /// Where the agent is inside.
    fn agent(&self) -> &Utf8Path;

    /// How many CPUs a job has.
    fn cpus(&self) -> usize;

    /// Changes with anything that could change the probe's answer. A machine without one is probed on every run.
    fn identity(&self) -> Option<String>;

    /// The versions of the emulator and the kernel.
    fn versions(&self) -> Versions;
}

/// Makes the machine of a cell, fetching its emulator and booting its guest if need be.
pub(crate) fn open<'a>(
    store: &'a Store,
    cell: &Cell<'_>,
    kit: &Kit,
    guest: &GuestOptions,
) -> Result<Box<dyn Machine + 'a>> {
    Ok(match cell.mode {
        Mode::Native | Mode::User => Box::new(Local::open(store, cell, kit)?),
        Mode::System => Box::new(System::open(store, cell, kit, guest)?),
        Mode::Ssh => Box::new(ssh::Board::open(store, cell, kit, guest)?),
    })
}

/// Fetches what a cell's machine needs from the network, and checks that its emulator knows its cpu.
pub(crate) fn fetch(store: &Store, cell: &Cell<'_>) -> Result<()> {
    let qemu = match (cell.mode, cell.image) {
        (Mode::Native, _) => return Ok(()),
        (Mode::Ssh, _) => return ssh::patchelf(store).map(drop),
        (_, None) => store.qemu_user(cell.target)?,
        (_, Some(image)) => {
            let guest = || crate::error::both((store.kernel(cell.target, image), store.busybox(cell.target)));
            crate::error::both(crate::util::join(|| store.qemu_system(cell.target, image), guest))?.0
        }
    };
    if cell.cpu.pinned || qemu.knows_model(cell.cpu.qemu(cell.mode))? { Ok(()) } else { Err(cell.unknown_cpu()) }
}

/// All that a short job printed.
#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) exit: Exit,
    pub(crate) timed_out: bool,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
}

impl Answer {
    pub(crate) fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0) && !self.timed_out
    }

    /// An error saying that `what` did not succeed, and how.
    pub(crate) fn failure(&self, what: &str) -> crate::error::Error {
        let how = if self.timed_out { "timed out".to_owned() } else { self.exit.to_string() };
        let evidence = match &self.exit {
            Exit::Lost(loss) => loss.console.as_bytes(),
            _ if self.stderr.is_empty() => &self.stdout,
            _ => &self.stderr,
        };
        crate::error::Error::unavailable(format!("{what} {how}")).output(evidence)
    }
}

/// Runs a job whose output is wanted whole, such as a list of tests.
pub(crate) fn ask(machine: &dyn Machine, launch: Launch, limit: Duration) -> Result<Answer> {
    const MOST: usize = 64 << 20;
    struct Collector {
        answer: Answer,
        /// None until the job runs, since booting a guest is no part of its time.
        started: Option<Instant>,
        limit: Duration,
    }
    impl Watcher for Collector {
        fn data(&mut self, channel: Channel, bytes: &[u8]) {
            let kept = if channel == Channel::Stdout { &mut self.answer.stdout } else { &mut self.answer.stderr };
            kept.extend_from_slice(&bytes[..bytes.len().min(MOST - kept.len())]);
        }
        fn poll(&mut self) -> Result<Option<Signal>> {
            interrupt::check()?;
            let now_late =
                self.started.get_or_insert_with(Instant::now).elapsed() > self.limit && !self.answer.timed_out;
            self.answer.timed_out |= now_late;
            Ok(now_late.then_some(Signal::KILL))
        }
    }
    let answer = Answer { exit: Exit::Code(0), timed_out: false, stdout: Vec::new(), stderr: Vec::new() };
    let mut collector = Collector { answer, started: None, limit };
    let exit = machine.run(&Job { launch, side_files: Vec::new(), streams: Streams::Captured }, &mut collector)?;
    Ok(Answer { exit, ..collector.answer })
}

/// Watches a job in the foreground: passes its output on, and this process's signals to it.
pub(crate) struct Foreground;

impl Watcher for Foreground {
    fn data(&mut self, channel: Channel, bytes: &[u8]) {
        use std::io::Write;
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
