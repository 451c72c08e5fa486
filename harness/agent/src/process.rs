//! Processes run for the host: their input, their output, their side files and their end.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{channel, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::init::create_owned;
use crate::sys;
use crate::wire::{self, Message, Spawn};

/// How often side files are read, and a process that keeps quiet is checked on.
const TICK: Duration = Duration::from_millis(20);
/// A message costs far more than its bytes. So after less than this from a process that nobody is talking to, more
/// is given time to gather.
const SMALL: usize = 512;
const GATHER: Duration = Duration::from_millis(10);
/// A pipe holds at most this, so more after a process's end comes from a child that it left behind.
const MOST_LEFT_IN_A_PIPE: usize = 1 << 20;

/// The way back to the host.
#[derive(Clone)]
pub(crate) struct Host(Arc<Mutex<File>>);

impl Host {
    pub(crate) fn new(file: File) -> Self {
        Host(Arc::new(Mutex::new(file)))
    }

    /// A host that has gone is noticed by whoever reads from it.
    pub(crate) fn send(&self, process: u32, message: &Message) {
        let frame = message.frame(process);
        let _ = self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(&frame);
    }
}

pub(crate) fn failure(error: io::Error) -> Message {
    Message::Failed(error.to_string().into())
}

/// The processes by the host's numbers for them. None outlives this value.
pub(crate) struct Processes {
    /// In a guest, the user and group that they run as. On a board they are the login's, and get its variables.
    pub(crate) owner: Option<(u32, u32)>,
    host: Host,
    running: HashMap<u32, Process>,
}

impl Processes {
    pub(crate) fn new(host: Host) -> Self {
        Processes { owner: None, host, running: HashMap::new() }
    }

    pub(crate) fn receive(&mut self, number: u32, message: Message) {
        match message {
            Message::Ping => self.host.send(0, &Message::Ready),
            Message::Spawn(spawn) => {
                self.running.retain(|_, process| process.is_running());
                match Process::start(number, spawn, self.owner, self.host.clone()) {
                    Ok(process) => drop(self.running.insert(number, process)),
                    Err(error) => self.host.send(number, &failure(error)),
                }
            }
            other => {
                if let Some(process) = self.running.get(&number) {
                    process.receive(other);
                }
            }
        }
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.running.values().for_each(|process| process.receive(Message::Signal(sys::SIGKILL as u64)));
    }
}

struct Process {
    id: u32,
    input: Sender<Vec<u8>>,
    taken: Sender<u64>,
    watcher: JoinHandle<()>,
}

impl Process {
    fn start(number: u32, spawn: Spawn, owner: Option<(u32, u32)>, host: Host) -> io::Result<Self> {
        let mut command = Command::new(&spawn.program);
        if let Some(owner) = owner {
            make_folders(&spawn, owner);
            command.env_clear().uid(owner.0).gid(owner.1);
        }
        if let Some((name, args)) = spawn.argv.split_first() {
            command.arg0(name).args(args);
        }
        command.envs(spawn.env).current_dir(&spawn.folder);
        let terminal = spawn.terminal;
        if terminal {
            // SAFETY: the function only makes system calls, and allocates nothing.
            unsafe { command.pre_exec(sys::take_terminal) };
        } else {
            // A session's leader would get the first terminal that it opens for its own, and be hung up with it.
            command.process_group(0);
        }

        let (child, stdin, streams) = if terminal {
            let (master, path) = sys::open_terminal()?;
            std::os::unix::fs::chown(&path, owner.map(|owner| owner.0), None)?;
            let slave = File::options().read(true).write(true).open(path)?;
            let child = command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave).spawn()?;
            (child, Some(master.try_clone()?), vec![(wire::STDOUT, master)])
        } else {
            let ((input, to_input), (from_output, output)) = (pipe(owner)?, pipe(owner)?);
            let mut streams = vec![(wire::STDOUT, from_output)];
            let errors = if spawn.joined {
                output.try_clone()?
            } else {
                let (from_errors, errors) = pipe(owner)?;
                streams.push((wire::STDERR, from_errors));
                errors
            };
            let input = if spawn.input { input.into() } else { Stdio::null() };
            let child = command.stdin(input).stdout(output).stderr(errors).spawn()?;
            (child, spawn.input.then_some(to_input), streams)
        };
        drop(command);

        let (input, chunks) = channel();
        if let Some(stdin) = stdin {
            let host = host.clone();
            thread::spawn(move || feed(stdin, &chunks, number, &host));
        }
        let (taken, credits) = channel();
        let id = child.id();
        let sender = Output { number, host, credits, untaken: 0, buffer: vec![0; 1 << 16] };
        let watcher = thread::spawn(move || watch(child, streams, spawn.side_files, !spawn.input, sender));
        Ok(Process { id, input, taken, watcher })
    }

    fn is_running(&self) -> bool {
        !self.watcher.is_finished()
    }

    fn receive(&self, message: Message) {
        // A send fails only when the process has ended, and then the message no longer matters.
        match message {
            Message::Input(bytes) => drop(self.input.send(bytes)),
            Message::Taken(count) => drop(self.taken.send(count)),
            Message::Signal(signal) if self.is_running() => sys::signal_group(self.id, signal as i32),
            _ => {}
        }
    }
}

/// The ends to read and to write. The pipe is the owner's, who could not open `/dev/stdout` otherwise.
fn pipe(owner: Option<(u32, u32)>) -> io::Result<(File, File)> {
    let (reader, writer) = sys::pipe()?;
    std::os::unix::fs::fchown(&reader, owner.map(|owner| owner.0), owner.map(|owner| owner.1))?;
    Ok((reader, writer))
}

/// The host's home and temporary folders are not shared, but a process may expect them to exist.
fn make_folders(spawn: &Spawn, owner: (u32, u32)) {
    let named = spawn.env.iter().filter(|(name, _)| name == "HOME" || name == "TMPDIR").map(|(_, folder)| folder);
    for folder in named.map(Path::new).filter(|folder| folder.is_absolute()) {
        let _ = create_owned(folder, owner);
    }
}

fn feed(mut stdin: File, chunks: &Receiver<Vec<u8>>, number: u32, host: &Host) {
    for chunk in chunks {
        if chunk.is_empty() || stdin.write_all(&chunk).is_err() {
            return;
        }
        host.send(number, &Message::Taken(chunk.len() as u64));
    }
}

/// Sends output no faster than the host takes it.
struct Output {
    number: u32,
    host: Host,
    credits: Receiver<u64>,
    untaken: u64,
    buffer: Vec<u8>,
}

impl Output {
    /// Forwards one read's worth, and gives its size; 0 is the end.
    fn forward(&mut self, channel: u64, from: &mut File) -> usize {
        let count = from.read(&mut self.buffer).unwrap_or(0);
        if count > 0 {
            while self.untaken >= wire::WINDOW {
                self.untaken = self.untaken.saturating_sub(self.credits.recv().unwrap_or(u64::MAX));
            }
            self.untaken += count as u64;
            self.host.send(self.number, &Message::Output((channel, self.buffer[..count].to_vec())));
        }
        count
    }

    /// Forwards from each stream that has something within `wait`, and drops those that ended.
    fn forward_ready(&mut self, streams: &mut Vec<(u64, File)>, wait: Duration) -> usize {
        let ready = sys::readable(streams.iter().map(|(_, file)| file.as_raw_fd()), wait.as_millis() as i32);
        let (mut ready, mut total) = (ready.into_iter(), 0);
        streams.retain_mut(|(channel, file)| {
            if ready.next() != Some(true) {
                return true;
            }
            let count = self.forward(*channel, file);
            total += count;
            count > 0
        });
        total
    }

    fn forward_side_files(&mut self, files: &mut [(OsString, Option<File>)]) {
        for (channel, (path, file)) in (wire::FIRST_SIDE_FILE..).zip(files) {
            if file.is_none() {
                *file = File::open(path).ok();
            }
            while file.as_mut().is_some_and(|file| self.forward(channel, file) > 0) {}
        }
    }
}

fn watch(mut child: Child, mut streams: Vec<(u64, File)>, side_files: Vec<OsString>, gather: bool, mut output: Output) {
    let mut side_files: Vec<_> = side_files.into_iter().map(|path| (path, None)).collect();
    let mut last_tick = Instant::now();
    let mut pause = Duration::from_millis(1);
    let status = loop {
        if streams.is_empty() {
            thread::sleep(pause);
            pause = (pause * 5 / 4).min(TICK);
        } else if (1..SMALL).contains(&output.forward_ready(&mut streams, TICK)) && gather {
            thread::sleep(GATHER);
        }
        if let Some(status) = child.try_wait().transpose() {
            break status;
        }
        if last_tick.elapsed() >= TICK {
            output.forward_side_files(&mut side_files);
            last_tick = Instant::now();
        }
    };
    let mut left = MOST_LEFT_IN_A_PIPE;
    while let count @ 1.. = output.forward_ready(&mut streams, Duration::ZERO) {
        left = left.saturating_sub(count);
        if left == 0 {
            break;
        }
    }
    output.forward_side_files(&mut side_files);
    for (path, _) in side_files {
        let _ = fs::remove_file(path);
    }
    sys::signal_group(child.id(), sys::SIGKILL);
    let end = match status {
        Ok(status) => match status.signal() {
            Some(signal) => Message::Killed(sys::usual_number(signal) as u64),
            None => Message::Exited(status.code().unwrap_or_default() as u64),
        },
        Err(error) => failure(error),
    };
    output.host.send(output.number, &end);
}
