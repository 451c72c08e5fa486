//! `everyarch fetch`: fills the cache, and shows that each cell starts.

use super::exit::Ending;
use super::options::CellOptions;
use crate::catalog::Cell;
use crate::error::Result;
use crate::machine::{self, Probe};
use crate::results::Verdict;
use crate::run::{Session, by_target};
use crate::util::{console, files, interrupt};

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
    let plan = args.cells.plan(&session, &args.targets)?;
    let mut verdict = Verdict::Green;
    for cells in by_target(&plan.cells) {
        let name = &cells[0].target.name;
        match fetch(&session, cells) {
            Ok(()) => console::status("Ready", name),
            Err(error) => {
                interrupt::check()?;
                console::error(crate::report::printable(&format!("{name}: {error}")));
                verdict = verdict.max(error.kind.into());
            }
        }
    }
    Ok(Ending::Verdict(verdict))
}

fn fetch(session: &Session, cells: &[Cell<'_>]) -> Result<()> {
    let kit = session.prepare(cells)?;
    let probe =
        |cell: &Cell<'_>| Probe::of(&session.store, cell, &*machine::open(&session.store, cell, &kit, &session.guest)?);
    let named = |cell: &Cell<'_>| {
        probe(cell).map_err(|e| crate::error::Error { message: format!("{}: {}", cell.label(), e.message), ..e })
    };
    cells.iter().try_for_each(|cell| named(cell).map(drop))
}
