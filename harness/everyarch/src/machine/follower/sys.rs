//! ptrace and seccomp, as `ptrace(2)` and `seccomp(2)` describe them, for x86-64 and AArch64 hosts.

use std::ffi::{c_int, c_long, c_uint};
use std::io;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};

/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`: the ELF machine, marked as 64-bit and little-endian.
const AUDIT_ARCH: u32 =
    0xc000_0000 | if cfg!(target_arch = "x86_64") { libc::EM_X86_64 } else { libc::EM_AARCH64 } as u32;

/// Where some registers are in the general set, in words: the call's number, its first two arguments, and the stack.
const REGISTERS: Option<(usize, [usize; 2], usize)> = if cfg!(target_arch = "x86_64") {
    // orig_rax, rdi and rsi, rsp
    Some((15, [14, 13], 19))
} else if cfg!(target_arch = "aarch64") {
    // x8, x0 and x1, sp
    Some((8, [0, 1], 31))
} else {
    None
};

fn check(result: c_long) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The calls that start a program.
pub(super) const EXECS: [c_long; 2] = [libc::SYS_execve, libc::SYS_execveat];
/// The call by which QEMU opens a file for its program.
pub(super) const OPENS: [c_long; 2] = [libc::SYS_openat; 2];

/// From now on, this process and its descendants stop for their tracer at these `calls`. It allocates nothing.
pub(super) fn stop_at(calls: [c_long; 2]) -> io::Result<()> {
    let load = |offset: usize| sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 };
    let skip_if = |k: u32, jt: u8, jf: u8| sock_filter { code: (BPF_JMP | BPF_JEQ | BPF_K) as u16, jt, jf, k };
    let give = |k: u32| sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k };
    let mut filter = [
        load(std::mem::offset_of!(libc::seccomp_data, arch)),
        skip_if(AUDIT_ARCH, 0, 3),
        load(std::mem::offset_of!(libc::seccomp_data, nr)),
        skip_if(calls[0] as u32, 2, 0),
        skip_if(calls[1] as u32, 1, 0),
        give(libc::SECCOMP_RET_ALLOW),
        give(libc::SECCOMP_RET_TRACE),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true)?;
    let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the program and its filter outlive the call, which only reads them.
    check(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })
}

/// A thread that the calling thread traces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tracee(pub(super) i32);

/// Why a tracee is heard of.
pub(super) enum News {
    Gone,
    /// It is about to start a program, or to open a file.
    Call,
    /// A signal has stopped its process, which is to stay so until another continues it.
    Suspended,
    /// It is to go on with this signal, or with 0 for none.
    Paused(c_int),
}

/// The next news of a tracee of this thread, or none if it has none left.
pub(super) fn wait() -> Option<(Tracee, News)> {
    let mut status = 0;
    // SAFETY: the call writes only the status.
    let id = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
    let signal = libc::WSTOPSIG(status);
    let news = match status >> 16 {
        _ if !libc::WIFSTOPPED(status) => News::Gone,
        libc::PTRACE_EVENT_SECCOMP => News::Call,
        libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => News::Suspended,
        0 => News::Paused(signal),
        _ => News::Paused(0),
    };
    (id > 0).then_some((Tracee(id), news))
}

/// A tracee that is stopped at a call that takes a path.
pub(super) struct Call {
    tracee: Tracee,
    registers: [u64; 34],
    size: usize,
    /// Where among the registers the path and the stack pointer are.
    path: usize,
    stack: usize,
    /// The descriptor that a relative path starts from, unless that is the current folder.
    pub(super) base: Option<c_int>,
    pub(super) is_exec: bool,
}

impl Tracee {
    /// Makes a request whose data is a number.
    fn request(self, request: c_uint, data: c_int) -> io::Result<()> {
        // SAFETY: the requests that are made here take no pointer.
        check(unsafe {
            libc::syscall(libc::SYS_ptrace, request as c_long, self.0 as c_long, 0 as c_long, data as c_long)
        })
    }

    /// Starts to trace a process and all that it starts. They are killed when the calling thread ends.
    pub(super) fn seize(self) -> io::Result<()> {
        REGISTERS.ok_or(io::ErrorKind::Unsupported)?;
        let children = libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;
        self.request(libc::PTRACE_SEIZE as c_uint, children | libc::PTRACE_O_TRACESECCOMP | libc::PTRACE_O_EXITKILL)
    }

    /// Lets it go on. One that was killed meanwhile is no error.
    pub(super) fn resume(self, signal: c_int) {
        let _ = self.request(libc::PTRACE_CONT as c_uint, signal);
    }

    pub(super) fn leave_suspended(self) {
        let _ = self.request(libc::PTRACE_LISTEN as c_uint, 0);
    }

    /// Reads or writes the general registers, and gives their size in bytes.
    fn transfer(self, request: c_uint, registers: &mut [u64]) -> io::Result<usize> {
        let mut vector = libc::iovec { iov_base: registers.as_mut_ptr().cast(), iov_len: size_of_val(registers) };
        let set = libc::NT_PRSTATUS as c_long;
        // SAFETY: the kernel touches no more than the vector describes, which is all of `registers`.
        check(unsafe { libc::syscall(libc::SYS_ptrace, request as c_long, self.0 as c_long, set, &mut vector) })?;
        Ok(vector.iov_len)
    }

    pub(super) fn call(self) -> io::Result<Call> {
        let (number, [first, second], stack) = REGISTERS.ok_or(io::ErrorKind::Unsupported)?;
        let mut registers = [0; 34];
        let size = self.transfer(libc::PTRACE_GETREGSET as c_uint, &mut registers)?;
        let number = registers[number] as c_long;
        let (path, base) = match number {
            libc::SYS_execveat | libc::SYS_openat => {
                (second, Some(registers[first] as c_int).filter(|&fd| fd != libc::AT_FDCWD))
            }
            _ => (first, None),
        };
        Ok(Call { tracee: self, registers, size, path, stack, base, is_exec: EXECS.contains(&number) })
    }
}

impl Call {
    /// Where the path is in the tracee's memory.
    pub(super) fn path_address(&self) -> u64 {
        self.registers[self.path]
    }

    /// Where `bytes` are free on its stack, below the 128 that x86-64 code may use without saying so.
    pub(super) fn spare_address(&self, bytes: usize) -> u64 {
        self.registers[self.stack] - 128 - bytes as u64
    }

    pub(super) fn set_path_address(mut self, address: u64) -> io::Result<()> {
        self.registers[self.path] = address;
        self.tracee.transfer(libc::PTRACE_SETREGSET as c_uint, &mut self.registers[..self.size / 8]).map(drop)
    }
}
