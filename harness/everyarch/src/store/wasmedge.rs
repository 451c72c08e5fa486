//! WasmEdge, the WebAssembly runtime that Debian has.

use camino::Utf8PathBuf;

use super::Store;
use super::index::Follow;
use super::tree::Recipe;
use crate::catalog::Target;
use crate::model::error::Result;

impl Store {
    /// Gives the program and its version.
    pub(crate) fn wasmedge(&self, target: &Target) -> Result<(Utf8PathBuf, String)> {
        let packages = vec!["wasmedge".into()];
        let recipe =
            Recipe { what: "WasmEdge".into(), arch: None, packages, follow: Follow::Libraries, only: Vec::new() };
        let (tree, mut versions) = self.tree(&target.name, "wasmedge", &recipe)?;
        Ok((tree.join("usr/bin/wasmedge"), versions.remove("wasmedge").unwrap_or_default()))
    }
}
