//! Notices a reply that copies itself. It compares bytes, so it needs no idea of a word.

/// Text said twice in a row is a loop once this many bytes are copied. "Very, very good" is not.
const LOOP_BYTES: usize = 20;
/// A copy this long, about a dozen words, is a repeat wherever it came from.
const COPY_BYTES: usize = 64;

pub struct Repetition {
    text: Vec<u8>,
    /// `runs[d - 1]` counts the latest bytes that each equal the byte `d` before them.
    runs: Vec<usize>,
}

impl Repetition {
    pub fn new() -> Self {
        // Every sentence but the first follows a space, and the first should match them.
        Self { text: vec![b' '], runs: Vec::new() }
    }

    pub fn push(&mut self, text: &str) {
        for byte in text.bytes() {
            let byte = if byte.is_ascii_whitespace() { b' ' } else { byte.to_ascii_lowercase() };
            self.runs.push(0);
            for (run, &earlier) in self.runs.iter_mut().zip(self.text.iter().rev()) {
                *run = if earlier == byte { *run + 1 } else { 0 };
            }
            self.text.push(byte);
        }
    }

    /// How many of the latest bytes are a copy of earlier ones.
    pub fn copied(&self) -> usize {
        self.runs.iter().copied().max().unwrap_or(0)
    }

    /// Whether a long stretch has been said twice in a row. Reasoning may restate, but not that.
    pub fn is_circling(&self) -> bool {
        self.runs.iter().zip(1..).any(|(&run, distance)| run >= COPY_BYTES.max(distance))
    }

    /// Whether the copying has gone on too long to be meant.
    pub fn is_repeating(&self) -> bool {
        self.runs.iter().zip(1..).any(|(&run, distance)| {
            // The groups of a large number repeat rightly. One digit over and over is a loop, and the
            // speaker falls silent while it lasts.
            let is_number = || {
                distance > 1
                    && self.text[self.text.len() - run..]
                        .iter()
                        .all(|byte| b"0123456789,.".contains(byte))
            };
            run >= COPY_BYTES || run >= LOOP_BYTES.max(distance) && !is_number()
        })
    }
}
