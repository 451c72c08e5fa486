//! Copies folders and programs to a board.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use camino::Utf8PathBuf;

use super::choice::Wanted;
use super::connection::Connection;
use super::paths::Paths;
use crate::machine::link::Broken;
use crate::machine::wire::{self, Message, Piece};
use crate::model::digest;
use crate::model::error::{Context, Result};
use crate::os::console::{self, Meter};
use crate::os::elf::{kind_of, loader_of};
use crate::os::files;
use crate::os::interrupt;
use crate::os::process;
use crate::os::threads::lock;
use crate::store::{Kit, Runtime, Store};

const PIECE: u64 = 1 << 18;

pub(super) struct Copier {
    pub(super) paths: Paths,
    patchelf: Utf8PathBuf,
    runtime: Runtime,
    /// The machine that the target's programs are for.
    kind: Option<String>,
    /// Holds side files, and copies of programs that lie in no share.
    pub(super) spare: Utf8PathBuf,
    /// Large libraries that few programs use, by name. Each is sent with the first file that needs it.
    held_back: Mutex<HashMap<String, PathBuf>>,
    /// The paths of all those libraries, sent or not.
    large: HashSet<PathBuf>,
    /// Each path that was sent, as it was then.
    sent: Mutex<HashMap<PathBuf, Option<files::Stamp>>>,
}

impl Copier {
    pub(super) fn new(store: &Store, kit: &Kit, runtime: &Runtime, paths: Paths, spare: Utf8PathBuf) -> Result<Self> {
        let (patchelf, kind) = (super::patchelf(store)?, kind_of(&kit.agent));
        let mut held_back = HashMap::<_, PathBuf>::new();
        for folder in [&runtime.libraries(), &kit.std_libraries] {
            for file in files::list(&folder.canonicalize_utf8().at("read", folder)?) {
                let name = file.file_name().unwrap_or_default().to_owned();
                if *folder == kit.std_libraries || name.contains("san.so.") || name.starts_with("libstdc++.so.6.") {
                    held_back.insert(name, file.into());
                }
            }
        }
        let large = held_back.values().cloned().collect();
        let (runtime, held_back) = (runtime.clone(), Mutex::new(held_back));
        Ok(Copier { paths, patchelf, runtime, kind, spare, held_back, large, sent: Mutex::default() })
    }

    /// Sends whatever is `wanted` and has not been sent as it is now.
    pub(super) fn update(&self, to: &Connection, wanted: &Wanted) -> Result<()> {
        let mut sent = lock(&self.sent);
        let is_first = sent.is_empty();
        let mut due = Vec::new();
        for path in wanted.paths()?.into_iter().filter(|path| !self.large.contains(path)) {
            let Ok(found) = path.symlink_metadata() else { continue };
            // A folder's own stamp changes with each file that is made in it.
            let stamp = files::stamp(&path).filter(|_| !path.is_dir());
            if sent.get(&path) != Some(&stamp) {
                due.push((path, found, stamp));
            }
        }
        let bytes = due.iter().filter(|(_, found, _)| found.is_file()).map(|(_, found, _)| found.len()).sum();
        if is_first {
            console::status("Copying", format_args!("{} to {}", indicatif::HumanBytes(bytes), to.name));
        }
        let bar = is_first.then(|| console::bar("Copying", &to.name, Meter::Bytes(bytes)));
        for (path, found, stamp) in due {
            let there = PathBuf::from(self.paths.translate(&path));
            if found.is_dir() {
                send(to, &there, wire::FOLDER, Vec::new())?;
            } else if found.is_symlink() {
                let target = self.paths.translate(fs::read_link(&path).at("read", &path)?);
                send(to, &there, wire::GONE, Vec::new())?;
                send(to, &there, wire::LINK, target.into_vec())?;
            } else if found.is_file() {
                match self.file(to, &path, &there) {
                    // A build that is at work has taken it away, or is still writing it. The next update tries again.
                    Err(_) if !is_first && files::stamp(&path) != stamp => continue,
                    copied => copied?,
                }
                bar.iter().for_each(|bar| bar.inc(found.len()));
            }
            sent.insert(path, stamp);
        }
        Ok(())
    }

    /// The path of a program on the board, where it is copied now unless it is there as it is here.
    pub(super) fn program(&self, to: &Connection, program: &Path) -> Result<PathBuf> {
        let real = fs::canonicalize(program).at("read", program)?;
        let shared = self.paths.shares.iter().any(|share| real.starts_with(share));
        let spare =
            || self.spare.as_std_path().join(digest(real.as_os_str())).join(real.file_name().unwrap_or_default());
        let there = PathBuf::from(self.paths.translate(if shared { real.clone() } else { spare() }));
        let (mut sent, stamp) = (lock(&self.sent), files::stamp(&real));
        if sent.get(&real) != Some(&stamp) {
            self.file(to, &real, &there)?;
            sent.insert(real, stamp);
        }
        Ok(there)
    }

    fn file(&self, to: &Connection, path: &Path, there: &Path) -> Result<()> {
        let mode = fs::metadata(path).at("read", path)?.permissions().mode() & 0o777;
        if kind_of(path) == self.kind {
            self.libraries_of(to, path)?;
        }
        let patched = self.patched(path)?;
        let mut file = File::open(patched.as_deref().unwrap_or(path)).at("read", path)?;
        send(to, there, wire::GONE, Vec::new())?;
        loop {
            let mut bytes = Vec::new();
            let count = (&mut file).take(PIECE).read_to_end(&mut bytes).at("read", path)?;
            send(to, there, mode.into(), bytes)?;
            if count < PIECE as usize {
                return Ok(());
            }
        }
    }

    /// What the board gets in place of the file at `path`, if that is a program of the target.
    pub(super) fn patched(&self, path: &Path) -> Result<Option<tempfile::TempPath>> {
        // The C library is a program too, but must stay as it is.
        let is_program = fs::metadata(path).at("read", path)?.permissions().mode() & 0o111 != 0
            && !path.starts_with(&self.runtime.prefix)
            && loader_of(path).is_some_and(|loader| Some(loader) == self.runtime.loader)
            && kind_of(path) == self.kind;
        is_program.then(|| self.for_our_loader(path)).transpose()
    }

    fn libraries_of(&self, to: &Connection, path: &Path) -> Result<()> {
        let bytes = fs::read(path).at("read", path)?;
        // A test's data may be a broken ELF file.
        for name in goblin::elf::Elf::parse(&bytes).map(|elf| elf.libraries).unwrap_or_default() {
            let Some(library) = lock(&self.held_back).remove(name) else { continue };
            self.file(to, &library, self.paths.translate(&library).as_ref())?;
        }
        Ok(())
    }

    /// A copy of `program` that names the loader and the libraries where the board has them. A variable could not do
    /// that, since the board's own programs would inherit it.
    fn for_our_loader(&self, program: &Path) -> Result<tempfile::TempPath> {
        let copy = tempfile::NamedTempFile::new().at("copy", program)?.into_temp_path();
        files::write(&copy, fs::read(program).at("read", program)?)?;
        let patch = |words: &[&std::ffi::OsStr]| process::run(Command::new(&self.patchelf).args(words).arg(&copy));
        let libraries = self.runtime.libraries();
        let loader = libraries.join(self.runtime.loader.as_ref().and_then(|own| own.file_name()).unwrap_or_default());
        let own = patch(&["--print-rpath".as_ref()])?;
        let search: Vec<_> = own.lines().filter(|list| !list.is_empty()).chain([libraries.as_str()]).collect();
        let (loader, search) = (self.paths.translate(loader), self.paths.translate(search.join(":")));
        // Unlike a RUNPATH, an RPATH also serves the libraries that the program loads.
        patch(&["--set-interpreter".as_ref(), &loader, "--force-rpath".as_ref(), "--set-rpath".as_ref(), &search])?;
        Ok(copy)
    }
}

fn send(to: &Connection, path: &Path, mode: u64, bytes: Vec<u8>) -> Result<()> {
    interrupt::check()?;
    to.link.send(0, &Message::Copy(Piece { path: path.into(), mode, bytes }));
    if to.link.is_open() { Ok(()) } else { Err(to.lost(Broken::Closed)) }
}
