//! Says how much a request is about to fetch, before it begins.

use std::collections::BTreeMap;

use indicatif::HumanBytes;

use super::Store;
use super::apt::SUITE;
use super::toolchain;
use crate::catalog::Target;
use crate::model::error::Result;
use crate::model::text::count;
use crate::os::console;

/// With fewer new targets, the line that each tool gets says enough.
const MANY: usize = 3;

impl Store {
    /// The bytes to download for the compilers of `targets`.
    fn weigh(&self, targets: &[&Target]) -> Result<u64> {
        self.need_network("the compilers")?;
        let (index, mut sizes) = (self.index_of(SUITE, &self.host_arch()?)?, BTreeMap::new());
        for target in targets {
            let Some(recipe) = toolchain::recipe(target) else {
                sizes.insert("zig".to_owned(), toolchain::ZIG_BYTES);
                continue;
            };
            for name in index.closure(&recipe.packages, recipe.follow)? {
                sizes.extend(index.versions(&name).first().map(|package| (name, package.size)));
            }
        }
        Ok(sizes.values().sum())
    }

    /// Tells of the first fetch for `targets`, if it is a large one.
    pub(crate) fn forecast<'a>(&self, targets: impl Iterator<Item = &'a Target>) {
        let is_new = |target: &&Target| target.tools.cc.is_none() && !self.group(&target.name).exists();
        let new: Vec<_> = targets.filter(is_new).collect();
        if new.len() < MANY || self.pins().is_ok_and(|pins| !pins.packages.is_empty()) {
            return;
        }
        // Whatever keeps this from working will stop the fetch too, and be told there.
        if let Ok(bytes) = self.weigh(&new) {
            let (targets, size, disk) = (count(new.len(), "target"), HumanBytes(bytes), HumanBytes(bytes * 3));
            let text = format!("{targets} for the first time: {size} of compilers to download, about {disk} on disk");
            console::status("Preparing", text);
        }
    }
}
