//! Sets apart the packages whose tests are [drivers](crate::machine::driving), since those are built for the host.

use cargo_metadata::{Package, Target};

use super::CargoOptions;
use super::options::Builder;
use super::workspace::{self, Workspace};
use crate::model::error::Result;

type IsKind = fn(&Target) -> bool;

/// The options for each of two builds. One that has nothing to build has none.
pub(super) struct Parts {
    pub(super) for_target: Option<CargoOptions>,
    pub(super) for_host: Option<CargoOptions>,
}

pub(super) fn set_apart(workspace: &Workspace, options: &CargoOptions) -> Result<Parts> {
    let (mut drivers, mut others) = (Vec::new(), Vec::new());
    for member in workspace.selected_members(options)? {
        if workspace::settings(member)?.driver { &mut drivers } else { &mut others }.push(member);
    }
    if drivers.is_empty() {
        return Ok(Parts { for_target: Some(options.clone()), for_host: None });
    }
    let names = |members: &[&Package]| Vec::from_iter(members.iter().map(|member| member.name.to_string()));
    let mut for_host = narrow(options, &drivers, &others);
    if let Some(own) = &mut for_host {
        (own.package, own.workspace, own.builder) = (names(&drivers), false, Builder::Cargo);
        own.exclude.clear();
    }
    let mut for_target = narrow(options, &others, &drivers);
    if let Some(own) = &mut for_target {
        match (own.workspace, own.package.is_empty()) {
            (true, _) => own.exclude.extend(names(&drivers)),
            (false, true) => own.package = names(&others),
            (false, false) => own.package.retain(|name| !names(&drivers).contains(name)),
        }
    }
    // A pattern may stand for further packages.
    let has_packages = |own: &CargoOptions| !others.is_empty() || !own.package.is_empty();
    Ok(Parts { for_target: for_target.filter(has_packages), for_host })
}

/// `options` without the features and targets that only `theirs` have. Cargo is left to refuse those that nobody has.
fn narrow(options: &CargoOptions, ours: &[&Package], theirs: &[&Package]) -> Option<CargoOptions> {
    let keeps = |has: &dyn Fn(&Package) -> bool| {
        ours.iter().any(|member| has(member)) || !theirs.iter().any(|member| has(member))
    };
    let mut own = options.clone();
    let features = options.named_features().filter(|name| keeps(&|member| has_feature(member, name)));
    own.features = features.map(String::from).collect();
    let lists: [(_, IsKind); 4] = [
        (&mut own.bin, Target::is_bin),
        (&mut own.example, Target::is_example),
        (&mut own.test, Target::is_test),
        (&mut own.bench, Target::is_bench),
    ];
    for (names, is_kind) in lists {
        names.retain(|name| keeps(&|member| member.targets.iter().any(|it| is_kind(it) && it.name == *name)));
    }
    let takes_library =
        keeps(&|member| member.targets.iter().any(|it| workspace::table_of(it).is_none() && !it.is_custom_build()));
    (own.lib, own.doc) = (own.lib && takes_library, own.doc && takes_library);
    (options.target_words().is_empty() || !own.target_words().is_empty()).then_some(own)
}

fn has_feature(member: &Package, name: &str) -> bool {
    match name.split_once('/') {
        Some((package, _)) => member.name == package || member.dependencies.iter().any(|it| it.name == package),
        None => member.features.contains_key(name),
    }
}
