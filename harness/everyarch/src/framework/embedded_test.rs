//! The harness of the crate `embedded-test`. Its list is in the ELF file, and each test has a start of its own.

use std::collections::HashMap;
use std::time::Duration;

use goblin::elf::{Elf, Sym};
use serde::Deserialize;

use super::{Ask, Batch, Habits, Protocol, Reader, Report, Suite};
use crate::machine::WITHOUT_NAME;
use crate::model::error::{Context, Error, Result};
use crate::model::{Exit, Ignored, Listing, Outcome, Place, Selection, TestId, Verdict};
use crate::os::launch::Launch;

const SECTION: &str = ".embedded_test";
const VERSION_SYMBOL: &str = "EMBEDDED_TEST_VERSION";
const VERSION: u64 = 1;
/// How it ends after a panic, and after a test has returned an error.
const ABORTED: i32 = 134;

/// A program whose `main` is that crate's.
pub(crate) struct EmbeddedTest(pub(crate) Launch);

/// What the name of a test's symbol says.
#[derive(Deserialize)]
struct Attributes {
    name: String,
    ignored: bool,
    should_panic: bool,
    /// In seconds.
    timeout: Option<u64>,
}

struct Entry {
    attributes: Attributes,
    address: u64,
}

struct Image<'a> {
    elf: Elf<'a>,
    bytes: &'a [u8],
}

impl Image<'_> {
    /// The bytes of the section numbered `section`, from `address` on.
    fn from(&self, section: usize, address: u64) -> Option<&[u8]> {
        let header = self.elf.section_headers.get(section)?;
        self.bytes.get(header.file_range()?)?.get(usize::try_from(address.checked_sub(header.sh_addr)?).ok()?..)
    }

    /// The pointer-sized number at `index` in the data of `symbol`.
    fn word(&self, symbol: &Sym, index: usize) -> Option<u64> {
        let size = if self.elf.is_64 { 8 } else { 4 };
        let bytes = self.from(symbol.st_shndx, symbol.st_value)?.get(index * size..(index + 1) * size)?;
        let add = |sum: u64, byte: &u8| sum << 8 | u64::from(*byte);
        Some(if self.elf.little_endian { bytes.iter().rev().fold(0, add) } else { bytes.iter().fold(0, add) })
    }

    /// A test's symbol holds the address of its entry, and then its module's path as a pointer and a length.
    fn test(&self, symbol: &Sym, json: &str) -> Option<(String, Entry)> {
        let attributes: Attributes = serde_json::from_str(json).ok()?;
        let (path, length) = (self.word(symbol, 1)?, usize::try_from(self.word(symbol, 2)?).ok()?);
        let mut sections = self.elf.section_headers.iter();
        let section = sections.position(|header| header.is_alloc() && header.vm_range().contains(&(path as usize)))?;
        let path = std::str::from_utf8(self.from(section, path)?.get(..length)?).ok()?;
        // libtest's names, too, leave out the crate's.
        let name = path.split("::").skip(1).chain([&*attributes.name]).collect::<Vec<_>>().join("::");
        Some((name, Entry { attributes, address: self.word(symbol, 0)? }))
    }

    fn tests(&self) -> Result<Vec<(String, Entry)>, String> {
        let name_of = |symbol: &Sym| self.elf.strtab.get_at(symbol.st_name).unwrap_or_default();
        let version = self.elf.syms.iter().find(|symbol| name_of(symbol) == VERSION_SYMBOL);
        match version.and_then(|symbol| self.word(&symbol, 0)) {
            Some(VERSION) => {}
            Some(other) => return Err(format!("its list has version {other}, and everyarch reads {VERSION}")),
            None => return Err("it is no suite of embedded-test 0.7 or later, or it is stripped".into()),
        }
        let is_listed = |symbol: &Sym| {
            let section = self.elf.section_headers.get(symbol.st_shndx);
            section.and_then(|header| self.elf.shdr_strtab.get_at(header.sh_name)) == Some(SECTION)
        };
        let symbols = self.elf.syms.iter().filter(|symbol| is_listed(symbol) && name_of(symbol).starts_with('{'));
        symbols
            .map(|symbol| self.test(&symbol, name_of(&symbol)).ok_or(format!("{} is not a test", name_of(&symbol))))
            .collect()
    }
}

impl Protocol for EmbeddedTest {
    fn program(&self) -> Option<&Launch> {
        Some(&self.0)
    }

    fn list<'a>(&'a self, selection: &'a Selection, _: &dyn Ask) -> Result<Box<dyn Suite + 'a>> {
        let path = &self.0.program;
        let bytes = std::fs::read(path).at("read", path)?;
        let mut tests = Image { elf: Elf::parse(&bytes).at("read", path)?, bytes: &bytes }
            .tests()
            .map_err(|cause| Error::unavailable(format!("cannot list the tests of {}: {cause}", path.display())))?;
        tests.retain(|(_, entry)| entry.attributes.ignored || selection.ignored() != Ignored::Only);
        tests.sort_by(|(a, _), (b, _)| a.cmp(b));
        let ids = TestId::each(tests.iter().map(|(name, _)| name));
        let entries = ids.iter().cloned().zip(tests.into_iter().map(|(_, entry)| entry)).collect();
        Ok(Box::new(Listed { launch: &self.0, selection, ids, entries }))
    }
}

struct Listed<'a> {
    launch: &'a Launch,
    selection: &'a Selection,
    ids: Vec<TestId>,
    entries: HashMap<TestId, Entry>,
}

impl Suite for Listed<'_> {
    fn listing(&self) -> Listing {
        self.selection.divide(&self.ids)
    }

    fn habits(&self) -> Habits {
        Habits::default()
    }

    fn settled(&self, test: &TestId) -> Option<(Verdict, Place)> {
        let is_ignored = self.entries[test].attributes.ignored && self.selection.ignored() == Ignored::Skipped;
        is_ignored.then(|| (Verdict::ignored("ignored"), Place::Cell))
    }

    fn timeout(&self, test: &TestId) -> Option<Duration> {
        self.entries[test].attributes.timeout.map(Duration::from_secs)
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let (test, entry) = (&batch.tests[0], &self.entries[&batch.tests[0]]);
        let mut launch = self.launch.clone().with_args(["run_addr".to_owned(), entry.address.to_string()]);
        launch.set(WITHOUT_NAME, "1");
        (launch, Box::new(ByStatus { test, should_panic: entry.attributes.should_panic }))
    }
}

struct ByStatus<'a> {
    test: &'a TestId,
    should_panic: bool,
}

impl Reader for ByStatus<'_> {
    fn finish(self: Box<Self>, exit: Option<&Exit>, output: String) -> Result<Report> {
        let verdict = match (exit, self.should_panic) {
            (Some(Exit::Code(0)), false) | (Some(Exit::Code(ABORTED)), true) => Some(Verdict::of(Outcome::Pass)),
            (Some(Exit::Code(0)), true) => Some(Verdict::because(Outcome::Fail, "it did not panic, and should have")),
            (Some(Exit::Code(ABORTED)), false) => {
                Some(Verdict::because(Outcome::Fail, "it panicked, or returned an error"))
            }
            _ => None,
        };
        let verdicts = Vec::from_iter(verdict.map(|verdict| (self.test.clone(), verdict)));
        Ok(Report { fits_verdicts: !verdicts.is_empty(), verdicts, output })
    }
}
