//! What every command that touches a cell starts from: the project, the catalog, the store and the toolchain.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use crate::build::Environment;
use crate::catalog::{Catalog, Cell, Mode, Project, Target, Variant};
use crate::error::{Error, Result, both};
use crate::machine::{self, GuestOptions};
use crate::store::{Kit, Libraries, Rustc, Store};
use crate::util::{files, join};

pub(crate) struct Session {
    pub(crate) project: Project,
    pub(crate) catalog: Catalog,
    pub(crate) store: Store,
    pub(crate) rustc: Rustc,
    pub(crate) variant: Option<(String, Variant)>,
    pub(crate) libraries: Libraries,
    pub(crate) guest: GuestOptions,
    /// See [`Environment::apart`].
    pub(crate) apart: Option<String>,
    variables: BTreeMap<String, String>,
}

impl Session {
    /// Opens the project at or above `folder`, with the variant named `against` and a library `prefix`.
    pub(crate) fn open(
        folder: &Utf8Path,
        against: Option<&str>,
        prefix: Option<&Utf8Path>,
        offline: bool,
    ) -> Result<Self> {
        let project = Project::find(folder)?;
        let catalog = Catalog::load(&project.root)?;
        let variant =
            against.map(|name| project.variant(name)).transpose()?.map(|(name, variant)| (name, variant.clone()));
        let own = variant.as_ref().map(|(_, variant)| variant.clone()).unwrap_or_default();
        let prefix = prefix.or(own.prefix.as_deref()).map(files::absolute).transpose()?;
        // A build of the user's takes the place of Debian's.
        let from_debian = project.debian_packages.iter().chain(own.debian_packages.iter().filter(|_| prefix.is_none()));
        let store = Store::open(offline)?;
        let variables: BTreeMap<_, _> = project.env.clone().into_iter().chain(own.env.clone()).collect();
        Ok(Session {
            rustc: Rustc::locate(folder)?,
            libraries: Libraries { debian_packages: from_debian.map(|name| name.to_lowercase()).collect(), prefix },
            guest: GuestOptions {
                shares: project.share.clone(),
                root: project.guest_root,
                variables: variables.keys().cloned().collect(),
            },
            variables,
            apart: None,
            project,
            catalog,
            store,
            variant,
        })
    }

    pub(crate) fn variant_name(&self) -> Option<&str> {
        self.variant.as_ref().map(|(name, _)| name.as_str())
    }

    /// Fetches all that `cells` need, which are of one target and either all native or all emulated.
    pub(crate) fn prepare(&self, cells: &[Cell<'_>]) -> Result<Kit> {
        let kit = || self.kit(cells[0].target, cells[0].mode);
        // A cpu that does not exist should be refused before minutes of building.
        for cell in cells.iter().filter(|cell| !cell.cpu.pinned) {
            machine::fetch(&self.store, cell)?;
        }
        // A machine that cannot be fetched spoils only its own cells, which will say so.
        let machines = || cells.iter().map(|cell| machine::fetch(&self.store, cell)).fold(Ok(()), Result::and);
        match join(machines, kit) {
            (_, Ok(kit)) => Ok(kit),
            (machines, kit) => both((kit, machines)).map(|(kit, ())| kit),
        }
    }

    pub(crate) fn kit(&self, target: &Target, mode: Mode) -> Result<Kit> {
        self.store.kit(target, &self.rustc, &self.libraries, mode == Mode::Native)
    }

    pub(crate) fn environment<'a>(&'a self, target: &'a Target, kit: &'a Kit) -> Environment<'a> {
        Environment {
            store: &self.store,
            target,
            rustc: &self.rustc,
            kit,
            variant: self.variant_name(),
            apart: self.apart.as_deref(),
            own: &self.variables,
        }
    }

    /// The guest's options, with `folders` shared too.
    pub(crate) fn guest_with(&self, folders: &[Utf8PathBuf]) -> GuestOptions {
        GuestOptions { shares: [&self.guest.shares[..], folders].concat(), ..self.guest.clone() }
    }

    /// Opens a cell for host commands that start programs in it. `work` gets a function that sets a command up so.
    pub(crate) fn with_cell<T>(
        &self,
        cell: &Cell<'_>,
        kit: &Kit,
        folders: &[Utf8PathBuf],
        work: impl FnOnce(&dyn Fn(&mut std::process::Command), machine::Probe) -> Result<T>,
    ) -> Result<T> {
        use machine::attach::{Ticket, serve};
        if cell.mode == Mode::Ssh {
            return Err(Error::usage("a board serves `test` and `run`, but not `exec` or `--nextest`"));
        }
        if cell.mode == Mode::System {
            let system = machine::System::open(&self.store, cell, kit, &self.guest_with(folders))?;
            let probe = machine::Probe::of(&self.store, cell, &system)?;
            return serve(cell, &system, |ticket| work(&|command| ticket.give_to(command), probe))?;
        }
        let local = machine::Local::open(&self.store, cell, kit)?;
        let ticket = Ticket::local(cell, &local);
        let attach = |command: &mut std::process::Command| {
            ticket.give_to(command);
            local.enter(command);
        };
        work(&attach, machine::Probe::of(&self.store, cell, &local)?)
    }
}
