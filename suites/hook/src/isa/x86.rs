//! x86-64 and i686 (Intel SDM, volume 2), decoded by `iced-x86`.
//!
//! - The patch is one `jmp rel32`, which is 5 bytes long. It reaches 2 GiB on x86-64. On i686 addresses wrap, so it
//!   reaches everywhere. No jump needs a register.
//! - `endbr64` or `endbr32` stays in place, and the callable original starts with one.
//! - A moved `call` pushes its old return address and jumps. A shadow stack would refuse that return, so under one it
//!   stays a `call`, and an unwinder stops at the copy. Linux has shadow stacks only on x86-64.
//! - Position-independent code on i686 finds its data from the return address of a call, which is thus kept too.

use iced_x86::{ConstantOffsets, Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::{Code, Flow, Insn, Isa, Shape, field};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum X86 {
    I686,
    X86_64 { shadow_stack: bool },
}

const ENDBR32: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfb];
const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
const BND: u8 = 0xf2;
const CALL: u8 = 0xe8;
const JMP: u8 = 0xe9;
const JMP_SHORT: u8 = 0xeb;
const PUSH: u8 = 0x68;
/// `jmp [rip + disp32]` on x86-64, and `jmp [disp32]` on i686.
const JMP_MEMORY: [u8; 2] = [0xff, 0x25];
const JMP_EBX: [u8; 2] = [0xff, 0xa3];
const PUSH_RIP: [u8; 2] = [0xff, 0x35];

impl X86 {
    pub(crate) fn for_this_thread() -> &'static Self {
        std::cfg_select! {
            target_arch = "x86_64" => {
                let mut pointer = 0usize;
                // SAFETY: `rdsspq` only reads the shadow-stack pointer, and is a no-op where there is none.
                unsafe { std::arch::asm!("rdsspq {}", inout(reg) pointer, options(nomem, nostack, preserves_flags)) };
                if pointer == 0 { &Self::X86_64 { shadow_stack: false } } else { &Self::X86_64 { shadow_stack: true } }
            }
            _ => { &Self::I686 }
        }
    }

    fn landing_pad(self) -> &'static [u8] {
        if self == Self::I686 { &ENDBR32 } else { &ENDBR64 }
    }

    /// Emits `head`, the 32-bit distance from the end of the instruction to `address`, and `tail`.
    fn relative(self, out: &mut Code, head: &[u8], address: u64, tail: &[u8]) -> Option<()> {
        let distance = out.distance(address).checked_sub((head.len() + 4 + tail.len()) as i64)?;
        let distance = match self {
            Self::I686 => u32::try_from(address).ok().map(|_| distance as u32)?,
            Self::X86_64 { .. } => field(distance, 1, 32)?,
        };
        out.bytes(head);
        out.bytes(&distance.to_le_bytes());
        out.bytes(tail);
        Some(())
    }

    fn push(self, out: &mut Code, value: u64) -> Option<()> {
        if self == Self::I686 {
            out.bytes(&[PUSH]);
            out.bytes(&u32::try_from(value).ok()?.to_le_bytes());
            return Some(());
        }
        let literal = out.literal(value.to_le_bytes())?;
        self.relative(out, &PUSH_RIP, literal, &[])
    }

    fn disassemble(self, code: &[u8], pc: u64) -> Option<(Instruction, ConstantOffsets)> {
        let mut decoder = Decoder::with_ip(if self == Self::I686 { 32 } else { 64 }, code, pc, DecoderOptions::NONE);
        let insn = decoder.decode();
        // A branch with a 16-bit operand clears the upper half of the address, so no program has one.
        let is_valid = !insn.is_invalid() && insn.op0_kind() != OpKind::NearBranch16;
        is_valid.then(|| (insn, decoder.get_constant_offsets(&insn)))
    }
}

fn summarise(insn: &Instruction) -> Insn {
    let target =
        matches!(insn.op0_kind(), OpKind::NearBranch32 | OpKind::NearBranch64).then(|| insn.near_branch_target());
    let flow = match insn.mnemonic() {
        Mnemonic::Call => Flow::Call,
        Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Retf | Mnemonic::Ud2 => Flow::Jump,
        _ if target.is_some() => Flow::Branch,
        _ => Flow::Next,
    };
    let operand = insn.is_ip_rel_memory_operand().then(|| insn.ip_rel_memory_address());
    Insn { len: insn.len(), flow, target, operand }
}

/// Turns `call r/m` (FF /2) into `jmp r/m` (FF /4). It will run after a push, so it must not read `rsp`.
fn indirect_call_to_jump(insn: &Instruction, bytes: &mut [u8]) -> Option<()> {
    let reads_rsp =
        [insn.memory_base(), insn.op0_register()].iter().any(|base| matches!(base, Register::RSP | Register::ESP));
    if reads_rsp || !matches!(insn.code(), iced_x86::Code::Call_rm64 | iced_x86::Code::Call_rm32) {
        return None;
    }
    // No prefix is FF.
    let modrm = bytes.iter().position(|&byte| byte == 0xff)? + 1;
    bytes[modrm] ^= (2 ^ 4) << 3;
    Some(())
}

impl Isa for X86 {
    fn shape(&self) -> &'static Shape {
        const SPIN: &[u8] = &[JMP_SHORT, -2i8 as u8];
        match self {
            Self::I686 => &Shape { align: 1, patch_len: 5, reach: 1 << 32, atomic_unit: 4, spin: SPIN },
            Self::X86_64 { .. } => &Shape { align: 1, patch_len: 5, reach: 1 << 31, atomic_unit: 8, spin: SPIN },
        }
    }

    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn> {
        self.disassemble(code, pc).map(|(insn, _)| summarise(&insn))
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
        let target = pc.wrapping_add_signed(distance);
        Some(if *self == Self::I686 { (target as u32).into() } else { target })
    }

    /// A jump through a slot, perhaps after a landing pad, and after the `mov` of an index that mold puts first.
    fn plt_stub(&self, code: &[u8]) -> Option<usize> {
        const MOV_ECX: &[u8] = &[0xb9];
        const MOV_R11D: &[u8] = &[0x41, 0xbb];
        let (mut at, is_i686) = (self.kept(code), *self == Self::I686);
        let index = if is_i686 { MOV_ECX } else { MOV_R11D };
        at += if code[at..].starts_with(index) { index.len() + 4 } else { 0 };
        at += usize::from(code.get(at) == Some(&BND));
        let jump = code.get(at..)?;
        (jump.starts_with(&JMP_MEMORY) || (is_i686 && jump.starts_with(&JMP_EBX))).then_some(at + 6)
    }

    fn kept(&self, code: &[u8]) -> usize {
        if code.starts_with(self.landing_pad()) { self.landing_pad().len() } else { 0 }
    }

    fn jump(&self, out: &mut Code, to: u64, _: &[u8]) -> Option<()> {
        self.relative(out, &[JMP], to, &[])
    }

    fn island(&self, out: &mut Code, _: &[u8], replacement: u64) -> Option<()> {
        let literal = out.literal(replacement.to_le_bytes())?;
        if *self == Self::I686 {
            out.bytes(&JMP_MEMORY);
            out.bytes(&u32::try_from(literal).ok()?.to_le_bytes());
            return Some(());
        }
        self.relative(out, &JMP_MEMORY, literal, &[])
    }

    fn enter(&self, out: &mut Code, _: u64, _: &[u8]) -> Option<()> {
        out.bytes(self.landing_pad());
        Some(())
    }

    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, _: &[u8]) -> Option<()> {
        let (insn, offsets) = self.disassemble(bytes, pc)?;
        let Insn { len, flow, target, operand } = summarise(&insn);
        let mut bytes = bytes[..len].to_vec();
        if flow == Flow::Call && *self != (Self::X86_64 { shadow_stack: true }) {
            self.push(out, insn.next_ip())?;
            match target {
                Some(target) => return self.jump(out, target, &[]),
                None => indirect_call_to_jump(&insn, &mut bytes)?,
            }
        }
        match (target, operand) {
            (Some(target), _) => match (offsets.immediate_size(), bytes[len - 2]) {
                (4, _) => self.relative(out, &bytes[..len - 4], target, &[]),
                (1, JMP_SHORT) => self.jump(out, target, &[]),
                (1, jcc @ 0x70..=0x7f) => self.relative(out, &[0x0f, jcc + 0x10], target, &[]),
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
                self.relative(out, &bytes[..at], address, &bytes[at + 4..])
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
        X86::X86_64 { shadow_stack }.relocate(&mut out, bytes, 0x3000, bytes).map(|()| out.finish().split_off(0x20))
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
    fn on_i686_a_call_pushes_its_old_return_address_and_may_wrap() {
        let mut out = Code::at(0x1000);
        X86::I686.relocate(&mut out, &[CALL, 0x10, 0, 0, 0], 0xf000_0000, &[]).unwrap();
        assert_eq!(out.finish(), [PUSH, 0x05, 0, 0, 0xf0, JMP, 0x0b, 0xf0, 0xff, 0xef]);
    }

    #[test]
    fn each_linker_s_stub_is_known_by_its_length() {
        const JUMP: &[u8] = &[0xff, 0x25, 1, 2, 3, 4];
        const BY_EBX: &[u8] = &[0xff, 0xa3, 1, 2, 3, 4];
        let x86_64 = X86::X86_64 { shadow_stack: false };
        let length = |isa: X86, parts: &[&[u8]]| isa.plt_stub(&parts.concat());
        assert_eq!(length(x86_64, &[JUMP]), Some(6));
        assert_eq!(length(x86_64, &[&ENDBR64, &[BND], JUMP]), Some(11));
        assert_eq!(length(x86_64, &[&ENDBR64, &[0x41, 0xbb, 7, 0, 0, 0], JUMP]), Some(16));
        assert_eq!(length(x86_64, &[BY_EBX]), None);
        assert_eq!(length(X86::I686, &[&ENDBR32, &[0xb9, 7, 0, 0, 0], BY_EBX]), Some(15));
        assert_eq!(length(X86::I686, &[&[0x90], JUMP]), None);
    }

    #[test]
    fn every_form_of_branch_is_guessed_as_it_is_decoded() {
        let opcodes: [&[u8]; 7] = [&[0x74], &[0xe2], &[JMP_SHORT], &[CALL], &[JMP], &[0x0f, 0x85], &[0xc7, 0xf8]];
        for isa in [X86::I686, X86::X86_64 { shadow_stack: false }] {
            for code in opcodes.map(|opcode| [opcode, &[0xf0, 0xff, 0xff, 0xff]].concat()) {
                assert_eq!(isa.guess_target(&code, 8).unwrap(), isa.decode(&code, 8).unwrap().target.unwrap());
            }
        }
    }

    #[test]
    fn what_a_copy_would_get_wrong_is_refused() {
        // lea eax, [eip + 0x10], whose result is cut to 32 bits.
        assert_eq!(moved(false, &[0x67, 0x8d, 0x05, 0x10, 0, 0, 0]), None);
        // jmp .+0x14, with a 16-bit operand.
        assert_eq!(X86::I686.decode(&[0x66, JMP, 0x10, 0], 0x3000), None);
    }

    #[test]
    fn a_call_stays_a_call_under_a_shadow_stack() {
        assert_eq!(moved(true, &[CALL, 0x10, 0, 0, 0]).unwrap(), [CALL, 0x10, 0x20, 0, 0]);
    }
}
