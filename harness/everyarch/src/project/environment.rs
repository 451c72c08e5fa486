//! The variables that point cargo, `cc`, pkg-config, CMake and Meson at a target's tools.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::cargo::{Workspace, bindgen};
use super::{cmake, meson, tools};
use crate::catalog::{Config, Target, env_triple};
use crate::model::error::Result;
use crate::os::launch::Launch;
use crate::os::role::Role;
use crate::store::{ExtraFlags, Kit, OFFLINE, Rustc, Store, Tool};

/// One target's tools, and what the project adds.
pub(crate) struct Environment<'a> {
    pub(crate) store: &'a Store,
    pub(crate) target: &'a Target,
    pub(crate) rustc: &'a Rustc,
    pub(crate) kit: &'a Kit,
    pub(crate) variant: Option<&'a str>,
    /// Whether another target has the same triple, and so would overwrite this one's programs in a common folder.
    pub(crate) shares_triple: bool,
    /// The shard that this is a task for, if others build in the same project at the same time.
    pub(crate) task: Option<usize>,
    /// The project's and the variant's own variables.
    pub(crate) own: &'a BTreeMap<String, String>,
    pub(crate) config: &'a Config,
}

pub(crate) type Variables = BTreeMap<String, String>;

impl Environment<'_> {
    /// Our build folder within the project's. Targets share one where they can, and with it the host's build scripts.
    pub(crate) fn build_folder(&self, within: &Utf8Path) -> Utf8PathBuf {
        // Cargo does not see the linker of a kit for the host's triple, so it would not rebuild for another.
        let mut name = if self.kit.is_host { self.kit.id() } else { "cross" }.to_owned();
        let parts = [
            self.shares_triple.then(|| self.target.name.clone()),
            self.variant.map(String::from),
            self.task.map(|index| format!("shard-{index}")),
            // No build system sees what a wrapper adds, so it would keep what it built without.
            (self.kit.extra_flags != ExtraFlags::default()).then(|| format!("trial-{}", self.kit.id())),
        ];
        for part in parts.into_iter().flatten() {
            name += &format!("-{part}");
        }
        within.join("everyarch").join(name)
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

    /// `launch` with the variables of [`Environment::for_project`].
    pub(crate) fn with_project_variables(&self, mut launch: Launch) -> Launch {
        for (name, value) in self.for_project() {
            launch.set(&name, value);
        }
        launch
    }

    /// The C tools, by the names that `make` knows.
    fn c_tools(&self, build: &Utf8Path) -> Result<Variables> {
        let kit = self.kit;
        let mut tools = Variables::new();
        let pkg_config = self.pkg_config_folders();
        let hosts_own = kit.is_hosts_own;
        if hosts_own && kit.prefixes.is_empty() && kit.extra_flags.c.is_empty() {
            return Ok(tools);
        }
        let mut set = |name: &str, value: &dyn ToString| tools.insert(name.to_owned(), value.to_string());
        set("CC", &kit.tool(Tool::Cc));
        set("CXX", &kit.tool(Tool::Cxx));
        set("PKG_CONFIG_PATH", &pkg_config);
        if !hosts_own {
            if let Some(prefix) = &kit.tool_prefix {
                set("AR", &format!("{prefix}ar"));
                set("RANLIB", &format!("{prefix}ranlib"));
            }
            set("PKG_CONFIG_ALLOW_CROSS", &1);
            set("PKG_CONFIG_LIBDIR", &pkg_config);
            if let Some(tree) = &kit.packages {
                set("PKG_CONFIG_SYSROOT_DIR", tree);
            }
            set("CMAKE_TOOLCHAIN_FILE", &cmake::toolchain_file(self, build)?);
        }
        Ok(tools)
    }

    /// For cargo, with `runner` as the runner of the target.
    pub(crate) fn for_cargo(&self, build: &Utf8Path, runner: Role) -> Result<Variables> {
        let (kit, triple) = (self.kit, &self.target.triple);
        let suffix = triple.replace(['-', '.'], "_");
        let mut variables: Variables =
            self.c_tools(build)?.into_iter().map(|(name, v)| (format!("{name}_{suffix}"), v)).collect();
        let mut set = |name: &str, value: &dyn ToString| variables.insert(name.to_owned(), value.to_string());
        set("RUSTC", &kit.tool(Tool::Rustc));
        set("RUSTDOC", &kit.tool(Tool::Rustdoc));
        set("RUSTUP_AUTO_INSTALL", &0);
        // We go past rustup's proxy, which would have told build scripts and tests of this toolchain.
        if let Some(name) = self.rustc.rustup_name() {
            set("RUSTUP_TOOLCHAIN", &name);
            if let Some(home) = self.rustc.sysroot.ancestors().nth(2) {
                set("RUSTUP_HOME", &home);
            }
            if let Some(home) = std::env::home_dir().filter(|_| std::env::var_os("CARGO_HOME").is_none()) {
                set("CARGO_HOME", &home.join(".cargo").display());
            }
        }
        if !kit.is_host {
            set(&format!("CARGO_TARGET_{}_LINKER", self.target.env_triple()), &kit.linker);
        }
        // Cargo splits a runner at spaces, so it goes by a bare name.
        set(&format!("CARGO_TARGET_{}_RUNNER", self.target.env_triple()), &runner.name());
        if self.store.is_offline() {
            set("CARGO_NET_OFFLINE", &true);
            set(OFFLINE, &1);
        }
        variables.extend(self.for_project());
        variables.insert(
            "PATH".into(),
            format!("{}:{}", self.roles()?, tools::search_path(self.store, &self.hosts_path())?),
        );
        Ok(variables)
    }

    /// As [`Environment::for_cargo`], with `runner` for the host's programs too.
    pub(super) fn for_cargo_tests(&self, build: &Utf8Path, runner: Role) -> Result<Variables> {
        let mut variables = self.for_cargo(build, runner)?;
        variables.insert(format!("CARGO_TARGET_{}_RUNNER", env_triple(self.rustc.host())), runner.name());
        Ok(variables)
    }

    /// What the crates and the settings of `workspace` call for, beyond what every cargo gets.
    pub(crate) fn for_workspace(&self, workspace: &Workspace) -> Result<Variables> {
        let mut variables = if workspace.uses_crate("bindgen") { bindgen::variables(self)? } else { Variables::new() };
        if let Some(folder) = workspace.intermediate_folder() {
            variables.insert("CARGO_BUILD_BUILD_DIR".into(), self.build_folder(folder).into());
        }
        Ok(variables)
    }

    /// For any command of the user's: cargo builds for the target unasked, and so do `make` and CMake.
    pub(crate) fn for_command(&self, build: &Utf8Path) -> Result<Variables> {
        let mut variables = self.c_tools(build)?;
        variables.extend(self.for_cargo(build, Role::Runner)?);
        let mut set = |name: &str, value: &dyn ToString| variables.insert(name.to_owned(), value.to_string());
        set("CARGO_BUILD_TARGET", &self.target.triple);
        set("CARGO_TARGET_DIR", &build);
        set("EVERYARCH_RUNNER", &self.role(Role::Runner)?);
        if let Some(file) = meson::cross_file(self, build)? {
            set(tools::MESON_CROSS_FILE, &file);
        }
        set("EVERYARCH_TARGET", &self.target.name);
        set("EVERYARCH_GNU_TRIPLE", &self.target.gnu_triple());
        // `cc` falls back on the plain names for the host's code, which must not get the target's tools.
        for (name, hosts) in [("CC", "cc"), ("CXX", "c++"), ("AR", "ar"), ("RANLIB", "ranlib")] {
            let hosts = std::env::var(name).unwrap_or_else(|_| hosts.to_owned());
            set(&format!("HOST_{name}"), &hosts);
            set(&format!("{name}_FOR_BUILD"), &hosts);
        }
        Ok(variables)
    }

    pub(super) fn roles(&self) -> Result<Utf8PathBuf> {
        self.store.role_folder(&[
            Role::Record,
            Role::Rustdoc,
            Role::Keep,
            Role::Unmerge,
            Role::Runner,
            Role::Test,
            Role::Describe,
        ])
    }

    /// The path of this binary in `role`.
    pub(super) fn role(&self, role: Role) -> Result<Utf8PathBuf> {
        Ok(self.roles()?.join(role.name()))
    }

    /// The `PATH` that the user gives the project.
    pub(super) fn hosts_path(&self) -> String {
        self.for_project().remove("PATH").or_else(|| std::env::var("PATH").ok()).unwrap_or_default()
    }

    /// The folders in which pkg-config is to look for the target's libraries, as a search path.
    pub(super) fn pkg_config_folders(&self) -> String {
        let shared = self.kit.prefixes.iter().map(|prefix| prefix.join("share"));
        let folders: Vec<_> = self
            .kit
            .library_folders
            .iter()
            .cloned()
            .chain(shared)
            .map(|folder| format!("{folder}/pkgconfig"))
            .collect();
        // With no folder at all, it would look in the host's.
        if folders.is_empty() { "/nonexistent".to_owned() } else { folders.join(":") }
    }
}
