//! x86-64 (Intel SDM, volume 2), decoded by `iced-x86`.
//!
//! - The patch is one `jmp rel32`, which is 5 bytes long and reaches 2 GiB. No jump needs a register.
//! - `endbr64` stays in place, and the callable original starts with one.
//! - A moved `call` pushes its old return address and jumps. A shadow stack would refuse that return, so under one it
//!   stays a `call`, and an unwinder stops at the copy.

use iced_x86::{ConstantOffsets, Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::{Code, Flow, Insn, Isa, Shape, field};

pub(crate) struct X86_64 {
    pub(crate) shadow_stack: bool,
}

const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
const BND: u8 = 0xf2;
const CALL: u8 = 0xe8;
const JMP: u8 = 0xe9;
const JMP_SHORT: u8 = 0xeb;
const JMP_RIP: [u8; 2] = [0xff, 0x25];
const PUSH_RIP: [u8; 2] = [0xff, 0x35];

impl X86_64 {
    pub(crate) fn for_this_thread() -> &'static Self {
        let mut pointer = 0usize;
        // SAFETY: `rdsspq` only reads the shadow-stack pointer, and is a no-op where there is none.
        unsafe { std::arch::asm!("rdsspq {}", inout(reg) pointer, options(nomem, nostack, preserves_flags)) };
        if pointer == 0 { &Self { shadow_stack: false } } else { &Self { shadow_stack: true } }
    }
}

/// Emits `head`, the 32-bit distance from the end of the instruction to `address`, and `tail`.
fn relative(out: &mut Code, head: &[u8], address: u64, tail: &[u8]) -> Option<()> {
    let distance = field(out.distance(address).checked_sub((head.len() + 4 + tail.len()) as i64)?, 1, 32)?;
    out.bytes(head);
    out.bytes(&distance.to_le_bytes());
    out.bytes(tail);
    Some(())
}

fn disassemble(code: &[u8], pc: u64) -> Option<(Instruction, ConstantOffsets)> {
    let mut decoder = Decoder::with_ip(64, code, pc, DecoderOptions::NONE);
    let insn = decoder.decode();
    (!insn.is_invalid()).then(|| (insn, decoder.get_constant_offsets(&insn)))
}

fn summarise(insn: &Instruction) -> Insn {
    let target = (insn.op0_kind() == OpKind::NearBranch64).then(|| insn.near_branch64());
    let flow = match insn.mnemonic() {
        Mnemonic::Call => Flow::Call,
        Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Retf | Mnemonic::Ud2 => Flow::Jump,
        _ if target.is_some() => Flow::Branch,
        _ => Flow::Next,
    };
    let operand = insn.is_ip_rel_memory_operand().then(|| insn.ip_rel_memory_address());
    Insn { len: insn.len(), flow, target, operand }
}

/// Turns `call r/m64` (FF /2) into `jmp r/m64` (FF /4). It will run after a push, so it must not read `rsp`.
fn indirect_call_to_jump(insn: &Instruction, bytes: &mut [u8]) -> Option<()> {
    let reads_rsp = matches!(insn.memory_base(), Register::RSP | Register::ESP) || insn.op0_register() == Register::RSP;
    if reads_rsp || insn.code() != iced_x86::Code::Call_rm64 {
        return None;
    }
    // No prefix is FF.
    let modrm = bytes.iter().position(|&byte| byte == 0xff)? + 1;
    bytes[modrm] ^= (2 ^ 4) << 3;
    Some(())
}

impl Isa for X86_64 {
    fn shape(&self) -> &'static Shape {
        &Shape { align: 1, patch_len: 5, reach: 1 << 31, atomic_unit: 8, spin: &[JMP_SHORT, -2i8 as u8] }
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        disassemble(code, pc).map(|(insn, _)| summarise(&insn))
    }

    /// Looks at the opcode alone, because it runs at every byte of several kilobytes.
    fn guess_target(&self, code: &[u8], pc: u64) -> Option<u64> {
        let distance = match *code {
            [0x70..=0x7f | 0xe0..=0xe3 | JMP_SHORT, distance, ..] => 2 + i64::from(distance as i8),
            [CALL | JMP, a, b, c, d, ..] => 5 + i64::from(i32::from_le_bytes([a, b, c, d])),
            // jcc and xbegin.
            [0x0f, 0x80..=0x8f, a, b, c, d, ..] | [0xc7, 0xf8, a, b, c, d, ..] => {
                6 + i64::from(i32::from_le_bytes([a, b, c, d]))
            }
            _ => return None,
        };
        Some(pc.wrapping_add_signed(distance))
    }

    /// `jmp [rip + slot]`, perhaps after `endbr64`, and after the `mov r11d, index` that mold puts first.
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        let mut at = self.kept(code);
        at += if code[at..].starts_with(&[0x41, 0xbb]) { 6 } else { 0 };
        at += usize::from(code.get(at) == Some(&BND));
        code.get(at..)?.starts_with(&JMP_RIP).then_some(at + 6)
    }

    fn kept(&self, code: &[u8]) -> usize {
        if code.starts_with(&ENDBR64) { ENDBR64.len() } else { 0 }
    }

    fn jump(&self, out: &mut Code, to: u64, _: &[u8]) -> Option<()> {
        relative(out, &[JMP], to, &[])
    }

    fn island(&self, out: &mut Code, _: &[u8], replacement: u64) -> Option<()> {
        let literal = out.literal(replacement.to_le_bytes())?;
        relative(out, &JMP_RIP, literal, &[])
    }

    fn enter(&self, out: &mut Code, _: u64, _: &[u8]) -> Option<()> {
        out.bytes(&ENDBR64);
        Some(())
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, _: &[u8]) -> Option<()> {
        let (insn, offsets) = disassemble(bytes, pc)?;
        let Insn { len, flow, target, operand } = summarise(&insn);
        let mut bytes = bytes[..len].to_vec();
        if flow == Flow::Call && !self.shadow_stack {
            let literal = out.literal(insn.next_ip().to_le_bytes())?;
            relative(out, &PUSH_RIP, literal, &[])?;
            match target {
                Some(target) => return self.jump(out, target, &[]),
                None => indirect_call_to_jump(&insn, &mut bytes)?,
            }
        }
        match (target, operand) {
            (Some(target), _) => match (offsets.immediate_size(), bytes[len - 2]) {
                (4, _) => relative(out, &bytes[..len - 4], target, &[]),
                (1, JMP_SHORT) => self.jump(out, target, &[]),
                (1, jcc @ 0x70..=0x7f) => relative(out, &[0x0f, jcc + 0x10], target, &[]),
                // `loop` and `jrcxz` have no long form. Taken, they skip a short jump that skips the long one.
                (1, _) => {
                    out.bytes(&bytes[..len - 1]);
                    out.bytes(&[2, JMP_SHORT, 5]);
                    self.jump(out, target, &[])
                }
                _ => None,
            },
            (None, Some(_)) if insn.memory_base() == Register::EIP => None,
            (None, Some(address)) => {
                let at = offsets.displacement_offset();
                relative(out, &bytes[..at], address, &bytes[at + 4..])
            }
            (None, None) => {
                out.bytes(&bytes);
                Some(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Without the pool, whose first literal is 0x20 bytes before the code.
    fn moved(shadow_stack: bool, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut out = Code::with_pool(0x1000 - 0x20);
        X86_64 { shadow_stack }.relocate(&mut out, bytes, 0x3000, bytes).map(|()| out.finish().split_off(0x20))
    }

    #[test]
    fn a_displacement_before_an_immediate_is_found() {
        // cmp byte ptr [rip + 0x10], 7
        assert_eq!(moved(false, &[0x80, 0x3d, 0x10, 0, 0, 0, 7]).unwrap(), [0x80, 0x3d, 0x10, 0x20, 0, 0, 7]);
    }

    #[test]
    fn a_call_becomes_a_push_and_a_jump() {
        // call r11
        assert_eq!(moved(false, &[0x41, 0xff, 0xd3]).unwrap(), [0xff, 0x35, 0xda, 0xff, 0xff, 0xff, 0x41, 0xff, 0xe3]);
        // call [rsp + 8]
        assert_eq!(moved(false, &[0xff, 0x54, 0x24, 0x08]), None);
    }

    #[test]
    fn a_call_stays_a_call_under_a_shadow_stack() {
        assert_eq!(moved(true, &[CALL, 0x10, 0, 0, 0]).unwrap(), [CALL, 0x10, 0x20, 0, 0]);
    }
}
