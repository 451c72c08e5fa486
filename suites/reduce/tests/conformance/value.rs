//! Elements as the reference sees them, their bytes in memory, and the values worth trying.

use std::ops::Range;

use everyarch_reduce::Datatype;

/// One element of any datatype.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value {
    /// The mathematical value, whatever the width and signedness.
    Integer(i128),
    F32(f32),
    F64(f64),
}

/// An element: one value, or the two of a complex number or a located value.
pub(crate) type Fields = [Value; 2];

/// What a datatype is made of, written out here so that the suite does not take the library's word for it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Plain(Scalar),
    Complex(Scalar),
    Located(Scalar),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scalar {
    Signed(usize),
    Unsigned(usize),
    Bool,
    F32,
    F64,
}

impl Shape {
    pub(crate) fn of(datatype: Datatype) -> Self {
        use Scalar::{Bool, F32, F64, Signed, Unsigned};
        match datatype {
            Datatype::I8 => Self::Plain(Signed(1)),
            Datatype::U8 => Self::Plain(Unsigned(1)),
            Datatype::I16 => Self::Plain(Signed(2)),
            Datatype::U16 => Self::Plain(Unsigned(2)),
            Datatype::I32 => Self::Plain(Signed(4)),
            Datatype::U32 => Self::Plain(Unsigned(4)),
            Datatype::I64 => Self::Plain(Signed(8)),
            Datatype::U64 => Self::Plain(Unsigned(8)),
            Datatype::F32 => Self::Plain(F32),
            Datatype::F64 => Self::Plain(F64),
            Datatype::Bool => Self::Plain(Bool),
            Datatype::ComplexF32 => Self::Complex(F32),
            Datatype::ComplexF64 => Self::Complex(F64),
            Datatype::LocatedI16 => Self::Located(Signed(2)),
            Datatype::LocatedI32 => Self::Located(Signed(4)),
            Datatype::LocatedI64 => Self::Located(Signed(8)),
            Datatype::LocatedF32 => Self::Located(F32),
            Datatype::LocatedF64 => Self::Located(F64),
            _ => panic!("the suite has no cases for {datatype}"),
        }
    }

    pub(crate) fn scalar(self) -> Scalar {
        let (Self::Plain(scalar) | Self::Complex(scalar) | Self::Located(scalar)) = self;
        scalar
    }

    /// The type and bytes of each field, by C's rules.
    pub(crate) fn layout(self) -> impl Iterator<Item = (Scalar, Range<usize>)> {
        let size = self.scalar().size();
        let second = match self {
            Self::Plain(_) => None,
            Self::Complex(scalar) => Some((scalar, size..2 * size)),
            Self::Located(_) => Some((Scalar::Signed(4), size.max(4)..size.max(4) + 4)),
        };
        std::iter::once((self.scalar(), 0..size)).chain(second)
    }

    pub(crate) fn read(self, element: &[u8]) -> Fields {
        let mut fields = [Value::Integer(0); 2];
        for (field, (scalar, range)) in fields.iter_mut().zip(self.layout()) {
            *field = scalar.read(&element[range]);
        }
        fields
    }

    /// Leaves padding alone.
    pub(crate) fn write(self, fields: Fields, element: &mut [u8]) {
        for (field, (_, range)) in fields.into_iter().zip(self.layout()) {
            field.write(&mut element[range]);
        }
    }

    pub(crate) fn show(self, fields: Fields) -> String {
        let show = |value| match value {
            Value::Integer(value) => value.to_string(),
            Value::F32(value) => format!("{value:?}"),
            Value::F64(value) => format!("{value:?}"),
        };
        match self {
            Self::Plain(_) => show(fields[0]),
            _ => format!("({}, {})", show(fields[0]), show(fields[1])),
        }
    }
}

macro_rules! float_edges {
    ($variant:ident, $float:ident) => {{
        let least = $float::from_bits(1);
        let (infinity, normal) = ($float::INFINITY, $float::MIN_POSITIVE);
        // With the quiet one, these are both kinds of NaN under either convention for the quiet bit.
        let (signalling, all_ones) = ($float::from_bits(infinity.to_bits() | 1), $float::from_bits(!0));
        let subnormals = [least, -least, normal.next_down()];
        let specials = [0.0, -0.0, infinity, -infinity, $float::NAN, signalling, all_ones];
        let normals = [1.0, -1.0, 0.5, normal, $float::MAX, $float::MIN];
        specials.into_iter().chain(subnormals).chain(normals).map(Value::$variant).collect()
    }};
}

impl Scalar {
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) => size,
            Self::Bool => 1,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The value whose representation is the low bits of `bits`.
    fn with_bits(self, bits: u64) -> Value {
        let spare = 64 - 8 * self.size();
        match self {
            Self::Signed(_) => Value::Integer(((bits << spare).cast_signed() >> spare).into()),
            Self::Unsigned(_) | Self::Bool => Value::Integer((bits << spare >> spare).into()),
            Self::F32 => Value::F32(f32::from_bits(bits as u32)),
            Self::F64 => Value::F64(f64::from_bits(bits)),
        }
    }

    fn read(self, bytes: &[u8]) -> Value {
        self.with_bits(match *bytes {
            [byte] => byte.into(),
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
            _ => u64::from_ne_bytes(bytes.try_into().unwrap()),
        })
    }

    /// The values where implementations go wrong: overflow, top bits, carries between halves, NaN, subnormals.
    pub(crate) fn edges(self) -> Vec<Value> {
        let (top, half) = (1u64 << (8 * self.size() - 1), 1u64 << (4 * self.size()));
        match self {
            Self::Bool => vec![Value::Integer(0), Value::Integer(1)],
            Self::F32 => float_edges!(F32, f32),
            Self::F64 => float_edges!(F64, f64),
            _ => {
                [0, 1, 2, half - 1, half, top - 1, top, top + 1, !half, !1, !0].map(|bits| self.with_bits(bits)).into()
            }
        }
    }

    pub(crate) fn random(self, rng: &mut fastrand::Rng) -> Value {
        // Floats from random bits are so far apart that a sum is nearly always one of its operands.
        match self {
            Self::Bool => Value::Integer(rng.bool().into()),
            Self::F32 if rng.bool() => Value::F32(rng.f32() * 200.0 - 100.0),
            Self::F64 if rng.bool() => Value::F64(rng.f64() * 200.0 - 100.0),
            _ => self.with_bits(rng.u64(..)),
        }
    }
}

impl Value {
    /// Keeping only the low bits is what makes an integer wrap.
    fn write(self, bytes: &mut [u8]) {
        let bits = self.bits();
        match bytes.len() {
            1 => bytes[0] = bits as u8,
            2 => bytes.copy_from_slice(&(bits as u16).to_ne_bytes()),
            4 => bytes.copy_from_slice(&(bits as u32).to_ne_bytes()),
            _ => bytes.copy_from_slice(&bits.to_ne_bytes()),
        }
    }

    fn bits(self) -> u64 {
        match self {
            Self::Integer(value) => value as u64,
            Self::F32(value) => value.to_bits().into(),
            Self::F64(value) => value.to_bits(),
        }
    }

    /// Exact, for a float. `None` for an integer.
    pub(crate) fn float(self) -> Option<f64> {
        match self {
            Self::Integer(_) => None,
            Self::F32(value) => Some(value.into()),
            Self::F64(value) => Some(value),
        }
    }

    pub(crate) fn is_nan(self) -> bool {
        self.float().is_some_and(f64::is_nan)
    }

    /// The same bits, or both NaN.
    pub(crate) fn agrees(self, other: Self) -> bool {
        self.bits() == other.bits() || (self.is_nan() && other.is_nan())
    }
}
