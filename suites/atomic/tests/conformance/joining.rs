//! What a process gets when it joins a job, and when it may not.

use std::io;

use everyarch_atomic::{Ending, Pe, launch};

use crate::faults::wait_for;
use crate::{openmpi, programs};

/// Joins, and prints why it could not. `twice` has a child take this PE's place first.
pub(crate) fn program(how: &str) {
    if how == "twice" {
        // SAFETY: this process has one thread.
        match unsafe { libc::fork() } {
            0 => return drop(Pe::join().unwrap()),
            child => assert!(wait_for(child).success()),
        }
    }
    match Pe::join() {
        Ok(pe) if how == "to-exit" && pe.rank() == 1 => pe.exit_all(6),
        Ok(_pe) if how == "to-exit" => std::thread::sleep(std::time::Duration::MAX),
        Ok(pe) => {
            let fits = |bytes: usize| pe.alloc::<u8>(bytes).is_ok();
            let line = format!("{}, {:?}\n", pe.mechanism::<u64>() == "lock", [1 << 16, 1 << 16, 1 << 17].map(fits));
            print!("{line}");
            assert_ne!(pe.mechanism::<u32>(), "lock");
        }
        Err(error) => {
            println!("{error}");
            std::process::exit(3);
        }
    }
}

#[test]
fn the_settings_decide_the_heap_and_the_mechanism_and_a_dropped_block_is_free() {
    if openmpi::skips() {
        return;
    }
    let settings = [("SHMEM_SYMMETRIC_SIZE", "64k"), ("EVERYARCH_SHMEM_LOCK64", "1")];
    assert_eq!(programs::run(2, "join once", &settings), (Ending::Completed, "true, [true, true, false]\n".repeat(2)));
}

#[test]
fn pes_with_different_settings_are_refused() {
    if openmpi::skips() {
        return;
    }
    // Where 64-bit atomics always take a lock, that variable changes nothing.
    let names = ["SHMEM_SYMMETRIC_SIZE", "EVERYARCH_SHMEM_LOCK64"];
    for name in &names[..if cfg!(target_has_atomic = "64") { 2 } else { 1 }] {
        let (reader, writer) = io::pipe().unwrap();
        let ending = launch(2, |pe| {
            let mut command = programs::command("join once");
            command.envs((pe == 1).then_some((name, "1m"))).stdout(writer.try_clone().unwrap());
            command
        });
        drop(writer);
        let said = io::read_to_string(reader).unwrap();
        assert_eq!((ending.unwrap().code(), said), (3, format!("the PEs disagree on {name}\n")));
    }
}

#[test]
fn a_place_that_is_taken_or_forged_and_a_heap_that_cannot_fit_are_refused() {
    if openmpi::skips() {
        return;
    }
    let (ending, said) = programs::run(1, "join twice", &[]);
    assert_eq!((ending.code(), said), (3, format!("{}\n", everyarch_atomic::Error::AlreadyJoined)));
    for (name, value, cause) in [
        ("EVERYARCH_SHMEM_TICKET", "0,1", "is set, but not by a launcher"),
        ("EVERYARCH_SHMEM_TICKET", "0,900,901", "cannot open the shared memory that the launcher passed"),
        ("SHMEM_SYMMETRIC_SIZE", "1000000t", "do not fit in memory"),
    ] {
        let output = programs::command("join once").env(name, value).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(cause), "{output:?}");
    }
}

#[test]
fn exit_all_ends_every_pe_with_its_status() {
    if openmpi::skips() {
        return;
    }
    assert_eq!(programs::run(2, "join to-exit", &[]), (Ending::Exited(6), String::new()));
}
