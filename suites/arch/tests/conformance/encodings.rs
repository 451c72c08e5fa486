//! The machine code that each ISA's manual prescribes, written apart from the library's assembly text.

/// An instruction's text, its encoding, and the bits of the encoding that are not operands of the compiler's choice.
#[derive(Clone, Copy)]
pub(crate) struct Instruction {
    pub(crate) text: &'static str,
    pub(crate) bits: u64,
    pub(crate) mask: u64,
}

pub(crate) struct Encodings {
    /// The instruction that starts a slice, as a number, and how far it is to the next.
    pub(crate) decode: fn(&[u8]) -> (u64, usize),
    /// `cpu_load`, `cpu_store`, `cpu_full`, `io_load`, `io_store` and `io_full`.
    pub(crate) fences: [Instruction; 6],
    pub(crate) flush: &'static [Instruction],
    /// A function that returns a number below 2048.
    pub(crate) returning: fn(u32) -> Vec<u8>,
}

/// A probe stores this before its fence and overwrites it afterwards. Only a compiler barrier keeps the first store.
pub(crate) const MARK: u16 = 0x5a71;

/// `None` on the portable path. All are compiled everywhere, so that a slip shows on any host.
pub(crate) const TARGET: Option<Encodings> = match () {
    () if cfg!(isa = "x86") => Some(x86::ENCODINGS),
    () if cfg!(isa = "aarch64") => Some(aarch64::ENCODINGS),
    () if cfg!(isa = "armv7") => Some(armv7::ENCODINGS),
    () if cfg!(isa = "riscv64") => Some(riscv64::ENCODINGS),
    () if cfg!(isa = "ppc64") => Some(ppc64::ENCODINGS),
    () if cfg!(isa = "s390x") => Some(s390x::ENCODINGS),
    () if cfg!(isa = "loongarch64") => Some(loongarch64::ENCODINGS),
    () => None,
};

const fn exactly(text: &'static str, bits: u32) -> Instruction {
    with_operand(text, bits, 0)
}

const fn with_operand(text: &'static str, bits: u32, operand: u32) -> Instruction {
    Instruction { text, bits: bits as u64, mask: !(operand as u64) }
}

fn little_endian(code: &[u8], length: usize) -> u64 {
    code.iter().take(length).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn big_endian(code: &[u8], length: usize) -> u64 {
    code.iter().take(length).fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn word(code: &[u8]) -> (u64, usize) {
    (little_endian(code, 4), 4)
}

fn words(words: [u32; 2]) -> Vec<u8> {
    words.map(u32::to_le_bytes).concat()
}

mod x86 {
    use super::*;

    const fn bytes(text: &'static str, bytes: &[u8]) -> Instruction {
        let mut padded = [0; 8];
        padded.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
        Instruction { text, bits: u64::from_le_bytes(padded), mask: (1 << (8 * bytes.len())) - 1 }
    }

    const BARRIER: Instruction = bytes("compiler barrier", &MARK.to_le_bytes());

    pub(super) const ENCODINGS: Encodings = Encodings {
        // Lengths are not decoded: every offset is tried.
        decode: |code| (little_endian(code, 8), 1),
        fences: [
            BARRIER,
            BARRIER,
            bytes("lock or", &[0xf0, 0x83, 0x0c, 0x24, 0x00]),
            bytes("lfence", &[0x0f, 0xae, 0xe8]),
            bytes("sfence", &[0x0f, 0xae, 0xf8]),
            bytes("mfence", &[0x0f, 0xae, 0xf0]),
        ],
        flush: &[BARRIER],
        returning: |value| {
            let (mov_eax, ret) = ([0xb8], [0xc3]);
            [&mov_eax[..], &value.to_le_bytes(), &ret].concat()
        },
    };
}

/// The barrier options of both Arm architectures.
mod option {
    pub(super) const ISHLD: u32 = 0b1001;
    pub(super) const ISHST: u32 = 0b1010;
    pub(super) const ISH: u32 = 0b1011;
    pub(super) const LD: u32 = 0b1101;
    pub(super) const ST: u32 = 0b1110;
    pub(super) const SY: u32 = 0b1111;
}

mod aarch64 {
    use super::option::*;
    use super::*;

    const DMB: u32 = 0xd503_30bf;
    const DSB: u32 = 0xd503_309f;
    const MOVZ_W0: u32 = 0x5280_0000;
    const RET: u32 = 0xd65f_03c0;
    const RT: u32 = 0x1f;

    pub(super) const ENCODINGS: Encodings = Encodings {
        decode: word,
        fences: [
            exactly("dmb ishld", DMB | ISHLD << 8),
            exactly("dmb ishst", DMB | ISHST << 8),
            exactly("dmb ish", DMB | ISH << 8),
            exactly("dsb ld", DSB | LD << 8),
            exactly("dsb st", DSB | ST << 8),
            exactly("dsb sy", DSB | SY << 8),
        ],
        flush: &[
            with_operand("dc cvau", 0xd50b_7b20, RT),
            exactly("dsb ish", DSB | ISH << 8),
            with_operand("ic ivau", 0xd50b_7520, RT),
            exactly("dsb ish", DSB | ISH << 8),
            exactly("isb", 0xd503_3fdf),
        ],
        returning: |value| words([MOVZ_W0 | value << 5, RET]),
    };
}

mod armv7 {
    use super::option::*;
    use super::*;

    const DMB: u32 = 0xf57f_f050;
    const DSB: u32 = 0xf57f_f040;
    const MOVW: u32 = 0xe300_0000;
    const MOVT: u32 = 0xe340_0000;
    const R7: u32 = 7 << 12;
    const BX_LR: u32 = 0xe12f_ff1e;

    pub(super) const ENCODINGS: Encodings = Encodings {
        decode: word,
        fences: [
            exactly("dmb ish", DMB | ISH),
            exactly("dmb ishst", DMB | ISHST),
            exactly("dmb ish", DMB | ISH),
            exactly("dsb sy", DSB | SY),
            exactly("dsb st", DSB | ST),
            exactly("dsb sy", DSB | SY),
        ],
        flush: &[
            exactly("movw r7, 2", MOVW | R7 | 2),
            exactly("movt r7, 15", MOVT | R7 | 15),
            exactly("svc 0", 0xef00_0000),
        ],
        returning: |value| words([MOVW | value, BX_LR]),
    };
}

mod riscv64 {
    use super::*;

    const I: u32 = 8;
    const O: u32 = 4;
    const R: u32 = 2;
    const W: u32 = 1;
    const A0: u32 = 10;
    const A2: u32 = 12;
    const A7: u32 = 17;
    const RET: u32 = 0x8067;

    const fn fence(text: &'static str, both_sides: u32) -> Instruction {
        exactly(text, both_sides << 24 | both_sides << 20 | 0x0f)
    }

    const fn li(register: u32, value: u32) -> u32 {
        value << 20 | register << 7 | 0x13
    }

    const fn compressed_li_zero(register: u32) -> u32 {
        0x4001 | register << 7
    }

    pub(super) const ENCODINGS: Encodings = Encodings {
        decode: |code| if code[0] & 3 == 3 { word(code) } else { (little_endian(code, 2), 2) },
        fences: [
            fence("fence r,r", R),
            fence("fence w,w", W),
            fence("fence rw,rw", R | W),
            fence("fence ir,ir", I | R),
            fence("fence ow,ow", O | W),
            fence("fence iorw,iorw", I | O | R | W),
        ],
        // Flags of 0 ask `riscv_flush_icache` for all harts.
        flush: &[
            exactly("li a2, 0", compressed_li_zero(A2)),
            exactly("li a7, 259", li(A7, 259)),
            exactly("ecall", 0x73),
        ],
        returning: |value| words([li(A0, value), RET]),
    };
}

mod ppc64 {
    use super::*;

    const SYNC: Instruction = exactly("sync", 0x7c00_04ac);
    const LWSYNC: Instruction = exactly("lwsync", 0x7c20_04ac);
    const LI_R3: u32 = 0x3860_0000;
    const BLR: u32 = 0x4e80_0020;
    const RB: u32 = 0x1f << 11;

    pub(super) const ENCODINGS: Encodings = Encodings {
        decode: |code| if cfg!(target_endian = "big") { (big_endian(code, 4), 4) } else { word(code) },
        fences: [LWSYNC, LWSYNC, SYNC, SYNC, SYNC, SYNC],
        flush: &[
            with_operand("dcbst", 0x7c00_006c, RB),
            SYNC,
            with_operand("icbi", 0x7c00_07ac, RB),
            SYNC,
            exactly("isync", 0x4c00_012c),
        ],
        returning: |value| [LI_R3 | value, BLR].map(u32::to_ne_bytes).concat(),
    };
}

mod s390x {
    use super::*;

    const MVHHI: u64 = 0xe544 << 32;
    const BARRIER: Instruction =
        Instruction { text: "compiler barrier", bits: MVHHI | MARK as u64, mask: !0xffff_0000 };
    const SERIALISE: Instruction = exactly("bcr 15,0", 0x07f0);
    const LGHI_R2: u16 = 0xa729;
    const BR_R14: u16 = 0x07fe;

    pub(super) const ENCODINGS: Encodings = Encodings {
        decode: |code| {
            let length = [2, 4, 4, 6][usize::from(code[0] >> 6)];
            (big_endian(code, length), length)
        },
        fences: [BARRIER, BARRIER, SERIALISE, SERIALISE, SERIALISE, SERIALISE],
        flush: &[SERIALISE],
        returning: |value| [LGHI_R2, value as u16, BR_R14].map(u16::to_be_bytes).concat(),
    };
}

mod loongarch64 {
    use super::*;

    const DBAR: u32 = 0x3872_0000;
    const ORDER_ONLY: u32 = 0b10000;
    const NOT_WRITES: u32 = 0b00101;
    const NOT_READS: u32 = 0b01010;
    const ORI_A0_ZERO: u32 = 0x0380_0004;
    const RET: u32 = 0x4c00_0020;

    pub(super) const ENCODINGS: Encodings = Encodings {
        decode: word,
        fences: [
            exactly("dbar 0x15", DBAR | ORDER_ONLY | NOT_WRITES),
            exactly("dbar 0x1a", DBAR | ORDER_ONLY | NOT_READS),
            exactly("dbar 0x10", DBAR | ORDER_ONLY),
            exactly("dbar 0x5", DBAR | NOT_WRITES),
            exactly("dbar 0xa", DBAR | NOT_READS),
            exactly("dbar 0", DBAR),
        ],
        flush: &[exactly("ibar 0", 0x3872_8000)],
        returning: |value| words([ORI_A0_ZERO | value << 10, RET]),
    };
}
