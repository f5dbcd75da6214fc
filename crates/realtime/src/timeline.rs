//! When each word of a spoken reply falls. None of its sound is kept.

use std::time::Duration;

use riposte_core::samples_in;
use riposte_pipeline::Track;

/// The track holds silence at this rate, which is enough to place words.
const TICKS_A_SECOND: u32 = 100;

pub(crate) struct Timeline {
    track: Track,
    length: Duration,
}

impl Timeline {
    pub fn new() -> Self {
        Self { track: Track::new(TICKS_A_SECOND), length: Duration::ZERO }
    }

    pub fn length(&self) -> Duration {
        self.length
    }

    /// Starts a chunk, whose sound follows.
    pub fn push_text(&mut self, text: String) {
        self.track.push_text(text);
    }

    pub fn push_sound(&mut self, length: Duration) {
        self.length += length;
        let ticks = samples_in(self.length.saturating_sub(self.track.length()), TICKS_A_SECOND);
        self.track.push_audio(&vec![0.0; ticks]);
    }

    /// Ends it at `end`, and gives the words that were over by then.
    pub fn cut(&mut self, end: Duration) -> String {
        self.length = self.length.min(end);
        self.track.words(Duration::ZERO..self.length)
    }
}
