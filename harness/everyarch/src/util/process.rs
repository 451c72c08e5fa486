//! Running the host's tools, with errors that carry the evidence.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, pidfd_open, waitid};

use super::janitor::Group;
use super::{interrupt, quote_all};
use crate::error::{Context, Error, Result};

/// How often a waiting loop looks around.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// The command as a user would type it.
pub(crate) fn describe(command: &Command) -> String {
    quote_all([command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()))
}

/// Waits for one of `fds` for at most a [`TICK`].
pub(crate) fn poll_briefly(fds: &mut [PollFd<'_>]) {
    // A signal only ends the wait early.
    let _ = poll(fds, Some(&Timespec { tv_sec: 0, tv_nsec: TICK.as_nanos() as _ }));
}

/// A child with a process group of its own, none of which survives this value or the harness.
pub(crate) struct Running {
    pub(crate) child: Child,
    group: Option<Group>,
    ended: Option<std::os::fd::OwnedFd>,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> std::io::Result<Self> {
        let mut running = Self::adopt(command.process_group(0).spawn()?);
        running.group = Some(Group::led_by(&running.child));
        Ok(running)
    }

    /// Takes a child that stays in the caller's group, as one that uses the terminal must.
    pub(crate) fn adopt(child: Child) -> Self {
        let ended = pidfd_open(Pid::from_child(&child), PidfdFlags::empty()).ok();
        Running { child, group: None, ended }
    }

    pub(crate) fn signal(&self, signal: Signal) {
        match &self.group {
            Some(group) => group.signal(signal),
            // A terminal has sent its Ctrl-C to the child too, and a second one often means "kill at once".
            None if signal == Signal::INT
                && rustix::termios::tcgetpgrp(std::io::stderr()) == Ok(rustix::process::getpgrp()) => {}
            None => drop(rustix::process::kill_process(Pid::from_child(&self.child), signal)),
        }
    }

    /// Becomes ready when the child ends, on kernels that can say so.
    pub(crate) fn end_event(&self) -> Option<PollFd<'_>> {
        self.ended.as_ref().map(|fd| PollFd::new(fd, PollFlags::IN))
    }

    /// Whether the child has ended. It is not reaped.
    pub(crate) fn has_ended(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.child)), options), Ok(None))
    }

    /// Kills whatever is left, and gives the child's status.
    pub(crate) fn finish(&mut self) -> std::io::Result<ExitStatus> {
        self.group = None;
        self.child.kill()?;
        self.child.wait()
    }

    /// Waits for the end, calling `tick` now and then.
    pub(crate) fn wait(&mut self, mut tick: impl FnMut()) -> Result<ExitStatus> {
        while !self.has_ended() {
            interrupt::check()?;
            tick();
            poll_briefly(self.end_event().as_mut_slice());
        }
        // A build tool may leave a server, such as sccache, that the user wants to keep.
        if let Some(group) = self.group.take() {
            group.release();
        }
        self.child.wait().context(|| "cannot wait for a child process".into())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

/// Runs a tool to its end with no input, and keeps what it prints. `tick` is called now and then.
pub(crate) fn capture(command: &mut Command, tick: impl FnMut()) -> Result<Output> {
    command.stderr(Stdio::piped());
    capture_stdout(command, tick)
}

/// Like [`capture`], but standard error goes where `command` says.
pub(crate) fn capture_stdout(command: &mut Command, tick: impl FnMut()) -> Result<Output> {
    interrupt::check()?;
    let mut running = Running::start(command.stdin(Stdio::null()).stdout(Stdio::piped()))
        .context(|| format!("cannot start `{}`", command.get_program().display()))?;
    fn read_all(pipe: Option<impl Read + Send + 'static>) -> std::thread::JoinHandle<Vec<u8>> {
        std::thread::spawn(|| {
            let mut bytes = Vec::new();
            let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
            bytes
        })
    }
    let (stdout, stderr) = (read_all(running.child.stdout.take()), read_all(running.child.stderr.take()));
    let status = running.wait(tick)?;
    Ok(Output { status, stdout: stdout.join().unwrap_or_default(), stderr: stderr.join().unwrap_or_default() })
}

/// Runs a tool that must succeed, and gives its standard output.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let output = capture(command, || {})?;
    if !output.status.success() {
        return Err(failed(command, &output));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The error for a tool that ended badly.
pub(crate) fn failed(command: &Command, output: &Output) -> Error {
    Error::unavailable(format!("`{}` failed ({})", describe(command), output.status))
        .output([&output.stdout[..], &output.stderr[..]].concat())
}
