//! What a program finds around it in a cell, as it would on an installed system.

use crate::project::Project;

const CHECKS: &str = r#"#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <iconv.h>
#include <locale.h>
#include <netdb.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wctype.h>
#define CHECK(holds) if (!(holds)) return puts("no: " #holds), 1
int main(int count, char **words) {
    CHECK(setlocale(LC_ALL, "C.UTF-8") && mbstowcs(0, "caf\xc3\xa9", 0) == 4 && towupper(0xe9) == 0xc9);
    char text[] = "\xe2\x82\xac", converted[2], *from = text, *to = converted;
    size_t left = 3, room = 2;
    iconv_t converter = iconv_open("ISO-8859-15", "UTF-8");
    CHECK(converter != (iconv_t)-1 && !iconv(converter, &from, &left, &to, &room) && converted[0] == (char)0xa4);
    time_t epoch = 0;
    CHECK(!setenv("TZ", "Asia/Tokyo", 1) && localtime(&epoch)->tm_hour == 9);
    CHECK(getpwnam("nobody") && getsid(0) != getpid());
    /* In user mode these two are the host's, whose session is 0 if it began outside a container. */
    CHECK(count == 1 || (getservbyname("ssh", "tcp") && getsid(0) > 0));
    int status, child = fork();
    if (!child) execl("/bin/sh", "any name", "-c", "test \"$0\" = 'any name'", NULL), _exit(9);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    int outer = posix_openpt(O_RDWR);
    CHECK(!unlockpt(outer) && open(ptsname(outer), O_RDWR) >= 0 && !close(outer) && !usleep(100000));
}"#;

#[test]
fn the_c_library_has_its_data_on_a_big_endian_target() {
    let project = Project::empty();
    project.write("checks.c", CHECKS).run_command(project.command("exec s390x -- sh -c").arg("$CC checks.c")).exits(0);
    project.run("run s390x -- ./a.out").exits(0);
    project.run("run s390x --mode system -- ./a.out guest").exits(0);
}

const USER: &str = r#"#include <openssl/provider.h>
#include <stdlib.h>
double cblas_ddot(int, const double *, int, const double *, int);
int outside(void);
int main(void) {
    double two = 2;
    return cblas_ddot(1, &two, 1, &two, 1) != 4 || !OSSL_PROVIDER_load(0, "legacy") || outside() || system("hello");
}"#;

#[test]
fn packages_are_at_their_own_paths_and_a_guest_sees_a_programs_rpath() {
    let (project, elsewhere) = (Project::empty(), tempfile::tempdir().unwrap());
    let packages = r#"debian-packages = ["libblas-dev", "libssl-dev", "hello"]"#;
    project
        .write("everyarch.toml", packages)
        .write("user.c", USER)
        .write("outside.c", "int outside(void) { return 0; }");
    project.cross_shell(&format!(
        "$CC -shared outside.c -o {0}/liboutside.so; $CC user.c -lblas -lcrypto -L{0} -loutside -Wl,-rpath,{0}",
        elsewhere.path().display()
    ));
    for mode in ["user", "system"] {
        project.run(&format!("run riscv64 --mode {mode} -- ./a.out")).exits(0).says("Hello, world!");
    }
}

#[test]
fn static_libraries_of_the_compiler_are_there_when_a_build_asks_for_them() {
    let project = Project::empty();
    project.write("a.cc", "#include <iostream>\nint main() { std::cout << \"whole\"; }");
    project.cross_shell("test -s \"$($CC -print-file-name=libstdc++.a)\"; $CXX -static a.cc");
    project.run("run riscv64 -- ./a.out").exits(0).says("whole");
}
