//! RISC-V 64.
//!
//! Linux, `hwprobe.rst`, `vector.rst` and `cmodx.rst`: `AT_HWCAP` has the single-letter extensions and `riscv_hwprobe`
//! (6.4 and later) the rest. hwprobe describes the hardware, so it reports vectors even to a process that may not use
//! them. `fence.i` reaches only the hart that runs it, and a thread can be moved at any time, so the flush must be the
//! system call. `rdcycle` traps since 6.6, while `rdtime` is always readable.

use std::arch::asm;
use std::io;
use std::ops::Range;

use super::{flagged, hwcap};
use crate::Cpu;
use crate::Feature::{self, *};
use crate::timer::Counter;

const SYS_RISCV_HWPROBE: libc::c_long = 258;
const SYS_RISCV_FLUSH_ICACHE: usize = 259;
const KEY_IMA_EXT_0: i64 = 4;

const fn letter(letter: u8, feature: Feature) -> (u32, Feature) {
    ((letter - b'a') as u32, feature)
}

#[rustfmt::skip]
const HWCAP: &[(u32, Feature)] = &[
    letter(b'i', I), letter(b'm', M), letter(b'a', A), letter(b'f', F), letter(b'd', D), letter(b'c', C),
    letter(b'v', V),
];

#[rustfmt::skip]
const SCALAR: &[(u32, Feature)] = &[
    (3, Zba), (4, Zbb), (5, Zbs), (6, Zicboz), (7, Zbc), (8, Zbkb), (9, Zbkc), (10, Zbkx), (11, Zknd), (12, Zkne),
    (13, Zknh), (14, Zksed), (15, Zksh), (16, Zkt), (27, Zfh), (28, Zfhmin), (29, Zihintntl), (32, Zfa), (33, Ztso),
    (34, Zacas), (35, Zicond), (36, Zihintpause), (42, Zimop), (43, Zca), (44, Zcb), (45, Zcd), (47, Zcmop),
    (48, Zawrs), (52, Zfbfmin), (55, Zicbom), (58, Zabha),
];

#[rustfmt::skip]
const VECTOR: &[(u32, Feature)] = &[
    (17, Zvbb), (18, Zvbc), (19, Zvkb), (20, Zvkg), (21, Zvkned), (22, Zvknha), (23, Zvknhb), (24, Zvksed),
    (25, Zvksh), (26, Zvkt), (30, Zvfh), (31, Zvfhmin), (37, Zve32x), (38, Zve32f), (39, Zve64x), (40, Zve64f),
    (41, Zve64d), (53, Zvfbfmin), (54, Zvfbfwma),
];

/// What an extension includes by definition. Kernels older than the smaller extensions' names do not report them.
const IMPLIED: &[(Feature, &[Feature])] = &[(V, &[Zve32x, Zve32f, Zve64x, Zve64f, Zve64d]), (C, &[Zca])];

pub(crate) fn detect() -> Cpu {
    let letters: Cpu = hwcap(libc::AT_HWCAP, HWCAP).collect();
    let extensions = hwprobe(KEY_IMA_EXT_0).unwrap_or(0);
    let vectors = if letters.has(V) || vector_unit_is_on() { extensions } else { 0 };
    let implied = IMPLIED.iter().filter(|(whole, _)| letters.has(*whole)).flat_map(|(_, parts)| parts.iter().copied());
    letters.features().chain(flagged(extensions, SCALAR)).chain(flagged(vectors, VECTOR)).chain(implied).collect()
}

/// The value of `key` that holds for every online hart, or `None` if the kernel lacks the call or the key.
fn hwprobe(key: i64) -> Option<u64> {
    #[repr(C)]
    struct Pair {
        key: i64,
        value: u64,
    }
    let mut pair = Pair { key, value: 0 };
    // SAFETY: the call writes one pair. An empty, null CPU set means every hart.
    let result = unsafe { libc::syscall(SYS_RISCV_HWPROBE, &raw mut pair, 1usize, 0usize, 0usize, 0usize) };
    (result == 0 && pair.key == key).then_some(pair.value)
}

/// For a CPU with only an embedded vector extension, which has no letter in `AT_HWCAP`.
fn vector_unit_is_on() -> bool {
    const PR_RISCV_V_GET_CONTROL: i32 = 70;
    const CURRENT_MASK: i32 = 3;
    const ON: i32 = 2;
    // SAFETY: this request only returns a value.
    let control = unsafe { libc::prctl(PR_RISCV_V_GET_CONTROL, 0usize, 0usize, 0usize, 0usize) };
    control >= 0 && control & CURRENT_MASK == ON
}

#[cfg(test)]
pub(super) fn feature_words() -> Vec<super::Word> {
    vec![("AT_HWCAP".into(), HWCAP), ("IMA_EXT_0".into(), SCALAR), ("IMA_EXT_0".into(), VECTOR)]
}

pub(crate) fn vector_bytes() -> Option<usize> {
    const VLENB: u32 = 0xc22;
    Cpu::current().has(Zve32x).then(|| {
        let bytes;
        // SAFETY: the kernel lets this process use the vector unit, so its length register is readable.
        unsafe { asm!("csrr {}, {}", out(reg) bytes, const VLENB, options(nomem, nostack, preserves_flags)) };
        bytes
    })
}

pub(crate) fn cache_line_size() -> Option<usize> {
    None
}

pub(crate) fn counter() -> Option<Counter> {
    Some(Counter { name: "rdtime", frequency: None })
}

#[inline]
pub(crate) unsafe fn read_counter() -> u64 {
    let ticks;
    // SAFETY: Linux always lets user code read `time`. A CSR read counts as device input, so the fence keeps it
    // after earlier loads.
    unsafe { asm!("fence r, i", "rdtime {}", out(reg) ticks, options(nostack, preserves_flags)) };
    ticks
}

fences! {
    cpu_load: "fence r, r",
    cpu_store: "fence w, w",
    cpu_full: "fence rw, rw",
    io_load: "fence ir, ir",
    io_store: "fence ow, ow",
    io_full: "fence iorw, iorw",
}

#[inline(always)]
pub(crate) unsafe fn flush_icache(range: Range<usize>) -> io::Result<()> {
    const ALL_THREADS: usize = 0;
    let result: isize;
    // SAFETY: the call changes no data. Like every system call it discards the vector registers, which the C ABI's
    // clobbers cover.
    unsafe {
        asm!(
            "li a2, {flags}",
            "li a7, {number}",
            "ecall",
            flags = const ALL_THREADS,
            number = const SYS_RISCV_FLUSH_ICACHE,
            inout("a0") range.start => result,
            in("a1") range.end,
            clobber_abi("C"),
            options(nostack),
        );
    }
    if result < 0 { Err(io::Error::from_raw_os_error(-result as i32)) } else { Ok(()) }
}
