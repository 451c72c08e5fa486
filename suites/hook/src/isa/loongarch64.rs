//! LoongArch (Reference Manual, volume 1, appendix B, "Table of Instruction Encoding").
//!
//! - The patch is one `b`, which reaches 128 MiB and is written in one store.
//! - `$t8` is free at an entry: the psABI's own tail calls go through it.
//! - An offset wider than 16 bits is split, with its high part in the low bits of the instruction.

use super::{Code, Flow, Insn, Isa, Shape, bits, field, signed, word};

pub(crate) struct Loongarch64;

const ZERO: u32 = 0;
const RA: u32 = 1;
const T1: u32 = 13;
const T3: u32 = 15;
const T8: u32 = 20;

// Seven-bit opcodes.
const PCADDI: u32 = 0x0c;
const PCALAU12I: u32 = 0x0d;
const PCADDU12I: u32 = 0x0e;
const PCADDU18I: u32 = 0x0f;

// Six-bit opcodes.
const BEQZ: u32 = 0x10;
const BCNEZ: u32 = 0x12;
const JIRL: u32 = 0x13;
const B: u32 = 0x14;
const BL: u32 = 0x15;
const BEQ: u32 = 0x16;
const BGEU: u32 = 0x1b;

/// `insn` with a new offset of `width` bits.
fn with_offset(insn: u32, offset: i64, width: u32) -> Option<u32> {
    let offset = field(offset, 4, width)?;
    let mask = 0xffff << 10 | ((1 << (width - 16)) - 1);
    Some(insn & !mask | (offset & 0xffff) << 10 | offset >> 16)
}

fn b(offset: i64) -> Option<u32> {
    with_offset(B << 26, offset, 26)
}

fn pcaddi(rd: u32, offset: i64) -> Option<u32> {
    Some(PCADDI << 25 | field(offset, 4, 20)? << 5 | rd)
}

fn ld_d(rd: u32, rj: u32) -> u32 {
    0x28c0_0000 | rj << 5 | rd
}

fn jirl(rd: u32, rj: u32) -> u32 {
    JIRL << 26 | rj << 5 | rd
}

fn load(out: &mut Code, register: u32, value: u64) -> Option<()> {
    let literal = out.literal(value.to_le_bytes())?;
    out.words(&[pcaddi(register, out.distance(literal))?, ld_d(register, register)]);
    Some(())
}

enum Form {
    Direct { target: u64, link: bool },
    Conditional { target: u64, width: u32 },
    Indirect { link: bool },
    Address(u64),
    Plain,
}

fn form(insn: u32, pc: u64) -> Form {
    let target = |width| {
        let offset = bits(insn, 0, width - 16) << 16 | bits(insn, 10, 16);
        pc.wrapping_add_signed(4 * signed(offset, width))
    };
    let plus = |base: u64, shift: u32| Form::Address(base.wrapping_add_signed(signed(bits(insn, 5, 20), 20) << shift));
    match (insn >> 26, insn >> 25) {
        (opcode @ (B | BL), _) => Form::Direct { target: target(26), link: opcode == BL },
        (BEQZ..=BCNEZ, _) => Form::Conditional { target: target(21), width: 21 },
        (BEQ..=BGEU, _) => Form::Conditional { target: target(16), width: 16 },
        (JIRL, _) => Form::Indirect { link: bits(insn, 0, 5) != ZERO },
        (_, PCADDI) => plus(pc, 2),
        (_, PCALAU12I) => plus(pc & !0xfff, 12),
        (_, PCADDU12I) => plus(pc, 12),
        (_, PCADDU18I) => plus(pc, 18),
        _ => Form::Plain,
    }
}

impl Isa for Loongarch64 {
    fn shape(&self) -> &'static Shape {
        &Shape { align: 4, patch_len: 4, reach: 1 << 27, atomic_unit: 4, spin: &[] }
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        let (flow, target) = match form(word(code, 0)?, pc) {
            Form::Direct { target, link } => (if link { Flow::Call } else { Flow::Jump }, Some(target)),
            Form::Conditional { target, .. } => (Flow::Branch, Some(target)),
            Form::Indirect { link } => (if link { Flow::Call } else { Flow::Jump }, None),
            Form::Address(_) | Form::Plain => (Flow::Next, None),
        };
        Some(Insn::new(4, flow, target))
    }

    /// `pcaddu12i $t3, slot; ld.d $t3, $t3, slot; jirl $t1, $t3, 0; nop`
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        let address = matches!(form(word(code, 0)?, 0), Form::Address(_));
        (address && word(code, 1)? & 0xffc0_03ff == ld_d(T3, T3) && word(code, 2)? == jirl(T1, T3)).then_some(16)
    }

    fn jump(&self, out: &mut Code, to: u64, _: &[u8]) -> Option<()> {
        out.words(&[b(out.distance(to))?]);
        Some(())
    }

    fn island(&self, out: &mut Code, _: &[u8], replacement: u64) -> Option<()> {
        load(out, T8, replacement)?;
        out.words(&[jirl(ZERO, T8)]);
        Some(())
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, _: &[u8]) -> Option<()> {
        let insn = word(bytes, 0)?;
        match form(insn, pc) {
            Form::Direct { target, link } => {
                if link {
                    load(out, RA, pc + 4)?;
                }
                self.jump(out, target, &[])?;
            }
            Form::Conditional { target, width } => {
                out.words(&[with_offset(insn, 8, width)?, b(8)?]);
                self.jump(out, target, &[])?;
            }
            Form::Address(_) if bits(insn, 0, 5) == ZERO => out.words(&[insn]),
            Form::Address(address) => load(out, bits(insn, 0, 5), address)?,
            Form::Indirect { link: true } => return None,
            Form::Indirect { link: false } | Form::Plain => out.words(&[insn]),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::properties::{PC, moved_words};
    use super::*;

    #[test]
    fn a_backward_branch_splits_its_offset() {
        assert_eq!(b(-4), Some(0x53ff_ffff));
        assert_eq!(b(1 << 18), Some(0x5000_0001));
        assert_eq!(b(1 << 27), None);
    }

    #[test]
    fn pcalau12i_becomes_a_load_of_its_page() {
        // pcalau12i $t0, -1 becomes pcaddi $t0, -8; ld.d $t0, $t0, 0
        let (pool, code) = moved_words(&Loongarch64, &[0x1bff_ffec]).unwrap();
        assert_eq!((pool[0], code), ((PC & !0xfff) - 4096, vec![0x19ff_ff0c, 0x28c0_018c]));
    }
}
