//! `everyarch matrix`: the cells that a request means, for people and for CI.

use serde_json::json;

use super::exit::Ending;
use super::options::CellOptions;
use crate::error::Result;
use crate::run::by_target;
use crate::util::files;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Names, aliases, Rust triples, or all [default: the project's targets, or all]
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
    let unnamed = args.targets.is_empty() && session.project.targets.is_empty();
    let plan = args.cells.plan(&session, if unnamed { &all } else { &args.targets })?;
    if args.github {
        // With as many shards as targets, each shard is one target.
        let count = by_target(&plan.cells).count();
        let job = |(index, cells): (usize, &[crate::catalog::Cell<'_>])| json!({ "target": cells[0].target.name, "shard": format!("{index}/{count}") });
        super::print(&format!(
            "{}\n",
            json!({ "include": (1..).zip(by_target(&plan.cells)).map(job).collect::<Vec<_>>() })
        ));
    } else {
        plan.cells.iter().for_each(|cell| super::print(&format!("{cell}\n")));
    }
    Ok(Ending::GREEN)
}
