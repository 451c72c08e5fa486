//! The cost of a hooked call beside `retour`, and of `mmap` with `munmap` under one handler beside UCX.
//!
//! Contenders take turns over many short rounds, and each figure is the best round. UCX needs the feature `ucx`.

use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use everyarch_hook::events::{self, Hooks, Kinds, Method};
use everyarch_hook::{InlineHook, Original};

const ROUNDS: usize = 1000;

fn main() {
    calls();
    mappings();
}

/// Nanoseconds for one run of `body`.
fn time(runs: u32, body: impl Fn()) -> f64 {
    let start = Instant::now();
    (0..runs).for_each(|_| body());
    start.elapsed().as_secs_f64() * 1e9 / f64::from(runs)
}

type Contender<'a> = (&'a str, Box<dyn FnMut() -> f64 + 'a>);

/// Prints each contender's best time, and its ratio to that of the last one.
fn race(title: &str, mut contenders: Vec<Contender>) {
    let mut best = vec![f64::INFINITY; contenders.len()];
    for _ in 0..ROUNDS {
        contenders.iter_mut().zip(&mut best).for_each(|((_, round), best)| *best = best.min(round()));
    }
    println!("{title}");
    let (peer, peer_time) = (contenders[best.len() - 1].0, best[best.len() - 1]);
    for ((name, _), time) in contenders.iter().zip(best) {
        println!("  {name:<18}{time:>9.2} ns   {:.3} of {peer}", time / peer_time);
    }
}

type Unary = extern "C" fn(u64) -> u64;

#[inline(never)]
extern "C" fn target(x: u64) -> u64 {
    x.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ 5
}

/// Both libraries hook the same function with the same replacement, so that only their own code differs.
fn calls() {
    static TRAMPOLINE: AtomicUsize = AtomicUsize::new(0);
    static ORIGINAL: Original<Unary> = Original::new();
    extern "C" fn replacement(x: u64) -> u64 {
        // SAFETY: each contender stores its callable original before it calls.
        unsafe { transmute::<usize, Unary>(TRAMPOLINE.load(Relaxed))(x) }.wrapping_add(1)
    }
    let plain = target(0);
    let measure = move |added: u64| {
        let function = black_box(target as Unary);
        assert_eq!(function(0), plain + added);
        time(100_000, || _ = black_box(function(black_box(3))))
    };
    let ours = move || {
        // SAFETY: the signatures agree, and `target` is only ever called through a pointer.
        let _hook = unsafe { InlineHook::install(target as Unary as usize, replacement as Unary, &ORIGINAL) }.unwrap();
        TRAMPOLINE.store(ORIGINAL.get() as usize, Relaxed);
        measure(1)
    };
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut))]
    let mut contenders: Vec<Contender> =
        vec![("unhooked", Box::new(move || measure(0))), ("everyarch-hook", Box::new(ours))];
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as above, and no other thread runs.
    unsafe {
        let detour = retour::RawDetour::new(target as *const (), replacement as *const ()).unwrap();
        let theirs = move || {
            TRAMPOLINE.store(std::ptr::from_ref(detour.trampoline()) as usize, Relaxed);
            detour.enable().unwrap();
            let time = measure(1);
            detour.disable().unwrap();
            time
        };
        contenders.push(("retour", Box::new(theirs)));
    }
    race("A call, through the replacement and the original", contenders);
}

static HEARD: AtomicUsize = AtomicUsize::new(0);

fn listen(method: Method) {
    // SAFETY: the handler only counts.
    let subscription =
        unsafe { events::subscribe(Kinds::MAPPED | Kinds::UNMAPPED, 0, |_| _ = HEARD.fetch_add(1, Relaxed)) };
    // SAFETY: the benchmark has one thread and no signal handler, and is never unloaded.
    let hooks = unsafe { Hooks::install(method) }.unwrap();
    std::mem::forget((hooks, subscription));
}

/// UCX hooks the process for good as it loads, so it is opened here and not linked.
fn listen_with_ucx() {
    const VM_MAPPED_AND_UNMAPPED: c_int = 3 << 16;
    type Callback = extern "C" fn(c_int, *mut c_void, *mut c_void);
    extern "C" fn count(_: c_int, _: *mut c_void, _: *mut c_void) {
        HEARD.fetch_add(1, Relaxed);
    }
    // SAFETY: the signature is that of `ucm/api/ucm.h`.
    unsafe {
        let library = libc::dlopen(c"libucs.so.0".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
        assert!(!library.is_null(), "libucs.so.0 is not on the loader's path");
        let set = libc::dlsym(library, c"ucm_set_event_handler".as_ptr());
        let set = transmute::<*mut c_void, unsafe extern "C" fn(c_int, c_int, Callback, *mut c_void) -> i8>(set);
        assert_eq!(set(VM_MAPPED_AND_UNMAPPED, 0, count, null_mut()), 0);
    }
}

/// A child process that is set up once, and times one round for each byte that it is sent.
fn in_child(set_up: fn(), events: usize) -> Box<dyn FnMut() -> f64> {
    const RUNS: u32 = 200;
    // The kernel's time depends on the neighbouring mappings, which differ between contenders. Here there are none.
    let hint = 0x2000_0000 as *mut c_void;
    let serve = |mut orders: PipeReader, mut answers: PipeWriter| {
        set_up();
        while orders.read_exact(&mut [0]).is_ok() {
            HEARD.store(0, Relaxed);
            // SAFETY: it unmaps only the page that it has just mapped.
            let time = time(RUNS, || unsafe {
                let page = libc::mmap(hint, 4096, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
                libc::munmap(page, 4096);
            });
            assert_eq!(HEARD.load(Relaxed), events * RUNS as usize);
            answers.write_all(&time.to_ne_bytes()).unwrap();
        }
    };
    let ((orders, mut order), (mut answer, answers)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    // SAFETY: this process has one thread.
    if unsafe { libc::fork() } == 0 {
        drop((order, answer));
        serve(orders, answers);
        std::process::exit(0);
    }
    Box::new(move || {
        let mut time = [0; 8];
        order.write_all(&[0]).and_then(|()| answer.read_exact(&mut time)).expect("a contender has died");
        f64::from_ne_bytes(time)
    })
}

fn mappings() {
    let mut contenders = vec![
        ("unhooked", in_child(|| (), 0)),
        ("GOT events", in_child(|| listen(Method::Got), 2)),
        ("inline events", in_child(|| listen(Method::Inline), 2)),
    ];
    if cfg!(feature = "ucx") {
        contenders.push(("UCX", in_child(listen_with_ucx, 2)));
    }
    race("mmap and munmap of one page, with one handler of both range events", contenders);
}
