//! Expands the table into functions, and writes their C definitions.
//!
//! They are C because Rust can neither export a weak alias nor take a `long double`. Each is one call into Rust.

use std::fmt::Write;

use crate::table::{Over, Prototype, Row};

pub(crate) struct Function {
    pub(crate) returns: String,
    pub(crate) name: String,
    pub(crate) parameters: String,
    /// The first members of its `struct call`.
    element: String,
    variant: String,
    body: String,
}

impl Function {
    /// `prefix` is `p` for the profiling twin.
    pub(crate) fn prototype(&self, prefix: &str) -> String {
        format!("{}{prefix}{}({})", self.returns, self.name, self.parameters)
    }
}

/// The name and the parameters of a function's `shmem_ctx_` form.
pub(crate) fn with_context(name: &str, parameters: &str) -> (String, String) {
    let rest = if parameters == "void" { String::new() } else { format!(", {parameters}") };
    (name.replacen("shmem_", "shmem_ctx_", 1), format!("shmem_ctx_t ctx{rest}"))
}

pub(crate) fn functions(row: &Row) -> Vec<Function> {
    let instances: Vec<(Row, String)> = match row.over {
        Over::Nothing => vec![(row.clone(), "SIZED(8)".into())],
        Over::Types(types) => types.all().map(|it| (row.of_type(it), format!("TYPED({})", it.c))).collect(),
        Over::Bits(sizes) => {
            let sized = |bits: &u32| Row { prototype: row.prototype.replace('@', &bits.to_string()), ..row.clone() };
            sizes.iter().map(|bits| (sized(bits), format!("SIZED({bits})"))).collect()
        }
    };
    let (mut plain, mut in_context) = (Vec::new(), Vec::new());
    for (row, element) in instances {
        let Prototype { returns, name, parameters } = Prototype::parse(&row.prototype);
        let function = |(name, parameters), body| Function {
            returns: returns.into(),
            name,
            parameters,
            element: element.clone(),
            variant: row.variant.clone(),
            body,
        };
        let on_default = row.body.replace("pe, ctx,", "pe, SHMEM_CTX_DEFAULT,");
        plain.push(function((name.into(), parameters.into()), on_default));
        if row.has_context {
            in_context.push(function(with_context(name, parameters), row.body.clone()));
        }
    }
    plain.extend(in_context);
    plain
}

/// Defines each `pshmem_` function, and its `shmem_` name as a weak alias that a profiler may replace.
pub(crate) fn source(functions: &[Function]) -> String {
    let mut text = String::from("#include \"runtime.h\"\n");
    for function @ Function { name, element, variant, body, .. } in functions {
        assert!(name.len() < 48, "{name} does not fit in a struct call");
        let _ = writeln!(
            text,
            "{}\n{{ static const struct call call = {{{element}, {variant}, \"{name}\"}}; {body} }}\n\
             {} __attribute__((weak, alias(\"p{name}\")));",
            function.prototype("p"),
            function.prototype(""),
        );
    }
    text
}

/// A list of names and addresses, by which the suite calls a function whose name it has put together.
pub(crate) fn directory(functions: &[Function]) -> String {
    let mut text = String::from("#include <shmem.h>\n");
    text += "const struct { const char *name; void (*function)(void); } fixture_directory[] = {\n";
    for Function { name, .. } in functions {
        let _ = writeln!(text, "    {{\"{name}\", (void (*)(void)){name}}},");
    }
    text + "    {0, 0},\n};\n"
}
