//! A target file: one Rust triple with its toolchain, emulator and pinned cpus.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::file::{Source, Version, check_name, yes};
use super::toolchains::{OldGlibc, OldGlibcs, Tools};
use super::words::Endian;
use super::{Board, Debian, Libc, Mode, Os, Zig};
use crate::model::error::Result;
use crate::model::properties::{Key, Value};
use crate::model::text::suggest;

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) triple: String,
    pub(crate) aliases: Vec<String>,
    pub(super) is_bundled: bool,
    pub(super) named_groups: Vec<String>,
    pub(crate) os: Os,
    /// False where only C and C++ can be built.
    pub(crate) has_rust: bool,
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
    pub(crate) zig: Option<Zig>,
    pub(super) old_glibcs: Option<OldGlibcs>,
    /// Is there in the forms of a target that `--glibc` picks.
    pub(crate) old_glibc: Option<OldGlibc>,
    pub(crate) board: Option<Board>,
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
    groups: Option<Vec<String>>,
    os: Option<Os>,
    rust: Option<bool>,
    isa: Option<String>,
    libc: Option<String>,
    qemu: Option<String>,
    default_cpu: Option<String>,
    rustflags: Option<Vec<String>>,
    machine: Option<Identity>,
    debian: Option<Debian>,
    zig: Option<Zig>,
    old_glibc: Option<OldGlibcs>,
    board: Option<Board>,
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
        let has_tools = file.debian.is_some() || file.zig.is_some() || file.tools.is_some();
        let stands_alone = is_whole && file.extends.is_none() && has_tools;
        let same_triple = base.filter(|base| file.triple.as_ref().is_none_or(|triple| *triple == base.triple));
        // A file that says all about how to build must not change when a target of its name is bundled.
        let (flags_from, debian_from) = if stands_alone { (None, same_triple) } else { (base, base) };
        let (alike, namesake) = (same_triple.filter(|_| !stands_alone), base.filter(|base| base.name == name));
        let (os, has_own_zig) = (file.os.or(alike.map(|base| base.os)).unwrap_or_default(), file.zig.is_some());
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
            aliases: file.aliases.or_else(|| Some(namesake?.aliases.clone())).unwrap_or_default(),
            is_bundled: source.is_bundled(),
            named_groups: match file.groups {
                Some(groups) => groups.iter().map(|group| group.to_lowercase()).collect(),
                None => namesake.map(|base| base.named_groups.clone()).unwrap_or_default(),
            },
            os,
            has_rust: file.rust.or(alike.map(|base| base.has_rust)).unwrap_or(true),
            isa: (file.isa.map(|isa| isa.to_lowercase()).or(inherited_isa))
                .or_else(|| file.machine.as_ref()?.names.first().cloned())
                .unwrap_or_else(|| name.clone()),
            libc: file.libc.map(|libc| libc.to_lowercase()).or_else(|| same_triple?.libc.clone()),
            qemu: (file.qemu.or_else(|| Some(base?.qemu.clone())))
                .or_else(|| (os != Os::Linux).then(String::new))
                .ok_or_else(|| missing("qemu"))?,
            default_cpu: (file.default_cpu.map(|name| name.to_lowercase()))
                .or_else(|| inherited_cpu.or(cpus.first().map(|cpu| &cpu.name)).cloned())
                .ok_or_else(|| missing("[[cpu]]"))?,
            rustflags: file.rustflags.or_else(|| Some(flags_from?.rustflags.clone())).unwrap_or_default(),
            machine: file.machine.or_else(|| Some(base?.machine.clone())).ok_or_else(|| missing("[machine]"))?,
            debian: file.debian.or_else(|| debian_from.filter(|_| !has_own_zig)?.debian.clone()),
            zig: file.zig.or_else(|| alike?.zig.clone()),
            old_glibcs: file.old_glibc.or_else(|| alike.and(namesake)?.old_glibcs.clone()),
            old_glibc: None,
            board: file.board.or_else(|| base?.board.clone()),
            tools: file.tools.or_else(|| Some(base?.tools.clone())).unwrap_or_default(),
            probe: file.probe.or_else(|| Some(base?.probe.clone())).unwrap_or_default(),
            cpus,
            name,
        };
        target.check(source)?;
        Ok(target)
    }

    fn check(&self, source: &Source) -> Result<()> {
        let debian =
            self.debian.iter().flat_map(|d| [&d.arch, &d.gnu_triple].into_iter().chain(&d.multiarch).chain(&d.suite));
        let names = self.cpus.iter().map(|cpu| &cpu.name).chain(self.probe.features.keys());
        let versions = self.old_glibcs.iter().flat_map(|old| old.versions.iter().chain([&old.package]));
        let emulator = Some(&self.qemu).filter(|_| self.os == Os::Linux);
        for name in names.chain([&self.triple]).chain(emulator).chain(debian).chain(versions).chain(&self.named_groups)
        {
            check_name(name).map_err(|cause| source.error_about(name, &cause))?;
        }
        if self.cpu(&self.default_cpu).is_none() {
            return Err(source.error_about(&self.default_cpu, "`default-cpu` names no cpu of this target"));
        }
        if self.debian.is_none() && self.zig.is_none() && self.tools.cc.is_none() {
            return Err(source.error(None, "give `[debian]`, `[zig]`, or a compiler as `cc` under `[tools]`"));
        }
        if self.old_glibcs.is_some() && self.zig.is_none() {
            return Err(
                source.error(source.text.find("[old-glibc]"), "`[old-glibc]` needs `[zig]`, which builds for it")
            );
        }
        if self.os == Os::None && self.board.is_none() {
            return Err(source.error(None, "a target with no system needs a `[board]`"));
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
            _ if self.old_glibc.is_some() => {
                Some(format!("Debian's packages need Debian's glibc, so {} can have none", self.name))
            }
            _ if self.os != Os::Linux => {
                Some(format!("Debian's packages are for Linux, so {} can have none", self.name))
            }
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

    /// Why it can have no GoogleTest, if it cannot.
    pub(crate) fn lacks_googletest(&self) -> Option<String> {
        let is_debians_musl =
            self.tools.cc.is_none() && self.debian.as_ref().is_some_and(|debian| debian.libc == Libc::Musl);
        match self.os {
            Os::Linux if is_debians_musl && self.zig.is_none() => {
                Some(format!("Debian has no C++ library for musl, and {} has no `[zig]` table", self.name))
            }
            Os::Linux => None,
            _ => Some(format!("GoogleTest is built only for Linux, so {} can have none", self.name)),
        }
    }

    /// Why a machine with the Rust triple `host` has no compiler for it, if it has none.
    pub(crate) fn lacks_compiler(&self, host: &str) -> Option<String> {
        let (hosts, arch) = (&self.debian.as_ref()?.hosts, host.split('-').next()?);
        let is_there = hosts.is_empty() || hosts.iter().any(|known| known == arch) || self.tools.cc.is_some();
        (!is_there).then(|| format!("Debian has no tools for {} on an {arch} host", self.name))
    }

    /// Its form for each older glibc that its file lists.
    pub(super) fn with_old_glibcs(&self) -> Vec<Target> {
        let Some(OldGlibcs { package, versions }) = &self.old_glibcs else { return Vec::new() };
        let form = |version: &String| Target {
            name: format!("{}-glibc{version}", self.name),
            aliases: Vec::new(),
            old_glibcs: None,
            old_glibc: Some(OldGlibc { package: package.clone(), version: version.clone(), of: self.name.clone() }),
            tools: Tools { cc: None, cxx: None, sysroot: None, ..self.tools.clone() },
            ..self.clone()
        };
        versions.iter().map(form).collect()
    }

    /// The versions of those forms.
    pub(crate) fn old_glibc_versions(&self) -> &[String] {
        self.old_glibcs.as_ref().map_or(&[], |old| &old.versions)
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
