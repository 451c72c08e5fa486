//! The headers and the symbols.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use goblin::elf::Elf;
use goblin::elf::sym::{STB_GLOBAL, STB_LOCAL, STB_WEAK, STT_FUNC, STV_DEFAULT};

use crate::openmpi;

const GENERATED: [(&str, &str); 2] = [
    ("shmem.h", include_str!(concat!(env!("OUT_DIR"), "/shmem.h"))),
    ("pshmem.h", include_str!(concat!(env!("OUT_DIR"), "/pshmem.h"))),
];

#[test]
fn headers_are_current() {
    if openmpi::skips() {
        return;
    }
    for (name, generated) in GENERATED {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("include").join(name);
        if std::env::var_os("UPDATE_HEADERS").is_some() {
            std::fs::write(&path, generated).unwrap();
        }
        let current = std::fs::read_to_string(&path).unwrap() == generated;
        assert!(current, "{name} is stale; run UPDATE_HEADERS=1 cargo test -p everyarch-atomic headers");
    }
}

/// The names of the functions that a header declares.
fn declared(header: &str) -> BTreeSet<&str> {
    let prototypes = header.lines().filter(|line| line.ends_with(");") && !line.starts_with(['#', ' ']));
    prototypes.filter_map(|line| line.split('(').next()?.rsplit([' ', '*']).next()).collect()
}

#[test]
fn each_function_is_a_weak_alias_of_its_twin_and_nothing_else_is_exported() {
    if openmpi::skips() {
        return;
    }
    let bytes = std::fs::read(env!("SHMEM_LAYER_OBJECT")).unwrap();
    let elf = Elf::parse(&bytes).unwrap();
    let exported: BTreeMap<_, _> = (elf.syms.iter())
        .filter(|symbol| symbol.st_bind() != STB_LOCAL && symbol.st_shndx != 0 && symbol.st_visibility() == STV_DEFAULT)
        .map(|symbol| (&elf.strtab[symbol.st_name], symbol))
        .collect();

    let [plain, twins] = GENERATED.map(|(_, header)| declared(header));
    for name in &plain {
        let twin = format!("p{name}");
        assert!(twins.contains(&*twin), "pshmem.h lacks {twin}");
        let [alias, function] = [name, &*twin].map(|name| exported.get(name).unwrap_or_else(|| panic!("no {name}")));
        assert_eq!(
            (alias.st_bind(), function.st_bind(), function.st_type()),
            (STB_WEAK, STB_GLOBAL, STT_FUNC),
            "{name}"
        );
        assert_eq!((alias.st_shndx, alias.st_value), (function.st_shndx, function.st_value), "{name}");
    }
    assert_eq!((twins.len(), exported.len()), (plain.len(), 2 * plain.len()));
    everyarch_support::fact("functions", plain.len());
}
