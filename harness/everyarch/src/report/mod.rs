//! Turns results into text for people and for other tools.
//!
//! Names and output come from the code under test, so each format escapes them: they are never markup.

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
fn one_line(text: &str) -> String {
    escape(text, &[])
}
