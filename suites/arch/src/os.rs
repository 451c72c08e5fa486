//! What the kernel and the C library say, asked in the same way on every architecture.

use std::ffi::c_ulong;
use std::fs::File;
use std::io::Read;

/// An entry of the auxiliary vector, or 0 if the kernel gave none.
pub(crate) fn auxv(key: c_ulong) -> usize {
    // SAFETY: `getauxval` takes any key and only reads the vector.
    unsafe { libc::getauxval(key) as usize }
}

pub(crate) fn monotonic_nanos() -> u64 {
    let mut now = libc::timespec::default();
    // SAFETY: `now` is a valid place to write. Every Linux has this clock, so the call cannot fail.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// The line size of the level 1 data cache, from the auxiliary vector or else from sysfs.
pub(crate) fn cache_line_size() -> Option<usize> {
    const AT_DCACHEBSIZE: c_ulong = 19;
    const AT_L1D_CACHEGEOMETRY: c_ulong = 43;
    line_size_among(auxv(AT_L1D_CACHEGEOMETRY), auxv(AT_DCACHEBSIZE), || {
        let mut text = [0; 16];
        let mut file = File::open("/sys/devices/system/cpu/cpu0/cache/index0/coherency_line_size").ok()?;
        let length = file.read(&mut text).ok()?;
        str::from_utf8(&text[..length]).ok()?.trim().parse().ok()
    })
}

fn line_size_among(geometry: usize, block: usize, from_sysfs: impl FnOnce() -> Option<usize>) -> Option<usize> {
    [geometry & 0xffff, block].into_iter().find(|&size| size != 0).or_else(from_sysfs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_counts_nanoseconds_across_seconds() {
        let read = || {
            let mut now = libc::timespec::default();
            // SAFETY: `now` is a valid place to write.
            unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
            std::time::Duration::new(now.tv_sec as u64, now.tv_nsec as u32).as_nanos()
        };
        let (before, ours, after) = (read(), monotonic_nanos(), read());
        assert!((before..=after).contains(&ours.into()));
    }

    #[test]
    fn the_line_size_is_the_first_that_the_kernel_gives() {
        // The geometry has the number of ways above the size.
        assert_eq!(line_size_among(8 << 16 | 128, 32, || Some(16)), Some(128));
        assert_eq!(line_size_among(8 << 16, 32, || Some(16)), Some(32));
        assert_eq!(line_size_among(0, 0, || Some(16)), Some(16));
    }
}
