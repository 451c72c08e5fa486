//! Has a cell prove what it is, by running the agent inside it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Launch, Machine, ask};
use crate::catalog::{Cell, Endian, Mode};
use crate::error::{Context, Error, Result};
use crate::store::Store;
use crate::util::files;

/// What a process finds inside a cell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Probe {
    /// As `uname -m` gives it.
    pub(crate) machine: String,
    pub(crate) endian: Endian,
    pub(crate) pointer_width: u32,
    pub(crate) char_signed: bool,
    pub(crate) page_size: u64,
    /// `glibc` or `musl`.
    pub(crate) libc: String,
    pub(crate) libc_version: String,
    /// The widest vector register; 0 without any.
    pub(crate) vector_bits: u32,
    /// The bits of a stack address.
    pub(crate) address_bits: u32,
    /// Each feature that the target's file can read, and whether the cpu has it.
    pub(crate) features: BTreeMap<String, bool>,
}

impl Probe {
    /// Probes a cell, unless the same machine was probed before, and checks the answer against what was promised.
    pub(crate) fn of(store: &Store, cell: &Cell<'_>, machine: &dyn Machine) -> Result<Self> {
        let text = match machine.identity() {
            None => Self::ask(machine)?,
            Some(identity) => {
                let save =
                    |staging: &crate::store::Staging| files::write(staging.dir.join("answer"), Self::ask(machine)?);
                let path = store.entry(&cell.target.name, "probe", identity, save)?.join("answer");
                std::fs::read_to_string(&path).at("read", &path)?
            }
        };
        let probe =
            Self::parse(&text).ok_or_else(|| Error::unavailable("the probe's answer is incomplete").output(text))?;
        match &probe.mismatches(cell)[..] {
            [] => Ok(probe),
            wrong => Err(Error::unavailable(format!("the cell is not what it should be: {}", wrong.join("; "))).help(
                "`[machine]` and `[[cpu]]` in the target's file, and the image's `pages`, must describe what is run",
            )),
        }
    }

    /// Runs the probe now, which also shows that the machine works.
    pub(crate) fn ask(machine: &dyn Machine) -> Result<String> {
        let mut launch = Launch { program: machine.agent().into(), folder: "/".into(), ..Launch::default() };
        launch.set("EVERYARCH_PROBE", "1");
        let answer = ask(machine, launch.with_args(["probe"]), Duration::from_secs(60))?;
        let text = String::from_utf8_lossy(&answer.stdout).into_owned();
        if answer.succeeded() && Self::parse(&text).is_some() { Ok(text) } else { Err(answer.failure("the probe")) }
    }

    fn parse(text: &str) -> Option<Self> {
        let values: BTreeMap<_, _> = text.lines().filter_map(|line| line.split_once('=')).collect();
        fn get<T: std::str::FromStr>(values: &BTreeMap<&str, &str>, key: &str) -> Option<T> {
            values.get(key)?.parse().ok()
        }
        let features =
            values.iter().filter_map(|(key, value)| Some((key.strip_prefix("feature.")?.into(), *value == "true")));
        Some(Probe {
            machine: get(&values, "machine")?,
            endian: get(&values, "endian")?,
            pointer_width: get(&values, "pointer_width")?,
            char_signed: get(&values, "char_signed")?,
            page_size: get(&values, "page_size")?,
            libc: get(&values, "libc")?,
            libc_version: get(&values, "libc_version")?,
            vector_bits: get(&values, "vector_bits")?,
            address_bits: get(&values, "address_bits")?,
            features: features.collect(),
        })
    }

    fn mismatches(&self, cell: &Cell<'_>) -> Vec<String> {
        let (identity, cpu) = (&cell.target.machine, &cell.cpu);
        let mut wrong = Vec::new();
        if !identity.names.contains(&self.machine) {
            wrong.push(format!("the machine is {}, not {}", self.machine, identity.names.join(" or ")));
        }
        if self.endian != identity.endian {
            wrong.push(format!("it is {:?}-endian", self.endian).to_lowercase());
        }
        let numbers = [
            ("pointers have", "bits", self.pointer_width.into(), Some(identity.pointer_width.into())),
            ("pages have", "bytes", self.page_size, cell.image.map(|image| image.pages.0)),
            ("vectors have", "bits", self.vector_bits.into(), cpu.vector_bits.map(u64::from)),
            (
                "addresses have",
                "bits",
                self.address_bits.into(),
                cpu.address_bits.filter(|_| cell.mode == Mode::System).map(u64::from),
            ),
        ];
        for (what, unit, found, promised) in numbers {
            wrong.extend(
                promised.filter(|&promised| promised != found).map(|p| format!("{what} {found} {unit}, not {p}")),
            );
        }
        let has = |feature: &&String| self.features.get(*feature) == Some(&true);
        wrong.extend(cpu.has.iter().filter(|feature| !has(feature)).map(|feature| format!("the cpu lacks {feature}")));
        wrong.extend(cpu.lacks.iter().filter(has).map(|feature| format!("the cpu has {feature}")));
        wrong
    }
}
