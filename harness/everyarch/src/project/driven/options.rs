//! The options that name a project of CMake, Meson or the autotools.

use camino::{Utf8Path, Utf8PathBuf};

use crate::model::BuildSpec;
use crate::model::error::{Error, Result};
use crate::project::{Kind, Project, Setting, autotools, cmake, existing_file, meson, portable};

/// A build system, as the options that are its own.
pub(in crate::project) trait BuildSystem {
    /// Its option, and the folder that this names, if it is given.
    fn asked_for(&self) -> Option<(&'static str, &Utf8Path)>;

    /// A project has one of these files at its top.
    fn files(&self) -> &'static [&'static str];

    /// Opens the project, and adds those of its options that may change the tests to `flavour`.
    fn open(&self, request: Request, flavour: &mut Vec<String>) -> Result<Box<dyn Project>>;
}

/// What every build system is told.
pub(in crate::project) struct Request {
    pub(in crate::project) source: Utf8PathBuf,
    /// The project's build folder, within which we keep our own.
    pub(in crate::project) within: Utf8PathBuf,
    /// Each as `NAME=VALUE`.
    pub(in crate::project) definitions: Vec<String>,
    pub(in crate::project) release: bool,
}

impl Request {
    /// The definitions, as `-D` options.
    pub(in crate::project) fn d_options(&self) -> impl Iterator<Item = String> {
        self.definitions.iter().map(|definition| format!("-D{definition}"))
    }
}

#[derive(Clone, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Other projects")]
pub(in crate::project) struct Options {
    #[command(flatten)]
    cmake: cmake::CmakeOptions,
    #[command(flatten)]
    meson: meson::MesonOptions,
    #[command(flatten)]
    autotools: autotools::AutotoolsOptions,
    /// Set a variable of CMake's or of configure's, or an option of Meson's
    #[arg(short = 'D', value_name = "NAME=VALUE", requires = "build_system")]
    define: Vec<String>,
}

impl Options {
    /// The build system that is asked for, with its option and its folder.
    fn system(&self) -> Option<(&dyn BuildSystem, &'static str, &Utf8Path)> {
        let systems: [&dyn BuildSystem; _] = [&self.cmake, &self.meson, &self.autotools];
        systems.into_iter().find_map(|system| system.asked_for().map(|(option, folder)| (system, option, folder)))
    }
}

impl Kind for Options {
    fn folder(&self) -> Option<Result<Utf8PathBuf>> {
        let (system, _, folder) = self.system()?;
        let found = system.files().iter().find(|name| folder.join(name).is_file());
        let file = existing_file(&folder.join(found.unwrap_or(&system.files()[0])));
        Some(file.map(|file| file.with_file_name("").components().collect()))
    }

    fn open(&self, folder: &Utf8Path, setting: &Setting<'_>, spec: &mut BuildSpec) -> Result<Box<dyn Project>> {
        let (system, option, named) = self.system().ok_or_else(|| Error::usage("no build system was named"))?;
        let within = setting.cargo.for_other_kind(folder, setting, spec)?;
        let (definitions, release) = (self.define.clone(), setting.cargo.release);
        let request = Request { source: folder.to_owned(), within, definitions, release };
        spec.manner.push(format!("{option}={}", portable(named)));
        spec.flavour.extend(request.d_options());
        system.open(request, &mut spec.flavour)
    }
}
