//! Awkward projects run natively under everyarch and under their own runner, and the verdicts agree test by test.

use std::collections::BTreeMap;

use crate::doctests::TWINS;
use crate::project::{Project, Ran, host};

/// Each name with its verdicts, in order of their kind: `fail`, `pass` or `skip`.
type Verdicts = BTreeMap<String, Vec<&'static str>>;

fn gather(verdicts: impl IntoIterator<Item = (String, &'static str)>) -> Verdicts {
    let mut gathered = Verdicts::new();
    for (name, verdict) in verdicts {
        gathered.entry(name).or_default().push(verdict);
    }
    gathered.values_mut().for_each(|verdicts| verdicts.sort_unstable());
    gathered
}

/// The other runners know fewer ways to fail, and do not number a repeated name.
fn ours(ran: &Ran) -> Verdicts {
    gather(ran.cells()[0]["tests"].as_array().unwrap().iter().map(|test| {
        let verdict = ["pass", "skip"].into_iter().find(|outcome| test["outcome"] == *outcome).unwrap_or("fail");
        (test["name"].as_str().unwrap().trim_end_matches(" (#2)").to_owned(), verdict)
    }))
}

/// The verdicts in libtest's lines, such as `test io::reads - should panic ... ok`.
fn cargos(ran: &Ran) -> Verdicts {
    let lines = String::from_utf8_lossy(&ran.output.stdout).into_owned();
    gather(lines.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... ")).map(|(name, word)| {
        let kinds = [" - should panic", " - compile fail", " - compile"];
        let name = kinds.iter().fold(name.trim_end(), |name, kind| name.trim_end_matches(kind));
        (
            name.to_owned(),
            if word == "ok" {
                "pass"
            } else if word.starts_with("ignored") {
                "skip"
            } else {
                "fail"
            },
        )
    }))
}

/// The verdicts in a JUnit file. `name_of` is given a case's class and name.
fn in_junit(xml: &str, name_of: impl Fn(&str, &str) -> String) -> Verdicts {
    let document = roxmltree::Document::parse(xml).unwrap();
    gather(document.descendants().filter(|node| node.has_tag_name("testcase")).map(|case| {
        let has = |tag| case.children().any(|child| child.has_tag_name(tag));
        let is_skipped = has("skipped") || matches!(case.attribute("status"), Some("disabled" | "notrun"));
        let verdict = if has("failure") || has("error") {
            "fail"
        } else if is_skipped {
            "skip"
        } else {
            "pass"
        };
        (name_of(case.attribute("classname").unwrap(), case.attribute("name").unwrap()), verdict)
    }))
}

/// Holds our run against the other runner's, which has `count` verdicts.
#[track_caller]
fn agree(ran: &Ran, other: &Ran, theirs: &Verdicts, count: usize) {
    assert_eq!(theirs.values().flatten().count(), count, "{theirs:?}\n{}", other.text);
    assert_eq!(&ours(ran), theirs, "{}", ran.text);
    ran.exits(i32::from(!other.output.status.success()));
}

const UNITS: &str = r#"
#[cfg(test)] mod unit {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    fn takes_turns() { let _turn = TURN.lock(); std::fs::create_dir("held").unwrap(); std::fs::remove_dir("held").unwrap() }
    #[test] fn turn_one() { takes_turns() }
    #[test] fn turn_two() { takes_turns() }
    #[test] fn größe() {}
    #[test] fn r#match() { panic!() }
    #[test] fn gives_an_error() -> Result<(), String> { Err("no".into()) }
    #[test] fn gives_a_code() -> std::process::ExitCode { 3.into() }
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[should_panic] fn does_not_panic() {}
    #[test] #[should_panic(expected = "this")] fn panics_otherwise() { panic!("that") }
    #[test] #[ignore] fn ignored_and_fails() { panic!() }
    #[test] #[ignore = "a reason,\nin two lines"] fn ignored_and_passes() {}
    #[test] fn a_thread_panics() { std::thread::spawn(|| panic!()).join().unwrap_err(); }
    #[test] fn has_no_input() { assert_eq!(std::io::read_to_string(std::io::stdin()).unwrap(), "") }
    #[test] fn knows_its_name() { assert_eq!(std::thread::current().name(), Some("unit::knows_its_name")) }
    #[test] fn has_cargos_place() {
        assert_eq!(std::env::current_dir().unwrap().to_str(), Some(env!("CARGO_MANIFEST_DIR")));
        assert_eq!(std::env::var("CARGO_PKG_VERSION").unwrap(), "0.1.0");
    }
}
"#;

const DOCS: &str = r#"
/// ```should_panic
/// extern "C" fn callback() { panic!("cannot unwind") }
/// callback();
/// ```
/// ```should_panic
/// std::process::exit(2);
/// ```
/// ```should_panic
/// let _ = 1;
/// ```
/// ```
/// std::process::exit(0);
/// ```
/// ```
/// "x".parse::<u8>()?;
/// Ok::<(), std::num::ParseIntError>(())
/// ```
/// ```
/// assert!(std::fs::exists("Cargo.toml").unwrap());
/// ```
/// ```no_run
/// panic!();
/// ```
/// ```compile_fail
/// let _ = 1;
/// ```
/// ```ignore
/// panic!();
/// ```
/// ```text
/// no test
/// ```
pub fn documented() {}
"#;

const MIMIC: &str = r#"use libtest_mimic::{Arguments, Trial};
fn main() {
    let trials = vec![
        Trial::test("a name with spaces", || Ok(())),
        Trial::test("-a dash", || Ok(())),
        Trial::test("a name", || Err("broken".into())),
        Trial::test("later", || Err("broken".into())).with_ignored_flag(true),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}"#;

#[test]
fn with_cargo_test() {
    let project = Project::with_docs(&[TWINS, DOCS, UNITS].concat());
    // From the 2024 edition on, rustdoc merges doctests and calls every `exit` a failure of the whole lot.
    project.write("Cargo.toml", &project.read("Cargo.toml").replace("2024", "2021"));
    project.declare("[[test]]\nname = \"mimic\"\nharness = false\n[dev-dependencies]\nlibtest-mimic = \"0.8\"");
    project.write("tests/mimic.rs", MIMIC).write("tests/again.rs", "mod unit { #[test] fn größe() { panic!() } }");
    for (filter, count) in
        [("", 31), ("--ignored", 4), ("--include-ignored", 31), ("--skip panics --skip line", 17), ("turn", 2)]
    {
        let mut cargo = project.program("cargo");
        let other = project.run_command(cargo.args(["test", "--no-fail-fast", "--"]).args(filter.split_whitespace()));
        agree(&project.run_natively(&format!("-- {filter}")), &other, &cargos(&other), count);
    }
}

#[test]
fn with_nextest() {
    let deaths = r#"#[test] fn aborts() { std::process::abort() }
        #[test] fn exits_with_one() { std::process::exit(1) }"#;
    let project = Project::with_lib(&[UNITS, deaths].concat().replace("#[test] fn turn_two", "fn turn_two"));
    project.write(".config/nextest.toml", "[profile.default.junit]\npath = \"junit.xml\"\n");
    let mut nextest = project.program("cargo");
    let other = project.run_command(nextest.args(["nextest", "run", "--no-fail-fast", "--", "--include-ignored"]));
    let theirs = in_junit(&project.read("target/nextest/default/junit.xml"), |_, name| name.to_owned());
    for runner in ["", "--nextest"] {
        agree(&project.run_natively(&format!("{runner} -- --include-ignored")), &other, &theirs, 16);
    }
}

const LISTS: &str = r#"cmake_minimum_required(VERSION 3.22)
project(p C CXX)
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(cases cases.cc)
target_link_libraries(cases GTest::gtest_main)
gtest_discover_tests(cases NO_PRETTY_TYPES NO_PRETTY_VALUES DISCOVERY_TIMEOUT 120)
add_executable(status status.c)
function(case name code)
  add_test(NAME "${name}" COMMAND status ${code})
  set_tests_properties("${name}" PROPERTIES LABELS any ${ARGN})
endfunction()
case("a name with spaces" 0)
case(fails 1)
case(aborts 9)
case(inverted 1 WILL_FAIL ON)
case(inverted_and_passes 0 WILL_FAIL ON)
case(inverted_and_aborts 9 WILL_FAIL ON)
case(skips 7 SKIP_RETURN_CODE 7)
case(skips_by_output 1 SKIP_REGULAR_EXPRESSION "code 1")
case(matches 1 PASS_REGULAR_EXPRESSION "code [0-9]")
case(does_not_match 0 PASS_REGULAR_EXPRESSION "other")
case(matches_failure 0 FAIL_REGULAR_EXPRESSION "^code")
case(disabled 1 DISABLED ON)
case(braces_are_no_count 0 PASS_REGULAR_EXPRESSION "co{1}de")
case(no_class_of_digits 0 PASS_REGULAR_EXPRESSION "co\\\\de")
case(brackets_take_anything 0 PASS_REGULAR_EXPRESSION "[&&a-d-]ode[^x]0")
case(matches_far_inside 0l FAIL_REGULAR_EXPRESSION "middle")
"#;

const CASES: &str = r#"#include <gtest/gtest.h>
struct Even : testing::TestWithParam<int> {};
TEST_P(Even, Divides) { EXPECT_EQ(GetParam() % 2, 0); }
INSTANTIATE_TEST_SUITE_P(Some, Even, testing::Values(2, 3));
struct Untidy : testing::Test { static void TearDownTestSuite() { FAIL(); } };
TEST_F(Untidy, Case) {}
TEST(Plain, Aborts) { abort(); }
TEST(Plain, Throws) { throw 1; }
TEST(Plain, Skips) { GTEST_SKIP(); }
TEST(Plain, Passes) {}
TEST(PlainDeathTest, Dies) { EXPECT_DEATH(abort(), ""); }
"#;

#[test]
fn with_ctest() {
    let project = Project::empty();
    let status = "#include <stdio.h>\n#include <stdlib.h>\n\
        int main(int c, char **v) { printf(\"code %s\", v[1]);\
        if (v[1][1]) printf(\"%100000s%100000s\", \"middle\", \"end\"); if (*v[1] == '9') abort(); return *v[1] - '0'; }";
    project.write("CMakeLists.txt", LISTS).write("cases.cc", CASES).write("status.c", status);
    let ran = project.run_natively("--cmake .");
    let mut built = walkdir::WalkDir::new(project.root.join("build")).into_iter().flatten();
    let cache = built.find(|file| file.file_name() == "CMakeCache.txt").unwrap().into_path();
    let settings = std::fs::read_to_string(&cache).unwrap();
    let ctest = settings.lines().find_map(|line| line.strip_prefix("CMAKE_CTEST_COMMAND:INTERNAL=")).unwrap();
    // The build names our runner as its emulator, which on the host's own cpu only starts the program.
    let mut command = project.command(&format!("exec {} --mode native --", host()));
    command.args([ctest, "--test-dir"]).arg(cache.parent().unwrap());
    let other = project.run_command(command.arg("--output-junit").arg(project.root.join("ctest.xml")));
    // CMake leaves gtest's comment on a value in the name.
    let theirs = in_junit(&project.read("ctest.xml"), |_, name| name.split("  #").next().unwrap().to_owned());
    agree(&ran, &other, &theirs, 24);
}
