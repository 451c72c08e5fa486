//! Tests of the suite itself: it catches the functions of `faulty.c`, and its floating-point reference is right.

use everyarch_libc::{Failure, Reply};

use crate::integers::{self, Integer};
use crate::rounding::Format;
use crate::string_h::copy::Returns;
use crate::string_h::{compare, copy, memory, search};
use crate::trial::{self, Check};
use crate::{Callee, assert_h, ctype_h, floats, stdio_h, stdlib_h, time_h};

/// `by` is part of the failure, to show that it is the fault that was caught.
#[track_caller]
fn assert_caught(faulty: &'static str, check: Check, by: &str) {
    match trial::run(faulty, check).expect_err("the fault was not caught") {
        Failure::Wrong(text) | Failure::Died(text) => assert!(text.contains(by), "caught, but by: {text}"),
        Failure::Lacks(helper) => everyarch_support::record_skip(format_args!("it needs {}", crate::what_is(helper))),
    }
}

#[test]
fn every_function_has_a_test() {
    let list = std::process::Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
    let list = String::from_utf8(list.stdout).unwrap();
    let mut tested: Vec<&str> =
        list.lines().filter_map(|line| line.split_once("_h::")?.1.strip_suffix(": test")).collect();
    let mut known: Vec<&str> = everyarch_libc::judged().collect();
    tested.sort_unstable();
    known.sort_unstable();
    assert_eq!(tested, known);
}

#[test]
fn catches_a_class_that_lacks_a_member() {
    assert_caught("no_vertical_tab", &|f| ctype_h::class(f, &[ctype_h::SPACES]), "character 11");
}

#[test]
fn catches_faulty_copies() {
    assert_caught("drops_a_misaligned_tail", &|f| memory::copy(f, Returns::Start), "byte");
    assert_eq!(trial::run("only_forwards", &|f| memory::copy(f, Returns::Start)), Ok(()));
    assert_caught("only_forwards", &memory::memmove, "moving from 0");
    assert_caught("writes_one_more", &memory::memset, "byte 0 of 0");
    assert_caught("does_not_pad", &|f| copy::padded(f, Returns::Start), "expected 0");
}

#[test]
fn catches_a_read_past_the_end_of_a_page() {
    let guarded: Check = &|f| f.beside("kernel_forbid").and_then(|_| search::strlen(f));
    assert_caught("reads_unaligned_words", guarded, "Signal(11), in Case { length: 0, a: End(0),");
}

#[test]
fn catches_faulty_comparisons_and_searches() {
    assert_caught("signed_chars", &compare::memcmp, "a difference");
    assert_caught("little_endian_words", &compare::memcmp, "a difference");
    assert_caught("compares_the_whole_int", &search::memchr, "one match");
}

#[test]
fn catches_faulty_integers() {
    assert_caught("rounds_down", &|f| integers::div(f, Integer::Int), "remainder");
    assert_caught("through_an_int", &|f| integers::abs(f, Integer::LongLong), "expected 922337203685477580");
    assert_caught("wraps", &|f| integers::strto(f, Integer::Int), "ERANGE");
}

/// Each parser is the C library's own `strtod`, with its result converted to another format.
#[test]
fn catches_floats_that_went_through_a_double() {
    for format in Format::ALL.into_iter().filter(|&format| format != Format::Binary64) {
        let converted = |reply: Reply| match f64::from_bits(reply.value) {
            value if value.is_finite() => format.nearest(&format!("{value:.60e}")),
            value if value.is_nan() => format.infinity(false) | format.infinity(false) >> 1,
            value => format.infinity(value < 0.0),
        };
        let first = if format == Format::Binary32 { "first 1.0000000596046448 " } else { "first 0.1 " };
        assert_caught("strtod", &|f: Callee| floats::parsing(f, format, &converted, |_, _| {}), first);
    }
}

#[test]
fn catches_faulty_endings() {
    assert_caught("exits_at_once", &stdlib_h::exiting, "the handlers");
    assert_caught("only_raises", &stdlib_h::aborting, "ignored");
    assert_caught("names_only_the_expression", &assert_h::reporting, "some/file.c");
}

#[test]
fn catches_faulty_streams() {
    assert_caught("no_newline", &stdio_h::putting_lines, "a newline");
    assert_caught("fflush", &stdio_h::closing, "still open");
    assert_caught("counts_bytes", &stdio_h::reading, "3 of 7 bytes");
}

#[test]
fn catches_faulty_time() {
    assert_caught("wall_clock", &time_h::counting, "of processor time");
    // On a busy machine even no sleep can take long, and then it is the missing error that is caught.
    assert_caught("never_sleeps", &time_h::sleeping, " ns");
}

#[test]
fn the_reference_agrees_with_rust() {
    for text in floats::numbers(Format::Binary64).into_iter().chain(floats::numbers(Format::Binary32)) {
        if let (Ok(single), Ok(double)) = (text.parse::<f32>(), text.parse::<f64>()) {
            assert_eq!(Format::Binary32.nearest(&text), single.to_bits().into(), "{text}");
            assert_eq!(Format::Binary64.nearest(&text), double.to_bits().into(), "{text}");
        }
    }
}

#[test]
fn the_reference_gives_known_encodings() {
    const PI: &str = "3.14159265358979323846264338327950288419716939937510";
    for (format, text, bits) in [
        (Format::X87, "0.1", 0x3ffb_cccc_cccc_cccc_cccd),
        (Format::X87, PI, 0x4000_c90f_daa2_2168_c235),
        (Format::X87, "-1e5000", 0xffff_8000_0000_0000_0000),
        (Format::X87, "0x1p-16445", 1),
        (Format::Motorola, "0.1", 0x3ffb_cccc_cccc_cccc_cccd),
        (Format::Motorola, "0x1p-16383", 1 << 63),
        (Format::Motorola, "0x1p-16446", 1),
        (Format::DoubleDouble, "0.1", 0x3fb9_9999_9999_999a_bc59_9999_9999_999a),
        (Format::DoubleDouble, "-1", 0xbff0 << 112),
        (Format::DoubleDouble, "0x1p-1074", 1 << 64),
        (Format::Binary128, "0.1", 0x3ffb_9999_9999_9999_9999_9999_9999_999a),
        (Format::Binary128, PI, 0x4000_921f_b544_42d1_8469_898c_c517_01b8),
        (Format::Binary128, "0x1p-16494", 1),
    ] {
        assert_eq!(format.nearest(text), bits, "{text} in {format:?}");
    }
}
