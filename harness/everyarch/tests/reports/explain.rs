//! Explanations, from real runs in native mode and from merged shards.

use serde_json::{Value, json};

use crate::fixture::{Folder, cell, test};

const MANIFEST: &str = "[package]\nname = \"c\"\nedition = \"2021\"\n[lib]\ndoctest = false\n[workspace]\n";
const TESTS: &str = r#"
use std::io::Write;

/// Counts the runs of a test.
fn run_number(test: &str) -> u64 {
    let mut log = std::fs::File::options().create(true).append(true).open(test).unwrap();
    log.write_all(b".").unwrap();
    log.metadata().unwrap().len()
}

#[test]
fn passes() {
    run_number("passes");
}

#[test]
fn heals() {
    assert!(run_number("heals") > 2);
}

#[test]
fn never_works() {
    std::io::stdout().write_all(b"<b>\xff\xfe\x00\x1b[2J</b>\n").unwrap();
    panic!();
}
"#;

fn causes(results: &Value) -> Vec<(&str, &Value)> {
    let all = results["explanations"].as_array().unwrap().iter();
    all.map(|found| (found["name"].as_str().unwrap(), &found["causes"])).collect()
}

#[test]
fn repeats_find_a_flaky_test_and_leave_the_run_as_it_was() {
    let folder = Folder::new();
    folder.write("Cargo.toml", MANIFEST);
    folder.write("src/lib.rs", TESTS);
    // The cache is empty, so no further cell can be had.
    let run = |more: &str| folder.run(&format!("test all --mode native --offline --json out.json {more}"));

    let ran = run("--junit out.xml --html out.html --markdown out.md");
    assert_eq!(ran.code, Some(1), "{}", ran.stderr);
    assert_eq!(
        causes(&folder.json("out.json")),
        [("heals", &json!(["everywhere"])), ("never_works", &json!(["everywhere"]))]
    );
    let shown = "<b>\u{fffd}\u{fffd}\\u{0}\\u{1b}[2J</b>";
    let xml = folder.read("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert!(document.descendants().any(|node| node.text().is_some_and(|text| text.contains(shown))), "{xml}");
    assert!(ran.stdout.contains(shown) && folder.read("out.md").contains(shown), "{}", ran.stdout);
    assert!(!ran.stdout.contains("test result:"), "{}", ran.stdout);

    folder.write("heals", "");
    let ran = run("--explain");
    assert_eq!(ran.code, Some(1), "{}", ran.stderr);
    let results = folder.json("out.json");
    assert_eq!(causes(&results), [("heals", &json!(["flaky"])), ("never_works", &json!(["everywhere"]))]);
    assert!(results["explanations"][1]["trials"][0]["failed"].as_u64() >= Some(2));
    assert_eq!(results["cells"].as_array().unwrap().len(), 1);
    assert_eq!(results["cells"][0]["tests"][0]["outcome"], "fail");
    assert_eq!(folder.read("passes"), "..");
    assert!(ran.stderr.contains("--explain goes without"), "{}", ran.stderr);
    assert_eq!(folder.ok("report out.json"), ran.stdout);
}

#[test]
fn a_merge_explains_with_the_cells_and_trials_of_all_shards() {
    let mut trial = cell("s390x", "vx", Vec::new());
    (trial["target"], trial["passed"], trial["failed"]) = ("ppc64".into(), 0.into(), 1.into());
    let alone = json!([{ "binary": "c::lib", "name": "t", "causes": ["everywhere"], "text": "", "trials": [trial] }]);
    let folder = Folder::new();
    for (index, target, outcome, explanations) in [(1, "riscv64", "pass", json!([])), (2, "s390x", "fail", alone)] {
        let (shard, cells) =
            (json!({ "index": index, "count": 2, "plan": "p" }), [cell(target, "c", vec![test("t", outcome)])]);
        let results = json!({ "schema": 1, "shard": shard, "cells": cells, "explanations": explanations });
        folder.write(&format!("{index}.json"), &results.to_string());
    }
    let ran = folder.run("merge 1.json 2.json --json all.json --junit all.xml");
    assert_eq!(ran.code, Some(1));
    assert!(
        ran.stdout.contains("why: fails only on big-endian (s390x, ppc64), or on ISAs other than riscv64;"),
        "{}",
        ran.stdout
    );
    assert!(ran.stdout.contains("tried: ppc64 user/vx failed\n") && folder.read("all.xml").contains("big-endian"));
}

#[test]
fn a_stray_timeout_does_not_blur_the_cause_of_a_failure() {
    let outcomes = [("s390x", "a", "fail"), ("riscv64", "a", "pass"), ("riscv64", "b", "timeout")];
    let folder = Folder::with_run(outcomes.map(|(target, cpu, end)| cell(target, cpu, vec![test("t", end)])).to_vec());
    assert!(folder.ok("report run.json --json out.json").contains("; it also timed out in riscv64 user/b\n"));
    assert_eq!(causes(&folder.json("out.json")), [("t", &json!(["endian", "arch"]))]);
}
