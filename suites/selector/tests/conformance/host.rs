//! What the running CPU matches. The names are spelt out here, apart from the library's tables.

use everyarch_arch::Cpu;
use everyarch_arch::Feature::{self, *};
use everyarch_selector::{Context, Device, Selector};
use everyarch_support::fact;

/// Each architecture's names, with Rust's first.
const ARCHITECTURES: [(&str, &str); 10] = [
    ("x86_64", "x86_64 x86"),
    ("x86", "i686 x86 ia32 i386 i486 i586"),
    ("aarch64", "aarch64 arm64"),
    ("arm", "arm"),
    ("riscv64", "riscv64 riscv"),
    ("powerpc64le", "ppc64le powerpc64le"),
    ("powerpc64", "ppc64 powerpc64"),
    ("powerpc", "ppc powerpc"),
    ("s390x", "s390x systemz"),
    ("loongarch64", "loongarch64 loongarch"),
];

#[rustfmt::skip]
const ISAS: &[(&str, Feature)] = &[
    ("sse2", Sse2), ("ssse3", Ssse3), ("sse4.1", Sse41), ("sse4.2", Sse42), ("sse4", Sse42), ("popcnt", Popcnt),
    ("cx16", Cx16), ("bmi", Bmi), ("bmi2", Bmi2), ("fma", Fma), ("avx", Avx), ("avx2", Avx2), ("avx512f", Avx512f),
    ("avx512bw", Avx512bw), ("avx512dq", Avx512dq), ("avx512vl", Avx512vl), ("aes", Aes), ("crc32", Crc32),
    ("neon", Neon), ("asimd", Neon), ("lse", Lse), ("atomics", Lse), ("sve", Sve), ("sve2", Sve2), ("dotprod", Dotprod),
    ("vfpv3", Vfpv3), ("vfpv4", Vfpv4), ("idiva", Idiva), ("c", C), ("v", V), ("zba", Zba), ("zbb", Zbb),
    ("zvbb", Zvbb), ("zicond", Zicond), ("altivec", Altivec), ("vsx", Vsx), ("power8", Power8), ("power9", Power9),
    ("arch_3_1", Power10), ("power9-vector", Power9Vector), ("mma", Mma), ("zarch", Zarch), ("vx", Vx), ("vector", Vx),
    ("vxe", Vxe), ("vxe2", Vxe2), ("lsx", Lsx), ("lasx", Lasx), ("lam", Lam),
];

/// The x86 instruction sets of GCC 14, as its `-m` options spell them.
const GCC_X86_ISAS: &str = "3dnow 3dnowa abm adx aes amx-bf16 amx-complex amx-fp16 amx-int8 amx-tile apxf avx avx10.1-256 \
    avx10.1-512 avx2 avx5124fmaps avx5124vnniw avx512bf16 avx512bitalg avx512bw avx512cd avx512dq avx512er avx512f \
    avx512fp16 avx512ifma avx512pf avx512vbmi avx512vbmi2 avx512vl avx512vnni avx512vp2intersect avx512vpopcntdq \
    avxifma avxneconvert avxvnni avxvnniint16 avxvnniint8 bmi bmi2 cldemote clflushopt clwb clzero cmpccxadd crc32 \
    cx16 enqcmd evex512 f16c fma fma4 fsgsbase fxsr gfni hle hreset kl lwp lzcnt mmx movbe movdir64b movdiri mwait \
    mwaitx pclmul pconfig pku popcnt prefetchi prefetchwt1 prfchw ptwrite raoint rdpid rdrnd rdseed rtm sahf serialize \
    sgx sha sha512 shstk sm3 sm4 sse sse2 sse3 sse4 sse4.1 sse4.2 sse4a ssse3 tbm tsxldtrk uintr usermsr vaes \
    vpclmulqdq waitpkg wbnoinvd widekl xop xsave xsavec xsaveopt xsaves";

/// The `arch` names that the host must match, and some that it must not.
pub(crate) fn arch_names() -> (String, String) {
    let little_power = cfg!(all(target_arch = "powerpc64", target_endian = "little"));
    let host = if little_power { "powerpc64le" } else { std::env::consts::ARCH };
    let own = ARCHITECTURES.iter().find(|(arch, _)| *arch == host).map_or(host, |(_, names)| names);
    let all = ARCHITECTURES.iter().flat_map(|(_, names)| names.split(' ')).chain(["nvptx", "gcn", "x32"]);
    (own.into(), all.filter(|name| !own.split(' ').any(|own| own == *name)).collect::<Vec<_>>().join(" "))
}

/// The same for `isa`.
pub(crate) fn isa_names() -> (String, String) {
    let names = |present| {
        ISAS.iter().filter(move |(_, feature)| Cpu::current().has(*feature) == present).map(|(name, _)| *name)
    };
    (
        names(true).collect::<Vec<_>>().join(" "),
        names(false).chain(["sm_30", "avx3", "SSE2"]).collect::<Vec<_>>().join(" "),
    )
}

fn matches(context: &Context, which: &str, name: &str) -> bool {
    Selector::parse(&format!("device={{{which}(\"{name}\")}}")).unwrap().matches(context).unwrap()
}

#[test]
fn what_this_cpu_matches() {
    let kinds = ("any host cpu".into(), "nohost gpu fpga".into());
    let context = Context::host();
    for (which, (good, bad)) in [("kind", kinds), ("arch", arch_names()), ("isa", isa_names())] {
        let candidates = good.split_whitespace().chain(bad.split_whitespace());
        let matched = candidates.filter(|name| matches(&context, which, name)).collect::<Vec<_>>().join(" ");
        assert_eq!(matched, good);
        fact(which, if matched.is_empty() { "none" } else { &matched });
    }
}

#[test]
fn every_detected_feature_matches_and_no_other() {
    let context = Context::host();
    for &feature in Feature::ALL {
        assert_eq!(matches(&context, "isa", feature.name()), Cpu::current().has(feature), "{feature}");
    }
}

#[test]
fn gcc_x86_names_are_known() {
    let (full, bare) =
        (Device::cpu("x86_64", Feature::ALL.iter().copied().collect()), Device::cpu("x86_64", Cpu::default()));
    for name in GCC_X86_ISAS.split_whitespace() {
        assert!(full.has_isa(name) && !bare.has_isa(name), "{name}");
    }
}

#[test]
fn another_cpu_can_be_described() {
    let selector = Selector::parse("device={kind(cpu),arch(riscv64),isa(v,zba)}").unwrap();
    let on = |arch, features: &[Feature]| {
        selector.matches(&Context::new(Device::cpu(arch, features.iter().copied().collect())))
    };
    assert_eq!(
        [on("riscv64", &[V, Zba, Zbb]), on("riscv64", &[V]), on("aarch64", &[V, Zba])],
        [Ok(true), Ok(false), Ok(false)]
    );
    assert_eq!(Device::cpu("arm64", Cpu::default()), Device::cpu("aarch64", Cpu::default()));
    assert_eq!(Device::amdgcn("fiji"), Device::amdgcn("gfx803"));
}
