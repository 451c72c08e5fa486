//! What an ELF file says of itself.

use std::io::Read;
use std::path::Path;

use camino::Utf8PathBuf;
use goblin::elf::header::{Header, machine_to_str};
use goblin::elf::{Elf, ProgramHeader, program_header::PT_INTERP};

fn start(path: impl AsRef<Path>, bytes: u64) -> Option<(Header, Vec<u8>)> {
    let mut start = Vec::new();
    std::fs::File::open(path).ok()?.take(bytes).read_to_end(&mut start).ok()?;
    Some((Elf::parse_header(&start).ok()?, start))
}

/// The machine that a file is for, in words: `riscv (64-bit, little-endian)`.
pub(crate) fn kind(header: &Header) -> String {
    let bits = if header.container().is_ok_and(|container| container.is_big()) { 64 } else { 32 };
    let order = if header.endianness().is_ok_and(|order| order.is_little()) { "little" } else { "big" };
    format!("{} ({bits}-bit, {order}-endian)", machine_to_str(header.e_machine).to_lowercase())
}

/// The [`kind`] of the file at `path`, if it is an ELF file.
pub(crate) fn kind_of(path: impl AsRef<Path>) -> Option<String> {
    start(path, 64).map(|(header, _)| kind(&header))
}

/// The dynamic loader that an executable asks for.
pub(crate) fn loader_of(path: impl AsRef<Path>) -> Option<Utf8PathBuf> {
    let (header, start) = start(path, 1 << 14)?;
    let context = goblin::container::Ctx::new(header.container().ok()?, header.endianness().ok()?);
    let segments = ProgramHeader::parse(&start, header.e_phoff as usize, header.e_phnum.into(), context).ok()?;
    let name = start.get(segments.iter().find(|segment| segment.p_type == PT_INTERP)?.file_range())?;
    Some(std::ffi::CStr::from_bytes_until_nul(name).ok()?.to_str().ok()?.into())
}

/// The name of the function at `address` in an ELF file.
pub(crate) fn function_at(path: &Path, address: u64) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    let elf = Elf::parse(&bytes).ok()?;
    let tables = [(&elf.syms, &elf.strtab), (&elf.dynsyms, &elf.dynstrtab)];
    // The lowest bit of a function's value may only say that it is Thumb code.
    let holds = |symbol: &goblin::elf::Sym| {
        symbol.is_function() && address.wrapping_sub(symbol.st_value & !1) <= symbol.st_size
    };
    let inside = |(symbols, names): (&goblin::elf::Symtab<'_>, &goblin::strtab::Strtab<'_>)| {
        names.get_at(symbols.iter().filter(holds).max_by_key(|symbol| symbol.st_value)?.st_name).map(String::from)
    };
    let name = tables.into_iter().find_map(inside)?;
    let rust = rustc_demangle::try_demangle(&name).ok().map(|name| format!("{name:#}"));
    let cpp = || cpp_demangle::Symbol::new(&name).ok()?.demangle().ok();
    Some(rust.or_else(cpp).unwrap_or(name))
}
