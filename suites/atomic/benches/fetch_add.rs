//! A remote `fetch_add`, against a bare atomic instruction and, with the `openmpi` feature, against Open MPI.
//!
//! PE 0 works on the memory of PE 1, which leaves it alone. Within a job the candidates take turns in short rounds,
//! the jobs take turns too, and each figure is the fastest round.
//!
//! The targets are at most 1.5 times the instruction, and at least twice as fast as Open MPI. A miss exits with 1.

#[path = "../tests/peer/openmpi.rs"]
mod openmpi;

use std::ffi::{c_int, c_long};
use std::hint::black_box;
use std::mem::transmute;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicIsize, Ordering};
use std::time::Instant;

use everyarch_atomic::Pe;

/// Names the job that this process is a PE of.
const VARIABLE: &str = "EVERYARCH_ATOMIC_BENCH";
const CALLS: usize = 20_000;
const ROUNDS: usize = 200;
const JOBS: usize = 5;

const BARE: &str = "bare instruction";
const HEAP: &str = "C, heap";
const PEER: &str = "Open MPI, heap";

type FetchAdd = unsafe extern "C" fn(*mut c_long, c_long, c_int) -> c_long;

unsafe extern "C" {
    fn shmem_init();
    fn shmem_finalize();
    fn shmem_my_pe() -> c_int;
    fn shmem_calloc(count: usize, size: usize) -> *mut c_long;
    fn shmem_long_atomic_fetch_add(dest: *mut c_long, value: c_long, pe: c_int) -> c_long;
}

/// Nanoseconds for one of many additions of 1, each of whose results is used.
fn time(mut fetch_add: impl FnMut() -> isize) -> f64 {
    let (first, start) = (fetch_add(), Instant::now());
    let sum = (0..CALLS).fold(0isize, |sum, _| sum.wrapping_add(fetch_add() - first));
    let elapsed = start.elapsed();
    assert_eq!(sum as usize, CALLS * (CALLS + 1) / 2);
    elapsed.as_secs_f64() * 1e9 / CALLS as f64
}

fn report(candidates: &[(&str, &dyn Fn() -> f64)]) {
    let word = AtomicIsize::new(0);
    let bare = || time(|| word.fetch_add(1, Ordering::AcqRel));
    black_box(&word);
    let candidates = [&[(BARE, &bare as &dyn Fn() -> f64)], candidates].concat();
    let mut best = vec![f64::MAX; candidates.len()];
    for _ in 0..ROUNDS {
        best.iter_mut().zip(&candidates).for_each(|(best, (_, run))| *best = best.min(run()));
    }
    candidates.iter().zip(best).for_each(|((name, _), best)| println!("{name}\t{best}"));
}

/// Both C libraries are called in this one way.
fn time_c(function: FetchAdd, dest: *mut c_long) -> f64 {
    let function = black_box(function);
    // SAFETY: `dest` is symmetric, and the job has a PE 1.
    time(|| unsafe { function(dest, 1, 1) } as isize)
}

fn c_job() {
    static GLOBAL: AtomicIsize = AtomicIsize::new(0);
    // SAFETY: the calls are in the order that the specification asks for.
    unsafe {
        shmem_init();
        let block = shmem_calloc(1, size_of::<c_long>());
        let on = |dest| time_c(shmem_long_atomic_fetch_add, dest);
        if shmem_my_pe() == 0 {
            report(&[(HEAP, &|| on(block)), ("C, global variable", &|| on(GLOBAL.as_ptr().cast()))]);
        }
        shmem_finalize();
    }
}

fn rust_job() {
    let pe = Pe::join().unwrap();
    let block = pe.alloc::<isize>(1).unwrap();
    if pe.rank() == 0 {
        report(&[("Rust, `at` each time", &|| time(|| black_box(&pe).at(&block[0], 1).unwrap().fetch_add(1)))]);
    }
}

fn openmpi_job() {
    type Function = unsafe extern "C" fn();
    let function = |name| openmpi::function(name).unwrap();
    // SAFETY: the prototypes and the order of the calls are the specification's.
    unsafe {
        function("shmem_init")();
        let calloc = transmute::<Function, unsafe extern "C" fn(usize, usize) -> *mut c_long>(function("shmem_calloc"));
        let my_pe = transmute::<Function, unsafe extern "C" fn() -> c_int>(function("shmem_my_pe"));
        let fetch_add = transmute::<Function, FetchAdd>(function("shmem_long_atomic_fetch_add"));
        let block = calloc(1, size_of::<c_long>());
        // Without this, PE 1 has been seen to zero its block after PE 0 had begun to count there.
        function("shmem_barrier_all")();
        if my_pe() == 0 {
            report(&[(PEER, &|| time_c(fetch_add, block))]);
        } else {
            // Its barriers spin, which would slow PE 0 on a sibling thread. Ours sleep.
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
        function("shmem_finalize")();
    }
}

fn compare() -> ExitCode {
    let ours = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shmemrun"));
        command.args(["-np", "2"]).arg(std::env::current_exe().unwrap());
        command
    };
    let jobs = if cfg!(feature = "openmpi") { &["c", "rust", "openmpi"][..] } else { &["c", "rust"] };
    let mut best: Vec<(String, f64)> = Vec::new();
    for &job in jobs.iter().cycle().take(JOBS * jobs.len()) {
        let output = if job == "openmpi" { openmpi::launcher(2) } else { ours() }.env(VARIABLE, job).output().unwrap();
        assert!(output.status.success(), "the {job} job failed: {}", String::from_utf8_lossy(&output.stderr));
        for (name, time) in String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.split_once('\t')) {
            let time: f64 = time.parse().unwrap();
            match best.iter_mut().find(|(known, _)| known == name) {
                Some((_, best)) => *best = best.min(time),
                None => best.push((name.into(), time)),
            }
        }
    }

    let of = |name| best.iter().find(|(known, _)| known == name).unwrap().1;
    let mut met = true;
    for (name, time) in &best {
        println!("{name:22} {time:6.2} ns  {:5.2} times the instruction", time / of(BARE));
        met &= name == PEER || time / of(BARE) <= 1.5;
    }
    if cfg!(feature = "openmpi") {
        println!("Open MPI takes {:.1} times as long", of(PEER) / of(HEAP));
        met &= of(PEER) / of(HEAP) >= 2.0;
    }
    println!("the targets are {}", if met { "met" } else { "missed" });
    ExitCode::from(u8::from(!met))
}

fn main() -> ExitCode {
    openmpi::become_launcher();
    match std::env::var(VARIABLE).as_deref() {
        Ok("c") => c_job(),
        Ok("rust") => rust_job(),
        Ok(_) => openmpi_job(),
        Err(_) => return compare(),
    }
    ExitCode::SUCCESS
}
