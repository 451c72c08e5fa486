//! Cuts a failing test's output down for reports, and scrubs what depends on the machine.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::printable;
use crate::model::text::count;
use crate::schema::TestResult;

const MOST_LINES: usize = 50;
const MOST_COLUMNS: usize = 400;

/// What a checker found in a test, and then what the test printed.
pub(super) fn output_of(test: &TestResult) -> Cow<'_, str> {
    let printed = test.output.as_deref().unwrap_or_default();
    if test.findings.is_empty() && test.warnings.is_empty() {
        return printed.into();
    }
    let mut text: String = test.findings.iter().map(ToString::to_string).collect();
    text.extend(test.warnings.iter().map(|warning| format!("warning: {warning}")));
    let helps: BTreeSet<_> = test.findings.iter().chain(&test.warnings).map(|finding| &finding.help).collect();
    text.extend(helps.into_iter().map(|help| format!("help: {help}\n")));
    format!("{text}\n{printed}").into()
}

/// The lines to show where space is short.
pub(super) fn excerpt(output: &str) -> Vec<String> {
    cut_down(&printable(output))
}

/// The same with their colours, each of which ends with its line.
pub(super) fn excerpt_in_colour(output: &str) -> Vec<String> {
    let lines = cut_down(&super::printable_in_colour(output)).into_iter();
    lines.map(|line| if line.contains('\x1b') { line + "\x1b[0m" } else { line }).collect()
}

fn cut_down(output: &str) -> Vec<String> {
    let shorten = |line| console::truncate_str(line, MOST_COLUMNS, "...").into_owned();
    let mut lines: Vec<_> = output.trim_end().lines().map(shorten).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    if lines.len() > MOST_LINES + 1 {
        let hidden = lines.len() - MOST_LINES;
        let gap = format!("[... {} more in the JSON and HTML reports ...]", count(hidden, "line"));
        lines.splice(MOST_LINES / 2..MOST_LINES / 2 + hidden, [gap]);
    }
    lines
}

/// A failure's words without what differs between cells that fail alike: thread ids, addresses, times, backtraces.
pub(super) fn gist(test: &TestResult) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"' \(\d+\)|0x[0-9a-f]{7,}|\d+(\.\d+)? ?[mnµ]?s\b|(?s:stack backtrace:.*)")
            .expect("the pattern is valid")
    });
    let lines = excerpt(&output_of(test));
    let words = lines.iter().filter(|line| !line.is_empty()).fold(String::new(), |words, line| words + line + "\n");
    VARYING.replace_all(&words, "#").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome;

    fn failure(thread: u32, left: u32, backtrace: &str) -> TestResult {
        let output =
            format!("thread 't' ({thread}) panicked at a.rs:1:1:\nleft: {left} after 0.0{thread}s\n{backtrace}");
        TestResult { output: Some(output), ..TestResult::new("c::lib", "t", Outcome::Fail) }
    }

    #[test]
    fn blank_lines_shrink_and_escapes_stay_text() {
        assert_eq!(excerpt("one\n\n\ntwo\x1b[2J\n"), ["one", "", "two\\u{1b}[2J"]);
    }

    #[test]
    fn a_flood_keeps_both_ends() {
        let lines = excerpt(&(1..=1000).map(|number| format!("{number}\n")).collect::<String>());
        assert_eq!((lines.len(), &*lines[0], &*lines[50]), (51, "1", "1000"));
        assert_eq!(lines[25], "[... 950 lines more in the JSON and HTML reports ...]");
    }

    #[test]
    fn only_the_values_tell_failures_apart() {
        assert_eq!(
            gist(&failure(7, 1, "stack backtrace:\n 0: a\n")),
            gist(&failure(80, 1, "stack backtrace:\n 0: b\n"))
        );
        assert_ne!(gist(&failure(7, 1, "")), gist(&failure(7, 2, "")));
    }
}
