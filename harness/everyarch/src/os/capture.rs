//! Keeps the start and the end of a stream of any length.

use std::collections::VecDeque;

pub(crate) struct Capture {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Capture {
    /// Keeps at most `limit` bytes.
    pub(crate) fn new(limit: usize) -> Self {
        Capture { half: limit / 2, head: Vec::new(), tail: VecDeque::new(), dropped: 0 }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    /// What was kept, with a line where bytes were left out. Invalid UTF-8 becomes U+FFFD.
    pub(crate) fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.dropped > 0 {
            bytes.extend(format!("\n[... {} bytes left out ...]\n", self.dropped).bytes());
        }
        let (first, second) = self.tail.as_slices();
        bytes.extend_from_slice(first);
        bytes.extend_from_slice(second);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// How much of one test's output is kept.
pub(crate) const OUTPUT_LIMIT: usize = 64 << 10;

/// `output` within the limit for one test.
pub(crate) fn shorten(output: &str) -> String {
    // Output that was cut before has a line about that, which must not be cut in its turn.
    const SLACK: usize = 256;
    let mut kept = Capture::new(if output.len() <= OUTPUT_LIMIT + SLACK { 2 * output.len() } else { OUTPUT_LIMIT });
    kept.push(output.trim_start_matches('\n').as_bytes());
    kept.text()
}

#[cfg(test)]
mod tests {
    use super::Capture;

    #[test]
    fn keeps_both_ends_however_the_stream_is_cut() {
        let stream = b"0123456789abcdefghij";
        for size in 1..=stream.len() {
            let (mut short, mut whole) = (Capture::new(8), Capture::new(20));
            for chunk in stream.chunks(size) {
                short.push(chunk);
                whole.push(chunk);
            }
            assert_eq!(short.text(), "0123\n[... 12 bytes left out ...]\nghij");
            assert_eq!(whole.text().as_bytes(), stream);
        }
    }
}
