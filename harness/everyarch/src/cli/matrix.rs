//! `everyarch matrix`: the cells that a request means, for people and for CI.

use serde_json::json;

use super::exit::Ending;
use super::options::CellOptions;
use crate::catalog::Cell;
use crate::model::error::Result;
use crate::os::files;
use crate::run::by_target;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Names, aliases, Rust triples, groups, or all [default: the project's targets, or all]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Print a GitHub Actions matrix with one job for each target
    #[arg(long)]
    github: bool,
    #[command(flatten)]
    cells: CellOptions,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let session = args.cells.session(&files::absolute(".")?)?;
    let all = ["all".to_owned()];
    let unnamed = args.targets.is_empty() && session.config.targets.is_empty();
    let cells = args.cells.expand(&session, if unnamed { &all } else { &args.targets })?.cells;
    if args.github {
        // With as many shards as targets, each shard is one target.
        let count = by_target(&cells).count();
        let job = |(index, cells): (usize, &[Cell<'_>])| json!({ "target": cells[0].target.name, "shard": format!("{index}/{count}") });
        super::print(&format!(
            "{}\n",
            json!({ "include": (1..).zip(by_target(&cells)).map(job).collect::<Vec<_>>() })
        ))?;
    } else {
        super::print(&cells.iter().map(|cell| format!("{}\n", cell.id())).collect::<String>())?;
    }
    Ok(Ending::GREEN)
}
