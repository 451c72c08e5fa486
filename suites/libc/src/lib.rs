//! The functions of the target's own C library that the conformance suite judges, by address.
//!
//! A call through an address reaches the real function, never a compiler's built-in, and a function that the library
//! lacks has no address instead of breaking the link.

use std::ffi::{CStr, c_char, c_int};

/// The address of a C function, to be cast to its real signature before it is called.
pub type Address = unsafe extern "C" fn();

#[repr(C)]
struct Entry {
    name: *const c_char,
    address: Option<Address>,
}

unsafe extern "C" {
    static everyarch_libc_table: [Entry; 0];
    safe static everyarch_libc_table_length: c_int;
}

/// The name of each function that the suite judges, with its address if the C library has it.
///
/// Rust cannot call `strtold`, `clock`, `nanosleep` or `assert` portably. Their addresses are those of the small C
/// functions in this crate's `adapters` folder, which have signatures of their own.
pub fn functions() -> impl Iterator<Item = (&'static str, Option<Address>)> {
    (0..everyarch_libc_table_length as usize).map(|index| {
        // SAFETY: the build script made a constant table of this length, whose names are string literals.
        let (name, address) = unsafe {
            let entry = &*(&raw const everyarch_libc_table).cast::<Entry>().add(index);
            (CStr::from_ptr(entry.name), entry.address)
        };
        (name.to_str().expect("C identifiers are ASCII"), address)
    })
}
