//! A helper process that outlives the harness by a moment, and ends what a killed harness could not.
//!
//! The harness writes it a line for each process group and namespace that it makes. When the pipe closes, for
//! whatever reason, the janitor kills what is left of them and removes the scratch folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::Mutex;

use camino::Utf8Path;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::role::Role;
use super::threads::lock;
use crate::model::error::{Context, Result};

static JANITOR: Mutex<Option<Child>> = Mutex::new(None);

pub(crate) fn start(scratch: &Utf8Path) -> Result<()> {
    let mut command = Role::Janitor.command();
    command.arg(scratch).current_dir("/").process_group(0);
    let child = super::process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()));
    *lock(&JANITOR) = Some(child.context(|| "cannot start a helper process".into())?);
    Ok(())
}

/// Has the janitor clean up now, and waits until it has.
pub(crate) fn finish() {
    if let Some(mut janitor) = lock(&JANITOR).take() {
        let _ = janitor.wait();
    }
}

fn tell(line: String) {
    if let Some(pipe) = lock(&JANITOR).as_mut().and_then(|janitor| janitor.stdin.as_mut()) {
        // If the janitor was killed, the harness still cleans up for itself.
        let _ = pipe.write_all(line.as_bytes());
    }
}

/// A process group that is killed when this is dropped, or when the harness dies.
///
/// Drop it before the leader is reaped: until then no other process can have the group's id.
pub(crate) struct Group(Pid);

impl Group {
    pub(crate) fn led_by(leader: &Child) -> Self {
        tell(format!("add {}\n", leader.id()));
        Group(Pid::from_child(leader))
    }

    pub(crate) fn signal(&self, signal: Signal) {
        let _ = kill_process_group(self.0, signal);
    }

    /// Leaves the group alone from now on.
    pub(crate) fn release(self) {
        std::mem::ManuallyDrop::new(self).forget();
    }

    fn forget(&self) {
        tell(format!("remove {}\n", self.0.as_raw_nonzero()));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        self.forget();
    }
}

/// Has every process in a user namespace killed at the end, which reaches those that left their group.
pub(crate) fn watch_namespace(namespace: &File) {
    if let Ok(found) = namespace.metadata() {
        tell(format!("namespace /proc/{}/fd/{} {}\n", std::process::id(), namespace.as_raw_fd(), found.ino()));
    }
}

/// The janitor's side.
pub(crate) fn main(scratch: &std::ffi::OsStr) {
    let mut groups = HashSet::new();
    // Holding a namespace open keeps its number from going to someone else's.
    let mut namespaces = Vec::new();
    let pid = |text: &str| text.parse().ok().and_then(Pid::from_raw);
    for line in std::io::stdin().lines().map_while(std::io::Result::ok) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["add", id] => groups.extend(pid(id)),
            ["remove", id] => groups.retain(|group| Some(*group) != pid(id)),
            ["namespace", path, number] => namespaces.extend(File::open(path).ok().and_then(|file| {
                let found = file.metadata().ok()?;
                (found.ino().to_string() == number).then(|| (file, (found.dev(), found.ino())))
            })),
            _ => {}
        }
    }
    for group in groups {
        let _ = kill_process_group(group, Signal::KILL);
    }
    if !namespaces.is_empty() {
        for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Some(id) = process.file_name().to_str().and_then(pid) else { continue };
            let inside = fs::metadata(process.path().join("ns/user")).map(|found| (found.dev(), found.ino()));
            if inside.is_ok_and(|inside| namespaces.iter().any(|(_, ours)| *ours == inside)) {
                let _ = kill_process(id, Signal::KILL);
            }
        }
    }
    let _ = fs::remove_dir_all(scratch);
}
