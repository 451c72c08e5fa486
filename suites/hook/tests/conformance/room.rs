//! Finding a process whose break can move.
//!
//! qemu-user may put a mapping just above the program's break. A fork inherits that; a new process has another layout.

use std::process::Command;

use everyarch_arch::page_size;

use crate::child::{Ending, attempt};

/// How many processes came before this one.
const EARLIER: &str = "EVERYARCH_HOOK_EARLIER_PROCESSES";
/// After so many, the test runs whatever the break does.
const MOST_EARLIER: u32 = 5;

/// Asks the kernel itself, in a child, so that neither libc nor a hook hears of it.
fn break_has_room(room: usize) -> bool {
    let grow = || unsafe {
        let wanted = libc::syscall(libc::SYS_brk, 0usize) as usize + room;
        assert_eq!(libc::syscall(libc::SYS_brk, wanted) as usize, wanted);
    };
    attempt(&grow).0 == Ending::Passed
}

/// Runs `test`, the body of the test `name` in `module`, here if the break can move, and otherwise in a new process.
pub(crate) fn where_the_break_moves(module: &str, name: &str, test: impl FnOnce()) {
    let earlier: u32 = std::env::var(EARLIER).map_or(0, |count| count.parse().unwrap());
    // Other tests' threads may take a small gap at any time. Alone, the case needs only its own few pages.
    let room = if earlier == 0 { 1 << 20 } else { 4 * page_size() };
    if earlier == MOST_EARLIER || break_has_room(room) {
        return test();
    }
    let (_crate, module) = module.split_once("::").unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", &format!("{module}::{name}")]).env(EARLIER, (earlier + 1).to_string());
    let output = again.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("ok. 1 passed"), "in a new process: {}\n{text}", output.status);
}
