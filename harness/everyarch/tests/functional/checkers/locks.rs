use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

/// Two threads add to a total under a lock that they take with `Acquire` and give back with `unlock`.
fn count_under_lock(unlock: Ordering) {
    let (locked, total) = (AtomicBool::new(false), AtomicU32::new(0));
    let add = || {
        for _ in 0..200 {
            while locked.swap(true, Acquire) {}
            total.store(total.load(Relaxed) + 1, Relaxed);
            locked.store(false, unlock);
        }
    };
    std::thread::scope(|scope| [scope.spawn(add), scope.spawn(add)].map(drop));
    assert_eq!(total.into_inner(), 400);
}

#[test]
fn relaxed_unlock() {
    count_under_lock(Relaxed);
}

#[test]
fn sound_lock() {
    count_under_lock(Release);
}

#[test]
fn broken_anyway() {
    count_under_lock(Relaxed);
    panic!("whatever the total");
}

#[test]
fn one_thread() {
    std::io::Write::write_all(&mut std::fs::File::options().create(true).append(true).open("runs").unwrap(), b".").unwrap();
}
