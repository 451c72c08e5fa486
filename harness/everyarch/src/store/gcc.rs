//! A target's C and C++ compilers with their C library: Debian's, the user's own, or the host's.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::index::Follow;
use super::tree::{Recipe, version_line};
use super::{Store, Versions, own_tool};
use crate::catalog::{Debian, Target};
use crate::error::{Error, Result};
use crate::util::{digest, files, process, quote_all};

#[derive(Debug, serde::Serialize)]
pub(crate) struct Gcc {
    pub(super) cc: Utf8PathBuf,
    pub(super) cxx: Utf8PathBuf,
    pub(super) sysroot: Option<Utf8PathBuf>,
    /// The start of the paths of `ar` and its kin, if they are beside the compiler.
    pub(super) tool_prefix: Option<String>,
    pub(crate) versions: Versions,
    /// Changes when a compiler of the user's does.
    pub(super) identity: String,
}

impl Store {
    /// The compiler that the target's file calls for.
    pub(crate) fn gcc(&self, target: &Target) -> Result<Gcc> {
        Gcc::for_target(self, target)
    }
}

impl Gcc {
    fn for_target(store: &Store, target: &Target) -> Result<Self> {
        let tools = &target.tools;
        if let Some(sysroot) = tools.sysroot.as_ref().filter(|path| !path.is_dir()) {
            let error = Error::unavailable(format!("{sysroot} is not a folder"));
            return Err(error.help("it is `sysroot` in the target's `[tools]`"));
        }
        let mut gcc = match (&tools.cc, &target.debian) {
            (None, Some(debian)) => {
                let compiler = format!("g++-{}", debian.gnu_triple.replace('_', "-"));
                let what = format!("GCC for {}", target.name);
                let recipe =
                    Recipe { what, arch: None, packages: vec![compiler], follow: Follow::Everything, only: vec![] };
                let (tree, packages) = store.tree(&target.name, "gcc", &recipe)?;
                let prefix = format!("{tree}/usr/bin/{}-", debian.gnu_triple);
                let is_gcc =
                    |name: &str| name.starts_with("gcc-") && name[4..].starts_with(|c: char| c.is_ascii_digit());
                let gcc = packages
                    .iter()
                    .rfind(|(name, _)| is_gcc(name) && !name.ends_with("base") && !name.ends_with("cross"));
                let libc = packages.get(&format!("libc6-{}-cross", debian.arch)).or_else(|| packages.get("libc6"));
                let versions =
                    [("gcc", gcc.map(|(_, version)| version)), ("libc", libc.filter(|_| tools.sysroot.is_none()))];
                let gnu = Gcc {
                    cc: format!("{prefix}gcc").into(),
                    cxx: format!("{prefix}g++").into(),
                    // Without this, the paths in the C library's linker scripts would lead to the host's files.
                    sysroot: Some(tree),
                    tool_prefix: Some(prefix),
                    versions: versions.into_iter().filter_map(|(tool, v)| Some((tool.into(), v?.clone()))).collect(),
                    identity: String::new(),
                };
                if target.has_debians_musl() { super::musl::retarget(store, &target.name, debian, gnu)? } else { gnu }
            }
            (cc, _) => Self::own(store, target, cc.as_ref().map_or("cc", |cc| cc.as_str()))?,
        };
        if let Some(cxx) = &tools.cxx {
            gcc.cxx = own_tool(cxx, "cxx")?.0;
        }
        gcc.sysroot = tools.sysroot.clone().or(gcc.sysroot);
        Ok(gcc)
    }

    /// A compiler that is installed on this machine.
    pub(super) fn own(store: &Store, target: &Target, program: &str) -> Result<Self> {
        let (cc, identity) = own_tool(program.as_ref(), "cc")?;
        let identity = digest(identity);
        let entry = store.entry(&target.name, "own-cc", &identity, |staging| {
            super::write_versions(&staging.dir, &Versions::from([("gcc".into(), version_line(&cc)?)]))
        })?;
        let sibling = |from: &str, to: &str| cc.as_str().strip_suffix(from).map(|start| format!("{start}{to}"));
        let cxx = sibling("gcc", "g++").or_else(|| sibling("clang", "clang++")).or_else(|| sibling("cc", "c++"));
        Ok(Gcc {
            cxx: cxx.map_or_else(|| cc.clone(), Into::into),
            tool_prefix: sibling("gcc", "").filter(|prefix| files::which(&format!("{prefix}ar")).is_some()),
            sysroot: None,
            versions: super::read_versions(&entry)?,
            identity,
            cc,
        })
    }

    pub(super) fn sysroot_flag(&self) -> Option<String> {
        self.sysroot.as_ref().map(|sysroot| format!("--sysroot={sysroot}"))
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.cc);
        command.args(self.sysroot_flag());
        command
    }

    /// Writes a script in `folder` that rustc can link with.
    pub(super) fn write_linker(&self, folder: &Utf8Path) -> Result<Utf8PathBuf> {
        // Under a name with another ending, rustc would take the linker for something that it is not.
        let script = folder.join("target-gcc");
        let words = [self.cc.to_string()].into_iter().chain(self.sysroot_flag());
        files::write_script(&script, &format!("exec {} \"$@\"", quote_all(words))).map(|()| script)
    }

    /// The folders in which the compiler finds the C and C++ run-time libraries.
    pub(super) fn library_folders(&self, target: &Target) -> Result<Vec<Utf8PathBuf>> {
        let multiarch = target.debian.as_ref().map(Debian::multiarch);
        let mut folders = Vec::new();
        // The compiler for musl would also find those of its glibc twin.
        let all = ["libc.so.6", "libc.so", "libgcc_s.so.1", "libstdc++.so.6"];
        for library in if target.has_debians_musl() && target.tools.cc.is_none() { &["libc.so"] } else { &all[..] } {
            let found = process::run(self.command().arg(format!("-print-file-name={library}")))?;
            let found = Utf8PathBuf::from(found.trim_end());
            if found.is_absolute() {
                folders.extend(found.parent().and_then(|folder| folder.canonicalize_utf8().ok()));
            }
        }
        // A sysroot of the user's goes before whatever the compiler brings along.
        if let Some(sysroot) = self.sysroot.as_ref().filter(|sysroot| !self.cc.starts_with(sysroot)) {
            let within = multiarch.into_iter().flat_map(|name| [format!("lib/{name}"), format!("usr/lib/{name}")]);
            let within = within.chain(["lib64", "usr/lib64", "lib", "usr/lib"].map(String::from));
            folders.splice(..0, within.map(|folder| sysroot.join(folder)));
        }
        Ok(folders)
    }
}
