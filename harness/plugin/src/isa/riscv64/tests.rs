//! The words are the GNU assembler's.

use super::*;

const A0: u8 = 10;
const A1: u8 = 11;
const A3: u8 = 13;

#[test]
fn loads_and_stores_give_their_address_and_register() {
    for (text, word, stores, register, base, offset, size) in [
        ("lb a0, -1(a1)", 0xfff5_8503, false, Some(A0), A1, -1, 1),
        ("lwu a0, 2047(a1)", 0x7ff5_e503, false, Some(A0), A1, 2047, 4),
        ("sh a2, -2048(s1)", 0x80c4_9023, true, Some(A2), 9, -2048, 2),
        ("sd zero, 24(a0)", 0x0005_3c23, true, Some(0), A0, 24, 8),
        ("flw fa0, 4(a0)", 0x0045_2507, false, None, A0, 4, 4),
        ("fsd fa1, -8(a0)", 0xfeb5_3c27, true, None, A0, -8, 8),
        ("c.lw a0, 68(a1)", 0x41e8, false, Some(A0), A1, 68, 4),
        ("c.sw a2, 124(a3)", 0xdef0, true, Some(A2), A3, 124, 4),
        ("c.ld a4, 200(a5)", 0x67f8, false, Some(14), 15, 200, 8),
        ("c.fsd fa0, 248(s0)", 0xbc68, true, None, 8, 248, 8),
        ("c.lwsp ra, 196(sp)", 0x409e, false, Some(1), SP, 196, 4),
        ("c.ldsp s2, 328(sp)", 0x6936, false, Some(18), SP, 328, 8),
        ("c.swsp t0, 132(sp)", 0xc316, true, Some(5), SP, 132, 4),
        ("c.sdsp s3, 456(sp)", 0xe7ce, true, Some(19), SP, 456, 8),
        ("c.fldsp fs0, 72(sp)", 0x2426, false, None, SP, 72, 8),
        ("c.lbu a0, 1(a1)", 0x81c8, false, Some(A0), A1, 1, 1),
        ("c.sb a0, 2(a1)", 0x89a8, true, Some(A0), A1, 2, 1),
        ("c.lhu a0, 2(a1)", 0x85a8, false, Some(A0), A1, 2, 2),
        ("c.sh a0, 2(a1)", 0x8da8, true, Some(A0), A1, 2, 2),
    ] {
        assert_eq!(transfer(Word(word)), Some(Transfer { stores, register, base, offset, size }), "{text}");
    }
}

#[test]
fn dependencies_follow_the_registers() {
    let flow = Effect::flow;
    for (text, word, expected) in [
        ("c.mv a0, a1", 0x852e, flow(x(A0), x(A1))),
        ("c.add a0, a1", 0x952e, flow(x(A0), x(A0) | x(A1))),
        ("c.and a2, a3", 0x8e75, flow(x(A2), x(A2) | x(A3))),
        ("c.li a0, 1", 0x4505, flow(x(A0), Set::NONE)),
        ("c.lui a0, 1", 0x6505, flow(x(A0), Set::NONE)),
        ("c.addi16sp sp, 16", 0x6141, Effect::None),
        ("c.addi4spn a0, sp, 8", 0x0028, flow(x(A0), x(SP))),
        ("c.slli a0, 3", 0x050e, Effect::None),
        ("c.jalr a0", 0x9502, Effect::None),
        ("xor a0, a1, a2", 0x00c5_c533, flow(x(A0), x(A1) | x(A2))),
        ("addiw a0, a1, 1", 0x0015_851b, flow(x(A0), x(A1))),
        ("lui a0, 1", 0x0000_1537, flow(x(A0), Set::NONE)),
        ("czero.eqz a0, a1, a2", 0x0ec5_d533, flow(x(A0), x(A1) | x(A2))),
        ("fmv.x.d a0, fa0", 0xe205_0553, flow(x(A0), Set::OTHERS)),
        ("fmv.d.x fa0, a1", 0xf205_8553, flow(Set::OTHERS, x(A1))),
        ("vmv.x.s a0, v8", 0x4280_2557, flow(x(A0), Set::OTHERS)),
        ("vmv.v.x v8, a1", 0x5e05_c457, flow(Set::OTHERS, x(A1))),
        ("beq a0, a1, .", 0x00b5_0063, Effect::None),
        ("cbo.zero (a0)", 0x0045_200f, Effect::ClearBlock(Operand::at(A0, 0, 64))),
    ] {
        assert_eq!(effect(Word(word)), expected, "{text}");
    }
}

#[test]
fn a_fence_orders_its_two_sets() {
    for (text, word, expected) in [
        ("fence r, rw", 0x0230_000f, Fence::LOADS),
        ("fence rw, w", 0x0310_000f, Fence::STORES),
        ("fence w, r", 0x0120_000f, Fence { store_load: true, ..Fence::default() }),
        ("fence iorw, iorw", 0x0ff0_000f, Fence::FULL),
        ("fence.tso", 0x8330_000f, Fence { store_load: false, ..Fence::FULL }),
        ("pause", 0x0100_000f, Fence::default()),
    ] {
        assert_eq!(effect(Word(word)), Effect::Fence(expected), "{text}");
    }
}

#[test]
fn atomics_carry_their_annotations() {
    for (text, word, expected) in [
        ("lr.w.aq a0, (a1)", 0x1405_a52f, (Operation::LoadReserved, Acquire::Strong, false, 4, x(A0))),
        ("sc.d.rl a0, a2, (a1)", 0x1ac5_b52f, (Operation::StoreConditional, Acquire::No, true, 8, x(A0))),
        ("amoadd.w.aqrl a0, a2, (a1)", 0x06c5_a52f, (Operation::Update, Acquire::Strong, true, 4, x(A0))),
        ("amoswap.d zero, a2, (a1)", 0x08c5_b02f, (Operation::Update, Acquire::No, false, 8, Set::NONE)),
    ] {
        let Effect::Access(it) = effect(Word(word)) else { panic!("{text}") };
        assert_eq!((it.operation, it.acquire, it.release, it.operand.unwrap().size, it.to), expected, "{text}");
    }
}

#[test]
fn a_vector_needs_the_alignment_of_its_elements() {
    for (text, word, expected) in [
        ("vle8.v v8, (a0)", 0x0205_0407, Some(Alignment::Bytes(1))),
        ("vle32.v v8, (a0)", 0x0205_6407, Some(Alignment::Bytes(4))),
        ("vse64.v v8, (a0)", 0x0205_7427, Some(Alignment::Bytes(8))),
        ("vluxei8.v v8, (a0), v4", 0x0645_0407, Some(Alignment::OfEachAccess)),
        ("lw a0, 2(sp)", 0x0021_2503, Some(Alignment::Bytes(4))),
        ("c.ldsp s2, 328(sp)", 0x6936, None),
        ("c.mv a0, a1", 0x852e, None),
    ] {
        assert_eq!(alignment(Word(word)), expected, "{text}");
    }
}

#[test]
fn only_the_flush_call_is_maintenance() {
    let ecall = |number, flags| maintenance(Word(0x73), &|register| if register == A7 { number } else { flags });
    assert_eq!(ecall(FLUSH_ICACHE, 0), Some(Maintenance::Flush));
    assert_eq!(ecall(FLUSH_ICACHE, FLUSH_ICACHE_LOCAL), Some(Maintenance::FlushThread));
    assert_eq!(ecall(64, 0), None);
}
