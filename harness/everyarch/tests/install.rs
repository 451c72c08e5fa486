//! An installed binary stands alone: `cargo test -p everyarch --test install`. It tests the last commit.

#[expect(dead_code, reason = "the helpers are shared with the functional tests")]
#[path = "functional/project.rs"]
mod project;

use project::Project;

#[test]
fn it_installs_from_git_and_from_a_package_and_needs_no_checkout() {
    let script = r#"git clone --quiet "$0" ../checkout
        export CARGO_TARGET_DIR="$PWD/../build"
        cargo install --quiet --debug --locked --root ../from-git --git "file://$(realpath ../checkout)" everyarch
        (cd ../checkout && cargo package --quiet --no-verify -p everyarch)
        tar -xf ../build/package/everyarch-*.crate -C ..
        rm -rf ../checkout
        cargo install --quiet --debug --locked --root ../from-package --path ../everyarch-*
        rm -rf ../everyarch-* ../build"#;
    let project = Project::with_lib("#[test] fn works() {}");
    let repository = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    project.run_command(project.program("sh").args(["-ec", script, repository])).exits(0);
    for root in ["../from-git", "../from-package"] {
        let path = format!("{}/bin:{}", project.root.join(root).display(), std::env::var("PATH").unwrap());
        let mut command = project.program("cargo");
        command.args(["everyarch", "test", "riscv64", "--mode", "all", "--json", "results.json"]).env("PATH", path);
        assert_eq!(project.run_command(&mut command).exits(0).outcomes(&[("works", "pass")]).cells().len(), 2);
    }
}

#[test]
fn the_ready_made_binary_is_static_and_runs_tests() {
    let project = Project::with_lib("#[test] fn works() {}");
    let mut release = project.program(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/release"));
    project.run_command(release.args(["build", "dist", project::host()])).exits(0);
    project
        .run_command(project.program("sh").args(["-ec", "cd dist; sha256sum -c ./*.sha256; tar -xf ./*.tgz"]))
        .exits(0);
    let bytes = std::fs::read(project.root.join("dist/everyarch")).unwrap();
    assert_eq!(goblin::elf::Elf::parse(&bytes).unwrap().interpreter, None);
    let mut command = project.program(project.root.join("dist/cargo-everyarch"));
    command.args(["everyarch", "test", "riscv64", "--mode", "all", "--json", "results.json"]);
    project.run_command(&mut command).exits(0).outcomes(&[("works", "pass")]);
}
