//! Keeps a test's children on the cell's cpu where binfmt cannot: on a host without user namespaces, for root, whose
//! powers end in one, and for programs of the host's own architecture that we did not link.
//!
//! A helper process traces the job and all that it starts. A seccomp filter stops them at `execve`, and the helper then
//! turns the start of a target's program into one of QEMU. This reaches static programs, `system` and raw system calls,
//! which a preloaded library would miss. A program of the cell also stops at `openat`, so that the helper can hide.
//!
//! A process asks to be followed by connecting to the helper's socket, which tells the helper its id.

mod sys;
mod tracer;

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use camino::Utf8Path;
use rustix::io::Errno;
use rustix::net::{AddressFamily, Shutdown, SocketAddrUnix, SocketFlags, SocketType};
use rustix::process::{PTracer, Pid};
use serde::{Deserialize, Serialize};

pub(crate) use self::tracer::follow_main;
use super::emulator::Emulator;
use super::relay::socket_name;
use crate::model::error::{Context, Error, Result};
use crate::os::launch::Launch;
use crate::os::process::{self, Running};
use crate::os::role::{self, Role};

/// The helper's answers to a request.
const NOW_TRACED: u8 = 1;
const TRACED_BEFORE: u8 = 2;
/// What a start fails with when the process could not be traced. No other step of a start gives this number.
const REFUSED: Errno = Errno::NOLINK;

/// What a process says of itself when it asks to be followed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Subject {
    /// The program of the cell that it is about to become. A command of the host has none.
    test: Option<OsString>,
    /// Whether what it leaves behind is killed when it ends.
    sweeps: bool,
}

impl Subject {
    pub(super) const HOST_COMMAND: Subject = Subject { test: None, sweeps: false };

    pub(super) fn in_cell(program: &Path, sweeps: bool) -> Self {
        Subject { test: Some(program.canonicalize().unwrap_or_else(|_| program.to_owned()).into()), sweeps }
    }
}

/// How to reach a follower.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Address {
    socket: String,
    process: i32,
}

/// The helper of one cell. Whatever it follows is killed when it ends.
pub(super) struct Follower {
    pub(super) address: Address,
    _helper: Running,
}

impl Follower {
    /// Starts the helper, which reads the emulator's settings from `folder` when it is first asked.
    pub(super) fn start(folder: &Utf8Path) -> Result<Self> {
        Role::Enter.link_in(folder)?;
        let (socket, failed) = (socket_name(), || "cannot start a helper process".to_owned());
        let mut command = Role::Follow.command();
        command.arg(folder).arg(&socket).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut helper = Running::start(&mut command).context(failed)?;
        helper.child.stdout.take().expect("it is piped").read_exact(&mut [0]).context(failed)?;
        Ok(Follower { address: Address { socket, process: helper.child.id() as i32 }, _helper: helper })
    }
}

impl Address {
    /// Has `command` followed from its start.
    pub(super) fn follow(&self, command: &mut Command, subject: &Subject) {
        let (address, request) = (self.clone(), serde_json::to_vec(subject).expect("a subject is plain data"));
        let is_test = subject.test.is_some();
        // SAFETY: the closure only makes system calls, and allocates nothing.
        unsafe { command.pre_exec(move || address.ask(&request, is_test)) };
    }

    /// Whether this host lets the follower trace what we start.
    pub(super) fn can_follow(&self) -> bool {
        // The start fails either way, but only after the request.
        let mut nothing = Command::new("/dev/null");
        self.follow(&mut nothing, &Subject::HOST_COMMAND);
        process::spawn(&mut nothing).is_err_and(|error| refused(&error).is_none())
    }

    pub(super) fn follow_this_process(&self, subject: &Subject) -> Result<()> {
        self.ask(&serde_json::to_vec(subject).expect("a subject is plain data"), subject.test.is_some())
            .map_err(|_| refusal())
    }

    fn ask(&self, request: &[u8], is_test: bool) -> io::Result<()> {
        let talk = || -> io::Result<()> {
            // Only a kernel with Yama knows this call, and only such a kernel needs it.
            let _ = rustix::process::set_ptracer(Pid::from_raw(self.process).map_or(PTracer::None, PTracer::ProcessID));
            let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
            rustix::net::connect(&socket, &SocketAddrUnix::new_abstract_name(self.socket.as_bytes())?)?;
            rustix::io::write(&socket, request)?;
            rustix::net::shutdown(&socket, Shutdown::Write)?;
            let mut answer = [0];
            rustix::io::retry_on_intr(|| rustix::io::read(&socket, &mut answer))?;
            match answer {
                [NOW_TRACED] => sys::stop_at(sys::EXECS),
                [TRACED_BEFORE] => Ok(()),
                _ => Err(REFUSED.into()),
            }
        };
        talk().map_err(|_| REFUSED)?;
        if is_test {
            hide_tracer();
        }
        Ok(())
    }
}

/// Has the helper hide from this process, which it traces, and from its descendants.
fn hide_tracer() {
    // It fails only after thousands of starts within each other, each of which has added the same filter.
    let _ = sys::stop_at(sys::OPENS);
}

/// The error for a start that failed because the process could not be followed, if that is why.
pub(super) fn refused(error: &io::Error) -> Option<Error> {
    (error.raw_os_error() == Some(REFUSED.raw_os_error())).then(refusal)
}

fn refusal() -> Error {
    Error::unavailable("a test's children cannot be kept on the cell's cpu, because this host does not let us trace it")
        .help("allow ptrace and seccomp, and do not run everyarch under a debugger; system mode needs neither")
}

/// The file in which the helper leaves the program that a process meant to start. `process` is its folder in `/proc`.
///
/// A process in a namespace of its own has another id there, so the name is made of what both sides can see.
fn note_of(folder: &Path, process: &Path) -> io::Result<PathBuf> {
    let namespace = std::fs::metadata(process.join("ns/pid"))?.ino();
    let status = std::fs::read(process.join("status"))?;
    let status = String::from_utf8_lossy(&status);
    let innermost = status.lines().find_map(|line| line.strip_prefix("NStgid:")?.split_whitespace().last());
    Ok(folder.join(format!("start-{namespace}-{}", innermost.ok_or(io::ErrorKind::NotFound)?)))
}

/// The interpreter that the first line of a script names, with its argument.
fn interpreter_of(script: &Path) -> Option<Vec<OsString>> {
    let mut start = Vec::new();
    std::fs::File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = start.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?.trim_ascii();
    let words = line.splitn(2, u8::is_ascii_whitespace).map(|word| OsString::from_vec(word.trim_ascii().to_vec()));
    Some(words.collect())
}

/// What a caught process starts in place of its program, with that program's own arguments and environment.
pub(crate) fn enter_main(arguments: &[OsString]) -> Result<Infallible> {
    let folder = role::started_as().with_file_name("");
    let own = Path::new("/proc/self");
    let note = note_of(&folder, own).at("read", own)?;
    let program = OsString::from_vec(std::fs::read(&note).at("read", &note)?);
    let _ = std::fs::remove_file(note);
    let (emulator, rest) = (Emulator::load(&folder)?, arguments.get(1..).unwrap_or_default());
    hide_tracer();
    match interpreter_of(program.as_ref()).as_deref() {
        Some([interpreter, option @ ..]) => {
            emulator.exec_followed(&Launch::here(interpreter, [option, &[program], rest].concat()), None)
        }
        _ => emulator.exec_followed(&Launch::here(program, rest.to_vec()), arguments.first()),
    }
}
