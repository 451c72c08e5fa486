//! Lets other processes use a cell that is already open, since cargo, rustdoc and nextest start a runner for each test.
//!
//! A guest is served on an abstract socket, which has no file and ends with its process, and only to our own user.

use std::io::Write;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustix::event::{PollFd, PollFlags};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};

use super::link::{Broken, Link};
use super::local::Emulator;
use super::system::{Guest, Shares};
use super::wire::Message;
use super::{Exit, Foreground, Job, Launch, Local, Streams, System};
use crate::error::{Context, Error, Result};
use crate::util::process::poll_briefly;
use crate::util::{console, lock};

/// Holds a [`Ticket`], as JSON.
pub(crate) const VARIABLE: &str = "EVERYARCH_ATTACH";

/// How to reach an open cell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ticket {
    pub(crate) target: String,
    /// The cell's label.
    pub(crate) cell: String,
    way: Way,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Way {
    Local(Option<Emulator>),
    Guest { socket: String, shares: Shares },
}

impl Ticket {
    /// For processes that were started through [`Local::enter`].
    pub(crate) fn local(cell: &crate::catalog::Cell<'_>, machine: &Local) -> Self {
        Ticket { target: cell.target.name.clone(), cell: cell.label(), way: Way::Local(machine.emulator().cloned()) }
    }

    /// The ticket that this process inherited.
    pub(crate) fn inherited() -> Option<Self> {
        serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()
    }

    pub(crate) fn give_to(&self, command: &mut Command) {
        command.env(VARIABLE, serde_json::to_string(self).expect("a ticket is plain data"));
    }

    /// Runs a program in the foreground. In user and native mode it takes this process's place.
    pub(crate) fn run(&self, launch: Launch) -> Result<Exit> {
        match &self.way {
            Way::Local(emulator) => {
                let direct = || Command::new(&launch.program);
                let mut command = emulator.as_ref().map_or_else(direct, |qemu| qemu.command(&launch.program, None));
                Err(command.args(&launch.args).envs(launch.env.iter().cloned()).exec()).at("start", &launch.program)
            }
            Way::Guest { socket, shares } => {
                let connected = SocketAddr::from_abstract_name(socket).and_then(|name| UnixStream::connect_addr(&name));
                let link = Link::new(connected.context(|| "cannot reach the guest of `everyarch exec`".into())?)?;
                let (program, _copy) = shares.show(&launch.program)?;
                let mut job = Job { launch, side_files: Vec::new(), streams: Streams::Inherited };
                job.launch.unset(is_plumbing);
                crate::util::interrupt::catch();
                link.run(&job, &program, &mut Foreground)?.map_err(|_| Error::unavailable("`everyarch exec` has ended"))
            }
        }
    }
}

/// Whether a variable names a runner or a cell on the host, which is of no use to a test.
pub(crate) fn is_plumbing(name: &str) -> bool {
    name == VARIABLE || name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER")
}

/// Serves one guest, replaced if it is lost, for as long as `work` runs.
pub(crate) fn serve<T>(
    cell: &crate::catalog::Cell<'_>,
    system: &System<'_>,
    work: impl FnOnce(&Ticket) -> T,
) -> Result<T> {
    let server = Server { system, guest: Mutex::new(Arc::new(system.take_guest()?)), done: AtomicBool::new(false) };
    let mut random = [0; 16];
    let _ = rustix::rand::getrandom(&mut random, rustix::rand::GetRandomFlags::empty());
    let socket = format!("everyarch-{}-{:x}", std::process::id(), u128::from_le_bytes(random));
    let listener = SocketAddr::from_abstract_name(&socket).and_then(|name| UnixListener::bind_addr(&name));
    let listener =
        listener.and_then(|l| l.set_nonblocking(true).map(|()| l)).context(|| "cannot make a socket".into())?;
    let way = Way::Guest { socket, shares: system.shares().clone() };
    let ticket = Ticket { target: cell.target.name.clone(), cell: cell.label(), way };
    Ok(std::thread::scope(|scope| {
        scope.spawn(|| {
            while !server.done.load(Ordering::Relaxed) {
                poll_briefly(&mut [PollFd::new(&listener, PollFlags::IN)]);
                let Ok((client, _)) = listener.accept() else { continue };
                if rustix::net::sockopt::socket_peercred(&client)
                    .is_ok_and(|peer| peer.uid == rustix::process::geteuid())
                {
                    let server = &server;
                    scope.spawn(move || server.relay(&client));
                }
            }
        });
        let result = work(&ticket);
        server.done.store(true, Ordering::Relaxed);
        result
    }))
}

struct Server<'a> {
    system: &'a System<'a>,
    guest: Mutex<Arc<Guest>>,
    done: AtomicBool,
}

impl Server<'_> {
    fn guest(&self) -> Result<Arc<Guest>> {
        let mut guest = lock(&self.guest);
        if !guest.link.is_open() {
            *guest = Arc::new(self.system.take_guest()?);
        }
        Ok(guest.clone())
    }

    /// Passes the messages about a client's one process both ways.
    fn relay(&self, client: &UnixStream) {
        const CLIENTS_PROCESS: u32 = 1;
        let writer = Mutex::new(client);
        let reply = |number, message: &Message| drop(lock(&writer).write_all(&message.frame(number)));
        let guest = match self.guest() {
            Ok(guest) => guest,
            Err(error) => return reply(CLIENTS_PROCESS, &Message::Failed(error.to_string().into())),
        };
        let talk = guest.link.about_new_process();
        let (number, gone) = (talk.number, AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while let Ok((_, message)) = Message::read(&mut &*client) {
                    match message {
                        Message::Ping => reply(0, &Message::Ready),
                        other => guest.link.send(number, &other),
                    }
                }
                if !gone.swap(true, Ordering::Relaxed) {
                    guest.link.send(number, &Message::Signal(Signal::KILL.as_raw() as u64));
                    guest.link.send(number, &Message::Taken(u64::MAX));
                }
            });
            while !gone.load(Ordering::Relaxed) && !self.done.load(Ordering::Relaxed) {
                let message = talk.next(true).unwrap_or_else(|broken| Some(lost(&guest, broken)));
                let Some(message) = message else { continue };
                if matches!(message, Message::Exited(_) | Message::Killed(_) | Message::Failed(_)) {
                    gone.store(true, Ordering::Relaxed);
                }
                reply(CLIENTS_PROCESS, &message);
            }
            let _ = client.shutdown(std::net::Shutdown::Both);
        });
    }
}

fn lost(guest: &Guest, broken: Broken) -> Message {
    let loss = guest.post_mortem(broken);
    console::warn_once(format!("{}; later programs get a fresh one", loss.cause));
    Message::Failed(format!("{}\n{}", loss.cause, loss.console).into())
}
