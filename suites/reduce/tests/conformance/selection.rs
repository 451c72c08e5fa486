//! Which back end gets each slot, and how a mask changes that.

use std::process::Command;

use everyarch_arch::{Cpu, Feature};
use everyarch_reduce::{Backend, Datatype, Error, Mask, Op, Reducer};
use everyarch_support::fact;

fn slots() -> impl Iterator<Item = (Op, Datatype)> {
    Op::ALL.iter().flat_map(|&op| Datatype::ALL.iter().filter(move |&&t| op.supports(t)).map(move |&t| (op, t)))
}

fn available() -> Vec<Backend> {
    Backend::ALL.iter().copied().filter(|backend| backend.is_available()).collect()
}

fn words(items: impl Iterator<Item: ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// One operator's slots: the back end that has most of them, then each other one with its datatypes.
fn summary(reducer: &Reducer, op: Op) -> String {
    let owned =
        |backend| -> Vec<_> { Datatype::ALL.iter().filter(|&&t| reducer.backend(op, t) == Ok(backend)).collect() };
    let mut owners: Vec<_> = reducer.mask().iter().map(|backend| (backend, owned(backend))).collect();
    owners.retain(|(_, datatypes)| !datatypes.is_empty());
    owners.sort_by_key(|(_, datatypes)| std::cmp::Reverse(datatypes.len()));
    let others = owners[1..].iter().map(|(backend, datatypes)| format!("; {backend} for {}", words(datatypes.iter())));
    format!("{}{}", owners[0].0, others.collect::<String>())
}

/// A silent fall-back to scalar code changes these facts.
#[test]
fn each_slot_goes_to_the_highest_priority_that_has_a_kernel() {
    let reducer = Reducer::new(Mask::ALL);
    let alone: Vec<_> = available().into_iter().map(|backend| Reducer::new(Mask::BASE.with(backend))).collect();
    for (op, datatype) in slots() {
        let offers = alone.iter().map(|reducer| reducer.backend(op, datatype).unwrap());
        let best = offers.max_by_key(|backend| backend.priority()).unwrap();
        assert_eq!(reducer.backend(op, datatype), Ok(best), "{op} of {datatype}");
    }
    let summaries: Vec<_> = Op::ALL.iter().map(|&op| (op, summary(&reducer, op))).collect();
    for group in summaries.chunk_by(|a, b| a.1 == b.1) {
        fact(&words(group.iter().map(|(op, _)| op)).replace(' ', ","), &group[0].1);
    }
}

#[test]
fn back_ends_follow_the_running_cpu() {
    let cpu = Cpu::current();
    let little = cfg!(target_endian = "little");
    let has = |backend| match backend {
        Backend::Base => true,
        Backend::Sse2 => cpu.has(Feature::Sse2),
        Backend::Sse4 => cpu.has(Feature::Sse41) && cpu.has(Feature::Sse42),
        Backend::Avx2 => cpu.has(Feature::Avx2),
        Backend::Avx512 => [Feature::Avx512f, Feature::Avx512bw, Feature::Avx512dq].into_iter().all(|f| cpu.has(f)),
        Backend::Neon => little && cfg!(any(target_arch = "aarch64", target_abi = "eabihf")) && cpu.has(Feature::Neon),
        Backend::Sve => little && cpu.has(Feature::Sve),
        Backend::Rvv => cfg!(target_arch = "riscv64") && cpu.has(Feature::V),
        Backend::Vsx => little && cpu.has(Feature::Power8Vector),
        Backend::Vx => cpu.has(Feature::Vx),
        Backend::Vxe => cpu.has(Feature::Vxe),
        Backend::Lsx => cpu.has(Feature::Lsx),
        Backend::Lasx => cpu.has(Feature::Lasx),
        _ => panic!("the suite does not know what {backend} needs"),
    };
    for &backend in Backend::ALL {
        assert_eq!(backend.is_available(), has(backend), "{backend}");
        assert_eq!(backend.vector_bytes().is_some(), has(backend) && backend != Backend::Base, "{backend}");
    }
    for scalable in [Backend::Sve, Backend::Rvv].into_iter().filter(|&backend| has(backend)) {
        assert_eq!(scalable.vector_bytes(), everyarch_arch::vector_bytes());
    }
    let show = |backend: Backend| match backend.vector_bytes() {
        Some(bytes) => format!("{backend}({} bits)", 8 * bytes),
        None => backend.to_string(),
    };
    fact("tested", words(available().into_iter().map(show)));
}

#[test]
fn a_mask_narrows_the_choice_and_is_clamped_to_the_hardware() {
    let available = available();
    assert_eq!(Reducer::new(Mask::ALL).mask().iter().collect::<Vec<_>>(), available);
    for &backend in Backend::ALL {
        let only = Reducer::new(Mask::BASE.with(backend));
        let uses = |reducer: &Reducer| slots().any(|(op, datatype)| reducer.backend(op, datatype) == Ok(backend));
        assert_eq!(only.mask().contains(backend), available.contains(&backend), "{backend}");
        assert_eq!(uses(&only), available.contains(&backend), "{backend}");
        if backend != Backend::Base && available.contains(&backend) {
            assert!(!uses(&Reducer::new(Mask::ALL.without(backend))), "{backend}");
        }
    }
}

#[test]
fn masks_survive_being_written_and_parsed() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..100 {
        let members: Vec<_> = Backend::ALL.iter().copied().filter(|&b| b == Backend::Base || rng.bool()).collect();
        let mask = members.iter().copied().fold(Mask::BASE, Mask::with);
        assert_eq!(mask.iter().collect::<Vec<_>>(), members);
        assert_eq!(mask.to_string().parse(), Ok(mask));
        assert_eq!(format!("^{mask}").parse(), Ok(members.into_iter().fold(Mask::ALL, Mask::without)));
    }
    assert_eq!(" AVX2 , sve".parse::<Mask>().unwrap().to_string(), "base,avx2,sve");
    assert_eq!("^base".parse(), Ok(Mask::ALL));
}

#[test]
fn a_mask_with_an_unknown_name_is_refused() {
    for (text, name) in [("avx3", "avx3"), ("", ""), ("^", ""), ("sve,", ""), ("sve,^neon", "^neon"), ("a b", "a b")] {
        assert_eq!(text.parse::<Mask>(), Err(Error::UnknownBackend { name: name.to_owned() }), "{text:?}");
    }
}

/// The variable is read once a process, so the test runs itself again to have a fresh one.
#[test]
fn the_global_reducer_takes_its_mask_from_the_environment() {
    const CHILD: &str = "EVERYARCH_REDUCE_TEST_CHILD";
    const VARIABLE: &str = "EVERYARCH_REDUCE_MASK";
    if std::env::var_os(CHILD).is_none() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "selection::the_global_reducer_takes_its_mask_from_the_environment", "--nocapture"]);
        // An empty value is as none.
        for (value, mask) in [("base", Mask::BASE), ("", Reducer::new(Mask::ALL).mask())] {
            let output = child.env(CHILD, value).env(VARIABLE, "avx3").output().unwrap();
            let wanted = format!("chose Reducer {{ mask: Mask({mask}), .. }}");
            assert!(String::from_utf8_lossy(&output.stdout).contains(&wanted), "{output:?}");
        }
        return;
    }
    let mut inout = [1u8];
    let refusal = everyarch_reduce::reduce(Op::Sum, &[1], &mut inout).unwrap_err().to_string();
    assert!(refusal.starts_with("no reduction back end is named `avx3`; the names are base, sse2,"), "{refusal}");
    assert_eq!(inout, [1]);
    // SAFETY: this process runs one test, and its main thread only waits for it.
    unsafe { std::env::set_var(VARIABLE, std::env::var(CHILD).unwrap()) };
    println!("chose {:?}", Reducer::global().unwrap());
}
