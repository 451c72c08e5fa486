//! Hooks that cannot be removed: the failure is reported, and nothing is built on top of them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use everyarch_hook::events::{self, Hooks, Kinds, Method};
use everyarch_hook::{Error, find_function};
use everyarch_support::skip;

use crate::child::{Ending, attempt};
use crate::fixture::*;
use crate::got::{got_case, got_hook, got_unsupported};

/// No patch ends further from its function's entry.
const HEAD: usize = 16;

/// Runs a case in a child, which must pass and write one line to standard error for each of `reports`.
fn passes_and_reports(reports: &[&str], case: impl Fn()) {
    let (ending, text) = attempt(&case);
    assert_eq!((ending, text.lines().count()), (Ending::Passed, reports.len()), "{text}");
    for (line, report) in text.lines().zip(reports) {
        assert!(line.starts_with(&format!("everyarch-hook: cannot remove {report}")), "{line}");
    }
}

/// Runs `action` while no file can be opened. A GOT hook then cannot read the memory map.
fn without_descriptors<T>(action: impl FnOnce() -> T) -> T {
    let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut usual) }, 0);
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 0, ..usual }) }, 0);
    let result = action();
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &usual) }, 0);
    result
}

/// How many events one call of `shmdt` causes.
fn events_of_shmdt() -> usize {
    static EVENTS: AtomicUsize = AtomicUsize::new(0);
    let _subscription = unsafe { events::subscribe(Kinds::SHMDT, 0, |_| _ = EVENTS.fetch_add(1, SeqCst)) };
    assert_eq!(unsafe { libc::shmdt(std::ptr::null()) }, -1);
    EVENTS.swap(0, SeqCst)
}

#[test]
fn a_dropped_inline_hook_that_stays_is_reported() {
    needs_inline!();
    passes_and_reports(&["the inline hook at 0x"], || {
        let (shapes, function) = (Library::open("shapes"), map(1));
        write_code(function, &shapes.blob("blob_address"));
        let first = hook(function).unwrap();
        let patched = bytes(function, HEAD);
        write_code(function, &shapes.blob("blob_constant"));
        drop(first);
        write_code(function, &patched);
        assert_eq!(call(function, 0) as usize, function + BONUS as usize);
        assert!(matches!(hook(function), Err(Error::AlreadyHooked { .. })));
    });
}

#[test]
fn a_dropped_got_hook_that_stays_is_reported_and_keeps_its_function_loaded() {
    if let Some(reason) = got_unsupported() {
        skip!("{reason}");
    }
    passes_and_reports(&["the GOT hook on `provided`: cannot "], || {
        let provider = Library::open("provider");
        let hook = got_hook("provided").unwrap();
        provider.close();
        without_descriptors(|| drop(hook));
        assert_eq!(unsafe { with_bonus(1) }, 2 + BONUS);
        assert!(matches!(got_hook("provided"), Err(Error::AlreadyHooked { .. })));
    });
}

#[test]
fn a_got_hook_that_cannot_be_removed_gives_the_cause_and_stays() {
    got_case(|| {
        let user = Library::open("lazy");
        let hook = got_hook("provided").unwrap();
        let error = without_descriptors(|| hook.remove()).unwrap_err();
        let cause = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<std::io::Error>());
        assert_eq!(cause.and_then(std::io::Error::raw_os_error), Some(libc::EMFILE), "{error:?}");
        assert_eq!(user.call("user_calls", 1), 2 + BONUS);
    });
}

#[test]
fn no_event_hooks_go_in_until_an_inline_one_that_stayed_is_out() {
    needs_inline!();
    passes_and_reports(&["all of the hooks for memory events: other code has rewritten"], || {
        let shmdt = find_function("shmdt").unwrap();
        let plain = bytes(shmdt, HEAD);
        let hooks = unsafe { Hooks::install(Method::Inline) }.unwrap();
        // Another library takes the entry over for a while, and then puts back what it found.
        let patched = bytes(shmdt, HEAD);
        write_code(shmdt, &plain);
        drop(hooks);
        let meanwhile = unsafe { Hooks::install(Method::Got) }.map(drop);
        write_code(shmdt, &patched);
        assert_eq!(events_of_shmdt(), 1);
        assert!(matches!(meanwhile, Err(Error::Overwritten { address }) if address == shmdt), "{meanwhile:?}");
        assert!(!events::self_test().working.contains(Kinds::MUNMAP), "the other hooks stayed too");

        let hooks = unsafe { Hooks::install(Method::Got) }.unwrap();
        assert_eq!((events_of_shmdt(), bytes(shmdt, HEAD)), (1, plain));
        hooks.remove().unwrap();
        assert_eq!(events_of_shmdt(), 0);
    });
}

#[test]
fn event_hooks_by_got_that_stayed_are_removed_by_the_next_install() {
    got_case(|| {
        let hooks = unsafe { Hooks::install(Method::Got) }.unwrap();
        assert!(matches!(without_descriptors(|| hooks.remove()), Err(Error::Os { .. })));
        assert_eq!(events_of_shmdt(), 1);
        let hooks = unsafe { Hooks::install(Method::Got) }.unwrap();
        assert_eq!(events_of_shmdt(), 1);
        hooks.remove().unwrap();
        assert_eq!(events::self_test().working, Kinds::NONE);
    });
}
