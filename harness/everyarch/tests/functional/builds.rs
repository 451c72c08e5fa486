//! Builds that do more than compile: bindgen, a cargo within a test, coverage, sanitizers, and other compilers.

use crate::ctest::ACTOR;
use crate::project::Project;

#[test]
fn bindgen_sees_the_targets_headers() {
    let project = Project::with_lib(
        r#"#![allow(warnings)]
        include!(concat!(env!("OUT_DIR"), "/bound.rs"));
        #[test] fn has_the_targets_layout() { assert_eq!((size_of::<stat>(), GIVEN), (128, 7)) }"#,
    );
    project.declare(
        "[build-dependencies]\nbindgen = { version = \"0.72\", default-features = false, features = [\"runtime\"] }",
    );
    project.write(
        "build.rs",
        r##"fn main() {
            let header = "#include <stdatomic.h>\n#include <sys/stat.h>\nstatic const int GIVEN = FROM_USER;";
            let bound = bindgen::builder().header_contents("a.h", header).allowlist_item("GIVEN").allowlist_type("stat");
            bound.generate().unwrap().write_to_file(std::env::var("OUT_DIR").unwrap() + "/bound.rs").unwrap();
        }"##,
    );
    let mut command = project.command("test riscv64");
    project.run_command(command.env("BINDGEN_EXTRA_CLANG_ARGS", "-DFROM_USER=7")).exits(0);
}

#[test]
fn a_cargo_that_a_test_starts_builds_for_the_cell_in_the_projects_build_dir() {
    let (project, elsewhere) = (Project::with_lib(""), tempfile::tempdir().unwrap());
    project.write(".cargo/config.toml", &format!("[build]\nbuild-dir = {:?}\n", elsewhere.path()));
    project.write("build.rs", "fn main() {}");
    project.write("src/main.rs", "fn main() { print!(\"{}\", std::env::consts::ARCH) }").write(
        "tests/t.rs",
        r#"#[test] fn scratch() { std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/x"), "x").unwrap() }
        #[test] fn nested() {
            let ran = std::process::Command::new(env!("CARGO")).args(["run", "-q"]).output().unwrap();
            assert_eq!(ran.stdout, b"riscv64", "{ran:?}");
        }
        #[test] fn by_hand() {
            let rustc = std::env::var("RUSTC").unwrap_or("rustc".into());
            assert!(std::process::Command::new(rustc).arg("src/main.rs").status().unwrap().success());
            assert_eq!(std::process::Command::new("./main").output().unwrap().stdout, b"riscv64");
        }"#,
    );
    project.run("test riscv64").exits(0).outcomes(&[("scratch", "pass"), ("nested", "pass"), ("by_hand", "pass")]);
    project.run("test riscv64 --mode system -- scratch").exits(0);
    assert!(elsewhere.path().join("everyarch").is_dir());
}

#[test]
fn each_guests_profile_for_coverage_reaches_the_host() {
    let (project, profiles) = (Project::with_lib("#[test] fn one() {}"), tempfile::tempdir().unwrap());
    let count = || {
        std::fs::read_dir(profiles.path().join("new"))
            .unwrap()
            .flatten()
            .filter(|file| file.metadata().unwrap().len() > 0)
            .count()
    };
    let run = || {
        let mut command = project.command("test riscv64 --mode system");
        command
            .env("RUSTFLAGS", "-Cinstrument-coverage")
            .env("LLVM_PROFILE_FILE", profiles.path().join("new/%p.profraw"));
        project.run_command(&mut command).exits(0);
        count()
    };
    let first = run();
    assert!(first > 0 && run() > first);
}

#[test]
fn a_sanitizer_finds_faults_or_is_refused() {
    let lists = "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\n\
        add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)\nadd_link_options(-fsanitize=address,undefined)\n\
        add_executable(t t.c)\nforeach(name sound overruns wraps)\nadd_test(NAME ${name} COMMAND t ${name})\nendforeach()\n";
    let source = "#include <stdlib.h>\nint main(int count, char **words) { char *volatile block = malloc(8);\n\
        block[*words[1] == 'o' ? 8 : 7] = 1; free(block); volatile int sum = 0x7ffffffe; sum += *words[1] == 'w' ? count : 0; }";
    let project = Project::empty();
    project.write("CMakeLists.txt", lists).write("t.c", source);
    let ran = project.run("test aarch64 --mode all --cmake .");
    ran.exits(1).says("heap-buffer-overflow").says("signed integer overflow");
    ran.outcomes(&[("sound", "pass"), ("overruns", "fail"), ("wraps", "fail")]);
    project.run("test s390x --cmake .").exits(4).says("AddressSanitizer does not work in s390x user").outcomes(&[]);
    project.run("test s390x --cmake . -D CMAKE_EXE_LINKER_FLAGS=-static-libasan").exits(4).says("does not work");
    project.run("test aarch64 --cmake . -D CMAKE_EXE_LINKER_FLAGS=-static-libasan").exits(4).says("linked statically");
}

#[test]
fn the_compiler_may_be_clang_with_arguments() {
    let project = Project::empty();
    project.write(".everyarch/targets/riscv64.toml", "[tools]\ncc = \"clang -DGIVEN\"\n");
    let source = "#if !defined __clang__ || !defined GIVEN\n#error\n#endif\n#include <string>\nint main() { return std::string(\"a\").size() - 1; }";
    project.write("actor.c", ACTOR).write("a.cc", source);
    let script = "$CC -Werror -c actor.c && $CC actor.o -o actor && ./actor machine && $CXX a.cc && ./a.out";
    project.run_command(project.command("exec riscv64 -- sh -c").arg(script)).exits(0).says("riscv64\n");
}
