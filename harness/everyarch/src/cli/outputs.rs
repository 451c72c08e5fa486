//! The reports that `test`, `merge` and `report` write, and the result files that they read.

use camino::{Utf8Path, Utf8PathBuf};

use crate::model::error::{Error, Result};
use crate::os::files;
use crate::report::{html, junit, markdown, terminal};
use crate::schema::Results;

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

    /// Prints the report and writes each file, even if another cannot be written.
    pub(super) fn write(&self, results: &Results) -> Result<()> {
        let written = [
            Some(super::print(&terminal::render(results))),
            self.json.as_ref().map(|path| files::write(path, results.to_json())),
            self.junit.as_ref().map(|path| files::write(path, junit::render(results)?)),
            self.html.as_ref().map(|path| files::write(path, html::render(results))),
            self.markdown.as_ref().map(|path| files::write(path, markdown::render(results))),
        ];
        written.into_iter().flatten().collect()
    }
}

pub(super) fn read_results(path: &Utf8Path) -> Result<Results> {
    Results::parse(&files::read_text(path)?).map_err(|cause| Error::usage(format!("{path} {cause}")))
}
