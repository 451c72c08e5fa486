//! Doctests are asked for like any other test, and get rustdoc's verdicts.

use crate::project::Project;

/// Two doctests of one name, of which one fails.
pub(crate) const TWINS: &str = r#"pub struct N(pub u64);
macro_rules! from {
    ($($t:ty => $want:literal),*) => {$(
        impl From<$t> for N {
            /// ```
            #[doc = concat!("assert_eq!(demo::N::from(", stringify!($t), "::MAX).0, ", $want, ");")]
            /// ```
            fn from(x: $t) -> N { N(x as u64) }
        }
    )*};
}
from!(u8 => 1, u16 => 65535);
"#;

#[test]
fn each_of_two_with_one_name_has_its_own_outcome_and_record() {
    let project = Project::with_docs(TWINS);
    let ran = project.run("test riscv64 --doc");
    let tests = ran.exits(1).cells()[0]["tests"].as_array().unwrap();
    let [first, second] = &tests[..] else { panic!("{}", ran.text) };
    assert_eq!(second["name"], format!("{} (#2)", first["name"].as_str().unwrap()));
    assert_ne!(first["outcome"], second["outcome"]);
    project.run("test riscv64 --doc --accept").exits(0);
    project.run("test riscv64 --doc").exits(0);
    project.write("src/lib.rs", &TWINS.replace("65535", "2")).run("test riscv64 --doc").exits(1);
}

#[test]
fn ignored_ones_run_when_they_are_asked_for() {
    let project = Project::with_docs("//! ```\n//! let _ = 1;\n//! ```\n//! ```ignore\n//! panic!();\n//! ```\n");
    let (plain, ignored) = ("src/lib.rs - (line 1)", "src/lib.rs - (line 4)");
    project.run("test riscv64").exits(0).outcomes(&[(plain, "pass"), (ignored, "skip")]);
    project.run("test riscv64 -- --ignored").exits(1).outcomes(&[(ignored, "fail")]);
    project.run("test riscv64 -- --include-ignored").exits(1).outcomes(&[(plain, "pass"), (ignored, "fail")]);
}

/// Each notes its process, and they share a flag that only one of them may set.
const MERGED: &str = r#"pub fn note() {
    use std::io::Write;
    let mut file = std::fs::File::options().create(true).append(true).open("target/processes").unwrap();
    file.write_all(format!("{}\n", std::process::id()).as_bytes()).unwrap();
}
pub static ONCE: std::sync::OnceLock<()> = std::sync::OnceLock::new();
#[cfg(doctest)] #[doc = include_str!("../README.md")] struct Readme;
"#;

#[test]
fn merged_ones_share_a_process_only_to_pass_and_are_kept_until_a_file_changes() {
    let project = Project::with_docs(MERGED);
    let readme = |more: &str| project.write("README.md", &("```\ndemo::note();\n```\n".repeat(3) + more));
    let run = |options: &str| project.run(&format!("test riscv64 --doc --json target/r.json {options}"));
    let programs = || {
        let built =
            walkdir::WalkDir::new(project.root.join("target")).into_iter().flatten().map(walkdir::DirEntry::into_path);
        built
            .filter(|path| {
                path.extension().is_some_and(|ending| ending == "bin")
                    && !path.to_string_lossy().contains("incremental")
            })
            .collect::<Vec<_>>()
    };
    readme("");
    std::fs::create_dir(project.root.join("target")).unwrap();
    run("").exits(0).says("3 pass");
    let (processes, first) = (project.read("target/processes"), programs());
    assert_eq!(
        (processes.lines().count(), std::collections::HashSet::<&str>::from_iter(processes.lines()).len(), first.len()),
        (3, 1, 1)
    );
    run("--mode system").exits(0).says("3 pass");
    assert_eq!(programs(), first);

    let panics =
        "```should_panic,standalone_crate\npanic!();\n```\n```should_panic,standalone_crate\nlet _ = 1;\n```\n";
    readme(&("```\ndemo::ONCE.set(()).unwrap();\n```\n".repeat(2) + panics + "```\nassert!(false, \"so\");\n```\n"));
    let ran = run("");
    ran.exits(1).says("6 pass, 2 fail").says("should have failed");
    readme("```\nstd::process::abort();\n```\n");
    run("").exits(1).says("3 pass, 1 crash");
}
