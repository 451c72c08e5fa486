//! The cache survives kills, full disks and company. These tests have caches of their own.

use std::process::Command;

use crate::project::{BINARY, Project, host, wait_until};

fn with_own_cache(project: &Project, line: &str) -> Command {
    let mut command = project.command(line);
    command.env("EVERYARCH_CACHE", project.root.join("cache"));
    command
}

fn entries(project: &Project) -> Vec<String> {
    let found = walkdir::WalkDir::new(project.root.join("cache/store-1/entries")).max_depth(2).into_iter().flatten();
    found.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

#[test]
fn a_killed_fetch_is_repaired_by_two_runs_at_once_and_then_works_offline() {
    let project = Project::with_lib("#[test] fn works() {}");
    let (fetch, offline) = (format!("fetch {}", host()), format!("test {} --offline", host()));
    let cold = project.run_command(&mut with_own_cache(&project, &offline));
    cold.exits(4).says(&format!("lacks GCC for {}", host())).says(&format!("lacks qemu-{}", host()));

    let mut killed = with_own_cache(&project, &fetch).spawn().unwrap();
    let half_unpacked = |name: &String| {
        name.ends_with(".partial") && project.has(&format!("cache/store-1/entries/{}/{name}/usr", host()))
    };
    wait_until("a half-made entry", || entries(&project).iter().any(half_unpacked));
    killed.kill().unwrap();
    killed.wait().unwrap();

    let runs = [(); 2].map(|()| with_own_cache(&project, &fetch).spawn().unwrap()).map(|run| project.finish(run));
    let fetches: usize = runs.iter().map(|ran| ran.exits(0).text.matches("Fetching GCC").count()).sum();
    assert_eq!(fetches, 1);
    assert!(!entries(&project).iter().any(|name| name.ends_with(".partial") || name == "riscv64"));
    project.run_command(&mut with_own_cache(&project, &offline)).exits(0).outcomes(&[("works", "pass")]);

    let is_packed = || {
        let mut files = walkdir::WalkDir::new(project.root.join("cache")).into_iter().flatten();
        files.any(|file| file.file_name() == "libc.a.gz")
    };
    assert!(is_packed());
    let mut with_static_libc = with_own_cache(&project, &offline);
    project.run_command(with_static_libc.env("RUSTFLAGS", "-Ctarget-feature=+crt-static")).exits(0);
    assert!(!is_packed());
    assert!(!project.run_command(&mut with_own_cache(&project, &offline)).exits(0).text.contains("Repairing"));

    project.write("cache/not-ours", "");
    project.run_command(&mut with_own_cache(&project, "clean")).exits(0);
    assert!(entries(&project).is_empty() && project.has("cache/not-ours"));
}

#[test]
fn a_full_disk_is_named_and_leaves_nothing_half_made() {
    let project = Project::empty();
    let script = format!(
        "mkdir cache && mount -t tmpfs -o size=200m none cache || exit
        \"$0\" fetch {0}; echo \"first: $?\"
        mount -o remount,size=2g cache && \"$0\" fetch {0}",
        host()
    );
    let mut command = project.program("unshare");
    command.args(["-Urm", "sh", "-c", &script, BINARY]).env("EVERYARCH_CACHE", project.root.join("cache"));
    project.run_command(&mut command).exits(0).says("first: 4").says("the cache's disk is full").says("Ready");
}

#[test]
fn without_std_or_its_source_the_rustup_command_is_printed_and_not_run() {
    // A toolchain that has neither, on a PATH that has no micromamba.
    let project = Project::empty();
    let version = "rustc 1.95.0\nhost: x86_64-unknown-linux-gnu\nrelease: 1.95.0";
    let rustc = format!("case $1 in -vV) echo '{version}';; *) echo \"${{0%/bin/*}}\";; esac");
    project
        .write_script("toolchains/own/bin/rustc", &rustc)
        .write_script("toolchains/own/bin/rustup", ": > rustup-ran");
    let path =
        std::env::join_paths([project.root.join("toolchains/own/bin"), "/usr/bin".into(), "/bin".into()]).unwrap();
    let ran = project.run_command(project.command("fetch riscv64").env("PATH", &path).env_remove("RUSTC"));
    ran.exits(4).says("run `rustup target add --toolchain own riscv64gc-unknown-linux-gnu`");
    assert!(!project.has("rustup-ran"));

    let mut on_a_terminal = project.program("script");
    on_a_terminal
        .args(["-qec", "exec \"$EVERYARCH\" fetch riscv64", "/dev/null"])
        .env("EVERYARCH", BINARY)
        .env("PATH", &path);
    project.run_with_input(on_a_terminal.env_remove("RUSTC"), b"y\n").says("[y/N]");
    assert!(project.has("rustup-ran"));
}

#[test]
fn a_damaged_entry_is_made_again() {
    let project = Project::with_lib("#[test] fn works() {}");
    let run = || project.run_command(&mut with_own_cache(&project, &format!("test {} --mode native", host())));
    run().exits(0);
    for damage in [
        |path: &std::path::Path| std::fs::write(path, "").unwrap(),
        |path: &std::path::Path| std::fs::remove_file(path).unwrap(),
    ] {
        let mut files = walkdir::WalkDir::new(project.root.join("cache")).into_iter().flatten();
        damage(files.find(|file| file.file_type().is_file() && file.file_name() == "agent").unwrap().path());
        run().exits(0).outcomes(&[("works", "pass")]);
    }
}

#[test]
fn what_has_long_gone_unused_is_dropped_after_a_run_and_on_request() {
    let project = Project::with_lib("#[test] fn works() {}");
    let run = |line: &str| project.run_command(&mut with_own_cache(&project, line));
    let test = format!("test {} --mode native", host());
    run(&test).exits(0);
    for (entry, days) in [("old-1", 40), ("recent-1", 10)] {
        project.write(&format!("cache/store-1/entries/mips/{entry}/.manifest.json"), "[]");
        let age = format!("touch -d '{days} days ago' cache/store-1/entries/mips/{entry}/.manifest.json");
        project.run_command(project.program("sh").args(["-c", &age])).exits(0);
    }
    let age_the_rest =
        format!("touch -d '40 days ago' cache/store-1/trimmed cache/store-1/entries/{}/*/.manifest.json", host());
    project.run_command(project.program("sh").args(["-c", &age_the_rest])).exits(0);
    let has = |start: &str| entries(&project).iter().any(|name| name.starts_with(start));

    run(&format!("{test} --offline")).exits(0);
    assert!(has("old"));
    run(&test).exits(0);
    assert!(!has("old") && has("recent") && has("agent"));
    run("cache").exits(0).says("unused for 10 days").says("used today");
    run("cache --trim 5").exits(0).does_not_say("unused for");
    assert!(!has("recent") && has("agent"));
}
