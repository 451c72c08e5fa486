//! Running the host's tools, with errors that carry the evidence.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, pidfd_open, waitid};

use super::interrupt;
use super::janitor::Group;
use crate::model::Exit;
use crate::model::error::{Cause, Context, Error, Fault, Result};
use crate::model::text::quote_all;

/// How often a waiting loop looks around.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// The command as a user would type it.
pub(crate) fn describe(command: &Command) -> String {
    quote_all([command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()))
}

/// Starts a command, and logs it. Every child of ours starts here.
pub(crate) fn spawn(command: &mut Command) -> std::io::Result<Child> {
    match command.get_current_dir() {
        Some(folder) => tracing::debug!("{} (in {})", describe(command), folder.display()),
        None => tracing::debug!("{}", describe(command)),
    }
    command.spawn()
}

/// Has the kernel kill the child when the thread that starts it ends, even by SIGKILL.
pub(crate) fn die_with_this_thread(command: &mut Command) {
    // SAFETY: the closure only makes a system call.
    unsafe { command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// Runs a command on this process's own streams, and passes signals on to it.
pub(crate) fn in_foreground(command: &mut Command) -> Result<Exit> {
    die_with_this_thread(command);
    let child = spawn(command).at("start", command.get_program()).map_err(|error| error.blame(Fault::Usage))?;
    let mut running = Running::adopt(child);
    while !running.has_ended() {
        poll_briefly(running.end_event().as_mut_slice());
        if let Some(signal) = interrupt::take().and_then(Signal::from_named_raw) {
            running.signal(signal);
        }
    }
    running.finish().map(Exit::from).at("wait for", command.get_program())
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
        let mut running = Self::adopt(spawn(command.process_group(0))?);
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
    let mut running =
        Running::start(command.stdin(Stdio::null()).stdout(Stdio::piped())).at("start", command.get_program())?;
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
    Error::new(Fault::Unavailable, Cause::Command { command: describe(command), exit: output.status.into() })
        .output([&output.stdout[..], &output.stderr[..]].concat())
}
