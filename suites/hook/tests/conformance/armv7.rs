//! Inline hooks across the two states of Armv7. The other cases have an Arm replacement, and a `busy` in Thumb.

use std::mem::transmute;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use everyarch_hook::{Error, InlineHook};

use crate::child::{apart, wait_until, with_threads};
use crate::fixture::*;
use crate::inline::fixtures;
use crate::threads::call_in_bursts;

fn results(function: usize) -> [std::ffi::c_long; 4] {
    [0, 1, 5, -3].map(|x| call(function, x))
}

#[test]
fn every_shape_in_either_state_reaches_a_thumb_replacement() {
    apart(|| {
        let (forward, install) = Forward::load();
        for (name, function) in fixtures("shape_") {
            assert_eq!(function & 1 == 0, name.ends_with("_arm"), "{name}");
            let (plain, calls) = (results(function), forward.calls());
            let _hook = install(function).unwrap();
            assert_eq!((results(function), forward.calls()), (plain, calls + 4), "{name}");
        }
    });
}

/// The replacement is within a branch's reach, so only its state can call for the island.
#[test]
fn a_near_replacement_is_entered_in_its_own_state() {
    apart(|| {
        let shapes = Library::open("shapes");
        for target in ["busy", "busy_arm"].map(|name| shapes.get(name)) {
            for name in ["shape_one_instruction", "shape_one_instruction_arm"] {
                let replacement = unsafe { transmute::<usize, Unary>(shapes.get(name)) };
                let _hook = unsafe { InlineHook::install(target, replacement, &ORIGINAL) }.unwrap();
                assert_eq!((call(target, 1), unsafe { ORIGINAL.get()(1) }), (1001, 8), "{name}");
            }
        }
    });
}

#[test]
fn a_call_at_an_arm_entry_keeps_its_return_address() {
    apart(|| {
        let (shapes, (forward, install)) = (Library::open("shapes"), Forward::load());
        for (caller, callee) in [
            ("shape_call_arm", "call_at_entry_arm"),
            ("shape_call_to_the_other_state_arm", "call_to_thumb_at_entry_arm"),
        ] {
            let (plain, calls) = (results(shapes.get(caller)), forward.calls());
            let _hook = install(shapes.get(callee)).unwrap();
            assert_eq!((results(shapes.get(caller)), forward.calls()), (plain, calls + 4), "{callee}");
        }
    });
}

#[test]
fn a_pointer_in_the_wrong_state_is_refused() {
    apart(|| {
        for name in ["shape_one_instruction", "shape_one_instruction_arm"] {
            let function = Library::open("shapes").get(name);
            let refusal = hook(function ^ 1);
            assert!(matches!(refusal, Err(Error::NotAnEntry { entry, .. }) if entry == function), "{refusal:?}");
        }
    });
}

#[test]
fn arm_code_is_patched_under_calling_threads() {
    apart(|| {
        let (function, counts) = (Library::open("shapes").get("busy_arm"), <[AtomicUsize; 2]>::default());
        with_threads(2, &|done| call_in_bursts(function, &counts, done), || {
            for round in 0..40 {
                let hook = (round % 2 == 1).then(|| hook(function).unwrap());
                let seen = counts[round % 2].load(SeqCst);
                wait_until(|| counts[round % 2].load(SeqCst) > seen);
                hook.into_iter().for_each(|hook| hook.remove().unwrap());
            }
        });
    });
}
