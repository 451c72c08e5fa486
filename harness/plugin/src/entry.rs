//! The functions that QEMU calls, and the checkers to which they are handed.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_uint, c_void, CStr};
use std::sync::OnceLock;

use crate::check::Check;
use crate::isa::{self, Isa};
use crate::linux::Call;
use crate::options::Options;
use crate::qemu::ffi::{self, Id};
use crate::qemu::Block;
use crate::{alignment, order, os, report, stale};

/// What a checker is told. Each method is called on the guest's thread that it is about.
pub(crate) trait Checker: Sync {
    /// Asks for the callbacks that it wants in a block.
    fn translate(&self, block: &Block);
    fn thread_starts(&self) {}
    fn thread_ends(&self) {}
    fn before_call(&self, _call: &Call) {}
    /// `result` is nothing if the call failed. After a `fork` this is called in both processes.
    fn after_call(&self, _call: &Call, _result: Option<u64>) {}
    /// The process is ending, by a call or by a signal that QEMU can catch.
    fn process_ends(&self) {}
    /// Takes the checker's locks, so that a new process does not inherit one that another thread holds.
    fn lock_for_fork(&self) -> Box<dyn Any> {
        Box::new(())
    }
}

struct Plugin {
    id: Id,
    isa: &'static Isa,
    checkers: Vec<&'static dyn Checker>,
}

static PLUGIN: OnceLock<Plugin> = OnceLock::new();

thread_local! {
    /// The system call in progress. QEMU gives its arguments only at its start.
    static CALL: Cell<Option<Call>> = const { Cell::new(None) };
    static FORK_LOCKS: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

#[cfg_attr(not(test), export_name = "qemu_plugin_version")]
static VERSION: c_int = ffi::VERSION;

/// # Safety
///
/// `info` and the `count` C strings at `arguments` are valid for the call.
#[cfg_attr(not(test), export_name = "qemu_plugin_install")]
unsafe extern "C" fn install(id: Id, info: *const ffi::Info, count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    let (target, system_mode, arguments) = unsafe {
        let text = |pointer| CStr::from_ptr(pointer).to_string_lossy().into_owned();
        let arguments: Vec<_> = (0..count as usize).map(|index| text(*arguments.add(index))).collect();
        (text((*info).target), (*info).system_mode, arguments)
    };
    let started = if system_mode { Err("the checkers need qemu-user".into()) } else { start(id, &target, &arguments) };
    match started {
        Ok(()) => 0,
        Err(error) => {
            eprintln!("everyarch-plugin: {error}");
            1
        }
    }
}

fn start(id: Id, target: &str, arguments: &[String]) -> Result<(), String> {
    let options = Options::parse(arguments.iter().map(String::as_str))?;
    let isa = isa::for_target(target).ok_or(format!("there is no checker for {target}"))?;
    let mut checkers = Vec::new();
    for &check in &options.checks {
        let unavailable = || format!("there is no {} checker for {target}", check.name());
        if !check.emulators().contains(&target) {
            return Err(unavailable());
        }
        checkers.push(match check {
            Check::StaleCode => stale::checker(isa),
            Check::Alignment => alignment::checker(isa.alignment.ok_or_else(unavailable)?),
            Check::MemoryOrder => order::checker(isa.order.as_ref().ok_or_else(unavailable)?, &options)?,
        });
    }
    PLUGIN.set(Plugin { id, isa, checkers }).map_err(|_| "the plugin is loaded twice")?;
    report::start(&options).map_err(|error| format!("cannot write {}: {error}", options.report.display()))?;
    os::around_fork(before_fork, after_fork_in_parent, after_fork_in_child);
    register(id);
    Ok(())
}

fn plugin() -> &'static Plugin {
    PLUGIN.get().expect("callbacks are registered after the plugin is set")
}

/// Makes QEMU drop every translation before this thread enters another block. The caller must hold no lock.
pub(crate) fn translate_again() {
    // SAFETY: the id is ours. A reset also drops the callbacks, which `register` puts back.
    unsafe { ffi::qemu_plugin_reset(plugin().id, register) }
}

extern "C" fn register(id: Id) {
    // SAFETY: the id is ours, and the callbacks have the declared types.
    unsafe {
        ffi::qemu_plugin_register_vcpu_init_cb(id, thread_starts);
        ffi::qemu_plugin_register_vcpu_exit_cb(id, thread_ends);
        ffi::qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
        ffi::qemu_plugin_register_vcpu_syscall_cb(id, before_call);
        ffi::qemu_plugin_register_vcpu_syscall_ret_cb(id, after_call);
        ffi::qemu_plugin_register_atexit_cb(id, process_ends, 0);
    }
}

extern "C" fn thread_starts(_: Id, _: c_uint) {
    for checker in &plugin().checkers {
        checker.thread_starts();
    }
}

extern "C" fn thread_ends(_: Id, _: c_uint) {
    for checker in &plugin().checkers {
        checker.thread_ends();
    }
}

extern "C" fn translate(_: Id, block: *mut c_void) {
    // SAFETY: this is the translation callback, and the block is dropped in it.
    let block = unsafe { Block::new(block) };
    for checker in &plugin().checkers {
        checker.translate(&block);
    }
}

extern "C" fn before_call(
    _: Id,
    _: c_uint,
    number: i64,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
    _: u64,
    _: u64,
    _: u64,
) {
    let call = plugin().isa.abi.call(number, [a, b, c, d, e]);
    CALL.set(Some(call));
    for checker in &plugin().checkers {
        checker.before_call(&call);
    }
    if call == Call::Exec {
        report::flush();
    }
}

extern "C" fn after_call(_: Id, _: c_uint, _number: i64, result: i64) {
    // A call that began while the callbacks were being reset has no start.
    let call = CALL.take().unwrap_or(Call::Other { arguments: [0; 5] });
    if matches!(call, Call::Control { .. }) {
        os::forget_thread_name();
    }
    for checker in &plugin().checkers {
        checker.after_call(&call, plugin().isa.abi.result(result));
    }
}

extern "C" fn process_ends(_: Id, _: usize) {
    for checker in &plugin().checkers {
        checker.process_ends();
    }
    report::flush();
}

extern "C" fn before_fork() {
    let mut locks: Vec<_> = plugin().checkers.iter().map(|checker| checker.lock_for_fork()).collect();
    locks.push(report::lock_for_fork());
    FORK_LOCKS.set(locks);
}

extern "C" fn after_fork_in_parent() {
    FORK_LOCKS.take();
}

extern "C" fn after_fork_in_child() {
    FORK_LOCKS.take();
    report::forget();
}
