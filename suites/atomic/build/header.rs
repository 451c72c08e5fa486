//! Writes `shmem.h` and `pshmem.h`.

use std::fmt::Write;

use crate::layer::{functions, with_context};
use crate::table::{Over, Prototype, Row, Section};
use crate::types::Types;

/// The frame of each header has a line of this form where each generated part goes: `@PROTOTYPES@`.
pub(crate) fn shmem(sections: &[Section]) -> String {
    let generic: Vec<(&Row, Types)> = (sections.iter().flat_map(|section| &section.rows))
        .filter_map(|row| match row.over {
            Over::Types(types) if row.is_generic => Some((row, types)),
            _ => None,
        })
        .collect();
    include_str!("shmem.h.in")
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replace("@PROTOTYPES@\n", &prototypes(sections, ""))
        .replace("@TYPE_LISTS@\n", &type_lists(&generic))
        .replace("@SELECTIONS@\n", &generic.iter().map(selection).collect::<String>())
        .replace("@OVERLOADS@\n", &generic.iter().map(overloads).collect::<String>())
}

pub(crate) fn pshmem(sections: &[Section]) -> String {
    include_str!("pshmem.h.in").replace("@PROTOTYPES@\n", &prototypes(sections, "p"))
}

fn prototypes(sections: &[Section], prefix: &str) -> String {
    let mut text = String::new();
    for section in sections {
        let _ = writeln!(text, "\n/* {} */", section.title);
        for function in section.rows.iter().flat_map(functions) {
            // C++ and C before C99 have complex types only as an extension.
            let extension = if function.parameters.contains("_Complex") { "SHMEM_EXTENSION_ " } else { "" };
            let _ = writeln!(text, "{extension}{};", function.prototype(prefix));
        }
    }
    text
}

/// For each list, a macro that applies `X` to each of its distinct types.
fn type_lists(generic: &[(&Row, Types)]) -> String {
    let mut text = String::new();
    for (_, types) in generic {
        let head = format!("#define SHMEM_{}_TYPES_(X, before, after)", types.label);
        if text.contains(&head) {
            continue;
        }
        text += &head;
        for it in types.distinct() {
            let _ = write!(text, " \\\n    X({}, before##{}##after)", it.c, it.name);
        }
        text += "\n";
    }
    text
}

/// The generic name, and what follows the type in a typed one.
fn generic_name(row: &Row) -> (String, &str) {
    let name = Prototype::parse(&row.prototype).name;
    (name.replace("@_", ""), name.split_once('@').expect("a typed name holds its type").1)
}

fn selection(&(row, types): &(&Row, Types)) -> String {
    let (name, suffix) = generic_name(row);
    let how = if row.has_context {
        "SHMEM_BY_CONTEXT_AND_TYPE_"
    } else if row.prototype.contains("(shmem_team_t") {
        "SHMEM_BY_SECOND_"
    } else {
        "SHMEM_BY_FIRST_"
    };
    format!("#define {name}(...) {how}(SHMEM_{}_TYPES_, {suffix}, __VA_ARGS__, 0)(__VA_ARGS__)\n", types.label)
}

fn overloads(&(row, types): &(&Row, Types)) -> String {
    let (name, suffix) = generic_name(row);
    let Prototype { returns, parameters, .. } = Prototype::parse(&row.prototype);
    let mut forms = vec![("shmem_".to_string(), parameters.to_string())];
    forms.extend(row.has_context.then(|| with_context("shmem_", parameters)));
    let mut text = String::new();
    for (prefix, parameters) in forms {
        let arguments: Vec<_> = parameters.split(", ").filter_map(|it| it.rsplit([' ', '*']).next()).collect();
        let overload = format!("{returns}{name}({parameters})").replace('$', "T");
        let _ = writeln!(
            text,
            "#define SHMEM_X_(T, f) SHMEM_OVERLOAD_ {overload} {{ return f({}); }}\n\
             SHMEM_{}_TYPES_(SHMEM_X_, {prefix}, {suffix})\n#undef SHMEM_X_",
            arguments.join(", "),
            types.label,
        );
    }
    text
}
