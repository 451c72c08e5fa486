//! `MPI_Reduce_local` of a real Open MPI, in one process. Shared by the conformance suite and the benchmark.
//!
//! The library is loaded at run time, so that building needs neither it nor its headers. Its predefined handles are
//! the addresses of exported symbols.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use everyarch_reduce::{Datatype, Op};

const SONAME: &str = "libmpi.so.40";
const SUCCESS: c_int = 0;
const THREAD_SERIALIZED: c_int = 2;

type Handle = *mut c_void;
type ReduceLocal = unsafe extern "C" fn(*const u8, *mut u8, c_int, Handle, Handle) -> c_int;

/// The initialised library. Holding it is the right to call MPI.
pub(crate) struct OpenMpi {
    library: Handle,
}

// SAFETY: a `dlopen` handle belongs to the process, and MPI is initialised for calls from any one thread at a time.
unsafe impl Send for OpenMpi {}

/// `MPI_Reduce_local` with its operator and datatype looked up.
pub(crate) struct Reduction {
    function: ReduceLocal,
    op: Handle,
    datatype: Handle,
}

static INSTANCE: OnceLock<Mutex<OpenMpi>> = OnceLock::new();

impl OpenMpi {
    /// Loads and initialises the library on first use. Panics if that fails, since nothing can be tested without it.
    pub(crate) fn lock() -> MutexGuard<'static, Self> {
        INSTANCE.get_or_init(|| Mutex::new(Self::start())).lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start() -> Self {
        // Left to choose, Open MPI listens on every network interface.
        for (name, value) in [("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self")] {
            let found = std::env::var(name).ok();
            assert_eq!(found.as_deref(), Some(value), "set {name}={value}, or run with `--against openmpi`");
        }
        let path = std::env::var("EVERYARCH_LIBDIR").map_or(SONAME.to_owned(), |folder| format!("{folder}/{SONAME}"));
        let c_path = CString::new(path.as_str()).unwrap();
        // SAFETY: the path is a C string. Open MPI's plug-ins need its symbols to be global.
        let library = unsafe { libc::dlopen(c_path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) };
        // SAFETY: after a failed `dlopen`, `dlerror` gives a C string.
        assert!(!library.is_null(), "cannot load {path}: {:?}", unsafe { CStr::from_ptr(libc::dlerror()) });
        let mpi = Self { library };
        let mut provided = 0;
        // SAFETY: the signatures are MPI's, and `MPI_Init_thread` accepts null for both `argc` and `argv`.
        unsafe {
            let init: unsafe extern "C" fn(Handle, Handle, c_int, &mut c_int) -> c_int = mpi.symbol("MPI_Init_thread");
            assert_eq!(init(null_mut(), null_mut(), THREAD_SERIALIZED, &mut provided), SUCCESS);
            // The default handler would end the process over one refused pair of operator and datatype.
            let handle_errors: unsafe extern "C" fn(Handle, Handle) -> c_int = mpi.symbol("MPI_Comm_set_errhandler");
            for communicator in ["ompi_mpi_comm_world", "ompi_mpi_comm_self"] {
                assert_eq!(handle_errors(mpi.symbol(communicator), mpi.symbol("ompi_mpi_errors_return")), SUCCESS);
            }
            libc::atexit(finalize);
        }
        assert!(provided >= THREAD_SERIALIZED, "this Open MPI cannot be called from more than one thread");
        mpi
    }

    /// Such as `Open MPI v5.0.7`.
    pub(crate) fn version(&self) -> String {
        const MAX_LIBRARY_VERSION_STRING: usize = 256;
        let (mut text, mut length) = ([0; MAX_LIBRARY_VERSION_STRING], 0);
        // SAFETY: the signature is MPI's, and the buffer has the size it asks for. It writes a C string.
        let text = unsafe {
            let get: unsafe extern "C" fn(*mut c_char, &mut c_int) -> c_int = self.symbol("MPI_Get_library_version");
            assert_eq!(get(text.as_mut_ptr(), &mut length), SUCCESS);
            CStr::from_ptr(text.as_ptr())
        };
        text.to_string_lossy().split(',').next().unwrap().to_owned()
    }

    /// `None` if MPI has no such datatype on this machine.
    pub(crate) fn reduction(&self, op: Op, datatype: Datatype) -> Option<Reduction> {
        let datatype = datatype_name(datatype)?;
        // SAFETY: the signature is MPI's, and a handle is a plain address.
        unsafe {
            Some(Reduction {
                function: self.symbol("MPI_Reduce_local"),
                op: self.symbol(&format!("ompi_mpi_op_{op}")),
                datatype: self.symbol(&format!("ompi_mpi_{datatype}")),
            })
        }
    }

    /// # Safety
    ///
    /// `T` is the type of the symbol's address.
    unsafe fn symbol<T>(&self, name: &str) -> T {
        let c_name = CString::new(name).unwrap();
        // SAFETY: the library stays loaded, and the name is a C string.
        let address = unsafe { libc::dlsym(self.library, c_name.as_ptr()) };
        assert!(!address.is_null(), "{SONAME} has no `{name}`");
        // SAFETY: the caller vouches for `T`.
        unsafe { std::mem::transmute_copy(&address) }
    }
}

impl Reduction {
    /// The error is MPI's code.
    ///
    /// # Safety
    ///
    /// Both buffers hold `count` aligned elements, and they do not overlap.
    #[inline]
    pub(crate) unsafe fn run(
        &self,
        _mpi: &OpenMpi,
        input: *const u8,
        inout: *mut u8,
        count: usize,
    ) -> Result<(), c_int> {
        // SAFETY: the caller vouches for the buffers, and has the right to call MPI.
        match unsafe { (self.function)(input, inout, count.try_into().unwrap(), self.datatype, self.op) } {
            SUCCESS => Ok(()),
            code => Err(code),
        }
    }
}

/// MPI wants this before the process ends, and libtest has no hook after the last test.
extern "C" fn finalize() {
    if let Some(Ok(mpi)) = INSTANCE.get().map(Mutex::try_lock) {
        // SAFETY: the signature is MPI's. The process is ending, so no call follows.
        unsafe { mpi.symbol::<unsafe extern "C" fn() -> c_int>("MPI_Finalize")() };
    }
}

fn datatype_name(datatype: Datatype) -> Option<&'static str> {
    Some(match datatype {
        Datatype::I8 => "int8_t",
        Datatype::U8 => "uint8_t",
        Datatype::I16 => "int16_t",
        Datatype::U16 => "uint16_t",
        Datatype::I32 => "int32_t",
        Datatype::U32 => "uint32_t",
        Datatype::I64 => "int64_t",
        Datatype::U64 => "uint64_t",
        Datatype::F32 => "float",
        Datatype::F64 => "double",
        Datatype::Bool => "c_bool",
        Datatype::ComplexF32 => "c_float_complex",
        Datatype::ComplexF64 => "c_double_complex",
        Datatype::LocatedI16 => "short_int",
        Datatype::LocatedI32 => "2int",
        Datatype::LocatedI64 if size_of::<libc::c_long>() == 8 => "long_int",
        Datatype::LocatedF32 => "float_int",
        Datatype::LocatedF64 => "double_int",
        _ => return None,
    })
}
