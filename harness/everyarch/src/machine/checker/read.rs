//! Turns the plugin's records on one test into findings with functions, files and lines.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

use super::record::{Event, Place, Record};
use super::{Plugin, beside};
use crate::model::error::{Context, Error, Result};
use crate::model::text::fits;
use crate::model::{Check, Finding, Frame, Observation};
use crate::os::symbols::Symbols;

/// How many findings of one test are kept: the most frequent.
const MOST_FINDINGS: usize = 20;
/// How many of a failed test's old values are shown, and among how many of the last they are chosen.
const MOST_SUSPECTS: usize = 3;
const MOST_CANDIDATES: usize = 64;

/// The checker of an open cell.
pub(crate) struct Checker {
    pub(in crate::machine) plugin: Plugin,
    /// Patterns of the functions, files and libraries whose findings do not count.
    pub(in crate::machine) ignored: Vec<String>,
    /// Holds the system's libraries.
    pub(in crate::machine) system: Utf8PathBuf,
    pub(in crate::machine) symbols: Symbols,
}

impl Checker {
    /// What was seen of the processes with this `ticket`, which have ended. `has_failed` says how, and `has_started`
    /// whether any was a program of the target. Their files are gone afterwards.
    pub(crate) fn observe(&self, ticket: &Path, has_started: bool, has_failed: bool) -> Result<Observation> {
        let records = take_records(ticket)?;
        let of = |event| records.iter().filter(move |record| record.event == event);
        if has_started && of(Event::Started).next().is_none() {
            return Err(Error::unavailable(format!("QEMU did not load the {} checker", self.plugin.check))
                .help("a QEMU of your own must be version 9.2 or later, with plugins"));
        }
        let lends = self.plugin.check == Check::MemoryOrder;
        Ok(Observation {
            faults: self.most_frequent(of(Event::Fault)),
            warnings: self.most_frequent(of(Event::Warning)),
            suspects: if has_failed { self.likeliest(of(Event::OldValue)) } else { Vec::new() },
            old_values: lends.then(|| of(Event::OldValue).map(|record| record.count).sum()),
            sharings: of(Event::Shares).map(|record| record.count).sum(),
        })
    }

    /// The faults of the programs that no test could be found for.
    pub(crate) fn strays(&self) -> Result<Vec<Finding>> {
        Ok(self.observe(self.plugin.strays.as_ref(), false, false)?.faults)
    }

    fn most_frequent<'r>(&self, records: impl Iterator<Item = &'r Record>) -> Vec<Finding> {
        let mut findings = joined(summed(records).iter().map(|record| self.finding(record)));
        findings.retain(|finding| !self.is_ignored(finding));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.count));
        findings.truncate(MOST_FINDINGS);
        findings
    }

    /// Those that came last before the failure, and not within the system's libraries, which bear old values well.
    fn likeliest<'r>(&self, records: impl Iterator<Item = &'r Record>) -> Vec<Finding> {
        let is_systems =
            |place: &Option<Place>| matches!(place, Some(Place::File { path, .. }) if path.starts_with(&self.system));
        let mut records = summed(records);
        let is_within_system = |record: &Record| is_systems(&record.access) && is_systems(&record.store);
        if !records.iter().all(is_within_system) {
            records.retain(|record| !is_within_system(record));
        }
        records.sort_by_key(|record| std::cmp::Reverse(record.time));
        let mut findings = joined(records.iter().take(MOST_CANDIDATES).map(|record| self.finding(record)));
        let is_rusts = |frame: &Frame| frame.file.as_ref().is_some_and(|file| file.contains("/library/"));
        findings.sort_by_key(|finding| finding.access.iter().chain(&finding.store).all(is_rusts));
        findings.truncate(MOST_SUSPECTS);
        findings
    }

    fn finding(&self, record: &Record) -> Finding {
        Finding {
            check: record.check,
            text: record.text.clone(),
            count: record.count,
            access: self.frames(record.access.as_ref(), record.access_link.as_ref()),
            store: self.frames(record.store.as_ref(), record.store_link.as_ref()),
            help: record.help.clone(),
            schedule: (record.event == Event::OldValue).then_some(self.plugin.schedule),
        }
    }

    /// The functions that an instruction is in. `link` leads on to a caller, which is all there is to tell of generated
    /// code, and all that a user can mend of a `memcpy`.
    fn frames(&self, place: Option<&Place>, link: Option<&Place>) -> Vec<Frame> {
        let (mut frames, needs_caller) = match place {
            None => return Vec::new(),
            Some(Place::File { path, offset }) if let Some(frames) = self.symbols.frames(path, *offset) => {
                let is_plumbing = |frame: &Frame| frame.name().starts_with("core::") || frame.name().contains("mem");
                let needs_caller = path.starts_with(&self.system) || frames.last().is_some_and(is_plumbing);
                (frames, needs_caller)
            }
            Some(_) => (vec![Frame::default()], true),
        };
        if let Some(Place::File { path, offset }) = link.filter(|_| needs_caller) {
            // A return address is just past the call. One within the function itself is from a call that it made.
            let callers = self.symbols.frames(path, offset.saturating_sub(1)).unwrap_or_default();
            if callers.last().map(Frame::name) != frames.last().map(Frame::name) {
                frames.extend(callers);
            }
        }
        frames
    }

    fn is_ignored(&self, finding: &Finding) -> bool {
        let frames = finding.access.iter().chain(&finding.store);
        let mut names =
            frames.flat_map(|frame| [Some(frame.name()), frame.file.as_deref(), frame.object.as_deref()]).flatten();
        names.any(|name| self.ignored.iter().any(|pattern| fits(pattern, name)))
    }
}

fn take_records(ticket: &Path) -> Result<Vec<Record>> {
    let report: PathBuf = beside(ticket, "report");
    let text = match std::fs::read_to_string(&report) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.at("read", &report)?,
    };
    for file in [&report, &beside(ticket, "state")] {
        let _ = std::fs::remove_file(file);
    }
    let damaged = || Error::unavailable("the checker's report is cut short").help("the cache's disk may be full");
    text.lines().map(|line| Record::parse(line).ok_or_else(damaged)).collect()
}

/// One record for each thing that happened, whatever the thread, with the whole count and the last time.
fn summed<'r>(records: impl Iterator<Item = &'r Record>) -> Vec<Record> {
    let (mut places, mut sums) = (std::collections::HashMap::new(), Vec::<Record>::new());
    for record in records {
        let key = (&record.access, &record.access_link, &record.store, &record.store_link);
        let sum = *places.entry(key).or_insert_with(|| {
            sums.push(Record { count: 0, ..record.clone() });
            sums.len() - 1
        });
        sums[sum].count += record.count;
        sums[sum].time = sums[sum].time.max(record.time);
    }
    sums
}

/// `findings` in their order, with those of the same lines as one.
fn joined(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let (mut places, mut all) = (BTreeMap::new(), Vec::<Finding>::new());
    for finding in findings {
        let lines =
            |frames: &[Frame]| Vec::from_iter(frames.iter().map(|frame| Frame { address: None, ..frame.clone() }));
        let place = *places.entry((lines(&finding.access), lines(&finding.store))).or_insert(all.len());
        match all.get_mut(place) {
            Some(known) => known.count += finding.count,
            None => all.push(finding),
        }
    }
    all
}
