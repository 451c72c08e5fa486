//! Projects on older toolchains, which come from conda-forge.

use std::path::PathBuf;
use std::process::Command;

use crate::project::{Project, host};

/// The folder of Rust `version`, which is kept in the build folder from run to run.
fn toolchain(version: &str) -> PathBuf {
    let (kept, name) = (PathBuf::from(env!("CARGO_TARGET_TMPDIR")), format!("rust-{version}"));
    let (folder, done) = (kept.join(&name), kept.join(format!("{name}.done")));
    if !done.exists() {
        let _ = std::fs::remove_dir_all(&folder);
        let mut command = Command::new("micromamba");
        command.args(["create", "--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"]);
        command.args([format!("rust={version}"), format!("rust-std-{}-unknown-linux-gnu={version}", host())]);
        command.arg("--prefix").arg(&folder).env("MAMBA_ROOT_PREFIX", kept.join(format!("{name}.root")));
        let status = command.env("MAMBA_REGISTER_ENVS", "false").status();
        assert!(status.expect("micromamba is on the PATH").success());
        std::fs::remove_dir_all(kept.join(format!("{name}.root"))).unwrap();
        std::fs::write(done, "").unwrap();
    }
    folder
}

fn runs_tests_and_doctests(version: &str) {
    let project = Project::with_docs(
        r#"//! ```
//! assert!(cfg!(target_arch = "riscv64") && std::env::var_os("RUSTC_BOOTSTRAP").is_none());
//! ```
//! ```
//! assert!(!cfg!(target_arch = "riscv64"));
//! ```
#[test] fn skips() { everyarch_support::skip!("so") }
#[test] fn passes() { everyarch_support::fact("bits", 64) }"#,
    );
    let support = concat!(env!("CARGO_MANIFEST_DIR"), "/../support");
    project.declare(&format!("[dev-dependencies]\neveryarch-support = {{ path = {support:?} }}"));
    let mut command = project.command("test riscv64 --mode all");
    let path = format!("{}/bin:{}", toolchain(version).display(), std::env::var("PATH").unwrap());
    let ran = project.run_command(command.env("PATH", path).env_remove("RUSTC").env_remove("CARGO"));
    ran.exits(1).outcomes(&[
        ("src/lib.rs - (line 1)", "pass"),
        ("src/lib.rs - (line 4)", "fail"),
        ("skips", "skip"),
        ("passes", "pass"),
    ]);
    assert!(ran.cells()[0]["tools"]["rustc"].as_str().unwrap().starts_with(version));
}

#[test]
fn the_oldest_that_is_promised_works() {
    runs_tests_and_doctests("1.85.0");
}

#[test]
fn the_last_whose_cargo_skips_the_doctests_of_other_targets_works() {
    runs_tests_and_doctests("1.88.0");
}

#[test]
fn an_older_one_is_refused_by_name() {
    let project = Project::with_lib("#[test] fn a() {}");
    let version = "rustc 1.84.1\nhost: x86_64-unknown-linux-gnu\nrelease: 1.84.1";
    project.write_script("bin/rustc", &format!("case $1 in -vV) echo '{version}';; *) echo \"${{0%/bin/*}}\";; esac"));
    let ran = project.run_command(project.command("test riscv64").env("RUSTC", project.root.join("bin/rustc")));
    ran.exits(2).says("is Rust 1.84.1, and everyarch needs 1.85 or later");
}
