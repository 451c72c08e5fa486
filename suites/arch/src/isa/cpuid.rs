//! x86 features from CPUID and XCR0 (Intel SDM volume 2A, "CPUID"; AMD APM volume 3, appendix E).
//!
//! A CPUID bit says only that the CPU has an instruction. If the instruction has registers of its own, it faults
//! unless the kernel saves them, which XCR0 says. A leaf past the last one returns another leaf's data, not zeros.

use self::Register::{Eax, Ebx, Ecx, Edx};
use super::flagged;
use crate::Cpu;
use crate::Feature::{self, *};

/// The two instructions, apart from their decoding so that tests can describe other machines.
pub(super) trait Source {
    fn cpuid(&self, leaf: u32, subleaf: u32) -> [u32; 4];

    /// # Safety
    ///
    /// CPUID must report OSXSAVE.
    unsafe fn xcr0(&self) -> u64;
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Register {
    Eax,
    Ebx,
    Ecx,
    Edx,
}

const EXTENDED: u32 = 0x8000_0000;
const OSXSAVE: u32 = 1 << 27;

// The bits of XCR0 that a group of features needs.
const NONE: u64 = 0;
const X87: u64 = 1;
const YMM: u64 = 0b110;
const ZMM: u64 = YMM | 0b111 << 5;
const TILES: u64 = 0b11 << 17;
const APX: u64 = 1 << 19;

/// Leaf, subleaf, register, the state that the kernel must save, and the feature of each bit.
type Row = (u32, u32, Register, u64, &'static [(u32, Feature)]);

#[rustfmt::skip]
const TABLE: &[Row] = &[
    (1, 0, Edx, NONE, &[(8, Cx8), (15, Cmov), (23, Mmx), (24, Fxsr), (25, Sse), (26, Sse2)]),
    (1, 0, Ecx, NONE, &[
        (0, Sse3), (1, Pclmul), (3, Mwait), (9, Ssse3), (13, Cx16), (19, Sse41), (20, Sse42), (20, Crc32), (22, Movbe),
        (23, Popcnt), (25, Aes), (30, Rdrnd),
    ]),
    (1, 0, Ecx, X87, &[(26, Xsave)]),
    (1, 0, Ecx, YMM, &[(12, Fma), (28, Avx), (29, F16c)]),
    (7, 0, Ebx, NONE, &[
        (0, Fsgsbase), (2, Sgx), (3, Bmi), (4, Hle), (8, Bmi2), (11, Rtm), (18, Rdseed), (19, Adx), (23, Clflushopt),
        (24, Clwb), (29, Sha),
    ]),
    (7, 0, Ebx, YMM, &[(5, Avx2)]),
    (7, 0, Ebx, ZMM, &[
        (16, Avx512f), (17, Avx512dq), (21, Avx512ifma), (26, Avx512pf), (27, Avx512er), (28, Avx512cd),
        (30, Avx512bw), (31, Avx512vl),
    ]),
    (7, 0, Ecx, NONE, &[
        (0, Prefetchwt1), (4, Pku), (5, Waitpkg), (7, Shstk), (8, Gfni), (22, Rdpid), (25, Cldemote), (27, Movdiri),
        (28, Movdir64b), (29, Enqcmd),
    ]),
    (7, 0, Ecx, YMM, &[(9, Vaes), (10, Vpclmulqdq)]),
    (7, 0, Ecx, ZMM, &[(1, Avx512vbmi), (6, Avx512vbmi2), (11, Avx512vnni), (12, Avx512bitalg), (14, Avx512vpopcntdq)]),
    (7, 0, Edx, NONE, &[(5, Uintr), (14, Serialize), (16, Tsxldtrk), (18, Pconfig)]),
    (7, 0, Edx, ZMM, &[(2, Avx5124vnniw), (3, Avx5124fmaps), (8, Avx512vp2intersect), (23, Avx512fp16)]),
    (7, 0, Edx, TILES, &[(22, AmxBf16), (24, AmxTile), (25, AmxInt8)]),
    (7, 1, Eax, NONE, &[(3, Raoint), (7, Cmpccxadd), (22, Hreset)]),
    (7, 1, Eax, YMM, &[(0, Sha512), (1, Sm3), (2, Sm4), (4, Avxvnni), (23, Avxifma)]),
    (7, 1, Eax, ZMM, &[(5, Avx512bf16)]),
    (7, 1, Eax, TILES, &[(21, AmxFp16)]),
    (7, 1, Edx, NONE, &[(14, Prefetchi), (15, Usermsr)]),
    (7, 1, Edx, YMM, &[(4, Avxvnniint8), (5, Avxneconvert), (10, Avxvnniint16)]),
    (7, 1, Edx, ZMM, &[(19, Avx10v1)]),
    (7, 1, Edx, TILES, &[(8, AmxComplex)]),
    (7, 1, Edx, APX, &[(21, Apxf)]),
    (0xd, 1, Eax, X87, &[(0, Xsaveopt), (1, Xsavec), (3, Xsaves)]),
    (0x14, 0, Ebx, NONE, &[(4, Ptwrite)]),
    (0x19, 0, Ebx, NONE, &[(0, Kl), (2, Widekl)]),
    (EXTENDED + 1, 0, Ecx, NONE, &[
        (0, Sahf), (5, Abm), (5, Lzcnt), (6, Sse4a), (8, Prfchw), (15, Lwp), (21, Tbm), (29, Mwaitx),
    ]),
    (EXTENDED + 1, 0, Ecx, YMM, &[(11, Xop), (16, Fma4)]),
    (EXTENDED + 1, 0, Edx, NONE, &[(30, Amd3dnowa), (31, Amd3dnow)]),
    (EXTENDED + 8, 0, Ebx, NONE, &[(0, Clzero), (9, Wbnoinvd)]),
];

/// One register of a leaf, or 0 if the CPU has no such leaf.
pub(super) fn read(source: &impl Source, leaf: u32, subleaf: u32, register: Register) -> u32 {
    let last_leaf = source.cpuid(leaf & EXTENDED, 0)[Eax as usize];
    if leaf <= last_leaf { source.cpuid(leaf, subleaf)[register as usize] } else { 0 }
}

pub(super) fn features(source: &impl Source) -> Cpu {
    // SAFETY: XCR0 is read only if OSXSAVE is set.
    let saved = if read(source, 1, 0, Ecx) & OSXSAVE != 0 { unsafe { source.xcr0() } } else { 0 };
    let last_leaves = [0, EXTENDED].map(|first| source.cpuid(first, 0)[Eax as usize]);

    // In a virtual machine each CPUID is a trap to the hypervisor, so each leaf is asked for once.
    let leaves = TABLE.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
    let present = leaves.filter(|rows| rows[0].0 <= last_leaves[usize::from(rows[0].0 >= EXTENDED)]);
    present
        .flat_map(|rows| {
            let registers = source.cpuid(rows[0].0, rows[0].1);
            let usable = rows.iter().filter(move |&&(.., state, _)| saved & state == state);
            usable.flat_map(move |&(_, _, register, _, bits)| flagged(registers[register as usize].into(), bits))
        })
        .collect()
}

#[cfg(test)]
pub(super) fn feature_words() -> Vec<super::Word> {
    let word = |&(leaf, subleaf, register, _, bits): &Row| (format!("cpuid({leaf:#x}, {subleaf}).{register:?}"), bits);
    TABLE.iter().map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A CPU that sets every feature bit, even in leaves past its last.
    struct Boastful {
        last_leaf: u32,
        xcr0: Option<u64>,
    }

    impl Source for Boastful {
        fn cpuid(&self, leaf: u32, _: u32) -> [u32; 4] {
            match leaf {
                0 => [self.last_leaf, 0, 0, 0],
                EXTENDED => [EXTENDED, 0, 0, 0],
                1 if self.xcr0.is_none() => [!0, !0, !OSXSAVE, !0],
                _ => [!0; 4],
            }
        }

        unsafe fn xcr0(&self) -> u64 {
            self.xcr0.expect("XGETBV faults without OSXSAVE")
        }
    }

    #[test]
    fn registers_that_the_kernel_does_not_save_are_not_offered() {
        let offered = |xcr0| {
            let cpu = features(&Boastful { last_leaf: 0x20, xcr0 });
            [Sse42, Xsave, Avx2, Avx512f, AmxTile].map(|feature| cpu.has(feature))
        };
        assert_eq!(offered(None), [true, false, false, false, false]);
        assert_eq!(offered(Some(0b11)), [true, true, false, false, false]);
        assert_eq!(offered(Some(0b111)), [true, true, true, false, false]);
        assert_eq!(offered(Some(0b110_0111)), [true, true, true, false, false]);
        assert_eq!(offered(Some(0b1110_0111)), [true, true, true, true, false]);
        assert_eq!(offered(Some(!0)), [true; 5]);
        let has_apx = |xcr0| features(&Boastful { last_leaf: 0x20, xcr0: Some(xcr0) }).has(Apxf);
        assert_eq!([0x8_0000, !0x8_0000].map(has_apx), [true, false]);
    }

    #[test]
    fn leaves_past_the_last_are_not_believed() {
        let old = Boastful { last_leaf: 6, xcr0: Some(!0) };
        assert_eq!([Avx, Avx2, Lzcnt].map(|feature| features(&old).has(feature)), [true, false, false]);
        assert_eq!(read(&old, EXTENDED + 7, 0, Edx), 0);
    }
}
