//! A failed assertion must name its expression, file, line and function on standard error, and then abort.

use everyarch_libc::{End, Ended};

use crate::{Callee, Verdict};

rows! {
    __assert_fail => reporting,
    assert => asserting,
}

fn fails_naming(parts: [&str; 4], Ended { end, errors, .. }: Ended) -> Verdict {
    same!(end, End::ABORTED, "the end of the process");
    for part in parts {
        ensure!(errors.contains(part), "{errors:?} does not name {part:?}");
    }
    Ok(())
}

/// The adapter asserts that its first argument is 42, without `NDEBUG` or with it, and counts the evaluations.
fn asserting(function: Callee) -> Verdict {
    function.call([42, 1]).gives(1, "evaluations of a true assertion");
    function.call([0, 0]).gives(0, "evaluations under NDEBUG");
    fails_naming(["value == 42", "asserting.c", "1234", "adapt_assert"], function.function.call_and_end(&[0, 1])?)
}

pub(crate) fn reporting(function: Callee) -> Verdict {
    let parts = ["n %s > 0", "some/file.c", "98765", "some_function"];
    let [expression, file, _, within] = parts.map(|part| function.trial.string(part));
    fails_naming(parts, function.function.call_and_end(&[expression, file, 98765, within])?)
}
