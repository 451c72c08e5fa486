//! Reads targets, images and `everyarch.toml`, and expands a request into cells.

mod board;
mod cell;
mod checks;
mod command_line;
mod config;
mod file;
mod groups;
mod image;
mod request;
mod rules;
pub(crate) mod starter;
mod target;
mod toolchains;
mod words;

use camino::Utf8Path;

pub(crate) use self::board::{Board, Fault as BoardFault};
pub(crate) use self::cell::Cell;
pub(crate) use self::command_line::CommandLine;
pub(crate) use self::config::{Config, OWN_FILES, PackageSettings, Variant};
use self::file::Source;
pub(crate) use self::image::Image;
pub(crate) use self::request::{Choice, Expansion, Fit, Limits};
pub(crate) use self::rules::{Rule, TestSettings};
pub(crate) use self::target::{Cpu, Target, env_triple};
pub(crate) use self::toolchains::{Debian, OldGlibc, Zig};
pub(crate) use self::words::{Endian, Libc, Mode, OrAll, Os, Pages, Seconds};
use crate::embedded;
use crate::model::error::{Error, Result};
use crate::model::text::suggest;
use crate::os::files;

/// The bundled targets and images, with a project's own on top.
#[derive(Default)]
pub(crate) struct Catalog {
    pub(crate) targets: Vec<Target>,
    /// The forms of those with an older glibc. No group has them.
    old_forms: Vec<Target>,
    pub(crate) images: Vec<Image>,
}

impl Catalog {
    /// Loads the catalog of the project at `root`.
    pub(crate) fn load(root: &Utf8Path) -> Result<Self> {
        let mut catalog = Catalog::default();
        for source in in_order(sources(embedded::TARGETS, root, "targets")?) {
            let target = Target::parse(&source, &catalog.targets)?;
            replace_or_add(&mut catalog.targets, target, |target| &target.name);
        }
        catalog.old_forms = catalog.targets.iter().flat_map(Target::with_old_glibcs).collect();
        for source in in_order(sources(embedded::IMAGES, root, "images")?) {
            let image = Image::parse(&source, &catalog)?;
            for other in catalog.images.iter_mut().filter(|other| image.default && other.target == image.target) {
                other.default = false;
            }
            replace_or_add(&mut catalog.images, image, |image| &image.name);
        }
        catalog.images.sort_by_key(|image| image.pages.0);
        Ok(catalog)
    }

    fn find(&self, name: &str) -> Option<&Target> {
        let is = |known: &String| known.eq_ignore_ascii_case(name);
        let called = self.targets.iter().filter(|t| is(&t.name) || is(&t.triple) || t.aliases.iter().any(is));
        let best = called.min_by_key(|target| (target.is_bundled, !is(&target.name)));
        best.or_else(|| self.old_forms.iter().find(|form| is(&form.name)))
    }

    /// The target with this name, triple or alias, in any letter case. A project's own file wins over a bundled one.
    pub(crate) fn target(&self, name: &str) -> Result<&Target> {
        self.find(name).ok_or_else(|| {
            let groups = self.groups();
            let names = self.targets.iter().flat_map(|t| t.aliases.iter().chain([&t.name, &t.triple])).chain(&groups);
            let near = suggest(name, names.map(String::as_str));
            Error::usage(format!("there is no target named `{name}`"))
                .help(format!("{near}`everyarch targets` lists the targets, and the groups are {}", groups.join(", ")))
        })
    }

    /// The forms of `target` with an older glibc.
    pub(crate) fn old_forms_of<'a>(&'a self, target: &Target) -> Vec<&'a Target> {
        let is_its = |form: &&Target| form.old_glibc.as_ref().is_some_and(|old| old.of == target.name);
        self.old_forms.iter().filter(is_its).collect()
    }

    /// Whether a target before this one has its triple, so that cargo would build both in one folder.
    pub(crate) fn shares_triple(&self, target: &Target) -> bool {
        self.targets.iter().find(|other| other.triple == target.triple).is_some_and(|first| first.name != target.name)
    }

    pub(crate) fn images_of<'a>(&'a self, target: &Target) -> Vec<&'a Image> {
        let name = target.old_glibc.as_ref().map_or(&target.name, |old| &old.of);
        self.images.iter().filter(|image| image.target == *name).collect()
    }
}

pub(crate) fn is_all(word: &str) -> bool {
    word.eq_ignore_ascii_case("all")
}

fn sources(bundled: &[(&str, &str)], root: &Utf8Path, folder: &str) -> Result<Vec<Source>> {
    let bundled =
        bundled.iter().map(|&(name, text)| Ok(Source { path: [folder, name].iter().collect(), text: text.into() }));
    let own = files::list(&root.join(OWN_FILES).join(folder));
    let own = own.iter().filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")));
    bundled.chain(own.map(|path| Source::read(path))).collect()
}

/// Puts each file after the one that it extends. One whose base is nowhere comes last, and will be refused.
fn in_order(sources: Vec<Source>) -> Vec<Source> {
    let mut pending: Vec<_> = sources.into_iter().map(|source| (source.base(), source)).collect();
    let (mut known, mut ordered) = (Vec::new(), Vec::new());
    while !pending.is_empty() {
        let ready = pending.iter().position(|(base, _)| base.as_ref().is_none_or(|base| known.contains(base)));
        let (_, source) = pending.remove(ready.unwrap_or(0));
        known.extend(source.name());
        ordered.push(source);
    }
    ordered
}

fn replace_or_add<T>(items: &mut Vec<T>, item: T, name: impl Fn(&T) -> &String) {
    match items.iter().position(|known| name(known) == name(&item)) {
        Some(index) => items[index] = item,
        None => items.push(item),
    }
}

/// What a file builds on: the item that it `extends`, or else the one of its own name.
fn find_base<'a, T>(
    source: &Source,
    own_name: &str,
    extends: Option<&str>,
    known: &'a [T],
    name: impl Fn(&T) -> &String,
) -> Result<Option<&'a T>> {
    let base = known.iter().find(|item| name(item).eq_ignore_ascii_case(extends.unwrap_or(own_name)));
    match (extends, base) {
        (Some(wanted), None) => Err(source.error_about(wanted, &format!("there is no `{wanted}` to extend")).help(
            format!("{}`everyarch targets` lists them", suggest(wanted, known.iter().map(|k| name(k).as_str()))),
        )),
        _ => Ok(base),
    }
}
