//! The command line of `shmemrun`, and the variables that a PE reads.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use everyarch_atomic::{Ending, Pe};

use crate::{openmpi, programs};

/// Prints its number, the variable `WORD` and its standard input, and exits with the status in `STATUS`.
pub(crate) fn echo_program() {
    let pe = Pe::join().unwrap();
    // The first PE reads last, so that any other which had the input would take it.
    if pe.rank() == 0 {
        pe.barrier().unwrap();
    }
    let input = std::io::read_to_string(std::io::stdin()).unwrap();
    if pe.rank() != 0 {
        pe.barrier().unwrap();
    }
    let word = std::env::var("WORD").unwrap_or_default();
    // In one piece, so that the lines of several PEs do not mix.
    let line = format!("{}|{word}|{input}\n", pe.rank());
    print!("{line}");
    drop(pe);
    std::process::exit(std::env::var("STATUS").map_or(0, |status| status.parse().unwrap()));
}

/// Runs `shmemrun` with `input` on its standard input. `SELF` among the arguments stands for [`echo_program`].
fn shmemrun(args: &[&str], input: &str) -> (Option<i32>, Vec<String>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shmemrun"));
    programs::select(&mut command, "echo all");
    let own = std::env::current_exe().unwrap();
    command.args(args.iter().map(|arg| if *arg == "SELF" { own.as_os_str() } else { arg.as_ref() }));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    let mut lines: Vec<String> = String::from_utf8(stdout).unwrap().lines().map(Into::into).collect();
    lines.sort();
    (status.code(), lines, String::from_utf8(stderr).unwrap())
}

#[test]
fn every_pe_gets_the_variables_and_only_the_first_gets_the_input() {
    if openmpi::skips() {
        return;
    }
    let (code, lines, errors) = shmemrun(&["-n", "3", "-x", "WORD=a=b", "--", "SELF"], "typed");
    assert_eq!((code, &*errors), (Some(0), ""));
    assert_eq!(lines, ["0|a=b|typed", "1|a=b|", "2|a=b|"]);
}

#[test]
fn the_status_of_a_pe_is_passed_on_and_named() {
    if openmpi::skips() {
        return;
    }
    let (code, _, errors) = shmemrun(&["-x", "STATUS=5", "SELF"], "");
    assert_eq!((code, &*errors), (Some(5), "shmemrun: PE 0 ended with exit status: 5\n"));

    // A program that never joins cannot be told to stop. Left alive, it would speak after the launcher's end.
    let folder = std::env::temp_dir().join(format!("everyarch-first-{}", std::process::id()));
    let script = r#"if mkdir "$0" 2> /dev/null; then exit 6; fi; sleep 6 > /dev/null 2>&1; echo alive"#;
    let (code, lines, _) = shmemrun(&["-n", "2", "/bin/sh", "-c", script, folder.to_str().unwrap()], "");
    std::fs::remove_dir(folder).unwrap();
    assert_eq!((code, lines), (Some(6), vec![]));
}

#[test]
fn a_wrong_command_line_gets_its_cause_and_the_usage() {
    if openmpi::skips() {
        return;
    }
    let (code, usage, _) = shmemrun(&["--help"], "");
    assert!(code == Some(0) && usage[0].starts_with("usage: shmemrun"), "{usage:?}");
    let wrong: [(&[&str], &str); 5] = [
        (&["-np", "2"], "the program is missing"),
        (&["-np", "two", "SELF"], "`two` is no number of PEs"),
        (&["-x", "=1", "SELF"], "`-x =1` is not of the form NAME=VALUE"),
        (&["--oversubscribe", "SELF"], "unknown option `--oversubscribe`"),
        (&["-np", "1025", "SELF"], "a job has from 1 to 1024 PEs, not 1025"),
    ];
    for (args, cause) in wrong {
        assert_eq!(shmemrun(args, ""), (Some(2), vec![], format!("shmemrun: {cause}\n{}\n", usage[0])));
    }
}

#[test]
fn info_is_printed_once_and_debug_by_every_pe() {
    if openmpi::skips() {
        return;
    }
    let (ending, output) = programs::run(2, "ending implicitly", &[("SHMEM_INFO", ""), ("SHMEM_DEBUG", "")]);
    let count = |start: &str| output.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!(ending, Ending::Completed, "{output}");
    assert_eq!(["SHMEM_SYMMETRIC_SIZE ", "PE 0: heap ", "PE 1: heap "].map(count), [1; 3], "{output}");
    let heap = output.split_once("PE 0: heap ").and_then(|(_, rest)| rest.split_once(',')?.0.split_once(".."));
    let [start, end] = <[_; 2]>::from(heap.unwrap()).map(|address| usize::from_str_radix(address, 16).unwrap());
    assert_eq!(end - start, if usize::BITS < 64 { 256 << 20 } else { 1 << 30 }, "the default size");
}
