//! What a test starts runs on the cell's cpu, and the emulator takes nothing from the test's environment.

use crate::project::{Project, host};

/// The limit is that of a namespace of the test's own.
const NO_NAMESPACES: &str = "echo 0 > /proc/sys/user/max_user_namespaces";

const ALL_START: &[(&str, &str)] = &[("with_no_environment", "pass"), ("through_a_shell", "pass"), ("itself", "pass")];

/// Its tests pass if their children find a newer feature of the cpu to be as `has_feature` says, and run as `user`.
fn starts_programs(has_feature: bool, user: u32) -> Project {
    let project = Project::with_lib("");
    let tool = r#"fn main() {
        unsafe extern "C" { safe fn getuid() -> u32; safe fn getauxval(key: u64) -> u64; }
        #[cfg(target_arch = "x86_64")] let wide = is_x86_feature_detected!("sse4.2");
        #[cfg(target_arch = "aarch64")] let wide = getauxval(16) >> 8 & 1 == 1;
        #[cfg(target_arch = "riscv64")] let wide = getauxval(16) >> 21 & 1 == 1;
        print!("{wide} {} {:?}", getuid(), std::env::args().collect::<Vec<_>>().last().unwrap());
        if std::env::args().len() == 1 { print!(" {}", std::env::vars_os().count()) }
    }"#;
    let tests = r#"use std::{os::unix::process::CommandExt, process::Command};
        const TOOL: &str = env!("CARGO_BIN_EXE_my-tool");
        fn output(command: &mut Command) -> String { String::from_utf8(command.output().unwrap().stdout).unwrap() }
        #[test] fn with_no_environment() { assert_eq!(output(Command::new(TOOL).arg0("alias").env_clear()), "WANTED \"alias\" 0") }
        #[test] fn through_a_shell() { assert_eq!(output(Command::new("sh").args(["-c", "\"$0\" 'a b'", TOOL])), "WANTED \"a b\"") }
        #[test] fn itself() { assert!(output(Command::new(std::env::current_exe().unwrap()).arg("--list")).contains("itself: test")) }"#;
    project.write("src/bin/my-tool.rs", tool);
    project.write("tests/start.rs", &tests.replace("WANTED", &format!("{has_feature} {user}")));
    project
}

fn own_user() -> u32 {
    rustix::process::getuid().as_raw()
}

/// The host's own architecture, with a cpu that lacks the feature.
fn oldest_of_host() -> String {
    format!("{} --cpu {}", host(), if host() == "x86_64" { "baseline" } else { "cortex-a53" })
}

#[test]
fn a_test_starts_other_programs_on_its_own_cpu() {
    starts_programs(true, own_user()).run("test riscv64 --cpu vlen256 --mode all").exits(0).outcomes(ALL_START);
    starts_programs(false, own_user()).run("test riscv64 --cpu sifive-u54").exits(0).outcomes(ALL_START);
}

#[test]
fn so_it_does_on_the_hosts_own_architecture() {
    starts_programs(false, own_user()).run(&format!("test {}", oldest_of_host())).exits(0).outcomes(ALL_START);
}

#[test]
fn so_it_does_without_user_namespaces() {
    let project = starts_programs(false, 0);
    for cell in ["riscv64 --cpu sifive-u54", &oldest_of_host()] {
        project.run_confined(NO_NAMESPACES, &format!("test {cell}")).exits(0).outcomes(ALL_START);
    }
    project.run_confined(NO_NAMESPACES, "test riscv64 --cpu sifive-u54 --nextest").exits(0).outcomes(ALL_START);
}

#[test]
fn a_traced_test_sees_no_debugger() {
    let project = Project::with_lib(
        r#"#[test] fn itself() { assert!(std::fs::read_to_string("/proc/self/status").unwrap().contains("\nTracerPid:\t0\nUid:")) }"#,
    );
    project.run_confined(NO_NAMESPACES, "test riscv64").exits(0).outcomes(&[("itself", "pass")]);
    project.run_confined(NO_NAMESPACES, "exec riscv64 -- cargo test").exits(0).says("1 passed");
}

#[test]
fn the_emulator_adds_nothing_to_what_a_dying_program_prints() {
    let project = Project::empty();
    project
        .write("a.c", "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { fputs(\"boom\", stderr); abort(); }");
    project.cross_shell("$CC a.c; (./a.out 2> printed) 2> /dev/null || true");
    assert_eq!(project.read("printed").trim_end_matches("Aborted\n"), "boom");
}

#[test]
fn root_keeps_its_power_over_mounts() {
    let project = starts_programs(true, 0);
    let mounts = r#"#[test] fn mounts() {
        assert!(std::process::Command::new("mount").args(["-t", "tmpfs", "none", "src"]).status().unwrap().success());
    }"#;
    project.write("tests/mounts.rs", mounts);
    let all = [ALL_START, &[("mounts", "pass")]].concat();
    project.run_confined("true", "test riscv64 --cpu vlen256").exits(0).outcomes(&all);
}

#[test]
fn so_does_a_child_in_namespaces_of_its_own() {
    let project = starts_programs(false, 0);
    let tests = r#"fn start_under(options: &str) {
            let mut command = std::process::Command::new("unshare");
            command.arg("--map-root-user").args(options.split(' ')).args([env!("CARGO_BIN_EXE_my-tool"), "word"]);
            let output = command.output().unwrap();
            assert_eq!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), "false 0 \"word\"");
        }
        #[test] fn network() { start_under("--net") }
        #[test] fn processes() { start_under("--pid --fork") }
        #[test] fn processes_with_their_own_proc() { start_under("--pid --fork --mount-proc") }"#;
    project.write("tests/start.rs", tests);
    let all = [("network", "pass"), ("processes", "pass"), ("processes_with_their_own_proc", "pass")];
    for cell in ["riscv64 --cpu sifive-u54", &oldest_of_host()] {
        project.run(&format!("test {cell}")).exits(0).outcomes(&all);
    }
}

#[test]
fn so_does_a_program_that_another_compiler_linked() {
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        #include <sys/auxv.h>
        #include <unistd.h>
        int main(int count, char **words) {
        #ifdef __x86_64__
            int has = __builtin_cpu_supports("sse4.2");
        #else
            int has = getauxval(AT_HWCAP) >> 8 & 1;
        #endif
            printf("%s %s;", count > 1 ? words[1] : "first", has ? "new" : "old");
            fflush(stdout);
            if (count == 1 && system("./static by-shell") == 0) execl(words[0], words[0], "by-exec", NULL);
        }"#;
    let project = Project::empty();
    project.write("cpu.c", source);
    project
        .run_command(project.program("sh").args(["-c", "cc cpu.c -o dynamic && cc -static cpu.c -o static"]))
        .exits(0);
    let line = format!("run {} -- ./dynamic", oldest_of_host());
    for ran in [project.run(&line), project.run_confined(NO_NAMESPACES, &line)] {
        ran.exits(0).says("first old;by-shell old;by-exec old;");
    }
}

#[test]
fn where_children_cannot_be_followed_the_cell_fails_and_says_why() {
    // A process has one tracer at most, and here the outer run is that.
    let project = Project::with_lib("#[test] fn plain() {}");
    let line = format!("exec s390x -- {} test riscv64", crate::project::BINARY);
    project.run_confined(NO_NAMESPACES, &line).exits(4).says("cannot be kept on the cell's cpu");
}

#[test]
fn the_emulators_own_variables_reach_the_test_and_steer_nothing() {
    let project = Project::with_docs(
        r#"//! ```
        //! panic!("must fail");
        //! ```
        #[test] fn sees_them() { assert_eq!(std::env::var("QEMU_VERSION").unwrap(), "10.0.0") }
        #[test] fn so_does_its_child() {
            let listed = std::process::Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
            assert!(String::from_utf8(listed.stdout).unwrap().contains("sees_them: test") && listed.stderr.is_empty());
        }"#,
    );
    project.declare("[[test]]\nname = \"own\"\nharness = false").write("tests/own.rs", "fn main() { panic!() }");
    let mut command = project.command("test riscv64 --mode all");
    command.envs([("QEMU_VERSION", "10.0.0"), ("QEMU_STRACE", "1"), ("QEMU_CPU", "nonsense")]);
    project.run_command(&mut command).exits(1).outcomes(&[
        ("sees_them", "pass"),
        ("so_does_its_child", "pass"),
        ("own", "fail"),
        ("src/lib.rs - (line 1)", "fail"),
    ]);
}
