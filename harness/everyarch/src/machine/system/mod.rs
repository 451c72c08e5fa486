//! System mode: processes on a real kernel, in guests that are restored from a state saved after boot.

mod compression;
mod guest;
mod qmp;
mod state;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};

use self::guest::Guest;
use self::state::{Mount, Template};
use super::debug::Server;
use super::shares::{Links, is_system_program, outermost};
use super::wire::Setup;
use super::{Backend, Job, Machine, Options, Watcher, Work, relay};
use crate::catalog::Cell;
use crate::model::error::{Context, Result, both};
use crate::model::{Exit, Versions};
use crate::os::files;
use crate::os::launch::Launch;
use crate::os::threads::{join, lock};
use crate::store::{Kit, Qemu, Store};

pub(super) struct QemuSystem;

impl Backend for QemuSystem {
    fn fetch(&self, store: &Store, cell: &Cell<'_>) -> Result<Option<Qemu>> {
        let Some(image) = cell.image else { return Ok(None) };
        let guest = || both((store.kernel(cell.target, image), store.busybox(cell.target)));
        both(join(|| store.qemu_system(cell.target, image), guest)).map(|(qemu, _)| Some(qemu))
    }

    fn open<'a>(
        &self,
        store: &'a Store,
        cell: &Cell<'_>,
        kit: &Kit,
        options: &Options,
    ) -> Result<Box<dyn Machine + 'a>> {
        let spare = store.scratch("programs")?;
        let system = store.guest_files(cell.target, kit)?;
        let (mounts, mut links) = mounts(store, kit, options, [&spare, &system.root])?;
        // A link within a share would be written to the host's folder.
        let is_shared = |link: &Utf8Path| mounts.iter().any(|mount| link.starts_with(&mount.folder));
        links.extend(system.links.into_iter().filter(|(link, _)| !is_shared(link)));
        let owner = (rustix::process::geteuid().as_raw().into(), rustix::process::getegid().as_raw().into());
        let setup = Setup {
            owner: if options.root { (0, 0) } else { owner },
            shares: mounts.iter().map(|mount| (&mount.folder).into()).collect(),
            links: links.into_iter().map(|(link, target)| (link.into(), target.into())).collect(),
            ..Setup::default()
        };
        let template = Template::new(store, cell, kit, &mounts)?;
        Ok(Box::new(System {
            template,
            setup,
            mounts,
            spare,
            idle: Mutex::default(),
            attached: AtomicBool::new(false),
        }))
    }
}

/// What a guest mounts, outer folders first, and the links that it needs to those.
///
/// The cache and the toolchain serve every project, so they are read-only, even within a folder that is not.
fn mounts(store: &Store, kit: &Kit, options: &Options, ours: [&Utf8PathBuf; 2]) -> Result<(Vec<Mount>, Links)> {
    let libraries = kit.runtime.iter().map(|runtime| &runtime.prefix).chain(&kit.prefixes).chain(&kit.packages);
    options.outputs.iter().try_for_each(files::create_dir)?;
    let wanted = options
        .all()
        .chain(&options.outputs)
        .chain(&options.libraries)
        .chain(libraries)
        .chain([&kit.std_libraries])
        .chain(ours);
    let (outer, links) = outermost(wanted)?;
    let real = |path: &Utf8Path| path.canonicalize_utf8().at("read", path);
    let kept = [store.root().to_owned(), real(&kit.toolchain)?, real(&kit.std_libraries)?];
    let builds = options.builds.iter().map(|folder| real(folder)).collect::<Result<Vec<_>>>()?;
    let own = options.all().chain(&options.outputs).map(|folder| real(folder)).collect::<Result<Vec<_>>>()?;
    let mut only_read = options.libraries.iter().map(|folder| real(folder)).collect::<Result<Vec<_>>>()?;
    only_read.retain(|library| !own.iter().any(|folder| folder.starts_with(library)));
    let is_writable = |folder: &Utf8Path| {
        // A toolchain of the distribution's is all of `/usr`, where a project may lie too.
        let is_kept = |kept: &Utf8PathBuf| folder.starts_with(kept) && (kept != "/usr" || folder == kept);
        let is_library = only_read.iter().any(|library| library == folder);
        builds.iter().any(|build| build == folder) || !kept.iter().any(is_kept) && !is_library
    };
    let mut mounts: Vec<_> = outer.into_iter().map(|folder| Mount { writable: is_writable(&folder), folder }).collect();
    for folder in kept.iter().chain(&builds) {
        let around = mounts.iter().rfind(|mount| folder.starts_with(&mount.folder));
        if around.is_some_and(|around| around.writable != is_writable(folder)) {
            mounts.push(Mount { folder: folder.clone(), writable: is_writable(folder) });
        }
    }
    Ok((mounts, links))
}

/// Each job has a guest to itself, so a guest's death is that job's doing. Only attached commands share one.
struct System<'a> {
    template: Template<'a>,
    setup: Setup,
    mounts: Vec<Mount>,
    /// One of the mounts, for copies of programs that lie in none.
    spare: Utf8PathBuf,
    idle: Mutex<Vec<Arc<Guest>>>,
    attached: AtomicBool,
}

impl System<'_> {
    /// The path under which the guest finds `program`: its own, or that of a copy which lives as long as the guard.
    fn show(&self, program: &Path) -> Result<(PathBuf, Option<tempfile::TempDir>)> {
        let is_inside = is_system_program(program) || program == self.agent();
        let Some(real) = std::fs::canonicalize(program).ok().filter(|_| !is_inside) else {
            return Ok((program.into(), None));
        };
        if self.mounts.iter().any(|mount| real.starts_with(&mount.folder)) {
            return Ok((real, None));
        }
        let folder = tempfile::tempdir_in(&self.spare).at("write to", &self.spare)?;
        let copy = folder.path().join(real.file_name().unwrap_or_default());
        files::link_or_copy(real, &copy)?;
        Ok((copy, Some(folder)))
    }

    /// A guest that nothing else is using.
    fn take_guest(&self) -> Result<Arc<Guest>> {
        let idle = lock(&self.idle).pop();
        idle.filter(|guest| guest.link.is_open()).map_or_else(|| self.restore(), Ok)
    }

    /// The one guest of attached commands, which stays among the idle ones and is replaced if it is lost.
    fn common_guest(&self) -> Result<Arc<Guest>> {
        let mut idle = lock(&self.idle);
        idle.retain(|guest| guest.link.is_open());
        if idle.is_empty() {
            idle.push(self.restore()?);
        }
        Ok(idle[0].clone())
    }

    fn restore(&self) -> Result<Arc<Guest>> {
        let restored = self.template.restore(&|| {
            let mut seed = vec![0; 64];
            let _ = rustix::rand::getrandom(&mut seed[..], rustix::rand::GetRandomFlags::empty());
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            Setup { unix_nanoseconds: now.as_nanos() as u64, seed, ..self.setup.clone() }
        });
        restored.map(Arc::new)
    }
}

impl Machine for System<'_> {
    fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        let attached = self.attached.load(Ordering::Relaxed);
        let guest = if attached { self.common_guest() } else { self.take_guest() }?;
        let (program, _copy) = self.show(&job.launch.path())?;
        Ok(match guest.link.run(job, &program, watcher)? {
            Ok(exit) => {
                lock(&self.idle).extend((!attached).then_some(guest));
                exit
            }
            Err(broken) => Exit::Lost(guest.post_mortem(broken)),
        })
    }

    fn side_folder(&self) -> &Utf8Path {
        "/run/everyarch".as_ref()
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

    fn has_own(&self, program: &Path) -> bool {
        is_system_program(program)
    }

    fn attach(&self, work: Work<'_>) -> Result<()> {
        self.common_guest()?;
        self.attached.store(true, Ordering::Relaxed);
        let served = relay::serve(self, work);
        self.attached.store(false, Ordering::Relaxed);
        served
    }

    fn debug(&self, launch: &Launch, gdb: Command, server: &dyn Fn() -> Result<Server>) -> Result<Exit> {
        server()?.debug(self, launch, &launch.program, gdb)
    }
}
