//! Experiments that build a test again with one property of C changed: which to make, and what they showed.

use super::condition::Condition;
use super::property::{PROPERTIES, Property, Rebuild, Strength};
use super::traits::{Sample, Split, Traits};
use crate::model::CellId;
use crate::schema::Trial;

/// The flags of a rebuild that changes nothing but the folder, which is a fresh one.
pub(crate) const CONTROL: &[&str] = &["-DEVERYARCH_CONTROL"];

/// Whether a fresh folder alone changes the outcome in the cell of `sample`.
pub(super) fn depends_on_folder(sample: &Sample, trials: &[Trial]) -> bool {
    let mut controls = trials.iter().filter(|trial| trial.flags == CONTROL).map(Sample::of_trial);
    controls.any(|fresh| fresh.traits.cell == sample.traits.cell && fresh.fails() != sample.fails())
}

/// How a test went when it was built with the flags of `rebuild`.
pub(super) struct Rebuilt<'a> {
    pub(super) property: &'static Property,
    pub(super) rebuild: &'static Rebuild,
    /// The same cell, with the project's own build.
    pub(super) control: &'a Sample,
    /// Whether the outcome was the other one, time after time.
    pub(super) followed: bool,
}

impl Rebuilt<'_> {
    pub(super) fn confirms(&self) -> bool {
        self.followed && self.rebuild.strength != Strength::OnlyRefutes
    }

    /// `has_rust` says that the test may hold code which the flags did not reach.
    pub(super) fn refutes(&self, has_rust: bool) -> bool {
        !self.followed && self.rebuild.strength != Strength::OnlyConfirms && (self.property.only_in_c || !has_rust)
    }

    /// What was seen, as a clause.
    pub(super) fn phrase(&self) -> String {
        let outcome = if self.control.fails() { "passes" } else { "fails" };
        format!("built with {}, it {outcome} on {}", self.rebuild.flags.join(" "), self.control.traits.cell.target)
    }
}

fn each_rebuild() -> impl Iterator<Item = (&'static Property, &'static Rebuild)> {
    PROPERTIES.iter().flat_map(|property| property.rebuilds.iter().map(move |rebuild| (property, rebuild)))
}

/// What those of `trials` that had flags came to, in the order of the table. One that wavered says nothing.
pub(super) fn outcomes<'a>(samples: &'a [Sample], trials: &[Trial]) -> Vec<Rebuilt<'a>> {
    let mut all = Vec::new();
    for (property, rebuild) in each_rebuild() {
        for tried in trials.iter().filter(|trial| trial.flags == rebuild.flags).map(Sample::of_trial) {
            let Some(control) = samples.iter().find(|sample| sample.traits.cell == tried.traits.cell) else { continue };
            if depends_on_folder(control, trials) {
                continue;
            }
            let followed = tried.fails() != control.fails();
            if !tried.is_mixed() && (tried.is_repeated() || !followed && tried.runs() > 0) {
                all.push(Rebuilt { property, rebuild, control, followed });
            }
        }
    }
    all
}

/// A rebuild that is worth making.
pub(crate) struct Proposal {
    pub(crate) flags: &'static [&'static str],
    /// The cells where it could be made, which all fail or all pass.
    pub(crate) cells: Vec<CellId>,
    pub(crate) cells_fail: bool,
    /// Whether its property separates the cells. If not, it may still be the cause: the probe compiles one expression
    /// with one set of flags, and the project compiles others.
    pub(crate) fits: bool,
}

/// The rebuilds that could tell something about `split`, in the order to make them.
pub(super) fn proposals(split: &Split<'_>) -> Vec<Proposal> {
    // One build that passes and fails, by the cell that it runs in, is not wrong for what its compiler did.
    let is_shared = |failing: &&Traits| split.passing.iter().any(|cell| cell.cell.target == failing.cell.target);
    if split.passing.is_empty() || split.failing.iter().all(is_shared) {
        return Vec::new();
    }
    let mut fitting = Condition::true_of_failures(split, &split.all().collect::<Vec<_>>());
    fitting.retain(|condition| condition.is_false_of_passes(split));
    let mut all = Vec::new();
    for (property, rebuild) in each_rebuild().filter(|(property, _)| !split.leads.ruled_out.contains(property)) {
        let has = |cell: &Traits, wanted: Option<&str>| {
            wanted.is_none_or(|wanted| cell.value(property).is_some_and(|value| value.to_string() == wanted))
        };
        let fits = fitting.iter().any(|condition| condition.property() == Some(property));
        // A trap cannot mend a failure. It is easy to break a pass, so that counts only for a property that fits.
        let is_trap = rebuild.from.is_none();
        let sides = [
            (true, &split.failing, &split.passing, !is_trap),
            (false, &split.passing, &split.failing, is_trap || fits && rebuild.strength != Strength::OnlyConfirms),
        ];
        for (cells_fail, own, other, is_allowed) in sides {
            let cells: Vec<_> =
                own.iter().filter(|cell| has(cell, rebuild.from)).map(|cell| cell.cell.clone()).collect();
            if is_allowed && !cells.is_empty() && other.iter().any(|cell| has(cell, rebuild.to)) {
                all.push((property, Proposal { flags: rebuild.flags, cells, cells_fail, fits }));
                break;
            }
        }
    }
    // Where a failure can be mended, there is no need to break a pass too.
    let mended: Vec<_> =
        all.iter().filter(|(_, proposal)| proposal.cells_fail).map(|(property, _)| *property).collect();
    all.retain(|(property, proposal)| proposal.cells_fail || !mended.contains(property));
    all.into_iter().map(|(_, proposal)| proposal).collect()
}
