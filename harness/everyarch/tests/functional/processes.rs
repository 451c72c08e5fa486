//! Finds the processes that a harness started.

use rustix::process::{Pid, Signal, kill_process};

pub(crate) struct Process {
    pub(crate) id: u32,
    pub(crate) command: String,
}

/// The state and the parent of a process.
fn status(id: u32) -> Option<(String, u32)> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
}

pub(crate) fn descendants(ancestor: u32) -> Vec<Process> {
    let ids = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let descends = |id: &u32| {
        std::iter::successors(status(*id), |(_, parent)| status(*parent)).any(|(_, parent)| parent == ancestor)
    };
    let process = |id| Some(Process { id, command: std::fs::read_to_string(format!("/proc/{id}/cmdline")).ok()? });
    ids.filter(descends).filter_map(process).collect()
}

impl Process {
    pub(crate) fn is_alive(&self) -> bool {
        status(self.id).is_some_and(|(state, _)| state != "Z")
    }
}

pub(crate) fn signal(id: u32, signal: Signal) {
    kill_process(Pid::from_raw(id as i32).unwrap(), signal).unwrap();
}
