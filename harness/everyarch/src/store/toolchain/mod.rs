//! A target's C and C++ compilers with their C library, from whichever toolchain its file calls for.

mod clang;
mod debian;
mod installed;
mod musl;

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::{Store, Tool, Wrapper, own_tool};
use crate::catalog::{CommandLine, Debian, Libc, Target};
use crate::model::Versions;
use crate::model::error::{Error, Result};
use crate::os::process;

/// A source of compilers.
trait Toolchain {
    /// The compiler for `target`, if its file calls for this toolchain.
    fn compiler(&self, store: &Store, target: &Target) -> Option<Result<Compiler>>;
}

/// The first that serves a target is taken.
const TOOLCHAINS: &[&dyn Toolchain] =
    &[&clang::ClangOnDebian, &installed::Installed, &debian::DebianGcc, &musl::DebianMusl];

const GLIBC_LIBRARIES: &[&str] = &["libc.so.6", "libc.so", "libgcc_s.so.1", "libstdc++.so.6"];

/// A program with arguments of its own.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Invocation {
    pub(super) program: Utf8PathBuf,
    /// Those that go before its caller's, as the `cc` of `zig cc` must.
    pub(super) leading: Vec<String>,
    /// Those that go after them.
    pub(super) flags: Vec<String>,
}

impl Invocation {
    fn of(program: Utf8PathBuf) -> Self {
        Invocation { program, leading: Vec::new(), flags: Vec::new() }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Compiler {
    pub(super) cc: Invocation,
    pub(super) cxx: Invocation,
    pub(super) sysroot: Option<Utf8PathBuf>,
    /// The tree whose static libraries may still be [packed](super::packed).
    pub(super) packed: Option<Utf8PathBuf>,
    /// The start of the paths of `ar` and its kin, if they are beside the compiler.
    pub(super) tool_prefix: Option<String>,
    /// Libraries whose folders hold all that programs need at run time.
    run_time_libraries: &'static [&'static str],
    /// Where the C library's loader looks for libraries, under the root.
    pub(super) library_folder: Utf8PathBuf,
    pub(crate) versions: Versions,
    /// Whether the C library is the user's, and not Debian's.
    pub(super) has_own_libc: bool,
    /// Changes when a compiler of the user's does.
    identity: String,
}

/// glibc's loader has a folder for each architecture, and musl's has none.
fn library_folder(target: &Target) -> Utf8PathBuf {
    let multiarch = target.debian.as_ref().filter(|debian| debian.libc == Libc::Glibc).map(Debian::multiarch);
    Utf8Path::new("lib").join(multiarch.unwrap_or_default())
}

impl Store {
    /// The compiler that the target's file calls for.
    pub(crate) fn compiler(&self, target: &Target) -> Result<Compiler> {
        let tools = &target.tools;
        if let Some(sysroot) = tools.sysroot.as_ref().filter(|path| !path.is_dir()) {
            let error = Error::unavailable(format!("{sysroot} is not a folder"));
            return Err(error.help("it is `sysroot` in the target's `[tools]`"));
        }
        let served = TOOLCHAINS.iter().find_map(|toolchain| toolchain.compiler(self, target));
        let mut compiler = served.unwrap_or_else(|| Err(Error::usage(format!("{} names no compiler", target.name))))?;
        if let Some(cxx) = &tools.cxx {
            compiler.cxx.program = own_tool(&cxx.program, "cxx")?.0;
            // What a toolchain has put before the arguments of `cc` stays.
            let given = tools.cc.as_ref().map_or(0, |cc| cc.arguments.len());
            compiler.cxx.leading.truncate(compiler.cxx.leading.len() - given);
            compiler.cxx.leading.extend(cxx.arguments.iter().cloned());
        }
        compiler.has_own_libc |= tools.sysroot.is_some();
        compiler.sysroot = tools.sysroot.clone().or(compiler.sysroot);
        Ok(compiler)
    }

    /// The host's own compiler, for a target that is the host.
    pub(super) fn host_compiler(&self, target: &Target) -> Result<Compiler> {
        installed::find(self, target, &CommandLine::of("cc"))
    }
}

impl Compiler {
    pub(super) fn sysroot_flag(&self) -> Option<String> {
        self.sysroot.as_ref().map(|sysroot| format!("--sysroot={sysroot}"))
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.cc.program);
        command.args(&self.cc.leading).args(self.sysroot_flag()).args(&self.cc.flags);
        command
    }

    /// Puts a wrapper in `folder` that rustc can link with.
    pub(super) fn write_linker(&self, folder: &Utf8Path) -> Result<Utf8PathBuf> {
        let flags = self.sysroot_flag().into_iter().chain(self.cc.flags.iter().cloned()).collect();
        Wrapper::Compiler {
            program: self.cc.program.clone(),
            leading: self.cc.leading.clone(),
            flags,
            for_host: None,
            marks: false,
            packed: self.packed.clone(),
        }
        .write(folder, Tool::Cc)
    }

    /// The folders in which the compiler finds the C and C++ run-time libraries.
    pub(super) fn library_folders(&self, target: &Target) -> Result<Vec<Utf8PathBuf>> {
        let mut folders = Vec::new();
        // A sysroot of the user's goes before whatever the compiler brings along.
        if let Some(sysroot) = self.sysroot.as_ref().filter(|sysroot| !self.cc.program.starts_with(sysroot)) {
            let multiarch = target.debian.as_ref().map(Debian::multiarch);
            let within = multiarch.into_iter().flat_map(|name| [format!("lib/{name}"), format!("usr/lib/{name}")]);
            let plain = ["lib64", "usr/lib64", "lib", "usr/lib", "usr/local/lib64", "usr/local/lib"];
            folders.extend(within.chain(plain.map(String::from)).map(|folder| sysroot.join(folder)));
        }
        for library in self.run_time_libraries {
            let found = process::run(self.command().arg(format!("-print-file-name={library}")))?;
            let found = Utf8PathBuf::from(found.trim_end());
            if found.is_absolute() {
                folders.extend(found.parent().and_then(|folder| folder.canonicalize_utf8().ok()));
            }
        }
        Ok(folders)
    }
}
