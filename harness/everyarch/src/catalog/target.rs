//! A target file: one Rust triple with its toolchain, emulator and pinned cpus.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::Deserialize;

use super::file::{Source, Version, check_name};
use super::words::Endian;
use super::{CommandLine, Libc, Mode};
use crate::model::error::Result;
use crate::model::properties::{Key, Value};
use crate::model::text::suggest;

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) triple: String,
    pub(crate) aliases: Vec<String>,
    pub(super) is_bundled: bool,
    /// The instruction set, as explanations name it.
    pub(crate) isa: String,
    /// The C library that the probe must find, if the file says.
    pub(crate) libc: Option<String>,
    /// What follows `qemu-` in the name of the user-mode emulator.
    pub(crate) qemu: String,
    pub(crate) default_cpu: String,
    /// For every crate that is compiled for the target, the standard library included.
    pub(crate) rustflags: Vec<String>,
    pub(crate) machine: Identity,
    pub(crate) debian: Option<Debian>,
    pub(crate) tools: Tools,
    pub(crate) probe: ProbeCode,
    /// From oldest to newest.
    pub(crate) cpus: Vec<Cpu>,
}

/// What the probe must find in every cell of the target.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Identity {
    /// The values that `uname -m` may have.
    pub(crate) names: Vec<String>,
    pub(crate) endian: Endian,
    pub(crate) pointer_width: u32,
}

/// Debian's names for the target.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Debian {
    pub(crate) arch: String,
    pub(crate) gnu_triple: String,
    multiarch: Option<String>,
    #[serde(default)]
    pub(crate) libc: Libc,
    /// False where the release has a cross compiler for the architecture, but no packages of it.
    #[serde(default = "yes")]
    packages: bool,
    /// Packages of the target whose libraries take the place of those that come with the cross compiler.
    #[serde(default)]
    pub(crate) libraries: Vec<String>,
}

impl Debian {
    /// The folder under `lib` that holds the target's libraries.
    pub(crate) fn multiarch(&self) -> String {
        match (&self.multiarch, self.libc) {
            (Some(given), _) => given.clone(),
            (None, Libc::Glibc) => self.gnu_triple.clone(),
            (None, Libc::Musl) => self.gnu_triple.replace("-gnu", "-musl"),
        }
    }
}

/// The user's own tools, each used in place of the fetched one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Tools {
    pub(crate) qemu_user: Option<Utf8PathBuf>,
    pub(crate) qemu_system: Option<Utf8PathBuf>,
    pub(crate) cc: Option<CommandLine>,
    pub(crate) cxx: Option<CommandLine>,
    pub(crate) sysroot: Option<Utf8PathBuf>,
    pub(crate) busybox: Option<Utf8PathBuf>,
}

/// C that the probe evaluates inside a cell.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub(crate) struct ProbeCode {
    pub(crate) prelude: String,
    pub(crate) vector_bits: Option<String>,
    pub(crate) zeroing_block: Option<String>,
    pub(crate) features: BTreeMap<String, String>,
    /// Options for QEMU's `-cpu` that each change one thing. The probe tells what, and whether a cpu takes it.
    pub(crate) switches: Vec<String>,
    /// What the probe usually finds, by which `--explain` chooses among targets that it has not built yet.
    pub(crate) usual: BTreeMap<Key, Value>,
}

/// A QEMU CPU and what the probe must find on it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Cpu {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) about: String,
    qemu: String,
    system_qemu: Option<String>,
    /// Empty means both emulated modes.
    #[serde(default)]
    modes: Vec<Mode>,
    /// Shell commands for a guest to run as it boots.
    #[serde(default)]
    pub(crate) guest_setup: String,
    #[serde(default)]
    pub(crate) has: Vec<String>,
    #[serde(default)]
    pub(crate) lacks: Vec<String>,
    pub(crate) vector_bits: Option<u32>,
    /// The bits of a stack address, in system mode.
    pub(crate) address_bits: Option<u32>,
    /// False for a QEMU string from the command line.
    #[serde(skip, default = "yes")]
    pub(crate) pinned: bool,
}

fn yes() -> bool {
    true
}

impl Cpu {
    /// A cpu that goes by its QEMU string, and promises nothing.
    pub(crate) fn unpinned(qemu: &str) -> Self {
        Cpu { name: qemu.to_owned(), qemu: qemu.to_owned(), ..Cpu::default() }
    }

    /// The value of QEMU's `-cpu`.
    pub(crate) fn qemu(&self, mode: Mode) -> &str {
        self.system_qemu.as_ref().filter(|_| mode == Mode::System).unwrap_or(&self.qemu)
    }

    /// The value of `-cpu` that the file gives first.
    pub(crate) fn usual_qemu(&self) -> &str {
        &self.qemu
    }

    pub(crate) fn runs_in(&self, mode: Mode) -> bool {
        self.modes.is_empty() || self.modes.contains(&mode)
    }
}

/// A file as written. Each key that it lacks comes from the target that it extends.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct TargetFile {
    #[serde(default, rename = "version")]
    _version: Version,
    extends: Option<String>,
    triple: Option<String>,
    aliases: Option<Vec<String>>,
    /// Files of version 1 may have this key. It means nothing.
    #[serde(default, rename = "gives-way")]
    _gives_way: bool,
    isa: Option<String>,
    libc: Option<String>,
    qemu: Option<String>,
    default_cpu: Option<String>,
    rustflags: Option<Vec<String>>,
    machine: Option<Identity>,
    debian: Option<Debian>,
    tools: Option<Tools>,
    probe: Option<ProbeCode>,
    cpu: Option<Vec<Cpu>>,
}

impl Target {
    /// Reads a file. It extends the target among `known` that it names, or else the one of its own name.
    pub(super) fn parse(source: &Source, known: &[Target]) -> Result<Self> {
        let name = source.name()?;
        let mut file: TargetFile = source.parse()?;
        let base = super::find_base(source, &name, file.extends.as_deref(), known, |target| &target.name)?;
        let is_whole = file.triple.is_some() && file.qemu.is_some() && file.machine.is_some() && file.cpu.is_some();
        let stands_alone = is_whole && file.extends.is_none() && (file.debian.is_some() || file.tools.is_some());
        let same_triple = base.filter(|base| file.triple.as_ref().is_none_or(|triple| *triple == base.triple));
        // A file that says all about how to build must not change when a target of its name is bundled.
        let (flags_from, debian_from) = if stands_alone { (None, same_triple) } else { (base, base) };
        let inherited_isa = base.filter(|_| file.machine.is_none()).or(same_triple).map(|base| base.isa.clone());
        if let Some(tools) = &mut file.tools {
            [&mut tools.cc, &mut tools.cxx].into_iter().flatten().for_each(|line| line.resolve(source));
            let programs = [&mut tools.qemu_user, &mut tools.qemu_system];
            programs.into_iter().flatten().for_each(|path| source.resolve_program(path));
            [&mut tools.sysroot, &mut tools.busybox].into_iter().flatten().for_each(|path| source.resolve(path));
        }
        let missing = |key: &str| source.error(None, &format!("missing key `{key}`"));
        let mut cpus = file.cpu.or_else(|| base.map(|base| base.cpus.clone())).unwrap_or_default();
        cpus.iter_mut().for_each(|cpu| cpu.name.make_ascii_lowercase());
        let inherited_cpu = base.map(|base| &base.default_cpu).filter(|name| cpus.iter().any(|cpu| cpu.name == **name));
        let target = Target {
            triple: file.triple.or_else(|| Some(base?.triple.clone())).ok_or_else(|| missing("triple"))?,
            aliases: file
                .aliases
                .or_else(|| Some(base.filter(|b| b.name == name)?.aliases.clone()))
                .unwrap_or_default(),
            is_bundled: source.is_bundled(),
            isa: (file.isa.map(|isa| isa.to_lowercase()).or(inherited_isa))
                .or_else(|| file.machine.as_ref()?.names.first().cloned())
                .unwrap_or_else(|| name.clone()),
            libc: file.libc.map(|libc| libc.to_lowercase()).or_else(|| same_triple?.libc.clone()),
            qemu: file.qemu.or_else(|| Some(base?.qemu.clone())).ok_or_else(|| missing("qemu"))?,
            default_cpu: (file.default_cpu.map(|name| name.to_lowercase()))
                .or_else(|| inherited_cpu.or(cpus.first().map(|cpu| &cpu.name)).cloned())
                .ok_or_else(|| missing("[[cpu]]"))?,
            rustflags: file.rustflags.or_else(|| Some(flags_from?.rustflags.clone())).unwrap_or_default(),
            machine: file.machine.or_else(|| Some(base?.machine.clone())).ok_or_else(|| missing("[machine]"))?,
            debian: file.debian.or_else(|| debian_from?.debian.clone()),
            tools: file.tools.or_else(|| Some(base?.tools.clone())).unwrap_or_default(),
            probe: file.probe.or_else(|| Some(base?.probe.clone())).unwrap_or_default(),
            cpus,
            name,
        };
        target.check(source)?;
        Ok(target)
    }

    fn check(&self, source: &Source) -> Result<()> {
        let debian = self.debian.iter().flat_map(|d| [&d.arch, &d.gnu_triple].into_iter().chain(&d.multiarch));
        let names = self.cpus.iter().map(|cpu| &cpu.name).chain(self.probe.features.keys());
        for name in names.chain([&self.triple, &self.qemu]).chain(debian) {
            check_name(name).map_err(|cause| source.error_about(name, &cause))?;
        }
        if self.cpu(&self.default_cpu).is_none() {
            return Err(source.error_about(&self.default_cpu, "`default-cpu` names no cpu of this target"));
        }
        if self.debian.is_none() && self.tools.cc.is_none() {
            return Err(source.error(None, "give either `[debian]` or a compiler as `cc` under `[tools]`"));
        }
        for (index, cpu) in self.cpus.iter().enumerate() {
            if self.cpus[..index].iter().any(|earlier| earlier.name == cpu.name) {
                return Err(source.error_about(&cpu.name, &format!("two cpus are named `{}`", cpu.name)));
            }
            if let Some(unknown) = cpu.has.iter().chain(&cpu.lacks).find(|f| !self.probe.features.contains_key(*f)) {
                let near = suggest(unknown, self.probe.features.keys().map(String::as_str));
                let error = source.error_about(unknown, &format!("the probe has no feature `{unknown}`"));
                return Err(error.help(format!("{near}`[probe.features]` says how to read each feature")));
            }
        }
        Ok(())
    }

    pub(crate) fn cpu(&self, name: &str) -> Option<&Cpu> {
        self.cpus.iter().find(|cpu| cpu.name.eq_ignore_ascii_case(name))
    }

    /// Why it can have none of Debian's libraries, if it cannot.
    pub(crate) fn lacks_packages(&self) -> Option<String> {
        match &self.debian {
            None => Some(format!("{} has no `[debian]` table, so it can have no Debian packages", self.name)),
            Some(debian) if debian.libc == Libc::Musl => {
                Some(format!("Debian's packages are built for glibc, so {} can have none", self.name))
            }
            Some(debian) => (!debian.packages).then(|| format!("Debian 13 has no packages for {}", self.name)),
        }
    }

    /// The target's name for `configure`.
    pub(crate) fn gnu_triple(&self) -> String {
        match &self.debian {
            Some(debian) if debian.libc == Libc::Musl => debian.gnu_triple.replace("-gnu", "-musl"),
            Some(debian) => debian.gnu_triple.clone(),
            // Rust's names of RISC-V have the extensions too.
            None => self.triple.replace("riscv64gc", "riscv64").replace("riscv32gc", "riscv32"),
        }
    }

    /// Why it can have no C++ library, if it cannot.
    pub(crate) fn lacks_cxx(&self) -> Option<String> {
        let is_debians_musl =
            self.tools.cc.is_none() && self.debian.as_ref().is_some_and(|debian| debian.libc == Libc::Musl);
        is_debians_musl.then(|| format!("Debian has no C++ library for musl, so {} can have no GoogleTest", self.name))
    }

    /// The triple as it is spelled in cargo's environment variables.
    pub(crate) fn env_triple(&self) -> String {
        env_triple(&self.triple)
    }
}

/// `triple` as it is spelled in cargo's environment variables.
pub(crate) fn env_triple(triple: &str) -> String {
    triple.to_uppercase().replace(['-', '.'], "_")
}
