//! Settings for single tests: the `[[test]]` tables of `everyarch.toml`.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::file::one_or_many;
use super::{Mode, Seconds};
use crate::model::text::fits;
use crate::model::{CellSpec, Check};

/// Settings, and the tests that they are for.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Rule {
    /// Whole names, in which `*` stands for any text and `?` for one character.
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) name: Vec<String>,
    /// The same for the binary. None means any, and so does an empty list of targets or modes.
    binary: Option<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub(crate) targets: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    modes: Vec<Mode>,
    /// With any, it holds only under those checkers.
    #[serde(default, deserialize_with = "one_or_many")]
    checks: Vec<Check>,
    timeout: Option<Seconds>,
    #[serde(default)]
    isolate: bool,
    #[serde(default)]
    pub(crate) alone: bool,
    pub(super) skip: Option<String>,
}

/// What the rules say of one test in one cell.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct TestSettings {
    pub(crate) timeout: Option<Duration>,
    /// Whether it has a process of its own.
    pub(crate) isolate: bool,
    /// Whether no other test may run meanwhile.
    pub(crate) alone: bool,
    /// Why it does not run.
    pub(crate) skip: Option<String>,
}

impl TestSettings {
    /// Whether the test cannot be in a batch.
    pub(crate) fn needs_process(&self) -> bool {
        self.isolate || self.alone || self.timeout.is_some()
    }
}

impl Rule {
    /// Whether it holds for `binary` in `cell`.
    pub(crate) fn holds_for(&self, cell: &CellSpec, binary: &str) -> bool {
        (self.targets.is_empty() || self.targets.contains(&cell.id.target))
            && (self.modes.is_empty() || self.modes.iter().any(|mode| mode.to_string() == cell.mode))
            && (self.checks.is_empty() || cell.check.is_some_and(|check| self.checks.contains(&check)))
            && self.binary.as_ref().is_none_or(|pattern| fits(pattern, binary))
    }

    /// What `rules` say of the test `name`. A later rule's time or reason takes the place of an earlier one's, and
    /// no rule has a say in the time if the command line has `given` a limit.
    pub(crate) fn settings(rules: &[&Rule], name: &str, given: Option<Duration>) -> TestSettings {
        let mut settings = TestSettings::default();
        for rule in rules.iter().filter(|rule| rule.name.iter().any(|pattern| fits(pattern, name))) {
            settings.timeout = rule.timeout.filter(|_| given.is_none()).map(|seconds| seconds.0).or(settings.timeout);
            settings.skip = rule.skip.clone().or(settings.skip);
            settings.isolate |= rule.isolate;
            settings.alone |= rule.alone;
        }
        settings
    }
}
