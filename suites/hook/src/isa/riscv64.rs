//! RV64GC (RISC-V unprivileged ISA: "Control Transfer Instructions" and the "C" extension).
//!
//! - `jal` reaches only 1 MiB, which is less than the size of libc. The patch is `auipc` and `jalr`, which reach
//!   2 GiB. It is two instructions and may be only 2-byte aligned, so it is never one store.
//! - The 12-bit immediate after `auipc` is signed, so the upper part is rounded up when bit 11 is set.
//! - t1 and t3 to t6 are free at an entry. t0 is the other link register, and t2 the static chain or a Zicfilp label.
//! - `lpad` is `auipc zero`. It stays in place.

use super::{Code, Flow, Insn, Isa, Shape, bits, field, signed, word};

pub(crate) struct Riscv64;

const ZERO: u32 = 0;
const RA: u32 = 1;
const T1: u32 = 6;
const T3: u32 = 28;
const TEMPORARIES: [u32; 5] = [T1, T3, 29, 30, 31];

const AUIPC: u32 = 0x17;
const BRANCH: u32 = 0x63;
const JALR: u32 = 0x67;
const JAL: u32 = 0x6f;
const AMO: u32 = 0x2f;

fn i_type(opcode: u32, funct3: u32, rd: u32, rs1: u32, immediate: i64) -> u32 {
    (immediate as u32) << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode
}

/// The first of a pair that adds `offset` to the program counter. The second takes the same `offset`.
fn auipc(rd: u32, offset: i64) -> Option<u32> {
    Some(field(offset.checked_add(0x800)? >> 12, 1, 20)? << 12 | rd << 7 | AUIPC)
}

fn addi(rd: u32, rs1: u32, immediate: i64) -> u32 {
    i_type(0x13, 0, rd, rs1, immediate)
}

fn ld(rd: u32, rs1: u32, offset: i64) -> u32 {
    i_type(0x03, 3, rd, rs1, offset)
}

fn jalr(rd: u32, rs1: u32, offset: i64) -> u32 {
    i_type(JALR, 0, rd, rs1, offset)
}

/// Skips the two instructions after it if the condition holds.
fn branch_over_pair(funct3: u32, rs1: u32, rs2: u32) -> u32 {
    rs2 << 20 | rs1 << 15 | funct3 << 12 | (12 >> 1) << 8 | BRANCH
}

fn load(out: &mut Code, register: u32, value: u64) -> Option<()> {
    let literal = out.literal(value.to_le_bytes())?;
    let offset = out.distance(literal);
    out.words(&[auipc(register, offset)?, ld(register, register, offset)]);
    Some(())
}

/// The instruction at the start of `code`, and its length. No ratified instruction is longer than 4 bytes.
fn fetch(code: &[u8]) -> Option<(u32, usize)> {
    match u16::from_le_bytes(*code.first_chunk()?) {
        low if low & 0b11 != 0b11 => Some((low.into(), 2)),
        low if low & 0b11111 != 0b11111 => Some((word(code, 0)?, 4)),
        _ => None,
    }
}

/// A temporary that none of `code` writes. Every format that can write one has `rd` in the same bits.
fn scratch(mut code: &[u8]) -> Option<u32> {
    let mut written = 0u32;
    while let Some((insn, len)) = fetch(code) {
        written |= 1 << bits(insn, 7, 5);
        code = &code[len..];
    }
    TEMPORARIES.into_iter().find(|register| written & 1 << register == 0)
}

/// Collects a scattered immediate. Each piece is (bit in the instruction, width, bit in the value).
fn gather(insn: u32, pieces: &[(u32, u32, u32)], width: u32) -> i64 {
    signed(pieces.iter().fold(0, |value, &(low, width, place)| value | bits(insn, low, width) << place), width)
}

/// A compressed instruction is given as the full one that it stands for.
enum Form {
    Jal { rd: u32, offset: i64 },
    Jalr { rd: u32, rs1: u32, offset: i64 },
    Branch { funct3: u32, rs1: u32, rs2: u32, offset: i64 },
    Auipc { rd: u32, offset: i64 },
    LoadReserved,
    Plain,
}

fn form(insn: u32) -> Form {
    const J: &[(u32, u32, u32)] = &[(31, 1, 20), (21, 10, 1), (20, 1, 11), (12, 8, 12)];
    const B: &[(u32, u32, u32)] = &[(31, 1, 12), (25, 6, 5), (8, 4, 1), (7, 1, 11)];
    const CJ: &[(u32, u32, u32)] =
        &[(12, 1, 11), (11, 1, 4), (9, 2, 8), (8, 1, 10), (7, 1, 6), (6, 1, 7), (3, 3, 1), (2, 1, 5)];
    const CB: &[(u32, u32, u32)] = &[(12, 1, 8), (10, 2, 3), (5, 2, 6), (3, 2, 1), (2, 1, 5)];

    let (rd, rs1, rs2) = (bits(insn, 7, 5), bits(insn, 15, 5), bits(insn, 20, 5));
    match (insn & 0b11, bits(insn, 13, 3)) {
        (0b11, _) => match insn & 0x7f {
            JAL => Form::Jal { rd, offset: gather(insn, J, 21) },
            JALR => Form::Jalr { rd, rs1, offset: signed(insn >> 20, 12) },
            BRANCH => Form::Branch { funct3: bits(insn, 12, 3), rs1, rs2, offset: gather(insn, B, 13) },
            AUIPC if rd != ZERO => Form::Auipc { rd, offset: signed(insn & !0xfff, 32) },
            AMO if insn >> 27 == 0b00010 => Form::LoadReserved,
            _ => Form::Plain,
        },
        // c.j
        (0b01, 0b101) => Form::Jal { rd: ZERO, offset: gather(insn, CJ, 12) },
        // c.beqz and c.bnez
        (0b01, funct3 @ (0b110 | 0b111)) => {
            Form::Branch { funct3: funct3 & 1, rs1: 8 + bits(insn, 7, 3), rs2: ZERO, offset: gather(insn, CB, 9) }
        }
        // c.jr and c.jalr
        (0b10, 0b100) if rd != ZERO && bits(insn, 2, 5) == 0 => {
            Form::Jalr { rd: if bits(insn, 12, 1) == 1 { RA } else { ZERO }, rs1: rd, offset: 0 }
        }
        _ => Form::Plain,
    }
}

impl Isa for Riscv64 {
    fn shape(&self) -> &'static Shape {
        // The spin is `c.j .`
        &Shape { align: 2, patch_len: 8, reach: (1 << 31) - 0x800, atomic_unit: 4, spin: &[0x01, 0xa0] }
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        let (insn, len) = fetch(code)?;
        let linking = |rd| if rd == ZERO { Flow::Jump } else { Flow::Call };
        let (flow, offset) = match form(insn) {
            Form::Jal { rd, offset } => (linking(rd), Some(offset)),
            Form::Jalr { rd, .. } => (linking(rd), None),
            Form::Branch { offset, .. } => (Flow::Branch, Some(offset)),
            // A far jump is a pair, whose target is known at the first of the two.
            Form::Auipc { rd: base, offset: high } => match word(code, 1).map(form) {
                Some(Form::Jalr { rd: ZERO, rs1, offset }) if rs1 == base => (Flow::Next, Some(high + offset)),
                _ => (Flow::Next, None),
            },
            Form::LoadReserved | Form::Plain => (Flow::Next, None),
        };
        Some(Insn::new(len, flow, offset.map(|offset| pc.wrapping_add_signed(offset))))
    }

    /// `auipc t3, slot; ld t3, slot(t3); jalr t1, t3; nop`
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        let kept = self.kept(code);
        let code = &code[kept..];
        let loads = word(code, 0)? & 0xfff == auipc(T3, 0)? && word(code, 1)? & 0xfffff == ld(T3, T3, 0);
        (loads && word(code, 2)? == jalr(T1, T3, 0)).then_some(16)
    }

    fn kept(&self, code: &[u8]) -> usize {
        if word(code, 0).is_some_and(|insn| insn & 0xfff == AUIPC) { 4 } else { 0 }
    }

    fn jump(&self, out: &mut Code, to: u64, after: &[u8]) -> Option<()> {
        let (register, offset) = (scratch(after)?, out.distance(to));
        out.words(&[auipc(register, offset)?, jalr(ZERO, register, offset)]);
        Some(())
    }

    fn island(&self, out: &mut Code, _: &[u8], replacement: u64) -> Option<()> {
        load(out, T1, replacement)?;
        out.words(&[jalr(ZERO, T1, 0)]);
        Some(())
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, displaced: &[u8]) -> Option<()> {
        let (insn, len) = fetch(bytes)?;
        let next = pc + len as u64;
        match form(insn) {
            Form::Jal { rd, offset } => {
                if rd != ZERO {
                    load(out, rd, next)?;
                }
                self.jump(out, pc.wrapping_add_signed(offset), displaced)?;
            }
            Form::Jalr { rd, rs1, offset } if rd != ZERO => {
                let register = scratch(displaced)?;
                out.words(&[addi(register, rs1, offset)]);
                load(out, rd, next)?;
                out.words(&[jalr(ZERO, register, 0)]);
            }
            Form::Branch { funct3, rs1, rs2, offset } => {
                // The low bit of `funct3` negates the condition.
                out.words(&[branch_over_pair(funct3 ^ 1, rs1, rs2)]);
                self.jump(out, pc.wrapping_add_signed(offset), displaced)?;
            }
            Form::Auipc { rd, offset } => load(out, rd, pc.wrapping_add_signed(offset))?,
            // With a `jalr` between `lr` and `sc`, the `sc` may fail for ever.
            Form::LoadReserved => return None,
            Form::Jalr { .. } | Form::Plain => out.bytes(bytes),
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::properties::{PC, moved_words};
    use super::*;

    #[test]
    fn bit_11_rounds_the_upper_part_up() {
        let mut out = Code::at(0);
        Riscv64.jump(&mut out, 0x1800, &[]).unwrap();
        // auipc t1, 2; jr -2048(t1)
        assert_eq!(out.finish(), [0x17, 0x23, 0x00, 0x00, 0x67, 0x00, 0x03, 0x80]);
    }

    #[test]
    fn scattered_offsets_match_the_assembler() {
        let cases: [(&[u8], i64); 6] = [
            (&[0x6d, 0xa4], 682),                 // c.j
            (&[0x91, 0xbb], -684),                // c.j
            (&[0x4d, 0xc5], 170),                 // c.beqz a0
            (&[0x31, 0xf9], -172),                // c.bnez a0
            (&[0xe3, 0x05, 0xb5, 0x2a], 2730),    // beq a0, a1
            (&[0x6f, 0x50, 0x45, 0xd5], -699052), // j
        ];
        for (bytes, offset) in cases {
            assert_eq!(Riscv64.decode(bytes, PC).unwrap().target, Some(PC.wrapping_add_signed(offset)), "{bytes:x?}");
        }
    }

    #[test]
    fn the_way_back_spares_a_live_temporary() {
        // c.mv t1, a0; li t3, 1
        assert_eq!(scratch(&[0x2a, 0x83, 0x13, 0x0e, 0x10, 0x00]), Some(29));
    }

    #[test]
    fn a_call_returns_to_the_function() {
        // jalr 16(ra) becomes addi t1, ra, 16; ra = the literal; jr t1
        let (pool, code) = moved_words(&Riscv64, &[0x0100_80e7]).unwrap();
        assert_eq!((pool[0], code), (PC + 4, vec![0x0100_8313, 0x0000_0097, 0xfdc0_b083, 0x0003_0067]));
    }
}
