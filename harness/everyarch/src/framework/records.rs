//! Reads the facts and skips that `everyarch-support` writes.

use std::collections::{BTreeMap, HashMap};

use super::Lines;

/// Names the side file.
pub(crate) const VARIABLE: &str = "EVERYARCH_RECORDS";

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Notes {
    pub(crate) skip: Option<String>,
    pub(crate) facts: BTreeMap<String, String>,
}

#[derive(Default)]
pub(crate) struct Records {
    lines: Lines,
    /// By the name of the thread that wrote them.
    pub(crate) notes: HashMap<String, Notes>,
    /// Where the trap library saw an illegal instruction: an address in a file, which is unnamed for the program.
    pub(crate) trap: Option<(u64, String)>,
}

impl Records {
    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        self.lines.feed(bytes, |line| match &line.split('\t').map(unescape).collect::<Vec<_>>()[..] {
            [kind, thread, reason] if kind == "skip" => {
                self.notes.entry(thread.clone()).or_default().skip = Some(reason.clone())
            }
            [kind, thread, name, value] if kind == "fact" => {
                self.notes.entry(thread.clone()).or_default().facts.insert(name.clone(), value.clone());
            }
            [kind, address, file] if kind == "trap" => {
                self.trap = u64::from_str_radix(address, 16).ok().zip(Some(file.clone()))
            }
            _ => {}
        });
    }

    /// The notes of all threads, for a process that ran one test.
    pub(crate) fn merged(self) -> Notes {
        let by_thread: BTreeMap<_, _> = self.notes.into_iter().collect();
        by_thread.into_values().fold(Notes::default(), |mut all, notes| {
            all.facts.extend(notes.facts);
            Notes { skip: all.skip.or(notes.skip), facts: all.facts }
        })
    }
}

fn unescape(field: &str) -> String {
    field.split("\\\\").map(|part| part.replace("\\t", "\t").replace("\\n", "\n")).collect::<Vec<_>>().join("\\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_arrives_however_the_file_is_cut() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let value = crate::util::awkward_text(&mut rng) + ["", "\\n", "\\\\t"][rng.usize(..3)];
            let escaped = value.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n");
            let mut records = Records::default();
            let file = format!("fact\ta::b\tname\t{escaped}\nskip\t\t{escaped}\n");
            file.as_bytes().chunks(rng.usize(1..9)).for_each(|chunk| records.feed(chunk));
            assert_eq!(records.merged(), Notes { skip: Some(value.clone()), facts: [("name".into(), value)].into() });
        }
    }
}
