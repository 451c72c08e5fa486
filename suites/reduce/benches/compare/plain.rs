//! The loops that anyone would write, under the library's rule for NaN and signed zero.
//!
//! The benchmark compiles this file by itself for the CPU it finds, so that the library can stay a default build.

macro_rules! loops {
    ($type:ident: $($op:ident($a:ident, $b:ident) = $formula:expr;)*) => {
        mod $type {$(
            #[unsafe(export_name = concat!(stringify!($op), "_", stringify!($type)))]
            fn $op(input: &[$type], inout: &mut [$type]) {
                for (&$a, slot) in input.iter().zip(inout) {
                    let $b = *slot;
                    *slot = $formula;
                }
            }
        )*}
    };
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        loops! { $type:
            max(a, b) = a.max(b);
            min(a, b) = a.min(b);
            sum(a, b) = a.wrapping_add(b);
            prod(a, b) = a.wrapping_mul(b);
            bxor(a, b) = a ^ b;
        }
    )*};
}

macro_rules! floats {
    ($($type:ident)*) => {$(
        loops! { $type:
            max(a, b) = {
                let (x, y) = (if a > b { a } else { b }, if b > a { b } else { a });
                if a.is_nan() | b.is_nan() { $type::NAN } else { $type::from_bits(x.to_bits() & y.to_bits()) }
            };
            min(a, b) = {
                let (x, y) = (if a < b { a } else { b }, if b < a { b } else { a });
                $type::from_bits(x.to_bits() | y.to_bits())
            };
            sum(a, b) = a + b;
            prod(a, b) = a * b;
        }
    )*};
}

integers!(u8 i32 i64);
floats!(f32 f64);
