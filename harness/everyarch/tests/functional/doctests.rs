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
