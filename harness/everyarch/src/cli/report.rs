//! `everyarch report`: reports from saved results, the changes between two runs, and support tables.

use camino::{Utf8Path, Utf8PathBuf};

use super::exit::Ending;
use super::outputs::{Outputs, read_results};
use crate::catalog::Config;
use crate::judge::explain::explain;
use crate::model::Selection;
use crate::model::error::{Error, Result};
use crate::model::text::quote_all;
use crate::os::console;
use crate::os::files;
use crate::report::diff::Diff;
use crate::report::table::{Format, Table};
use crate::run::SnapshotFile;
use crate::schema::Status;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The --json file of a run. --table takes any number, and also folders to search for snapshots
    #[arg(value_name = "RESULTS.json", required_unless_present_any = ["diff", "table"])]
    inputs: Vec<Utf8PathBuf>,
    /// Say what changed between two runs
    #[arg(long, num_args = 2, value_names = ["OLD.json", "NEW.json"], action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["inputs", "table", "Outputs"])]
    diff: Option<Vec<Utf8PathBuf>>,
    /// Exit as the run did; with --diff, 1 if something got worse; with --table, 1 if --output is out of date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    table: TableOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Support table")]
struct TableOptions {
    /// Write a table of tests by targets; with no results named, from the project's snapshots
    #[arg(long, conflicts_with = "Outputs")]
    table: bool,
    /// The table's markup [default: rst if --output ends in .rst, else markdown]
    #[arg(long, requires = "table", ignore_case = true)]
    format: Option<Format>,
    /// Write the table to a file, and not to standard output
    #[arg(short, long, value_name = "FILE", requires = "table")]
    output: Option<Utf8PathBuf>,
    /// Take only the binaries whose id holds this, such as a package's name; may be repeated
    #[arg(long, value_name = "TEXT", requires = "table")]
    binary: Vec<String>,
    /// The rows: parts of test names, --exact, --skip NAME
    #[arg(last = true, value_name = "FILTER", requires = "table")]
    filter: Vec<String>,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let status = match (args.diff.as_deref(), &args.inputs[..]) {
        (Some([old, new]), _) => {
            let diff = Diff::new(&read_results(old)?, &read_results(new)?);
            super::print(&diff.render())?;
            if diff.is_for_the_worse() { Status::Failed } else { Status::Green }
        }
        (_, inputs) if args.table.table => args.table.run(inputs, args.check)?,
        (_, [input]) => report(input, &args.outputs)?,
        _ => {
            return Err(Error::usage("a report is of one run")
                .help("`everyarch merge` joins shards, and `--diff OLD.json NEW.json` compares two runs"));
        }
    };
    Ok(if args.check { Ending::Status(status) } else { Ending::GREEN })
}

fn report(input: &Utf8Path, outputs: &Outputs) -> Result<Status> {
    outputs.check()?;
    let mut results = read_results(input)?;
    explain(&mut results);
    let status = results.status();
    outputs.write(results).map(|()| status)
}

impl TableOptions {
    fn run(&self, inputs: &[Utf8PathBuf], check: bool) -> Result<Status> {
        let filter = Selection::from_words(&self.filter)?;
        let takes = |binary: &str, name: &str| {
            filter.takes(name) && (self.binary.is_empty() || self.binary.iter().any(|part| binary.contains(part)))
        };
        let config = Config::find(&files::absolute(".")?)?;
        let beside = config.variants.iter().filter(|(_, variant)| variant.beside).map(|(name, _)| name.clone());
        let mut table = Table::new(&takes, beside.collect());
        for input in if inputs.is_empty() { std::slice::from_ref(&config.root) } else { inputs } {
            if !input.is_dir() {
                table.add_results(&read_results(input)?);
                continue;
            }
            for file in SnapshotFile::find_all(input)? {
                let (target, variant) = file.subject();
                table.add_snapshot(target, variant, file.read()?);
            }
        }
        if table.is_empty() {
            return Err(Error::usage("there is no test to put in a table")
                .help("name the --json file of a run, or write snapshots with `everyarch test TARGET --accept`"));
        }

        let command = self.command(inputs);
        let by_ending = self.output.as_ref().filter(|path| path.extension() == Some("rst")).map(|_| Format::Rst);
        let text = table.render(self.format.or(by_ending).unwrap_or(Format::Markdown), &command, &config.headings);
        match (&self.output, check) {
            (None, false) => super::print(&text)?,
            (None, true) => return Err(Error::usage("with --table, --check needs the --output to check")),
            (Some(path), false) => files::write(path, text)?,
            (Some(path), true) if files::read_text(path).is_ok_and(|old| old.replace("\r\n", "\n") == text) => {}
            (Some(path), true) => {
                console::error(format_args!("{path} is out of date\n help: run `{command}`"));
                return Ok(Status::Failed);
            }
        }
        Ok(Status::Green)
    }

    /// The command that writes this table, spelled the same however its options were ordered.
    fn command(&self, inputs: &[Utf8PathBuf]) -> String {
        let mut words = vec!["everyarch", "report", "--table"];
        words.extend(inputs.iter().map(|path| path.as_str()));
        words.extend(self.binary.iter().flat_map(|part| ["--binary", part]));
        words.extend(
            self.format.iter().flat_map(|format| ["--format", if *format == Format::Rst { "rst" } else { "markdown" }]),
        );
        words.extend(self.output.iter().flat_map(|path| ["--output", path.as_str()]));
        words.extend((!self.filter.is_empty()).then_some("--"));
        quote_all(words.into_iter().chain(self.filter.iter().map(String::as_str)))
    }
}
