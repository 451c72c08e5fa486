//! What a checker saw a test do.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Check;

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Check {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let names = || Check::ALL.map(Check::name).join(", ");
        Check::named(&word.trim().to_lowercase())
            .ok_or_else(|| format!("`{word}` is not a checker; those are {}", names()))
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Check {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// How one run under the checker of memory order chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub(crate) seed: u32,
    /// The percentage of the loads that could have an old value which get one.
    pub(crate) rate: u32,
}

impl Schedule {
    /// The plugin has four ways to make threads overlap, and a seed picks one. Each gets both rates in turn: a fault
    /// with one chance needs every old value, and a torn read needs a mix of old and new.
    pub(crate) fn of(seed: u32) -> Self {
        Schedule { seed, rate: if (seed.saturating_sub(1) / 4).is_multiple_of(2) { 100 } else { 50 } }
    }

    /// The same turns of the threads, with no old value.
    pub(crate) fn control(self) -> Self {
        Schedule { rate: 0, ..self }
    }
}

/// One function on the way to an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Frame {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<u32>,
    /// The name of the program or library. Generated code has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) object: Option<String>,
    /// The address within that, where the line is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) address: Option<u64>,
}

impl Frame {
    /// A name that stays the same from build to build.
    pub(crate) fn name(&self) -> &str {
        self.function.as_deref().or(self.object.as_deref()).unwrap_or("generated code")
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let in_object = self.object.as_ref().map(|object| format!("{object}+{:#x}", self.address.unwrap_or_default()));
        let place = self.file.as_ref().zip(self.line).map(|(file, line)| format!("{file}:{line}")).or(in_object);
        match (&self.function, place) {
            (Some(function), Some(place)) => write!(f, "{function} at {place}"),
            (None, Some(place)) => f.write_str(&place),
            (_, None) => f.write_str(self.name()),
        }
    }
}

/// A rule that a test broke, or an old value that it did not survive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) check: Check,
    pub(crate) text: String,
    /// How often it happened.
    pub(crate) count: u64,
    /// The stale instruction, the misaligned access or the load, from the innermost function outwards.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) access: Vec<Frame>,
    /// The store that wrote that instruction, or that the load did not see.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) store: Vec<Frame>,
    /// How to put it right.
    pub(crate) help: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) schedule: Option<Schedule>,
}

impl Finding {
    /// What a snapshot knows it by. Which old value a test does not survive changes from run to run.
    pub(crate) fn culprit(&self) -> &str {
        let frames = match self.check {
            Check::StaleCode => &self.store,
            Check::Alignment => &self.access,
            Check::MemoryOrder => return "an old value",
        };
        frames.last().map_or("unknown code", Frame::name)
    }
}

/// Several lines, as a sanitizer would print them.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ({}", self.check, self.text, super::text::count(self.count as usize, "time"))?;
        if let Some(Schedule { seed, rate }) = self.schedule {
            write!(f, "; seed {seed}, rate {rate}%")?;
        }
        writeln!(f, ")")?;
        let [access, store] = match self.check {
            Check::StaleCode => ["run", "written"],
            Check::Alignment => ["access", ""],
            Check::MemoryOrder => ["load", "store"],
        };
        for (label, frames) in [(store, &self.store), (access, &self.access)] {
            for (depth, frame) in frames.iter().enumerate() {
                let start = if depth == 0 { format!("{label} in") } else { "from".to_owned() };
                writeln!(f, "  {start:>10} {frame}")?;
            }
        }
        Ok(())
    }
}

/// All that a checker says of one test's processes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Observation {
    /// Each fails the test.
    pub(crate) faults: Vec<Finding>,
    /// The test leans on something that usually holds, and that is not promised.
    pub(crate) warnings: Vec<Finding>,
    /// The old values that are likeliest to be to blame, if the test fails.
    pub(crate) suspects: Vec<Finding>,
    /// How many loads got an old value. None where the checker hands out none.
    pub(crate) old_values: Option<u64>,
    /// How often the test started a thread or mapped shared memory. With none, every seed takes it the same way.
    pub(crate) sharings: u64,
}

impl Observation {
    /// The same without the `threads` that the test's framework starts for itself.
    pub(crate) fn less(self, threads: u64) -> Self {
        Observation { sharings: self.sharings.saturating_sub(threads), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_seeds_give_each_way_both_rates() {
        let pairs: std::collections::BTreeSet<_> = (1..=8).map(Schedule::of).map(|s| (s.seed % 4, s.rate)).collect();
        assert_eq!(pairs.len(), 8);
    }

    #[test]
    fn a_finding_shows_both_places_as_far_as_they_are_known() {
        let named = |function: &str| Frame { function: Some(function.into()), ..Frame::default() };
        let finding = Finding {
            check: Check::StaleCode,
            text: "no flush".into(),
            count: 2,
            access: vec![Frame::default(), Frame { file: Some("a.c".into()), line: Some(7), ..named("main") }],
            store: vec![
                Frame { object: Some("libc.so.6".into()), address: Some(16), ..named("memcpy") },
                named("emit"),
            ],
            help: String::new(),
            schedule: None,
        };
        let expected = "stale-code: no flush (2 times)\n  written in memcpy at libc.so.6+0x10\n        from emit\n      \
                        run in generated code\n        from main at a.c:7\n";
        assert_eq!((finding.to_string().as_str(), finding.culprit()), (expected, "emit"));
    }
}
