//! Times the two-buffer form against a plain auto-vectorised loop and, with the `openmpi` feature, Open MPI.
//!
//!     cargo bench -p everyarch-reduce -- [--offset=BYTES] [--nanoseconds] [FILTER...]
//!
//! A filter is part of a row's name, such as `sum` or `max.f32`. `--offset` moves both buffers off a page boundary.
//! The exit status is 1 if a target is missed.

#[cfg(feature = "openmpi")]
#[path = "../../tests/openmpi/mod.rs"]
mod openmpi;
mod peers;
#[cfg(clippy)]
mod plain;

use std::process::ExitCode;
use std::time::Instant;

use everyarch_reduce::{Element, Op, Reducer};
use peers::PlainLoops;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const SIZES: [usize; 11] = [64, 256, KIB, 4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB, 16 * MIB, 64 * MIB];
const LARGEST: usize = SIZES[SIZES.len() - 1];
const OPS: [Op; 5] = [Op::Sum, Op::Prod, Op::Max, Op::Min, Op::Bxor];
/// Spreads each cell's rounds over time, so that one burst of other work cannot decide its median.
const PASSES: usize = 7;
const PAGE: usize = 4096;

/// Something to compare with, and the least ratio of its time to ours that each size must reach.
struct Peer {
    name: &'static str,
    target: fn(usize) -> f64,
}

const PEERS: &[Peer] = &[
    Peer { name: "the plain loop", target: |bytes| if bytes >= 256 { 1.0 / 1.1 } else { 0.0 } },
    // Within 5% counts as no slower.
    #[cfg(feature = "openmpi")]
    Peer { name: "Open MPI", target: |bytes| if bytes <= 256 { 2.0 } else { 0.95 } },
];

/// The nanoseconds for one call in each round: first ours, then each peer's.
#[derive(Default)]
struct Measurement(Vec<Vec<f64>>);

impl Measurement {
    fn nanoseconds(&self) -> f64 {
        median(self.0.iter().map(|round| round[0]).collect())
    }

    /// A peer's time over ours. Taking it round by round cancels whatever slows the whole machine.
    fn ratio(&self, peer: usize) -> f64 {
        median(self.0.iter().map(|round| round[1 + peer] / round[0]).collect())
    }

    /// Adds rounds in which the contenders take turns on the same memory. Each round moves to other pages, because
    /// where a buffer lies can change a time by a fifth.
    fn extend<T>(&mut self, contenders: &[Contender<'_, T>], input: &[T], inout: &mut [T], bytes: usize) {
        let calls = (2 * MIB / (bytes + 256)).max(1);
        for _ in 0..(128 * MIB / bytes).clamp(6, 30) {
            let round = self.0.len();
            let start = round * bytes.max(PAGE) % LARGEST;
            let window = start / size_of::<T>()..(start + bytes) / size_of::<T>();
            let (input, inout) = (&input[window.clone()], &mut inout[window]);
            if bytes < LARGEST {
                // Untimed, to bring the new pages into the caches.
                contenders[round % contenders.len()](input, inout, 2);
            }
            let mut times = vec![0.0; contenders.len()];
            for turn in 0..contenders.len() {
                let index = (round + turn) % contenders.len();
                let start = Instant::now();
                contenders[index](input, inout, calls);
                times[index] = start.elapsed().as_secs_f64() * 1e9 / calls as f64;
            }
            self.0.push(times);
        }
    }
}

struct Bench {
    filters: Vec<String>,
    offset: usize,
    plain: PlainLoops,
    rows: Vec<(String, [Measurement; SIZES.len()])>,
}

/// Runs a reduction a number of times.
type Contender<'a, T> = Box<dyn Fn(&[T], &mut [T], usize) + 'a>;

fn contender<'a, T>(call: impl Fn(&[T], &mut [T]) + 'a) -> Contender<'a, T> {
    Box::new(move |input, inout, calls| (0..calls).for_each(|_| call(input, inout)))
}

impl Bench {
    fn run<T: Element + From<u8>>(&mut self) {
        let name = |op: Op| format!("{op}.{}", T::DATATYPE);
        let wanted = |op: Op| self.filters.is_empty() || self.filters.iter().any(|filter| name(op).contains(filter));
        let ops: Vec<_> = OPS.into_iter().filter(|&op| op.supports(T::DATATYPE) && wanted(op)).collect();
        if ops.is_empty() {
            return;
        }
        // Ones neither overflow a float nor decay to a subnormal, however often they are added or multiplied.
        let mut storage = [(); 2].map(|()| vec![T::from(1); (LARGEST + 2 * PAGE) / size_of::<T>()]);
        let [input, inout] = storage.each_mut().map(|all| {
            let skip = all.as_ptr().align_offset(PAGE) + self.offset / size_of::<T>();
            &mut all[skip..]
        });
        let mut rows: Vec<_> = ops.iter().map(|&op| (name(op), SIZES.map(|_| Measurement::default()))).collect();
        for (index, &op) in (0..PASSES).flat_map(|_| ops.iter().enumerate()) {
            #[cfg(feature = "openmpi")]
            let mpi = openmpi::OpenMpi::lock();
            #[cfg(feature = "openmpi")]
            let reduction = mpi.reduction(op, T::DATATYPE).unwrap();
            let contenders = [
                contender(|input, inout| everyarch_reduce::reduce(op, input, inout).unwrap()),
                contender(self.plain.get::<T>(op)),
                #[cfg(feature = "openmpi")]
                // SAFETY: the slices are distinct, aligned and equally long.
                contender(|input: &[T], inout| unsafe {
                    reduction.run(&mpi, input.as_ptr().cast(), inout.as_mut_ptr().cast(), input.len()).unwrap();
                }),
            ];
            for (measurement, bytes) in rows[index].1.iter_mut().zip(SIZES) {
                measurement.extend(&contenders, input, inout, bytes);
            }
        }
        self.rows.extend(rows);
    }

    fn table(&self, title: &str, cell: impl Fn(&Measurement) -> f64) {
        println!("\n{title}\n{:10}{}", "", SIZES.map(|bytes| format!("{:>11}", size_name(bytes))).concat());
        for (name, row) in &self.rows {
            println!("{name:10}{}", row.each_ref().map(|measurement| format!("{:11.2}", cell(measurement))).concat());
        }
    }

    /// Prints the ratios to one peer, and gives the number that miss their target.
    fn report(&self, index: usize, peer: &Peer) -> usize {
        self.table(&format!("Time of {} over ours; above 1, we are faster", peer.name), |m| m.ratio(index));
        let mut misses = 0;
        for (name, row) in &self.rows {
            for (bytes, measurement) in SIZES.into_iter().zip(row) {
                let (ratio, target) = (measurement.ratio(index), (peer.target)(bytes));
                if ratio < target {
                    println!("missed: {name} at {} is {ratio:.2}, and the target is {target:.2}", size_name(bytes));
                    misses += 1;
                }
            }
        }
        misses
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn size_name(bytes: usize) -> String {
    match bytes {
        MIB.. => format!("{} MiB", bytes / MIB),
        KIB.. => format!("{} KiB", bytes / KIB),
        _ => format!("{bytes} B"),
    }
}

fn usage(problem: &str) -> ExitCode {
    eprintln!("error: {problem}\nusage: compare [--offset=BYTES] [--nanoseconds] [FILTER...]");
    ExitCode::from(2)
}

fn main() -> ExitCode {
    let (mut filters, mut offset, mut nanoseconds) = (Vec::new(), 0, false);
    for argument in std::env::args().skip(1) {
        match (argument.as_str(), argument.strip_prefix("--offset=").map(str::parse::<usize>)) {
            (_, Some(Ok(bytes))) if bytes < PAGE && bytes % 8 == 0 => offset = bytes,
            (_, Some(_)) => return usage("the offset must be a multiple of 8 below 4096"),
            ("--bench", _) => {}
            ("--nanoseconds", _) => nanoseconds = true,
            (option, _) if option.starts_with('-') => return usage(&format!("unknown option `{option}`")),
            _ => filters.push(argument),
        }
    }
    match Reducer::global() {
        Ok(reducer) => println!("Back ends: {}", reducer.mask()),
        Err(error) => return usage(&error.to_string()),
    }
    #[cfg(feature = "openmpi")]
    println!("Peer: {}", openmpi::OpenMpi::lock().version());

    let mut bench = Bench { filters, offset, plain: PlainLoops::build(), rows: Vec::new() };
    bench.run::<u8>();
    bench.run::<i32>();
    bench.run::<i64>();
    bench.run::<f32>();
    bench.run::<f64>();
    if bench.rows.is_empty() {
        return usage("no row matches the filters");
    }
    if nanoseconds {
        bench.table("Our time for one call, in nanoseconds", Measurement::nanoseconds);
    }
    let misses: usize = PEERS.iter().enumerate().map(|(index, peer)| bench.report(index, peer)).sum();
    if misses == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
