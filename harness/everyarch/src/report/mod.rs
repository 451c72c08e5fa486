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

/// `text` with no character that a terminal would act on, other than newlines and tabs.
pub(crate) fn printable(text: &str) -> String {
    escape(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

/// `text` with newlines and tabs escaped too.
pub(crate) fn one_line(text: &str) -> String {
    escape(text, &[])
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
