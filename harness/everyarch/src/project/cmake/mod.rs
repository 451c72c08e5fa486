//! Builds a CMake project, and has CTest run its tests.

mod ctest;
mod listing;
mod preset;
mod report;
mod script;
mod toolchain;

use camino::{Utf8Path, Utf8PathBuf};

use self::ctest::Ctest;
pub(super) use self::toolchain::toolchain_file;
use super::driven::{self, BuildSystem, Builder, Request};
use super::tools::{self, CMAKE, NINJA};
use super::{Build, Package, Project, Site, googletest};
use crate::model::PackageId;
use crate::model::error::{Context, Error, Fault, Result};
use crate::os::{console, files};

const CROSS: &str = "-DCMAKE_CROSSCOMPILING";
/// How a project asks whether it is cross-compiled, in the form of [`driven::mentions`].
const CONDITIONS: [&str; 4] =
    ["cmake_crosscompiling)", "cmake_crosscompilingand", "cmake_crosscompilingor", "cmake_crosscompiling}"];

#[derive(Clone, clap::Args)]
pub(super) struct CmakeOptions {
    /// Test the CMake project in this folder
    #[arg(long, value_name = "DIR", groups = ["build_system", "other_kind"])]
    cmake: Option<Utf8PathBuf>,
    /// Configure with this preset of CMake's, and test with the test preset of that name if there is one
    #[arg(long, value_name = "NAME", requires = "cmake")]
    preset: Option<String>,
}

impl BuildSystem for CmakeOptions {
    fn asked_for(&self) -> Option<(&'static str, &Utf8Path)> {
        Some(("--cmake", self.cmake.as_ref()?))
    }

    fn files(&self) -> &'static [&'static str] {
        &["CMakeLists.txt"]
    }

    fn open(&self, request: Request, flavour: &mut Vec<String>) -> Result<Box<dyn Project>> {
        flavour.extend(self.preset.iter().map(|preset| format!("--preset={preset}")));
        // A preset says for itself what it builds.
        let build_type = if request.release { Some("Release") } else { self.preset.is_none().then_some("Debug") };
        let settings =
            build_type.map(|name| format!("-DCMAKE_BUILD_TYPE={name}")).into_iter().chain(request.d_options());
        Ok(Box::new(Cmake { settings: settings.collect(), preset: self.preset.clone(), request }))
    }
}

struct Cmake {
    request: Request,
    preset: Option<String>,
    /// CMake's `-D` options.
    settings: Vec<String>,
}

impl Project for Cmake {
    fn build(&self, site: &Site<'_>) -> Result<Build> {
        Builder::with(site, &self.request, |builder| self.build_with(builder))
    }

    fn build_folder(&self) -> &Utf8Path {
        &self.request.within
    }

    fn debian_packages(&self) -> Vec<String> {
        googletest::packages_if(driven::mentions(&self.request.source, is_cmake, &["find_package(gtest"]))
    }
}

fn is_cmake(name: &str) -> bool {
    name == "CMakeLists.txt" || name.ends_with(".cmake")
}

/// The options that pick a generator whose tool is there. A preset, or the user's environment, may pick its own.
pub(super) fn generator_options(store: &crate::store::Store) -> Result<Vec<&'static str>> {
    if tools::installed("make").is_some() || std::env::var_os("CMAKE_GENERATOR").is_some() {
        return Ok(Vec::new());
    }
    NINJA.fetch(store).map(|_| vec!["-GNinja"])
}

impl Cmake {
    /// A project that asks whether it is cross-compiled may leave tests out if so. The target's programs start here as on
    /// a real machine, so it is told that it is on one, unless it then does not build.
    fn build_with(&self, builder: &Builder<'_>) -> Result<Build> {
        let mentions = |words| driven::mentions(&self.request.source, is_cmake, words);
        let (target, kit) = (builder.environment.target, builder.environment.kit);
        if !kit.is_native && mentions(&["notcmake_crosscompiling_emulator"]) {
            console::warn_once(
                "the project has `NOT CMAKE_CROSSCOMPILING_EMULATOR`; a test that this guards does not run",
            );
        }
        let is_decided =
            self.settings.iter().filter_map(|setting| setting.split(['=', ':']).next()).any(|name| name == CROSS);
        if kit.is_native || is_decided || !mentions(&CONDITIONS) {
            return self.build_as(builder, None);
        }
        // Only a compiler for the host's architecture takes `-march=native`, which is then the wrong cpu.
        let could_mistune = target.triple.starts_with(std::env::consts::ARCH) && mentions(&["=native"]);
        if !could_mistune && let Ok(build) = self.build_as(builder, Some(&format!("{CROSS}=OFF"))) {
            return Ok(build);
        }
        let build = self.build_as(builder, None)?;
        console::warn_once(format!(
            "for {} the project builds only as a cross build, so a test that it leaves out of one does not run; `{CROSS}=OFF` tries the other way",
            target.name
        ));
        Ok(build)
    }

    /// Gives the build's folder. `more` is one more setting.
    fn configure(&self, builder: &Builder<'_>, more: Option<&str>) -> Result<Utf8PathBuf> {
        let (store, source) = (builder.environment.store, &self.request.source);
        let toolchain = toolchain_file(builder.environment, &builder.base)?;
        // CMake does not configure again when a preset changes, and its cache would keep what the preset has dropped.
        let presets = ["CMakePresets.json", "CMakeUserPresets.json"].map(|name| std::fs::read(source.join(name)).ok());
        let folder =
            builder.folder((&toolchain, &self.settings, more, self.preset.as_ref().map(|name| (name, presets))));
        let configured = folder.join("everyarch-configured");
        if configured.exists() {
            return Ok(folder);
        }
        let mut configure = builder.command(CMAKE.program(store, "cmake")?, source);
        match &self.preset {
            Some(preset) if !self.has_preset(builder, "configure", preset)? => {
                return Err(Error::usage(format!("{source} has no configure preset named `{preset}`"))
                    .help("`cmake --list-presets` lists them"));
            }
            Some(preset) => configure.args(["--preset", preset]),
            None => configure.args(generator_options(store)?),
        };
        configure.args(["-S", source.as_str(), "-B", folder.as_str(), &format!("-DCMAKE_TOOLCHAIN_FILE={toolchain}")]);
        builder.run(configure.args(&self.settings).args(more))?;
        files::write(&configured, "").map(|()| folder)
    }

    fn build_as(&self, builder: &Builder<'_>, more: Option<&str>) -> Result<Build> {
        let (store, source) = (builder.environment.store, &self.request.source);
        let (cmake, folder) = (CMAKE.program(store, "cmake")?, self.configure(builder, more)?);
        let cache = std::fs::read(folder.join("CMakeCache.txt")).at("read", &folder)?;
        let cache = String::from_utf8_lossy(&cache);
        let cached = |name: &str| {
            let value = cache.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.split_once('='));
            value.map(|(_, value)| value).filter(|value| !value.is_empty())
        };
        let first_of_several = || cached("CMAKE_CONFIGURATION_TYPES")?.split(';').next();
        let (ctest, mut preset, mut presets_own) = (CMAKE.program(store, "ctest")?, None, None);
        if let Some(name) = &self.preset
            && self.has_preset(builder, "test", name)?
        {
            preset = Some(name.as_str());
            presets_own = preset::configuration(builder, &ctest, name)?.filter(|_| !self.request.release);
        }
        let configuration = presets_own.as_deref().or(cached("CMAKE_BUILD_TYPE")).or_else(first_of_several);

        let mut make = builder.command(&cmake, &folder);
        make.args(["--build", ".", "--parallel", &driven::build_jobs()]);
        builder.run(make.args(configuration.into_iter().flat_map(|name| ["--config", name])))?;

        let package =
            Package { id: PackageId::new(cached("CMAKE_PROJECT_NAME").unwrap_or("project")), folder: source.clone() };
        let ctest = Ctest::new(ctest, &folder, configuration);
        let (binaries, runner) = ctest.list(builder, &package.id, preset)?;
        Ok(Build { binaries, builds: vec![folder], packages: vec![package], runner: Some(runner), ..Build::default() })
    }

    /// `kind` is `configure` or `test`.
    fn has_preset(&self, builder: &Builder<'_>, kind: &str, name: &str) -> Result<bool> {
        let mut list = builder.command(CMAKE.program(builder.environment.store, "cmake")?, &self.request.source);
        let listed = builder.run(list.arg(format!("--list-presets={kind}"))).map_err(|e| e.blame(Fault::Usage))?;
        Ok(String::from_utf8_lossy(&listed).lines().any(|line| line.trim_start().starts_with(&format!("\"{name}\""))))
    }
}
