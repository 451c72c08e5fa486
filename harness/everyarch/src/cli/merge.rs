//! `everyarch merge`: joins the results of shards.

use camino::Utf8PathBuf;

use super::exit::Ending;
use super::outputs::{Outputs, read_results};
use crate::judge::merge;
use crate::model::error::Result;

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
    let parts = args.shards.iter().map(|path| Ok((path.to_string(), read_results(path)?)));
    let results = merge(parts.collect::<Result<_>>()?)?;
    let status = results.status();
    args.outputs.write(results).map(|()| Ending::Status(status))
}
