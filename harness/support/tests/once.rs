//! Each test runs itself again as a child that fails, and judges what the child left on stderr.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::sync::Barrier;
use std::time::Duration;
use std::{env, fmt, ptr, thread};

use everyarch_support::{OnceFlag, assert_once};

thread_local!(static HEAP_IS_FORBIDDEN: Cell<bool> = const { Cell::new(false) });

struct Watchful;

// SAFETY: every request goes to the system allocator, or ends the process.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { if HEAP_IS_FORBIDDEN.get() { libc::_exit(99) } else { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

/// In the child, runs `failing` and exits. In the parent, returns what the child did.
fn in_child(failing: impl FnOnce()) -> Output {
    if env::var_os("ONCE_CHILD").is_some() {
        // SAFETY: both calls only change limits of this process. The alarm turns a deadlock into a failure.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::alarm(25);
        }
        failing();
        std::process::exit(0);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", thread::current().name().unwrap()]).env("ONCE_CHILD", "1").output().unwrap()
}

/// The text after the location of each line on stderr, other than an emulator's notice of the abort.
fn messages(output: &Output) -> Vec<&str> {
    let lines = std::str::from_utf8(&output.stderr).unwrap().lines().filter(|line| !line.starts_with("qemu: "));
    let prefix = format!("assertion failed at {}:", file!());
    lines
        .map(|line| line.strip_prefix(&prefix).unwrap_or_else(|| panic!("{line}")).split_once(": ").unwrap().1)
        .collect()
}

fn fail_together(threads: usize, fail: impl Fn(usize) + Sync) {
    let barrier = Barrier::new(threads);
    thread::scope(|scope| {
        for index in 0..threads {
            let (barrier, fail) = (&barrier, &fail);
            let body = move || {
                barrier.wait();
                HEAP_IS_FORBIDDEN.set(true);
                fail(index);
            };
            thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, body).unwrap();
        }
    });
}

/// Many buffers' worth of one digit, slowly, so that every other failure happens while it is being written.
struct Long(usize);

impl fmt::Display for Long {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for _ in 0..20 {
            (0..1000).try_for_each(|_| write!(f, "{}", self.0 % 10))?;
            thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }
}

fn assert_one_whole_long_message(output: &Output) {
    let [message] = messages(output)[..] else { panic!("{} messages", messages(output).len()) };
    assert!(message == message[..1].repeat(20_000), "cut or mixed: {} bytes", message.len());
}

fn shared_word() -> *mut u32 {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
    // SAFETY: a fresh mapping touches no memory in use.
    let page = unsafe { libc::mmap(ptr::null_mut(), 4, access, flags, -1, 0) };
    assert_ne!(page, libc::MAP_FAILED);
    page.cast()
}

fn fork(body: impl FnOnce()) -> libc::pid_t {
    // SAFETY: the only other thread is libtest's, which is waiting and holds no lock that the child takes.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    if child == 0 {
        body();
        // SAFETY: the child has nothing to flush.
        unsafe { libc::_exit(0) }
    }
    child
}

fn wait(child: libc::pid_t) -> std::process::ExitStatus {
    let mut status = 0;
    // SAFETY: `status` is a valid place to write.
    assert!(unsafe { libc::waitpid(child, &mut status, 0) } > 0);
    ExitStatusExt::from_raw(status)
}

#[test]
fn a_true_condition_is_evaluated_once_and_its_message_never() {
    let calls = Cell::new(0);
    let count = || calls.replace(calls.get() + 1) < 2;
    assert_once!(count(), "{}", count());
    assert_once!(in &OnceFlag::new(), count());
    assert_eq!(calls.get(), 2);
}

#[test]
fn hundreds_of_threads_give_one_message_without_the_heap() {
    let output = in_child(|| fail_together(300, |index| assert_once!({ index } > 300)));
    assert_eq!(messages(&output), ["{ index } > 300"]);
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
}

#[test]
fn a_long_message_is_whole_before_the_abort() {
    let output = in_child(|| fail_together(50, |index| assert_once!(false, "{}", Long(index))));
    assert_one_whole_long_message(&output);
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
}

#[test]
fn of_several_processes_one_aborts_and_the_rest_exit_quietly() {
    let output = in_child(|| {
        // SAFETY: the word is fresh, and never unmapped.
        let flag = unsafe { OnceFlag::from_ptr(shared_word()) };
        let pes = [0, 1, 2, 3].map(|pe| fork(|| fail_together(8, |_| assert_once!(in flag, false, "{}", Long(pe)))));
        let mut ends = pes.map(wait).map(|status| (status.signal(), status.code()));
        ends.sort();
        assert_eq!(ends, [(None, Some(134)), (None, Some(134)), (None, Some(134)), (Some(libc::SIGABRT), None)]);
    });
    assert_one_whole_long_message(&output);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn a_launcher_that_kills_all_at_the_first_exit_still_sees_the_message() {
    let output = in_child(|| {
        // SAFETY: the word is fresh, and never unmapped.
        let flag = unsafe { OnceFlag::from_ptr(shared_word()) };
        let pes = [0, 1, 2, 3].map(|pe| fork(|| assert_once!(in flag, false, "{}", Long(pe))));
        // SAFETY: `info` is a valid place to write. WNOWAIT reaps nobody, so the ids are still those of our children.
        unsafe {
            let mut info = std::mem::zeroed();
            libc::waitid(libc::P_ALL, 0, &mut info, libc::WEXITED | libc::WNOWAIT);
            for pe in pes {
                libc::kill(pe, libc::SIGKILL);
                wait(pe);
            }
        }
    });
    assert_one_whole_long_message(&output);
}

#[test]
fn another_process_reports_if_the_writer_died() {
    let output = in_child(|| {
        let (word, dead) = (shared_word(), fork(|| {}));
        wait(dead);
        // SAFETY: the word is ours, and is left as a writer that was killed would leave it.
        let flag = unsafe {
            word.write(dead as u32);
            OnceFlag::from_ptr(word)
        };
        assert_once!(in flag, false, "second in line");
    });
    assert_eq!(messages(&output), ["second in line"]);
}

#[test]
fn an_argument_that_fails_its_own_assertion_does_not_deadlock() {
    let nested = fmt::from_fn(|_| OnceFlag::new().fail(format_args!("inner")));
    let output = in_child(|| assert_once!(false, "{}{nested}", Long(1)));
    assert!(String::from_utf8_lossy(&output.stderr).contains(": inner\n"));
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
}

#[test]
fn an_argument_that_panics_still_ends_the_process() {
    let output = in_child(|| assert_once!(false, "so far{}", fmt::from_fn(|_| panic!())));
    assert_eq!(messages(&output), ["so far"]);
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
}
