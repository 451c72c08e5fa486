//! Fences and the flush, judged by the instructions that they compile to.
//!
//! QEMU keeps the instruction cache coherent and inherits the host's memory order, so running them proves little.
//! Each is inlined into a probe that has a link section to itself, and the linker's symbols give the probe's extent.

use std::hint::black_box;

use everyarch_arch::{fence, flush_icache};
use everyarch_support::{fact, skip};

use crate::encodings::{Encodings, Instruction, MARK, TARGET};

/// Runs `$body` between two stores, and gives the machine code of the whole.
macro_rules! probe {
    ($section:literal, |$place:ident| $body:expr) => {{
        #[inline(never)]
        #[unsafe(link_section = $section)]
        unsafe extern "C" fn probe($place: *mut u16) {
            // SAFETY: the caller passes one writable `u16`.
            unsafe {
                *$place = MARK;
                $body;
                *$place = 0;
            }
        }
        unsafe extern "C" {
            #[link_name = concat!("__start_", $section)]
            static START: [u8; 0];
            #[link_name = concat!("__stop_", $section)]
            static STOP: [u8; 0];
        }
        // SAFETY: the probe gets what it asks for, and the two symbols bound its section, which is readable.
        unsafe {
            black_box(probe as unsafe extern "C" fn(*mut u16))(&mut 0);
            let (start, stop) = (black_box(&raw const START), black_box(&raw const STOP));
            std::slice::from_raw_parts(start.cast::<u8>(), stop.addr() - start.addr())
        }
    }};
    ($section:literal, $body:expr) => {
        probe!($section, |place| $body)
    };
}

fn encodings() -> Result<Encodings, &'static str> {
    let is_thumb = cfg!(isa = "armv7") && encodings as *const () as usize & 1 == 1;
    match TARGET {
        None => Err("the portable path promises no particular instructions"),
        Some(_) if is_thumb => Err("the suite has Arm encodings but no Thumb ones"),
        Some(encodings) => Ok(encodings),
    }
}

/// The wanted instructions that `code` lacks. Order is not judged, since the compiler lays loops out as it likes.
fn missing(encodings: &Encodings, mut code: &[u8], wanted: &[Instruction]) -> Vec<&'static str> {
    let mut wanted = wanted.to_vec();
    while !code.is_empty() {
        let (bits, length) = (encodings.decode)(code);
        if let Some(found) = wanted.iter().position(|instruction| bits & instruction.mask == instruction.bits) {
            wanted.remove(found);
        }
        code = code.get(length..).unwrap_or_default();
    }
    wanted.iter().map(|instruction| instruction.text).collect()
}

fn judge(name: &str, code: &[u8], wanted: impl Fn(&Encodings) -> &[Instruction]) {
    let encodings = match encodings() {
        Ok(encodings) => encodings,
        Err(reason) => skip!("{reason}"),
    };
    let wanted = wanted(&encodings);
    assert_eq!(missing(&encodings, code, wanted), [""; 0], "not in {code:02x?}");
    fact(name, wanted.iter().map(|instruction| instruction.text).collect::<Vec<_>>().join("; "));
}

macro_rules! fence_tests {
    ($($index:literal $name:ident $section:literal)+) => {$(
        #[test]
        fn $name() {
            judge(stringify!($name), probe!($section, fence::$name()), |encodings| &encodings.fences[$index..=$index]);
        }
    )+};
}

fence_tests! {
    0 cpu_load "probe_cpu_load"
    1 cpu_store "probe_cpu_store"
    2 cpu_full "probe_cpu_full"
    3 io_load "probe_io_load"
    4 io_store "probe_io_store"
    5 io_full "probe_io_full"
}

#[test]
fn flush() {
    let code = probe!("probe_flush", |place| flush_icache(place.cast(), 2).unwrap());
    judge("flush_icache", code, |encodings| encodings.flush);
}

#[test]
fn catches_a_fence_or_flush_that_is_too_weak() {
    let encodings = match encodings() {
        Ok(encodings) => encodings,
        Err(reason) => skip!("{reason}"),
    };
    let is_caught = |code, wanted: &[Instruction]| !missing(&encodings, code, wanted).is_empty();
    let [_, _, cpu_full, _, io_store, io_full] = encodings.fences;

    let compiler_only = probe!("faulty_compiler_only", black_box(()));
    assert!(encodings.fences[2..].iter().all(|&fence| is_caught(compiler_only, &[fence])));
    let store_only = probe!("faulty_store_only", fence::cpu_store());
    assert!([cpu_full, io_store, io_full].iter().all(|&fence| is_caught(store_only, &[fence])));
    // An empty flush is what libgcc has on several targets. On x86 it is right.
    assert!(cfg!(isa = "x86") || is_caught(compiler_only, encodings.flush));

    #[cfg(isa = "riscv64")]
    {
        use std::arch::asm;
        assert!(is_caught(probe!("faulty_fence_i", asm!("fence.i")), encodings.flush));
        let this_hart_only = probe!("faulty_local", asm!("li a2, 1", "li a7, 259", "ecall", clobber_abi("C")));
        assert_eq!(missing(&encodings, this_hart_only, encodings.flush), ["li a2, 0"]);
    }
}
