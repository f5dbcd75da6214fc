//! How many tokens of a client's prompt are read in one step.

use std::time::Duration;

use crate::cache::ROWS;

/// The device's own user may be waiting for the step under way.
const LONGEST_STEP: Duration = Duration::from_millis(30);

/// Follows the speed of this model on this machine.
pub struct ChunkSize {
    tokens: usize,
    most: usize,
}

impl ChunkSize {
    pub fn up_to(most: usize) -> Self {
        Self { tokens: 2 * ROWS, most }
    }

    pub fn tokens(&self) -> usize {
        self.tokens
    }

    /// Learns from a step that read `tokens`. It shrinks at once, and grows a little at a time.
    pub fn note(&mut self, tokens: usize, took: Duration) {
        if tokens == self.tokens {
            let fitting = (tokens as f32 * LONGEST_STEP.div_duration_f32(took)) as usize;
            self.tokens = (fitting.min(tokens + ROWS) / ROWS * ROWS).clamp(ROWS, self.most);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_settles_on_what_fits_a_step() {
        let mut chunk_size = ChunkSize::up_to(32);
        for (microseconds_a_token, expected) in [(2_200, 12), (0, 32), (50_000, 4), (1_400, 20)] {
            for _ in 0..10 {
                let tokens = chunk_size.tokens();
                chunk_size
                    .note(tokens, Duration::from_micros(microseconds_a_token) * tokens as u32);
            }
            assert_eq!(chunk_size.tokens(), expected);
        }
    }
}
