//! Builds a CMake project, and takes its tests from CTest.

mod ctest;

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Build, Kind, Package, Project, Setting, Site, build_failure, existing_file, portable};
use crate::machine::attach::Attachment;
use crate::model::error::{Context, Result};
use crate::model::{BuildSpec, PackageId, Reach, digest};
use crate::os::console::{self, Meter};
use crate::os::launch::Launch;
use crate::os::{files, process};

#[derive(clap::Args)]
#[command(next_help_heading = "Other projects")]
pub(super) struct CmakeOptions {
    /// Test the CMake project in this folder
    #[arg(long, value_name = "DIR")]
    cmake: Option<Utf8PathBuf>,
    /// Set a variable of CMake's
    #[arg(short = 'D', value_name = "NAME=VALUE", requires = "cmake")]
    define: Vec<String>,
}

impl Kind for CmakeOptions {
    fn folder(&self) -> Option<Result<Utf8PathBuf>> {
        let lists = existing_file(&self.cmake.as_ref()?.join("CMakeLists.txt"));
        Some(lists.map(|file| file.with_file_name("").components().collect()))
    }

    fn open(&self, folder: &Utf8Path, setting: &Setting<'_>, spec: &mut BuildSpec) -> Result<Box<dyn Project>> {
        let within = setting.cargo.for_other_kind(folder, setting, spec)?;
        spec.manner.extend(self.cmake.iter().map(|folder| format!("--cmake={}", portable(folder))));
        spec.flavour.extend(self.define.iter().map(|definition| format!("-D{definition}")));
        let build_type = if setting.cargo.release { "Release" } else { "Debug" };
        Ok(Box::new(Cmake { source: folder.to_owned(), definitions: self.define.clone(), build_type, within }))
    }
}

struct Cmake {
    source: Utf8PathBuf,
    /// `NAME=VALUE`, for CMake's `-D`.
    definitions: Vec<String>,
    build_type: &'static str,
    /// The folder within which we keep our own.
    within: Utf8PathBuf,
}

/// The host's CMake, or else Debian's.
pub(super) fn program(store: &crate::store::Store) -> Result<Utf8PathBuf> {
    store.host_program("cmake", &["cmake", "cmake-data"])
}

impl Project for Cmake {
    fn build(&self, site: &Site<'_>) -> Result<Build> {
        // `gtest_discover_tests` runs programs of the target while building.
        let mut build = Build::default();
        (site.with_cell)(&mut |attachment| self.build_with(site, attachment).map(|built| build = built))?;
        Ok(build)
    }

    fn build_folder(&self) -> &Utf8Path {
        &self.within
    }

    /// GoogleTest, if the project looks for it.
    fn debian_packages(&self) -> Vec<String> {
        let is_source = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || entry.file_name() != ".git"
                    && entry.file_name() != "everyarch"
                    && !entry.path().join("CMakeCache.txt").exists()
        };
        let mut files = walkdir::WalkDir::new(&self.source).into_iter().filter_entry(is_source).flatten();
        let wanted = files.any(|file| {
            let is_cmake =
                file.file_name() == "CMakeLists.txt" || file.path().extension().is_some_and(|ending| ending == "cmake");
            let text = is_cmake.then(|| std::fs::read(file.path()).ok()).flatten().unwrap_or_default();
            String::from_utf8_lossy(&text)
                .split_whitespace()
                .collect::<String>()
                .to_lowercase()
                .contains("find_package(gtest")
        });
        if wanted { ["libgtest-dev", "libgmock-dev"].map(String::from).into() } else { Vec::new() }
    }
}

impl Cmake {
    fn build_with(&self, site: &Site<'_>, attachment: &Attachment<'_>) -> Result<Build> {
        let (environment, build_type) = (site.environment, self.build_type);
        let (store, target, source) = (environment.store, environment.target, &self.source);
        let cmake = program(store)?;
        let base = environment.build_folder(&self.within);
        let toolchain = environment.cmake_toolchain(&base)?;
        let folder =
            base.join(format!("{}-{}", target.name, digest((&toolchain, source, &self.definitions, build_type))));
        let variables = environment.for_command(&base)?;
        let run = |program: &Utf8Path, args: &[&str]| {
            let mut command = Command::new(program);
            attachment.set_up(command.args(args).envs(&variables));
            let output = process::capture(&mut command, || {})?;
            if output.status.success() {
                return Ok(output.stdout);
            }
            Err(build_failure(
                format!("{source} did not build for {}", target.name),
                &[output.stdout, output.stderr].concat(),
            ))
        };

        let _bar = console::bar("Building", format!("{source} for {}", target.name), Meter::Time);
        let configured = folder.join("everyarch-configured");
        if !configured.exists() {
            let mut settings =
                vec![format!("-DCMAKE_TOOLCHAIN_FILE={toolchain}"), format!("-DCMAKE_BUILD_TYPE={build_type}")];
            if files::which("make").is_none() {
                settings.extend([
                    "-GNinja".into(),
                    format!("-DCMAKE_MAKE_PROGRAM={}", store.host_program("ninja", &["ninja-build"])?),
                ]);
            }
            settings.extend(self.definitions.iter().map(|definition| format!("-D{definition}")));
            let places = ["-S", source.as_str(), "-B", folder.as_str()];
            run(&cmake, &places.into_iter().chain(settings.iter().map(String::as_str)).collect::<Vec<_>>())?;
            files::write(&configured, "")?;
        }
        let jobs = std::thread::available_parallelism().map_or(1, usize::from).to_string();
        run(&cmake, &["--build", folder.as_str(), "--parallel", &jobs])?;
        let listing = run(&cmake.with_file_name("ctest"), &["--test-dir", folder.as_str(), "--show-only=json-v1"])?;
        let listing: ctest::Listing =
            serde_json::from_slice(&listing).context(|| "cannot read CTest's list of tests".into())?;

        let cache = std::fs::read_to_string(folder.join("CMakeCache.txt")).at("read", &folder)?;
        let name = cache.lines().find_map(|line| line.strip_prefix("CMAKE_PROJECT_NAME:STATIC=")).unwrap_or("project");
        let package = Package { id: PackageId::new(name), folder: source.clone() };
        let base = environment.with_project_variables(Launch { folder: folder.clone().into(), ..Launch::here("", []) });
        Ok(Build {
            binaries: listing.into_binaries(&package.id, &base, &folder, site.selection.ignored()),
            sources: vec![source.clone()],
            builds: vec![folder],
            packages: vec![package],
            reach: Reach::everything(),
            ..Build::default()
        })
    }
}
