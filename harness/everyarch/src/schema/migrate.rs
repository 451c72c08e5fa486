//! Fills in what the result files of earlier releases lack.

use super::{CellName, Probe, Results};
use crate::model::properties::{ISA, PLATFORM, platform};

/// Version 0.1.0 wrote no labels, and its probes had neither `isa` nor `platform`.
pub(super) fn complete(results: &mut Results) {
    for cell in &mut results.cells {
        complete_cell(&mut cell.name, cell.probe.as_mut());
    }
    for trial in results.explanations.iter_mut().flat_map(|explanation| &mut explanation.trials) {
        complete_cell(&mut trial.cell, Some(&mut trial.probe));
    }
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
