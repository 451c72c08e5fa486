//! Accepting results, and what then counts as a difference.

use crate::project::{Project, host};

pub(crate) fn with_support(source: &str) -> Project {
    let project = Project::with_lib(source);
    let support = concat!(env!("CARGO_MANIFEST_DIR"), "/../support");
    project.write(
        "Cargo.toml",
        &format!("{}[dependencies]\neveryarch-support = {{ path = {support:?} }}\n", project.read("Cargo.toml")),
    );
    project
}

/// Its tests do what the file `plan` says, so that a change needs no build.
const STEERED: &str = r#"#![cfg(test)]
    fn told(word: &str) -> bool { std::fs::read_to_string("plan").unwrap_or_default().contains(word) }
    #[test] fn known_bad() { assert!(told("mend")) }
    #[test] fn steady() { if told("skip") { everyarch_support::skip!("told to") } assert!(!told("break")) }
    #[test] fn vectors() {
        unsafe extern "C" { safe fn getauxval(key: u64) -> u64; }
        if getauxval(16) >> 21 & 1 == 0 { everyarch_support::skip!("no vectors") }
        std::thread::spawn(|| everyarch_support::fact("lanes", if told("widen") { 8 } else { 4 })).join().unwrap();
    }"#;

const BOTH: &str = "test riscv64 --cpu sifive-u54 --cpu vlen128";
const FILE: &str = "snapshots/riscv64.snap";

#[test]
fn each_kind_of_difference_fails_and_a_partial_accept_keeps_the_rest() {
    let project = with_support(STEERED);
    project.run(BOTH).exits(1).says("skip demo::lib vectors: no vectors");
    project.run(&format!("{BOTH} --accept")).exits(0);
    let accepted = "---\nexpression: \"everyarch: demo on riscv64\"\n---\nformat 1\ncells user/sifive-u54 user/vlen128\n\n\
        binary demo::lib\nfail known_bad\npass steady\nskip vectors because \"no vectors\" @ user/sifive-u54\n\
        pass vectors @ user/vlen128\n  lanes = 4 @ user/vlen128\n";
    assert_eq!(project.read(FILE), accepted);
    let annotated = accepted.replace("fail known_bad", "fail known_bad because \"their bug\"");
    let ran = project.write(FILE, &annotated).run(BOTH);
    assert_eq!(ran.exits(0).says("user/vlen128: 2 pass, 1 expected (").test("known_bad")["reason"], "their bug");

    for (plan, words) in [
        ("mend", "known_bad: fail in the snapshot, now pass"),
        ("break", "steady: pass in the snapshot, now fail"),
        ("skip", "steady: pass in the snapshot, now skip"),
        ("widen", "the fact lanes was `4`, now `8`"),
    ] {
        project.write("plan", plan).run(BOTH).exits(1).says(words);
        assert_eq!(project.read(FILE), annotated);
    }
    assert_eq!(project.read("snapshots/riscv64.snap.new"), annotated.replace("= 4", "= 8"));

    let tools = project.read("snapshots/riscv64.tools.toml").replace("qemu = \"", "qemu = \"older than ");
    project.write("snapshots/riscv64.tools.toml", &tools).run(BOTH).exits(1).says("was accepted with qemu older than");
    project.run(&format!("{BOTH} -- steady")).exits(0);
    project.run("test riscv64 --cpu vlen128 --accept -- vectors").exits(0);
    assert_eq!(project.read(FILE), annotated.replace("= 4", "= 8"));
    assert!(!project.has("snapshots/riscv64.snap.new"));

    project
        .write("src/lib.rs", &format!("{STEERED} #[test] fn fresh() {{}}"))
        .run(BOTH)
        .exits(0)
        .says("fresh: new test");
    project
        .write("src/lib.rs", &STEERED.replace("#[test] fn steady", "fn steady"))
        .run(BOTH)
        .exits(1)
        .says("steady: vanished");
    project
        .write(FILE, &annotated.replace("pass steady", "passes steady"))
        .run(BOTH)
        .exits(2)
        .says("riscv64.snap:9: no such outcome");
}

#[test]
fn a_doctest_keeps_its_place_when_its_line_moves() {
    let project = Project::empty();
    let source = "/// ```\n/// demo::f();\n/// ```\npub fn f() {}\n";
    project
        .write("Cargo.toml", crate::project::MANIFEST)
        .write("src/lib.rs", source)
        .run("test riscv64 --accept")
        .exits(0);
    assert!(project.read(FILE).ends_with("binary demo::doc\npass \"src/lib.rs - f #1\"\n"));
    let ran = project.write("src/lib.rs", &format!("\n\n{source}")).run("test riscv64");
    assert!(ran.exits(0).cells()[0]["differences"].is_null());
}

#[test]
fn a_doctests_recorded_failure_does_not_excuse_its_failing_to_compile() {
    let project = Project::with_docs("//! ```\n//! panic!();\n//! ```\n#[test] fn a() {}");
    project.run("test riscv64 --accept").exits(0);
    project.write("src/lib.rs", &project.read("src/lib.rs").replace("panic!", "no_such"));
    project.run("test riscv64").exits(1).says("the fact failed_in was `running`, now `compiling`");
    project.write(FILE, &project.read(FILE).replace("  failed_in = running\n", "")).run("test riscv64").exits(0);
}

#[test]
fn native_cells_are_never_recorded() {
    let project = Project::with_lib("#[test] fn fails() { panic!() }");
    project.run(&format!("test {} --mode native --accept", host())).exits(1);
    assert!(!project.has("snapshots"));
}

#[test]
fn a_variant_has_its_own_features_environment_and_snapshot() {
    let project = with_support(
        r#"#[test] fn which() { everyarch_support::fact("is", format!("{} {:?}", cfg!(feature = "real"), std::env::var("HOW").ok())) }"#,
    );
    project.write("Cargo.toml", &(project.read("Cargo.toml") + "[features]\nreal = []\n"));
    project.write(
        "everyarch.toml",
        "[variants.real]\nfeatures = \"real\"\nenv = { HOW = \"fast\" }\ntargets = \"riscv64\"\n",
    );
    project.run("test all --against Real --accept").exits(0).says("not available: s390x");
    assert!(project.read("snapshots/riscv64.real.snap").contains(r#"is = "true Some(\"fast\")""#));
    assert!(!project.has(FILE));
    project.run("test riscv64 --against reel").exits(2).says("did you mean `real`?");
}
