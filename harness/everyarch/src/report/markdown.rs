//! GitHub's Markdown, for a job summary: what went wrong, and then the matrix.

use std::fmt::Write;

use super::findings::{
    Failure, checkers_notes, columns, differences, errors, failures, instability, name_cells, problems,
};
use super::output::{excerpt, output_of};
use super::terminal::{status_word, tally, totals};
use super::{advice, backslashed, one_line};
use crate::schema::{Results, Status, TestResult};

/// GitHub drops a summary of over 1 MiB. This leaves room for the matrix.
const MOST_BYTES: usize = 700 << 10;

/// `text` as it reads, within a line or a table's cell.
pub(super) fn plain(text: &str) -> String {
    // `:` would start an emoji or a link, `@` a mention and `$` a formula.
    backslashed(text, |c| "\\`*_[]<>&|~#!:@$".contains(c))
}

/// A name, as code where no dialect would misread that.
pub(super) fn code(name: &str) -> String {
    let shown = one_line(name);
    if shown.trim().is_empty() || shown.contains(['`', '|', '\\']) { plain(name) } else { format!("`{shown}`") }
}

pub(super) fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    cells.into_iter().fold("|".to_owned(), |line, cell| format!("{line} {} |", cell.as_ref())) + "\n"
}

/// A table's first two lines.
pub(super) fn header(titles: &[String]) -> String {
    format!("{}|{}\n", row(titles), "---|".repeat(titles.len()))
}

/// A block of code, fenced by more backticks than it holds in a row.
fn fenced(lines: &[String]) -> String {
    let text = lines.join("\n");
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    if text.is_empty() { text } else { format!("{fence}text\n{text}\n{fence}\n\n") }
}

fn failure(failure: &Failure<'_>, results: &Results) -> String {
    let mut out =
        format!("### {} {} in {}\n\n", failure.word().to_uppercase(), code(failure.name), code(failure.binary));
    if let Some(explanation) = failure.explanation {
        let _ = write!(out, "It {}.\n\n", plain(&explanation.text));
        let lines = advice::lines(explanation);
        for (label, text) in &lines {
            let _ = writeln!(out, "- {label}: {}", if *label == advice::DECIDE { code(text) } else { plain(text) });
        }
        out += if lines.is_empty() { "" } else { "\n" };
    }
    out.push_str("<details><summary>Output</summary>\n\n");
    for (test, cells) in failure.shown() {
        let reason = instability(test).or(test.reason.as_deref());
        let reason = reason.map_or_else(String::new, |reason| format!(": {}", plain(reason)));
        let _ = write!(out, "In {}{reason}\n\n", plain(&name_cells(cells, results)));
        out += &fenced(&excerpt(&output_of(test)));
        out += &fenced(&Vec::from_iter(test.rerun.as_deref().map(one_line)));
    }
    failure.others(results).iter().for_each(|others| _ = write!(out, "... {}\n\n", plain(others)));
    out + "</details>\n\n"
}

fn matrix(results: &Results) -> String {
    let columns = columns(results);
    let titles = ["Target", "Cell", "Result"].map(String::from).into_iter();
    let mut out = header(&titles.chain(columns.iter().map(|name| plain(name.unwrap_or("Tests")))).collect::<Vec<_>>());
    let bold_if = |bad: bool, text: String| if bad { format!("**{text}**") } else { text };
    for cell in &results.cells {
        let verdict = bold_if(cell.status() != Status::Green, status_word(cell.status()).into());
        let counts = columns.iter().map(|package| {
            let tests = cell.tests.iter().filter(|test| package.is_none_or(|package| test.package() == package));
            bold_if(tests.clone().any(TestResult::is_unexpected), tally(tests))
        });
        out += &row([plain(&cell.name.target), plain(&cell.name.label), verdict].into_iter().chain(counts));
    }
    out
}

pub(crate) fn render(results: &Results) -> String {
    let against = results.variant.as_ref().map_or_else(String::new, |variant| format!(" against {}", plain(variant)));
    let mut out = format!("## everyarch{against}: {}\n\n{}.\n\n", status_word(results.status()), totals(results));
    let cells = |cells: &[_]| plain(&name_cells(cells, results));

    let mut parts = Vec::new();
    for (error, at) in errors(results) {
        parts.push(format!("### ERROR in {}\n\n{}", cells(&at), fenced(&excerpt(&error.to_string()))));
    }
    parts.extend(failures(results).iter().map(|found| failure(found, results)));
    for (problem, at) in problems(results) {
        let (binary, text, output) = (code(&problem.binary), plain(&problem.text), fenced(&excerpt(&problem.output)));
        parts.push(format!("### DIED {binary}\n\nIn {}: {text}\n\n{output}", cells(&at)));
    }
    let mut heading = "### Differences from the snapshots\n\n";
    for (difference, at) in
        differences(results).into_iter().filter(|(difference, _)| difference.fails || difference.accepted)
    {
        let (name, binary, text) = (code(&difference.name), code(&difference.binary), plain(&difference.text));
        let accepted = if difference.accepted { ", accepted" } else { "" };
        parts.push(format!(
            "{}- Test {name} in {binary}: {text}{accepted} ({})\n",
            std::mem::take(&mut heading),
            cells(&at)
        ));
    }
    for (shown, part) in parts.iter().enumerate() {
        if out.len() + part.len() > MOST_BYTES {
            let _ = writeln!(out, "\nAnother {} are in the JSON and HTML reports.", parts.len() - shown);
            break;
        }
        out += part;
    }

    out = format!("{}\n\n### Cells\n\n{}", out.trim_end(), matrix(results));
    for note in checkers_notes(results) {
        let _ = write!(out, "\n{}.\n", plain(&note));
    }
    for missing in &results.unavailable {
        let _ = write!(
            out,
            "\nNot available: {}\n",
            plain(&format!("{} {}, {}", missing.target, missing.mode, missing.reason))
        );
    }
    out
}
