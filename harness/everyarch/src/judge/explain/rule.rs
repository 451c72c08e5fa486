//! Finds the simplest rule that fits a test's passes and failures, and puts it in words.
//!
//! From the simplest: one condition; one condition within the ISAs that fail; a rule for each ISA; two conditions at
//! once; a list of cells.

use super::condition::{Bound, Condition};
use super::traits::{Split, distinct};
use crate::model::properties::platform;
use crate::model::text::count;
use crate::schema::Cause;

/// How many rival causes a text spells out.
const MOST_PHRASES: usize = 3;

/// The causes and the text for a test that fails somewhere. `repeated` says that a failure was seen to come again.
pub(super) fn explain(split: &Split<'_>, repeated: bool) -> (Vec<Cause>, String) {
    if split.passing.is_empty() {
        let text = match &split.failing[..] {
            [_] => "fails in the only cell that ran it".to_owned(),
            all => format!("fails in all {} that ran it", count(all.len(), "cell")),
        };
        let remark = if split.failing.iter().all(|cell| cell.is_translated()) {
            ", under qemu-user"
        } else if split.failing.len() > 1 && split.failing.iter().any(|cell| cell.is_native()) {
            ", the host among them, so the port did not break it"
        } else {
            ""
        };
        return (vec![Cause::Everywhere], text + remark);
    }
    let rule = one_condition(split).unwrap_or_else(|| by_isa(split, repeated));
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

/// A cause that separates the cells.
struct Rival<'a> {
    cause: Cause,
    /// The first is the one to name.
    conditions: Vec<Condition<'a>>,
    /// The one ISA whose cells it separates, if it does not separate all.
    only_on: Option<&'a str>,
}

/// The causes that each separate the cells, from the best supported.
fn rivals<'a>(split: &Split<'a>) -> Vec<Rival<'a>> {
    let mut found = Vec::<Rival<'_>>::new();
    for condition in Condition::true_of_failures(split, &split.all().collect::<Vec<_>>()) {
        if condition.is_false_of_passes(split) && condition.has_contrast(split) {
            let cause = condition.cause();
            match found.iter_mut().find(|rival| rival.cause == cause) {
                Some(rival) => rival.conditions.push(condition),
                None => found.push(Rival { cause, conditions: vec![condition], only_on: None }),
            }
        }
    }
    rank(&mut found, split);
    found
}

fn rank(rivals: &mut [Rival<'_>], split: &Split<'_>) {
    let favoured = &split.leads.favoured;
    rivals.sort_by_key(|rival| {
        // One size in the middle of a range fits whatever else sets one cpu apart.
        let is_far_fetched = matches!(rival.conditions[0].bound(), Some(Bound::Exactly(_)));
        let place = favoured.iter().position(|cause| *cause == rival.cause).unwrap_or(favoured.len());
        (place, is_weak(rival.cause, split), rival.only_on.is_some(), is_far_fetched, rival.cause)
    });
}

/// Whether `cause` fits so easily by chance that "it is these ISAs" is the better guess.
fn is_weak(cause: Cause, split: &Split<'_>) -> bool {
    // Every ISA has sizes of its own, so some bound fits most lists of ISAs.
    let is_size = matches!(cause, Cause::AddressSpace | Cause::CacheLine);
    !split.leads.favoured.contains(&cause) && (cause > Cause::Arch || is_size && split.follows_isas())
}

fn has_cause(rivals: &[Rival<'_>], cause: Cause) -> bool {
    rivals.iter().any(|rival| rival.cause == cause)
}

/// "a", "a and b", "a, b and c".
pub(super) fn list<T: AsRef<str>>(words: &[T], last_joint: &str) -> String {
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
    format!("on a cpu {}", both.join(", or "))
}

impl Rule {
    /// The rule that names the rivals, with the ISAs that fail after the first.
    fn of(rivals: &[Rival<'_>], isas: &[&str]) -> Self {
        let mut phrases = Vec::new();
        for rival in rivals.iter().take(MOST_PHRASES) {
            let own = phrase(&rival.conditions);
            phrases.push(match (rival.only_on, &rival.conditions[0]) {
                (Some(isa), _) => format!("on {isa} {}", own.replacen("on a cpu", "with a cpu", 1)),
                (_, Condition::Isa(_, true)) if !phrases.is_empty() => "on that one ISA".into(),
                (_, Condition::Isa(..)) => own,
                _ if phrases.is_empty() && !isas.is_empty() => format!("{own} ({})", isas.join(", ")),
                _ => own,
            });
        }
        let unnamed = rivals.len() - phrases.len();
        phrases.extend((unnamed > 0).then(|| format!("for {}", count(unnamed, "other reason"))));
        let causes = rivals.iter().map(|rival| rival.cause).collect();
        Rule { causes, in_doubt: phrases.len() > 1, phrase: phrases.join(", or ") }
    }

    /// The rule that says no more than which ISAs fail.
    fn plain(isas: &[&str]) -> Self {
        Rule { causes: vec![Cause::Arch], phrase: format!("on {}", list(isas, "and")), in_doubt: false }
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
    let (mut found, within) = (rivals(split), rivals(&split.on(&isas)));
    // A feature belongs to its ISA, so it is no simpler than another condition that holds only there.
    if found.iter().all(|rival| rival.conditions[0].belongs_to_an_isa()) {
        let is_new = |own: &Rival<'_>| found.iter().all(|rival| !rival.conditions.contains(&own.conditions[0]));
        if within.iter().any(is_new) {
            return Some(Rule::of(&within, &[]).on(&isas));
        }
    } else if let [isa] = isas[..] {
        // The other ISAs may pass only because they run other code, so they clear no cause that fits on this one.
        let local: Vec<_> = within.into_iter().filter(|own| !has_cause(&found, own.cause)).collect();
        found.extend(local.into_iter().map(|own| Rival { only_on: Some(isa), ..own }));
        rank(&mut found, split);
    }
    // "On all but one" is worth saying only as the rival of a property.
    if found.len() == 1 && isas.len() > 1 {
        found.retain(|rival| rival.cause != Cause::Arch);
    }
    let first = found.first()?;
    let passes_too = match (found.len(), &first.conditions[0]) {
        (1, Condition::Platform(platform::TRANSLATOR, true)) => " and passes on a real kernel",
        (1, Condition::Platform(platform::TRANSLATOR, false)) => " and passes under qemu-user",
        _ => "",
    };
    if is_weak(first.cause, split) && !has_cause(&found, Cause::Arch) {
        let (plain, weak) = (Rule::plain(&isas), Rule::of(&found, &[]));
        let phrase = format!("{}, or {}", plain.phrase, weak.phrase);
        return Some(Rule { causes: [plain.causes, weak.causes].concat(), phrase, in_doubt: true });
    }
    let rule = Rule::of(&found, if passes_too.is_empty() { &isas } else { &[] });
    Some(Rule { phrase: rule.phrase + passes_too, ..rule })
}

fn by_isa(split: &Split<'_>, repeated: bool) -> Rule {
    let passing = split.passing_isas();
    let (partly, wholly): (Vec<_>, Vec<_>) = split.failing_isas().into_iter().partition(|isa| passing.contains(isa));
    let mut found: Vec<_> = partly.iter().map(|isa| rivals(&split.on(&[isa]))).collect();
    // A cause that fits on each ISA is likelier than a different one on each.
    let causes = found.iter().flatten().map(|rival| rival.cause);
    let shared: Vec<_> = causes.filter(|cause| found.iter().all(|rivals| has_cause(rivals, *cause))).collect();
    if !shared.is_empty() {
        found.iter_mut().for_each(|rivals| rivals.retain(|rival| shared.contains(&rival.cause)));
    }

    let mut rules = Vec::new();
    if !wholly.is_empty() {
        let clear = passing.iter().filter(|isa| !partly.contains(isa));
        let rest = split.on(&wholly.iter().chain(clear).copied().collect::<Vec<_>>());
        rules.push(one_condition(&rest).filter(|_| !rest.passing.is_empty()).unwrap_or_else(|| Rule::plain(&wholly)));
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
    let pairs = all.iter().enumerate().flat_map(|(at, a)| all[at + 1..].iter().map(move |b| (a, b)));
    // Two bounds on one size would read as a contradiction.
    let (a, b) = pairs
        .filter(|(a, b)| a.cause() != b.cause() || a.bound().is_none())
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
