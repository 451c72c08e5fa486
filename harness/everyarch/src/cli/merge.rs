//! `everyarch merge`: joins the results of shards.

use camino::Utf8PathBuf;

use super::exit::Ending;
use super::outputs::Outputs;
use crate::error::Result;
use crate::report::terminal;
use crate::results::{Results, merge};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The --json file of every shard
    #[arg(required = true, value_name = "SHARD.json")]
    shards: Vec<Utf8PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    args.outputs.check()?;
    let parts = args.shards.iter().map(|path| Ok((path.to_string(), Results::read(path)?)));
    let mut results = merge(parts.collect::<Result<_>>()?)?;
    results.explain();
    super::print(&terminal::render(&results));
    args.outputs.write(&results)?;
    Ok(Ending::Verdict(results.verdict()))
}
