//! The syntax of `SHMEM_SYMMETRIC_SIZE`.

/// A decimal number with an optional multiplier, after which the specification ignores everything.
pub(crate) fn parse_size(text: &str) -> Option<u64> {
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let shift = match suffix.chars().next() {
        None => 0,
        Some(letter) => 10 * (1 + "kmgt".find(letter.to_ascii_lowercase())?),
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 {
        return None;
    }
    // From the last digit, rounding up at each step, which comes to the same as rounding up once.
    let part = (fraction.chars().rev())
        .try_fold(0, |part, digit| Some((part + (u64::from(digit.to_digit(10)?) << shift)).div_ceil(10)))?;
    let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().ok()? };
    whole.checked_mul(1 << shift)?.checked_add(part)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_are_read_as_the_specification_says() {
        for (text, bytes) in [("20m", 20971520), ("3.1M", 3250586), (".5m", 1 << 19), ("20kk", 20480), ("0", 0)] {
            assert_eq!(parse_size(text), Some(bytes), "{text}");
        }
        for text in ["", ".", "m", "-1", "1x", "1.2.3", " 1", "16777216t", "1é"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }

    #[test]
    fn a_size_is_the_ceiling_of_the_exact_product() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let (micro, power) = (random.u64(..1_000_000_000), random.usize(..5));
            let text = format!("{}.{:06}{}", micro / 1_000_000, micro % 1_000_000, ["", "k", "M", "g", "T"][power]);
            let exact = (u128::from(micro) << (10 * power)).div_ceil(1_000_000);
            assert_eq!(parse_size(&text).map(u128::from), Some(exact), "{text}");
        }
    }
}
