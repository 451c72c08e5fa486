//! The tools that imported bundles have fixed, and the note that an export keeps of those it is to hold.
//!
//! Most entries hold their own path, so they cannot travel. A pin names the packages that one is made of. A *portable*
//! entry holds no path, and travels as an archive.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::File;
use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use sha2::Digest;

use super::{Staging, Store, archive, manifest};
use crate::model::digest;
use crate::model::error::{Context, Error, Result};
use crate::os::files;
use crate::os::threads::lock;

/// A file's SHA-256 in hexadecimal, which is also its name in a bundle and among the pins.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Sha256(String);

impl TryFrom<String> for Sha256 {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        let is_sum = text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if is_sum { Ok(Sha256(text)) } else { Err(format!("{text:?} is no checksum")) }
    }
}

impl std::fmt::Display for Sha256 {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}

impl Sha256 {
    /// Copies `from` to `to`, and gives the sum of what passed.
    pub(super) fn copy(mut from: impl Read, mut to: impl io::Write) -> io::Result<Self> {
        let (mut sum, mut buffer) = (sha2::Sha256::new(), vec![0; 1 << 16]);
        while let count @ 1.. = from.read(&mut buffer)? {
            sum.update(&buffer[..count]);
            to.write_all(&buffer[..count])?;
        }
        let mut text = String::new();
        for byte in sum.finalize() {
            let _ = write!(text, "{byte:02x}");
        }
        Ok(Sha256(text))
    }

    pub(super) fn of_file(path: &Utf8Path) -> Result<Self> {
        File::open(path).and_then(|file| Sha256::copy(file, io::sink())).at("read", path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct PinnedPackage {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) sha256: Sha256,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Pins {
    pub(super) packages: BTreeMap<String, Vec<PinnedPackage>>,
    /// The archive of each portable entry.
    pub(super) entries: BTreeMap<String, Sha256>,
}

impl Pins {
    /// Each file that they name, with what it holds.
    pub(super) fn files(&self) -> BTreeMap<&Sha256, &str> {
        let packages = self.packages.values().flatten().map(|package| (&package.sha256, package.name.as_str()));
        packages.chain(self.entries.iter().map(|(name, sum)| (sum, name.as_str()))).collect()
    }
}

/// What an export has come across so far.
#[derive(Default)]
pub(super) struct Gathered {
    pub(super) pins: Pins,
    pub(super) files: BTreeMap<Sha256, Utf8PathBuf>,
    /// The portable entries that are yet to be archived.
    pub(super) entries: BTreeMap<String, Utf8PathBuf>,
}

/// An entry that can travel.
pub(super) struct Portable<'a, I> {
    pub(super) group: &'a str,
    pub(super) name: &'a str,
    /// All that decides whether it is of use. It holds no path.
    pub(super) identity: I,
}

impl<I: Serialize> Portable<'_, I> {
    fn pin(&self) -> String {
        format!("{}-{}", self.name, digest(&self.identity))
    }
}

impl Store {
    pub(super) fn pins_folder(&self) -> Utf8PathBuf {
        self.root.join("pins")
    }

    pub(super) fn pins_file(&self) -> Utf8PathBuf {
        self.pins_folder().join("pins.json")
    }

    pub(super) fn read_pins(&self) -> Result<Pins> {
        let path = self.pins_file();
        let read = if path.exists() { files::read_json(path) } else { Ok(Pins::default()) };
        read.map_err(|error| error.help("`everyarch clean` empties a damaged cache"))
    }

    pub(super) fn pins(&self) -> Result<&Pins> {
        self.pins.get_or_init(|| self.read_pins()).as_ref().map_err(Error::clone)
    }

    /// The path of an imported file, once it is seen to be whole.
    pub(super) fn pinned_file(&self, sum: &Sha256) -> Result<Utf8PathBuf> {
        let path = self.pins_folder().join(&sum.0);
        if Sha256::of_file(&path).ok().as_ref() != Some(sum) {
            crate::os::interrupt::check()?;
            return Err(Error::unavailable(format!("{path} is missing or damaged")).help("import its bundle again"));
        }
        Ok(path)
    }

    pub(crate) fn is_exporting(&self) -> bool {
        self.gathered.is_some()
    }

    pub(super) fn note_file(&self, sum: &Sha256, path: &Utf8Path) {
        if let Some(gathered) = &self.gathered {
            lock(gathered).files.insert(sum.clone(), path.to_owned());
        }
    }

    pub(super) fn note_packages(&self, pin: &str, packages: Vec<PinnedPackage>) {
        if let Some(gathered) = &self.gathered {
            lock(gathered).pins.packages.insert(pin.to_owned(), packages);
        }
    }

    /// As [`Store::entry`], unless a bundle has brought it. `more` is the rest of its key when it is made here.
    pub(super) fn portable_entry(
        &self,
        wanted: &Portable<'_, impl Serialize>,
        more: impl Serialize,
        make: impl FnOnce(&Staging) -> Result<()>,
    ) -> Result<Utf8PathBuf> {
        let place = |key| self.place_among(&self.root.join("entries"), wanted.group, wanted.name, key);
        let entry = match self.pins()?.entries.get(&wanted.pin()) {
            Some(sum) => self.entry_at(place(digest(sum)), |staging| {
                let path = self.pinned_file(sum)?;
                let tar = flate2::read::GzDecoder::new(File::open(&path).at("read", &path)?);
                archive::unpack(tar, &staging.dir).map(drop).at("unpack", &path)
            }),
            None => self.entry_at(place(digest((&wanted.identity, more))), make),
        }?;
        if let Some(gathered) = &self.gathered {
            lock(gathered).entries.insert(wanted.pin(), entry.clone());
        }
        Ok(entry)
    }
}

/// Writes the files of a portable `entry` as the archive `path`.
pub(super) fn archive_entry(entry: &Utf8Path, path: &Utf8Path) -> io::Result<()> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(File::create(path)?, flate2::Compression::fast()));
    tar.follow_symlinks(false);
    tar.mode(tar::HeaderMode::Deterministic);
    for found in walkdir::WalkDir::new(entry).min_depth(1).sort_by_file_name() {
        let found = found?;
        if found.path() != manifest::path(entry) {
            tar.append_path_with_name(found.path(), found.path().strip_prefix(entry).map_err(io::Error::other)?)?;
        }
    }
    tar.into_inner()?.finish().map(drop)
}
