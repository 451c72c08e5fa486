//! What a report says of an explanation besides its text: how sure it is, what was tried, and what to do.

use super::one_line;
use crate::model::text::count;
use crate::schema::{Cause, Explanation};

/// With more suspects than this, the fix for the first would be a guess.
const MOST_SUSPECTS_FOR_A_FIX: usize = 2;

/// The usual fix in Rust, and in C. `docs/causes.md` has an example of each.
fn fixes(cause: Cause) -> Option<[&'static str; 2]> {
    Some(match cause {
        Cause::Endian => [
            "name the order with from_le_bytes and to_be_bytes, not with the _ne_ forms or a transmute",
            "assemble values from bytes by shifts, or with le32toh; do not cast a byte buffer to a wider type",
        ],
        Cause::PointerWidth => [
            "keep sizes, offsets and hashes in u64, and convert with usize::try_from",
            "use int64_t or uint64_t, not long or size_t, for what needs 64 bits, and uintptr_t for pointers",
        ],
        Cause::PageSize => [
            "ask for the size, as with rustix::param::page_size(), in place of 4096",
            "ask sysconf(_SC_PAGESIZE), and round the offsets and lengths of mmap and mprotect to it",
        ],
        Cause::Libc => [
            "do not match on the text of OS errors; put what only glibc has behind cfg(target_env = \"gnu\")",
            "keep to POSIX or test for the extension, and set the size of a thread's stack, which is small in musl",
        ],
        Cause::CharSign => [
            "use i8 or u8 for numbers, and c_char only for C strings",
            "use signed char or unsigned char for numbers, and keep the result of getchar in an int",
        ],
        Cause::Mode => [
            "if only qemu-user fails it, the code may be right: run it with --mode system, and skip it in user mode",
            "the same; if only a guest fails it, look for a tool or a file that it lacks, or else believe the kernel",
        ],
        Cause::Fma => [
            "only mul_add fuses, so look at the C that the crate builds, and give cc the flag below",
            "compare with a tolerance, or build with -ffp-contract=off and call fma() where it is wanted",
        ],
        Cause::FloatToInt => [
            "`as` saturates on every target; avoid to_int_unchecked",
            "a conversion out of range is undefined: clamp first, or go through int64_t to wrap a negative value",
        ],
        Cause::X87 => [
            "the i686 targets use SSE2, so look at the C that the crate builds, and give cc the flags below",
            "build with -msse2 -mfpmath=sse, or compare with a tolerance",
        ],
        Cause::Alignment => [
            "use read_unaligned or from_ne_bytes; give a shared struct repr(C) and explicit padding",
            "memcpy in place of casting a pointer; give the 64-bit fields of a shared struct _Alignas(8)",
        ],
        Cause::FileOffset => [
            "use std::fs, or the 64 forms in libc, such as readdir64 and lseek64",
            "build everything with -D_FILE_OFFSET_BITS=64",
        ],
        Cause::TimeWidth => [
            "use SystemTime or an i64, not libc::time_t",
            "build everything with -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64, and store times as int64_t",
        ],
        Cause::AddressSpace => [
            "keep tags in a pointer's low bits, and retry a large reservation with a smaller one",
            "do not sign-extend or mask an address to 47 or 48 bits, and check mmap for MAP_FAILED",
        ],
        Cause::VectorLength => [
            "step by the length that the cpu gives (vsetvli, cntb), not by a constant",
            "step by __riscv_vsetvl or svcntb(), and size buffers for the longest vectors",
        ],
        Cause::CacheLine => [
            "pad with crossbeam's CachePadded, and read the size of a block at run time before zeroing by it",
            "ask sysconf(_SC_LEVEL1_DCACHE_LINESIZE), which may give 0, and allow for 256 bytes",
        ],
        Cause::CpuFeature => [
            "ask is_x86_feature_detected! or its kin before calling a #[target_feature] function, and keep a fallback",
            "ask getauxval(AT_HWCAP) or __builtin_cpu_supports first, and keep -march flags to that one file",
        ],
        Cause::MissingFile => [
            "a guest has BusyBox and the project's folders; add to it, or skip the test where the tool is absent",
            "the same: `debian-packages` in everyarch.toml adds programs, and `share` adds folders",
        ],
        Cause::Arch => [
            "look at the code under cfg(target_arch), and take numbers such as O_ flags from the libc crate",
            "look at the code under #if for that ISA, and take system call numbers and flags from the headers",
        ],
        Cause::LongDouble => [
            "there is no such type: pass double across the boundary to C",
            "go by LDBL_MANT_DIG and LDBL_EPSILON, or use double or _Float128; never store its bytes",
        ],
        Cause::Nan => [
            "test with is_nan, and replace a NaN by one fixed value before to_bits, total_cmp or hashing",
            "test with isnan, and neither print, hash nor compare the sign or the bits of a NaN",
        ],
        Cause::WcharSign => [
            "convert wchar_t with `as u32`, and assume neither i32 nor u32",
            "use wint_t with WEOF, or int32_t; never put a negative value in a wchar_t",
        ],
        Cause::LeftOver => [
            "remove the folder `everyarch` in the build folder, and have the test work in a temporary folder",
            "the same, or have a fixture remove the test's files",
        ],
        // A checker's finding has its own help.
        Cause::StaleCode | Cause::MemoryOrder | Cause::NoFinding | Cause::Flaky | Cause::Everywhere => return None,
    })
}

/// What was seen when the test ran again.
fn trials(explanation: &Explanation) -> Option<String> {
    let times = |verb: &str, runs: u32| match runs {
        0 => None,
        1 => Some(verb.to_owned()),
        _ => Some(format!("{verb} {}", count(runs as usize, "time"))),
    };
    let each = explanation.trials.iter().map(|trial| {
        let outcomes: Vec<_> = times("failed", trial.failed).into_iter().chain(times("passed", trial.passed)).collect();
        let flags = if trial.flags.is_empty() { String::new() } else { format!(" with {}", trial.flags.join(" ")) };
        format!("{}{flags} {}", trial.cell.id(), outcomes.join(" and "))
    });
    (!explanation.trials.is_empty()).then(|| each.collect::<Vec<_>>().join("; "))
}

/// The label of the line that holds a command.
pub(super) const DECIDE: &str = "decide";

/// The lines that follow an explanation's text, each with its label.
pub(super) fn lines(explanation: &Explanation) -> Vec<(&'static str, String)> {
    let Explanation { causes, confirmed, decide, .. } = explanation;
    let fixes = causes.first().filter(|_| !explanation.by_checker).and_then(|first| fixes(*first));
    let mut lines = Vec::new();
    if fixes.is_some() {
        let names: Vec<_> = causes.iter().map(Cause::to_string).collect();
        lines.push(match (confirmed, &names[..]) {
            (true, _) => ("cause", format!("{}, confirmed by experiment", names[0])),
            (false, [only]) => ("suspect", only.clone()),
            (false, _) => ("suspects", names.join(", ")),
        });
    }
    lines.extend(trials(explanation).map(|tried| ("tried", tried)));
    lines.extend(decide.clone().map(|command| (DECIDE, command)));
    let is_likely = *confirmed || causes.len() <= MOST_SUSPECTS_FOR_A_FIX || decide.is_none();
    if let Some([rust, c]) = fixes.filter(|_| is_likely) {
        lines.extend([("fix in Rust", rust.to_owned()), ("fix in C", c.to_owned())]);
    }
    lines.into_iter().map(|(label, text)| (label, one_line(&text))).collect()
}
