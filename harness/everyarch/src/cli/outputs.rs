//! The report files that `test`, `merge` and `report` can write.

use camino::Utf8PathBuf;

use crate::error::{Error, Result};
use crate::results::Results;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct Outputs {
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<Utf8PathBuf>,
}

impl Outputs {
    fn paths(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        [&self.json].into_iter().flatten()
    }

    /// Refuses, before a long run, a path that could not be written after it.
    pub(super) fn check(&self) -> Result<()> {
        for path in self.paths() {
            let nearest = path.ancestors().skip(1).find(|folder| folder.exists());
            if path.is_dir() || nearest.is_some_and(|folder| !folder.is_dir()) {
                return Err(Error::usage(format!("{path} cannot be a report's file")));
            }
        }
        Ok(())
    }

    pub(super) fn write(&self, results: &Results) -> Result<()> {
        self.json.iter().try_for_each(|path| results.write(path))
    }
}
