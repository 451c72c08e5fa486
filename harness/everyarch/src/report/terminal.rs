//! The report at the end of a run: what went wrong, each thing once, and then the matrix.

use std::fmt::Write;

use console::{Alignment, Style, pad_str, style};

use super::findings::{
    Failure, checkers_notes, columns, differences, errors, failures, group, instability, name_cells, problems,
    provenance, state, time_limit,
};
use super::output::{excerpt, excerpt_in_colour, output_of};
use super::{advice, one_line, printable};
use crate::model::text::count;
use crate::model::{Outcome, Place};
use crate::schema::ErrorKind;
use crate::schema::{Results, Status, TestResult};

const MOST_MENTIONS: usize = 12;
/// How many of the slowest tests are listed, and how many seconds one must take for that.
const MOST_SLOW: usize = 5;
const SLOW: f64 = 1.0;

fn write_output(out: &mut String, output: &str) {
    let lines = if console::colors_enabled() { excerpt_in_colour(output) } else { excerpt(output) };
    lines.iter().for_each(|line| _ = writeln!(out, "    {} {line}", style("|").dim()));
}

fn write_failure(out: &mut String, failure: &Failure<'_>, results: &Results) {
    let (binary, name) = (one_line(failure.binary), style(one_line(failure.name)).bold());
    let _ = writeln!(out, "{} {binary} {name}", style(failure.word().to_uppercase()).red().bold());
    if let Some(explanation) = failure.explanation {
        let _ = writeln!(out, "    {} {}", style("why:").cyan().bold(), one_line(&explanation.text));
        for (label, text) in advice::lines(explanation) {
            let _ = writeln!(out, "    {} {text}", style(format!("{label}:")).dim());
        }
    }
    for (test, cells) in failure.shown() {
        let _ = writeln!(out, "    in {}", name_cells(cells, results));
        for remark in
            [provenance(test), instability(test), test.reason.as_deref(), time_limit(test)].into_iter().flatten()
        {
            let _ = writeln!(out, "    {}", one_line(remark));
        }
        write_output(out, &output_of(test));
        test.rerun.iter().for_each(|rerun| _ = writeln!(out, "    {} {}", style("rerun:").dim(), printable(rerun)));
    }
    failure.others(results).iter().for_each(|others| _ = writeln!(out, "    {others}"));
    out.push('\n');
}

fn write_failures(out: &mut String, results: &Results) {
    failures(results).iter().for_each(|failure| write_failure(out, failure, results));
    for (problem, cells) in problems(results) {
        let (binary, text) = (one_line(&problem.binary), one_line(&problem.text));
        let _ = writeln!(out, "{} {binary}: {text}", style("DIED").red().bold());
        let _ = writeln!(out, "    in {}", name_cells(&cells, results));
        write_output(out, &problem.output);
        out.push('\n');
    }
}

fn write_skips(out: &mut String, results: &Results) {
    let skips = results.cells.iter().flat_map(|cell| {
        let skipped = cell.tests.iter().filter(|test| test.outcome == Outcome::Skip && !test.ignored);
        skipped.map(move |test| ((&test.binary, &test.name, &test.reason), test, cell))
    });
    let groups = group(skips);
    for (test, cells) in groups.iter().take(MOST_MENTIONS) {
        let what = one_line(&format!("{} {}: {}", test.binary, test.name, test.reason.as_deref().unwrap_or_default()));
        let _ = writeln!(out, "{} {what} ({})", style("skip").yellow(), name_cells(cells, results));
    }
    if groups.len() > MOST_MENTIONS {
        let _ = writeln!(out, "{} and {} more", style("skip").yellow(), groups.len() - MOST_MENTIONS);
    }
}

fn write_differences(out: &mut String, results: &Results) {
    let (failing, mut mentioned): (Vec<_>, Vec<_>) =
        differences(results).into_iter().partition(|(difference, _)| difference.fails || difference.accepted);
    mentioned.sort_by_key(|(difference, _)| !difference.name.is_empty());
    for (difference, cells) in failing.iter().chain(mentioned.iter().take(MOST_MENTIONS)) {
        let word = match (difference.fails, difference.accepted) {
            (true, _) => style("SNAPSHOT").red().bold(),
            (_, true) => style("accepted").yellow().bold(),
            _ => style("note").cyan(),
        };
        let test = if difference.name.is_empty() { String::new() } else { format!(" {}:", difference.name) };
        let what = one_line(&format!("{}{test} {}", difference.binary, difference.text));
        let _ = writeln!(out, "{word} {what} ({})", name_cells(cells, results));
    }
    if mentioned.len() > MOST_MENTIONS {
        let _ = writeln!(out, "{} and {} more", style("note").cyan(), mentioned.len() - MOST_MENTIONS);
    }
    if failing.iter().any(|(difference, _)| difference.fails) {
        let _ = writeln!(out, "    if that is as it should be, run again with --accept");
    }
}

fn write_errors(out: &mut String, results: &Results) {
    for (error, cells) in errors(results) {
        // The compiler's words were shown in full when the build failed.
        let text = if error.kind == ErrorKind::Build { error.message.clone() } else { error.to_string() };
        let _ = writeln!(out, "{} {}: {}", style("error:").red().bold(), name_cells(&cells, results), printable(&text));
    }
    for missing in &results.unavailable {
        let _ = writeln!(
            out,
            "{} {} {}: {}",
            style("not available:").dim(),
            one_line(&missing.target),
            one_line(&missing.mode),
            printable(&missing.reason)
        );
    }
}

fn write_slowest(out: &mut String, results: &Results) {
    let tests = results.cells.iter().flat_map(|cell| cell.tests.iter().map(move |test| (test, cell)));
    let mut slow: Vec<_> = tests.filter(|(test, _)| test.seconds >= SLOW).collect();
    slow.sort_by(|(a, _), (b, _)| b.seconds.total_cmp(&a.seconds));
    let mut seen = std::collections::HashSet::new();
    for (test, cell) in slow.iter().filter(|(test, _)| seen.insert((&test.binary, &test.name))).take(MOST_SLOW) {
        let what = one_line(&format!("{} {} ({})", test.binary, test.name, cell.id()));
        let _ = writeln!(out, "{} {:>6.1} s  {what}", style("slowest").dim(), test.seconds);
    }
}

/// Counts of tests: "12 pass, 1 skip".
pub(crate) fn tally<'a>(tests: impl Iterator<Item = &'a TestResult>) -> String {
    const WORDS: [&str; 7] = ["pass", "fail", "crash", "timeout", "unstable", "expected", "skip"];
    let mut counts = [0; WORDS.len()];
    let (mut on_host, mut compiled) = (0, 0);
    for test in tests {
        on_host += usize::from(test.ran_on == Place::Host);
        compiled += usize::from(test.ran_on == Place::Compiler);
        counts[WORDS.iter().position(|known| *known == state(test)).unwrap_or_default()] += 1;
    }
    let parts: Vec<_> =
        WORDS.iter().zip(counts).filter(|(_, n)| *n > 0).map(|(word, n)| format!("{n} {word}")).collect();
    let elsewhere = [(on_host, "on the host"), (compiled, "only compiled")];
    let elsewhere: Vec<_> = elsewhere.iter().filter(|(n, _)| *n > 0).map(|(n, words)| format!("{n} {words}")).collect();
    match (&parts[..], &elsewhere[..]) {
        ([], _) => "-".into(),
        (_, []) => parts.join(", "),
        _ => format!("{} ({})", parts.join(", "), elsewhere.join(", ")),
    }
}

/// The counts of a whole run: "12 pass, 1 skip in 2 cells".
pub(super) fn totals(results: &Results) -> String {
    let tests = results.cells.iter().flat_map(|cell| &cell.tests);
    let tests = if results.is_empty_run() { "no test ran".into() } else { tally(tests) };
    format!("{tests} in {}", count(results.cells.len(), "cell"))
}

/// One word for how a cell or a run went.
pub(crate) fn status_word(status: Status) -> &'static str {
    match status {
        Status::Green => "ok",
        Status::Failed => "FAILED",
        Status::DidNotRun | Status::Misused => "DID NOT RUN",
        Status::DidNotBuild => "DID NOT BUILD",
        Status::Interrupted => "INTERRUPTED",
    }
}

fn colour(good: bool) -> Style {
    if good { Style::new().green() } else { Style::new().red().bold() }
}

fn write_matrix(out: &mut String, results: &Results) {
    let columns = columns(results);
    let mut rows = vec![vec![String::new(); 3]];
    rows[0].extend(columns.iter().map(|package| style(one_line(package.unwrap_or("tests"))).bold().to_string()));
    for cell in &results.cells {
        let verdict = colour(cell.status() == Status::Green).apply_to(status_word(cell.status()));
        let mut row = vec![one_line(&cell.name.target), one_line(&cell.name.label), verdict.to_string()];
        for package in &columns {
            let tests = cell.tests.iter().filter(|test| package.is_none_or(|package| test.package() == package));
            let text = tally(tests.clone());
            row.push(if tests.clone().any(TestResult::is_unexpected) {
                colour(false).apply_to(text).to_string()
            } else {
                text
            });
        }
        rows.push(row);
    }
    out.push_str(&table(&rows));
}

/// Rows as aligned columns.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|text| console::measure_text_width(text)).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let padded: Vec<_> =
            row.iter().zip(&widths).map(|(text, width)| pad_str(text, *width, Alignment::Left, None)).collect();
        format!("{}\n", padded.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// A `brief` report has only what made the run fail, and its last line.
pub(crate) fn render(results: &Results, brief: bool) -> String {
    let mut out = String::new();
    write_failures(&mut out, results);
    if !brief {
        write_skips(&mut out, results);
    }
    write_differences(&mut out, results);
    write_errors(&mut out, results);
    for cell in results.cells.iter().filter(|cell| cell.stopped_early) {
        let _ = writeln!(
            out,
            "{} --fail-fast left tests of {} unrun",
            style("note").cyan(),
            one_line(&cell.id().to_string())
        );
    }
    if !brief {
        for note in checkers_notes(results) {
            let _ = writeln!(out, "{} {}", style("note").cyan(), one_line(&note));
        }
        write_slowest(&mut out, results);
        out.push('\n');
        write_matrix(&mut out, results);
        out.push('\n');
    }
    let verdict = results.status();
    let word = colour(verdict == Status::Green).apply_to(status_word(verdict));
    let _ = writeln!(out, "{word}: {}", totals(results));
    out
}
