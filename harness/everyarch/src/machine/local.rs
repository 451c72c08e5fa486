//! Processes on this machine: native ones, and those under qemu-user.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Resource, Rlimit, Signal};
use serde::{Deserialize, Serialize};

use super::binfmt::{Namespace, Signature};
use super::{Channel, Exit, Job, Machine, Streams, Watcher};
use crate::catalog::{Cell, Mode};
use crate::error::{Context, Kind, Result};
use crate::store::{Kit, Store, Versions};
use crate::util::process::{Running, TICK, poll_briefly};
use crate::util::{digest, files, interrupt};

/// How to start a program of the target under qemu-user.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Emulator {
    program: Utf8PathBuf,
    args: Vec<String>,
    signature: Signature,
}

impl Emulator {
    /// A command for `program`, under QEMU if it is one of the target's. A script or a tool of the host runs as it is.
    pub(crate) fn command(&self, program: &Path, name: Option<&OsString>) -> Command {
        if !self.signature.matches(program) {
            return Command::new(program);
        }
        let mut command = Command::new(&self.program);
        command.args(&self.args).args(name.into_iter().flat_map(|name| ["-0".into(), name.clone()]));
        command.arg("--").arg(program);
        command
    }
}

pub(crate) struct Local {
    emulator: Option<Emulator>,
    namespace: Option<Namespace>,
    folder: Utf8PathBuf,
    side_files: AtomicU64,
    agent: Utf8PathBuf,
    identity: Option<String>,
    versions: Versions,
}

impl Local {
    pub(crate) fn native(store: &Store, kit: &Kit) -> Result<Self> {
        Ok(Local {
            emulator: None,
            namespace: None,
            folder: store.scratch("cell")?,
            side_files: AtomicU64::new(0),
            agent: kit.agent.clone(),
            identity: None,
            versions: Versions::new(),
        })
    }

    pub(crate) fn open(store: &Store, cell: &Cell<'_>, kit: &Kit) -> Result<Self> {
        if cell.mode == Mode::Native {
            return Self::native(store, kit);
        }
        let qemu = store.qemu_user(cell.target)?;
        let mut args = vec!["-cpu".to_owned(), cell.cpu.qemu(cell.mode).to_owned()];
        args.extend(kit.runtime.iter().flat_map(|runtime| ["-L".to_owned(), runtime.prefix.to_string()]));
        let identity = digest((&qemu, files::stamp(&qemu.program), &args, &kit.agent, rustix::param::page_size()));
        let emulator = Emulator { program: qemu.program, args, signature: Signature::of(&kit.agent)? };
        let native = Self::native(store, kit)?;
        Ok(Local {
            namespace: Namespace::create(&native.folder, &emulator, &emulator.signature)?,
            emulator: Some(emulator),
            identity: Some(identity),
            versions: Versions::from([("qemu".into(), qemu.version)]),
            ..native
        })
    }

    /// Has QEMU wait for a debugger on `socket` before it runs a job. Programs that the job starts do not wait.
    pub(crate) fn wait_for_debugger(&mut self, socket: &str) {
        self.emulator.iter_mut().for_each(|emulator| emulator.args.extend(["-g", socket].map(String::from)));
    }

    pub(crate) fn emulator(&self) -> Option<&Emulator> {
        self.emulator.as_ref()
    }

    /// Has `command` start where programs of the target can be started like any other.
    pub(crate) fn enter(&self, command: &mut Command) {
        self.namespace.iter().for_each(|namespace| namespace.enter(command));
    }

    fn start(&self, job: &Job) -> std::io::Result<Running> {
        let launch = &job.launch;
        let mut command = match &self.emulator {
            Some(emulator) => emulator.command(&launch.program, None),
            None => Command::new(&launch.program),
        };
        command.args(&launch.args).env_clear().envs(launch.env.iter().cloned()).current_dir(&launch.folder);
        self.enter(&mut command);
        die_with_this_thread(&mut command);
        if job.streams != Streams::Captured {
            return command.spawn().map(Running::adopt);
        }
        let no_core_file = || {
            let maximum = rustix::process::getrlimit(Resource::Core).maximum;
            Ok(rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum })?)
        };
        // SAFETY: the closure only makes system calls.
        unsafe { command.pre_exec(no_core_file) };
        Running::start(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))
    }
}

/// Runs a command of the host on this process's own streams, and passes signals on to it.
pub(crate) fn in_foreground(command: &mut Command) -> Result<Exit> {
    die_with_this_thread(command);
    let child = command.spawn().at("start", command.get_program()).map_err(|error| error.into_kind(Kind::Usage))?;
    let mut running = Running::adopt(child);
    while !running.has_ended() {
        poll_briefly(running.end_event().as_mut_slice());
        interrupt::take().and_then(Signal::from_named_raw).into_iter().for_each(|signal| running.signal(signal));
    }
    running.finish().map(Exit::from).at("wait for", command.get_program())
}

impl From<std::process::ExitStatus> for Exit {
    fn from(status: std::process::ExitStatus) -> Self {
        status.signal().map_or_else(|| Exit::Code(status.code().unwrap_or_default()), Exit::Signal)
    }
}

/// Has the kernel kill the child when the thread that starts it ends, even by SIGKILL.
pub(super) fn die_with_this_thread(command: &mut Command) {
    // SAFETY: the closure only makes a system call.
    unsafe { command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

impl Machine for Local {
    fn run(&self, job: &Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        let mut running = self.start(job).at("start", &job.launch.program)?;
        let stdout = running.child.stdout.take().map(|pipe| (Channel::Stdout, OwnedFd::from(pipe)));
        let stderr = running.child.stderr.take().map(|pipe| (Channel::Stderr, OwnedFd::from(pipe)));
        let mut sources = Sources {
            pipes: stdout.into_iter().chain(stderr).map(|(channel, fd)| (channel, fd.into())).collect(),
            side_files: job.side_files.iter().map(|path| (&**path, None)).collect(),
            buffer: vec![0; 1 << 16],
        };
        for (_, pipe) in &sources.pipes {
            rustix::io::ioctl_fionbio(pipe, true).context(|| "cannot set up a pipe".into())?;
        }
        let mut last_tick = Instant::now();
        while !running.has_ended() {
            let pipes = sources.pipes.iter().map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN));
            poll_briefly(&mut pipes.chain(running.end_event()).collect::<Vec<_>>());
            // Waking for each few bytes would take CPU time from the tests.
            if (1..512).contains(&sources.read_pipes(watcher)) {
                poll_briefly(running.end_event().as_mut_slice());
            }
            if last_tick.elapsed() >= TICK {
                last_tick = Instant::now();
                sources.read_side_files(watcher);
                watcher.poll()?.into_iter().for_each(|signal| running.signal(signal));
            }
        }
        // A child that the job left behind may hold the pipes open for ever, so their end is not waited for.
        let status = running.finish().context(|| "cannot wait for a test".into())?;
        (0..16).take_while(|_| sources.read_pipes(watcher) > 0).for_each(drop);
        sources.read_side_files(watcher);
        job.side_files.iter().for_each(|path| drop(std::fs::remove_file(path)));
        Ok(status.into())
    }

    fn side_file(&self) -> Utf8PathBuf {
        self.folder.join(format!("side-{}", self.side_files.fetch_add(1, Ordering::Relaxed)))
    }

    fn agent(&self) -> &Utf8Path {
        &self.agent
    }

    fn cpus(&self) -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    fn identity(&self) -> Option<String> {
        self.identity.clone()
    }

    fn versions(&self) -> Versions {
        self.versions.clone()
    }
}

struct Sources<'a> {
    pipes: Vec<(Channel, File)>,
    side_files: Vec<(&'a Utf8Path, Option<File>)>,
    buffer: Vec<u8>,
}

impl Sources<'_> {
    /// Reads once from each pipe, and gives the number of bytes.
    fn read_pipes(&mut self, watcher: &mut dyn Watcher) -> usize {
        let mut total = 0;
        self.pipes.retain_mut(|(channel, pipe)| match pipe.read(&mut self.buffer) {
            Ok(0) => false,
            Ok(count) => {
                watcher.data(*channel, &self.buffer[..count]);
                total += count;
                true
            }
            Err(_) => true,
        });
        total
    }

    fn read_side_files(&mut self, watcher: &mut dyn Watcher) {
        for (index, (path, file)) in self.side_files.iter_mut().enumerate() {
            if file.is_none() {
                *file = File::open(path).ok();
            }
            while let Some(Ok(count @ 1..)) = file.as_mut().map(|file| file.read(&mut self.buffer)) {
                watcher.data(Channel::Side(index), &self.buffer[..count]);
            }
        }
    }
}
