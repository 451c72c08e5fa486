//! The part of QEMU's plugin interface that is used here, at version 4 (QEMU 10.0). QEMU's executable exports these
//! functions, and brings the ones of GLib with it.

use std::ffi::{c_char, c_int, c_uint, c_void};

pub(crate) const VERSION: c_int = 4;

pub(crate) type Id = u64;
/// The size, direction and byte order of an access.
pub(crate) type AccessInfo = u32;

/// The start of what QEMU says about itself.
#[repr(C)]
pub(crate) struct Info {
    pub(crate) target: *const c_char,
    versions: [c_int; 2],
    pub(crate) system_mode: bool,
}

/// The public fields of a `GArray` or a `GByteArray`.
#[repr(C)]
pub(super) struct Array<T> {
    pub(super) data: *mut T,
    pub(super) len: c_uint,
}

#[repr(C)]
pub(super) struct RegisterDescription {
    pub(super) handle: usize,
    pub(super) name: *const c_char,
    feature: *const c_char,
}

/// Whether a callback reads registers, which QEMU then has to write back before it.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) enum Registers {
    Unread = 0,
    Read = 1,
}

/// The accesses for which a callback is wanted.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Stores = 2,
    Both = 3,
}

// A callback's last argument is a pointer that QEMU never follows, so it is declared as a number.
pub(crate) type OnRun = extern "C" fn(vcpu: c_uint, data: usize);
pub(crate) type OnAccess = extern "C" fn(vcpu: c_uint, info: AccessInfo, address: u64, data: usize);
type OnVcpu = extern "C" fn(Id, c_uint);
type OnSyscall = extern "C" fn(Id, c_uint, i64, u64, u64, u64, u64, u64, u64, u64, u64);

extern "C" {
    pub(crate) fn qemu_plugin_register_vcpu_init_cb(id: Id, callback: OnVcpu);
    pub(crate) fn qemu_plugin_register_vcpu_exit_cb(id: Id, callback: OnVcpu);
    pub(crate) fn qemu_plugin_register_vcpu_tb_trans_cb(id: Id, callback: extern "C" fn(Id, *mut c_void));
    pub(crate) fn qemu_plugin_register_vcpu_syscall_cb(id: Id, callback: OnSyscall);
    pub(crate) fn qemu_plugin_register_vcpu_syscall_ret_cb(id: Id, callback: extern "C" fn(Id, c_uint, i64, i64));
    pub(crate) fn qemu_plugin_register_atexit_cb(id: Id, callback: extern "C" fn(Id, usize), data: usize);
    pub(crate) fn qemu_plugin_reset(id: Id, callback: extern "C" fn(Id));

    pub(super) fn qemu_plugin_tb_n_insns(block: *mut c_void) -> usize;
    pub(super) fn qemu_plugin_tb_get_insn(block: *mut c_void, index: usize) -> *mut c_void;
    pub(super) fn qemu_plugin_insn_data(instruction: *mut c_void, into: *mut u8, len: usize) -> usize;
    pub(super) fn qemu_plugin_insn_size(instruction: *mut c_void) -> usize;
    pub(super) fn qemu_plugin_insn_vaddr(instruction: *mut c_void) -> u64;
    pub(super) fn qemu_plugin_insn_symbol(instruction: *mut c_void) -> *const c_char;
    pub(super) fn qemu_plugin_insn_haddr(instruction: *mut c_void) -> usize;
    pub(super) fn qemu_plugin_register_vcpu_tb_exec_cb(block: *mut c_void, run: OnRun, reads: Registers, data: usize);
    pub(super) fn qemu_plugin_register_vcpu_insn_exec_cb(at: *mut c_void, run: OnRun, reads: Registers, data: usize);
    pub(super) fn qemu_plugin_register_vcpu_mem_cb(
        instruction: *mut c_void,
        callback: OnAccess,
        reads: Registers,
        direction: Direction,
        data: usize,
    );

    pub(super) fn qemu_plugin_mem_size_shift(info: AccessInfo) -> c_uint;
    pub(super) fn qemu_plugin_mem_is_store(info: AccessInfo) -> bool;
    pub(super) fn qemu_plugin_get_registers() -> *mut Array<RegisterDescription>;
    pub(super) fn qemu_plugin_read_register(handle: usize, into: *mut Array<u8>) -> c_int;
    pub(super) fn qemu_plugin_read_memory_vaddr(address: u64, into: *mut Array<u8>, len: usize) -> bool;

    pub(super) fn g_byte_array_new() -> *mut Array<u8>;
    pub(super) fn g_byte_array_unref(array: *mut Array<u8>);
    pub(super) fn g_array_unref(array: *mut Array<RegisterDescription>);
}
