//! `intmax_t` is 64 bits on every Linux target.

use crate::integers;

rows! {
    imaxabs => integers::abs::<i64>,
    imaxdiv => integers::div::<i64>,
    strtoimax => integers::strto::<i64>,
    strtoumax => integers::strto::<u64>,
}
