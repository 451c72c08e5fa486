//! A target on which no test of its own passed or failed has shown nothing, however little went wrong.

use super::cell_error;
use crate::model::error::Error;
use crate::model::{Outcome, Place};
use crate::schema::{CellResult, Results, TestResult};

/// Gives an error to the cells of each such target, among those of which `has_every_cell` holds.
pub(super) fn refuse(results: &mut Results, has_every_cell: impl Fn(&str) -> bool) {
    // A snapshot can show that a target lacks the tests that a filter takes, but not that the filter is of any use.
    let has_shown_something = |cell: &CellResult| cell.tests.iter().any(|test| test.ran() || !cell.idle_by_choice);
    let filter_is_sound = results.is_partial() || results.cells.iter().any(has_shown_something);
    for cells in results.cells.chunk_by_mut(|a, b| a.name.target == b.name.target) {
        let is_busy =
            |cell: &CellResult| cell.error.is_some() || cell.stopped_early || cell.tests.iter().any(TestResult::ran);
        let is_excused = filter_is_sound && cells.iter().all(|cell| cell.idle_as_recorded);
        if is_excused || cells.iter().any(is_busy) || !has_every_cell(&cells[0].name.target) {
            continue;
        }
        for cell in cells {
            cell.error = Some(cell_error(&why(cell)));
            (cell.idle_as_recorded, cell.idle_by_choice) = (false, false);
        }
    }
}

fn why(cell: &CellResult) -> Error {
    let tests = &cell.tests;
    let kinds = [
        ("skipped", tests.iter().filter(|test| test.outcome == Outcome::Skip).count()),
        ("ran on the host", tests.iter().filter(|test| test.ran_on == Place::Host).count()),
        ("only compiled", tests.iter().filter(|test| test.ran_on == Place::Compiler).count()),
    ];
    let parts: Vec<_> =
        kinds.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{count} {what}")).collect();
    if parts.is_empty() {
        return Error::unavailable("no test ran");
    }
    let help = match cell.idle_by_choice {
        true => "the tests that do run were left out",
        false => "if that is as it should be, record it with --accept",
    };
    Error::unavailable(format!("no test ran on the target ({})", parts.join(", "))).help(help)
}
