//! Reads CTest's list of tests.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use crate::catalog::Seconds;
use crate::os::launch::Launch;
use crate::os::role::Role;
use crate::project::driven::{Entry, locate};

/// The properties that cannot change the verdict of a program that we run in CTest's place.
const HARMLESS: [&str; 9] = [
    "COST",
    "DEF_SOURCE_LINE",
    "DISABLED",
    "ENVIRONMENT",
    "ENVIRONMENT_MODIFICATION",
    "LABELS",
    "PROCESSORS",
    "TIMEOUT",
    "WORKING_DIRECTORY",
];
/// The pattern by which CMake's own module for gtest has a case skip.
const GTEST_SKIPS: &str = "\\[  SKIPPED \\]";

/// What `ctest --show-only=json-v1` prints.
#[derive(Deserialize)]
pub(super) struct Listing {
    pub(super) tests: Vec<Test>,
}

#[derive(Deserialize)]
pub(super) struct Test {
    pub(super) name: String,
    /// Our launcher, the test's id, and its own command.
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

impl Listing {
    /// The tests, when each is started with `base`.
    pub(super) fn entries(&self, base: &Launch) -> Vec<Entry> {
        let awaited: HashSet<_> = self.tests.iter().flat_map(|test| test.list("DEPENDS")).collect();
        let entry = |test: &Test| Entry {
            name: test.name.clone(),
            launch: test.launch(base),
            is_plain: test.properties.iter().all(Property::is_harmless) && !awaited.contains(&test.name),
            timeout: test.timeout(),
            disabled: test.is_disabled(),
        };
        self.tests.iter().map(entry).collect()
    }
}

impl Property {
    fn is_harmless(&self) -> bool {
        HARMLESS.contains(&&*self.name)
            || self.name == "SKIP_REGULAR_EXPRESSION" && self.value == serde_json::json!([GTEST_SKIPS])
    }
}

impl Test {
    /// What our launcher knows it by.
    pub(super) fn id(&self) -> &str {
        self.command.get(1).map_or("", String::as_str)
    }

    pub(super) fn timeout(&self) -> Option<Seconds> {
        self.property("TIMEOUT").and_then(Value::as_f64).and_then(|seconds| Seconds::try_from(seconds).ok())
    }

    pub(super) fn is_disabled(&self) -> bool {
        self.property("DISABLED") == Some(&Value::Bool(true))
    }

    fn property(&self, name: &str) -> Option<&Value> {
        self.properties.iter().find(|property| property.name == name).map(|property| &property.value)
    }

    fn list(&self, name: &str) -> Vec<String> {
        let values = self.property(name).and_then(Value::as_array).into_iter().flatten();
        values.filter_map(|value| value.as_str().map(String::from)).collect()
    }

    fn launch(&self, base: &Launch) -> Launch {
        let mut words = self.command.iter().skip(2).skip_while(|word| Role::of(word.as_ref()) == Some(Role::Runner));
        let mut launch =
            Launch { program: words.next().cloned().unwrap_or_default().into(), ..base.clone() }.with_args(words);
        if let Some(folder) = self.property("WORKING_DIRECTORY").and_then(Value::as_str) {
            launch.folder = folder.into();
        }
        launch.program = locate(&launch.program, &launch.folder);
        for (name, value) in self.list("ENVIRONMENT").iter().filter_map(|setting| setting.split_once('=')) {
            launch.set(name, value);
        }
        for change in self.list("ENVIRONMENT_MODIFICATION") {
            let Some((name, (how, value))) =
                change.split_once('=').and_then(|(n, rest)| Some((n, rest.split_once(':')?)))
            else {
                continue;
            };
            let old = launch.variable(name).unwrap_or_default().to_owned();
            let separator = match how.split('_').next() {
                Some("path") if !old.is_empty() => ":",
                Some("cmake") if !old.is_empty() => ";",
                _ => "",
            };
            match (how, base.variable(name)) {
                ("unset", _) | ("reset", None) => launch.unset(|known| known == name),
                ("reset", Some(first)) => launch.set(name, first),
                _ if how.ends_with("_append") => launch.set(name, format!("{old}{separator}{value}")),
                _ if how.ends_with("_prepend") => launch.set(name, format!("{value}{separator}{old}")),
                _ => launch.set(name, value),
            }
        }
        launch
    }
}
