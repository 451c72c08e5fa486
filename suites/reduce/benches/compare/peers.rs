//! The plain loops, built for this CPU and loaded.

use std::ffi::{CString, c_void};
use std::process::Command;

use everyarch_reduce::{Element, Op};

pub(crate) struct PlainLoops(*mut c_void);

impl PlainLoops {
    /// Flags in `PLAIN_RUSTFLAGS` take the place of `-Ctarget-cpu=native`.
    pub(crate) fn build() -> Self {
        let library = format!("{}/libplain-{}.so", env!("CARGO_TARGET_TMPDIR"), std::process::id());
        let flags = std::env::var("PLAIN_RUSTFLAGS").unwrap_or_else(|_| "-Ctarget-cpu=native".to_owned());
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.args(["--edition=2024", "--crate-type=cdylib", "-Copt-level=3"]).args(flags.split_whitespace());
        rustc.args([concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare/plain.rs"), "-o", &library]);
        let status = rustc.status().unwrap_or_else(|error| panic!("cannot start {rustc:?}: {error}"));
        assert!(status.success(), "{rustc:?} ended with {status}");
        let c_library = CString::new(library.as_str()).unwrap();
        // SAFETY: the path is a C string, and the library runs no code of ours as it loads.
        let handle = unsafe { libc::dlopen(c_library.as_ptr(), libc::RTLD_NOW) };
        assert!(!handle.is_null(), "cannot load {library}");
        std::fs::remove_file(library).unwrap();
        Self(handle)
    }

    pub(crate) fn get<T: Element>(&self, op: Op) -> fn(&[T], &mut [T]) {
        let name = CString::new(format!("{op}_{}", T::DATATYPE)).unwrap();
        // SAFETY: the library stays loaded. `plain.rs` gives this name this signature, under the same compiler.
        unsafe {
            let address = libc::dlsym(self.0, name.as_ptr());
            assert!(!address.is_null(), "plain.rs has no {name:?}");
            std::mem::transmute::<*mut c_void, fn(&[T], &mut [T])>(address)
        }
    }
}
