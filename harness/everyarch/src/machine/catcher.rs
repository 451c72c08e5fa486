//! Catches the starts of a target's programs on this machine, and hands them to an emulator.

use std::path::PathBuf;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::Options;
use super::binfmt::Namespace;
use super::checker::Plugin;
use super::emulator::{Emulator, Signature, host_folders};
use super::follower::{Follower, Subject};
use crate::model::error::Result;
use crate::store::{Kit, Store};

pub(super) struct Catcher {
    pub(super) emulator: Emulator,
    namespace: Option<Namespace>,
    follower: Option<Follower>,
}

impl Catcher {
    /// `program`, `args` and `plugin` start the emulator. The helpers' files go into `folder`.
    pub(super) fn new(
        store: &Store,
        kit: &Kit,
        options: &Options,
        folder: &Utf8Path,
        (program, args, plugin): (Utf8PathBuf, Vec<String>, Option<Plugin>),
    ) -> Result<Self> {
        let signature = Signature::of(&kit.agent)?;
        let (host_folders, project_folders) = match signature.is_hosts() {
            true => (host_folders(&[store.root(), &kit.toolchain]), project_folders(kit, options)),
            false => Default::default(),
        };
        let package_programs = kit.packages.as_ref().map(|tree| tree.join("usr/bin")).filter(|folder| folder.is_dir());
        let mut emulator = Emulator {
            program,
            args,
            plugin,
            signature,
            host_folders,
            project_folders,
            package_programs,
            follower: None,
        };
        if has_powers() {
            let follower = emulator.start_follower(folder)?;
            if follower.address.can_follow() {
                return Ok(Catcher { emulator, namespace: None, follower: Some(follower) });
            }
            emulator.follower = None;
        }
        let namespace = Namespace::create(folder, &emulator).inspect_err(|error| tracing::debug!("{error}")).ok();
        let follower = match namespace.is_none() || emulator.signature.is_hosts() {
            true => Some(emulator.start_follower(folder)?),
            false => emulator.save(folder).map(|()| None)?,
        };
        Ok(Catcher { emulator, namespace, follower })
    }

    /// Catches what the job `command` starts. `subject` describes it.
    pub(super) fn watch_job(&self, command: &mut Command, subject: &Subject) {
        match (&self.follower, &self.namespace) {
            (Some(follower), _) => follower.address.follow(command, subject),
            (None, Some(namespace)) => namespace.enter(command),
            (None, None) => {}
        }
    }

    /// Catches what a command of the host starts. One that is not traced can itself be a debugger.
    pub(super) fn watch_host_command(&self, command: &mut Command) {
        match (&self.namespace, &self.follower) {
            (Some(namespace), _) => namespace.enter(command),
            (None, Some(follower)) => follower.address.follow(command, &Subject::HOST_COMMAND),
            (None, None) => {}
        }
    }
}

/// Whether this process may do what a test could not in a user namespace, such as mount or open a raw socket.
fn has_powers() -> bool {
    use rustix::thread::CapabilitySet as Set;
    let over_files = Set::CHOWN | Set::DAC_OVERRIDE | Set::DAC_READ_SEARCH | Set::FOWNER | Set::FSETID | Set::SETFCAP;
    let over_itself = Set::KILL | Set::SETGID | Set::SETUID | Set::SETPCAP | Set::SYS_CHROOT;
    rustix::thread::capabilities(None).is_ok_and(|sets| !(over_files | over_itself).contains(sets.effective))
}

/// The folders whose programs are the project's wherever they lie. The home folder holds too much else to be one.
fn project_folders(kit: &Kit, options: &Options) -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let folders = options.all().chain(&kit.prefixes).filter_map(|folder| folder.canonicalize_utf8().ok());
    folders.filter(|folder| !home.starts_with(folder) && !kit.toolchain.starts_with(folder)).map(Into::into).collect()
}
