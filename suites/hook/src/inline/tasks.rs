//! What `/proc/self/task` says about the other threads.
//!
//! This runs while a function is half patched. Buffers are left uninitialised and are read one volatile byte at a
//! time, so that the compiler has no reason to call `memset`, `memcpy` or `memchr`.

use std::mem::MaybeUninit;

use crate::Error;
use crate::sys::raw::{self, File};

pub(super) enum Whereabouts {
    Gone,
    /// In the kernel, and due to come back at this address.
    Asleep(usize),
    /// Running, waiting for a CPU, or not known.
    Running,
}

pub(super) fn current() -> i32 {
    // SAFETY: the call has no arguments and cannot fail.
    unsafe { raw::syscall(libc::SYS_gettid, 0, 0, 0, 0) as i32 }
}

pub(super) fn for_each(visit: &mut dyn FnMut(i32) -> Result<(), Error>) -> Result<(), Error> {
    // Offsets in `linux_dirent64`.
    const RECORD_LENGTH: usize = 16;
    const NAME: usize = 19;
    let failed = |status| Error::os("list /proc/self/task", status);
    let mut buffer = MaybeUninit::<[u64; 256]>::uninit();
    let start = buffer.as_mut_ptr().cast::<u8>();
    // SAFETY: the path is a C string. Only bytes that the kernel wrote are read, and each name ends with a zero.
    unsafe {
        let folder = File::open(c"/proc/self/task".as_ptr()).map_err(failed)?;
        loop {
            let count = folder.fill(libc::SYS_getdents64, start, 2048);
            if count <= 0 {
                return if count == 0 { Ok(()) } else { Err(failed(count)) };
            }
            let mut record = start;
            while record < start.offset(count) {
                let (mut thread, mut name) = (0, record.add(NAME));
                while let digit @ b'0'..=b'9' = name.read_volatile() {
                    thread = 10 * thread + i32::from(digit - b'0');
                    name = name.add(1);
                }
                if thread != 0 {
                    visit(thread)?;
                }
                record = record.add(record.add(RECORD_LENGTH).cast::<u16>().read_volatile().into());
            }
        }
    }
}

/// Reads `/proc/self/task/THREAD/syscall`, which is `running` or else ends with the program counter in hexadecimal.
pub(super) fn whereabouts(thread: i32) -> Whereabouts {
    const SIZE: usize = 256;
    let mut buffer = MaybeUninit::<[u8; SIZE]>::uninit();
    let start = buffer.as_mut_ptr().cast::<u8>();
    // SAFETY: the path is built backwards from the end of the buffer, and is far shorter than it. Afterwards only
    // bytes that the kernel wrote are read.
    unsafe {
        let mut path = start.add(SIZE);
        let mut prepend = |mut text: &[u8]| {
            while let [rest @ .., last] = text {
                path = path.sub(1);
                path.write_volatile(*last);
                text = rest;
            }
        };
        prepend(b"/syscall\0");
        let mut digits = thread;
        while digits != 0 {
            prepend(&[b'0' + (digits % 10) as u8]);
            digits /= 10;
        }
        prepend(b"/proc/self/task/");
        let count = match File::open(path.cast()) {
            Ok(file) => file.fill(libc::SYS_read, start, SIZE),
            Err(status) => status,
        };
        if count <= 0 || start.read_volatile() == b'r' {
            return if count <= 0 && signal(thread, 0) != 0 { Whereabouts::Gone } else { Whereabouts::Running };
        }
        let (mut pc, mut index) = (0, 0);
        while index < count {
            match start.offset(index).read_volatile() {
                digit @ b'0'..=b'9' => pc = pc << 4 | usize::from(digit - b'0'),
                digit @ b'a'..=b'f' => pc = pc << 4 | usize::from(digit - b'a' + 10),
                b'x' => pc = 0,
                _ => {}
            }
            index += 1;
        }
        Whereabouts::Asleep(pc)
    }
}

/// The CPU time that a thread of this process has used, in milliseconds. In 32 bits it wraps after 24 days.
pub(super) fn cpu_time(thread: i32) -> isize {
    // The id that `pthread_getcpuclockid` would give.
    let clock = (!thread << 3) | 6;
    let mut time = [0isize, 0];
    // SAFETY: the kernel's `timespec` is two words.
    unsafe { raw::syscall(libc::SYS_clock_gettime, clock as usize, (&raw mut time) as usize, 0, 0) };
    time[0].wrapping_mul(1000).wrapping_add(time[1] / 1_000_000)
}

/// Sends a signal, or only checks that the thread exists if `signal` is 0. Returns 0 or the negated `errno`.
pub(super) fn signal(thread: i32, signal: i32) -> isize {
    // SAFETY: the signal goes to this process only, and the caller has installed its handler.
    unsafe {
        let process = raw::syscall(libc::SYS_getpid, 0, 0, 0, 0);
        raw::syscall(libc::SYS_tgkill, process as usize, thread as usize, signal as usize, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_s_cpu_time_is_its_clock_in_milliseconds() {
        let by_libc = || {
            // SAFETY: all zeros is a valid `timespec`, which the call only fills in.
            let time = unsafe {
                let mut time: libc::timespec = std::mem::zeroed();
                libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
                time
            };
            time.tv_sec as isize * 1000 + time.tv_nsec as isize / 1_000_000
        };
        while by_libc() < 20 {}
        let (before, ours, after) = (by_libc(), cpu_time(current()), by_libc());
        assert!((before..=after).contains(&ours), "{ours} is not from {before} to {after}");
    }

    #[test]
    fn a_thread_is_listed_and_found_asleep_and_then_gone() {
        let (send_id, id) = std::sync::mpsc::channel();
        let (wake, woken) = std::sync::mpsc::channel::<()>();
        let sleeper = std::thread::spawn(move || send_id.send(current()).map(|()| woken.recv()));
        let (thread, mut listed) = (id.recv().unwrap(), Vec::new());
        let mut list = |thread| {
            listed.push(thread);
            Ok(())
        };
        for_each(&mut list).unwrap();
        assert!(listed.contains(&thread) && listed.contains(&current()) && !listed.contains(&0), "{listed:?}");

        let pause = || std::thread::sleep(std::time::Duration::from_millis(1));
        let by_the_kernel = || {
            let line = std::fs::read_to_string(format!("/proc/self/task/{thread}/syscall")).unwrap();
            // Under qemu-user the address is the host's, which may be wider.
            line.trim().rsplit_once("0x").map(|(_, digits)| u64::from_str_radix(digits, 16).unwrap() as usize)
        };
        while !matches!(whereabouts(thread), Whereabouts::Asleep(pc) if Some(pc) == by_the_kernel()) {
            pause();
        }
        drop(wake);
        assert!(sleeper.join().is_ok());
        while !matches!(whereabouts(thread), Whereabouts::Gone) {
            pause();
        }
    }
}
