//! Reads what rustdoc prints of the doctests that it builds one by one, when our runner fails each program.

use std::collections::{HashMap, HashSet, VecDeque};

use super::Made;
use crate::framework::programs::doctest_line;
use crate::model::error::{Error, Result};

/// Our runner prints this, and then the name under which it has kept a program.
pub(super) const MARK: &str = "everyarch keeps this as ";

#[derive(Debug, PartialEq)]
pub(super) enum Printed {
    /// It passed although its program failed, so rustdoc showed nothing of that.
    ShouldPanic,
    Known(Made),
}

/// The tests in the order in which they ended.
pub(super) fn read(text: &str) -> Result<Vec<(String, Printed)>> {
    let (results, failures) = text.split_once("\nfailures:\n").unwrap_or((text, ""));
    let failures = failures.rsplit_once("\nfailures:\n").map_or(failures, |(sections, _)| sections);
    let mut sections = HashMap::<&str, VecDeque<&str>>::new();
    // A compiler's message quotes source only after a line number.
    for section in failures.split("\n---- ").skip(1) {
        if let Some((name, words)) = section.split_once(" stdout ----\n") {
            sections.entry(name).or_default().push_back(words);
        }
    }
    let mut tests = Vec::new();
    for line in results.lines().filter_map(doctest_line) {
        let printed = match line.word {
            "ok" if line.only_compiles => Printed::Known(Made::Compiled),
            "ok" => Printed::ShouldPanic,
            "FAILED" => {
                let words = sections.get_mut(line.name).and_then(VecDeque::pop_front).unwrap_or(failures);
                let file =
                    words.lines().find_map(|line| line.strip_prefix(MARK)).filter(|_| words.len() < failures.len());
                let program = |file: &str| Made::Program { file: file.to_owned(), number: None, should_panic: false };
                Printed::Known(file.map_or_else(|| Made::Refused(words.to_owned()), program))
            }
            _ => Printed::Known(Made::Ignored),
        };
        tests.push((line.name.to_owned(), printed));
    }
    let announced = results.lines().find_map(|line| line.strip_prefix("running ")?.split(' ').next()?.parse().ok());
    if announced.unwrap_or(0) != tests.len() {
        return Err(Error::unavailable("rustdoc did not tell of every doctest").output(text));
    }
    Ok(tests)
}

/// Gives the `programs` that no test has claimed to those that should panic, in the order of both.
pub(super) fn with_programs(tests: Vec<(String, Printed)>, programs: &[String]) -> Result<Vec<(String, Made)>> {
    let mut unclaimed: HashSet<_> = programs.iter().collect();
    for (_, printed) in &tests {
        if let Printed::Known(Made::Program { file, .. }) = printed {
            unclaimed.remove(file);
        }
    }
    let mut left = programs.iter().filter(|file| unclaimed.contains(file));
    let mut named = Vec::new();
    for (name, printed) in tests {
        let made = match printed {
            Printed::Known(made) => made,
            Printed::ShouldPanic => {
                let file =
                    left.next().ok_or_else(|| Error::unavailable(format!("rustdoc passed {name} with no program")))?;
                Made::Program { file: file.clone(), number: None, should_panic: true }
            }
        };
        named.push((name, made));
    }
    left.next().map_or(Ok(named), |_| Err(Error::unavailable("rustdoc built a program for no doctest")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_gets_its_own_program_in_any_order() {
        let mut rng = fastrand::Rng::with_seed(16);
        for _ in 0..200 {
            let (mut lines, mut sections, mut programs, mut expected) =
                (String::new(), String::new(), Vec::new(), Vec::new());
            for count in 0..rng.usize(1..9) {
                let (name, file) = (format!("src/a b.rs - f ... ok (line {})", rng.u8(..3)), format!("{count}.bin"));
                let program = |should_panic| Made::Program { file: file.clone(), number: None, should_panic };
                let (end, words, made) = match rng.u8(..5) {
                    0 => (" ... FAILED", format!("Test executable failed.\n\nstdout:\n{MARK}{file}\n"), program(false)),
                    1 => (" ... ok", String::new(), program(true)),
                    2 => (" - compile fail ... ok", String::new(), Made::Compiled),
                    3 => (" ... ignored", String::new(), Made::Ignored),
                    _ => (" - compile ... FAILED", "error\n".to_owned(), Made::Refused("error\n".into())),
                };
                lines += &format!("test {name}{end}\n");
                sections.extend((!words.is_empty()).then(|| format!("\n---- {name} stdout ----\n{words}")));
                programs.extend(matches!(made, Made::Program { .. }).then_some(file));
                expected.push((name, made));
            }
            let text =
                format!("\nrunning {} tests\n{lines}\nfailures:\n{sections}\nfailures:\n    a\n", expected.len());
            assert_eq!(with_programs(read(&text).unwrap(), &programs).unwrap(), expected, "{text}");
            assert!(read(&text.replacen("\ntest ", "\n", 1)).is_err());
        }
    }
}
