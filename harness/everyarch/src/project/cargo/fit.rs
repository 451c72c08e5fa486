//! Which packages of a workspace can be built for a target that has no Rust, or no standard library.

use cargo_metadata::Package;

use super::CargoOptions;
use super::workspace::{self, Workspace};
use crate::catalog::{Fit, Os, Target};
use crate::model::error::Result;

const BARE_METAL_HARNESS: &str = "embedded-test";

/// The names of the selected members that `target` can take, and of those that it cannot.
fn divide(workspace: &Workspace, options: &CargoOptions, target: &Target) -> Result<[Vec<String>; 2]> {
    let has_harness = |member: &Package| member.dependencies.iter().any(|needed| needed.name == BARE_METAL_HARNESS);
    let (mut taken, mut left) = (Vec::new(), Vec::new());
    if !target.has_rust || target.os == Os::None {
        for member in workspace.selected_members(options)? {
            let fits = workspace::settings(member)?.driver || target.has_rust && has_harness(member);
            if fits { &mut taken } else { &mut left }.push(member.name.to_string());
        }
    }
    Ok([taken, left])
}

/// What keeps some of the workspace from `target`, if anything does.
pub(super) fn of(workspace: &Workspace, options: &CargoOptions, target: &Target) -> Result<Option<Fit>> {
    let [taken, left] = divide(workspace, options, target)?;
    let lack =
        if target.has_rust { format!("takes only tests that use {BARE_METAL_HARNESS}") } else { "has no Rust".into() };
    let reason = format!("{} {lack}, so it cannot test {}", target.name, left.join(", "));
    Ok((!left.is_empty()).then_some(if taken.is_empty() { Fit::Not(reason) } else { Fit::Partly(reason) }))
}

/// `options` for just the members that `target` can take.
pub(super) fn narrowed(workspace: &Workspace, options: &CargoOptions, target: &Target) -> Result<CargoOptions> {
    let ([taken, left], mut options) = (divide(workspace, options, target)?, options.clone());
    if !left.is_empty() {
        (options.package, options.workspace, options.exclude) = (taken, false, Vec::new());
    }
    Ok(options)
}
