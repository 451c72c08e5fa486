//! Facts and skips, appended to the side file that the harness names.
//!
//! One record is one line of tab-separated fields: `fact THREAD NAME VALUE` or `skip THREAD REASON`. libtest names
//! each test's thread after the test, which is how the harness knows whose record it is.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;

/// Records a value that may differ between cells, such as the format of `long double`.
///
/// Snapshots hold every fact, so leave out timings, addresses and paths.
///
/// # Panics
///
/// If the harness named a side file and it cannot be written.
pub fn fact(name: &str, value: impl Display) {
    let value = value.to_string();
    if !append("fact", &[name, &value]) {
        println!("fact: {name} = {value}");
    }
}

/// Marks the running test as skipped. The caller then returns; [`skip!`](crate::skip) does both.
///
/// # Panics
///
/// If the harness named a side file and it cannot be written.
pub fn record_skip(reason: impl Display) {
    let reason = reason.to_string();
    if !append("skip", &[&reason]) {
        println!("skipped: {reason}");
    }
}

/// Marks the running test as skipped, with a reason in `format!` syntax, and returns from it.
///
/// ```
/// fn maps_a_terabyte() {
///     if usize::BITS < 64 {
///         everyarch_support::skip!("needs 64-bit pointers, not {}", usize::BITS);
///     }
/// }
/// # maps_a_terabyte();
/// ```
#[macro_export]
macro_rules! skip {
    ($($reason:tt)+) => {{
        $crate::record_skip(::std::format_args!($($reason)+));
        return;
    }};
}

/// Returns false when no harness is listening.
fn append(kind: &str, fields: &[&str]) -> bool {
    let Some(path) = std::env::var_os("EVERYARCH_RECORDS") else { return false };
    let line = line(kind, std::thread::current().name().unwrap_or_default(), fields);
    // A single write in append mode keeps the lines of concurrent tests whole.
    let written = File::options().create(true).append(true).open(&path).and_then(|mut f| f.write_all(line.as_bytes()));
    if let Err(error) = written {
        panic!("cannot write to {}: {error}", std::path::Path::new(&path).display());
    }
    true
}

fn line(kind: &str, thread: &str, fields: &[&str]) -> String {
    let mut line = String::from(kind);
    for field in [thread].iter().chain(fields) {
        line.push('\t');
        line.push_str(&field.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n"));
    }
    line + "\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn separators_in_a_field_are_escaped() {
        assert_eq!(super::line("fact", "a::b", &["x\ty", "1\n\\n"]), "fact\ta::b\tx\\ty\t1\\n\\\\n\n");
    }
}
