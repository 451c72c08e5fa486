//! The symmetric heap, and the executable's variables.

use std::ffi::{c_int, c_long};
use std::io::{Read, Write};
use std::ptr::null_mut;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;

use crate::library::{Block, Shmem, function, noise};

fn block(shmem: &Shmem, start: *mut u8, len: usize) -> Block {
    ensure!(shmem, !start.is_null(), "a block of {len} bytes was refused");
    Block { start, len }
}

/// Every PE fills the next one's copy, and checks its own.
fn exchange(shmem: &Shmem, block: &Block) {
    shmem.barrier();
    call!(shmem.get("putmem"), block.start, noise(shmem.me, block.len).as_ptr(), block.len, shmem.next());
    shmem.barrier();
    ensure!(
        shmem,
        block.read() == noise(shmem.previous(), block.len),
        "a block of {} bytes is not symmetric",
        block.len
    );
}

pub(crate) fn blocks(shmem: &Shmem) {
    let mut blocks = Vec::new();
    for (len, align) in [(1, 16), (100, 16), (70_000, 16), (3, 8), (5000, 256), (9, 1 << 16)] {
        let start = match align {
            16 => call!(shmem.get("malloc"), len => *mut u8),
            _ => call!(shmem.get("align"), align, len => *mut u8),
        };
        let needed = if align == 16 { align_of::<u64>() } else { align };
        ensure!(shmem, start.addr() % needed == 0, "{start:p} is not aligned to {needed}");
        blocks.push(block(shmem, start, len));
        exchange(shmem, &blocks[blocks.len() - 1]);
    }
    let intact = blocks.iter().all(|block| block.read() == noise(shmem.previous(), block.len));
    ensure!(shmem, intact, "the blocks overlap");
    drop(blocks);

    let zeroed = block(shmem, call!(shmem.get("calloc"), 700usize, 100usize => *mut u8), 70_000);
    ensure!(shmem, zeroed.read() == [0; 70_000], "shmem_calloc left used memory as it was");
}

pub(crate) fn realloc(shmem: &Shmem) {
    let mut grown = block(shmem, call!(shmem.get("realloc"), null_mut::<u8>(), 100usize => *mut u8), 100);
    // It stands in the way, so that the block has to move.
    let neighbour = shmem.symmetric(&[7; 64]);
    for len in [110usize, 9000, 20_000, 50] {
        exchange(shmem, &grown);
        let kept = len.min(grown.len);
        (grown.start, grown.len) = (call!(shmem.get("realloc"), grown.start, len => *mut u8), len);
        ensure!(shmem, !grown.start.is_null() && grown.read()[..kept] == noise(shmem.previous(), 20_000)[..kept]);
    }
    ensure!(shmem, neighbour.read() == [7; 64]);
}

/// Only PE 0 makes the empty requests, so it would hang in a barrier or get out of step.
pub(crate) fn empty_requests(shmem: &Shmem) {
    if shmem.me == 0 {
        ensure!(shmem, call!(shmem.get("malloc"), 0usize => *mut u8).is_null());
        ensure!(shmem, call!(shmem.get("calloc"), 0usize, 8usize => *mut u8).is_null());
        ensure!(shmem, call!(shmem.get("calloc"), 8usize, 0usize => *mut u8).is_null());
        ensure!(shmem, call!(shmem.get("align"), 64usize, 0usize => *mut u8).is_null());
        call!(shmem.get("free"), null_mut::<u8>());
        for name in ["putmem", "getmem"] {
            call!(shmem.get(name), null_mut::<u8>(), null_mut::<u8>(), 0usize, shmem.next());
        }
    }
    exchange(shmem, &block(shmem, call!(shmem.get("malloc_with_hints"), 40usize, c_long::from(1u8) => *mut u8), 40));
}

/// This job's heaps are of 8 MiB. The deprecated names do the work.
pub(crate) fn full_heap(shmem: &Shmem) {
    const MIB: usize = 1 << 20;
    let [malloc, realloc, align, free] = ["shmalloc", "shrealloc", "shmemalign", "shfree"].map(function);
    let large = call!(malloc, 7 * MIB => *mut u8);
    ensure!(shmem, !large.is_null() && call!(malloc, MIB => *mut u8).is_null());
    ensure!(shmem, call!(malloc, usize::MAX => *mut u8).is_null());
    ensure!(shmem, call!(shmem.get("calloc"), usize::MAX / 2 + 2, 2usize => *mut u8).is_null());
    ensure!(shmem, call!(align, 24usize, 8usize => *mut u8).is_null());
    call!(shmem.get("int_p"), large, 77, shmem.next());
    ensure!(shmem, call!(realloc, large, 9 * MIB => *mut u8).is_null() && shmem.add(large, 0, shmem.me) == 77);
    ensure!(shmem, call!(realloc, large, 0usize => *mut u8).is_null());

    let aligned = call!(align, 4 * MIB, 4 * MIB => *mut u8);
    ensure!(shmem, !aligned.is_null() && aligned.addr() % (4 * MIB) == 0);
    call!(free, aligned);
}

static INITIALISED: AtomicI32 = AtomicI32::new(1000);
/// It spans several pages of any size.
static ZEROED: [AtomicI32; 50_000] = [const { AtomicI32::new(0) }; _];
static CONSTANT: c_int = 42;

pub(crate) fn variables(shmem: &Shmem) {
    let variables = [&INITIALISED, &ZEROED[0], &ZEROED[25_000], &ZEROED[49_999]];
    for (variable, first) in variables.into_iter().zip([1000, 0, 0, 0]) {
        ensure!(shmem, call!(shmem.get("addr_accessible"), variable.as_ptr(), shmem.next() => c_int) == 1);
        variable.fetch_add(100 * shmem.me, SeqCst);
        shmem.barrier();
        ensure!(shmem, shmem.add(variable.as_ptr().cast(), shmem.me + 1, shmem.next()) == first + 100 * shmem.next());
        shmem.barrier();
        ensure!(shmem, variable.load(SeqCst) == first + 100 * shmem.me + shmem.previous() + 1);
    }
}

pub(crate) fn pointers(shmem: &Shmem) {
    static VARIABLE: AtomicI32 = AtomicI32::new(0);
    let pointer = |address: *const u8, pe: c_int| {
        let pointer = call!(shmem.get("ptr"), address, pe => *mut u8);
        ensure!(shmem, call!(shmem.get("addr_accessible"), address, pe => c_int) == c_int::from(!pointer.is_null()));
        pointer
    };
    let block = shmem.symmetric(&[0; 4]);
    for address in [block.start, VARIABLE.as_ptr().cast()] {
        ensure!(shmem, pointer(address, shmem.me) == address);
        ensure!(shmem, pointer(address, -1).is_null() && pointer(address, shmem.pes).is_null());
        // SAFETY: the library vouches for the pointer, and only this PE writes there.
        unsafe { pointer(address, shmem.next()).cast::<c_int>().write(shmem.me + 5) };
        shmem.barrier();
        ensure!(shmem, shmem.add(address, 0, shmem.me) == shmem.previous() + 5);
    }
    let (on_stack, private) = (0u8, Box::new(0u8));
    for address in [&raw const on_stack, &raw const *private, std::ptr::null()] {
        ensure!(shmem, pointer(address, shmem.next()).is_null());
    }
    ensure!(shmem, call!(shmem.get("int_g"), &raw const CONSTANT, shmem.next() => c_int) == 42);
}

/// The child sees the value at the fork, not the parent's later one, and its own write stays with it.
pub(crate) fn fork(shmem: &Shmem) {
    static VARIABLE: AtomicI32 = AtomicI32::new(1);
    if shmem.me != 0 {
        return;
    }
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    // SAFETY: the child only reads a pipe, swaps a variable and exits.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let _ = reader.read_exact(&mut [0]);
        // SAFETY: it ends the child.
        unsafe { libc::_exit(VARIABLE.swap(3, SeqCst)) };
    }
    VARIABLE.store(2, SeqCst);
    writer.write_all(&[0]).unwrap();
    let status = crate::faults::wait_for(child);
    ensure!(shmem, status.code() == Some(1), "the child saw {status}");
    ensure!(shmem, VARIABLE.load(SeqCst) == 2, "the child changed its parent's variable");
}
