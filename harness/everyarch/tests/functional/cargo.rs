//! A workspace is built and run as cargo would.

use crate::project::{MANIFEST, Project};

#[test]
fn a_whole_workspace_runs_in_both_modes() {
    let project = Project::empty();
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
    let more = "[dependencies]\nmacros = { path = \"macros\" }\noutside = { path = \"../outside\" }\n\
        [build-dependencies]\ncc = \"1\"\n[[test]]\nname = \"own\"\nharness = false\n[[test]]\nname = \"mimic\"\nharness = false\n\
        [[example]]\nname = \"sample\"\ntest = true\n";
    project
        .write("Cargo.toml", &format!("{MANIFEST}{more}"))
        .write(".cargo/config.toml", "[build]\nrustflags = [\"--cfg\", \"own\"]\n[env]\nGREETING = \"a 'b' $c\"\n")
        .write("../outside/Cargo.toml", &package("outside"))
        .write("../outside/src/lib.rs", "pub const FOLDER: &str = env!(\"CARGO_MANIFEST_DIR\");")
        .write("macros/Cargo.toml", &(package("macros") + "[lib]\nproc-macro = true\n"))
        .write(
            "macros/src/lib.rs",
            "/// ```\n/// assert_eq!(macros::seven!(), 7);\n/// ```\n#[proc_macro]\n\
             pub fn seven(_: proc_macro::TokenStream) -> proc_macro::TokenStream { \"7\".parse().unwrap() }\n\
             #[test] fn on_host() { assert!(!cfg!(target_arch = \"s390x\")) }",
        )
        .write("build.rs", "fn main() { cc::Build::new().file(\"first.c\").compile(\"first\"); println!(\"cargo::rustc-env=BUILT=yes\") }")
        .write("first.c", "int first_byte(void) { int one = 1; return *(char *)&one; }")
        .write("tests/own.rs", "fn main() { std::process::exit(3) }")
        .write(
            "tests/mimic.rs",
            r#"fn main() {
                let has = |word: &str| std::env::args().any(|arg| arg == word);
                if has("--list") { println!("{}", if has("--ignored") { "" } else { "good: test\nbad: test" }) }
                else { assert!(has("good")) }
            }"#,
        )
        .write("examples/sample.rs", "fn main() {} #[test] fn in_example() {}")
        .write(
            "src/lib.rs",
            r#"//! ```
//! assert!(cfg!(target_endian = "big"));
//! ```
//! ```
//! assert!(cfg!(target_endian = "little"));
//! ```
//! ```should_panic
//! panic!();
//! ```
//! ```should_panic
//! let _ = 1;
//! ```
//! ```compile_fail
//! let _: u8 = "";
//! ```
//! ```no_run
//! loop {}
//! ```
//! ```ignore
//! ?
//! ```
//! ```
//! let _: u8 = "";
//! ```
#![allow(unexpected_cfgs)]
#[test] fn as_cargo_would() {
    unsafe extern "C" { safe fn first_byte() -> i32; }
    assert_eq!(first_byte(), 0);
    assert!(cfg!(own));
    assert_eq!(macros::seven!(), 7);
    let variables = ["GREETING", "BUILT", "CARGO_PKG_NAME"].map(|name| std::env::var(name).unwrap());
    assert_eq!(variables, ["a 'b' $c", "yes", "demo"]);
    assert_eq!(std::env::current_dir().unwrap().to_str(), Some(env!("CARGO_MANIFEST_DIR")));
    assert!(std::fs::exists(format!("{}/Cargo.toml", outside::FOLDER)).unwrap());
}"#,
        );
    project.run("test s390x --workspace --mode all").exits(1).says("mismatched types").outcomes(&[
        ("as_cargo_would", "pass"),
        ("on_host", "pass"),
        ("in_example", "pass"),
        ("own", "fail"),
        ("good", "pass"),
        ("bad", "fail"),
        ("macros/src/lib.rs - seven (line 1)", "pass"),
        ("src/lib.rs - (line 1)", "pass"),
        ("src/lib.rs - (line 4)", "fail"),
        ("src/lib.rs - (line 7)", "pass"),
        ("src/lib.rs - (line 10)", "fail"),
        ("src/lib.rs - (line 13)", "pass"),
        ("src/lib.rs - (line 16)", "pass"),
        ("src/lib.rs - (line 19)", "skip"),
        ("src/lib.rs - (line 22)", "fail"),
    ]);
}

#[test]
fn debian_packages_reach_the_linker_and_the_loader() {
    let project = Project::with_lib(
        r#"#[link(name = "z")] unsafe extern "C" { fn crc32(start: u64, bytes: *const u8, count: u32) -> u64; }
        #[test] fn checks() { assert_eq!(unsafe { crc32(0, b"123456789".as_ptr(), 9) }, 0xcbf43926) }"#,
    );
    project.run("test riscv64").exits(3).says("-lz");
    let ran = project.write("everyarch.toml", "debian-packages = [\"zlib1g-dev\"]").run("test riscv64 --mode all");
    ran.exits(0).outcomes(&[("checks", "pass")]);
    for tool in ["zlib1g-dev", "gcc", "libc", "qemu", "rustc"] {
        assert!(ran.cells()[0]["tools"][tool].as_str().unwrap().contains('.'), "{tool}");
    }
    project
        .write("everyarch.toml", "debian-packages = \"zlib1g-dve\"")
        .run("test riscv64")
        .exits(2)
        .says("`zlib1g-dev`");
}

#[test]
fn build_scripts_can_use_cmake_and_pkg_config() {
    let project = Project::with_lib(
        r#"#[link(name = "sum", kind = "static")] unsafe extern "C" { safe fn sum() -> u64; }
        #[test] fn links() { assert_eq!(sum(), 0xcbf43926) }"#,
    );
    let script = r#"fn main() {
        println!("cargo::rustc-link-search={}/lib", cmake::build("c").display());
        assert!(pkg_config::probe_library("zlib").unwrap().link_paths.iter().all(|path| !path.starts_with("/usr")));
    }"#;
    let lists = "cmake_minimum_required(VERSION 3.22)\nproject(sum C)\nfind_package(ZLIB REQUIRED)\n\
        add_library(sum STATIC sum.c)\ninstall(TARGETS sum DESTINATION lib)";
    project
        .write(
            "Cargo.toml",
            &(project.read("Cargo.toml") + "[build-dependencies]\ncmake = \"0.1\"\npkg-config = \"0.3\"\n"),
        )
        .write("everyarch.toml", "debian-packages = \"zlib1g-dev\"")
        .write("build.rs", script)
        .write("c/CMakeLists.txt", lists)
        .write(
            "c/sum.c",
            "#include <zlib.h>\nunsigned long sum(void) { return crc32(0, (const Bytef *)\"123456789\", 9); }",
        );
    project.run("test riscv64").exits(0).outcomes(&[("links", "pass")]);
}

#[test]
fn a_pinned_toolchain_that_is_missing_is_never_downloaded() {
    let project = Project::with_lib("#[test] fn works() {}");
    project.write("rust-toolchain.toml", "[toolchain]\nchannel = \"1.0.0\"\n");
    project.write_script(
        "bin/rustc",
        "echo \"toolchain 1.0.0 is not installed; auto-install: $RUSTUP_AUTO_INSTALL\" >&2; exit 1",
    );
    let mut command = project.command("test riscv64");
    command.env("RUSTC", project.root.join("bin/rustc")).env("RUSTUP_AUTO_INSTALL", "1");
    project.run_command(&mut command).exits(4).says("is not installed; auto-install: 0");
}

#[test]
fn a_build_failure_on_one_target_does_not_stop_the_others() {
    let project =
        Project::with_lib("#[cfg(target_endian = \"big\")] compile_error!(\"not here\"); #[test] fn works() {}");
    let ran = project.run("test s390x riscv64");
    ran.exits(3).says("not here");
    assert_eq!(ran.cells()[0]["error"]["kind"], "build");
    assert_eq!(ran.cells()[1]["tests"][0]["outcome"], "pass");
}
