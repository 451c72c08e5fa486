//! `everyarch source`: a project's source as Debian has it, to test or to port.

use camino::Utf8PathBuf;

use super::exit::Ending;
use crate::model::error::{Error, Result};
use crate::os::{console, files};
use crate::store::Store;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The name of a source package in Debian 13
    package: String,
    /// The folder to make [default: the package's name]
    #[arg(value_name = "DIR")]
    folder: Option<Utf8PathBuf>,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let folder = files::absolute(args.folder.as_deref().unwrap_or(args.package.as_ref()))?;
    if folder.symlink_metadata().is_ok() {
        return Err(Error::usage(format!("{folder} exists")).help("name a folder that does not"));
    }
    let version = Store::open(false)?.unpack_source(&args.package.to_lowercase(), &folder)?;
    console::status("Unpacked", format_args!("{} {version} in {folder}", args.package));
    Ok(Ending::GREEN)
}
