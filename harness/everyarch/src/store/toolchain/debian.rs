//! Debian's cross GCC, with its glibc.

use super::{Compiler, GLIBC_LIBRARIES, Invocation, Toolchain, library_folder};
use crate::catalog::{Debian, Libc, Target};
use crate::model::error::Result;
use crate::store::apt::SUITE;
use crate::store::index::Follow;
use crate::store::tree::Recipe;
use crate::store::{Store, packed};

pub(super) struct DebianGcc;

impl Toolchain for DebianGcc {
    fn compiler(&self, store: &Store, target: &Target) -> Option<Result<Compiler>> {
        let debian = target.debian.as_ref().filter(|debian| debian.libc == Libc::Glibc)?;
        // This GCC looks beside itself before it looks in a sysroot, so there it must find no C library.
        let follow = if target.tools.sysroot.is_some() { Follow::AllButLibc } else { Follow::Everything };
        Some(fetch(store, target, debian, follow))
    }
}

pub(super) fn fetch(store: &Store, target: &Target, debian: &Debian, follow: Follow) -> Result<Compiler> {
    let compiler = format!("g++-{}", debian.gnu_triple.replace('_', "-"));
    let what = format!("GCC for {}", target.name);
    let recipe = Recipe { what, arch: None, packages: vec![compiler], follow, only: vec![] };
    let (tree, packages) =
        store.adjusted_tree(SUITE, &target.name, "gcc", &recipe, |staging| packed::pack_archives(&staging.dir))?;
    let prefix = format!("{tree}/usr/bin/{}-", debian.gnu_triple);
    let is_gcc = |name: &str| name.starts_with("gcc-") && name[4..].starts_with(|c: char| c.is_ascii_digit());
    let gcc = packages.iter().rfind(|(name, _)| is_gcc(name) && !name.ends_with("base") && !name.ends_with("cross"));
    let libc = packages.get(&format!("libc6-{}-cross", debian.arch)).or_else(|| packages.get("libc6"));
    let versions =
        [("gcc", gcc.map(|(_, version)| version)), ("libc", libc.filter(|_| target.tools.sysroot.is_none()))];
    Ok(Compiler {
        cc: Invocation::of(format!("{prefix}gcc").into()),
        cxx: Invocation::of(format!("{prefix}g++").into()),
        // Without this, the paths in the C library's linker scripts would lead to the host's files.
        sysroot: Some(tree.clone()),
        packed: Some(tree),
        tool_prefix: Some(prefix),
        run_time_libraries: GLIBC_LIBRARIES,
        library_folder: library_folder(target),
        versions: versions.into_iter().filter_map(|(tool, version)| Some((tool.into(), version?.clone()))).collect(),
        has_own_libc: false,
        identity: String::new(),
    })
}
