//! libclang, which bindgen loads into a build script.
//!
//! That script runs with the host's C library, which may be too old for Debian 13's libclang. So a missing one comes
//! from the host's own archive.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::apt::with_host_sources;
use super::{SHARED, Staging, Store};
use crate::model::error::{Error, Result};
use crate::os::console::{self, Meter};
use crate::os::{files, process};

/// The newest version to take: Debian 13's own, which released versions of bindgen are known to read.
const NEWEST: u32 = 19;

/// A libclang that we fetched.
pub(crate) struct Libclang {
    /// Holds the library.
    pub(crate) folder: Utf8PathBuf,
    /// Holds the compiler's own headers, such as `stddef.h`.
    pub(crate) resources: Utf8PathBuf,
}

fn is_libclang(file: &Utf8Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    name.starts_with("libclang") && !name.starts_with("libclang-cpp") && name.contains(".so")
}

/// The folders within `folder` whose names start so.
fn within(folder: &Utf8Path, start: &str) -> Vec<Utf8PathBuf> {
    files::list(folder)
        .into_iter()
        .filter(|path| path.is_dir() && path.file_name().is_some_and(|name| name.starts_with(start)))
        .collect()
}

/// The folders under `root` in which a distribution keeps libraries.
fn library_folders(root: &Utf8Path) -> Vec<Utf8PathBuf> {
    let usual = ["usr/lib", "usr/lib64", "usr/local/lib"].map(|folder| root.join(folder));
    let multiarch = within(&usual[0], &format!("{}-linux", std::env::consts::ARCH));
    let llvm = usual.iter().flat_map(|folder| within(folder, "llvm")).map(|folder| folder.join("lib"));
    multiarch.into_iter().chain(llvm).chain(usual.clone()).collect()
}

impl Store {
    /// Fetches libclang, unless the host has one where bindgen looks.
    pub(crate) fn libclang(&self) -> Result<Option<Libclang>> {
        let holds_it = |folder: &Utf8PathBuf| files::list(folder).iter().any(|file| is_libclang(file));
        if std::env::var_os("LIBCLANG_PATH").is_some() || library_folders("/".as_ref()).iter().any(holds_it) {
            return Ok(None);
        }
        let release = std::fs::read("/etc/os-release").unwrap_or_default();
        let tree = self.entry(SHARED, "libclang", release, |staging| self.fetch_libclang(staging))?;
        let resources =
            within(&tree.join("usr/lib"), "llvm-").into_iter().flat_map(|llvm| files::list(&llvm.join("lib/clang")));
        let found = library_folders(&tree)
            .into_iter()
            .find(holds_it)
            .zip(resources.into_iter().find(|folder| folder.join("include").is_dir()));
        let (folder, resources) = found.ok_or_else(|| Error::unavailable(format!("there is no libclang in {tree}")))?;
        Ok(Some(Libclang { folder, resources }))
    }

    fn fetch_libclang(&self, staging: &Staging) -> Result<()> {
        self.need_network("libclang")?;
        self.host_arch()?;
        console::status("Fetching", "libclang from this system's own archive");
        let (_bar, work) = (console::bar("Downloading", "libclang", Meter::Time), self.scratch("apt")?);
        with_host_sources("apt-get", &work, &["update"])?;
        let names = with_host_sources("apt-cache", &work, &["pkgnames", "libclang1-"])?;
        let versions = names.lines().filter_map(|name| name.strip_prefix("libclang1-")?.parse::<u32>().ok());
        let version = versions.min_by_key(|version| (*version > NEWEST, version.abs_diff(NEWEST)));
        let version = version.ok_or_else(|| Error::unavailable("this system's archive has no libclang"))?;

        // With the host's list of what is installed, apt takes only what that lacks.
        files::create_dir(work.join("cache/archives/partial"))?;
        let (library, headers) = (format!("libclang1-{version}"), format!("libclang-common-{version}-dev"));
        let install =
            ["install", "--download-only", "--reinstall", "--yes", "--no-install-recommends", &library, &headers];
        let settings = ["-oDir::State::Status=/var/lib/dpkg/status", "-oDebug::NoLocking=true"];
        with_host_sources("apt-get", &work, &[&settings[..], &install].concat())?;
        for deb in files::list(&work.join("cache/archives")).iter().filter(|file| file.extension() == Some("deb")) {
            super::deb::unpack(deb, &staging.dir, &[])?;
        }
        super::tree::relate_links(&staging.dir)?;

        // Each library is to find the others beside it.
        let patchelf = self.host_program("patchelf", &["patchelf"])?;
        let libraries = library_folders(&staging.dir).into_iter().flat_map(|folder| files::list(&folder));
        let is_llvms =
            |file: &Utf8PathBuf| is_libclang(file) || file.file_name().is_some_and(|name| name.starts_with("libLLVM"));
        for library in libraries.filter(|file| !file.is_symlink() && is_llvms(file)) {
            process::run(Command::new(&patchelf).args(["--force-rpath", "--set-rpath", "$ORIGIN"]).arg(library))?;
        }
        files::remove_dir(work)
    }
}
