//! `scripts/bootstrap`, on a PATH of stand-ins that note how they were called.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

/// Runs it where only `tools` exist besides rustc, and gives its exit code and their calls.
fn bootstrap(tools: &[&str], with_source: bool) -> (Option<i32>, String) {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    let write = |name: &str, body: &str| {
        std::fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
        std::fs::write(home.join(name), format!("#!/bin/sh\n{body}\n")).unwrap();
        std::fs::set_permissions(home.join(name), PermissionsExt::from_mode(0o755)).unwrap();
    };
    tools.iter().for_each(|tool| write(tool, &format!("echo {tool} \"$@\" >> \"$HOME/calls\"")));
    write("rustc", "echo \"$HOME\"");
    write("id", "echo 1000");
    if with_source {
        write("lib/rustlib/src/rust/library/std/Cargo.toml", "");
    }
    let mut command = Command::new("/bin/sh");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/bootstrap")).env("PATH", home).env("HOME", home);
    (command.output().unwrap().status.code(), std::fs::read_to_string(home.join("calls")).unwrap_or_default())
}

#[test]
fn rustup_is_asked_only_when_there_is_neither_the_source_nor_micromamba() {
    assert_eq!(bootstrap(&["cc", "rustup"], false), (Some(0), "rustup component add rust-src\n".into()));
    assert_eq!(bootstrap(&["cc", "rustup"], true), (Some(0), String::new()));
    assert_eq!(bootstrap(&["cc", "rustup", "micromamba"], false), (Some(0), String::new()));
    assert_eq!(bootstrap(&["cc"], false), (Some(1), String::new()));
}

#[test]
fn a_missing_linker_is_installed_or_named() {
    let calls = "sudo apt-get update -qq\nsudo apt-get install -qqy --no-install-recommends gcc libc6-dev\n";
    assert_eq!(bootstrap(&["apt-get", "sudo"], true), (Some(0), calls.into()));
    assert_eq!(bootstrap(&["apt-get"], true), (Some(1), String::new()));
}
