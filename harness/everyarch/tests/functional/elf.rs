//! A program that cannot start is explained before it is tried.

use crate::project::Project;

#[test]
fn what_keeps_a_program_from_starting_is_named() {
    let project = Project::empty();
    project
        .write("main.c", "int fresh(void); int main(void) { return fresh(); }")
        .write("fresh.c", "int fresh(void) { return 7; }");
    project.write("versions", "GLIBC_2.99 { global: fresh; };");
    project.cross_shell(
        r#"mkdir stub
        "$CC" -shared -fPIC fresh.c -o libfresh.so
        "$CC" main.c -L. -lfresh -o needs-library
        "$CC" main.c fresh.c -o whole
        "$CC" main.c fresh.c -Wl,--dynamic-linker=/lib/ld-other.so.1 -o needs-loader
        "$CC" -shared -fPIC fresh.c -Wl,-soname,libm.so.6,--version-script=versions -o stub/libnew.so
        "$CC" main.c -Lstub -lnew -o needs-version"#,
    );
    project.run("run riscv64 -- ./whole").exits(7);
    project
        .run("run s390x -- ./whole")
        .exits(4)
        .says("is built for riscv (64-bit, little-endian), but s390x runs s390");
    project.run("run riscv64 -- ./needs-loader").exits(4).says("needs the loader /lib/ld-other.so.1");
    project.run("run riscv64 -- ./needs-library").exits(4).says("needs the library libfresh.so");
    project
        .run_command(project.command("run riscv64 -- ./needs-library").env("LD_LIBRARY_PATH", &project.root))
        .exits(7);
    project
        .run("run riscv64 -- ./needs-version")
        .exits(4)
        .says("needs fresh@GLIBC_2.99, which is newer than the target's libm.so.6");
    project.run("run riscv64 -- ./absent").exits(2).says("there is no program");
}
