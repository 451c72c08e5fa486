//! Splitting a run, and joining it again.

use serde_json::Value;

use crate::project::Project;

pub(crate) const ENDIAN_TEST: &str = "#[test] fn little() { assert!(cfg!(target_endian = \"little\")) }";
/// Three cells of two targets.
pub(crate) const REQUEST: &str = "test riscv64 s390x --cpu rva23 --cpu vlen128 --cpu vx";

pub(crate) fn without_times(json: &Value) -> Value {
    let mut json = json.clone();
    json["cells"].as_array_mut().unwrap().iter_mut().for_each(|cell| {
        cell["seconds"].take();
        cell["tests"][0]["output"].take();
        cell["tests"][0]["seconds"].take();
    });
    json
}

#[test]
fn merged_shards_equal_one_run() {
    let project = Project::with_lib(ENDIAN_TEST);
    let whole = without_times(&project.run(REQUEST).exits(1).json);
    for (index, code) in [(1, 0), (2, 0), (3, 1)] {
        project.run(&format!("{REQUEST} --shard {index}/3 --json {index}.json")).exits(code);
    }
    assert_eq!(without_times(&project.run("merge 3.json 1.json 2.json --json results.json").exits(1).json), whole);

    project.run("merge 1.json 3.json").exits(2).says("shard 2/3 is missing");
    project.run("merge 1.json 2.json 2.json 3.json").exits(2).says("are both shard 2/3");
    project.write("2.json", &project.read("2.json").replacen('{', "{\"commit\":\"abc\",", 1));
    project.run("merge 1.json 2.json 3.json").exits(2).says("different commits");
    project.run(&format!("{REQUEST} --shard 0/3")).exits(2);
}

#[test]
fn the_least_result_file_of_schema_1_still_opens() {
    let project = Project::empty();
    let least = r#"{"schema": 1, "shard": {"index": 1, "count": 1, "plan": ""}, "cells": [{"target": "riscv64", "mode": "user",
        "cpu": "vlen256", "page_size": 4096, "tests": [{"binary": "my-crate::lib", "name": "io::reads", "outcome": "pass"}]}]}"#;
    project.write("old.json", least).run("merge old.json").exits(0).says("1 pass in 1 cell");
    project.write("new.json", "{\"schema\": 2}").run("merge new.json").exits(2).says("needs a newer everyarch");
}

#[test]
fn the_github_matrix_has_a_job_for_each_target() {
    let ran = Project::empty().run("matrix riscv64 arm64 --github");
    let matrix: Value = serde_json::from_slice(&ran.exits(0).output.stdout).unwrap();
    assert_eq!(
        matrix,
        serde_json::json!({ "include": [{ "target": "riscv64", "shard": "1/2" }, { "target": "aarch64", "shard": "2/2" }] })
    );
}
