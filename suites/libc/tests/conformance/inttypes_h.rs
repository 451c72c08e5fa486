//! The widest integers.

use crate::Callee;
use crate::integers::{self, Integer};

rows! {
    imaxabs => |f: Callee| integers::abs(f, Integer::LongLong),
    imaxdiv => |f: Callee| integers::div(f, Integer::LongLong),
    strtoimax => |f: Callee| integers::strto(f, Integer::LongLong),
    strtoumax => |f: Callee| integers::strto(f, Integer::UnsignedLongLong),
}
