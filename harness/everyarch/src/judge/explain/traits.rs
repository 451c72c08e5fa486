//! The properties of a cell: as its probe found them, or as the catalog promises them before it has run.

use std::collections::BTreeMap;

use super::property::{PROPERTIES, Property, SetBy};
use crate::model::properties::{self as keys, Key, Value, platform};
use crate::model::{CellId, CellSpec, Clue, Properties};
use crate::schema::{Cause, CellName, CellResult, Probe, TestResult, Trial};

/// What is known of a cell. What it lacks is unknown.
#[derive(Clone, Debug)]
pub(crate) struct Traits {
    pub(crate) cell: CellId,
    pub(super) cpu: String,
    pub(super) known: Properties,
    /// The features that the cell's ISA has a word for.
    pub(super) features: BTreeMap<String, Option<bool>>,
}

impl Traits {
    pub(super) fn new(cell: CellId, cpu: &str, known: Properties) -> Self {
        let features = known.features().map(|(name, has)| (name.to_owned(), Some(has))).collect();
        Traits { cell, cpu: cpu.to_owned(), known, features }
    }

    fn of_probe(name: &CellName, probe: Option<&Probe>) -> Self {
        Traits::new(name.id(), &name.cpu, probe.map(Probe::properties).unwrap_or_default())
    }

    /// A cell whose probe `found` this.
    pub(crate) fn probed(cell: &CellSpec, mut found: Properties) -> Self {
        found.0.extend(cell.stated.0.clone());
        Traits::new(cell.id.clone(), &cell.cpu, found)
    }

    /// What a cell should turn out to be: from its promises, else from what was found in the cells `seen`, else as is
    /// `usual` for its target. Its probe reads `features`.
    pub(crate) fn promised(cell: &CellSpec, features: &[&str], mut usual: Properties, seen: &[Sample]) -> Self {
        let relatives = seen.iter().map(|sample| &sample.traits).filter(|other| other.cell.target == cell.id.target);
        let mut same_cpu = None;
        for other in relatives {
            let are_translated =
                other.is_translated() && cell.stated.text(&keys::PLATFORM) == Some(platform::TRANSLATOR);
            let is_shared = |property: &&Property| match property.set_by {
                SetBy::Isa | SetBy::Target => true,
                SetBy::Cpu => other.cpu == cell.cpu,
                SetBy::Cell => are_translated,
            };
            let shared = PROPERTIES.iter().filter(is_shared);
            usual.0.extend(shared.filter_map(|property| Some((property.key(), other.value(property)?.clone()))));
            if other.cpu == cell.cpu {
                usual.0.extend(other.vector_bits().map(|bits| (keys::VECTOR_BITS, Value::Number(bits))));
                same_cpu = Some(other);
            }
        }
        for promise in &cell.promises {
            if let [value] = &promise.allowed[..] {
                usual.set(promise.key.clone(), value.clone());
            }
        }
        let mut traits = Traits::probed(cell, usual);
        for &name in features {
            traits.features.entry(name.to_owned()).or_insert_with(|| *same_cpu?.features.get(name)?);
        }
        traits
    }

    pub(super) fn value(&self, property: &Property) -> Option<&Value> {
        self.known.0.get(&property.key())
    }

    pub(super) fn has_same(&self, key: &Key, other: &Traits) -> bool {
        self.known.0.get(key) == other.known.0.get(key)
    }

    /// Whether the probe tells the two apart.
    pub(crate) fn differs_from(&self, other: &Traits) -> bool {
        self.known != other.known
    }

    pub(crate) fn isa(&self) -> &str {
        self.known.text(&keys::ISA).unwrap_or(&self.cell.target)
    }

    pub(super) fn platform(&self) -> &str {
        self.known.text(&keys::PLATFORM).unwrap_or_default()
    }

    pub(super) fn vector_bits(&self) -> Option<u64> {
        self.known.number(&keys::VECTOR_BITS)
    }

    /// Whether an emulator answers its system calls, and no kernel of the target.
    pub(crate) fn is_translated(&self) -> bool {
        self.platform() == platform::TRANSLATOR
    }

    pub(super) fn is_native(&self) -> bool {
        self.platform() == platform::HOST
    }

    /// Whether what a test does there is done to the host.
    pub(crate) fn uses_hosts_kernel(&self) -> bool {
        self.is_translated() || self.is_native()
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
    pub(super) clues: Vec<Clue>,
}

impl Sample {
    pub(super) fn of_result(cell: &CellResult, test: &TestResult) -> Self {
        let mut traits = Traits::of_probe(&cell.name, cell.probe.as_ref());
        if let Some(size) = cell.page_size {
            traits.known.0.entry(keys::PAGE_SIZE).or_insert(Value::Number(size));
        }
        let fails = test.outcome.is_failure();
        Sample { traits, passed: (!fails).into(), failed: fails.into(), clues: test.clues.clone() }
    }

    pub(super) fn of_trial(trial: &Trial) -> Self {
        let traits = Traits::of_probe(&trial.cell, Some(&trial.probe));
        Sample { traits, passed: trial.passed, failed: trial.failed, clues: trial.clues.clone() }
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

    /// Whether it has run often enough for an experiment to rest on.
    pub(crate) fn is_repeated(&self) -> bool {
        self.runs() > 1
    }
}

/// What is known of a failure's cause besides the cells where it happens.
#[derive(Clone, Debug, Default)]
pub(super) struct Leads {
    /// The properties that it cannot be.
    pub(super) ruled_out: Vec<&'static Property>,
    /// The causes that come first if they fit, from the best supported.
    pub(super) favoured: Vec<Cause>,
}

/// The cells where a test fails, and those where it passes.
#[derive(Clone)]
pub(super) struct Split<'a> {
    pub(super) failing: Vec<&'a Traits>,
    pub(super) passing: Vec<&'a Traits>,
    pub(super) leads: &'a Leads,
}

impl<'a> Split<'a> {
    pub(super) fn new(samples: &'a [Sample], leads: &'a Leads) -> Self {
        let side = |fails| samples.iter().filter(|sample| sample.fails() == fails).map(|s| &s.traits).collect();
        Split { failing: side(true), passing: side(false), leads }
    }

    /// The part that is on one of `isas`.
    pub(super) fn on(&self, isas: &[&str]) -> Self {
        let keep = |side: &[&'a Traits]| side.iter().copied().filter(|cell| isas.contains(&cell.isa())).collect();
        Split { failing: keep(&self.failing), passing: keep(&self.passing), leads: self.leads }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &'a Traits> + Clone {
        self.failing.iter().chain(&self.passing).copied()
    }

    pub(super) fn failing_isas(&self) -> Vec<&'a str> {
        distinct(self.failing.iter().map(|cell| cell.isa()))
    }

    /// Whether each ISA fails in all its cells or in none.
    pub(super) fn follows_isas(&self) -> bool {
        self.on(&self.failing_isas()).passing.is_empty()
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
