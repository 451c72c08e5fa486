//! Reads targets, images and `everyarch.toml`, and expands a request into cells.

mod cell;
mod checks;
mod command_line;
mod config;
mod file;
mod image;
mod request;
mod rules;
pub(crate) mod starter;
mod target;
mod words;

use camino::Utf8Path;

pub(crate) use self::cell::Cell;
pub(crate) use self::command_line::CommandLine;
pub(crate) use self::config::{Config, OWN_FILES, PackageSettings, Variant};
use self::file::Source;
pub(crate) use self::image::Image;
pub(crate) use self::request::{Choice, Expansion, Limits};
pub(crate) use self::rules::{Rule, TestSettings};
pub(crate) use self::target::{Cpu, Debian, Target, env_triple};
pub(crate) use self::words::{Endian, Libc, Mode, OrAll, Pages, Seconds};
use crate::embedded;
use crate::model::error::{Error, Result};
use crate::model::text::suggest;
use crate::os::files;

/// The bundled targets and images, with a project's own on top.
#[derive(Default)]
pub(crate) struct Catalog {
    pub(crate) targets: Vec<Target>,
    pub(crate) images: Vec<Image>,
}

impl Catalog {
    /// Loads the catalog of the project at `root`.
    pub(crate) fn load(root: &Utf8Path) -> Result<Self> {
        let mut catalog = Catalog::default();
        let mut pending = sources(embedded::TARGETS, root, "targets")?;
        while let Some(source) = take_ready(&mut pending, |name| catalog.targets.iter().any(|t| t.name == name)) {
            let target = Target::parse(&source, &catalog.targets)?;
            replace_or_add(&mut catalog.targets, target, |target| &target.name);
        }
        let mut pending = sources(embedded::IMAGES, root, "images")?;
        while let Some(source) = take_ready(&mut pending, |name| catalog.images.iter().any(|i| i.name == name)) {
            let image = Image::parse(&source, &catalog)?;
            for other in catalog.images.iter_mut().filter(|other| image.default && other.target == image.target) {
                other.default = false;
            }
            replace_or_add(&mut catalog.images, image, |image| &image.name);
        }
        catalog.images.sort_by_key(|image| image.pages.0);
        Ok(catalog)
    }

    /// The target with this name, triple or alias, in any letter case. A project's own file wins over a bundled one.
    pub(crate) fn target(&self, name: &str) -> Result<&Target> {
        let is = |known: &String| known.eq_ignore_ascii_case(name);
        let called = self.targets.iter().filter(|t| is(&t.name) || is(&t.triple) || t.aliases.iter().any(is));
        called.min_by_key(|target| (target.is_bundled, !is(&target.name))).ok_or_else(|| {
            let names = self.targets.iter().flat_map(|t| t.aliases.iter().chain([&t.name, &t.triple]));
            let all: Vec<_> = self.targets.iter().map(|target| target.name.as_str()).collect();
            Error::usage(format!("there is no target named `{name}`")).help(format!(
                "{}the targets are {}",
                suggest(name, names.map(String::as_str)),
                all.join(", ")
            ))
        })
    }

    /// The targets that `names` mean, each once. `all` may be among them.
    pub(crate) fn select(&self, names: &[String]) -> Result<Vec<&Target>> {
        let mut chosen = Vec::<&Target>::new();
        for name in names {
            let named = if is_all(name) { self.targets.iter().collect() } else { vec![self.target(name)?] };
            for target in named {
                replace_or_add(&mut chosen, target, |target| &target.name);
            }
        }
        Ok(chosen)
    }

    /// Whether a target before this one has its triple, so that cargo would build both in one folder.
    pub(crate) fn shares_triple(&self, target: &Target) -> bool {
        self.targets.iter().find(|other| other.triple == target.triple).is_some_and(|first| first.name != target.name)
    }

    pub(crate) fn images_of<'a>(&'a self, target: &Target) -> Vec<&'a Image> {
        self.images.iter().filter(|image| image.target == target.name).collect()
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

/// Takes the first file whose base, if it names one, is `known`; or else the first, which will be refused.
fn take_ready(pending: &mut Vec<Source>, known: impl Fn(&str) -> bool) -> Option<Source> {
    #[derive(serde::Deserialize)]
    struct Head {
        extends: String,
    }
    let ready = |source: &Source| {
        toml::from_str(&source.text).ok().is_none_or(|head: Head| known(&head.extends.to_lowercase()))
    };
    (!pending.is_empty()).then(|| pending.remove(pending.iter().position(ready).unwrap_or(0)))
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
