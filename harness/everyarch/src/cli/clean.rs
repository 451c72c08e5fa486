//! `everyarch clean`: empties the cache.

use super::exit::Ending;
use super::options::catalog_here;
use crate::catalog::is_all;
use crate::model::error::Result;
use crate::os::console;
use crate::store::Store;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Remove only what belongs to these targets
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let mut names = Vec::new();
    if !args.targets.is_empty() && !args.targets.iter().any(|name| is_all(name)) {
        names.extend(catalog_here()?.1.select(&args.targets)?.iter().map(|target| target.name.clone()));
    }
    let store = Store::open(true)?;
    let bytes = store.clean(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
    console::status("Removed", format_args!("{} from {}", indicatif::HumanBytes(bytes), store.root()));
    Ok(Ending::GREEN)
}
