//! Streams. What a function did is read back by system calls.

use everyarch_libc::{Errno, Failure};
use everyarch_support::fact;

use crate::guarded::{Place, blank, data, text};
use crate::scratch::Scratch;
use crate::{Callee, Verdict};

rows! {
    fclose => closing,
    fopen => opening,
    fputs => putting,
    fread => reading,
    puts => putting_lines,
}

/// Lengths on each side of the usual buffer sizes.
const LENGTHS: [usize; 10] = [0, 1, 100, 1023, 1024, 4095, 4096, 4097, 8192, 9000];

const EOF: i64 = -1;
const STANDARD_OUTPUT: u64 = 1;

/// An open stream.
#[derive(Clone, Copy)]
struct Stream<'a> {
    /// Any function of its program.
    beside: Callee<'a>,
    address: u64,
}

impl<'a> Stream<'a> {
    fn on(beside: Callee<'a>, file: u64, mode: &str) -> Result<Self, Failure> {
        let address = beside.beside("fdopen")?.call([file, beside.trial.string(mode)]).reply()?.value;
        ensure!(address != 0, "fdopen fails");
        Ok(Stream { beside, address })
    }

    /// The result of a function that takes just the stream.
    fn ask(self, name: &'static str) -> Result<i64, Failure> {
        self.beside.beside(name)?.call([self.address]).result()
    }

    fn put_an_x(self) -> Verdict {
        self.beside.beside("fputc")?.call([b'X'.into(), self.address]).reply().map(drop)
    }

    /// The end-of-file and error indicators.
    fn indicators(self) -> Result<(bool, bool), Failure> {
        Ok((self.ask("feof")? != 0, self.ask("ferror")? != 0))
    }

    /// If the library has no `fclose`, it is flushed and left open.
    fn close(self) -> Verdict {
        self.ask(if self.beside.beside("fclose").is_ok() { "fclose" } else { "fflush" }).map(drop)
    }
}

fn opening(function: Callee) -> Verdict {
    let (scratch, trial) = (Scratch::new(function), function.trial);
    let try_open = |path: u64, mode: &str| {
        let (address, errno) = function.call_with_errno([path, trial.string(mode)])?.result_and_errno()?;
        Ok::<_, Failure>(if address == 0 {
            Err(errno)
        } else {
            Ok(Stream { beside: function, address: address as u64 })
        })
    };
    // Each stream is rewound and read, then rewound and given an X. The outcome is the byte read and the file's text.
    for (mode, before, expected) in [
        ("r", Some("old"), Ok((Some(b'o'), "old"))),
        ("rb", Some("old"), Ok((Some(b'o'), "old"))),
        ("r+", Some("old"), Ok((Some(b'o'), "Xld"))),
        ("rb+", Some("old"), Ok((Some(b'o'), "Xld"))),
        ("r+b", Some("old"), Ok((Some(b'o'), "Xld"))),
        ("w", Some("old"), Ok((None, "X"))),
        ("w+", Some("old"), Ok((None, "X"))),
        ("a", Some("old"), Ok((None, "oldX"))),
        ("a+", Some("old"), Ok((Some(b'o'), "oldX"))),
        ("wx", Some("old"), Err(Errno::EEXIST)),
        ("r", None, Err(Errno::ENOENT)),
        ("r+", None, Err(Errno::ENOENT)),
        ("w", None, Ok((None, "X"))),
        ("wx", None, Ok((None, "X"))),
        ("a", None, Ok((None, "X"))),
    ] {
        scratch.set(before.map(str::as_bytes))?;
        let outcome = match try_open(scratch.path, mode)? {
            Ok(stream) => {
                stream.ask("rewind")?;
                let read = u8::try_from(stream.ask("fgetc")?).ok();
                stream.ask("rewind")?;
                stream.put_an_x()?;
                stream.close()?;
                Ok((read, String::from_utf8_lossy(&scratch.contents()?).into_owned()))
            }
            Err(errno) => Err(errno),
        };
        same!(outcome, expected.map(|(read, after)| (read, after.to_owned())), "mode {mode:?} on {before:?}");
    }
    same!(try_open(trial.string(""), "r")?.err(), Some(Errno::ENOENT), "an empty path");
    same!(try_open(trial.string("."), "w")?.err(), Some(Errno::EISDIR), "writing to a folder");
    fact("unknown_mode", try_open(scratch.path, "q")?.err().map_or("opens".into(), |errno| format!("{errno:?}")));
    Ok(())
}

pub(crate) fn closing(function: Callee) -> Verdict {
    let scratch = Scratch::new(function);
    let close_with_a_byte_buffered = |file: u64| {
        let stream = Stream::on(function, file, "w")?;
        stream.put_an_x()?;
        let closed = function.call_with_errno([stream.address])?.result_and_errno()?;
        ensure!(scratch.kernel("kernel_close", [file])? < 0, "the descriptor is still open");
        Ok(closed)
    };
    same!(close_with_a_byte_buffered(scratch.open(true)?)?.0, 0, "the result");
    same!(scratch.contents()?, b"X", "the buffered byte");

    let full = scratch.kernel("kernel_open", [function.trial.string("/dev/full"), 1])?;
    same!(close_with_a_byte_buffered(full as u64)?, (EOF, Errno::ENOSPC), "a flush that fails");
    Ok(())
}

fn putting(function: Callee) -> Verdict {
    let (scratch, [arena, _]) = (Scratch::new(function), function.arenas());
    let put =
        |text: &[u8], stream: Stream| function.call([arena.string(Place::End(0), text).start, stream.address]).result();

    let stream = Stream::on(function, scratch.open(true)?, "w")?;
    for length in LENGTHS {
        ensure!(put(text(length), stream)? >= 0, "a string of {length} bytes is refused");
    }
    let result = put(b"four", stream)?;
    stream.close()?;
    let expected = [&LENGTHS.map(text).concat()[..], b"four"].concat();
    ensure!(scratch.contents()? == expected, "the file is not the strings, with nothing between them");

    let read_only = Stream::on(function, scratch.open(false)?, "r")?;
    let refusal = (put(b"x", read_only)?, read_only.indicators()?.1);
    same!(refusal, (EOF, true), "the result and error on a stream for reading");
    fact("result_for_4_bytes", result);
    Ok(())
}

pub(crate) fn putting_lines(function: Callee) -> Verdict {
    let (scratch, [arena, _]) = (Scratch::new(function), function.arenas());
    let put = |text: &[u8]| function.call([arena.string(Place::End(0), text).start]);
    // Replies must go on without standard output.
    function.beside("kernel_duplicate")?;
    scratch.kernel("kernel_close", [STANDARD_OUTPUT])?;
    same!(scratch.open(true)?, STANDARD_OUTPUT, "the lowest free descriptor");
    for length in LENGTHS {
        ensure!(put(text(length)).result()? >= 0, "a string of {length} bytes is refused");
    }
    // Null means every stream.
    function.beside("fflush")?.call([0]);
    let expected: Vec<u8> = LENGTHS.iter().flat_map(|&length| [text(length), b"\n"].concat()).collect();
    let output = scratch.contents()?;
    let end = output[output.len().saturating_sub(20)..].escape_ascii();
    ensure!(output == expected, "the output is not each string and a newline: it ends \"{end}\"");

    // The error shows once the buffer has filled, which is within a megabyte.
    scratch.kernel("kernel_close", [STANDARD_OUTPUT])?;
    let calls = Vec::from_iter((0..120).map(|_| put(text(9000))));
    let results = calls.into_iter().map(|call| call.result()).collect::<Result<Vec<_>, _>>()?;
    ensure!(results.contains(&EOF), "writing to a closed descriptor never gives EOF");
    Ok(())
}

pub(crate) fn reading(function: Callee) -> Verdict {
    let (scratch, [arena, _]) = (Scratch::new(function), function.arenas());
    let contents = [data(9000), data(8999), data(8998), data(8997)].concat();
    scratch.set(Some(&contents))?;
    let read = |to: u64, size: usize, count: usize, stream: Stream| {
        let result = function.call([to, size as u64, count as u64, stream.address]).result()?;
        Ok::<_, Failure>((result as usize, stream.indicators()?))
    };

    let (stream, mut rest) = (Stream::on(function, scratch.open(false)?, "r")?, &contents[..]);
    for (size, count) in LENGTHS.map(|length| (1, length)).into_iter().chain([(0, 5), (7, 3), (1000, 2)]) {
        let buffer = arena.blank(Place::End(0), size * count);
        let expected = (if size == 0 { 0 } else { count }, (false, false));
        same!(read(buffer.start, size, count, stream)?, expected, "{count} of {size} bytes");
        buffer.holds(&[rest.split_off(..size * count).unwrap()]);
    }

    // The file ends within an element. That one is not counted, and its bytes are indeterminate.
    let (size, whole) = (1000, rest.len() / 1000);
    assert_ne!(rest.len() % size, 0);
    let buffer = arena.blank(Place::End(0), size * (whole + 2));
    for expected in [whole, 0] {
        same!(read(buffer.start, size, whole + 2, stream)?, (expected, (true, false)), "a read past the end");
    }
    (size * whole..size * (whole + 1)).for_each(|index| buffer.set(index, blank(1)[0]));
    buffer.holds(&[&rest[..size * whole], blank(2 * size)]);

    let write_only = Stream::on(function, scratch.open(true)?, "w")?;
    same!(read(buffer.start, 1, 1, write_only)?, (0, (false, true)), "a stream for writing");
    Ok(())
}
