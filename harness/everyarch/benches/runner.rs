//! What the harness costs on riscv64 with a warm cache, beside its peers in the same run.
//!
//! `cargo bench -p everyarch --bench runner [PART...]`. `main` lists the parts, and all but the last two run by default.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const BINARY: &str = env!("CARGO_BIN_EXE_everyarch");
const TRIPLE: &str = "riscv64gc-unknown-linux-gnu";
const ROUNDS: usize = 7;

/// A package of trivial tests.
struct Project(tempfile::TempDir);

impl Project {
    fn new(tests: usize) -> Self {
        let project = Project(tempfile::tempdir().unwrap());
        project.write("Cargo.toml", "[package]\nname = \"trivial\"\nedition = \"2024\"\n[workspace]\n");
        let source: String = (0..tests)
            .map(|n| format!("#[test] fn t{n}() {{ assert_eq!(std::hint::black_box({n}), {n}) }}\n"))
            .collect();
        project.write("src/lib.rs", &source);
        project
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn command(&self, program: &str, words: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("CARGO_") && name != "CARGO_HOME") {
            command.env_remove(name);
        }
        command.args(words.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    fn everyarch(&self, words: &str) -> Command {
        self.command(BINARY, words)
    }

    /// A variable that `everyarch exec` sets.
    fn variable(&self, name: &str) -> String {
        let output = self.everyarch(&format!("exec riscv64 -- printenv {name}")).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    fn rust_sysroot(&self) -> PathBuf {
        Path::new(&self.variable("RUSTC")).ancestors().nth(2).unwrap().join("rust")
    }

    /// cargo with the same compiler, standard library and QEMU as ours, and nothing else of the harness.
    fn bare_cargo(&self, words: &str) -> Command {
        let cell: serde_json::Value = serde_json::from_str(&self.variable("EVERYARCH_ATTACH")).unwrap();
        let qemu = &cell["Local"];
        let runner: serde_json::Value =
            [&qemu["program"]].into_iter().chain(qemu["args"].as_array().unwrap()).cloned().collect();
        let linker = self.variable("CC");
        let flags = serde_json::json!(["--sysroot", self.rust_sysroot()]);
        let config = format!(
            "[target.{TRIPLE}]\nlinker = {linker:?}\nrunner = {runner}\nrustflags = {flags}\nrustdocflags = {flags}\n"
        );
        self.write("bare.toml", &config);
        self.command("cargo", &format!("{words} --config bare.toml --target {TRIPLE}"))
    }
}

fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}\n{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
    started.elapsed()
}

/// The median seconds of each command, taking turns after one run each to warm up.
fn medians<const N: usize>(commands: [Command; N], rounds: usize) -> [f64; N] {
    medians_after(|| {}, commands, rounds)
}

/// The same, with `edit` done before each round.
fn medians_after<const N: usize>(edit: impl Fn(), mut commands: [Command; N], rounds: usize) -> [f64; N] {
    let round = |_| {
        edit();
        commands.each_mut().map(time)
    };
    let mut times: Vec<[Duration; N]> = (0..=rounds).map(round).skip(1).collect();
    std::array::from_fn(|index| {
        times.sort_by_key(|round| round[index]);
        times[rounds / 2][index].as_secs_f64()
    })
}

fn user_mode() {
    let project = Project::new(500);
    let [ours, bare] = medians([project.everyarch("test riscv64"), project.bare_cargo("test")], ROUNDS);
    let nextest = time(&mut project.bare_cargo("nextest run")).as_secs_f64();
    println!("500 tests: everyarch {ours:.3} s, cargo test {bare:.3} s, nextest {nextest:.1} s");
    println!("  {:.2} times cargo test's time (aim: at most 1.05)", ours / bare);
    println!("  {:.0} times faster than nextest (aim: at least 20)", nextest / ours);
}

fn doctests() {
    for (edition, rounds) in [(2024, ROUNDS), (2021, 1)] {
        let project = Project::new(0);
        project.write("Cargo.toml", &format!("[package]\nname = \"trivial\"\nedition = \"{edition}\"\n[workspace]\n"));
        let item =
            |n| format!("/// ```\n/// assert_eq!(trivial::f{n}(), {n});\n/// ```\npub fn f{n}() -> u32 {{ {n} }}\n");
        let source: String = (0..200).map(item).collect();
        let edit = || project.write("src/lib.rs", &format!("{source}pub const EDIT: u32 = {};", fastrand::u32(..)));
        let commands = || [project.everyarch("test riscv64 --doc"), project.bare_cargo("test --doc")];
        let [edited, bare_edited] = medians_after(edit, commands(), rounds);
        let [same, bare_same] = medians(commands(), rounds);
        println!(
            "200 doctests of edition {edition} after an edit: everyarch {edited:.2} s, cargo test {bare_edited:.2} s"
        );
        println!("  {:.2} times its time (aim: at most 1.5)", edited / bare_edited);
        println!(
            "  with nothing changed: {same:.2} s and {bare_same:.2} s, {:.2} times (aim: below 1)",
            same / bare_same
        );
    }
}

/// What each checker costs on a program that keeps it busy, against the same QEMU without the plugin.
fn checkers() {
    let project = Project::new(0);
    project.write("load.c", include_str!("load.c"));
    let lists =
        "cmake_minimum_required(VERSION 3.16)\nproject(load C)\nenable_testing()\nadd_executable(load load.c)\n";
    let loads = [("stale-code", "generates"), ("alignment", "sorts"), ("memory-order", "shares")];
    let tests: String = loads.iter().map(|(_, test)| format!("add_test(NAME {test} COMMAND load {test})\n")).collect();
    project.write("CMakeLists.txt", &format!("{lists}{tests}"));
    let seconds = |words: String| {
        time(&mut project.everyarch(&format!("test riscv64 --cmake . --release --json results.json {words}")));
        let results: serde_json::Value =
            serde_json::from_slice(&std::fs::read(project.0.path().join("results.json")).unwrap()).unwrap();
        results["cells"][0]["tests"][0]["seconds"].as_f64().unwrap()
    };
    seconds("--check alignment -- sorts".into());
    let shared = PathBuf::from(project.variable("CC")).ancestors().nth(4).unwrap().join("shared");
    let entries = std::fs::read_dir(shared).unwrap().map(|entry| entry.unwrap().path().join("qemu-riscv64"));
    let qemu = entries.filter(|path| path.exists()).max_by_key(|path| path.metadata().unwrap().modified().unwrap());
    project.write(".everyarch/targets/riscv64.toml", &format!("[tools]\nqemu-user = {:?}", qemu.unwrap()));
    for (check, test) in loads {
        let round = |_| [seconds(format!("--check {check} --seeds 1 -- {test}")), seconds(format!("-- {test}"))];
        let mut rounds: Vec<_> = (0..5).map(round).collect();
        rounds.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
        let ([with, without], aim) = (rounds[2], if check == "memory-order" { 20.0 } else { 1.5 });
        println!("{check}: {with:.2} s, without {without:.2} s, {:.2} times (aim: at most {aim})", with / without);
    }
}

/// Fills two empty caches for riscv64 in both modes. `EVERYARCH_PEER` names the binary of another release.
fn store() {
    let peer = std::env::var("EVERYARCH_PEER").expect("EVERYARCH_PEER names another release's binary");
    let [ours, theirs] = [BINARY, &peer].map(|binary| {
        let (project, cache) = (Project::new(1), tempfile::tempdir().unwrap());
        time(project.command(binary, "test riscv64 --mode all").env("EVERYARCH_CACHE", cache.path()));
        let sizes = Command::new("du").arg("-sm").arg(cache.path()).output().unwrap();
        String::from_utf8(sizes.stdout).unwrap().split_whitespace().next().unwrap().parse::<f64>().unwrap()
    });
    println!(
        "the store for riscv64: {ours} MiB, the peer's {theirs} MiB, {:.2} times (aim: at most 0.5)",
        ours / theirs
    );
}

/// Needs cross, Podman and the image of `images/cross/build`.
fn cross() {
    let project = Project::new(500);
    project.write("Cross.toml", &format!("[target.{TRIPLE}]\nimage = \"localhost/everyarch-cross:riscv64\"\n"));
    let toolchain = String::from_utf8(project.command("rustc", "--print sysroot").output().unwrap().stdout).unwrap();
    // Left alone, cross 0.2.5 has rustup replace the toolchain.
    let name = toolchain.trim_end().rsplit('/').next().unwrap();
    project.write(
        "guard/rustup",
        &format!("#!/bin/sh\ncase \"$*\" in *'toolchain list') echo {name};; *) exit 1;; esac\n"),
    );
    let guard = project.0.path().join("guard");
    std::fs::set_permissions(guard.join("rustup"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let std = project.rust_sysroot().join("lib/rustlib").join(TRIPLE).canonicalize().unwrap();

    let mut cross = project.command("cross", &format!("test --lib --target {TRIPLE}"));
    cross
        .env("PATH", format!("{}:{}", guard.display(), std::env::var("PATH").unwrap()))
        .env("CROSS_CUSTOM_TOOLCHAIN", "1");
    let mount = format!("-v {}:/std/lib/rustlib/{TRIPLE}:ro -e RUSTFLAGS=--sysroot=/std", std.display());
    cross.env("CROSS_CONTAINER_OPTS", mount).env("CROSS_CONTAINER_ENGINE", "podman");
    let [ours, cross] = medians([project.everyarch("test riscv64 --lib"), cross], ROUNDS);
    println!("500 tests, without the doctest pass that cross lacks: everyarch {ours:.3} s, cross test {cross:.3} s");
    println!("  {:.1} times faster (aim: at least 1.5)", cross / ours);
}

/// The most memory that the harness itself held during a run, in KiB.
fn peak_memory(command: &mut Command) -> f64 {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let found =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
        peak = found.unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(1));
    }
    peak
}

fn scale() {
    let [small, large] = [2_000, 20_000].map(|tests| {
        let project = Project::new(tests);
        let command = || project.everyarch("test riscv64 --json results.json");
        let less_one = project.everyarch("test riscv64 --json results.json -- --exact --skip t7");
        let ([seconds, less_one], memory) = (medians([command(), less_one], 3), peak_memory(&mut command()));
        println!("{tests} tests: {seconds:.2} s, {:.1} MiB", memory / 1024.0);
        println!("  less one: {less_one:.2} s, which is {:.2} times (aim: at most 1.2)", less_one / seconds);
        (seconds / tests as f64, memory / tests as f64)
    });
    println!("  for each test, 20,000 take {:.2} times the time of 2,000 (aim: at most 1)", large.0 / small.0);
    println!("  and {:.2} times the memory (aim: at most 1)", large.1 / small.1);
}

fn with_trivial_program(tests: usize) -> Project {
    let project = Project::new(tests);
    project.write("trivial.c", "int main(void) { return 0; }");
    time(project.everyarch("exec riscv64 -- sh -c").arg("\"$CC\" trivial.c -o trivial"));
    project
}

const RUN: &str = "run riscv64 --mode system -- ./trivial";

fn system_mode() {
    let project = with_trivial_program(500);
    let commands = [RUN, "test riscv64 --mode system", "test riscv64"].map(|words| project.everyarch(words));
    let [warm, system, user] = medians(commands, ROUNDS);

    // Another kernel command line has no saved state. What that adds to the cache is removed again.
    let entries = PathBuf::from(project.variable("CC")).ancestors().nth(3).unwrap().to_owned();
    let list = || std::fs::read_dir(&entries).unwrap().map(|entry| entry.unwrap().path()).collect::<BTreeSet<_>>();
    let before = list();
    project.write(
        ".everyarch/images/riscv64.toml",
        &format!("[kernel]\ndebian = \"riscv64\"\nappend = \"bench={}\"", std::process::id()),
    );
    let cold = time(&mut project.everyarch(RUN)).as_secs_f64();
    list().difference(&before).for_each(|added| drop(std::fs::remove_dir_all(added)));

    println!("a trivial program in a guest: restored {warm:.3} s, with a cold boot {cold:.2} s");
    println!("  {:.1} times faster (aim: at least 5, and under a second)", cold / warm);
    println!("500 tests: system mode {system:.3} s, user mode {user:.3} s");
    println!("  {:.2} times user mode's time (aim: at most 1.75)", system / user);
}

fn restores() {
    let project = with_trivial_program(0);
    time(&mut project.everyarch(RUN));
    let hundred = || {
        let outputs = (0..100).map(|_| project.everyarch(RUN).output().unwrap());
        // A restore that failed and was mended by a new boot would say so.
        outputs.filter(|output| output.status.success() && output.stderr.is_empty()).count()
    };
    let good =
        std::thread::scope(|scope| [scope.spawn(hundred), scope.spawn(hundred)].map(|worker| worker.join().unwrap()));
    println!("{} of 200 restores worked, two at a time", good[0] + good[1]);
}

fn main() {
    let parts: [(&str, fn()); 8] = [
        ("user", user_mode),
        ("doctests", doctests),
        ("scale", scale),
        ("system", system_mode),
        ("restores", restores),
        ("checkers", checkers),
        ("store", store),
        ("cross", cross),
    ];
    let named: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |name: &str| {
        if named.is_empty() { !["store", "cross"].contains(&name) } else { named.iter().any(|word| word == name) }
    };
    parts.iter().filter(|(name, _)| wanted(name)).for_each(|(_, part)| part());
}
