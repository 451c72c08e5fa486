//! Rewriting instructions that other threads may be running.
//!
//! Invariant: from the first store until the last, nothing here calls libc or allocates. See [`super::stop`].

use std::io;

use super::stop::{Census, Stop};
use super::translations;
use crate::Error;
use crate::isa::Shape;
use crate::sys::protect::Exclusive;
use crate::sys::raw;

/// An x86 function may start at any byte. A locked store of two bytes is seen whole if they share a cache line.
const X86_CACHE_LINE: usize = 64;

/// Replaces `old` at `address` with `new`, and moves each thread that stands at the first of a pair to the second.
///
/// # Safety
///
/// The range must be writable code that holds `old`, and `moves` must cover every instruction boundary inside it.
pub(super) unsafe fn replace(
    exclusive: &Exclusive,
    shape: &Shape,
    address: usize,
    (old, new): (&[u8], &[u8]),
    moves: &[(u64, u64)],
) -> Result<(), Error> {
    // SAFETY: the caller vouches for the range. If the flush is refused, it is refused here, before any change.
    unsafe { flush(address, new.len())? };
    if translations::are_at_risk() {
        // SAFETY: the byte is writable and keeps its value. The store has the page copied now, if it is to be.
        unsafe { (address as *mut u8).write_volatile(old[0]) };
        translations::forget();
    }
    if moves.is_empty() && within(shape.atomic_unit, address, new.len()) {
        // SAFETY: no thread can be inside one instruction, and all of it changes at once.
        return unsafe { store_and_publish(address, new) };
    }
    let (gate, range) = (shape.spin.len(), address..address + new.len());
    let spin_unit =
        if cfg!(any(target_arch = "x86_64", target_arch = "x86")) { X86_CACHE_LINE } else { shape.atomic_unit };
    let mut stop = Stop::begin(exclusive)?;
    loop {
        let straggler = match stop.gather(&range)? {
            Census::Parked if stop.found_more()? => continue,
            Census::Parked => {
                // SAFETY: no other thread runs. Each one's return from its signal handler discards what it had fetched.
                unsafe {
                    store(address, new);
                    stop.relocate(moves);
                    return flush(address, new.len());
                }
            }
            // Threads that block the signal are asleep, but might wake. A spin at the entry holds them off.
            Census::Asleep(thread) if within(spin_unit, address, gate) => {
                // SAFETY: the spin is one store, over bytes that no thread was inside. The rest is rewritten only if
                // none is inside once the spin can be seen, and the spin is then replaced in one store.
                unsafe {
                    store_and_publish(address, shape.spin)?;
                    if !matches!(stop.census(&range), Census::Busy(_)) && matches!(stop.found_more(), Ok(false)) {
                        store_and_publish(address + gate, &new[gate..])?;
                        stop.relocate(moves);
                        return store_and_publish(address, &new[..gate]);
                    }
                    store_and_publish(address, &old[..gate])?;
                }
                thread
            }
            Census::Asleep(thread) | Census::Busy(thread) => thread,
        };
        stop.be_patient(straggler)?;
    }
}

/// Whether the `len` bytes at `address` lie in one aligned `unit`.
fn within(unit: usize, address: usize, len: usize) -> bool {
    address % unit + len <= unit
}

/// In one store, if the bytes lie in one aligned word or are x86's spin.
/// Every access is volatile, so that none becomes a call to `memcpy`.
unsafe fn store(address: usize, bytes: &[u8]) {
    unsafe fn copy(bytes: &[u8], to: *mut u8) {
        let mut index = 0;
        while index < bytes.len() {
            // SAFETY: the callers below have room for the bytes.
            unsafe { to.add(index).write_volatile(bytes[index]) };
            index += 1;
        }
    }
    unsafe fn merge<Word: Copy>(address: usize, bytes: &[u8]) {
        let offset = address % size_of::<Word>();
        let place = (address - offset) as *mut Word;
        // SAFETY: an aligned word lies in one page. The bytes around the patch are written back as they were.
        unsafe {
            let mut word = place.read_volatile();
            copy(bytes, (&raw mut word).cast::<u8>().add(offset));
            place.write_volatile(word);
        }
    }
    // SAFETY: the caller vouches that the range is writable.
    unsafe {
        #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
        if let [low, high] = *bytes {
            let pair = u16::from(low) | u16::from(high) << 8;
            return std::arch::asm!("xchg [{}], {:x}", in(reg) address, inout(reg) pair => _, options(nostack));
        }
        if within(4, address, bytes.len()) {
            merge::<u32>(address, bytes);
        } else if within(size_of::<usize>(), address, bytes.len()) {
            merge::<usize>(address, bytes);
        } else {
            copy(bytes, address as *mut u8);
        }
    }
}

unsafe fn store_and_publish(address: usize, bytes: &[u8]) -> Result<(), Error> {
    // SAFETY: the caller vouches that the range is writable.
    unsafe {
        store(address, bytes);
        publish(address, bytes.len())?;
        // qemu-system 10.0 ignores the flush, and drops a translation just before the store that outdates it, so
        // another CPU can translate the old bytes again in between. The same store once more drops that too.
        store(address, bytes);
    }
    Ok(())
}

// A function apart, so that its tests can find its instructions.
#[inline(never)]
#[cfg_attr(test, unsafe(link_section = "hook_flush"))]
unsafe fn flush(address: usize, len: usize) -> Result<(), Error> {
    #[cfg(test)]
    // SAFETY: the caller vouches that the range is mapped.
    unsafe {
        super::flushes::record(address, len)
    };
    let failed = |source: io::Error| Error::Os { action: "flush the instruction cache", source };
    // SAFETY: the caller vouches that the range is mapped.
    unsafe { everyarch_arch::flush_icache(address as *const u8, len) }.map_err(failed)
}

/// Flushes the instruction cache, and makes running threads discard what they have already fetched.
///
/// # Safety
///
/// The range must be mapped and readable.
pub(super) unsafe fn publish(address: usize, len: usize) -> Result<(), Error> {
    const SYNC_CORE: usize = 1 << 5;
    const REGISTER_SYNC_CORE: usize = 1 << 6;
    // SAFETY: the caller vouches for the range, and `membarrier` touches no memory.
    unsafe {
        flush(address, len)?;
        // Where the kernel lacks this command, a thread sees the new code at its next interrupt at the latest.
        let membarrier = |command| raw::syscall(libc::SYS_membarrier, command, 0, 0, 0);
        if membarrier(SYNC_CORE) == -(libc::EPERM as isize) && membarrier(REGISTER_SYNC_CORE) == 0 {
            membarrier(SYNC_CORE);
        }
    }
    Ok(())
}
