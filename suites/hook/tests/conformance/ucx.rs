//! The memory-event cases on UCX's `libucm`, in the mode that `UCX_MEM_MMAP_HOOK_MODE` names.
//!
//! The declarations follow `ucm/api/ucm.h` of UCX 1.18.

use std::any::Any;
use std::ffi::{c_int, c_void};

use everyarch_hook::events::{Call, Event, Kinds};

use crate::child::apart;
use crate::events::{Handler, Source};

type Callback = unsafe extern "C" fn(c_int, *mut c_void, *mut c_void);

// Its constructor reads the environment and configures `libucm`. Without a use the linker would drop it. It is
// linked first, and the last test tries the other order.
#[link(name = "ucs")]
unsafe extern "C" {
    fn ucs_status_string(status: i8) -> *const std::ffi::c_char;
}

#[link(name = "ucm")]
unsafe extern "C" {
    /// `ucs_status_t` is a packed enum: one signed byte.
    fn ucm_set_event_handler(events: c_int, priority: c_int, callback: Callback, argument: *mut c_void) -> i8;
    fn ucm_unset_event_handler(events: c_int, callback: Callback, argument: *mut c_void);
}

const EVENTS: [(Kinds, c_int); 10] = [
    (Kinds::MMAP, 1),
    (Kinds::MUNMAP, 1 << 1),
    (Kinds::MREMAP, 1 << 2),
    (Kinds::SHMAT, 1 << 3),
    (Kinds::SHMDT, 1 << 4),
    (Kinds::SBRK, 1 << 5),
    (Kinds::MADVISE, 1 << 6),
    (Kinds::BRK, 1 << 7),
    (Kinds::MAPPED, 1 << 16),
    (Kinds::UNMAPPED, 1 << 17),
];

/// Hands one member of `ucm_event_t` to the handler as a [`Call`], and writes back what the handler changed.
macro_rules! translate {
    ($event:ident, $handler:ident, $result:ty, $variant:ident { $($field:ident: $type:ty),* }) => {{
        #[repr(C)]
        struct Member {
            result: $result,
            $($field: $type),*
        }
        let member = &mut *$event.cast::<Member>();
        let mut call = Call::$variant { $($field: member.$field),* };
        // UCX has one value for "not called yet" and for "failed".
        let mut result = (member.result != -1).then_some(Ok(member.result as usize));
        $handler(Event::Call { call: &mut call, result: &mut result });
        if let Call::$variant { $($field),* } = call {
            $(member.$field = $field;)*
        }
        member.result = result.and_then(Result::ok).map_or(-1, |value| value as $result);
    }};
}

unsafe extern "C" fn callback(bit: c_int, event: *mut c_void, handler: *mut c_void) {
    unsafe {
        let handler = &*handler.cast::<Handler>();
        let range = || {
            let [address, size] = event.cast::<[usize; 2]>().read();
            address..address + size
        };
        match EVENTS.iter().find(|(_, known)| *known == bit).unwrap().0 {
            Kinds::MMAP => translate!(
                event,
                handler,
                isize,
                Mmap { address: usize, length: usize, protection: c_int, flags: c_int, fd: c_int, offset: i64 }
            ),
            Kinds::MUNMAP => translate!(event, handler, c_int, Munmap { address: usize, length: usize }),
            Kinds::MREMAP => translate!(
                event,
                handler,
                isize,
                Mremap { address: usize, old_length: usize, new_length: usize, flags: c_int, new_address: usize }
            ),
            Kinds::SHMAT => translate!(event, handler, isize, Shmat { id: c_int, address: usize, flags: c_int }),
            Kinds::SHMDT => translate!(event, handler, c_int, Shmdt { address: usize }),
            Kinds::SBRK => translate!(event, handler, isize, Sbrk { increment: isize }),
            Kinds::MADVISE => {
                translate!(event, handler, c_int, Madvise { address: usize, length: usize, advice: c_int })
            }
            Kinds::BRK => translate!(event, handler, c_int, Brk { address: usize }),
            Kinds::MAPPED => handler(Event::Mapped(range())),
            _ => handler(Event::Unmapped(range())),
        }
    }
}

struct Registration(c_int, *mut Handler);

impl Drop for Registration {
    fn drop(&mut self) {
        unsafe {
            ucm_unset_event_handler(self.0, callback, self.1.cast());
            drop(Box::from_raw(self.1));
        }
    }
}

struct Ucx;

impl Source for Ucx {
    fn subscribe(&self, kinds: Kinds, priority: i32, handler: Handler) -> Box<dyn Any> {
        let events = EVENTS.iter().filter(|(kind, _)| kinds.contains(*kind)).map(|(_, bit)| bit).sum();
        let handler = Box::into_raw(Box::new(handler));
        let status = unsafe { ucm_set_event_handler(events, priority, callback, handler.cast()) };
        assert!(status == 0, "UCX refused {kinds:?}: {:?}", unsafe {
            std::ffi::CStr::from_ptr(ucs_status_string(status))
        });
        Box::new(Registration(events, handler))
    }

    /// In `reloc` mode UCX replaces `malloc` to this end.
    fn sees_inside_libc(&self) -> bool {
        true
    }
}

crate::events::cases!(|case: fn(&dyn Source)| apart(|| case(&Ucx)));

/// A program linked with `-lucm -lucs`. Preloading gives this one the same order.
#[test]
fn libucm_may_come_first_in_link_order() {
    const LIBUCM: &str = "libucm.so.0";
    const SECONDS: u32 = 5;
    if std::env::var("LD_PRELOAD").is_ok_and(|preloaded| preloaded == LIBUCM) {
        return apart(|| {
            unsafe { libc::alarm(SECONDS) };
            crate::events::munmap_is_reported_before(&Ucx);
        });
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output =
        again.args(["--exact", "ucx::libucm_may_come_first_in_link_order"]).env("LD_PRELOAD", LIBUCM).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{}: {text}", output.status);
}
