//! Implementations with the mistakes that real ports have made. The suite's own cases must catch each.

use std::any::Any;
use std::ffi::{CStr, c_char};

use everyarch_hook::events::{Call, Event, Hooks, Kinds, Method, subscribe};
use everyarch_hook::{Error, GotHook};
use everyarch_support::skip;

use crate::child::{Ending, apart, attempt};
use crate::fixture::*;
use crate::got::{a_library_is_hooked, got_unsupported};
use crate::inline::{a_stub_is_never_patched, any_address_is_reached, bundled};
use crate::own_events::Bundled;

/// Jumps to the address that `lui`, `addi`, `slli` and `add` would build, had nobody allowed for their sign extension.
fn from_immediates(target: usize, replacement: usize) -> Result<Box<dyn Any>, Error> {
    let half = |half: u32| i64::from((half & !0xfff) as i32) + i64::from((half << 20) as i32 >> 20);
    let address = (half((replacement as u64 >> 32) as u32) << 32).wrapping_add(half(replacement as u32));
    bundled(target, address as usize)
}

#[test]
fn sign_extension_is_caught_by_each_of_the_three_bits() {
    needs_inline!();
    apart(|| assert_eq!(any_address_is_reached(&from_immediates, &[20]), 2));
    // A carry out of bit 31 is lost in a 32-bit address.
    for bit in [11, 31, 43].into_iter().filter(|&bit| bit == 11 || usize::BITS == 64) {
        let (ending, text) = attempt(&|| {
            let mapped = any_address_is_reached(&from_immediates, &[20, bit]);
            assert!(mapped == 2 && bit == 43, "not caught");
        });
        // It passes only where the kernel cannot map bit 43.
        assert!(matches!(ending, Ending::Signal(libc::SIGSEGV | libc::SIGILL) | Ending::Passed), "{bit}: {text}");
    }
}

/// Takes whatever address it is given for the function, and writes the replacement over it.
fn trusting(target: usize, replacement: usize) -> Result<Box<dyn Any>, Error> {
    write_code(target, &bytes(replacement, 12));
    Ok(Box::new(()))
}

#[test]
fn a_patched_plt_stub_is_caught() {
    needs_inline!();
    let (ending, text) = attempt(&|| a_stub_is_never_patched(&trusting));
    assert!(ending == Ending::Failed && text.contains("a call from another object was missed"), "{ending:?}: {text}");
}

/// A GOT hook on the PLT slots of one library. `adjust` makes a pointer of a `PT_DYNAMIC` value, given the base.
fn by_dynamic(library: &str, name: &str, adjust: fn(usize, usize) -> usize) -> Box<dyn Any> {
    const DT_PLTRELSZ: usize = 2;
    const DT_PLTGOT: usize = 3;
    const DT_STRTAB: usize = 5;
    const DT_SYMTAB: usize = 6;
    const DT_RELA: usize = 7;
    const DT_PLTREL: usize = 20;
    const DT_JMPREL: usize = 23;
    const DT_MIPS_LOCAL_GOTNO: usize = 0x7000_000a;
    const DT_MIPS_SYMTABNO: usize = 0x7000_0011;
    const DT_MIPS_GOTSYM: usize = 0x7000_0013;
    const WORD: usize = size_of::<usize>();
    struct Restore(*mut usize, usize);
    impl Drop for Restore {
        fn drop(&mut self) {
            unsafe { self.0.write(self.1) }
        }
    }
    unsafe {
        let library = Library::open(library);
        // Sets `ORIGINAL`, which nothing else can.
        drop(GotHook::install(name, with_bonus as Unary, &ORIGINAL));
        // A handle is a `link_map`, which starts with the base, the name and the dynamic segment.
        let [base, _, dynamic] = library.0.cast::<[usize; 3]>().read();
        let value = |tag| {
            (0..).map(|index| (dynamic as *const [usize; 2]).add(index).read()).find(|entry| entry[0] == tag).unwrap()
                [1]
        };
        let [symbols, strings] = [DT_SYMTAB, DT_STRTAB].map(|tag| adjust(value(tag), base));
        // Each slot, with the index of its symbol.
        let slots: Vec<(usize, usize)> = if cfg!(any(
            target_arch = "mips",
            target_arch = "mips32r6",
            target_arch = "mips64",
            target_arch = "mips64r6"
        )) {
            let global = adjust(value(DT_PLTGOT), base) + WORD * value(DT_MIPS_LOCAL_GOTNO);
            (global..).step_by(WORD).zip(value(DT_MIPS_GOTSYM)..value(DT_MIPS_SYMTABNO)).collect()
        } else {
            let (table, words) = (adjust(value(DT_JMPREL), base), if value(DT_PLTREL) == DT_RELA { 3 } else { 2 });
            let relocations = (table..table + value(DT_PLTRELSZ)).step_by(words * WORD);
            let relocations = relocations.map(|relocation| (relocation as *const [usize; 2]).read_volatile());
            relocations.map(|[offset, info]| (base + offset, info >> if WORD == 8 { 4 * WORD } else { 8 })).collect()
        };
        for (slot, index) in slots {
            let (slot, symbol) = (slot as *mut usize, symbols + index * if WORD == 8 { 24 } else { 16 });
            if CStr::from_ptr((strings + (symbol as *const u32).read() as usize) as *const c_char).to_bytes()
                == name.as_bytes()
            {
                return Box::new(Restore(slot, slot.replace(with_bonus as Unary as usize)));
            }
        }
    }
    panic!("{name} has no PLT slot");
}

#[test]
fn offsets_taken_as_pointers_are_caught() {
    if let Some(reason) = got_unsupported() {
        skip!("{reason}");
    }
    let with = |adjust| attempt(&|| a_library_is_hooked(&move |name| by_dynamic("offsets", name, adjust), "offsets"));
    assert_eq!(with(|value, base| base + value), (Ending::Passed, String::new()));
    assert_eq!(with(|value, _| value).0, Ending::Signal(libc::SIGSEGV));
}

#[test]
fn a_dropped_fifth_argument_of_mremap_is_caught() {
    if let Some(reason) = got_unsupported() {
        skip!("{reason}");
    }
    let (ending, text) = attempt(&|| {
        let _hooks = unsafe { Hooks::install(Method::Got) }.unwrap();
        // The real call gets what a four-argument wrapper leaves in that register: some other address.
        let stale = map(1);
        let forget = move |event: Event<'_>| {
            if let Event::Call { call: Call::Mremap { new_address, .. }, .. } = event {
                *new_address = stale;
            }
        };
        let _fault = unsafe { subscribe(Kinds::MREMAP, i32::MIN, forget) };
        crate::events::mremap_passes_its_fifth_argument(&Bundled(Method::Got));
    });
    assert!(ending == Ending::Failed && text.contains("the page went to"), "{ending:?}: {text}");
}
