//! Builds a project of the autotools in a copy of its source, and has its Makefiles run its tests.

mod check;
mod copy;

use camino::{Utf8Path, Utf8PathBuf};

use self::check::MakeCheck;
use super::driven::{self, BuildSystem, Builder, Request};
use super::tools::{AUTOTOOLS, MAKE};
use super::{Build, Package, Project, Site};
use crate::model::error::{Error, Result};
use crate::os::files;

#[derive(Clone, clap::Args)]
pub(super) struct AutotoolsOptions {
    /// Test the autotools project in this folder
    #[arg(long, value_name = "DIR", groups = ["build_system", "other_kind"])]
    autotools: Option<Utf8PathBuf>,
    /// Give configure this argument; may be repeated
    #[arg(long, value_name = "ARGUMENT", requires = "autotools", allow_hyphen_values = true)]
    configure: Vec<String>,
}

impl BuildSystem for AutotoolsOptions {
    fn asked_for(&self) -> Option<(&'static str, &Utf8Path)> {
        Some(("--autotools", self.autotools.as_ref()?))
    }

    fn files(&self) -> &'static [&'static str] {
        &["configure.ac", "configure", "configure.in"]
    }

    fn open(&self, request: Request, flavour: &mut Vec<String>) -> Result<Box<dyn Project>> {
        if request.release {
            return Err(Error::usage("`--release` means nothing to configure").help("`-D CFLAGS=-O3` sets its flags"));
        }
        flavour.extend(self.configure.iter().map(|word| format!("--configure={word}")));
        Ok(Box::new(Autotools { arguments: [&self.configure[..], &request.definitions].concat(), request }))
    }
}

struct Autotools {
    request: Request,
    /// For `configure`.
    arguments: Vec<String>,
}

impl Project for Autotools {
    fn build(&self, site: &Site<'_>) -> Result<Build> {
        Builder::with(site, &self.request, |builder| self.build_with(builder))
    }

    fn build_folder(&self) -> &Utf8Path {
        &self.request.within
    }
}

impl Autotools {
    fn build_with(&self, builder: &mut Builder<'_>) -> Result<Build> {
        let make = MAKE.program(builder.environment.store, "make")?;
        let folder = builder.folder(&self.arguments);
        let configured = folder.join("everyarch-configured");
        if !configured.exists() {
            // What a `configure` that failed has left may be wrong.
            files::remove_dir(&folder)?;
        }
        copy::update(&self.request.source, &folder, &self.request.within.join("everyarch"))?;
        if !self.request.source.join("configure").exists() {
            use_autotools(builder)?;
        }
        if !configured.exists() {
            self.configure(builder, &make, &folder)?;
            files::write(&configured, "")?;
        }
        builder.run(builder.command(&make, &folder).arg(format!("-j{}", driven::build_jobs())))?;
        let (id, binary, runner) = MakeCheck::list(builder, make, &folder)?;
        let packages = vec![Package { id, folder: self.request.source.clone() }];
        Ok(Build { binaries: vec![binary], builds: vec![folder], packages, runner: Some(runner), ..Build::default() })
    }

    fn configure(&self, builder: &Builder<'_>, make: &Utf8Path, folder: &Utf8Path) -> Result<()> {
        if folder.join("config.status").exists() && folder.join("Makefile").exists() {
            // The user has built for the host in the source's own folder.
            builder.run(builder.command(make, folder).arg("distclean"))?;
            copy::leave_out_what_is_gone(folder)?;
        }
        if !folder.join("configure").exists() {
            let own = ["autogen.sh", "bootstrap", "bootstrap.sh"].map(|name| folder.join(name));
            let mut generate = match own.iter().find(|script| files::which(script.as_str()).is_some()) {
                Some(script) => builder.command(script, folder),
                None => builder.command(AUTOTOOLS.program(builder.environment.store, "autoreconf")?, folder),
            };
            let is_autoreconf = own.iter().all(|script| generate.get_program() != script.as_os_str());
            builder.run(generate.args(is_autoreconf.then_some("-fi")).env("NOCONFIGURE", "1"))?;
        }
        let (target, kit) = (builder.environment.target, builder.environment.kit);
        let mut configure = builder.command("/bin/sh", folder);
        // With no `--build`, configure finds that the target's programs start, and runs its checks as on a real machine.
        configure.arg("./configure").args((!kit.is_native).then(|| format!("--host={}", target.gnu_triple())));
        // It would look for these by the triple's name on the `PATH`, and then take the host's.
        for tool in ["nm", "objcopy", "objdump", "readelf", "strip"] {
            configure.envs(kit.tool_prefix.iter().map(|prefix| (tool.to_uppercase(), format!("{prefix}{tool}"))));
        }
        builder.run(configure.args(&self.arguments)).map(drop)
    }
}

/// Has a build take all of the autotools from Debian if the host lacks one, with the macros of the host and the target.
fn use_autotools(builder: &mut Builder<'_>) -> Result<()> {
    let (environment, variables) = (builder.environment, &mut builder.variables);
    let mut macros: Vec<_> = environment.kit.prefixes.iter().map(|prefix| format!("{prefix}/share/aclocal")).collect();
    macros.extend(std::env::var("ACLOCAL_PATH"));
    if let Some(programs) = AUTOTOOLS.fetch(environment.store)? {
        variables.entry("PATH".into()).and_modify(|path| *path = format!("{programs}:{path}"));
    }
    variables.insert("ACLOCAL_PATH".into(), macros.join(":"));
    Ok(())
}
