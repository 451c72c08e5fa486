//! Explanations, from real runs in native mode and from merged shards.

use serde_json::{Value, json};

use crate::fixture::{Folder, cell, test, with};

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

/// A cell of `target` whose C is as on i686, or else as on x86_64.
fn c_cell(target: &str, result: Value) -> Value {
    let mut cell = cell(target, "c", vec![result]);
    let bits = if target == "i686" { 32 } else { 64 };
    let more =
        json!({ "pointer_width": bits, "time_bits": bits, "file_offset_bits": bits, "excess_precision": bits == 32 });
    cell["probe"] = with(cell["probe"].take(), more);
    cell
}

/// The causes of a test that fails only on i686, and whether the first is confirmed. Each of `rebuilds` has the flags,
/// and how often the test passed and failed with them.
fn judged(failure: Value, languages: Value, rebuilds: &[(&str, u32, u32)]) -> (Value, bool) {
    let trial = |(flags, passed, failed): &(&str, u32, u32)| {
        let counts = json!({ "flags": Vec::from_iter(flags.split(' ')), "passed": passed, "failed": failed });
        with(c_cell("i686", Value::Null), counts)
    };
    let trials: Vec<_> = rebuilds.iter().map(trial).collect();
    let explanations = json!([{ "binary": "c::lib", "name": "t", "causes": [], "text": "", "trials": trials }]);
    let cells = [c_cell("x86_64", test("t", "pass")), c_cell("i686", with(test("t", "fail"), failure))];
    let folder = Folder::new();
    let results = json!({ "schema": 1, "languages": languages, "cells": cells, "explanations": explanations });
    folder.write("run.json", &results.to_string());
    folder.ok("report run.json --json out.json");
    let found = folder.json("out.json")["explanations"][0].take();
    (found["causes"].clone(), found["confirmed"] == true)
}

#[test]
fn a_rebuild_confirms_or_refutes_only_when_it_does_not_waver() {
    const SSE: &str = "-msse2 -mfpmath=sse";
    const OFFSETS: &str = "-D_FILE_OFFSET_BITS=64";
    const TIMES: &str = "-D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64";
    let in_c = |rebuilds: &[_]| judged(json!({}), json!(["c"]), rebuilds);
    let all = (json!(["pointer-width", "x87", "file-offset", "time-width", "arch"]), false);
    assert_eq!(in_c(&[]), all);
    assert_eq!(in_c(&[(SSE, 3, 0)]), (json!(["x87"]), true));
    assert_eq!(in_c(&[(SSE, 1, 0)]), all);
    assert_eq!(in_c(&[(SSE, 2, 1)]), all);
    assert_eq!(in_c(&[(SSE, 0, 1), (OFFSETS, 0, 1)]), (json!(["pointer-width", "time-width", "arch"]), false));
    // The flags for time_t widen off_t too.
    assert_eq!(in_c(&[(TIMES, 3, 0), (OFFSETS, 3, 0)]), (json!(["file-offset"]), true));
    assert_eq!(in_c(&[(OFFSETS, 0, 1), (TIMES, 3, 0)]), (json!(["time-width"]), true));

    assert_eq!(judged(json!({}), json!(["rust"]), &[]), (json!(["pointer-width", "arch"]), false));
    let listing = json!({ "clues": [{ "kind": "unfinished-listing" }] });
    assert_eq!(judged(listing.clone(), json!(["c"]), &[(OFFSETS, 3, 0)]), (json!(["mode", "file-offset"]), false));
    assert_eq!(judged(listing, json!(["c"]), &[(SSE, 3, 0)]), (json!(["x87"]), true));
}

#[test]
fn a_misaligned_access_outweighs_a_property_that_fits_by_chance() {
    let causes_with = |on_s390x: &str| {
        let crash = |kind| with(test("t", "crash"), json!({ "clues": [{ "kind": kind }] }));
        let mut signed = cell("x86_64", "c", vec![test("t", "pass")]);
        signed["probe"]["char_signed"] = true.into();
        let failing = [("aarch64", "misaligned"), ("riscv64", "misaligned"), ("s390x", on_s390x)];
        let failing = failing.map(|(target, kind)| cell(target, "c", vec![crash(kind)]));
        let folder = Folder::with_run([&[signed], &failing[..]].concat());
        folder.ok("report run.json --json out.json");
        folder.json("out.json")["explanations"][0]["causes"].take()
    };
    assert_eq!(causes_with("illegal-instruction"), json!(["alignment"]));
    assert_eq!(causes_with("unbacked-page"), json!(["alignment", "char-sign", "arch"]));
}
