//! `--accept` shows what it changes, and loses nothing.

use crate::project::{Project, wait_until};

const FILE: &str = "snapshots/riscv64.snap";

#[test]
fn it_names_each_failure_that_it_records() {
    let project = Project::with_lib(
        "#[test] fn a() {} #[test] fn regresses() { assert!(!std::fs::exists(\"broken\").unwrap()) }",
    );
    project.run("test riscv64 --accept").exits(0);
    let ran = project.write("broken", "").run("test riscv64 --accept");
    ran.exits(0).says("regresses: pass in the snapshot, now fail");
    assert_eq!(ran.cells()[0]["differences"][0]["accepted"], true);
}

#[test]
fn it_keeps_the_records_and_reasons_of_tests_that_this_build_leaves_out() {
    let project = Project::with_lib("#[test] fn a() {} #[test] #[cfg(feature = \"x\")] fn gated() { panic!() }");
    project.declare("[features]\ndefault = [\"x\"]\nx = []").run("test riscv64 --accept").exits(0);
    project.write(FILE, &project.read(FILE).replace("fail gated", "fail gated because \"their bug\""));
    project.run("test riscv64 --no-default-features").exits(1).says("gated: vanished");
    project.run("test riscv64 --no-default-features --accept").exits(0).says("its record stays");
    project.run("test riscv64 --no-default-features").exits(0);
    assert_eq!(project.run("test riscv64").exits(0).test("gated")["reason"], "their bug");

    // Once no build has the test, its record goes.
    project.write("src/lib.rs", "#[test] fn a() {}").run("test riscv64").exits(1).says("gated: vanished");
    project.run("test riscv64 --accept").exits(0).says("gated: vanished");
    assert!(!project.read(FILE).contains("gated"));
}

#[test]
fn each_build_keeps_its_own_outcome_and_so_does_a_run_of_ignored_tests() {
    let project = Project::with_lib(
        "#[test] fn depends() { assert!(!cfg!(feature = \"x\")) } #[test] #[ignore] fn slow() { panic!() }",
    );
    project.declare("[features]\nx = []").run("test riscv64 -F x --accept").exits(0);
    project.run("test riscv64 --accept -- --ignored").exits(0);
    let annotated = project.read(FILE).replace("fail depends", "fail depends because one");
    project.write(FILE, &annotated.replace("fail slow", "fail slow because two"));
    project.run("test riscv64").exits(1).says("depends: fail in the snapshot, now pass (it was expected because");
    project.run("test riscv64 --accept").exits(0);

    project.run("test riscv64").exits(0).outcomes(&[("depends", "pass"), ("slow", "skip")]);
    assert_eq!(project.run("test riscv64 -F x").exits(0).test("depends")["reason"], "one");
    assert_eq!(project.run("test riscv64 -- --include-ignored").exits(0).test("slow")["reason"], "two");
    // One build's recorded failure does not excuse another's.
    project.write("src/lib.rs", "#[test] fn depends() { panic!() } #[test] #[ignore] fn slow() {}");
    project.run("test riscv64").exits(1).says("depends: pass in the snapshot, now fail");
}

#[test]
fn a_test_cannot_vanish_unseen_from_a_build_that_was_accepted_in_part() {
    let project = Project::with_lib("#[test] fn one() {} #[test] fn two() {}");
    project.declare("[features]\nx = []").run("test riscv64 --accept").exits(0);
    project.run("test riscv64 -F x --accept -- one").exits(0);
    project.write("src/lib.rs", "#[test] fn one() {}").run("test riscv64 -F x").exits(1).says("two: vanished");
}

#[test]
fn a_feature_that_another_package_turns_on_makes_another_build() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.declare("[dependencies]\ninner = { path = \"inner\", features = [\"big\"] }");
    let features = "[features]\ndefault = [\"small\"]\nsmall = []\nbig = []\n";
    project.write("inner/Cargo.toml", &format!("[package]\nname = \"inner\"\nedition = \"2024\"\n{features}"));
    project.write("inner/src/lib.rs", "#[test] fn b() {} #[cfg(feature = \"big\")] #[test] fn big() { panic!() }");
    let ran = project.run("test riscv64 --workspace");
    assert!(ran.exits(1).test("big")["rerun"].as_str().unwrap().contains("--features=big"));

    project.run("test riscv64 --workspace --accept").exits(0);
    project.run("test riscv64 -p inner --accept").exits(0).says("its record stays for the build `--features=big`");
    for scope in ["--workspace", "-p inner", "-p inner -F big"] {
        project.run(&format!("test riscv64 {scope}")).exits(0);
    }
}

#[test]
fn a_binary_has_vanished_from_any_run_that_would_have_built_it_and_from_no_other() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.write("tests/i.rs", "#[test] fn b() {}").write("examples/e.rs", "fn main() {} #[test] fn c() {}");
    project.run("test riscv64 --all-targets --accept").exits(0);
    project.run("test riscv64").exits(0);
    project.run("test riscv64 --accept").exits(0);
    assert!(project.read(FILE).contains("binary demo::example/e\npass c\n"));

    std::fs::remove_file(project.root.join("tests/i.rs")).unwrap();
    for scope in ["", "--tests", "--all-targets"] {
        project.run(&format!("test riscv64 {scope}")).exits(1).says("b: vanished");
    }
    project.run("test riscv64 --lib --examples").exits(0);
    std::fs::remove_file(project.root.join("examples/e.rs")).unwrap();
    project.run("test riscv64 --lib --examples").exits(1).says("c: vanished");
}

#[test]
fn two_runs_at_once_both_end_up_in_the_snapshot() {
    let project = Project::with_lib(
        r#"#[test] fn waits() {
            std::fs::write(std::env::var("ME").unwrap(), "").unwrap();
            while !std::fs::exists("go").unwrap() { std::thread::sleep(std::time::Duration::from_millis(10)) }
        }"#,
    );
    let start = |cpu: &str| {
        let mut command =
            project.command(&format!("test riscv64 --cpu {cpu} --accept --timeout 900 --json {cpu}.json"));
        command.env("ME", cpu).spawn().unwrap()
    };
    // Each has read the snapshot before either writes it.
    let runs = [start("vlen128"), start("vlen256")];
    wait_until("both tests to start", || project.has("vlen128") && project.has("vlen256"));
    project.write("go", "");
    for run in runs {
        project.finish(run).exits(0);
    }
    assert!(project.read(FILE).contains("\ncells user/vlen128 user/vlen256\n"));
}

#[test]
fn a_cell_can_be_dropped_and_the_rest_stays() {
    let project = Project::with_lib("#[test] fn a() {} #[test] fn b() { panic!() }");
    project.run("test riscv64 --cpu rva23 --cpu vlen128 --accept").exits(0);
    project.write(FILE, &project.read(FILE).replace("fail b", "fail b because \"their bug\""));
    project.run("drop-cell riscv64 user/vlen129").exits(2).says("did you mean `user/vlen128`?");
    project.run("drop-cell rv64 user/vlen128").exits(0);
    assert!(
        project.read(FILE).ends_with("cells user/rva23\n\nbinary demo::lib\npass a\nfail b because \"their bug\"\n")
    );
}

#[test]
fn insta_opens_a_snapshot_and_does_not_take_it_for_one_of_its_own() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.run("test riscv64 --accept").exits(0);
    let snapshot = insta::Snapshot::from_file(&project.root.join(FILE)).unwrap();
    assert!(snapshot.metadata().expression().unwrap().contains("demo on riscv64"));
    // `cargo insta test --unreferenced=delete` takes a file for insta's if it starts so.
    assert!(!project.read(FILE).starts_with("---\nsource:"));
}

#[test]
fn a_difference_is_one_even_if_it_cannot_be_written_down() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.run("test riscv64 --accept").exits(0);
    project.write(FILE, &project.read(FILE).replace("pass a", "fail a"));
    let read_only = "mount --bind -o ro snapshots snapshots";
    project.run_confined(read_only, "test riscv64").exits(1).says("a: fail in the snapshot, now pass");
    project.run_confined(read_only, "test riscv64 --accept").exits(4).says("Read-only file system");
}

#[test]
fn a_full_disk_is_not_recorded_as_the_tests_crash() {
    let project = Project::with_lib(
        r#"#[test] fn a() {
            let beside = std::path::Path::new(&std::env::var("EVERYARCH_RECORDS").unwrap()).with_file_name("fill");
            if std::fs::exists("fill").unwrap() { let _ = std::fs::write(beside, vec![0; 8 << 20]); }
            std::fs::write("scratch", std::env::var("EVERYARCH_RECORDS").unwrap()).unwrap();
        }
        #[test] fn b() {}"#,
    );
    project.run("test riscv64 --accept").exits(0);
    let (before, scratch) = (project.read(FILE), project.read("scratch"));
    let runs = std::path::Path::new(&scratch).ancestors().find(|folder| folder.ends_with("run")).unwrap();
    let small_disk = format!("mount -t tmpfs -o size=4m none '{}'", runs.display());
    let ran = project.write("fill", "").run_confined(&small_disk, "test riscv64 --accept -- --test-threads 1");
    ran.exits(4).says("make room on the cache's disk");
    assert_eq!(project.read(FILE), before);
}

#[test]
fn a_recorded_crash_does_not_take_the_blame_for_a_new_one() {
    let project = Project::with_lib(
        r#"#![cfg(test)]
        use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
        static POISON: AtomicBool = AtomicBool::new(false);
        #[test] fn a_poisons() { POISON.store(true, SeqCst) }
        #[test] fn b_minds() { if POISON.load(SeqCst) && std::fs::exists("worse").unwrap() { std::process::abort() } }
        #[test] fn c_known() { std::process::abort() }"#,
    );
    project.run("test riscv64 --accept -- --test-threads 1").exits(0);
    project.run("test riscv64 -- --test-threads 1").exits(0);
    project.write("worse", "");
    for line in ["test riscv64 -- --test-threads 1", "test riscv64 --accept -- --test-threads 1"] {
        project.run(line).exits(1).says("while running b_minds, which does not end so alone");
    }
}
