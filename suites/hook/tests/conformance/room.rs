//! Finding a process whose break can move.
//!
//! qemu-user's own heap starts at a random address in the gigabyte where it loads the program. In about one process of
//! a thousand the two collide, and the program's break cannot grow at all. A fork inherits that; a new process does not.

use std::process::Command;

use crate::child::{Ending, attempt};

/// Set in the new process, which runs the test whatever its own break does.
const SECOND_PROCESS: &str = "EVERYARCH_HOOK_SECOND_PROCESS";
/// More than a case and `malloc` take together.
const ROOM: usize = 1 << 20;

/// Asks the kernel itself, in a child, so that neither libc nor a hook hears of it.
fn break_has_room() -> bool {
    let grow = || unsafe {
        let wanted = libc::syscall(libc::SYS_brk, 0usize) as usize + ROOM;
        assert_eq!(libc::syscall(libc::SYS_brk, wanted) as usize, wanted);
    };
    attempt(&grow).0 == Ending::Passed
}

/// Runs `test`, the body of the test `name` in `module`, here if the break can move, and otherwise in a new process.
pub(crate) fn where_the_break_moves(module: &str, name: &str, test: impl FnOnce()) {
    if std::env::var_os(SECOND_PROCESS).is_some() || break_has_room() {
        return test();
    }
    let (_crate, module) = module.split_once("::").unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.args(["--exact", &format!("{module}::{name}")]).env(SECOND_PROCESS, "1").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("ok. 1 passed"), "in a second process: {}\n{text}", output.status);
}
