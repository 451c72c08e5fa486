//! Targets with `harness = false`, of which an exit status of 0 shows little.

use crate::project::Project;

fn with_harness(source: &str) -> Project {
    let project = Project::with_lib("");
    project.write("tests/own.rs", source).declare("[[test]]\nname = \"own\"\nharness = false");
    project
}

fn with_mimic(version: &str, more: &str) -> Project {
    let project = with_harness(&format!(
        r#"use libtest_mimic::{{Arguments, Trial}};
        fn main() {{
            let trials = [Trial::test("good", || Ok(())){more}, Trial::test("bad", || Err("broken".into())){more}];
            libtest_mimic::run(&Arguments::from_args(), trials.into()).exit();
        }}"#
    ));
    project.declare(&format!("[dev-dependencies]\nlibtest-mimic = \"{version}\""));
    project
}

#[test]
fn a_harness_whose_tests_are_all_ignored_passes_none() {
    let project = with_mimic("0.8", ".with_ignored_flag(true)");
    project.run_natively("").exits(4).outcomes(&[("good", "skip"), ("bad", "skip")]);
    project.run_natively("-- --include-ignored").exits(1).outcomes(&[("good", "pass"), ("bad", "fail")]);
}

#[test]
fn a_name_is_asked_for_as_the_harness_finds_it() {
    let project = with_mimic("0.6", ".with_kind(\"ui\")");
    project.run_natively("").exits(1).outcomes(&[("[ui] good", "pass"), ("[ui] bad", "fail")]);
}

#[test]
fn one_that_lists_tests_and_ignores_their_names_cannot_pass_by_running_none() {
    let project = with_harness(
        r#"fn main() {
            let words: Vec<_> = std::env::args().skip(1).collect();
            if words.iter().any(|word| word == "--list") { println!("a: test\nb: test") } else { assert!(!words.is_empty()) }
        }"#,
    );
    project.run_natively("").exits(1).says("run together");
}

#[test]
fn what_a_plain_program_prints_is_no_list_and_it_runs_once() {
    let project = with_harness(
        r#"fn main() {
            println!("profile: test");
            let runs = std::fs::read_to_string("runs").unwrap_or_default();
            std::fs::write("runs", runs.clone() + "x").unwrap();
            if runs.is_empty() { std::process::abort() }
        }"#,
    );
    project.run_natively("").exits(1).outcomes(&[("own", "crash")]);
    assert_eq!(project.read("runs"), "x");
}
