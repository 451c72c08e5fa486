//! A loaded object, held so that it cannot be unloaded.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ops::Range;
use std::ptr::{self, NonNull};

#[cfg(target_pointer_width = "32")]
pub(super) use libc::Elf32_Phdr as Header;
#[cfg(target_pointer_width = "64")]
pub(super) use libc::Elf64_Phdr as Header;

/// An object that is fully relocated and stays mapped while this value lives.
///
/// Making and dropping one calls the loader, so neither may happen under [`Exclusive`](crate::sys::protect::Exclusive).
#[derive(Debug)]
pub(crate) struct Object {
    listing: Listing,
    handle: Option<Handle>,
}

/// What `dl_iterate_phdr` said. Until the object is held, it may be half loaded or gone.
#[derive(Debug)]
struct Listing {
    name: CString,
    base: usize,
    headers: Vec<Header>,
    is_program: bool,
}

#[derive(Debug)]
struct Handle(NonNull<c_void>);

// SAFETY: a `dlopen` handle belongs to the process, and the loader locks for itself.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle came from `dlopen` and is closed once.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}

impl Listing {
    fn all() -> Vec<Self> {
        unsafe extern "C" fn push(info: *mut libc::dl_phdr_info, _: usize, list: *mut c_void) -> c_int {
            // SAFETY: `list` is the vector below. The loader keeps `info`, with its name and headers, for this call.
            unsafe {
                let (info, list) = (&*info, &mut *list.cast::<Vec<Listing>>());
                list.push(Listing {
                    name: if info.dlpi_name.is_null() { c"" } else { CStr::from_ptr(info.dlpi_name) }.to_owned(),
                    base: info.dlpi_addr as usize,
                    headers: std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()).to_vec(),
                    is_program: list.is_empty(),
                });
            }
            0
        }
        let mut list = Vec::new();
        // SAFETY: `push` expects this vector.
        unsafe { libc::dl_iterate_phdr(Some(push), (&raw mut list).cast()) };
        list
    }

    fn range(&self, header: &Header) -> Range<usize> {
        let start = self.base.wrapping_add(header.p_vaddr as usize);
        start..start + header.p_memsz as usize
    }

    fn segment_at(&self, address: usize) -> Option<Range<usize>> {
        let loaded = self.headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
        loaded.map(|header| self.range(header)).find(|range| range.contains(&address))
    }

    fn is_vdso(&self) -> bool {
        // SAFETY: `getauxval` only reads the vector.
        self.segment_at(unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize).is_some()
    }

    /// `dlopen` waits for a load in another thread to finish. `RTLD_NOLOAD` keeps it from loading anything itself.
    fn hold(self) -> Option<Object> {
        if self.is_vdso() {
            return Some(Object { listing: self, handle: None });
        }
        let name = if self.is_program { ptr::null() } else { self.name.as_ptr() };
        // SAFETY: the name is a C string or null.
        let handle = NonNull::new(unsafe { libc::dlopen(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD) }).map(Handle);
        if handle.is_none() {
            // SAFETY: this only clears the thread's message, which the application did not cause.
            unsafe { libc::dlerror() };
        }
        (handle.is_some() || self.is_program).then_some(Object { listing: self, handle })
    }
}

impl Object {
    /// Every object, in load order. One that another thread has yet to start relocating may be left out.
    pub(crate) fn all() -> Vec<Self> {
        Self::matching(&|_| true)
    }

    pub(crate) fn containing(address: usize) -> Option<Self> {
        Self::matching(&|listing| listing.segment_at(address).is_some()).pop()
    }

    fn matching(wanted: &dyn Fn(&Listing) -> bool) -> Vec<Self> {
        let mut held: Vec<Self> = Listing::all().into_iter().filter(wanted).filter_map(Listing::hold).collect();
        // An object may have been unloaded and loaded again, elsewhere, between the listing and the hold.
        let mut current = Listing::all();
        held.retain_mut(|object| {
            let same = |listing: &Listing| {
                listing.name == object.listing.name && listing.is_program == object.listing.is_program
            };
            current.iter().position(same).map(|index| object.listing = current.remove(index)).is_some()
        });
        held
    }

    /// What the loader adds to the object's own addresses.
    pub(crate) fn base(&self) -> usize {
        self.listing.base
    }

    pub(crate) fn is_vdso(&self) -> bool {
        self.listing.is_vdso()
    }

    pub(crate) fn contains(&self, address: usize) -> bool {
        self.listing.segment_at(address).is_some()
    }

    /// The readable, executable segment around `address`.
    pub(crate) fn text_at(&self, address: usize) -> Option<Range<usize>> {
        const TEXT: u32 = libc::PF_R | libc::PF_X;
        let is_text = |header: &&Header| header.p_type == libc::PT_LOAD && header.p_flags & TEXT == TEXT;
        let segments = self.listing.headers.iter().filter(is_text);
        segments.map(|header| self.listing.range(header)).find(|range| range.contains(&address))
    }

    /// Where the first program header of type `kind` is in memory.
    pub(super) fn segment(&self, kind: u32) -> Option<Range<usize>> {
        self.listing.headers.iter().find(|header| header.p_type == kind).map(|header| self.listing.range(header))
    }

    /// Asks the loader for one of this object's symbols, which runs the resolver of an indirect function.
    pub(super) fn resolve(&self, name: &CStr, version: Option<&CStr>) -> Option<usize> {
        let handle = self.handle.as_ref()?.0.as_ptr();
        // SAFETY: the handle is open, and the names are C strings.
        let address = unsafe {
            match version {
                #[cfg(target_env = "gnu")]
                Some(version) => libc::dlvsym(handle, name.as_ptr(), version.as_ptr()),
                _ => libc::dlsym(handle, name.as_ptr()),
            }
        };
        (!address.is_null()).then_some(address as usize)
    }

    /// `PROT_BTI`, if the loader gave it to this object's code. `/proc/self/maps` does not show it.
    pub(crate) fn hidden_protection(&self) -> c_int {
        const PT_GNU_PROPERTY: u32 = 0x6474_e553;
        const FEATURE_1_AND: u32 = 0xc000_0000;
        const FEATURE_1_BTI: u32 = 1;
        const HWCAP2_BTI: libc::c_ulong = 1 << 17;
        const PROT_BTI: c_int = 0x10;
        // SAFETY: `getauxval` only reads the vector.
        if !cfg!(target_arch = "aarch64") || unsafe { libc::getauxval(libc::AT_HWCAP2) } & HWCAP2_BTI == 0 {
            return 0;
        }
        let Some(note) = self.segment(PT_GNU_PROPERTY) else { return 0 };
        // SAFETY: the note is part of a loaded segment, and 8-byte aligned.
        let note = unsafe { std::slice::from_raw_parts(note.start as *const u32, note.len() / 4) };
        // After a header of four words, each property is its type, its size, and its data padded to 8 bytes.
        let mut rest = note.get(4..);
        while let Some(&[kind, size, data, ..]) = rest {
            if kind == FEATURE_1_AND && data & FEATURE_1_BTI != 0 {
                return PROT_BTI;
            }
            rest = rest.and_then(|rest| rest.get(2 + 2 * size.div_ceil(8) as usize..));
        }
        0
    }
}
