//! Experiments that run a test in two cells which differ in one thing.

use super::condition::Condition;
use super::property::MISALIGNED_TRAPS;
use super::traits::{Sample, Split, Traits};
use crate::model::properties::{ENDIAN, ISA, Key, LIBC, PAGE_SIZE, PLATFORM, POINTER_WIDTH};
use crate::schema::Cause;

/// A cpu with an option switched is named `CPU,OPTION`.
fn model(cell: &Traits) -> &str {
    cell.cpu.split(',').next().unwrap_or_default()
}

/// Whether two cells are alike in all that does not come with `cause`.
fn are_twins(cause: Cause, a: &Traits, b: &Traits) -> bool {
    let alike = |keys: &[Key]| keys.iter().all(|key| a.has_same(key, b));
    let (same_target, same_cpu) = (a.cell.target == b.cell.target, a.cpu == b.cpu);
    let same_features =
        a.features.iter().all(|(name, has)| has.is_none_or(|has| b.feature_is(name, has) != Some(false)));
    let same_kernel = same_target && alike(&[PLATFORM, PAGE_SIZE]);
    match cause {
        Cause::Endian => same_cpu && alike(&[PLATFORM, PAGE_SIZE, POINTER_WIDTH, LIBC]),
        Cause::PointerWidth => same_cpu && alike(&[PLATFORM, PAGE_SIZE, ENDIAN, LIBC]),
        Cause::Libc => same_cpu && alike(&[PLATFORM, PAGE_SIZE, ISA]),
        Cause::PageSize => same_cpu && same_target && alike(&[PLATFORM]),
        Cause::Mode | Cause::Alignment => same_cpu && same_target && alike(&[PAGE_SIZE]),
        Cause::CpuFeature => same_kernel && model(a) == model(b),
        Cause::VectorLength => same_kernel && model(a) == model(b) && same_features,
        Cause::AddressSpace => same_kernel && same_features,
        _ => false,
    }
}

/// Whether `cause` should make a test fail in a cell, if that is known.
fn predicts(cause: Cause, split: &Split<'_>, cells: &[&Traits]) -> Vec<Option<bool>> {
    if cause == Cause::Alignment {
        return cells.iter().map(|cell| cell.known.flag(&Key::fixed(MISALIGNED_TRAPS))).collect();
    }
    let fitting = |split: &Split<'_>, cell: &Traits| {
        let all = Condition::true_of_failures(split, &split.all().collect::<Vec<_>>());
        let fitting = all.iter().filter(|condition| condition.cause() == cause && condition.is_false_of_passes(split));
        let mut predictions = fitting.map(|condition| condition.holds(cell));
        let first = predictions.next()?;
        Some(first.filter(|_| predictions.all(|other| other == first)))
    };
    // A cause that fits on each ISA by itself says nothing of the others, where the test is taken to pass.
    let predict = |cell: &&Traits| {
        fitting(split, cell).or_else(|| fitting(&split.on(&[cell.isa()]), cell)).unwrap_or(Some(false))
    };
    cells.iter().map(predict).collect()
}

/// A failing and a passing sample that differ in `cause` alone, and were both repeated.
pub(super) fn find(cause: Cause, samples: &[Sample]) -> Option<(&Sample, &Sample)> {
    let side = |fails| samples.iter().filter(move |sample| sample.fails() == fails && sample.is_repeated());
    let mut pairs = side(true).flat_map(|failing| side(false).map(move |passing| (failing, passing)));
    let trap = Key::fixed(MISALIGNED_TRAPS);
    pairs.find(|(a, b)| {
        are_twins(cause, &a.traits, &b.traits) && (cause != Cause::Alignment || !a.traits.has_same(&trap, &b.traits))
    })
}

/// The pairs of `cells`, by their places, that could confirm `cause`: the one that should fail, and its twin.
pub(super) fn candidates(cause: Cause, split: &Split<'_>, cells: &[&Traits]) -> Vec<[usize; 2]> {
    let mut expected = predicts(cause, split, cells);
    for (expected, cell) in expected.iter_mut().zip(cells) {
        let is_in = |side: &[&Traits]| side.iter().any(|other| other.cell == cell.cell);
        if is_in(&split.failing) || is_in(&split.passing) {
            *expected = Some(is_in(&split.failing));
        }
    }
    let pairs = (0..cells.len()).flat_map(|a| (0..cells.len()).map(move |b| [a, b]));
    let is_promising = |&[a, b]: &[usize; 2]| {
        matches!((expected[a], expected[b]), (Some(true), None | Some(false)) | (None, Some(false)))
            && are_twins(cause, cells[a], cells[b])
    };
    pairs.filter(is_promising).collect()
}
