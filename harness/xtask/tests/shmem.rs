//! `oshcc`, `oshrun` and `oshlib`, as a user runs them. They build for the host's own CPU, which needs no download.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const TARGET: &str = std::env::consts::ARCH;

/// Each PE adds to a global variable of PE 0, which prints the sum.
///
/// With a number, PE 1 ends the job instead. With a word, it leaves the others waiting for a value.
const PROGRAM: &str = r#"
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

long total = 1000;

int main(int argc, char **argv)
{
    shmem_init();
    if (argc > 1 && shmem_my_pe() != 1)
        shmem_wait_until(&total, SHMEM_CMP_EQ, 0);
    if (argc > 1 && atoi(argv[1]))
        shmem_global_exit(atoi(argv[1]));
    if (argc > 1)
        return 0;
    shmem_atomic_add(&total, shmem_my_pe() + 1, 0);
    int fits = shmem_malloc(2 << 20) != NULL;
    if (shmem_my_pe() == 0)
        printf("%ld %d\n", total, fits);
    shmem_finalize();
}
"#;

fn xtask(folder: &Path, subcommand: &str, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.current_dir(folder).args([subcommand, TARGET, "--mode", "native"]).args(args);
    command
}

#[track_caller]
fn expect(command: &mut Command, code: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(code), "{command:?}\n{stdout}{stderr}");
    (stdout, stderr)
}

#[test]
fn a_program_compiles_and_runs_on_several_pes() {
    let folder = tempfile::tempdir().unwrap();
    let [oshcc, oshrun] = ["oshcc", "oshrun"].map(|name| {
        let folder = folder.path();
        move |args: &[&str]| xtask(folder, name, args)
    });
    for name in ["sum.c", "sum.cc"] {
        fs::write(folder.path().join(name), PROGRAM).unwrap();
    }

    expect(&mut oshcc(&["sum.c", "-o", "sum"]), 0);
    assert_eq!(expect(&mut oshrun(&["-np", "4", "./sum"]), 0).0, "1010 1\n");
    assert_eq!(expect(oshrun(&["-np", "2", "sum"]).env("SHMEM_SYMMETRIC_SIZE", "1m"), 0).0, "1003 0\n");
    assert!(expect(&mut oshrun(&["-np", "2", "./sum", "7"]), 7).1.contains("ended the job with status 7"));
    assert!(expect(&mut oshrun(&["-np", "2", "./sum", "leave"]), 1).1.contains("PE 1 exited without calling"));

    // In two steps and at a fixed address, and then as C++.
    assert_eq!(expect(&mut oshcc(&["-c", "-fno-pie", "sum.c"]), 0).1, "");
    expect(&mut oshcc(&["-no-pie", "sum.o", "-o", "fixed"]), 0);
    expect(&mut oshcc(&["sum.cc", "-o", "cxx"]), 0);
    for program in ["./fixed", "./cxx"] {
        assert_eq!(expect(&mut oshrun(&["-np", "3", program]), 0).0, "1006 1\n");
    }
}

/// Replaces one function from a shared library, and says when it is called.
const PROFILER: &str = r#"
#include <pshmem.h>
#include <stdio.h>

void shmem_finalize(void)
{
    if (pshmem_my_pe() == 0)
        puts("profiled");
    pshmem_finalize();
}
"#;

#[test]
fn a_program_runs_on_the_shared_library() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let run = |program: &str, args: &str| {
        let mut command = Command::new(program);
        command.current_dir(folder).args(args.split(' ')).env("LD_LIBRARY_PATH", folder.join("prefix/lib"));
        expect(&mut command, 0).0
    };
    fs::write(folder.join("sum.c"), PROGRAM).unwrap();
    fs::write(folder.join("profiler.c"), PROFILER).unwrap();
    expect(&mut xtask(folder, "oshlib", &["prefix"]), 0);

    let oshcc = format!("{}/prefix/bin/oshcc", folder.display());
    assert!(run(&oshcc, "-show").contains(" -lshmem"));
    run(&oshcc, "sum.c -o sum");
    run("cc", "-Iprefix/include -shared -fPIC profiler.c -Lprefix/lib -lshmem -o profiler.so");
    let launcher = format!("{}/prefix/bin/shmemrun", folder.display());
    assert_eq!(run(&launcher, "-np 3 ./sum"), "1006 1\n");
    assert_eq!(run(&launcher, "-np 2 -x LD_PRELOAD=./profiler.so ./sum"), "1003 1\nprofiled\n");

    let headers =
        ["shmem.h", "pshmem.h"].map(|name| fs::read_to_string(folder.join("prefix/include").join(name)).unwrap());
    let prototypes = headers.iter().flat_map(|header| header.lines());
    let prototypes = prototypes.filter(|line| line.ends_with(");") && !line.starts_with(['#', ' ']));
    let declared: BTreeSet<_> =
        prototypes.filter_map(|line| line.split('(').next()?.rsplit([' ', '*']).next()).collect();
    let symbols = run("nm", "--dynamic --defined-only prefix/lib/libshmem.so");
    let exported: BTreeSet<_> = symbols.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    assert_eq!(&declared ^ &exported, BTreeSet::new());
}

#[test]
fn mistakes_are_reported() {
    let folder = tempfile::tempdir().unwrap();
    for (subcommand, args, code, message) in [
        ("oshcc", &[][..], 2, "<COMPILER-ARGUMENT>"),
        ("oshcc", &["-c", "missing.c"], 1, "missing.c"),
        ("oshrun", &["-np"], 2, "a value is required for '--np <N>'"),
        ("oshrun", &["-np", "2"], 2, "<PROGRAM>"),
        ("oshrun", &["--fast", "x"], 2, "unexpected argument '--fast'"),
        ("oshrun", &["./missing"], 2, "cannot find the program `./missing`"),
    ] {
        let (_, stderr) = expect(&mut xtask(folder.path(), subcommand, args), code);
        assert!(stderr.contains(message), "{stderr}");
    }
}
