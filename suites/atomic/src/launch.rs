//! Starts the processes of a job, and sees that they all end.

use std::fmt;
use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::control::{Control, Mapped, Stage};
use crate::{Error, settings, sys};

/// How long a PE has to flush its output and exit, once the job is stopped.
const TIME_TO_STOP: Duration = Duration::from_secs(2);
/// How long the others may run on after a PE has exited with status 0 but without finalizing.
const TIME_WITHOUT_PE: Duration = Duration::from_secs(5);

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Every PE exited with status 0.
    Completed,
    /// A PE ended the job with this status: by `shmem_global_exit`, or with 1 after a fault that it has reported.
    Exited(u8),
    /// A PE was killed, or exited with a status other than 0.
    Died {
        /// The first such PE.
        pe: usize,
        /// How it ended.
        status: ExitStatus,
    },
    /// A PE exited without finalizing, and the others did not follow.
    Deserted {
        /// That PE.
        pe: usize,
    },
}

impl Ending {
    /// The exit status that a launcher should pass on. A signal counts as 128 plus its number, as in a shell.
    pub fn code(self) -> u8 {
        match self {
            Self::Completed => 0,
            Self::Exited(status) => status,
            Self::Died { status, .. } => {
                status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
            }
            Self::Deserted { .. } => 1,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Completed => f.write_str("every PE exited with status 0"),
            Self::Exited(status) => write!(f, "a PE ended the job with status {status}"),
            Self::Died { pe, status } => write!(f, "PE {pe} ended with {status}"),
            Self::Deserted { pe } => write!(f, "PE {pe} exited without calling shmem_finalize"),
        }
    }
}

/// Runs a job of `pes` processes to its end. `command` makes the command of each PE, given its number.
///
/// When one PE dies or ends the job, the others end within two seconds. They are killed if this process dies.
///
/// # Errors
///
/// If `pes` is 0 or above [`MAX_PES`](crate::MAX_PES), or a process cannot be started. None is then left running.
pub fn launch(pes: usize, mut command: impl FnMut(usize) -> Command) -> Result<Ending, Error> {
    launch_with(pes, &mut command)
}

fn launch_with(pes: usize, command: &mut dyn FnMut(usize) -> Command) -> Result<Ending, Error> {
    let (memory, control) = Mapped::create(pes)?;
    let (lifeline, held) = io::pipe().map_err(Error::system("make a pipe"))?;
    let mut running = Running(Vec::new());
    for pe in 0..pes {
        running.0.push((pe, start(command(pe), pe, [memory.as_raw_fd(), lifeline.as_raw_fd()])?));
    }
    running.supervise(&control, held).map_err(Error::system("wait for the PEs"))
}

fn start(mut command: Command, pe: usize, [memory, lifeline]: [RawFd; 2]) -> Result<Child, Error> {
    let launcher = std::process::id();
    let prepare = move || {
        sys::set_inherited(memory, true)?;
        sys::set_inherited(lifeline, true)?;
        // SAFETY: this request takes a signal number and touches no memory.
        sys::check(unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) })?;
        if std::os::unix::process::parent_id() == launcher { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    };
    command.env(settings::TICKET, format!("{pe},{memory},{lifeline}"));
    // SAFETY: `prepare` makes only async-signal-safe calls, and does not allocate.
    unsafe { command.pre_exec(prepare) };
    command.spawn().map_err(|error| Error::system(&format!("start `{}`", command.get_program().display()))(error))
}

/// The PEs that have not ended. Dropping it kills them.
struct Running(Vec<(usize, Child)>);

impl Running {
    /// Polls, because waiting for any child would steal those of the process's other threads.
    fn supervise(&mut self, control: &Control, lifeline: PipeWriter) -> io::Result<Ending> {
        let mut deserter = None;
        let ending = loop {
            let mut died = None;
            for (pe, status) in self.reap()? {
                if !status.success() {
                    died = died.or(Some(Ending::Died { pe, status }));
                } else if control.requested_exit().is_none() {
                    if control.is_at(pe, Stage::Running) {
                        deserter = deserter.or(Some((pe, Instant::now())));
                    }
                    control.set_stage(pe, Stage::Ended);
                }
            }
            match (control.requested_exit(), died, deserter) {
                (Some(status), ..) => break Ending::Exited(status),
                (_, Some(died), _) => break died,
                _ if self.0.is_empty() => return Ok(Ending::Completed),
                (.., Some((pe, since))) if since.elapsed() > TIME_WITHOUT_PE => break Ending::Deserted { pe },
                _ => {}
            }
        };
        drop(lifeline);
        let stopped = Instant::now();
        while !self.0.is_empty() && stopped.elapsed() < TIME_TO_STOP {
            self.reap()?;
        }
        Ok(ending)
    }

    /// Waits a moment, and then removes and returns the PEs that have ended.
    fn reap(&mut self) -> io::Result<Vec<(usize, ExitStatus)>> {
        std::thread::sleep(Duration::from_millis(10));
        let mut ended = Vec::new();
        for (pe, child) in &mut self.0 {
            ended.extend(child.try_wait()?.map(|status| (*pe, status)));
        }
        self.0.retain(|(pe, _)| ended.iter().all(|(ended, _)| ended != pe));
        Ok(ended)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        for (_, child) in &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
