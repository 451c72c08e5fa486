//! However the harness ends, nothing that it started stays.

use rustix::process::Signal;

use crate::processes::{descendants, signal};
use crate::project::{Project, Ran, wait_until};

/// Ends the harness while a test, and a child of that test in a group of its own, are running.
fn end_with(signal_to_send: Signal, mode: &str) -> Ran {
    let project = Project::with_lib(
        r#"#[test] fn a_finishes() {}
        #[test] fn b_lingers() {
            use std::os::unix::process::CommandExt;
            if std::env::var_os("INNER").is_some() {
                std::thread::sleep(std::time::Duration::from_millis(300));
                std::fs::write("started", "").unwrap();
            } else {
                let mut child = std::process::Command::new(std::env::current_exe().unwrap());
                child.arg("b_lingers").env("INNER", "1").process_group(0).spawn().unwrap();
            }
            loop { std::thread::park() }
        }"#,
    );
    let mut harness = project.command(&format!("test riscv64 --mode {mode} -- --test-threads 1")).spawn().unwrap();
    project.wait_for_file("started", &mut harness);
    let started = descendants(harness.id());
    assert!(started.iter().any(|process| process.command.contains("qemu-")));
    let janitor = started.iter().find_map(|process| process.command.strip_prefix("everyarch-janitor\0")).unwrap();
    let scratch = std::path::Path::new(janitor.trim_end_matches('\0'));
    assert!(scratch.exists());
    signal(harness.id(), signal_to_send);
    let ran = project.finish(harness);
    wait_until("every process to end", || !started.iter().any(|process| process.is_alive()));
    assert!(!scratch.exists());
    ran
}

#[test]
fn ctrl_c_keeps_the_finished_results() {
    for mode in ["user", "system"] {
        end_with(Signal::INT, mode).exits(130).outcomes(&[("a_finishes", "pass")]);
    }
}

#[test]
fn even_sigkill_leaves_nothing() {
    for mode in ["user", "system"] {
        assert_eq!(end_with(Signal::KILL, mode).output.status.code(), None);
    }
}

#[test]
fn the_build_of_a_standard_library_ends_with_the_harness() {
    let project = Project::empty();
    project.write(".everyarch/targets/riscv64.toml", "rustflags = [\"--cfg\", \"never_built_to_its_end\"]\n");
    for (signal_to_send, code) in [(Signal::TERM, Some(130)), (Signal::KILL, None)] {
        let (mut harness, mut started) = (project.command("fetch riscv64").spawn().unwrap(), Vec::new());
        wait_until("rustc to start on core", || {
            assert!(harness.try_wait().unwrap().is_none(), "no standard library was built");
            started = descendants(harness.id());
            started.iter().any(|process| process.command.contains("--crate-name\0core\0"))
        });
        signal(harness.id(), signal_to_send);
        assert_eq!(project.finish(harness).output.status.code(), code);
        wait_until("every process to end", || !started.iter().any(|process| process.is_alive()));
    }
}
