//! `--message-format json`: a line of JSON on standard output for each thing that a run finds, as it finds it.

use serde_json::{Value, json};

use crate::model::error::Result;
use crate::report::terminal::status_word;
use crate::run::Surveyed;
use crate::schema::{CellResult, Results, Status};

fn line(kind: &str, mut fields: Value) -> String {
    fields["type"] = kind.into();
    format!("{fields}\n")
}

/// A line for each test of a cell that has ended.
pub(super) fn tests_with_label(cell: &CellResult, label: &str) -> String {
    let mut lines = String::new();
    for test in &cell.tests {
        let mut fields = json!(crate::report::without_colours_in(test));
        (fields["target"], fields["label"]) = (json!(cell.name.target), json!(label));
        lines += &line("test", fields);
    }
    lines
}

/// A line for each cell, without its tests, and one for the run.
pub(super) fn end_of(results: &Results) -> String {
    let mut lines = String::new();
    for cell in &results.cells {
        let mut fields = json!(CellResult { tests: Vec::new(), ..cell.clone() });
        fields.as_object_mut().and_then(|fields| fields.remove("tests"));
        fields["success"] = json!(cell.status() == Status::Green);
        lines += &line("cell", fields);
    }
    let (status, Results { unavailable, explanations, .. }) = (results.status(), results);
    let (success, status) = (status == Status::Green, status_word(status).to_lowercase());
    lines
        + &line(
            "run",
            json!({ "success": success, "status": status, "unavailable": unavailable, "explanations": explanations }),
        )
}

/// Prints a binary for `--no-run`, or its tests for `--list`.
pub(super) fn print_surveyed(found: &Surveyed, lists: bool, as_json: bool) -> Result<()> {
    let (target, binary) = (&found.cell.target, found.binary.to_string());
    let program = found.program.as_ref().map(|program| program.display().to_string());
    let for_test = |name: String| match as_json {
        true => line("listed", json!({ "target": target, "binary": binary, "name": name })),
        false => format!("{}: test\n", crate::report::one_line(&format!("{target} {binary} {name}"))),
    };
    super::print(&match (lists, as_json) {
        (true, _) => found.tests.iter().map(|test| for_test(test.to_string())).collect(),
        (false, true) => line("built", json!({ "target": target, "binary": binary, "program": program })),
        (false, false) => program.map_or_else(String::new, |program| format!("{target} {binary} {program}\n")),
    })
}
