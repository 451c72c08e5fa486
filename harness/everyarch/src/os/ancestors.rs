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

/// The value of each of the variables `names` in the nearest of them that has it.
pub(crate) fn variables<const N: usize>(names: [&str; N]) -> [Option<OsString>; N] {
    let environments: Vec<_> = ids().map_while(|id| std::fs::read(format!("/proc/{id}/environ")).ok()).collect();
    names.map(|name| {
        let mut all = environments.iter().flat_map(|environment| environment.split(|byte| *byte == 0));
        let value = all.find_map(|variable| variable.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
        Some(OsString::from_vec(value.to_vec()))
    })
}

/// The same for one.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    let [value] = variables([name]);
    value
}
