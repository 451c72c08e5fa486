//! The daily loop: times, reruns, retries, settings for single tests, and cargo's habits.

use serde_json::Value;

use crate::ctest::ACTOR;
use crate::project::{Project, host};

/// `tries` counts how often a test has started, this time included.
const TRIES: &str = r#"#[cfg(test)] fn tries(name: &str) -> usize {
    use std::io::Write;
    std::fs::File::options().create(true).append(true).open(name).unwrap().write_all(b".").unwrap();
    std::fs::read(name).unwrap().len()
}
"#;

#[test]
fn each_test_of_a_batch_has_its_own_time_and_a_slow_one_is_announced() {
    let project = Project::with_lib(
        "#[test] fn a_naps() { std::thread::sleep(std::time::Duration::from_millis(1500)) }\n#[test] fn b_hurries() {}\n\
         #[test] #[ignore] fn hangs() { loop { std::thread::park() } }",
    );
    let ran = project.run("test riscv64 --junit j.xml -- --test-threads 1");
    let [nap, hurry] = ["a_naps", "b_hurries"].map(|name| ran.test(name)["seconds"].as_f64().unwrap());
    assert!(nap > 1.0 && hurry < nap, "{nap} {hurry}");
    ran.exits(0).says("slowest").says("demo::lib a_naps (riscv64 user/rva23)");
    assert!(project.read("j.xml").contains(&format!("time=\"{nap:.3}\"")));
    project
        .run_natively("--timeout 1 -- --ignored")
        .exits(1)
        .says("Slow hangs has run for")
        .says("--timeout raises the limit");
}

#[test]
fn failed_runs_what_failed_where_it_failed_with_the_options_that_it_had() {
    let project = Project::with_lib(
        r#"#[test] fn twin() {}
        #[cfg(feature = "more")] #[test] fn order() { assert!(cfg!(target_endian = "little") || std::fs::exists("mended").unwrap()) }"#,
    );
    project.declare("[features]\nmore = []").write("tests/t.rs", "#[test] fn order() {}");
    project.run("test --failed").exits(2).says("no run of `test` in this folder is on record");
    project.run("test riscv64 s390x --features more").exits(1);
    let ran = project.run("test --failed");
    ran.exits(1).outcomes(&[("order", "fail")]);
    assert_eq!(
        (ran.cells().len(), &ran.cells()[0]["target"], &ran.json["filtered"]),
        (1, &"s390x".into(), &true.into())
    );
    project.run("test riscv64 --failed").exits(2).says("nothing failed in these cells");
    project.write("mended", "").run("test --failed").exits(0).outcomes(&[("order", "pass")]);
    project.run("test --failed").exits(0).says("nothing failed in the last run");
}

#[test]
fn fail_fast_stops_at_the_first_failure_that_is_not_recorded() {
    let project = Project::with_lib("#[test] fn known() { panic!() }");
    project.write("tests/a.rs", "#[test] fn first() { assert!(!std::fs::exists(\"broken\").unwrap()) }");
    project.write("tests/b.rs", "#[test] fn later() {}");
    project.run("test riscv64 --accept").exits(0);
    project.run("test riscv64 --fail-fast").exits(0).outcomes(&[
        ("known", "fail"),
        ("first", "pass"),
        ("later", "pass"),
    ]);
    let ran = project.write("broken", "").run("test riscv64 s390x --fail-fast");
    ran.exits(1).outcomes(&[("known", "fail"), ("first", "fail")]).does_not_say("vanished").does_not_say("for s390x");
    assert_eq!(
        (&ran.cells()[0]["stopped_early"], &ran.json["unavailable"][0]["target"]),
        (&true.into(), &"s390x".into())
    );
}

#[test]
fn failed_forgets_no_test_that_it_has_not_seen_pass() {
    let fails_if = |name: &str| format!("#[test] fn {name}() {{ assert!(!std::fs::exists(\"{name}\").unwrap()) }}\n");
    let project = Project::with_lib(&fails_if("early"));
    project.write("tests/t.rs", &[fails_if("late"), fails_if("other")].concat()).write("early", "").write("late", "");
    project.run("test riscv64 s390x --fail-fast").exits(1).outcomes(&[("early", "fail")]);
    std::fs::remove_file(project.root.join("early")).unwrap();
    let ran = project.run("test --failed --no-host-check");
    ran.exits(1).outcomes(&[("early", "pass"), ("late", "fail"), ("other", "pass")]);
    assert_eq!(ran.cells().len(), 2);

    project.write("tests/t.rs", &project.read("tests/t.rs").replace("fn late", "fn renamed"));
    project.run("test --failed --no-host-check").exits(1).outcomes(&[("renamed", "fail"), ("other", "pass")]);
}

#[test]
fn a_test_that_fails_after_another_is_run_again_after_it() {
    let project = Project::with_lib(
        r#"#[cfg(test)] static SPOILT: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        #[test] fn a() { std::thread::sleep(std::time::Duration::from_millis(300)); SPOILT.set(()).unwrap() }
        #[test] fn b() { assert!(SPOILT.get().is_none()) }"#,
    );
    project.run_natively("-- --test-threads 1").exits(1);
    project.run("test --failed").exits(1).says("passed alone");
    let ran = project.run_natively("--retries 2 -- --test-threads 1");
    ran.exits(0).says("it may depend on their order");
    assert!(ran.test("b")["rerun"].as_str().unwrap().ends_with("--test-threads=1"), "{}", ran.text);
}

#[test]
fn fail_fast_stops_other_runners_too() {
    let project = Project::with_lib("#[test] fn first() { panic!() }\n#[test] fn later() {}");
    let lists = "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\n\
        add_test(NAME first COMMAND false)\nadd_test(NAME later COMMAND true)\n";
    let meson = "project('p', 'c')\ntest('first', find_program('false'))\n\
        test('later', find_program('sleep'), args: '5')\n";
    project.write("CMakeLists.txt", lists).write("meson.build", meson);
    for runner in ["--cmake .", "--meson .", "--nextest -- --test-threads 1"] {
        let ran = project.run_natively(&format!("--fail-fast {runner}"));
        ran.exits(1).outcomes(&[("first", "fail")]).says("--fail-fast left tests");
    }
}

#[test]
fn a_test_gets_just_as_many_retries_as_were_asked_for() {
    let tests = r#"#[test] fn second() { assert!(tries("second") > 1) }
        #[test] fn third() { assert!(tries("third") > 2) }
        #[test] fn steady() { tries("steady"); }"#;
    let project = Project::with_lib(&[TRIES, tests].concat());
    project.write(
        "tests/t.rs",
        &[TRIES, "#[test] fn dies() { if tries(\"dies\") < 2 { std::process::abort() } }\n#[test] fn lives() {}"]
            .concat(),
    );
    let run = |retries: u32| {
        for name in ["second", "third", "steady", "dies"] {
            project.write(name, "");
        }
        project.run_natively(&format!("--retries {retries}"))
    };
    let ran = run(1);
    ran.exits(1).says("passed on a retry");
    assert_eq!(
        ["second", "third", "dies", "steady"].map(|name| ran.test(name)["retried"] == true),
        [true, false, true, false]
    );
    assert_eq!((project.read("third").len(), project.read("steady").len()), (2, 1));
    assert_eq!(run(2).exits(0).test("third")["retried"], true);
}

const RULES: &str = r#"timeout = 1
[[test]]
name = "naps*"
timeout = 60
[[test]]
name = ["broken"]
targets = "HOST"
skip = "it is broken here"
[[test]]
name = "runs"
targets = "mips"
skip = "not here"
[[test]]
name = "wants_?_process"
isolate = true
"#;

#[test]
fn single_tests_have_settings_by_name_and_target() {
    let project = Project::with_lib(
        r#"#[test] fn naps_long() { std::thread::sleep(std::time::Duration::from_millis(1300)) }
        #[test] fn broken() { panic!() }
        #[cfg(test)] static TAKEN: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        #[test] fn runs() { TAKEN.set(()).unwrap() }
        #[test] fn wants_a_process() { TAKEN.set(()).unwrap() }"#,
    );
    project.write("everyarch.toml", &RULES.replace("HOST", host()));
    let ran = project.run_natively("");
    ran.exits(0).outcomes(&[("naps_long", "pass"), ("broken", "skip"), ("runs", "pass"), ("wants_a_process", "pass")]);
    assert_eq!(ran.test("broken")["reason"], "it is broken here");

    let lists = "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\nadd_executable(actor actor.c)\n\
        add_test(NAME naps COMMAND sleep 1.3)\nadd_test(NAME broken COMMAND actor exit 1)\nadd_test(NAME runs COMMAND actor print said)\n";
    let ran = project.write("CMakeLists.txt", lists).write("actor.c", ACTOR).run_natively("--cmake . --nocapture");
    ran.exits(0).says("<said>").outcomes(&[("naps", "pass"), ("broken", "skip"), ("runs", "pass")]);
    assert!(ran.test("naps")["seconds"].as_f64() > Some(1.0));
    project
        .write("everyarch.toml", &RULES.replace("HOST", "vax"))
        .run_natively("")
        .exits(2)
        .says("no target named `vax`");
}

#[test]
fn a_test_that_is_to_run_alone_has_no_company_under_jobs() {
    let company = "std::fs::write(NAME, \"\").unwrap(); std::thread::sleep(std::time::Duration::from_millis(400));";
    let project = Project::with_lib(&format!(
        "#[test] fn other() {{ {} std::fs::remove_file(\"busy\").unwrap() }}",
        company.replace("NAME", "\"busy\"")
    ));
    let watches = "for _ in 0..40 { assert!(!std::fs::exists(\"busy\").unwrap()); std::thread::sleep(std::time::Duration::from_millis(10)) }";
    project.write("tests/t.rs", &format!("#[test] fn lonely() {{ {watches} }}"));
    project.write("everyarch.toml", "[[test]]\nname = \"lonely\"\nalone = true").run_natively("--jobs 2").exits(0);
}

#[test]
fn cargos_habits_hold() {
    let project = Project::with_lib(
        r#"#[test] fn speaks() { println!("\x1b[32mits words\x1b[0m"); std::fs::write("ran", "").unwrap() }
        #[test] fn shouts() { panic!("\x1b[31mred\x1b[0m") }"#,
    );
    project.run("test riscv64 --no-run").exits(0).says("riscv64 demo::lib /");
    for list in ["--list speak", "-- --list speak"] {
        project
            .run(&format!("test riscv64 {list}"))
            .exits(0)
            .says("riscv64 demo::lib speaks: test")
            .does_not_say("shouts");
    }
    assert!(!project.has("ran"));
    let quiet = project.run("test riscv64 -q speaks");
    assert_eq!(quiet.exits(0).text, "ok: 1 pass in 1 cell\n");
    project.run("test riscv64 riscv46").exits(2).says("did you mean `riscv64`");
    for line in ["test riscv64 vax", "test riscv64 --list vax"] {
        project.run(line).exits(2).says("no test has that in its name");
    }
    for option in ["--nocapture", "-- --nocapture", "--mode system -- --show-output"] {
        project
            .run(&format!("test riscv64 speaks {option}"))
            .exits(0)
            .says("its words")
            .does_not_say("\x1b")
            .does_not_say("logfile");
    }

    let plain = project.run("test riscv64 shouts");
    plain.exits(1).says("| red").does_not_say("\x1b").does_not_say("u{1b}");
    assert!(!plain.test("shouts")["output"].as_str().unwrap().contains('\x1b'));
    project.run("test riscv64 shouts --color always").says("\x1b[31mred");

    let ran = project.run("test riscv64 --message-format json --nocapture");
    let lines = String::from_utf8_lossy(&ran.exits(1).output.stdout).into_owned();
    let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.iter().map(|line| &line["type"]).collect::<Vec<_>>(), ["test", "test", "cell", "run"]);
    assert_eq!(
        (&lines[0]["name"], &lines[0]["outcome"], &lines[3]["success"]),
        (&"shouts".into(), &"fail".into(), &false.into())
    );

    let mut other = project.program(crate::project::BINARY);
    project.run_command(other.args(["+no-such-toolchain", "test", "riscv64"])).exits(4).says("no-such-toolchain");
}

#[test]
fn each_set_of_features_has_its_own_cells_and_records() {
    let project =
        Project::with_lib(r#"#[test] fn varies() { assert!(cfg!(feature = "usual") || cfg!(feature = "extra")) }"#);
    project.declare("[features]\ndefault = [\"usual\"]\nusual = []\nextra = []");
    project.write("everyarch.toml", "feature-sets = [\"default\", \"\", \"extra\"]");
    let ran = project.run_natively("");
    let cells: Vec<_> =
        ran.exits(1).cells().iter().map(|cell| format!("{} {}", cell["label"], cell["tests"][0]["outcome"])).collect();
    assert_eq!(cells, [r#""native [default]" "pass""#, r#""native []" "fail""#, r#""native [extra]" "pass""#]);
    assert_eq!(project.run("test --failed").exits(1).cells().len(), 1);
    project.run("test riscv64 --accept").exits(0);
    assert_eq!(project.run("test riscv64").exits(0).cells().len(), 3);
    assert_eq!(project.run("test riscv64 --feature-set= --feature-set extra").exits(0).cells().len(), 2);
}

#[test]
fn a_result_file_past_the_limit_is_refused_unread() {
    let project = Project::empty();
    std::fs::File::create(project.root.join("huge.json")).unwrap().set_len(93 << 20).unwrap();
    project.run("report huge.json").exits(2).says("larger than 32 MiB").says("EVERYARCH_MAX_RESULTS_MIB");
}
