//! Tests of the tables of feature bits against the system's C headers.
//!
//! Another detector can show a wrong bit only on a CPU that has one of two features and lacks the other. The headers
//! show it on any CPU.

use std::ffi::{CStr, CString, c_char};

use everyarch_support::{fact, skip};

use crate::Feature;

/// A feature, the name of its word, and its mask there.
type Bit = (Feature, String, u64);

fn from_tables() -> Vec<Bit> {
    let mut bits = Vec::new();
    for (word, table) in super::feature_words() {
        bits.extend(table.iter().map(|&(bit, feature)| (feature, word.clone(), 1 << bit)));
    }
    bits
}

/// A mask is 0 where the headers do not have it.
fn from_headers() -> Vec<Bit> {
    #[link(name = "arch_fixture", kind = "static")]
    unsafe extern "C" {
        fn fixture_feature_bit(name: *const c_char, mask: *mut u64) -> *const c_char;
    }
    let ask = |&feature: &Feature| {
        let (name, mut mask) = (CString::new(feature.name()).unwrap(), 0);
        // SAFETY: the name is a C string, and the mask is writable.
        let word = unsafe { fixture_feature_bit(name.as_ptr(), &mut mask) };
        // SAFETY: a result that is not null is a string literal.
        (!word.is_null()).then(|| (feature, unsafe { CStr::from_ptr(word) }.to_string_lossy().into_owned(), mask))
    };
    Feature::ALL.iter().filter_map(ask).collect()
}

/// The entries of either list that the other does not have.
fn disagreements<'a>(tables: &'a [Bit], headers: &'a [Bit]) -> Vec<&'a Bit> {
    let agree = |(feature, word, mask): &Bit, header: &Bit| {
        (feature, word) == (&header.0, &header.1) && (header.2 == *mask || header.2 == 0)
    };
    let ours = tables.iter().filter(|bit| !headers.iter().any(|header| agree(bit, header)));
    ours.chain(headers.iter().filter(|header| !tables.iter().any(|bit| agree(bit, header)))).collect()
}

#[test]
fn each_feature_has_the_bit_that_the_headers_give() {
    let (tables, headers) = (from_tables(), from_headers());
    let wrong = disagreements(&tables, &headers);
    assert!(wrong.is_empty(), "the tables and tests/feature_bits.h differ in {wrong:x?}");
    let unknown: Vec<&str> = headers.iter().filter(|bit| bit.2 == 0).map(|bit| bit.0.name()).collect();
    if unknown.len() == headers.len() {
        skip!("the C compiler's headers have no feature bits");
    }
    fact("not_in_headers", if unknown.is_empty() { "none".into() } else { unknown.join(" ") });
}

#[test]
fn catches_a_swapped_or_missing_bit() {
    let (tables, headers) = (from_tables(), from_headers());
    let is_known = |feature| headers.iter().any(|bit| bit.0 == feature && bit.2 != 0);
    for index in 0..tables.len() {
        let mut short = tables.clone();
        let (feature, word, mask) = short.remove(index);
        assert!(!disagreements(&short, &headers).is_empty(), "not caught: no {feature}");

        let next = (index + 1) % tables.len();
        // Two names may share a bit.
        if is_known(feature) && (&word, mask) != (&tables[next].1, tables[next].2) {
            let mut swapped = tables.clone();
            (swapped[index].0, swapped[next].0) = (tables[next].0, feature);
            assert!(!disagreements(&swapped, &headers).is_empty(), "not caught: {feature} for {}", tables[next].0);
        }
    }
}
