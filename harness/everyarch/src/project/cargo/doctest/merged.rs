//! Reads the source that rustdoc writes for a program of merged doctests. The program's own arguments are built in, so it
//! cannot be asked for a list.

use super::{Made, RUN_ONE};

/// The doctests in `source`, which was compiled to `file`. None if it is not laid out as Rust 1.89 to 1.95 have it.
pub(super) fn tests(source: &str, file: &str) -> Option<Vec<(String, Made)>> {
    const TEXT: &str = r#""((?:[^"\\]|\\.)*)""#;
    let pattern = format!(
        r"mod __doctest_(\d+) \{{\n.*::new_doctest\(\s*{TEXT}, (true|false), {TEXT}, \d+, (true|false), (true|false),"
    );
    let mut tests = Vec::new();
    for found in regex_lite::Regex::new(&pattern).expect("the pattern is valid").captures_iter(source) {
        let [is_ignored, no_run, should_panic] = [3, 5, 6].map(|group| &found[group] == "true");
        let number = Some(found[1].parse().ok().filter(|number| *number == tests.len())?);
        let program = Made::Program { file: file.to_owned(), number, should_panic };
        // Rust's escapes are JSON's, but for those of characters that no one can see.
        let name = serde_json::from_str(&format!("\"{}\"", &found[2])).ok()?;
        tests.push((
            name,
            if is_ignored {
                Made::Ignored
            } else if no_run {
                Made::Compiled
            } else {
                program
            },
        ));
    }
    let is_known =
        source.contains(RUN_ONE) && !tests.is_empty() && source.matches("::new_doctest(").count() == tests.len();
    is_known.then_some(tests)
}
