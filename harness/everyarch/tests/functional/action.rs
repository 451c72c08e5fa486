//! The script behind the GitHub action, run as the action's steps run it.

use serde_json::Value;

use crate::project::{BINARY, Project, Ran, host};
use crate::shards::ENDIAN_TEST;

/// A runner whose cache has given it the binary.
struct Runner(Project);

impl Runner {
    fn new() -> Self {
        let temp = Project::empty();
        temp.write("everyarch/bin/.keep", "");
        std::os::unix::fs::symlink(BINARY, temp.root.join("everyarch/bin/everyarch")).unwrap();
        Runner(temp)
    }

    fn step(&self, project: &Project, step: &str, args: &str, shard: &str) -> Ran {
        self.0.write("output", "");
        let mut command = project.program(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/action"));
        // The step that `prepare` is told of is one that changes nothing on this machine.
        command.arg(step).envs([("STEP", "plan"), ("ARGS", args), ("SHARD", shard)]);
        let places = [("RUNNER_TEMP", ""), ("GITHUB_OUTPUT", "output"), ("GITHUB_STEP_SUMMARY", "summary")];
        project.run_command(command.envs(places.map(|(name, file)| (name, self.0.root.join(file)))))
    }

    fn output(&self, name: &str) -> String {
        self.0.read("output").lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap().to_owned()
    }
}

#[test]
fn planned_shards_merge_into_a_report_and_a_summary() {
    let (runner, project) = (Runner::new(), Project::with_lib(ENDIAN_TEST));
    runner.step(&project, "plan", "riscv64 s390x", "").exits(0);
    let matrix: Value = serde_json::from_str(&runner.output("matrix")).unwrap();
    let mut keys = Vec::new();
    for (job, (index, code)) in matrix["include"].as_array().unwrap().iter().zip([(1, 0), (2, 1)]) {
        let shard = job["shard"].as_str().unwrap();
        runner.step(&project, "prepare", "riscv64 s390x", shard).exits(0);
        assert_eq!(runner.output("suffix"), format!("-shard-{index}"));
        keys.push((runner.output("binary"), runner.output("store")));
        runner.step(&project, "test", "riscv64 s390x", shard).exits(code);
        runner
            .0
            .write(&format!("everyarch/shards/{index}.json"), &runner.0.read(&format!("everyarch/out/{index}.json")));
        if index == 1 {
            runner.step(&project, "merge", "", "").exits(2).says("shard 2/2 is missing");
        }
    }
    assert!(keys[0].0 == keys[1].0 && keys[0].1 != keys[1].1, "{keys:?}");
    runner.step(&project, "merge", "", "").exits(1);
    assert!(["summary", "everyarch/out/index.html"].iter().all(|file| runner.0.read(file).contains("little")));
}

#[test]
fn arguments_stay_text() {
    let (runner, project) = (Runner::new(), Project::with_lib("#[test] fn one() {}"));
    runner.step(&project, "test", "riscv64 -- one --skip '$(touch made)' --skip *", "").exits(0).says("1 pass");
    assert!(!project.has("made") && runner.0.has("everyarch/out/results.json"));
    assert!(!runner.step(&project, "test", "riscv64 'open", "").output.status.success());
}

#[test]
fn a_ready_made_binary_is_taken_if_it_is_whole_and_otherwise_one_is_built_with_our_own_rust() {
    let (project, release) = (Project::named("plain"), tempfile::tempdir().unwrap());
    let scripts = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts");
    let triple = format!("{}-unknown-linux-gnu", host());
    project.write_script("made", "echo ready-made");
    let mut pack = project.program(format!("{scripts}/release"));
    project.run_command(pack.arg("pack").arg(release.path()).args([&triple, "made"])).exits(0);

    // The project's Rust is too old. These stand for the tools, so that nothing is installed.
    project.write_script("tools/rustc", "echo rustc 1.85.0").write_script("tools/rustup", "echo \"rustup $*\"");
    let install = "for root; do :; done; mkdir -p \"$root/bin\"; printf '#!/bin/sh\\necho built with %s' \"$RUSTUP_TOOLCHAIN\" > \"$root/bin/everyarch\"";
    project.write_script("tools/cargo", &format!("{install}; chmod +x \"$root/bin/everyarch\""));
    let run = || {
        let temp = tempfile::tempdir().unwrap();
        let mut step = project.program(format!("{scripts}/action"));
        step.arg("test").env("RUNNER_TEMP", temp.path()).env("GITHUB_STEP_SUMMARY", "summary");
        step.env("PATH", format!("{}/tools:/usr/bin:/bin", project.root.display()));
        project.run_command(step.env("RELEASE", format!("file://{}", release.path().display())))
    };
    run().exits(0).says("ready-made").does_not_say("rustup");
    std::fs::write(release.path().join(format!("everyarch-{triple}.tgz")), "damaged").unwrap();
    run().exits(0).says("rustup toolchain install").says(&format!("built with {}", env!("CARGO_PKG_RUST_VERSION")));
}
