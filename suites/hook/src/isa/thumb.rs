//! Armv7 in Thumb state (Arm ARM for Armv7-A, "Thumb Instruction Set Encoding").
//!
//! - The patch is one `b.w`, which is 4 bytes long and reaches 16 MiB. It may cover two instructions, and the manual
//!   lets only a halfword change under a running thread.
//! - A pointer to Thumb code has bit 0 set. `b.w` cannot change state, so an Arm replacement is entered by the island.
//! - An `it` and the instructions that it governs are one unit, which is moved only if it can be copied as it is.
//! - A copy that needs a register borrows one on the stack, because the first instruction may have used any.

use super::arm::Arm;
use super::{Code, Flow, Insn, Isa, Shape, bits, field, signed};

pub(crate) struct Thumb;

const SP: u32 = 13;
const LR: u32 = 14;
const PC: u32 = 15;

const B_NARROW: u32 = 0xe000;
const B_CONDITIONAL: u32 = 0xd000;
const CBZ: u32 = 0xb100;
const CBNZ_BIT: u32 = 1 << 11;
const ADD_REGISTER: u32 = 0x4400;
const BX: u32 = 0x4700;
const PUSH: u32 = 0xb400;
const POP: u32 = 0xbc00;
/// The first halfwords of wide instructions.
const MOVW: u32 = 0xf240;
const MOVT: u32 = 0xf2c0;
const LDR_WIDE: u32 = 0xf850;
const OFFSET_IS_ADDED: u32 = 1 << 7;

/// One instruction, by what moving it takes.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Works at any address.
    Plain(Flow),
    /// `it`, with the number of instructions that it governs.
    IfThen(u32),
    Jump(u64),
    /// A conditional branch, with a narrow branch of the opposite condition that skips one wide instruction.
    Branch {
        target: u64,
        opposite: u32,
    },
    Call(u64),
    CallArm(u64),
    CallRegister(u32),
    /// `adr`, or `mov` from `pc`.
    Address {
        register: u32,
        value: u64,
    },
    /// `add register, pc`.
    AddPc(u32),
    /// A literal for a core register. `load` is the first halfword of a wide load of its size, with no base.
    Literal {
        load: u32,
        register: u32,
        address: u64,
    },
    /// `ldrd` or `vldr` of a literal, which works from any base register.
    Based(u32, u32),
    /// Reads `pc` in some other way.
    Fixed(Flow),
}

fn halfword(code: &[u8], index: usize) -> Option<u32> {
    code.get(2 * index..)?.first_chunk().map(|bytes| u16::from_le_bytes(*bytes).into())
}

/// The word-aligned `pc` from which an instruction at `pc` addresses literals.
fn literal_base(pc: u64) -> u64 {
    (pc + 4) & !3
}

/// The kind and the length of the first instruction.
fn classify(code: &[u8], pc: u64) -> Option<(Kind, usize)> {
    match halfword(code, 0)? {
        first @ 0xe800.. => Some((wide(first, halfword(code, 1)?, pc), 4)),
        only => Some((narrow(only, pc), 2)),
    }
}

fn narrow(half: u32, pc: u64) -> Kind {
    let ahead = |halfwords: i64| (pc + 4).wrapping_add_signed(2 * halfwords);
    let (register, address) = (bits(half, 8, 3), literal_base(pc) + 4 * u64::from(bits(half, 0, 8)));
    let (destination, source) = (bits(half, 7, 1) << 3 | bits(half, 0, 3), bits(half, 3, 4));
    match half >> 8 {
        // add, cmp and mov of any two registers.
        0x44 | 0x46 if destination == PC && (source == PC || half >> 8 == 0x44) => Kind::Fixed(Flow::Jump),
        0x46 if destination == PC => Kind::Plain(Flow::Jump),
        0x44 if source == PC && destination != SP => Kind::AddPc(destination),
        0x46 if source == PC && destination != SP => Kind::Address { register: destination, value: pc + 4 },
        0x44..=0x46 if source == PC || destination == PC => Kind::Fixed(Flow::Next),
        // bx and blx.
        0x47 if source == PC => Kind::Fixed(Flow::Jump),
        0x47 if bits(half, 7, 1) == 0 => Kind::Plain(Flow::Jump),
        0x47 => Kind::CallRegister(source),
        0x48..=0x4f => Kind::Literal { load: LDR_WIDE, register, address },
        0xa0..=0xa7 => Kind::Address { register, value: address },
        0xb1 | 0xb3 | 0xb9 | 0xbb => Kind::Branch {
            target: ahead((bits(half, 9, 1) << 5 | bits(half, 3, 5)).into()),
            opposite: CBZ | (!half & CBNZ_BIT) | 1 << 3 | bits(half, 0, 3),
        },
        // pop with pc, and udf.
        0xbd | 0xde => Kind::Plain(Flow::Jump),
        0xbf if bits(half, 0, 4) != 0 => Kind::IfThen(4 - half.trailing_zeros()),
        0xd0..=0xdd => conditional(bits(half, 8, 4), ahead(signed(bits(half, 0, 8), 8))),
        0xe0..=0xe7 => Kind::Jump(ahead(signed(bits(half, 0, 11), 11))),
        _ => Kind::Plain(Flow::Next),
    }
}

fn conditional(condition: u32, target: u64) -> Kind {
    Kind::Branch { target, opposite: B_CONDITIONAL | (condition ^ 1) << 8 | 1 }
}

fn wide(first: u32, second: u32, pc: u64) -> Kind {
    if first & 0xf800 == 0xf000 && second & 0x8000 != 0 {
        return branch_or_control(first, second, pc);
    }
    let (is_from_pc, register) = (bits(first, 0, 4) == PC, bits(second, 12, 4));
    let offset = |is_added: bool, amount: u32| {
        literal_base(pc).wrapping_add_signed(if is_added { i64::from(amount) } else { -i64::from(amount) })
    };
    let is_single_load = first & 0xfe10 == 0xf810;
    let loads_pc = (first & 0xff70 == LDR_WIDE && register == PC) || (first & 0xfe50 == 0xe810 && second >> 15 == 1);
    let is_table_branch = first & 0xfff0 == 0xe8d0 && second & 0xffe0 == 0xf000;
    if loads_pc || is_table_branch {
        return if is_from_pc || is_table_branch { Kind::Fixed(Flow::Jump) } else { Kind::Plain(Flow::Jump) };
    }
    match first {
        _ if !is_from_pc => Kind::Plain(Flow::Next),
        // A narrower load to `pc` is a prefetch, for which any address will do.
        _ if is_single_load && register == PC => Kind::Plain(Flow::Next),
        _ if is_single_load && register != SP => {
            let address = offset(first & OFFSET_IS_ADDED != 0, bits(second, 0, 12));
            Kind::Literal { load: first & !(OFFSET_IS_ADDED | PC), register, address }
        }
        // adr, forwards and backwards.
        0xf20f | 0xf60f | 0xf2af | 0xf6af if bits(second, 8, 4) < SP => {
            let amount = bits(first, 10, 1) << 11 | bits(second, 12, 3) << 8 | bits(second, 0, 8);
            Kind::Address { register: bits(second, 8, 4), value: offset(bits(first, 7, 1) == 0, amount) }
        }
        0xf20f | 0xf60f | 0xf2af | 0xf6af => Kind::Fixed(Flow::Next),
        // ldrd and vldr.
        0xe95f | 0xe9df | 0xed1f | 0xed5f | 0xed9f | 0xeddf => Kind::Based(first, second),
        // Every other load and store.
        0xe800..=0xe9ff | 0xec00..=0xedff | 0xf800..=0xf9ff | 0xfc00..=0xfdff => Kind::Fixed(Flow::Next),
        // In the rest, a field of ones means that there is no operand.
        _ => Kind::Plain(Flow::Next),
    }
}

fn branch_or_control(first: u32, second: u32, pc: u64) -> Kind {
    let (sign, j1, j2, low) = (bits(first, 10, 1), bits(second, 13, 1), bits(second, 11, 1), bits(second, 0, 11));
    let far = sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 | bits(first, 0, 10) << 11 | low;
    let near = sign << 19 | j2 << 18 | j1 << 17 | bits(first, 0, 6) << 11 | low;
    let target = (pc + 4).wrapping_add_signed(2 * signed(far, 24));
    match (bits(second, 14, 1), bits(second, 12, 1), bits(first, 6, 4)) {
        (0, 1, _) => Kind::Jump(target),
        (1, 1, _) => Kind::Call(target),
        (1, _, _) => Kind::CallArm(literal_base(pc).wrapping_add_signed(2 * signed(far & !1, 24))),
        (_, _, condition @ ..14) => conditional(condition, (pc + 4).wrapping_add_signed(2 * signed(near, 20))),
        // Barriers, hints and moves of status registers.
        _ => Kind::Plain(Flow::Next),
    }
}

impl Kind {
    fn summary(self, len: usize) -> Insn {
        match self {
            Self::Plain(flow) | Self::Fixed(flow) => Insn::new(len, flow, None),
            Self::Jump(target) => Insn::new(len, Flow::Jump, Some(target)),
            Self::Branch { target, .. } => Insn::new(len, Flow::Branch, Some(target)),
            Self::Call(target) => Insn::new(len, Flow::Call, Some(target)),
            Self::CallArm(_) | Self::CallRegister(_) => Insn::new(len, Flow::Call, None),
            _ => Insn::new(len, Flow::Next, None),
        }
    }
}

/// The `count` instructions after the `it` that `code` starts with, and the length of the whole block.
fn governed(code: &[u8], pc: u64, count: u32) -> Option<(Vec<Kind>, usize)> {
    let (mut kinds, mut end) = (Vec::new(), 2);
    for _ in 0..count {
        let (kind, len) = classify(&code[end..], pc + end as u64)?;
        kinds.push(kind);
        end += len;
    }
    Some((kinds, end))
}

fn emit(out: &mut Code, halfwords: &[u32]) {
    for &half in halfwords {
        out.bytes(&(half as u16).to_le_bytes());
    }
}

/// `movw` and `movt`, which leave the flags alone.
fn set(out: &mut Code, register: u32, value: u64) {
    for (opcode, half) in [(MOVW, value as u32), (MOVT, value as u32 >> 16)] {
        let first = opcode | bits(half, 11, 1) << 10 | bits(half, 12, 4);
        emit(out, &[first, bits(half, 8, 3) << 12 | register << 8 | bits(half, 0, 8)]);
    }
}

/// Emits what `using` makes of a low register that holds `value` for that long, and is none of `taken`.
fn borrow<const N: usize>(out: &mut Code, taken: [u32; 2], value: u64, using: impl Fn(u32) -> [u32; N]) -> Option<()> {
    let register = (0..8).find(|register| !taken.contains(register))?;
    emit(out, &[PUSH | 1 << register]);
    set(out, register, value);
    emit(out, &using(register));
    emit(out, &[POP | 1 << register]);
    Some(())
}

/// `ldr.w pc` from the pool, which enters the state that bit 0 of `address` names.
fn jump_by_literal(out: &mut Code, address: u64) -> Option<()> {
    let literal = out.literal(address.to_le_bytes())?;
    let back = u32::try_from(literal_base(out.here()).checked_sub(literal)?).ok().filter(|&back| back < 1 << 12)?;
    emit(out, &[LDR_WIDE | PC, PC << 12 | back]);
    Some(())
}

impl Isa for Thumb {
    fn shape(&self) -> &'static Shape {
        const SPIN: [u8; 2] = ((B_NARROW | 0x7fe) as u16).to_le_bytes();
        &Shape { align: 2, patch_len: 4, reach: 1 << 24, atomic_unit: 2, spin: &SPIN }
    }

    fn state_bit(&self) -> u64 {
        1
    }

    fn has_data_among_code(&self) -> bool {
        true
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        let (kind, len) = classify(code, pc)?;
        let Kind::IfThen(count) = kind else { return Some(kind.summary(len)) };
        // Only the last instruction of a block may branch.
        let (kinds, len) = governed(code, pc, count)?;
        let last = kinds.last()?.summary(len);
        Some(if last.flow == Flow::Jump { Insn { flow: Flow::Branch, ..last } } else { last })
    }

    /// A branch in an `it` block is found at its own address.
    fn guess_target(&self, code: &[u8], pc: u64) -> Option<u64> {
        classify(code, pc).and_then(|(kind, len)| kind.summary(len).target)
    }

    /// `bx pc` and a halfword of padding, in front of an Arm stub.
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        let arm = code.get(4..).filter(|_| halfword(code, 0) == Some(BX | PC << 3))?;
        Arm.plt_stub(arm).map(|len| 4 + len)
    }

    fn jump(&self, out: &mut Code, to: u64, _: &[u8]) -> Option<()> {
        let offset = field(out.distance(to).checked_sub(4)?, 2, 24)?;
        let sign = bits(offset, 23, 1);
        let [j1, j2] = [22, 21].map(|bit| bits(offset, bit, 1) ^ sign ^ 1);
        emit(out, &[0xf000 | sign << 10 | bits(offset, 11, 10), 0x9000 | j1 << 13 | j2 << 11 | bits(offset, 0, 11)]);
        Some(())
    }

    fn island(&self, out: &mut Code, _: &[u8], replacement: u64) -> Option<()> {
        jump_by_literal(out, replacement)
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, displaced: &[u8]) -> Option<()> {
        let (kind, len) = classify(bytes, pc)?;
        let way_back = (pc + len as u64) | self.state_bit();
        match kind {
            Kind::Plain(_) => out.bytes(bytes),
            // At the start of the patch, a thread could stand between the `it` and its first instruction.
            Kind::IfThen(_) if bytes.len() == displaced.len() => return None,
            Kind::IfThen(count) => {
                let (kinds, _) = governed(bytes, pc, count)?;
                kinds.iter().all(|kind| matches!(kind, Kind::Plain(_))).then(|| out.bytes(bytes))?;
            }
            Kind::Jump(target) => self.jump(out, target, &[])?,
            Kind::Branch { target, opposite } => {
                emit(out, &[opposite]);
                self.jump(out, target, &[])?;
            }
            Kind::Call(target) => {
                set(out, LR, way_back);
                self.jump(out, target, &[])?;
            }
            Kind::CallArm(target) => {
                set(out, LR, way_back);
                jump_by_literal(out, target)?;
            }
            Kind::CallRegister(LR) | Kind::Fixed(_) => return None,
            Kind::CallRegister(register) => {
                set(out, LR, way_back);
                emit(out, &[BX | register << 3]);
            }
            Kind::Address { register, value } => set(out, register, value),
            Kind::AddPc(sum) => {
                borrow(out, [sum; 2], pc + 4, |source| [ADD_REGISTER | (sum >> 3) << 7 | source << 3 | (sum & 7)])?;
            }
            Kind::Literal { load, register, address } => {
                set(out, register, address);
                emit(out, &[load | OFFSET_IS_ADDED | register, register << 12]);
            }
            Kind::Based(first, second) => {
                let loaded = [bits(second, 12, 4), bits(second, 8, 4)];
                borrow(out, loaded, literal_base(pc), |base| [first & !PC | base, second])?;
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AT: u64 = 0x1234_5672;

    /// The copy of the instructions after a first `nop`.
    fn moved(halfwords: &[u16]) -> Option<Vec<u16>> {
        let displaced: Vec<u8> = [&[0xbf00], halfwords].concat().into_iter().flat_map(u16::to_le_bytes).collect();
        let mut out = Code::at(AT + 0x1000);
        Thumb.relocate(&mut out, &displaced[2..], AT, &displaced)?;
        Some(out.finish().as_chunks().0.iter().map(|half| u16::from_le_bytes(*half)).collect())
    }

    #[test]
    fn a_literal_is_addressed_from_the_aligned_pc() {
        // ldr r3, [pc, #8] becomes movw r3, #0x567c; movt r3, #0x1234; ldr.w r3, [r3]
        assert_eq!(moved(&[0x4b02]).unwrap(), [0xf245, 0x637c, 0xf2c1, 0x2334, 0xf8d3, 0x3000]);
    }

    #[test]
    fn adding_pc_borrows_another_register() {
        // add r0, pc becomes push {r1}; movw r1, #0x5676; movt r1, #0x1234; add r0, r1; pop {r1}
        assert_eq!(moved(&[0x4478]).unwrap(), [0xb402, 0xf245, 0x6176, 0xf2c1, 0x2134, 0x4408, 0xbc02]);
    }

    #[test]
    fn an_it_block_is_one_unit() {
        // ite eq; moveq r0, #1; movne.w r0, #2
        let block = [0xbf0c, 0x2001, 0xf04f, 0x0002];
        let bytes = block.map(u16::to_le_bytes);
        assert_eq!(Thumb.decode(bytes.as_flattened(), AT), Some(Insn::new(8, Flow::Next, None)));
        assert_eq!(moved(&block).unwrap(), block);
        // it eq; ldreq r3, [pc, #8]
        assert_eq!(moved(&[0xbf08, 0x4b02]), None);
    }
}
