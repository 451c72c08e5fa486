//! One ssh process, with the agent at its far end. The board needs nothing but a shell, `mktemp` and `head`.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use crate::machine::link::{Broken, Link};
use crate::machine::wire::{self, Message, Setup};
use crate::model::error::{Context, Error, Result};
use crate::model::text::quote;
use crate::os::interrupt;
use crate::os::process::{Running, TICK};
use crate::store::{Runtime, Store};

/// Starts the lines that are ours, since a login may print others.
const PROMPT: &str = "everyarch-ready ";

/// Takes files until an empty line comes, and starts the agent. Each file is sent only after a prompt, so `head`
/// cannot read too far. It is one line with no backslash or single quote, to get through any login shell.
const SCRIPT: &str = concat!(
    r#"set -e; c=${XDG_CACHE_HOME:-$HOME/.cache}; mkdir -p "$c"; d=$(mktemp -d "$c/everyarch-XXXXXX"); "#,
    r#"clean() { cd /; chmod -R u+rwX "$d" || :; rm -rf "$d"; }; trap clean EXIT; trap exit HUP INT TERM PIPE; cd "$d"; "#,
    r#"while echo; echo "everyarch-ready $(uname -m) $(pwd -P)"; read -r size name; [ -n "$name" ]; "#,
    r#"do head -c "$size" > "$name"; chmod +x "$name"; done; "#,
    r#"if [ -e loader ]; then ./loader --library-path "$d" ./agent serve; else ./agent serve; fi"#,
);

/// How long ssh is given to end by itself, which is after the board has cleaned up.
const FAREWELL: Duration = Duration::from_secs(10);

pub(super) struct Connection {
    pub(super) link: Link,
    pub(super) name: String,
    /// The run's folder on the board.
    folder: Utf8PathBuf,
    ssh: Ssh,
}

struct Ssh {
    process: Running,
    /// Holds what it writes to standard error.
    log: Utf8PathBuf,
}

impl Ssh {
    fn wait_for_end(&self, limit: Duration) {
        let started = Instant::now();
        while !self.process.has_ended() && started.elapsed() < limit {
            std::thread::sleep(TICK);
        }
    }

    fn failure(&self, message: String) -> Error {
        self.wait_for_end(Duration::from_secs(1));
        let failure = || Error::unavailable(message).output(fs::read(&self.log).unwrap_or_default());
        interrupt::check().err().unwrap_or_else(failure)
    }
}

impl Drop for Ssh {
    fn drop(&mut self) {
        self.wait_for_end(FAREWELL);
    }
}

impl Connection {
    pub(super) fn open(store: &Store, name: &str, target: &str, agent: &Utf8Path, runtime: &Runtime) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair().context(|| "cannot make a socket".into())?;
        let log = store.scratch("ssh")?.join("stderr");
        let mut command = Command::new("ssh");
        command.args(["-T", "--", name, &format!("sh -c {}", quote(SCRIPT))]);
        command.stdin(OwnedFd::from(theirs.try_clone().context(|| "cannot make a socket".into())?));
        command.stdout(OwnedFd::from(theirs)).stderr(File::create(&log).at("create", &log)?);
        // It stays in our process group, so that it can ask for a passphrase.
        let child = crate::os::process::spawn(&mut command).context(|| "cannot start ssh".into())?;
        drop(command);
        let ssh = Ssh { process: Running::adopt(child), log };
        // Declared after `ssh`, so that an early return closes it first and ssh ends by itself.
        let mut socket = ours;

        let unreachable =
            |_| ssh.failure(format!("cannot log in to {name}")).help(format!("`ssh {} true` must work", quote(name)));
        let mut prompt = read_prompt(&mut socket).map_err(unreachable)?;
        let dropped = |_| ssh.failure(format!("the connection to {name} dropped"));
        for (file, bytes) in first_files(agent, runtime)? {
            socket.write_all(&[format!("{} {file}\n", bytes.len()).as_bytes(), &bytes].concat()).map_err(dropped)?;
            prompt = read_prompt(&mut socket).map_err(dropped)?;
        }
        let (machine, folder) = prompt.split_once(' ').unwrap_or_default();
        let wrong = |_| {
            ssh.failure(format!("programs for {target} do not start on {name}, whose machine is {machine}"))
                .help("name the board's own target; its home folder must also allow programs to run")
        };
        socket.write_all(b"\n").and_then(|()| Message::read(&mut socket)).map_err(wrong)?;
        Ok(Connection { link: Link::new(socket)?, name: name.to_owned(), folder: folder.into(), ssh })
    }

    /// Asks for the copies of `shares` to be at the same paths, and says whether the board allows that.
    pub(super) fn show(&self, shares: &[Utf8PathBuf]) -> Result<bool> {
        let talk = self.link.about_machine();
        talk.send(&Message::Setup(Setup { shares: shares.iter().map(Into::into).collect(), ..Setup::default() }));
        loop {
            interrupt::check()?;
            if let Some(answer) = talk.next(true).map_err(|broken| self.lost(broken))? {
                return Ok(answer == Message::Ready);
            }
        }
    }

    /// Where the copies really are.
    pub(super) fn copies(&self) -> Utf8PathBuf {
        self.folder.join(wire::COPIES)
    }

    /// Nothing tells a test that brought a board down from a cable that was pulled, so this ends the cell.
    pub(super) fn lost(&self, broken: Broken) -> Error {
        if broken == Broken::Hung {
            self.ssh.process.signal(rustix::process::Signal::TERM);
        }
        let how = if broken == Broken::Hung { "stopped answering" } else { "dropped" };
        self.ssh.failure(format!("the connection to {} {how}", self.name))
    }
}

/// The agent and what it needs to start, each with its name on the board.
fn first_files(agent: &Utf8Path, runtime: &Runtime) -> Result<Vec<(String, Vec<u8>)>> {
    let read = |path: &Utf8Path| fs::read(path).at("read", path);
    let program = read(agent)?;
    let mut files = Vec::new();
    if let Some(loader) = &runtime.loader {
        files.push(("loader".to_owned(), read(&runtime.locate(loader))?));
    }
    for library in goblin::elf::Elf::parse(&program).at("read", agent)?.libraries {
        files.push((library.to_owned(), read(&runtime.libraries().join(library))?));
    }
    files.push(("agent".to_owned(), program));
    Ok(files)
}

/// Reads up to the end of the next prompt, and gives the rest of its line.
fn read_prompt(socket: &mut UnixStream) -> std::io::Result<String> {
    let (mut line, mut byte) = (Vec::new(), [0]);
    socket.set_read_timeout(Some(TICK))?;
    loop {
        match socket.read_exact(&mut byte) {
            Err(error) if error.kind() == ErrorKind::WouldBlock && interrupt::check().is_ok() => {}
            Err(error) => return Err(error),
            Ok(()) if byte != *b"\n" => line.extend(byte),
            Ok(()) => {
                if let Some(rest) = String::from_utf8_lossy(&std::mem::take(&mut line)).strip_prefix(PROMPT) {
                    return socket.set_read_timeout(None).map(|()| rest.to_owned());
                }
            }
        }
    }
}
