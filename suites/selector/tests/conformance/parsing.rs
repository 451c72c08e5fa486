//! The grammar, its restrictions and its limits.

use everyarch_selector::ErrorKind::{self, *};
use everyarch_selector::{Context, Device, MAX_LENGTH, MAX_NESTING, Selector};

use crate::stand_in::four_gpus;

/// Between them they use every production. Spaces separate the tokens.
const VALID: [&str; 5] = [
    "device = { kind ( cpu ) , arch ( riscv64 ) , isa ( v , zba , \"sse4.2\" ) }",
    "construct = { target , simd ( simdlen ( 4 ) , aligned ( a , b : 16 ) , linear ( i : val , step ( 2 ) ) , inbranch ) }",
    "target_device = { device_num ( n - 1 ) , kind ( gpu ) } , user = { condition ( score ( 1 << 4 ) : n ? ! 0 : ( 2 ) ) }",
    "implementation = { vendor ( score ( 3 ) : unknown ) , extension ( a ( b , 1 ) , \"c\" ) , unified_address }",
    "implementation = { requires ( reverse_offload , atomic_default_mem_order ( relaxed ) ) } , device = { kind ( any ) }",
];

/// `§` is taken out of the text, and marks the column.
const INVALID: &[(&str, ErrorKind)] = &[
    ("§", Syntax),
    ("device§{kind(cpu)}", Syntax),
    ("device={§}", Syntax),
    ("device={kind(§)}", Syntax),
    ("device={kind§}", Syntax),
    ("device={kind(cpu)§", Syntax),
    ("device={kind(cpu),§}", Syntax),
    ("device={kind(cpu)} §user={condition(1)}", Syntax),
    ("device={isa(sse4§.2)}", Syntax),
    ("device={isa(§3dnow)}", Syntax),
    ("device={isa(§\"avx2)}", Syntax),
    ("device={isa(§\"\")}", Syntax),
    ("device={isa(\"é€\",§é)}", Syntax),
    ("device={isa(a§\0)}", Syntax),
    ("user={condition(1§,2)}", Syntax),
    ("user={condition(1+§)}", Syntax),
    ("user={condition(§09)}", Syntax),
    ("user={condition(§1u)}", Syntax),
    ("user={condition(§9223372036854775808)}", Syntax),
    ("user={condition(score(1) §1)}", Syntax),
    ("§Device={kind(cpu)}", Unknown),
    ("device={§device_num(0)}", Unknown),
    ("construct={§task}", Unknown),
    ("construct={simd(§safelen(4))}", Unknown),
    ("implementation={requires(§everything)}", Unknown),
    ("implementation={atomic_default_mem_order(§consume)}", Unknown),
    ("device={kind(cpu)},§device={isa(v)}", Duplicate),
    ("device={isa(v),§isa(zba)}", Duplicate),
    ("device={isa(v,§\"v\")}", Duplicate),
    ("construct={for,§do}", Duplicate),
    ("construct={simd(inbranch,§notinbranch)}", Duplicate),
    ("construct={simd(uniform(a),§linear(a))}", Duplicate),
    ("construct={simd(linear(a:1,§2))}", Duplicate),
    ("device={kind(§any,gpu)}", Restriction),
    ("device={isa(§score(1):v)}", Restriction),
    ("target_device={device_num(§score(1):0)}", Restriction),
    ("construct={simd(§score(1):inbranch)}", Restriction),
    ("construct={parallel§(x)}", Restriction),
    ("construct={simd(simdlen(§0))}", Restriction),
    ("construct={simd(aligned(p:§0))}", Restriction),
    ("implementation={unified_address§(yes)}", Restriction),
    ("user={condition(score(§-1):1)}", Restriction),
    ("user={condition(score(§n):1)}", Restriction),
    ("user={condition(score(§1/0):1)}", Evaluation),
];

fn context() -> Context {
    Context::new(Device::nvptx(7, 0)).with_devices(four_gpus()).with_variable("n", 1)
}

#[test]
fn errors_point_at_the_column() {
    for &(marked, kind) in INVALID {
        let column = marked.chars().position(|character| character == '§').unwrap() + 1;
        let error = Selector::parse(&marked.replace('§', "")).expect_err(marked);
        assert_eq!((error.kind(), error.column()), (kind, column), "{marked}: {error}");
    }
}

#[test]
fn messages_say_what_to_write() {
    let message = |text| Selector::parse(text).unwrap_err().to_string();
    assert_eq!(
        message("device={iza(v)}"),
        "column 9: `iza` is not a trait of the device set; the choices are kind, arch, isa"
    );
    assert!(message("device={isa(amx-tile)}").contains("put quotes round"));
}

#[test]
fn a_context_checks_its_text_too() {
    assert_eq!(context().inside("parallel for").unwrap_err().column(), 10);
    assert_eq!(context().with_requirement("unified").unwrap_err().kind(), Unknown);
    assert_eq!(context().with_extension("a(").unwrap_err().kind(), Syntax);
}

/// Equal selectors are subsets of each other, so neither scores 0 beside the other.
#[test]
fn spacing_does_not_matter() {
    let mut random = fastrand::Rng::with_seed(5);
    for text in VALID {
        let plain = Selector::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let score = context().scores([&plain]).unwrap()[0];
        for _ in 0..10 {
            let spaced: String =
                text.split(' ').flat_map(|token| [["", " ", "\t", "\r\n"][random.usize(..4)], token]).collect();
            let selector = Selector::parse(&spaced).unwrap();
            assert_eq!(context().scores([&plain, &selector]), Ok(vec![score; 2]), "{spaced}");
            assert_eq!(selector.to_string(), spaced);
        }
    }
}

#[test]
fn a_damaged_selector_is_refused_no_earlier_than_the_damage() {
    let mut random = fastrand::Rng::with_seed(9);
    let spare: Vec<&str> =
        VALID.iter().flat_map(|text| text.split(' ')).chain(["\"", "\\", "é", "\0", "0x", "."]).collect();
    let context = context();
    for round in 0..1000 {
        let mut tokens: Vec<&str> = VALID[round % VALID.len()].split(' ').collect();
        let at = random.usize(..tokens.len());
        match random.u8(..4) {
            0 => tokens.truncate(at),
            1 => drop(tokens.remove(at)),
            2 => tokens.insert(at, spare[random.usize(..spare.len())]),
            _ => tokens[at] = spare[random.usize(..spare.len())],
        }
        let text = tokens.join(" ");
        if let Err(error) = Selector::parse(&text).and_then(|selector| selector.matches(&context)) {
            let intact = if error.kind() == Syntax { tokens[..at].join(" ").len() } else { 0 };
            assert!((intact + 1..=text.chars().count() + 1).contains(&error.column()), "{text}: {error}");
        }
    }
}

#[test]
fn length_is_limited() {
    let sum = format!("user={{condition({}1)}}", "1+".repeat(2000));
    let longest = format!("{sum:MAX_LENGTH$}");
    assert_eq!(Selector::parse(&longest).unwrap().matches(&context()), Ok(true));
    let error = Selector::parse(&(longest + " ")).unwrap_err();
    assert_eq!((error.kind(), error.column()), (Limit, MAX_LENGTH + 1));
    assert_eq!(Selector::parse(&"€".repeat(MAX_LENGTH)).unwrap_err().column(), MAX_LENGTH / 3 + 1);
}

#[test]
fn nesting_is_limited() {
    let (condition, extension) = ("user={condition(", "implementation={extension(");
    let widest = "1||1&&1|1^1&1==1<1<<1+1*(";
    for (start, open, close) in [
        (condition, "(", ")"),
        (condition, "-", ""),
        (condition, "1?1:", ""),
        (condition, widest, ")"),
        (extension, "a(", ")"),
    ] {
        let parse = |depth| Selector::parse(&format!("{start}{}1{})}}", open.repeat(depth), close.repeat(depth)));
        // The trait's own parentheses are the first level.
        assert!(parse(MAX_NESTING - 1).is_ok(), "{open}");
        assert_eq!(parse(MAX_NESTING).unwrap_err().kind(), Limit, "{open}");
    }
}

#[test]
fn groups_side_by_side_are_not_nested() {
    let sum = vec!["(1)"; 2 * MAX_NESTING].join("+");
    assert_eq!(Selector::parse(&format!("user={{condition({sum})}}")).unwrap().matches(&Context::host()), Ok(true));
}

#[test]
fn an_error_says_what_was_found_and_what_to_write() {
    let message = Selector::parse("device={isa(3dnow)}").unwrap_err().to_string();
    assert!(message.contains("`3dnow`") && message.contains("put quotes"), "{message}");
}
