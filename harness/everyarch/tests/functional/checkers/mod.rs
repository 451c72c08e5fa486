//! `--check`, with a real QEMU that loads the plugin.

use crate::project::Project;

/// A CMake project with these tests of `faults.c`.
fn project(tests: &[&str]) -> Project {
    let project = Project::empty();
    let lists =
        "cmake_minimum_required(VERSION 3.16)\nproject(faults C)\nenable_testing()\nadd_executable(faults faults.c)\n";
    let add = |test| format!("add_test(NAME {test} COMMAND faults {test} WORKING_DIRECTORY ${{CMAKE_SOURCE_DIR}})\n");
    project.write("CMakeLists.txt", &[lists.to_owned()].into_iter().chain(tests.iter().map(add)).collect::<String>());
    project.write("faults.c", include_str!("faults.c"));
    project
}

#[test]
fn stale_code_belongs_to_its_test_and_is_in_every_report() {
    let project = project(&["flushed", "stale", "stale_child", "stale_successor"]);
    let reports = "--junit r.xml --html r.html --markdown r.md";
    let ran = project.run(&format!("test riscv64 --cmake . --check stale-code {reports} -- --skip successor"));
    ran.exits(1).outcomes(&[("flushed", "pass"), ("stale", "fail"), ("stale_child", "fail")]);
    for test in ["stale", "stale_child"] {
        let finding = &ran.test(test)["findings"][0];
        let (store, caller) = (&finding["store"][0], &finding["access"][1]);
        assert!(finding["check"] == "stale-code" && store["function"] == "emit" && store["line"] == 12, "{finding}");
        assert!(caller["function"] == "patch" && caller["line"] == 23, "{finding}");
    }
    for report in [ran.text.clone(), project.read("r.xml"), project.read("r.html"), project.read("r.md")] {
        assert!(report.contains("written in emit at") && report.contains("faults.c:12"), "{report}");
    }
    assert_eq!(ran.json["explanations"][0]["causes"][0], "stale-code");
    ran.does_not_say("on the host");

    // Nothing ties a program to its test once the test has become it, with no environment.
    let ran = project.run("test riscv64 --cmake . --check stale-code -- successor");
    ran.exits(1).says("a program that no test could be found for broke a rule").says("written in emit");
}

#[test]
fn only_the_first_contents_of_a_page_are_flushed_by_the_kernel() {
    let ran = project(&["commits_once", "commits_twice"]).run("test riscv64 --cmake . --check stale-code");
    ran.exits(1).outcomes(&[("commits_once", "pass"), ("commits_twice", "fail")]);
}

#[test]
fn a_recorded_or_ignored_finding_hides_no_other() {
    let project = project(&["misaligned"]);
    let check = "test riscv64 --cmake . --check alignment";
    project.run("test riscv64 --cmake .").exits(0);
    let ran = project.run(check);
    let finding = &ran.exits(1).test("misaligned")["findings"][0];
    assert!(finding["count"] == 3 && finding["access"][0]["function"] == "read_field", "{finding}");

    project.write("everyarch.toml", "ignore-findings.alignment = ['read_*']").run(check).exits(0);
    project.write("writes", "").run(check).exits(1).says("write_field").does_not_say("read_field");
    std::fs::remove_file(project.root.join("writes")).unwrap();

    project.write("everyarch.toml", "").run(&format!("{check} --accept")).exits(0);
    assert!(project.read("snapshots/riscv64.snap").contains("fail misaligned\n  alignment = read_field\n"));
    project.run(check).exits(0);
    project.write("writes", "").run(check).exits(1).says("now `read_field, write_field`");
}

#[test]
fn an_old_value_is_blamed_only_for_a_failure_that_needs_it() {
    let project = Project::with_lib(include_str!("locks.rs"));
    project.write("everyarch.toml", "retries = 3");
    let expected =
        [("relaxed_unlock", "fail"), ("sound_lock", "pass"), ("broken_anyway", "fail"), ("one_thread", "pass")];
    for runner in ["", "--nextest"] {
        let ran = project.write("runs", "").run(&format!("test riscv64 --check memory-order --no-host-check {runner}"));
        ran.exits(1).outcomes(&expected).says("a pass is no proof");
        let finding = ran.test("relaxed_unlock")["findings"][0].to_string();
        assert!(finding.contains("count_under_lock") && finding.contains("\"line\":10"), "{finding}");
        let broken = ran.test("broken_anyway");
        assert!(broken["findings"].is_null() && broken["old_values"].as_u64() > Some(0), "{broken}");
        assert_eq!(project.read("runs"), ".", "a test with one thread needs one seed");
    }
    let ran = project.run("test --failed -- relaxed");
    let rerun = ran.exits(1).test("relaxed_unlock")["rerun"].as_str().unwrap().to_owned();
    project.run_command(project.program("sh").args(["-c", &rerun])).exits(1).says("memory-order: a load was given");
    project.run("test riscv64 --check memory-order -- one_thread").exits(0).says("its passes show nothing");
}

#[test]
fn an_emulator_that_cannot_load_the_plugin_is_no_pass() {
    let project = project(&["stale"]);
    let shown = project.run("exec riscv64 -- printenv EVERYARCH_ATTACH");
    let route: serde_json::Value = serde_json::from_slice(&shown.output.stdout).unwrap();
    let debians = route["Local"]["program"].as_str().unwrap();
    project.write(".everyarch/targets/riscv64.toml", &format!("[tools]\nqemu-user = {debians:?}"));
    project.run("test riscv64 --cmake . --check stale-code").exits(4).says("cannot load plugins");

    // This one claims to, and drops the option.
    let script = format!(
        "test \"$1\" = -help && exec echo QEMU_PLUGIN\n\
         for word; do shift; case $word in -plugin | file=*) ;; *) set -- \"$@\" \"$word\" ;; esac; done\nexec '{debians}' \"$@\""
    );
    project.write_script("qemu", &script).write(".everyarch/targets/riscv64.toml", "[tools]\nqemu-user = '../../qemu'");
    project.run("test riscv64 --cmake . --check stale-code").exits(4).says("QEMU did not load the stale-code checker");
}
