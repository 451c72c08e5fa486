//! Cuts a failing test's output down to what the test itself said.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::printable;
use crate::results::TestResult;
use crate::util::count;

const MOST_LINES: usize = 50;
const MOST_COLUMNS: usize = 400;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// What `test` printed, without libtest's frame around it. The frame goes to another stream than a panic's message,
/// so their pieces come in any order.
pub(super) fn own_words(test: &TestResult) -> String {
    static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"test result: FAILED\. 0 passed; 1 failed;[^\n]*? filtered out|; finished in [\d.]+s\n")
    });
    let (output, name) = (test.output.as_deref().unwrap_or_default(), &test.name);
    let Some(rest) = output.strip_prefix("running 1 test\n") else { return output.to_owned() };
    let mut words = SUMMARY.replace_all(rest, "").into_owned();
    let hint = "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace\n";
    for piece in [&format!("{name} --- FAILED\n"), &format!("    {name}\n"), "failures:\n", "failures:\n", hint] {
        if let Some(at) = words.rfind(piece) {
            words.replace_range(at..at + piece.len(), "");
        }
    }
    words.trim_matches('\n').to_owned()
}

/// The lines to show where space is short.
pub(super) fn excerpt(output: &str) -> Vec<String> {
    let shorten = |line| console::truncate_str(line, MOST_COLUMNS, "...").into_owned();
    let output = printable(output);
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
    static VARYING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"' \(\d+\)|0x[0-9a-f]{7,}|\d+(\.\d+)? ?[mnµ]?s\b|(?s:stack backtrace:.*)"));
    let lines = excerpt(&own_words(test));
    let words = lines.iter().filter(|line| !line.is_empty()).fold(String::new(), |words, line| words + line + "\n");
    VARYING.replace_all(&words, "#").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::Outcome;

    fn failure(thread: u32, left: u32, backtrace: &str) -> TestResult {
        let output = format!(
            "running 1 test\n\nthread 't' ({thread}) panicked at a.rs:1:1:\nt --- FAILED\nleft: {left}\n{backtrace}\n\
             failures:\n\nfailures:\n    t\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; \
             {thread} filtered out; finished in 0.0{thread}s\n\n"
        );
        TestResult { output: Some(output), ..TestResult::new("c::lib", "t", Outcome::Fail) }
    }

    #[test]
    fn the_frame_goes_and_the_test_s_words_stay() {
        assert_eq!(own_words(&failure(7, 1, "")), "thread 't' (7) panicked at a.rs:1:1:\nleft: 1");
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
