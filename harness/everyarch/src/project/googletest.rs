//! GoogleTest for the targets of which Debian has no packages, built from Debian's package of its source.

use std::process::Command;

use camino::Utf8PathBuf;

use super::Environment;
use super::cmake::{generator_options, toolchain_file};
use super::tools::CMAKE;
use crate::model::error::Result;
use crate::os::console::{self, Meter};
use crate::os::process;

const PACKAGES: [&str; 2] = ["libgtest-dev", "libgmock-dev"];

/// Debian's packages of GoogleTest, if it is `wanted`.
pub(super) fn packages_if(wanted: bool) -> Vec<String> {
    PACKAGES.into_iter().filter(|_| wanted).map(String::from).collect()
}

/// Whether the Debian package `name` is one that we can build.
pub(crate) fn provides(name: &str) -> bool {
    PACKAGES.contains(&name) || name == "googletest"
}

/// Gives a tree that is laid out as Debian's packages are, built with the tools of `environment`.
pub(crate) fn build(environment: &Environment<'_>) -> Result<Utf8PathBuf> {
    let Environment { store, target, kit, .. } = *environment;
    store.entry(&target.name, "googletest", &kit.compiler, |staging| {
        let source = store.host_tree("googletest", &["googletest"], |_| Ok(()))?.join("usr/src/googletest");
        let what = format!("GoogleTest for {}", target.name);
        console::status("Building", format_args!("{what} (once)"));
        let (_bar, work) = (console::bar("Building", what, Meter::Time), store.scratch("googletest")?);
        let (program, path) =
            (CMAKE.program(store, "cmake")?, super::tools::search_path(store, &environment.hosts_path())?);
        let cmake = |arguments: &[&str]| {
            let mut command = Command::new(&program);
            // The project's flags are for its own code.
            command.env_remove("CFLAGS").env_remove("CXXFLAGS").env("PATH", &path).env("DESTDIR", &staging.dir);
            process::run(command.args(arguments).current_dir(&work)).map(drop)
        };
        let toolchain = format!("-DCMAKE_TOOLCHAIN_FILE={}", toolchain_file(environment, &work)?);
        let settings =
            ["-DCMAKE_INSTALL_PREFIX=/usr", "-DCMAKE_INSTALL_LIBDIR=lib", "-DCMAKE_POSITION_INDEPENDENT_CODE=ON"];
        cmake(&[&[source.as_str(), &toolchain][..], &settings, &generator_options(store)?].concat())?;
        cmake(&["--build", ".", "--parallel", &super::driven::build_jobs()])?;
        cmake(&["--install", "."])
    })
}
