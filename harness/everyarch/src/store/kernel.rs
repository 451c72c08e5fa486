//! A guest's kernel, and the modules that it must load: Debian's, or the user's own.

use std::collections::HashMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use super::apt::suite_of;
use super::index::newest_first;
use super::install::Order;
use super::{Store, archive};
use crate::catalog::{Image, Target};
use crate::model::error::{Context, Error, Result};
use crate::os::files;

/// What the agent needs. A kernel that has one of these built in has no file for it.
const NEEDED: [&str; 6] = ["virtio_pci", "virtio_mmio", "virtio_ccw", "virtio_console", "9pnet_virtio", "9p"];

#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Kernel {
    pub(crate) file: Utf8PathBuf,
    /// Uncompressed, in the order to load them.
    pub(super) modules: Vec<Utf8PathBuf>,
    /// The version of Debian's package.
    pub(crate) version: Option<String>,
}

impl Store {
    pub(crate) fn kernel(&self, target: &Target, image: &Image) -> Result<Kernel> {
        let wanted = &image.kernel;
        let own_modules = wanted.modules.as_deref().map(find_modules).unwrap_or_default();
        let mut stamps: Vec<_> =
            own_modules.values().chain(&wanted.file).map(|file| (file, files::stamp(file))).collect();
        stamps.sort();
        let flavour = wanted.debian.as_deref().map(|name| Flavour::of(target, image, name)).transpose()?;
        let pin = flavour.as_ref().map(Flavour::pin).unwrap_or_default();
        let key = (&pin, self.pins()?.packages.get(&pin), &wanted.load, stamps);
        let entry = self.entry_at(self.place_among(&self.entries, &target.name, "kernel", key), |staging| {
            let work = self.scratch("kernel")?;
            let (file, modules, version) = match &flavour {
                Some(flavour) => {
                    let (file, version) = self.fetch_kernel(flavour, &work)?;
                    (file, find_modules(&work), version)
                }
                None => (wanted.file.clone().unwrap_or_default(), own_modules.clone(), None),
            };
            fs::copy(&file, staging.dir.join("kernel")).at("read the kernel", &file)?;
            if let Some(absent) = wanted.load.iter().find(|name| !modules.contains_key(&name.replace('-', "_"))) {
                return Err(Error::usage(format!("the kernel of the image {} has no module `{absent}`", image.name)));
            }
            let mut order = Vec::new();
            for name in NEEDED.into_iter().chain(wanted.load.iter().map(String::as_str)) {
                add_module(name, &modules, &mut Vec::new(), &mut order)?;
            }
            for (position, (name, code)) in order.iter().enumerate() {
                files::write(staging.dir.join(format!("modules/{position:03}-{name}.ko")), code)?;
            }
            super::write_versions(
                &staging.dir,
                &version.map(|version| ("kernel".into(), version)).into_iter().collect(),
            )?;
            files::remove_dir(work)
        })?;
        let version = super::read_versions(&entry)?.remove("kernel");
        Ok(Kernel { file: entry.join("kernel"), modules: files::list(&entry.join("modules")), version })
    }

    /// Unpacks the newest kernel of a flavour that the mirror serves, and gives its file and version.
    fn fetch_kernel(&self, flavour: &Flavour<'_>, into: &Utf8Path) -> Result<(Utf8PathBuf, Option<String>)> {
        let Flavour { suite, arch, name } = *flavour;
        let choose = || {
            let index = self.index_of(suite, arch)?;
            let choice = |start: &str| {
                let is_part = |package: &&str| {
                    let release = package.strip_prefix(start).and_then(|rest| rest.strip_suffix(&format!("-{name}")));
                    release.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()) && !it.contains('-'))
                };
                let mut found: Vec<_> = index.names().filter(is_part).flat_map(|part| index.versions(part)).collect();
                found.sort_by(|a, b| newest_first(&a.version, &b.version));
                found
            };
            // Since Debian 14 a kernel and its modules are two packages, which must be of one version.
            let halves =
                ["linux-binary-", "linux-modules-"].map(|start| Vec::from_iter(choice(start).into_iter().take(1)));
            Ok(if halves[0].is_empty() { vec![choice("linux-image-")] } else { halves.to_vec() })
        };
        let order = Order { what: &format!("Debian's {name} kernel"), pin: &flavour.pin(), only: &[] };
        let versions = self.install(&order, choose, into)?;
        let file = files_under(into).find(|file| file.file_name().is_some_and(|name| name.starts_with("vmlinu")));
        let file = file.ok_or_else(|| Error::usage(format!("Debian has no `{name}` kernel for {arch}")))?;
        Ok((file, versions.into_values().next()))
    }
}

/// One of Debian's kernels.
struct Flavour<'a> {
    suite: &'a str,
    arch: &'a str,
    name: &'a str,
}

impl<'a> Flavour<'a> {
    fn of(target: &'a Target, image: &'a Image, name: &'a str) -> Result<Self> {
        let arch =
            image.kernel.arch.as_ref().or(target.debian.as_ref().map(|debian| &debian.arch)).ok_or_else(|| {
                Error::usage(format!(
                    "{} has no `[debian]` table, so its images need a kernel `file` or `arch`",
                    target.name
                ))
            })?;
        Ok(Flavour { suite: suite_of(target), arch, name })
    }

    /// What a bundle knows its packages by.
    fn pin(&self) -> String {
        format!("{} {} kernel {}", self.suite, self.arch, self.name)
    }
}

fn files_under(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    let found = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    found.filter_map(|entry| Utf8PathBuf::try_from(entry.into_path()).ok())
}

/// The module files under `folder`, by the module's name.
fn find_modules(folder: &Utf8Path) -> HashMap<String, Utf8PathBuf> {
    files_under(folder)
        .filter_map(|path| Some((path.file_name()?.split_once(".ko")?.0.replace('-', "_"), path)))
        .collect()
}

/// Adds a module to `order`, after those that it depends on.
fn add_module(
    name: &str,
    modules: &HashMap<String, Utf8PathBuf>,
    visiting: &mut Vec<String>,
    order: &mut Vec<(String, Vec<u8>)>,
) -> Result<()> {
    let name = name.replace('-', "_");
    let known = visiting.contains(&name) || order.iter().any(|(added, _)| *added == name);
    let Some(path) = modules.get(&name).filter(|_| !known) else { return Ok(()) };
    let code = archive::read(path)?;
    let depends = code.split(|&byte| byte == 0).find_map(|text| text.strip_prefix(b"depends="));
    visiting.push(name.clone());
    for needed in String::from_utf8_lossy(depends.unwrap_or_default()).split(',') {
        add_module(needed, modules, visiting, order)?;
    }
    order.push((name, code));
    Ok(())
}
