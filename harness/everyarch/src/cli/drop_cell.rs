//! `everyarch drop-cell`: takes cells out of the snapshots, and keeps the rest.

use std::collections::BTreeSet;

use super::exit::Ending;
use super::options::catalog_here;
use crate::model::error::{Error, Result};
use crate::model::text::suggest;
use crate::os::console;
use crate::run::SnapshotFile;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A name, an alias or a Rust triple
    target: String,
    /// Labels as the snapshots have them, such as user/vlen128
    #[arg(required = true, value_name = "CELL")]
    cells: Vec<String>,
    /// Change this variant's snapshots
    #[arg(long, value_name = "NAME")]
    against: Option<String>,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let (config, catalog) = catalog_here()?;
    // The target's own file may be gone, as the cell's cpu may.
    let target = catalog.target(&args.target).map_or_else(|_| args.target.to_lowercase(), |target| target.name.clone());
    let name =
        args.against.as_ref().map_or_else(|| target.clone(), |variant| format!("{target}.{}", variant.to_lowercase()));
    let mut files = SnapshotFile::find_all(&config.root)?;
    files.retain(|file| file.path().file_stem() == Some(&name));
    files.sort_by(|a, b| {
        a.path().parent().and_then(|folder| folder.parent()).cmp(&b.path().parent().and_then(|folder| folder.parent()))
    });
    let _locks = files.iter().map(SnapshotFile::lock).collect::<Result<Vec<_>>>()?;
    let snapshots = files.iter().map(SnapshotFile::read).collect::<Result<Vec<_>>>()?;

    let known: BTreeSet<_> = snapshots.iter().flat_map(|snapshot| snapshot.cells.keys().map(String::as_str)).collect();
    if let Some(unknown) = args.cells.iter().find(|cell| !known.contains(cell.as_str())) {
        let help = match Vec::from_iter(known.iter().copied()).join(", ") {
            all if all.is_empty() => format!("there is no {name}.snap under {}", config.root),
            all => format!("{}they have {all}", suggest(unknown, known)),
        };
        return Err(Error::usage(format!("no snapshot of {name} has the cell `{unknown}`")).help(help));
    }
    for (file, mut snapshot) in files.iter().zip(snapshots) {
        let dropped: Vec<_> =
            args.cells.iter().filter(|cell| snapshot.cells.remove(*cell).is_some()).map(String::as_str).collect();
        if !dropped.is_empty() {
            file.write(&snapshot)?;
            console::status("Dropped", format_args!("{} from {}", dropped.join(", "), file.path()));
        }
    }
    Ok(Ending::GREEN)
}
