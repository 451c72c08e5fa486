//! The list of handlers. Reading it takes no lock and allocates nothing, so it is safe inside `malloc`.
//!
//! A change puts a new list in place, then waits until the readers of the old one have left. Readers are counted in
//! two halves that take turns, so that new readers cannot keep a writer waiting.

use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use super::{Event, Kinds};
use crate::sys::protect::lock;

#[derive(Clone)]
pub(super) struct Handler {
    id: u64,
    pub(super) kinds: Kinds,
    pub(super) priority: i32,
    pub(super) run: Arc<dyn Fn(Event<'_>) + Send + Sync>,
}

/// By rising priority, then by age. Null until the first change.
static LIST: AtomicPtr<Vec<Handler>> = AtomicPtr::new(ptr::null_mut());
static TURN: AtomicUsize = AtomicUsize::new(0);
static READERS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
/// Held while the list changes. It counts the changes, which gives each handler its id.
static WRITER: Mutex<u64> = Mutex::new(0);

pub(super) fn read<T>(reader: impl FnOnce(&[Handler]) -> T) -> T {
    let count = &READERS[TURN.load(SeqCst) % 2];
    count.fetch_add(1, SeqCst);
    // SAFETY: a list that this load can see is not freed until this reader's count has gone.
    let result = reader(unsafe { LIST.load(SeqCst).as_ref() }.map_or(&[], Vec::as_slice));
    count.fetch_sub(1, SeqCst);
    result
}

fn change(edit: impl FnOnce(&mut Vec<Handler>, u64)) -> u64 {
    static AT_FORK: Once = Once::new();
    extern "C" fn forget_readers() {
        READERS.iter().for_each(|count| count.store(0, SeqCst));
    }
    // SAFETY: the function only stores to atomics. The threads that it stops counting do not exist in the child.
    AT_FORK.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(forget_readers)) });

    let mut changes = lock(&WRITER);
    *changes += 1;
    let (id, mut list) = (*changes, read(<[Handler]>::to_vec));
    edit(&mut list, id);
    let old = LIST.swap(Box::into_raw(Box::new(list)), SeqCst);
    // Both halves, because a reader may have chosen its half one change ago.
    for _ in 0..2 {
        let count = &READERS[TURN.fetch_add(1, SeqCst) % 2];
        while count.load(SeqCst) != 0 {
            std::thread::sleep(Duration::from_micros(50));
        }
    }
    // A handler may own a subscription, whose drop needs the lock.
    drop(changes);
    if !old.is_null() {
        // SAFETY: it came from `Box::into_raw` above, and its last reader has left.
        drop(unsafe { Box::from_raw(old) });
    }
    id
}

/// A handler's place in the list. Dropping it waits until no thread is running the handler.
#[derive(Debug)]
#[must_use = "dropping the subscription removes the handler"]
pub struct Subscription(u64);

impl Drop for Subscription {
    fn drop(&mut self) {
        change(|list, _| list.retain(|handler| handler.id != self.0));
    }
}

/// Calls `handler` for each event of the given kinds, on the thread that causes it, while [`Hooks`](super::Hooks) exist.
///
/// Handlers run by rising priority. The real call is made at 0, before any handler of that priority.
///
/// # Safety
///
/// The handler may run inside `malloc` or `free`, so it must not allocate, fork, or wait for a thread that does. It
/// must not make or drop a subscription. A panic in it aborts the process. If it changes a call or its result, the
/// caller must still get what it relies on.
pub unsafe fn subscribe(
    kinds: Kinds,
    priority: i32,
    handler: impl Fn(Event<'_>) + Send + Sync + 'static,
) -> Subscription {
    add(kinds, priority, Arc::new(handler))
}

fn add(kinds: Kinds, priority: i32, run: Arc<dyn Fn(Event<'_>) + Send + Sync>) -> Subscription {
    Subscription(change(|list, id| {
        list.insert(list.partition_point(|handler| handler.priority <= priority), Handler { id, kinds, priority, run });
    }))
}
