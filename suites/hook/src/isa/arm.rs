//! Armv7 in Arm state (Arm ARM for Armv7-A, "ARM Instruction Set Encoding").
//!
//! - The patch is one `b`, which reaches 32 MiB and is one store.
//! - `b` cannot change state, so a Thumb replacement is entered by the island.
//! - `pc` is a register like any other, and reads as the instruction's address plus 8. A copy of an instruction that
//!   has it as its base or first operand borrows another register on the stack.

use super::{Code, Flow, Insn, Isa, Shape, bits, field, signed, word};

pub(crate) struct Arm;

const SP: u32 = 13;
const LR: u32 = 14;
const PC: u32 = 15;

const ALWAYS: u32 = 0xe << 28;
const CONDITION: u32 = 0xf << 28;
/// Without a condition.
const B: u32 = 0x0a00_0000;
const BX: u32 = 0x012f_ff10;
const BLX: u32 = 0x012f_ff30;
const MOVW: u32 = 0x0300_0000;
const MOVT: u32 = 0x0340_0000;
/// `ldr pc, [pc, #-offset]`, `push {register}` and `pop {register}`.
const LDR_PC_BEHIND: u32 = 0x051f_f000;
const PUSH: u32 = 0x052d_0004;
const POP: u32 = 0x049d_0004;

/// One instruction, by what moving it takes.
#[derive(Clone, Copy)]
enum Kind {
    /// Works at any address.
    Plain(Flow),
    Jump(u64),
    Call(u64),
    /// The address has bit 0 set.
    CallThumb(u64),
    CallRegister(u32),
    /// Reads `pc` in bits 16 to 19 only, and would work with another register there.
    Based,
    /// Reads `pc` in some other way.
    Fixed(Flow),
}

fn classify(word: u32, pc: u64) -> Kind {
    let target = (pc + 8).wrapping_add_signed(4 * signed(bits(word, 0, 24), 24));
    let is_set = |bit| bits(word, bit, 1) == 1;
    let (first, result, second) = (bits(word, 16, 4), bits(word, 12, 4), bits(word, 0, 4));
    let (is_load, writes_base) = (is_set(20), !is_set(24) || is_set(21));
    // For an instruction that has the fields `first` and `result`, and perhaps `second`.
    let by_operands = |has_second: bool, writes_result: bool, writes_first: bool| {
        let flow = if writes_result && result == PC { Flow::Jump } else { Flow::Next };
        let second = has_second.then_some(second);
        if second == Some(PC) || (result == PC && !writes_result) {
            Kind::Fixed(flow)
        } else if first != PC {
            Kind::Plain(flow)
        } else if writes_first || result == PC || result == SP || second == Some(SP) {
            Kind::Fixed(flow)
        } else {
            Kind::Based
        }
    };
    match bits(word, 25, 3) {
        0b101 if word & CONDITION == CONDITION => Kind::CallThumb(target | u64::from(bits(word, 24, 1)) << 1 | 1),
        // Vector instructions, barriers, and prefetches, for which any address will do.
        _ if word & CONDITION == CONDITION => Kind::Plain(Flow::Next),
        0b101 if is_set(24) => Kind::Call(target),
        0b101 => Kind::Jump(target),
        0b000 if word & !CONDITION & !PC == BX && second == PC => Kind::Fixed(Flow::Jump),
        0b000 if word & !CONDITION & !PC == BX => Kind::Plain(Flow::Jump),
        0b000 if word & !CONDITION & !PC == BLX => Kind::CallRegister(second),
        // Multiplies and exclusives.
        0b000 if bits(word, 4, 4) == 0b1001 => Kind::Plain(Flow::Next),
        // Loads and stores of halfwords, signed bytes and pairs.
        0b000 if is_set(7) && is_set(4) => by_operands(!is_set(22), false, writes_base),
        // What would be a comparison that sets no flags is `movw`, `movt`, `clz`, a hint or the like.
        0b000 | 0b001 if bits(word, 23, 2) == 0b10 && !is_set(20) => Kind::Plain(Flow::Next),
        0b000 | 0b001 => by_operands(!is_set(25), true, false),
        // Media instructions.
        0b011 if is_set(4) => Kind::Plain(Flow::Next),
        0b010 | 0b011 => by_operands(is_set(25), is_load, writes_base),
        // ldm and stm, in which bit 15 stands for `pc`.
        0b100 if first == PC || (is_set(15) && !is_load) => Kind::Fixed(Flow::Next),
        0b100 if is_set(15) => Kind::Plain(Flow::Jump),
        // vldr and its kin.
        0b110 if first == PC && writes_base => Kind::Fixed(Flow::Next),
        0b110 if first == PC => Kind::Based,
        _ => Kind::Plain(Flow::Next),
    }
}

/// `movw` and `movt`, which leave the flags alone.
fn set(out: &mut Code, condition: u32, register: u32, value: u64) {
    for (opcode, half) in [(MOVW, value as u32), (MOVT, value as u32 >> 16)] {
        out.words(&[condition | opcode | bits(half, 12, 4) << 16 | register << 12 | bits(half, 0, 12)]);
    }
}

fn branch(out: &mut Code, condition: u32, to: u64) -> Option<()> {
    let offset = field(out.distance(to).checked_sub(8)?, 4, 24)?;
    out.words(&[condition | B | offset]);
    Some(())
}

/// `ldr pc` from the pool, which enters the state that bit 0 of `address` names.
fn jump_by_literal(out: &mut Code, address: u64) -> Option<()> {
    let literal = out.literal(address.to_le_bytes())?;
    let back = u32::try_from((out.here() + 8).checked_sub(literal)?).ok().filter(|&back| back < 1 << 12)?;
    out.words(&[ALWAYS | LDR_PC_BEHIND | back]);
    Some(())
}

impl Isa for Arm {
    fn shape(&self) -> &'static Shape {
        &Shape { align: 4, patch_len: 4, reach: 1 << 25, atomic_unit: 4, spin: &[] }
    }

    fn has_data_among_code(&self) -> bool {
        true
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        let word = word(code, 0)?;
        let (flow, target) = match classify(word, pc) {
            Kind::Plain(flow) | Kind::Fixed(flow) => (flow, None),
            Kind::Jump(target) => (Flow::Jump, Some(target)),
            Kind::Call(target) => (Flow::Call, Some(target)),
            Kind::CallThumb(_) | Kind::CallRegister(_) => (Flow::Call, None),
            Kind::Based => (Flow::Next, None),
        };
        let may_not_jump = flow == Flow::Jump && word & CONDITION != ALWAYS;
        Some(Insn::new(4, if may_not_jump { Flow::Branch } else { flow }, target))
    }

    /// `add ip, pc, #n`, one or two `add ip, ip, #n`, and `ldr pc, [ip, #n]!`. lld's long form loads `ip` instead.
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        const ADD_IP_PC: u32 = 0xe28f_c000;
        const ADD_IP_IP: u32 = 0xe28c_c000;
        const LDR_PC_IP_AND_UPDATE: u32 = 0xe5bc_f000;
        const LDR_IP_PC: u32 = 0xe59f_c000;
        const ADD_PC_TO_IP: u32 = 0xe08c_c000;
        const LDR_PC_IP: u32 = 0xe59c_f000;
        let forms: [&[u32]; 3] = [
            &[ADD_IP_PC, ADD_IP_IP, LDR_PC_IP_AND_UPDATE],
            &[ADD_IP_PC, ADD_IP_IP, ADD_IP_IP, LDR_PC_IP_AND_UPDATE],
            &[LDR_IP_PC, ADD_PC_TO_IP, LDR_PC_IP],
        ];
        let is_at = |(index, opcode): (usize, &u32)| word(code, index).is_some_and(|word| word & !0xfff == *opcode);
        forms.into_iter().find(|form| form.iter().enumerate().all(is_at)).map(|form| 4 * form.len())
    }

    fn jump(&self, out: &mut Code, to: u64, _: &[u8]) -> Option<()> {
        branch(out, ALWAYS, to)
    }

    fn island(&self, out: &mut Code, _: &[u8], replacement: u64) -> Option<()> {
        jump_by_literal(out, replacement)
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, _: &[u8]) -> Option<()> {
        let word = word(bytes, 0)?;
        let condition = word & CONDITION;
        match classify(word, pc) {
            Kind::Plain(_) => out.words(&[word]),
            Kind::Jump(target) => branch(out, condition, target)?,
            Kind::Call(target) => {
                set(out, condition, LR, pc + 4);
                branch(out, condition, target)?;
            }
            Kind::CallThumb(target) => {
                set(out, ALWAYS, LR, pc + 4);
                jump_by_literal(out, target)?;
            }
            Kind::CallRegister(LR | PC) | Kind::Fixed(_) => return None,
            Kind::CallRegister(register) => {
                set(out, condition, LR, pc + 4);
                out.words(&[condition | BX | register]);
            }
            Kind::Based => {
                // Every field that may name a register, and the second of a pair.
                let taken = [bits(word, 12, 4), bits(word, 12, 4) + 1, bits(word, 8, 4), bits(word, 0, 4)];
                let base = (0..SP).find(|register| !taken.contains(register))?;
                out.words(&[ALWAYS | PUSH | base << 12]);
                set(out, ALWAYS, base, pc + 8);
                out.words(&[word & !(PC << 16) | base << 16, ALWAYS | POP | base << 12]);
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(word: u32) -> Option<Vec<u32>> {
        let mut out = Code::at(0x1234_6670);
        Arm.relocate(&mut out, &word.to_le_bytes(), 0x1234_5670, &[])?;
        Some(out.finish().as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
    }

    #[test]
    fn a_literal_is_loaded_through_a_borrowed_register() {
        // ldr r0, [pc, #16] becomes push {r2}; movw r2, #0x5678; movt r2, #0x1234; ldr r0, [r2, #16]; pop {r2}
        assert_eq!(moved(0xe59f_0010).unwrap(), [0xe52d_2004, 0xe305_2678, 0xe341_2234, 0xe592_0010, 0xe49d_2004]);
    }

    #[test]
    fn other_uses_of_pc_are_refused() {
        // push {fp, ip, lr, pc}; mov r0, pc; ldr pc, [pc, #-4]; add pc, pc, r0, lsl #2; str pc, [r0]; add sp, pc, #0
        for word in [0xe92d_d800, 0xe1a0_000f, 0xe51f_f004, 0xe08f_f100, 0xe580_f000, 0xe28f_d000] {
            assert_eq!(moved(word), None, "{word:#x}");
        }
    }
}
