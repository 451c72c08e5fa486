//! The memory-event cases, for any source of events.

use std::any::Any;
use std::ffi::c_int;
use std::hint::black_box;
use std::io::Read;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use everyarch_arch::page_size;
use everyarch_hook::events::{Call, Event, Kinds};
use everyarch_support::assert_once;

use crate::child::{wait_until, with_threads};
use crate::fixture::{ANONYMOUS, Library, READ_WRITE, map, protect};

pub(crate) type Handler = Box<dyn Fn(Event<'_>) + Send + Sync>;

/// An implementation under test, with its hooks in place.
pub(crate) trait Source {
    /// The handler is called until the result is dropped.
    fn subscribe(&self, kinds: Kinds, priority: i32, handler: Handler) -> Box<dyn Any>;

    /// Whether it claims to see the calls that libc makes itself.
    fn sees_inside_libc(&self) -> bool;
}

/// Makes a test of every case. `$run` is given the case, and finds it a source.
macro_rules! cases {
    ($run:expr) => {
        $crate::events::cases!($run;
            mmap_is_reported_after_it_succeeds a_failure_keeps_its_errno_and_maps_nothing munmap_is_reported_before
            map_fixed_unmaps_what_it_replaces mremap_reports_both_ranges mremap_passes_its_fifth_argument
            mremap_fixed_unmaps_what_it_replaces madvise_unmaps_only_when_it_discards shared_memory_is_reported
            shm_remap_unmaps_what_it_replaces handlers_run_by_rising_priority
            an_early_handler_changes_the_call an_early_handler_replaces_the_call a_library_loaded_later_is_heard
            free_of_a_large_block_is_heard_if_claimed handlers_come_and_go_under_mapping_threads
            a_split_segment_is_detached_whole a_changed_call_is_warned_of);
        $crate::events::cases!($run; moving the break: sbrk_reports_its_ranges_once brk_is_reported sbrk_is_reported_as_a_call);
    };
    ($run:expr; moving the break: $($case:ident)*) => {
        $(#[test] fn $case() {
            $crate::room::where_the_break_moves(module_path!(), stringify!($case), || $run($crate::events::$case))
        })*
    };
    ($run:expr; $($case:ident)*) => {
        $(#[test] fn $case() { $run($crate::events::$case) })*
    };
}
pub(crate) use cases;

const MARK: u8 = 0x5a;
/// musl's `brk` and `sbrk` refuse to move the break, which its `malloc` keeps to itself.
pub(crate) const BREAK_MOVES: bool = !cfg!(target_env = "musl");

#[derive(Clone, Debug, PartialEq)]
enum Seen {
    Call(Call, Option<Result<usize, c_int>>),
    Mapped(Range<usize>),
    /// With whether the first byte still held [`MARK`].
    Unmapped(Range<usize>, bool),
}

/// A list that a handler can add to without allocating.
fn log<T>() -> Arc<Mutex<Vec<T>>> {
    Arc::new(Mutex::new(Vec::with_capacity(256)))
}

/// Reads through a pipe, so that an unmapped address is an error and not a fault.
fn is_marked(address: usize) -> bool {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut byte = [0];
    let sent = unsafe { libc::write(writer.as_raw_fd(), address as _, 1) };
    sent == 1 && reader.read_exact(&mut byte).is_ok() && byte == [MARK]
}

fn mark(address: usize) -> usize {
    unsafe { (address as *mut u8).write_volatile(MARK) };
    address
}

/// The result of `action`, and what a handler after the real call saw of it.
fn watch<T>(source: &dyn Source, kinds: Kinds, action: impl FnOnce() -> T) -> (T, Vec<Seen>) {
    let (seen, watching) = (log(), Arc::new(AtomicBool::new(false)));
    let (in_handler, is_on) = (Arc::clone(&seen), Arc::clone(&watching));
    let record = move |event: Event<'_>| {
        // Subscribing may cause events of its own.
        if is_on.load(SeqCst) {
            let errno = unsafe { *libc::__errno_location() };
            in_handler.lock().unwrap().push(match event {
                Event::Call { call, result } => Seen::Call(*call, *result),
                Event::Mapped(range) => Seen::Mapped(range),
                Event::Unmapped(range) => Seen::Unmapped(range.clone(), is_marked(range.start)),
                other => panic!("{other:?}"),
            });
            unsafe { *libc::__errno_location() = errno };
        }
    };
    let _subscription = source.subscribe(kinds, 1, Box::new(record));
    watching.store(true, SeqCst);
    let result = action();
    watching.store(false, SeqCst);
    (result, seen.lock().unwrap().clone())
}

fn ranges() -> Kinds {
    Kinds::MAPPED | Kinds::UNMAPPED
}

fn pages(address: usize, count: usize) -> Range<usize> {
    address..address + count * page_size()
}

fn unmap(range: Range<usize>) -> c_int {
    unsafe { libc::munmap(range.start as _, range.len()) }
}

fn mremap_fixed(from: usize, to: usize) -> usize {
    let (size, flags) = (page_size(), libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
    unsafe { libc::mremap(from as _, size, size, flags, to as *mut libc::c_void) as usize }
}

/// A private segment that goes when it is detached, and an attachment that keeps it until the process ends.
fn segment(pages: usize) -> c_int {
    unsafe {
        let id = libc::shmget(libc::IPC_PRIVATE, pages * page_size(), 0o600);
        assert!(id >= 0 && libc::shmat(id, null_mut(), 0) as isize != -1);
        assert_eq!(libc::shmctl(id, libc::IPC_RMID, null_mut()), 0);
        id
    }
}

pub(crate) fn mmap_is_reported_after_it_succeeds(source: &dyn Source) {
    let (length, file) = (2 * page_size(), unsafe { libc::memfd_create(c"mapped".as_ptr(), 0) });
    let (protection, flags, offset) = (libc::PROT_READ, libc::MAP_SHARED, length as libc::off_t);
    assert_eq!(unsafe { libc::pwrite(file, [MARK].as_ptr().cast(), 1, offset) }, 1);
    let mmap = || unsafe { libc::mmap(null_mut(), length, protection, flags, file, offset) as usize };
    let (address, seen) = watch(source, Kinds::MMAP | ranges(), mmap);
    let call = Call::Mmap { address: 0, length, protection, flags, fd: file, offset: length as i64 };
    assert_eq!(seen, [Seen::Call(call, Some(Ok(address))), Seen::Mapped(pages(address, 2))]);
    assert!(is_marked(address));
}

pub(crate) fn a_failure_keeps_its_errno_and_maps_nothing(source: &dyn Source) {
    let (outcome, seen) = watch(source, ranges(), || unsafe {
        let result = libc::mmap(null_mut(), page_size(), READ_WRITE, libc::MAP_SHARED, -1, 0);
        (result, *libc::__errno_location())
    });
    assert_eq!((outcome, seen), ((libc::MAP_FAILED, libc::EBADF), vec![]));
}

pub(crate) fn munmap_is_reported_before(source: &dyn Source) {
    let range = pages(mark(map(3)), 3);
    let (_, seen) = watch(source, Kinds::MUNMAP | ranges(), || unmap(range.clone()));
    let call = Call::Munmap { address: range.start, length: range.len() };
    assert_eq!(seen, [Seen::Unmapped(range.clone(), true), Seen::Call(call, Some(Ok(0)))]);
    assert!(!is_marked(range.start));
}

pub(crate) fn map_fixed_unmaps_what_it_replaces(source: &dyn Source) {
    let range = pages(mark(map(2)), 2);
    let replace =
        || unsafe { libc::mmap(range.start as _, range.len(), READ_WRITE, ANONYMOUS | libc::MAP_FIXED, -1, 0) };
    assert_eq!(watch(source, ranges(), replace).1, [Seen::Unmapped(range.clone(), true), Seen::Mapped(range)]);
}

pub(crate) fn mremap_reports_both_ranges(source: &dyn Source) {
    let old = pages(mark(map(2)), 1);
    let grow = || unsafe { libc::mremap(old.start as _, old.len(), 4 * old.len(), libc::MREMAP_MAYMOVE) as usize };
    let (new, seen) = watch(source, ranges(), grow);
    assert_eq!(seen, [Seen::Unmapped(old, true), Seen::Mapped(pages(new, 4))]);
    assert!(is_marked(new));
}

pub(crate) fn mremap_passes_its_fifth_argument(source: &dyn Source) {
    let (from, to) = (mark(map(1)), map(1));
    let (result, seen) = watch(source, Kinds::MREMAP, || mremap_fixed(from, to));
    assert!(result == to && is_marked(to), "the page went to {result:#x} and not to {to:#x}");
    assert!(matches!(seen[..], [Seen::Call(Call::Mremap { new_address, .. }, _)] if new_address == to), "{seen:x?}");
}

pub(crate) fn mremap_fixed_unmaps_what_it_replaces(source: &dyn Source) {
    let (from, to) = (mark(map(1)), mark(map(1)));
    let (_, seen) = watch(source, Kinds::UNMAPPED, || mremap_fixed(from, to));
    assert!(seen.contains(&Seen::Unmapped(pages(from, 1), true)), "the range that moved was not reported");
    assert!(seen.contains(&Seen::Unmapped(pages(to, 1), true)), "the range that was replaced was not reported");
}

pub(crate) fn madvise_unmaps_only_when_it_discards(source: &dyn Source) {
    let range = pages(mark(map(2)), 2);
    let advise = |advice| {
        let call = Seen::Call(Call::Madvise { address: range.start, length: range.len(), advice }, Some(Ok(0)));
        let madvise = || unsafe { libc::madvise(range.start as _, range.len(), advice) };
        (watch(source, Kinds::MADVISE | ranges(), madvise).1, call)
    };
    let (seen, call) = advise(libc::MADV_WILLNEED);
    assert_eq!(seen, [call]);
    let (seen, call) = advise(libc::MADV_DONTNEED);
    assert_eq!(seen, [Seen::Unmapped(range.clone(), true), call]);
}

pub(crate) fn shared_memory_is_reported(source: &dyn Source) {
    let (id, kinds) = (segment(4), Kinds::SHMAT | Kinds::SHMDT | ranges());
    let (address, seen) = watch(source, kinds, || unsafe { libc::shmat(id, null_mut(), 0) as usize });
    let call = Call::Shmat { id, address: 0, flags: 0 };
    assert_eq!(seen, [Seen::Call(call, Some(Ok(address))), Seen::Mapped(pages(mark(address), 4))]);
    let (_, seen) = watch(source, kinds, || unsafe { libc::shmdt(address as _) });
    assert_eq!(seen, [Seen::Unmapped(pages(address, 4), true), Seen::Call(Call::Shmdt { address }, Some(Ok(0)))]);
}

/// Detaching takes every piece of the attachment, not only the first line of the memory map.
pub(crate) fn a_split_segment_is_detached_whole(source: &dyn Source) {
    let address = mark(unsafe { libc::shmat(segment(4), null_mut(), 0) } as usize);
    protect(address + page_size(), 1, libc::PROT_READ);
    let (_, seen) = watch(source, ranges(), || unsafe { libc::shmdt(address as _) });
    assert_eq!(seen, [Seen::Unmapped(pages(address, 4), true)]);
}

pub(crate) fn shm_remap_unmaps_what_it_replaces(source: &dyn Source) {
    // Aligned for the largest `SHMLBA`.
    let (id, address) = (segment(4), mark(map(68).next_multiple_of(64 * page_size())));
    let (result, seen) = watch(source, ranges(), || unsafe { libc::shmat(id, address as _, libc::SHM_REMAP) as usize });
    assert_eq!(
        (result, seen),
        (address, vec![Seen::Unmapped(pages(address, 4), true), Seen::Mapped(pages(address, 4))])
    );
}

/// libc's `sbrk` calls its `brk`, which must not make the ranges come twice.
pub(crate) fn sbrk_reports_its_ranges_once(source: &dyn Source) {
    let size = 2 * page_size() as isize;
    if !BREAK_MOVES {
        return assert_eq!(watch(source, ranges(), || unsafe { libc::sbrk(size) as isize }), (-1, vec![]));
    }
    // In one go, because `malloc` may move the break too.
    let there_and_back =
        || unsafe { [mark(libc::sbrk(size) as usize), libc::sbrk(-size) as usize, libc::sbrk(0) as usize] };
    let (breaks, seen) = watch(source, ranges(), there_and_back);
    let range = pages(breaks[0], 2);
    assert_eq!(breaks, [range.start, range.end, range.start]);
    assert_eq!(seen, [Seen::Mapped(range.clone()), Seen::Unmapped(range, true)]);
}

pub(crate) fn sbrk_is_reported_as_a_call(source: &dyn Source) {
    let (start, seen) = watch(source, Kinds::SBRK, || unsafe { libc::sbrk(64) as usize });
    let result = if BREAK_MOVES { Ok(start) } else { Err(libc::ENOMEM) };
    assert_eq!(seen, [Seen::Call(Call::Sbrk { increment: 64 }, Some(result))]);
}

pub(crate) fn brk_is_reported(source: &dyn Source) {
    if !BREAK_MOVES {
        let address = unsafe { libc::sbrk(0) } as usize + (1 << 20);
        let (_, seen) = watch(source, Kinds::BRK | ranges(), || unsafe { libc::brk(address as _) });
        return assert_eq!(seen, [Seen::Call(Call::Brk { address }, Some(Err(libc::ENOMEM)))]);
    }
    let (range, seen) = watch(source, Kinds::BRK | ranges(), || unsafe {
        let range = pages(libc::sbrk(0) as usize, 2);
        libc::brk(range.end as _);
        libc::brk(mark(range.start) as _);
        range
    });
    let call = |address| Seen::Call(Call::Brk { address }, Some(Ok(0)));
    assert_eq!(
        seen,
        [call(range.end), Seen::Mapped(range.clone()), Seen::Unmapped(range.clone(), true), call(range.start)]
    );
}

/// A handler that hears only of the `munmap` of `page`.
fn on_munmap_of(
    page: usize,
    act: impl Fn(&mut Call, &mut Option<Result<usize, c_int>>) + Send + Sync + 'static,
) -> Handler {
    Box::new(move |event| match event {
        Event::Call { call, result } if matches!(*call, Call::Munmap { address, .. } if address == page) => {
            act(call, result)
        }
        _ => {}
    })
}

pub(crate) fn handlers_run_by_rising_priority(source: &dyn Source) {
    let (page, order) = (mark(map(1)), log());
    let subscribe = |priority| {
        let order = Arc::clone(&order);
        let record = move |_: &mut _, _: &mut _| order.lock().unwrap().push((priority, is_marked(page)));
        source.subscribe(Kinds::MUNMAP, priority, on_munmap_of(page, record))
    };
    let mut subscriptions = Vec::from([5, -1, 0, -7, 2, 3].map(subscribe));
    subscriptions.pop();
    order.lock().unwrap().clear();
    unmap(pages(page, 1));
    assert_eq!(*order.lock().unwrap(), [(-7, true), (-1, true), (0, false), (2, false), (5, false)]);
}

pub(crate) fn an_early_handler_changes_the_call(source: &dyn Source) {
    let (asked, other, length) = (mark(map(1)), mark(map(1)), page_size());
    let redirect = on_munmap_of(asked, move |call, _| *call = Call::Munmap { address: other, length });
    let _subscription = source.subscribe(Kinds::MUNMAP, -1, redirect);
    let (result, seen) = watch(source, Kinds::MUNMAP, || unmap(pages(asked, 1)));
    assert_eq!(seen, [Seen::Call(Call::Munmap { address: other, length }, Some(Ok(0)))]);
    assert_eq!((result, is_marked(asked), is_marked(other)), (0, true, false));
}

/// The memory that really goes is the memory that the changed call names.
pub(crate) fn a_changed_call_is_warned_of(source: &dyn Source) {
    let (asked, other, length) = (mark(map(1)), mark(map(1)), page_size());
    let redirect = on_munmap_of(asked, move |call, _| *call = Call::Munmap { address: other, length });
    let _subscription = source.subscribe(Kinds::MUNMAP, -1, redirect);
    let (_, seen) = watch(source, Kinds::UNMAPPED, || unmap(pages(asked, 1)));
    assert!(seen.contains(&Seen::Unmapped(pages(other, 1), true)), "the range that went was not reported");
}

pub(crate) fn an_early_handler_replaces_the_call(source: &dyn Source) {
    let page = mark(map(1));
    let _subscription = source.subscribe(Kinds::MUNMAP, -1, on_munmap_of(page, |_, result| *result = Some(Ok(0))));
    assert_eq!((unmap(pages(page, 1)), is_marked(page)), (0, true));
}

pub(crate) fn a_library_loaded_later_is_heard(source: &dyn Source) {
    let heard = log();
    let in_handler = Arc::clone(&heard);
    let page = map(1);
    let record = on_munmap_of(page, move |call, _| in_handler.lock().unwrap().push(*call));
    let _subscription = source.subscribe(Kinds::MUNMAP, 1, record);
    let unmaps = Library::open("lazy").get("user_unmaps");
    unsafe { std::mem::transmute::<usize, unsafe extern "C" fn(usize, usize) -> isize>(unmaps)(page, page_size()) };
    assert_eq!(*heard.lock().unwrap(), [Call::Munmap { address: page, length: page_size() }]);
}

pub(crate) fn free_of_a_large_block_is_heard_if_claimed(source: &dyn Source) {
    // Larger than glibc's highest threshold for using `mmap`.
    const SIZE: usize = 80 << 20;
    let (block, seen) = watch(source, Kinds::UNMAPPED, || unsafe {
        let block = black_box(libc::malloc(SIZE));
        libc::free(block);
        block as usize
    });
    let covers =
        |seen: &Seen| matches!(seen, Seen::Unmapped(range, _) if range.start <= block && block + SIZE <= range.end);
    assert_eq!(seen.iter().any(covers), source.sees_inside_libc(), "{seen:x?}");
}

pub(crate) fn handlers_come_and_go_under_mapping_threads(source: &dyn Source) {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    static HEARD: AtomicUsize = AtomicUsize::new(0);
    let length = 7 * page_size();
    let count = move |event: Event<'_>| {
        HEARD.fetch_add(usize::from(matches!(event, Event::Unmapped(range) if range.len() == length)), SeqCst);
    };
    let _steady = source.subscribe(Kinds::UNMAPPED, 0, Box::new(count));
    let mapper = |done: &AtomicBool| {
        while !done.load(SeqCst) {
            assert_once!(unmap(pages(map(7), 7)) == 0);
            MADE.fetch_add(1, SeqCst);
            unsafe { libc::usleep(50) };
        }
    };
    with_threads(2, &mapper, || {
        for priority in -10..10 {
            let (gone, calls) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
            let (is_gone, called) = (Arc::clone(&gone), Arc::clone(&calls));
            let slow = move |_: Event<'_>| {
                called.fetch_add(1, SeqCst);
                unsafe { libc::usleep(300) };
                assert_once!(!is_gone.load(SeqCst), "a handler ran after it was removed");
            };
            let subscription = source.subscribe(Kinds::MUNMAP, priority, Box::new(slow));
            let before = calls.load(SeqCst);
            wait_until(|| calls.load(SeqCst) > before);
            drop(subscription);
            gone.store(true, SeqCst);
        }
    });
    assert_eq!(HEARD.load(SeqCst), MADE.load(SeqCst));
}
