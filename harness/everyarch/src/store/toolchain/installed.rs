//! A compiler that is installed on this machine: the one that a target's `[tools]` names, or the host's own.

use super::{Compiler, GLIBC_LIBRARIES, Invocation, Toolchain, library_folder};
use crate::catalog::Target;
use crate::model::error::Result;
use crate::model::{Versions, digest};
use crate::os::files;
use crate::store::tree::version_line;
use crate::store::{Store, own_tool, read_versions, write_versions};

pub(super) struct Installed;

impl Toolchain for Installed {
    fn compiler(&self, store: &Store, target: &Target) -> Option<Result<Compiler>> {
        Some(find(store, target, target.tools.cc.as_ref()?.as_str()))
    }
}

pub(super) fn find(store: &Store, target: &Target, program: &str) -> Result<Compiler> {
    let (cc, identity) = own_tool(program.as_ref(), "cc")?;
    let identity = digest(identity);
    let entry = store.entry(&target.name, "own-cc", &identity, |staging| {
        write_versions(&staging.dir, &Versions::from([("gcc".into(), version_line(&cc)?)]))
    })?;
    let sibling = |from: &str, to: &str| cc.as_str().strip_suffix(from).map(|start| format!("{start}{to}"));
    let cxx = sibling("gcc", "g++").or_else(|| sibling("clang", "clang++")).or_else(|| sibling("cc", "c++"));
    Ok(Compiler {
        cxx: Invocation::of(cxx.map_or_else(|| cc.clone(), Into::into)),
        tool_prefix: sibling("gcc", "").filter(|prefix| files::which(&format!("{prefix}ar")).is_some()),
        sysroot: None,
        run_time_libraries: GLIBC_LIBRARIES,
        library_folder: library_folder(target),
        versions: read_versions(&entry)?,
        has_own_libc: true,
        identity,
        cc: Invocation::of(cc),
    })
}
