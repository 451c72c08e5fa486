//! Which tests a request takes: the words after `--`, which mean what they do for `cargo test`.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroUsize;

use clap::Parser;
use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use super::{BinaryId, Listing, TestId};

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
    /// Whether what tests print is shown as it comes.
    #[arg(long, alias = "no-capture")]
    #[serde(skip)]
    pub(crate) nocapture: bool,
    /// The same, but libtest may keep it apart and print it at its end.
    #[arg(long)]
    #[serde(skip)]
    pub(crate) show_output: bool,
    #[arg(skip)]
    narrowing: Option<Narrowing>,
    /// Whether each test gets a process of its own.
    #[arg(skip)]
    pub(crate) isolate: bool,
}

/// Some binaries by their names, each with the names of some of its tests, or none for all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Narrowing(pub(crate) BTreeMap<String, Option<Vec<String>>>);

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
        let mut selection = Self::try_parse_from(words).map_err(|error| {
            let cause = error.to_string();
            Error::usage(format!(
                "after `--`: {}",
                cause.lines().next().unwrap_or_default().trim_start_matches("error: ")
            ))
            .help("there go parts of names, --exact, --skip NAME, --ignored, --include-ignored, --nocapture and --test-threads N")
        })?;
        // Whole names are looked up, since there may be thousands.
        selection.patterns.sort();
        selection.skip.sort();
        Ok(selection)
    }

    /// The selection of one test of a run that `self` selected.
    pub(crate) fn only(&self, test: &str) -> Self {
        let quiet = Selection { nocapture: false, show_output: false, narrowing: None, ..self.clone() };
        Selection { patterns: vec![test.to_owned()], exact: true, skip: Vec::new(), ..quiet }
    }

    /// The same, with a process for each test.
    pub(crate) fn alone(self) -> Self {
        Selection { isolate: true, ..self }
    }

    /// Those of its tests that are in `narrowing` too.
    pub(crate) fn narrowed(&self, narrowing: Narrowing) -> Self {
        Selection { narrowing: Some(narrowing), ..self.clone() }
    }

    /// Takes all of `binary` into its narrowing.
    pub(crate) fn widen(&mut self, binary: &BinaryId) {
        if let Some(Narrowing(narrowing)) = &mut self.narrowing {
            narrowing.insert(binary.to_string(), None);
        }
    }

    pub(crate) fn is_narrowed(&self) -> bool {
        self.narrowing.is_some()
    }

    /// The selection among the tests of `binary`, unless it leaves that out.
    pub(crate) fn in_binary(&self, binary: &BinaryId) -> Option<Self> {
        self.in_binaries([binary])
    }

    /// One selection for all of `binaries`, unless it leaves them all out.
    pub(crate) fn in_binaries<'b>(&self, binaries: impl IntoIterator<Item = &'b BinaryId>) -> Option<Self> {
        let Some(Narrowing(narrowing)) = &self.narrowing else { return Some(self.clone()) };
        let whole = Selection { narrowing: None, ..self.clone() };
        let lists = binaries.into_iter().filter_map(|binary| narrowing.get(&binary.to_string()));
        let Some(lists) = lists.map(Option::as_ref).collect::<Option<Vec<_>>>() else { return Some(whole) };
        let mut patterns: Vec<_> = lists.into_iter().flatten().filter(|name| self.takes(name)).cloned().collect();
        patterns.sort();
        (!patterns.is_empty()).then_some(Selection { patterns, exact: true, skip: Vec::new(), ..whole })
    }

    /// Whether what tests print is to be shown even if they pass.
    pub(crate) fn shows_output(&self) -> bool {
        self.nocapture || self.show_output
    }

    pub(crate) fn has_names(&self) -> bool {
        !self.patterns.is_empty()
    }

    fn any_matches(&self, patterns: &[String], test: &str) -> bool {
        match self.exact {
            true => patterns.binary_search_by(|pattern| pattern.as_str().cmp(test)).is_ok(),
            false => patterns.iter().any(|pattern| test.contains(pattern)),
        }
    }

    pub(crate) fn takes(&self, test: &str) -> bool {
        (self.patterns.is_empty() || self.any_matches(&self.patterns, test)) && !self.any_matches(&self.skip, test)
    }

    /// Sorts the tests that a binary lists into those that are taken and the rest.
    pub(crate) fn divide(&self, tests: &[TestId]) -> Listing {
        let (chosen, passed_over) = tests.iter().cloned().partition(|test| self.takes(test.name()));
        Listing { chosen, passed_over, partial: self.ignored, ..Listing::default() }
    }

    /// The names that were asked for and that none of `tests` has.
    pub(crate) fn unmatched<'a>(&self, tests: impl Iterator<Item = &'a TestId>) -> Vec<&str> {
        let names: HashSet<_> = tests.filter(|_| self.has_names()).map(TestId::name).collect();
        let is_used =
            |pattern: &str| names.contains(pattern) || !self.exact && names.iter().any(|name| name.contains(pattern));
        self.patterns.iter().map(String::as_str).filter(|pattern| !is_used(pattern)).collect()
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
