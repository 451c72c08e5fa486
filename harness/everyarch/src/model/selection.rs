//! Which tests a request takes: the words after `--`, which mean what they do for `cargo test`.

use std::num::NonZeroUsize;

use clap::Parser;
use serde::Serialize;

use super::error::{Error, Result};
use super::{Listing, TestId};

#[derive(Clone, Debug, Default, Parser, Serialize)]
#[command(name = "--", no_binary_name = true, disable_help_flag = true)]
pub(crate) struct Selection {
    patterns: Vec<String>,
    #[arg(long)]
    exact: bool,
    #[arg(long)]
    skip: Vec<String>,
    #[arg(long)]
    ignored: bool,
    #[arg(long, conflicts_with = "ignored")]
    include_ignored: bool,
    #[arg(long)]
    pub(crate) test_threads: Option<NonZeroUsize>,
    /// A failure's output is always shown, so these change nothing.
    #[arg(long, aliases = ["no-capture", "show-output"])]
    #[serde(skip)]
    nocapture: bool,
}

/// What becomes of the tests that are marked as ignored or disabled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ignored {
    Skipped,
    Included,
    /// They run, and no others do.
    Only,
}

impl Ignored {
    /// The option that says so, to us and to libtest.
    pub(crate) fn flag(self) -> Option<&'static str> {
        match self {
            Ignored::Skipped => None,
            Ignored::Included => Some("--include-ignored"),
            Ignored::Only => Some("--ignored"),
        }
    }
}

impl Selection {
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

    /// The selection of one test of a run that `self` selected.
    pub(crate) fn only(&self, test: &str) -> Self {
        Selection { patterns: vec![test.to_owned()], exact: true, skip: Vec::new(), ..self.clone() }
    }

    fn matches(&self, pattern: &str, test: &str) -> bool {
        if self.exact { test == pattern } else { test.contains(pattern) }
    }

    pub(crate) fn takes(&self, test: &str) -> bool {
        let matches = |pattern: &String| self.matches(pattern, test);
        (self.patterns.is_empty() || self.patterns.iter().any(matches)) && !self.skip.iter().any(matches)
    }

    /// Sorts the tests that a binary lists into those that are taken and the rest.
    pub(crate) fn divide(&self, tests: &[TestId]) -> Listing {
        let (chosen, passed_over) = tests.iter().cloned().partition(|test| self.takes(test.name()));
        Listing { chosen, passed_over, partial: self.ignored, ..Listing::default() }
    }

    /// The names that were asked for and that none of `tests` has.
    pub(crate) fn unmatched<'a>(&self, tests: impl Iterator<Item = &'a TestId> + Clone) -> Vec<&str> {
        let patterns = self.patterns.iter().map(String::as_str);
        patterns.filter(|pattern| !tests.clone().any(|test| self.matches(pattern, test.name()))).collect()
    }

    pub(crate) fn ignored(&self) -> Ignored {
        match (self.ignored, self.include_ignored) {
            (true, _) => Ignored::Only,
            (_, true) => Ignored::Included,
            _ => Ignored::Skipped,
        }
    }

    /// Whether it may leave tests out.
    pub(crate) fn is_narrow(&self) -> bool {
        !self.patterns.is_empty() || !self.skip.is_empty() || self.ignored
    }

    /// The words that choose tests, as libtest takes them.
    pub(crate) fn choosing_words(&self) -> Vec<String> {
        let mut words = Vec::from_iter(self.ignored().flag().map(String::from));
        words.extend(self.skip.iter().flat_map(|name| ["--skip".to_owned(), name.clone()]));
        words.extend(self.exact.then(|| "--exact".to_owned()));
        words.extend(self.patterns.iter().any(|name| name.starts_with('-')).then(|| "--".to_owned()));
        words.extend(self.patterns.iter().cloned());
        words
    }

    /// The words that give this selection again.
    pub(crate) fn words(&self) -> Vec<String> {
        let threads = self.test_threads.map(|threads| format!("--test-threads={threads}"));
        threads.into_iter().chain(self.choosing_words()).collect()
    }
}
