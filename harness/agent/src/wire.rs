//! The messages between the harness and whatever runs processes for it. Both sides compile this one file.
//!
//! A frame is a kind byte, a process number, a length and that many bytes of fields. Numbers are little-endian, and
//! a byte string or a list starts with its length.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// How many bytes of a process's output may be sent before the other side has said that it took them.
pub(crate) const WINDOW: u64 = 1 << 20;
const MAX_FRAME: usize = 64 << 20;

/// Channel numbers of [`Message::Output`]; side files follow in order.
pub(crate) const STDOUT: u64 = 0;
pub(crate) const STDERR: u64 = 1;
pub(crate) const FIRST_SIDE_FILE: u64 = 2;

/// The folder, in a board's folder for the run, under which the host's files are kept at their whole paths.
pub(crate) const COPIES: &str = "files";
/// What stands for a [`Piece`]'s mode if it is no file.
pub(crate) const FOLDER: u64 = 1 << 32;
pub(crate) const LINK: u64 = 2 << 32;
/// The file or link is to be removed, as before it is sent again.
pub(crate) const GONE: u64 = 3 << 32;

/// A folder, a symbolic link, or bytes to append to a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Piece {
    pub(crate) path: OsString,
    pub(crate) mode: u64,
    pub(crate) bytes: Vec<u8>,
}

/// A process to start.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spawn {
    pub(crate) program: OsString,
    /// The whole argument vector, from the program's name on.
    pub(crate) argv: Vec<OsString>,
    /// The whole environment in a guest. On a board it goes over that of the login.
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) folder: OsString,
    /// Files that the process will create, to be sent as they grow and then removed.
    pub(crate) side_files: Vec<OsString>,
    /// Whether standard input follows; otherwise it is empty.
    pub(crate) input: bool,
    /// Whether standard error is the same pipe as standard output.
    pub(crate) joined: bool,
    /// Whether the three streams are one pseudo-terminal.
    pub(crate) terminal: bool,
}

/// What a guest needs after each restore. A board takes only the shares.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Setup {
    pub(crate) unix_nanoseconds: u64,
    pub(crate) seed: Vec<u8>,
    /// The user and group that processes run as.
    pub(crate) owner: (u64, u64),
    /// Where to mount the 9p shares `share0`, `share1` and so on.
    pub(crate) shares: Vec<OsString>,
    /// Symbolic links to make, as (link, target).
    pub(crate) links: Vec<(OsString, OsString)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Message {
    Setup(Setup),
    /// Asks for [`Message::Ready`].
    Ping,
    /// Sent after boot, and in answer to a set-up or a ping.
    Ready,
    Spawn(Spawn),
    /// Standard input; empty at its end. The next is sent after [`Message::Taken`].
    Input(Vec<u8>),
    /// So many bytes of input or output were consumed.
    Taken(u64),
    Signal(u64),
    /// A channel number and its bytes.
    Output((u64, Vec<u8>)),
    Exited(u64),
    Killed(u64),
    /// A process did not start, or the set-up failed.
    Failed(OsString),
    Copy(Piece),
}

trait Field: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn get(input: &mut &[u8]) -> Option<Self>;
}

fn take<'a>(input: &mut &'a [u8], count: usize) -> Option<&'a [u8]> {
    let taken = input.get(..count)?;
    *input = &input[count..];
    Some(taken)
}

fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    (bytes.len() as u64).put(out);
    out.extend_from_slice(bytes);
}

impl Field for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_le_bytes());
    }
    fn get(input: &mut &[u8]) -> Option<Self> {
        Some(u64::from_le_bytes(take(input, 8)?.try_into().ok()?))
    }
}

impl Field for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }
    fn get(input: &mut &[u8]) -> Option<Self> {
        Some(take(input, 1)? != [0])
    }
}

impl Field for Vec<u8> {
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self, out);
    }
    fn get(input: &mut &[u8]) -> Option<Self> {
        let count = u64::get(input)?.try_into().ok()?;
        take(input, count).map(<[u8]>::to_vec)
    }
}

impl Field for OsString {
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self.as_bytes(), out);
    }
    fn get(input: &mut &[u8]) -> Option<Self> {
        Field::get(input).map(OsString::from_vec)
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }
    fn get(input: &mut &[u8]) -> Option<Self> {
        Some((A::get(input)?, B::get(input)?))
    }
}

impl<T: Field> Field for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        self.iter().for_each(|item| item.put(out));
    }
    fn get(input: &mut &[u8]) -> Option<Self> {
        (0..u64::get(input)?).map(|_| T::get(input)).collect()
    }
}

macro_rules! record {
    ($name:ident: $($field:ident),*) => {
        impl Field for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }
            fn get(input: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: Field::get(input)?),* })
            }
        }
    };
}

record!(Spawn: program, argv, env, folder, side_files, input, joined, terminal);
record!(Piece: path, mode, bytes);
record!(Setup: unix_nanoseconds, seed, owner, shares, links);

macro_rules! kinds {
    ($($kind:literal $variant:ident $(($value:ident))?),*) => {
        impl Message {
            fn put(&self, out: &mut Vec<u8>) -> u8 {
                match self {
                    $(Message::$variant $(($value))? => {
                        $($value.put(out);)?
                        $kind
                    })*
                }
            }
            fn get(kind: u8, input: &mut &[u8]) -> Option<Self> {
                match kind {
                    $($kind => {
                        $(let $value = Field::get(input)?;)?
                        Some(Message::$variant $(($value))?)
                    })*
                    _ => None,
                }
            }
        }
    };
}

kinds!(
    1 Setup(v), 2 Ping, 3 Ready, 4 Spawn(v), 5 Input(v), 6 Taken(v), 7 Signal(v), 8 Output(v), 9 Exited(v),
    10 Killed(v), 11 Failed(v), 12 Copy(v)
);

const HEADER: usize = 9;

impl Message {
    /// The frame that carries this message about process number `process`; 0 stands for the machine itself.
    pub(crate) fn frame(&self, process: u32) -> Vec<u8> {
        let mut frame = vec![0; HEADER];
        frame[0] = self.put(&mut frame);
        let length = (frame.len() - HEADER) as u32;
        frame[1..5].copy_from_slice(&process.to_le_bytes());
        frame[5..HEADER].copy_from_slice(&length.to_le_bytes());
        frame
    }

    /// Reads one frame: its process number and its message.
    pub(crate) fn read(from: &mut impl Read) -> io::Result<(u32, Message)> {
        let malformed = || io::Error::new(io::ErrorKind::InvalidData, "malformed message");
        let mut header = [0; HEADER];
        from.read_exact(&mut header)?;
        let [kind, p0, p1, p2, p3, length @ ..] = header;
        let length = u32::from_le_bytes(length) as usize;
        if length > MAX_FRAME {
            return Err(malformed());
        }
        let mut body = vec![0; length];
        from.read_exact(&mut body)?;
        let mut rest = &body[..];
        let message = Message::get(kind, &mut rest).filter(|_| rest.is_empty()).ok_or_else(malformed)?;
        Ok((u32::from_le_bytes([p0, p1, p2, p3]), message))
    }
}
