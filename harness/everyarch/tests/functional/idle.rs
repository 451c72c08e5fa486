//! A target on which no test of its own passed or failed has shown nothing.

use crate::project::{MANIFEST, Project};
use crate::snapshots::with_support;

#[test]
fn skips_alone_are_green_only_once_they_are_recorded() {
    let project =
        with_support(r#"#[test] fn little() { if cfg!(target_endian = "big") { everyarch_support::skip!("big") } }"#);
    let ran = project.run("test riscv64 s390x");
    ran.exits(4).says("no test ran on the target (1 skipped)");
    assert!(ran.cells()[0]["error"].is_null());
    project.run("test riscv64 s390x --accept").exits(0);
    assert_eq!(project.run("test riscv64 s390x").exits(0).cells()[1]["idle_as_recorded"], true);
    for filtered in ["test riscv64 -- typo", "test riscv64 --shard 1/1 -- typo"] {
        project.run(filtered).exits(4).says("no test ran");
    }
}

#[test]
fn a_filter_that_takes_only_recorded_skips_is_green_only_if_it_runs_a_test_elsewhere() {
    let project =
        Project::with_lib(r#"#[test] fn any() {} #[test] #[cfg_attr(target_endian = "big", ignore)] fn little() {}"#);
    project.run("test riscv64 s390x --accept").exits(0);
    project.run("test riscv64 s390x -- little").exits(0);
    project.run("test s390x -- little").exits(4).says("the tests that do run were left out");
}

#[test]
fn what_only_compiled_is_marked_and_does_not_count() {
    let project =
        Project::with_docs("//! ```no_run\n//! panic!();\n//! ```\n//! ```compile_fail\n//! 1 + \"\";\n//! ```\n");
    let ran = project.run("test riscv64");
    assert_eq!(ran.exits(4).says("2 only compiled").test("src/lib.rs - (line 1)")["ran_on"], "compiler");
}

#[test]
fn what_ran_on_the_host_is_marked_and_does_not_count() {
    let project = Project::empty();
    project
        .write("Cargo.toml", &format!("{MANIFEST}[lib]\nproc-macro = true\n"))
        .write("src/lib.rs", "#[test] fn a() {}");
    for line in ["test riscv64", "test riscv64 --nextest"] {
        assert_eq!(project.run(line).exits(4).says("1 ran on the host").test("a")["ran_on"], "host");
    }
}

#[test]
fn a_script_counts_if_it_starts_a_program_of_the_target() {
    let lists = "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\nadd_executable(t t.c)\n\
        add_test(NAME lint COMMAND sh -c true)\nadd_test(NAME drives COMMAND sh -c ./t)\n";
    let project = Project::empty();
    project.write("CMakeLists.txt", lists).write("t.c", "int main(void) { return 0; }");
    let ran = project.run("test riscv64 --cmake .");
    assert!(ran.exits(0).test("lint")["ran_on"] == "host" && ran.test("drives")["ran_on"].is_null());
    project.run("test riscv64 --cmake . -- lint").exits(4).says("1 ran on the host");
}
