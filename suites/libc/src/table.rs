//! Writes the part of the program that calls the library: a thunk for each function that there is.
//!
//! Functions are called through the headers, since one may redirect a name, as to another `long double` format or to 64-bit
//! time. They are called through a pointer, so that no built-in of the compiler's and no macro takes their place.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::catalog::{self, Entry, Origin};

/// The C text for `wanted`. With `plain_names`, no header redirects a function that is judged.
pub(crate) fn source(wanted: &[Entry], plain_names: bool) -> String {
    let headers: BTreeSet<_> = wanted.iter().flat_map(|entry| entry.headers.split_whitespace()).collect();
    let mut text: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    text.extend(wanted.iter().map(|entry| format!("#define WITH_{}\n", entry.name)));
    text += "#include \"program.h\"\n#include \"adapters.c\"\n#include \"faulty.c\"\n";
    text.extend(wanted.iter().map(|entry| thunk(entry, plain_names)));

    let has = |name: &str| wanted.iter().any(|entry| entry.name == name);
    text += "thunk *const thunks[] = {\n";
    for Entry { name, .. } in catalog::entries() {
        let _ = if has(name) { writeln!(text, "    call_{name},") } else { writeln!(text, "    0,") };
    }
    text + &format!("}};\nint *(*const errno_place)(void) = {};\n", if has("errno") { "adapt_errno" } else { "0" })
}

fn thunk(&Entry { name, signature, origin, is_judged, .. }: &Entry, plain_names: bool) -> String {
    let (declaration, callee) = match origin {
        Origin::Library if plain_names && is_judged => {
            (format!("extern __typeof__({name}) plain_{name} __asm__(\"{name}\");\n"), format!("plain_{name}"))
        }
        Origin::Adapter => (String::new(), format!("adapt_{name}")),
        Origin::Library | Origin::Own => (String::new(), name.to_owned()),
    };
    let (result, arguments) = signature.split_once(':').expect("a signature has a colon");
    let argument = |(at, kind)| if kind == 'p' { format!("POINTER(a[{at}])") } else { format!("a[{at}]") };
    let call = format!("f({})", Vec::from_iter(arguments.chars().enumerate().map(argument)).join(", "));
    let body = match result {
        "v" => format!("{call};"),
        "i" => format!("r[0] = {call};"),
        "p" => format!("r[0] = ADDRESS({call});"),
        "q" => format!("__auto_type q = {call}; r[0] = q.quot; r[1] = q.rem;"),
        "f" => format!("union {{ float f; unsigned i; }} u; u.f = {call}; r[0] = u.i;"),
        "d" => format!("union {{ double f; word i; }} u; u.f = {call}; r[0] = u.i;"),
        "l" => format!("static union {{ long double f; word i[2]; }} u; u.f = {call}; r[0] = u.i[0]; r[1] = u.i[1];"),
        other => unreachable!("`{other}` is no kind of result"),
    };
    let pointer = format!("__auto_type volatile f = &{callee};");
    format!("{declaration}static void call_{name}(const word *a, word *r) {{ {pointer} {body} }}\n")
}
