//! The few C library calls that the agent needs beyond `std`.
//!
//! Every constant and layout here is the same on all Linux architectures, so a new ISA needs no change.

use std::ffi::{c_char, c_int, c_long, c_short, c_ulong, c_void, CStr, CString, OsStr};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) const SIGKILL: i32 = 9;
pub(crate) const CLONE_NEWNS: c_int = 1 << 17;
pub(crate) const CLONE_NEWUSER: c_int = 1 << 28;
pub(crate) const MS_BIND: c_ulong = 1 << 12;
pub(crate) const MS_REC: c_ulong = 1 << 14;
pub(crate) const MS_UNBINDABLE: c_ulong = 1 << 17;
pub(crate) const MS_PRIVATE: c_ulong = 1 << 18;
const POLLIN: c_short = 1;

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    revents: c_short,
}

mod c {
    use super::{c_char, c_int, c_long, c_ulong, c_void, PollFd};

    extern "C" {
        pub(super) fn clock_nanosleep(clock: c_int, flags: c_int, time: *const [c_long; 2], left: *mut c_void)
            -> c_int;
        pub(super) fn clock_settime(clock: c_int, time: *const [c_long; 2]) -> c_int;
        pub(super) fn _exit(status: c_int) -> !;
        pub(super) fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
        pub(super) fn fork() -> c_int;
        pub(super) fn getegid() -> u32;
        pub(super) fn geteuid() -> u32;
        pub(super) fn getpagesize() -> c_int;
        #[cfg(target_env = "gnu")]
        pub(super) fn gnu_get_libc_version() -> *const c_char;
        pub(super) fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
        pub(super) fn kill(pid: c_int, signal: c_int) -> c_int;
        pub(super) fn mount(
            source: *const c_char,
            target: *const c_char,
            kind: *const c_char,
            flags: c_ulong,
            data: *const c_void,
        ) -> c_int;
        pub(super) fn personality(persona: c_ulong) -> c_int;
        pub(super) fn pipe(fds: *mut [c_int; 2]) -> c_int;
        pub(super) fn poll(fds: *mut PollFd, count: c_ulong, milliseconds: c_int) -> c_int;
        pub(super) fn ptsname_r(fd: c_int, name: *mut c_char, size: usize) -> c_int;
        pub(super) fn sched_setaffinity(pid: c_int, size: usize, mask: *const c_ulong) -> c_int;
        pub(super) fn setsid() -> c_int;
        pub(super) fn login_tty(fd: c_int) -> c_int;
        pub(super) fn strsignal(signal: c_int) -> *const c_char;
        pub(super) fn uname(names: *mut [[u8; 65]; 6]) -> c_int;
        pub(super) fn unlockpt(fd: c_int) -> c_int;
        pub(super) fn unshare(flags: c_int) -> c_int;
        pub(super) fn wait(status: *mut c_int) -> c_int;
    }
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(result)
}

fn until_nul(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}

/// What `uname` says.
pub(crate) struct Identity {
    pub(crate) release: String,
    pub(crate) machine: String,
}

pub(crate) fn identity() -> io::Result<Identity> {
    let mut names = [[0; 65]; 6];
    // SAFETY: Linux's `utsname` is six arrays of 65 bytes.
    check(unsafe { c::uname(&mut names) })?;
    Ok(Identity { release: until_nul(&names[2]), machine: until_nul(&names[4]) })
}

pub(crate) fn page_size() -> i32 {
    // SAFETY: the call has no preconditions.
    unsafe { c::getpagesize() }
}

/// Empty where the C library cannot say.
pub(crate) fn libc_version() -> String {
    #[cfg(target_env = "gnu")]
    // SAFETY: glibc returns a static C string.
    return unsafe { CStr::from_ptr(c::gnu_get_libc_version()) }.to_string_lossy().into_owned();
    #[cfg(not(target_env = "gnu"))]
    String::new()
}

pub(crate) fn set_time(nanoseconds: u64) -> io::Result<()> {
    let time = [(nanoseconds / 1_000_000_000) as c_long, (nanoseconds % 1_000_000_000) as c_long];
    // SAFETY: the symbol of this name takes a `timespec` of two longs, also on 32-bit targets.
    check(unsafe { c::clock_settime(0, &time) }).map(drop)
}

/// Sleeps until the wall clock, however it is set meanwhile, reaches `seconds`.
pub(crate) fn sleep_until(seconds: c_long) {
    const TIMER_ABSTIME: c_int = 1;
    // SAFETY: the time is laid out as for `set_time`, and an absolute sleep writes nothing back.
    unsafe { c::clock_nanosleep(0, TIMER_ABSTIME, &[seconds, 0], std::ptr::null_mut()) };
}

/// Keeps the calling thread on one CPU.
pub(crate) fn pin_to(cpu: usize) -> io::Result<()> {
    let bits = c_ulong::BITS as usize;
    let mut mask: Vec<c_ulong> = vec![0; cpu / bits + 1];
    mask[cpu / bits] = 1 << (cpu % bits);
    // SAFETY: the size is that of the mask.
    check(unsafe { c::sched_setaffinity(0, size_of_val(&mask[..]), mask.as_ptr()) }).map(drop)
}

/// Mixes `seed` into the kernel's generator and rekeys it, so that guests restored from one state differ at once.
pub(crate) fn reseed(seed: &[u8]) -> io::Result<()> {
    let mut random = File::options().write(true).open("/dev/urandom")?;
    random.write_all(seed)?;
    let bits = (seed.len() * 8) as c_int;
    // SAFETY: both requests read at most one int through the pointer.
    let request = |number: u32| check(unsafe { c::ioctl(random.as_raw_fd(), number as c_ulong, &bits) });
    // RNDADDTOENTCNT, then RNDRESEEDCRNG. Linux has two encodings of a request's direction; one is refused.
    request(0x4004_5201).or_else(|_| request(0x8004_5201))?;
    request(0x5207).or_else(|_| request(0x2000_5207)).map(drop)
}

pub(crate) fn mount(source: &str, target: &OsStr, kind: &str, options: &str) -> io::Result<()> {
    let [source, target, kind, options] =
        [source.as_bytes(), target.as_bytes(), kind.as_bytes(), options.as_bytes()].map(CString::new);
    let (source, target, kind, options) = (source?, target?, kind?, options?);
    // SAFETY: all four pointers are C strings that outlive the call.
    check(unsafe { c::mount(source.as_ptr(), target.as_ptr(), kind.as_ptr(), 0, options.as_ptr().cast()) }).map(drop)
}

/// Binds `source` at `target`, or changes how the mount at `target` propagates, as `flags` say.
pub(crate) fn change_mount(source: &Path, target: &Path, flags: c_ulong) -> io::Result<()> {
    let (source, target) = (CString::new(source.as_os_str().as_bytes())?, CString::new(target.as_os_str().as_bytes())?);
    // SAFETY: both paths are C strings that outlive the call, and these operations take no type and no options.
    check(unsafe { c::mount(source.as_ptr(), target.as_ptr(), std::ptr::null(), flags, std::ptr::null()) }).map(drop)
}

pub(crate) fn unshare(flags: c_int) -> io::Result<()> {
    // SAFETY: the call touches no memory.
    check(unsafe { c::unshare(flags) }).map(drop)
}

/// This process's user and group.
pub(crate) fn ids() -> (u32, u32) {
    // SAFETY: neither call has preconditions.
    unsafe { (c::geteuid(), c::getegid()) }
}

/// Tries `work` in a forked child. This process must have one thread and no other child.
pub(crate) fn succeeds_in_child(work: impl FnOnce() -> bool) -> bool {
    let mut status = -1;
    // SAFETY: with one thread, no lock is held at the fork. The child ends without running what is the parent's.
    unsafe {
        match c::fork() {
            0 => c::_exit(c_int::from(!work())),
            child => child > 0 && c::wait(&mut status) == child && status == 0,
        }
    }
}

/// Has a 64-bit kernel give 32-bit programs the name of their own machine in `uname`.
pub(crate) fn match_personality() {
    const PER_LINUX32: c_ulong = 8;
    if usize::BITS == 32 {
        // SAFETY: the call touches no memory. A kernel that refuses has no other name to give.
        unsafe { c::personality(PER_LINUX32) };
    }
}

/// The number that most architectures have for a signal that ends a process. Only its description is the same on all.
pub(crate) fn usual_number(signal: i32) -> i32 {
    // SAFETY: the result is a C string, which is static or this thread's own.
    match unsafe { CStr::from_ptr(c::strsignal(signal)) }.to_bytes() {
        b"Bus error" => 7,
        b"User defined signal 1" => 10,
        b"User defined signal 2" => 12,
        b"CPU time limit exceeded" => 24,
        b"File size limit exceeded" => 25,
        b"Bad system call" => 31,
        _ => signal,
    }
}

/// Signals a process group. One that is gone is no error.
pub(crate) fn signal_group(leader: u32, signal: i32) {
    // SAFETY: the call touches no memory.
    unsafe { c::kill(-(leader as c_int), signal) };
}

/// Waits up to `milliseconds`, and says which of `fds` can be read without blocking.
pub(crate) fn readable(fds: impl Iterator<Item = RawFd>, milliseconds: i32) -> Vec<bool> {
    let mut fds: Vec<_> = fds.map(|fd| PollFd { fd, events: POLLIN, revents: 0 }).collect();
    // SAFETY: the pointer and the count describe `fds`. After a failure no entry is marked.
    unsafe { c::poll(fds.as_mut_ptr(), fds.len() as c_ulong, milliseconds) };
    fds.iter().map(|fd| fd.revents != 0).collect()
}

/// The ends of a pipe, to read and to write. `std` has this only from Rust 1.87, and a project's may be older.
///
/// `O_CLOEXEC` differs between architectures, so the flag is set afterwards. Only one thread starts processes.
pub(crate) fn pipe() -> io::Result<(File, File)> {
    const F_SETFD: c_int = 2;
    const FD_CLOEXEC: c_int = 1;
    let mut fds = [0; 2];
    // SAFETY: the call fills both numbers with new descriptors, which nothing else owns.
    unsafe {
        check(c::pipe(&mut fds))?;
        let ends = (File::from_raw_fd(fds[0]), File::from_raw_fd(fds[1]));
        check(c::fcntl(fds[0], F_SETFD, FD_CLOEXEC))?;
        check(c::fcntl(fds[1], F_SETFD, FD_CLOEXEC))?;
        Ok(ends)
    }
}

/// Opens a pseudo-terminal: its master, and the path of its slave.
pub(crate) fn open_terminal() -> io::Result<(File, PathBuf)> {
    let master = File::options().read(true).write(true).open("/dev/ptmx")?;
    let mut name = [0u8; 64];
    // SAFETY: the descriptor is open, and the size is that of `name`.
    unsafe {
        check(c::unlockpt(master.as_raw_fd()))?;
        check(-c::ptsname_r(master.as_raw_fd(), name.as_mut_ptr().cast(), name.len()))?;
    }
    Ok((master, until_nul(&name).into()))
}

/// Starts a session with no terminal.
pub(crate) fn new_session() -> io::Result<()> {
    // SAFETY: the call touches no memory.
    check(unsafe { c::setsid() }).map(drop)
}

/// Starts a session that is controlled by standard input. Safe between fork and exec.
pub(crate) fn take_terminal() -> io::Result<()> {
    // SAFETY: the call touches no memory.
    check(unsafe { c::login_tty(0) }).map(drop)
}

/// Waits for any child, and gives its id.
pub(crate) fn reap() -> io::Result<u32> {
    // SAFETY: a null status is allowed.
    check(unsafe { c::wait(std::ptr::null_mut()) }).map(|pid| pid as u32)
}
