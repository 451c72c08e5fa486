//! The tokenisers, on random strings whose delimiters change from one call to the next.

use std::ptr::null_mut;

use crate::Verdict;
use crate::guarded::{Arena, Place};

/// Takes the string, or null to go on, and the delimiters.
type Next<'a> = &'a mut dyn FnMut(*mut u8, *const u8) -> *mut u8;

fn tokenise(next: Next) -> Verdict {
    const DELIMITERS: [&[u8]; 5] = [b",", b", ", b" \xe9", b"", b"0123456789ABCDEFG,\xe9"];
    let (mut random, mut a, mut b) = (fastrand::Rng::with_seed(6), Arena::new(), Arena::new());
    for round in 0..400 {
        let mut model: Vec<u8> = (0..round % 100).map(|_| b"abc\xf0,, \xe9"[random.usize(..8)]).collect();
        let original = model.escape_ascii().to_string();
        let string = a.string([Place::End(0), Place::Start(round % 64)][round / 100 % 2], &model);
        let (mut argument, mut position) = (string.start, 0);
        loop {
            let delimiters = DELIMITERS[random.usize(..DELIMITERS.len())];
            let start = (position..model.len()).find(|&index| !delimiters.contains(&model[index]));
            let token = next(argument, b.string(Place::End(0), delimiters).start);
            same!(string.index(token), start, "the token after byte {position} of \"{original}\"");
            let Some(start) = start else { break };
            let end = (start..model.len()).find(|&index| delimiters.contains(&model[index]));
            end.inspect(|&end| model[end] = 0);
            (argument, position) = (null_mut(), end.map_or(model.len(), |end| end + 1));
        }
        same!(next(null_mut(), c"".as_ptr().cast()), null_mut(), "a call after the last token of \"{original}\"");
        string.holds(&[&model, &[0]])?;
    }
    Ok(())
}

pub(super) fn strtok(function: unsafe extern "C" fn(*mut u8, *const u8) -> *mut u8) -> Verdict {
    // SAFETY: the arguments are strings, and no other test uses the function's hidden state.
    tokenise(&mut |string, delimiters| unsafe { function(string, delimiters) })
}

pub(super) fn strtok_r(function: unsafe extern "C" fn(*mut u8, *const u8, *mut *mut u8) -> *mut u8) -> Verdict {
    let mut state = null_mut();
    // SAFETY: the arguments are strings. Another string is begun before each call, which must disturb nothing.
    tokenise(&mut |string, delimiters| unsafe {
        let (mut other, mut other_state) = (*b"x y\0", null_mut());
        function(other.as_mut_ptr(), c" ".as_ptr().cast(), &mut other_state);
        function(string, delimiters, &mut state)
    })
}
