//! Debian's clang for WebAssembly, with wasi-libc.

use super::{Compiler, Invocation, Toolchain};
use crate::catalog::{Os, Target};
use crate::model::Versions;
use crate::model::error::Result;
use crate::store::Store;

const LLVM: &str = "usr/lib/llvm-19";

pub(super) struct Wasi;

impl Toolchain for Wasi {
    fn compiler(&self, store: &Store, target: &Target) -> Option<Result<Compiler>> {
        let debian = target.debian.as_ref().filter(|_| target.os == Os::Wasi)?;
        let make = || {
            let (tree, packages) = store.tree(&target.name, "clang", &super::debian::recipe(target, debian))?;
            let tool = |name: &str, more: &[&str]| {
                // It starts through its tree's loader, which it would take for itself.
                let ours = [
                    "-no-canonical-prefixes".to_owned(),
                    format!("--target={}", debian.gnu_triple),
                    format!("-B{tree}/usr/bin"),
                ];
                let leading =
                    ours.into_iter().chain(more.iter().map(ToString::to_string)).chain(debian.flags.clone()).collect();
                Invocation {
                    leading,
                    flags: vec!["-Qunused-arguments".into()],
                    ..Invocation::of(tree.join(LLVM).join(name))
                }
            };
            let versions = [("clang", "clang-19"), ("libc", "wasi-libc")];
            let libraries = tree.join("usr/lib").join(&debian.gnu_triple);
            Ok(Compiler {
                sysroot: Some(tree.join("usr")),
                tool_prefix: Some(format!("{tree}/{LLVM}/bin/llvm-")),
                versions: Versions::from_iter(
                    versions
                        .into_iter()
                        .filter_map(|(tool, package)| Some((tool.into(), packages.get(package)?.clone()))),
                ),
                rust_links_itself: true,
                // Rust's library names `pthread_create`, which this release has apart from the rest.
                flags_for_built_std: vec![format!("-Lnative={libraries}"), "-Clink-arg=-lwasi-emulated-pthread".into()],
                // Its C++ library has no exceptions.
                ..Compiler::new(tool("bin/clang", &[]), tool("bin/clang++", &["-fno-exceptions"]))
            })
        };
        Some(make())
    }
}
