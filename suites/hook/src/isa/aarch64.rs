//! AArch64 (Arm ARM, chapter C4, "A64 Instruction Set Encoding").
//!
//! - The patch is one `b`, which reaches 128 MiB and is written in one store.
//! - AAPCS64 lets a veneer change x16 and x17 between a call and the callee, so both are free at an entry.
//! - `bti c` accepts `br x16`. The way back is a direct branch, which needs no landing pad.
//! - `paciasp` and `pacibsp` are landing pads too, so they stay. The island takes the signature off again.

use super::{Code, Flow, Insn, Isa, Shape, bits, field, signed, word};

pub(crate) struct Aarch64;

const X16: u32 = 16;
const X17: u32 = 17;
const LR: u32 = 30;

const BTI_C: u32 = 0xd503_245f;
const PACIASP: u32 = 0xd503_233f;
const PACIBSP: u32 = 0xd503_237f;
const AUTIASP: u32 = 0xd503_23bf;
const AUTIBSP: u32 = 0xd503_23ff;

fn b(offset: i64) -> Option<u32> {
    Some(0x1400_0000 | field(offset, 4, 26)?)
}

fn br(register: u32) -> u32 {
    0xd61f_0000 | register << 5
}

fn ldr_literal(register: u32, offset: i64) -> Option<u32> {
    Some(0x5800_0000 | field(offset, 4, 19)? << 5 | register)
}

fn is_bti(insn: u32) -> bool {
    insn & 0xffff_ff3f == 0xd503_241f
}

fn load(out: &mut Code, register: u32, value: u64) -> Option<()> {
    let literal = out.literal(value.to_le_bytes())?;
    out.words(&[ldr_literal(register, out.distance(literal))?]);
    Some(())
}

enum Form {
    /// `b` and `bl`.
    Direct {
        target: u64,
        link: bool,
    },
    /// `b.cond`, `cbz`, `tbz` and `cb<cc>`, whose offset is `width` bits from bit 5.
    Conditional {
        target: u64,
        width: u32,
    },
    /// `br`, `blr`, `ret` and their authenticating kin.
    Indirect {
        link: bool,
    },
    /// `adr` and `adrp`.
    Address(u64),
    /// A load from a literal, and the same load from `[x0]` into register 0.
    Literal {
        address: u64,
        from_register: Option<u32>,
    },
    /// The FEAT_PAuth_LR instructions, which sign with their own address.
    SignsWithPc,
    Plain,
}

fn form(insn: u32, pc: u64) -> Form {
    let relative = |low, width| pc.wrapping_add_signed(4 * signed(bits(insn, low, width), width));
    let conditional = |width| Form::Conditional { target: relative(5, width), width };
    if insn & 0x7c00_0000 == 0x1400_0000 {
        Form::Direct { target: relative(0, 26), link: insn >> 31 == 1 }
    } else if insn >> 24 == 0x54 || insn & 0x7e00_0000 == 0x3400_0000 {
        conditional(19)
    } else if insn & 0x7e00_0000 == 0x3600_0000 {
        conditional(14)
    } else if insn & 0x7e00_0000 == 0x7400_0000 {
        conditional(9)
    } else if insn & 0xfe00_0000 == 0xd600_0000 {
        Form::Indirect { link: bits(insn, 21, 3) == 1 }
    } else if insn & 0x1f00_0000 == 0x1000_0000 {
        let offset = signed(bits(insn, 5, 19) << 2 | bits(insn, 29, 2), 21);
        let (base, offset) = if insn >> 31 == 1 { (pc & !0xfff, offset << 12) } else { (pc, offset) };
        Form::Address(base.wrapping_add_signed(offset))
    } else if insn & 0x3b00_0000 == 0x1800_0000 {
        // By `opc`: `ldr w`, `ldr x`, `ldrsw` and `prfm`; then `ldr s`, `ldr d` and `ldr q`.
        const GENERAL: [u32; 4] = [0xb940_0000, 0xf940_0000, 0xb980_0000, 0xf980_0000];
        const VECTOR: [u32; 3] = [0xbd40_0000, 0xfd40_0000, 0x3dc0_0000];
        let loads = if bits(insn, 26, 1) == 1 { &VECTOR[..] } else { &GENERAL[..] };
        Form::Literal { address: relative(5, 19), from_register: loads.get(insn as usize >> 30).copied() }
    } else if matches!(insn, 0xdac1_a3fe | 0xdac1_a7fe | 0xd503_24ff) {
        Form::SignsWithPc
    } else {
        Form::Plain
    }
}

impl Isa for Aarch64 {
    fn shape(&self) -> &'static Shape {
        &Shape { align: 4, patch_len: 4, reach: 1 << 27, atomic_unit: 4, spin: &[] }
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        let (flow, target) = match form(word(code, 0)?, pc) {
            Form::Direct { target, link } => (if link { Flow::Call } else { Flow::Jump }, Some(target)),
            Form::Conditional { target, .. } => (Flow::Branch, Some(target)),
            Form::Indirect { link } => (if link { Flow::Call } else { Flow::Jump }, None),
            _ => (Flow::Next, None),
        };
        Some(Insn::new(4, flow, target))
    }

    /// `adrp x16, slot; ldr x17, [x16, slot]; add x16, x16, slot; br x17`, perhaps after `bti c`.
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        let first = usize::from(is_bti(word(code, 0)?));
        let adrp = word(code, first)? & 0x9f00_001f == 0x9000_0000 | X16;
        let ldr = word(code, first + 1)? & 0xffc0_03ff == 0xf940_0000 | X16 << 5 | X17;
        let add = word(code, first + 2)? & 0xffc0_03ff == 0x9100_0000 | X16 << 5 | X16;
        (adrp && ldr && add).then_some(4 * (first + 4))
    }

    fn kept(&self, code: &[u8]) -> usize {
        match word(code, 0) {
            Some(insn) if is_bti(insn) || insn == PACIASP || insn == PACIBSP => 4,
            _ => 0,
        }
    }

    fn needs_island(&self, kept: &[u8]) -> bool {
        matches!(word(kept, 0), Some(PACIASP | PACIBSP))
    }

    fn jump(&self, out: &mut Code, to: u64, _: &[u8]) -> Option<()> {
        out.words(&[b(out.distance(to))?]);
        Some(())
    }

    fn island(&self, out: &mut Code, kept: &[u8], replacement: u64) -> Option<()> {
        match word(kept, 0) {
            Some(PACIASP) => out.words(&[AUTIASP]),
            Some(PACIBSP) => out.words(&[AUTIBSP]),
            _ => {}
        }
        load(out, X16, replacement)?;
        out.words(&[br(X16)]);
        Some(())
    }

    fn enter(&self, out: &mut Code, _: u64, kept: &[u8]) -> Option<()> {
        out.words(&[word(kept, 0).unwrap_or(BTI_C)]);
        Some(())
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, _: &[u8]) -> Option<()> {
        let insn = word(bytes, 0)?;
        let register = bits(insn, 0, 5);
        match form(insn, pc) {
            Form::Direct { target, link } => {
                if link {
                    load(out, LR, pc + 4)?;
                }
                self.jump(out, target, &[])?;
            }
            Form::Conditional { target, width } => {
                let to_third = insn & !(((1 << width) - 1) << 5) | 2 << 5;
                out.words(&[to_third, b(8)?]);
                self.jump(out, target, &[])?;
            }
            Form::Address(address) => load(out, register, address)?,
            Form::Literal { address, from_register } => {
                load(out, X17, address)?;
                out.words(&[from_register? | X17 << 5 | register]);
            }
            Form::Indirect { link: true } | Form::SignsWithPc => return None,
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
    fn adrp_becomes_a_load_of_its_page() {
        // adrp x3, .-4096
        let (pool, code) = moved_words(&Aarch64, &[0xf0ff_ffe3]).unwrap();
        assert_eq!((pool[0], code), ((PC & !0xfff) - 4096, vec![0x58ff_ff03]));
    }

    #[test]
    fn a_vector_literal_is_loaded_through_x17() {
        // ldr q1, .+16 becomes ldr x17, pool; ldr q1, [x17]
        let (pool, code) = moved_words(&Aarch64, &[0x9c00_0081]).unwrap();
        assert_eq!((pool[0], code), (PC + 16, vec![0x58ff_ff11, 0x3dc0_0221]));
    }

    #[test]
    fn the_island_undoes_a_kept_signature() {
        let mut out = Code::with_pool(0);
        Aarch64.island(&mut out, &PACIBSP.to_le_bytes(), 1).unwrap();
        assert_eq!(word(&out.finish(), 8), Some(AUTIBSP));
    }

    #[test]
    fn blr_is_refused() {
        assert_eq!(moved_words(&Aarch64, &[0xd63f_0020]), None);
    }
}
