//! Ctrl-C and its kin, as a value that every waiting loop looks at.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::model::error::{Error, Result};

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on the signals are noted and do not end the process.
pub(crate) fn catch() {
    // Under nohup, a hang-up must stay ignored.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let hang_up = (ignored.unwrap_or(0) & 1 << (SIGHUP - 1) == 0).then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
        signal_hook::flag::register_usize(signal, RECEIVED.clone(), signal as usize).expect("these can be caught");
    }
}

/// Fails once a signal has come.
pub(crate) fn check() -> Result<()> {
    if RECEIVED.load(Ordering::Relaxed) == 0 { Ok(()) } else { Err(Error::interrupted()) }
}

/// Takes the signal that came, for a caller that passes it on to another process.
pub(crate) fn take() -> Option<i32> {
    Some(RECEIVED.swap(0, Ordering::Relaxed) as i32).filter(|&signal| signal != 0)
}

/// Acts as if `signal` had come.
pub(crate) fn raise(signal: i32) {
    RECEIVED.store(signal as usize, Ordering::Relaxed);
}
