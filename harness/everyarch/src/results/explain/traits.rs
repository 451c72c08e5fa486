//! The properties of a cell: as its probe found them, or as the catalog promises them before it has run.

use std::collections::BTreeMap;

use super::Trial;
use crate::catalog::{Cell, Endian, Mode};
use crate::machine::Probe;
use crate::results::CellResult;

/// What is known of a cell. `None` is unknown.
#[derive(Clone, Debug)]
pub(crate) struct Traits {
    /// The target and the label.
    pub(crate) title: String,
    pub(crate) target: String,
    pub(crate) mode: Mode,
    pub(crate) cpu: String,
    pub(super) endian: Option<Endian>,
    pub(super) pointer_width: Option<u32>,
    pub(super) char_signed: Option<bool>,
    pub(super) libc: Option<String>,
    pub(super) page_size: Option<u64>,
    pub(super) vector_bits: Option<u32>,
    pub(super) address_bits: Option<u32>,
    /// The features that the cell's ISA has a word for.
    pub(super) features: BTreeMap<String, Option<bool>>,
}

impl Traits {
    pub(super) fn new(title: String, target: &str, mode: Mode, cpu: &str, probe: Option<&Probe>) -> Self {
        let features = probe.into_iter().flat_map(|probe| &probe.features);
        Traits {
            title,
            target: target.to_owned(),
            mode,
            cpu: cpu.to_owned(),
            endian: probe.map(|probe| probe.endian),
            pointer_width: probe.map(|probe| probe.pointer_width),
            char_signed: probe.map(|probe| probe.char_signed),
            libc: probe.map(|probe| probe.libc.clone()),
            page_size: probe.map(|probe| probe.page_size),
            vector_bits: probe.map(|probe| probe.vector_bits),
            address_bits: probe.map(|probe| probe.address_bits),
            features: features.map(|(name, has)| (name.clone(), Some(*has))).collect(),
        }
    }

    /// What a cell should turn out to be, from the catalog and from what was found in the cells `seen`.
    pub(crate) fn promised(cell: &Cell<'_>, seen: &[Sample]) -> Self {
        let (target, cpu) = (cell.target, &cell.cpu);
        let mut relatives = seen.iter().map(|sample| &sample.traits).filter(|other| other.target == target.name);
        let relative = relatives.clone().next();
        let twin = relatives.find(|other| other.cpu == cpu.name);
        let feature = |name: &String| {
            let promised = cpu.has.contains(name).then_some(true).or(cpu.lacks.contains(name).then_some(false));
            (name.clone(), promised.or_else(|| *twin?.features.get(name)?))
        };
        Traits {
            endian: Some(target.machine.endian),
            pointer_width: Some(target.machine.pointer_width),
            char_signed: relative.and_then(|other| other.char_signed),
            libc: Some(if target.triple.contains("-musl") { "musl" } else { "glibc" }.into()),
            page_size: Some(cell.image.map_or(rustix::param::page_size() as u64, |image| image.pages.0)),
            vector_bits: cpu.vector_bits.or_else(|| twin?.vector_bits),
            address_bits: cpu.address_bits,
            features: target.probe.features.keys().map(feature).collect(),
            ..Traits::new(cell.to_string(), &target.name, cell.mode, &cpu.name, None)
        }
    }

    /// The target without its C library.
    pub(crate) fn isa(&self) -> &str {
        self.target.strip_suffix("-musl").unwrap_or(&self.target)
    }

    /// Whether the cpu has a feature, or false where its ISA has no such thing.
    pub(super) fn feature_is(&self, name: &str, value: bool) -> Option<bool> {
        self.features.get(name).map_or(Some(false), |has| has.map(|has| has == value))
    }
}

/// How one test went in one cell.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub(crate) traits: Traits,
    pub(super) passed: u32,
    pub(super) failed: u32,
}

impl Sample {
    pub(super) fn of_result(cell: &CellResult, fails: bool) -> Self {
        let mut traits = Traits::new(cell.title(), &cell.target, cell.mode, &cell.cpu, cell.probe.as_ref());
        traits.page_size = traits.page_size.or(cell.page_size);
        Sample { traits, passed: (!fails).into(), failed: fails.into() }
    }

    pub(super) fn of_trial(trial: &Trial) -> Self {
        let traits = Traits::new(trial.title(), &trial.target, trial.mode, &trial.cpu, Some(&trial.probe));
        Sample { traits, passed: trial.passed, failed: trial.failed }
    }

    pub(crate) fn fails(&self) -> bool {
        self.failed > 0
    }

    /// Whether it has both passed and failed.
    pub(crate) fn is_mixed(&self) -> bool {
        self.passed > 0 && self.failed > 0
    }

    pub(super) fn runs(&self) -> u32 {
        self.passed.saturating_add(self.failed)
    }
}

/// The cells where a test fails, and those where it passes.
#[derive(Clone)]
pub(super) struct Split<'a> {
    pub(super) failing: Vec<&'a Traits>,
    pub(super) passing: Vec<&'a Traits>,
}

impl<'a> Split<'a> {
    pub(super) fn new(samples: &'a [Sample]) -> Self {
        let side = |fails| samples.iter().filter(|sample| sample.fails() == fails).map(|s| &s.traits).collect();
        Split { failing: side(true), passing: side(false) }
    }

    /// The part that is on one of `isas`.
    pub(super) fn on(&self, isas: &[&str]) -> Self {
        let keep = |side: &[&'a Traits]| side.iter().copied().filter(|cell| isas.contains(&cell.isa())).collect();
        Split { failing: keep(&self.failing), passing: keep(&self.passing) }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &'a Traits> + Clone {
        self.failing.iter().chain(&self.passing).copied()
    }

    pub(super) fn failing_isas(&self) -> Vec<&'a str> {
        distinct(self.failing.iter().map(|cell| cell.isa()))
    }

    pub(super) fn passing_isas(&self) -> Vec<&'a str> {
        distinct(self.passing.iter().map(|cell| cell.isa()))
    }
}

/// Each item once, in the order of first appearance.
pub(super) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
