//! Page size, cache-line size and the flush, against what the kernel and the CPU do.

use std::ffi::c_void;
use std::hint::black_box;
use std::{io, ptr};

use everyarch_arch::{cache_line_size, flush_icache, page_size};
use everyarch_support::{fact, skip};

use crate::encodings::TARGET;

struct Mapping {
    start: *mut c_void,
    length: usize,
}

impl Mapping {
    fn new(length: usize, access: i32) -> io::Result<Self> {
        // SAFETY: a fresh mapping touches no memory in use.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), length, access, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0) };
        if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Self { start, length }) }
    }

    fn protect(&self, offset: usize, length: usize, access: i32) -> bool {
        assert!(offset + length <= self.length);
        // SAFETY: the range is within the mapping, to which no reference exists. The kernel is asked directly, since
        // musl's function would round the address down.
        unsafe { libc::syscall(libc::SYS_mprotect, self.start.byte_add(offset), length, access) == 0 }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours and no longer used.
        unsafe { libc::munmap(self.start, self.length) };
    }
}

/// The kernel protects memory from a page boundary and from nowhere else.
fn is_the_page_size(size: usize) -> bool {
    let mapping = Mapping::new(2 * size, libc::PROT_READ).unwrap();
    size.is_power_of_two()
        && mapping.protect(size, 1, libc::PROT_NONE)
        && !mapping.protect(size / 2, 1, libc::PROT_NONE)
}

#[test]
fn page() {
    assert!(is_the_page_size(page_size()), "{}", page_size());
    fact("page_size", page_size());
}

#[test]
fn catches_a_wrong_page_size() {
    assert!(!is_the_page_size(page_size() / 2) && !is_the_page_size(page_size() * 2));
}

#[test]
fn cache_line() {
    let size = cache_line_size();
    assert!(size.is_power_of_two() && (16..=page_size()).contains(&size), "{size}");
    // SAFETY: `sysconf` only answers. A C library that does not know gives 0 or -1.
    #[cfg(target_env = "gnu")]
    if let known @ 1.. = unsafe { libc::sysconf(libc::_SC_LEVEL1_DCACHE_LINESIZE) } {
        assert_eq!(size, known as usize, "the C library's answer is on the right");
    }
    // These three may ask sysfs, which under qemu-user describes the host.
    if !cfg!(any(isa = "armv7", isa = "riscv64", isa = "portable")) {
        fact("cache_line_size", size);
    }
}

#[test]
fn a_flush_stays_within_its_range() {
    let page = page_size();
    let mapping = Mapping::new(3 * page, libc::PROT_NONE).unwrap();
    assert!(mapping.protect(page, page, libc::PROT_READ | libc::PROT_WRITE));
    for (offset, length) in [(0, page), (0, 1), (page - 1, 1), (1, page - 1), (page, 0)] {
        // SAFETY: each range is within the middle page.
        unsafe { flush_icache(mapping.start.byte_add(page + offset).cast(), length) }.unwrap();
    }
    // SAFETY: an empty range needs no memory.
    unsafe { flush_icache(ptr::null(), 0) }.unwrap();
}

/// On hardware whose instruction cache is not coherent, this fails without the flush.
#[test]
fn rewritten_code_runs_after_a_flush() {
    let Some(encodings) = TARGET else { skip!("the suite has no machine code for this architecture") };
    let page = page_size();
    // Changing the protection instead would have the kernel flush for us.
    let Ok(mapping) = Mapping::new(2 * page, libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC) else {
        skip!("the system forbids memory that is both writable and executable");
    };
    // The second and third straddle a cache line and a page.
    for offset in [0, cache_line_size() - 4, page - 4] {
        for value in (0..2048).step_by(97) {
            let code = (encodings.returning)(value);
            // SAFETY: the code fits in the mapping, and is a whole function of this signature.
            let returned = unsafe {
                let entry = mapping.start.byte_add(offset).cast::<u8>();
                entry.copy_from(code.as_ptr(), code.len());
                flush_icache(entry, code.len()).unwrap();
                let descriptor = [entry, ptr::null_mut(), ptr::null_mut()];
                let function = if cfg!(target_abi = "elfv1") {
                    black_box(&descriptor).as_ptr().cast()
                } else {
                    entry.cast_const()
                };
                std::mem::transmute::<*const u8, extern "C" fn() -> u32>(function)()
            };
            assert_eq!(returned, value, "at offset {offset}");
        }
    }
}
