//! Talks to whatever runs processes at the other end of a socket: the agent, in a guest or on a board.

use std::collections::HashMap;
use std::io::{BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::wire::{self, Message, Spawn};
use super::{Channel, Job, Streams, Watcher};
use crate::model::Exit;
use crate::model::error::{Context, Error, Result};
use crate::model::text::quote_all;
use crate::os::process::TICK;
use crate::os::threads::lock;

/// After this much silence the other side is asked whether it is still there.
const PING_AFTER: Duration = Duration::from_secs(2);
/// A guest that has not answered for this long has hung.
const HUNG_AFTER: Duration = Duration::from_secs(120);
/// So has one that takes this long to kill a process.
const KILL_TAKES_AT_MOST: Duration = Duration::from_secs(10);

/// Why the other side can no longer be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Broken {
    Closed,
    Hung,
}

struct Shared {
    /// None once the socket has closed.
    routes: Option<HashMap<u32, Sender<Message>>>,
    last_heard: Instant,
    last_ping: Instant,
}

pub(super) struct Link {
    socket: Arc<Mutex<UnixStream>>,
    shared: Arc<Mutex<Shared>>,
    next: AtomicU32,
}

/// The messages about one process, or about the machine.
pub(super) struct Conversation<'a> {
    link: &'a Link,
    number: u32,
    messages: Receiver<Message>,
    started: Instant,
}

impl Link {
    pub(super) fn new(socket: UnixStream) -> Result<Self> {
        let reader = socket.set_write_timeout(Some(KILL_TAKES_AT_MOST * 3)).and_then(|()| socket.try_clone());
        let mut reader = BufReader::with_capacity(1 << 16, reader.context(|| "cannot set up a socket".into())?);
        let now = Instant::now();
        let shared = Arc::new(Mutex::new(Shared { routes: Some(HashMap::new()), last_heard: now, last_ping: now }));
        let state = shared.clone();
        std::thread::spawn(move || {
            while let Ok((number, message)) = Message::read(&mut reader) {
                let mut state = lock(&state);
                state.last_heard = Instant::now();
                if let Some(route) = state.routes.as_ref().and_then(|routes| routes.get(&number)) {
                    let _ = route.send(message);
                }
            }
            lock(&state).routes = None;
        });
        Ok(Link { socket: Arc::new(Mutex::new(socket)), shared, next: AtomicU32::new(1) })
    }

    /// A failure to send shows as [`Broken::Closed`] on the next wait.
    pub(super) fn send(&self, number: u32, message: &Message) {
        let mut socket = lock(&self.socket);
        if socket.write_all(&message.frame(number)).is_err() {
            let _ = socket.shutdown(std::net::Shutdown::Both);
        }
    }

    pub(super) fn is_open(&self) -> bool {
        lock(&self.shared).routes.is_some()
    }

    /// Listens to what is said about the machine itself.
    pub(super) fn about_machine(&self) -> Conversation<'_> {
        self.listen(0)
    }

    fn about_new_process(&self) -> Conversation<'_> {
        self.listen(self.next.fetch_add(1, Ordering::Relaxed))
    }

    fn listen(&self, number: u32) -> Conversation<'_> {
        let (route, messages) = channel();
        if let Some(routes) = &mut lock(&self.shared).routes {
            routes.insert(number, route);
        }
        Conversation { link: self, number, messages, started: Instant::now() }
    }

    /// Runs a job as `program`, which is its own unless that had to be copied to be seen.
    pub(super) fn run(
        &self,
        job: Job,
        program: &std::path::Path,
        watcher: &mut dyn Watcher,
    ) -> Result<Result<Exit, Broken>> {
        let launch = &job.launch;
        let words = [program.as_os_str()].into_iter().chain(launch.args.iter().map(AsRef::as_ref));
        tracing::debug!(
            "{} (in {} of the cell)",
            quote_all(words.map(|word| word.to_string_lossy())),
            launch.folder.display()
        );
        let terminal = matches!(job.streams, Streams::Terminal);
        let joined = matches!(job.streams, Streams::Joined);
        let input: Option<Box<dyn Read + Send>> = match job.streams {
            Streams::Captured | Streams::Joined => None,
            Streams::Fed(input) => Some(input),
            Streams::Inherited | Streams::Terminal => Some(Box::new(std::io::stdin())),
        };
        let talk = self.about_new_process();
        talk.send(&Message::Spawn(Spawn {
            program: program.into(),
            argv: [launch.program.clone().into()].into_iter().chain(launch.args.iter().cloned()).collect(),
            env: launch.env.clone(),
            folder: launch.folder.clone().into(),
            side_files: job.side_files.iter().map(|file| (&file.path).into()).collect(),
            input: input.is_some(),
            joined,
            terminal,
        }));
        let input = input.map(|input| forward_input(input, self.socket.clone(), talk.number));
        let (mut taken, mut killed) = (0, None::<Instant>);
        loop {
            match talk.next(true) {
                Err(broken) => return Ok(Err(broken)),
                Ok(Some(Message::Output((channel, bytes)))) => {
                    let channel = match channel {
                        wire::STDOUT => Channel::Stdout,
                        wire::STDERR => Channel::Stderr,
                        side => match job.side_files.get((side - wire::FIRST_SIDE_FILE) as usize) {
                            Some(file) => Channel::Side(&file.name),
                            None => return Ok(Err(Broken::Closed)),
                        },
                    };
                    watcher.data(channel, &bytes);
                    taken += bytes.len() as u64;
                    if taken >= wire::WINDOW / 4 {
                        talk.send(&Message::Taken(std::mem::take(&mut taken)));
                    }
                }
                Ok(Some(Message::Taken(_))) => _ = input.as_ref().map(|more| more.send(())),
                Ok(Some(Message::Exited(code))) => return Ok(Ok(Exit::Code(code as i32))),
                Ok(Some(Message::Killed(signal))) => return Ok(Ok(Exit::Signal(signal as i32))),
                Ok(Some(Message::Failed(cause))) => {
                    let (program, folder) = (launch.program.display(), launch.folder.display());
                    return Err(Error::unavailable(format!(
                        "cannot run {program} in {folder} of the cell: {}",
                        cause.display()
                    )));
                }
                Ok(_) => {}
            }
            if let Some(signal) = watcher.poll()? {
                talk.send(&Message::Signal(signal.as_raw() as u64));
                killed = killed.or((signal == Signal::KILL).then(Instant::now));
            }
            if killed.is_some_and(|when| when.elapsed() > KILL_TAKES_AT_MOST) {
                return Ok(Err(Broken::Hung));
            }
        }
    }
}

/// Sends `input` to the process `number`, a chunk each time that the returned channel allows one more.
pub(super) fn forward_input(
    mut input: Box<dyn Read + Send>,
    socket: Arc<Mutex<UnixStream>>,
    number: u32,
) -> Sender<()> {
    let (more, allowed) = channel();
    std::thread::spawn(move || {
        let mut chunk = vec![0; 1 << 16];
        loop {
            let count = input.read(&mut chunk).unwrap_or(0);
            let sent = lock(&socket).write_all(&Message::Input(chunk[..count].to_vec()).frame(number));
            if count == 0 || sent.is_err() || allowed.recv().is_err() {
                return;
            }
        }
    });
    more
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = lock(&self.socket).shutdown(std::net::Shutdown::Both);
    }
}

impl Conversation<'_> {
    pub(super) fn send(&self, message: &Message) {
        self.link.send(self.number, message);
    }

    /// Waits a moment for a message. With `ping`, it also makes sure that the other side is alive.
    pub(super) fn next(&self, ping: bool) -> Result<Option<Message>, Broken> {
        match self.messages.recv_timeout(TICK) {
            Ok(message) => return Ok(Some(message)),
            Err(RecvTimeoutError::Disconnected) => return Err(Broken::Closed),
            Err(RecvTimeoutError::Timeout) if !ping => return Ok(None),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let mut shared = lock(&self.link.shared);
        let silence = shared.last_heard.max(self.started).elapsed();
        if silence > PING_AFTER && shared.last_ping <= shared.last_heard {
            shared.last_ping = Instant::now();
            drop(shared);
            self.link.send(0, &Message::Ping);
        }
        if silence > HUNG_AFTER { Err(Broken::Hung) } else { Ok(None) }
    }
}

impl Drop for Conversation<'_> {
    fn drop(&mut self) {
        if let Some(routes) = &mut lock(&self.link.shared).routes {
            routes.remove(&self.number);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::wire::{Message, Piece, Setup, Spawn};

    fn random_message(rng: &mut fastrand::Rng) -> Message {
        let mut bytes = || (0..rng.usize(..9)).map(|_| rng.u8(..)).collect::<Vec<u8>>();
        let mut text = || std::os::unix::ffi::OsStringExt::from_vec(bytes());
        let spawn = Spawn {
            program: text(),
            argv: vec![text(), text()],
            env: vec![(text(), text())],
            folder: text(),
            side_files: Vec::new(),
            input: true,
            joined: true,
            terminal: false,
        };
        let setup = Setup { shares: vec![text()], links: vec![(text(), text())], owner: (1, 2), ..Setup::default() };
        let all =
            [Message::Spawn(spawn), Message::Setup(setup), Message::Failed(text()), Message::Output((7, bytes()))];
        let piece = Message::Copy(Piece { path: "a".into(), mode: rng.u64(..), bytes: vec![rng.u8(..)] });
        let mut all =
            [&all[..], &[piece, Message::Ping, Message::Exited(rng.u64(..)), Message::Input(Vec::new())]].concat();
        all.swap_remove(rng.usize(..all.len()))
    }

    #[test]
    fn messages_survive_the_wire_and_cut_ones_are_refused() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..1000 {
            let (number, message) = (rng.u32(..), random_message(&mut rng));
            let mut frame = message.frame(number);
            assert_eq!(Message::read(&mut &frame[..]).unwrap(), (number, message.clone()));
            assert!(Message::read(&mut &frame[..rng.usize(..frame.len())]).is_err());
            let at = rng.usize(..frame.len());
            frame[at] ^= 1;
            assert_ne!(Message::read(&mut &frame[..]).ok(), Some((number, message)));
        }
    }
}
