//! A file where the program runs, made and read by its own system calls.

use everyarch_libc::Failure;

use crate::{Callee, Verdict};

/// More than any check puts in one.
const LARGEST: usize = 64 << 10;

/// A path for one file, which is removed afterwards.
pub(crate) struct Scratch<'a> {
    /// Any function of the program.
    beside: Callee<'a>,
    /// Its address there.
    pub(crate) path: u64,
    room: u64,
}

impl<'a> Scratch<'a> {
    pub(crate) fn new(beside: Callee<'a>) -> Self {
        let path = beside.trial.string(format!("/tmp/everyarch-libc-{}-{:x}", std::process::id(), fastrand::u64(..)));
        Scratch { beside, path, room: beside.trial.allocate(LARGEST, 1) }
    }

    /// The result of one of `kernel.c`'s functions.
    pub(crate) fn kernel<const N: usize>(&self, name: &'static str, arguments: [u64; N]) -> Result<i64, Failure> {
        self.beside.beside(name)?.call(arguments).result()
    }

    /// Gives a descriptor. Opening it to write empties it.
    pub(crate) fn open(&self, to_write: bool) -> Result<u64, Failure> {
        let file = self.kernel("kernel_open", [self.path, to_write.into()])?;
        ensure!(file >= 0, "cannot open a file in /tmp: error {}", -file);
        Ok(file as u64)
    }

    /// Gives it `contents`, or with none, removes it.
    pub(crate) fn set(&self, contents: Option<&[u8]>) -> Verdict {
        let Some(contents) = contents else { return self.kernel("kernel_remove", [self.path]).map(drop) };
        self.beside.trial.subject.write(self.room, contents);
        let (file, length) = (self.open(true)?, contents.len() as u64);
        same!(self.kernel("kernel_write", [file, self.room, length])?, length as i64, "writing a file in /tmp");
        self.kernel("kernel_close", [file]).map(drop)
    }

    pub(crate) fn contents(&self) -> Result<Vec<u8>, Failure> {
        let file = self.open(false)?;
        let length = self.kernel("kernel_read", [file, self.room, LARGEST as u64])?;
        self.kernel("kernel_close", [file])?;
        self.beside.trial.subject.read(self.room, length.max(0) as usize)
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let _ = self.set(None);
    }
}
