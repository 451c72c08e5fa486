//! The reports that `test`, `merge` and `report` write, and the result files that they read.

use camino::{Utf8Path, Utf8PathBuf};

use super::messages;
use crate::model::error::{Error, Result};
use crate::model::text::without_colours;
use crate::os::{console, files};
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
    /// What goes to standard output: the report for people, or lines of JSON
    #[arg(long, value_name = "FORMAT", default_value = "human", ignore_case = true)]
    pub(super) message_format: MessageFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum MessageFormat {
    #[default]
    Human,
    Json,
}

/// Reading a result file takes about five times its size in memory.
const MOST_MIB: u64 = 32;
const MOST_MIB_VARIABLE: &str = "EVERYARCH_MAX_RESULTS_MIB";

impl Outputs {
    pub(super) fn paths(&self) -> impl Iterator<Item = &Utf8PathBuf> {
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
    pub(super) fn write(&self, results: Results) -> Result<()> {
        let tests = results
            .cells
            .iter()
            .filter(|_| self.message_format == MessageFormat::Json)
            .map(|cell| messages::tests_with_label(cell, &cell.name.label));
        super::print(&tests.collect::<String>()).and(self.write_after_tests(results))
    }

    /// The same, for a run that has printed the lines of JSON for its tests as they came.
    pub(super) fn write_after_tests(&self, mut results: Results) -> Result<()> {
        let for_people =
            (self.message_format == MessageFormat::Human).then(|| terminal::render(&results, console::is_quiet()));
        for cell in &mut results.cells {
            let outputs = cell.tests.iter_mut().filter_map(|test| test.output.as_mut());
            for output in outputs.chain(cell.problems.iter_mut().map(|problem| &mut problem.output)) {
                *output = without_colours(output).into_owned();
            }
        }
        let results = &results;
        let written = [
            Some(super::print(&for_people.unwrap_or_else(|| messages::end_of(results)))),
            self.json.as_ref().map(|path| files::write(path, results.to_json())),
            self.junit.as_ref().map(|path| files::write(path, junit::render(results)?)),
            self.html.as_ref().map(|path| files::write(path, html::render(results))),
            self.markdown.as_ref().map(|path| files::write(path, markdown::render(results))),
        ];
        written.into_iter().flatten().collect()
    }
}

pub(super) fn read_results(path: &Utf8Path) -> Result<Results> {
    let most = std::env::var(MOST_MIB_VARIABLE).ok().and_then(|mib| mib.trim().parse().ok()).unwrap_or(MOST_MIB);
    if files::stamp(path).is_some_and(|found| found.size.div_ceil(1 << 20) > most) {
        return Err(Error::usage(format!("{path} is larger than {most} MiB"))
            .help(format!("{MOST_MIB_VARIABLE} raises the limit; reading takes about five times the size in memory")));
    }
    Results::parse(&files::read_text(path)?).map_err(|cause| Error::usage(format!("{path} {cause}")))
}
