//! Cuts what a test prints into pieces that can be shown. A pipe cuts it anywhere: within a character, a colour's code or
//! a line that is to be left out.

use std::time::{Duration, Instant};

/// The start of a line waits this long for its end, unless it has this many bytes.
const PATIENCE: Duration = Duration::from_millis(500);
const MOST_BYTES: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Echo {
    waiting: Vec<u8>,
    since: Option<Instant>,
}

impl Echo {
    /// Takes `bytes`, which may be none, and gives what is now to be shown.
    pub(super) fn feed(&mut self, bytes: &[u8], now: Instant) -> String {
        self.waiting.extend_from_slice(bytes);
        let is_due = self.waiting.len() > MOST_BYTES || self.since.is_some_and(|since| now - since > PATIENCE);
        let lines = memchr::memrchr(b'\n', bytes).map_or(0, |at| self.waiting.len() - bytes.len() + at + 1);
        let shown: Vec<_> = self.waiting.drain(..if is_due { self.waiting.len() } else { lines }).collect();
        let since = self.since.filter(|_| shown.is_empty()).unwrap_or(now);
        self.since = (!self.waiting.is_empty()).then_some(since);
        String::from_utf8_lossy(&shown).into_owned()
    }

    /// What is left at the end.
    pub(super) fn finish(&self) -> String {
        String::from_utf8_lossy(&self.waiting).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_whole_however_they_are_cut() {
        let (mut rng, now) = (fastrand::Rng::with_seed(3), Instant::now());
        for _ in 0..300 {
            let text: String = (0..8).map(|_| crate::model::text::awkward_text(&mut rng)).collect();
            let mut echo = Echo::default();
            let pieces: Vec<_> = text.as_bytes().chunks(rng.usize(1..5)).map(|bytes| echo.feed(bytes, now)).collect();
            assert!(pieces.iter().all(|piece| piece.is_empty() || piece.ends_with('\n')));
            assert_eq!(pieces.concat() + &echo.finish(), text);
        }
    }

    #[test]
    fn a_line_that_does_not_end_is_shown_soon() {
        let (mut echo, now) = (Echo::default(), Instant::now());
        assert_eq!(echo.feed(b"working", now), "");
        assert_eq!(echo.feed(b"", now + PATIENCE * 2), "working");
    }
}
