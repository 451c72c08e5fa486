//! A compiler that is installed on this machine: the one that a target's `[tools]` names, or the host's own.

use std::process::Command;

use super::{Compiler, GLIBC_LIBRARIES, Invocation, Toolchain, library_folder};
use crate::catalog::{CommandLine, Os, Target};
use crate::model::error::Result;
use crate::model::{Versions, digest};
use crate::os::{files, process};
use crate::store::{Store, own_tool, read_versions, write_versions};

pub(super) struct Installed;

impl Toolchain for Installed {
    fn compiler(&self, store: &Store, target: &Target) -> Option<Result<Compiler>> {
        Some(find(store, target, target.tools.cc.as_ref()?))
    }
}

/// The name or the path of the C++ compiler that goes with the C compiler `word`.
fn for_cxx(word: &str) -> Option<String> {
    let (stem, version) = word
        .rsplit_once('-')
        .filter(|(_, end)| end.parse::<f32>().is_ok())
        .map_or((word, String::new()), |(stem, end)| (stem, format!("-{end}")));
    let twins = [("gcc", "g++"), ("clang", "clang++"), ("cc", "c++")];
    twins.iter().find_map(|(c, cxx)| Some(format!("{}{cxx}{version}", stem.strip_suffix(c)?)))
}

pub(super) fn find(store: &Store, target: &Target, given: &CommandLine) -> Result<Compiler> {
    let (program, identity) = own_tool(&given.program, "cc")?;
    let identity = digest((identity, &given.arguments));
    let cc = Invocation { leading: given.arguments.clone(), ..Invocation::of(program) };
    let entry = store.entry(&target.name, "own-cc", &identity, |staging| {
        let version = process::run(Command::new(&cc.program).args(&cc.leading).arg("--version"))?;
        write_versions(
            &staging.dir,
            &Versions::from([("gcc".into(), version.lines().next().unwrap_or_default().into())]),
        )
    })?;
    // In `ccache gcc` and `zig cc`, the compiler's name is an argument.
    let mut cxx = cc.clone();
    match (for_cxx(cc.program.as_str()), cxx.leading.first_mut()) {
        (Some(program), _) => cxx.program = program.into(),
        (None, Some(first)) => *first = for_cxx(first).unwrap_or(first.clone()),
        (None, None) => {}
    }
    let prefix = cc.program.as_str().strip_suffix("gcc").map(String::from);
    Ok(Compiler {
        tool_prefix: prefix.filter(|prefix| files::which(&format!("{prefix}ar")).is_some()),
        run_time_libraries: GLIBC_LIBRARIES,
        library_folder: library_folder(target),
        versions: read_versions(&entry)?,
        has_own_libc: true,
        identity,
        // Its own start files and libraries go with its C library.
        flags_for_built_std: Vec::from_iter(
            (target.libc.as_deref() == Some("musl")).then(|| "-Clink-self-contained=no".into()),
        ),
        rust_links_itself: matches!(target.os, Os::Wasi | Os::None),
        ..Compiler::new(cc, cxx)
    })
}
