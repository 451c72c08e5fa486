//! clang with Debian's C library, linker and run-time libraries for the target: what `cc = "clang"` stands for.

use super::{Compiler, Invocation, Toolchain, installed};
use crate::catalog::{Libc, Os, Target};
use crate::model::error::Result;
use crate::os::files;
use crate::store::Store;

pub(super) struct ClangOnDebian;

impl Toolchain for ClangOnDebian {
    fn compiler(&self, store: &Store, target: &Target) -> Option<Result<Compiler>> {
        let (given, debian) = (target.tools.cc.as_ref()?, target.debian.as_ref()?);
        let is_clang = given.program.file_name().is_some_and(|name| name.starts_with("clang"));
        let has_sysroot =
            target.tools.sysroot.is_some() || given.arguments.iter().any(|word| word.starts_with("--sysroot"));
        if !is_clang || has_sysroot || debian.libc != Libc::Glibc || target.os != Os::Linux {
            return None;
        }
        let make = || {
            let gnu = super::debian::fetch(store, target, debian)?;
            let mut given = given.clone();
            if given.program == "clang" && files::which("clang").is_none() {
                let tree = store.host_tree("clang", &["clang-19", "libclang-common-19-dev"], |_| Ok(()))?;
                given.program = tree.join("usr/lib/llvm-19/bin/clang");
                // It starts through its tree's loader, which it would take for itself.
                given.arguments.insert(0, "-no-canonical-prefixes".into());
            }
            let clang = installed::find(store, target, &given)?;
            let tree = gnu.sysroot.clone().unwrap_or_default();
            // What the user gave comes later, and so has the last word.
            let ours = [format!("--target={}", debian.gnu_triple), format!("--gcc-toolchain={tree}/usr")];
            let on_debian = |tool: Invocation| Invocation {
                leading: [&ours[..], &debian.flags, &tool.leading].concat(),
                // A compiler that only compiles gets the linker's flags too.
                flags: vec!["-Qunused-arguments".into()],
                ..tool
            };
            let mut versions = gnu.versions.clone();
            versions.extend(clang.versions);
            Ok(Compiler {
                cc: on_debian(clang.cc),
                cxx: on_debian(clang.cxx),
                versions,
                identity: clang.identity,
                ..gnu
            })
        };
        Some(make())
    }
}
