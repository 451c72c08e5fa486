//! The C expressions of `condition`, `device_num` and `score`.

use everyarch_selector::{Context, Error, ErrorKind, Selector};

fn holds(expression: &str, expected: i64) -> Result<bool, Error> {
    let context = Context::host().with_variable("expected", expected).with_variable("n", 5);
    Selector::parse(&format!("user={{condition(({expression}) == expected)}}"))?.matches(&context)
}

#[test]
fn values_are_those_of_c() {
    for (expression, expected) in [
        ("0x1F + 017 + 0b11 + 10L + 0XaLL", 69),
        ("-7 / 2 * 10 + -7 % 2", -31),
        ("-8 >> 1", -4),
        ("1 | 2 == 2", 1),
        ("3 > 2 > 1", 0),
        ("!n + !!n + ~n + +n", 0),
        ("true + true + false", 2),
        ("0 ? 1 : n ? 2 : 3", 2),
        ("n || 1 / 0", 1),
        ("0 && unknown || 7", 1),
        ("n ? 4 : 1 / 0", 4),
        ("-9223372036854775807 - 1", i64::MIN),
    ] {
        assert_eq!(holds(expression, expected), Ok(true), "{expression}");
        assert_eq!(holds(expression, expected ^ 1), Ok(false), "{expression}");
    }
}

#[test]
fn what_c_leaves_undefined_is_an_error() {
    let min = "(-9223372036854775807 - 1)";
    let overflows = [format!("-{min}"), format!("{min} / -1"), format!("{min} % -1"), format!("{min} - 1")];
    let others = ["1 / 0", "1 % (n - 5)", "1 << 63", "1 << 64", "1 >> -1", "4294967296 * 4294967296", "unknown"];
    for expression in overflows.iter().map(String::as_str).chain(others) {
        let error = holds(expression, 0).expect_err(expression);
        assert_eq!((error.kind(), error.column()), (ErrorKind::Evaluation, 17), "{expression}");
    }
}

#[test]
fn a_wrong_expression_is_an_error_even_where_the_device_does_not_match() {
    let selector = Selector::parse("device={kind(fpga)},user={condition(typo)}").unwrap();
    let error = selector.matches(&Context::host()).unwrap_err();
    assert_eq!(error.to_string(), "column 37: `typo` has no value in this context");
}

/// An operator's text, its precedence in the C standard, and its meaning.
type Operator = (&'static str, u8, fn(i64, i64) -> Option<i64>);

const OPERATORS: [Operator; 18] = [
    ("*", 10, i64::checked_mul),
    ("/", 10, i64::checked_div),
    ("%", 10, i64::checked_rem),
    ("+", 9, i64::checked_add),
    ("-", 9, i64::checked_sub),
    ("<<", 8, |a, b| (0..32).contains(&b).then(|| a.checked_mul(1 << b))?),
    (">>", 8, |a, b| (0..32).contains(&b).then(|| a >> b)),
    ("<", 7, |a, b| Some((a < b).into())),
    ("<=", 7, |a, b| Some((a <= b).into())),
    (">", 7, |a, b| Some((a > b).into())),
    (">=", 7, |a, b| Some((a >= b).into())),
    ("==", 6, |a, b| Some((a == b).into())),
    ("!=", 6, |a, b| Some((a != b).into())),
    ("&", 5, |a, b| Some(a & b)),
    ("^", 4, |a, b| Some(a ^ b)),
    ("|", 3, |a, b| Some(a | b)),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
];

/// A random tree's text with only the parentheses that C needs, its outermost precedence, and its value.
fn random_tree(random: &mut fastrand::Rng, depth: u32) -> Option<(String, u8, i64)> {
    if depth == 0 || random.u8(..5) == 0 {
        let value = random.i64(-3..10);
        return Some((value.to_string(), 11, value));
    }
    let (mark, precedence, apply) = OPERATORS[random.usize(..OPERATORS.len())];
    let mut operand = |least| {
        let (text, own, value) = random_tree(random, depth - 1)?;
        Some((if own < least { format!("({text})") } else { text }, value))
    };
    let ((left, a), (right, b)) = (operand(precedence)?, operand(precedence + 1)?);
    Some((format!("{left} {mark} {right}"), precedence, apply(a, b)?))
}

#[test]
fn random_trees_keep_their_value() {
    let mut random = fastrand::Rng::with_seed(3);
    for (text, _, value) in std::iter::repeat_with(|| random_tree(&mut random, 3)).flatten().take(500) {
        assert_eq!(holds(&text, value), Ok(true), "{text} is {value}");
    }
}

#[test]
fn a_division_by_zero_is_not_called_an_overflow() {
    assert!(holds("1 % 0", 0).unwrap_err().to_string().contains("divides by zero"));
}

#[test]
fn a_score_is_a_constant_of_at_least_zero() {
    let kind =
        |score: &str| Selector::parse(&format!("user={{condition(score({score}):1)}}")).err().map(|error| error.kind());
    assert_eq!(kind("0"), None);
    assert_eq!(["-1", "1 + n", "n + 1"].map(kind), [Some(ErrorKind::Restriction); 3]);
}
