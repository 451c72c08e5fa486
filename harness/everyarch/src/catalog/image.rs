//! An image file: a guest kernel and how to boot it.

use camino::Utf8PathBuf;
use serde::Deserialize;

use super::file::{Source, Version, check_name};
use super::{Catalog, Pages};
use crate::model::error::Result;

#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub(crate) name: String,
    pub(crate) target: String,
    pub(crate) pages: Pages,
    /// Whether system mode takes this image when no page size is asked for.
    pub(crate) default: bool,
    /// The cpus that `--cpu all` means on this image. Empty means all of the target's.
    pub(crate) cpus: Vec<String>,
    pub(crate) kernel: Kernel,
    pub(crate) qemu: Boot,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Kernel {
    /// The flavour of Debian's kernel: what follows `linux-image-`.
    pub(crate) debian: Option<String>,
    /// Debian's architecture of that kernel, where it is not the target's.
    pub(crate) arch: Option<String>,
    /// The user's own kernel.
    pub(crate) file: Option<Utf8PathBuf>,
    /// A folder that holds its modules, at any depth.
    pub(crate) modules: Option<Utf8PathBuf>,
    /// Modules to load besides those that the agent needs.
    #[serde(default)]
    pub(crate) load: Vec<String>,
    /// More for the kernel's command line.
    #[serde(default)]
    pub(crate) append: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Boot {
    pub(crate) program: String,
    #[serde(default)]
    pub(crate) debian_packages: Vec<String>,
    pub(crate) machine: String,
    pub(crate) console: String,
    /// The ending of the virtio devices' names: `pci`, `ccw` or `device`.
    pub(crate) bus: String,
    #[serde(default = "default_memory")]
    pub(crate) memory_mib: u32,
    #[serde(default = "default_smp")]
    pub(crate) smp: u32,
    /// Whether all CPUs but the first are started only after each restore.
    #[serde(default)]
    pub(crate) start_cpus_late: bool,
    #[serde(default = "default_boot_timeout")]
    pub(crate) boot_timeout: u64,
    #[serde(default)]
    pub(crate) args: Vec<String>,
}

fn default_memory() -> u32 {
    1024
}

fn default_smp() -> u32 {
    2
}

fn default_boot_timeout() -> u64 {
    180
}

/// A file as written. Each key that it lacks comes from the image that it extends.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ImageFile {
    #[serde(default, rename = "version")]
    _version: Version,
    extends: Option<String>,
    target: Option<String>,
    pages: Option<Pages>,
    default: Option<bool>,
    cpus: Option<Vec<String>>,
    kernel: Option<Kernel>,
    qemu: Option<Boot>,
}

impl Image {
    /// Reads a file. It extends the image of `catalog` that it names, or else the one of its own name.
    pub(super) fn parse(source: &Source, catalog: &Catalog) -> Result<Self> {
        let name = source.name()?;
        let mut file: ImageFile = source.parse()?;
        let base = super::find_base(source, &name, file.extends.as_deref(), &catalog.images, |image| &image.name)?;
        if let Some(kernel) = &mut file.kernel {
            if kernel.debian.is_some() == kernel.file.is_some() {
                return Err(source.error(source.text.find("[kernel]"), "`[kernel]` needs either `debian` or `file`"));
            }
            if let Some(name) = &kernel.arch {
                check_name(name).map_err(|cause| source.error_about(name, &cause))?;
            }
            [&mut kernel.file, &mut kernel.modules].into_iter().flatten().for_each(|path| source.resolve(path));
        }
        let missing = |key: &str| source.error(None, &format!("missing key `{key}`"));
        let target = file.target.or_else(|| Some(base?.target.clone())).ok_or_else(|| missing("target"))?;
        // An image keeps to the target of that very name, even if another has the name as an alias.
        let named = catalog.targets.iter().find(|known| known.name.eq_ignore_ascii_case(&target));
        let target = named
            .map_or_else(|| catalog.target(&target), Ok)
            .map_err(|error| source.error_about(&target, &error.to_string()))?;
        let own_cpus = file.cpus.is_some() && !source.is_bundled();
        let mut image = Image {
            target: target.name.clone(),
            pages: file.pages.or_else(|| Some(base?.pages)).ok_or_else(|| missing("pages"))?,
            default: file.default.unwrap_or_else(|| base.is_some_and(|base| base.default && base.name == name)),
            cpus: file.cpus.or_else(|| Some(base?.cpus.clone())).unwrap_or_default(),
            kernel: file.kernel.or_else(|| Some(base?.kernel.clone())).ok_or_else(|| missing("[kernel]"))?,
            qemu: file.qemu.or_else(|| Some(base?.qemu.clone())).ok_or_else(|| missing("[qemu]"))?,
            name,
        };
        if image.qemu.smp < 2 {
            return Err(source.error(source.text.find("smp"), "a guest needs at least 2 CPUs"));
        }
        if let Some(cpu) = image.cpus.iter().find(|cpu| own_cpus && target.cpu(cpu).is_none()) {
            return Err(source.error_about(cpu, &format!("{} has no cpu named `{cpu}`", target.name)));
        }
        // A project may have given the target other cpus than a bundled list knows.
        image.cpus.retain(|cpu| target.cpu(cpu).is_some());
        Ok(image)
    }

    pub(crate) fn lists(&self, cpu: &str) -> bool {
        self.cpus.is_empty() || self.cpus.iter().any(|listed| listed.eq_ignore_ascii_case(cpu))
    }
}
