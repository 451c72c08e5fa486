//! Reads the facts and skips that `everyarch-support` writes, and what the trap library saw.

use super::Lines;
use crate::model::{Clue, Note};

/// Names the side file.
pub(crate) const VARIABLE: &str = "EVERYARCH_RECORDS";

#[derive(Default)]
pub(crate) struct Records {
    lines: Lines,
    /// Each with the name of the thread that wrote it.
    pub(crate) notes: Vec<(String, Note)>,
    /// The last signal that the trap library saw.
    pub(crate) trap: Option<Trap>,
    /// The programs and files that it saw the test look for in vain, in that order.
    pub(crate) missing: Vec<Clue>,
}

/// A signal that an instruction raised.
pub(crate) struct Trap {
    /// Its `si_code`.
    pub(crate) code: i32,
    /// Its `si_addr`.
    pub(crate) data_address: u64,
    /// Where the instruction is: an address in a file, which is unnamed for the program.
    pub(crate) instruction: Option<(u64, String)>,
}

impl Records {
    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        self.lines.feed(bytes, |line| match &line.split('\t').map(unescape).collect::<Vec<_>>()[..] {
            [kind, thread, reason] if kind == "skip" => self.notes.push((thread.clone(), Note::Skip(reason.clone()))),
            [kind, thread, name, value] if kind == "fact" => {
                self.notes.push((thread.clone(), Note::Fact(name.clone(), value.clone())));
            }
            [kind, code, address] if kind == "signal" => {
                let numbers = code.parse().ok().zip(u64::from_str_radix(address, 16).ok());
                self.trap = numbers.map(|(code, data_address)| Trap { code, data_address, instruction: None });
            }
            [kind, address, file] if kind == "trap" => {
                if let Some(trap) = &mut self.trap {
                    trap.instruction = u64::from_str_radix(address, 16).ok().zip(Some(file.clone()));
                }
            }
            [kind, name] if kind == "no-program" => self.missing.push(Clue::MissingProgram(name.clone())),
            [kind, path] if kind == "no-file" => self.missing.push(Clue::MissingFile(path.clone())),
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
