//! Weighs experiments, clues and the cells against each other, in that order.

use std::collections::{BTreeMap, BTreeSet};

use super::condition::Condition;
use super::further::ISAS_BEYOND_CHANCE;
use super::property::{FILE_OFFSET_BITS, MISALIGNED_TRAPS, PROPERTIES};
use super::rebuild::{self, Rebuilt};
use super::rule::{self, list};
use super::traits::{Leads, Sample, Split, distinct};
use super::twin;
use crate::model::properties::{Key, platform};
use crate::model::{CellId, Check, Clue};
use crate::schema::{Cause, Language, Trial};

/// What a conclusion rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Basis {
    /// Which cells fail.
    Correlation,
    /// What the failing test was seen to do.
    Clue,
    Experiment,
}

#[derive(Debug)]
pub(crate) struct Conclusion {
    pub(crate) causes: Vec<Cause>,
    pub(crate) text: String,
    pub(crate) basis: Basis,
    /// The one property that fits, which twins could confirm.
    pub(crate) sole_cause: Option<Cause>,
}

impl Conclusion {
    fn new(causes: Vec<Cause>, text: String, basis: Basis) -> Self {
        let sole_cause = causes.first().copied().filter(|_| causes.len() == 1);
        Conclusion { causes, text, basis, sole_cause }
    }

    pub(super) fn flaky(how: &str) -> Self {
        Conclusion::new(vec![Cause::Flaky], format!("is flaky: {how}"), Basis::Clue)
    }

    /// For a test that failed in these cells with the findings of those checkers, or with none.
    pub(super) fn flagged(flagged: &BTreeMap<Option<Check>, Vec<String>>) -> Self {
        let account = |(check, cells): (&Option<Check>, &Vec<String>)| {
            let (cause, words) = match check {
                Some(Check::StaleCode) => (Cause::StaleCode, "runs code that it wrote and did not flush"),
                Some(Check::Alignment) => (Cause::Alignment, "makes misaligned accesses"),
                Some(Check::MemoryOrder) => (Cause::MemoryOrder, "fails with old values, and passes without them"),
                None => (
                    Cause::NoFinding,
                    "fails with no finding: by itself, or since a checker is slow and has other timing",
                ),
            };
            (cause, format!("{words} ({})", cells.join(", ")))
        };
        let (causes, texts): (Vec<_>, Vec<_>) = flagged.iter().rev().map(account).unzip();
        // An old value is a finding only after a run without any has passed.
        let basis = if causes[0] == Cause::MemoryOrder { Basis::Experiment } else { Basis::Clue };
        Conclusion { causes, text: texts.join(", and "), basis, sole_cause: None }
    }
}

/// Words in a failure's name, reason or output, and the cause that they speak for.
const TELLING_WORDS: &[(&str, Cause)] = &[
    ("sigbus", Cause::Alignment),
    ("bus error", Cause::Alignment),
    ("sigill", Cause::CpuFeature),
    ("illegal instruction", Cause::CpuFeature),
    ("function not implemented", Cause::Mode),
    ("enosys", Cause::Mode),
    ("value too large for defined data type", Cause::FileOffset),
    ("eoverflow", Cause::FileOffset),
    ("nan", Cause::Nan),
];

/// The causes that the words of `texts` speak for.
pub(super) fn hinted<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<Cause> {
    let mut words = String::from(" ");
    for word in texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric())).filter(|word| !word.is_empty())
    {
        words += &word.to_ascii_lowercase();
        words.push(' ');
    }
    distinct(
        TELLING_WORDS.iter().filter(|(telling, _)| words.contains(&format!(" {telling} "))).map(|(_, cause)| *cause),
    )
}

/// All that is known of a test which fails the same way each time.
pub(super) struct Case<'a> {
    pub(super) samples: &'a [Sample],
    pub(super) trials: &'a [Trial],
    /// Empty if they are not known.
    pub(super) languages: &'a BTreeSet<Language>,
    pub(super) hinted: &'a [Cause],
}

/// An account of some of the failing cells.
struct Part<'a> {
    conclusion: Conclusion,
    cells: Vec<&'a Sample>,
}

fn isas(cells: &[&Sample]) -> String {
    distinct(cells.iter().map(|sample| sample.traits.isa())).join(", ")
}

impl<'a> Case<'a> {
    pub(super) fn may_hold(&self, language: Language) -> bool {
        self.languages.is_empty() || self.languages.contains(&language)
    }

    fn failing(&self) -> impl Iterator<Item = &'a Sample> + use<'a> {
        self.samples.iter().filter(|sample| sample.fails())
    }

    fn has_clue(&self, clue: &Clue) -> bool {
        self.failing().any(|sample| sample.clues.contains(clue))
    }

    fn rebuilt(&self) -> Vec<Rebuilt<'a>> {
        rebuild::outcomes(self.samples, self.trials)
    }

    fn missing_calls(&self) -> Vec<&'a str> {
        let clues = self.failing().flat_map(|sample| &sample.clues);
        distinct(clues.filter_map(|clue| if let Clue::MissingCall(name) = clue { Some(name.as_str()) } else { None }))
    }

    pub(super) fn leads(&self) -> Leads {
        let rebuilt = self.rebuilt();
        let is_unbacked = self.has_clue(&Clue::UnbackedPage);
        let may_be_misaligned = self.hinted.contains(&Cause::Alignment) && !is_unbacked;
        let ruled_out = PROPERTIES.iter().filter(|property| {
            let of_it = || rebuilt.iter().filter(|tried| tried.property == *property);
            let is_refuted = of_it().any(|tried| tried.refutes(self.may_hold(Language::Rust)));
            is_refuted && of_it().all(|tried| !tried.followed)
                || property.only_in_c && !self.may_hold(Language::C)
                || property.is(MISALIGNED_TRAPS) && !may_be_misaligned
        });
        let mut favoured: Vec<_> =
            rebuilt.iter().filter(|tried| tried.followed).map(|tried| tried.property.cause).collect();
        favoured.extend(is_unbacked.then_some(Cause::PageSize));
        favoured.extend(self.hinted.iter().filter(|cause| **cause != Cause::Alignment || may_be_misaligned));
        favoured.extend((!self.missing_calls().is_empty()).then_some(Cause::Mode));
        Leads { ruled_out: ruled_out.collect(), favoured }
    }

    pub(super) fn conclude(&self) -> Conclusion {
        let part = self.left_over().or_else(|| self.overflowed_listing());
        let part = part.or_else(|| self.mended()).or_else(|| self.misaligned());
        let Some(Part { mut conclusion, cells }) = part.or_else(|| self.missing_file()) else {
            return self.correlate();
        };
        let is_open = |sample: &&Sample| cells.iter().all(|done| done.traits.cell != sample.traits.cell);
        let rest: Vec<_> = self.samples.iter().filter(is_open).cloned().collect();
        if rest.iter().any(Sample::fails) {
            let other = Case { samples: &rest, ..*self }.conclude();
            conclusion.text += &format!("; apart from that, it {}", other.text);
            conclusion.causes = distinct(conclusion.causes.into_iter().chain(other.causes));
        }
        conclusion
    }

    /// The cell whose outcome a rebuild has changed, and whether the test fails there.
    pub(super) fn changed_by_rebuild(&self) -> Option<(CellId, bool)> {
        let tried = self.rebuilt().into_iter().find(Rebuilt::confirms)?;
        Some((tried.control.traits.cell.clone(), tried.control.fails()))
    }

    fn left_over(&self) -> Option<Part<'a>> {
        let target = &self.failing().find(|sample| rebuild::depends_on_folder(sample, self.trials))?.traits.cell.target;
        let text = format!("passes on {target} when it is built afresh, so a file in its build folder makes it fail");
        let cells = self.failing().filter(|sample| sample.traits.cell.target == *target).collect();
        Some(Part { conclusion: Conclusion::new(vec![Cause::LeftOver], text, Basis::Experiment), cells })
    }

    /// A rebuild changed the outcome.
    fn mended(&self) -> Option<Part<'a>> {
        let tried = self.rebuilt().into_iter().find(Rebuilt::confirms)?;
        let example = Some(tried.control).filter(|control| control.fails()).or_else(|| self.failing().next())?;
        let condition = Condition::Value(tried.property, example.traits.value(tried.property)?, true);
        let cells: Vec<_> = self.failing().filter(|sample| condition.holds(&sample.traits) == Some(true)).collect();
        let text = format!("fails {} ({}): {}", condition.phrase(), isas(&cells), tried.phrase());
        Some(Part { conclusion: Conclusion::new(vec![condition.cause()], text, Basis::Experiment), cells })
    }

    /// ext4 gives a 64-bit process 64-bit offsets into a folder. qemu-user is one, and passes them on to a program
    /// whose `readdir` cannot hold them. A wider `off_t` hides that, but a real 32-bit kernel would not need it.
    fn overflowed_listing(&self) -> Option<Part<'a>> {
        let is_narrow = |sample: &&Sample| {
            sample.traits.is_translated() && sample.traits.known.number(&Key::fixed(FILE_OFFSET_BITS)) == Some(32)
        };
        let cells: Vec<_> = self.failing().filter(is_narrow).collect();
        let is_mended = self.rebuilt().iter().any(|tried| tried.followed && tried.property.is(FILE_OFFSET_BITS));
        let is_unfinished = cells.iter().any(|sample| sample.clues.contains(&Clue::UnfinishedListing));
        (is_unfinished && (is_mended || self.hinted.contains(&Cause::FileOffset))).then(|| {
            let text = format!(
                "stops reading a folder under qemu-user ({}), which hands it the host's 64-bit offsets where a real \
                 kernel would give ones that fit a 32-bit off_t",
                isas(&cells)
            );
            Part { conclusion: Conclusion::new(vec![Cause::Mode, Cause::FileOffset], text, Basis::Clue), cells }
        })
    }

    /// A wild pointer can be misaligned too, so this holds only if the test fails in no other way.
    fn misaligned(&self) -> Option<Part<'a>> {
        // s390x answers a misaligned atomic with SIGILL, on every cpu.
        let is_alike = |sample: &Sample| {
            let fails_throughout =
                self.samples.iter().all(|other| other.fails() || other.traits.isa() != sample.traits.isa());
            sample.clues.contains(&Clue::Misaligned)
                || sample.clues.contains(&Clue::IllegalInstruction) && fails_throughout
        };
        (self.has_clue(&Clue::Misaligned) && self.failing().all(is_alike)).then(|| {
            let cells: Vec<_> = self.failing().collect();
            let (seen, others): (Vec<_>, Vec<_>) =
                cells.iter().partition(|cell| cell.clues.contains(&Clue::Misaligned));
            let mut text = format!("dies of a misaligned access ({})", isas(&seen));
            if !others.is_empty() {
                text += &format!(", or of SIGILL ({})", isas(&others));
            }
            Part { conclusion: self.with_twins(Conclusion::new(vec![Cause::Alignment], text, Basis::Clue)), cells }
        })
    }

    fn missing_file(&self) -> Option<Part<'a>> {
        // What the host has is not why a test fails there too.
        let fails_on_host = |sample: &Sample| {
            self.failing().any(|other| other.traits.uses_hosts_kernel() && other.traits.isa() == sample.traits.isa())
        };
        let missed = |sample: &'a Sample| {
            sample.clues.iter().find(|clue| matches!(clue, Clue::MissingProgram(_) | Clue::MissingFile(_)))
        };
        let cells: Vec<_> =
            self.failing().filter(|sample| missed(sample).is_some() && !fails_on_host(sample)).collect();
        let is_guest = cells.first()?.traits.platform() == platform::GUEST;
        let (place, remedy) = match is_guest {
            true => ("guest", "add its package to `debian-packages` in everyarch.toml"),
            false => ("board", "install it there"),
        };
        let text = match missed(cells[0])? {
            Clue::MissingProgram(name)
                if is_guest && ["cargo", "rustc"].iter().any(|tool| name.rsplit('/').next() == Some(tool)) =>
            {
                "starts the host's Rust toolchain, which no guest has; run it in user mode".to_owned()
            }
            Clue::MissingProgram(name) => {
                format!("starts `{name}`, which the host has and the {place} lacks; if it needs that, {remedy}")
            }
            Clue::MissingFile(path) => {
                format!(
                    "opens {path}, which the host has and the {place} lacks; if it needs that, name its folder with \
                     --share, or {remedy}"
                )
            }
            _ => return None,
        };
        Some(Part { conclusion: Conclusion::new(vec![Cause::MissingFile, Cause::Mode], text, Basis::Clue), cells })
    }

    fn correlate(&self) -> Conclusion {
        let (leads, repeated) = (self.leads(), self.samples.iter().any(|sample| sample.failed > 1));
        let split = Split::new(self.samples, &leads);
        let (mut causes, mut text) = rule::explain(&split, repeated);
        if let Some(tried) = self.rebuilt().iter().find(|tried| tried.followed) {
            // What the test is known to use is a better suspect than a bare list of ISAs.
            if causes[0] == Cause::Arch {
                causes = distinct([tried.property.cause].into_iter().chain(causes));
            }
            if causes[0] == tried.property.cause {
                text += &format!("; {}, so it meets {}, which need not be its cause", tried.phrase(), causes[0]);
            }
        }
        let calls = self.missing_calls();
        if !calls.is_empty() && matches!(causes[0], Cause::Mode | Cause::Everywhere) {
            text += &format!("; it calls {}, which qemu-user does not have", list(&calls, "and"));
        }
        let mut conclusion = self.with_twins(Conclusion::new(causes, text, Basis::Correlation));
        let misaligned: Vec<_> = self.failing().filter(|sample| sample.clues.contains(&Clue::Misaligned)).collect();
        if !misaligned.is_empty() && conclusion.basis == Basis::Correlation && !split.passing.is_empty() {
            let is_usual = 2 * misaligned.len() > split.failing.len();
            conclusion.causes.insert(usize::from(!is_usual), Cause::Alignment);
            conclusion.causes = distinct(conclusion.causes);
            conclusion.text += &format!("; on {} it dies of a misaligned access", isas(&misaligned));
        }
        // A few ISAs may each fail for a reason of their own, and share a property by chance.
        let may_be_chance = split.follows_isas() && split.failing_isas().len() < ISAS_BEYOND_CHANCE;
        if may_be_chance && conclusion.basis == Basis::Correlation && !split.passing.is_empty() {
            conclusion.causes = distinct(conclusion.causes.into_iter().chain([Cause::Arch]));
        }
        conclusion
    }

    /// Twins differ in more than their cause, since other properties come with it. So they confirm only a cause that has
    /// no rival left.
    fn with_twins(&self, conclusion: Conclusion) -> Conclusion {
        let Some((failing, passing)) = conclusion.sole_cause.and_then(|cause| twin::find(cause, self.samples)) else {
            return conclusion;
        };
        let (failing, passing) = (&failing.traits.cell, &passing.traits.cell);
        let text = format!("{}: it fails in {failing}, and passes in its twin {passing}", conclusion.text);
        Conclusion { text, basis: Basis::Experiment, ..conclusion }
    }
}
