//! The words are the GNU assembler's.

use super::*;

fn decode_access(text: &str, word: u32) -> Access {
    let Effect::Access(access) = effect(Word(word)) else { panic!("{text} is no access") };
    access
}

#[test]
fn loads_and_stores_give_their_address() {
    // x1 has a tag, and w2 is -2.
    let register = |number| match number {
        1 => 0x5a00_0000_0001_0000,
        2 => 0x1_ffff_fffe,
        _ => 0x2_0000,
    };
    for (text, word, loads, address, size) in [
        ("ldr x0, [x1, #32760]", 0xf97f_fc20, true, 0x1_0000 + 32760, 8),
        ("ldrb w0, [x1, #-256]!", 0x3850_0c20, true, 0x1_0000 - 256, 1),
        ("ldr w0, [x1], #4", 0xb840_4420, true, 0x1_0000, 4),
        ("ldrsh x0, [x1, w2, sxtw #1]", 0x78a2_d820, true, 0x1_0000 - 4, 2),
        ("ldr x0, [x1, w2, uxtw]", 0xf862_4820, true, 0x1_0000 + 0xffff_fffe, 8),
        ("str x0, [sp, x2, lsl #3]", 0xf822_7be0, false, 0x2_0000 + 0xf_ffff_fff0, 8),
        ("stur q0, [x1, #-16]", 0x3c9f_0020, false, 0x1_0000 - 16, 16),
        ("ldr q0, [x1, #32]", 0x3dc0_0820, true, 0x1_0000 + 32, 16),
        ("strh wzr, [x1]", 0x7900_003f, false, 0x1_0000, 2),
        ("ldp x0, x2, [x1, #-16]!", 0xa9ff_0820, true, 0x1_0000 - 16, 16),
        ("stp w0, w2, [x1], #8", 0x2881_0820, false, 0x1_0000, 8),
        ("ldpsw x0, x2, [x1, #8]", 0x6941_0820, true, 0x1_0000 + 8, 8),
        ("stp q0, q1, [x1, #64]", 0xad02_0420, false, 0x1_0000 + 64, 32),
        ("ldapur w0, [x1, #-4]", 0x995f_c020, true, 0x1_0000 - 4, 4),
    ] {
        let access = decode_access(text, word);
        let operand = access.operand.unwrap();
        let found = (access.operation == Operation::Load, operand.address(register), operand.size);
        assert_eq!(found, (loads, address, size), "{text}");
    }
    assert_eq!(decode_access("prfm pldl1keep, [x1]", 0xf980_0020).operand, None);
    assert_eq!(decode_access("ldr x0, [x1, w2, uxtw]", 0xf862_4820).address_from, x(1) | x(2));
    assert_eq!(decode_access("ld1 {v0.16b}, [x1], x2", 0x4cc2_7020).to, Set::OTHERS | x(1));
}

#[test]
fn ordered_accesses_carry_their_order() {
    use Acquire::{No, Strong, Weak};
    use Operation::{Load, LoadReserved, Store, StoreConditional, Update};
    for (text, word, expected) in [
        ("ldar w0, [x1]", 0x88df_fc20, (Load, Strong, false, 4, x(0))),
        ("stlrb w0, [x1]", 0x089f_fc20, (Store, No, true, 1, Set::NONE)),
        ("ldapr x0, [x1]", 0xf8bf_c020, (Load, Weak, false, 8, x(0))),
        ("ldapur w0, [x1, #-4]", 0x995f_c020, (Load, Weak, false, 4, x(0))),
        ("stlur x0, [x1, #8]", 0xd900_8020, (Store, No, true, 8, Set::NONE)),
        ("ldaxr x0, [x1]", 0xc85f_fc20, (LoadReserved, Strong, false, 8, x(0))),
        ("stlxr w3, w0, [x1]", 0x8803_fc20, (StoreConditional, No, true, 4, x(3))),
        ("ldxp x0, x2, [x1]", 0xc87f_0820, (LoadReserved, No, false, 16, x(0) | x(2))),
        ("casa w3, w0, [x1]", 0x88e3_7c20, (Update, Strong, false, 4, x(3))),
        ("caspl x2, x3, x4, x5, [x1]", 0x4822_fc24, (Update, No, true, 16, x(2) | x(3))),
        ("ldaddal x3, x0, [x1]", 0xf8e3_0020, (Update, Strong, true, 8, x(0))),
        ("swpb w3, w0, [x1]", 0x3823_8020, (Update, No, false, 1, x(0))),
    ] {
        let it = decode_access(text, word);
        assert_eq!((it.operation, it.acquire, it.release, it.operand.unwrap().size, it.to), expected, "{text}");
    }
}

#[test]
fn barriers_and_dependencies_are_decoded() {
    let (flow, flags, others) = (Effect::flow, Set::FLAGS, Set::OTHERS);
    for (text, word, expected) in [
        ("dmb ishld", 0xd503_39bf, Effect::Fence(Fence::LOADS)),
        ("dmb ishst", 0xd503_3abf, Effect::Fence(Fence::STORES)),
        ("dmb ish", 0xd503_3bbf, Effect::Fence(Fence::FULL)),
        ("dsb ishst", 0xd503_3a9f, Effect::Fence(Fence::FULL)),
        ("isb", 0xd503_3fdf, Effect::Fence(Fence::LOADS)),
        ("yield", 0xd503_203f, Effect::None),
        ("dc zva, x3", 0xd50b_7423, Effect::ClearBlock(Operand::at(3, 0, 512))),
        ("cpyfp [x0]!, [x1]!, x2!", 0x1901_0440, Effect::Unknown),
        ("cmp x1, #1", 0xf100_043f, flow(flags, x(1))),
        ("mov sp, x1", 0x9100_003f, flow(x_or_sp(SP), x(1))),
        ("and x0, x1, #255", 0x9240_1c20, flow(x(0), x(1))),
        ("movk x0, #1", 0xf280_0020, Effect::None),
        ("mov x0, #1", 0xd280_0020, flow(x(0), Set::NONE)),
        ("bfi x0, x1, #3, #4", 0xb37d_0c20, flow(x(0), x(0) | x(1))),
        ("eor x0, x1, x1", 0xca01_0020, flow(x(0), x(1))),
        ("cmp x1, x2", 0xeb02_003f, flow(flags, x(1) | x(2))),
        ("add x0, sp, w2, uxtw", 0x8b22_43e0, flow(x(0), x_or_sp(SP) | x(2))),
        ("ccmp x1, x2, #0, eq", 0xfa42_0020, flow(flags, x(1) | x(2) | flags)),
        ("csel x0, x1, x2, eq", 0x9a82_0020, flow(x(0), x(1) | x(2) | flags)),
        ("lsl x0, x1, x2", 0x9ac2_2020, flow(x(0), x(1) | x(2))),
        ("madd x0, x1, x2, x3", 0x9b02_0c20, flow(x(0), x(1) | x(2) | x(3))),
        ("adcs x0, x1, x2", 0xba02_0020, flow(x(0) | flags, x(0) | x(1) | x(2) | flags)),
        ("fmov x0, d1", 0x9e66_0020, flow(x(0) | flags | others, x(0) | x(1) | flags)),
        ("dup v0.2d, x1", 0x4e08_0c20, flow(x(0) | flags | others, x(0) | x(1) | flags)),
        ("fadd d0, d1, d2", 0x1e62_2820, Effect::None),
        ("cbz x0, .", 0xb400_0000, Effect::None),
    ] {
        assert_eq!(effect(Word(word)), expected, "{text}");
    }
}

#[test]
fn cache_maintenance_is_decoded() {
    for (text, word, expected) in [
        ("dc cvau, x3", 0xd50b_7b23, Some(Maintenance::Clean(3))),
        ("dc civac, x3", 0xd50b_7e23, Some(Maintenance::Clean(3))),
        ("ic ivau, x3", 0xd50b_7523, Some(Maintenance::Invalidate(3))),
        ("dsb ish", 0xd503_3b9f, Some(Maintenance::Complete)),
        ("isb", 0xd503_3fdf, Some(Maintenance::Synchronize)),
        ("dsb ishst", 0xd503_3a9f, None),
        ("dmb ish", 0xd503_3bbf, None),
        ("dc zva, x3", 0xd50b_7423, None),
    ] {
        assert_eq!(maintenance(Word(word), &u64::from), expected, "{text}");
    }
}

#[test]
fn the_cpu_gives_the_line_sizes() {
    let (a64fx, neoverse_v1) = (0x8666_8006, 0xb444_c004);
    assert_eq!(protocol(&|_| Some(a64fx)), Protocol::ByLine(Lines { data: Some(256), instruction: 256 }));
    assert_eq!(protocol(&|_| Some(neoverse_v1)), Protocol::ByLine(Lines { data: None, instruction: 64 }));
}
