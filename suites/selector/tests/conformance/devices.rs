//! What each device matches. The cases take the implementation as an argument, so `faulty` can run them too.

use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;

use everyarch_selector::gomp::{DEFAULT_DEVICE, GOMP_evaluate_current_device, GOMP_evaluate_target_device};
use everyarch_selector::{Context, Selector};
use everyarch_support::skip;

use crate::host;
use crate::stand_in::{CAN_LOAD_LIBRARIES, four_gpus, install_four_gpus};

/// Kinds, architectures and ISAs, each a list with spaces between its names.
pub(crate) type Lists<'a> = [&'a str; 3];

/// Whether a device of [`four_gpus`] has everything listed.
pub(crate) type Evaluate<'a> = &'a dyn Fn(c_int, Lists) -> bool;

const SM_80: c_int = 0;
const SM_75: c_int = 1;
const GFX803: c_int = 2;
const GFX90A: c_int = 3;
const HOST: [c_int; 2] = [-1, 4];

const KIND: usize = 0;
const ARCH: usize = 1;
const ISA: usize = 2;

/// A device, a trait, the names that it matches, and some that it does not.
const GPU_NAMES: &[(c_int, usize, &str, &str)] = &[
    (SM_80, KIND, "gpu nohost", "cpu host fpga GPU"),
    (SM_80, ARCH, "nvptx nvptx64", "gcn amdgcn nvptx32 nv x86_64"),
    (SM_80, ISA, "sm_30 sm_35 sm_53 sm_70 sm_75 sm_80", "sm_81 sm_86 sm_90 sm_100 sm_120 gfx803 avx2"),
    (SM_80, ISA, "", "sm_ sm_8 sm_070 sm_+70 sm_-70 sm_7x sm_80a SM_80 sm80 sm_4294967366"),
    (SM_75, ISA, "sm_37 sm_70 sm_75", "sm_76 sm_80"),
    (DEFAULT_DEVICE, ISA, "sm_75", "sm_80"),
    (GFX803, KIND, "gpu nohost", "cpu host fpga"),
    (GFX803, ARCH, "gcn amdgcn", "nvptx amd"),
    (GFX803, ISA, "gfx803 fiji", "gfx80 gfx802 gfx8030 gfx900 sm_30"),
    (GFX90A, ISA, "gfx90a", "gfx90 gfx900 gfx908 gfx90A gfx90c gfx803 fiji"),
];

fn expect(evaluate: Evaluate, device: c_int, lists: Lists, expected: bool) -> Result<(), String> {
    if evaluate(device, lists) == expected {
        Ok(())
    } else {
        Err(format!("{lists:?} on {device} should be {expected}"))
    }
}

/// Each name alone, all the good ones together, and a bad one first, last and in the middle.
fn check_names(evaluate: Evaluate, device: c_int, which: usize, good: &str, bad: &str) -> Result<(), String> {
    let expect = |list: &str, expected| {
        let mut lists = [""; 3];
        lists[which] = list;
        expect(evaluate, device, lists, expected)
    };
    good.split_whitespace().chain([good]).try_for_each(|names| expect(names, true))?;
    bad.split_whitespace().try_for_each(|name| expect(name, false))?;
    let Some(bad) = bad.split_whitespace().next() else { return Ok(()) };
    let (first, rest) = good.split_once(' ').unwrap_or((good, ""));
    let mixed = [format!("{bad} {good}"), format!("{good} {bad}"), format!("{first} {bad} {rest}")];
    mixed.iter().try_for_each(|list| expect(list, false))
}

pub(crate) fn check(evaluate: Evaluate) -> Result<(), String> {
    GPU_NAMES.iter().try_for_each(|&(device, which, good, bad)| check_names(evaluate, device, which, good, bad))?;
    for device in HOST {
        check_names(evaluate, device, KIND, "host cpu", "gpu nohost fpga")?;
        for (which, (good, bad)) in [(ARCH, host::arch_names()), (ISA, host::isa_names())] {
            check_names(evaluate, device, which, &good, &bad)?;
        }
    }
    for device in DEFAULT_DEVICE..=4 {
        expect(evaluate, device, ["", "", ""], true)?;
        expect(evaluate, device, ["any", "", ""], true)?;
    }
    for invalid in [-3, 5, 1000, c_int::MIN, c_int::MAX] {
        expect(evaluate, invalid, ["", "", ""], false)?;
        expect(evaluate, invalid, ["any", "", ""], false)?;
    }
    expect(evaluate, SM_80, ["gpu", "nvptx", "sm_80"], true)?;
    let one_wrong = [["cpu", "nvptx", "sm_80"], ["gpu", "gcn", "sm_80"], ["gpu", "nvptx", "sm_90"]];
    one_wrong.into_iter().try_for_each(|lists| expect(evaluate, SM_80, lists, false))
}

/// Calls an entry point with each list in its C form, and a null pointer for an empty one.
pub(crate) fn with_c_lists(lists: Lists, call: impl Fn([*const c_char; 3]) -> bool) -> bool {
    let encoded = lists.map(|list| list.split_whitespace().flat_map(|name| [name, "\0"]).collect::<String>() + "\0");
    call(encoded.each_ref().map(|list| if list.len() == 1 { std::ptr::null() } else { list.as_ptr().cast() }))
}

#[test]
fn gomp_entry_points() {
    install_four_gpus();
    let evaluate = |device, lists: Lists| {
        // SAFETY: the lists are null or end in an empty name.
        with_c_lists(lists, |[kind, arch, isa]| unsafe {
            let answer = GOMP_evaluate_target_device(device, kind, arch, isa);
            assert!(!HOST.contains(&device) || GOMP_evaluate_current_device(kind, arch, isa) == answer, "{lists:?}");
            answer
        })
    };
    assert_eq!(check(&evaluate), Ok(()));
}

#[test]
fn target_device_selectors() {
    let context = Context::host().with_devices(four_gpus());
    let evaluate = |device, lists: Lists| {
        let mut traits = Vec::from_iter((device != DEFAULT_DEVICE).then(|| format!("device_num({device})")));
        for (name, list) in ["kind", "arch", "isa"].into_iter().zip(lists).filter(|(_, list)| !list.trim().is_empty()) {
            traits.push(format!("{name}(\"{}\")", list.split_whitespace().collect::<Vec<_>>().join("\",\"")));
        }
        let traits = if traits.is_empty() { "kind(any)".into() } else { traits.join(",") };
        Selector::parse(&format!("target_device={{{traits}}}")).unwrap().matches(&context).unwrap()
    };
    assert_eq!(check(&evaluate), Ok(()));
}

#[test]
fn a_c_caller_gets_the_same_answers() {
    #[link(name = "selector_caller", kind = "static")]
    unsafe extern "C" {
        safe fn selector_c_caller() -> c_int;
    }
    install_four_gpus();
    assert_eq!(selector_c_caller(), 0, "the line of fixtures/caller.c is on the left");
}

#[test]
fn the_shared_library_exports_both_entry_points() {
    if !CAN_LOAD_LIBRARIES {
        skip!("a static target has no shared library");
    }
    type List = *const c_char;
    let path = std::env::current_exe().unwrap().with_file_name("libeveryarch_selector.so");
    let path = CString::new(path.into_os_string().into_vec()).unwrap();
    // SAFETY: the library is this crate, the signatures are the header's, and the lists are well formed.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "{:?}", std::ffi::CStr::from_ptr(libc::dlerror()));
        let current = libc::dlsym(library, c"GOMP_evaluate_current_device".as_ptr());
        let target = libc::dlsym(library, c"GOMP_evaluate_target_device".as_ptr());
        assert!(!current.is_null() && !target.is_null());
        let current = std::mem::transmute::<*mut c_void, unsafe extern "C" fn(List, List, List) -> bool>(current);
        let target = std::mem::transmute::<*mut c_void, unsafe extern "C" fn(c_int, List, List, List) -> bool>(target);
        for (kinds, expected) in [("cpu host", true), ("cpu gpu", false)] {
            assert_eq!(with_c_lists([kinds, "", ""], |[kind, arch, isa]| current(kind, arch, isa)), expected);
            assert_eq!(with_c_lists([kinds, "", ""], |[kind, arch, isa]| target(-1, kind, arch, isa)), expected);
        }
    }
}
