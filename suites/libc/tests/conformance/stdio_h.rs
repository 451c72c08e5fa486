//! Streams. What a function did is read back through Rust's own file calls.

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::fd::{IntoRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::MutexGuard;

use everyarch_support::fact;
use libc::{EOF, FILE};

use crate::Verdict;
use crate::child::{self, RETURNED};
use crate::errno::{self, Errno};
use crate::guarded::{Arena, Place, blank, data, text};

rows! {
    fclose => closing,
    fopen => opening,
    fputs => putting,
    fread => reading,
    puts => putting_lines,
}

/// Lengths on each side of the usual buffer sizes.
const LENGTHS: [usize; 10] = [0, 1, 100, 1023, 1024, 4095, 4096, 4097, 8192, 9000];

type Close = unsafe extern "C" fn(*mut FILE) -> c_int;

/// A path for one file, which is removed afterwards. No test forks while it exists.
struct Scratch {
    path: PathBuf,
    _lock: MutexGuard<'static, ()>,
}

impl Scratch {
    fn new() -> Self {
        let name = format!("everyarch-libc-{}-{:x}", std::process::id(), fastrand::u64(..));
        Self { path: std::env::temp_dir().join(name), _lock: child::no_other_fork() }
    }

    fn contents(&self) -> Option<Vec<u8>> {
        fs::read(&self.path).ok()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// An open stream. If the C library has no `fclose`, it is flushed and left open.
struct Stream(*mut FILE);

impl Stream {
    fn on(file: impl Into<OwnedFd>, mode: &CStr) -> Self {
        // SAFETY: the stream takes over a descriptor that nothing else owns.
        let stream = unsafe { libc::fdopen(file.into().into_raw_fd(), mode.as_ptr()) };
        assert!(!stream.is_null(), "fdopen: {}", std::io::Error::last_os_error());
        Self(stream)
    }

    /// The end-of-file and error indicators.
    fn indicators(&self) -> (bool, bool) {
        // SAFETY: the stream is open.
        unsafe { (libc::feof(self.0) != 0, libc::ferror(self.0) != 0) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the signature is that of `fclose`, and the stream is not used again.
        unsafe { crate::find::<Close>("fclose").unwrap_or(libc::fflush)(self.0) };
    }
}

fn opening(function: unsafe extern "C" fn(*const c_char, *const c_char) -> *mut FILE) -> Verdict {
    let scratch = Scratch::new();
    let path = CString::new(scratch.path.as_os_str().as_bytes()).unwrap();
    let try_open = |path: &CStr, mode: &CStr| {
        // SAFETY: both arguments are strings.
        let (stream, errno) = errno::after(|| unsafe { function(path.as_ptr(), mode.as_ptr()) });
        if stream.is_null() { Err(errno) } else { Ok(Stream(stream)) }
    };
    // Each stream is rewound and read, then rewound and given an X. The outcome is the byte read and the file's text.
    for (mode, before, expected) in [
        (c"r", Some("old"), Ok((Some(b'o'), "old"))),
        (c"rb", Some("old"), Ok((Some(b'o'), "old"))),
        (c"r+", Some("old"), Ok((Some(b'o'), "Xld"))),
        (c"rb+", Some("old"), Ok((Some(b'o'), "Xld"))),
        (c"r+b", Some("old"), Ok((Some(b'o'), "Xld"))),
        (c"w", Some("old"), Ok((None, "X"))),
        (c"w+", Some("old"), Ok((None, "X"))),
        (c"a", Some("old"), Ok((None, "oldX"))),
        (c"a+", Some("old"), Ok((Some(b'o'), "oldX"))),
        (c"wx", Some("old"), Err(Errno(libc::EEXIST))),
        (c"r", None, Err(Errno(libc::ENOENT))),
        (c"r+", None, Err(Errno(libc::ENOENT))),
        (c"w", None, Ok((None, "X"))),
        (c"wx", None, Ok((None, "X"))),
        (c"a", None, Ok((None, "X"))),
    ] {
        let _ = fs::remove_file(&scratch.path);
        before.inspect(|text| fs::write(&scratch.path, text).unwrap());
        // SAFETY: the stream is open.
        let read = try_open(&path, mode).map(|stream| unsafe {
            libc::rewind(stream.0);
            let read = u8::try_from(libc::fgetc(stream.0)).ok();
            libc::rewind(stream.0);
            libc::fputc(b'X'.into(), stream.0);
            read
        });
        let after = String::from_utf8(scratch.contents().unwrap_or_default()).unwrap();
        same!(read.map(|read| (read, after.as_str())), expected, "mode {mode:?} on {before:?}");
    }
    same!(try_open(c"", c"r").err(), Some(Errno(libc::ENOENT)), "an empty path");
    same!(try_open(c".", c"w").err(), Some(Errno(libc::EISDIR)), "writing to a folder");
    fact("unknown_mode", try_open(&path, c"q").err().map_or("opens".into(), |errno| format!("{errno:?}")));
    Ok(())
}

pub(crate) fn closing(function: Close) -> Verdict {
    let _lock = child::no_other_fork();
    // The far end of a socket pair sees both the flush and the close, and can make the flush fail.
    let close_with_a_byte_buffered = |near: UnixStream| {
        let stream = std::mem::ManuallyDrop::new(Stream::on(near, c"w"));
        // SAFETY: the stream is open, and is not used after it is closed.
        errno::after(|| unsafe {
            libc::fputc(b'X'.into(), stream.0);
            function(stream.0)
        })
    };

    let (near, mut far) = UnixStream::pair().unwrap();
    far.set_nonblocking(true).unwrap();
    same!(close_with_a_byte_buffered(near).0, 0, "the result");
    let mut received = Vec::new();
    let end: Result<usize, ErrorKind> = far.read_to_end(&mut received).map_err(|error| error.kind());
    same!((&received[..], end), (&b"X"[..], Ok(1)), "the buffered byte, and then the end of the file");

    let (near, _) = UnixStream::pair().unwrap();
    same!(close_with_a_byte_buffered(near), (EOF, Errno(libc::EPIPE)), "a flush that fails");
    Ok(())
}

fn putting(function: unsafe extern "C" fn(*const u8, *mut FILE) -> c_int) -> Verdict {
    let (scratch, mut arena) = (Scratch::new(), Arena::new());
    // SAFETY: the buffer is a string and the stream is open.
    let mut put = |text: &[u8], stream: &Stream| unsafe { function(arena.string(Place::End(0), text).start, stream.0) };

    let stream = Stream::on(File::create_new(&scratch.path).unwrap(), c"w");
    for length in LENGTHS {
        ensure!(put(text(length), &stream) >= 0, "a string of {length} bytes is refused");
    }
    let result = put(b"four", &stream);
    drop(stream);
    let expected = [&LENGTHS.map(text).concat()[..], b"four"].concat();
    ensure!(scratch.contents() == Some(expected), "the file is not the strings, with nothing between them");

    let read_only = Stream::on(File::open(&scratch.path).unwrap(), c"r");
    same!(
        (put(b"x", &read_only), read_only.indicators().1),
        (EOF, true),
        "the result and error on a stream for reading"
    );
    fact("result_for_4_bytes", result);
    Ok(())
}

pub(crate) fn putting_lines(function: unsafe extern "C" fn(*const u8) -> c_int) -> Verdict {
    // SAFETY: the buffer is a string.
    let put = |text: &[u8]| unsafe { function(Arena::new().string(Place::End(0), text).start) };
    let (end, output) = child::run(libc::STDOUT_FILENO, &|| {
        let results = LENGTHS.map(|length| put(text(length)));
        // SAFETY: null means every stream.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        child::say(if results.iter().all(|&result| result >= 0) { "" } else { "a result is negative" });
    });
    same!(end, RETURNED, "the child's end");
    let expected: Vec<u8> = LENGTHS.iter().flat_map(|&length| [text(length), b"\n"].concat()).collect();
    ensure!(
        output == expected,
        "the output is not each string and a newline: it ends \"{}\"",
        output[output.len().saturating_sub(20)..].escape_ascii()
    );

    // The error shows once the buffer has filled, which is within a megabyte.
    let (end, _) = child::run(libc::STDOUT_FILENO, &|| {
        // SAFETY: the child has no other use for the descriptor, and nothing to flush.
        unsafe {
            libc::close(libc::STDOUT_FILENO);
            libc::_exit((0..120).any(|_| put(text(9000)) == EOF).into());
        }
    });
    ensure!(end == child::End::Exit(1), "writing to a closed descriptor never gives EOF: {end:?}");
    Ok(())
}

pub(crate) fn reading(function: unsafe extern "C" fn(*mut u8, usize, usize, *mut FILE) -> usize) -> Verdict {
    let (scratch, mut arena) = (Scratch::new(), Arena::new());
    let contents = [data(9000), data(8999), data(8998), data(8997)].concat();
    fs::write(&scratch.path, &contents).unwrap();
    let reader = || Stream::on(File::open(&scratch.path).unwrap(), c"r");

    let (stream, mut rest) = (reader(), &contents[..]);
    for (size, count) in LENGTHS.map(|length| (1, length)).into_iter().chain([(0, 5), (7, 3), (1000, 2)]) {
        let buffer = arena.blank(Place::End(0), size * count);
        // SAFETY: the buffer has room for every element, and the stream is open.
        let result = unsafe { function(buffer.start, size, count, stream.0) };
        same!(
            (result, stream.indicators()),
            (if size == 0 { 0 } else { count }, (false, false)),
            "{count} of {size} bytes"
        );
        buffer.holds(&[rest.split_off(..size * count).unwrap()])?;
    }

    // The file ends within an element. That one is not counted, and its bytes are indeterminate.
    let (size, whole) = (1000, rest.len() / 1000);
    assert_ne!(rest.len() % size, 0);
    let buffer = arena.blank(Place::End(0), size * (whole + 2));
    for expected in [whole, 0] {
        // SAFETY: as above.
        let result = unsafe { function(buffer.start, size, whole + 2, stream.0) };
        same!((result, stream.indicators()), (expected, (true, false)), "a read past the end");
    }
    (size * whole..size * (whole + 1)).for_each(|index| buffer.set(index, blank(1)[0]));
    buffer.holds(&[&rest[..size * whole], blank(2 * size)])?;

    let write_only = Stream::on(File::create(&scratch.path).unwrap(), c"w");
    // SAFETY: as above.
    let result = unsafe { function(buffer.start, 1, 1, write_only.0) };
    same!((result, write_only.indicators()), (0, (false, true)), "a stream for writing");
    Ok(())
}
