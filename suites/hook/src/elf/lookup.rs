//! Finding functions by name and by address.

use std::ffi::{CStr, CString};
use std::ops::Range;

use super::{Dynamic, Object, Symbol};
use crate::Error;

/// A function in an object's dynamic symbol table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Export {
    /// The symbol's name.
    pub name: String,
    /// Its version, such as `GLIBC_2.17`.
    pub version: Option<String>,
    /// Its code. For an indirect function, this is the implementation that the resolver chose.
    pub address: usize,
}

/// The default version of a function, in the first object that defines it.
pub(crate) struct Definition {
    pub(crate) object: Object,
    pub(crate) name: CString,
    pub(crate) address: usize,
}

impl Definition {
    /// Reads the symbol tables itself. `RTLD_NEXT` would find nothing from a library that comes after the definer,
    /// and `RTLD_DEFAULT` may find the program's PLT stub.
    pub(crate) fn find(name: &str) -> Result<Self, Error> {
        let not_found = || Error::NotFound { name: name.to_owned() };
        let name = CString::new(name).map_err(|_| not_found())?;
        // The vDSO has names in common with libc, but the loader binds nothing to it.
        for object in Object::all().into_iter().filter(|object| !object.is_vdso()) {
            let Some(dynamic) = Dynamic::of(&object) else { continue };
            let symbol = dynamic.versions_of(&name).find(Symbol::is_default_version);
            if let Some(address) = symbol.and_then(|symbol| code_of(&object, &symbol)) {
                return Ok(Self { object, name, address });
            }
        }
        Err(not_found())
    }
}

fn code_of(object: &Object, symbol: &Symbol) -> Option<usize> {
    if symbol.is_indirect() { object.resolve(symbol.name(), symbol.version()) } else { Some(symbol.extent().start) }
}

pub(crate) fn exports(object: &Object) -> Vec<Export> {
    let Some(dynamic) = Dynamic::of(object) else { return Vec::new() };
    let text = |name: &CStr| name.to_string_lossy().into_owned();
    let export = |symbol: Symbol| {
        let address = code_of(object, &symbol)?;
        Some(Export { name: text(symbol.name()), version: symbol.version().map(text), address })
    };
    dynamic.functions().filter_map(export).collect()
}

/// The bytes of a function. The symbol of a Thumb function is one more than its address.
fn code_range(symbol: &Symbol) -> Range<usize> {
    let extent = symbol.extent();
    let thumb = if cfg!(target_arch = "arm") { extent.start & 1 } else { 0 };
    extent.start - thumb..extent.end - thumb
}

impl Object {
    /// Whether the symbol of some function has exactly this value.
    pub(crate) fn exports_function(&self, pointer: usize) -> bool {
        Dynamic::of(self).is_some_and(|dynamic| dynamic.functions().any(|symbol| symbol.extent().start == pointer))
    }

    /// The function around `address`, by the unwind tables or else by the sizes of exported symbols.
    pub(crate) fn function_at(&self, address: usize) -> Option<Range<usize>> {
        let described = self.unwind_range(address);
        if described.as_ref().is_some_and(|range| range.start == address) {
            return described;
        }
        // Assembly may export a second entry to one piece of code.
        let exported = Dynamic::of(self).and_then(|dynamic| {
            let around = dynamic.functions().map(|symbol| code_range(&symbol)).filter(|range| range.contains(&address));
            around.max_by_key(|range| range.start)
        });
        [described, exported].into_iter().flatten().max_by_key(|range| range.start)
    }
}

#[cfg(test)]
mod tests {
    use everyarch_support::skip;

    use super::*;

    /// An address in the code of this function, which has no symbol that the loader knows, and one in its data.
    #[inline(never)]
    fn own_addresses() -> (usize, usize) {
        static DATA: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);
        let code = own_addresses as fn() -> _ as usize;
        // SAFETY: on POWER's ELFv1 a function pointer leads to three words, of which the first is the code's address.
        let code = if cfg!(target_abi = "elfv1") { unsafe { *(code as *const usize) } } else { code };
        (code & !usize::from(cfg!(target_arch = "arm")), DATA.as_ptr() as usize)
    }

    #[test]
    fn text_is_the_segment_that_can_run() {
        let (code, data) = own_addresses();
        let object = Object::containing(code).unwrap();
        assert!(object.text_at(code).is_some_and(|text| text.contains(&code) && !text.contains(&data)));
        assert!(object.contains(data));
        // SPARC's PLT is code in the data segment.
        assert_eq!(object.text_at(data).is_some(), cfg!(any(target_arch = "sparc", target_arch = "sparc64")));
    }

    #[test]
    fn the_unwind_tables_give_the_extent_of_a_function_with_no_symbol() {
        if cfg!(target_arch = "arm") {
            skip!("Arm has unwind tables of another kind");
        }
        let (code, data) = own_addresses();
        let object = Object::containing(code).unwrap();
        let extent = object.function_at(code).unwrap();
        assert!(extent.start == code && (4..4096).contains(&extent.len()), "{extent:x?}");
        assert_eq!(object.function_at(extent.end - 1), Some(extent.clone()));
        assert!(object.unwind_range(extent.end) != Some(extent) && object.unwind_range(data).is_none());
    }

    #[test]
    fn a_name_has_at_most_one_default_version() {
        if cfg!(target_feature = "crt-static") {
            skip!("a static program has no loader");
        }
        let libc = Definition::find("qsort").unwrap().object;
        let dynamic = Dynamic::of(&libc).unwrap();
        let names: Vec<_> =
            dynamic.functions().filter(Symbol::is_default_version).map(|symbol| symbol.name()).collect();
        assert!(names.len() > 1000);
        assert_eq!(std::collections::BTreeSet::from_iter(&names).len(), names.len());
    }
}
