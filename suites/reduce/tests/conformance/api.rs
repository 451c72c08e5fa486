//! The typed interface, and what it refuses.

use everyarch_reduce::{Complex, Datatype, Error, Located, Mask, Op, Reducer, reduce, reduce_into};

use crate::reference;

#[test]
fn typed_slices_reach_the_kernel_of_their_type() {
    let mut bytes = [-1i8, 1];
    reduce(Op::Max, &[1, -1], &mut bytes).unwrap();
    assert_eq!(bytes, [1, 1]);

    let (a, mut out): (Vec<u64>, _) = ((0..100).collect(), [0; 100]);
    reduce_into(Op::Prod, &a, &a, &mut out).unwrap();
    assert_eq!(out, std::array::from_fn(|i| (i * i) as u64));

    let mut flags = [false, true, false, true];
    reduce(Op::Lxor, &[false, false, true, true], &mut flags).unwrap();
    assert_eq!(flags, [false, true, true, false]);

    let mut complex = [Complex { re: 3.0f64, im: 4.0 }; 2];
    reduce(Op::Prod, &[Complex { re: 1.0, im: 2.0 }, Complex { re: 0.0, im: 1.0 }], &mut complex).unwrap();
    assert_eq!(complex, [Complex { re: -5.0, im: 10.0 }, Complex { re: -4.0, im: 3.0 }]);

    let at = |value: f64, index| Located { value, index };
    let mut located = [at(1.0, 5), at(2.0, 5), at(3.0, 5)];
    reduce(Op::MinLoc, &[at(2.0, 3); 3], &mut located).unwrap();
    assert_eq!(located, [at(1.0, 5), at(2.0, 3), at(2.0, 3)]);
}

#[test]
fn empty_slices_are_no_error() {
    assert_eq!(reduce::<f32>(Op::Sum, &[], &mut []), Ok(()));
    assert_eq!(reduce_into::<u8>(Op::Bor, &[], &[], &mut []), Ok(()));
}

#[test]
fn exactly_the_invalid_pairs_are_refused() {
    let reducer = Reducer::new(Mask::ALL);
    for &op in Op::ALL {
        for &datatype in Datatype::ALL {
            let valid = reference::is_valid(op, datatype);
            let expected = if valid { Ok(()) } else { Err(Error::Undefined { op, datatype }) };
            assert_eq!(op.supports(datatype), valid, "{op} of {datatype}");
            assert_eq!(reducer.backend(op, datatype).map(drop), expected);
            assert_eq!(reducer.reduce_bytes(op, datatype, &[], &mut []), expected);
            assert_eq!(reducer.reduce_bytes_into(op, datatype, &[], &[], &mut []), expected);
        }
    }
    assert_eq!(
        reduce(Op::Bxor, &[1.0f32], &mut [2.0]).unwrap_err().to_string(),
        "bxor is not defined for f32; it takes i8, u8, i16, u16, i32, u32, i64, u64"
    );
}

#[test]
fn bad_lengths_are_refused_before_anything_is_written() {
    let reducer = Reducer::new(Mask::ALL);
    let (op, datatype, mut out) = (Op::Sum, Datatype::U16, [7u8; 4]);
    for input in [&[1u8; 2][..], &[1; 6]] {
        let unequal = Err(Error::UnequalLengths { input: input.len(), output: 4 });
        assert_eq!(reducer.reduce(op, input, &mut out), unequal);
        assert_eq!(reducer.reduce_into(op, input, &[1; 4], &mut out), unequal);
        assert_eq!(reducer.reduce_into(op, &[1; 4], input, &mut out), unequal);
        assert_eq!(reducer.reduce_bytes(op, datatype, input, &mut out), unequal);
        assert_eq!(reducer.reduce_bytes_into(op, datatype, input, &[1; 4], &mut out), unequal);
        assert_eq!(reducer.reduce_bytes_into(op, datatype, &[1; 4], input, &mut out), unequal);
    }
    let partial = Err(Error::PartialElement { bytes: 3, datatype });
    assert_eq!(reducer.reduce_bytes(op, datatype, &[1; 3], &mut out[..3]), partial);
    assert_eq!(reducer.reduce_bytes_into(op, datatype, &[1; 3], &[1; 3], &mut out[..3]), partial);
    assert_eq!(out, [7; 4]);
}
