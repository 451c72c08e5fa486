//! Buffers beside guard pages, and the sweep of lengths and alignments over them.
//!
//! A vector routine that reads or writes past a buffer at a guard page kills the program. Elsewhere a stray write shows
//! in the margins. The program writes and compares bytes one at a time, so no verdict rests on the functions being judged.

use std::sync::LazyLock;

use everyarch_libc::Subject;

use crate::Verdict;
use crate::trial::{Callee, Trial};

/// What the margins hold unless a check has a better use for them. No text has this byte.
pub(crate) const FILLER: u8 = 0xa5;
/// What searches look for. No text has this byte either, and its top bit is set.
pub(crate) const NEEDLE: u8 = 0xe9;

const MARGIN: usize = 64;
const LONGEST: usize = 9000;
/// Half of an arena: a multiple of every page size, and room for the longest string twice.
const HALF: usize = 64 << 10;
/// The size and the alignment of two arenas with their guards.
pub(crate) const ARENAS: (usize, usize) = (7 * HALF, HALF);

/// Where a buffer lies in its arena.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    /// It starts this many bytes after the lower guard page.
    Start(usize),
    /// It ends this many bytes before the upper guard page.
    End(usize),
    /// It starts this many bytes before the boundary between two ordinary pages.
    Straddle(usize),
}

/// Bytes that the program holds from its start, so that a case need only say which it means.
pub(crate) struct Constants {
    /// Of each byte from 0 to 255.
    every_byte: u64,
    /// Of [`TEXT`] and [`DATA`].
    pools: [u64; 2],
    /// Of room for any other bytes.
    spare: u64,
}

impl Constants {
    /// Puts them at `start`, and gives the address after them too.
    pub(crate) fn put(subject: &Subject, start: u64) -> (Self, u64) {
        subject.write(start, &[&Vec::from_iter(0..=255)[..], &TEXT, &DATA].concat());
        let [text, data, spare, end] = [0, 1, 2, 3].map(|pools| start + 256 + pools * POOL as u64);
        (Constants { every_byte: start, pools: [text, data], spare }, end)
    }

    /// Where the program finds `part`, and the step from one of its bytes to the next.
    fn source(&self, subject: &Subject, part: &[u8]) -> (u64, u64) {
        for (pool, address) in [&TEXT[..], &DATA].into_iter().zip(self.pools) {
            if let Some(offset) = part.first().and_then(|first| pool.element_offset(first)) {
                return (address + offset as u64, 1);
            }
        }
        if part.iter().all(|byte| *byte == part[0]) {
            return (self.every_byte + u64::from(part[0]), 0);
        }
        subject.write(self.spare, part);
        (self.spare, 1)
    }
}

/// Readable and writable memory between two guard pages. It holds one buffer at a time.
#[derive(Clone, Copy)]
pub(crate) struct Arena<'a> {
    trial: &'a Trial<'a>,
    start: u64,
}

impl<'a> Arena<'a> {
    /// The two of a trial, which has the memory of [`ARENAS`] for them at `start`.
    pub(crate) fn pair(trial: &'a Trial<'a>, start: u64) -> [Self; 2] {
        [1, 4].map(|halves| Arena { trial, start: start + halves * HALF as u64 })
    }

    /// Makes the guards around and between the two.
    pub(crate) fn guard(forbid: Callee, start: u64) {
        for halves in [0, 3, 6] {
            forbid.call([start + halves * HALF as u64, HALF as u64]).gives(0, "making a guard page");
        }
    }

    /// A buffer that holds `parts`, one after another, with `filler` in its margins.
    pub(crate) fn put(self, place: Place, parts: &[&[u8]], filler: u8) -> Buffer<'a> {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let offset = match place {
            Place::Start(gap) => gap,
            Place::End(gap) => 2 * HALF - gap - length,
            Place::Straddle(before) => HALF - before,
        };
        let (before, after) = (offset.min(MARGIN), (2 * HALF - offset - length).min(MARGIN));
        let buffer = Buffer { trial: self.trial, start: self.start + offset as u64, length, before, after, filler };
        buffer.each_part(parts, &|first, source, count| {
            self.trial.subject.copy(buffer.start.wrapping_add_signed(first as i64), source, count)
        });
        buffer
    }

    /// A C string.
    pub(crate) fn string(self, place: Place, text: &[u8]) -> Buffer<'a> {
        self.put(place, &[text, &[0]], FILLER)
    }

    /// A destination.
    pub(crate) fn blank(self, place: Place, length: usize) -> Buffer<'a> {
        self.put(place, &[blank(length)], FILLER)
    }
}

pub(crate) struct Buffer<'a> {
    trial: &'a Trial<'a>,
    pub(crate) start: u64,
    pub(crate) length: usize,
    before: usize,
    after: usize,
    filler: u8,
}

impl Buffer<'_> {
    /// Does `work` with the first index, the source and the length of each of `parts`, and of the two margins.
    fn each_part(&self, parts: &[&[u8]], work: &dyn Fn(isize, (u64, u64), usize)) {
        assert_eq!(parts.iter().map(|part| part.len()).sum::<usize>(), self.length);
        let (margin, mut first) = ([self.filler; MARGIN], -(self.before as isize));
        let all = [&[&margin[..self.before]], parts, &[&margin[..self.after]]].concat();
        for part in all.into_iter().filter(|part| !part.is_empty()) {
            work(first, self.trial.constants.source(self.trial.subject, part), part.len());
            first += part.len() as isize;
        }
    }

    pub(crate) fn set(&self, index: usize, byte: u8) {
        assert!(index < self.length);
        self.trial.subject.write(self.start + index as u64, &[byte]);
    }

    /// Expects the buffer to hold exactly `parts`, and its margins to be as they were.
    pub(crate) fn holds(&self, parts: &[&[u8]]) {
        self.each_part(parts, &|first, source, count| self.trial.expect_bytes(self, first, source, count));
    }
}

/// The longest case, with room for a check to extend it and for the start to vary.
const POOL: usize = LONGEST + 512;

fn pool(least: u8) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(least.into());
    std::iter::repeat_with(|| random.u8(least..)).filter(|byte| ![FILLER, NEEDLE].contains(byte)).take(POOL).collect()
}

static TEXT: LazyLock<Vec<u8>> = LazyLock::new(|| pool(1));
static DATA: LazyLock<Vec<u8>> = LazyLock::new(|| {
    pool(0).into_iter().enumerate().map(|(index, byte)| if index % 13 == 5 { 0 } else { byte }).collect()
});

/// Random bytes, none of them zero.
pub(crate) fn text(length: usize) -> &'static [u8] {
    &TEXT[length % 251..][..length]
}

/// Random bytes, with a zero early enough for a short buffer to have it.
pub(crate) fn data(length: usize) -> &'static [u8] {
    &DATA[length % 251..][..length]
}

/// What an untouched destination holds.
pub(crate) fn blank(length: usize) -> &'static [u8] {
    static BLANK: [u8; POOL] = [FILLER; POOL];
    &BLANK[..length]
}

pub(crate) fn zeros(length: usize) -> &'static [u8] {
    static ZEROS: [u8; POOL] = [0; POOL];
    &ZEROS[..length]
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub(crate) length: usize,
    /// Where the first and second buffers lie.
    pub(crate) a: Place,
    pub(crate) b: Place,
    /// Where to put a match or a difference: the first byte, the last, or any. `None` if there are no bytes.
    pub(crate) spot: Option<usize>,
    /// A number below 64, for a check that has one more thing to vary.
    pub(crate) extra: usize,
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    use Place::{End, Start, Straddle};
    let mut random = fastrand::Rng::with_seed(2);
    let mut shapes = Vec::new();
    // Five of the widest x86 vectors, a byte at a time; then each side of the sizes at which routines change method.
    let thresholds = [384, 512, 1024, 2048, 4096, LONGEST - 1].into_iter().flat_map(|size| size - 1..=size + 1);
    for length in (0..=320).chain(thresholds) {
        shapes.extend([(length, End(0), End(0)), (length, Start(0), Start(0))]);
        for _ in 0..if length <= 80 { 3 } else { 1 } {
            let mut gap = || random.usize(..64);
            shapes.extend([(End(0), Start(gap())), (Start(gap()), End(0))].map(|(a, b)| (length, a, b)));
            shapes.extend([(End(gap()), End(gap())), (Straddle(gap()), Straddle(gap()))].map(|(a, b)| (length, a, b)));
        }
    }
    // Every alignment within a cache line, and every pair of alignments within 16 bytes.
    for gap in 0..64 {
        shapes.extend(
            [3, 31, 130].into_iter().flat_map(|length| [(length, Start(gap), End(0)), (length, End(0), Start(gap))]),
        );
    }
    shapes.extend((0..256).map(|pair| (70, Start(pair / 16), Start(pair % 16))));

    let case = |(length, a, b): (usize, Place, Place)| {
        let spot =
            (length > 0).then(|| [0, length - 1, random.usize(..length), random.usize(..length)][random.usize(..4)]);
        Case { length, a, b, spot, extra: random.usize(..64) }
    };
    shapes.into_iter().map(case).collect()
});

/// Has `check` say what to do in every case and what to expect, with an arena for each of two buffers.
pub(crate) fn sweep(function: Callee, check: &dyn Fn(Case, Arena, Arena)) -> Verdict {
    let [a, b] = function.arenas();
    for &case in CASES.iter() {
        a.trial.subject.note(format!("{case:?}"));
        check(case, a, b);
    }
    a.trial.subject.note(String::new());
    a.trial.settle()
}
