//! The options that several commands share.

use camino::{Utf8Path, Utf8PathBuf};

use crate::catalog::{Catalog, Cell, Choice, Config, Expansion};
use crate::machine::Options;
use crate::model::BuildSpec;
use crate::model::error::{Error, Result};
use crate::os::files;
use crate::project::cargo::Workspace;
use crate::project::portable;
use crate::run::Session;

/// Which cells, and what is in them.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Cells")]
pub(super) struct CellOptions {
    #[command(flatten)]
    pub(super) choice: Choice,
    /// Use a [variants.NAME] of everyarch.toml
    #[arg(long, value_name = "NAME")]
    against: Option<String>,
    /// The install prefix of your own build of a library for the target
    #[arg(long, value_name = "DIR")]
    prefix: Option<Utf8PathBuf>,
    /// Show one more folder in guests and on boards, or copy a file that git ignores to boards; may be repeated
    #[arg(long, value_name = "DIR")]
    share: Vec<Utf8PathBuf>,
    /// Run as root in guests, and not under your own user id
    #[arg(long)]
    guest_root: bool,
    /// Fetch nothing, and name what the cache lacks
    #[arg(long)]
    pub(super) offline: bool,
}

impl CellOptions {
    /// Opens the project at or above `folder`.
    pub(super) fn session(&self, folder: &Utf8Path) -> Result<Session> {
        let mut session = Session::open(folder, self.against.as_deref(), self.prefix.as_deref(), self.offline)?;
        session.options.root |= self.guest_root;
        if let Some(path) = self.share.iter().find(|path| !path.exists()) {
            return Err(Error::usage(format!("there is no {path} to share")));
        }
        session.options.shares.extend(self.share.iter().map(files::absolute).collect::<Result<Vec<_>>>()?);
        Ok(session)
    }

    /// Adds the options other than those that pick cells to a plan.
    pub(super) fn describe(&self, spec: &mut BuildSpec) {
        spec.manner.extend(self.against.iter().map(|name| format!("--against={}", name.to_lowercase())));
        spec.manner.extend(self.prefix.iter().map(|prefix| format!("--prefix={}", portable(prefix))));
        spec.manner.extend(self.guest_root.then(|| "--guest-root".to_owned()));
        spec.local.extend(self.share.iter().map(|folder| format!("--share={folder}")));
        spec.local.extend(self.offline.then(|| "--offline".to_owned()));
    }

    /// The cells of `targets`, with the project's defaults for what is not given.
    pub(super) fn expand<'a>(&self, session: &'a Session, targets: &[String]) -> Result<Expansion<'a>> {
        self.choice.expand(&session.catalog, targets, &session.config, &session.limits())
    }

    /// The one cell of a command that runs a single program. The project's defaults, being for sweeps, do not apply.
    pub(super) fn one_cell<'a>(&self, session: &'a Session, target: &str) -> Result<Cell<'a>> {
        if self.choice.has_checks() {
            return Err(Error::usage("only `everyarch test` runs programs under a checker"));
        }
        let expansion =
            self.choice.expand(&session.catalog, &[target.to_owned()], &Config::default(), &session.limits())?;
        match <[Cell<'a>; 1]>::try_from(expansion.cells) {
            Ok([cell]) => Ok(cell),
            Err(cells) => {
                Err(Error::usage(format!("this command works in one cell, and the options name {}", cells.len())))
            }
        }
    }
}

/// The catalog of the project that the current folder is in.
pub(super) fn catalog_here() -> Result<(Config, Catalog)> {
    let config = Config::find(&files::absolute(".")?)?;
    let catalog = Catalog::load(&config.root)?;
    Ok((config, catalog))
}

/// The cargo workspace that the current folder is in, if there is one that cargo can read.
pub(super) fn workspace_here(session: &Session) -> Result<Option<Workspace>> {
    let manifest = Workspace::find_manifest(&files::absolute(".")?);
    Ok(manifest.and_then(|manifest| Workspace::load(&session.rustc.program("cargo"), &manifest).ok()))
}

/// What a machine sees of the host when a single program runs: the current folder, and the workspace that it is in.
pub(super) fn options_here(session: &Session, workspace: Option<&Workspace>) -> Result<Options> {
    let mut folders = workspace.map(Workspace::folders).unwrap_or_default();
    let built = workspace.map(|workspace| workspace.target_folder().to_owned()).filter(|folder| folder.is_dir());
    // These would hide the guest's own.
    let own = ["/bin", "/dev", "/etc", "/lib", "/proc", "/run", "/sys", "/usr/bin", "/usr/lib"];
    folders.extend(
        Some(files::absolute(".")?).filter(|here| !own.iter().any(|folder| Utf8Path::new(folder).starts_with(here))),
    );
    Ok(session.machine_options(&folders, built.as_slice()))
}

/// Tells of what a request took in and has no cell, for a command that writes no report.
pub(super) fn mention(omitted: &[crate::model::Omission]) {
    for omission in omitted {
        crate::os::console::line(format_args!(
            "not available: {} {}: {}",
            omission.target, omission.mode, omission.reason
        ));
    }
}
