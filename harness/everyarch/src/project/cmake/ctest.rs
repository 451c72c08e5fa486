//! Turns CTest's list of tests into binaries.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value;

use crate::catalog::Seconds;
use crate::framework::gtest::{Choice, Gtest};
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
    /// A gtest program, and the ways in which CTest runs it.
    Cases(Launch, Vec<Choice>),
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
                (Members::Cases(_, known), Members::Cases(_, more)) => known.extend(more),
                (Members::Programs(known), Members::Programs(more)) => known.extend(more),
                _ => unreachable!("their keys differ"),
            }
        }
        let mut binaries = Vec::new();
        for group in groups {
            let id = unique_id(&binaries, package, &group.name);
            let mut binary = match group.members {
                Members::Cases(launch, choices) => Binary::new(id, Gtest::new(launch, choices)),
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

/// A variable that a test's properties set, and that it does not just inherit from `base`.
fn own_variable<'a>(launch: &'a Launch, base: &Launch, name: &str) -> Option<&'a str> {
    launch.variable(name).filter(|value| base.variable(name) != Some(value))
}

/// The value that a test gives one of gtest's flags: by its last such argument, or else by its own variable.
fn gtest_flag(launch: &Launch, base: &Launch, name: &str) -> Option<String> {
    let flag = format!("--gtest_{name}");
    let given = launch.args.iter().rev().find_map(|word| match word.to_str()?.strip_prefix(&flag)? {
        "" => Some(""),
        rest => rest.strip_prefix('='),
    });
    given.or_else(|| own_variable(launch, base, &format!("GTEST_{}", name.to_uppercase()))).map(String::from)
}

/// A regular expression of CMake's in the usual syntax. It has no counts in braces and no classes such as `\d`: a
/// backslash makes any character stand for itself, and within brackets is one like any other.
fn usual_regex(pattern: &str) -> String {
    let literal = |c: char| format!("\\x{{{:x}}}", u32::from(c));
    let (mut usual, mut rest) = (String::from("(?s)"), pattern.chars().peekable());
    while let Some(next) = rest.next() {
        match next {
            '\\' => usual.extend(rest.next().map(literal)),
            '{' | '}' => usual += &literal(next),
            '[' => {
                usual.push('[');
                usual.extend(rest.next_if_eq(&'^'));
                usual.extend(rest.next_if(|first| matches!(first, ']' | '-')).map(literal));
                while let Some(member) = rest.next_if(|member| *member != ']') {
                    let is_range = member == '-' && rest.peek() != Some(&']');
                    usual += &if is_range { "-".to_owned() } else { literal(member) };
                }
            }
            _ => usual.push(next),
        }
    }
    usual
}

impl Test {
    /// A group of just this test, with a key that it shares with those that belong with it.
    fn into_group(self, base: &Launch, build: &Utf8Path, ignored: Ignored) -> Option<(String, Group)> {
        let mut launch = self.launch(base);
        let timeout =
            self.property("TIMEOUT").and_then(Value::as_f64).and_then(|seconds| Seconds::try_from(seconds).ok());
        let expectation = self.expectation();
        let disabled = self.flag("DISABLED");
        // A batch would not repeat or shuffle the cases as the test's own variables say.
        let is_steered =
            ["GTEST_REPEAT", "GTEST_SHUFFLE"].iter().any(|name| own_variable(&launch, base, name).is_some());
        let judged_by_gtest = !expectation.inverted
            && expectation.pass_patterns.is_empty()
            && expectation.fail_patterns.is_empty()
            && expectation.required_files.is_empty()
            && !is_steered;
        let filter = gtest_flag(&launch, base, "filter");
        // gtest reads a flag as false if it starts so.
        let with_disabled = gtest_flag(&launch, base, "also_run_disabled_tests")
            .is_some_and(|value| !value.starts_with(['0', 'f', 'F']) && !disabled);
        let has_filter_word = launch.args.iter().any(|word| word.as_encoded_bytes().starts_with(b"--gtest_filter="));
        let is_gtest = || has_filter_word || launch.program.starts_with(build) && has_gtest(&launch);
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
            let choice = Choice { filter: filter.unwrap_or_default(), with_disabled };
            return Some((key, Group { name, timeout, members: Members::Cases(launch, vec![choice]) }));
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
        let patterns = |name| self.list(name).iter().map(|pattern| usual_regex(pattern)).collect();
        Expectation {
            inverted: self.flag("WILL_FAIL"),
            signal_is_failure: false,
            skip_code: self.property("SKIP_RETURN_CODE").and_then(Value::as_i64).map(|code| code as i32),
            pass_patterns: patterns("PASS_REGULAR_EXPRESSION"),
            fail_patterns: patterns("FAIL_REGULAR_EXPRESSION"),
            skip_patterns: patterns("SKIP_REGULAR_EXPRESSION"),
            required_files: self.list("REQUIRED_FILES"),
        }
    }
}
