//! The specification's tables of types.

/// A `TYPENAME` and its `TYPE`.
#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub(crate) name: &'static str,
    pub(crate) c: &'static str,
}

/// A list of types that some functions exist for.
#[derive(Clone, Copy)]
pub(crate) struct Types {
    /// Names the list's macro in the header.
    pub(crate) label: &'static str,
    /// `TYPENAME`s, as lists separated by spaces.
    names: &'static [&'static str],
}

const SPELLINGS: &[(&str, &str)] = &[
    ("longdouble", "long double"),
    ("schar", "signed char"),
    ("longlong", "long long"),
    ("uchar", "unsigned char"),
    ("ushort", "unsigned short"),
    ("uint", "unsigned int"),
    ("ulong", "unsigned long"),
    ("ulonglong", "unsigned long long"),
    ("int8", "int8_t"),
    ("int16", "int16_t"),
    ("int32", "int32_t"),
    ("int64", "int64_t"),
    ("uint8", "uint8_t"),
    ("uint16", "uint16_t"),
    ("uint32", "uint32_t"),
    ("uint64", "uint64_t"),
    ("size", "size_t"),
    ("ptrdiff", "ptrdiff_t"),
    ("complexd", "double _Complex"),
    ("complexf", "float _Complex"),
];

const TWELVE: &str = "int long longlong uint ulong ulonglong int32 int64 uint32 uint64 size ptrdiff";
const SMALL: &str = "char schar short uchar ushort int8 int16 uint8 uint16";
const OLD: &str = "short int long longlong";
const REAL: &str = "float double longdouble";
const COMPLEX: &str = "complexd complexf";

const fn list(label: &'static str, names: &'static [&'static str]) -> Types {
    Types { label, names }
}

pub(crate) const RMA: Types = list("RMA", &[REAL, SMALL, TWELVE]);
pub(crate) const AMO: Types = list("AMO", &[TWELVE]);
pub(crate) const EXTENDED_AMO: Types = list("EXTENDED_AMO", &["float double", TWELVE]);
pub(crate) const BITWISE_AMO: Types = list("BITWISE_AMO", &["uint ulong ulonglong int32 int64 uint32 uint64"]);
pub(crate) const WAIT: Types = list("WAIT", &["short ushort", TWELVE]);
/// The specification leaves out the signed base types, which public test suites use all the same.
pub(crate) const BITWISE_REDUCE: Types = list("BITWISE_REDUCE", &[SMALL, TWELVE]);
pub(crate) const ARITHMETIC_REDUCE: Types = list("ARITHMETIC_REDUCE", &[REAL, SMALL, TWELVE, COMPLEX]);
pub(crate) const LONG: Types = list("LONG", &["long"]);
pub(crate) const OLD_AMO: Types = list("OLD_AMO", &["int long longlong"]);
pub(crate) const OLD_EXTENDED_AMO: Types = list("OLD_EXTENDED_AMO", &["float double int long longlong"]);
pub(crate) const OLD_INTEGER: Types = list("OLD_INTEGER", &[OLD]);
pub(crate) const OLD_ORDERED: Types = list("OLD_ORDERED", &[OLD, REAL]);
pub(crate) const OLD_ARITHMETIC: Types = list("OLD_ARITHMETIC", &[OLD, REAL, COMPLEX]);

impl Types {
    pub(crate) fn all(self) -> impl Iterator<Item = Type> {
        self.names.iter().flat_map(|names| names.split(' ')).map(|name| {
            let spelling = SPELLINGS.iter().find(|(known, _)| *known == name);
            Type { name, c: spelling.map_or(name, |(_, c)| c) }
        })
    }

    /// The types that a generic selection or an overload may name: no two are the same on any target.
    ///
    /// A typedef is some base type, which differs by target, so it is left out. The bitwise atomics have no signed
    /// base type to stand in for `int32_t` and its kin, and for the same reason those collide with nothing there.
    pub(crate) fn distinct(self) -> impl Iterator<Item = Type> {
        let has_signed_base = self.all().any(|it| it.name == "int");
        self.all().filter(move |it| !it.c.ends_with("_t") || (!has_signed_base && it.c.starts_with("int")))
    }
}
