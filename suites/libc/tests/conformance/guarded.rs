//! Buffers beside guard pages, and the sweep of lengths and alignments over them.
//!
//! A vector routine that reads or writes past a buffer at a guard page crashes its test. Elsewhere a stray write shows
//! in the margins. Bytes are written and compared one at a time, so no verdict rests on the functions being judged.

use std::ptr;
use std::sync::LazyLock;

use crate::Verdict;

/// What the margins hold unless a check has a better use for them. No text has this byte.
pub(crate) const FILLER: u8 = 0xa5;
/// What searches look for. No text has this byte either, and its top bit is set.
pub(crate) const NEEDLE: u8 = 0xe9;

const MARGIN: usize = 64;
const LONGEST: usize = 9000;
/// Half of an arena: a multiple of every page size, and room for the longest string twice.
const HALF: usize = 64 << 10;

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

/// Readable and writable memory between two guard pages. It holds one buffer at a time.
pub(crate) struct Arena {
    start: *mut u8,
}

impl Arena {
    pub(crate) fn new() -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is fresh, and only its middle is opened.
        unsafe {
            let mapping = libc::mmap(ptr::null_mut(), 4 * HALF, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let start = mapping.byte_add(HALF);
            assert_eq!(libc::mprotect(start, 2 * HALF, libc::PROT_READ | libc::PROT_WRITE), 0);
            Self { start: start.cast() }
        }
    }

    /// A buffer that holds `parts`, one after another, with `filler` in its margins.
    #[inline(never)]
    pub(crate) fn put(&mut self, place: Place, parts: &[&[u8]], filler: u8) -> Buffer<'_> {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let offset = match place {
            Place::Start(gap) => gap,
            Place::End(gap) => 2 * HALF - gap - length,
            Place::Straddle(before) => HALF - before,
        };
        let (before, after) = (offset.min(MARGIN), (2 * HALF - offset - length).min(MARGIN));
        let buffer = Buffer { start: self.start.wrapping_add(offset), length, before, after, filler, _arena: self };
        let mut next = buffer.start.wrapping_sub(before);
        let margin = [filler; MARGIN];
        for part in [&[&margin[..before]], parts, &[&margin[..after]]].into_iter().flatten() {
            for &byte in *part {
                // SAFETY: the buffer and its margins were placed within the arena.
                unsafe { next.write_volatile(byte) };
                next = next.wrapping_add(1);
            }
        }
        buffer
    }

    /// A C string.
    pub(crate) fn string(&mut self, place: Place, text: &[u8]) -> Buffer<'_> {
        self.put(place, &[text, &[0]], FILLER)
    }

    /// A destination.
    pub(crate) fn blank(&mut self, place: Place, length: usize) -> Buffer<'_> {
        self.put(place, &[blank(length)], FILLER)
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and no buffer outlives its arena.
        unsafe { libc::munmap(self.start.sub(HALF).cast(), 4 * HALF) };
    }
}

pub(crate) struct Buffer<'a> {
    pub(crate) start: *mut u8,
    length: usize,
    before: usize,
    after: usize,
    filler: u8,
    _arena: &'a Arena,
}

impl Buffer<'_> {
    pub(crate) fn set(&self, index: usize, byte: u8) {
        assert!(index < self.length);
        // SAFETY: the index is within the buffer.
        unsafe { self.start.add(index).write_volatile(byte) };
    }

    /// How far into the buffer a returned pointer is. `None` is a null pointer.
    pub(crate) fn index(&self, pointer: *const u8) -> Option<usize> {
        (!pointer.is_null()).then(|| pointer.addr().wrapping_sub(self.start.addr()))
    }

    /// Whether the buffer holds exactly `parts`, and its margins are as they were.
    #[inline(never)]
    pub(crate) fn holds(&self, parts: &[&[u8]]) -> Verdict {
        assert_eq!(parts.iter().map(|part| part.len()).sum::<usize>(), self.length);
        let margin = [self.filler; MARGIN];
        let mut index = -(self.before as isize);
        for part in [&[&margin[..self.before]], parts, &[&margin[..self.after]]].into_iter().flatten() {
            for &byte in *part {
                // SAFETY: the buffer and its margins are within the arena.
                let found = unsafe { self.start.offset(index).read_volatile() };
                same!(found, byte, "byte {} of {}", { index }, self.length);
                index += 1;
            }
        }
        Ok(())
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

/// Runs a check on every case, with an arena for each of two buffers.
pub(crate) fn sweep(check: &dyn Fn(Case, &mut Arena, &mut Arena) -> Verdict) -> Verdict {
    let (mut a, mut b) = (Arena::new(), Arena::new());
    CASES.iter().try_for_each(|&case| check(case, &mut a, &mut b).map_err(|failure| format!("{failure}, in {case:?}")))
}

/// Makes the shared tables. A child that is forked while another thread is making one would wait for it for ever.
pub(crate) fn prepare() {
    LazyLock::force(&TEXT);
    LazyLock::force(&DATA);
    LazyLock::force(&CASES);
}
