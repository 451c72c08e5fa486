//! The report at the end of a run: what went wrong, each thing once, and then the matrix.

use std::fmt::Write;

use console::{Alignment, Style, pad_str, style};

use super::printable;
use crate::error::Kind;
use crate::results::{CellResult, Outcome, Results, TestResult, Verdict};
use crate::util::count;

/// More packages than this share one column.
const MOST_COLUMNS: usize = 8;
const OUTPUT_LINES: usize = 50;
const MOST_MENTIONS: usize = 12;

/// Groups `(key, value, cell)` by key in the order of first appearance, keeping the first value.
fn group<'a, K: std::hash::Hash + Eq + Clone, V>(
    items: impl Iterator<Item = (K, V, &'a CellResult)>,
) -> Vec<(V, Vec<&'a CellResult>)> {
    let mut places = std::collections::HashMap::new();
    let mut groups = Vec::<(V, Vec<_>)>::new();
    for (key, value, cell) in items {
        let place = *places.entry(key).or_insert_with(|| {
            groups.push((value, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(cell);
    }
    groups
}

/// Names cells as briefly as the run allows.
fn name_cells(cells: &[&CellResult], results: &Results) -> String {
    if cells.len() == results.cells.len() && cells.len() > 1 {
        return "every cell".into();
    }
    let of_target = cells.chunk_by(|a, b| a.target == b.target).map(|same| {
        let target = &same[0].target;
        if same.len() > 1 && same.len() == results.cells.iter().filter(|cell| cell.target == *target).count() {
            return format!("{target} (every cell)");
        }
        format!("{target} {}", same.iter().map(|cell| cell.label()).collect::<Vec<_>>().join(", "))
    });
    printable(&of_target.collect::<Vec<_>>().join("; "))
}

fn write_output(out: &mut String, output: &str) {
    let output = printable(output);
    let lines: Vec<_> = output.trim_end().lines().collect();
    let hidden = lines.len().saturating_sub(OUTPUT_LINES);
    for (number, line) in lines.iter().enumerate() {
        if hidden > 0 && number == OUTPUT_LINES / 2 {
            let _ = writeln!(out, "    | [... {} more in the JSON and HTML reports ...]", count(hidden, "line"));
        }
        if !(OUTPUT_LINES / 2..OUTPUT_LINES / 2 + hidden).contains(&number) {
            let _ = writeln!(out, "    | {}", console::truncate_str(line, 400, "..."));
        }
    }
}

fn write_failures(out: &mut String, results: &Results) {
    let failures = results.cells.iter().flat_map(|cell| {
        let unexpected = cell.tests.iter().filter(|test| test.is_unexpected());
        unexpected.map(move |test| ((&test.binary, &test.name, test.outcome, test.unstable, &test.reason), test, cell))
    });
    for (test, cells) in group(failures) {
        let word = if test.unstable { "UNSTABLE".to_owned() } else { test.outcome.word().to_uppercase() };
        let _ = writeln!(
            out,
            "{} {} {}",
            style(word).red().bold(),
            printable(&test.binary),
            style(printable(&test.name)).bold()
        );
        let _ = writeln!(out, "    in {}", name_cells(&cells, results));
        if test.unstable {
            let _ = writeln!(
                out,
                "    it failed among other tests and passed alone; if they share state on purpose, use --isolate"
            );
        }
        test.reason.iter().for_each(|reason| _ = writeln!(out, "    {}", printable(reason)));
        test.output.iter().for_each(|output| write_output(out, output));
        test.rerun.iter().for_each(|rerun| _ = writeln!(out, "    rerun: {}", printable(rerun)));
        out.push('\n');
    }
    let problems =
        results.cells.iter().flat_map(|cell| cell.problems.iter().map(move |p| ((&p.binary, &p.text), p, cell)));
    for (problem, cells) in group(problems) {
        let _ = writeln!(
            out,
            "{} {}: {}",
            style("DIED").red().bold(),
            printable(&problem.binary),
            printable(&problem.text)
        );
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
        let what = printable(&format!("{} {}: {}", test.binary, test.name, test.reason.as_deref().unwrap_or_default()));
        let _ = writeln!(out, "{} {what} ({})", style("skip").yellow(), name_cells(cells, results));
    }
    if groups.len() > MOST_MENTIONS {
        let _ = writeln!(out, "{} and {} more", style("skip").yellow(), groups.len() - MOST_MENTIONS);
    }
}

fn write_differences(out: &mut String, results: &Results) {
    let all = results
        .cells
        .iter()
        .flat_map(|cell| cell.differences.iter().map(move |d| ((&d.binary, &d.name, &d.text), d, cell)));
    let (failing, mut mentioned): (Vec<_>, Vec<_>) =
        group(all).into_iter().partition(|(difference, _)| difference.fails);
    mentioned.sort_by_key(|(difference, _)| !difference.name.is_empty());
    for (difference, cells) in failing.iter().chain(mentioned.iter().take(MOST_MENTIONS)) {
        let word = if difference.fails { style("SNAPSHOT").red().bold() } else { style("note").cyan() };
        let test = if difference.name.is_empty() { String::new() } else { format!(" {}:", difference.name) };
        let what = printable(&format!("{}{test} {}", difference.binary, difference.text));
        let _ = writeln!(out, "{word} {what} ({})", name_cells(cells, results));
    }
    if mentioned.len() > MOST_MENTIONS {
        let _ = writeln!(out, "{} and {} more", style("note").cyan(), mentioned.len() - MOST_MENTIONS);
    }
    if !failing.is_empty() {
        let _ = writeln!(out, "    if that is as it should be, run `cargo insta review`, or again with --accept");
    }
}

fn write_errors(out: &mut String, results: &Results) {
    let errors = results.cells.iter().filter_map(|cell| Some((cell.error.as_ref()?, cell)));
    let errors =
        errors.filter(|(error, _)| error.kind != Kind::Interrupted).map(|(error, cell)| (&error.message, error, cell));
    for (error, cells) in group(errors) {
        // The compiler's words were shown in full when the build failed.
        let text = if error.kind == Kind::Build { error.message.clone() } else { error.to_string() };
        let _ = writeln!(out, "{} {}: {}", style("error:").red().bold(), name_cells(&cells, results), printable(&text));
    }
    for missing in &results.unavailable {
        let _ = writeln!(
            out,
            "{} {} {}: {}",
            style("not available:").dim(),
            missing.target,
            missing.mode,
            printable(&missing.reason)
        );
    }
}

/// Counts of tests: "12 pass, 1 skip".
pub(crate) fn tally<'a>(tests: impl Iterator<Item = &'a TestResult>) -> String {
    const WORDS: [&str; 7] = ["pass", "fail", "crash", "timeout", "unstable", "expected", "skip"];
    let mut counts = [0; WORDS.len()];
    for test in tests {
        let word = if test.unstable {
            "unstable"
        } else if test.expected {
            "expected"
        } else {
            test.outcome.word()
        };
        counts[WORDS.iter().position(|known| *known == word).unwrap_or_default()] += 1;
    }
    let parts: Vec<_> =
        WORDS.iter().zip(counts).filter(|(_, n)| *n > 0).map(|(word, n)| format!("{n} {word}")).collect();
    if parts.is_empty() { "-".into() } else { parts.join(", ") }
}

/// One word for how a cell or a run went.
pub(crate) fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Green => "ok",
        Verdict::Failed => "FAILED",
        Verdict::DidNotRun | Verdict::Misused => "DID NOT RUN",
        Verdict::DidNotBuild => "DID NOT BUILD",
        Verdict::Interrupted => "INTERRUPTED",
    }
}

fn colour(good: bool) -> Style {
    if good { Style::new().green() } else { Style::new().red().bold() }
}

fn write_matrix(out: &mut String, results: &Results) {
    let packages: std::collections::BTreeSet<_> =
        results.cells.iter().flat_map(|cell| &cell.tests).map(TestResult::package).collect();
    let columns: Vec<_> =
        if packages.len() > MOST_COLUMNS { vec![None] } else { packages.into_iter().map(Some).collect() };
    let mut rows = vec![vec![String::new(); 3]];
    rows[0].extend(columns.iter().map(|package| style(printable(package.unwrap_or("tests"))).bold().to_string()));
    for cell in &results.cells {
        let verdict = colour(cell.verdict() == Verdict::Green).apply_to(verdict_word(cell.verdict()));
        let mut row = vec![cell.target.clone(), printable(&cell.label()), verdict.to_string()];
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

pub(crate) fn render(results: &Results) -> String {
    let mut out = String::new();
    write_failures(&mut out, results);
    write_skips(&mut out, results);
    write_differences(&mut out, results);
    write_errors(&mut out, results);
    out.push('\n');
    write_matrix(&mut out, results);
    let verdict = results.verdict();
    let tests = if results.is_empty_run() {
        "no test ran".into()
    } else {
        tally(results.cells.iter().flat_map(|cell| &cell.tests))
    };
    let word = colour(verdict == Verdict::Green).apply_to(verdict_word(verdict));
    let _ = writeln!(out, "\n{word}: {tests} in {}", count(results.cells.len(), "cell"));
    out
}
