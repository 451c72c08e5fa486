//! Safe views of what QEMU offers: the block that is being translated, and the guest's registers and memory.
//!
//! Registers and memory may be read only in a callback on a guest's thread, or QEMU aborts. Every guest that is
//! served is little-endian.

pub(crate) mod ffi;

use std::ffi::{c_void, CStr};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::OnceLock;

pub(crate) use ffi::{AccessInfo, Direction, Registers};

use crate::isa::Word;

/// What to add to a guest's address for the host's. The guest lives in QEMU's own process.
static GUEST_BASE: AtomicU64 = AtomicU64::new(0);

/// The host's address of a guest's address.
pub(crate) fn host_address(address: u64) -> u64 {
    address.wrapping_add(GUEST_BASE.load(Relaxed))
}

/// The guest's address of a host's address.
pub(crate) fn guest_address(address: u64) -> u64 {
    address.wrapping_sub(GUEST_BASE.load(Relaxed))
}

/// A run of instructions that QEMU is translating. It is entered only at its start.
pub(crate) struct Block<'a> {
    raw: *mut c_void,
    pub(crate) instructions: Vec<Instruction<'a>>,
}

/// An instruction of a [`Block`].
pub(crate) struct Instruction<'a> {
    raw: *mut c_void,
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) word: Word,
    translation: PhantomData<&'a ()>,
}

impl Block<'_> {
    /// # Safety
    ///
    /// `raw` is the argument of a translation callback, which the result must not outlive.
    pub(crate) unsafe fn new(raw: *mut c_void) -> Self {
        // SAFETY: the caller vouches for the block, each index is below its count, and the buffer has the length given.
        let instructions = unsafe {
            let instruction = |index| {
                let raw = ffi::qemu_plugin_tb_get_insn(raw, index);
                let mut bytes = [0; 4];
                ffi::qemu_plugin_insn_data(raw, bytes.as_mut_ptr(), bytes.len());
                let (address, size) = (ffi::qemu_plugin_insn_vaddr(raw), ffi::qemu_plugin_insn_size(raw) as u64);
                let host = ffi::qemu_plugin_insn_haddr(raw) as u64;
                if index == 0 && host != 0 {
                    GUEST_BASE.store(host.wrapping_sub(address), Relaxed);
                }
                Instruction { raw, address, size, word: Word(u32::from_le_bytes(bytes)), translation: PhantomData }
            };
            (0..ffi::qemu_plugin_tb_n_insns(raw)).map(instruction).collect()
        };
        Self { raw, instructions }
    }

    /// The addresses of its bytes.
    pub(crate) fn range(&self) -> Range<u64> {
        match (self.instructions.first(), self.instructions.last()) {
            (Some(first), Some(last)) => first.address..last.address + last.size,
            _ => 0..0,
        }
    }

    /// Has `callback` called whenever the block is entered.
    pub(crate) fn on_entry(&self, callback: ffi::OnRun, reads: Registers, data: usize) {
        // SAFETY: the block is still being translated.
        unsafe { ffi::qemu_plugin_register_vcpu_tb_exec_cb(self.raw, callback, reads, data) }
    }
}

impl Instruction<'_> {
    /// The mangled name of its function, if it is in the main program and that has symbols.
    pub(crate) fn symbol(&self) -> Option<&str> {
        // SAFETY: the instruction's block is still being translated. QEMU gives null or a string that it never frees.
        unsafe {
            let name = ffi::qemu_plugin_insn_symbol(self.raw);
            (!name.is_null()).then(|| CStr::from_ptr(name))?.to_str().ok()
        }
    }

    /// Has `callback` called before the instruction runs.
    pub(crate) fn before(&self, callback: ffi::OnRun, reads: Registers, data: usize) {
        // SAFETY: the instruction's block is still being translated.
        unsafe { ffi::qemu_plugin_register_vcpu_insn_exec_cb(self.raw, callback, reads, data) }
    }

    /// Has `callback` called after each access that the instruction makes.
    pub(crate) fn after_access(&self, callback: ffi::OnAccess, direction: Direction, data: usize) {
        // SAFETY: the instruction's block is still being translated.
        unsafe { ffi::qemu_plugin_register_vcpu_mem_cb(self.raw, callback, Registers::Unread, direction, data) }
    }
}

/// How many bytes an access has.
pub(crate) fn access_size(info: AccessInfo) -> u64 {
    // SAFETY: the function only takes the number apart.
    1 << unsafe { ffi::qemu_plugin_mem_size_shift(info) }
}

/// Whether an access is a store. An atomic update is reported as a load and then a store, even if it changed nothing.
pub(crate) fn is_store(info: AccessInfo) -> bool {
    // SAFETY: the function only takes the number apart.
    unsafe { ffi::qemu_plugin_mem_is_store(info) }
}

/// QEMU's name and handle for each register. The general registers come first, in the order of their numbers.
fn registers() -> &'static [(String, usize)] {
    static REGISTERS: OnceLock<Vec<(String, usize)>> = OnceLock::new();
    // SAFETY: the array is ours to free, has `len` elements, and their names are C strings.
    REGISTERS.get_or_init(|| unsafe {
        let array = ffi::qemu_plugin_get_registers();
        let described = std::slice::from_raw_parts((*array).data, (*array).len as usize);
        let all = described.iter().map(|it| (CStr::from_ptr(it.name).to_string_lossy().into(), it.handle)).collect();
        ffi::g_array_unref(array);
        all
    })
}

/// Reads the registers and memory of the guest's thread that calls it.
pub(crate) struct Guest {
    buffer: *mut ffi::Array<u8>,
    registers: &'static [(String, usize)],
}

impl Guest {
    pub(crate) fn new() -> Self {
        // SAFETY: the function has no preconditions.
        Self { buffer: unsafe { ffi::g_byte_array_new() }, registers: registers() }
    }

    /// The general register with this number.
    #[inline]
    pub(crate) fn register(&self, number: u8) -> u64 {
        self.read_register(self.registers[usize::from(number)].1)
    }

    /// The register with this name in QEMU's debugger interface, if the cpu has it.
    pub(crate) fn named_register(&self, name: &str) -> Option<u64> {
        self.registers.iter().find(|(known, _)| known == name).map(|&(_, handle)| self.read_register(handle))
    }

    #[inline]
    fn read_register(&self, handle: usize) -> u64 {
        // SAFETY: the buffer is ours, and emptying it frees nothing. QEMU appends as many bytes as it returns.
        unsafe {
            (*self.buffer).len = 0;
            match ffi::qemu_plugin_read_register(handle, self.buffer) {
                8.. => u64::from_le_bytes((*self.buffer).data.cast::<[u8; 8]>().read()),
                4.. => u32::from_le_bytes((*self.buffer).data.cast::<[u8; 4]>().read()).into(),
                _ => 0,
            }
        }
    }

    /// The bytes at an address, if they are mapped. This takes QEMU's lock on the memory map, which `fork` takes
    /// before the plugin's locks, so the caller must hold none of those.
    pub(crate) fn read<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        // SAFETY: the buffer is ours, and QEMU makes it N bytes long.
        unsafe {
            ffi::qemu_plugin_read_memory_vaddr(address, self.buffer, N)
                .then(|| (*self.buffer).data.cast::<[u8; N]>().read())
        }
    }

    /// The 64-bit number at an address, as [`Self::read`] gives it.
    pub(crate) fn read_u64(&self, address: u64) -> Option<u64> {
        self.read(address).map(u64::from_le_bytes)
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        // SAFETY: the buffer is ours, and is not used again.
        unsafe { ffi::g_byte_array_unref(self.buffer) }
    }
}
