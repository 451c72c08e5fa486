//! `--builder cross`, with the real cross and Podman: `cargo test -p everyarch --test cross`.

#[expect(dead_code, reason = "the helpers are shared with the functional tests")]
#[path = "functional/project.rs"]
mod project;

use project::Project;

#[test]
fn cross_builds_and_our_cells_run() {
    let project = Project::empty();
    project
        .run_command(&mut project.program(concat!(env!("CARGO_MANIFEST_DIR"), "/../../images/cross/build")))
        .exits(0);
    let config = "[build.env]\npassthrough = [\"FROM_CROSS_TOML=yes\"]\n\
        [target.riscv64gc-unknown-linux-gnu]\nimage = \"localhost/everyarch-cross:riscv64\"\n";
    let tests = r#"#[test] fn built_in_the_image() { assert_eq!(env!("FROM_CROSS_TOML"), "yes") }
        #[test] fn finds_its_files() { assert!(std::fs::exists(concat!(env!("CARGO_MANIFEST_DIR"), "/Cross.toml")).unwrap()) }
        #[test] fn starts_its_binary() { assert!(std::process::Command::new(env!("CARGO_BIN_EXE_demo")).status().unwrap().success()) }
        #[test] fn fails() { panic!() }"#;
    project.write("Cargo.toml", project::MANIFEST).write("Cross.toml", config);
    project.write(
        "src/lib.rs",
        "//! ```\n//! assert_eq!(std::env::consts::ARCH, \"riscv64\");\n//! ```\n//! ```\n//! panic!();\n//! ```\n",
    );
    project.write("src/main.rs", "fn main() {}").write("tests/all.rs", tests);
    let mut command = project.command("test riscv64 --mode all --builder cross");
    project.run_command(command.env("CROSS_CONTAINER_ENGINE", "podman")).exits(1).outcomes(&[
        ("built_in_the_image", "pass"),
        ("finds_its_files", "pass"),
        ("starts_its_binary", "pass"),
        ("fails", "fail"),
        ("src/lib.rs - (line 1)", "pass"),
        ("src/lib.rs - (line 4)", "fail"),
    ]);
}
