//! The table of the properties that the probe measures and an explanation can name.
//!
//! To add one, have the probe print its key, and give it an entry here.

use crate::model::properties::Key;
use crate::model::text::page_size;
use crate::schema::Cause;

#[derive(Debug)]
pub(super) struct Property {
    /// As the probe prints it.
    key: &'static str,
    pub(super) cause: Cause,
    pub(super) set_by: SetBy,
    /// Whether Rust behaves the same whatever its value.
    pub(super) only_in_c: bool,
    pub(super) shape: Shape,
    pub(super) rebuilds: &'static [Rebuild],
}

/// What has to change for a property to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SetBy {
    /// The instruction set, with its ABI and its compiler.
    Isa,
    Target,
    Cpu,
    /// The kernel or the emulator, together with the cpu.
    Cell,
}

/// What can be said of a property. Each text completes "it fails ...", with the value in place of `{}`.
#[derive(Debug)]
pub(super) enum Shape {
    /// The texts for true and for false.
    Flag(&'static str, &'static str),
    /// A test may fail with one of its values.
    Word(&'static str),
    /// A test may fail with one of its values, or with all but one.
    Choice(&'static str),
    /// A test may fail from some size on, up to it, at it, or at any other. 0 stands for no such thing.
    Size(&'static str, fn(u64) -> String),
    /// A test may fail from some number of bits on.
    TooMany(&'static str),
    /// A test may fail up to some number of bits.
    TooFew(&'static str),
}

/// Flags for the C compiler that change a property and nothing else.
#[derive(Debug)]
pub(crate) struct Rebuild {
    /// The value that a cell must have for the flags to apply; any, if none.
    pub(super) from: Option<&'static str>,
    /// The value that they give it, where there are more than two.
    pub(super) to: Option<&'static str>,
    pub(crate) flags: &'static [&'static str],
    pub(super) strength: Strength,
}

/// What the outcome of a rebuilt test is worth as evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strength {
    /// A changed outcome confirms the cause, and an unchanged one refutes it.
    Decides,
    /// The flags miss some code, or break calls into the C library. So an unchanged outcome says nothing.
    OnlyConfirms,
    /// The flags can break a test that uses the property harmlessly. So a changed outcome shows just that it is used.
    OnlyRefutes,
}

const fn rebuild(from: &'static str, flags: &'static [&'static str], strength: Strength) -> Rebuild {
    Rebuild { from: Some(from), to: None, flags, strength }
}

const fn property(key: &'static str, cause: Cause, set_by: SetBy, shape: Shape) -> Property {
    Property { key, cause, set_by, only_in_c: false, shape, rebuilds: &[] }
}

const fn of_c(key: &'static str, cause: Cause, shape: Shape, rebuilds: &'static [Rebuild]) -> Property {
    Property { only_in_c: true, rebuilds, ..property(key, cause, SetBy::Isa, shape) }
}

/// No flag changes what a conversion out of range gives, but these make it trap. They need no library.
const TRAP_CONVERSIONS: &[Rebuild] = &[Rebuild {
    from: None,
    to: None,
    flags: &["-fsanitize=float-cast-overflow", "-fsanitize-undefined-trap-on-error"],
    strength: Strength::OnlyRefutes,
}];

const fn conversion(key: &'static str, text: &'static str) -> Property {
    of_c(key, Cause::FloatToInt, Shape::Choice(text), TRAP_CONVERSIONS)
}

const fn of_nan(key: &'static str, yes: &'static str, no: &'static str) -> Property {
    property(key, Cause::Nan, SetBy::Isa, Shape::Flag(yes, no))
}

pub(super) fn bits(number: u64) -> String {
    format!("{number} bits")
}

fn bytes(number: u64) -> String {
    format!("{number} bytes")
}

pub(super) const MISALIGNED_TRAPS: &str = "misaligned_traps";
pub(super) const FILE_OFFSET_BITS: &str = "file_offset_bits";

/// Rebuilds are tried in this order, and the first to change the outcome names the cause.
pub(super) static PROPERTIES: &[Property] = &[
    property("endian", Cause::Endian, SetBy::Isa, Shape::Word("on {}-endian")),
    property("pointer_width", Cause::PointerWidth, SetBy::Isa, Shape::Word("with {}-bit pointers")),
    property("libc", Cause::Libc, SetBy::Target, Shape::Word("with {}")),
    property("page_size", Cause::PageSize, SetBy::Cell, Shape::Size("with pages {}", page_size)),
    Property {
        rebuilds: &[
            rebuild("false", &["-fsigned-char"], Strength::Decides),
            rebuild("true", &["-funsigned-char"], Strength::Decides),
        ],
        ..property(
            "char_signed",
            Cause::CharSign,
            SetBy::Isa,
            Shape::Flag("where char is signed", "where char is unsigned"),
        )
    },
    of_c(
        "fuses_multiply_add",
        Cause::Fma,
        Shape::Flag("where the compiler fuses multiply and add", "where multiply and add are rounded apart"),
        &[rebuild("true", &["-ffp-contract=off"], Strength::Decides)],
    ),
    of_c(
        "excess_precision",
        Cause::X87,
        Shape::Flag("where doubles keep the x87's excess precision", "where doubles have no excess precision"),
        &[rebuild("true", &["-msse2", "-mfpmath=sse"], Strength::Decides)],
    ),
    of_c(
        FILE_OFFSET_BITS,
        Cause::FileOffset,
        Shape::Word("with a {}-bit off_t"),
        &[rebuild("32", &["-D_FILE_OFFSET_BITS=64"], Strength::Decides)],
    ),
    // glibc widens time_t only together with off_t, so off_t has to be tried first.
    of_c(
        "time_bits",
        Cause::TimeWidth,
        Shape::Word("with a {}-bit time_t"),
        &[rebuild("32", &["-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64"], Strength::Decides)],
    ),
    Property {
        rebuilds: &[rebuild("4", &["-malign-double"], Strength::OnlyConfirms)],
        ..property(
            "int64_alignment",
            Cause::Alignment,
            SetBy::Isa,
            Shape::Word("where 64-bit fields are aligned to {} bytes"),
        )
    },
    // C's headers define wchar_t from this macro. In C++ it is built in.
    Property {
        rebuilds: &[rebuild("false", &["-U__WCHAR_TYPE__", "-D__WCHAR_TYPE__=int"], Strength::OnlyConfirms)],
        ..property(
            "wchar_signed",
            Cause::WcharSign,
            SetBy::Isa,
            Shape::Flag("where wchar_t is signed", "where wchar_t is unsigned"),
        )
    },
    conversion("negative_to_u32", "where a negative double, converted to uint32_t, {}"),
    conversion("negative_to_u64", "where a negative double, converted to uint64_t, {}"),
    conversion("large_to_i32", "where too large a double, converted to int32_t, {}"),
    conversion("large_to_i64", "where too large a double, converted to int64_t, {}"),
    conversion("large_to_u32", "where too large a double, converted to uint32_t, {}"),
    conversion("large_to_u64", "where too large a double, converted to uint64_t, {}"),
    conversion("nan_to_i32", "where NaN, converted to int32_t, {}"),
    conversion("nan_to_i64", "where NaN, converted to int64_t, {}"),
    of_c(
        "long_double_digits",
        Cause::LongDouble,
        Shape::Size("where long double has a significand {}", bits),
        &[
            Rebuild { to: Some("113"), ..rebuild("64", &["-mlong-double-128"], Strength::OnlyRefutes) },
            Rebuild { to: Some("53"), ..rebuild("64", &["-mlong-double-64"], Strength::OnlyRefutes) },
        ],
    ),
    of_nan("new_nan_negative", "where a new NaN is negative", "where a new NaN is positive"),
    of_nan("nan_keeps_sign", "where a widened NaN keeps its sign", "where a widened NaN loses its sign"),
    of_nan("nan_keeps_payload", "where arithmetic keeps a NaN's payload", "where arithmetic loses a NaN's payload"),
    of_nan("nan_quiet_bit_set", "where a quiet NaN has its top bit set", "where a quiet NaN has its top bit clear"),
    property(
        MISALIGNED_TRAPS,
        Cause::Alignment,
        SetBy::Cell,
        Shape::Flag("where a misaligned load traps", "where a misaligned load works"),
    ),
    property("cache_line", Cause::CacheLine, SetBy::Cpu, Shape::Size("with cache lines {}", bytes)),
    property("zeroing_block", Cause::CacheLine, SetBy::Cpu, Shape::Size("where the cpu zeroes blocks {}", bytes)),
    property("highest_address_bits", Cause::AddressSpace, SetBy::Cell, Shape::TooMany("with user addresses {}")),
    property(
        "largest_mapping_bits",
        Cause::AddressSpace,
        SetBy::Cell,
        Shape::TooFew("where the largest possible mapping has offsets {}"),
    ),
];

impl Property {
    pub(super) fn key(&self) -> Key {
        Key::fixed(self.key)
    }

    pub(super) fn is(&self, key: &str) -> bool {
        self.key == key
    }
}

impl PartialEq for Property {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}
