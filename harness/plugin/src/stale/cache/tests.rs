use super::Maintenance::*;
use super::*;
use crate::maps::{FileId, Mapping};
use crate::random::Random;

const CODE: u64 = 0x10_0000;
const PAGES: Range<u64> = CODE..CODE + 2 * PAGE;
const ARM: Protocol = Protocol::ByLine(Lines { data: Some(64), instruction: 64 });

/// A process with two pages that are writable and executable, in which thread 0 stores.
struct Process {
    cache: Cache,
    cores: [Core; 2],
    value: u8,
}

impl Process {
    fn new(protocol: Protocol) -> Self {
        let mut cache = Cache::new(protocol);
        cache.space.map(&PAGES);
        Self { cache, cores: [Core::new(0), Core::new(1)], value: 0 }
    }

    fn write(&mut self, address: u64) -> &mut Self {
        self.value = self.value.wrapping_add(1);
        self.cache.store(Origin { thread: 0, pc: 4, link: 8 }, address, &[self.value; 4]);
        self
    }

    fn then(&mut self, thread: usize, steps: &[Maintenance]) -> &mut Self {
        for step in steps {
            self.cache.maintain(&mut self.cores[thread], step.clone());
        }
        self
    }

    fn run(&mut self, thread: usize, address: u64) -> Option<(Missing, Severity)> {
        self.cache.fetch(&self.cores[thread], address..address + 4).map(|stale| (stale.missing, stale.severity))
    }
}

fn fault(missing: Missing) -> Option<(Missing, Severity)> {
    Some((missing, Severity::Fault))
}

#[test]
fn every_step_of_the_arm_sequence_is_needed() {
    let whole = [Clean(CODE), Complete, Invalidate(CODE), Complete, Synchronize];
    let after = |steps: &[Maintenance]| Process::new(ARM).write(CODE).then(0, steps).run(0, CODE);
    let next =
        [Missing::Clean, Missing::CleanBarrier, Missing::Invalidate, Missing::InvalidateBarrier, Missing::Synchronize];
    assert_eq!(after(&whole), None);
    for (index, missing) in next.into_iter().enumerate() {
        assert_eq!(after(&whole[..index]), fault(missing));
        assert_ne!(after(&[&whole[..index], &whole[index + 1..]].concat()), None, "without step {index}");
    }
}

#[test]
fn a_cpu_with_idc_needs_no_clean() {
    let mut process = Process::new(Protocol::ByLine(Lines { data: None, instruction: 64 }));
    assert_eq!(process.write(CODE).then(0, &[Complete, Invalidate(CODE), Complete, Synchronize]).run(0, CODE), None);
}

#[test]
fn a_barrier_completes_only_its_own_threads_steps() {
    let mut process = Process::new(ARM);
    process.write(CODE).then(0, &[Clean(CODE)]).then(1, &[Complete]);
    assert_eq!(process.run(0, CODE), fault(Missing::CleanBarrier));
}

#[test]
fn another_thread_has_to_synchronize() {
    for (protocol, steps) in [
        (ARM, &[Clean(CODE), Complete, Invalidate(CODE), Complete, Synchronize][..]),
        (Protocol::Snooping, &[Complete, InvalidateAny, Synchronize]),
        (Protocol::Flush, &[FlushThread]),
    ] {
        let after = |thread, last: &[Maintenance]| {
            Process::new(protocol).write(CODE).then(1, &[Synchronize]).then(0, steps).then(thread, last).run(1, CODE)
        };
        assert_eq!(after(0, &[]), Some((Missing::Synchronize, Severity::Warning)));
        assert_eq!(after(1, &[Synchronize]), None);
        assert_eq!(after(0, &[SynchronizeAll]), None);
    }
}

#[test]
fn a_snooping_cache_needs_both_steps_in_either_order() {
    let after = |steps: &[Maintenance]| Process::new(Protocol::Snooping).write(CODE).then(0, steps).run(0, CODE);
    assert_eq!(after(&[InvalidateAny, Complete, Synchronize]), None);
    assert_eq!(after(&[Complete, Synchronize]), fault(Missing::Flush));
    assert_eq!(after(&[InvalidateAny, Synchronize]), fault(Missing::Flush));
    assert_eq!(after(&[Complete, InvalidateAny]), fault(Missing::Synchronize));
}

#[test]
fn a_flush_of_one_core_is_doubtful_there_and_useless_elsewhere() {
    let after =
        |steps: &[Maintenance], thread| Process::new(Protocol::Flush).write(CODE).then(0, steps).run(thread, CODE);
    assert_eq!(after(&[FlushCore], 0), Some((Missing::OtherCores, Severity::Warning)));
    assert_eq!(after(&[FlushOnMigration, FlushCore], 0), None);
    assert_eq!(after(&[FlushCore], 1), fault(Missing::Flush));
}

#[test]
fn the_kernel_flushes_a_page_only_the_first_time() {
    let mut process = Process::new(Protocol::Flush);
    let round = |process: &mut Process| {
        process.cache.space.protect(&PAGES, false);
        process.write(CODE).cache.space.protect(&PAGES, true);
        process.run(0, CODE)
    };
    assert_eq!(round(&mut process), None);
    assert_eq!(round(&mut process), fault(Missing::Flush));
    process.cache.discard(PAGES);
    assert_eq!(round(&mut process), None);
}

#[test]
fn data_beside_code_and_a_store_of_the_same_bytes_are_harmless() {
    let mut process = Process::new(Protocol::Flush);
    process.write(CODE).then(0, &[Flush]).value -= 1;
    assert_eq!(process.write(CODE).write(CODE + 4).run(0, CODE), None);
}

#[test]
fn a_patch_under_another_thread_waits_for_its_flush() {
    let mut process = Process::new(Protocol::Flush);
    assert_eq!(process.write(CODE).then(0, &[Flush]).run(1, CODE), None);
    assert_eq!(process.write(CODE).run(1, CODE), Some((Missing::Flush, Severity::Patching)));
    assert!(process.cache.is_neglected(CODE));
    assert!(!process.then(0, &[Flush]).cache.is_neglected(CODE));
}

#[test]
fn a_store_through_a_second_mapping_counts_and_outdates_translations() {
    const ALIAS: u64 = 0x20_0000;
    let mapping = |start| Mapping { range: start..start + PAGE, shared: true, file: FileId(1), offset: 0, path: None };
    let mut process = Process::new(Protocol::Flush);
    process.cache.share(Maps(vec![mapping(CODE), mapping(ALIAS)]));
    assert_eq!(process.cache.space.aliases(), [CODE..CODE + PAGE, ALIAS..ALIAS + PAGE]);
    assert_eq!(process.write(ALIAS).run(0, CODE), None);
    assert_eq!(process.write(ALIAS).run(0, CODE), fault(Missing::Flush));
    assert!(process.cache.maintain(&mut process.cores[0], Flush));
    assert_eq!(process.run(0, CODE), None);
    process.write(ALIAS + 8);
    assert!(!process.cache.maintain(&mut process.cores[0], Flush), "those bytes were never translated");
}

#[test]
fn code_is_stale_exactly_where_a_line_was_written_since_its_maintenance() {
    for seed in 0..40 {
        let mut random = Random::new(seed, 0);
        let by_line = seed % 2 == 0;
        let mut process = Process::new(if by_line { ARM } else { Protocol::Flush });
        let mut dirty = std::collections::HashSet::new();
        for _ in 0..250 {
            // Around the edge between the pages, and misaligned too.
            let address = CODE + PAGE - 100 + random.below(200);
            let line = address / 64 * 64..address / 64 * 64 + 64;
            match random.below(4) {
                0 => {
                    process.write(address);
                    dirty.extend(address..address + 4);
                }
                1 => {
                    let arm = [Clean(address), Complete, Invalidate(address), Complete, Synchronize];
                    process.then(0, &if by_line { arm.to_vec() } else { vec![FlushRange(line.clone())] });
                    dirty.retain(|address| !line.contains(address));
                }
                _ => {
                    let expected = (address..address + 4).any(|address| dirty.contains(&address));
                    assert_eq!(process.run(0, address).is_some(), expected, "seed {seed}");
                }
            }
        }
    }
}
