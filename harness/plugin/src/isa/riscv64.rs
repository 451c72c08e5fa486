//! 64-bit RISC-V, by the RISC-V Instruction Set Manual, volume I.
//!
//! - "Zifencei": `fence.i` orders the fetches of one hart, and Linux may move a thread to another at any time. So a
//!   program calls `riscv_flush_icache`, which ignores its range (`arch/riscv/mm/cacheflush.c`). QEMU 10.0 answers
//!   that call before its system-call hook, and its vDSO answers with no call at all, so both are watched here.
//! - "Load and Store Instructions": a misaligned access may trap and be emulated.
//! - "RVWMO Memory Consistency Model": the rules of preserved program order, and syntactic dependencies.
//! - "RV32/64G Instruction Set Listings", "C", "Zcb" and "V": the encodings.

use super::effect::{Access, Acquire, Effect, Fence, Operand, Operation, Set};
use super::word::{pattern, Pattern};
use super::{Alignment, CodeRules, Isa, OrderRules, ReadRegister, VdsoFlush, Word};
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
    order: Some(OrderRules { effect, stack_pointer: SP }),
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
const MISC_MEM: u32 = 0b000_1111;
const OP_IMM: u32 = 0b001_0011;
const OP_IMM_32: u32 = 0b001_1011;
const OP: u32 = 0b011_0011;
const OP_32: u32 = 0b011_1011;
const AUIPC: u32 = 0b001_0111;
const LUI: u32 = 0b011_0111;
const MADD: u32 = 0b100_0011;
const MSUB: u32 = 0b100_0111;
const NMSUB: u32 = 0b100_1011;
const NMADD: u32 = 0b100_1111;
const OP_FP: u32 = 0b101_0011;
const OP_V: u32 = 0b101_0111;
const OP_VE: u32 = 0b111_0111;
const BRANCH: u32 = 0b110_0011;
const JALR: u32 = 0b110_0111;
const JAL: u32 = 0b110_1111;
const SYSTEM: u32 = 0b111_0011;

const ECALL: Pattern = pattern("000000000000 00000 000 00000 1110011");
const FENCE_I: Pattern = pattern("............ ..... 001 ..... 0001111");
const FENCE: Pattern = pattern("mmmm iorw iorw ..... 000 ..... 0001111");
const FENCE_TSO: Pattern = pattern("1000 0011 0011 ..... 000 ..... 0001111");
const CBO_ZERO: Pattern = pattern("000000000100 sssss 010 00000 0001111");
/// The block that `cbo.zero` clears, on every cpu that QEMU names.
const ZERO_BLOCK: u32 = 64;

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

/// An integer register. x0 carries no dependency.
fn x(number: u8) -> Set {
    Set::of(number).when(number != 0)
}

fn effect(word: Word) -> Effect {
    if let Some(Transfer { stores, register, base, offset, size }) = transfer(word) {
        let data = register.map_or(Set::OTHERS, x);
        return Effect::Access(Access {
            operation: if stores { Operation::Store } else { Operation::Load },
            operand: Some(Operand::at(base, offset, size)),
            address_from: x(base),
            data_from: data.when(stores),
            to: data.when(!stores),
            ..Access::default()
        });
    }
    if is_compressed(word) {
        return compressed_flow(word);
    }
    let (rd, rs1, rs2) = (x(word.register(7)), x(word.register(15)), x(word.register(20)));
    match word.bits(6, 0) {
        OP_IMM | OP_IMM_32 => Effect::flow(rd, rs1),
        OP | OP_32 => Effect::flow(rd, rs1 | rs2),
        LUI | AUIPC | JAL | JALR => Effect::flow(rd, Set::NONE),
        // A branch orders only later stores.
        BRANCH | MADD | MSUB | NMSUB | NMADD | OP_VE => Effect::None,
        SYSTEM if word.is(ECALL) => Effect::None,
        SYSTEM => Effect::flow(rd | Set::OTHERS, rs1),
        OP_FP => match word.bits(31, 27) {
            // Comparisons, conversions to an integer, fmv.x and fclass
            0b10100 | 0b11000 | 0b11100 => Effect::flow(rd, Set::OTHERS),
            // Conversions and moves from an integer
            0b11010 | 0b11110 => Effect::flow(Set::OTHERS, rs1),
            _ => Effect::None,
        },
        OP_V => match word.bits(14, 12) {
            // vsetvl and its immediate forms
            0b111 => Effect::flow(rd | Set::OTHERS, rs1 | rs2),
            // OPIVX and OPMVX
            0b100 | 0b110 => Effect::flow(Set::OTHERS, rs1),
            // vmv.x.s, vcpop.m and vfirst.m
            0b010 if word.bits(31, 26) == 0b010000 => Effect::flow(rd, Set::OTHERS),
            _ => Effect::None,
        },
        LOAD_FP | STORE_FP => {
            let address_from = rs1 | rs2 | Set::OTHERS;
            Effect::Access(Access { address_from, data_from: Set::OTHERS, to: Set::OTHERS, ..Access::default() })
        }
        AMO => Effect::Access(atomic(word)),
        MISC_MEM if word.is(FENCE) => Effect::Fence(fence(word)),
        MISC_MEM if word.is(CBO_ZERO) => Effect::ClearBlock(Operand::at(word.register(15), 0, ZERO_BLOCK)),
        MISC_MEM => Effect::Fence(Fence::FULL),
        _ => Effect::Unknown,
    }
}

fn fence(word: Word) -> Fence {
    // Device input and output are taken for reads and writes.
    let set = |low: u32| (word.bit(low + 3) || word.bit(low + 1), word.bit(low + 2) || word.bit(low));
    let ((earlier_loads, earlier_stores), (later_loads, later_stores)) = (set(24), set(20));
    Fence {
        load_load: earlier_loads && later_loads,
        store_store: earlier_stores && later_stores,
        store_load: earlier_stores && later_loads && !word.is(FENCE_TSO),
    }
}

fn atomic(word: Word) -> Access {
    const LR: u32 = 0b00010;
    const SC: u32 = 0b00011;
    let (rd, rs1, size) = (word.register(7), word.register(15), 1 << word.bits(14, 12).min(4));
    Access {
        operation: match word.bits(31, 27) {
            LR => Operation::LoadReserved,
            SC => Operation::StoreConditional,
            _ => Operation::Update,
        },
        acquire: Acquire::strong_if(word.bit(26)),
        release: word.bit(25),
        operand: Some(Operand::at(rs1, 0, size)),
        address_from: x(rs1),
        // amocas.q writes a pair.
        to: x(rd) | x(rd | 1).when(size == 16),
        ..Access::default()
    }
}

fn compressed_flow(word: Word) -> Effect {
    let (rd, rs2) = (x(word.register(7)), x(word.register(2)));
    let (high, low) = (x(popular(word, 7)), x(popular(word, 2)));
    match (word.bits(1, 0), word.bits(15, 13)) {
        // c.addi4spn
        (0b00, 0b000) => Effect::flow(low, x(SP)),
        // c.li
        (0b01, 0b010) => Effect::flow(rd, Set::NONE),
        // c.lui. With sp it is c.addi16sp, and with no immediate c.mop.
        (0b01, 0b011) if rd != x(SP) && (word.bit(12) || word.bits(6, 2) != 0) => Effect::flow(rd, Set::NONE),
        // c.sub, c.xor, c.or, c.and, c.subw, c.addw and c.mul
        (0b01, 0b100) if word.bits(11, 10) == 0b11 => Effect::flow(high, high | low),
        // c.mv and c.add. With no rs2 they are jumps.
        (0b10, 0b100) if rs2 != Set::NONE => Effect::flow(rd, rs2 | rd.when(word.bit(12))),
        // The rest are jumps, or compute a register from itself.
        _ => Effect::None,
    }
}

#[cfg(test)]
mod tests;
