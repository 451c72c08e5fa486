//! The text of a snapshot, below insta's header.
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

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::results::Outcome;

const FORMAT: &str = "1";

/// What is accepted of one test in one cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    pub(crate) outcome: Outcome,
    /// A skip's reason, or what somebody wrote about a failure. It is not compared.
    pub(crate) reason: Option<String>,
    pub(crate) facts: BTreeMap<String, String>,
}

/// Records by binary and test name.
pub(crate) type Records = BTreeMap<(String, String), Record>;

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

impl Snapshot {
    pub(super) fn render(&self) -> String {
        let mut labels: Vec<&str> = self.cells.keys().map(String::as_str).collect();
        labels.sort_by_key(|label| cell_order(label));
        let mut tests = BTreeMap::<_, Vec<(&str, &Record)>>::new();
        for label in &labels {
            self.cells[*label].iter().for_each(|(test, record)| tests.entry(test).or_default().push((label, record)));
        }
        let list = |labels: &[&str]| labels.iter().map(|label| format!(" {}", word(label))).collect::<String>();
        let mut text = format!("format {FORMAT}\ncells{}\n", list(&labels));
        let mut current = None;
        for ((binary, name), records) in tests {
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
            let mut lines = Vec::<(String, Vec<&str>)>::new();
            for (line, label) in outcomes.chain(facts) {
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

    /// An error holds the line, from 0, and what is wrong with it.
    pub(super) fn parse(text: &str) -> Result<Self, (usize, String)> {
        let mut parser = Parser::default();
        for (number, line) in text.lines().enumerate() {
            parser.line(line).map_err(|cause| (number, cause))?;
        }
        if parser.versioned { Ok(parser.snapshot) } else { Err((0, "it is empty".into())) }
    }
}

#[derive(Default)]
struct Parser {
    snapshot: Snapshot,
    versioned: bool,
    /// The binary and the test that the last lines named.
    test: (String, String),
}

impl Parser {
    fn line(&mut self, line: &str) -> Result<(), String> {
        let words = words(line).ok_or("a quoted word is not closed")?;
        let at = words.iter().position(|(text, quoted)| text == "@" && !quoted);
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
            ["format", FORMAT] if !self.versioned => self.versioned = true,
            ["format", other] if !self.versioned => return Err(format!("format {other} needs a newer everyarch")),
            _ if !self.versioned => return Err("it does not start with `format`".into()),
            [name, "=", value] if line.starts_with([' ', '\t']) => {
                for records in records {
                    let record =
                        records.get_mut(&self.test).ok_or("a fact is listed for a cell where its test is not")?;
                    record.facts.insert(name.into(), value.into());
                }
            }
            ["cells", ref labels @ ..] => {
                self.snapshot.cells.extend(labels.iter().map(|label| ((*label).into(), Records::new())))
            }
            ["binary", id] => self.test.0 = id.into(),
            [outcome, name] | [outcome, name, "because", _] => {
                let outcome =
                    Outcome::ALL.into_iter().find(|known| known.word() == outcome).ok_or("no such outcome")?;
                self.test.1 = name.into();
                for records in records {
                    let record =
                        Record { outcome, reason: statement.get(3).map(ToString::to_string), facts: BTreeMap::new() };
                    if records.insert(self.test.clone(), record).is_some() {
                        return Err(format!("`{name}` has two outcomes in one cell"));
                    }
                }
            }
            _ => return Err("this is no line of a snapshot".into()),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::awkward_text;

    #[test]
    fn format_1_reads_and_writes_as_released() {
        let text = "format 1\ncells user/vlen128 user/vlen1024 system/riscv64/sv39\n\nbinary c::lib\npass a\n  x = \"1 2\"\n\
            skip b because \"no vectors\" @ system/riscv64/sv39\n\nbinary c::test/t\nfail c because known @ user/vlen128\n\
            pass c @ user/vlen1024 system/riscv64/sv39\n";
        let snapshot = Snapshot::parse(text).unwrap();
        let record = &snapshot.cells["user/vlen128"][&("c::test/t".into(), "c".into())];
        assert_eq!((record.outcome, record.reason.as_deref()), (Outcome::Fail, Some("known")));
        assert_eq!(snapshot.render(), text);
        assert_eq!(Snapshot::parse(&text.replace('\n', "\r\n")).unwrap(), snapshot);
    }

    #[test]
    fn any_text_survives() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let tests: Vec<_> = (0..4).map(|_| (awkward_text(&mut rng), awkward_text(&mut rng))).collect();
            let mut snapshot = Snapshot::default();
            for _ in 0..rng.usize(1..4) {
                let records = snapshot.cells.entry(awkward_text(&mut rng)).or_default();
                for test in &tests[..rng.usize(..=4)] {
                    let facts = (0..rng.usize(..3)).map(|_| (awkward_text(&mut rng), awkward_text(&mut rng))).collect();
                    let reason = rng.bool().then(|| awkward_text(&mut rng));
                    records.insert(test.clone(), Record { outcome: Outcome::ALL[rng.usize(..5)], reason, facts });
                }
            }
            assert_eq!(Snapshot::parse(&snapshot.render()).unwrap(), snapshot);
        }
    }

    #[test]
    fn a_wrong_line_is_named() {
        let error = |text: &str| Snapshot::parse(text).unwrap_err();
        assert_eq!(error("format 2").1, "format 2 needs a newer everyarch");
        assert_eq!(error("format 1\ncells a\n<<<<<<< HEAD"), (2, "no such outcome".into()));
        assert_eq!(error("format 1\ncells a\npass t @ b").1, "`b` is not among the snapshot's cells");
        assert_eq!(error("format 1\ncells a\npass t\nfail t").1, "`t` has two outcomes in one cell");
    }
}
