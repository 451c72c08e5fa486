//! Says how much running a test in one more cell would tell about its cause.
//!
//! Each condition that fits the cells so far predicts a pass or a failure in a further cell. A cell is worth running
//! where they disagree. This includes conditions that no cell has put to the test: when only user mode has run, the
//! emulator is a suspect too.

use super::condition::{Bound, Condition};
use super::traits::{Sample, Split, Traits, distinct};
use crate::schema::Cause;

/// How many further cells one test may take.
pub(crate) const MOST_FURTHER_CELLS: usize = 8;
/// How much more it counts to decide between two causes that the explanation names than to clear a suspect.
const RIVALS: usize = 32;
/// A property that this many failing ISAs share is taken to be no coincidence.
const ISAS_BEYOND_CHANCE: usize = 4;

/// What a further cell would tell, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    Nothing,
    /// It may decide something, by a property that only its probe can tell.
    Unknown,
    /// It narrows one cause down: which feature, or which length.
    Detail,
    /// It decides between causes. The number grows with the pairs that it decides.
    Causes(usize),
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
        // Code that needs large pages is too rare to boot a guest for, unless a cell has pointed that way.
        let passes = if everywhere { &split.passing } else { &within.passing };
        if matches!(condition, Condition::Pages(Bound::AtMost(_))) && passes.is_empty() {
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
fn worth(suspects: &[Suspect<'_>], named: &[Cause], cell: &Traits) -> Worth {
    let speaks = |suspect: &&Suspect<'_>| suspect.isas.as_ref().is_none_or(|isas| isas.contains(&cell.isa()));
    let predicting = |outcome: Option<bool>| {
        let these = suspects.iter().filter(speaks).filter(|suspect| suspect.condition.holds(cell) == outcome);
        distinct(these.map(|suspect| suspect.condition.cause()))
    };
    let (failure, pass, unknown) = (predicting(Some(true)), predicting(Some(false)), predicting(None));
    let are_rivals = |a: &Cause, b: &Cause| a != b && named.contains(a) && named.contains(b);
    let pairs = failure.iter().flat_map(|a| pass.iter().map(move |b| (a, b)));
    let decided: usize = pairs.map(|(a, b)| if are_rivals(a, b) { RIVALS } else { usize::from(a != b) }).sum();
    let may_decide = unknown.iter().any(|a| failure.iter().chain(&pass).any(|b| are_rivals(a, b)));
    match decided + if may_decide { RIVALS / 2 } else { 0 } {
        0 if !failure.is_empty() && !pass.is_empty() => Worth::Detail,
        0 if !unknown.is_empty() && suspects.iter().filter(speaks).count() > 1 => Worth::Unknown,
        0 => Worth::Nothing,
        weight => Worth::Causes(weight),
    }
}

/// The worth of each of `candidates`, which are cells that the test has not run in.
pub(crate) fn appraise(samples: &[Sample], candidates: &[Traits]) -> Vec<Worth> {
    let suspects = suspects(&Split::new(samples), candidates);
    let (named, _) = super::rule::explain(samples);
    candidates.iter().map(|cell| worth(&suspects, &named, cell)).collect()
}
