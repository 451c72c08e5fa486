//! Shows the copies of the host's folders at the host's paths, since those paths are compiled into tests.
//!
//! The view is a root in memory, in a mount namespace of the agent's own. It holds the copies, and around them
//! everything that the real root has. Nothing of it can be seen from outside.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::{sys, wire};

/// Enters the view, or says that this machine does not allow it. `own` is the run's folder.
pub(crate) fn enter(own: &Path, shares: &[OsString]) -> io::Result<bool> {
    let (root, copies) = (own.join("view"), own.join(wire::COPIES));
    let shares: Vec<PathBuf> = shares.iter().map(PathBuf::from).collect();
    fs::create_dir(&root)?;
    shares.iter().try_for_each(|share| fs::create_dir_all(under(&copies, share)))?;
    let build = || {
        own_namespace()?;
        sys::mount("view", root.as_os_str(), "tmpfs", "mode=755")?;
        sys::change_mount(&root, &root, sys::MS_UNBINDABLE)?;
        for share in &shares {
            fs::create_dir_all(under(&root, share))?;
            bind(&under(&copies, share), &under(&root, share))?;
        }
        surround(&root, Path::new("/"), &shares)?;
        std::os::unix::fs::chroot(&root)?;
        std::env::set_current_dir("/")
    };
    // A namespace cannot be left, and some systems allow one but no mount in it.
    if !sys::succeeds_in_child(|| build().is_ok()) {
        return Ok(false);
    }
    build().map(|()| true)
}

fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

fn bind(from: &Path, to: &Path) -> io::Result<()> {
    sys::change_mount(from, to, sys::MS_BIND | sys::MS_REC)
}

fn own_namespace() -> io::Result<()> {
    if sys::unshare(sys::CLONE_NEWNS).is_err() {
        let (user, group) = sys::ids();
        sys::unshare(sys::CLONE_NEWUSER | sys::CLONE_NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    // No later mount may reach the namespace in which the run's folder will be removed.
    sys::change_mount(Path::new("/"), Path::new("/"), sys::MS_PRIVATE | sys::MS_REC)
}

/// Shows what the real `folder` holds in the view too, except where a share is.
fn surround(root: &Path, folder: &Path, shares: &[PathBuf]) -> io::Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (real, seen) = (entry.path(), under(root, &entry.path()));
        if shares.contains(&real) {
            continue;
        } else if shares.iter().any(|share| share.starts_with(&real)) {
            surround(root, &real, shares)?;
        } else if let Ok(target) = fs::read_link(&real) {
            std::os::unix::fs::symlink(target, seen)?;
        } else {
            if real.is_dir() { fs::create_dir(&seen) } else { File::create(&seen).map(drop) }?;
            // In a folder such as /tmp, an entry may be gone by now.
            let _ = bind(&real, &seen);
        }
    }
    Ok(())
}
