//! The report files that `test`, `merge` and `report` can write.

use camino::Utf8PathBuf;

use crate::error::{Error, Result};
use crate::report::{html, junit, markdown};
use crate::results::Results;
use crate::util::files;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct Outputs {
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<Utf8PathBuf>,
    /// Write JUnit XML, with a test suite for each cell
    #[arg(long, value_name = "FILE")]
    junit: Option<Utf8PathBuf>,
    /// Write one self-contained web page
    #[arg(long, value_name = "FILE")]
    html: Option<Utf8PathBuf>,
    /// Write Markdown, for a job summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<Utf8PathBuf>,
}

impl Outputs {
    fn paths(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        [&self.json, &self.junit, &self.html, &self.markdown].into_iter().flatten()
    }

    /// Refuses, before a long run, a path that could not be written after it.
    pub(super) fn check(&self) -> Result<()> {
        for path in self.paths() {
            let nearest = path.ancestors().skip(1).find(|folder| folder.exists());
            if path.is_dir() || nearest.is_some_and(|folder| !folder.is_dir()) {
                return Err(Error::usage(format!("{path} cannot be a report's file")));
            }
            if self.paths().filter(|other| *other == path).count() > 1 && !path.starts_with("/dev") {
                return Err(Error::usage(format!("{path} is named for two reports")));
            }
        }
        Ok(())
    }

    /// Writes each report, even if another cannot be written.
    pub(super) fn write(&self, results: &Results) -> Result<()> {
        let written = [
            self.json.as_ref().map(|path| results.write(path)),
            self.junit.as_ref().map(|path| files::write(path, junit::render(results)?)),
            self.html.as_ref().map(|path| files::write(path, html::render(results))),
            self.markdown.as_ref().map(|path| files::write(path, markdown::render(results))),
        ];
        written.into_iter().flatten().collect()
    }
}
