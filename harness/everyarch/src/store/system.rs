//! What an installed Linux system has besides its libraries: character sets, the `C.UTF-8` locale, time zones, the
//! files of `/etc`, and the plug-ins, data and programs of the project's packages.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::apt::{SUITE, SUITE_BEFORE, no_packages};
use super::index::Follow;
use super::pins::Portable;
use super::toolchain::Compiler;
use super::tree::Recipe;
use super::{Kit, SHARED, Store};
use crate::catalog::{Debian, Endian, Libc, Target};
use crate::model::error::{Context, Result};
use crate::os::{files, process};

/// The parts of a tree of packages that no running program needs.
const FOR_BUILDS: &str = "usr/include";
/// qemu-user redirects a look at these but not a start, so they must be the host's there.
const PROGRAMS: [&str; 2] = ["usr/bin", "usr/sbin"];

/// The folders that a guest has by itself, into which those of the same name are merged.
const GUESTS_OWN: [&str; 6] = ["etc", "usr", "usr/bin", "usr/sbin", "usr/lib", "usr/share"];

const ETC: [(&str, &str); 6] = [
    ("hostname", "everyarch\n"),
    ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\nprotocols: files\nservices: files\n"),
    ("os-release", "NAME=\"everyarch\"\nPRETTY_NAME=\"everyarch guest\"\nID=everyarch\nID_LIKE=debian\n"),
    ("resolv.conf", ""),
    ("shells", "/bin/sh\n"),
    ("timezone", "Etc/UTC\n"),
];

impl Store {
    /// Puts the C library's data at its own paths under `root`. A toolchain of the user's brings what it has.
    pub(super) fn add_libc_data(&self, target: &Target, compiler: &Compiler, root: &Utf8Path) -> Result<()> {
        let debian = target.debian.as_ref().filter(|_| !compiler.has_own_libc);
        let Some(debian) = debian else { return add_from_sysroot(target, compiler, root) };
        let (what, packages) = ("time zones".into(), vec!["tzdata".into(), "tzdata-legacy".into()]);
        let only = vec!["./usr/share/zoneinfo/*".into()];
        let (zones, _) =
            self.tree(SHARED, "tzdata", &Recipe { what, arch: None, packages, follow: Follow::Nothing, only })?;
        // The zones that count leap seconds would double the files.
        overlay(&zones, "usr", root, &["usr/share/zoneinfo/right"])?;
        if debian.libc == Libc::Musl {
            return Ok(());
        }
        overlay(&self.locale(target.machine.endian)?, "usr", root, &[])?;
        overlay(&self.character_sets(target, debian)?, "usr", root, &[])
    }

    /// A tree with the `C.UTF-8` locale, whose compiled form depends on the byte order alone.
    fn locale(&self, endian: Endian) -> Result<Utf8PathBuf> {
        const ORDERS: [&str; 2] = ["--big-endian", "--little-endian"];
        let entry =
            self.portable_entry(&Portable { group: SHARED, name: "locales", identity: SUITE }, (), |staging| {
                let tree = self.host_tree("localedef", &["libc-bin", "locales"], |_| Ok(()))?;
                for order in ORDERS {
                    let folder = staging.dir.join(&order[2..]).join("usr/lib/locale");
                    files::create_dir(&folder)?;
                    let mut compile = Command::new(tree.join("usr/bin/localedef"));
                    compile.args([order, "--no-archive", "-i", "C", "-f", "UTF-8"]).arg(folder.join("C.utf8"));
                    process::run(compile.env("I18NPATH", tree.join("usr/share/i18n")).env("LC_ALL", "C"))?;
                }
                self.discard(&tree)
            })?;
        Ok(entry.join(&ORDERS[usize::from(endian != Endian::Big)][2..]))
    }

    /// A tree with the modules of `iconv`, which is empty if Debian has none for the target. Its cross compilers come without.
    ///
    /// Those of the release before work as well. It has more architectures, and a mirror may serve only its package.
    fn character_sets(&self, target: &Target, debian: &Debian) -> Result<Utf8PathBuf> {
        let (what, packages) = (format!("character sets for {}", target.name), vec!["libc6".into()]);
        let recipe = Recipe {
            what,
            arch: Some(&debian.arch),
            packages,
            follow: Follow::Nothing,
            only: vec!["*/gconv/*".into()],
        };
        if target.lacks_packages().is_none() {
            return self.tree_of_either_release(&target.name, "gconv", &recipe);
        }
        // This entry keeps the answer, so that a later run need not ask the network.
        let fetch = || self.adjusted_tree(SUITE_BEFORE, &target.name, "gconv", &recipe, |_| Ok(()));
        let wanted = Portable { group: &target.name, name: "charsets", identity: &recipe };
        self.portable_entry(&wanted, (), |staging| match fetch() {
            Err(error) if error == no_packages(SUITE_BEFORE, &debian.arch) => Ok(()),
            fetched => overlay(&fetched?.0, "usr", &staging.dir, &[]),
        })
    }

    /// The files of a guest of `kit`, and the links that show them at their own paths there.
    pub(crate) fn guest_files(&self, target: &Target, kit: &Kit) -> Result<GuestFiles> {
        let prefix = kit.runtime.as_ref().map(|runtime| &runtime.prefix);
        let root = self.entry(&target.name, "guest", (prefix, &kit.packages, ETC), |staging| {
            let root = &staging.dir;
            for folder in ["usr", "etc"] {
                prefix.iter().try_for_each(|prefix| overlay(prefix, folder, root, &[]))?;
            }
            for folder in PROGRAMS {
                kit.packages.iter().try_for_each(|tree| overlay(tree, folder, root, &[]))?;
            }
            if target.debian.is_some() && target.tools.busybox.is_none() {
                let (what, packages) = ("the names of services".into(), vec!["netbase".into()]);
                let recipe =
                    Recipe { what, arch: None, packages, follow: Follow::Nothing, only: vec!["./etc/*".into()] };
                overlay(&self.tree(SHARED, "netbase", &recipe)?.0, "etc", root, &[])?;
            }
            ETC.iter().try_for_each(|(name, text)| files::write(root.join("etc").join(name), text))
        })?;
        let mut links = vec![
            ("/etc/localtime".into(), "/usr/share/zoneinfo/Etc/UTC".into()),
            ("/etc/mtab".into(), "/proc/self/mounts".into()),
        ];
        for path in GUESTS_OWN.iter().flat_map(|folder| files::list(&root.join(folder))) {
            let within = path.strip_prefix(&root).unwrap_or(&path);
            if !GUESTS_OWN.contains(&within.as_str()) {
                links.push((Utf8Path::new("/").join(within), path));
            }
        }
        Ok(GuestFiles { root, links })
    }
}

/// A guest's files, in a folder that it mounts.
pub(crate) struct GuestFiles {
    pub(crate) root: Utf8PathBuf,
    /// Each path in the guest, with where it leads.
    pub(crate) links: Vec<(Utf8PathBuf, Utf8PathBuf)>,
}

fn add_from_sysroot(target: &Target, compiler: &Compiler, root: &Utf8Path) -> Result<()> {
    let Some(sysroot) = &compiler.sysroot else { return Ok(()) };
    let mut folders = ["usr/lib/locale", "usr/share/zoneinfo"].map(Utf8PathBuf::from).to_vec();
    let beside_libc = compiler.library_folders(target)?;
    folders.extend(beside_libc.iter().filter_map(|folder| Some(folder.strip_prefix(sysroot).ok()?.join("gconv"))));
    let mut in_usr = folders.iter().filter(|folder| folder.starts_with("usr"));
    in_usr.try_for_each(|folder| overlay(sysroot, folder.as_str(), root, &[]))
}

/// Puts what programs need of a tree of packages at its own paths under `root`.
pub(super) fn add_packages(tree: &Utf8Path, root: &Utf8Path) -> Result<()> {
    overlay(tree, "usr", root, &[&PROGRAMS[..], &[FOR_BUILDS]].concat())?;
    overlay(tree, "etc", root, &[])
}

/// Gives each file in `folder` of `tree` the same path under `root`, unless something has that path already.
fn overlay(tree: &Utf8Path, folder: &str, root: &Utf8Path, left_out: &[&str]) -> Result<()> {
    if !tree.join(folder).is_dir() {
        return Ok(());
    }
    let is_wanted = |entry: &walkdir::DirEntry| left_out.iter().all(|path| entry.path() != tree.join(path));
    for entry in walkdir::WalkDir::new(tree.join(folder)).into_iter().filter_entry(is_wanted) {
        let entry = entry.at("read", tree)?;
        let place = root.as_std_path().join(entry.path().strip_prefix(tree).unwrap_or(entry.path()));
        if place.symlink_metadata().is_ok() {
            continue;
        } else if entry.path_is_symlink() {
            files::symlink(std::fs::read_link(entry.path()).at("read", entry.path())?, place)?;
        } else if entry.file_type().is_file() {
            files::link_or_copy(entry.path(), place)?;
        }
    }
    Ok(())
}
