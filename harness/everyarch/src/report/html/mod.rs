//! One self-contained web page. The results travel in it as JSON, and `page.js` draws only the rows in view.
//!
//! The script puts text into the page through `textContent` alone, so nothing that a test prints can be markup.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use serde::Serialize;
use serde_json::{Value, json};

use super::findings::{checkers_notes, differences, errors, instability, name_cells, problems, provenance, state};
use super::output::output_of;
use super::terminal::{status_word, tally, totals};
use super::{advice, one_line, printable};
use crate::model::properties::{CHAR_SIGNED, ENDIAN, POINTER_WIDTH, VECTOR_BITS};
use crate::model::text::page_size;
use crate::schema::{CellResult, Results, Status, TestResult};

/// Distinct values, each kept once and known by its place. Place 0 is the default value.
struct Pool<T> {
    places: HashMap<T, usize>,
}

impl<T: Default + Eq + Hash> Pool<T> {
    fn new() -> Self {
        Pool { places: HashMap::from([(T::default(), 0)]) }
    }

    fn place(&mut self, value: T) -> usize {
        let next = self.places.len();
        *self.places.entry(value).or_insert(next)
    }

    fn into_list(self) -> Vec<T> {
        let mut all: Vec<_> = self.places.into_iter().collect();
        all.sort_unstable_by_key(|(_, place)| *place);
        all.into_iter().map(|(value, _)| value).collect()
    }
}

/// What there is to say of a test in a cell besides its state, as places in the pool of texts.
#[derive(Default, PartialEq, Eq, Hash, Serialize)]
struct Detail {
    reason: usize,
    output: usize,
    rerun: usize,
    facts: Vec<[usize; 2]>,
    differences: Vec<usize>,
}

/// A test. `page.js` describes the fields.
#[derive(Default, Serialize)]
struct Row {
    binary: usize,
    name: String,
    states: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    details: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    times: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<Value>,
}

/// The letter of each state that `page.js` knows.
fn letter(test: Option<&TestResult>, differs: bool) -> char {
    match test.map(state) {
        Some("fail") => 'F',
        Some("crash") => 'C',
        Some("timeout") => 'T',
        Some("unstable") => 'U',
        _ if differs => 'D',
        Some("expected") => 'x',
        Some("skip") => 's',
        Some(_) => 'p',
        None => '-',
    }
}

/// A test's result in each cell, and how it differs from the snapshot there.
type Across<'a> = Vec<(Option<&'a TestResult>, Vec<&'a str>)>;

fn by_test(results: &Results) -> BTreeMap<(&str, &str), Across<'_>> {
    let mut tests = BTreeMap::<_, Across<'_>>::new();
    let empty = || vec![(None, Vec::new()); results.cells.len()];
    for (column, cell) in results.cells.iter().enumerate() {
        for test in &cell.tests {
            tests.entry((&*test.binary, &*test.name)).or_insert_with(empty)[column].0 = Some(test);
        }
        for found in cell.differences.iter().filter(|found| found.fails) {
            tests.entry((&*found.binary, &*found.name)).or_insert_with(empty)[column].1.push(&found.text);
        }
    }
    tests
}

fn cell(cell: &CellResult) -> Value {
    let mut about = vec![("page size", cell.page_size.map(page_size).unwrap_or_default())];
    if let Some(found) = cell.probe.as_ref().map(crate::schema::Probe::properties) {
        let features: Vec<_> = found.features().filter(|(_, has)| *has).map(|(name, _)| name).collect();
        let bits =
            |key| found.number(key).filter(|bits| *bits > 0).map_or("none".into(), |bits| format!("{bits} bits"));
        about.extend([
            ("byte order", found.text(&ENDIAN).unwrap_or_default().to_owned()),
            ("pointer", bits(&POINTER_WIDTH)),
            ("char", if found.flag(&CHAR_SIGNED) == Some(true) { "signed" } else { "unsigned" }.into()),
            ("vectors", bits(&VECTOR_BITS)),
            ("features", features.join(" ")),
        ]);
    }
    let tools: Vec<_> = cell.tools.iter().map(|(tool, version)| format!("{tool} {version}")).collect();
    about.push(("tools", tools.join(", ")));
    json!({
        "target": one_line(&cell.name.target),
        "label": one_line(&cell.name.label),
        "good": cell.status() == Status::Green,
        "verdict": status_word(cell.status()),
        "tally": tally(cell.tests.iter()),
        "about": about.into_iter().map(|(name, value)| (name, one_line(&value))).collect::<Vec<_>>(),
    })
}

/// What is no one test's doing.
fn notices(results: &Results) -> Vec<Value> {
    let notice = |bad: bool, title: String, text: &str| json!({ "bad": bad, "title": one_line(&title), "text": printable(text) });
    let mut all = Vec::new();
    for (error, cells) in errors(results) {
        all.push(notice(true, format!("{}: {}", name_cells(&cells, results), error.message), &error.to_string()));
    }
    for (problem, cells) in problems(results) {
        let title = format!("{}: {} ({})", problem.binary, problem.text, name_cells(&cells, results));
        all.push(notice(true, title, &problem.output));
    }
    let mentions = differences(results).into_iter().filter(|(found, _)| !found.fails).map(|(found, cells)| {
        one_line(&format!("{} {} {} ({})", found.binary, found.name, found.text, name_cells(&cells, results)))
    });
    let missing = results.unavailable.iter().map(|missing| one_line(&format!("Not available: {}", missing.reason)));
    let checked = checkers_notes(results).into_iter().map(|note| one_line(&note));
    let notes: Vec<_> = missing.chain(mentions).chain(checked).collect();
    if !notes.is_empty() {
        all.push(notice(false, crate::model::text::count(notes.len(), "note"), &notes.join("\n")));
    }
    all
}

fn data(results: &Results) -> Value {
    let (mut texts, mut details) = (Pool::<String>::new(), Pool::<Detail>::new());
    let explanations = results.explanations_by_test();
    let mut rows = Vec::new();
    for ((binary, name), across) in by_test(results) {
        let mut row = Row { binary: texts.place(one_line(binary)), name: one_line(name), ..Row::default() };
        for (test, differences) in across {
            row.states.push(letter(test, !differences.is_empty()));
            row.times.push(test.map_or(0, |test| (test.seconds * 1000.0).round() as u64));
            let mut place = |text: Option<&str>| text.map_or(0, |text| texts.place(printable(text)));
            let facts = test.into_iter().flat_map(|test| &test.facts);
            row.details.push(details.place(Detail {
                reason: place(test.and_then(|test| instability(test).or(test.reason.as_deref()).or(provenance(test)))),
                output: place(test.map(output_of).as_deref()),
                rerun: place(test.and_then(|test| test.rerun.as_deref())),
                facts: facts.map(|(name, value)| [place(Some(name)), place(Some(value))]).collect(),
                differences: differences.into_iter().map(|text| place(Some(text))).collect(),
            }));
        }
        if row.details.iter().all(|place| *place == 0) {
            row.details.clear();
        }
        if row.times.iter().all(|time| *time == 0) {
            row.times.clear();
        }
        row.why = explanations.get(&(binary, name)).map(|found| {
            let lines = advice::lines(found).into_iter().map(|(label, text)| texts.place(format!("{label}: {text}")));
            json!({ "causes": found.causes, "text": one_line(&found.text), "lines": lines.collect::<Vec<_>>() })
        });
        rows.push(row);
    }
    let variant = results.variant.iter().map(|variant| format!("against {variant}"));
    let commit = results.commit.iter().map(|commit| format!("commit {}", commit.chars().take(12).collect::<String>()));
    json!({
        "good": results.status() == Status::Green,
        "verdict": status_word(results.status()),
        "summary": one_line(&[totals(results)].into_iter().chain(variant).chain(commit).collect::<Vec<_>>().join(" · ")),
        "notices": notices(results),
        "cells": results.cells.iter().map(cell).collect::<Vec<_>>(),
        "tests": rows,
        "details": details.into_list(),
        "texts": texts.into_list(),
    })
}

pub(crate) fn render(results: &Results) -> String {
    // Without a `<`, nothing in the data can end its element.
    let data = data(results).to_string().replace('<', "\\u003c");
    let style = format!("<style>\n{}</style>", include_str!("page.css"));
    let scripts = format!(
        "<script type=\"application/json\" id=\"data\">{data}</script>\n<script type=\"module\">\n{}</script>",
        include_str!("page.js")
    );
    include_str!("page.html").replacen("<!-- style -->", &style, 1).replacen("<!-- scripts -->", &scripts, 1)
}
