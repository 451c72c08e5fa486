//! The words after `--`, which choose tests as they do for `cargo test`.

use std::num::NonZeroUsize;

use clap::Parser;

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default, Parser)]
#[command(name = "--", no_binary_name = true, disable_help_flag = true)]
pub(crate) struct Filter {
    patterns: Vec<String>,
    #[arg(long)]
    exact: bool,
    #[arg(long)]
    skip: Vec<String>,
    #[arg(long)]
    pub(super) ignored: bool,
    #[arg(long, conflicts_with = "ignored")]
    pub(super) include_ignored: bool,
    #[arg(long)]
    pub(crate) test_threads: Option<NonZeroUsize>,
    /// A failure's output is always shown, so these change nothing.
    #[arg(long, aliases = ["no-capture", "show-output"])]
    nocapture: bool,
}

impl Filter {
    pub(crate) fn from_words(words: &[String]) -> Result<Self> {
        Self::try_parse_from(words).map_err(|error| {
            let cause = error.to_string();
            Error::usage(format!(
                "after `--`: {}",
                cause.lines().next().unwrap_or_default().trim_start_matches("error: ")
            ))
            .help("there go parts of names, --exact, --skip NAME, --ignored, --include-ignored and --test-threads N")
        })
    }

    /// The filter for one test of a run that `self` filtered.
    pub(crate) fn only(&self, test: &str) -> Self {
        Filter { patterns: vec![test.to_owned()], exact: true, skip: Vec::new(), ..self.clone() }
    }

    pub(crate) fn takes(&self, test: &str) -> bool {
        let matches = |pattern: &String| if self.exact { test == pattern } else { test.contains(pattern) };
        (self.patterns.is_empty() || self.patterns.iter().any(matches)) && !self.skip.iter().any(matches)
    }

    pub(crate) fn only_ignored(&self) -> bool {
        self.ignored
    }

    /// Whether it may leave tests out.
    pub(crate) fn is_narrow(&self) -> bool {
        !self.patterns.is_empty() || !self.skip.is_empty() || self.ignored
    }

    /// The option that has libtest run ignored tests.
    pub(crate) fn ignored_flag(&self) -> Option<&'static str> {
        self.ignored.then_some("--ignored").or(self.include_ignored.then_some("--include-ignored"))
    }
}
