//! z/Architecture (Principles of Operation, chapter 5, "Instruction Formats", and appendix B).
//!
//! - The top two bits of an instruction give its length: 2, 4 or 6 bytes. Bytes are big-endian.
//! - The patch is one `brcl`, which is 6 bytes long and reaches 4 GiB.
//! - A relative operand starts at byte 2, and counts halfwords from the start of its instruction.
//! - r1 is free at an entry, because PLT stubs change it. A direct jump needs no register.

use super::{Code, Flow, Insn, Isa, Shape, field};

pub(crate) struct S390x;

const R1: u8 = 1;
const ALWAYS: u8 = 15;

/// The first byte of a RIL instruction, and the low half of its second.
type Ril = (u8, u8);
const LARL: Ril = (0xc0, 0);
const BRCL: Ril = (0xc0, 4);
const LGRL: Ril = (0xc4, 8);

fn ril(out: &mut Code, (major, minor): Ril, register: u8, address: u64) -> Option<()> {
    let halfwords = field(out.distance(address), 2, 32)?;
    out.bytes(&[major, register << 4 | minor]);
    out.bytes(&halfwords.to_be_bytes());
    Some(())
}

fn br(register: u8) -> [u8; 2] {
    [0x07, ALWAYS << 4 | register]
}

const fn j(offset: u8) -> [u8; 4] {
    [0xa7, ALWAYS << 4 | 4, 0, offset / 2]
}

enum Form {
    /// `brc` and `brcl`.
    OnCondition {
        mask: u8,
        target: u64,
    },
    /// `bras` and `brasl`.
    AndSave {
        link: u8,
        target: u64,
    },
    /// Count, index and compare branches with a 16-bit offset.
    Short {
        target: u64,
    },
    /// `brcth`.
    Long {
        target: u64,
    },
    /// `larl`, `exrl` and the relative loads, stores and comparisons.
    Operand {
        address: u64,
    },
    /// `basr` with no target, which reads the program counter.
    NextAddress {
        register: u8,
    },
    Indirect(Flow),
    Plain,
}

fn fetch(code: &[u8]) -> Option<&[u8]> {
    code.get(..[2, 4, 4, 6][usize::from(code.first()? >> 6)])
}

fn form(insn: &[u8], pc: u64) -> Form {
    let (high, low) = (insn[1] >> 4, insn[1] & 0xf);
    let short = || pc.wrapping_add_signed(2 * i64::from(i16::from_be_bytes([insn[2], insn[3]])));
    let long = || pc.wrapping_add_signed(2 * i64::from(i32::from_be_bytes([insn[2], insn[3], insn[4], insn[5]])));
    let on_condition = || Form::Indirect(if high == ALWAYS { Flow::Jump } else { Flow::Branch });
    match (insn[0], low) {
        // With a mask of 0, a branch is how a no-op of that length is spelled.
        (0xa7 | 0xc0, 4) | (0x07 | 0x47, _) if high == 0 => Form::Plain,
        (0xa7, 4) => Form::OnCondition { mask: high, target: short() },
        (0xc0, 4) => Form::OnCondition { mask: high, target: long() },
        (0xa7, 5) => Form::AndSave { link: high, target: short() },
        (0xc0, 5) => Form::AndSave { link: high, target: long() },
        // brct and brctg; brxh and brxle.
        (0xa7, 6 | 7) | (0x84 | 0x85, _) => Form::Short { target: short() },
        // brxhg and brxlg; the compare-and-branch family.
        (0xec, _) if matches!(insn[5], 0x44 | 0x45 | 0x64 | 0x65 | 0x76 | 0x77 | 0x7c..=0x7f) => {
            Form::Short { target: short() }
        }
        (0xcc, 6) => Form::Long { target: long() },
        (0xc0, 0) | (0xc4 | 0xc6, _) => Form::Operand { address: long() },
        // balr and basr.
        (0x05 | 0x0d, 0) => Form::NextAddress { register: high },
        // balr, bassm, basr, bal and bas.
        (0x05 | 0x0c | 0x0d | 0x45 | 0x4d, _) => Form::Indirect(Flow::Call),
        // bcr, bc and bic.
        (0x07, 1..) | (0x47, _) => on_condition(),
        (0xe3, _) if insn[5] == 0x47 => on_condition(),
        _ => Form::Plain,
    }
}

impl Isa for S390x {
    fn shape(&self) -> &'static Shape {
        const SPIN: [u8; 4] = j(0);
        &Shape { align: 2, patch_len: 6, reach: 1 << 32, atomic_unit: 8, spin: &SPIN }
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        let insn = fetch(code)?;
        let (flow, target) = match form(insn, pc) {
            Form::OnCondition { mask: ALWAYS, target } => (Flow::Jump, Some(target)),
            Form::OnCondition { target, .. } | Form::Short { target } | Form::Long { target } => {
                (Flow::Branch, Some(target))
            }
            Form::AndSave { target, .. } => (Flow::Call, Some(target)),
            Form::Operand { address } => {
                return Some(Insn { operand: Some(address), ..Insn::new(insn.len(), Flow::Next, None) });
            }
            Form::Indirect(flow) => (flow, None),
            Form::NextAddress { .. } | Form::Plain => (Flow::Next, None),
        };
        Some(Insn::new(insn.len(), flow, target))
    }

    /// `larl %r1, slot; lg %r1, 0(%r1); br %r1`, then the `basr %r1, 0` with which lazy binding starts.
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        const REST: [u8; 10] = [0xe3, 0x10, 0x10, 0x00, 0x00, 0x04, 0x07, 0xf1, 0x0d, 0x10];
        (code.starts_with(&[LARL.0, R1 << 4]) && code.get(6..)?.starts_with(&REST)).then_some(32)
    }

    fn jump(&self, out: &mut Code, to: u64, _: &[u8]) -> Option<()> {
        ril(out, BRCL, ALWAYS, to)
    }

    fn island(&self, out: &mut Code, _: &[u8], replacement: u64) -> Option<()> {
        let literal = out.literal(replacement.to_be_bytes())?;
        ril(out, LGRL, R1, literal)?;
        out.bytes(&br(R1));
        Some(())
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, _: &[u8]) -> Option<()> {
        let insn = fetch(bytes)?;
        let next = pc + insn.len() as u64;
        match form(insn, pc) {
            Form::OnCondition { mask, target } => ril(out, BRCL, mask, target),
            Form::AndSave { link, target } => {
                ril(out, LARL, link, next)?;
                self.jump(out, target, &[])
            }
            Form::Short { target } => {
                // Taken, it skips the `j`. Not taken, the `j` skips the `brcl`.
                out.bytes(&[insn[0], insn[1], 0, (insn.len() as u8 + 4) / 2]);
                out.bytes(&insn[4..]);
                out.bytes(&j(4 + 6));
                self.jump(out, target, &[])
            }
            Form::Long { target: address } | Form::Operand { address } => {
                ril(out, (insn[0], insn[1] & 0xf), insn[1] >> 4, address)
            }
            Form::NextAddress { register } => ril(out, LARL, register, next),
            Form::Indirect(Flow::Call) => None,
            Form::Indirect(_) | Form::Plain => {
                out.bytes(insn);
                Some(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(bytes: &[u8]) -> Option<Vec<u8>> {
        let mut out = Code::at(0x1000);
        S390x.relocate(&mut out, bytes, 0x3000, bytes).map(|()| out.finish())
    }

    #[test]
    fn compare_and_branch_hops_to_a_long_branch() {
        // cgije %r2, 0, .+0x20
        let expected = [0xec, 0x28, 0, 5, 0, 0x7c, 0xa7, 0xf4, 0, 5, 0xc0, 0xf4, 0, 0, 0x10, 0x0b];
        assert_eq!(moved(&[0xec, 0x28, 0x00, 0x10, 0x00, 0x7c]).unwrap(), expected);
    }

    #[test]
    fn a_hot_patch_no_op_is_not_a_loop() {
        assert_eq!(S390x.decode(&[0xc0, 0x04, 0, 0, 0, 0], 0), Some(Insn::new(6, Flow::Next, None)));
    }

    #[test]
    fn basr_without_a_target_becomes_larl() {
        assert_eq!(moved(&[0x0d, 0x50]).unwrap(), [0xc0, 0x50, 0, 0, 0x10, 0x01]);
        assert_eq!(moved(&[0x0d, 0xe1]), None);
    }
}
