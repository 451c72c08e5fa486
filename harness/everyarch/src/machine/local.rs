//! Processes on this machine: native ones, and those under qemu-user.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Resource, Rlimit, Signal};

use super::attach::{Attachment, Route};
use super::catcher::Catcher;
use super::checker::{Checker, Plugin};
use super::debug::Server;
use super::emulator::Emulator;
use super::follower::{self, Subject};
use super::{Backend, Channel, Checking, Foreground, Job, Machine, Options, SideFile, Streams, Watcher, Work};
use crate::catalog::Cell;
use crate::model::error::{Context, Error, Result};
use crate::model::{Exit, Place, Versions, digest};
use crate::os::launch::Launch;
use crate::os::process::{self, Running, TICK, die_with_this_thread, poll_briefly};
use crate::os::symbols::Symbols;
use crate::os::threads::join;
use crate::os::{console, files};
use crate::store::{Kit, Qemu, Store};

pub(super) struct Native;

impl Backend for Native {
    fn fetch(&self, _: &Store, _: &Cell<'_>) -> Result<Option<Qemu>> {
        Ok(None)
    }

    fn open<'a>(&self, store: &'a Store, _: &Cell<'_>, kit: &Kit, _: &Options) -> Result<Box<dyn Machine + 'a>> {
        Ok(Box::new(Local::native(store, kit)?))
    }
}

pub(super) struct QemuUser;

fn qemu_of(store: &Store, cell: &Cell<'_>) -> Result<Qemu> {
    if cell.check.is_some() { store.qemu_with_plugins(cell.target) } else { store.qemu_user(cell.target) }
}

impl Backend for QemuUser {
    fn fetch(&self, store: &Store, cell: &Cell<'_>) -> Result<Option<Qemu>> {
        qemu_of(store, cell).map(Some)
    }

    fn open<'a>(
        &self,
        store: &'a Store,
        cell: &Cell<'_>,
        kit: &Kit,
        options: &Options,
    ) -> Result<Box<dyn Machine + 'a>> {
        let (qemu, mut local) = (qemu_of(store, cell)?, Local::native(store, kit)?);
        let mut args = vec!["-cpu".to_owned(), cell.cpu.qemu(cell.mode).to_owned()];
        args.extend(kit.runtime.iter().flat_map(|runtime| ["-L".to_owned(), runtime.prefix.to_string()]));
        local.identity =
            Some(digest((&qemu, files::stamp(&qemu.program), &args, &kit.agent, rustix::param::page_size())));
        local.versions.insert(if cell.check.is_some() { "qemu-with-plugins" } else { "qemu" }.into(), qemu.version);
        // QEMU puts the process's id in place of `%d`, and refuses a path with any other `%`.
        if let Some(folder) = options.call_logs.as_ref().filter(|folder| !folder.as_str().contains('%')) {
            args.extend(["-d".into(), "strace,unimp".into(), "-D".into(), format!("{folder}/%d")]);
        }

        if options.sanitizes {
            console::warn_once("LeakSanitizer needs ptrace, so it finds no leaks under qemu-user; system mode does");
        }
        local.checker = cell.check.zip(options.checking.clone()).map(|(check, checking)| {
            let Checking { plugin: library, schedule, ignored } = checking;
            let plugin = Plugin { library, check, schedule, strays: local.folder.join("strays") };
            Checker { plugin, ignored, system: store.root().to_owned(), symbols: Symbols::default() }
        });
        let plugin = local.checker.as_ref().map(|checker| checker.plugin.clone());
        let catcher = Catcher::new(store, kit, options, &local.folder, (qemu.program, args, plugin))?;
        Ok(Box::new(Local { catcher: Some(catcher), ..local }))
    }
}

pub(super) struct Local {
    /// Native mode has none.
    catcher: Option<Catcher>,
    checker: Option<Checker>,
    folder: Utf8PathBuf,
    agent: Utf8PathBuf,
    identity: Option<String>,
    versions: Versions,
}

impl Local {
    pub(super) fn native(store: &Store, kit: &Kit) -> Result<Self> {
        Ok(Local {
            catcher: None,
            checker: None,
            folder: store.scratch("cell")?,
            agent: kit.agent.clone(),
            identity: None,
            versions: Versions::new(),
        })
    }

    fn emulator(&self) -> Option<&Emulator> {
        self.catcher.as_ref().map(|catcher| &catcher.emulator)
    }

    fn start(&self, mut command: Command, launch: &Launch, streams: Streams) -> std::io::Result<Running> {
        let in_foreground = matches!(streams, Streams::Inherited | Streams::Terminal);
        if let Some(catcher) = &self.catcher {
            catcher.watch_job(&mut command, &Subject::in_cell(&launch.program, !in_foreground));
        }
        die_with_this_thread(&mut command);
        if in_foreground {
            return process::spawn(&mut command).map(Running::adopt);
        }
        let no_core_file = || {
            let maximum = rustix::process::getrlimit(Resource::Core).maximum;
            Ok(rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum })?)
        };
        // SAFETY: the closure only makes system calls.
        unsafe { command.pre_exec(no_core_file) };
        if matches!(streams, Streams::Joined) {
            let (reader, writer) = std::io::pipe()?;
            let mut running = Running::start(command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer))?;
            running.child.stdout = Some(OwnedFd::from(reader).into());
            return Ok(running);
        }
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let Streams::Fed(mut input) = streams else { return Running::start(command.stdin(Stdio::null())) };
        let mut running = Running::start(command.stdin(Stdio::piped()))?;
        let mut pipe = running.child.stdin.take().expect("it is piped");
        std::thread::spawn(move || std::io::copy(&mut input, &mut pipe));
        Ok(running)
    }

    fn run_under(&self, emulator: Option<&Emulator>, job: Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        let command = emulator.map_or_else(|| job.launch.command(), |emulator| emulator.command(&job.launch, None));
        self.run_as(command, job, watcher)
    }

    /// Runs a job of the host's, which may start programs in the cell of `attachment`.
    pub(super) fn run_attached(
        &self,
        job: Job,
        attachment: &Attachment<'_>,
        watcher: &mut dyn Watcher,
    ) -> Result<Exit> {
        let mut command = job.launch.command();
        attachment.set_up(&mut command);
        self.run_as(command, job, watcher)
    }

    fn run_as(&self, command: Command, job: Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        let is_conversing = matches!(job.streams, Streams::Fed(_));
        let mut running = match self.start(command, &job.launch, job.streams) {
            Ok(running) => running,
            Err(_) if !job.launch.folder.is_dir() => {
                let (program, folder) = (job.launch.program.display(), job.launch.folder.display());
                return Err(Error::unavailable(format!("cannot start {program}: its folder {folder} is not there")));
            }
            Err(error) => {
                return follower::refused(&error).map_or_else(|| Err(error).at("start", &job.launch.program), Err);
            }
        };
        let stdout = running.child.stdout.take().map(|pipe| (Channel::Stdout, OwnedFd::from(pipe)));
        let stderr = running.child.stderr.take().map(|pipe| (Channel::Stderr, OwnedFd::from(pipe)));
        let mut sources = Sources {
            pipes: stdout.into_iter().chain(stderr).map(|(channel, fd)| (channel, fd.into())).collect(),
            side_files: job.side_files.iter().map(|file| (file, None)).collect(),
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
            if (1..512).contains(&sources.read_pipes(watcher)) && !is_conversing {
                poll_briefly(running.end_event().as_mut_slice());
            }
            if last_tick.elapsed() >= TICK {
                last_tick = Instant::now();
                sources.read_side_files(watcher);
                if let Some(signal) = watcher.poll()? {
                    running.signal(signal);
                }
            }
        }
        // A child that the job left behind may hold the pipes open for ever, so their end is not waited for.
        let status = running.finish().context(|| "cannot wait for a test".into())?;
        for _ in 0..16 {
            if sources.read_pipes(watcher) == 0 {
                break;
            }
        }
        sources.read_side_files(watcher);
        if let Some(file) = job.side_files.first() {
            check_room(&file.path)?;
        }
        for file in &job.side_files {
            let _ = std::fs::remove_file(&file.path);
        }
        Ok(status.into())
    }

    /// QEMU is its own gdb server. Programs that the job starts do not wait for a debugger.
    fn debug_under_qemu(&self, emulator: &Emulator, launch: &Launch, mut gdb: Command) -> Result<Exit> {
        // A socket's path must be short, and one in the cache may not be.
        let folder = tempfile::tempdir_in("/tmp").at("write to", "/tmp")?;
        let socket = folder.path().join("gdb");
        let mut waiting = emulator.clone();
        waiting.args.extend(["-g".to_owned(), socket.display().to_string()]);
        let (gdb_running, gdb_ended) = channel::<()>();
        let job = Job { launch: launch.clone(), side_files: Vec::new(), streams: Streams::Captured };
        let test = move || self.run_under(Some(&waiting), job, &mut Debugged(gdb_ended));
        let debugger = move || {
            let _running = gdb_running;
            for _ in (0..500).take_while(|_| !socket.exists()) {
                std::thread::sleep(TICK);
            }
            process::in_foreground(
                gdb.arg(&launch.program).arg("-ex").arg(format!("target remote {}", socket.display())),
            )
        };
        let (test, debugger) = join(test, debugger);
        test.and(debugger)
    }
}

/// Fails if the side file at `path` could not grow. What a test made of that, or what it could not tell us, is then no
/// fault of the test's.
fn check_room(path: &Utf8Path) -> Result<()> {
    const BLOCK: [u8; 4096] = [0; 4096];
    files::append(path, &BLOCK)
        .map_err(|error| error.help("make room on the cache's disk, or move the cache with EVERYARCH_CACHE"))
}

impl Machine for Local {
    fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        self.run_under(self.emulator(), job, watcher)
    }

    fn side_folder(&self) -> &Utf8Path {
        &self.folder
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

    fn place_of(&self, program: &Path) -> Place {
        if self.emulator().is_none_or(|emulator| emulator.signature.matches(program)) {
            Place::Cell
        } else {
            Place::Host
        }
    }

    fn checker(&self) -> Option<&Checker> {
        self.checker.as_ref()
    }

    fn attach(&self, work: Work<'_>) -> Result<()> {
        let enter = |command: &mut Command| {
            if let Some(catcher) = &self.catcher {
                catcher.watch_host_command(command);
            }
        };
        work(&Attachment { route: Route::Local(self.emulator().cloned()), enter: &enter })
    }

    fn debug(&self, launch: &Launch, mut gdb: Command, _: &dyn Fn() -> Result<Server>) -> Result<Exit> {
        match self.emulator() {
            Some(emulator) => self.debug_under_qemu(emulator, launch, gdb),
            None => {
                process::in_foreground(gdb.args(["-ex", "starti", "--args"]).arg(&launch.program).args(&launch.args))
            }
        }
    }
}

/// Shows the test's output, and ends the test when gdb has gone.
struct Debugged(Receiver<()>);

impl Watcher for Debugged {
    fn data(&mut self, channel: Channel<'_>, bytes: &[u8]) {
        Foreground.data(channel, bytes);
    }

    fn poll(&mut self) -> Result<Option<Signal>> {
        Ok((self.0.try_recv() == Err(TryRecvError::Disconnected)).then_some(Signal::KILL))
    }
}

struct Sources<'a> {
    pipes: Vec<(Channel<'static>, File)>,
    side_files: Vec<(&'a SideFile, Option<File>)>,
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
        for (side, file) in &mut self.side_files {
            if file.is_none() {
                *file = File::open(&side.path).ok();
            }
            while let Some(Ok(count @ 1..)) = file.as_mut().map(|file| file.read(&mut self.buffer)) {
                watcher.data(Channel::Side(&side.name), &self.buffer[..count]);
            }
        }
    }
}
