//! Verdicts stay right whatever a test does to its process or its output.

use crate::project::{Project, host};

const UNRULY: &str = r#"
    #![cfg(test)]
    use std::io::Write;
    fn emit(bytes: &[u8]) { std::io::stdout().lock().write_all(bytes).unwrap() }

    #[test] fn a_first() {}
    #[test] fn aborts() { std::process::abort() }
    #[test] fn boasts_then_fails() { emit(b"ok boasts_then_fails\ntest boasts_then_fails ... ok\n\xff\x1b[2J"); panic!("no") }
    #[test] fn confesses_then_passes() { emit(b"test confesses_then_passes ... FAILED\n") }
    #[test] fn exits_with_zero() { std::process::exit(0) }
    #[test] #[ignore = "too slow"] fn ignored() { panic!() }
    #[test] fn leaves_a_child() { std::process::Command::new("sleep").arg("600").spawn().unwrap(); }
    #[test] #[should_panic(expected = "this")] fn panics_otherwise() { panic!("that") }
    #[test] fn segfaults() { unsafe { (std::hint::black_box(8usize) as *mut u8).write_volatile(0) } }
    #[test] fn z_last() {}
"#;

#[test]
fn each_test_gets_its_own_verdict_in_both_modes() {
    let ran = Project::with_lib(UNRULY).run("test riscv64 --mode all");
    ran.exits(1).outcomes(&[
        ("a_first", "pass"),
        ("aborts", "crash"),
        ("boasts_then_fails", "fail"),
        ("confesses_then_passes", "pass"),
        ("exits_with_zero", "crash"),
        ("ignored", "skip"),
        ("leaves_a_child", "pass"),
        ("panics_otherwise", "fail"),
        ("segfaults", "crash"),
        ("z_last", "pass"),
    ]);
    assert_eq!(ran.cells().len(), 2);
    assert_eq!(ran.test("segfaults")["reason"], "the process was killed by SIGSEGV");
    assert_eq!(ran.test("ignored")["reason"], "too slow");
    assert!(ran.cells().iter().all(|cell| cell["problems"].is_null() && cell["page_size"] == 4096));
    assert!(!ran.text.contains('\u{1b}'), "a test's escape codes reached the terminal");
}

#[test]
fn a_hang_is_a_timeout_and_the_rest_go_on() {
    let project =
        Project::with_lib("#[test] fn a() {} #[test] fn hangs() { loop { std::thread::park() } } #[test] fn z() {}");
    let ran = project.run("test riscv64 --timeout 4 -- --test-threads 1");
    ran.exits(1).outcomes(&[("a", "pass"), ("hangs", "timeout"), ("z", "pass")]);
}

#[test]
fn only_the_ends_of_a_flood_are_kept() {
    let project = Project::with_lib(
        r#"#[test] fn floods() { println!("start"); for _ in 0..20 { println!("{}", "x".repeat(1_000_000)) } panic!("end") }"#,
    );
    let ran = project.run("test riscv64 --mode all");
    for cell in ran.exits(1).cells() {
        let output = cell["tests"][0]["output"].as_str().unwrap();
        assert!(output.contains("start") && output.contains("bytes left out") && output.ends_with("end"));
        assert!(output.len() < 66_000);
    }
}

#[test]
fn the_two_streams_keep_their_order() {
    let project = Project::with_lib(
        r#"#[test] fn talks() { for n in 0..1000 { println!("out {n}"); eprintln!("err {n}") } panic!("end") }"#,
    );
    let wanted: String = (0..1000).map(|n| format!("out {n}\nerr {n}\n")).collect();
    for cell in project.run("test riscv64 --mode all").exits(1).cells() {
        let output = cell["tests"][0]["output"].as_str().unwrap();
        assert!(output.starts_with(&wanted), "{output}");
    }
}

const SHARED: &str = "static USED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    fn second() -> bool { USED.swap(true, std::sync::atomic::Ordering::SeqCst) }";

#[test]
fn a_retry_that_passes_does_not_turn_the_run_green() {
    let project = Project::with_lib(&format!(
        "{SHARED} #[test] fn a() {{ second(); }} #[test] fn b() {{ assert!(!second(), \"shared state\") }}"
    ));
    let ran = project.run("test riscv64 -- --test-threads 1");
    ran.exits(1).outcomes(&[("a", "pass"), ("b", "pass")]).says("shared state").says("--isolate");
    assert_eq!(ran.test("b")["unstable"], true);
    project.run("test riscv64 --isolate").exits(0);
    project.write("Cargo.toml", &(project.read("Cargo.toml") + "[package.metadata.everyarch]\nisolate = true\n"));
    project.run("test riscv64").exits(0);
}

#[test]
fn a_death_that_no_test_reproduces_fails_the_run() {
    let project = Project::with_lib(&format!(
        "{SHARED} #[test] fn a() {{ second(); }} #[test] fn b() {{ if second() {{ std::process::abort() }} }} #[test] fn c() {{}}"
    ));
    let ran = project.run(&format!("test {} --mode native -- --test-threads 1", host()));
    ran.exits(1).outcomes(&[("a", "pass"), ("b", "pass"), ("c", "pass")]);
    ran.says("was killed by SIGABRT while running b, which does not end so alone");
}

#[test]
fn filters_choose_as_they_do_for_cargo() {
    let project = Project::with_lib("#[test] fn io() {} #[test] fn io_big() {} #[test] #[ignore] fn slow() {}");
    let run = |filter: &str| project.run(&format!("test {} --mode native -- {filter}", host()));
    run("io").exits(0).outcomes(&[("io", "pass"), ("io_big", "pass")]);
    run("--exact io").exits(0).outcomes(&[("io", "pass")]);
    run("--skip big --include-ignored").exits(0).outcomes(&[("io", "pass"), ("slow", "pass")]);
    run("--ignored").exits(0).outcomes(&[("slow", "pass")]);
    run("slow").exits(4).says("no test ran");
    run("nothing").exits(4).says("no test ran");
    run("--shuffle").exits(2).says("--shuffle");
}

#[test]
fn the_time_limit_is_for_one_test_whatever_runs_beside_it() {
    // The others never stop bringing verdicts for as long as the limit, and together take far longer.
    let others = (0..16).map(|number| format!("#[test] fn b{number}() {{ nap(500) }}")).collect::<String>();
    let project = Project::with_lib(&format!(
        "fn nap(ms: u64) {{ std::thread::sleep(std::time::Duration::from_millis(ms)) }} #[test] fn a() {{ nap(7000) }} {others}"
    ));
    let ran = project.run_natively("--timeout 3 -- --test-threads 2");
    assert_eq!(ran.exits(1).says("16 pass").test("a")["outcome"], "timeout");
}

#[test]
fn a_death_on_the_way_out_is_traced_to_its_test() {
    let project = Project::with_lib(
        r#"unsafe extern "C" { safe fn atexit(handler: extern "C" fn()) -> i32; }
        extern "C" fn bad() { std::process::abort() }
        #[test] fn a() {} #[test] fn b() { atexit(bad); } #[test] fn c() {}"#,
    );
    let ran = project.run_natively("");
    ran.exits(1).outcomes(&[("a", "pass"), ("b", "crash"), ("c", "pass")]).says("the test ended, but then the process");
    assert!(ran.cells()[0]["problems"].is_null());
}
