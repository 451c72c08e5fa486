//! The records that the plugin appends to its report. The plugin and the harness both compile this one file.
//!
//! A record is one line of `key=value` fields with tabs between them. A field that does not apply is left out, and a
//! reader skips keys that it does not know. In a value, `%` and every byte outside printable ASCII is written `%XX`.

use std::ffi::OsString;
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use super::check::Check;

/// What a record tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    /// A program starts under the checker. A report with no such record was not checked.
    Started,
    /// It started a thread or mapped shared memory, so another seed may take it another way.
    Shares,
    /// The program broke a rule.
    Fault,
    /// The program leans on something that usually holds and is not promised.
    Warning,
    /// A load was handed an old value. That is no fault by itself: the test's own assertions decide.
    OldValue,
}

impl Event {
    const ALL: [Self; 5] = [Self::Started, Self::Shares, Self::Fault, Self::Warning, Self::OldValue];

    fn name(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Shares => "shares",
            Self::Fault => "fault",
            Self::Warning => "warning",
            Self::OldValue => "old-value",
        }
    }
}

/// Where an instruction is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// At an offset in a file of the host. The file's program headers turn that into an address.
    File { path: PathBuf, offset: u64 },
    /// At an address that no file backs, as generated code is.
    Memory(u64),
}

/// One line of a report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) event: Event,
    pub(crate) check: Check,
    pub(crate) pid: u32,
    /// The thread's name, of which Linux keeps 15 bytes. A thread with none of its own has its parent's.
    pub(crate) thread: String,
    /// How many times it happened since the last record of the same thing, so that the counts add up.
    pub(crate) count: u64,
    /// When it last happened, in nanoseconds of the host's monotonic clock.
    pub(crate) time: u64,
    /// The stale instruction, the misaligned access, or the load that got an old value.
    pub(crate) access: Option<Place>,
    /// The link register at `access`: a return address, which is the caller's if the function has called nothing yet.
    pub(crate) access_link: Option<Place>,
    /// The store that wrote the stale instruction, or that the load did not see.
    pub(crate) store: Option<Place>,
    /// The link register at `store`.
    pub(crate) store_link: Option<Place>,
    /// What happened, as a sentence with no full stop.
    pub(crate) text: String,
    /// How to put it right.
    pub(crate) help: String,
}

impl Record {
    /// A record of one occurrence, with nothing else filled in.
    pub(crate) fn new(event: Event, check: Check) -> Self {
        Self {
            event,
            check,
            pid: 0,
            thread: String::new(),
            count: 1,
            time: 0,
            access: None,
            access_link: None,
            store: None,
            store_link: None,
            text: String::new(),
            help: String::new(),
        }
    }

    /// Reads a line without its newline. Gives nothing if it is no record.
    #[allow(dead_code, reason = "only the harness reads records")]
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let field = |key: &str| line.split('\t').find_map(|field| field.strip_prefix(key)?.strip_prefix('='));
        let text = |key| String::from_utf8(unescape(field(key).unwrap_or(""))?).ok();
        let place = |key| field(key).map_or(Some(None), |value| Place::parse(value).map(Some));
        Some(Self {
            event: Event::ALL.into_iter().find(|event| Some(event.name()) == field("event"))?,
            check: Check::named(field("check")?)?,
            pid: field("pid")?.parse().ok()?,
            thread: text("thread")?,
            count: field("count")?.parse().ok()?,
            time: field("time")?.parse().ok()?,
            access: place("access")?,
            access_link: place("access-link")?,
            store: place("store")?,
            store_link: place("store-link")?,
            text: text("text")?,
            help: text("help")?,
        })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "event={}\tcheck={}", self.event.name(), self.check.name())?;
        write!(out, "\tpid={}\tcount={}\ttime={}", self.pid, self.count, self.time)?;
        let places = [
            ("access", &self.access),
            ("access-link", &self.access_link),
            ("store", &self.store),
            ("store-link", &self.store_link),
        ];
        for (key, place) in places {
            if let Some(place) = place {
                write!(out, "\t{key}={place}")?;
            }
        }
        for (key, text) in [("thread", &self.thread), ("text", &self.text), ("help", &self.help)] {
            if !text.is_empty() {
                write!(out, "\t{key}={}", escape(text.as_bytes()))?;
            }
        }
        Ok(())
    }
}

impl Place {
    fn parse(value: &str) -> Option<Self> {
        let number = |text: &str| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        Some(match value.rsplit_once('+') {
            Some((path, offset)) => {
                Self::File { path: OsString::from_vec(unescape(path)?).into(), offset: number(offset)? }
            }
            None => Self::Memory(number(value)?),
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, offset } => write!(out, "{}+{offset:#x}", escape(path.as_os_str().as_bytes())),
            Self::Memory(address) => write!(out, "{address:#x}"),
        }
    }
}

fn escape(bytes: &[u8]) -> String {
    let mut text = String::new();
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'%' => text.push(byte.into()),
            _ => text += &format!("%{byte:02X}"),
        }
    }
    text
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_with_awkward_bytes_is_one_line_and_reads_back() {
        let path = OsString::from_vec(b"/a b/c++\t%41\n\xff=.so".to_vec()).into();
        let record = Record {
            pid: 7,
            thread: "tests::é\t".into(),
            count: 3,
            access: Some(Place::Memory(0x1000)),
            store: Some(Place::File { path, offset: 0x7c4 }),
            text: "100% stale\n".into(),
            ..Record::new(Event::Fault, Check::StaleCode)
        };
        let line = record.to_string();
        assert!(!line.contains('\n'));
        assert_eq!(Record::parse(&line), Some(record));
    }

    #[test]
    fn unknown_keys_are_skipped_and_broken_lines_are_refused() {
        let line = "event=started\tcheck=alignment\tpid=0\tcount=1\ttime=0";
        assert_eq!(Record::parse(&format!("{line}\tnew=1")), Some(Record::new(Event::Started, Check::Alignment)));
        for broken in ["", "event=started", &format!("{line}\taccess=/a+12"), &format!("{line}\ttext=%4")] {
            assert_eq!(Record::parse(broken), None, "{broken}");
        }
    }
}
