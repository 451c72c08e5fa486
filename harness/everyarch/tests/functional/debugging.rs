//! From a failure to its cause.

use crate::project::Project;

const NEEDS_ZBB: &str = r#"#[inline(never)] fn larger(mut a: u64, b: u64) -> u64 {
        unsafe { std::arch::asm!(".option push", ".option arch, +zbb", "maxu {0}, {0}, {1}", ".option pop", inout(reg) a, in(reg) b) };
        a
    }
    #[test] fn picks() { assert_eq!(larger(1, 2), 2) }
    #[test] fn other() {}"#;

#[test]
fn an_illegal_instruction_names_its_function_and_cpu_and_the_rerun_command_works() {
    let project = Project::with_lib(NEEDS_ZBB);
    let ran = project.run("test riscv64 --cpu sifive-u54 --mode all");
    for cell in ran.exits(1).cells() {
        let test = &cell["tests"][1];
        assert_eq!(
            test["reason"],
            "the process was killed by SIGILL: an instruction in `demo::larger` is illegal on the cpu sifive-u54"
        );
        let again = project.run_command(project.program("sh").args(["-c", test["rerun"].as_str().unwrap()]));
        again.exits(1).says("1 crash in 1 cell").says(cell["mode"].as_str().unwrap());
    }
}

#[test]
fn gdb_stops_in_the_test_with_symbols_in_both_modes() {
    let project = Project::with_lib(NEEDS_ZBB);
    for mode in ["user", "system"] {
        let mut command =
            project.command(&format!("test riscv64 --cpu sifive-u54 --mode {mode} --gdb -- --exact picks"));
        let ran = project.run_with_input(&mut command, b"continue\nbacktrace\ninfo sharedlibrary\nkill\nquit\n");
        ran.exits(0).says("SIGILL").says("demo::larger").says("src/lib.rs:2").says("libc.so.6");
    }
    project.run("test riscv64 --gdb").exits(2).says("leaves 2 tests");
}
