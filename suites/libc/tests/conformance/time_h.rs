//! Each check runs in a child, where no other test uses the processor or takes a signal. None has an upper bound that
//! a busy machine could break.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use crate::errno::{self, Errno};
use crate::{Verdict, child};

rows! {
    clock => counting,
    nanosleep => sleeping,
}

fn processor_time() -> Duration {
    let mut now = libc::timespec::default();
    // SAFETY: `now` is a valid place to write.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) }, 0);
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// The adapter also gives `CLOCKS_PER_SEC`.
pub(crate) fn counting(function: unsafe extern "C" fn(*mut i64) -> i64) -> Verdict {
    // Two ticks of a C library that counts in hundredths of a second.
    const SLACK: Duration = Duration::from_millis(20);
    child::verdict(&|| {
        let mut per_second = 0;
        // SAFETY: `per_second` is a valid place to write.
        let mut clock = || unsafe { function(&mut per_second) };
        let (outer, first, inner) = (processor_time(), clock(), processor_time());
        while processor_time() - inner < SLACK * 3 / 2 {}
        std::thread::sleep(3 * SLACK);
        let (least, last, most) = (processor_time() - inner, clock(), processor_time() - outer);

        same!(per_second, 1_000_000, "CLOCKS_PER_SEC");
        ensure!(first != -1 && last >= first, "the clock goes from {first} to {last}");
        let counted = Duration::from_micros((last - first) as u64);
        ensure!(
            (least - SLACK..=most + SLACK).contains(&counted),
            "{counted:?} counted for {least:?} of processor time"
        );
        Ok(())
    })
}

/// The adapter takes seconds and nanoseconds.
pub(crate) fn sleeping(function: unsafe extern "C" fn(*const [i64; 2], *mut [i64; 2]) -> c_int) -> Verdict {
    extern "C" fn wake(_: c_int) {}
    child::verdict(&|| {
        // SAFETY: the request is valid, and the remainder is null or a valid place to write.
        let sleep = |request: [i64; 2], remaining| errno::after(|| unsafe { function(&request, remaining) });
        for nanoseconds in [0, 1, 20_000_000] {
            let start = Instant::now();
            same!(sleep([0, nanoseconds], null_mut()).0, 0, "sleeping for {nanoseconds} ns");
            ensure!(start.elapsed().as_nanos() >= nanoseconds as u128, "a sleep of {nanoseconds} ns ends early");
        }
        for nanoseconds in [-1, 1_000_000_000] {
            same!(sleep([0, nanoseconds], null_mut()), (-1, Errno::EINVAL), "sleeping for {nanoseconds} ns");
        }

        // The timer repeats, in case its first signal comes before the sleep.
        let mut timer = libc::itimerval { it_interval: libc::timeval::default(), it_value: libc::timeval::default() };
        (timer.it_interval.tv_usec, timer.it_value.tv_usec) = (20_000, 20_000);
        // SAFETY: the handler does nothing, and the child has no other use for the timer.
        unsafe {
            libc::signal(libc::SIGALRM, wake as *const () as libc::sighandler_t);
            libc::setitimer(libc::ITIMER_REAL, &timer, null_mut());
        }
        let (start, mut remaining) = (Instant::now(), [-1; 2]);
        same!(sleep([30, 0], &raw mut remaining), (-1, Errno(libc::EINTR)), "a sleep that a signal interrupts");
        let left = remaining[0] as f64 + remaining[1] as f64 / 1e9;
        let is_plausible = (0..1_000_000_000).contains(&remaining[1])
            && (29.99 - start.elapsed().as_secs_f64()..30.01).contains(&left);
        ensure!(is_plausible, "{remaining:?} remains of 30 s after {:?}", start.elapsed());
        Ok(())
    })
}
