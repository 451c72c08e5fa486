//! System mode: processes on a real kernel, in guests that are restored from a state saved after boot.

mod guest;
mod qmp;
mod state;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};

pub(super) use self::guest::Guest;
use self::state::Template;
use super::wire::Setup;
use super::{Exit, Job, Machine, Watcher};
use crate::catalog::Cell;
use crate::error::{Context, Error, Result};
use crate::store::{Kit, Store, Versions};
use crate::util::lock;

/// What a project wants of its guests and boards.
#[derive(Clone, Debug, Default)]
pub(crate) struct GuestOptions {
    /// Folders of the host to show at the same paths.
    pub(crate) shares: Vec<Utf8PathBuf>,
    /// Whether processes run as root, and not under the user's own id.
    pub(crate) root: bool,
    /// The names of the project's own variables.
    pub(crate) variables: Vec<String>,
}

/// Each job has a guest to itself, so a guest's death is that job's doing.
pub(crate) struct System<'a> {
    template: Template<'a>,
    setup: Setup,
    shares: Shares,
    idle: Mutex<Vec<Guest>>,
    side_files: AtomicU64,
}

/// The folders that a guest sees.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Shares {
    folders: Vec<Utf8PathBuf>,
    /// One of them, for copies of programs that lie in none.
    spare: Utf8PathBuf,
}

/// Whether a guest has to find `program` among its own tools: a bare name, or a path such as `/bin/sh`.
pub(crate) fn is_system_program(program: &std::path::Path) -> bool {
    program
        .parent()
        .is_some_and(|folder| ["", "/bin", "/sbin", "/usr/bin", "/usr/sbin"].iter().any(|own| folder == *own))
}

impl Shares {
    /// The path under which the guest finds `program`: its own, or that of a copy which lives as long as the guard.
    pub(super) fn show(&self, program: &std::path::Path) -> Result<(std::path::PathBuf, Option<tempfile::TempDir>)> {
        let Some(real) = std::fs::canonicalize(program).ok().filter(|_| !is_system_program(program)) else {
            return Ok((program.into(), None));
        };
        if self.folders.iter().any(|folder| real.starts_with(folder)) {
            return Ok((real, None));
        }
        let folder = tempfile::tempdir_in(&self.spare).at("write to", &self.spare)?;
        let copy = folder.path().join(real.file_name().unwrap_or_default());
        crate::util::files::link_or_copy(real, &copy)?;
        Ok((copy, Some(folder)))
    }
}

impl<'a> System<'a> {
    pub(crate) fn open(store: &'a Store, cell: &Cell<'_>, kit: &Kit, options: &GuestOptions) -> Result<Self> {
        let spare = store.scratch("programs")?;
        let libraries = kit.runtime.iter().map(|runtime| &runtime.prefix).chain(&kit.prefixes).chain(&kit.packages);
        let (folders, mut links) =
            outermost(options.shares.iter().chain(libraries).chain([&kit.std_libraries, &spare]))?;
        links.extend(
            kit.runtime.iter().map(|runtime| (Utf8Path::new("/usr").join(&runtime.folder), runtime.libraries())),
        );
        let owner = (rustix::process::geteuid().as_raw().into(), rustix::process::getegid().as_raw().into());
        let setup = Setup {
            owner: if options.root { (0, 0) } else { owner },
            shares: folders.iter().map(Into::into).collect(),
            links: links.into_iter().map(|(link, target)| (link.into(), target.into())).collect(),
            ..Setup::default()
        };
        let template = Template::new(store, cell, kit, &folders)?;
        Ok(System {
            template,
            setup,
            shares: Shares { folders, spare },
            idle: Mutex::default(),
            side_files: AtomicU64::new(0),
        })
    }

    pub(super) fn shares(&self) -> &Shares {
        &self.shares
    }

    /// A guest that nothing else is using.
    pub(super) fn take_guest(&self) -> Result<Guest> {
        let idle = lock(&self.idle).pop();
        if let Some(guest) = idle.filter(|guest| guest.link.is_open()) {
            return Ok(guest);
        }
        self.template.restore(&|| {
            let mut seed = vec![0; 64];
            let _ = rustix::rand::getrandom(&mut seed[..], rustix::rand::GetRandomFlags::empty());
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            Setup { unix_nanoseconds: now.as_nanos() as u64, seed, ..self.setup.clone() }
        })
    }
}

type Links = Vec<(Utf8PathBuf, Utf8PathBuf)>;

/// The real paths of those of `folders` that lie in no other, and links from the paths by which they were named.
pub(super) fn outermost<'a>(folders: impl Iterator<Item = &'a Utf8PathBuf>) -> Result<(Vec<Utf8PathBuf>, Links)> {
    let mut named = Links::new();
    for folder in folders {
        let real = folder.canonicalize_utf8().ok().filter(|real| real.is_dir() && real != "/");
        named.push((
            folder.clone(),
            real.ok_or_else(|| Error::usage(format!("{folder} is not a folder that a guest can share")))?,
        ));
    }
    let mut real: Vec<_> = named.iter().map(|(_, real)| real.clone()).collect();
    real.sort();
    real.dedup_by(|inner, outer| inner.starts_with(outer));
    named.retain(|(name, _)| !real.iter().any(|share| name.starts_with(share)) && !name.as_str().contains("/.."));
    named.sort();
    named.dedup_by(|inner, outer| inner.0.starts_with(&outer.0));
    Ok((real, named))
}

impl Machine for System<'_> {
    fn run(&self, job: &Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        let guest = self.take_guest()?;
        let own = job.launch.program == self.agent();
        let (program, _copy) =
            if own { (job.launch.program.clone(), None) } else { self.shares.show(&job.launch.program)? };
        Ok(match guest.link.run(job, &program, watcher)? {
            Ok(exit) => {
                lock(&self.idle).push(guest);
                exit
            }
            Err(broken) => Exit::Lost(guest.post_mortem(broken)),
        })
    }

    fn side_file(&self) -> Utf8PathBuf {
        format!("/run/everyarch/side-{}", self.side_files.fetch_add(1, Ordering::Relaxed)).into()
    }

    fn agent(&self) -> &Utf8Path {
        "/agent".as_ref()
    }

    fn cpus(&self) -> usize {
        self.template.cpus
    }

    fn identity(&self) -> Option<String> {
        Some(self.template.identity.clone())
    }

    fn versions(&self) -> Versions {
        self.template.versions.clone()
    }
}
