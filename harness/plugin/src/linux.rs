//! The guest's system calls, as far as a checker cares.

use crate::maps::PAGE;

/// A call's name. Those that the checkers treat alike share one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Name {
    Mmap,
    Munmap,
    Mprotect,
    Mremap,
    Madvise,
    /// `shmat` and `shmdt`.
    Shm,
    /// `read`, `pread64`, `recv` and `recvfrom`.
    Read,
    Clone,
    Exec,
    Exit,
    ExitGroup,
    Futex,
    Membarrier,
    Prctl,
    SchedYield,
    SetTidAddress,
    Sigaction,
    RiscvHwprobe,
    /// Any other call whose purpose is to wait.
    Wait,
}

/// The numbers of Linux's `include/uapi/asm-generic/unistd.h`, which the newer architectures share.
pub(crate) fn generic_name(number: i64) -> Option<Name> {
    Some(match number {
        63 | 67 | 207 => Name::Read,
        93 => Name::Exit,
        94 => Name::ExitGroup,
        96 => Name::SetTidAddress,
        98 => Name::Futex,
        124 => Name::SchedYield,
        134 => Name::Sigaction,
        167 => Name::Prctl,
        196 | 197 => Name::Shm,
        215 => Name::Munmap,
        216 => Name::Mremap,
        220 => Name::Clone,
        221 | 281 => Name::Exec,
        222 => Name::Mmap,
        226 => Name::Mprotect,
        233 => Name::Madvise,
        283 => Name::Membarrier,
        // epoll_pwait, flock, readv, pselect6, ppoll, waitid, nanosleep, clock_nanosleep
        22 | 32 | 65 | 72 | 73 | 95 | 101 | 115 => Name::Wait,
        // rt_sigsuspend, rt_sigtimedwait, msgrcv, semtimedop, semop, accept, recvmsg, accept4, wait4, epoll_pwait2
        133 | 137 | 188 | 192 | 193 | 202 | 212 | 242 | 260 | 441 => Name::Wait,
        _ => return None,
    })
}

const PROT_WRITE: u64 = 2;
const PROT_EXEC: u64 = 4;
const MAP_SHARED: u64 = 1;
const MADV_DONTNEED: u64 = 4;
const MADV_FREE: u64 = 8;
const CLONE_VM: u64 = 1 << 8;
const CLONE_VFORK: u64 = 1 << 14;
const CLONE_CHILD_CLEARTID: u64 = 1 << 21;
const FUTEX_COMMAND: u64 = 127;
const FUTEX_WAIT: u64 = 0;
const FUTEX_WAKE: u64 = 1;
const FUTEX_WAIT_BITSET: u64 = 9;
const FUTEX_WAKE_BITSET: u64 = 10;
const MEMBARRIER_GLOBAL: u64 = 1;
const MEMBARRIER_GLOBAL_EXPEDITED: u64 = 1 << 1;
const MEMBARRIER_PRIVATE_EXPEDITED: u64 = 1 << 3;
const MEMBARRIER_SYNC_CORE: u64 = 1 << 5;
const MEMBARRIER_RSEQ: u64 = 1 << 7;
const MAX_ERRNO: i64 = 4095;

/// A call with its arguments. Lengths of mappings are whole pages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Call {
    Map {
        len: u64,
        writable: bool,
        executable: bool,
        shared: bool,
    },
    Unmap {
        start: u64,
        len: u64,
    },
    Protect {
        start: u64,
        len: u64,
        executable: bool,
    },
    Remap {
        start: u64,
        len: u64,
        new_len: u64,
    },
    /// Gives pages back to the kernel, and keeps their addresses.
    Discard {
        start: u64,
        len: u64,
    },
    /// Attaches or detaches System V shared memory.
    Segment,
    /// Fills a buffer with as many bytes as it returns.
    Read {
        buffer: u64,
        len: u64,
    },
    /// Starts a thread, at whose end the kernel clears the word at `cleared`.
    Spawn {
        cleared: Option<u64>,
    },
    Fork,
    Exec,
    /// Ends the thread.
    Exit,
    ExitGroup,
    FutexWait {
        word: u64,
        expected: u32,
    },
    /// Returns the number of threads that it woke.
    FutexWake,
    /// Another futex operation, which may read and write two words.
    FutexOther,
    /// Runs a barrier on every thread. With `cores` each also drops the instructions that it has fetched.
    Membarrier {
        cores: bool,
    },
    /// `prctl`.
    Control {
        option: u64,
        argument: u64,
    },
    Yield,
    /// Changes the word that is cleared at this thread's end.
    SetCleared {
        word: u64,
    },
    /// Sets a signal's action. The structure starts with the handler's address.
    SetAction {
        signal: u64,
        action: u64,
    },
    /// Fills in `count` pairs of a key and its value.
    Hwprobe {
        pairs: u64,
        count: u64,
    },
    /// Any other call whose purpose is to wait.
    Wait {
        arguments: [u64; 5],
    },
    Other {
        arguments: [u64; 5],
    },
}

/// How an architecture makes system calls.
pub(crate) struct Abi {
    pub(crate) name: fn(i64) -> Option<Name>,
    pub(crate) pointer_bits: u32,
}

impl Abi {
    /// QEMU sign-extends the numbers of a 32-bit guest.
    fn unsigned(&self, value: u64) -> u64 {
        value & (u64::MAX >> (64 - self.pointer_bits))
    }

    /// What a call returned, unless it failed.
    pub(crate) fn result(&self, raw: i64) -> Option<u64> {
        (!(-MAX_ERRNO..0).contains(&raw)).then(|| self.unsigned(raw as u64))
    }

    pub(crate) fn call(&self, number: i64, arguments: [u64; 5]) -> Call {
        let arguments @ [first, second, third, fourth, fifth] = arguments.map(|argument| self.unsigned(argument));
        let Some(name) = (self.name)(number) else { return Call::Other { arguments } };
        let pages = |len: u64| len.checked_next_multiple_of(PAGE).unwrap_or(0);
        let (start, len, executable) = (first, pages(second), third & PROT_EXEC != 0);
        match name {
            Name::Mmap => {
                Call::Map { len, writable: third & PROT_WRITE != 0, executable, shared: fourth & MAP_SHARED != 0 }
            }
            Name::Munmap => Call::Unmap { start, len },
            Name::Mprotect => Call::Protect { start, len, executable },
            Name::Mremap => Call::Remap { start, len, new_len: pages(third) },
            Name::Madvise if matches!(third, MADV_DONTNEED | MADV_FREE) => Call::Discard { start, len },
            Name::Madvise => Call::Other { arguments: [0; 5] },
            Name::Shm => Call::Segment,
            Name::Read => Call::Read { buffer: second, len: third },
            // QEMU makes a `vfork` a `fork`.
            Name::Clone if first & (CLONE_VM | CLONE_VFORK) == CLONE_VM => {
                Call::Spawn { cleared: (first & CLONE_CHILD_CLEARTID != 0).then_some(fifth) }
            }
            Name::Clone => Call::Fork,
            Name::Exec => Call::Exec,
            Name::Exit => Call::Exit,
            Name::ExitGroup => Call::ExitGroup,
            Name::Futex => match second & FUTEX_COMMAND {
                FUTEX_WAIT | FUTEX_WAIT_BITSET => Call::FutexWait { word: first, expected: third as u32 },
                FUTEX_WAKE | FUTEX_WAKE_BITSET => Call::FutexWake,
                _ => Call::FutexOther,
            },
            Name::Membarrier => match first {
                MEMBARRIER_SYNC_CORE => Call::Membarrier { cores: true },
                MEMBARRIER_GLOBAL | MEMBARRIER_GLOBAL_EXPEDITED | MEMBARRIER_PRIVATE_EXPEDITED | MEMBARRIER_RSEQ => {
                    Call::Membarrier { cores: false }
                }
                _ => Call::Other { arguments: [0; 5] },
            },
            Name::Prctl => Call::Control { option: first, argument: second },
            Name::SchedYield => Call::Yield,
            Name::SetTidAddress => Call::SetCleared { word: first },
            Name::Sigaction => Call::SetAction { signal: first, action: second },
            Name::RiscvHwprobe => Call::Hwprobe { pairs: first, count: second },
            Name::Wait => Call::Wait { arguments },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_high_address_of_a_32_bit_guest_is_no_error() {
        let abi = Abi { name: generic_name, pointer_bits: 32 };
        assert_eq!(abi.result(-0x1000), Some(0xffff_f000));
        assert_eq!(abi.result(-22), None);
        assert_eq!(abi.call(215, [-0x2000i64 as u64, 1, 0, 0, 0]), Call::Unmap { start: 0xffff_e000, len: PAGE });
    }

    #[test]
    fn posix_spawn_starts_a_process_although_it_asks_to_share_memory() {
        let clone = |flags| Abi { name: generic_name, pointer_bits: 64 }.call(220, [flags, 0, 0, 0, 8]);
        assert_eq!(clone(CLONE_VM | CLONE_VFORK), Call::Fork);
        assert_eq!(clone(CLONE_VM | CLONE_CHILD_CLEARTID), Call::Spawn { cleared: Some(8) });
    }
}
