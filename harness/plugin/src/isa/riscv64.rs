//! 64-bit RISC-V, by the RISC-V Instruction Set Manual, volume I.
//!
//! - "Zifencei": `fence.i` orders the fetches of one hart, and Linux may move a thread to another at any time. So a
//!   program calls `riscv_flush_icache`, which ignores its range (`arch/riscv/mm/cacheflush.c`). QEMU 10.0 answers
//!   that call before its system-call hook, and its vDSO answers with no call at all, so both are watched here.
//! - "Load and Store Instructions": a misaligned access may trap and be emulated.
//! - "RV32/64G Instruction Set Listings", "C", "Zcb" and "V": the encodings.

use super::word::{pattern, Pattern};
use super::{Alignment, CodeRules, Isa, ReadRegister, VdsoFlush, Word};
use crate::linux::{generic_name, Abi, Call, Name};
use crate::stale::cache::{Maintenance, Missing, Protocol};

pub(super) static ISA: Isa = Isa {
    abi: Abi {
        name: |number| generic_name(number).or((number == HWPROBE).then_some(Name::RiscvHwprobe)),
        pointer_bits: 64,
    },
    link_register: "ra",
    code: CodeRules {
        protocol: |_| Protocol::Flush,
        may_maintain: |word| word.is(ECALL) || word.is(FENCE_I),
        maintenance,
        call: call_maintenance,
        vdso_flush: Some(VdsoFlush { symbol: "__vdso_flush_icache", maintenance: flush_icache }),
        missing: |missing| match missing {
            Missing::OtherCores => "flush but `fence.i`, which does not follow a thread to another hart",
            Missing::Synchronize => "flush but a local one on another thread",
            _ => "`riscv_flush_icache`",
        },
        help: "call `__builtin___clear_cache(start, end)` or `__riscv_flush_icache(start, end, 0)` after the last \
               store and before the code runs",
    },
    alignment: Some(alignment),
};

const SP: u8 = 2;
const A2: u8 = 12;
const A7: u8 = 17;

// Linux's numbers.
const HWPROBE: i64 = 258;
const FLUSH_ICACHE: u64 = 259;
const FLUSH_ICACHE_LOCAL: u64 = 1;
const PR_SET_ICACHE_FLUSH_CTX: u64 = 71;
const CTX_SW_FENCEI_ON: u64 = 0;

// Major opcodes.
const LOAD: u32 = 0b000_0011;
const LOAD_FP: u32 = 0b000_0111;
const STORE: u32 = 0b010_0011;
const STORE_FP: u32 = 0b010_0111;
const AMO: u32 = 0b010_1111;

const ECALL: Pattern = pattern("000000000000 00000 000 00000 1110011");
const FENCE_I: Pattern = pattern("............ ..... 001 ..... 0001111");

fn maintenance(word: Word, register: ReadRegister) -> Option<Maintenance> {
    if word.is(FENCE_I) {
        Some(Maintenance::FlushCore)
    } else {
        (register(A7) == FLUSH_ICACHE).then(|| flush_icache(register))
    }
}

fn flush_icache(register: ReadRegister) -> Maintenance {
    if register(A2) & FLUSH_ICACHE_LOCAL == 0 {
        Maintenance::Flush
    } else {
        Maintenance::FlushThread
    }
}

fn call_maintenance(call: &Call) -> Option<Maintenance> {
    match call {
        // Since Linux 6.9 this runs `fence.i` on every hart.
        Call::Membarrier { cores: true } => Some(Maintenance::Flush),
        Call::Control { option: PR_SET_ICACHE_FLUSH_CTX, argument: CTX_SW_FENCEI_ON } => {
            Some(Maintenance::FlushOnMigration)
        }
        _ => None,
    }
}

/// What `riscv_hwprobe` answers to `key` on a core that emulates misaligned accesses, if the key is about them.
pub(crate) fn slow_misaligned_answer(key: u64) -> Option<u64> {
    const CPUPERF_0: u64 = 5;
    const MISALIGNED_SCALAR_PERF: u64 = 9;
    const MISALIGNED_VECTOR_PERF: u64 = 10;
    const EMULATED: u64 = 1;
    const SLOW: u64 = 2;
    match key {
        CPUPERF_0 | MISALIGNED_SCALAR_PERF => Some(EMULATED),
        MISALIGNED_VECTOR_PERF => Some(SLOW),
        _ => None,
    }
}

/// A scalar load or store, of any encoding.
#[derive(Debug, PartialEq)]
struct Transfer {
    stores: bool,
    /// The integer register that is loaded or stored. Nothing for a floating-point one.
    register: Option<u8>,
    base: u8,
    offset: i32,
    size: u32,
}

fn is_compressed(word: Word) -> bool {
    word.bits(1, 0) != 0b11
}

/// One of x8 to x15, in the three bits from `low` up.
fn popular(word: Word, low: u32) -> u8 {
    8 + word.bits(low + 2, low) as u8
}

fn transfer(word: Word) -> Option<Transfer> {
    if is_compressed(word) {
        return compressed_transfer(word);
    }
    let (opcode, width) = (word.bits(6, 0), word.bits(14, 12));
    let integer = match opcode {
        LOAD | STORE => true,
        LOAD_FP | STORE_FP if (1..=4).contains(&width) => false,
        _ => return None,
    };
    let stores = matches!(opcode, STORE | STORE_FP);
    Some(Transfer {
        stores,
        register: integer.then(|| word.register(if stores { 20 } else { 7 })),
        base: word.register(15),
        offset: if stores { (word.signed(31, 25) << 5) | word.bits(11, 7) as i32 } else { word.signed(31, 20) },
        size: 1 << if integer { width & 0b11 } else { width },
    })
}

fn compressed_transfer(word: Word) -> Option<Transfer> {
    // Moves bits `high` to `low` of the instruction to the offset, where the lowest of them is bit `to`.
    let part = |high, low, to: u32| word.bits(high, low) << to;
    let (quadrant, funct3) = (word.bits(1, 0), word.bits(15, 13));
    let (stores, size, offset) = match (quadrant, funct3) {
        // c.lw, c.sw
        (0b00, 0b010 | 0b110) => (word.bit(15), 4, part(12, 10, 3) | part(6, 6, 2) | part(5, 5, 6)),
        // c.fld, c.ld, c.fsd, c.sd
        (0b00, 0b001 | 0b011 | 0b101 | 0b111) => (word.bit(15), 8, part(12, 10, 3) | part(6, 5, 6)),
        // c.lbu, c.sb
        (0b00, 0b100) if !word.bit(10) => (word.bit(11), 1, part(6, 6, 0) | part(5, 5, 1)),
        // c.lh, c.lhu, c.sh
        (0b00, 0b100) => (word.bit(11), 2, part(5, 5, 1)),
        // c.lwsp
        (0b10, 0b010) => (false, 4, part(12, 12, 5) | part(6, 4, 2) | part(3, 2, 6)),
        // c.fldsp, c.ldsp
        (0b10, 0b001 | 0b011) => (false, 8, part(12, 12, 5) | part(6, 5, 3) | part(4, 2, 6)),
        // c.swsp
        (0b10, 0b110) => (true, 4, part(12, 9, 2) | part(8, 7, 6)),
        // c.fsdsp, c.sdsp
        (0b10, 0b101 | 0b111) => (true, 8, part(12, 10, 3) | part(9, 7, 6)),
        _ => return None,
    };
    let (base, register) = match quadrant {
        0b00 => (popular(word, 7), popular(word, 2)),
        _ => (SP, word.register(if stores { 2 } else { 7 })),
    };
    let floating = matches!(funct3, 0b001 | 0b101);
    Some(Transfer { stores, register: (!floating).then_some(register), base, offset: offset as i32, size })
}

fn alignment(word: Word) -> Option<Alignment> {
    if let Some(Transfer { base, offset, size, .. }) = transfer(word) {
        // The calling convention keeps the stack pointer a multiple of 16, and such accesses are the commonest.
        let aligned = base == SP && offset % size as i32 == 0;
        return (!aligned).then_some(Alignment::Bytes(size));
    }
    let (width, indexed) = (word.bits(14, 12), word.bit(26));
    match word.bits(6, 0) {
        AMO => Some(Alignment::Bytes(1 << width)),
        // A vector needs the alignment of an element. In an indexed access the width is that of the indices.
        LOAD_FP | STORE_FP if indexed => Some(Alignment::OfEachAccess),
        LOAD_FP | STORE_FP => Some(Alignment::Bytes(1 << (width & 0b11))),
        _ => None,
    }
}
