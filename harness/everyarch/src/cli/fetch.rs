//! `everyarch fetch`: fills the cache, and shows that each cell starts.

use super::exit::Ending;
use super::options::CellOptions;
use crate::catalog::Cell;
use crate::model::error::Result;
use crate::os::console;
use crate::os::files;
use crate::os::interrupt;
use crate::run::{Session, by_target};
use crate::schema::Status;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Names, aliases, Rust triples, or all
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    #[command(flatten)]
    cells: CellOptions,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let session = args.cells.session(&files::absolute(".")?)?;
    let expansion = args.cells.expand(&session, &args.targets)?;
    super::options::mention(&expansion.omitted);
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
    Ok(Ending::Status(status))
}

fn fetch(session: &Session, cells: &[Cell<'_>]) -> Result<()> {
    let kit = session.prepare(cells)?;
    for cell in cells {
        session.open_proved(cell, &kit, &session.options).map_err(|error| error.about(cell.id().label))?;
    }
    Ok(())
}
