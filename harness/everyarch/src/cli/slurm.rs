//! `--slurm`: which words are sbatch's.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::CommandFactory;

use crate::model::Plan;
use crate::model::error::{Error, Result};
use crate::model::text::quote_all;

/// Options of sbatch's that would take the place of ours.
const OURS: [&str; 8] = ["--array", "-a", "--wrap", "--wait", "-W", "--requeue", "--test-only", "--quiet"];

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Slurm")]
pub(super) struct SlurmOptions {
    /// Run the shards as a Slurm job array; the words up to the next long option of everyarch's go to sbatch
    #[arg(long, value_name = "SBATCH OPTIONS", conflicts_with_all = ["shard", "gdb", "explain"])]
    slurm: Option<String>,
    /// How many shards to submit [default: one for each target]
    #[arg(long, value_name = "N", requires = "slurm")]
    shards: Option<NonZeroUsize>,
    /// Marks a task of an array, with the name that the user knows this program by
    #[arg(long, hide = true)]
    pub(super) task_of: Option<String>,
}

/// Makes one word of `--slurm` and sbatch's options after it, which clap could not tell from its own.
pub(super) fn gather_options(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let Some(at) = arguments.iter().take_while(|word| *word != "--").position(|word| word == "--slurm") else {
        return arguments;
    };
    let cli = super::Cli::command();
    let Some(test) =
        cli.find_subcommand("test").filter(|_| arguments.iter().skip(1).take(2).any(|word| word == "test"))
    else {
        return arguments;
    };
    let is_ours = |word: &str| {
        let name = word.strip_prefix("--").and_then(|option| option.split('=').next());
        name.is_some_and(|name| {
            ["", "help", "verbose"].contains(&name) || test.get_arguments().any(|a| a.get_long() == Some(name))
        })
    };
    let after = arguments[at + 1..].iter().map(|word| word.to_str());
    let mut theirs: Vec<_> = after.map_while(|word| word.filter(|word| !is_ours(word))).collect();
    // What follows at once and is no option is a target.
    if theirs.first().is_some_and(|word| !word.starts_with('-')) {
        theirs.clear();
    }
    let joined = match theirs[..] {
        [quoted] if quoted.split_once(' ').is_some_and(|(first, _)| !first.contains('=')) || quoted.contains(" -") => {
            quoted.to_owned()
        }
        _ => quote_all(&theirs),
    };
    arguments.splice(at..=at + theirs.len(), [format!("--slurm={joined}").into()]);
    arguments
}

impl SlurmOptions {
    pub(super) fn is_asked_for(&self) -> bool {
        self.slurm.is_some()
    }

    /// The number of shards and sbatch's options, if the command line asks for a job array.
    pub(super) fn array(&self, plan: &Plan) -> Result<Option<(usize, Vec<String>)>> {
        let Some(options) = &self.slurm else { return Ok(None) };
        let sbatch = shlex::split(options).ok_or_else(|| Error::usage("a quote in sbatch's options is not closed"))?;
        let name =
            |word: &str| if word.starts_with("--") { word.split('=').next() } else { word.get(..2) }.map(String::from);
        if let Some(word) = sbatch.iter().filter_map(|word| name(word)).find(|name| OURS.contains(&&**name)) {
            return Err(Error::usage(format!("sbatch's `{word}` cannot be used with --slurm"))
                .help("--shards N sets the size of the array"));
        }
        let targets = plan.by_target().count();
        let count = self.shards.map_or(targets, usize::from).min(plan.cells.len());
        if plan.accept && count > targets {
            return Err(Error::usage("with --accept, two shards of one target would write one snapshot, and a lock may not reach from node to node")
                .help(format!("use at most {targets} shards")));
        }
        Ok(Some((count, sbatch)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gathered(line: &str) -> Vec<OsString> {
        let words = shlex::split(&format!("everyarch test {line}")).unwrap().into_iter().map(Into::into).collect();
        gather_options(words)
    }

    #[test]
    fn sbatch_gets_the_words_up_to_our_next_option() {
        assert_eq!(gathered("all --slurm")[2..], ["all", "--slurm="]);
        assert_eq!(gathered("--slurm all")[2..], ["--slurm=", "all"]);
        assert_eq!(gathered("--slurm -p gpu --time=5 --json x")[2..], ["--slurm=-p gpu --time=5", "--json", "x"]);
        assert_eq!(gathered("--slurm '-p gpu --time=5' -- a")[2..], ["--slurm=-p gpu --time=5", "--", "a"]);
        assert_eq!(gathered("--slurm '--comment=a b'")[2..], ["--slurm='--comment=a b'"]);
        assert_eq!(gathered("all -- --slurm -p")[2..], ["all", "--", "--slurm", "-p"]);
    }

    #[test]
    fn any_value_reaches_sbatch_unchanged() {
        let mut rng = fastrand::Rng::with_seed(6);
        for value in (0..300).map(|_| format!("x{}", crate::model::text::awkward_text(&mut rng))) {
            let words = ["everyarch", "test", "--slurm", "--comment", &value].map(OsString::from).to_vec();
            let word = gather_options(words).remove(2).into_string().unwrap();
            assert_eq!(shlex::split(&word["--slurm=".len()..]).unwrap(), ["--comment", &value]);
        }
    }
}
