//! The names of CPU features. Which bit reports each one is in the file of its ISA.

use std::fmt;

macro_rules! features {
    ($($family:literal { $($variant:ident = $name:literal $(| $alias:literal)*,)+ })+) => {
        /// A CPU feature. Every variant exists on every target, so code that asks about one needs no `cfg`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $($(
                #[doc = concat!("`", $name, "` on ", $family $(, ", also `", $alias, "`")*, ".")]
                $variant,
            )+)+
        }

        impl Feature {
            /// Every feature of every architecture.
            pub const ALL: &[Self] = &[$($(Self::$variant,)+)+];

            /// The usual name, such as `sse4.2`, `sve` or `zba`.
            pub const fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($($name,)+)+];
                NAMES[self as usize]
            }

            /// Other names in use, such as Linux's `asimd` for `neon`.
            pub const fn aliases(self) -> &'static [&'static str] {
                const ALIASES: &[&[&str]] = &[$($(&[$($alias),*],)+)+];
                ALIASES[self as usize]
            }
        }
    };
}

features! {
    // x86, by GCC's `-m` options, with Linux's and Rust's names as aliases.
    "x86" {
        Cmov = "cmov", Cx8 = "cx8" | "cmpxchg8b", Cx16 = "cx16" | "cmpxchg16b", Fxsr = "fxsr",
        Sahf = "sahf" | "lahf_lm" | "lahfsahf", Mmx = "mmx", Amd3dnow = "3dnow", Amd3dnowa = "3dnowa" | "3dnowext",
        Sse = "sse", Sse2 = "sse2", Sse3 = "sse3" | "pni", Ssse3 = "ssse3", Sse41 = "sse4.1" | "sse4_1",
        Sse42 = "sse4.2" | "sse4_2" | "sse4", Sse4a = "sse4a", Popcnt = "popcnt", Lzcnt = "lzcnt", Abm = "abm",
        Bmi = "bmi" | "bmi1", Bmi2 = "bmi2", Tbm = "tbm", Adx = "adx", Movbe = "movbe",
        Pclmul = "pclmul" | "pclmulqdq", Sha = "sha" | "sha_ni", Gfni = "gfni", Vaes = "vaes",
        Vpclmulqdq = "vpclmulqdq", Kl = "kl", Widekl = "widekl", Rdrnd = "rdrnd" | "rdrand", Rdseed = "rdseed",
        Rdpid = "rdpid", Avx = "avx", Avx2 = "avx2", F16c = "f16c", Fma = "fma", Fma4 = "fma4", Xop = "xop",
        Avxvnni = "avxvnni" | "avx_vnni", Avxifma = "avxifma", Avxvnniint8 = "avxvnniint8",
        Avxvnniint16 = "avxvnniint16", Avxneconvert = "avxneconvert", Avx512f = "avx512f" | "evex512",
        Avx512bw = "avx512bw", Avx512cd = "avx512cd", Avx512dq = "avx512dq", Avx512vl = "avx512vl",
        Avx512er = "avx512er", Avx512pf = "avx512pf", Avx512ifma = "avx512ifma", Avx512vbmi = "avx512vbmi",
        Avx512vbmi2 = "avx512vbmi2" | "avx512_vbmi2", Avx512vnni = "avx512vnni" | "avx512_vnni",
        Avx512bitalg = "avx512bitalg" | "avx512_bitalg", Avx512vpopcntdq = "avx512vpopcntdq" | "avx512_vpopcntdq",
        Avx512bf16 = "avx512bf16" | "avx512_bf16", Avx512fp16 = "avx512fp16" | "avx512_fp16",
        Avx512vp2intersect = "avx512vp2intersect" | "avx512_vp2intersect", Avx5124fmaps = "avx5124fmaps",
        Avx5124vnniw = "avx5124vnniw", Avx10v1 = "avx10.1" | "avx10.1-256" | "avx10.1-512",
        AmxTile = "amx-tile" | "amx_tile", AmxInt8 = "amx-int8" | "amx_int8", AmxBf16 = "amx-bf16" | "amx_bf16",
        AmxFp16 = "amx-fp16", AmxComplex = "amx-complex", Apxf = "apxf", Xsave = "xsave", Xsaveopt = "xsaveopt",
        Xsavec = "xsavec", Xsaves = "xsaves", Fsgsbase = "fsgsbase", Pku = "pku", Shstk = "shstk", Sgx = "sgx",
        Hle = "hle", Rtm = "rtm", Tsxldtrk = "tsxldtrk", Lwp = "lwp", Mwait = "mwait", Mwaitx = "mwaitx",
        Waitpkg = "waitpkg", Prfchw = "prfchw" | "3dnowprefetch", Prefetchwt1 = "prefetchwt1",
        Prefetchi = "prefetchi", Clflushopt = "clflushopt", Clwb = "clwb", Clzero = "clzero", Cldemote = "cldemote",
        Wbnoinvd = "wbnoinvd", Movdiri = "movdiri", Movdir64b = "movdir64b", Enqcmd = "enqcmd",
        Serialize = "serialize", Cmpccxadd = "cmpccxadd", Raoint = "raoint", Ptwrite = "ptwrite", Pconfig = "pconfig",
        Uintr = "uintr", Hreset = "hreset", Usermsr = "usermsr",
    }
    // Names that several architectures use.
    "x86 and Arm" { Aes = "aes", }
    "x86, Arm and LoongArch" { Crc32 = "crc32" | "crc", }
    "x86 and AArch64" { Sha512 = "sha512", Sm3 = "sm3", Sm4 = "sm4", }
    "POWER and LoongArch" { Fpu = "fpu", }
    "POWER and s390x" { Dfp = "dfp", }
    // Both Arm architectures, by the compilers' names, with Linux's as aliases.
    "Arm" {
        Neon = "neon" | "asimd" | "simd", Pmull = "pmull", Sha1 = "sha1", Sha2 = "sha2", Fp16 = "fp16" | "fphp",
        Dotprod = "dotprod" | "asimddp", Fp16fml = "fp16fml" | "asimdfhm" | "fhm", Bf16 = "bf16" | "asimdbf16",
        I8mm = "i8mm",
    }
    // AArch64 alone.
    "AArch64" {
        Fp = "fp", Lse = "lse" | "atomics", Lse2 = "lse2" | "uscat", Lse128 = "lse128", Rcpc = "rcpc" | "lrcpc",
        Rcpc2 = "rcpc2" | "ilrcpc", Rcpc3 = "rcpc3" | "lrcpc3", Rdm = "rdm" | "asimdrdm" | "rdma",
        Jscvt = "jscvt" | "jsconv", Fcma = "fcma", Frint = "frint" | "frintts", Flagm = "flagm", Sha3 = "sha3",
        Dpb = "dpb" | "dcpop", Dit = "dit", Sb = "sb", Ssbs = "ssbs", Pauth = "pauth" | "paca", Bti = "bti",
        Mte = "mte" | "memtag", Rng = "rng" | "rand", Mops = "mops", Cssc = "cssc", Sve = "sve", Sve2 = "sve2",
        Sve2p1 = "sve2p1", Sve2Aes = "sve2-aes" | "sveaes", Sve2Bitperm = "sve2-bitperm" | "svebitperm",
        Sve2Sha3 = "sve2-sha3" | "svesha3", Sve2Sm4 = "sve2-sm4" | "svesm4", F32mm = "f32mm" | "svef32mm",
        F64mm = "f64mm" | "svef64mm", Sme = "sme", Sme2 = "sme2",
    }
    // Armv7 alone.
    "Armv7" {
        Thumb = "thumb", Edsp = "edsp", Vfp = "vfp", Vfpv3 = "vfpv3" | "vfp3", Vfpv4 = "vfpv4" | "vfp4",
        Vfpd32 = "vfpd32" | "d32", Idiva = "idiva", Idivt = "idivt", Lpae = "lpae",
    }
    // RISC-V, by the names of the ISA manual.
    "RISC-V" {
        I = "i", M = "m", A = "a", F = "f", D = "d", C = "c", V = "v" | "rvv", Zba = "zba", Zbb = "zbb", Zbc = "zbc",
        Zbs = "zbs", Zbkb = "zbkb", Zbkc = "zbkc", Zbkx = "zbkx", Zknd = "zknd", Zkne = "zkne", Zknh = "zknh",
        Zksed = "zksed", Zksh = "zksh", Zkt = "zkt", Zfa = "zfa", Zfh = "zfh", Zfhmin = "zfhmin", Zfbfmin = "zfbfmin",
        Zca = "zca", Zcb = "zcb", Zcd = "zcd", Zcmop = "zcmop", Zimop = "zimop", Zicbom = "zicbom", Zicboz = "zicboz",
        Zicond = "zicond", Zihintntl = "zihintntl", Zihintpause = "zihintpause", Zabha = "zabha", Zacas = "zacas",
        Zawrs = "zawrs", Ztso = "ztso", Zve32x = "zve32x", Zve32f = "zve32f", Zve64x = "zve64x", Zve64f = "zve64f",
        Zve64d = "zve64d", Zvbb = "zvbb", Zvbc = "zvbc", Zvfh = "zvfh", Zvfhmin = "zvfhmin", Zvfbfmin = "zvfbfmin",
        Zvfbfwma = "zvfbfwma", Zvkb = "zvkb", Zvkg = "zvkg", Zvkned = "zvkned", Zvknha = "zvknha", Zvknhb = "zvknhb",
        Zvksed = "zvksed", Zvksh = "zvksh", Zvkt = "zvkt",
    }
    // POWER, by the names of GCC's `__builtin_cpu_supports` and `-m` options.
    "POWER" {
        Altivec = "altivec" | "vmx", Vsx = "vsx", Power7 = "arch_2_06" | "power7", Power8 = "arch_2_07" | "power8",
        Power9 = "arch_3_00" | "power9", Power10 = "arch_3_1" | "power10", Power8Vector = "power8-vector",
        Power9Vector = "power9-vector", Power10Vector = "power10-vector", Vcrypto = "vcrypto", Htm = "htm",
        Isel = "isel", Ieee128 = "ieee128", Darn = "darn", Scv = "scv", Mma = "mma",
    }
    // s390x, by Linux's names, with LLVM's as aliases.
    "s390x" {
        Zarch = "zarch", Stfle = "stfle", Msa = "msa", Ldisp = "ldisp", Eimm = "eimm", Etf3eh = "etf3eh",
        Te = "te" | "transactional-execution", Gs = "gs" | "guarded-storage", Vx = "vx" | "vector",
        Vxd = "vxd" | "vector-packed-decimal", Vxe = "vxe" | "vector-enhancements-1",
        Vxe2 = "vxe2" | "vector-enhancements-2", Vxp = "vxp" | "vector-packed-decimal-enhancement",
        Vxp2 = "vxp2" | "vector-packed-decimal-enhancement-2", Sort = "sort" | "enhanced-sort",
        Dflt = "dflt" | "deflate-conversion", Nnpa = "nnpa" | "nnp-assist",
    }
    // LoongArch, by Linux's names.
    "LoongArch" {
        Cpucfg = "cpucfg", Lam = "lam", Ual = "ual", Lsx = "lsx", Lasx = "lasx", Complex = "complex",
        Crypto = "crypto", Lvz = "lvz", LbtX86 = "lbt_x86", LbtArm = "lbt_arm", LbtMips = "lbt_mips", Ptw = "ptw",
    }
}

impl Feature {
    /// The feature with this name or alias. Names are in lower case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|feature| feature.name() == name || feature.aliases().contains(&name))
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
