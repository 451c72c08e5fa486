//! A guest's kernel, and the modules that it must load: Debian's, or the user's own.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::index::newest_first;
use super::{Store, Versions};
use crate::catalog::{Image, Target};
use crate::model::error::{Context, Error, Result};
use crate::os::files;
use crate::os::process;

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
        let key = (super::apt::SUITE, &wanted.debian, &wanted.load, stamps);
        let entry = self.entry(&target.name, "kernel", key, |staging| {
            let work = self.scratch("kernel")?;
            let (file, modules, version) = match (&wanted.file, &wanted.debian) {
                (Some(file), _) => (file.clone(), own_modules.clone(), None),
                (None, flavour) => {
                    let (file, version) = self.fetch_kernel(target, flavour.as_deref().unwrap_or_default(), &work)?;
                    (file, find_modules(&work), version)
                }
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
    fn fetch_kernel(&self, target: &Target, flavour: &str, into: &Utf8Path) -> Result<(Utf8PathBuf, Option<String>)> {
        let what = format!("Debian's {flavour} kernel");
        self.need_network(&what)?;
        let debian = target.debian.as_ref().ok_or_else(|| {
            Error::usage(format!("{} has no `[debian]` table, so its images need a kernel `file`", target.name))
        })?;
        let index = self.index(&debian.arch)?;
        let is_kernel = |name: &&str| {
            let release = name.strip_prefix("linux-image-").and_then(|rest| rest.strip_suffix(&format!("-{flavour}")));
            release.is_some_and(|release| release.starts_with(|c: char| c.is_ascii_digit()) && !release.contains('-'))
        };
        let mut kernels: Vec<_> = index.names().filter(is_kernel).flat_map(|name| index.versions(name)).collect();
        kernels.sort_by(|a, b| newest_first(&a.version, &b.version));
        let versions: Versions = self.install(&what, &[kernels], &[], into)?;
        let is_image = |file: &Utf8PathBuf| file.file_name().is_some_and(|name| name.starts_with("vmlinu"));
        let file = files::list(&into.join("boot")).into_iter().find(is_image);
        let file = file.ok_or_else(|| Error::usage(format!("Debian has no `{flavour}` kernel for {}", debian.arch)))?;
        Ok((file, versions.into_values().next()))
    }
}

/// The module files under `folder`, by the module's name.
fn find_modules(folder: &Utf8Path) -> HashMap<String, Utf8PathBuf> {
    let paths =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(|e| Utf8PathBuf::try_from(e.into_path()).ok());
    paths.filter_map(|path| Some((path.file_name()?.split_once(".ko")?.0.replace('-', "_"), path))).collect()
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
    let code = decompress(path)?;
    let depends = code.split(|&byte| byte == 0).find_map(|text| text.strip_prefix(b"depends="));
    visiting.push(name.clone());
    for needed in String::from_utf8_lossy(depends.unwrap_or_default()).split(',') {
        add_module(needed, modules, visiting, order)?;
    }
    order.push((name, code));
    Ok(())
}

fn decompress(path: &Utf8Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).at("read", path)?;
    let tool = match path.extension() {
        Some("xz") => {
            let mut code = Vec::new();
            return lzma_rs::xz_decompress(&mut &bytes[..], &mut code).map(|()| code).at("decompress", path);
        }
        Some("gz") => "gzip",
        Some("zst") => "zstd",
        _ => return Ok(bytes),
    };
    let mut command = Command::new(tool);
    let output = process::capture(command.args(["-dc", path.as_str()]), || {})?;
    if output.status.success() { Ok(output.stdout) } else { Err(process::failed(&command, &output)) }
}
