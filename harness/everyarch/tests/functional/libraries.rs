//! Which C library a program gets: musl static or dynamic, and older releases of glibc.

use crate::project::Project;

const LINKAGE: &str = "#[test] fn is_static() { assert!(cfg!(target_feature = \"crt-static\")) }
    #[test] #[should_panic] fn unwinds() { panic!() }";

#[test]
fn musl_is_linked_as_the_project_would_ship_it() {
    let project = Project::with_lib(LINKAGE);
    project.run("test x86_64-musl --mode all").exits(0).outcomes(&[("is_static", "pass"), ("unwinds", "pass")]);
    project.write(".cargo/config.toml", "[build]\nrustflags = [\"-Ctarget-feature=-crt-static\"]");
    project.run("test x86_64-musl --no-host-check").exits(1).outcomes(&[("is_static", "fail"), ("unwinds", "pass")]);
}

#[test]
fn a_program_is_built_for_an_old_glibc_and_runs_with_it() {
    let project = Project::with_lib(
        "unsafe extern \"C\" { fn gnu_get_libc_version() -> *const std::ffi::c_char; }
        #[test] fn is_old() { assert_eq!(unsafe { std::ffi::CStr::from_ptr(gnu_get_libc_version()) }, c\"2.17\") }
        #[test] #[should_panic] fn unwinds() { panic!() }",
    );
    let ran = project.run("test x86_64 --glibc 2.17 --mode all");
    ran.exits(0).outcomes(&[("is_old", "pass"), ("unwinds", "pass")]);
    assert_eq!((ran.cells().len(), &ran.cells()[0]["target"]), (2, &"x86_64-glibc2.17".into()));

    project.write(
        "src/lib.rs",
        "unsafe extern \"C\" { safe fn gettid() -> i32; } #[test] fn is_new() { assert!(gettid() > 0) }",
    );
    project.run("test x86_64-glibc2.17").exits(3).says("gettid");
    project.run("test mips --glibc 2.17").exits(2).says("mips cannot have glibc 2.17");
    project.run("matrix common --glibc 2.17").exits(0).says("aarch64-glibc2.17").does_not_say("riscv64");
}
