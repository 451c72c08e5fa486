//! Running a case in a forked child, where it may patch, crash or hang without touching the others.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// Less than the package's time-out, so that the case is the one to say that it hung. The event cases are all short.
const PATIENCE_SECONDS: u32 = if cfg!(feature = "ucx") { 20 } else { 580 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Passed,
    Failed,
    Signal(c_int),
}

/// Keeps a fork and the report of a panic apart. A backtrace is printed under the lock of `dl_iterate_phdr`, which
/// glibc does not reset in a child. A child that inherited it held would hang in that function, or in `dlopen`.
fn fork_lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Forks until it has a child that can use paths. qemu-user 10.0 looks them up under a lock that it does not take at a
/// fork, so a child waits for ever if another thread had it then. One that has got past it once is safe.
fn fork() -> libc::pid_t {
    const WAIT_MILLISECONDS: c_int = 10_000;
    loop {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let child = {
            let _no_backtrace = fork_lock();
            unsafe { libc::fork() }
        };
        assert!(child >= 0, "cannot fork: {}", std::io::Error::last_os_error());
        if child == 0 {
            unsafe { libc::access(c"/".as_ptr(), libc::F_OK) };
            _ = writer.write(b"!");
            return 0;
        }
        let mut ready = libc::pollfd { fd: reader.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        if unsafe { libc::poll(&mut ready, 1, WAIT_MILLISECONDS) } != 0 {
            return child;
        }
        unsafe {
            libc::kill(child, libc::SIGKILL);
            libc::waitpid(child, null_mut(), 0);
        }
    }
}

/// How `case` ended, and what it wrote to standard error.
pub(crate) fn attempt(case: &dyn Fn()) -> (Ending, String) {
    static IN_CHILD: AtomicBool = AtomicBool::new(false);
    static HOOK: Once = Once::new();
    // The usual hook takes locks that another thread may have held at the fork.
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IN_CHILD.load(Ordering::Relaxed) {
                let _no_fork = fork_lock();
                return usual(panic);
            }
            say(&panic.to_string());
            unsafe { libc::_exit(101) }
        }));
    });
    #[cfg(not(feature = "ucx"))]
    crate::fixture::inline_unsupported();

    let descriptor = unsafe { libc::memfd_create(c"stderr".as_ptr(), libc::MFD_CLOEXEC) };
    assert!(descriptor >= 0, "{}", std::io::Error::last_os_error());
    let (mut output, mut status) = (unsafe { File::from_raw_fd(descriptor) }, 0);
    match fork() {
        0 => unsafe {
            IN_CHILD.store(true, Ordering::Relaxed);
            libc::dup2(output.as_raw_fd(), libc::STDERR_FILENO);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::alarm(PATIENCE_SECONDS);
            #[cfg(all(target_arch = "powerpc64", target_endian = "little"))]
            crate::reserve::free();
            case();
            // Not 0, so that a case which calls `exit(0)` half way has not passed.
            libc::_exit(42)
        },
        child => assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child),
    }
    let mut text = String::new();
    output.rewind().and_then(|()| output.read_to_string(&mut text)).unwrap();
    let ending = match (libc::WIFSIGNALED(status), libc::WEXITSTATUS(status)) {
        (true, _) => Ending::Signal(libc::WTERMSIG(status)),
        (false, 42) => Ending::Passed,
        (false, _) => Ending::Failed,
    };
    (ending, text)
}

/// Fails the test unless `case` passes.
pub(crate) fn apart(case: impl Fn()) {
    let (ending, text) = attempt(&case);
    print!("{text}");
    assert!(ending != Ending::Signal(libc::SIGALRM), "the case hung");
    assert!(ending == Ending::Passed, "the case ended with {ending:?}");
}

/// Keeps this thread, and the children that it forks, on one CPU. A change of code interrupts every CPU that the
/// process has run on, and an emulated CPU on a busy host may take milliseconds to answer.
pub(crate) fn stay_on_one_cpu() {
    unsafe {
        let mut one = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut one);
        assert_eq!(libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &one), 0);
    }
}

/// Adds a line to the test's output from a child, whose `println!` is captured into memory that nobody reads.
pub(crate) fn say(line: &str) {
    let line = format!("{line}\n");
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

/// Runs `main` while `count` threads run `worker`, which must return soon after its flag is set.
///
/// These are plain POSIX threads, because starting one of Rust's takes a lock that may have been held at the fork.
pub(crate) fn with_threads(count: usize, worker: &(dyn Fn(&AtomicBool) + Sync), main: impl FnOnce()) {
    type Job<'a> = (&'a (dyn Fn(&AtomicBool) + Sync), AtomicBool);
    extern "C" fn start(job: *mut c_void) -> *mut c_void {
        let (worker, done) = unsafe { &*job.cast::<Job>() };
        worker(done);
        null_mut()
    }
    let job: Job = (worker, AtomicBool::new(false));
    let spawn = |_| unsafe {
        let mut thread = std::mem::zeroed();
        assert_eq!(libc::pthread_create(&mut thread, null_mut(), start, (&raw const job).cast_mut().cast()), 0);
        thread
    };
    let threads: Vec<libc::pthread_t> = (0..count).map(spawn).collect();
    main();
    job.1.store(true, Ordering::SeqCst);
    threads.into_iter().for_each(|thread| assert_eq!(unsafe { libc::pthread_join(thread, null_mut()) }, 0));
}

pub(crate) fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        unsafe { libc::usleep(200) };
    }
}
