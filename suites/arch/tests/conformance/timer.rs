//! The timer against the kernel's clock. No check has an upper bound that a busy machine could break.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use everyarch_arch::timer;
use everyarch_support::fact;

/// Whether no reading is less than one that happened before it, in the same thread or another.
fn is_monotonic(ticks: fn() -> u64) -> bool {
    let latest = Mutex::new(ticks());
    let reader = || {
        (0..2000).all(|_| {
            let mut latest = latest.lock().unwrap();
            let now = ticks();
            now.wrapping_sub(std::mem::replace(&mut *latest, now)).cast_signed() >= 0
        })
    };
    thread::scope(|scope| [(); 3].map(|()| scope.spawn(reader)).into_iter().all(|reader| reader.join().unwrap()))
}

/// The timed interval lies between two that the kernel timed, one inside it and one around it.
fn keeps_time(ticks: fn() -> u64) -> bool {
    let (outer, first, inner) = (Instant::now(), ticks(), Instant::now());
    thread::sleep(Duration::from_millis(30));
    let (least, last, most) = (inner.elapsed(), ticks(), outer.elapsed());
    (least.mul_f64(0.98)..=most.mul_f64(1.02)).contains(&timer::duration(last.wrapping_sub(first)))
}

#[test]
fn never_runs_backwards() {
    assert!(is_monotonic(timer::ticks));
    fact("timer", timer::source());
}

#[test]
fn agrees_with_the_kernel() {
    assert!(keeps_time(timer::ticks), "at {} ticks a second", timer::frequency());
}

#[test]
fn converts_ticks_without_overflow() {
    let second = timer::frequency();
    assert_eq!(timer::duration(0), Duration::ZERO);
    assert_eq!(timer::duration(86_400 * second), Duration::from_secs(86_400));
    assert!(timer::duration(second / 2).abs_diff(Duration::from_millis(500)) < Duration::from_micros(1));
    assert_eq!(timer::duration(u64::MAX).as_secs(), u64::MAX / second);
}

#[test]
fn catches_a_faulty_timer() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    assert!(!is_monotonic(|| u64::from(CALLS.fetch_add(1, Ordering::Relaxed) % 1000)), "a counter that wraps early");
    assert!(!keeps_time(|| timer::ticks() / 2), "a counter at half its stated rate");
    assert!(!keeps_time(|| 7), "a counter that stands still");
}
