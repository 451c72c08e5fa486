//! The options that several commands share.

use camino::{Utf8Path, Utf8PathBuf};

use crate::build::Workspace;
use crate::catalog::{Catalog, Cell, Mode, OrAll, Pages, Plan, Project, Request};
use crate::error::{Error, Result};
use crate::run::Session;
use crate::util::files;

/// Which cells, and what is in them.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Cells")]
pub(super) struct CellOptions {
    /// user (the default), system, native, ssh, or all, which is user and system
    #[arg(long, value_name = "MODE")]
    pub(super) mode: Option<OrAll<Mode>>,
    /// A cpu of the target, a QEMU string such as rv64,v=true, default, or all; may be repeated
    #[arg(long, value_name = "CPU")]
    pub(super) cpu: Vec<String>,
    /// 4k, 16k, 64k or all: picks the image, and system mode unless --mode is given
    #[arg(long, value_name = "SIZE")]
    pages: Option<OrAll<Pages>>,
    /// Picks the image by its name, and system mode unless --mode is given
    #[arg(long, value_name = "NAME", conflicts_with = "pages")]
    image: Option<String>,
    /// A real machine to run on, as ssh knows it; picks ssh mode, and may be repeated
    #[arg(long, value_name = "NAME", conflicts_with_all = ["cpu", "pages", "image"], value_parser = board)]
    host: Vec<String>,
    /// Use a [variants.NAME] of everyarch.toml
    #[arg(long, value_name = "NAME")]
    against: Option<String>,
    /// The install prefix of your own build of a library for the target
    #[arg(long, value_name = "DIR")]
    prefix: Option<Utf8PathBuf>,
    /// Show one more folder in guests and on boards; may be repeated
    #[arg(long, value_name = "DIR")]
    share: Vec<Utf8PathBuf>,
    /// Run as root in guests, and not under your own user id
    #[arg(long)]
    guest_root: bool,
    /// Fetch nothing, and name what the cache lacks
    #[arg(long)]
    pub(super) offline: bool,
}

fn board(name: &str) -> Result<String, &'static str> {
    let is_odd =
        name.is_empty() || name.starts_with('-') || name.contains(|c: char| c.is_whitespace() || c.is_control());
    if is_odd { Err("a host is a name from ssh's configuration, or [USER@]ADDRESS") } else { Ok(name.to_owned()) }
}

impl CellOptions {
    /// Opens the project at or above `folder`.
    pub(super) fn session(&self, folder: &Utf8Path) -> Result<Session> {
        let mut session = Session::open(folder, self.against.as_deref(), self.prefix.as_deref(), self.offline)?;
        session.guest.root |= self.guest_root;
        session.guest.shares.extend(self.share.iter().map(files::absolute).collect::<Result<Vec<_>>>()?);
        Ok(session)
    }

    /// Whether these options leave the choice of the cell open.
    pub(super) fn picks_nothing(&self) -> bool {
        self.mode.is_none()
            && self.cpu.is_empty()
            && self.pages.is_none()
            && self.image.is_none()
            && self.host.is_empty()
    }

    /// The options other than those that pick the cell, to be given again.
    pub(super) fn words(&self) -> Vec<String> {
        let mut words = Vec::from_iter(self.against.iter().map(|name| format!("--against={name}")));
        words.extend(self.prefix.iter().map(|prefix| format!("--prefix={prefix}")));
        words.extend(self.share.iter().map(|folder| format!("--share={folder}")));
        words.extend(self.guest_root.then(|| "--guest-root".to_owned()));
        words
    }

    fn request(&self, session: &Session, targets: &[String], defaults: &Project) -> Result<Request> {
        let names_image = self.pages.is_some() || self.image.is_some();
        let mode = self
            .mode
            .or(names_image.then_some(OrAll::One(Mode::System)))
            .or((!self.host.is_empty()).then_some(OrAll::One(Mode::Ssh)))
            .or(defaults.mode)
            .unwrap_or(OrAll::One(Mode::User));
        if (mode == OrAll::One(Mode::Ssh)) == self.host.is_empty() {
            return Err(Error::usage("`--mode ssh` and `--host NAME` go together"));
        }
        let mut boards = self.host.clone();
        boards.sort();
        boards.dedup();
        let one_size = matches!(self.pages, Some(OrAll::One(pages)) if pages.0 != rustix::param::page_size() as u64);
        if let (true, OrAll::One(mode @ (Mode::User | Mode::Native))) = (one_size || self.image.is_some(), mode) {
            return Err(
                Error::usage(format!("{mode} mode has the host's kernel and page size")).help("use `--mode system`")
            );
        }
        let or_default = |given: &[String], default: &[String]| if given.is_empty() { default } else { given }.to_vec();
        let limited = session.variant.as_ref().filter(|(_, variant)| !variant.targets.is_empty());
        Ok(Request {
            targets: or_default(targets, &defaults.targets),
            mode,
            cpus: or_default(&self.cpu, &defaults.cpu),
            pages: self.pages.or(defaults.pages),
            image: self.image.clone(),
            boards,
            variant_targets: limited.map(|(name, variant)| (name.clone(), variant.targets.clone())),
            needs_packages: !session.libraries.debian_packages.is_empty(),
            host: session.rustc.host().to_owned(),
        })
    }

    /// The cells of `targets`, with the project's defaults for what is not given.
    pub(super) fn plan<'a>(&self, session: &'a Session, targets: &[String]) -> Result<Plan<'a>> {
        self.request(session, targets, &session.project)?.expand(&session.catalog)
    }

    /// The one cell of a command that runs a single program. The project's defaults, being for sweeps, do not apply.
    pub(super) fn one_cell<'a>(&self, session: &'a Session, target: &str) -> Result<Cell<'a>> {
        let plan = self.request(session, &[target.to_owned()], &Project::default())?.expand(&session.catalog)?;
        match <[Cell<'a>; 1]>::try_from(plan.cells) {
            Ok([cell]) => Ok(cell),
            Err(cells) => {
                Err(Error::usage(format!("this command works in one cell, and the options name {}", cells.len())))
            }
        }
    }
}

/// The catalog of the project that the current folder is in.
pub(super) fn catalog_here() -> Result<(Project, Catalog)> {
    let project = Project::find(&files::absolute(".")?)?;
    let catalog = Catalog::load(&project.root)?;
    Ok((project, catalog))
}

/// The cargo workspace that the current folder is in, if there is one that cargo can read.
pub(super) fn workspace_here(session: &Session) -> Result<Option<Workspace>> {
    let manifest = Workspace::find_manifest(&files::absolute(".")?);
    Ok(manifest.and_then(|manifest| Workspace::load(&session.rustc.program("cargo"), &manifest).ok()))
}

/// What a guest sees of the host when a single program runs: the current folder, and the workspace that it is in.
pub(super) fn folders_here(workspace: Option<&Workspace>) -> Result<Vec<Utf8PathBuf>> {
    let mut folders = workspace.map(Workspace::folders).unwrap_or_default();
    folders.extend(workspace.map(|workspace| workspace.target_folder().to_owned()).filter(|folder| folder.is_dir()));
    // These would hide the guest's own.
    let own = ["/bin", "/dev", "/etc", "/lib", "/proc", "/run", "/sys", "/usr/bin", "/usr/lib"];
    folders.extend(
        Some(files::absolute(".")?).filter(|here| !own.iter().any(|folder| Utf8Path::new(folder).starts_with(here))),
    );
    Ok(folders)
}
