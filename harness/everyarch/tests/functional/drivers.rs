//! Tests that run on the host, and start programs in the cell.

use crate::project::{MANIFEST, Project};

const DRIVER: &str = r#"use std::{env, process::Command};
fn first_byte() -> Option<i32> {
    let program = format!("{}/{}", env::var("EVERYARCH_SCRATCH").unwrap(), std::process::id());
    assert!(Command::new(env::var("CC").unwrap_or("cc".into())).args(["first.c", "-o", &program]).status().unwrap().success());
    Command::new(env::var("EVERYARCH_RUNNER").unwrap()).arg(program).status().unwrap().code()
}
#[test] fn is_big() { assert_eq!(first_byte(), Some(0)) }
#[test] fn is_little() { assert_eq!(first_byte(), Some(1)) }
#[test] fn starts_nothing() { assert!(cfg!(target_endian = "little")) }"#;

/// The package `demo`, with one test and the feature `own`, and the package `driver` beside it.
fn project() -> Project {
    let project = Project::with_lib("#[test] fn in_cell() { assert!(cfg!(target_endian = \"big\")) }");
    let manifest = format!("{MANIFEST}members = [\"driver\"]\n[features]\nown = []\n[lib]\ndoctest = false\n");
    project.write("Cargo.toml", &manifest).write("driver/tests/drives.rs", DRIVER);
    project.write("driver/first.c", "int main(void) { int one = 1; return *(char *)&one; }");
    project.write(
        "driver/Cargo.toml",
        "[package]\nname = \"driver\"\nedition = \"2024\"\nmetadata.everyarch.driver = true\n",
    );
    project
}

#[test]
fn a_driver_counts_only_where_it_starts_a_program_in_the_cell() {
    let project = project();
    let ran = project.run("test s390x --mode all --workspace --features own --no-host-check");
    ran.exits(1).outcomes(&[
        ("in_cell", "pass"),
        ("is_big", "pass"),
        ("is_little", "fail"),
        ("starts_nothing", "pass"),
    ]);
    assert_eq!(
        (ran.test("is_big")["ran_on"].as_str(), ran.test("starts_nothing")["ran_on"].as_str()),
        (None, Some("host"))
    );
    project.run("test s390x -p driver -- starts_nothing").exits(4).says("no test ran on the target");
    assert!(project.run_natively("-p driver -- is_little").exits(0).test("is_little")["ran_on"].is_null());
}

#[test]
fn a_library_that_the_cell_lacks_is_not_the_drivers_outcome() {
    let project = project();
    project.write("driver/part.c", "int part;").cross_shell("$CC -shared driver/part.c -o driver/libpart.so");
    let linked = DRIVER.replace(r#""first.c","#, r#""first.c", "-L.", "-Wl,--no-as-needed", "-lpart","#);
    project.write("driver/tests/drives.rs", &linked);
    project.run("test riscv64 -p driver -- is_little").exits(4).says("needs the library libpart.so");
}

#[test]
fn cargos_options_go_to_the_packages_that_they_are_for() {
    let project = project();
    project.run("test s390x --workspace --lib").exits(0).outcomes(&[("in_cell", "pass")]);
    project.run("test s390x --workspace --test drives -- big").exits(0).outcomes(&[("is_big", "pass")]);
    let ran = project.run("test s390x --workspace --nextest -- is_big in_cell");
    ran.exits(0).outcomes(&[("in_cell", "pass"), ("is_big", "pass")]);
    project.run("test s390x --workspace --features typo").exits(3).says("typo");
    project.run("test s390x -p driv*").exits(2).says("no pattern can pick it");
}
