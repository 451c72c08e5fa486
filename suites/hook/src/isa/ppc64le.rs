//! 64-bit POWER, little-endian (Power ISA 3.1, book I; ELF V2 ABI, "Function Calling Sequence").
//!
//! - The patch is one `b`, which reaches 32 MiB and is written in one store.
//! - A function's global entry computes the TOC pointer r2 from its own address in r12, then falls into the local
//!   entry. Callers in the same object go straight to the local entry, so that is where the patch is.
//! - Those callers expect r2 back unchanged, and the replacement sets it to its own TOC. The island restores it.
//! - r0, r11, r12, CTR and CR0 are free at an entry.
//! - A prefixed instruction is 8 bytes long and must not cross a 64-byte boundary.

use super::{Code, Flow, Insn, Isa, Shape, bits, field, signed, word};

pub(crate) struct Ppc64le;

const R0: u32 = 0;
const SP: u32 = 1;
const TOC: u32 = 2;
const R11: u32 = 11;
const R12: u32 = 12;

/// The caller's TOC save doubleword, as an offset from the stack pointer.
const TOC_SLOT: i16 = 24;

const NOP: u32 = 0x6000_0000;
const BLR: u32 = 0x4e80_0020;
const BCTR: u32 = 0x4e80_0420;
const BCTRL: u32 = 0x4e80_0421;
const BEQCTR: u32 = 0x4d82_0420;
const BNECTR: u32 = 0x4c82_0420;
/// `bcl 20, 31, .+4`: reads the program counter into LR without upsetting the return predictor.
const BCL_NEXT: u32 = 0x429f_0005;
/// The bit of a prefix that makes its displacement PC-relative.
const PREFIX_R: u32 = 1 << 20;

/// Keeps an instruction's opcode and registers, and drops its 16-bit immediate.
const NO_IMMEDIATE: u32 = 0xffff_0000;

const fn d_form(opcode: u32, rt: u32, ra: u32, immediate: i16) -> u32 {
    opcode << 26 | rt << 21 | ra << 16 | immediate as u16 as u32
}

const fn x_form(operation: u32, rt: u32, ra: u32, rb: u32) -> u32 {
    31 << 26 | rt << 21 | ra << 16 | rb << 11 | operation << 1
}

macro_rules! mnemonics {
    ($($name:ident($($operand:ident: $type:ty),*) = $encoding:expr;)*) => {
        $(const fn $name($($operand: $type),*) -> u32 { $encoding })*
    };
}

mnemonics! {
    addi(rt: u32, ra: u32, value: i16) = d_form(14, rt, ra, value);
    addis(rt: u32, ra: u32, value: i16) = d_form(15, rt, ra, value);
    xoris(ra: u32, rs: u32, value: i16) = d_form(27, rs, ra, value);
    cmplwi(ra: u32, value: i16) = d_form(10, 0, ra, value);
    lwz(rt: u32, offset: i16, ra: u32) = d_form(32, rt, ra, offset);
    stw(rs: u32, offset: i16, ra: u32) = d_form(36, rs, ra, offset);
    ld(rt: u32, offset: i16, ra: u32) = d_form(58, rt, ra, offset);
    lwa(rt: u32, offset: i16, ra: u32) = d_form(58, rt, ra, offset) | 2;
    std(rs: u32, offset: i16, ra: u32) = d_form(62, rs, ra, offset);
    add(rt: u32, ra: u32, rb: u32) = x_form(266, rt, ra, rb);
    sub(rt: u32, ra: u32, rb: u32) = x_form(40, rt, rb, ra);
    extsw(ra: u32, rs: u32) = x_form(986, rs, ra, 0);
    cmpd(ra: u32, rb: u32) = x_form(0, 1, ra, rb);
    mflr(rt: u32) = x_form(339, rt, 8, 0);
    mtlr(rs: u32) = x_form(467, rs, 8, 0);
    mtctr(rs: u32) = x_form(467, rs, 9, 0);
}

fn b(offset: i64) -> Option<u32> {
    Some(18 << 26 | field(offset, 4, 24)? << 2)
}

fn addpcis(rt: u32, value: i64) -> Option<u32> {
    let d = field(value, 1, 16)?;
    Some(19 << 26 | rt << 21 | bits(d, 1, 5) << 16 | d & 0xffc1 | 2 << 1)
}

fn is_addpcis(insn: u32) -> bool {
    insn >> 26 == 19 && bits(insn, 1, 5) == 2
}

fn is_prefix(insn: u32) -> bool {
    insn >> 26 == 1
}

/// Only the two prefix types that carry a 34-bit displacement, 8LS and MLS, have an R bit.
fn is_pc_relative(prefix: u32) -> bool {
    bits(prefix, 24, 1) == 0 && prefix & PREFIX_R != 0
}

impl Isa for Ppc64le {
    fn shape(&self) -> &'static Shape {
        &Shape { align: 4, patch_len: 4, reach: 1 << 25, atomic_unit: 4, spin: &[] }
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        let insn = word(code, 0)?;
        // With the AA bit set a branch is absolute, and can be copied as it is.
        let target = |width| (insn & 2 == 0).then(|| pc.wrapping_add_signed(4 * signed(bits(insn, 2, width), width)));
        let by_options = bits(insn, 21, 5) & 0b10100 == 0b10100;
        let (always, target) = match (insn >> 26, bits(insn, 1, 10)) {
            (1, _) => return word(code, 1).map(|_| Insn::new(8, Flow::Next, None)),
            (18, _) => (true, target(24)),
            (16, _) => (by_options, target(14)),
            // bclr, bcctr and bctar.
            (19, 16 | 528 | 560) => (by_options, None),
            _ => return Some(Insn::new(4, Flow::Next, None)),
        };
        let flow = match (insn & 1 == 1, always) {
            (true, _) => Flow::Call,
            (false, true) => Flow::Jump,
            (false, false) => Flow::Branch,
        };
        Some(Insn::new(4, flow, target))
    }

    /// An optional save of r2, a load of r12 from the PLT, then `mtctr r12; bctr`.
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        let mut at = usize::from(word(code, 0)? == std(TOC, TOC_SLOT, SP));
        at += usize::from(word(code, at)? == NOP);
        at += usize::from([addis(R12, TOC, 0), addis(R12, R12, 0)].contains(&(word(code, at)? & NO_IMMEDIATE)));
        let load = word(code, at)?;
        if is_prefix(load) && is_pc_relative(load) && word(code, at + 1)? & NO_IMMEDIATE == d_form(57, R12, 0, 0) {
            at += 1;
        } else if ![ld(R12, 0, R12), ld(R12, 0, TOC)].contains(&(load & NO_IMMEDIATE)) {
            return None;
        }
        (word(code, at + 1)? == mtctr(R12) && word(code, at + 2)? == BCTR).then_some(4 * (at + 3))
    }

    /// The three ways that the ABI gives for a global entry to set r2.
    fn kept(&self, code: &[u8]) -> usize {
        let (Some(first), Some(second)) = (word(code, 0), word(code, 1)) else { return 0 };
        let medium = [addis(TOC, R12, 0), addis(TOC, 0, 0)].contains(&(first & NO_IMMEDIATE))
            && second & NO_IMMEDIATE == addi(TOC, TOC, 0);
        let large = first & NO_IMMEDIATE == ld(TOC, 0, R12) && second == add(TOC, TOC, R12);
        if medium || large { 8 } else { 0 }
    }

    fn needs_island(&self, _: &[u8]) -> bool {
        true
    }

    fn jump(&self, out: &mut Code, to: u64, _: &[u8]) -> Option<()> {
        out.words(&[b(out.distance(to))?]);
        Some(())
    }

    /// A new frame would hide the arguments on the stack, so the island makes none. A caller that does not reload r2
    /// has no other use for its TOC slot, and the island keeps LR and r2 there as two 32-bit distances.
    fn island(&self, out: &mut Code, _: &[u8], replacement: u64) -> Option<()> {
        const RELOAD_TOC: u32 = ld(TOC, TOC_SLOT, SP);
        let literal = out.literal(replacement.to_le_bytes())?;
        out.words(&[mflr(R0), BCL_NEXT]);
        let anchor = out.here();
        let literal = i16::try_from(out.distance(literal)).ok()?;
        out.words(&[mflr(R11), mtlr(R0), ld(R12, literal, R11), mtctr(R12)]);
        // A caller more than 2 GiB away is in another object, and one that reloads r2 looks after itself.
        out.words(&[sub(R11, R0, R11), extsw(R0, R11), cmpd(R0, R11), BNECTR]);
        out.words(&[mflr(R11), lwz(R11, 0, R11), xoris(R11, R11, (RELOAD_TOC >> 16) as i16)]);
        out.words(&[cmplwi(R11, RELOAD_TOC as i16), BEQCTR]);
        out.words(&[stw(R0, TOC_SLOT, SP), mflr(R11), sub(R11, TOC, R11), stw(R11, TOC_SLOT + 4, SP)]);
        // The reload is a sign to the island of any function that the replacement tail-calls: leave the slot alone.
        out.words(&[BCTRL, RELOAD_TOC, BCL_NEXT]);
        let anchor = i16::try_from(out.distance(anchor)).ok()?;
        out.words(&[mflr(R11), addi(R11, R11, anchor), lwa(R0, TOC_SLOT, SP), add(R11, R11, R0), mtlr(R11)]);
        out.words(&[lwa(TOC, TOC_SLOT + 4, SP), add(TOC, TOC, R11), std(TOC, TOC_SLOT, SP), BLR]);
        Some(())
    }

    /// A call through a pointer leaves that pointer in r12.
    fn enter(&self, out: &mut Code, entry: u64, kept: &[u8]) -> Option<()> {
        let literal = out.literal(entry.to_le_bytes())?;
        out.words(&[ld(R12, i16::try_from(out.distance(literal)).ok()?, R12)]);
        out.bytes(kept);
        Some(())
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, _: &[u8]) -> Option<()> {
        let insn = word(bytes, 0)?;
        let decoded = self.decode(bytes, pc)?;
        match (decoded.flow, decoded.target) {
            // At an entry LR still holds the only way back, so this is no function that the ABI knows.
            (Flow::Call, _) => return None,
            (Flow::Jump, Some(target)) => self.jump(out, target, &[])?,
            (Flow::Branch, Some(target)) => {
                out.words(&[insn & NO_IMMEDIATE | 8, b(8)?]);
                self.jump(out, target, &[])?;
            }
            _ if is_prefix(insn) => {
                if out.here() % 64 == 60 {
                    out.words(&[NOP]);
                }
                let mut pair = [insn, word(bytes, 1)?];
                if is_pc_relative(insn) {
                    let old = signed(u64::from(bits(insn, 0, 18)) << 16 | u64::from(bits(pair[1], 0, 16)), 34);
                    let new = out.distance(pc.wrapping_add_signed(old));
                    pair[0] = insn & !0x3ffff | field(new >> 16, 1, 18)?;
                    pair[1] = pair[1] & NO_IMMEDIATE | new as u16 as u32;
                }
                out.words(&pair);
            }
            _ if is_addpcis(insn) => {
                // `addi` reads r0 as zero.
                let rt = Some(bits(insn, 21, 5)).filter(|&rt| rt != R0)?;
                let old = signed(insn & 0xffc1 | bits(insn, 16, 5) << 1, 16) << 16;
                let new = out.distance(pc.wrapping_add_signed(old));
                out.words(&[addpcis(rt, (new + 0x8000) >> 16)?, addi(rt, rt, new as i16)]);
            }
            _ => out.words(&[insn]),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::properties::{COPY, PC, moved_words};
    use super::*;

    #[test]
    fn mnemonics_match_the_assembler() {
        let ours = [mflr(R0), mtctr(R12), sub(R11, R0, R11), extsw(R0, R11), cmpd(R0, R11), lwa(TOC, 28, SP)];
        assert_eq!(ours, [0x7c08_02a6, 0x7d89_03a6, 0x7d6b_0050, 0x7d60_07b4, 0x7c20_5800, 0xe841_001e]);
    }

    #[test]
    fn a_prefixed_load_keeps_its_address() {
        // pld r3, -8(0), 1
        let (_, code) = moved_words(&Ppc64le, &[0x0413_ffff, 0xe460_fff8]).unwrap();
        let offset = signed(u64::from(code[0] & 0x3ffff) << 16 | u64::from(code[1] & 0xffff), 34);
        assert_eq!((code[0] >> 18, code[1] >> 16), (0x0410_0000 >> 18, 0xe460));
        assert_eq!(COPY.wrapping_add_signed(offset), PC - 8);
    }

    #[test]
    fn a_prefixed_instruction_is_kept_off_a_64_byte_boundary() {
        let mut out = Code::at(60);
        Ppc64le.relocate(&mut out, &[0, 0, 0, 6, 1, 0, 0x63, 0x38], 0, &[]).unwrap();
        assert_eq!(out.finish(), [0, 0, 0, 0x60, 0, 0, 0, 6, 1, 0, 0x63, 0x38]);
    }

    #[test]
    fn the_toc_set_up_stays_in_place() {
        for (words, kept) in [([0x3c4c_0002, 0x3842_8100], 8), ([0xe84c_fff8, 0x7c42_6214], 8), ([NOP, BLR], 0)] {
            assert_eq!(Ppc64le.kept(words.map(u32::to_le_bytes).as_flattened()), kept);
        }
    }
}
