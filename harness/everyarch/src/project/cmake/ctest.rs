//! Turns CTest's list of tests into binaries.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value;

use crate::catalog::Seconds;
use crate::framework::gtest::Gtest;
use crate::framework::programs::{Action, Expectation, Programs};
use crate::model::{Ignored, PackageId, Place, TestId, Verdict};
use crate::os::launch::Launch;
use crate::os::role::Role;
use crate::project::{Binary, unique_id};

/// What `ctest --show-only=json-v1` prints.
#[derive(Deserialize)]
pub(super) struct Listing {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

/// The tests of one binary, while they are being gathered.
enum Members {
    /// A gtest program, and the filters with which CTest runs it, unless it also runs it whole.
    Cases(Launch, Option<Vec<String>>),
    Programs(Vec<(String, Action)>),
}

struct Group {
    name: String,
    timeout: Option<Seconds>,
    members: Members,
}

impl Listing {
    /// Gathers the cases that CTest lists one by one into their gtest programs, and keeps other tests as they are.
    /// `base` is what each is started with, and `build` the build folder.
    pub(super) fn into_binaries(
        self,
        package: &PackageId,
        base: &Launch,
        build: &Utf8Path,
        ignored: Ignored,
    ) -> Vec<Binary> {
        let (mut groups, mut places) = (Vec::<Group>::new(), BTreeMap::<String, usize>::new());
        for test in self.tests {
            let Some((key, group)) = test.into_group(base, build, ignored) else { continue };
            let Some(&place) = places.get(&key) else {
                places.insert(key, groups.len());
                groups.push(group);
                continue;
            };
            match (&mut groups[place].members, group.members) {
                (Members::Cases(_, Some(known)), Members::Cases(_, Some(more))) => known.extend(more),
                (Members::Cases(_, known), _) => *known = None,
                (Members::Programs(known), Members::Programs(more)) => known.extend(more),
                (Members::Programs(_), Members::Cases(..)) => unreachable!("their keys differ"),
            }
        }
        let mut binaries = Vec::new();
        for group in groups {
            let id = unique_id(&binaries, package, &group.name);
            let mut binary = match group.members {
                Members::Cases(launch, patterns) => Binary::new(id, Gtest::new(launch, patterns)),
                Members::Programs(programs) => {
                    let (names, actions): (Vec<_>, Vec<_>) = programs.into_iter().unzip();
                    Binary::new(
                        id,
                        Programs {
                            tests: TestId::each(names).into_iter().zip(actions).collect(),
                            ..Programs::default()
                        },
                    )
                }
            };
            binary.settings.timeout = group.timeout;
            binaries.push(binary);
        }
        binaries
    }
}

/// Whether a program runs gtest's cases, going by a word of gtest's that every such program holds or imports.
fn has_gtest(launch: &Launch) -> bool {
    const MARKS: [&[u8]; 2] = [b"TEST_PREMATURE_EXIT_FILE", b"_ZN7testing8internal23MakeAndRegisterTestInfo"];
    let Ok(bytes) = std::fs::read(&launch.program) else { return false };
    bytes.split(|&byte| byte == 0).any(|text| MARKS.iter().any(|mark| text.starts_with(mark)))
}

impl Test {
    /// A group of just this test, with a key that it shares with those that belong with it.
    fn into_group(self, base: &Launch, build: &Utf8Path, ignored: Ignored) -> Option<(String, Group)> {
        let mut launch = self.launch(base);
        let timeout =
            self.property("TIMEOUT").and_then(Value::as_f64).and_then(|seconds| Seconds::try_from(seconds).ok());
        let expectation = self.expectation();
        let disabled = self.flag("DISABLED");
        let judged_by_gtest =
            !expectation.inverted && expectation.pass_patterns.is_empty() && expectation.fail_patterns.is_empty();
        let filter =
            launch.args.iter().find_map(|word| Some(word.to_str()?.strip_prefix("--gtest_filter=")?.to_owned()));
        let is_gtest = || filter.is_some() || launch.program.starts_with(build) && has_gtest(&launch);
        // A case that gtest itself has disabled is among the program's list, and is skipped there.
        let listed = !disabled || filter.as_ref().is_some_and(|case| case.contains("DISABLED_"));
        if judged_by_gtest && listed && is_gtest() {
            launch.args.retain(|word| {
                let word = word.to_string_lossy();
                !["--gtest_filter=", "--gtest_also_run_disabled_tests", "--gtest_output="]
                    .iter()
                    .any(|own| word.starts_with(own))
            });
            let (key, name) = (
                format!("gtest {launch:?}{timeout:?}"),
                launch.program.file_name().unwrap_or_default().display().to_string(),
            );
            return Some((
                key,
                Group { name, timeout, members: Members::Cases(launch, filter.map(|filter| vec![filter])) },
            ));
        }
        let action = match (disabled, ignored) {
            (true, Ignored::Skipped) => Action::Settled(Verdict::ignored("ignored"), Place::Cell),
            (false, Ignored::Only) => return None,
            _ if self.command.is_empty() => {
                Action::Settled(Verdict::failed_with("CTest cannot find this test's program"), Place::Cell)
            }
            _ => Action::Run(launch, expectation),
        };
        let name = timeout.map_or_else(|| "ctest".to_owned(), |_| format!("ctest/{}", self.name));
        Some((
            format!("{name} {timeout:?}"),
            Group { name, timeout, members: Members::Programs(vec![(self.name, action)]) },
        ))
    }

    fn property(&self, name: &str) -> Option<&Value> {
        self.properties.iter().find(|property| property.name == name).map(|property| &property.value)
    }

    fn flag(&self, name: &str) -> bool {
        self.property(name) == Some(&Value::Bool(true))
    }

    fn list(&self, name: &str) -> Vec<String> {
        let values = self.property(name).and_then(Value::as_array).into_iter().flatten();
        values.filter_map(|value| value.as_str().map(String::from)).collect()
    }

    fn launch(&self, base: &Launch) -> Launch {
        let mut words = self.command.iter().skip_while(|word| Role::of(word.as_ref()) == Some(Role::Runner));
        let mut launch =
            Launch { program: words.next().cloned().unwrap_or_default().into(), ..base.clone() }.with_args(words);
        if let Some(folder) = self.property("WORKING_DIRECTORY").and_then(Value::as_str) {
            launch.folder = folder.into();
        }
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

    fn expectation(&self) -> Expectation {
        Expectation {
            inverted: self.flag("WILL_FAIL"),
            signal_is_failure: false,
            skip_code: self.property("SKIP_RETURN_CODE").and_then(Value::as_i64).map(|code| code as i32),
            pass_patterns: self.list("PASS_REGULAR_EXPRESSION"),
            fail_patterns: self.list("FAIL_REGULAR_EXPRESSION"),
            skip_patterns: self.list("SKIP_REGULAR_EXPRESSION"),
        }
    }
}
