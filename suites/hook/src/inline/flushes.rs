//! Tests that each write to code is flushed.
//!
//! QEMU and x86 keep the instruction cache coherent, so running patched code proves nothing there. Instead the one
//! function that flushes is searched for the ISA's instructions, and it logs its calls, with the bytes as they were.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::{Mutex, mpsc};

use everyarch_support::{fact, skip};

use super::plan::MAX_SLOT;
use super::pool::Pool;
use super::write;
use crate::isa::{self, Shape};
use crate::sys::protect::{Exclusive, lock};

/// A flushed range: its address, and what it held.
type Flush = (usize, Vec<u8>);

/// The last flushes of a thread, newest last, each as an address, a length and bytes.
type Log = [(usize, usize, [u8; MAX_SLOT]); 4];

const EMPTY: Log = [(0, 0, [0; MAX_SLOT]); _];

thread_local! {
    /// Not a `Vec`, because a stopped thread may hold the allocator's lock.
    static LOG: RefCell<Log> = const { RefCell::new(EMPTY) };
}

/// # Safety
///
/// The range must be readable.
#[inline(never)]
pub(super) unsafe fn record(address: usize, len: usize) {
    let mut bytes = [0; MAX_SLOT];
    // SAFETY: the caller vouches for the range.
    bytes[..len].copy_from_slice(unsafe { std::slice::from_raw_parts(address as *const u8, len) });
    LOG.with_borrow_mut(|log| {
        log.rotate_left(1);
        log[log.len() - 1] = (address, len, bytes);
    });
}

fn last_flushes(action: impl FnOnce()) -> Vec<Flush> {
    LOG.set(EMPTY);
    action();
    LOG.with_borrow(|log| log.iter().map(|(address, len, bytes)| (*address, bytes[..*len].to_vec())).collect())
}

/// Held by the cases that stop threads, because a thread that blocks signals changes how any patch is written.
static STOPPING: Mutex<()> = Mutex::new(());

const OLD: [u8; 8] = [1, 2, 3, 4, 5, 6, 7, 8];
const NEW: [u8; 8] = [11, 12, 13, 14, 15, 16, 17, 18];

/// Patches the first `len` bytes of an aligned word, as one instruction or as several. Gives its address too.
fn patch(shape: &Shape, len: usize, is_one_instruction: bool) -> (usize, Vec<Flush>) {
    let mut word = u64::from_ne_bytes(OLD);
    let address = (&raw mut word).expose_provenance();
    let inside = [(address as u64 + 2, address as u64)];
    let moves = if is_one_instruction { &[][..] } else { &inside };
    let flushes = last_flushes(|| {
        // SAFETY: the word is writable and holds `OLD`, and no thread runs in it.
        unsafe { write::replace(&Exclusive::acquire(), shape, address, (&OLD[..len], &NEW[..len]), moves) }.unwrap();
    });
    (address, flushes)
}

/// Whether each of the bytes at `address` was flushed while it had its value in `new`.
fn covers(flushes: &[Flush], address: usize, new: &[u8]) -> bool {
    let saw = |(start, bytes): &Flush, at: usize| bytes.get(at.wrapping_sub(*start)).copied();
    (address..).zip(new).all(|(at, &byte)| flushes.iter().any(|flush| saw(flush, at) == Some(byte)))
}

/// On Armv7 that is the shape of Thumb, whose patches are written in more ways.
fn shape() -> Result<&'static Shape, String> {
    isa::of_function(1).map(|isa| isa.shape()).ok_or_else(|| crate::Error::Unsupported { method: "inline" }.to_string())
}

fn shape_that_stops_threads() -> Result<&'static Shape, String> {
    let shape = shape()?;
    if shape.spin.is_empty() { Err("meant for ISAs whose patch may take several stores".into()) } else { Ok(shape) }
}

macro_rules! or_skip {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(reason) => skip!("{reason}"),
        }
    };
}

#[test]
fn a_trampoline_is_flushed_once_it_is_written() {
    let (near, mut pool) = (record as *const () as usize, Pool::new());
    or_skip!(shape());
    let exclusive = Exclusive::acquire();
    let slot = pool.find(near, 0..usize::MAX).unwrap();
    let flushes = last_flushes(|| pool.fill(&exclusive, slot, &NEW).unwrap());
    assert!(covers(&flushes, slot, &NEW), "{flushes:x?}");
}

#[test]
fn a_patch_of_one_store_is_flushed_after_it() {
    let shape = or_skip!(shape());
    let len = shape.patch_len.min(shape.atomic_unit);
    let (address, flushes) = patch(shape, len, true);
    assert!(covers(&flushes, address, &NEW[..len]), "{flushes:x?}");
}

#[test]
fn a_patch_under_stopped_threads_is_flushed_after_it() {
    let shape = or_skip!(shape_that_stops_threads());
    let _alone = lock(&STOPPING);
    let (address, flushes) = patch(shape, shape.patch_len, false);
    assert!(covers(&flushes, address, &NEW[..shape.patch_len]), "{flushes:x?}");
}

#[test]
fn a_patch_behind_a_spin_is_flushed_after_each_step() {
    let shape = or_skip!(shape_that_stops_threads());
    let _alone = lock(&STOPPING);
    let ((blocked, has_blocked), (wake, woken)) = (mpsc::channel(), mpsc::channel::<()>());
    let sleeper = std::thread::spawn(move || {
        // SAFETY: the set is filled before it is used, and the mask is this thread's own.
        let status = unsafe {
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, std::ptr::null_mut())
        };
        blocked.send(status).unwrap();
        woken.recv().unwrap();
    });
    assert_eq!(has_blocked.recv(), Ok(0));
    let (address, flushes) = patch(shape, shape.patch_len, false);
    wake.send(()).unwrap();
    sleeper.join().unwrap();

    let (gate, rest) = NEW[..shape.patch_len].split_at(shape.spin.len());
    let steps = [(address, shape.spin.to_vec()), (address + gate.len(), rest.to_vec()), (address, gate.to_vec())];
    assert!(flushes.ends_with(&steps), "{flushes:x?}");
}

#[test]
fn catches_a_flush_that_is_early_or_short() {
    let at = |start: usize, bytes: &[u8]| (start, bytes.to_vec());
    assert!(covers(&[at(66, &NEW[2..]), at(64, &NEW[..2])], 64, &NEW));
    for faulty in [at(64, &OLD), at(64, &NEW[..7]), at(65, &NEW[1..])] {
        assert!(!covers(&[faulty], 64, &NEW));
    }
}

/// An instruction's name, its bytes read as a native word, and the bits of that word that the compiler may choose.
type Instruction = (&'static str, u32, u32);

/// What tells the ISA's flush from other code. The suite of `everyarch-arch` checks the whole sequence.
const FLUSH: &[Instruction] = std::cfg_select! {
    target_arch = "aarch64" => {
        &[("dc cvau", 0xd50b_7b20, 0x1f), ("ic ivau", 0xd50b_7520, 0x1f), ("isb", 0xd503_3fdf, 0)]
    }
    armv7 => { &[("movw r7, 2", 0xe300_7002, 0), ("movt r7, 15", 0xe340_700f, 0), ("svc 0", 0xef00_0000, 0)] }
    target_arch = "riscv64" => { &[("li a7, 259", 0x1030_0893, 0), ("ecall", 0x73, 0)] }
    target_arch = "powerpc64" => {
        &[("dcbst", 0x7c00_006c, 0xf800), ("icbi", 0x7c00_07ac, 0xf800), ("isync", 0x4c00_012c, 0)]
    }
    target_arch = "s390x" => { &[("bcr 15,0", 0x07f0_0000, 0xffff)] }
    target_arch = "loongarch64" => { &[("ibar 0", 0x3872_8000, 0)] }
    _ => { &[] }
};

#[test]
fn the_flush_has_the_instructions_of_the_isa() {
    unsafe extern "C" {
        static __start_hook_flush: [u8; 0];
        static __stop_hook_flush: [u8; 0];
    }
    let shape = or_skip!(shape());
    if cfg!(any(target_arch = "x86_64", target_arch = "x86")) {
        skip!("x86 needs no instruction to flush");
    }
    if cfg!(armv7) && record as *const () as usize & 1 == 1 {
        skip!("the tests have Arm encodings but no Thumb ones");
    }
    assert!(!FLUSH.is_empty(), "list the instructions of this ISA's flush");
    let (start, stop) = (black_box(&raw const __start_hook_flush), black_box(&raw const __stop_hook_flush));
    // SAFETY: the linker's two symbols bound the section that holds the function, which is readable.
    let code = unsafe { std::slice::from_raw_parts(start.cast::<u8>(), stop.addr() - start.addr()) };
    for &(name, bits, free) in FLUSH {
        let mut words = code.windows(4).step_by(shape.align).map(|word| u32::from_ne_bytes(word.try_into().unwrap()));
        assert!(words.any(|word| word & !free == bits), "no `{name}` in {code:02x?}");
    }
    fact("flush", FLUSH.iter().map(|(name, ..)| *name).collect::<Vec<_>>().join("; "));
}
