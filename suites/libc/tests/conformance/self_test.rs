//! Tests of the suite itself: it catches faulty functions, and its floating-point reference is right.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::time::UNIX_EPOCH;

use crate::integers::Division;
use crate::rounding::Format;
use crate::string_h::copy::Returns;
use crate::string_h::{compare, copy, memory, search};
use crate::{Verdict, assert_h, child, ctype_h, floats, integers, stdio_h, stdlib_h, time_h};

/// `by` is part of the failure, to show that it is the fault that was caught.
#[track_caller]
fn assert_caught(verdict: Verdict, by: &str) {
    let failure = verdict.expect_err("the fault was not caught");
    assert!(failure.contains(by), "caught, but by: {failure}");
}

/// A C function whose body may do anything that its callers' arguments allow.
macro_rules! faulty {
    (|$($argument:tt: $type:ty),*| $(-> $result:ty)? $body:block) => {{
        #[allow(unused_unsafe, reason = "some bodies are safe")]
        unsafe extern "C" fn faulty($($argument: $type),*) $(-> $result)? {
            // SAFETY: the fault aside, the body keeps to the contract of the function that it stands for. A stray
            // access lands in an arena's margin, or in a child on a guard page.
            unsafe { $body }
        }
        faulty
    }};
}

#[test]
fn every_function_has_a_test() {
    // Until it starts the program, the child has copies of the descriptors that other tests watch.
    let lock = child::no_other_fork();
    let list = std::process::Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
    drop(lock);
    let list = String::from_utf8(list.stdout).unwrap();
    let mut tested: Vec<&str> =
        list.lines().filter_map(|line| line.split_once("_h::")?.1.strip_suffix(": test")).collect();
    let mut known: Vec<&str> = everyarch_libc::functions().map(|(name, _)| name).collect();
    tested.sort_unstable();
    known.sort_unstable();
    assert_eq!(tested, known);
}

#[test]
fn catches_a_class_that_lacks_a_member() {
    let no_vertical_tab = faulty!(|c: c_int| -> c_int { (c as u8).is_ascii_whitespace().into() });
    assert_caught(ctype_h::class(no_vertical_tab, &[ctype_h::SPACES]), "character 11");
}

#[test]
fn catches_faulty_copies() {
    let drops_a_misaligned_tail = faulty!(|to: *mut u8, from: *const u8, length: usize| -> *mut u8 {
        to.copy_from(from, if length > 128 && to.addr() % 64 == 61 { length - 1 } else { length });
        to
    });
    assert_caught(memory::copy(drops_a_misaligned_tail, Returns::Start), "byte");
    let only_forwards = faulty!(|to: *mut u8, from: *const u8, length: usize| -> *mut u8 {
        (0..length).for_each(|index| to.add(index).write_volatile(from.add(index).read_volatile()));
        to
    });
    assert_eq!(memory::copy(only_forwards, Returns::Start), Ok(()));
    assert_caught(memory::memmove(only_forwards), "moving from 0");
    let writes_one_more = faulty!(|to: *mut u8, byte: c_int, length: usize| -> *mut u8 {
        to.write_bytes(byte as u8, length + usize::from(!(to.addr() + length).is_multiple_of(16)));
        to
    });
    assert_caught(memory::memset(writes_one_more), "byte 0 of 0");
    let does_not_pad = faulty!(|to: *mut u8, from: *const u8, limit: usize| -> *mut u8 {
        to.copy_from(from, (0..limit).position(|index| *from.add(index) == 0).map_or(limit, |length| length + 1));
        to
    });
    assert_caught(copy::padded(does_not_pad, Returns::Start), "expected 0");
}

#[test]
fn catches_a_read_past_the_end_of_a_page() {
    let reads_unaligned_words = faulty!(|string: *const u8| -> usize {
        let zero_in = |start| string.add(start).cast::<[u8; 8]>().read_volatile().iter().position(|&byte| byte == 0);
        (0..).step_by(8).find_map(|start| Some(start + zero_in(start)?)).unwrap()
    });
    assert_caught(child::verdict(&|| search::strlen(reads_unaligned_words)), &format!("Signal({})", libc::SIGSEGV));
}

#[test]
fn catches_faulty_comparisons_and_searches() {
    let signed_chars = faulty!(|a: *const u8, b: *const u8, length: usize| -> c_int {
        let signed = |bytes: *const u8| std::slice::from_raw_parts(bytes.cast::<i8>(), length);
        signed(a).cmp(signed(b)) as c_int
    });
    assert_caught(compare::memcmp(signed_chars), "a difference");
    let little_endian_words = faulty!(|a: *const u8, b: *const u8, length: usize| -> c_int {
        let words =
            |bytes| std::slice::from_raw_parts(bytes, length).chunks(4).flat_map(|word: &[u8]| word.iter().rev());
        words(a).cmp(words(b)) as c_int
    });
    assert_caught(compare::memcmp(little_endian_words), "a difference");
    let compares_the_whole_int = faulty!(|bytes: *const u8, c: c_int, length: usize| -> *const u8 {
        (0..length).map(|index| bytes.add(index)).find(|&byte| c_int::from(*byte) == c).unwrap_or_default()
    });
    assert_caught(search::memchr(compares_the_whole_int), "one match");
}

#[test]
fn catches_faulty_integers() {
    let rounds_down = faulty!(|a: i32, b: i32| -> Division<i32> {
        Division { quotient: a.div_euclid(b), remainder: a.rem_euclid(b) }
    });
    assert_caught(integers::div(rounds_down), "remainder");
    let through_an_int = faulty!(|value: i64| -> i64 { (value as i32).wrapping_abs().into() });
    assert_caught(integers::abs(through_an_int), "expected 922337203685477580");

    // SAFETY: this is the signature of `strtoll`.
    if unsafe { crate::find::<integers::Strto<i64>>("strtoll") }.is_some() {
        let wraps = faulty!(|text: *const u8, end: *mut *const u8, base: c_int| -> i32 {
            crate::find::<integers::Strto<i64>>("strtoll").unwrap()(text, end, base) as i32
        });
        assert_caught(integers::strto(wraps), "ERANGE");
    }
}

/// Each parser is the C library's own `strtod`, with its result converted to another format.
#[test]
fn catches_floats_that_went_through_a_double() {
    // SAFETY: this is the signature of `strtod`.
    let Some(strtod) = (unsafe { crate::find::<floats::Strto<f64>>("strtod") }) else {
        everyarch_support::skip!("the faulty functions are built on strtod, which is missing");
    };
    for format in Format::ALL.into_iter().filter(|&format| format != Format::Binary64) {
        let converted = |text, end| {
            // SAFETY: `parsing` passes a string, and null or a place for the end.
            let value = unsafe { strtod(text, end) };
            match value.is_finite() {
                true => format.nearest(&format!("{value:.60e}")),
                false if value.is_nan() => format.infinity(false) | format.infinity(false) >> 1,
                false => format.infinity(value < 0.0),
            }
        };
        let verdict = floats::parsing(format, &converted, |_, _| {});
        assert_caught(verdict, if format == Format::Binary32 { "first 1.0000000596046448 " } else { "first 0.1 " });
    }
}

#[test]
fn catches_faulty_endings() {
    assert_caught(stdlib_h::exiting(faulty!(|status: c_int| { libc::_exit(status) })), "the handlers");
    extern "C" fn only_raises() {
        // SAFETY: the check calls this in a child.
        unsafe { libc::raise(libc::SIGABRT) };
    }
    assert_caught(stdlib_h::aborting(only_raises), "ignored");
    let names_only_the_expression = faulty!(|text: *const c_char, _: *const c_char, _: c_uint, _: *const c_char| {
        libc::write(libc::STDERR_FILENO, text.cast(), CStr::from_ptr(text).count_bytes());
        std::process::abort()
    });
    assert_caught(assert_h::reporting(names_only_the_expression), "some/file.c");
}

#[test]
fn catches_faulty_streams() {
    let no_newline = faulty!(|text: *const u8| -> c_int {
        libc::write(libc::STDOUT_FILENO, text.cast(), CStr::from_ptr(text.cast()).count_bytes()) as c_int
    });
    assert_caught(stdio_h::putting_lines(no_newline), "a newline");
    assert_caught(stdio_h::closing(libc::fflush), "WouldBlock");
    let counts_bytes = faulty!(|to: *mut u8, size: usize, count: usize, stream: *mut libc::FILE| -> usize {
        (0..size * count)
            .map_while(|index| u8::try_from(libc::fgetc(stream)).ok().map(|byte| *to.add(index) = byte))
            .count()
    });
    assert_caught(stdio_h::reading(counts_bytes), "3 of 7 bytes");
}

#[test]
fn catches_faulty_time() {
    let wall_clock = faulty!(|per_second: *mut i64| -> i64 {
        *per_second = 1_000_000;
        UNIX_EPOCH.elapsed().unwrap().as_micros() as i64
    });
    assert_caught(time_h::counting(wall_clock), "of processor time");
    // On a busy machine even no sleep can take long, and then it is the missing error that is caught.
    assert_caught(time_h::sleeping(faulty!(|_: *const [i64; 2], _: *mut [i64; 2]| -> c_int { 0 })), " ns");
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
