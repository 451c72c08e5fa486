//! The tokenisers, on random strings whose delimiters change from one call to the next.

use crate::guarded::Place;
use crate::trial::Call;
use crate::{Callee, Verdict};

/// `next` takes the string, or null to go on, and the delimiters.
fn tokenise<'a>(function: Callee<'a>, next: &dyn Fn(u64, u64) -> Call<'a>) -> Verdict {
    const DELIMITERS: [&[u8]; 5] = [b",", b", ", b" \xe9", b"", b"0123456789ABCDEFG,\xe9"];
    let (mut random, [a, b]) = (fastrand::Rng::with_seed(6), function.arenas());
    for round in 0..400 {
        let mut model: Vec<u8> = (0..round % 100).map(|_| b"abc\xf0,, \xe9"[random.usize(..8)]).collect();
        function.trial.subject.note(format!("\"{}\"", model.escape_ascii()));
        let string = a.string([Place::End(0), Place::Start(round % 64)][round / 100 % 2], &model);
        let (mut argument, mut position) = (string.start, 0);
        loop {
            let delimiters = DELIMITERS[random.usize(..DELIMITERS.len())];
            let start = (position..model.len()).find(|&index| !delimiters.contains(&model[index]));
            let token = next(argument, b.string(Place::End(0), delimiters).start);
            token.points(&string, start, format_args!("the token after byte {position}"));
            let Some(start) = start else { break };
            let end = (start..model.len()).find(|&index| delimiters.contains(&model[index]));
            end.inspect(|&end| model[end] = 0);
            (argument, position) = (0, end.map_or(model.len(), |end| end + 1));
        }
        next(0, b.string(Place::End(0), b"").start).points(&string, None, "a call after the last token");
        string.holds(&[&model, &[0]]);
    }
    Ok(())
}

pub(super) fn strtok(function: Callee) -> Verdict {
    tokenise(function, &|string, delimiters| function.call([string, delimiters]))
}

pub(super) fn strtok_r(function: Callee) -> Verdict {
    let trial = function.trial;
    let ([state, other_state], other, space) =
        ([(); 2].map(|()| trial.allocate(8, 8)), trial.string("x y"), trial.string(" "));
    // Another string is begun before each call, which must disturb nothing.
    tokenise(function, &|string, delimiters| {
        trial.subject.write(other, b"x y");
        function.call([other, space, other_state]);
        function.call([string, delimiters, state])
    })
}
