//! Turns results into text for people and for other tools.
//!
//! Names and output come from the code under test, so each format escapes them: they are never markup.

mod advice;
pub(crate) mod diff;
mod findings;
pub(crate) mod html;
pub(crate) mod junit;
pub(crate) mod markdown;
mod output;
pub(crate) mod table;
pub(crate) mod terminal;

use crate::model::text::{colour_codes, without_colours};
use crate::schema::TestResult;

/// Whether a terminal would act on `c`, XML forbids it, or it turns the direction of the text around it.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn escape(text: &str, keep: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) && !keep.contains(&c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// `text` without its colours, and with no character that a terminal would act on, other than newlines and tabs.
pub(crate) fn printable(text: &str) -> String {
    escape(&without_colours(text).replace("\r\n", "\n"), &['\n', '\t'])
}

/// As [`printable`], but the colours stay.
fn printable_in_colour(text: &str) -> String {
    let codes = colour_codes()
        .find_iter(text)
        .map(|code| Some(code.as_str()).filter(|code| code.ends_with('m')).unwrap_or_default());
    colour_codes().split(text).zip(codes.chain([""])).map(|(piece, code)| printable(piece) + code).collect()
}

/// `test` as a file is to hold it.
pub(crate) fn without_colours_in(test: &TestResult) -> TestResult {
    TestResult { output: test.output.as_deref().map(|output| without_colours(output).into()), ..test.clone() }
}

/// `text` with newlines and tabs escaped too.
pub(crate) fn one_line(text: &str) -> String {
    escape(&without_colours(text), &[])
}

/// `text` on one line, with a backslash before each character that `is_markup`. An underscore within a word is none.
fn backslashed(text: &str, is_markup: impl Fn(char) -> bool) -> String {
    let chars: Vec<_> = one_line(text).trim().chars().collect();
    let is_letter = |at: usize| chars.get(at).is_some_and(char::is_ascii_alphanumeric);
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        if is_markup(c) && !(c == '_' && is_letter(at.wrapping_sub(1)) && is_letter(at + 1)) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
