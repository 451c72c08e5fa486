//! Facts of the target's ABI, each confirmed by both Rust and the C compiler.

use std::ffi::{c_char, c_int, c_long, c_longlong};
use std::hint::black_box;

use everyarch_support::fact;

#[link(name = "arch_fixture", kind = "static")]
unsafe extern "C" {
    safe static fixture_char_is_signed: c_int;
    safe static fixture_wchar_is_signed: c_int;
    safe static fixture_is_big_endian: c_int;
    safe static fixture_pointer_bytes: c_int;
    safe static fixture_long_bytes: c_int;
    safe static fixture_long_long_alignment: c_int;
    safe static fixture_long_double_bytes: c_int;
    safe static fixture_long_double_digits: c_int;
    safe fn fixture_long_double_measured_digits() -> c_int;
}

fn sign(signed: c_int) -> &'static str {
    if signed != 0 { "signed" } else { "unsigned" }
}

#[test]
fn byte_order() {
    let big = fixture_is_big_endian != 0;
    assert_eq!(black_box(0x0102_0304u32).to_ne_bytes(), if big { [1, 2, 3, 4] } else { [4, 3, 2, 1] });
    fact("byte_order", if big { "big" } else { "little" });
}

#[test]
fn pointer_width() {
    assert_eq!(size_of::<*const u8>(), fixture_pointer_bytes as usize);
    assert_eq!(size_of::<c_long>(), fixture_long_bytes as usize);
    fact("pointer_width", usize::BITS);
}

#[test]
fn long_long_alignment() {
    assert_eq!(align_of::<c_longlong>(), fixture_long_long_alignment as usize);
    fact("long_long_alignment", fixture_long_long_alignment);
}

#[test]
fn char_sign() {
    assert_eq!(c_char::MIN != 0, fixture_char_is_signed != 0);
    fact("char", sign(fixture_char_is_signed));
    fact("wchar_t", sign(fixture_wchar_is_signed));
}

#[test]
fn long_double() {
    let (declared, measured) = (fixture_long_double_digits, fixture_long_double_measured_digits());
    let format = match declared {
        53 => "binary64",
        64 => "x87 extended",
        106 => "double-double",
        113 => "binary128",
        _ => panic!("no known format has {declared} bits of precision"),
    };
    // The halves of a double-double may be any distance apart, so it can hold 2^n + 1 for far larger n.
    assert!(measured == declared || (format == "double-double" && measured > declared), "{measured} bits");
    fact("long_double", format_args!("{format}, {fixture_long_double_bytes} bytes"));
}
