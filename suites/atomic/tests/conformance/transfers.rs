//! Put and get in all their forms. Each transfer has a slot of its own, all of which is compared.

use std::ffi::c_int;

use crate::library::{Function, GE, Handle, Problems, Shmem, noise};
use crate::types::{self, AMO, Kind, NARROW, REAL, Scalar, instance};

pub(crate) const RMA: &[&str] = &[REAL, NARROW, AMO];
const SLOT: usize = 256;

/// One call: it moves `len` elements of `size` bytes, from offset `start` of a slot to the same offset of another.
struct Transfer {
    name: String,
    ctx: Option<Handle>,
    puts: bool,
    size: usize,
    start: usize,
    len: usize,
    /// Of the destination and of the source.
    strides: Option<[isize; 2]>,
}

/// `shape` gives the part of the name around `put` or `get`, and the lengths and strides to try.
fn transfers(shmem: &Shmem, [before, after]: [&str; 2], shapes: &[(usize, Option<[isize; 2]>)]) -> Vec<Transfer> {
    let mut transfers = Vec::new();
    for ((ctx, prefix), verb) in shmem.contexts().into_iter().flat_map(|ctx| [(ctx, "put"), (ctx, "get")]) {
        let typed = types::named(RMA).into_iter().map(|of| (format!("{}_{before}{verb}", of.name), of.size, of.align));
        let sized = [1, 2, 4, 8, 16].map(|size| (format!("{before}{verb}{}", size * 8), size, size));
        let bytes = before.is_empty().then(|| (format!("{verb}mem"), 1, 3));
        for (name, size, start) in typed.chain(sized).chain(bytes) {
            for &(len, strides) in shapes {
                let name = format!("{prefix}{name}{after}");
                transfers.push(Transfer { name, ctx, puts: verb == "put", size, start, len, strides });
            }
        }
    }
    transfers
}

impl Transfer {
    fn model(&self, dest: &mut [u8], source: &[u8]) {
        let [dest_stride, source_stride] = self.strides.unwrap_or([1, 1]).map(|stride| stride as usize * self.size);
        for index in 0..self.len {
            let element = &source[self.start + index * source_stride..][..self.size];
            dest[self.start + index * dest_stride..][..self.size].copy_from_slice(element);
        }
    }
}

/// Each PE puts to and gets from the next. Its local buffer is private memory.
fn check(shmem: &Shmem, transfers: &[Transfer]) {
    let len = transfers.len() * SLOT;
    let (symmetric, private) = (|pe| noise(pe, len), |pe| noise(pe + shmem.pes, len));
    let (block, mut local) = (shmem.symmetric(&symmetric(shmem.me)), private(shmem.me));
    for (index, transfer) in transfers.iter().enumerate() {
        let (at, function, pe) = (index * SLOT + transfer.start, shmem.get(&transfer.name), shmem.next());
        let (there, here) = (block.at(at), local.as_mut_ptr().wrapping_add(at));
        let (dest, source) = if transfer.puts { (there, here) } else { (here, there) };
        match transfer.strides {
            Some([dst, sst]) => call!(in transfer.ctx, function, dest, source, dst, sst, transfer.len, pe),
            None => call!(in transfer.ctx, function, dest, source, transfer.len, pe),
        }
    }
    shmem.barrier();

    let mut problems = Problems::default();
    let (put, got) = (private(shmem.previous()), symmetric(shmem.next()));
    let (found, mut expected) = ([block.read(), local], [symmetric(shmem.me), private(shmem.me)]);
    for (index, transfer) in transfers.iter().enumerate() {
        let slot = index * SLOT..(index + 1) * SLOT;
        let (side, source) = if transfer.puts { (0, &put) } else { (1, &got) };
        transfer.model(&mut expected[side][slot.clone()], &source[slot.clone()]);
        if (0..2).any(|side| found[side][slot.clone()] != expected[side][slot.clone()]) {
            problems.add(
                &transfer.name,
                format_args!("wrong for {} elements, strides {:?}", transfer.len, transfer.strides),
            );
        }
    }
    shmem.expect_none(&problems);
}

pub(crate) fn contiguous(shmem: &Shmem) {
    for after in ["", "_nbi"] {
        check(shmem, &transfers(shmem, ["", after], &[0, 1, 2, 8, 13].map(|len| (len, None))));
    }
}

pub(crate) fn strided(shmem: &Shmem) {
    check(shmem, &transfers(shmem, ["i", ""], &[(1, Some([1, 1])), (4, Some([3, 2])), (5, Some([1, 3]))]));
}

unsafe extern "C" {
    fn fixture_long_double_p_and_g(p: Function, g: Function, ctx: Option<&Handle>, at: *mut u8, pe: c_int) -> c_int;
}

pub(crate) fn single(shmem: &Shmem) {
    type Calls = (Option<Handle>, [Function; 3]);
    fn put_and_get<T: Scalar>((ctx, [p, quiet, g]): Calls, at: *mut u8, bits: u64, pe: c_int) -> u64 {
        call!(in ctx, p, at, T::of(bits), pe);
        call!(in ctx, quiet);
        call!(in ctx, g, at, pe => T).bits()
    }

    let (types, mut problems) = (types::named(RMA), Problems::default());
    let mut expected = vec![0xa5; types.len() * 2 * 48];
    let block = shmem.symmetric(&expected);
    for (index, (of, (ctx, prefix))) in types.iter().flat_map(|&of| shmem.contexts().map(|ctx| (of, ctx))).enumerate() {
        let (at, name) = (index * 48 + of.align, format!("{prefix}{}_p", of.name));
        let functions @ [p, _, g] =
            [&name, &format!("{prefix}quiet"), &format!("{prefix}{}_g", of.name)].map(|name| shmem.get(name));
        if of.kind == Kind::LongDouble {
            // SAFETY: the functions are those of long double, and the address is symmetric and aligned.
            if unsafe { fixture_long_double_p_and_g(p, g, ctx.as_ref(), block.at(at), shmem.next()) } == 0 {
                problems.add(&name, format_args!("a value did not come back"));
            }
            shmem.barrier();
            // Its padding may hold anything.
            expected[at..][..of.size].copy_from_slice(&block.read()[at..][..of.size]);
            continue;
        }
        let call: fn(Calls, _, _, _) -> _ = instance!(put_and_get for of, among i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
        for bits in of.boundaries() {
            let back = call((ctx, functions), block.at(at), bits, shmem.next());
            if back != bits {
                problems.add(&name, format_args!("{bits:#x} came back as {back:#x}"));
            }
            of.encode(bits, &mut expected[at..]);
        }
    }
    shmem.barrier();
    shmem.expect_none(&problems);
    ensure!(shmem, block.read() == expected, "a value or its neighbours are wrong in the target's memory");
}

/// What the specification leaves undefined: strides that are not positive, and a put to itself that overlaps.
pub(crate) fn unusual(shmem: &Shmem) {
    let (block, mut back) = (shmem.symmetric(&[0; 16]), [0u8; 3]);
    call!(shmem.get("uchar_iput"), block.at(4), [1u8, 2, 3].as_ptr(), -2isize, 1isize, 3usize, shmem.next());
    call!(shmem.get("uchar_iget"), back.as_mut_ptr(), block.at(2), 1isize, 0isize, 3usize, shmem.next());
    shmem.barrier();
    ensure!(shmem, block.read()[..6] == [3, 0, 2, 0, 1, 0] && back == [2; 3]);

    block.write(0, &noise(0, 16));
    call!(shmem.get("int_put"), block.at(4), block.start, 3usize, shmem.me);
    ensure!(shmem, block.read()[4..] == noise(0, 16)[..12]);
}

/// Two PEs send a block back and forth, with no barrier: only a fence or a quiet stands between the data and its flag.
pub(crate) fn fence(shmem: &Shmem) {
    const LEN: usize = 256;
    let (data, flag) = (shmem.symmetric(&[0; LEN]), shmem.symmetric(&[0; 16]));
    for turn in 1..=48 {
        let message = noise(turn, LEN);
        if turn % 2 == shmem.me {
            let (ctx, prefix) = shmem.contexts()[turn as usize / 2 % 2];
            let order = ["fence", "quiet"][turn as usize / 4 % 2];
            let [put, order, set, put_ints] =
                ["putmem", order, "int_atomic_set", "int_put"].map(|it| shmem.get(&format!("{prefix}{it}")));
            call!(in ctx, put, data.start, message.as_ptr(), LEN, shmem.next());
            call!(in ctx, order);
            // An atomic, and the last word of a put, may bring an order of their own. The start of a put does not.
            if turn > 32 {
                call!(in ctx, set, flag.start, turn, shmem.next());
            } else {
                call!(in ctx, put_ints, flag.start, [turn, 0, 0, 0].as_ptr(), 4usize, shmem.next());
            }
            shmem.quiet();
        } else {
            // A PE that sleeps in a wait is not there to see a flag that comes early.
            while shmem.version >= (1, 5) && call!(shmem.get("int_test"), flag.start, GE, turn => c_int) == 0 {}
            shmem.wait(flag.start, turn);
            // A copy may read its last word twice, and keep the later value.
            let last = call!(shmem.get("uint64_g"), data.at(LEN - 8), shmem.me => u64);
            ensure!(
                shmem,
                message.ends_with(&last.to_ne_bytes()) && data.read() == message,
                "flag {turn} came before its data"
            );
        }
    }
}
