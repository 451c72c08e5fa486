//! Runs programs on a machine for other processes of the same user, whatever kind of machine it is.
//!
//! The socket is abstract: it has no file, and ends with its process. Both sides speak the agent's messages.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{Arc, Mutex};

use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal};

use super::attach::{Attachment, Route};
use super::link::forward_input;
use super::wire::{self, Message, Spawn};
use super::{Channel, Foreground, Job, Machine, SideFile, Streams, Watcher, Work};
use crate::model::error::{Context, Error, Result};
use crate::model::{Exit, Loss};
use crate::os::launch::Launch;
use crate::os::process::poll_briefly;
use crate::os::threads::lock;
use crate::os::{console, files, interrupt};

/// The number of a client's one process. A failure that has the machine's own number is the loss of the machine.
const PROCESS: u32 = 1;
const MACHINE: u32 = 0;

/// A name for an abstract socket that nobody can guess.
pub(super) fn socket_name() -> String {
    let mut random = [0; 16];
    let _ = rustix::rand::getrandom(&mut random, rustix::rand::GetRandomFlags::empty());
    format!("everyarch-{}-{:x}", std::process::id(), u128::from_le_bytes(random))
}

pub(super) fn listen(socket: &str) -> Result<UnixListener> {
    SocketAddr::from_abstract_name(socket)
        .and_then(|name| UnixListener::bind_addr(&name))
        .context(|| "cannot make a socket".into())
}

/// The process at the other end, if it is our own user's.
pub(super) fn own_peer(client: &UnixStream) -> Option<Pid> {
    let peer = rustix::net::sockopt::socket_peercred(client).ok()?;
    (peer.uid == rustix::process::geteuid()).then_some(peer.pid)
}

/// Serves `machine` for as long as `work` runs.
pub(super) fn serve(machine: &dyn Machine, work: Work<'_>) -> Result<()> {
    let (socket, done) = (socket_name(), &AtomicBool::new(false));
    let listener = listen(&socket)?;
    listener.set_nonblocking(true).context(|| "cannot make a socket".into())?;
    let route = Route::Relay { socket, side_folder: machine.side_folder().to_owned() };
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while !done.load(Ordering::Relaxed) {
                poll_briefly(&mut [PollFd::new(&listener, PollFlags::IN)]);
                if let Some((client, _)) = listener.accept().ok().filter(|(client, _)| own_peer(client).is_some()) {
                    // A client that has gone needs no answer.
                    scope.spawn(move || serve_client(machine, &client, done));
                }
            }
        });
        let result = work(&Attachment { route, enter: &|_| {} });
        done.store(true, Ordering::Relaxed);
        result
    })
}

/// The writing half of a socket, for several threads.
#[derive(Clone)]
struct Sender(Arc<Mutex<UnixStream>>);

impl Sender {
    fn of(socket: &UnixStream) -> io::Result<Self> {
        Ok(Sender(Arc::new(Mutex::new(socket.try_clone()?))))
    }

    /// A side that has gone is noticed by whoever reads from it.
    fn send(&self, number: u32, message: &Message) {
        let _ = lock(&self.0).write_all(&message.frame(number));
    }
}

fn serve_client(machine: &dyn Machine, mut client: &UnixStream, done: &AtomicBool) -> io::Result<()> {
    let (_, Message::Spawn(spawn)) = Message::read(&mut client)? else { return Ok(()) };
    let (sender, (input, chunks), (signal, signals)) = (Sender::of(client)?, channel(), channel());
    let side_file = |(number, path): (u64, &OsString)| SideFile {
        name: number.to_string(),
        path: path.to_string_lossy().into_owned().into(),
    };
    let job = Job {
        side_files: (wire::FIRST_SIDE_FILE..).zip(&spawn.side_files).map(side_file).collect(),
        launch: Launch { program: spawn.program.into(), args: spawn.argv, env: spawn.env, folder: spawn.folder.into() },
        streams: Streams::Fed(Box::new(Input { chunks, chunk: io::Cursor::default(), client: sender.clone() })),
    };
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while let Ok((_, message)) = Message::read(&mut client) {
                match message {
                    Message::Input(bytes) => _ = input.send(bytes),
                    Message::Signal(number) => _ = signal.send(number as i32),
                    _ => {}
                }
            }
        });
        match machine.run(job, &mut Relayed { client: &sender, signals, done, killed: false }) {
            Ok(Exit::Code(code)) => sender.send(PROCESS, &Message::Exited(code as u64)),
            Ok(Exit::Signal(signal)) => sender.send(PROCESS, &Message::Killed(signal as u64)),
            Ok(Exit::Lost(loss)) => {
                console::warn_once(format!("{}; later programs get a fresh one", loss.cause));
                sender.send(MACHINE, &Message::Failed(format!("{}\n{}", loss.cause, loss.console).into()));
            }
            Err(error) => sender.send(PROCESS, &Message::Failed(error.to_string().into())),
        }
        client.shutdown(std::net::Shutdown::Both)
    })
}

/// A client's standard input. Each chunk that is taken asks for the next.
struct Input {
    chunks: Receiver<Vec<u8>>,
    chunk: io::Cursor<Vec<u8>>,
    client: Sender,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk = io::Cursor::new(self.chunks.recv().unwrap_or_default());
            self.client.send(PROCESS, &Message::Taken(self.chunk.get_ref().len() as u64));
        }
        self.chunk.read(buffer)
    }
}

/// Passes a job's output to its client, and kills the job when the client or the whole relay has gone.
struct Relayed<'a> {
    client: &'a Sender,
    signals: Receiver<i32>,
    done: &'a AtomicBool,
    killed: bool,
}

impl Watcher for Relayed<'_> {
    fn data(&mut self, channel: Channel<'_>, bytes: &[u8]) {
        let number = match channel {
            Channel::Stdout => wire::STDOUT,
            Channel::Stderr => wire::STDERR,
            Channel::Side(name) => name.parse().expect("side files are named after their numbers"),
        };
        self.client.send(PROCESS, &Message::Output((number, bytes.to_vec())));
    }

    fn poll(&mut self) -> Result<Option<Signal>> {
        Ok(match self.signals.try_recv() {
            Ok(number) => Signal::from_named_raw(number),
            Err(TryRecvError::Empty) if !self.done.load(Ordering::Relaxed) => None,
            Err(_) => (!std::mem::replace(&mut self.killed, true)).then_some(Signal::KILL),
        })
    }
}

/// The client's side. What the program writes to the first path of each of `side_files` is added to the second.
pub(super) fn run(socket: &str, launch: Launch, side_files: &[(PathBuf, &Path)]) -> Result<Exit> {
    let connected = SocketAddr::from_abstract_name(socket).and_then(|name| UnixStream::connect_addr(&name));
    let unreachable = || "cannot reach the cell of `everyarch exec`".to_owned();
    let server = connected.context(unreachable)?;
    let sender = Sender::of(&server).context(unreachable)?;
    let spawn = Spawn {
        program: launch.program.into(),
        argv: launch.args,
        env: launch.env,
        folder: launch.folder.into(),
        side_files: side_files.iter().map(|(inside, _)| inside.into()).collect(),
        ..Spawn::default()
    };
    interrupt::catch();
    sender.send(PROCESS, &Message::Spawn(spawn));
    let more_input = forward_input(Box::new(io::stdin()), sender.0.clone(), PROCESS);
    loop {
        if let Some(signal) = Foreground.poll()? {
            sender.send(PROCESS, &Message::Signal(signal.as_raw() as u64));
        }
        let mut ready = [PollFd::new(&server, PollFlags::IN)];
        poll_briefly(&mut ready);
        if ready[0].revents().is_empty() {
            continue;
        }
        match Message::read(&mut &server).map_err(|_| Error::unavailable("`everyarch exec` has ended"))? {
            (_, Message::Output((wire::STDOUT, bytes))) => Foreground.data(Channel::Stdout, &bytes),
            (_, Message::Output((wire::STDERR, bytes))) => Foreground.data(Channel::Stderr, &bytes),
            (_, Message::Output((side, bytes))) => {
                files::append(side_files[(side - wire::FIRST_SIDE_FILE) as usize].1, &bytes)?
            }
            (_, Message::Taken(_)) => _ = more_input.send(()),
            (_, Message::Exited(code)) => return Ok(Exit::Code(code as i32)),
            (_, Message::Killed(signal)) => return Ok(Exit::Signal(signal as i32)),
            (MACHINE, Message::Failed(text)) => {
                let text = text.to_string_lossy();
                let (cause, console) = text.split_once('\n').unwrap_or_default();
                return Ok(Exit::Lost(Loss { cause: cause.to_owned(), console: console.to_owned() }));
            }
            (_, Message::Failed(text)) => return Err(Error::unavailable(text.to_string_lossy())),
            _ => {}
        }
    }
}

/// The side of the helper that takes QEMU's place. Its arguments are a route, and then QEMU's.
pub(crate) fn relay_main(arguments: &[OsString]) -> Result<Exit> {
    let misused = || Error::usage("only everyarch starts this helper");
    let [route, rest @ ..] = arguments else { return Err(misused()) };
    let route: Route = serde_json::from_slice(route.as_encoded_bytes()).map_err(|_| misused())?;
    let (mut launch, mut rest) = (Launch::here("", []), rest);
    loop {
        match rest {
            [dashes, program, args @ ..] if dashes == "--" => {
                // A guest would look for a bare name on its `PATH`.
                launch.program = if Path::new(program).components().count() > 1 {
                    program.into()
                } else {
                    Path::new(".").join(program)
                };
                return route.run(launch.with_args(args), &[]);
            }
            [option, value, more @ ..] => {
                if let Some((name, value)) =
                    value.to_str().and_then(|text| text.split_once('=')).filter(|_| option == "-E")
                {
                    launch.set(name, value);
                }
                rest = more;
            }
            _ => return Err(misused()),
        }
    }
}
