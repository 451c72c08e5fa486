//! Meson projects.

use crate::ctest::ACTOR;
use crate::project::Project;

const BUILD: &str = r#"project('shapes', 'c')
part = shared_library('part', 'part.c')
actor = executable('actor', 'actor.c', link_with: part, build_by_default: false)
test('order', actor, args: ['exit', host_machine.endian() == 'big' and host_machine.cpu_family() == 's390x' ? '0' : '1'])
test('fails', actor, args: ['exit', '3'], suite: 'one')
test('fails', actor, args: ['exit', '0'], suite: 'other')
test('skips [really]', actor, args: ['exit', '77'])
test('should fail', actor, args: ['exit', '1'], should_fail: true)
test('does not fail', actor, should_fail: true)
test('aborts', actor, args: 'abort')
test('hangs', actor, args: 'hang', timeout: 1)
test('has', actor, args: ['has', 'OWN'], env: {'OWN': '1'})
test('has setup', actor, args: ['has', 'SETUP'])
test('script', find_program('sh'), args: ['-c', 'test $("$0" machine) = s390x', actor])
test('tap', find_program('sh'), args: ['-c', '"$0"; echo 1..2; echo ok; echo not ok', actor], protocol: 'tap')
test('hosts', find_program('true'))
test('excluded', actor, args: ['exit', '1'], suite: 'slow')
add_test_setup('usual', is_default: true, env: {'SETUP': '1'}, exclude_suites: 'slow')
"#;

fn project() -> Project {
    let project = Project::named("größe it's");
    project.write("meson.build", BUILD).write("actor.c", ACTOR).write("part.c", "int part;");
    project
}

#[test]
fn meson_runs_and_judges_its_tests_in_both_modes() {
    let project = project();
    let ran = project.run("test s390x --mode all --meson .");
    ran.exits(1).outcomes(&[
        ("order", "pass"),
        ("fails", "fail"),
        ("fails (#2)", "pass"),
        ("skips [really]", "skip"),
        ("should fail", "pass"),
        ("does not fail", "fail"),
        ("aborts", "crash"),
        ("hangs", "timeout"),
        ("has", "pass"),
        ("has setup", "pass"),
        ("script", "pass"),
        ("tap", "fail"),
        ("hosts", "pass"),
    ]);
    assert_eq!((&ran.test("hosts")["ran_on"], &ran.test("has")["binary"]), (&"host".into(), &"shapes::meson".into()));
    let some = [("has", "pass"), ("has setup", "pass"), ("skips [really]", "skip")];
    project.run("test s390x --meson . -- has skips").exits(0).outcomes(&some);
}

#[test]
fn under_exec_meson_builds_for_the_target() {
    let project = project();
    let script = "meson setup b && meson test -C b order && ninja --version && ctest --version";
    project.run_command(project.command("exec s390x -- sh -ec").arg(script)).exits(0).says("cpu family: s390x");
}
