//! What must hold for every ISA, checked on seeded random instructions.

use super::*;

/// Where the instructions under test are, and where their copies go.
pub(super) const PC: u64 = 0x7ff8_8000_0808;
pub(super) const COPY: u64 = 0x7ff8_8010_0020;

fn all() -> Vec<(&'static str, &'static dyn Isa)> {
    vec![
        ("aarch64", &aarch64::Aarch64),
        ("arm", &arm::Arm),
        ("loongarch64", &loongarch64::Loongarch64),
        ("ppc64le", &ppc64le::Ppc64le),
        ("riscv64", &riscv64::Riscv64),
        ("s390x", &s390x::S390x),
        ("thumb", &thumb::Thumb),
        #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
        ("x86_64", &x86::X86::X86_64 { shadow_stack: false }),
        #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
        ("i686", &x86::X86::I686),
    ]
}

/// [`PC`] and [`COPY`], cut down for an ISA with 32-bit addresses.
fn places(name: &str) -> [u64; 2] {
    [PC, COPY].map(|address| if matches!(name, "i686" | "arm" | "thumb") { address & 0xffff_ffff } else { address })
}

/// The pool and the code of a copy.
fn moved(isa: &dyn Isa, bytes: &[u8], [pc, copy]: [u64; 2]) -> Option<(Vec<u8>, Vec<u8>)> {
    let mut out = Code::with_pool(copy - Code::POOL as u64);
    isa.relocate(&mut out, bytes, pc, bytes)?;
    let mut pool = out.finish();
    let code = pool.split_off(Code::POOL);
    Some((pool, code))
}

pub(super) fn moved_words(isa: &dyn Isa, words: &[u32]) -> Option<(Vec<u64>, Vec<u32>)> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let (pool, code) = moved(isa, &bytes, [PC, COPY])?;
    let pool = pool.as_chunks().0.iter().map(|literal| u64::from_le_bytes(*literal)).collect();
    Some((pool, code.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()))
}

/// Where control leaves the copy, if its conditional branch is `taken` or not.
fn exit(isa: &dyn Isa, code: &[u8], copy: u64, taken: bool) -> u64 {
    let mut pc = copy;
    while (copy..copy + code.len() as u64).contains(&pc) {
        let insn = isa.decode(&code[(pc - copy) as usize..], pc).unwrap();
        pc = insn.target.filter(|_| taken || insn.flow != Flow::Branch).unwrap_or(pc + insn.len as u64);
    }
    pc
}

#[test]
fn a_moved_instruction_leads_where_it_did() {
    for (name, isa) in all() {
        let [pc, copy] = places(name);
        let (mut random, mut branches) = (fastrand::Rng::with_seed(5), 0);
        for _ in 0..6000 {
            let bytes = random.u128(..).to_le_bytes();
            let Some(insn) = isa.decode(&bytes, pc) else { continue };
            let bytes = &bytes[..insn.len];
            let Some((_, code)) = moved(isa, bytes, [pc, copy]) else { continue };
            let end = copy + code.len() as u64;
            match (insn.flow, insn.target) {
                (Flow::Branch, Some(target)) => {
                    let mut exits = [exit(isa, &code, copy, true), exit(isa, &code, copy, false)];
                    // These two negate the condition.
                    if matches!(name, "riscv64" | "thumb") {
                        exits.reverse();
                    }
                    assert_eq!(exits, [target, end], "{name} {bytes:02x?}");
                    branches += 1;
                }
                (Flow::Jump | Flow::Call, Some(target)) => {
                    assert_eq!(exit(isa, &code, copy, true), target, "{name} {bytes:02x?}");
                }
                (Flow::Next, None) if insn.operand.is_some() => {
                    assert_eq!(isa.decode(&code, copy).unwrap().operand, insn.operand, "{name} {bytes:02x?}");
                }
                _ => {}
            }
            if let Some(target) = insn.target {
                assert!(!isa.suspects(bytes, pc, target..target + 1).is_empty(), "{name} {bytes:02x?}");
            }
        }
        assert!(branches >= 10, "{name} met only {branches} conditional branches");
    }
}

#[test]
fn a_jump_lands_exactly_or_is_refused() {
    for (name, isa) in all() {
        let [pc, _] = places(name);
        let shape = isa.shape();
        // On i686 a jump reaches every address, and these are about 2 GiB away on either side.
        let (reach, mut random) =
            (if name == "i686" { (1 << 31) - 0x810 } else { shape.reach as i64 }, fastrand::Rng::with_seed(7));
        let edges = [8 - reach, reach - 8, 0x7fc, 0x800, -0x800, -0x804];
        for distance in edges.into_iter().chain((0..500).map(|_| random.i64(8 - reach..reach))) {
            let to = pc.wrapping_add_signed(distance & -(shape.align as i64));
            let mut out = Code::at(pc);
            isa.jump(&mut out, to, &[]).unwrap();
            let code = out.finish();
            assert_eq!((code.len(), isa.decode(&code, pc).unwrap().target), (shape.patch_len, Some(to)), "{name}");
        }
        let reach = shape.reach as i64;
        for distance in [reach + 8, -reach - 0x1008, i64::MAX, i64::MIN] {
            assert_eq!(isa.jump(&mut Code::at(pc), pc.wrapping_add_signed(distance), &[]), None, "{name} {distance}");
        }
    }
}

#[test]
fn an_island_holds_the_whole_address_as_a_literal() {
    const ADDRESS: u64 = 0xfedc_ba98_8765_4820;
    for (name, isa) in all() {
        let [pc, _] = places(name);
        let mut out = Code::with_pool(pc);
        isa.island(&mut out, &[], ADDRESS).unwrap();
        let literal = if name == "s390x" { ADDRESS.to_be_bytes() } else { ADDRESS.to_le_bytes() };
        assert!(out.finish().starts_with(&literal), "{name}");
    }
}

#[test]
fn a_spin_branches_to_itself_wherever_a_patch_may_not_be_one_store() {
    for (name, isa) in all() {
        let shape = isa.shape();
        let [pc, _] = places(name);
        let expected = (shape.patch_len > shape.align).then(|| Insn::new(shape.spin.len(), Flow::Jump, Some(pc)));
        assert_eq!(isa.decode(shape.spin, pc), expected, "{name}");
    }
}

#[test]
fn cut_off_code_is_never_read_past_its_end() {
    for (name, isa) in all() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..500 {
            let bytes = &random.u64(..).to_le_bytes()[..random.usize(..8)];
            assert!(isa.decode(bytes, PC).is_none_or(|insn| insn.len <= bytes.len()), "{name} {bytes:02x?}");
            assert!(isa.kept(bytes) <= bytes.len() && isa.plt_stub(bytes).is_none(), "{name} {bytes:02x?}");
        }
    }
}
