//! The properties that an explanation can name.

use super::traits::{Split, Traits, distinct};
use crate::model::properties::platform;
use crate::model::text::page_size;
use crate::schema::Cause;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bound {
    AtLeast(u64),
    AtMost(u64),
    OtherThan(u64),
}

impl Bound {
    fn holds(self, value: u64) -> bool {
        match self {
            Bound::AtLeast(least) => value >= least,
            Bound::AtMost(most) => value <= most,
            Bound::OtherThan(one) => value != one,
        }
    }

    /// The bounds at each of `values`, the tightest of each kind first.
    fn each(values: impl Iterator<Item = u64>) -> Vec<Bound> {
        let mut values = distinct(values);
        values.sort_unstable();
        let inner = values.iter().skip(1).rev().skip(1).map(|&value| Bound::OtherThan(value));
        let at_least = values.iter().skip(1).rev().map(|&value| Bound::AtLeast(value));
        let at_most = values[..values.len().saturating_sub(1)].iter().map(|&value| Bound::AtMost(value));
        at_least.chain(at_most).chain(inner).collect()
    }

    fn phrase(self, show: impl Fn(u64) -> String) -> String {
        match self {
            Bound::AtLeast(least) => format!("of {} or more", show(least)),
            Bound::AtMost(most) => format!("of {} or less", show(most)),
            Bound::OtherThan(one) => format!("of any size but {}", show(one)),
        }
    }
}

/// Something that is true of some cells.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Condition<'a> {
    Always,
    Endian(&'a str),
    PointerWidth(u64),
    Libc(&'a str),
    CharSigned(bool),
    /// The ISA is this one, or is not.
    Isa(&'a str, bool),
    /// The platform is this one, or is not.
    Platform(&'static str, bool),
    Pages(Bound),
    /// There are vectors of this length, on a cpu that has the feature if one is named.
    Vectors(Bound, Option<&'a str>),
    Feature(&'a str, bool),
    /// A real kernel gives out addresses of at most this many bits.
    Addresses(u64),
}

impl<'a> Condition<'a> {
    /// Every condition that is true of all failing cells, with bounds at the values that `cells` have.
    pub(super) fn true_of_failures(split: &Split<'a>, cells: &[&'a Traits]) -> Vec<Self> {
        let Some(first) = split.failing.first() else { return Vec::new() };
        let mut all = vec![Condition::Always, Condition::Isa(first.isa(), true)];
        all.extend(first.endian.as_deref().map(Condition::Endian));
        all.extend(first.pointer_width.map(Condition::PointerWidth));
        all.extend(first.libc.as_deref().map(Condition::Libc));
        all.extend(first.char_signed.map(Condition::CharSigned));
        all.extend(split.passing.first().map(|cell| Condition::Isa(cell.isa(), false)));
        let platforms = [platform::TRANSLATOR, platform::GUEST, platform::HOST, platform::BOARD];
        all.extend(platforms.into_iter().flat_map(|name| [true, false].map(|is| Condition::Platform(name, is))));
        all.extend(Bound::each(cells.iter().filter_map(|cell| cell.page_size)).into_iter().map(Condition::Pages));

        // The feature that stands for "has such vectors at all" is the one that the most cells have.
        let mut gates: Vec<_> = first.features.keys().map(|name| Some(name.as_str())).collect();
        let having = |name: &str| cells.iter().filter(|cell| cell.feature_is(name, true) == Some(true)).count();
        gates.sort_by_key(|gate| std::cmp::Reverse(gate.map(having)));
        let lengths = cells.iter().filter_map(|cell| cell.vector_bits).filter(|bits| *bits > 0);
        let bounds = Bound::each(lengths);
        for gate in [None].into_iter().chain(gates) {
            all.extend(bounds.iter().map(|bound| Condition::Vectors(*bound, gate)));
        }
        all.extend(first.features.iter().filter_map(|(name, has)| Some(Condition::Feature(name, (*has)?))));
        let widest = split.failing.iter().filter_map(|cell| cell.address_bits).max();
        all.extend(widest.map(Condition::Addresses));
        all.retain(|condition| split.failing.iter().all(|cell| condition.holds(cell) == Some(true)));
        all
    }

    /// Whether it is true of a cell, if that is known.
    pub(super) fn holds(&self, cell: &Traits) -> Option<bool> {
        match *self {
            Condition::Always => Some(true),
            Condition::Endian(endian) => Some(cell.endian.as_deref()? == endian),
            Condition::PointerWidth(width) => Some(cell.pointer_width? == width),
            Condition::Libc(libc) => Some(cell.libc.as_deref()? == libc),
            Condition::CharSigned(signed) => Some(cell.char_signed? == signed),
            Condition::Isa(isa, is) => Some((cell.isa() == isa) == is),
            Condition::Platform(name, is) => Some((cell.platform == name) == is),
            Condition::Pages(bound) => Some(bound.holds(cell.page_size?)),
            Condition::Vectors(_, Some(gate)) if !cell.feature_is(gate, true)? => Some(false),
            Condition::Vectors(bound, _) => cell.vector_bits.map(|bits| bits > 0 && bound.holds(bits)),
            Condition::Feature(name, has) => cell.feature_is(name, has),
            // Where qemu-user puts a stack says nothing about the cpu.
            Condition::Addresses(_) if cell.is_translated() => Some(false),
            Condition::Addresses(most) => Some(cell.address_bits? <= most),
        }
    }

    pub(super) fn is_false_of_passes(&self, split: &Split<'_>) -> bool {
        split.passing.iter().all(|cell| self.holds(cell) == Some(false))
    }

    /// Whether a passing cell differs from a failing one in this very property, and not just in being another ISA.
    pub(super) fn has_contrast(&self, split: &Split<'_>) -> bool {
        let contrast = |failing: &Traits, passing: &Traits| {
            let same_isa = failing.isa() == passing.isa();
            match *self {
                Condition::Feature(name, _) => passing.features.contains_key(name),
                Condition::Vectors(_, gate) => {
                    let gated = gate.is_none_or(|gate| passing.feature_is(gate, true) == Some(true));
                    same_isa && gated && passing.vector_bits > Some(0)
                }
                Condition::Addresses(_) => {
                    same_isa && !passing.is_translated() && passing.page_size == failing.page_size
                }
                _ => true,
            }
        };
        split.failing.iter().any(|failing| split.passing.iter().any(|passing| contrast(failing, passing)))
    }

    /// Whether it speaks of what only some ISAs have.
    pub(super) fn belongs_to_an_isa(&self) -> bool {
        matches!(self, Condition::Feature(..) | Condition::Addresses(_) | Condition::Vectors(_, Some(_)))
    }

    /// Whether it can differ between the cells of one ISA.
    pub(super) fn varies_within_an_isa(&self) -> bool {
        !matches!(self.cause(), Cause::Everywhere | Cause::Endian | Cause::PointerWidth | Cause::CharSign | Cause::Arch)
    }

    pub(super) fn cause(&self) -> Cause {
        match self {
            Condition::Always => Cause::Everywhere,
            Condition::Endian(_) => Cause::Endian,
            Condition::PointerWidth(_) => Cause::PointerWidth,
            Condition::Libc(_) => Cause::Libc,
            Condition::CharSigned(_) => Cause::CharSign,
            Condition::Isa(..) => Cause::Arch,
            Condition::Platform(..) => Cause::Mode,
            Condition::Pages(_) => Cause::PageSize,
            Condition::Vectors(..) => Cause::VectorLength,
            Condition::Feature(..) | Condition::Addresses(_) => Cause::CpuFeature,
        }
    }

    /// Completes "it fails ...".
    pub(super) fn phrase(&self) -> String {
        match *self {
            Condition::Always => "everywhere".into(),
            Condition::Endian(order) => format!("on {order}-endian"),
            Condition::PointerWidth(width) => format!("with {width}-bit pointers"),
            Condition::Libc(libc) => format!("with {libc}"),
            Condition::CharSigned(signed) => format!("where char is {}", if signed { "signed" } else { "unsigned" }),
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
            Condition::Pages(bound) => format!("with pages {}", bound.phrase(page_size)),
            Condition::Vectors(bound, gate) => {
                let gate = gate.map_or_else(String::new, |gate| format!("{gate} and "));
                format!("with {gate}vectors {}", bound.phrase(|bits| format!("{bits} bits")))
            }
            Condition::Feature(name, has) => format!("on a cpu {} {name}", if has { "with" } else { "without" }),
            Condition::Addresses(most) => format!("with user addresses of {most} bits or less"),
        }
    }
}
