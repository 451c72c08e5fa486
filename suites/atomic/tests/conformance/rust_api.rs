//! The safe Rust interface, in a job of two.

use everyarch_atomic::{Ending, Error, Integer, Op, Pe, Symmetric};

use crate::{openmpi, programs};

static HITS: Symmetric<u64> = Symmetric::new(1 << 40);

pub(crate) fn program() {
    // SAFETY: every PE runs this executable, which has one thread so far.
    let pe = unsafe { Pe::join_with_statics() }.unwrap();
    assert!(matches!(Pe::join(), Err(Error::AlreadyJoined)));
    assert_eq!(pe.count(), 2);
    // Each width has instructions of its own.
    atomics(&pe, [0x0f_u8, 0xf3, 0x02, 0x03, 0xff, 0xfc]).unwrap();
    atomics(&pe, [0x0f_i16, -13, 0x02, 0x03, -1, -4]).unwrap();
    atomics(&pe, [0x0f_isize, -13, 0x02, 0x03, -1, -4]).unwrap();
    transfers_and_waits(&pe).unwrap();
    collectives(&pe).unwrap();
    refusals(&pe).unwrap();
    the_library_s_thread_takes_no_signal();
    if pe.rank() == 0 {
        println!("32 bits: {}, 64 bits: {}", pe.mechanism::<u32>(), pe.mechanism::<u64>());
    }
    leaving_waits_for_the_others(pe);
}

fn leaving_waits_for_the_others(pe: Pe) {
    let (start, delay) = (std::time::Instant::now(), std::time::Duration::from_millis(50));
    pe.barrier().unwrap();
    std::thread::sleep(delay * pe.rank() as u32);
    drop(pe);
    assert!(start.elapsed() >= delay);
}

/// A signal that the program's one thread blocks stays pending. Taken by another thread, it would end the process.
fn the_library_s_thread_takes_no_signal() {
    // SAFETY: all zeros is a valid set, and the calls only read and fill it.
    unsafe {
        let (mut set, mut taken) = (std::mem::zeroed(), 0);
        libc::sigaddset(&mut set, libc::SIGUSR1);
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
        libc::kill(libc::getpid(), libc::SIGUSR1);
        assert_eq!((libc::sigwait(&set, &mut taken), taken), (0, libc::SIGUSR1));
    }
}

/// The values are two operands, and then their sum, and, or and xor.
fn atomics<T: Integer + Default + PartialEq + std::fmt::Debug>(pe: &Pe, values: [T; 6]) -> Result<(), Error> {
    let ([a, b, sum, and, or, xor], other) = (values, 1 - pe.rank());
    let block = pe.alloc::<T>(3)?;
    let remote = pe.at(&block[1], other)?;
    remote.set(a);
    assert_eq!([remote.fetch_add(b), remote.swap(a), remote.fetch_and(b), remote.swap(a)], [a, sum, a, and]);
    assert_eq!([remote.fetch_or(b), remote.swap(a), remote.fetch_xor(b), remote.fetch()], [a, or, a, xor]);
    assert_eq!([remote.compare_swap(a, b), remote.compare_swap(xor, b)], [xor, xor]);
    let mut all = [a; 3];
    pe.get(&mut all, &block, other)?;
    assert_eq!(all, [T::default(), b, T::default()]);
    Ok(())
}

fn transfers_and_waits(pe: &Pe) -> Result<(), Error> {
    let (other, block) = (1 - pe.rank(), pe.alloc::<f64>(4)?);
    // PE 1 is late, so that PE 0 has something to wait for.
    std::thread::sleep(std::time::Duration::from_millis(20 * pe.rank() as u64));
    pe.put(&block[1..3], &[-0.5, 2.0], other)?;
    pe.watch(&block[1..3], |_, value| value != 0.0)?.wait_all();
    assert_eq!(format!("{:?}", pe.at(&block[2], pe.rank())?), "Remote(2.0)");
    assert_eq!(pe.at(&block[2], pe.rank())?.wait_until(|value| value > 1.0), 2.0);

    let watch = pe.watch(&block, |index, value| value != 0.0 || index == 3)?;
    assert_eq!((watch.test_all(), watch.test_some(), watch.wait_some()), (false, vec![1, 2, 3], vec![1, 2, 3]));
    let watch = watch.except(&[true, true, false, true]);
    assert_eq!((watch.test_all(), watch.test_any(), watch.wait_any()), (true, Some(2), Some(2)));
    let watch = watch.except(&[true; 4]);
    assert_eq!((watch.test_all(), watch.wait_any(), watch.wait_some()), (true, None, vec![]));
    Ok(())
}

fn collectives(pe: &Pe) -> Result<(), Error> {
    let (lock, hits) = (pe.alloc::<u32>(1)?, pe.at(&HITS, 1)?);
    for _ in 0..100 {
        let _held = pe.lock(&lock[0])?;
        assert!(pe.try_lock(&lock[0])?.is_none());
        hits.set(hits.fetch() + 1);
    }
    pe.barrier()?;
    assert!(pe.rank() == 1 || pe.try_lock(&lock[0])?.is_some());
    assert_eq!(hits.fetch(), (1 << 40) + 200);

    let mut values = [[1, -7, 3], [2, 5, -9i32]][pe.rank()];
    pe.reduce(Op::Max, &mut values)?;
    assert_eq!(values, [2, 5, 3]);
    let mut ranks = [pe.rank(); 2];
    pe.broadcast(&mut ranks, 1)?;
    assert_eq!(ranks, [1, 1]);
    pe.reduce::<f32>(Op::Sum, &mut [])
}

fn refusals(pe: &Pe) -> Result<(), Error> {
    let (block, local) = (pe.alloc::<u8>(2)?, [Symmetric::new(0u8)]);
    assert!(matches!(pe.at(&local[0], 0), Err(Error::NotSymmetric { bytes: 1, .. })));
    assert!(matches!(pe.watch(&local, |_, _| true), Err(Error::NotSymmetric { .. })));
    assert!(matches!(pe.at(&block[0], 2), Err(Error::NoSuchPe { pe: 2, pes: 2 })));
    assert!(matches!(pe.broadcast(&mut [0u8], 2), Err(Error::NoSuchPe { .. })));
    assert!(matches!(pe.put(&block, &[1], 0), Err(Error::Invalid(_))));
    assert!(matches!(pe.alloc::<u64>(usize::MAX), Err(Error::HeapFull { .. })));
    assert!(matches!(pe.reduce(Op::Bxor, &mut [0.0f32]), Err(Error::Reduce(_))));
    Ok(())
}

#[test]
fn two_pes_use_every_method() {
    if openmpi::skips() {
        return;
    }
    let (ending, output) = programs::run(2, "rust all", &[]);
    assert_eq!(ending, Ending::Completed, "{output}");
    everyarch_support::fact("atomics", output.trim_end());
}
