//! Debian's GCC for Windows, with MinGW-w64.

use super::{Compiler, Toolchain};
use crate::catalog::{Os, Target};
use crate::model::error::Result;
use crate::store::Store;

pub(super) struct Mingw;

impl Toolchain for Mingw {
    fn compiler(&self, store: &Store, target: &Target) -> Option<Result<Compiler>> {
        let debian = target.debian.as_ref().filter(|_| target.os == Os::Windows)?;
        Some(super::debian::fetch(store, target, debian).map(|gcc| Compiler {
            rust_flags: Vec::from_iter(gcc.tool_prefix.iter().map(|prefix| format!("-Cdlltool={prefix}dlltool"))),
            run_time_libraries: &["libstdc++-6.dll", "libwinpthread-1.dll"],
            ..gcc
        }))
    }
}
