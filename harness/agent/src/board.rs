//! Serves the host over standard input and output, on a real machine that ssh has logged in to.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::process::{Host, Processes};
use crate::wire::{self, Message, Piece};
use crate::{sys, view};

/// The current folder is the run's own, which whoever started the agent removes afterwards.
pub(crate) fn run() -> io::Result<()> {
    let host = Host::new(io::stdout().as_fd().try_clone_to_owned()?.into());
    let mut input = BufReader::with_capacity(1 << 16, io::stdin());
    // Dropping these ends them, so nothing outlives a connection.
    let mut processes = Processes::new(host.clone());
    sys::match_personality();
    host.send(0, &Message::Ready);
    loop {
        match Message::read(&mut input) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
            Ok((_, Message::Setup(setup))) => {
                let entered = view::enter(&std::env::current_dir()?, &setup.shares)?;
                host.send(0, &if entered { Message::Ready } else { Message::Failed("no namespace".into()) });
            }
            Ok((_, Message::Copy(piece))) => {
                store(&piece).map_err(|error| io::Error::other(format!("cannot write {:?}: {error}", piece.path)))?
            }
            Ok((number, other)) => processes.receive(number, other),
        }
    }
}

fn store(piece: &Piece) -> io::Result<()> {
    let path = Path::new(&piece.path);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match piece.mode {
        wire::FOLDER => fs::create_dir_all(path),
        wire::GONE => fs::remove_file(path).or_else(|error| if path.is_file() { Err(error) } else { Ok(()) }),
        wire::LINK => std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(&piece.bytes), path),
        mode => File::options().create(true).append(true).mode(mode as u32 | 0o600).open(path)?.write_all(&piece.bytes),
    }
}
