//! Every slot of every subject, in groups small enough that one known fault does not hide another.

use everyarch_reduce::{Datatype, Op};

use crate::{cases, reference};

const BYTES: &[Datatype] = &[Datatype::I8, Datatype::U8];
const SHORTS: &[Datatype] = &[Datatype::I16, Datatype::U16];
const WORDS: &[Datatype] = &[Datatype::I32, Datatype::U32, Datatype::I64, Datatype::U64];
const INTEGERS: &[&[Datatype]] = &[BYTES, SHORTS, WORDS];
const FLOATS: &[Datatype] = &[Datatype::F32, Datatype::F64];
const COMPLEX: &[Datatype] = &[Datatype::ComplexF32, Datatype::ComplexF64];
const LOCATED: &[Datatype] =
    &[Datatype::LocatedI16, Datatype::LocatedI32, Datatype::LocatedI64, Datatype::LocatedF32, Datatype::LocatedF64];

macro_rules! groups {
    ($($name:ident: $($op:ident)+, $datatypes:expr;)*) => {
        const GROUPS: &[(&[Op], &[&[Datatype]])] = &[$((&[$(Op::$op),+], $datatypes)),*];

        $(#[test]
        fn $name() {
            conforms(&[$(Op::$op),+], $datatypes);
        })*
    };
}

groups! {
    max_of_integers: Max, INTEGERS;
    min_of_integers: Min, INTEGERS;
    max_of_floats: Max, &[FLOATS];
    min_of_floats: Min, &[FLOATS];
    sum_of_8_bit_integers: Sum, &[BYTES];
    sum_of_16_bit_integers: Sum, &[SHORTS];
    sum_of_wider_integers: Sum, &[WORDS];
    sum_of_floats: Sum, &[FLOATS];
    prod_of_integers: Prod, INTEGERS;
    prod_of_floats: Prod, &[FLOATS];
    sum_and_prod_of_complex_numbers: Sum Prod, &[COMPLEX];
    bitwise: Band Bor Bxor, INTEGERS;
    logical: Land Lor Lxor, &[BYTES, SHORTS, WORDS, &[Datatype::Bool]];
    maxloc_and_minloc: MaxLoc MinLoc, &[LOCATED];
}

fn conforms(ops: &[Op], datatypes: &[&[Datatype]]) {
    let (mut failures, mut tested) = (Vec::new(), 0);
    for &op in ops {
        for datatype in datatypes.concat() {
            let subjects = crate::subjects(op, datatype);
            tested += subjects.len();
            failures.extend(cases::check(&subjects));
        }
    }
    assert!(tested > 0, "there was nothing to test");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_groups_cover_each_valid_slot_once() {
    for &op in Op::ALL {
        for &datatype in Datatype::ALL {
            let groups = GROUPS.iter().filter(|(ops, types)| ops.contains(&op) && types.concat().contains(&datatype));
            assert_eq!(groups.count(), usize::from(reference::is_valid(op, datatype)), "{op} of {datatype}");
        }
    }
}

/// Open MPI 5.0.7 with AVX saturates in its vector loop and wraps in its scalar tail.
#[test]
fn sixty_seven_bytes_wrap_at_both_ends() {
    for subject in crate::subjects(Op::Sum, Datatype::U8) {
        let mut sums = [100; 67];
        subject.two_buffers(&[200; 67], &mut sums);
        assert!(sums == [44; 67], "{}: 200 + 100 is {} first and {} last", subject.name(), sums[0], sums[66]);
    }
}
