//! Inline hooks while other threads run.

use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::time::Instant;

use everyarch_hook::Error;
use everyarch_support::assert_once;

use crate::child::{apart, stay_on_one_cpu, wait_until, with_threads};
use crate::fixture::*;

fn block_all_signals() {
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        assert_eq!(libc::pthread_sigmask(libc::SIG_BLOCK, &all, std::ptr::null_mut()), 0);
    }
}

/// Calls `busy` in bursts, and counts the plain and the hooked results. The pauses keep a loaded machine responsive.
pub(crate) fn call_in_bursts(function: usize, counts: &[AtomicUsize; 2], done: &AtomicBool) {
    while !done.load(SeqCst) {
        for x in 0..200 {
            let extra = call(function, x) - x - 7;
            assert_once!(extra == 0 || extra == BONUS, "busy({x}) was {extra} too large");
            counts[usize::from(extra == BONUS)].fetch_add(1, SeqCst);
        }
        // The stop signal cuts this short, so a burst also follows every patch that stops threads.
        unsafe { libc::usleep(if STOPS_THREADS { 5000 } else { 500 }) };
    }
}

#[test]
fn ten_thousand_installs_and_removals_under_calling_threads() {
    needs_inline!();
    let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
    let rounds = unsafe { &*libc::mmap(std::ptr::null_mut(), 8, READ_WRITE, flags, -1, 0).cast::<AtomicUsize>() };
    // On several CPUs the callers run as the code changes. Emulated CPUs are slow to interrupt each other, so that
    // part is cut short there. On one CPU the callers are preempted, perhaps inside the patch.
    let started = Instant::now();
    install_and_remove_under_callers(rounds, &|done| done < 100 || done < 9000 && started.elapsed().as_secs() < 2);
    stay_on_one_cpu();
    install_and_remove_under_callers(rounds, &|done| done < 10_000);
    assert_eq!(rounds.load(SeqCst), 10_000);
}

fn install_and_remove_under_callers(rounds: &AtomicUsize, goes_on: &dyn Fn(usize) -> bool) {
    apart(|| {
        let (function, counts) = (Library::open("shapes").get("busy"), Default::default());
        let code = bytes(function, 12);
        with_threads(2, &|done| call_in_bursts(function, &counts, done), || {
            while goes_on(rounds.load(SeqCst)) {
                let mut hook = hook(function).unwrap();
                assert_eq!(call(function, 0), 7 + BONUS);
                if rounds.fetch_add(1, SeqCst).is_multiple_of(100) {
                    let seen = counts[1].load(SeqCst);
                    wait_until(|| counts[1].load(SeqCst) > seen);
                    hook.disable().unwrap();
                    assert_eq!(call(function, 0), 7);
                    hook.enable().unwrap();
                }
                hook.remove().unwrap();
                assert_eq!(call(function, 0), 7);
            }
            let seen = counts[0].load(SeqCst);
            wait_until(|| counts[0].load(SeqCst) > seen);
        });
        assert_eq!(bytes(function, 12), code);
    });
}

#[test]
fn a_thread_asleep_inside_the_patch_carries_on() {
    type Read = unsafe extern "C" fn(c_int, *mut c_void, usize) -> isize;
    needs_inline!();
    apart(|| {
        let function = Library::open("shapes").get("blocking_read");
        let (forward, install) = Forward::load();
        let (mut pipe, thread, received) = ([0; 2], AtomicI32::new(0), AtomicUsize::new(0));
        assert_eq!(unsafe { libc::pipe(pipe.as_mut_ptr()) }, 0);
        let reader = |_: &AtomicBool| unsafe {
            thread.store(libc::gettid(), SeqCst);
            for expected in [1, 2, 3] {
                let mut byte = 0u8;
                let count = transmute::<usize, Read>(function)(pipe[0], (&raw mut byte).cast(), 1);
                assert_once!((count, byte) == (1, expected), "read gave {count} with {byte}");
                received.fetch_add(1, SeqCst);
            }
        };
        // The first argument of the system call that it sleeps in is the pipe.
        let asleep_after = |count| {
            let call = || std::fs::read_to_string(format!("/proc/self/task/{}/syscall", thread.load(SeqCst)));
            let reading = |call: String| call.split(' ').nth(1) == Some(&format!("{:#x}", pipe[0]));
            wait_until(|| received.load(SeqCst) == count && call().is_ok_and(reading));
        };
        let send = |byte: u8| assert_eq!(unsafe { libc::write(pipe[1], (&raw const byte).cast(), 1) }, 1);
        with_threads(1, &reader, || {
            asleep_after(0);
            let hook = install(function).unwrap();
            send(1);
            // Now it sleeps in the trampoline, which must outlive the hook.
            asleep_after(1);
            drop(hook);
            send(2);
            send(3);
        });
        assert_eq!((received.load(SeqCst), forward.calls()), (3, 1));
    });
}

/// Blocks every signal, and calls `busy` between sleeps of `microseconds`.
fn call_deafly(function: usize, microseconds: u32, counts: &[AtomicUsize; 2], done: &AtomicBool) {
    block_all_signals();
    while !done.load(SeqCst) {
        let extra = call(function, 0) - 7;
        assert_once!(extra == 0 || extra == BONUS, "busy(0) was {extra} too large");
        counts[usize::from(extra == BONUS)].fetch_add(1, SeqCst);
        unsafe { libc::usleep(microseconds) };
    }
}

#[test]
fn threads_that_block_signals_are_no_obstacle_when_they_sleep() {
    needs_inline!();
    apart(|| {
        let (function, counts) = (Library::open("shapes").get("busy"), Default::default());
        // A sleep must outlast the publishing of one store, which takes an emulated kernel milliseconds.
        with_threads(1, &|done| call_deafly(function, 25_000, &counts, done), || {
            for round in 0..20 {
                let hook = (round % 2 == 1).then(|| hook(function).unwrap());
                let seen = counts[round % 2].load(SeqCst);
                wait_until(|| counts[round % 2].load(SeqCst) > seen);
                hook.into_iter().for_each(|hook| hook.remove().unwrap());
            }
        });
    });
}

#[test]
fn a_thread_that_blocks_signals_and_hardly_sleeps_meets_a_whole_change_or_none() {
    needs_inline!();
    apart(|| {
        let (function, counts) = (Library::open("shapes").get("busy"), Default::default());
        let (mut hook, mut enabled) = (hook(function).unwrap(), true);
        with_threads(1, &|done| call_deafly(function, 1000, &counts, done), || {
            for _ in 0..4 {
                let seen = counts[usize::from(enabled)].load(SeqCst);
                wait_until(|| counts[usize::from(enabled)].load(SeqCst) > seen);
                let code = bytes(function, 12);
                match if enabled { hook.disable() } else { hook.enable() } {
                    Ok(()) => enabled = !enabled,
                    Err(Error::ThreadNotStopped { .. }) => assert_eq!(bytes(function, 12), code),
                    Err(other) => panic!("{other}"),
                }
                assert_eq!(call(function, 0), if enabled { 7 + BONUS } else { 7 });
            }
        });
    });
}

#[test]
fn a_thread_that_cannot_be_stopped_gives_an_error_where_stopping_is_needed() {
    needs_inline!();
    apart(|| {
        let (function, thread) = (Library::open("shapes").get("busy"), AtomicI32::new(0));
        let code = bytes(function, 12);
        let spinner = |done: &AtomicBool| {
            block_all_signals();
            thread.store(unsafe { libc::gettid() }, SeqCst);
            while !done.load(SeqCst) {}
        };
        with_threads(1, &spinner, || {
            wait_until(|| thread.load(SeqCst) != 0);
            match hook(function) {
                Err(Error::ThreadNotStopped { thread: named }) if STOPS_THREADS => {
                    assert_eq!(named, thread.load(SeqCst))
                }
                Ok(_hook) if !STOPS_THREADS => assert_eq!(call(function, 0), 7 + BONUS),
                other => panic!("{other:?}"),
            }
            assert_eq!(bytes(function, 12), code);
        });
        let hook = hook(function).unwrap();
        assert_eq!(call(function, 0), 7 + BONUS);

        // A drop that fails leaves a hook that works.
        thread.store(0, SeqCst);
        with_threads(1, &spinner, || {
            wait_until(|| thread.load(SeqCst) != 0);
            drop(hook);
        });
        assert_eq!(call(function, 0), if STOPS_THREADS { 7 + BONUS } else { 7 });
    });
}

#[test]
fn threads_may_start_and_end_meanwhile() {
    needs_inline!();
    apart(|| {
        let (function, started) = (Library::open("shapes").get("busy"), AtomicUsize::new(0));
        let brief = |_: &AtomicBool| {
            let extra = call(function, 0) - 7;
            assert_once!(extra == 0 || extra == BONUS, "busy(0) was {extra} too large");
            started.fetch_add(1, SeqCst);
        };
        let parent = |done: &AtomicBool| {
            while !done.load(SeqCst) {
                with_threads(2, &brief, || ());
            }
        };
        with_threads(1, &parent, || {
            let mut hook = hook(function).unwrap();
            while started.load(SeqCst) < 50 {
                hook.disable().and_then(|()| hook.enable()).unwrap();
                unsafe { libc::usleep(100) };
            }
        });
    });
}
