//! Turns results into text for people and for other tools.

pub(crate) mod terminal;

/// `text` with no character that a terminal would act on, other than newlines and tabs.
pub(crate) fn printable(text: &str) -> String {
    let show =
        |c: char| if c.is_control() && c != '\n' && c != '\t' { c.escape_default().to_string() } else { c.to_string() };
    text.replace("\r\n", "\n").chars().map(show).collect()
}
