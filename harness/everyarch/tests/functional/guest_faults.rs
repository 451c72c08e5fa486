//! Each way in which a guest can be lost names the test, keeps the console, and spares the other tests.

use std::path::PathBuf;

use rustix::process::Signal;

use crate::processes::{descendants, signal};
use crate::project::{Project, Ran};

fn around(culprit: &str) -> Project {
    Project::with_lib(&format!(
        "#[test] fn a() {{}} #[test] fn b() {{}} #[test] fn culprit() {{ {culprit} }} #[test] fn z() {{}}"
    ))
}

#[track_caller]
fn assert_lost(ran: &Ran, outcome: &str, cause: &str) -> String {
    ran.exits(1).outcomes(&[("a", "pass"), ("b", "pass"), ("culprit", outcome), ("z", "pass")]);
    let test = ran.test("culprit");
    assert!(test["reason"].as_str().unwrap().contains(cause), "{}", ran.text);
    let log =
        test["output"].as_str().unwrap().rsplit_once("[the whole console is in ").unwrap().1.trim_end_matches(']');
    std::fs::read_to_string(log).unwrap()
}

#[test]
fn a_kernel_panic() {
    let project = around("std::fs::write(\"/proc/sysrq-trigger\", \"c\").unwrap()");
    let console = assert_lost(&project.run("test riscv64 --mode system --guest-root"), "crash", "the kernel panicked");
    assert!(console.contains("Kernel panic - not syncing: sysrq triggered crash"));
}

#[test]
fn running_out_of_memory() {
    let project = around("loop { for page in vec![0u8; 1 << 26].leak().chunks_mut(4096) { page[0] = 1 } }");
    let console =
        assert_lost(&project.run("test riscv64 --mode system --isolate --timeout 300"), "crash", "ran out of memory");
    assert!(console.contains("Kernel panic - not syncing: Out of memory"));
}

#[test]
fn a_hung_guest() {
    let project = around(
        "unsafe extern \"C\" { safe fn kill(id: u32, signal: i32) -> i32; } kill(std::os::unix::process::parent_id(), 19);",
    );
    assert_lost(
        &project.run("test riscv64 --mode system --guest-root --isolate --timeout 8"),
        "timeout",
        "the guest hung",
    );
}

#[test]
fn a_killed_qemu() {
    let project = around("std::fs::write(\"started\", \"\").unwrap(); loop { std::thread::park() }");
    let mut harness = project.command("test riscv64 --mode system --isolate --jobs 1").spawn().unwrap();
    project.wait_for_file("started", &mut harness);
    signal(
        descendants(harness.id()).iter().find(|process| process.command.contains("qemu-system")).unwrap().id,
        Signal::KILL,
    );
    assert_lost(&project.finish(harness), "crash", "QEMU was killed by SIGKILL");
}

#[test]
fn a_guest_that_does_not_boot_shows_its_console() {
    let project = around("");
    project
        .write(".everyarch/images/riscv64.toml", "[kernel]\ndebian = \"riscv64\"\nappend = \"rdinit=/bin/absent\"\n");
    project
        .run("test riscv64 --mode system")
        .exits(4)
        .says("the guest did not boot")
        .says("Kernel panic - not syncing");
}

/// The saved state that a guest of this project's was restored from, or saved to.
fn state_of(project: &Project) -> PathBuf {
    let _ = std::fs::remove_file(project.root.join("started"));
    let mut harness =
        project.command("run riscv64 --mode system -- sh -c").arg(": > started; sleep 600").spawn().unwrap();
    project.wait_for_file("started", &mut harness);
    let qemu = descendants(harness.id()).into_iter().find(|process| process.command.contains("qemu-system")).unwrap();
    signal(harness.id(), Signal::TERM);
    harness.wait().unwrap();
    let kernel = qemu.command.split('\0').skip_while(|word| *word != "-kernel").nth(1).unwrap();
    let entries = std::fs::read_dir(PathBuf::from(kernel).ancestors().nth(2).unwrap())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    // The store may also hold states with an earlier build of the agent.
    let is_running = |machine: String| qemu.command.contains(&machine.replace('\n', "\0"));
    let mut states = entries.filter(|entry| std::fs::read_to_string(entry.join("machine")).is_ok_and(is_running));
    states.find(|entry| entry.extension().is_none()).unwrap()
}

/// Gives this test a state that no other uses.
const MARK: &str = "everyarch.test=damage";

#[test]
fn a_porters_own_kernel_boots_and_a_damaged_state_is_rebuilt() {
    let project = Project::empty();
    project.write(".everyarch/images/riscv64.toml", &format!("[kernel]\ndebian = \"riscv64\"\nappend = \"{MARK}\"\n"));
    let entry = state_of(&project);
    let mut state = std::fs::read(entry.join("state.lz4")).unwrap();
    let middle = state.len() / 2;
    state[middle] ^= 1;
    std::fs::write(entry.join("state.lz4"), state).unwrap();
    project.run("run riscv64 --mode system -- true").exits(0).says("Booting");
    assert!(!project.run("run riscv64 --mode system -- true").exits(0).text.contains("Booting"));

    let machine = std::fs::read_to_string(entry.join("machine")).unwrap();
    let kernel = PathBuf::from(machine.lines().skip_while(|word| *word != "-kernel").nth(1).unwrap());
    for module in std::fs::read_dir(kernel.with_file_name("modules")).unwrap().map(|module| module.unwrap().path()) {
        let name = module.file_name().unwrap().to_str().unwrap().split_once('-').unwrap().1;
        std::fs::create_dir_all(project.root.join("linux/fs")).unwrap();
        std::fs::copy(&module, project.root.join("linux/fs").join(name)).unwrap();
    }
    std::fs::copy(&kernel, project.root.join("linux/Image")).unwrap();
    let own =
        "extends = \"riscv64\"\n[kernel]\nfile = \"../../linux/Image\"\nmodules = \"../../linux\"\nappend = \"mine\"\n";
    project
        .write(".everyarch/images/mine.toml", own)
        .run("run riscv64 --image mine -- cat /proc/cmdline")
        .exits(0)
        .says(" mine");
}
