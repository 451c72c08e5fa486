//! Says how much running a test in one more cell would tell about its cause.
//!
//! Each condition that fits the cells so far predicts a pass or a failure in a further cell. A cell is worth running
//! where they disagree. This includes conditions that no cell has put to the test: when only user mode has run, the
//! emulator is a suspect too.

use super::condition::{Bound, Condition};
use super::traits::{Split, Traits, distinct};
use crate::schema::Cause;

/// How many further cells one test may take of the quick ones, and how many of the others.
pub(crate) const MOST_FURTHER_CELLS: usize = 8;
/// How many cleared suspects the chance of deciding between named causes is worth.
const MAY_DECIDE: usize = 8;
/// A property that this many failing ISAs share is taken to be no coincidence.
pub(super) const ISAS_BEYOND_CHANCE: usize = 4;

/// What a further cell would tell, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Benefit {
    None,
    /// It may clear a suspect, by a property that only its probe can tell.
    MayClear,
    /// It narrows one cause down: which feature, or which length.
    Narrows,
    /// It may decide between causes that the explanation names, by a property that only its probe can tell.
    MayDecide,
    /// It decides between so many pairs of causes, of which no cell has put one to the test yet.
    Clears(usize),
    /// It decides between so many pairs of causes that the explanation names.
    Decides(usize),
}

/// A condition that fits the cells so far, and the ISAs that it speaks of if not all.
struct Suspect<'a> {
    condition: Condition<'a>,
    isas: Option<Vec<&'a str>>,
}

fn suspects<'a>(split: &Split<'a>, candidates: &'a [Traits]) -> Vec<Suspect<'a>> {
    let isas = split.failing_isas();
    let within = split.on(&isas);
    let cells: Vec<_> = split.all().chain(candidates).collect();
    let fitting = Condition::true_of_failures(split, &cells).into_iter().filter_map(|condition| {
        let everywhere = condition.is_false_of_passes(split);
        // Code that needs large pages, or fails at one size alone, is too rare to look for unless a cell points that way.
        let passes = if everywhere { &split.passing } else { &within.passing };
        let needs_large_pages =
            condition.cause() == Cause::PageSize && matches!(condition.bound(), Some(Bound::AtMost(_)));
        let is_far_fetched = needs_large_pages || matches!(condition.bound(), Some(Bound::Exactly(_)));
        if is_far_fetched && passes.is_empty() {
            return None;
        }
        let fits = everywhere || condition.varies_within_an_isa() && condition.is_false_of_passes(&within);
        // On another ISA, a feature's name or a vector's length stands for something else.
        let travels = everywhere && !matches!(condition.cause(), Cause::CpuFeature | Cause::VectorLength);
        fits.then(|| Suspect { condition, isas: (!travels).then(|| isas.clone()) })
    });
    let mut found: Vec<_> = fitting.collect();
    if within.passing.is_empty() && !split.passing.is_empty() {
        // These ISAs may each fail for a reason of their own, and then a new one would pass.
        if (2..ISAS_BEYOND_CHANCE).contains(&isas.len()) {
            let new = candidates.iter().map(Traits::isa).filter(|isa| split.all().all(|cell| cell.isa() != *isa));
            found.push(Suspect { condition: Condition::Isa(isas[0], true), isas: Some(new.collect()) });
        }
        found.push(Suspect { condition: Condition::Always, isas: Some(isas) });
    } else if found.is_empty() && isas.len() > 1 {
        for isa in isas {
            let own = suspects(&split.on(&[isa]), candidates).into_iter();
            found.extend(own.map(|suspect| Suspect { isas: Some(vec![isa]), ..suspect }));
        }
    }
    found
}

/// What a cell would tell, where the explanation so far has the causes `named`.
fn benefit(suspects: &[Suspect<'_>], named: &[Cause], cell: &Traits) -> Benefit {
    let speaks = |suspect: &&Suspect<'_>| suspect.isas.as_ref().is_none_or(|isas| isas.contains(&cell.isa()));
    let predicting = |outcome: Option<bool>| {
        let these = suspects.iter().filter(speaks).filter(|suspect| suspect.condition.holds(cell) == outcome);
        distinct(these.map(|suspect| suspect.condition.cause()))
    };
    let (failure, pass, unknown) = (predicting(Some(true)), predicting(Some(false)), predicting(None));
    let are_rivals = |a: &Cause, b: &Cause| a != b && named.contains(a) && named.contains(b);
    let pairs = failure.iter().flat_map(|a| pass.iter().map(move |b| (a, b))).filter(|(a, b)| a != b);
    let may_decide = unknown.iter().any(|a| failure.iter().chain(&pass).any(|b| are_rivals(a, b)));
    match (pairs.clone().filter(|(a, b)| are_rivals(a, b)).count(), pairs.count()) {
        (rivals @ 1.., _) => Benefit::Decides(rivals),
        (_, others @ 1..) => Benefit::Clears(others + usize::from(may_decide) * MAY_DECIDE),
        _ if may_decide => Benefit::MayDecide,
        _ if !failure.is_empty() && !pass.is_empty() => Benefit::Narrows,
        _ if !unknown.is_empty() && suspects.iter().filter(speaks).count() > 1 => Benefit::MayClear,
        _ => Benefit::None,
    }
}

/// The benefit of each of `candidates`, which are cells that the test has not run in.
pub(super) fn appraise(split: &Split<'_>, candidates: &[Traits]) -> Vec<Benefit> {
    let suspects = suspects(split, candidates);
    let (named, _) = super::rule::explain(split, true);
    candidates.iter().map(|cell| benefit(&suspects, &named, cell)).collect()
}
