//! Finds out which functions the target's C library has, and compiles a table of their addresses.
//!
//! The addresses are taken in C, through the headers, because a header may redirect a name: `strtold` to another
//! `long double` format, or `nanosleep` to 64-bit time. `dlsym` would miss that, and finds nothing in a static program.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

#[rustfmt::skip]
const HEADERS: [(&str, &str); 7] = [
    ("ctype.h", "isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper \
        isxdigit toascii tolower toupper"),
    ("string.h", "bcmp bzero memccpy memchr memcmp memcpy memmove mempcpy memrchr memset stpcpy stpncpy strcat strchr \
        strcmp strcpy strcspn strlcat strlcpy strlen strncat strncmp strncpy strnlen strpbrk strrchr strspn strstr \
        strtok strtok_r strdup strndup"),
    ("stdlib.h", "abs atoi atof atol atoll exit abort labs llabs div ldiv lldiv strtod strtof strtol strtold strtoll \
        strtoul strtoull"),
    ("inttypes.h", "imaxabs imaxdiv strtoimax strtoumax"),
    ("stdio.h", "puts fputs fclose fopen fread"),
    ("time.h", "clock nanosleep"),
    ("assert.h", "assert __assert_fail"),
];

#[derive(Clone, Copy)]
struct Function {
    header: &'static str,
    name: &'static str,
}

fn main() {
    println!("cargo::rerun-if-changed=adapters");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut build = cc::Build::new();
    build.include("adapters").opt_level(0).debug(false).warnings(false).define("_GNU_SOURCE", None);
    build.flags([
        "-std=gnu11",
        "-fno-builtin",
        "-U_FORTIFY_SOURCE",
        "-UNDEBUG",
        "-Werror=implicit-function-declaration",
    ]);

    let all: Vec<Function> = HEADERS
        .iter()
        .flat_map(|&(header, names)| names.split(' ').map(move |name| Function { header, name }))
        .collect();
    let prober = Prober { compiler: build.get_compiler(), out: &out };
    let available = prober.available(&all);
    // Otherwise a broken compiler would look like a C library with nothing in it.
    if let (true, Err(output)) = (available.is_empty(), prober.link(&all)) {
        panic!("the C compiler cannot link any function for this target:\n{output}");
    }

    let table = out.join("table.c");
    fs::write(&table, source(&all, &available)).expect("OUT_DIR is writable");
    build.file(table).compile("libc_table");
}

/// A table of every function, with a null address for each that is not `available`.
fn source(all: &[Function], available: &[Function]) -> String {
    let has_adapter = |name: &str| Path::new("adapters").join(format!("{name}.c")).exists();
    let headers: BTreeSet<&str> = available.iter().map(|function| function.header).collect();
    let mut text: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    for Function { name, .. } in available.iter().filter(|function| has_adapter(function.name)) {
        writeln!(text, "#include \"{name}.c\"").unwrap();
    }
    text += "const struct { const char *name; void (*address)(void); } everyarch_libc_table[] = {\n";
    for Function { name, .. } in all {
        let address = match available.iter().any(|function| function.name == *name) {
            false => "0".into(),
            true if has_adapter(name) => format!("adapt_{name}"),
            true => name.to_string(),
        };
        writeln!(text, "    {{\"{name}\", (void (*)(void)){address}}},").unwrap();
    }
    text + &format!("}};\nconst int everyarch_libc_table_length = {};\n", all.len())
}

struct Prober<'a> {
    compiler: cc::Tool,
    out: &'a Path,
}

impl Prober<'_> {
    /// By halving, so that a complete C library costs one link.
    fn available(&self, functions: &[Function]) -> Vec<Function> {
        match self.link(functions) {
            Ok(()) => functions.to_vec(),
            Err(_) if functions.len() == 1 => Vec::new(),
            Err(_) => {
                let (first, second) = functions.split_at(functions.len() / 2);
                [self.available(first), self.available(second)].concat()
            }
        }
    }

    /// Links a program that uses `functions`, or returns what the compiler said.
    fn link(&self, functions: &[Function]) -> Result<(), String> {
        let file = self.out.join("probe.c");
        let main = "int main(int count, char **arguments) { return !everyarch_libc_table[count].address; }\n";
        fs::write(&file, source(functions, functions) + main).expect("OUT_DIR is writable");
        let mut command = self.compiler.to_command();
        command.arg(file).arg("-o").arg(self.out.join("probe"));
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }
}
