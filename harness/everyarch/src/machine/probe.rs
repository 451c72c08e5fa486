//! Has a cell prove what it is, by running the agent inside it.

use std::time::Duration;

use super::{Machine, ask};
use crate::catalog::Cell;
use crate::model::Properties;
use crate::model::error::{Cause, Context, Error, Fault, Result};
use crate::model::properties::{Key, Value};
use crate::os::files;
use crate::os::launch::Launch;
use crate::store::{Staging, Store};

/// What the agent also says, and is no property of a cell: the kernel's release, and the number of CPUs.
pub(super) const KERNEL: &str = "kernel";
pub(super) const CPUS: &str = "cpus";

/// Probes a cell, unless the same machine was probed before, and checks the answer against what was promised.
pub(crate) fn prove(store: &Store, cell: &Cell<'_>, machine: &dyn Machine) -> Result<Properties> {
    let text = match machine.identity() {
        None => answer(machine)?,
        Some(identity) => {
            let save = |staging: &Staging| files::write(staging.dir.join("answer"), answer(machine)?);
            let path = store.entry(&cell.target.name, "probe", identity, save)?.join("answer");
            std::fs::read_to_string(&path).at("read", &path)?
        }
    };
    let mut found = parse(&text);
    found.0.retain(|key, _| ![KERNEL, CPUS].contains(&key.as_str()));
    let wrong = found.mismatches(&cell.promises());
    if !wrong.is_empty() {
        let help = "`[machine]` and `[[cpu]]` in the target's file, and the image's `pages`, must describe what is run";
        return Err(Error::new(Fault::Unavailable, Cause::Mismatch(wrong)).help(help));
    }
    Ok(found)
}

/// Runs the probe now, which shows that the machine works.
pub(crate) fn afresh(machine: &dyn Machine) -> Result<Properties> {
    answer(machine).map(|text| parse(&text))
}

fn answer(machine: &dyn Machine) -> Result<String> {
    let mut launch = Launch { program: machine.agent().into(), folder: "/".into(), ..Launch::default() };
    launch.set("EVERYARCH_PROBE", "1");
    let answer = ask(machine, launch.with_args(["probe"]), None, Duration::from_secs(60))?;
    let text = String::from_utf8_lossy(&answer.stdout).into_owned();
    // The number of CPUs is the agent's last line.
    let is_whole = parse(&text).number(&Key::new(CPUS)).is_some();
    if answer.succeeded() && is_whole { Ok(text) } else { Err(answer.failure("the probe")) }
}

fn parse(text: &str) -> Properties {
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    Properties(pairs.map(|(key, value)| (Key::new(key), Value::parse(value))).collect())
}
