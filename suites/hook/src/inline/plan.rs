//! From the bytes of a function to the bytes of its patch and trampoline. Pure, like [`crate::isa`].

use std::ops::Range;

use crate::Error;
use crate::isa::{Code, Flow, Insn, Isa};

/// How far either side of a function to look for branches into its patch. Assembly routines that share code are
/// neighbours: glibc's `mempcpy` jumps to the second instruction of `memmove`.
pub(super) const NEIGHBOURHOOD: usize = 2048;

/// No island with its trampoline is longer.
pub(super) const MAX_SLOT: usize = 256;

/// The code around a function, as it is without hooks.
pub(super) struct Text<'a> {
    pub(super) start: u64,
    pub(super) bytes: &'a [u8],
    /// The extent of the function around an address, where the object says.
    pub(super) function_at: &'a dyn Fn(u64) -> Option<Range<u64>>,
}

impl Text<'_> {
    fn from(&self, address: u64) -> &[u8] {
        address.checked_sub(self.start).and_then(|offset| self.bytes.get(offset as usize..)).unwrap_or_default()
    }

    /// The instructions from `start` on, up to the first that does not decode.
    fn walk(&self, isa: &dyn Isa, start: u64) -> impl Iterator<Item = (u64, Insn)> {
        let at = move |pc| isa.decode(self.from(pc), pc).map(|insn| (pc, insn));
        std::iter::successors(at(start), move |(pc, insn)| at(pc + insn.len as u64))
    }

    /// For code that has no extent on record: the first jump or return that no earlier branch passes over.
    fn guess_end(&self, isa: &dyn Isa, entry: u64) -> u64 {
        let (mut end, mut furthest) = (entry, entry);
        for (pc, insn) in self.walk(isa, entry) {
            end = pc + insn.len as u64;
            let inside = |target: &u64| insn.flow != Flow::Call && !self.from(*target).is_empty();
            furthest = furthest.max(insn.target.filter(inside).unwrap_or(0));
            if insn.flow == Flow::Jump && furthest < end {
                break;
            }
        }
        end
    }
}

/// A function that can be patched.
pub(super) struct Plan {
    isa: &'static dyn Isa,
    entry: u64,
    /// The bytes from the entry to the end of the last displaced instruction.
    pub(super) head: Vec<u8>,
    kept: usize,
    displaced: Vec<(u64, Insn)>,
}

/// What to write for one replacement, once the slot for its island and trampoline is chosen.
pub(super) struct Assembly {
    pub(super) slot: Vec<u8>,
    pub(super) patch: Vec<u8>,
    /// A pointer to the callable original.
    pub(super) trampoline: u64,
    /// Where a thread goes from each instruction boundary inside the patch when it is written.
    pub(super) moves_in: Vec<(u64, u64)>,
    /// The same for when it is taken out.
    pub(super) moves_out: Vec<(u64, u64)>,
}

impl Plan {
    pub(super) fn new(isa: &'static dyn Isa, text: &Text, entry: u64) -> Result<Self, Error> {
        let pointer = |entry: u64| (entry | isa.state_bit()) as usize;
        let (address, code, known) = (pointer(entry), text.from(entry), (text.function_at)(entry));
        // A function that only tail-calls through the GOT looks like a stub, but is on record as a function.
        if isa.plt_stub(code).is_some_and(|len| known != Some(entry..entry + len as u64)) {
            return Err(Error::PltStub { address });
        }
        let function = known.clone().unwrap_or_else(|| entry..text.guess_end(isa, entry));
        if function.start != entry {
            return Err(Error::NotAnEntry { address, entry: pointer(function.start) });
        }
        let kept = isa.kept(code);
        let needed = kept + isa.shape().patch_len;
        let patch = entry + kept as u64..entry + needed as u64;
        let too_short = |end: u64| Error::TooShort { address, length: (end - entry) as usize, needed };
        if known.is_some() && function.end < patch.end {
            return Err(too_short(function.end));
        }

        let (mut displaced, mut pc) = (Vec::new(), patch.start);
        while pc < patch.end {
            let insn = isa.decode(text.from(pc), pc).ok_or(Error::Unrelocatable { address: pc as usize })?;
            let next = pc + insn.len as u64;
            match insn.flow {
                Flow::Jump if next < patch.end => return Err(too_short(next)),
                // A thread that is in the callee would return into the patch.
                Flow::Call if next < patch.end => return Err(Error::BranchIntoPatch { address, from: pc as usize }),
                _ => displaced.push((pc, insn)),
            }
            pc = next;
        }
        if let Some(from) = intruder(isa, text, function, patch) {
            return Err(Error::BranchIntoPatch { address, from: from as usize });
        }
        Ok(Self { isa, entry, head: code[..(pc - entry) as usize].to_vec(), kept, displaced })
    }

    pub(super) fn patch_address(&self) -> u64 {
        self.entry + self.kept as u64
    }

    /// The bytes that the patch replaces.
    pub(super) fn covered(&self) -> &[u8] {
        &self.head[self.kept..][..self.isa.shape().patch_len]
    }

    /// Where a slot may lie: within reach of the function, and of all that the displaced instructions refer to.
    pub(super) fn window(&self) -> Range<u64> {
        let reach = self.isa.shape().reach - 2 * MAX_SLOT as u64;
        let needs = self.displaced.iter().flat_map(|(_, insn)| [insn.target, insn.operand]).flatten();
        let (low, high) = needs.fold((self.entry, self.entry), |(low, high), need| (low.min(need), high.max(need)));
        high.saturating_sub(reach)..low.saturating_add(reach)
    }

    pub(super) fn assemble(&self, slot: u64, replacement: u64) -> Result<Assembly, Error> {
        let (isa, (kept, displaced), start) = (self.isa, self.head.split_at(self.kept), self.patch_address());
        let out_of_reach = || Error::NoRoomNearby { address: self.entry as usize };
        let mut out = Code::with_pool(slot);
        let island = out.here();
        isa.island(&mut out, kept, replacement).ok_or_else(out_of_reach)?;
        out.bytes(&[0; 16][..out.here().wrapping_neg() as usize % 16]);

        let (trampoline, mut moves_in) = (out.here(), Vec::new());
        isa.enter(&mut out, self.entry, kept).ok_or_else(out_of_reach)?;
        for &(pc, insn) in &self.displaced {
            moves_in.extend((pc != start).then_some((pc, out.here())));
            let bytes = &displaced[(pc - start) as usize..][..insn.len];
            isa.relocate(&mut out, bytes, pc, displaced).ok_or(Error::Unrelocatable { address: pc as usize })?;
        }
        isa.jump(&mut out, start + displaced.len() as u64, displaced).ok_or_else(out_of_reach)?;

        // The island costs a load and an indirect branch, so a replacement within reach is entered directly.
        let jump = |to| {
            let mut patch = Code::at(start);
            isa.jump(&mut patch, to, &[]).map(|()| patch.finish())
        };
        let state = isa.state_bit();
        let direct =
            if isa.needs_island(kept) || replacement & state != state { None } else { jump(replacement - state) };
        let patch = direct.or_else(|| jump(island)).ok_or_else(out_of_reach)?;
        // Part of a patch changes only a scratch register, so a thread that has run that part can start again.
        let boundaries = Text { start, bytes: &patch, function_at: &|_| None };
        let moves_out = boundaries.walk(isa, start).skip(1).map(|(pc, _)| (pc, start)).collect();
        Ok(Assembly { slot: out.finish(), patch, trampoline: trampoline | state, moves_in, moves_out })
    }
}

/// A branch that lands inside the patch, or a loop back to the entry, which would run the replacement on every turn.
fn intruder(isa: &dyn Isa, text: &Text, function: Range<u64>, patch: Range<u64>) -> Option<u64> {
    let suspects = isa.suspects(text.bytes, text.start, function.start..patch.end);
    suspects.into_iter().find_map(|(suspect, target)| {
        let (own, lands_inside) = (function.contains(&suspect), target > patch.start);
        if isa.has_data_among_code() {
            // Nothing tells an instruction from a literal, so the suspect counts as one.
            let is_call = isa.decode(text.from(suspect), suspect).is_some_and(|insn| insn.flow == Flow::Call);
            return (lands_inside || (own && !is_call)).then_some(suspect);
        }
        let start = match (own, lands_inside) {
            (true, _) => function.start,
            (false, true) => (text.function_at)(suspect)?.start,
            (false, false) => return None,
        };
        // Only decoding from the start of its function tells whether the suspect is an instruction at all.
        match text.walk(isa, start).find(|(pc, insn)| pc + insn.len as u64 > suspect) {
            Some((pc, insn)) => {
                (insn.target == Some(target) && (lands_inside || insn.flow != Flow::Call)).then_some(pc)
            }
            None => Some(suspect),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::{aarch64::Aarch64, loongarch64::Loongarch64, ppc64le::Ppc64le, riscv64::Riscv64, s390x::S390x};
    use crate::isa::{arm::Arm, thumb::Thumb};

    const ENTRY: u64 = 1 << 40;

    fn plan(isa: &'static dyn Isa, bytes: &[u8]) -> Result<Plan, Error> {
        Plan::new(isa, &Text { start: ENTRY, bytes, function_at: &|_| None }, ENTRY)
    }

    #[test]
    fn threads_move_to_the_copy_of_their_instruction() {
        // c.nop; li a7, 63; c.nop; c.ret
        let plan = plan(&Riscv64, &[0x01, 0x00, 0x93, 0x08, 0xf0, 0x03, 0x01, 0x00, 0x82, 0x80]).unwrap();
        let Assembly { trampoline, moves_in, moves_out, .. } = plan.assemble(ENTRY + 0x1000_0000, 1 << 43).unwrap();
        assert_eq!(moves_in, [(ENTRY + 2, trampoline + 2), (ENTRY + 6, trampoline + 6)]);
        assert_eq!(moves_out, [(ENTRY + 4, ENTRY)]);
    }

    #[test]
    fn a_loop_is_found_in_code_of_unknown_extent() {
        // subs x0, x0, 1; b.eq .+8; ret; b .-12
        let words = [0xf100_0400, 0x5400_0040, 0xd65f_03c0, 0x17ff_fffd].map(u32::to_le_bytes);
        let refusal = plan(&Aarch64, words.as_flattened()).err();
        assert!(matches!(refusal, Some(Error::BranchIntoPatch { from, .. }) if from == (ENTRY + 12) as usize));
    }

    /// RISC-V's, whose patch has 8 bytes.
    const NOP: [u8; 4] = 0x0000_0013u32.to_le_bytes();
    const RET: [u8; 4] = 0x0000_8067u32.to_le_bytes();
    /// `jalr a5`
    const CALL: [u8; 4] = 0x0007_80e7u32.to_le_bytes();

    #[test]
    fn a_function_may_end_or_call_where_its_patch_ends_and_no_sooner() {
        let of_length = |code: &[[u8; 4]], length: u64| {
            let text = Text { start: ENTRY, bytes: code.as_flattened(), function_at: &|_| Some(ENTRY..ENTRY + length) };
            Plan::new(&Riscv64, &text, ENTRY).map(|plan| plan.head.len())
        };
        assert!(matches!(of_length(&[NOP, RET, NOP], 8), Ok(8)));
        assert!(matches!(of_length(&[NOP, CALL, RET], 12), Ok(8)));
        assert!(matches!(of_length(&[NOP, NOP, RET], 4), Err(Error::TooShort { length: 4, needed: 8, .. })));
        assert!(matches!(of_length(&[RET, NOP, RET], 12), Err(Error::TooShort { length: 4, needed: 8, .. })));
        assert!(matches!(of_length(&[CALL, NOP, RET], 12), Err(Error::BranchIntoPatch { .. })));
    }

    #[test]
    fn code_of_unknown_extent_ends_at_the_first_return_that_no_branch_passes_over() {
        let end = |words: &[u32]| {
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            Text { start: ENTRY, bytes: &bytes, function_at: &|_| None }.guess_end(&Aarch64, ENTRY) - ENTRY
        };
        let (nop, ret) = (0xd503_201f, 0xd65f_03c0);
        assert_eq!(end(&[nop, ret, nop, ret]), 8);
        // b.eq .+8, then bl .+8, then a b.eq that leaves the text.
        assert_eq!(end(&[0x5400_0040, ret, nop, ret, nop]), 16);
        assert_eq!(end(&[0x9400_0002, ret, nop, ret, nop]), 8);
        assert_eq!(end(&[0x5400_0400, ret, nop, ret, nop]), 8);
    }

    #[test]
    fn a_replacement_within_reach_is_entered_directly_and_a_trampoline_is_aligned() {
        let (plan, slot) = (plan(&Riscv64, [NOP, NOP, RET].as_flattened()).unwrap(), ENTRY + 0x10_0000);
        for (replacement, first_stop) in [(ENTRY + 0x4000, ENTRY + 0x4000), (1 << 43, slot + 32)] {
            let assembly = plan.assemble(slot, replacement).unwrap();
            assert_eq!(Riscv64.decode(&assembly.patch, ENTRY).unwrap().target, Some(first_stop));
            assert_eq!(assembly.trampoline % 16, 0);
        }
    }

    #[test]
    fn in_code_with_data_among_it_any_branch_into_the_patch_counts_but_a_call_of_the_entry() {
        let intrudes = |before: u32, within: u32| {
            // The function is `nop; nop; WITHIN; bx lr`, and follows the word `before`.
            let words = [before, 0xe320_f000, 0xe320_f000, within, 0xe12f_ff1e].map(u32::to_le_bytes);
            let text = Text { start: 0x1000, bytes: words.as_flattened(), function_at: &|_| None };
            intruder(&Arm, &text, 0x1004..0x1014, 0x1004..0x100c)
        };
        let branch = |from: u32, to: u32| 0xea00_0000 | to.wrapping_sub(from + 8) >> 2 & 0xff_ffff;
        let call = |from, to| branch(from, to) | 1 << 24;
        assert_eq!(intrudes(branch(0x1000, 0x1004), call(0x100c, 0x1004)), None);
        assert_eq!(intrudes(branch(0x1000, 0x1008), 0), Some(0x1000));
        assert_eq!(intrudes(0, call(0x100c, 0x1008)), Some(0x100c));
        assert_eq!(intrudes(0, branch(0x100c, 0x1004)), Some(0x100c));
    }

    #[test]
    fn any_accepted_function_fits_a_slot_at_either_end_of_its_window() {
        let isas: [&'static dyn Isa; 7] = [&Aarch64, &Arm, &Thumb, &Loongarch64, &Ppc64le, &Riscv64, &S390x];
        let (mut random, mut assembled) = (fastrand::Rng::with_seed(13), 0);
        for isa in isas.into_iter().cycle().take(2100) {
            let Ok(plan) = plan(isa, &random.u128(..).to_le_bytes()) else { continue };
            for slot in [plan.window().start.next_multiple_of(16), (plan.window().end - MAX_SLOT as u64) & !15] {
                match plan.assemble(slot, u64::MAX << 12) {
                    Ok(assembly) => assert!(assembly.slot.len() <= MAX_SLOT),
                    Err(Error::Unrelocatable { .. }) => continue,
                    Err(error) => panic!("{error} for {:02x?}", plan.head),
                }
                assembled += 1;
            }
        }
        assert!(assembled > 3000, "only {assembled}");
    }
}
