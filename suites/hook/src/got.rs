//! GOT hooks: the slots through which objects call a function, and the symbol from which the loader fills them.
//!
//! Redirecting the definer's own symbol is what covers objects loaded later. `dlopen` is not wrapped, so it still sees
//! its real caller, and a new object's constructors are hooked too.

use std::ffi::{CStr, CString};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Error;
use crate::elf::{self, Definition, Dynamic, Export, Object, Symbol};
use crate::original::{Original, address_of};
use crate::sys::maps;
use crate::sys::protect::{Exclusive, Pages, lock};

/// The relocations that put a function's address in a word.
struct Kinds {
    /// `JUMP_SLOT`, which may be bound lazily.
    call: u32,
    /// `GLOB_DAT`, and the plain word that stands in for it on some ISAs.
    address: &'static [u32],
}

const KINDS: Option<Kinds> = std::cfg_select! {
    any(target_arch = "x86_64", target_arch = "x86") => { Some(Kinds { call: 7, address: &[6, 1] }) }
    target_arch = "aarch64" => { Some(Kinds { call: 1026, address: &[1025, 257] }) }
    target_arch = "arm" => { Some(Kinds { call: 22, address: &[21, 2] }) }
    any(target_arch = "riscv64", target_arch = "loongarch64") => { Some(Kinds { call: 5, address: &[2] }) }
    all(target_arch = "powerpc64", target_endian = "little") => { Some(Kinds { call: 21, address: &[20, 38] }) }
    target_arch = "s390x" => { Some(Kinds { call: 11, address: &[10, 22] }) }
    target_arch = "powerpc" => { Some(Kinds { call: 21, address: &[20, 1] }) }
    any(target_arch = "mips", target_arch = "mips32r6", target_arch = "mips64", target_arch = "mips64r6") => { Some(Kinds { call: 127, address: &[3] }) }
    // A slot of big-endian POWER's ELFv1 is three words and one of SPARC's is code, so no one store could change it.
    _ => { None }
};

/// A function whose symbol may be redirected at this moment.
struct Claim {
    name: CString,
    real: usize,
    replacement: usize,
    resolver: Option<usize>,
}

static CLAIMS: Mutex<Vec<Claim>> = Mutex::new(Vec::new());
/// Counts the claims given up, so that a reader can tell that a symbol was restored while it looked.
static RELEASES: AtomicUsize = AtomicUsize::new(0);

/// The loader calls an indirect function's symbol to learn its address, so such a symbol is pointed at one of these.
const RESOLVERS: [[extern "C" fn() -> usize; 8]; 8] = {
    extern "C" fn resolver<const ROW: usize, const COLUMN: usize>() -> usize {
        ANSWERS[8 * ROW + COLUMN].load(Ordering::Acquire)
    }
    macro_rules! row {
        ($row:literal) => { row!($row; 0 1 2 3 4 5 6 7) };
        ($row:literal; $($column:literal)*) => { [$(resolver::<$row, $column>),*] };
    }
    [row!(0), row!(1), row!(2), row!(3), row!(4), row!(5), row!(6), row!(7)]
};
static ANSWERS: [AtomicUsize; 64] = [const { AtomicUsize::new(0) }; 64];

/// The address of the function that the name stands for: never a PLT stub, and never a [`GotHook`]'s replacement.
///
/// It is the default version in the first loaded object that defines the name, wherever the caller is in link order.
///
/// # Errors
///
/// [`Error::NotFound`].
pub fn find_function(name: &str) -> Result<usize, Error> {
    steadily(|| {
        let definition = Definition::find(name)?;
        Ok(unredirected(name, definition.address))
    })
}

/// Every function that the object around `address` exports, in all its versions.
///
/// # Errors
///
/// [`Error::NotCode`] if no loaded object holds the address.
pub fn exported_functions(address: usize) -> Result<Vec<Export>, Error> {
    let object = Object::containing(address).ok_or(Error::NotCode { address })?;
    Ok(steadily(|| {
        let mut exports = elf::exports(&object);
        exports.iter_mut().for_each(|export| export.address = unredirected(&export.name, export.address));
        exports
    }))
}

fn steadily<T>(read: impl Fn() -> T) -> T {
    loop {
        let releases = RELEASES.load(Ordering::SeqCst);
        let value = read();
        if RELEASES.load(Ordering::SeqCst) == releases {
            return value;
        }
    }
}

fn unredirected(name: &str, address: usize) -> usize {
    let claims = lock(&CLAIMS);
    let claim = claims.iter().find(|claim| claim.replacement == address && claim.name.to_bytes() == name.as_bytes());
    claim.map_or(address, |claim| claim.real)
}

/// A word to be rewritten, if it still holds `old`.
#[derive(Clone, Copy, Debug)]
struct Edit {
    address: usize,
    old: usize,
    new: usize,
}

impl Edit {
    /// # Safety
    ///
    /// `address` must be an aligned word in an object that is held.
    unsafe fn at(address: usize, new: usize) -> Self {
        // SAFETY: the caller vouches for the word.
        Self { address, old: unsafe { (address as *const usize).read_volatile() }, new }
    }

    /// Makes all of the edits, in order, or none.
    fn apply(edits: &[Self], hidden_protection: i32) -> Result<(), Error> {
        let exclusive = Exclusive::acquire();
        let pages = Pages::of(&maps::read()?, edits.iter().map(|edit| edit.address), hidden_protection)?;
        let _writable = pages.open(&exclusive)?;
        for edit in edits {
            // SAFETY: `Edit::at` was given an aligned word of a held object, and its page is now writable.
            let word = unsafe { AtomicUsize::from_ptr(edit.address as *mut usize) };
            // The exchange fails if a lazy slot was bound in the meantime, from the symbol as it is now.
            let _ = word.compare_exchange(edit.old, edit.new, Ordering::SeqCst, Ordering::SeqCst);
        }
        Ok(())
    }
}

/// Sends every call that objects make to a function by name to a replacement, until it is dropped.
///
/// It covers objects loaded later, and `dlsym` returns the replacement too. It does not see the calls that the
/// defining object makes to itself directly. No code is changed, and no thread is stopped.
///
/// A drop that cannot undo the hook says so on standard error. [`remove`](Self::remove) returns the error instead.
///
/// ```
/// use everyarch_hook::{GotHook, Original};
///
/// type GetPid = unsafe extern "C" fn() -> libc::pid_t;
/// static REAL: Original<GetPid> = Original::new();
///
/// unsafe extern "C" fn negated() -> libc::pid_t {
///     -unsafe { REAL.get()() }
/// }
///
/// if let Ok(_hook) = unsafe { GotHook::install("getppid", negated as GetPid, &REAL) } {
///     assert!(unsafe { libc::getppid() } <= 0);
/// }
/// ```
#[derive(Debug)]
#[must_use = "dropping the hook removes it"]
pub struct GotHook {
    definer: Object,
    name: CString,
    real: usize,
    replacement: usize,
    /// What was done to the symbol. Empty once the hook is removed.
    redirection: Vec<Edit>,
}

impl GotHook {
    /// Hooks the function that [`find_function`] gives for `name`, and stores that function in `original`.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`], [`Error::AlreadyHooked`], [`Error::NotWritable`] or [`Error::Unsupported`].
    ///
    /// # Safety
    ///
    /// `F` must be the function's pointer type, and every caller must be able to take `replacement` in its place.
    /// The replacement must stay loaded while a copy of its address may exist. `original` must not be given to
    /// another hook until this one has been removed.
    pub unsafe fn install<F: Copy>(name: &str, replacement: F, original: &Original<F>) -> Result<Self, Error> {
        Self::redirect(name, address_of(replacement), original.place())
    }

    /// Removes the hook, as dropping it does.
    ///
    /// # Errors
    ///
    /// If the memory map cannot be read, or a page can no longer be made writable. Calls may then reach the
    /// replacement for the life of the process, and the function counts as hooked.
    pub fn remove(mut self) -> Result<(), Error> {
        let result = self.restore();
        if result.is_err() {
            std::mem::forget(self);
        }
        result
    }

    fn redirect(name: &str, replacement: usize, original: &AtomicUsize) -> Result<Self, Error> {
        let kinds = KINDS.ok_or(Error::Unsupported { method: "GOT" })?;
        let not_found = || Error::NotFound { name: name.to_owned() };
        let (Definition { object: definer, name, address: real }, resolver) = loop {
            let releases = RELEASES.load(Ordering::SeqCst);
            let definition = Definition::find(name)?;
            let mut claims = lock(&CLAIMS);
            if RELEASES.load(Ordering::SeqCst) == releases {
                let resolver = claim(&mut claims, &definition, replacement)?;
                break (definition, resolver);
            }
        };
        original.store(real, Ordering::Release);

        let dynamic = Dynamic::of(&definer).ok_or_else(not_found)?;
        let symbols: Vec<Symbol> = dynamic.versions_of(&name).collect();
        let default = symbols.iter().find(|symbol| symbol.is_default_version()).ok_or_else(not_found)?;
        // An older version at another address is another function, perhaps with other arguments.
        let (same, others): (Vec<_>, Vec<_>) = symbols.iter().partition(|symbol| symbol.extent() == default.extent());
        let other_versions: Vec<CString> = others.iter().filter_map(|other| other.version()).map(Into::into).collect();
        let local_entry = real + default.local_entry_offset();
        let value = resolver.unwrap_or(replacement).wrapping_sub(definer.base());
        // The loader would add the real function's local-entry offset to the replacement, so that goes first.
        let words = same.iter().flat_map(|symbol| [symbol.without_local_entry(), Some((symbol.value_field(), value))]);
        // SAFETY: the words are fields of the definer's symbol table.
        let redirection = words.flatten().map(|(address, new)| unsafe { Edit::at(address, new) }).collect();

        // From here on, an error drops the hook, which undoes what was done.
        let mut hook = Self { definer, name, real, replacement, redirection };
        if let Err(error) = Edit::apply(&hook.redirection, hook.definer.hidden_protection()) {
            hook.redirection.clear();
            hook.release();
            return Err(error);
        }
        // An object that is missing from this list will be bound from the redirected symbol.
        let objects = Object::all();
        let edits = slots(&objects, &hook.name, replacement, &|object, kind, symbol, value| {
            let is_call = kind == kinds.call;
            let bound = value == real || (is_call && value == local_entry);
            let is_lazy = || {
                let own = |dynamic: Dynamic| dynamic.versions_of(&hook.name).any(|own| own.extent().contains(&value));
                let other_version = symbol.version().is_some_and(|v| other_versions.iter().any(|other| **other == *v));
                object.contains(value) && !other_version && !Dynamic::of(object).is_some_and(own)
            };
            (is_call || kinds.address.contains(&kind)) && (bound || (is_call && is_lazy()))
        });
        Edit::apply(&edits, 0)?;
        Ok(hook)
    }

    /// Undoes the hook. After an error it is still on record, and this may be called again.
    pub(crate) fn restore(&mut self) -> Result<(), Error> {
        let undo = |edit: &Edit| Edit { address: edit.address, old: edit.new, new: edit.old };
        let undone: Vec<Edit> = self.redirection.iter().rev().map(undo).collect();
        if undone.is_empty() {
            return Ok(());
        }
        Edit::apply(&undone, self.definer.hidden_protection())?;
        let objects = Object::all();
        let edits = slots(&objects, &self.name, self.real, &|_, _, _, value| value == self.replacement);
        Edit::apply(&edits, 0)?;
        self.redirection.clear();
        self.release();
        Ok(())
    }

    fn release(&self) {
        let mut claims = lock(&CLAIMS);
        RELEASES.fetch_add(1, Ordering::SeqCst);
        claims.retain(|claim| claim.name != self.name);
    }
}

impl Drop for GotHook {
    fn drop(&mut self) {
        if let Err(error) = self.restore() {
            error.report_from_drop(format_args!("the GOT hook on `{}`", self.name.to_string_lossy()));
            // The replacement can still be reached, so the function that it calls must stay loaded.
            std::mem::forget(Object::containing(self.real));
        }
    }
}

/// Records that the function is hooked. For an indirect function, returns a resolver that gives the replacement.
fn claim(claims: &mut Vec<Claim>, definition: &Definition, replacement: usize) -> Result<Option<usize>, Error> {
    let Definition { object, name, address } = definition;
    if let Some(claim) = claims.iter().find(|claim| claim.name == *name) {
        return Err(Error::AlreadyHooked { address: claim.real });
    }
    let indirect = |symbol: Symbol| symbol.is_default_version() && symbol.is_indirect();
    let mut resolver = None;
    if Dynamic::of(object).is_some_and(|dynamic| dynamic.versions_of(name).any(indirect)) {
        let free = (0..ANSWERS.len()).find(|&index| claims.iter().all(|claim| claim.resolver != Some(index)));
        let index = free.ok_or(Error::Exhausted { resource: "resolvers for indirect functions (64 at a time)" })?;
        ANSWERS[index].store(replacement, Ordering::Release);
        resolver = Some(index);
    }
    claims.push(Claim { name: name.clone(), real: *address, replacement, resolver });
    Ok(resolver.map(|index| RESOLVERS.as_flattened()[index] as usize))
}

/// Chooses a slot by its object, its kind of relocation, its symbol and its present value.
type Choose<'a> = dyn Fn(&Object, u32, &Symbol, usize) -> bool + 'a;

/// The edits that put `new` in the chosen slots of `name`.
fn slots(objects: &[Object], name: &CStr, new: usize, choose: &Choose) -> Vec<Edit> {
    let mut edits = Vec::new();
    for object in objects {
        let Some(dynamic) = Dynamic::of(object) else { continue };
        for relocation in dynamic.relocations().filter(|relocation| relocation.symbol.name() == name) {
            if relocation.slot.is_multiple_of(size_of::<usize>()) {
                // SAFETY: the loader wrote this word, in an object that the caller holds.
                let edit = unsafe { Edit::at(relocation.slot, new) };
                edits.extend(choose(object, relocation.kind, &relocation.symbol, edit.old).then_some(edit));
            }
        }
    }
    edits
}
