//! Builds a Meson project, and has `meson test` run its tests.

mod cross_file;
mod runner;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

pub(super) use self::cross_file::{cross_file, cross_options};
use self::runner::MesonTest;
use super::driven::{self, BuildSystem, Builder, Request};
use super::tools::{MESON, MESON_CROSS_FILE, NINJA, PYTHON};
use super::{Build, Package, Project, Site, googletest};
use crate::model::PackageId;
use crate::model::error::Result;
use crate::os::files;

#[derive(Clone, clap::Args)]
pub(super) struct MesonOptions {
    /// Test the Meson project in this folder
    #[arg(long, value_name = "DIR", groups = ["build_system", "other_kind"])]
    meson: Option<Utf8PathBuf>,
}

impl BuildSystem for MesonOptions {
    fn asked_for(&self) -> Option<(&'static str, &Utf8Path)> {
        Some(("--meson", self.meson.as_ref()?))
    }

    fn files(&self) -> &'static [&'static str] {
        &["meson.build"]
    }

    fn open(&self, request: Request, _: &mut Vec<String>) -> Result<Box<dyn Project>> {
        let settings = request.release.then(|| "-Dbuildtype=release".to_owned()).into_iter().chain(request.d_options());
        Ok(Box::new(Meson { settings: settings.collect(), request }))
    }
}

struct Meson {
    request: Request,
    /// Meson's `-D` options.
    settings: Vec<String>,
}

#[derive(Deserialize)]
struct ProjectInfo {
    descriptive_name: String,
}

impl Project for Meson {
    fn build(&self, site: &Site<'_>) -> Result<Build> {
        let is_mesons = |name: &str| name == "meson.build";
        if !site.environment.kit.is_native
            && driven::mentions(&self.request.source, is_mesons, &["meson.is_cross_build("])
        {
            crate::os::console::warn_once(
                "the project asks `meson.is_cross_build()`, which is true; a test that it leaves out then does not run",
            );
        }
        Builder::with(site, &self.request, |builder| self.build_with(builder))
    }

    fn build_folder(&self) -> &Utf8Path {
        &self.request.within
    }

    fn debian_packages(&self) -> Vec<String> {
        let words = ["dependency('gtest", "dependency('gmock"];
        googletest::packages_if(driven::mentions(&self.request.source, |name| name == "meson.build", &words))
    }
}

impl Meson {
    fn build_with(&self, builder: &mut Builder<'_>) -> Result<Build> {
        let store = builder.environment.store;
        PYTHON.fetch(store)?;
        let (meson, ninja) = (MESON.program(store, "meson")?, NINJA.program(store, "ninja")?);
        let cross = builder.variables.remove(MESON_CROSS_FILE);
        if cross.is_some() {
            // The cross file has these, and Meson would take them for the host's libraries too.
            builder.variables.retain(|name, _| !["PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR"].contains(&&**name));
        }
        let folder = builder.folder((&cross, &self.settings));
        if !folder.join("build.ninja").exists() {
            files::remove_dir(&folder)?;
            let mut setup = builder.command(&meson, &self.request.source);
            setup
                .args(["setup", folder.as_str(), "--backend=ninja"])
                .args(cross.map(|file| format!("--cross-file={file}")));
            setup.args(store.is_offline().then_some("--wrap-mode=nodownload")).env("NINJA", &ninja);
            builder.run(setup.args(&self.settings))?;
        }
        // Meson 1.7 and later build what only tests need under this name, and earlier ones by default.
        let has_prerequisites = std::fs::read(folder.join("build.ninja"))
            .is_ok_and(|rules| memchr::memmem::find(&rules, b"build meson-test-prereq:").is_some());
        let mut make = builder.command(&ninja, &folder);
        builder.run(make.arg("all").args(has_prerequisites.then_some("meson-test-prereq")).env("NINJA", &ninja))?;

        let info: ProjectInfo = files::read_json(folder.join("meson-info/intro-projectinfo.json"))?;
        let package = Package { id: PackageId::new(&info.descriptive_name), folder: self.request.source.clone() };
        let (binaries, runner) = MesonTest::list(builder, meson, &folder, &package.id)?;
        Ok(Build { binaries, builds: vec![folder], packages: vec![package], runner: Some(runner), ..Build::default() })
    }
}
