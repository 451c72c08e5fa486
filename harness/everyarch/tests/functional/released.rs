//! What version 1 of each format holds still opens whole, also as an editor may have saved it.

use crate::project::Project;

const SNAPSHOT: &str = "---\nsource: everyarch\nexpression: \"demo on riscv64\"\n---\nformat 1\n\
    cells user/rva23 user/vlen128\n\nbinary demo::lib\npass a\nfail b because \"their bug\" @ user/rva23\npass b @ user/vlen128\n";

const RESULTS: &str = include_str!("released/results.json");

/// As it is, with a byte order mark, with CRLF, and with spaces at the ends of its lines.
fn as_saved(text: &str) -> [String; 4] {
    [text.to_owned(), format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', " \n")]
}

#[test]
fn a_snapshot() {
    let project = Project::with_lib("#[test] fn a() {} #[test] fn b() { panic!() }");
    for text in as_saved(SNAPSHOT) {
        let ran = project.write("snapshots/riscv64.snap", &text).run("test riscv64");
        assert_eq!(ran.exits(0).test("b")["reason"], "their bug");
        project.run("report --table").exits(0).says("their bug");
    }
    project.run("test riscv64 --accept").exits(0);
    let body = SNAPSHOT.split_once("format 1").unwrap().1;
    assert!(project.read("snapshots/riscv64.snap").ends_with(body));

    project.write("snapshots/riscv64.snap", "<<<<<<< ours\n").run("report --table").exits(2).says("riscv64.snap");
}

/// Whether all that `old` holds is in `new` too.
fn is_within(old: &serde_json::Value, new: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Object};
    match (old, new) {
        (Object(old), Object(_)) => old.iter().all(|(key, value)| is_within(value, &new[key])),
        (Array(old), Array(new)) => old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new)),
        _ => old == new,
    }
}

#[test]
fn a_result_file() {
    let (project, old) = (Project::empty(), serde_json::from_str(RESULTS).unwrap());
    for text in as_saved(RESULTS) {
        let ran = project.write("old.json", &text).run("report old.json --check --json results.json");
        assert!(is_within(&old, &ran.exits(1).says("fails only on big-endian").json), "{}", ran.json);
    }
}

#[test]
fn a_target_file_and_the_projects_own_always_wins() {
    let project = Project::empty();
    let file = "version = 1\nextends = \"riscv64\"\ngives-way = true\naliases = [\"s390x\", \"arm64\"]\n";
    for text in as_saved(file) {
        project.write(".everyarch/targets/mine.toml", &text);
        project.run("matrix arm64").exits(0).says("mine user/rva23");
    }
}
