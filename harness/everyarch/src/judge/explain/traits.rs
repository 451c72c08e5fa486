//! The properties of a cell: as its probe found them, or as the catalog promises them before it has run.

use std::collections::BTreeMap;

use crate::model::properties::{self as keys, Key, Value, platform};
use crate::model::{CellId, CellSpec, Properties};
use crate::schema::{CellName, CellResult, Probe, Trial};

/// What is known of a cell. `None` is unknown.
#[derive(Clone, Debug)]
pub(crate) struct Traits {
    pub(crate) cell: CellId,
    pub(super) cpu: String,
    isa: String,
    pub(super) platform: String,
    pub(super) endian: Option<String>,
    pub(super) pointer_width: Option<u64>,
    pub(super) char_signed: Option<bool>,
    pub(super) libc: Option<String>,
    pub(super) page_size: Option<u64>,
    pub(super) vector_bits: Option<u64>,
    pub(super) address_bits: Option<u64>,
    /// The features that the cell's ISA has a word for.
    pub(super) features: BTreeMap<String, Option<bool>>,
}

impl Traits {
    pub(super) fn new(cell: CellId, cpu: &str, known: &Properties) -> Self {
        let text = |key: Key| known.text(&key).map(String::from);
        Traits {
            cpu: cpu.to_owned(),
            isa: text(keys::ISA).unwrap_or_else(|| cell.target.clone()),
            platform: text(keys::PLATFORM).unwrap_or_default(),
            endian: text(keys::ENDIAN),
            pointer_width: known.number(&keys::POINTER_WIDTH),
            char_signed: known.flag(&keys::CHAR_SIGNED),
            libc: text(keys::LIBC),
            page_size: known.number(&keys::PAGE_SIZE),
            vector_bits: known.number(&keys::VECTOR_BITS),
            address_bits: known.number(&keys::ADDRESS_BITS),
            features: known.features().map(|(name, has)| (name.to_owned(), Some(has))).collect(),
            cell,
        }
    }

    fn probed(name: &CellName, probe: Option<&Probe>) -> Self {
        Traits::new(name.id(), &name.cpu, &probe.map(Probe::properties).unwrap_or_default())
    }

    /// What a cell should turn out to be, from its promises and from what was found in the cells `seen`. Its probe
    /// reads `features`, and unless it promises otherwise its pages have the size `usual_pages`.
    pub(crate) fn promised(cell: &CellSpec, features: &[&str], usual_pages: u64, seen: &[Sample]) -> Self {
        let mut known = cell.stated.clone();
        known.set(keys::PAGE_SIZE, Value::Number(usual_pages));
        for promise in &cell.promises {
            if let [value] = &promise.allowed[..] {
                known.set(promise.key.clone(), value.clone());
            }
        }
        let mut traits = Traits::new(cell.id.clone(), &cell.cpu, &known);
        let mut relatives =
            seen.iter().map(|sample| &sample.traits).filter(|other| other.cell.target == cell.id.target);
        if let Some(relative) = relatives.clone().next() {
            traits.char_signed = relative.char_signed;
            traits.libc.clone_from(&relative.libc);
        }
        let twin = relatives.find(|other| other.cpu == cell.cpu);
        traits.vector_bits = traits.vector_bits.or_else(|| twin?.vector_bits);
        for &name in features {
            traits.features.entry(name.to_owned()).or_insert_with(|| *twin?.features.get(name)?);
        }
        traits
    }

    pub(crate) fn isa(&self) -> &str {
        &self.isa
    }

    /// Whether an emulator answers its system calls, and no kernel of the target.
    pub(super) fn is_translated(&self) -> bool {
        self.platform == platform::TRANSLATOR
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
        let mut traits = Traits::probed(&cell.name, cell.probe.as_ref());
        traits.page_size = traits.page_size.or(cell.page_size);
        Sample { traits, passed: (!fails).into(), failed: fails.into() }
    }

    pub(super) fn of_trial(trial: &Trial) -> Self {
        let traits = Traits::probed(&trial.cell, Some(&trial.probe));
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
