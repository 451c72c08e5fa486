//! One running qemu-system process, with its console and the link to its agent.

use std::io::Read;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;

use crate::machine::link::{Broken, Conversation, Link};
use crate::machine::wire::Message;
use crate::model::error::{Context, Error, Result};
use crate::model::{Exit, Loss};
use crate::os::capture::Capture;
use crate::os::files;
use crate::os::interrupt;
use crate::os::process::die_with_this_thread;
use crate::os::process::{Running, TICK};
use crate::os::threads::lock;

const CONSOLE_LIMIT: usize = 1 << 20;
const CONSOLE_LINES_SHOWN: usize = 60;

pub(super) struct Guest {
    pub(super) link: Link,
    qemu: Mutex<Running>,
    /// The guest's console, and what QEMU itself prints.
    console: Arc<Mutex<Capture>>,
    reader: Mutex<Option<JoinHandle<()>>>,
    /// Where the console goes if the guest is lost.
    log: Utf8PathBuf,
}

impl Guest {
    /// Starts QEMU, adding the options for its console, its monitor and the agent's port. Gives the monitor's socket.
    pub(super) fn start(mut command: Command, log: Utf8PathBuf) -> Result<(Self, UnixStream)> {
        let name = command.get_program().display().to_string();
        let failed = || format!("cannot start {name}");
        // These sockets have no name, so there is nothing for anyone else to connect to or for us to clean up.
        let (port, their_port) = UnixStream::pair().context(failed)?;
        let (monitor, their_monitor) = UnixStream::pair().context(failed)?;
        let (mut output, their_output) = std::io::pipe().context(failed)?;
        let inherited = [their_port.as_raw_fd(), their_monitor.as_raw_fd()];
        for (id, fd) in ["port", "monitor"].iter().zip(inherited) {
            command.args(["-chardev", &format!("socket,id={id},fd={fd}")]);
        }
        command.args(["-mon", "chardev=monitor,mode=control", "-chardev", "stdio,id=console,signal=off"]);
        command.args(["-serial", "chardev:console"]).stdin(Stdio::null());
        command.stdout(their_output.try_clone().context(failed)?).stderr(their_output);
        let keep_open = move || {
            // SAFETY: both descriptors stay open in the parent until the child has started.
            let fds = inherited.map(|fd| unsafe { BorrowedFd::borrow_raw(fd) });
            Ok(fds.iter().try_for_each(|fd| rustix::io::fcntl_setfd(fd, rustix::io::FdFlags::empty()))?)
        };
        // SAFETY: the closure only makes system calls.
        unsafe { command.pre_exec(keep_open) };
        die_with_this_thread(&mut command);

        let console = Arc::new(Mutex::new(Capture::new(CONSOLE_LIMIT)));
        let (kept, (report, started)) = (console.clone(), std::sync::mpsc::channel());
        // The thread that starts QEMU must live as long as it does, and the one that reads its output does.
        let reader = std::thread::spawn(move || {
            let _ = report.send(Running::start(&mut command));
            drop((command, their_port, their_monitor));
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                lock(&kept).push(&buffer[..count]);
            }
        });
        let qemu = Mutex::new(started.recv().context(failed)?.context(failed)?);
        Ok((Guest { link: Link::new(port)?, qemu, console, reader: Mutex::new(Some(reader)), log }, monitor))
    }

    /// Waits for the agent to say that it is ready. `doing` completes "the guest did not ...".
    pub(super) fn wait_ready(&self, talk: &Conversation<'_>, limit: Duration, doing: &str) -> Result<()> {
        let started = Instant::now();
        loop {
            interrupt::check()?;
            match talk.next(false) {
                Ok(Some(Message::Ready)) => return Ok(()),
                Ok(Some(Message::Failed(cause))) => {
                    let console = self.post_mortem(Broken::Hung).console;
                    return Err(
                        Error::unavailable(format!("the guest did not {doing}: {}", cause.display())).output(console)
                    );
                }
                Ok(_) if started.elapsed() < limit => {}
                Ok(_) => return Err(self.failure(doing, Broken::Hung)),
                Err(broken) => return Err(self.failure(doing, broken)),
            }
        }
    }

    pub(super) fn failure(&self, doing: &str, broken: Broken) -> Error {
        let loss = self.post_mortem(broken);
        Error::unavailable(format!("the guest did not {doing}: {}", loss.cause)).output(loss.console)
    }

    /// Ends the guest, keeps its console in a file, and says what became of it.
    pub(super) fn post_mortem(&self, broken: Broken) -> Loss {
        let mut qemu = lock(&self.qemu);
        for _ in (0..100).take_while(|_| broken == Broken::Closed && !qemu.has_ended()) {
            std::thread::sleep(TICK);
        }
        let status = qemu.finish().ok();
        if let Some(reader) = lock(&self.reader).take() {
            let _ = reader.join();
        }
        let console = lock(&self.console).text().replace('\r', "");
        let panic = console.lines().find_map(|line| Some(line.split_once("Kernel panic - not syncing: ")?.1));
        let cause = match (panic, broken, status) {
            (Some(reason), ..) if reason.starts_with("Out of memory") => "the guest ran out of memory".to_owned(),
            (Some(reason), ..) => format!("the kernel panicked ({reason})"),
            (None, Broken::Closed, Some(status)) => format!("QEMU {}", Exit::from(status)),
            _ => "the guest hung".to_owned(),
        };
        let lines: Vec<_> = console.lines().collect();
        let mut tail = lines[lines.len().saturating_sub(CONSOLE_LINES_SHOWN)..].join("\n");
        if files::write(&self.log, &console).is_ok() {
            tail += &format!("\n[the whole console is in {}]", self.log);
        }
        Loss { cause, console: tail }
    }
}
