//! Calls a function such as `strtol`, which tells where it stopped through a pointer.

use everyarch_libc::{Errno, Failure, Reply};

use crate::Callee;
use crate::guarded::Place;
use crate::trial::{Call, index};

pub(crate) struct Parser<'a> {
    function: Callee<'a>,
    load_pointer: Callee<'a>,
    /// The place for the end.
    end: u64,
}

/// A text that has been given to the function.
pub(crate) struct Asked<'a> {
    start: u64,
    call: Call<'a>,
    end: Call<'a>,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(function: Callee<'a>) -> Result<Self, Failure> {
        Ok(Parser { function, load_pointer: function.beside("load_pointer")?, end: function.trial.allocate(8, 8) })
    }

    /// `text` ends at a guard page. A function for floating point has no parameter for the `base`.
    pub(crate) fn ask(&self, text: &str, base: u64) -> Result<Asked<'a>, Failure> {
        let subject = self.function.trial.subject;
        subject.note(format!("{text:?}"));
        subject.write(self.end, &[0; 8]);
        let start = self.function.arenas()[0].string(Place::End(0), text.as_bytes()).start;
        let call = self.function.call_with_errno([start, self.end, base])?;
        Ok(Asked { start, call, end: self.load_pointer.call([self.end]) })
    }

    /// The result, how far the function read, and what it did to `errno`.
    pub(crate) fn answer(&self, Asked { start, call, end }: Asked) -> Result<(Reply, Option<usize>, Errno), Failure> {
        Ok((call.reply()?, index(end.reply()?.value, start), call.result_and_errno()?.1))
    }
}
