//! How a job starts and ends. `programs::run` returns only when no PE is left, so each test also shows that.

use std::ffi::c_int;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use everyarch_atomic::Ending;

use crate::library::function;
use crate::{openmpi, programs};

/// PE 1 ends as `how` says. PE 0 is meanwhile in a barrier, or outside the library with output in its buffer.
pub(crate) fn program(how: &str) {
    if how == "implicitly" {
        (0..2).for_each(|_| call!(function("start_pes"), 0));
        return;
    }
    const THREAD_FUNNELED: c_int = 1;
    let mut level = -1;
    if call!(function("shmem_init_thread"), THREAD_FUNNELED, &raw mut level => c_int) != 0 {
        std::process::exit(9);
    }
    let mut queried = -1;
    call!(function("shmem_query_thread"), &raw mut queried);
    assert_eq!((level, queried), (THREAD_FUNNELED, THREAD_FUNNELED));
    let (me, barrier) = (call!(function("shmem_my_pe") => c_int), function("shmem_barrier_all"));
    if how == "never" {
        println!("{}", std::process::id());
    } else if me == 0 {
        // SAFETY: the format has no conversions. With no newline, the text stays in the buffer.
        unsafe { libc::printf(c"unflushed".as_ptr()) };
    }
    call!(barrier);
    match (me, how) {
        (1, "killed") => {
            // SAFETY: it takes a number.
            unsafe { libc::raise(libc::SIGKILL) };
        }
        (1, "faulted") => call!(function("shmem_int_atomic_inc"), &raw mut level, 0),
        (1, "globally") => call!(function("shmem_global_exit"), 7),
        (1, "globally-with-0") => call!(function("shmem_global_exit"), 0),
        (1, "early" | "unnoticed") => return,
        (1, "in-another-call") => call!(function("shmem_finalize")),
        (_, "with-other-arguments") => {
            let [sync, dest] = [(); 2].map(|()| call!(function("shmem_calloc"), 1usize, 64usize => *mut u8));
            call!(function("shmem_fcollect32"), dest, dest.wrapping_add(32), 1 + me as usize, 0, 0, 2, sync);
        }
        (_, "with-another-dest" | "with-another-source") => {
            let [sync, block] = [(); 2].map(|()| call!(function("shmem_calloc"), 1usize, 256usize => *mut u8));
            let [fixed, moving] = [block, block.wrapping_add(64 + 64 * me as usize)];
            let [dest, source] = if how == "with-another-dest" { [moving, fixed] } else { [fixed, moving] };
            call!(function("shmem_broadcast32"), dest, source, 1usize, 0, 0, 0, 2, sync);
        }
        (0, "early" | "killed" | "in-another-call") => call!(barrier),
        _ => std::thread::sleep(Duration::MAX),
    }
    panic!("PE {me} went on");
}

/// Gives `None` in a run against another library.
fn end(how: &str) -> Option<(Ending, String)> {
    (!openmpi::skips()).then(|| programs::run(2, &format!("ending {how}"), &[]))
}

#[test]
fn global_exit_sets_the_status_and_flushes_every_pe() {
    let Some((ending, output)) = end("globally") else { return };
    assert_eq!((ending, ending.code(), &*output), (Ending::Exited(7), 7, "unflushed"));
    assert_eq!(end("globally-with-0"), Some((Ending::Exited(0), output)));
}

#[test]
fn a_fault_stops_the_job() {
    let Some((ending, output)) = end("faulted") else { return };
    assert_eq!(ending, Ending::Exited(1));
    assert!(output.starts_with("shmem_int_atomic_inc on PE 1: address 0x"), "{output}");
}

#[test]
fn a_killed_pe_fails_the_job() {
    let Some((ending, output)) = end("killed") else { return };
    assert!(matches!(ending, Ending::Died { pe: 1, .. }), "{ending}");
    assert_eq!((ending.code(), &*output), (128 + 9, "unflushed"));
}

#[test]
fn a_barrier_fails_when_a_pe_has_exited() {
    let Some((ending, output)) = end("early") else { return };
    assert_eq!(ending, Ending::Exited(1));
    assert!(output.starts_with("shmem_barrier_all on PE 0: PE 1 has ended"), "{output}");
}

#[test]
fn a_job_that_runs_on_without_a_pe_is_stopped_after_five_seconds() {
    let started = std::time::Instant::now();
    let Some((ending, _)) = end("unnoticed") else { return };
    assert_eq!((ending, ending.code()), (Ending::Deserted { pe: 1 }, 1));
    assert!(started.elapsed() >= Duration::from_secs(5));
}

#[test]
fn collective_calls_that_do_not_match_stop_the_job() {
    for (how, what) in [
        ("in-another-call", "the function"),
        ("with-other-arguments", "the number of bytes"),
        ("with-another-dest", "dest"),
        ("with-another-source", "source"),
    ] {
        let Some((ending, output)) = end(how) else { return };
        assert_eq!(ending, Ending::Exited(1), "{output}");
        assert!(output.contains(&format!(": the collective calls of PEs 0 and 1 differ in {what}\n")), "{output}");
    }
}

#[test]
fn start_pes_needs_no_finalize_and_the_version_is_printed_once() {
    if openmpi::skips() {
        return;
    }
    let (ending, output) = programs::run(2, "ending implicitly", &[("SMA_VERSION", "1")]);
    assert_eq!(ending, Ending::Completed);
    assert_eq!(output, concat!("everyarch ", env!("CARGO_PKG_VERSION"), ", OpenSHMEM 1.5\n"));
}

fn launcher(options: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shmemrun"));
    programs::select(&mut command, "ending never");
    command.args(options).arg(std::env::current_exe().unwrap());
    command
}

#[test]
fn init_thread_returns_a_bad_setting_as_a_failure() {
    if openmpi::skips() {
        return;
    }
    let output = launcher(&["-x", "SHMEM_SYMMETRIC_SIZE=12q"]).output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(text.starts_with("shmem_init_thread: SHMEM_SYMMETRIC_SIZE is `12q`"), "{text}");
    assert_eq!(output.status.code(), Some(9));
}

#[test]
fn nothing_outlives_a_killed_launcher() {
    if openmpi::skips() {
        return;
    }
    let mut launcher = launcher(&["-np", "2"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(launcher.stdout.take().unwrap());
    for pid in output.by_ref().lines().take(2) {
        // Memory with no name is freed with its last user, so it is enough that the PEs have no other, and end.
        let maps = std::fs::read_to_string(format!("/proc/{}/maps", pid.unwrap())).unwrap();
        let shared: Vec<_> = maps.lines().filter(|line| line.contains(" rw-s ")).collect();
        assert!(shared.len() >= 3 && shared.iter().all(|line| line.contains("/memfd:everyarch-shmem")), "{maps}");
    }
    launcher.kill().unwrap();
    launcher.wait().unwrap();
    let killed = std::time::Instant::now();
    assert_eq!(output.read_to_end(&mut Vec::new()).unwrap(), 0);
    assert!(killed.elapsed() < Duration::from_secs(30), "only their watchdogs ended the PEs");
}

#[test]
fn a_job_that_cannot_start_is_an_error() {
    if openmpi::skips() {
        return;
    }
    let launch = |pes| everyarch_atomic::launch(pes, |_| Command::new("/no/such/program")).unwrap_err().to_string();
    assert_eq!(launch(0), "a job has from 1 to 1024 PEs, not 0");
    assert!(launch(2).starts_with("cannot start `/no/such/program`: No such file"));
}
