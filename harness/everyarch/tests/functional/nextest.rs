//! nextest and `cargo test` as the runners.

use crate::project::Project;
use crate::snapshots::with_support;

#[test]
fn cargo_and_nextest_run_under_exec_and_share_one_guest() {
    let project = Project::with_lib(
        r#"#[test] fn is_foreign() { assert!(cfg!(target_arch = "riscv64")) }
        #[test] fn a_notes_the_boot() { std::fs::write("/tmp/everyarch-shared-guest", "").unwrap() }
        #[test] fn b_finds_the_note() { std::fs::remove_file("/tmp/everyarch-shared-guest").unwrap() }
        #[test] fn fails() { panic!("as it should") }"#,
    );
    project.run("exec riscv64 -- cargo nextest run is_foreign").exits(0).says("1 passed");
    project.run("exec riscv64 -- cargo test fails").exits(101).says("as it should");
    project
        .run("exec riscv64 --mode system -- cargo nextest run -j1 --no-fail-fast")
        .exits(100)
        .says("3 passed, 1 failed");
    project.run("exec riscv64 --mode system -- cargo test is_foreign").exits(0).says("1 passed");
}

#[test]
fn nextests_outcomes_are_folded_into_results_and_snapshots() {
    let project = with_support(
        r#"#[test] fn notes() { everyarch_support::fact("bits", usize::BITS) }
        #[test] fn skips() { everyarch_support::skip!("not here") }
        #[test] fn fails() { panic!("as it should") }
        #[test] fn aborts() { std::process::abort() }
        #[test] #[ignore] fn ignored() {}
        #[test] fn left_out() {}
        #[test] fn second_time() { assert_eq!(std::env::var("NEXTEST_ATTEMPT").unwrap(), "2") }"#,
    );
    project.write(".config/nextest.toml", "[profile.ci]\nretries = 1\ndefault-filter = 'not test(left_out)'\n");
    let ran = project.run("test riscv64 --mode all --nextest --nextest-profile ci");
    ran.exits(1).says("as it should").outcomes(&[
        ("notes", "pass"),
        ("skips", "skip"),
        ("fails", "fail"),
        ("aborts", "crash"),
        ("ignored", "skip"),
        ("second_time", "pass"),
    ]);
    project.run("test riscv64 --mode all --accept -- --skip second_time").exits(0);
    assert!(project.read("snapshots/riscv64.snap").contains("pass notes\n  bits = 64\n"));
    project.run("test riscv64 --mode all --nextest --nextest-profile ci").exits(0);
}

#[test]
fn under_nextest_an_early_exit_and_a_vanished_test_are_red_and_a_retry_is_marked() {
    let source = r#"#[test] fn fine() {} #[test] fn goes_away() {}
        #[test] fn exits() { if std::fs::exists("exit").unwrap() { std::process::exit(0) } }
        #[test] fn second_time() { assert_ne!(std::env::var("NEXTEST_ATTEMPT").as_deref(), Ok("1")) }"#;
    let project = Project::with_lib(source);
    project.write(".config/nextest.toml", "[profile.default]\nretries = 1\n");
    let ran = project.run("test riscv64 --nextest --accept -- --test-threads 1");
    let retried = ran.exits(0).says("second_time").test("second_time");
    assert!(retried["outcome"] == "pass" && retried["unstable"] == true && retried["retried"] == true);

    project.write("exit", "").write("src/lib.rs", &source.replace("#[test] fn goes_away() {}", ""));
    project
        .run("test riscv64 --nextest")
        .exits(1)
        .says("goes_away: vanished")
        .says("exits: pass in the snapshot, now crash");
}

#[test]
fn a_filterset_that_takes_no_test_is_not_made_green_by_a_doctest() {
    let project = Project::with_docs("//! ```\n//! ```\n#[test] fn a() {}");
    project.run("test riscv64 --nextest -E test(nosuch)").exits(4).says("no tests to run");
}
