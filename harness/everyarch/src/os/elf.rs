//! What an ELF file says of itself.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use goblin::elf::dynamic::{DT_NEEDED, DT_RPATH, DT_RUNPATH, Dynamic};
use goblin::elf::header::{Header, machine_to_str};
use goblin::elf::program_header::{PT_DYNAMIC, PT_INTERP, PT_LOAD};
use goblin::elf::{Elf, ProgramHeader};

fn start(path: impl AsRef<Path>, bytes: u64) -> Option<(Header, Vec<u8>)> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(bytes).read_to_end(&mut start).ok()?;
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

/// The [`kind`] of the first object in the static library at `path`.
pub(crate) fn kind_in_archive(path: &Path) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    Elf::parse_header(&bytes[memchr::memmem::find(&bytes, goblin::elf::header::ELFMAG)?..])
        .ok()
        .map(|header| kind(&header))
}

/// The dynamic loader that an executable asks for.
pub(crate) fn loader_of(path: impl AsRef<Path>) -> Option<Utf8PathBuf> {
    let (header, start) = start(path, 1 << 14)?;
    let context = goblin::container::Ctx::new(header.container().ok()?, header.endianness().ok()?);
    let segments = ProgramHeader::parse(&start, header.e_phoff as usize, header.e_phnum.into(), context).ok()?;
    let name = start.get(segments.iter().find(|segment| segment.p_type == PT_INTERP)?.file_range())?;
    Some(std::ffi::CStr::from_bytes_until_nul(name).ok()?.to_str().ok()?.into())
}

/// The address that the byte at `offset` of the file has in its own terms.
pub(crate) fn address_of(path: &Path, offset: u64) -> Option<u64> {
    let (header, start) = start(path, 1 << 14)?;
    let context = goblin::container::Ctx::new(header.container().ok()?, header.endianness().ok()?);
    let segments = ProgramHeader::parse(&start, header.e_phoff as usize, header.e_phnum.into(), context).ok()?;
    let holds =
        |segment: &&ProgramHeader| segment.p_type == PT_LOAD && segment.file_range().contains(&(offset as usize));
    segments.iter().find(holds).map(|segment| offset - segment.p_offset + segment.p_vaddr)
}

/// The executable ELF files under `folder`: programs, and most shared libraries.
pub(crate) fn files_under(folder: &Utf8Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != "CMakeFiles");
    let runs =
        |entry: &walkdir::DirEntry| entry.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o100 != 0);
    entries.flatten().filter(runs).map(walkdir::DirEntry::into_path).filter(|path| kind_of(path).is_some()).collect()
}

/// What a program or a library asks of the loader.
#[derive(Debug, Default)]
pub(crate) struct Linkage {
    pub(crate) libraries: Vec<String>,
    /// The folders of its `RPATH` and its `RUNPATH`.
    pub(crate) search: Vec<PathBuf>,
    file: PathBuf,
    /// The offset and the size of its dynamic symbols' names in that file.
    names: (u64, u64),
}

impl Linkage {
    /// The first mebibyte of the names of its dynamic symbols, each between two zeros.
    pub(crate) fn symbol_names(&self) -> Vec<u8> {
        let (offset, length) = self.names;
        File::open(&self.file).ok().and_then(|file| read_part(&file, offset, length)).unwrap_or_default()
    }
}

/// Reads a mebibyte at most.
fn read_part(file: &File, offset: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length.min(1 << 20) as usize];
    let count = file.read_at(&mut bytes, offset).ok()?;
    bytes.truncate(count);
    Some(bytes)
}

/// The linkage of the file at `path`. It reads no more of the file than that, since a test's may be very large.
pub(crate) fn linkage(path: &Path) -> Option<Linkage> {
    let (header, start) = start(path, 1 << 14)?;
    let context = goblin::container::Ctx::new(header.container().ok()?, header.endianness().ok()?);
    let mut segments = ProgramHeader::parse(&start, header.e_phoff as usize, header.e_phnum.into(), context).ok()?;
    let file = File::open(path).ok()?;
    let read = |offset, length| read_part(&file, offset, length);
    // goblin is given the dynamic section alone, as if that started the file.
    let segment = segments.iter_mut().find(|segment| segment.p_type == PT_DYNAMIC)?;
    let section = read(std::mem::take(&mut segment.p_offset), segment.p_filesz)?;
    let dynamic = Dynamic::parse(&section, &segments, context).ok()??;
    let texts = |tag: u64| {
        let offsets = dynamic.dyns.iter().filter(move |entry| entry.d_tag == tag);
        let bytes = offsets.filter_map(|entry| read((dynamic.info.strtab as u64).checked_add(entry.d_val)?, 1 << 14));
        bytes.filter_map(|bytes| Some(std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?.to_owned()))
    };
    let origin = path.canonicalize().ok()?.with_file_name("").display().to_string();
    let mut search = Vec::new();
    for list in texts(DT_RPATH).chain(texts(DT_RUNPATH)) {
        search.extend(
            list.split(':').map(|folder| folder.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin).into()),
        );
    }
    let names = (dynamic.info.strtab as u64, dynamic.info.strsz as u64);
    Some(Linkage { libraries: texts(DT_NEEDED).collect(), search, file: path.to_owned(), names })
}

/// The name of the function at `address` in an ELF file.
pub(crate) fn function_at(path: &Path, address: u64) -> Option<String> {
    Functions::read(path)?.at(address)
}

/// The functions of an ELF file, in the order of their addresses: start, size and mangled name.
pub(crate) struct Functions(Vec<(u64, u64, String)>);

impl Functions {
    pub(crate) fn read(path: &Path) -> Option<Self> {
        let bytes = std::fs::read(path).ok()?;
        let (elf, mut all) = (Elf::parse(&bytes).ok()?, Vec::new());
        for (symbols, names) in [(&elf.dynsyms, &elf.dynstrtab), (&elf.syms, &elf.strtab)] {
            for symbol in symbols.iter().filter(|symbol| symbol.is_function() && symbol.st_value != 0) {
                // The lowest bit of a function's value may only say that it is Thumb code.
                all.extend(
                    names.get_at(symbol.st_name).map(|name| (symbol.st_value & !1, symbol.st_size, name.into())),
                );
            }
        }
        all.sort_by_key(|(start, size, _)| (*start, *size));
        Some(Functions(all))
    }

    pub(crate) fn at(&self, address: u64) -> Option<String> {
        let before = &self.0[..self.0.partition_point(|(start, ..)| *start <= address)];
        let (.., name) = before.last().filter(|(start, size, _)| address - start <= *size)?;
        Some(demangle(name))
    }
}

/// A symbol's name as Rust or C++ has it in the source.
pub(crate) fn demangle(name: &str) -> String {
    let rust = rustc_demangle::try_demangle(name).ok().map(|name| format!("{name:#}"));
    let cpp = || cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"))?.demangle().ok();
    rust.or_else(cpp).unwrap_or_else(|| name.to_owned())
}
