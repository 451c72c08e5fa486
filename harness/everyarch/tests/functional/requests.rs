//! What is asked for runs or is refused.

use crate::project::Project;

#[test]
fn a_named_cpu_or_page_size_that_would_not_run_is_refused() {
    let project = Project::with_lib("#[test] fn a() {}");
    for (options, word) in [
        ("--cpu sv39 --cpu rva23", "sv39"),
        ("--cpu rva23 --cpu power9", "power9"),
        ("--mode all --pages 16k", "16k"),
        ("--mode user --pages 16k", "16k"),
    ] {
        project.run(&format!("test riscv64 {options}")).exits(2).says(word);
    }
    for (file, word) in [("pages = \"16k\"", "16k"), ("cpu = [\"sv39\", \"rva23\"]", "sv39")] {
        project.write("everyarch.toml", file).run("test riscv64").exits(2).says(word);
    }
}

#[test]
fn two_targets_of_one_triple_do_not_share_a_build() {
    let project = Project::with_lib("#![allow(unexpected_cfgs)] #[test] fn is_plain() { assert!(!cfg!(mine)) }");
    let mine = "extends = \"riscv64\"\naliases = []\nrustflags = [\"--cfg\", \"mine\"]\n";
    project.write(".everyarch/targets/mine.toml", mine);
    for _ in 0..2 {
        let ran = project.run("test riscv64 mine --jobs 2");
        assert_eq!(
            Vec::from_iter(ran.exits(1).cells().iter().map(|cell| &cell["tests"][0]["outcome"])),
            ["pass", "fail"]
        );
    }
}

#[test]
fn shards_of_different_options_are_not_merged() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.declare("[features]\nx = []");
    let shard = |index: usize, more: &str| {
        project
            .run(&format!("test riscv64 --cpu rva23 --cpu vlen128 --shard {index}/2 --json {index}.json {more}"))
            .exits(0);
    };
    shard(1, "");
    for other in ["--features x", "--isolate", "--timeout 9", "-- a"] {
        shard(2, other);
        project.run("merge 1.json 2.json").exits(2).says("are shards of different runs");
    }
    shard(2, "--jobs 1");
    project.run("merge 1.json 2.json").exits(0);
}

#[test]
fn a_command_fails_if_its_product_cannot_be_written() {
    let project = Project::empty();
    for line in ["matrix all --github", "matrix all", "targets", "targets --json", "completions bash"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        project.run_command(project.command(line).stdout(full)).exits(4).says("standard output");
    }
}

#[test]
fn each_command_that_is_started_can_be_shown() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.run("test riscv64").exits(0).does_not_say("qemu-riscv64");
    project.run("test riscv64 -v").exits(0).says("cargo test").says("qemu-riscv64 -cpu");
}

#[test]
fn a_share_may_be_one_name_and_must_exist() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.write("everyarch.toml", "share = \"src\"\n").run("test riscv64").exits(0);
    project.run("test riscv64 --share absent").exits(2).says("there is no absent to share");
}
