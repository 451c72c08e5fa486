//! Made-up faults on made-up cells that resemble the bundled ones.

use super::Cause::{AddressSpace, Arch, CharSign, CpuFeature, Everywhere, Libc, PageSize, PointerWidth, VectorLength};
use super::traits::Leads;
use super::*;
use crate::model::properties::{self as keys, Key, Value, platform};
use crate::model::{CellId, Properties};

/// Target, byte order, pointer width, `char`'s sign, the features that its probe reads.
const TARGETS: &[(&str, &str, u32, bool, &str)] = &[
    ("aarch64", "little", 64, false, "lse sve sve2"),
    ("armv7", "little", 32, false, ""),
    ("i686", "little", 32, true, "avx2"),
    ("ppc64le", "little", 64, false, ""),
    ("riscv64", "little", 64, false, "v zbb tail-ones"),
    ("riscv64-musl", "little", 64, false, "v zbb tail-ones"),
    ("s390x", "big", 64, false, ""),
    ("x86_64", "little", 64, true, "avx2"),
];

/// Target, cpu, page size in KiB for system mode or else 0, vector bits, address bits, features.
const CELLS: &[(&str, &str, u64, u32, u32, &str)] = &[
    ("aarch64", "a53", 0, 128, 47, ""),
    ("aarch64", "n1", 0, 128, 47, "lse"),
    ("aarch64", "sve128", 0, 128, 47, "lse sve sve2"),
    ("aarch64", "sve256", 0, 256, 47, "lse sve"),
    ("aarch64", "sve512", 0, 512, 47, "lse sve"),
    ("aarch64", "sve2048", 0, 2048, 47, "lse sve sve2"),
    ("aarch64", "n1", 4, 128, 48, "lse"),
    ("aarch64", "n1", 16, 128, 47, "lse"),
    ("armv7", "a15", 0, 128, 31, ""),
    ("i686", "sse2", 0, 128, 31, ""),
    ("ppc64le", "power9", 0, 128, 47, ""),
    ("ppc64le", "power9", 64, 128, 47, ""),
    ("riscv64", "u54", 0, 0, 47, ""),
    ("riscv64", "rva23", 0, 128, 47, "v zbb"),
    ("riscv64", "vlen128", 0, 128, 47, "v zbb tail-ones"),
    ("riscv64", "vlen256", 0, 256, 47, "v zbb tail-ones"),
    ("riscv64", "vlen512", 0, 512, 47, "v zbb tail-ones"),
    ("riscv64", "sv39", 4, 0, 38, "zbb"),
    ("riscv64", "sv48", 4, 0, 47, "zbb"),
    ("riscv64-musl", "rva23", 0, 128, 47, "v zbb"),
    ("s390x", "vx", 0, 128, 47, ""),
    ("x86_64", "sse2", 0, 128, 47, ""),
    ("x86_64", "avx2", 0, 256, 47, "avx2"),
];

fn cells() -> Vec<Traits> {
    let cell = |&(target, cpu, pages, vector_bits, address_bits, has): &(&str, &str, u64, u32, u32, &str)| {
        let &(_, endian, pointer_width, char_signed, read) = TARGETS.iter().find(|known| known.0 == target).unwrap();
        let mut known = Properties::default();
        known.set(keys::ISA, target.trim_end_matches("-musl"));
        known.set(keys::PLATFORM, if pages == 0 { platform::TRANSLATOR } else { platform::GUEST });
        known.set(keys::ENDIAN, endian);
        known.set(keys::LIBC, if target.ends_with("musl") { "musl" } else { "glibc" });
        known.set(keys::CHAR_SIGNED, Value::Flag(char_signed));
        known.set(keys::POINTER_WIDTH, Value::Number(pointer_width.into()));
        known.set(keys::PAGE_SIZE, Value::Number(pages.max(4) << 10));
        known.set(keys::VECTOR_BITS, Value::Number(vector_bits.into()));
        known.set(Key::new("highest_address_bits"), Value::Number(address_bits.into()));
        known.set(Key::new("largest_mapping_bits"), Value::Number((address_bits - 1).into()));
        known.set(Key::new("cache_line"), Value::Number(if cpu == "sve512" { 256 } else { 64 }));
        for name in read.split_whitespace() {
            known.set(Key::feature(name), Value::Flag(has.split(' ').any(|feature| feature == name)));
        }
        let label = if pages == 0 { format!("user/{cpu}") } else { format!("system/{pages}k/{cpu}") };
        Traits::new(CellId { target: target.into(), label }, cpu, known)
    };
    CELLS.iter().map(cell).collect()
}

type Fault = fn(&Traits) -> bool;

fn sample(cell: Traits, fault: impl Fn(&Traits) -> bool) -> Sample {
    Sample { passed: (!fault(&cell)).into(), failed: fault(&cell).into(), traits: cell, clues: Vec::new() }
}

/// The samples of the cells whose title holds one of the comma-separated `parts`.
fn run(parts: &str, fault: Fault) -> Vec<Sample> {
    let ran = cells().into_iter().filter(|cell| parts.split(',').any(|part| cell.cell.to_string().contains(part)));
    ran.map(|cell| sample(cell, fault)).collect()
}

fn explained(samples: &[Sample]) -> (Vec<Cause>, String) {
    rule::explain(&Split::new(samples, &Leads::default()), false)
}

fn is(cell: &Traits, key: &str, value: &str) -> bool {
    cell.known.0.get(&Key::new(key)) == Some(&Value::parse(value))
}

fn has(cell: &Traits, feature: &str) -> bool {
    cell.feature_is(feature, true) == Some(true)
}

fn lacks(cell: &Traits, feature: &str) -> bool {
    cell.feature_is(feature, false) == Some(true)
}

const SINGLE_CAUSES: &[(Fault, Cause, &str)] = &[
    (|c| is(c, "pointer_width", "32"), PointerWidth, "with 32-bit pointers (armv7, i686)"),
    (|c| is(c, "char_signed", "false"), CharSign, "where char is unsigned (aarch64, armv7, ppc64le, riscv64, s390x)"),
    (|c| is(c, "libc", "musl"), Libc, "with musl (riscv64)"),
    (|c| c.isa() == "riscv64", Arch, "on riscv64"),
    (|c| ["aarch64", "armv7", "ppc64le"].contains(&c.isa()), Arch, "on aarch64, armv7 and ppc64le"),
    (|c| !is(c, "page_size", "4096"), PageSize, "with pages of 16k or more (aarch64, ppc64le)"),
    (|c| c.is_translated(), Cause::Mode, "under qemu-user and passes on a real kernel"),
    (|c| !c.is_translated() && c.isa() == "riscv64", Cause::Mode, "on riscv64 on a real kernel"),
    (|c| has(c, "v") && c.vector_bits() > Some(128), VectorLength, "on riscv64 with vectors of 256 bits or more"),
    (
        |c| has(c, "sve") && c.vector_bits() < Some(256),
        VectorLength,
        "with sve and vectors of 128 bits or less (aarch64)",
    ),
    (
        |c| has(c, "sve") && c.vector_bits() != Some(256),
        VectorLength,
        "with sve and vectors of any size but 256 bits (aarch64)",
    ),
    (|c| has(c, "tail-ones"), CpuFeature, "on a cpu with tail-ones (riscv64)"),
    (
        |c| lacks(c, "lse") || lacks(c, "zbb"),
        CpuFeature,
        "on aarch64 with a cpu without lse, and on riscv64 with a cpu without zbb",
    ),
    (|c| c.cpu == "sv39", AddressSpace, "on riscv64 where the largest possible mapping has offsets of 37 bits or less"),
];

#[test]
fn a_full_sweep_names_the_one_cause() {
    for (fault, cause, words) in SINGLE_CAUSES {
        assert_eq!(explained(&run("", *fault)), (vec![*cause], format!("fails only {words}")));
    }
}

#[test]
fn causes_that_the_cells_cannot_tell_apart_are_all_named() {
    let (causes, text) = explained(&run("", |c| is(c, "endian", "big")));
    assert_eq!(causes, [Cause::Endian, Arch]);
    assert_eq!(text, "fails only on big-endian (s390x), or on that one ISA; the cells that ran cannot tell which");
    let causes = |parts, fault| explained(&run(parts, fault)).0;
    assert_eq!(causes("x86_64,aarch64,riscv64", |c| is(c, "char_signed", "false")), [CharSign, Arch]);
    assert_eq!(causes("x86_64", |c| has(c, "avx2")), [VectorLength, CpuFeature]);
    assert_eq!(causes("user/power9,64k", |c| !is(c, "page_size", "4096")), [PageSize, Cause::Mode]);
    // A feature that happens to fit must not hide a length that fits only on its ISA.
    assert_eq!(causes("rva23,vlen256,sve512", |c| c.cpu == "vlen256"), [VectorLength, CpuFeature]);
    assert_eq!(causes("n1,sve128,sve256", |c| c.cpu == "sve128"), [VectorLength, CpuFeature]);
}

#[test]
fn two_conditions_at_once_are_both_named() {
    let (causes, text) = explained(&run("aarch64", |c| c.is_translated() && lacks(c, "sve")));
    assert_eq!(causes, [Cause::Mode, CpuFeature]);
    assert_eq!(text, "fails only on aarch64 under qemu-user and with a cpu without sve");
}

#[test]
fn a_failure_with_no_pass_is_everywhere() {
    assert_eq!(explained(&run("", |_| true)), (vec![Everywhere], "fails in all 23 cells that ran it".into()));
    assert_eq!(explained(&run("s390x", |_| true)).1, "fails in the only cell that ran it, under qemu-user");
}

#[test]
fn any_pattern_of_failures_gets_an_explanation() {
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..300 {
        let ran: Vec<_> = cells().into_iter().filter(|_| rng.u8(..3) > 0).collect();
        let one_in = rng.u8(1..6);
        let failing: Vec<_> =
            ran.iter().filter(|_| rng.u8(..one_in) == 0).map(|cell| cell.cell.to_string().clone()).collect();
        let samples: Vec<_> =
            ran.into_iter().map(|cell| sample(cell, |c| failing.contains(&c.cell.to_string()))).collect();
        if !failing.is_empty() {
            let (causes, text) = explained(&samples);
            assert!(!causes.is_empty() && text.starts_with("fails "), "{failing:?}: {text}");
            assert_eq!(causes == [Everywhere], failing.len() == samples.len(), "{failing:?}: {text}");
        }
    }
}

#[test]
fn a_few_further_cells_lead_from_one_failure_to_its_cause() {
    for (fault, cause, words) in SINGLE_CAUSES {
        let (mut open, mut samples) = (cells(), Vec::new());
        let mut next = open.iter().position(fault);
        while let Some(at) = next.filter(|_| samples.len() <= MOST_FURTHER_CELLS) {
            samples.push(sample(open.remove(at), fault));
            let benefits =
                further::appraise(&Split::new(&samples, &Leads::default()), &open).into_iter().enumerate().rev();
            next = benefits
                .filter(|(_, benefit)| *benefit > Benefit::None)
                .max_by_key(|(_, benefit)| *benefit)
                .map(|(at, _)| at);
        }
        let (causes, text) = explained(&samples);
        assert!(causes == [*cause], "{words}: after {} cells, it {text}", samples.len());
    }
}

#[test]
fn one_size_in_the_middle_is_not_two_bounds() {
    let (causes, text) = explained(&run("aarch64", |c| c.cpu == "sve512"));
    assert_eq!(causes, [Cause::CacheLine, VectorLength]);
    assert!(
        text.contains("with cache lines of 256 bytes or more") && text.contains("vectors of exactly 512 bits"),
        "{text}"
    );
    let (_, text) = explained(&run("aarch64", |c| ["sve256", "sve512"].contains(&&*c.cpu)));
    assert!(!(text.contains("or more") && text.contains("or less")), "{text}");
}

#[test]
fn a_size_that_only_goes_with_the_isas_comes_after_them() {
    let mut samples = run("armv7,i686,s390x,ppc64le user,x86_64", |c| ["ppc64le", "s390x"].contains(&c.isa()));
    for sample in samples.iter_mut().filter(|sample| sample.fails()) {
        sample.traits.known.set(Key::new("cache_line"), Value::Number(256));
    }
    assert_eq!(explained(&samples).0, [Arch, Cause::CacheLine]);
}
