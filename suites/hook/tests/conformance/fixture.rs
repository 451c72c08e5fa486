//! The fixture libraries, and memory to try things in.

use std::ffi::{CString, c_int, c_long, c_void};
use std::hint::black_box;
use std::mem::transmute;
use std::sync::atomic::{AtomicUsize, Ordering};

use everyarch_arch::page_size;
use everyarch_hook::{Error, InlineHook, Original};

/// The signature of nearly every fixture.
pub(crate) type Unary = unsafe extern "C" fn(c_long) -> c_long;

pub(crate) const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;
pub(crate) const ANONYMOUS: c_int = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;

/// Whether a patch may cover several instructions. It then takes more than one store to patch `busy`.
pub(crate) const STOPS_THREADS: bool =
    cfg!(any(target_arch = "x86_64", target_arch = "x86", armv7, target_arch = "riscv64", target_arch = "s390x"));

#[cfg(not(feature = "ucx"))]
pub(crate) const NO_LOADER: &str = "a static program has no loader";

pub(crate) static ORIGINAL: Original<Unary> = Original::new();

/// What the usual replacement adds to the original's result.
pub(crate) const BONUS: c_long = 1_000_000;

pub(crate) unsafe extern "C" fn with_bonus(x: c_long) -> c_long {
    unsafe { ORIGINAL.get()(x) + BONUS }
}

pub(crate) fn call(function: usize, x: c_long) -> c_long {
    unsafe { black_box(transmute::<usize, Unary>(function))(x) }
}

/// An inline hook that adds [`BONUS`].
pub(crate) fn hook(function: usize) -> Result<InlineHook, Error> {
    unsafe { InlineHook::install(function, with_bonus as Unary, &ORIGINAL) }
}

/// Skips the test where the library says that it has no inline hooks.
#[cfg(not(feature = "ucx"))]
macro_rules! needs_inline {
    () => {
        if let Some(reason) = $crate::fixture::inline_unsupported() {
            everyarch_support::skip!("{reason}");
        }
    };
}
#[cfg(not(feature = "ucx"))]
pub(crate) use needs_inline;

/// The library's reason, which it may give only where there is no file of shapes.
///
/// This is the one use of the library outside a child, and every fork waits for it, so no lock is ever held at a fork.
pub(crate) fn inline_unsupported() -> Option<&'static str> {
    static REASON: std::sync::OnceLock<Option<String>> = std::sync::OnceLock::new();
    let ask = || {
        if !std::path::Path::new(everyarch_hook_fixtures::FOLDER).join("libshapes.so").exists() {
            let refusal = hook(0).unwrap_err();
            assert!(matches!(refusal, Error::Unsupported { .. }), "{refusal:?}");
            return Some(refusal.to_string());
        }
        // This is refused only after decoding, so the children inherit the decoder's tables ready made.
        let shapes = Library::open("shapes");
        assert!(matches!(hook(shapes.get("refuse_branch_to_entry")), Err(Error::BranchIntoPatch { .. })));
        shapes.close();
        None
    };
    REASON.get_or_init(ask).as_deref()
}

#[derive(Clone, Copy)]
pub(crate) struct Library(pub(crate) *mut c_void);

impl Library {
    pub(crate) fn open(name: &str) -> Self {
        let path = CString::new(format!("{}/lib{name}.so", everyarch_hook_fixtures::FOLDER)).unwrap();
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
        assert!(!handle.is_null(), "{:?}", unsafe { std::ffi::CStr::from_ptr(libc::dlerror()) });
        Self(handle)
    }

    pub(crate) fn close(self) {
        assert_eq!(unsafe { libc::dlclose(self.0) }, 0);
    }

    pub(crate) fn find(self, name: &str) -> Option<usize> {
        let name = CString::new(name).unwrap();
        Some(unsafe { libc::dlsym(self.0, name.as_ptr()) } as usize).filter(|&address| address != 0)
    }

    pub(crate) fn get(self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| panic!("no fixture is named {name}"))
    }

    pub(crate) fn call(self, name: &str, x: c_long) -> c_long {
        call(self.get(name), x)
    }

    /// The code of a `blob_*` fixture. None is longer than this, and this much fits in a PLT stub.
    pub(crate) fn blob(self, name: &str) -> Vec<u8> {
        bytes(self.get(name), if cfg!(target_arch = "x86") { 16 } else { 12 })
    }
}

/// The `forward` fixture: a replacement of any signature, which counts its calls.
#[repr(C)]
pub(crate) struct Forward {
    original: Original<Unary>,
    calls: AtomicUsize,
}

impl Forward {
    /// The state, and a function that hooks an address with it.
    pub(crate) fn load() -> (&'static Self, impl Fn(usize) -> Result<InlineHook, Error>) {
        let shapes = Library::open("shapes");
        let state = unsafe { &*(shapes.get("forward_state") as *const Self) };
        let forward = unsafe { transmute::<usize, Unary>(shapes.get("forward")) };
        (state, move |target| unsafe { InlineHook::install(target, forward, &state.original) })
    }

    pub(crate) fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }
}

/// Where the code is that a function pointer leads to. On Armv7, bit 0 only says that it is Thumb.
fn without_state(pointer: usize) -> usize {
    pointer & !usize::from(cfg!(armv7))
}

/// The bytes of a function, or of aligned data.
pub(crate) fn bytes(address: usize, len: usize) -> Vec<u8> {
    unsafe { std::slice::from_raw_parts(without_state(address) as *const u8, len) }.to_vec()
}

/// Maps writable pages at `address` if that is free, or anywhere if it is 0.
pub(crate) fn map_at(address: usize, pages: usize) -> Option<usize> {
    let flags = ANONYMOUS | if address == 0 { 0 } else { libc::MAP_FIXED_NOREPLACE };
    let mapped = unsafe { libc::mmap(address as _, pages * page_size(), READ_WRITE, flags, -1, 0) };
    (mapped != libc::MAP_FAILED && (address == 0 || mapped as usize == address)).then_some(mapped as usize)
}

pub(crate) fn map(pages: usize) -> usize {
    map_at(0, pages).unwrap()
}

pub(crate) fn protect(address: usize, len: usize, protection: c_int) {
    let start = address & !(page_size() - 1);
    assert_eq!(unsafe { libc::mprotect(start as _, address + len - start, protection) }, 0);
}

/// Copies code into mapped memory, and leaves its pages readable and executable.
pub(crate) fn write_code(address: usize, code: &[u8]) {
    let address = without_state(address);
    protect(address, code.len(), READ_WRITE | libc::PROT_EXEC);
    unsafe {
        std::ptr::copy_nonoverlapping(code.as_ptr(), address as *mut u8, code.len());
        everyarch_arch::flush_icache(address as *const u8, code.len()).unwrap();
    }
    protect(address, code.len(), libc::PROT_READ | libc::PROT_EXEC);
}

/// The permissions of every page for which `wanted` holds, given its address and its line of the memory map.
pub(crate) fn permissions(wanted: &dyn Fn(usize, &str) -> bool) -> Vec<(usize, String)> {
    let mut pages = Vec::new();
    for line in std::fs::read_to_string("/proc/self/maps").unwrap().lines() {
        let fields: Vec<&str> = line.splitn(4, [' ', '-']).collect();
        let [start, end] = [0, 1].map(|index| u64::from_str_radix(fields[index], 16).unwrap() as usize);
        let flags = &line[fields[0].len() + fields[1].len() + 2..][..4];
        let all = (start..end).step_by(page_size()).take(1024);
        pages.extend(all.filter(|&page| wanted(page, line)).map(|page| (page, flags.to_owned())));
    }
    assert!(!pages.is_empty());
    pages
}

/// The PLT stub through which the shapes library calls `provided`, read from the branch that `call_import` starts with.
pub(crate) fn plt_stub(shapes: Library) -> usize {
    let from = shapes.get("call_import");
    let word = |offset: usize| unsafe { ((from + offset) as *const i32).read_unaligned() };
    let distance = match std::env::consts::ARCH {
        "x86_64" | "x86" => 5 + word(1),
        "aarch64" => word(0) << 6 >> 4,
        "arm" => 8 + (word(0) << 8 >> 6),
        "loongarch64" => (word(0) << 22 >> 4) | (word(0) >> 8 & 0x3fffc),
        "powerpc64" => word(0) << 6 >> 6 & !3,
        "riscv64" => (word(0) & !0xfff) + (word(4) >> 20),
        "s390x" => 2 * word(2),
        other => panic!("decode the branch of {other} here"),
    };
    from.wrapping_add_signed(distance as isize)
}
