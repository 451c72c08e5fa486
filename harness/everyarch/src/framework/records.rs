//! Reads the facts and skips that `everyarch-support` writes.

use super::Lines;
use crate::model::Note;

/// Names the side file.
pub(crate) const VARIABLE: &str = "EVERYARCH_RECORDS";

#[derive(Default)]
pub(crate) struct Records {
    lines: Lines,
    /// Each with the name of the thread that wrote it.
    pub(crate) notes: Vec<(String, Note)>,
    /// Where the trap library saw an illegal instruction: an address in a file, which is unnamed for the program.
    pub(crate) trap: Option<(u64, String)>,
    /// Whether a tool of the host has started a program of the target.
    pub(crate) started: bool,
}

impl Records {
    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        self.lines.feed(bytes, |line| match &line.split('\t').map(unescape).collect::<Vec<_>>()[..] {
            [kind, thread, reason] if kind == "skip" => self.notes.push((thread.clone(), Note::Skip(reason.clone()))),
            [kind, thread, name, value] if kind == "fact" => {
                self.notes.push((thread.clone(), Note::Fact(name.clone(), value.clone())));
            }
            [kind, address, file] if kind == "trap" => {
                self.trap = u64::from_str_radix(address, 16).ok().zip(Some(file.clone()));
            }
            [kind] if kind == "started" => self.started = true,
            _ => {}
        });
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
            let value = crate::model::text::awkward_text(&mut rng) + ["", "\\n", "\\\\t"][rng.usize(..3)];
            let escaped = value.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n");
            let mut records = Records::default();
            let file = format!("fact\ta::b\tname\t{escaped}\nskip\t\t{escaped}\n");
            file.as_bytes().chunks(rng.usize(1..9)).for_each(|chunk| records.feed(chunk));
            let fact = ("a::b".to_owned(), Note::Fact("name".into(), value.clone()));
            assert_eq!(records.notes, [fact, (String::new(), Note::Skip(value))]);
        }
    }
}
