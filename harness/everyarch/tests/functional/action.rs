//! The script behind the GitHub action, run as the action's steps run it.

use serde_json::Value;

use crate::project::{BINARY, Project, Ran};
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
