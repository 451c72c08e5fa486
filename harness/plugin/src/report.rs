//! Appends records to the report, and counts what repeats.
//!
//! QEMU can be killed at any moment, so the first occurrence of anything is written at once. Repeats are written
//! whenever their number has doubled, and when the process ends.

use std::any::Any;
use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use crate::check::Check;
use crate::options::Options;
use crate::os::{self, ThreadName};
use crate::record::{Event, Record};

static PATH: OnceLock<PathBuf> = OnceLock::new();
static TALLIES: Mutex<BTreeMap<Key, Tally>> = Mutex::new(BTreeMap::new());

/// Occurrences with the same key are repeats of one another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) check: Check,
    /// Numbers by which the checker tells its findings apart.
    pub(crate) identity: [u64; 3],
    pub(crate) thread: ThreadName,
}

struct Tally {
    /// Its count is of the occurrences that are not yet written.
    record: Record,
    total: u64,
}

impl Tally {
    fn write(&mut self) {
        if let Err(error) = append(&self.record) {
            // A finding that is lost must not leave the test green.
            eprintln!("everyarch-plugin: cannot write the report: {error}\n{}", self.record);
            std::process::abort();
        }
        self.record.count = 0;
    }
}

/// Says that this program is being checked.
pub(crate) fn start(options: &Options) -> io::Result<()> {
    PATH.get_or_init(|| options.report.clone());
    for &check in &options.checks {
        append(&Record { pid: std::process::id(), time: os::monotonic_time(), ..Record::new(Event::Started, check) })?;
    }
    Ok(())
}

/// Counts an occurrence. `describe` is called for the first only, and need not fill in the process, thread or time.
pub(crate) fn count(key: Key, describe: impl FnOnce() -> Record) {
    let mut tallies = os::lock(&TALLIES);
    let tally = tallies.entry(key).or_insert_with(|| Tally {
        record: Record { pid: std::process::id(), thread: key.thread.text(), count: 0, ..describe() },
        total: 0,
    });
    tally.total += 1;
    tally.record.count += 1;
    tally.record.time = os::monotonic_time();
    if tally.total.is_power_of_two() {
        tally.write();
    }
}

/// Writes the counts that are still owed.
pub(crate) fn flush() {
    for tally in os::lock(&TALLIES).values_mut().filter(|tally| tally.record.count > 0) {
        tally.write();
    }
}

/// Drops the parent's counts in a new process.
pub(crate) fn forget() {
    os::lock(&TALLIES).clear();
}

pub(crate) fn lock_for_fork() -> Box<dyn Any> {
    Box::new(os::lock(&TALLIES))
}

fn append(record: &Record) -> io::Result<()> {
    // The guest shares our descriptors and may close any, so none is kept. One write keeps the line whole.
    let path = PATH.get().ok_or(io::ErrorKind::NotFound)?;
    OpenOptions::new().append(true).create(true).open(path)?.write_all(format!("{record}\n").as_bytes())
}
