//! A process in a guest behaves as a local one, and sees only what it should.

use std::os::unix::process::ExitStatusExt;

use crate::project::{BINARY, Project, Ran};

fn shell(project: &Project, script: &str) -> Ran {
    project.run_command(project.command("run riscv64 --mode system -- sh -ec").arg(script))
}

#[test]
fn streams_are_separate_and_byte_exact() {
    let project = Project::empty();
    let mut rng = fastrand::Rng::with_seed(1);
    let input: Vec<u8> = (0..3_000_000).map(|_| rng.u8(..)).collect();
    let mut command = project.command("run riscv64 --mode system -- sh -c");
    command
        .args(["cat; printf '%s|%s|%s' \"$1\" \"$WORDS\" \"$PWD\" > /dev/stderr; exit 42", "sh", "a  'b'\n"])
        .env("WORDS", "ü $x");
    shell(&project, "true").exits(0);
    let output = project.run_with_input(&mut command, &input).output;
    assert!(output.stdout == input, "{} bytes came back", output.stdout.len());
    assert_eq!(String::from_utf8(output.stderr).unwrap(), format!("a  'b'\n|ü $x|{}", project.root.display()));
    assert_eq!(output.status.code(), Some(42));
    assert_eq!(shell(&project, "kill -USR1 $$").output.status.signal(), Some(10));
}

#[test]
fn a_signal_reaches_the_program() {
    let project = Project::empty();
    let script = "trap 'exit 5' TERM; : > started; while :; do sleep 0.1; done";
    let mut harness = project.command("run riscv64 --mode system -- sh -c").arg(script).spawn().unwrap();
    project.wait_for_file("started", &mut harness);
    crate::processes::signal(harness.id(), rustix::process::Signal::TERM);
    project.finish(harness).exits(5);
}

#[test]
fn the_guest_is_a_whole_machine_with_no_network_and_none_of_the_host() {
    let project = Project::empty();
    project.write("../private", "");
    let script = "test $(nproc) -ge 2; test -e /proc/self/maps -a -d /sys/kernel -a -e /dev/pts/ptmx
        touch /tmp/x /dev/shm/x made-inside; test ! -e ../private; grep -qx ID=everyarch /etc/os-release
        test \"$(ls /sys/class/net)\" = lo; ifconfig lo | grep -q UP
        id -u; date +%s; head -c16 /dev/urandom | md5sum";
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let (before, first, after) = (now(), shell(&project, script), now());
    let lines =
        |ran: &Ran| String::from_utf8_lossy(&ran.exits(0).output.stdout).lines().map(String::from).collect::<Vec<_>>();
    let (first, second) = (lines(&first), lines(&shell(&project, script)));
    assert_eq!(first[0], rustix::process::getuid().as_raw().to_string());
    assert!((before..=after).contains(&first[1].parse().unwrap()), "the clock says {}", first[1]);
    assert_ne!(first[2], second[2], "two restores gave the same random bytes");
    assert!(project.has("made-inside"));
}

#[test]
fn every_cpus_timer_runs_after_a_restore() {
    let project = Project::with_lib(
        r#"#[test] fn sleeps() {
            for mask in ["1", "2"] { assert!(std::process::Command::new("taskset").args([mask, "sleep", "0.1"]).status().unwrap().success()) }
        }"#,
    );
    project
        .run("test riscv64 ppc64le --mode system --cpu sifive-u54 --cpu rva23 --cpu power9")
        .exits(0)
        .outcomes(&[("sleeps", "pass")]);
}

#[test]
fn a_rebuilt_program_is_never_stale_in_a_running_guest() {
    let project = Project::empty();
    // The same size, the same time and the same inode: only the contents tell them apart.
    let script = r#"for code in 3 4; do
            echo "int main(void) { return $code; }" | "$CC" -x c - -o new
            cat new > program; chmod +x program; touch -d 2020-01-01 program
            "$0" run riscv64 -- ./program; echo "gave $?"
        done"#;
    let ran = project.run_command(project.command("exec riscv64 --mode system -- sh -c").args([script, BINARY]));
    ran.exits(0).says("gave 3\ngave 4");
}

#[test]
fn a_program_from_elsewhere_runs_without_showing_its_folder() {
    let project = Project::empty();
    project.write_script("../elsewhere/tool", "ls ../elsewhere || echo hidden");
    project.run("run riscv64 --mode system -- ../elsewhere/tool").exits(0).says("hidden");
}

#[test]
fn pages_pick_the_kernel() {
    let project = Project::with_lib(
        "#[test] fn pages() { unsafe extern \"C\" { safe fn getpagesize() -> i32; } assert_eq!(getpagesize(), 4096) }",
    );
    let ran = project.run("test aarch64 --pages 16K");
    ran.exits(1).outcomes(&[("pages", "fail")]);
    assert_eq!((&ran.cells()[0]["mode"], &ran.cells()[0]["page_size"]), (&"system".into(), &16384.into()));
}

#[test]
fn shell_gives_a_terminal() {
    let project = Project::empty();
    let mut command = project.program("script");
    command
        .args(["-qec", "exec \"$EVERYARCH\" shell riscv64", "/dev/null"])
        .env("EVERYARCH", BINARY)
        .stdin(std::process::Stdio::piped());
    let mut terminal = command.spawn().unwrap();
    let mut keys = terminal.stdin.take().unwrap();
    std::io::Write::write_all(&mut keys, b"echo $(uname -m) on $(tty); exit 6\n").unwrap();
    project.finish(terminal).exits(6).says("riscv64 on /dev/pts/0");
}

#[test]
fn a_guest_cannot_write_to_the_store_or_the_toolchain() {
    let project = Project::with_lib(
        r#"#[test] fn tries() {
            let mounts = std::fs::read_to_string("/proc/mounts").unwrap();
            let shares = mounts.lines().filter(|line| line.contains(" 9p ")).map(|line| line.split(' ').nth(1).unwrap());
            let ours: Vec<_> = shares.filter(|folder| !folder.contains("it's")).collect();
            assert!(!ours.is_empty());
            for folder in ours {
                // Root can change what the guest's own kernel refuses.
                std::process::Command::new("mount").args(["-o", "remount,rw", folder]).status().unwrap();
                assert!(std::fs::write(format!("{folder}/from-a-guest"), "").is_err(), "{folder}");
            }
        }"#,
    );
    project.run("test riscv64 --mode system --guest-root").exits(0).outcomes(&[("tries", "pass")]);
}
