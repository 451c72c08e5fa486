//! The text of a snapshot, which is one of insta's, and of the file of tool versions beside it.
//!
//! ```text
//! format 1
//! cells user/rva23 user/vlen256
//!
//! binary my-crate::lib
//! pass io::reads
//! skip simd::wide because "needs 256 bits" @ user/rva23
//! pass simd::wide @ user/vlen256
//!   lanes = 8 @ user/vlen256
//! ```
//!
//! A line holds for every cell unless it lists some after `@`. A word that is not plain is a JSON string.
//!
//! Format 2 adds a line `builds NAME...`, and below an outcome that only some of them have, `only NAME...`. The test may
//! then have another outcome in the others. A snapshot that knows only the default build is written at format 1.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::records::{Key, Record, Records};
use crate::model::{BuildSpec, Outcome, Versions};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Snapshot {
    /// By the cell's label.
    pub(crate) cells: BTreeMap<String, Records>,
}

fn word(text: &str) -> String {
    let plain = !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"');
    if plain && !["", "@", "=", "because"].contains(&text) {
        text.to_owned()
    } else {
        serde_json::Value::from(text).to_string()
    }
}

/// A word, and whether it was quoted.
fn words(line: &str) -> Option<Vec<(String, bool)>> {
    let (mut rest, mut found) = (line.trim_ascii(), Vec::new());
    while !rest.is_empty() {
        let length = if rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            found.push((strings.next()?.ok()?, true));
            strings.byte_offset()
        } else {
            let length = rest.find([' ', '\t']).unwrap_or(rest.len());
            found.push((rest[..length].to_owned(), false));
            length
        };
        rest = rest[length..].trim_ascii_start();
    }
    Some(found)
}

/// User mode first, and `vlen128` before `vlen1024`.
fn cell_order(label: &str) -> (bool, &str, usize, &str) {
    let stem = label.trim_end_matches(|c: char| c.is_ascii_digit());
    (!label.starts_with("user/"), stem, label.len(), label)
}

/// Whether `text` is a snapshot of ours, be it sound or not. A project may keep insta's own in the same folder.
pub(crate) fn is_ours(text: &str) -> bool {
    let (header, body) = split_header(text);
    let mut statements = body.iter().filter_map(|line| line.split_whitespace().next());
    header.iter().any(|line| line.contains("everyarch:") || line.trim() == "source: everyarch")
        || (statements.next(), statements.next()) == (Some("format"), Some("cells"))
}

/// The lines of insta's header, and the rest.
fn split_header(text: &str) -> (Vec<&str>, Vec<&str>) {
    let mut header: Vec<_> = text.lines().collect();
    let rules: Vec<_> = (0..header.len()).filter(|&at| header[at].trim() == "---").take(2).collect();
    let body = match rules[..] {
        [first, second] if header[..first].iter().all(|line| line.trim().is_empty()) => header.split_off(second + 1),
        _ => std::mem::take(&mut header),
    };
    (header, body)
}

impl Snapshot {
    /// The builds that were accepted.
    fn builds(&self) -> BTreeSet<&String> {
        self.cells.values().flat_map(|records| records.0.values().flatten()).flat_map(|record| &record.builds).collect()
    }

    /// The whole file. `subject` says in its header what it is a snapshot of.
    pub(crate) fn render(&self, subject: &str) -> String {
        // With a `source`, `cargo insta test --unreferenced=delete` would take the file for a stale one of its own.
        let expression = serde_json::Value::from(format!("everyarch: {subject}"));
        format!("---\nexpression: {expression}\n---\n{}", self.body())
    }

    fn body(&self) -> String {
        let mut labels: Vec<&str> = self.cells.keys().map(String::as_str).collect();
        labels.sort_by_key(|label| cell_order(label));
        // Indented lines belong to the last outcome of their cell, so the cells' second records follow all their first.
        let mut tests = BTreeMap::<_, Vec<(&str, &Record)>>::new();
        for label in &labels {
            for (test, records) in &self.cells[*label].0 {
                for (nth, record) in records.iter().enumerate() {
                    tests.entry((test, nth)).or_default().push((label, record));
                }
            }
        }
        let list = |labels: &[&str]| labels.iter().map(|label| format!(" {}", word(label))).collect::<String>();
        let builds: Vec<&str> = self.builds().into_iter().map(String::as_str).collect();
        let mut text = match builds[..] {
            [] | [BuildSpec::DEFAULT] => format!("format 1\ncells{}\n", list(&labels)),
            _ => format!("format 2\ncells{}\nbuilds{}\n", list(&labels), list(&builds)),
        };
        let mut current = None;
        for (((binary, name), _), records) in tests {
            if current.replace(binary) != Some(binary) {
                let _ = write!(text, "\nbinary {}\n", word(binary));
            }
            let outcomes = records.iter().map(|(label, record)| {
                let reason =
                    record.reason.as_ref().map_or_else(String::new, |reason| format!(" because {}", word(reason)));
                (format!("{} {}{reason}", record.outcome, word(name)), *label)
            });
            let mut facts: Vec<_> =
                records.iter().flat_map(|(label, r)| r.facts.iter().map(move |fact| (fact, *label))).collect();
            facts.sort_by_key(|((name, _), _)| *name);
            let facts =
                facts.into_iter().map(|((name, value), label)| (format!("  {} = {}", word(name), word(value)), label));
            let in_some =
                records.iter().filter(|(_, record)| record.builds.len() < builds.len()).map(|(label, record)| {
                    (format!("  only{}", list(&Vec::from_iter(record.builds.iter().map(String::as_str)))), *label)
                });
            let mut lines = Vec::<(String, Vec<&str>)>::new();
            for (line, label) in outcomes.chain(in_some).chain(facts) {
                match lines.iter_mut().rfind(|(known, _)| *known == line) {
                    Some((_, cells)) => cells.push(label),
                    None => lines.push((line, vec![label])),
                }
            }
            for (line, cells) in lines {
                let only = if cells.len() == labels.len() { String::new() } else { format!(" @{}", list(&cells)) };
                let _ = writeln!(text, "{line}{only}");
            }
        }
        text
    }

    /// An error holds the line, from 1, and what is wrong with it.
    pub(crate) fn parse(text: &str) -> Result<Self, (usize, String)> {
        let mut parser = Parser { builds: [BuildSpec::DEFAULT.to_owned()].into(), ..Parser::default() };
        let (header, body) = split_header(text);
        for (number, line) in (header.len() + 1..).zip(body) {
            parser.line(line).map_err(|cause| (number, cause))?;
        }
        if parser.versioned { Ok(parser.snapshot) } else { Err((1, "it is empty".into())) }
    }
}

#[derive(Default)]
struct Parser {
    snapshot: Snapshot,
    versioned: bool,
    builds: BTreeSet<String>,
    /// The binary and the test that the last lines named.
    test: Key,
}

impl Parser {
    fn line(&mut self, line: &str) -> Result<(), String> {
        let words = words(line).ok_or("a quoted word is not closed")?;
        let at = words.iter().position(|(text, quoted)| text == "@" && !quoted);
        let is_fact = words.get(1).is_some_and(|(text, quoted)| text == "=" && !quoted);
        let words: Vec<&str> = words.iter().map(|(text, _)| text.as_str()).collect();
        let (statement, cells): (_, Vec<String>) = match at {
            Some(at) => (&words[..at], words[at + 1..].iter().map(ToString::to_string).collect()),
            None => (&words[..], self.snapshot.cells.keys().cloned().collect()),
        };
        if let Some(unknown) = cells.iter().find(|cell| !self.snapshot.cells.contains_key(*cell)) {
            return Err(format!("`{unknown}` is not among the snapshot's cells"));
        }
        let records =
            self.snapshot.cells.iter_mut().filter(|(label, _)| cells.contains(label)).map(|(_, records)| records);
        match *statement {
            [] => {}
            ["format", "1" | "2"] if !self.versioned => self.versioned = true,
            ["format", other] if !self.versioned => return Err(format!("format {other} needs a newer everyarch")),
            _ if !self.versioned => return Err("it does not start with `format`".into()),
            [name, _, value] if is_fact => {
                for records in records {
                    let record = records.0.get_mut(&self.test).and_then(|known| known.last_mut());
                    let record = record.ok_or("a fact is listed for a cell where its test is not")?;
                    record.facts.insert(name.into(), value.into());
                }
            }
            ["builds", ref names @ ..] if !names.is_empty() => {
                self.builds = names.iter().map(ToString::to_string).collect()
            }
            ["only", ref names @ ..] if !names.is_empty() => {
                if let Some(unknown) = names.iter().find(|name| !self.builds.contains(**name)) {
                    return Err(format!("`{unknown}` is not among the snapshot's builds"));
                }
                for records in records {
                    let known = records.0.get_mut(&self.test).and_then(|known| known.split_last_mut());
                    let (record, earlier) = known.ok_or("`only` is listed for a cell where its test is not")?;
                    if earlier.iter().any(|other| names.iter().any(|name| other.builds.contains(*name))) {
                        return Err(format!("`{}` has two outcomes in one cell and build", self.test.1));
                    }
                    record.builds = names.iter().map(ToString::to_string).collect();
                }
            }
            ["cells", ref labels @ ..] => {
                self.snapshot.cells.extend(labels.iter().map(|label| ((*label).into(), Records::default())))
            }
            ["binary", id] => self.test.0 = super::migrate::binary(id),
            [outcome, name] | [outcome, name, "because", _] => {
                let outcome = Outcome::ALL
                    .into_iter()
                    .find(|known| known.word().eq_ignore_ascii_case(outcome))
                    .ok_or("no such outcome")?;
                self.test.1 = name.into();
                for records in records {
                    let reason = statement.get(3).map(ToString::to_string);
                    let taken = records.builds_of(&self.test);
                    let builds: BTreeSet<_> =
                        self.builds.iter().filter(|name| !taken.contains(name)).cloned().collect();
                    if builds.is_empty() {
                        return Err(format!("`{name}` has two outcomes in one cell"));
                    }
                    let record = Record { outcome, reason, facts: BTreeMap::new(), builds };
                    records.0.entry(self.test.clone()).or_default().push(record);
                }
            }
            _ => return Err("this is no line of a snapshot".into()),
        }
        Ok(())
    }
}

/// `TARGET.tools.toml`: the versions that a snapshot was accepted with.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct ToolsFile {
    pub(crate) version: u32,
    pub(crate) tools: Versions,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::text::awkward_text;

    #[test]
    fn format_1_reads_and_writes_as_released() {
        let text = "format 1\ncells user/vlen128 user/vlen1024 system/riscv64/sv39\n\nbinary c::lib\npass a\n  x = \"1 2\"\n\
            skip b because \"no vectors\" @ system/riscv64/sv39\n\nbinary c::test/t\nfail c because known @ user/vlen128\n\
            pass c @ user/vlen1024 system/riscv64/sv39\n";
        let snapshot = Snapshot::parse(text).unwrap();
        let record = &snapshot.cells["user/vlen128"].0[&("c::test/t".into(), "c".into())][0];
        assert_eq!((record.outcome, record.reason.as_deref()), (Outcome::Fail, Some("known")));
        assert_eq!(snapshot.body(), text);
        assert_eq!(Snapshot::parse(&format!("---\nsource: everyarch\nexpression: c\n---\n{text}")).unwrap(), snapshot);
        assert_eq!(Snapshot::parse(&snapshot.render("c").replace('\n', " \n ")).unwrap(), snapshot);
        assert_eq!(Snapshot::parse(&text.replace('\n', "\r\n")).unwrap(), snapshot);
    }

    #[test]
    fn any_text_survives() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let tests: Vec<_> = (0..4).map(|_| (awkward_text(&mut rng), awkward_text(&mut rng))).collect();
            let builds = [BuildSpec::DEFAULT.to_owned(), awkward_text(&mut rng)];
            let builds = &builds[..rng.usize(1..=2)];
            let mut snapshot = Snapshot::default();
            for _ in 0..rng.usize(1..4) {
                let records = snapshot.cells.entry(awkward_text(&mut rng)).or_default();
                for test in tests.iter().cycle().take(rng.usize(..=8)) {
                    let facts = (0..rng.usize(..3)).map(|_| (awkward_text(&mut rng), awkward_text(&mut rng))).collect();
                    let reason = rng.bool().then(|| awkward_text(&mut rng));
                    let builds = (0..rng.usize(1..3)).map(|_| builds[rng.usize(..builds.len())].clone()).collect();
                    records.set(test.clone(), Record { outcome: Outcome::ALL[rng.usize(..5)], reason, facts, builds });
                }
            }
            let text = snapshot.render(&awkward_text(&mut rng));
            assert_eq!(Snapshot::parse(&text).unwrap(), snapshot);
            assert!(is_ours(&text));
        }
    }

    #[test]
    fn a_wrong_line_is_named() {
        let error = |text: &str| Snapshot::parse(text).unwrap_err();
        assert_eq!(error("format 3").1, "format 3 needs a newer everyarch");
        assert_eq!(error("format 1\ncells a\n<<<<<<< HEAD"), (3, "no such outcome".into()));
        assert_eq!(error("format 1\ncells a\npass t @ b").1, "`b` is not among the snapshot's cells");
        assert_eq!(error("format 1\ncells a\npass t\nfail t").1, "`t` has two outcomes in one cell");
        let twice = "format 2\ncells a\nbuilds x y\npass t\n  only x\nfail t\n  only x";
        assert_eq!(error(twice), (7, "`t` has two outcomes in one cell and build".into()));
    }
}
