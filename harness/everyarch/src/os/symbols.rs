//! Names the function, the file and the line of an instruction in an ELF file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use addr2line::Loader;

use super::elf::{self, Functions};
use super::threads::lock;
use crate::model::Frame;

/// Keeps each file open once it has been asked about.
#[derive(Default)]
pub(crate) struct Symbols(Mutex<HashMap<PathBuf, Tables>>);

/// What a file says of its code, as far as it can be read.
struct Tables {
    lines: Option<Loader>,
    functions: Option<Functions>,
}

impl Symbols {
    /// The function at `offset` in the file, after those that are inlined there. None if it is no ELF file.
    pub(crate) fn frames(&self, path: &Path, offset: u64) -> Option<Vec<Frame>> {
        let address = elf::address_of(path, offset)?;
        let in_object = Frame { object: path.file_name().map(|name| name.display().to_string()), ..Frame::default() };
        let (mut tables, mut frames) = (lock(&self.0), Vec::new());
        let read = || Tables { lines: Loader::new(path).ok(), functions: Functions::read(path) };
        let Tables { lines, functions } = tables.entry(path.to_owned()).or_insert_with(read);
        if let Some(mut found) = lines.as_ref().and_then(|lines| lines.find_frames(address).ok()) {
            while let Ok(Some(frame)) = found.next() {
                let function = frame.function.and_then(|name| Some(elf::demangle(&name.raw_name().ok()?)));
                let (file, line) =
                    frame.location.map_or((None, None), |place| (place.file.map(String::from), place.line));
                frames.push(Frame { function, file, line, ..in_object.clone() });
            }
        }
        if frames.is_empty() {
            frames.push(in_object);
        }
        // The symbol has the whole path of a function, which the tables of lines alone do not.
        let outermost = frames.last_mut().expect("there is one");
        outermost.function =
            functions.as_ref().and_then(|functions| functions.at(address)).or(outermost.function.take());
        outermost.address = outermost.line.is_none().then_some(address);
        Some(frames)
    }
}
