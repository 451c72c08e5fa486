//! What CTest itself decides, in every mode, and what only our trace of a test can tell.

use crate::project::Project;

/// Does what its first argument says.
pub(crate) const ACTOR: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
int main(int count, char **words) {
    const char *deed = count > 1 ? words[1] : "exit";
    struct utsname names;
    if (!strcmp(deed, "exit")) return count > 2 ? atoi(words[2]) : 0;
    if (!strcmp(deed, "abort")) abort();
    if (!strcmp(deed, "hang")) pause();
    if (!strcmp(deed, "make")) return !fopen(words[2], "w");
    if (!strcmp(deed, "read")) return !fopen(words[2], "r");
    if (!strcmp(deed, "remove")) return remove(words[2]) != 0;
    if (!strcmp(deed, "has")) return !getenv(words[2]);
    if (!strcmp(deed, "machine")) return uname(&names) || puts(names.machine) < 0;
    for (int at = 2; at < count; at++) printf("<%s>", words[at]);
    return 0;
}"#;

const START: &str =
    "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\nadd_executable(actor actor.c)\n";

fn project(tests: &str) -> Project {
    let project = Project::empty();
    project.write("CMakeLists.txt", &[START, tests].concat()).write("actor.c", ACTOR);
    project
}

#[test]
fn ctest_runs_and_judges_its_tests_in_both_modes() {
    let project = project(
        r#"add_test(NAME drops COMMAND actor remove store)
add_test(NAME reads COMMAND actor read store)
add_test(NAME makes COMMAND actor make store)
set_tests_properties(makes PROPERTIES FIXTURES_SETUP store)
set_tests_properties(reads PROPERTIES FIXTURES_REQUIRED store)
set_tests_properties(drops PROPERTIES FIXTURES_CLEANUP store)
add_test(NAME breaks COMMAND actor exit 1)
add_test(NAME needs_broken COMMAND actor)
set_tests_properties(breaks PROPERTIES FIXTURES_SETUP broken)
set_tests_properties(needs_broken PROPERTIES FIXTURES_REQUIRED broken)
add_test(NAME words COMMAND actor print "" "a;b" "$x \"y\\")
set_tests_properties(words PROPERTIES PASS_REGULAR_EXPRESSION "^<><a.b><.x \"y.>")
add_test(old_form actor)
add_test(NAME script COMMAND sh -c "f=$(mktemp) && ./actor read \"$f\" && test $(./actor machine) = riscv64")
add_test(NAME within COMMAND ${CMAKE_COMMAND} -E env A=1 ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:actor> has A)
add_test(NAME hosts COMMAND ${CMAKE_COMMAND} -E true)
add_test(NAME debug_only COMMAND actor CONFIGURATIONS Debug)
add_test(NAME aborts COMMAND actor abort)
add_test(NAME hangs COMMAND actor hang)
set_tests_properties(hangs PROPERTIES TIMEOUT 1)
add_test(NAME missing COMMAND no-such-program)
set_tests_properties(missing PROPERTIES WILL_FAIL ON)
add_subdirectory(inner)
"#,
    );
    project.write("inner/CMakeLists.txt", "add_test(NAME old_form COMMAND actor exit 3)\n");
    let ran = project.run("test riscv64 --mode all --cmake .");
    let passing = ["drops", "reads", "makes", "words", "old_form", "script", "within", "hosts", "debug_only"];
    let failing = ["breaks", "needs_broken", "missing", "old_form (#2)"];
    let rest = [("aborts", "crash"), ("hangs", "timeout")];
    ran.exits(1)
        .outcomes(&[&passing.map(|name| (name, "pass"))[..], &failing.map(|name| (name, "fail")), &rest].concat());
    for cell in ran.cells() {
        let tests = cell["tests"].as_array().unwrap().iter();
        let on_host: Vec<_> = tests.filter(|test| test["ran_on"] == "host").map(|test| &test["name"]).collect();
        assert_eq!(on_host, ["hosts", "missing"], "{}", ran.text);
    }
    assert_eq!(ran.test("hangs")["binary"], "p::ctest");
    ran.says("was killed by SIGABRT").says("exited with code 3");

    let with_fixtures = [("makes", "pass"), ("reads", "pass"), ("drops", "pass")];
    project.run("test riscv64 --cmake . -- reads").exits(0).outcomes(&with_fixtures);
}

#[test]
fn a_program_that_the_loader_cannot_start_satisfies_nothing() {
    let project = project(
        r#"add_library(part SHARED part.c)
target_link_libraries(actor -Wl,--no-as-needed part)
set_target_properties(actor PROPERTIES SKIP_BUILD_RPATH ON)
add_test(NAME inverted COMMAND actor)
set_tests_properties(inverted PROPERTIES WILL_FAIL ON)
add_test(NAME negated COMMAND sh -c "! ./actor")
add_test(NAME bare COMMAND env -i $<TARGET_FILE:actor>)
set_tests_properties(bare PROPERTIES WILL_FAIL ON)
add_test(NAME second COMMAND sh -c "env -i LD_LIBRARY_PATH=. ./actor && ! env -i ./actor")
add_test(NAME finds_it COMMAND env -i LD_LIBRARY_PATH=. ./actor)
"#,
    );
    project.write("part.c", "int part;");
    let ran = project.run("test riscv64 --mode all --cmake .");
    ran.exits(4).says("libpart.so").outcomes(&[("finds_it", "pass")]);
    assert!(ran.test("finds_it")["ran_on"].is_null());
}

#[test]
fn tests_that_a_cross_build_would_leave_out_run() {
    let always = "add_test(NAME always COMMAND actor)\n";
    let project = project(&format!(
        "{always}if(NOT CMAKE_CROSSCOMPILING)\nadd_compile_options(-march=native)\nadd_executable(other actor.c)\nendif()\n"
    ));
    project.run("test riscv64 --cmake .").exits(0).says("only as a cross build").outcomes(&[("always", "pass")]);
    let lists = project.read("CMakeLists.txt");
    let guarded = "if(CMAKE_CROSSCOMPILING)\nreturn()\nendif()\ncmake_policy(VERSION ${CMAKE_VERSION})\nadd_test(NAME guarded COMMAND actor exit 3)\n";
    project.write("CMakeLists.txt", &[lists.split("if(NOT").next().unwrap(), guarded].concat());
    let ran = project.run("test riscv64 --mode all --cmake .");
    assert!(ran.exits(1).outcomes(&[("always", "pass"), ("guarded", "fail")]).test("guarded")["ran_on"].is_null());
    project.run("test riscv64 --cmake . -D CMAKE_CROSSCOMPILING=ON").exits(0).outcomes(&[("always", "pass")]);
}

#[test]
fn the_steps_before_and_after_all_tests_run_once_in_the_builds_folder() {
    let project = project(
        r#"add_test(NAME uses COMMAND sh -c "./actor && rmdir made")
file(WRITE ${CMAKE_BINARY_DIR}/CTestCustom.cmake "set(CTEST_CUSTOM_PRE_TEST \"mkdir made\")\nset(CTEST_CUSTOM_POST_TEST \"./actor exit ${CODE}\")")
"#,
    );
    project.run("test riscv64 --cmake . -D CODE=0").exits(0).outcomes(&[("uses", "pass")]);
    project.run("test riscv64 --cmake . -D CODE=1").exits(1).says("post-test");
}

#[test]
fn a_test_preset_picks_the_configuration() {
    let project =
        project("add_test(NAME any COMMAND actor)\nadd_test(NAME released CONFIGURATIONS Release COMMAND actor)\n");
    let presets = r#"{"version": 3, "configurePresets": [{"name": "ci", "generator": "Unix Makefiles", "binaryDir": "out"}],
        "testPresets": [{"name": "base", "hidden": true, "configuration": "Release"},
            {"name": "ci", "inherits": "base", "configurePreset": "ci"}]}"#;
    project.write("CMakePresets.json", presets);
    project.run("test riscv64 --cmake . --preset ci").exits(0).outcomes(&[("any", "pass"), ("released", "pass")]);
}

#[test]
fn a_preset_configures_and_tests() {
    let project = project(
        r#"add_test(NAME has_variable COMMAND actor has FROM_PRESET)
add_test(NAME left_out COMMAND actor exit 1)
if(MORE)
  add_test(NAME more COMMAND actor CONFIGURATIONS Release)
endif()
"#,
    );
    let presets = r#"{ "version": 3,
        "configurePresets": [{ "name": "ci", "generator": "Ninja", "binaryDir": "${sourceDir}/theirs",
            "cacheVariables": { "MORE": "ON", "CMAKE_BUILD_TYPE": "Release", "CMAKE_C_COMPILER": "cc" } }],
        "testPresets": [{ "name": "ci", "configurePreset": "ci", "environment": { "FROM_PRESET": "1" },
            "filter": { "exclude": { "name": "left" } } }] }"#;
    let ran = project.write("CMakePresets.json", presets).run("test riscv64 --cmake . --preset ci");
    ran.exits(0).outcomes(&[("has_variable", "pass"), ("more", "pass")]);
    assert!(!project.has("theirs/CMakeCache.txt") && ran.test("more")["ran_on"].is_null());
    project.run("test riscv64 --cmake . --preset cj").exits(2).says("no configure preset named `cj`");
}

#[test]
fn a_snapshot_that_has_a_binary_for_a_test_with_a_time_limit_still_holds() {
    let project = project("add_test(NAME a/b COMMAND actor exit 1)\nset_tests_properties(a/b PROPERTIES TIMEOUT 99)\n");
    let released = "---\nexpression: \"everyarch: p\"\n---\nformat 1\ncells user/rva23\n\nbinary p::ctest/a/b\nfail a/b because \"known\"\n";
    project.write("snapshots/riscv64.snap", released).run("test riscv64 --cmake .").exits(0);
}
