//! Short names for values.

use siphasher::sip128::SipHasher13;

/// A short name for `value`, for keys of caches and of plans. It is the same on every machine and with every compiler,
/// which `std::hash::Hash` does not promise.
pub(crate) fn digest(value: impl serde::Serialize) -> String {
    let json = serde_json::to_vec(&value).expect("a key is plain data");
    format!("{:016x}", SipHasher13::new().hash(&json).h1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_digest_never_changes() {
        assert_eq!(super::digest(("riscv64", 4096, [true])), "008e948def18f240");
    }
}
