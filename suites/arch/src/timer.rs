//! A monotonic timer that reads the CPU's constant-rate counter, or the kernel's clock where there is no usable one.

use std::sync::OnceLock;
use std::time::Duration;

use crate::{isa, os};

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// A counter that user code can read with one instruction.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub(crate) name: &'static str,
    /// Ticks a second, where the architecture defines or reports it. Otherwise it is measured.
    pub(crate) frequency: Option<u64>,
}

#[inline]
fn counter() -> Option<Counter> {
    static COUNTER: OnceLock<Option<Counter>> = OnceLock::new();
    *COUNTER.get_or_init(isa::counter)
}

/// The ticks since an arbitrary moment. Take differences with `wrapping_sub`: the s390x clock wraps in 2042.
#[inline]
pub fn ticks() -> u64 {
    match counter() {
        // SAFETY: `isa::counter` found the counter readable.
        Some(_) => unsafe { isa::read_counter() },
        None => os::monotonic_nanos(),
    }
}

/// What [`ticks`] reads: `rdtsc`, `cntvct_el0`, `rdtime`, `mftb`, `stck`, `rdtime.d` or `clock_gettime`.
pub fn source() -> &'static str {
    counter().map_or("clock_gettime", |counter| counter.name)
}

/// Ticks a second. Where the architecture does not say, the first call sleeps for 10 ms to measure it.
pub fn frequency() -> u64 {
    static FREQUENCY: OnceLock<u64> = OnceLock::new();
    *FREQUENCY.get_or_init(|| counter().map_or(NANOS_PER_SECOND, |counter| counter.frequency.unwrap_or_else(measure)))
}

/// The time that `ticks` ticks take.
pub fn duration(ticks: u64) -> Duration {
    let frequency = frequency();
    let nanos = u128::from(ticks % frequency) * u128::from(NANOS_PER_SECOND) / u128::from(frequency);
    Duration::new(ticks / frequency, nanos as u32)
}

fn measure() -> u64 {
    let (first_ticks, first_nanos) = simultaneous_readings();
    std::thread::sleep(Duration::from_millis(10));
    let (last_ticks, last_nanos) = simultaneous_readings();
    let ticks = u128::from(last_ticks.wrapping_sub(first_ticks));
    let nanos = u128::from(last_nanos - first_nanos).max(1);
    (ticks * u128::from(NANOS_PER_SECOND) / nanos).clamp(1, u64::MAX.into()) as u64
}

/// The counter and the clock at one moment. The tightest of several tries is one that was not preempted.
fn simultaneous_readings() -> (u64, u64) {
    let mut best = (u64::MAX, (0, 0));
    for _ in 0..16 {
        let (before, ticks, after) = (os::monotonic_nanos(), ticks(), os::monotonic_nanos());
        best = best.min((after - before, (ticks, before.midpoint(after))));
    }
    best.1
}
