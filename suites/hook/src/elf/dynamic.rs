//! The tables that `PT_DYNAMIC` leads to: symbols, versions and relocations.
//!
//! The loader has already used these tables, so they are trusted to be well formed.

use std::ffi::{CStr, c_char};
use std::ops::Range;

#[cfg(target_pointer_width = "32")]
use libc::Elf32_Sym as RawSymbol;
#[cfg(target_pointer_width = "64")]
use libc::Elf64_Sym as RawSymbol;

use super::Object;

const DT_PLTRELSZ: usize = 2;
const DT_PLTGOT: usize = 3;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_REL: usize = 17;
const DT_RELSZ: usize = 18;
const DT_PLTREL: usize = 20;
const DT_JMPREL: usize = 23;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const DT_VERSYM: usize = 0x6fff_fff0;
const DT_VERDEF: usize = 0x6fff_fffc;
const DT_VERNEED: usize = 0x6fff_fffe;
const DT_MIPS_LOCAL_GOTNO: usize = 0x7000_000a;
const DT_MIPS_SYMTABNO: usize = 0x7000_0011;
const DT_MIPS_GOTSYM: usize = 0x7000_0013;

const IS_MIPS: bool =
    cfg!(any(target_arch = "mips", target_arch = "mips32r6", target_arch = "mips64", target_arch = "mips64r6"));
const R_MIPS_JUMP_SLOT: u32 = 127;

const STT_NOTYPE: u8 = 0;
const STT_FUNC: u8 = 2;
const STT_GNU_IFUNC: u8 = 10;
const VERSION_HIDDEN: u16 = 0x8000;
const WORD: usize = size_of::<usize>();

#[derive(Clone, Copy)]
pub(crate) struct Dynamic<'a> {
    object: &'a Object,
    entries: &'a [[usize; 2]],
    symbols: usize,
    strings: usize,
    versions: Option<usize>,
}

/// A relocation that names a symbol.
pub(crate) struct Relocation<'a> {
    pub(crate) kind: u32,
    pub(crate) slot: usize,
    pub(crate) symbol: Symbol<'a>,
}

impl<'a> Dynamic<'a> {
    pub(crate) fn of(object: &'a Object) -> Option<Self> {
        let segment = object.segment(libc::PT_DYNAMIC)?;
        // SAFETY: the segment is an array of tag and value, and the loader has finished with it.
        let entries = unsafe { std::slice::from_raw_parts(segment.start as *const _, segment.len() / (2 * WORD)) };
        let mut dynamic = Self { object, entries, symbols: 0, strings: 0, versions: None };
        dynamic.symbols = dynamic.table(DT_SYMTAB)?;
        dynamic.strings = dynamic.table(DT_STRTAB)?;
        dynamic.versions = dynamic.table(DT_VERSYM);
        Some(dynamic)
    }

    fn value(&self, tag: usize) -> Option<usize> {
        self.entries.iter().take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|entry| entry[1])
    }

    /// glibc turns some of these offsets into pointers. It leaves all of them on RISC-V and MIPS, in the vDSO and in
    /// any read-only dynamic section, and musl always does. Only the value itself tells which it is.
    fn table(&self, tag: usize) -> Option<usize> {
        let value = self.value(tag)?;
        [value, self.object.base().wrapping_add(value)].into_iter().find(|&address| self.object.contains(address))
    }

    fn read<T: Copy>(&self, address: usize) -> T {
        // SAFETY: every caller follows the object's own tables, which are mapped and aligned while it is held.
        unsafe { (address as *const T).read_volatile() }
    }

    fn string(&self, offset: u32) -> &'a CStr {
        // SAFETY: offsets come from the object's own tables, and its strings live while it is held.
        unsafe { CStr::from_ptr((self.strings + offset as usize) as *const c_char) }
    }

    fn symbol(&'a self, index: usize) -> Symbol<'a> {
        Symbol { dynamic: self, index, raw: self.read(self.symbols + index * size_of::<RawSymbol>()) }
    }

    /// The indices of the symbols that can be looked up: those whose GNU hash is `hash`, or else all of them.
    fn candidates(&self, hash: Option<u32>) -> Range<usize> {
        if let Some(count) = self.value(DT_MIPS_SYMTABNO).filter(|_| IS_MIPS) {
            return 0..count;
        }
        let Some(table) = self.table(DT_GNU_HASH) else {
            // The count of a System V table is its second entry, and entries are 8 bytes wide on s390x.
            let count = |table| match cfg!(target_arch = "s390x") {
                true => self.read::<usize>(table + 8),
                false => self.read::<u32>(table + 4) as usize,
            };
            return 0..self.table(DT_HASH).map_or(0, count);
        };
        let [count, first, bloom_words] = self.read::<[u32; 3]>(table).map(|word| word as usize);
        let buckets = table + 16 + bloom_words * WORD;
        let bucket = |index: usize| self.read::<u32>(buckets + 4 * index) as usize;
        let chain = match hash {
            Some(hash) => (hash as usize).checked_rem(count).map(bucket),
            None => (0..count).map(bucket).max(),
        };
        let Some(chain) = chain.filter(|&index| index != 0) else { return 0..0 };
        let mut last = chain;
        while self.read::<u32>(buckets + 4 * (count + last - first)) & 1 == 0 {
            last += 1;
        }
        (if hash.is_some() { chain } else { first })..last + 1
    }

    /// Every function that the object exports.
    pub(crate) fn functions(&'a self) -> impl Iterator<Item = Symbol<'a>> {
        self.candidates(None).map(|index| self.symbol(index)).filter(Symbol::is_function)
    }

    /// Every version of the function `name` that the object exports.
    pub(crate) fn versions_of(&'a self, name: &CStr) -> impl Iterator<Item = Symbol<'a>> {
        let hash = name.to_bytes().iter().fold(5381u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
        let symbols = self.candidates(Some(hash)).map(|index| self.symbol(index));
        symbols.filter(move |symbol| symbol.is_function() && symbol.name() == name)
    }

    pub(crate) fn relocations(&'a self) -> impl Iterator<Item = Relocation<'a>> {
        const SYMBOL_SHIFT: u32 = if WORD == 8 { 32 } else { 8 };
        let plt_words = if self.value(DT_PLTREL) == Some(DT_RELA) { 3 } else { 2 };
        let tables = [(DT_JMPREL, DT_PLTRELSZ, plt_words), (DT_RELA, DT_RELASZ, 3), (DT_REL, DT_RELSZ, 2)];
        let entries = tables.into_iter().flat_map(|(table, size, words)| {
            let (start, size) = self.table(table).zip(self.value(size)).unwrap_or_default();
            (start..start + size).step_by(words * WORD)
        });
        let listed = entries.filter_map(|entry| {
            let [offset, info] = self.read::<[usize; 2]>(entry);
            let (symbol, kind) = match IS_MIPS && WORD == 8 {
                // In either byte order: a symbol of 32 bits, and four bytes of which the last is the first kind.
                true => (self.read::<u32>(entry + WORD) as usize, self.read::<u8>(entry + WORD + 7).into()),
                false => (info >> SYMBOL_SHIFT, (info & ((1 << SYMBOL_SHIFT) - 1)) as u32),
            };
            let slot = self.object.base().wrapping_add(offset);
            (symbol != 0).then(|| Relocation { kind, slot, symbol: self.symbol(symbol) })
        });
        listed.chain(self.implied_relocations().into_iter().flatten())
    }

    /// MIPS lists none for its GOT: after the local entries, there is one for each of the last symbols, in order.
    fn implied_relocations(&'a self) -> Option<impl Iterator<Item = Relocation<'a>>> {
        let global = self.table(DT_PLTGOT).filter(|_| IS_MIPS)? + WORD * self.value(DT_MIPS_LOCAL_GOTNO)?;
        let symbols = self.value(DT_MIPS_GOTSYM)?..self.value(DT_MIPS_SYMTABNO)?;
        let relocation = |(index, slot)| Relocation { kind: R_MIPS_JUMP_SLOT, slot, symbol: self.symbol(index) };
        Some(symbols.zip((global..).step_by(WORD)).map(relocation))
    }

    /// The records of a list in which each holds, at `link`, the distance to the next.
    fn list(&self, first: Option<usize>, link: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(first, move |&record| match self.read::<u32>(record + link) {
            0 => None,
            distance => Some(record + distance as usize),
        })
    }

    /// The numbers are the offsets of fields in `Elf_Verdef`, `Elf_Verneed` and `Elf_Vernaux`, the same in both classes.
    fn version_name(&self, index: u16) -> Option<&'a CStr> {
        let follow = |record: usize, field: usize| record + self.read::<u32>(record + field) as usize;
        let defined = self.list(self.table(DT_VERDEF), 16).find(|&verdef| self.read::<u16>(verdef + 4) == index);
        let name = defined.map(|verdef| follow(verdef, 12)).or_else(|| {
            let files = self.list(self.table(DT_VERNEED), 12);
            let mut needed = files.flat_map(|verneed| self.list(Some(follow(verneed, 8)), 12));
            needed.find(|&vernaux| self.read::<u16>(vernaux + 6) == index).map(|vernaux| vernaux + 8)
        })?;
        Some(self.string(self.read(name)))
    }
}

pub(crate) struct Symbol<'a> {
    dynamic: &'a Dynamic<'a>,
    index: usize,
    raw: RawSymbol,
}

impl<'a> Symbol<'a> {
    pub(crate) fn name(&self) -> &'a CStr {
        self.dynamic.string(self.raw.st_name)
    }

    /// An undefined symbol with a value is not one: that value is a PLT stub, which `dlsym` would return.
    fn is_function(&self) -> bool {
        let exported = self.raw.st_shndx != 0 && self.raw.st_info >> 4 != 0;
        match self.raw.st_info & 0xf {
            STT_FUNC | STT_GNU_IFUNC => exported,
            // Assembly may give a size and no type, as the vDSO of POWER does.
            STT_NOTYPE => {
                exported && self.raw.st_size != 0 && self.dynamic.object.text_at(self.extent().start).is_some()
            }
            _ => false,
        }
    }

    /// Whether [`Self::extent`] is that of a resolver, which returns the function.
    pub(crate) fn is_indirect(&self) -> bool {
        self.raw.st_info & 0xf == STT_GNU_IFUNC
    }

    pub(crate) fn extent(&self) -> Range<usize> {
        let start = self.dynamic.object.base().wrapping_add(self.raw.st_value as usize);
        start..start.saturating_add(self.raw.st_size as usize)
    }

    /// The address of `st_value`.
    pub(crate) fn value_field(&self) -> usize {
        self.dynamic.symbols + self.index * size_of::<RawSymbol>() + std::mem::offset_of!(RawSymbol, st_value)
    }

    /// On 64-bit POWER, the address of the word that holds `st_other`, and that word with no local entry declared.
    pub(crate) fn without_local_entry(&self) -> Option<(usize, usize)> {
        const LOCAL_ENTRY: usize = 0xe0usize.rotate_left(8 * 5);
        let word = self.value_field() - WORD;
        (self.local_entry_offset() != 0).then(|| (word, self.dynamic.read::<usize>(word) & !LOCAL_ENTRY))
    }

    /// How far past the function's address calls from its own object enter it.
    pub(crate) fn local_entry_offset(&self) -> usize {
        let is_elf_v2 = cfg!(all(target_arch = "powerpc64", target_endian = "little"));
        if is_elf_v2 { (1 << (self.raw.st_other >> 5)) & !3 } else { 0 }
    }

    fn version_index(&self) -> u16 {
        self.dynamic.versions.map_or(1, |table| self.dynamic.read(table + 2 * self.index))
    }

    /// Whether this is the version that a program linked today would use.
    pub(crate) fn is_default_version(&self) -> bool {
        self.version_index() & VERSION_HIDDEN == 0
    }

    pub(crate) fn version(&self) -> Option<&'a CStr> {
        // 0 and 1 stand for local and for unversioned.
        Some(self.version_index() & !VERSION_HIDDEN)
            .filter(|&index| index > 1)
            .and_then(|i| self.dynamic.version_name(i))
    }
}
