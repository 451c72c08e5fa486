//! The variables that point cargo, `cc`, pkg-config and CMake at a target's tools.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use crate::catalog::{Target, env_triple};
use crate::error::Result;
use crate::store::{Kit, Rustc, Store};
use crate::util::files;
use crate::util::role::Role;

/// One target's tools, and what the project adds.
pub(crate) struct Environment<'a> {
    pub(crate) store: &'a Store,
    pub(crate) target: &'a Target,
    pub(crate) rustc: &'a Rustc,
    pub(crate) kit: &'a Kit,
    pub(crate) variant: Option<&'a str>,
    /// Sets the build folder apart from that of other shards, which build at the same time.
    pub(crate) apart: Option<&'a str>,
    /// The project's and the variant's own variables.
    pub(crate) own: &'a BTreeMap<String, String>,
}

pub(crate) type Variables = BTreeMap<String, String>;

impl Environment<'_> {
    /// Our build folder within the project's. Targets share one where they can, and with it the host's build scripts.
    pub(crate) fn build_folder(&self, within: &Utf8Path) -> Utf8PathBuf {
        // Cargo does not see the linker of a kit for the host's triple, so it would not rebuild for another.
        let name = if self.kit.is_host { self.kit.id() } else { "cross" };
        within
            .join("everyarch")
            .join([name].into_iter().chain(self.variant).chain(self.apart).collect::<Vec<_>>().join("-"))
    }

    /// What builds and tests both get: where the project's libraries are, and its own variables.
    pub(crate) fn for_project(&self) -> Variables {
        let prefix = self.kit.prefixes.first().map_or("", |path| path.as_str());
        let libdir = self.kit.library_folders.first().map_or("", |path| path.as_str());
        let places = [("EVERYARCH_PREFIX", prefix), ("EVERYARCH_LIBDIR", libdir)];
        let places =
            places.into_iter().filter(|(_, path)| !path.is_empty()).map(|(name, path)| (name.into(), path.into()));
        let own = self
            .own
            .iter()
            .map(|(name, value)| (name.clone(), value.replace("{prefix}", prefix).replace("{libdir}", libdir)));
        places.chain(own).collect()
    }

    /// The C tools, by the names that `make` knows.
    fn c_tools(&self, build: &Utf8Path) -> Result<Variables> {
        let kit = self.kit;
        let mut tools = Variables::new();
        let folders = kit.library_folders.iter().cloned().chain(kit.prefixes.iter().map(|prefix| prefix.join("share")));
        let pkg_config = folders.map(|folder| format!("{folder}/pkgconfig")).collect::<Vec<_>>().join(":");
        let hosts_own = kit.runtime.is_none();
        if hosts_own && kit.prefixes.is_empty() {
            return Ok(tools);
        }
        let mut set = |name: &str, value: &dyn ToString| tools.insert(name.to_owned(), value.to_string());
        set("CC", &kit.script("gcc"));
        set("CXX", &kit.script("g++"));
        set("PKG_CONFIG_PATH", &pkg_config);
        if !hosts_own {
            for (name, tool) in [("AR", "ar"), ("RANLIB", "ranlib")] {
                kit.tool_prefix.iter().for_each(|prefix| drop(set(name, &format!("{prefix}{tool}"))));
            }
            set("PKG_CONFIG_ALLOW_CROSS", &1);
            set("PKG_CONFIG_LIBDIR", &if pkg_config.is_empty() { "/nonexistent" } else { &pkg_config });
            kit.packages.iter().for_each(|tree| drop(set("PKG_CONFIG_SYSROOT_DIR", tree)));
            set("CMAKE_TOOLCHAIN_FILE", &self.cmake_toolchain(build)?);
        }
        Ok(tools)
    }

    /// For cargo, with `runner` as the runner of the target and of the host.
    pub(crate) fn for_cargo(&self, build: &Utf8Path, runner: Role) -> Result<Variables> {
        let (kit, triple) = (self.kit, &self.target.triple);
        let suffix = triple.replace(['-', '.'], "_");
        let mut variables: Variables =
            self.c_tools(build)?.into_iter().map(|(name, v)| (format!("{name}_{suffix}"), v)).collect();
        let mut set = |name: &str, value: &dyn ToString| variables.insert(name.to_owned(), value.to_string());
        set("RUSTC", &kit.script("rustc"));
        set("RUSTDOC", &kit.script("rustdoc"));
        set("RUSTUP_AUTO_INSTALL", &0);
        // We go past rustup's proxy, which would have kept build scripts and tests on this toolchain.
        self.rustc.rustup_name().iter().for_each(|name| drop(set("RUSTUP_TOOLCHAIN", name)));
        if !kit.is_host {
            set(&format!("CARGO_TARGET_{}_LINKER", self.target.env_triple()), &kit.script("gcc"));
        }
        // Cargo splits a runner at spaces, so it goes by a bare name.
        set(&format!("CARGO_TARGET_{}_RUNNER", self.target.env_triple()), &runner.name());
        if runner == Role::Record {
            set(&format!("CARGO_TARGET_{}_RUNNER", env_triple(self.rustc.host())), &runner.name());
        }
        set("PATH", &format!("{}:{}", self.roles()?, std::env::var("PATH").unwrap_or_default()));
        if self.store.is_offline() {
            set("CARGO_NET_OFFLINE", &true);
        }
        variables.extend(self.for_project());
        Ok(variables)
    }

    /// For any command of the user's: cargo builds for the target unasked, and so do `make` and CMake.
    pub(crate) fn for_command(&self, build: &Utf8Path) -> Result<Variables> {
        let mut variables = self.c_tools(build)?;
        variables.extend(self.for_cargo(build, Role::Runner)?);
        let mut set = |name: &str, value: &dyn ToString| variables.insert(name.to_owned(), value.to_string());
        set("CARGO_BUILD_TARGET", &self.target.triple);
        set("CARGO_TARGET_DIR", &build);
        set("EVERYARCH_RUNNER", &self.roles()?.join(Role::Runner.name()));
        set("EVERYARCH_TARGET", &self.target.name);
        self.target.debian.iter().for_each(|debian| drop(set("EVERYARCH_GNU_TRIPLE", &debian.gnu_triple)));
        // `cc` falls back on the plain names for the host's code, which must not get the target's tools.
        for (name, hosts) in [("CC", "cc"), ("CXX", "c++"), ("AR", "ar"), ("RANLIB", "ranlib")] {
            let hosts = std::env::var(name).unwrap_or_else(|_| hosts.to_owned());
            set(&format!("HOST_{name}"), &hosts);
            set(&format!("{name}_FOR_BUILD"), &hosts);
        }
        Ok(variables)
    }

    pub(super) fn roles(&self) -> Result<Utf8PathBuf> {
        self.store.role_folder(&[Role::Record, Role::Rustdoc, Role::Keep, Role::Runner])
    }

    /// Writes the toolchain file for CMake, unless it is there.
    pub(super) fn cmake_toolchain(&self, build: &Utf8Path) -> Result<Utf8PathBuf> {
        let kit = self.kit;
        let mut text = String::new();
        let mut set = |name: &str, values: &[&str]| {
            let quoted = values
                .iter()
                .map(|value| format!(" \"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$")));
            text += &format!("set(CMAKE_{name}{})\n", quoted.collect::<String>());
        };
        set("C_COMPILER", &[kit.script("gcc").as_str()]);
        set("CXX_COMPILER", &[kit.script("g++").as_str()]);
        let prefixes: Vec<_> = kit.prefixes.iter().map(|prefix| prefix.as_str()).collect();
        if !prefixes.is_empty() {
            set("SYSTEM_PREFIX_PATH", &prefixes);
        }
        if kit.runtime.is_some() {
            set("SYSTEM_NAME", &["Linux"]);
            set("SYSTEM_PROCESSOR", &[self.target.machine.names.first().map_or("", String::as_str)]);
            for (name, tool) in [("AR", "ar"), ("RANLIB", "ranlib"), ("STRIP", "strip"), ("OBJCOPY", "objcopy")] {
                kit.tool_prefix.iter().for_each(|prefix| set(name, &[&format!("{prefix}{tool}")]));
            }
            self.target.debian.iter().for_each(|debian| set("LIBRARY_ARCHITECTURE", &[&debian.multiarch()]));
            let roots = kit.packages.iter().chain(&kit.sysroot).map(|root| root.as_str());
            set("FIND_ROOT_PATH", &prefixes.iter().copied().chain(roots).collect::<Vec<_>>());
            set("FIND_ROOT_PATH_MODE_PROGRAM", &["NEVER"]);
            ["LIBRARY", "INCLUDE", "PACKAGE"]
                .iter()
                .for_each(|kind| set(&format!("FIND_ROOT_PATH_MODE_{kind}"), &["ONLY"]));
            set("CROSSCOMPILING_EMULATOR", &[self.roles()?.join(Role::Runner.name()).as_str()]);
        }
        let path = build.join(format!("{}-{}.cmake", self.target.name, crate::util::digest(&text)));
        if !path.exists() {
            files::write(&path, text)?;
        }
        Ok(path)
    }
}
