//! Finds the simplest rule that fits a test's passes and failures, and puts it in words.
//!
//! From the simplest: one condition; one condition within the ISAs that fail; a rule for each ISA; two conditions at
//! once; a list of cells.

use std::collections::BTreeMap;

use super::condition::Condition;
use super::traits::{Sample, Split, distinct};
use crate::model::properties::platform;
use crate::model::text::count;
use crate::schema::Cause;

/// The causes and the text for samples that hold a failure, and no cell that both passed and failed.
pub(super) fn explain(samples: &[Sample]) -> (Vec<Cause>, String) {
    let split = Split::new(samples);
    if split.passing.is_empty() {
        let text = match &split.failing[..] {
            [_] => "fails in the only cell that ran it".to_owned(),
            all => format!("fails in all {} that ran it", count(all.len(), "cell")),
        };
        let emulated = split.failing.iter().all(|cell| cell.is_translated());
        return (vec![Cause::Everywhere], if emulated { text + ", under qemu-user" } else { text });
    }
    let repeated = samples.iter().any(|sample| sample.failed > 1);
    let rule = one_condition(&split).unwrap_or_else(|| by_isa(&split, repeated));
    let doubt = if rule.in_doubt { "; the cells that ran cannot tell which" } else { "" };
    (rule.causes, format!("fails only {}{doubt}", rule.phrase))
}

struct Rule {
    causes: Vec<Cause>,
    /// Completes "it fails only ...".
    phrase: String,
    /// Whether it names rival causes.
    in_doubt: bool,
}

/// Rival conditions that each separate the cells, by cause. The first of each is the one to name.
type Rivals<'a> = BTreeMap<Cause, Vec<Condition<'a>>>;

fn rivals<'a>(split: &Split<'a>) -> Rivals<'a> {
    let mut found = Rivals::new();
    for condition in Condition::true_of_failures(split, &split.all().collect::<Vec<_>>()) {
        if condition.is_false_of_passes(split) && condition.has_contrast(split) {
            found.entry(condition.cause()).or_default().push(condition);
        }
    }
    found
}

/// "a", "a and b", "a, b and c".
fn list<T: AsRef<str>>(words: &[T], last_joint: &str) -> String {
    let words: Vec<_> = words.iter().map(T::as_ref).collect();
    match &words[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {last_joint} {last}", most.join(", ")),
        few => few.concat(),
    }
}

/// Words for the conditions of one cause. Features that the cells cannot tell apart are all named.
fn phrase(conditions: &[Condition<'_>]) -> String {
    let Condition::Feature(_, first_has) = conditions[0] else { return conditions[0].phrase() };
    let features = |wanted: bool| {
        let names = conditions.iter().filter_map(|condition| match *condition {
            Condition::Feature(name, has) if has == wanted => Some(name),
            _ => None,
        });
        let names: Vec<_> = names.collect();
        (!names.is_empty()).then(|| format!("{} {}", if wanted { "with" } else { "without" }, list(&names, "or")))
    };
    let both: Vec<_> = [first_has, !first_has].into_iter().filter_map(features).collect();
    let addresses = conditions.iter().find(|condition| matches!(condition, Condition::Addresses(_)));
    let addresses = addresses.map_or_else(String::new, |condition| format!(", or {}", condition.phrase()));
    format!("on a cpu {}{addresses}", both.join(", or "))
}

impl Rule {
    /// The rule that names each of the rivals, with the ISAs that fail after the first.
    fn of(rivals: &Rivals<'_>, isas: &[&str]) -> Self {
        let mut phrases: Vec<_> = rivals.values().map(|conditions| phrase(conditions)).collect();
        if rivals.keys().next() != Some(&Cause::Arch) && !isas.is_empty() {
            phrases[0] += &format!(" ({})", isas.join(", "));
            if let (Some(Condition::Isa(_, true)), Some(last)) =
                (rivals.get(&Cause::Arch).and_then(|conditions| conditions.first()), phrases.last_mut())
            {
                *last = "on that one ISA".into();
            }
        }
        Rule { causes: rivals.keys().copied().collect(), in_doubt: phrases.len() > 1, phrase: phrases.join(", or ") }
    }

    fn on(self, isas: &[&str]) -> Self {
        Rule {
            phrase: format!("on {} {}", list(isas, "and"), self.phrase.replacen("on a cpu", "with a cpu", 1)),
            ..self
        }
    }
}

fn one_condition(split: &Split<'_>) -> Option<Rule> {
    let isas = split.failing_isas();
    let mut everywhere = rivals(split);
    // A feature belongs to its ISA, so it is no simpler than another condition that holds only there.
    if everywhere.values().all(|conditions| conditions[0].belongs_to_an_isa()) {
        let within = rivals(&split.on(&isas));
        if within.iter().any(|(cause, own)| everywhere.get(cause).is_none_or(|all| !all.contains(&own[0]))) {
            return Some(Rule::of(&within, &[]).on(&isas));
        }
    }
    // "On all but one" is worth saying only as the rival of a property.
    if everywhere.len() == 1 && isas.len() > 1 {
        everywhere.remove(&Cause::Arch);
    }
    let passes_too = match (everywhere.len(), &everywhere.values().next()?[0]) {
        (1, Condition::Platform(platform::TRANSLATOR, true)) => " and passes on a real kernel",
        (1, Condition::Platform(platform::TRANSLATOR, false)) => " and passes under qemu-user",
        _ => "",
    };
    let rule = Rule::of(&everywhere, if passes_too.is_empty() { &isas } else { &[] });
    Some(Rule { phrase: rule.phrase + passes_too, ..rule })
}

fn by_isa(split: &Split<'_>, repeated: bool) -> Rule {
    let passing = split.passing_isas();
    let (partly, wholly): (Vec<_>, Vec<_>) = split.failing_isas().into_iter().partition(|isa| passing.contains(isa));
    let mut found: Vec<_> = partly.iter().map(|isa| rivals(&split.on(&[isa]))).collect();
    // A cause that fits on each ISA is likelier than a different one on each.
    let shared = |cause: &&Cause| found.iter().all(|rivals| rivals.contains_key(cause));
    let shared: Vec<Cause> = found.iter().flat_map(Rivals::keys).filter(shared).copied().collect();
    if !shared.is_empty() {
        found.iter_mut().for_each(|rivals| rivals.retain(|cause, _| shared.contains(cause)));
    }

    let mut rules = Vec::new();
    if !wholly.is_empty() {
        let clear = passing.iter().filter(|isa| !partly.contains(isa));
        let rest = split.on(&wholly.iter().chain(clear).copied().collect::<Vec<_>>());
        let plain =
            || Rule { causes: vec![Cause::Arch], phrase: format!("on {}", list(&wholly, "and")), in_doubt: false };
        rules.push(one_condition(&rest).filter(|_| !rest.passing.is_empty()).unwrap_or_else(plain));
    }
    for (isa, rivals) in partly.iter().zip(&found) {
        let own = split.on(&[isa]);
        let rule = if rivals.is_empty() {
            two_conditions(&own).unwrap_or_else(|| listed_cells(&own, repeated))
        } else {
            Rule::of(rivals, &[])
        };
        rules.push(rule.on(&[isa]));
    }
    Rule {
        causes: distinct(rules.iter().flat_map(|rule| rule.causes.iter().copied())),
        phrase: rules.iter().map(|rule| &*rule.phrase).collect::<Vec<_>>().join(", and "),
        in_doubt: rules.iter().any(|rule| rule.in_doubt),
    }
}

fn two_conditions(split: &Split<'_>) -> Option<Rule> {
    let all = Condition::true_of_failures(split, &split.all().collect::<Vec<_>>());
    let mut pairs = all.iter().enumerate().flat_map(|(at, a)| all[at + 1..].iter().map(move |b| (a, b)));
    let (a, b) = pairs
        .find(|(a, b)| split.passing.iter().all(|cell| a.holds(cell) == Some(false) || b.holds(cell) == Some(false)))?;
    let phrase = format!("{} and {}", a.phrase(), b.phrase());
    Some(Rule { causes: distinct([a.cause(), b.cause()]), phrase, in_doubt: false })
}

/// The last resort: the cpus differ in something that the probe does not read, or the failures are chance.
fn listed_cells(split: &Split<'_>, repeated: bool) -> Rule {
    let cpus = distinct(split.failing.iter().map(|cell| &*cell.cpu));
    let by_cpu = split.passing.iter().all(|cell| !cpus.contains(&&*cell.cpu));
    let labels: Vec<_> = split.failing.iter().map(|traits| &*traits.cell.label).collect();
    let (place, mut causes) = match (by_cpu, repeated) {
        (true, _) => (format!("with the cpu {}", list(&cpus, "or")), vec![Cause::CpuFeature]),
        (false, true) => (format!("in {}", list(&labels, "and")), vec![Cause::CpuFeature, Cause::Mode]),
        (false, false) => (format!("in {}", list(&labels, "and")), Vec::new()),
    };
    causes.extend((!repeated).then_some(Cause::Flaky));
    let chance = if repeated { "" } else { ", so it may be flaky" };
    Rule { causes, phrase: format!("{place}, which no probed property sets apart{chance}"), in_doubt: false }
}
