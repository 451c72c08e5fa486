//! `everyarch fetch`: fills the cache, and shows that each cell starts. It also writes and reads bundles.

use camino::{Utf8Path, Utf8PathBuf};

use super::exit::Ending;
use super::options::CellOptions;
use crate::catalog::Cell;
use crate::model::error::{Error, Result};
use crate::os::console;
use crate::os::files;
use crate::os::interrupt;
use crate::run::{Session, by_target};
use crate::schema::Status;
use crate::store::Store;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Names, aliases, Rust triples, groups, or all [default: the project's targets, or common]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Write all that the cells need into one bundle, for a host with no network or no apt
    #[arg(long, value_name = "FILE")]
    export: Option<Utf8PathBuf>,
    /// Take the tools of a bundle, and keep to them from now on
    #[arg(long, value_name = "FILE", conflicts_with = "export")]
    import: Option<Utf8PathBuf>,
    #[command(flatten)]
    cells: CellOptions,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    if let Some(bundle) = &args.import {
        let cells = Store::open(true)?.import(bundle)?;
        console::status("Imported", crate::report::printable(&cells.join(", ")));
        if args.targets.is_empty() {
            return Ok(Ending::GREEN);
        }
    }
    let mut session = args.cells.session(&files::absolute(".")?)?;
    let bundle = args.export.as_deref().map(writable).transpose()?;
    if bundle.is_some() {
        session.store.begin_export();
    }
    let expansion = args.cells.expand(&session, &args.targets)?;
    super::options::mention(&expansion.omitted);
    session.forecast(&expansion.cells);
    let mut status = Status::Green;
    for cells in by_target(&expansion.cells) {
        let name = &cells[0].target.name;
        match fetch(&session, cells) {
            Ok(()) => console::status("Ready", name),
            Err(error) => {
                interrupt::check()?;
                console::error(crate::report::printable(&format!("{name}: {error}")));
                status = status.max(error.fault.into());
            }
        }
    }
    match bundle {
        Some(path) if status == Status::Green => {
            let bytes =
                session.store.export(&path, expansion.cells.iter().map(|cell| cell.id().to_string()).collect())?;
            console::status("Wrote", format_args!("{path} ({})", indicatif::HumanBytes(bytes)));
        }
        Some(path) => console::error(format_args!("{path} is not written, since it would lack something")),
        None => {}
    }
    Ok(Ending::Status(status))
}

/// Refuses a path that cannot be a file, before minutes of fetching.
fn writable(path: &Utf8Path) -> Result<Utf8PathBuf> {
    let whole = files::absolute(path)?;
    if whole.is_dir() || !whole.with_file_name("").is_dir() {
        return Err(Error::usage(format!("{path} must name a file in a folder that exists")));
    }
    Ok(whole)
}

fn fetch(session: &Session, cells: &[Cell<'_>]) -> Result<()> {
    let (target, kit) = (cells[0].target, session.prepare(cells)?);
    if let Some(error) = kit.lacks_rust.as_ref().filter(|_| target.has_rust && session.rustc.is_installed()) {
        return Err(error.clone());
    }
    if session.store.is_exporting() {
        // Elsewhere these are fetched when they are first needed.
        if kit.takes_cxx_from_zig {
            session.store.zig_folder()?;
        }
        if cells.iter().any(|cell| cell.check.is_some()) {
            session.store.plugin(&session.rustc)?;
        }
    }
    for cell in cells {
        session.open_proved(cell, &kit, &session.options).map_err(|error| error.about(cell.id().label))?;
    }
    Ok(())
}
