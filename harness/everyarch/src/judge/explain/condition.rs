//! What an explanation can say of the cells where a test fails.

use super::property::{PROPERTIES, Property, SetBy, Shape, bits};
use super::traits::{Split, Traits, distinct};
use crate::model::properties::{PAGE_SIZE, POINTER_WIDTH, Value, platform};
use crate::schema::Cause;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bound {
    AtLeast(u64),
    AtMost(u64),
    OtherThan(u64),
    Exactly(u64),
}

impl Bound {
    /// A size of 0 stands for no such thing, and is within no bound.
    fn holds(self, size: u64) -> bool {
        size > 0
            && match self {
                Bound::AtLeast(least) => size >= least,
                Bound::AtMost(most) => size <= most,
                Bound::OtherThan(one) => size != one,
                Bound::Exactly(one) => size == one,
            }
    }

    /// The bounds at each of `sizes`, the tightest of each kind first.
    fn each(sizes: impl Iterator<Item = u64>) -> Vec<Bound> {
        let mut sizes = distinct(sizes.filter(|size| *size > 0));
        sizes.sort_unstable();
        let inner = sizes.iter().skip(1).rev().skip(1).flat_map(|&size| [Bound::OtherThan(size), Bound::Exactly(size)]);
        let at_least = sizes.iter().skip(1).rev().map(|&size| Bound::AtLeast(size));
        let at_most = sizes[..sizes.len().saturating_sub(1)].iter().map(|&size| Bound::AtMost(size));
        at_least.chain(at_most).chain(inner).collect()
    }

    fn phrase(self, show: impl Fn(u64) -> String) -> String {
        match self {
            Bound::AtLeast(least) => format!("of {} or more", show(least)),
            Bound::AtMost(most) => format!("of {} or less", show(most)),
            Bound::OtherThan(one) => format!("of any size but {}", show(one)),
            Bound::Exactly(one) => format!("of exactly {}", show(one)),
        }
    }
}

/// Something that is true of some cells.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Condition<'a> {
    Always,
    /// The property has this value, or has another.
    Value(&'static Property, &'a Value, bool),
    Size(&'static Property, Bound),
    /// The ISA is this one, or is not.
    Isa(&'a str, bool),
    /// The platform is this one, or is not.
    Platform(&'static str, bool),
    /// There are vectors of this length, on a cpu that has the feature if one is named.
    Vectors(Bound, Option<&'a str>),
    Feature(&'a str, bool),
}

impl<'a> Condition<'a> {
    /// Every condition that is true of all failing cells, with bounds at the values that `cells` have.
    pub(super) fn true_of_failures(split: &Split<'a>, cells: &[&'a Traits]) -> Vec<Self> {
        let Some(first) = split.failing.first() else { return Vec::new() };
        let mut all = vec![Condition::Always, Condition::Isa(first.isa(), true)];
        for property in PROPERTIES.iter().filter(|property| !split.leads.ruled_out.contains(property)) {
            all.extend(Condition::about(property, split, cells));
        }
        all.extend(split.passing.first().map(|cell| Condition::Isa(cell.isa(), false)));
        // How Linux is emulated explains nothing where one side is not Linux at all.
        let is_other = |cell: &&Traits| platform::OTHER_SYSTEMS.contains(&cell.platform());
        let platforms = match is_other(first) || !split.passing.is_empty() && split.passing.iter().all(is_other) {
            true => platform::OTHER_SYSTEMS.to_vec(),
            false => vec![platform::TRANSLATOR, platform::GUEST, platform::HOST, platform::BOARD],
        };
        all.extend(platforms.into_iter().flat_map(|name| [true, false].map(|is| Condition::Platform(name, is))));

        // The feature that stands for "has such vectors at all" is the one that the most cells have.
        let mut gates: Vec<_> = first.features.keys().map(|name| Some(name.as_str())).collect();
        let having = |name: &str| cells.iter().filter(|cell| cell.feature_is(name, true) == Some(true)).count();
        gates.sort_by_key(|gate| std::cmp::Reverse(gate.map(having)));
        let bounds = Bound::each(cells.iter().filter_map(|cell| cell.vector_bits()));
        for gate in [None].into_iter().chain(gates) {
            all.extend(bounds.iter().map(|bound| Condition::Vectors(*bound, gate)));
        }
        all.extend(first.features.iter().filter_map(|(name, has)| Some(Condition::Feature(name, (*has)?))));
        all.retain(|condition| split.failing.iter().all(|cell| condition.holds(cell) == Some(true)));
        all
    }

    /// What might be said of `property`.
    fn about(property: &'static Property, split: &Split<'a>, cells: &[&'a Traits]) -> Vec<Self> {
        let as_in = |side: &[&'a Traits], is| Some(Condition::Value(property, side.first()?.value(property)?, is));
        let bounds = |wanted: fn(&Bound) -> bool| {
            let bounds = Bound::each(cells.iter().filter_map(|cell| cell.known.number(&property.key())));
            bounds.into_iter().filter(wanted).map(|bound| Condition::Size(property, bound)).collect()
        };
        match property.shape {
            Shape::Flag(..) | Shape::Word(_) => Vec::from_iter(as_in(&split.failing, true)),
            Shape::Choice(_) => as_in(&split.failing, true).into_iter().chain(as_in(&split.passing, false)).collect(),
            Shape::Size(..) => bounds(|_| true),
            Shape::TooMany(_) => bounds(|bound| matches!(bound, Bound::AtLeast(_))),
            Shape::TooFew(_) => bounds(|bound| matches!(bound, Bound::AtMost(_))),
        }
    }

    /// Whether it is true of a cell, if that is known.
    pub(super) fn holds(&self, cell: &Traits) -> Option<bool> {
        match *self {
            Condition::Always => Some(true),
            Condition::Value(property, value, is) => Some((cell.value(property)? == value) == is),
            Condition::Size(property, bound) => Some(bound.holds(cell.known.number(&property.key())?)),
            Condition::Isa(isa, is) => Some((cell.isa() == isa) == is),
            Condition::Platform(name, is) => Some((cell.platform() == name) == is),
            Condition::Vectors(_, Some(gate)) if !cell.feature_is(gate, true)? => Some(false),
            Condition::Vectors(bound, _) => Some(bound.holds(cell.vector_bits()?)),
            Condition::Feature(name, has) => cell.feature_is(name, has),
        }
    }

    pub(super) fn is_false_of_passes(&self, split: &Split<'_>) -> bool {
        split.passing.iter().all(|cell| self.holds(cell) == Some(false))
    }

    /// Whether a passing cell differs from a failing one in this very property, and not just in being another ISA.
    pub(super) fn has_contrast(&self, split: &Split<'_>) -> bool {
        let contrast = |failing: &Traits, passing: &Traits| match *self {
            Condition::Feature(name, _) => passing.features.contains_key(name),
            Condition::Vectors(_, gate) => {
                let gated = gate.is_none_or(|gate| passing.feature_is(gate, true) == Some(true));
                failing.isa() == passing.isa() && gated && passing.vector_bits() > Some(0)
            }
            // The width of a pointer, and that of a page, each bring an address space with them.
            Condition::Size(property, _) if property.cause == Cause::AddressSpace => {
                failing.has_same(&POINTER_WIDTH, passing) && failing.has_same(&PAGE_SIZE, passing)
            }
            Condition::Size(property, _) => passing.known.number(&property.key()) > Some(0),
            _ => true,
        };
        split.failing.iter().any(|failing| split.passing.iter().any(|passing| contrast(failing, passing)))
    }

    pub(super) fn property(&self) -> Option<&'static Property> {
        match *self {
            Condition::Value(property, ..) | Condition::Size(property, _) => Some(property),
            _ => None,
        }
    }

    pub(super) fn bound(&self) -> Option<Bound> {
        match *self {
            Condition::Size(_, bound) | Condition::Vectors(bound, _) => Some(bound),
            _ => None,
        }
    }

    /// Whether it speaks of what only some ISAs have.
    pub(super) fn belongs_to_an_isa(&self) -> bool {
        matches!(
            self,
            Condition::Feature(..) | Condition::Vectors(_, Some(_)) | Condition::Vectors(Bound::Exactly(_), _)
        )
    }

    /// Whether it can differ between the cells of one ISA.
    pub(super) fn varies_within_an_isa(&self) -> bool {
        let is_fixed = self.property().is_some_and(|property| property.set_by == SetBy::Isa);
        !is_fixed && !matches!(self, Condition::Always | Condition::Isa(..))
    }

    pub(super) fn cause(&self) -> Cause {
        match self {
            Condition::Always => Cause::Everywhere,
            Condition::Value(property, ..) | Condition::Size(property, _) => property.cause,
            Condition::Isa(..) => Cause::Arch,
            Condition::Platform(..) => Cause::Mode,
            Condition::Vectors(..) => Cause::VectorLength,
            Condition::Feature(..) => Cause::CpuFeature,
        }
    }

    /// Completes "it fails ...".
    pub(super) fn phrase(&self) -> String {
        match *self {
            Condition::Always => "everywhere".into(),
            Condition::Value(property, value, is) => match property.shape {
                Shape::Flag(yes, no) => if *value == Value::Flag(is) { yes } else { no }.into(),
                Shape::Choice(text) => text.replace("{}", &format!("is {}{value}", if is { "" } else { "not " })),
                Shape::Word(text) | Shape::Size(text, _) | Shape::TooMany(text) | Shape::TooFew(text) => {
                    text.replace("{}", &value.to_string())
                }
            },
            Condition::Size(property, bound) => match property.shape {
                Shape::Size(text, show) => text.replace("{}", &bound.phrase(show)),
                Shape::TooMany(text) | Shape::TooFew(text) => text.replace("{}", &bound.phrase(bits)),
                Shape::Flag(..) | Shape::Word(_) | Shape::Choice(_) => unreachable!("{property:?} has no size"),
            },
            Condition::Isa(isa, true) => format!("on {isa}"),
            Condition::Isa(isa, false) => format!("on ISAs other than {isa}"),
            Condition::Platform(platform::TRANSLATOR, true) => "under qemu-user".into(),
            Condition::Platform(platform::TRANSLATOR, false) => "on a real kernel".into(),
            Condition::Platform(platform::GUEST, true) => "in system mode".into(),
            Condition::Platform(platform::GUEST, false) => "on the host's kernel".into(),
            Condition::Platform(platform::HOST, true) => "on the host's own CPU".into(),
            Condition::Platform(platform::BOARD, true) => "on a board".into(),
            Condition::Platform(platform::HOST | platform::BOARD, false) => "under emulation".into(),
            Condition::Platform(name, is) => format!("{} {name}", if is { "on" } else { "other than on" }),
            Condition::Vectors(bound, gate) => {
                let gate = gate.map_or_else(String::new, |gate| format!("{gate} and "));
                format!("with {gate}vectors {}", bound.phrase(bits))
            }
            Condition::Feature(name, has) => format!("on a cpu {} {name}", if has { "with" } else { "without" }),
        }
    }
}
