//! Projects of the autotools.

use crate::ctest::ACTOR;
use crate::project::Project;

const CONFIGURE: &str = r#"AC_INIT([shapes], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
LT_INIT([disable-static])
AC_RUN_IFELSE([AC_LANG_PROGRAM([], [[int one = 1; return *(char *)&one;]])], [order=0], [order=1], [order=2])
AC_SUBST([order])
AC_CONFIG_FILES([Makefile old/Makefile])
AC_OUTPUT
"#;

const MAKEFILE: &str = "SUBDIRS = . old
lib_LTLIBRARIES = libpart.la
libpart_la_SOURCES = part.c
check_PROGRAMS = actor
actor_LDADD = libpart.la
AM_TESTS_ENVIRONMENT = ORDER=@order@; export ORDER;
TESTS = actor order.sh skips.sh fails.sh expected.sh unexpected.sh aborts.sh hosts.sh
XFAIL_TESTS = expected.sh unexpected.sh
check-local: check-TESTS\n\ttest ! -e broken && grep TOTAL:.8 test-suite.log
";

#[test]
fn automakes_harness_runs_and_judges_its_tests_in_both_modes() {
    let project = Project::empty();
    project
        .write("configure.ac", CONFIGURE)
        .write("Makefile.am", MAKEFILE)
        .write("actor.c", ACTOR)
        .write("part.c", "int part;");
    project.write("old/Makefile.am", "AUTOMAKE_OPTIONS = serial-tests\nTESTS = serial.sh\n");
    for (name, command) in [
        ("order", "./actor exit $ORDER"),
        ("skips", "./actor exit 77"),
        ("fails", "echo its own words; ./actor exit 3"),
        ("expected", "./actor exit 1"),
        ("unexpected", "./actor"),
        ("aborts", "exec ./actor abort"),
        ("hosts", "true"),
        ("old/serial", "echo SKIP: no; test $(../actor machine) = s390x"),
    ] {
        project.write_script(&format!("{name}.sh"), command);
    }
    // The autotools refuse a folder with a name like the project's.
    let build = tempfile::tempdir().unwrap();
    let run = |options: &str| {
        project.run(&format!("test s390x --autotools . --target-dir {} {options}", build.path().display()))
    };
    let ran = run("--mode all");
    ran.exits(1).says("its own words").outcomes(&[
        ("actor", "pass"),
        ("order.sh", "pass"),
        ("skips.sh", "skip"),
        ("fails.sh", "fail"),
        ("expected.sh", "pass"),
        ("unexpected.sh", "fail"),
        ("aborts.sh", "crash"),
        ("hosts.sh", "pass"),
        ("old/serial.sh", "pass"),
    ]);
    assert_eq!(
        (&ran.test("hosts.sh")["ran_on"], &ran.test("actor")["binary"]),
        (&"host".into(), &"shapes::check".into())
    );
    assert!(!project.has("configure") && !project.has("Makefile.in"));

    // An edit is built, and a rule beside the tests counts too.
    project.write("actor.c", "int main(void) { return 5; }").write("broken", "");
    run("-- actor check").exits(1).outcomes(&[("actor", "fail"), ("make check", "fail")]);
}

#[test]
fn a_rule_of_the_projects_own_may_run_its_tests_again() {
    let project = Project::named("plain");
    let configure =
        "AC_INIT([a], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    let makefile = "TESTS = t\ncheck_PROGRAMS = t\ncheck-local:\n\tAGAIN=$$SET $(MAKE) $(AM_MAKEFLAGS) check-TESTS\n";
    project.write("configure.ac", configure).write("Makefile.am", makefile);
    project.write("t.c", "#include <stdlib.h>\nint main(void) { return getenv(\"AGAIN\") && *getenv(\"AGAIN\"); }");
    let run = |value: &str| {
        project.run_command(project.command("test s390x --autotools . --no-host-check").env("SET", value))
    };
    run("").exits(0).outcomes(&[("t", "pass"), ("make check", "pass")]);
    run("so").exits(1).outcomes(&[("t", "pass"), ("make check", "fail")]);
}

#[test]
fn what_make_check_reaches_by_the_projects_own_rules_runs() {
    let project = Project::named("plain");
    let configure = "AC_INIT([a], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n\
        AC_CONFIG_FILES([Makefile hand/Makefile aside/Makefile])\nAC_OUTPUT\n";
    let tested = "TESTS = t\ncheck_PROGRAMS = t\n";
    let top = "SUBDIRS = . hand\nDIST_SUBDIRS = aside\ncheck: again\nagain: t\n\tAS=again $(MAKE) check-TESTS\n\
        check-local:\n\tAS=aside $(MAKE) -C aside check\n";
    project.write("configure.ac", configure).write("Makefile.am", &[tested, top].concat());
    project.write("hand/Makefile.in", "all:\ncheck:\n\t$(MAKE) check-local\ncheck-local:\n\tAS=hand ../t\n");
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int main(void) {
            const char *as = getenv("AS") ?: "plain";
            fprintf(fopen(getenv("RAN"), "a"), "%s ", as);
            return !strcmp(as, getenv("BREAK"));
        }"#;
    project.write("aside/Makefile.am", tested).write("t.c", source).write("aside/t.c", source);
    let run = |broken: &str| {
        let mut command = project.command("test s390x --autotools . --no-host-check");
        project.run_command(command.env("BREAK", broken).env("RAN", project.root.join("ran")))
    };
    run("none").exits(0);
    let ran = project.read("ran");
    let mut ran: Vec<_> = ran.split_whitespace().collect();
    ran.sort_unstable();
    assert_eq!(ran, ["again", "aside", "hand", "plain"]);
    run("hand").exits(1).outcomes(&[("t", "pass"), ("make check", "fail")]);
}
