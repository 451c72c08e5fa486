//! Cargo builds a package with every feature that any package of the run wants of it, so `-p` can change its tests.

use std::collections::HashSet;

use cargo_metadata::Package;

use super::CargoOptions;

/// Those of the `enabled` features of `member` that it would lack if it were tested alone with `options`.
pub(super) fn unasked(member: &Package, options: &CargoOptions, enabled: &[String]) -> Vec<String> {
    if options.all_features {
        return Vec::new();
    }
    let own_prefix = format!("{}/", member.name);
    let mut wanted: Vec<_> =
        options.named_features().map(|name| name.strip_prefix(&own_prefix).unwrap_or(name)).collect();
    wanted.extend((!options.no_default_features).then_some("default"));
    // A package can turn a feature on for its tests by depending on itself.
    for itself in member.dependencies.iter().filter(|dependency| member.name == dependency.name) {
        wanted.extend(itself.features.iter().map(String::as_str));
        wanted.extend(itself.uses_default_features.then_some("default"));
    }
    let mut asked = HashSet::new();
    while let Some(entry) = wanted.pop() {
        // `dependency/feature` also turns on the feature that is named after an optional dependency.
        let name = entry.split_once('/').map_or(entry, |(dependency, _)| dependency);
        if asked.insert(name) {
            wanted.extend(member.features.get(name).into_iter().flatten().map(String::as_str));
        }
    }
    enabled.iter().filter(|name| !asked.contains(name.as_str())).cloned().collect()
}
