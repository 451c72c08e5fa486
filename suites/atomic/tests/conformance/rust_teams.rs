//! Teams, their collectives and signals in the safe Rust interface, and what calls that do not match give.

use everyarch_atomic::{Ending, Error, MAX_TEAMS, Op, Pe, Signal, Team};

use crate::{openmpi, programs};

/// More `u64`s than pass through a stage at once, on any target.
const LONG: usize = 8200;

pub(crate) fn program() {
    let pe = Pe::join().unwrap();
    splits(&pe).unwrap();
    signals(&pe).unwrap();
    mismatches(&pe).unwrap();
}

/// PE 1 leaves without a word, and no later call of PE 0 may pass for its part.
pub(crate) fn deserted_program() {
    let pe = Pe::join().unwrap();
    if pe.rank() == 1 {
        std::process::exit(0);
    }
    for _ in 0..2 {
        assert!(matches!(pe.barrier(), Err(Error::PeEnded { pe: 1 })));
    }
}

fn splits(pe: &Pe) -> Result<(), Error> {
    let (world, me, n) = (pe.world(), pe.rank(), pe.count());
    let backwards = world.split_strided(n - 1, -1, n)?.expect("every PE is in it");
    collectives(&backwards, &(0..n).rev().collect::<Vec<_>>(), LONG)?;
    let (row, column) = world.split_2d(2)?;
    collectives(&row, &(0..n).filter(|pe| pe / 2 == me / 2).collect::<Vec<_>>(), 0)?;
    collectives(&column, &(me % 2..n).step_by(2).collect::<Vec<_>>(), 1)?;
    assert_eq!([backwards.translate(0, &world), world.translate(n, &world)], [Some(n - 1), None]);
    assert_eq!(world.translate(1 - me % 2, &column), None);

    let ranks = pe.alloc::<usize>(1)?;
    pe.at(&ranks[0], me)?.set(me);
    backwards.barrier()?;
    assert_eq!(backwards.at(&ranks[0], 0)?.fetch(), n - 1);
    assert!(matches!(row.at(&ranks[0], 2), Err(Error::NoSuchPe { pe: 2, .. })));
    assert_eq!(backwards.split_strided(0, 0, 1)?.map(|team| team.count()), (me == n - 1).then_some(1));
    assert!(matches!(world.split_strided(1, isize::MAX, usize::MAX), Err(Error::Invalid(_))));
    assert!(matches!(world.split_2d(0), Err(Error::Invalid(_))));

    let rest = (3..MAX_TEAMS).map(|_| world.split_strided(0, 1, 1)).collect::<Result<Vec<_>, _>>()?;
    assert!(matches!(world.split_strided(0, 1, n), Err(Error::TooManyTeams)));
    drop(rest);
    assert!(world.split_strided(0, 1, n)?.is_some(), "a dropped team gives its place back");
    backwards.destroy()
}

/// `members` are the job's numbers of the team's PEs.
fn collectives(team: &Team, members: &[usize], len: usize) -> Result<(), Error> {
    let values = |pe: usize, len: usize| (0..len as u64).map(|index| index << 32 | pe as u64).collect::<Vec<_>>();
    let joined = |part: &dyn Fn(usize) -> Vec<u64>| members.iter().flat_map(|&pe| part(pe)).collect::<Vec<_>>();
    let (me, n) = (members[team.rank()], team.count());
    assert_eq!(n, members.len());

    let mut data = values(me, len);
    team.broadcast(&mut data, n - 1)?;
    assert!(data == values(members[n - 1], len), "broadcast");
    let mut data = values(1 << me, len);
    team.reduce(Op::Bor, &mut data)?;
    assert!(data == values(members.iter().map(|pe| 1 << pe).sum(), len), "reduce");
    assert!(team.fcollect(&values(me, len))? == joined(&|pe| values(pe, len)), "fcollect");
    assert!(team.collect(&values(me, len * (me % 3) / 2))? == joined(&|pe| values(pe, len * (pe % 3) / 2)), "collect");

    let (each, mut dest) = (len.div_ceil(n), vec![0; len.div_ceil(n) * n]);
    team.alltoall(&mut dest, &values(me, each * n))?;
    assert!(dest == joined(&|pe| values(pe, each * n)[team.rank() * each..][..each].to_vec()), "alltoall");
    let mut dest = vec![7; 2 * n];
    team.alltoalls(&mut dest, &values(me, 3 * n - 2), 2, 3)?;
    assert_eq!(dest, joined(&|pe| vec![values(pe, 3 * n)[3 * team.rank()], 7]));
    assert!(matches!(team.alltoalls(&mut dest, &[0; 2], 0, 1), Err(Error::Invalid(_))));
    assert!(matches!(team.alltoalls::<u8>(&mut [], &[], 1, 0), Err(Error::Invalid(_))));
    assert!(matches!(team.alltoalls::<u8>(&mut [], &[], 0, 1), Err(Error::Invalid(_))));
    assert!(matches!(team.alltoall(&mut dest, &vec![0; n]), Err(Error::Invalid(_))));
    Ok(())
}

fn signals(pe: &Pe) -> Result<(), Error> {
    let (data, signal, me, n) = (pe.alloc::<u16>(2)?, pe.alloc::<u64>(1)?, pe.rank(), pe.count());
    assert!(matches!(pe.put_signal(&data, &[1], &signal[0], Signal::Set(1), me), Err(Error::Invalid(_))));
    assert_eq!(pe.at(&signal[0], me)?.swap(9), 0);
    pe.barrier()?;
    pe.put_signal(&data[..1], &[me as u16], &signal[0], Signal::Set(u64::MAX), (me + 1) % n)?;
    pe.put_signal(&data[1..], &[u16::MAX], &signal[0], Signal::Add(3), (me + 1) % n)?;
    pe.at(&signal[0], me)?.wait_until(|value| value == 2);
    let mut received = [0; 2];
    pe.get(&mut received, &data, me)?;
    assert_eq!(received, [((me + n - 1) % n) as u16, u16::MAX]);
    Ok(())
}

/// The last PE is the odd one out. Every PE gets the error, and the job goes on.
fn mismatches(pe: &Pe) -> Result<(), Error> {
    let (world, last) = (pe.world(), pe.count() - 1);
    let odd = usize::from(pe.rank() == last);
    let differs = |result: Result<(), Error>, expected: &str| {
        assert!(
            matches!(result, Err(Error::Mismatch { pes, what }) if (pes, what) == ([0, last], expected)),
            "{result:?}"
        );
    };
    differs(if odd == 1 { pe.barrier() } else { pe.alloc::<u8>(1).map(drop) }, "the function");
    differs(pe.alloc::<u8>(1 + 100 * odd).map(drop), "the size");
    differs(pe.broadcast(&mut [0u8], 99 * odd), "the root");
    differs(pe.broadcast(&mut [0u8], odd << (usize::BITS - 1)), "the root");
    differs(pe.broadcast(&mut [0u8; 2][odd..], 0), "the number of elements");
    differs(
        if odd == 1 { pe.reduce(Op::Sum, &mut [0u32]) } else { pe.reduce(Op::Sum, &mut [0f32]) },
        "the element type",
    );
    differs(pe.reduce([Op::Sum, Op::Bxor][odd], &mut [0f32]), "the operator");
    differs(world.fcollect(&[0u8][odd..]).map(drop), "the number of elements");
    differs(world.alltoalls::<u8>(&mut [], &[], 1, 1 + odd), "the stride of source");
    differs(world.split_strided(0, 1, 1 + odd).map(drop), "the size");
    differs(world.split_2d(odd).map(drop), "the width");

    let team = world.split_strided(0, 1, pe.count())?.expect("every PE is in it");
    if odd == 1 {
        differs(team.destroy(), "the function");
    } else {
        differs(team.barrier(), "the function");
        std::mem::forget(team);
    }

    // A block that only one PE drops is freed in none, so the heaps stay alike.
    let block = pe.alloc::<u32>(1)?;
    if odd == 1 {
        drop(block);
    } else {
        differs(pe.barrier(), "the function");
        std::mem::forget(block);
    }
    let counter = pe.alloc::<usize>(1)?;
    pe.at(&counter[0], 0)?.fetch_add(1);
    pe.barrier()?;
    assert_eq!(pe.at(&counter[0], 0)?.fetch(), pe.count());
    Ok(())
}

fn run_between(pes: usize) {
    if openmpi::skips() {
        return;
    }
    let (ending, output) = programs::run(pes, "rust-teams all", &[]);
    let last = pes - 1;
    let report =
        format!("dropping a Block on PE {last}: the collective calls of PEs 0 and {last} differ in the function\n");
    assert_eq!((ending, output), (Ending::Completed, report));
}

#[test]
fn between_2_pes() {
    run_between(2);
}

#[test]
fn between_3_pes() {
    run_between(3);
}

#[test]
fn between_8_pes() {
    run_between(8);
}

#[test]
fn every_call_fails_once_a_pe_has_ended() {
    if openmpi::skips() {
        return;
    }
    assert_eq!(programs::run(2, "rust-teams deserted", &[]), (Ending::Completed, String::new()));
}
