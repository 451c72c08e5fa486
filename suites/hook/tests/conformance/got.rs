//! GOT hooks, and finding functions.

use std::ffi::c_long;
use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use everyarch_hook::{Error, GotHook, Original, exported_functions, find_function};
use everyarch_support::{assert_once, fact, skip};

use crate::child::{apart, wait_until, with_threads};
use crate::fixture::*;

/// An implementation under test: hooks a name with [`with_bonus`], until the result is dropped.
pub(crate) type Install = dyn Fn(&str) -> Box<dyn std::any::Any>;

const HAS_INDIRECT: bool = cfg!(all(
    target_env = "gnu",
    not(any(target_arch = "mips", target_arch = "mips32r6", target_arch = "mips64", target_arch = "mips64r6"))
));

pub(crate) fn got_hook(name: &str) -> Result<GotHook, Error> {
    unsafe { GotHook::install(name, with_bonus as Unary, &ORIGINAL) }
}

fn bundled(name: &str) -> Box<dyn std::any::Any> {
    Box::new(got_hook(name).unwrap())
}

/// Runs a case in a child, or skips it where the library has no GOT hooks.
pub(crate) fn got_case(case: impl Fn()) {
    if let Some(reason) = got_unsupported() {
        skip!("{reason}");
    }
    apart(case);
}

pub(crate) fn got_unsupported() -> Option<String> {
    if cfg!(target_feature = "crt-static") {
        return Some(NO_LOADER.into());
    }
    // Neither answer takes a lock that a child would need: the name is refused before it is looked up.
    match got_hook("\0") {
        Err(Error::NotFound { .. }) => None,
        Err(error @ Error::Unsupported { .. }) => Some(error.to_string()),
        other => panic!("{other:?}"),
    }
}

pub(crate) fn a_library_is_hooked(install: &Install, name: &str) {
    let user = Library::open(name);
    let fixtures = |_, line: &str| line.contains(everyarch_hook_fixtures::FOLDER);
    let before = permissions(&fixtures);
    // A lazy slot is unbound in the first round, and bound in the second.
    for _ in 0..2 {
        let hook = install("provided");
        assert_eq!((user.call("user_calls", 1), permissions(&fixtures)), (2 + BONUS, before.clone()));
        drop(hook);
        assert_eq!((user.call("user_calls", 1), permissions(&fixtures)), (2, before.clone()));
    }
}

#[test]
fn lazy_binding() {
    got_case(|| a_library_is_hooked(&bundled, "lazy"));
}

#[test]
fn immediate_binding_with_full_relro() {
    got_case(|| a_library_is_hooked(&bundled, "relro"));
}

#[test]
fn no_plt() {
    got_case(|| a_library_is_hooked(&bundled, "noplt"));
}

#[test]
fn dynamic_values_that_are_offsets() {
    got_case(|| a_library_is_hooked(&bundled, "offsets"));
}

#[test]
fn every_object_is_hooked_at_once_and_so_are_pointers_in_data() {
    got_case(|| {
        let users = ["lazy", "relro", "noplt"].map(Library::open);
        let results = |name| users.map(|user| user.call(name, 1));
        // Bound first, because on POWER the provider's own slot then holds the local entry.
        assert_eq!(results("provider_calls_provided"), [4; 3]);
        let hook = got_hook("provided").unwrap();
        assert_eq!(results("user_calls"), [2 + BONUS; 3]);
        assert_eq!(results("provider_calls_provided"), [4 + 2 * BONUS; 3]);
        hook.remove().unwrap();

        let hook = got_hook("provider_calls_provided").unwrap();
        assert_eq!(results("user_calls_through_data"), [4 + BONUS; 3]);
        drop(hook);
        assert_eq!(results("user_calls_through_data"), [4; 3]);
    });
}

#[test]
fn objects_loaded_later_are_hooked_from_their_constructors_on() {
    got_case(|| {
        let provider = Library::open("provider");
        let (real, hook) = (provider.get("provided"), got_hook("provided").unwrap());
        let users = ["lazy", "relro", "noplt"].map(Library::open);
        assert_eq!(users.map(|user| user.call("user_calls", 1)), [2 + BONUS; 3]);
        assert_eq!(users[1].call("user_result_at_load", 0), 1 + BONUS);
        assert_eq!((provider.call("provided", 1), find_function("provided").unwrap()), (2 + BONUS, real));
        drop(hook);
        assert_eq!(users.map(|user| user.call("user_calls", 1)), [2; 3]);
        assert_eq!(provider.get("provided"), real);
    });
}

#[test]
fn an_indirect_function_is_hooked_in_old_and_new_objects() {
    if !HAS_INDIRECT {
        skip!("musl and MIPS have no indirect functions");
    }
    got_case(|| {
        let early = ["lazy", "noplt"].map(Library::open);
        let hook = got_hook("indirect").unwrap();
        let users = [early[0], early[1], Library::open("relro")];
        assert_eq!(users.map(|user| user.call("user_calls_indirect", 1)), [4 + BONUS; 3]);
        drop(hook);
        assert_eq!(users.map(|user| user.call("user_calls_indirect", 1)), [4; 3]);
    });
}

#[test]
fn two_indirect_functions_each_lead_to_their_own_replacement() {
    static UNUSED: Original<Unary> = Original::new();
    unsafe extern "C" fn negated(x: c_long) -> c_long {
        -x
    }
    if !HAS_INDIRECT {
        skip!("musl and MIPS have no indirect functions");
    }
    got_case(|| {
        let provider = Library::open("provider");
        let _first = got_hook("indirect").unwrap();
        let _second = unsafe { GotHook::install("indirect_too", negated as Unary, &UNUSED) }.unwrap();
        assert_eq!([provider.call("indirect", 1), provider.call("indirect_too", 1)], [4 + BONUS, -1]);
    });
}

#[test]
fn functions_that_share_a_replacement_are_still_found_as_themselves() {
    static UNUSED: Original<Unary> = Original::new();
    got_case(|| {
        let real = Library::open("provider").get("provided");
        let found = || ["provided", "provider_calls_provided"].map(|name| find_function(name).unwrap());
        let (functions, exports) = (found(), exported_functions(real).unwrap());
        let _first = got_hook("provided").unwrap();
        let _second = unsafe { GotHook::install("provider_calls_provided", with_bonus as Unary, &UNUSED) }.unwrap();
        assert_eq!((found(), exported_functions(real).unwrap()), (functions, exports));
    });
}

#[cfg(target_env = "gnu")]
#[test]
fn each_export_of_libc_is_what_the_loader_finds_by_its_name_and_version() {
    use std::ffi::CString;

    apart(|| unsafe {
        let library = libc::dlopen(c"libc.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let exports = exported_functions(find_function("qsort").unwrap()).unwrap();
        assert!(exports.len() > 2000, "only {}", exports.len());
        for export in exports.iter().step_by(7) {
            let [name, version] = [&export.name, export.version.as_ref().unwrap()].map(|text| CString::new(&**text));
            let found = libc::dlvsym(library, name.unwrap().as_ptr(), version.unwrap().as_ptr());
            assert_eq!(found as usize, export.address, "{export:?}");
        }
    });
}

#[test]
fn an_older_version_of_the_name_is_another_function() {
    if !cfg!(target_env = "gnu") {
        skip!("only glibc has symbol versions");
    }
    got_case(|| {
        let early = ["lazy", "noplt"].map(Library::open);
        let _hook = got_hook("versioned").unwrap();
        for user in [early[0], early[1], Library::open("relro")] {
            assert_eq!([user.call("user_calls_old", 1), user.call("user_calls_new", 1)], [11, 21 + BONUS]);
        }
    });
}

#[test]
fn a_libc_function_is_hooked_in_this_program() {
    got_case(|| {
        let labs = |x: c_long| call(unsafe { std::ptr::read_volatile(&raw const LABS) } as usize, x);
        unsafe extern "C" {
            #[link_name = "labs"]
            fn libc_labs(x: c_long) -> c_long;
        }
        static LABS: Unary = libc_labs;
        let hook = got_hook("labs").unwrap();
        assert!(matches!(got_hook("labs"), Err(Error::AlreadyHooked { .. })));
        assert_eq!(labs(-4), 4 + BONUS);
        drop(hook);
        assert_eq!(labs(-4), 4);
    });
}

#[test]
fn names_that_are_no_function_are_not_found() {
    apart(|| {
        for name in ["", "no_such_function", "environ", "mm\0ap"] {
            assert!(matches!(find_function(name), Err(Error::NotFound { .. })), "{name}");
        }
        assert!(matches!(exported_functions(0), Err(Error::NotCode { .. })));
    });
}

#[test]
fn both_kinds_of_hash_table_give_the_exports() {
    if cfg!(target_feature = "crt-static") {
        skip!("{NO_LOADER}");
    }
    apart(|| {
        for user in ["lazy", "noplt"].map(Library::open) {
            let exports = exported_functions(user.get("user_calls")).unwrap();
            let ours: Vec<_> = exports.iter().filter(|export| export.name.starts_with("user_")).collect();
            assert_eq!(ours.len(), if cfg!(target_env = "gnu") { 5 } else { 3 } + usize::from(HAS_INDIRECT));
            assert!(ours.iter().all(|export| user.get(&export.name) == export.address));
        }
    });
}

#[test]
fn the_vdso_is_read_but_never_chosen() {
    if cfg!(target_feature = "crt-static") {
        skip!("{NO_LOADER}");
    }
    let vdso = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) } as usize;
    if vdso == 0 {
        skip!("this process has no vDSO");
    }
    apart(|| {
        let exports = exported_functions(vdso).unwrap();
        assert!(exports.iter().any(|export| export.name.contains("clock_get")), "{exports:?}");
        let from_loader = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"clock_gettime".as_ptr()) } as usize;
        assert_eq!(find_function("clock_gettime").unwrap(), from_loader);
    });
}

#[test]
fn the_real_function_is_found_from_behind_libc() {
    if let Some(reason) = got_unsupported() {
        skip!("{reason}");
    }
    // Cargo puts the fixtures crate's shared object beside this test.
    let beside = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let search = std::env::join_paths([beside].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let program = format!("{}/late", everyarch_hook_fixtures::FOLDER);
    let output = Command::new(program).env("LD_LIBRARY_PATH", search).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let finds = String::from_utf8(output.stdout).unwrap();
    assert!(finds.starts_with("RTLD_NEXT finds nothing"), "{finds}");
    fact("loader", finds.trim());
}

#[test]
fn hooks_come_and_go_while_other_threads_load_libraries() {
    got_case(|| {
        let _provider = Library::open("provider");
        let (next, loads) = (AtomicUsize::new(0), AtomicUsize::new(0));
        // Odd while a hook is certainly in place.
        let epoch = AtomicUsize::new(0);
        let loader = |done: &AtomicBool| {
            let name = ["relro", "noplt"][next.fetch_add(1, SeqCst)];
            while !done.load(SeqCst) {
                let (user, before) = (Library::open(name), epoch.load(SeqCst));
                let result = user.call("user_calls", 1);
                let certain = before % 2 == 1 && epoch.load(SeqCst) == before;
                assert_once!(result == 2 + BONUS || (result == 2 && !certain), "{name} gave {result}");
                user.close();
                loads.fetch_add(1, SeqCst);
                unsafe { libc::usleep(100) };
            }
        };
        with_threads(2, &loader, || {
            for _ in 0..25 {
                let _hook = got_hook("provided").unwrap();
                epoch.fetch_add(1, SeqCst);
                let seen = loads.load(SeqCst);
                wait_until(|| loads.load(SeqCst) > seen + 1);
                epoch.fetch_add(1, SeqCst);
            }
        });
    });
}
