//! AArch64, by the Arm Architecture Reference Manual for A-profile (DDI 0487).
//!
//! - "Concurrent modification and execution of instructions": `dc cvau`, `dsb`, `ic ivau`, `dsb`, and then a context
//!   synchronization event, such as `isb` or a return from the kernel, on each core that runs the code.
//! - "CTR_EL0": the line sizes, and whether `dc cvau` may be left out. qemu-user never says that `ic ivau` may be.
//! - "Definition of the Arm memory model": barriers, acquire and release, and dependencies through registers.
//! - "Requirements for single-copy atomicity": with FEAT_LSE2 an aligned pair of 64-bit registers is one access.
//! - "A64 instruction set encoding": the diagrams.

use super::effect::{Access, Acquire, Effect, Extend, Fence, Index, Operand, Operation, Set};
use super::word::{pattern, Pattern};
use super::{membarrier_synchronizes, CodeRules, Isa, OrderRules, ReadNamedRegister, ReadRegister, Word};
use crate::linux::{generic_name, Abi};
use crate::stale::cache::{Lines, Maintenance, Missing, Protocol};

pub(super) static ISA: Isa = Isa {
    abi: Abi { name: generic_name, pointer_bits: 64 },
    link_register: "x30",
    code: CodeRules {
        protocol,
        may_maintain: |word| maintenance(word, &|_| 0).is_some(),
        maintenance,
        call: membarrier_synchronizes,
        vdso_flush: None,
        missing: |missing| match missing {
            Missing::Clean => "`dc cvau` for its address",
            Missing::CleanBarrier => "`dsb` after the `dc cvau`",
            Missing::InvalidateBarrier => "`dsb` after the `ic ivau`",
            Missing::Synchronize => "`isb` on the thread that runs it",
            _ => "`ic ivau` for its address, after `dc cvau` and `dsb`",
        },
        help: "call `__builtin___clear_cache(start, end)` on the whole range, after the last store and before the \
               code runs. Another thread also needs an `isb`, or a `membarrier` with `SYNC_CORE`",
    },
    alignment: None,
    order: Some(OrderRules { effect, stack_pointer: SP }),
};

/// Linux lets a program keep a tag in the top byte of an address.
const ADDRESS: u64 = u64::MAX >> 8;

/// `dc cvac`, `cvau`, `cvap`, `cvadp` and `civac`, which all clean at least to the point of unification.
const DC_CLEAN: Pattern = pattern("1101010100 0 01 011 0111 1... 001 ttttt");
const IC_IVAU: Pattern = pattern("1101010100 0 01 011 0111 0101 001 ttttt");
const DSB: Pattern = pattern("1101010100 0 00 011 0011 oooo 100 11111");
const DSB_NXS: Pattern = pattern("1101010100 0 00 011 0011 ..10 001 11111");
const ISB: Pattern = pattern("1101010100 0 00 011 0011 .... 110 11111");

fn protocol(register: ReadNamedRegister) -> Protocol {
    let Some(ctr) = register("CTR_EL0").map(|value| Word(value as u32)) else {
        return Protocol::ByLine(Lines { data: Some(64), instruction: 64 });
    };
    let (idc, d_min_line, i_min_line) = (ctr.bit(28), ctr.bits(19, 16), ctr.bits(3, 0));
    Protocol::ByLine(Lines { data: (!idc).then_some(4 << d_min_line), instruction: 4 << i_min_line })
}

fn maintenance(word: Word, register: ReadRegister) -> Option<Maintenance> {
    let address = || register(word.register(0)) & ADDRESS;
    // Only a `dsb` of both reads and writes waits for cache maintenance.
    let reads_and_writes = word.bits(9, 8) == 0b11;
    if word.is(DC_CLEAN) {
        Some(Maintenance::Clean(address()))
    } else if word.is(IC_IVAU) {
        Some(Maintenance::Invalidate(address()))
    } else if word.is(DSB) && reads_and_writes || word.is(DSB_NXS) {
        Some(Maintenance::Complete)
    } else {
        word.is(ISB).then_some(Maintenance::Synchronize)
    }
}

const SP: u8 = 31;

/// A register where number 31 is the zero register, which carries no dependency.
fn x(number: u8) -> Set {
    Set::of(number).when(number != SP)
}

/// A register where number 31 is the stack pointer.
fn x_or_sp(number: u8) -> Set {
    Set::of(number)
}

fn effect(word: Word) -> Effect {
    let (rd, rn, rm) = (word.register(0), word.register(5), word.register(16));
    match word.bits(28, 25) {
        0b1000 | 0b1001 => immediate_flow(word),
        0b0101 | 0b1101 => register_flow(word),
        0b0111 | 0b1111 => floating_flow(word),
        0b1010 | 0b1011 => system(word),
        0b0100 | 0b0110 | 0b1100 | 0b1110 => access(word).map_or(Effect::Unknown, Effect::Access),
        // SVE. Its accesses have the top bit set.
        0b0010 if word.bit(31) => Effect::Access(Access {
            address_from: x_or_sp(rn) | x(rm) | Set::OTHERS,
            data_from: Set::OTHERS,
            to: Set::OTHERS,
            ..Access::default()
        }),
        0b0010 => Effect::flow(x(rd) | Set::FLAGS | Set::OTHERS, x(rd) | x_or_sp(rn) | x_or_sp(rm) | Set::FLAGS),
        _ => Effect::Unknown,
    }
}

/// The destination of an instruction that can write the stack pointer, but not when it sets the flags.
fn sp_or_flags(rd: u8, sets_flags: bool) -> Set {
    if sets_flags {
        x(rd) | Set::FLAGS
    } else {
        x_or_sp(rd)
    }
}

/// "Data Processing -- Immediate".
fn immediate_flow(word: Word) -> Effect {
    let (rd, rn, opc) = (word.register(0), word.register(5), word.bits(30, 29));
    match word.bits(25, 23) {
        // adr, adrp
        0b000 | 0b001 => Effect::flow(x(rd), Set::NONE),
        // add, sub, and their forms with tags
        0b010 | 0b011 => Effect::flow(sp_or_flags(rd, word.bit(29)), x_or_sp(rn)),
        // and, orr, eor, ands
        0b100 => Effect::flow(sp_or_flags(rd, opc == 0b11), x(rn)),
        // movn, movz, movk
        0b101 => Effect::flow(x(rd), x(rd).when(opc == 0b11)),
        // sbfm, bfm, ubfm
        0b110 => Effect::flow(x(rd), x(rn) | x(rd).when(opc == 0b01)),
        // extr
        _ => Effect::flow(x(rd), x(rn) | x(word.register(16))),
    }
}

/// "Data Processing -- Register".
fn register_flow(word: Word) -> Effect {
    const LOGICAL: Pattern = pattern(". oo 01010 .. . mmmmm ...... nnnnn ddddd");
    const ADD_SHIFTED: Pattern = pattern(". . s 01011 .. 0 mmmmm ...... nnnnn ddddd");
    const ADD_EXTENDED: Pattern = pattern(". . s 01011 .. 1 mmmmm ...... nnnnn ddddd");
    const CONDITIONAL_COMPARE: Pattern = pattern(". . . 11010010 mmmmm ...... nnnnn .....");
    const CONDITIONAL_SELECT: Pattern = pattern(". . . 11010100 mmmmm ...... nnnnn ddddd");
    const TWO_SOURCES: Pattern = pattern(". 0 0 11010110 mmmmm ...... nnnnn ddddd");
    const THREE_SOURCES: Pattern = pattern(". .. 11011 ... mmmmm . aaaaa nnnnn ddddd");
    let (rd, rn, rm) = (word.register(0), word.register(5), word.register(16));
    let (sources, sets_flags) = (x(rn) | x(rm), word.bit(29));
    if word.is(LOGICAL) {
        Effect::flow(x(rd) | Set::FLAGS.when(word.bits(30, 29) == 0b11), sources)
    } else if word.is(ADD_SHIFTED) {
        Effect::flow(x(rd) | Set::FLAGS.when(sets_flags), sources)
    } else if word.is(ADD_EXTENDED) {
        Effect::flow(sp_or_flags(rd, sets_flags), x_or_sp(rn) | x(rm))
    } else if word.is(CONDITIONAL_COMPARE) {
        Effect::flow(Set::FLAGS, sources | Set::FLAGS)
    } else if word.is(CONDITIONAL_SELECT) {
        Effect::flow(x(rd), sources | Set::FLAGS)
    } else if word.is(TWO_SOURCES) {
        Effect::flow(x(rd), sources)
    } else if word.is(THREE_SOURCES) {
        Effect::flow(x(rd), sources | x(word.register(10)))
    } else {
        // With carry, on the flags alone, or with one source. Some of these keep a part of their destination.
        Effect::flow(x(rd) | Set::FLAGS.when(sets_flags), sources | x(rd) | Set::FLAGS)
    }
}

/// "Data Processing -- Scalar Floating-Point and Advanced SIMD". Most of it stays within [`Set::OTHERS`].
fn floating_flow(word: Word) -> Effect {
    const INTEGER_CONVERSION: Pattern = pattern(". 0 . 11110 .. 1 ..... 000000 nnnnn ddddd");
    const FIXED_CONVERSION: Pattern = pattern(". 0 . 11110 .. 0 ..... ...... nnnnn ddddd");
    const COPY: Pattern = pattern("0 . . 01110000 ..... 0 .... 1 nnnnn ddddd");
    const COMPARE: Pattern = pattern(". 0 . 11110 .. 1 ..... .. 1000 ..... .....");
    const CONDITIONAL: Pattern = pattern(". 0 . 11110 .. 1 ..... .... .1 ..... .....");
    let (rd, rn) = (x(word.register(0)), x(word.register(5)));
    if word.is(INTEGER_CONVERSION) || word.is(FIXED_CONVERSION) || word.is(COPY) {
        Effect::flow(rd | Set::FLAGS | Set::OTHERS, rd | rn | Set::FLAGS)
    } else if word.is(COMPARE) || word.is(CONDITIONAL) {
        Effect::flow(Set::FLAGS | Set::OTHERS, Set::FLAGS)
    } else {
        Effect::None
    }
}

/// "Branches, Exception Generating and System instructions". A branch orders only later stores.
fn system(word: Word) -> Effect {
    const DMB: Pattern = pattern("1101010100 0 00 011 0011 oooo 101 11111");
    const AUTHENTICATE_X17: Pattern = pattern("1101010100 0 00 011 0010 0001 ... 11111");
    const MSR: Pattern = pattern("1101010100 0 1. ... .... .... ... ttttt");
    const MRS: Pattern = pattern("1101010100 1 1. ... .... .... ... ttttt");
    /// `dc zva`, `gva` and `gzva`.
    const DC_ZERO: Pattern = pattern("1101010100 0 01 011 0111 0100 ... ttttt");
    /// The largest block that they clear on a cpu of QEMU's.
    const ZERO_BLOCK: u32 = 512;
    let (rt, types) = (word.register(0), word.bits(9, 8));
    if word.is(DMB) || word.is(DSB) || word.is(DSB_NXS) {
        Effect::Fence(match types {
            0b01 if !word.is(DSB_NXS) => Fence::LOADS,
            // No instruction runs until a `dsb` is complete, so `dsb st` holds loads back too.
            0b10 if word.is(DMB) => Fence::STORES,
            _ => Fence::FULL,
        })
    } else if word.is(ISB) {
        // It orders the loads on which a branch or an address before it depends. All are taken to be such.
        Effect::Fence(Fence::LOADS)
    } else if word.is(AUTHENTICATE_X17) {
        Effect::flow(x(17), x(17) | x(16))
    } else if word.is(MRS) {
        Effect::flow(x(rt), Set::FLAGS | Set::OTHERS)
    } else if word.is(MSR) {
        Effect::flow(Set::FLAGS | Set::OTHERS, x(rt) | Set::FLAGS)
    } else if word.is(DC_ZERO) {
        Effect::ClearBlock(Operand::at(rt, 0, ZERO_BLOCK))
    } else {
        Effect::None
    }
}

/// "Loads and Stores". Gives nothing for the instructions that copy and set memory or its tags.
fn access(word: Word) -> Option<Access> {
    const EXCLUSIVE_OR_ORDERED: Pattern = pattern("ss 001000 . l . sssss . uuuuu nnnnn ttttt");
    const ORDERED_UNSCALED: Pattern = pattern("ss 011001 oo 0 iiiiiiiii 00 nnnnn ttttt");
    const LDAPR: Pattern = pattern("ss 111 0 00 1 0 1 11111 1100 00 nnnnn ttttt");
    const ATOMIC: Pattern = pattern("ss 111 0 00 a r 1 sssss .... 00 nnnnn ttttt");
    const AUTHENTICATED: Pattern = pattern("11 111 0 00 . . 1 iiiiiiiii . 1 nnnnn ttttt");
    const SINGLE: Pattern = pattern("ss 111 v 0. oo ............ nnnnn ttttt");
    const STGP: Pattern = pattern("01 101 0 0.. 0 iiiiiii uuuuu nnnnn ttttt");
    const PAIR: Pattern = pattern("oo 101 v 0mm l iiiiiii uuuuu nnnnn ttttt");
    const LITERAL: Pattern = pattern("oo 011 v 00 iiiiiiiiiiiiiiiiiii ttttt");
    const STRUCTURES: Pattern = pattern("0 . 00110 . p l . mmmmm ...... nnnnn ttttt");
    let (rt, rn, size) = (word.register(0), word.register(5), 1 << word.bits(31, 30));
    let data = if word.bit(26) { Set::OTHERS } else { x(rt) };
    Some(if word.is(EXCLUSIVE_OR_ORDERED) {
        exclusive_or_ordered(word)
    } else if word.is(ORDERED_UNSCALED) {
        let loads = word.bits(23, 22) != 0b00;
        let acquire = if loads { Acquire::Weak } else { Acquire::No };
        Access { acquire, release: !loads, ..plain(loads, Operand::at(rn, word.signed(20, 12), size), data) }
    } else if word.is(LDAPR) {
        Access { acquire: Acquire::Weak, ..plain(true, Operand::at(rn, 0, size), data) }
    } else if word.is(ATOMIC) {
        update(Operand::at(rn, 0, size), word.bit(23), word.bit(22), data)
    } else if word.is(AUTHENTICATED) {
        Access { address_from: x_or_sp(rn), to: data, ..Access::default() }
    } else if word.is(SINGLE) {
        single(word, data)
    } else if word.is(PAIR) && !word.is(STGP) {
        pair(word)
    } else if word.is(LITERAL) {
        Access { to: data, ..Access::default() }
    } else if word.is(STRUCTURES) {
        // The post-indexed forms can add a register to the base.
        let step = x(word.register(16)).when(word.bit(23));
        let to = data | x_or_sp(rn).when(step != Set::NONE);
        Access { address_from: x_or_sp(rn) | step, data_from: data, to, ..Access::default() }
    } else {
        return None;
    })
}

fn plain(loads: bool, operand: Operand, data: Set) -> Access {
    Access {
        operation: if loads { Operation::Load } else { Operation::Store },
        operand: Some(operand),
        address_from: x_or_sp(operand.base) | operand.index.map_or(Set::NONE, |index| x(index.register)),
        data_from: data.when(!loads),
        to: data.when(loads),
        ..Access::default()
    }
}

fn update(operand: Operand, acquire: bool, release: bool, to: Set) -> Access {
    Access { operation: Operation::Update, acquire: Acquire::strong_if(acquire), release, ..plain(true, operand, to) }
}

fn exclusive_or_ordered(word: Word) -> Access {
    let (rt, rn, rs, size) = (word.register(0), word.register(5), word.register(16), 1 << word.bits(31, 30));
    let (o2, l, o1, o0) = (word.bit(23), word.bit(22), word.bit(21), word.bit(15));
    let (one, two) = (Operand::at(rn, 0, size), Operand::at(rn, 0, if word.bit(30) { 16 } else { 8 }));
    match (o2, o1) {
        // cas
        (true, true) => update(one, l, o0, x(rs)),
        // casp
        (false, true) if !word.bit(31) => update(two, l, o0, x(rs) | x(rs | 1)),
        // ldar and stlr
        (true, false) => Access { acquire: Acquire::strong_if(l), release: !l, ..plain(l, one, x(rt)) },
        // ldxr and ldxp
        (false, is_pair) if l => {
            let to = x(rt) | x(word.register(10)).when(is_pair);
            Access { operation: Operation::LoadReserved, ..update(if is_pair { two } else { one }, o0, false, to) }
        }
        // stxr and stxp
        (false, is_pair) => Access {
            operation: Operation::StoreConditional,
            ..update(if is_pair { two } else { one }, false, o0, x(rs))
        },
    }
}

/// "Load/store register", with every kind of offset.
fn single(word: Word, data: Set) -> Access {
    let (rn, vector, opc) = (word.register(5), word.bit(26), word.bits(23, 22));
    let scale = if vector && word.bit(23) { 4 } else { word.bits(31, 30) };
    if !vector && scale == 3 && opc == 0b10 {
        // prfm
        return Access::default();
    }
    let mut operand = Operand::at(rn, 0, 1 << scale);
    if word.bit(24) {
        operand.offset = (word.bits(21, 10) << scale) as i32;
    } else if word.bit(21) {
        let extend = match word.bits(15, 13) {
            0b010 => Extend::UnsignedWord,
            0b110 => Extend::SignedWord,
            _ => Extend::Whole,
        };
        let (register, shift) = (word.register(16), if word.bit(12) { scale as u8 } else { 0 });
        operand.index = (x(register) != Set::NONE).then_some(Index { register, extend, shift });
    } else if word.bits(11, 10) != POST_INDEXED {
        operand.offset = word.signed(20, 12);
    }
    plain(if vector { word.bit(22) } else { opc != 0b00 }, operand, data)
}

/// The addressing mode in which the offset is added after the access.
const POST_INDEXED: u32 = 0b01;

/// "Load/store register pair".
fn pair(word: Word) -> Access {
    let (vector, opc) = (word.bit(26), word.bits(31, 30).min(0b10));
    let each = 4 << if vector { opc } else { opc >> 1 };
    let offset = if word.bits(24, 23) == POST_INDEXED { 0 } else { word.signed(21, 15) * each as i32 };
    let data = if vector { Set::OTHERS } else { x(word.register(0)) | x(word.register(10)) };
    Access { atomic_pair: !vector, ..plain(word.bit(22), Operand::at(word.register(5), offset, 2 * each), data) }
}

#[cfg(test)]
mod tests;
