//! Nothing runs at once that `cargo test` would run in turn, unless the user allows it.

use crate::project::Project;

/// A project with two test programs, each with one test that has this body.
fn twice(body: &str) -> Project {
    let (project, test) = (Project::with_lib(""), format!("#[test] fn t() {{ {body} }}"));
    project.write("tests/a.rs", &test).write("tests/b.rs", &test);
    project
}

#[test]
fn binaries_cells_and_targets_take_turns() {
    let project = twice(
        r#"std::fs::create_dir("held").unwrap();
        std::thread::sleep(std::time::Duration::from_millis(300));
        std::fs::remove_dir("held").unwrap();"#,
    );
    let ran = project.run("test riscv64 s390x --cpu rva23 --cpu vlen128 --cpu vx");
    ran.exits(0).says("6 pass in 3 cells");
}

#[test]
fn they_overlap_when_the_user_says_so() {
    // Each test ends only once the other has begun.
    let project = twice(
        r#"std::fs::write(format!("met/{}", module_path!()), "").unwrap();
        while std::fs::read_dir("met").unwrap().count() < 3 { std::thread::sleep(std::time::Duration::from_millis(10)) }"#,
    );
    project.write("met/.keep", "").run_natively("--jobs 2").exits(0);
    std::fs::remove_dir_all(project.root.join("met")).unwrap();
    project.write("met/.keep", "").write("everyarch.toml", "parallel = true");
    if std::thread::available_parallelism().unwrap().get() > 1 {
        project.run_natively("").exits(0);
    }
}
