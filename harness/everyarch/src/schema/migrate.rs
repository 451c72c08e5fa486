//! Fills in what the result files and snapshots of earlier releases lack.

use super::{CellName, Probe, Results};
use crate::model::properties::{ISA, PLATFORM, platform};

/// Version 0.1.0 wrote no labels, and its probes had neither `isa` nor `platform`.
pub(super) fn complete(results: &mut Results) {
    for test in results.cells.iter_mut().flat_map(|cell| &mut cell.tests) {
        test.binary = binary(&test.binary);
    }
    for explanation in &mut results.explanations {
        explanation.binary = binary(&explanation.binary);
    }
    for cell in &mut results.cells {
        complete_cell(&mut cell.name, cell.probe.as_mut());
    }
    for trial in results.explanations.iter_mut().flat_map(|explanation| &mut explanation.trials) {
        complete_cell(&mut trial.cell, Some(&mut trial.probe));
    }
}

/// Version 0.1.0 gave each of CTest's tests with a time limit a binary of its own, `PROJECT::ctest/NAME`.
pub(super) fn binary(id: &str) -> String {
    id.split_once("::ctest/").map_or_else(|| id.to_owned(), |(project, _)| format!("{project}::ctest"))
}

fn complete_cell(name: &mut CellName, probe: Option<&mut Probe>) {
    if !name.label.is_empty() {
        return;
    }
    let CellName { target, mode, cpu, .. } = &*name;
    if let Some(probe) = probe {
        let platform = match &**mode {
            "user" => platform::TRANSLATOR,
            "system" => platform::GUEST,
            "native" => platform::HOST,
            _ => platform::BOARD,
        };
        probe.values.entry(PLATFORM).or_insert(platform.into());
        probe.values.entry(ISA).or_insert(target.strip_suffix("-musl").unwrap_or(target).into());
    }
    name.label = match &name.image {
        _ if mode == "native" => mode.clone(),
        Some(image) => format!("{mode}/{image}/{cpu}"),
        None => format!("{mode}/{cpu}"),
    };
}
