//! System calls that do not pass through libc, any function of which may be half patched at the time.

use std::ffi::{c_char, c_long};

/// Makes a system call and returns its result, or the negated `errno`.
///
/// # Safety
///
/// As for the system call itself.
#[inline]
pub(crate) unsafe fn syscall(number: c_long, a: usize, b: usize, c: usize, d: usize) -> isize {
    let result: isize;
    // SAFETY: each block follows the kernel's calling convention, and the caller vouches for the call.
    unsafe {
        std::cfg_select! {
            target_arch = "x86_64" => {
                std::arch::asm!(
                    "syscall",
                    inlateout("rax") number as isize => result,
                    in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
                    lateout("rcx") _, lateout("r11") _, options(nostack),
                );
            }
            // `esi` cannot be an operand, so the fourth argument passes through `edi`.
            target_arch = "x86" => {
                std::arch::asm!(
                    "xchg esi, edi", "int 0x80", "xchg esi, edi",
                    inlateout("eax") number as isize => result,
                    in("ebx") a, in("ecx") b, in("edx") c, in("edi") d,
                    options(nostack),
                );
            }
            target_arch = "aarch64" => {
                std::arch::asm!(
                    "svc 0",
                    in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c, in("x3") d,
                    options(nostack),
                );
            }
            // r7 is the frame pointer in Thumb state and cannot be an operand, so the number passes through r12.
            armv7 => {
                std::arch::asm!(
                    "mov r4, r7", "mov r7, r12", "svc 0", "mov r7, r4",
                    in("r12") number, inlateout("r0") a => result, in("r1") b, in("r2") c, in("r3") d,
                    out("r4") _, options(nostack),
                );
            }
            target_arch = "riscv64" => {
                std::arch::asm!(
                    "ecall",
                    in("a7") number, inlateout("a0") a => result, in("a1") b, in("a2") c, in("a3") d,
                    clobber_abi("C"), options(nostack),
                );
            }
            target_arch = "powerpc64" => {
                std::arch::asm!(
                    "sc", "bns 2f", "neg 3, 3", "2:",
                    in("r0") number, inlateout("r3") a => result, in("r4") b, in("r5") c, in("r6") d,
                    clobber_abi("C"), options(nostack),
                );
            }
            target_arch = "s390x" => {
                std::arch::asm!(
                    "svc 0",
                    in("r1") number, inlateout("r2") a => result, in("r3") b, in("r4") c, in("r5") d,
                    options(nostack),
                );
            }
            target_arch = "loongarch64" => {
                std::arch::asm!(
                    "syscall 0",
                    in("$a7") number, inlateout("$a0") a => result, in("$a1") b, in("$a2") c, in("$a3") d,
                    clobber_abi("C"), options(nostack),
                );
            }
            // Without inline hooks, no function is ever half patched.
            _ => {
                result = match libc::syscall(number, a, b, c, d) {
                    -1 => -*libc::__errno_location() as isize,
                    value => value as isize,
                };
            }
        }
    }
    result
}

/// A file that is open for reading.
pub(crate) struct File(usize);

impl File {
    /// Fails with the negated `errno`.
    ///
    /// # Safety
    ///
    /// `path` must be a C string.
    pub(crate) unsafe fn open(path: *const c_char) -> Result<Self, isize> {
        let flags = (libc::O_RDONLY | libc::O_CLOEXEC) as usize;
        // SAFETY: the kernel only reads the path.
        let fd = unsafe { syscall(libc::SYS_openat, libc::AT_FDCWD as usize, path as usize, flags, 0) };
        if fd < 0 { Err(fd) } else { Ok(Self(fd as usize)) }
    }

    /// Calls `read` or `getdents64`, as `number` says.
    ///
    /// # Safety
    ///
    /// `buffer` must have room for `len` bytes.
    pub(crate) unsafe fn fill(&self, number: c_long, buffer: *mut u8, len: usize) -> isize {
        loop {
            // SAFETY: the caller vouches for the buffer.
            let count = unsafe { syscall(number, self.0, buffer as usize, len, 0) };
            if count != -(libc::EINTR as isize) {
                return count;
            }
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this value's own.
        unsafe { syscall(libc::SYS_close, self.0, 0, 0, 0) };
    }
}

/// The kernel's idea of the program break.
pub(crate) fn program_break() -> usize {
    // SAFETY: a request for 0 always fails, and returns the break unchanged.
    unsafe { syscall(libc::SYS_brk, 0, 0, 0, 0) as usize }
}
