//! What this process's parents were started with, for when one between has cleared the environment.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

/// The ids of the parent, its parent, and so on.
pub(crate) fn ids() -> impl Iterator<Item = u32> {
    std::iter::successors(Some(std::os::unix::process::parent_id()), |process| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    })
}

/// The value of the variable `name` in the nearest of them that has it.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    let start = format!("{name}=");
    ids().map_while(|process| std::fs::read(format!("/proc/{process}/environ")).ok()).find_map(|environment| {
        let value =
            environment.split(|byte| *byte == 0).find_map(|variable| variable.strip_prefix(start.as_bytes()))?;
        Some(OsString::from_vec(value.to_vec()))
    })
}
