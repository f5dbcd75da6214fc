//! Decides when Silero can sleep: a room that does not change needs no model to say so.

use riposte_core::FRAME;

/// Frames in a row (about a second) that must score under `NO_VOICE` before it sleeps.
const VOICELESS_FRAMES: u32 = 30;
const NO_VOICE: f32 = 0.1;
/// It wakes for a frame with this many times the power of the room's quietest: 3 dB, which is less
/// than speech must stand out by.
const WAKING_POWER: f32 = 2.0;

#[derive(Clone, Copy)]
pub(crate) struct Doze {
    voiceless_frames: u32,
    quietest: f32,
}

impl Doze {
    pub(crate) const AWAKE: Self = Self { voiceless_frames: 0, quietest: f32::INFINITY };

    pub(crate) fn is_asleep(&self) -> bool {
        self.voiceless_frames == VOICELESS_FRAMES
    }

    /// Whether it sleeps through this frame.
    pub(crate) fn skips(&mut self, frame: &[f32; FRAME]) -> bool {
        let mean = frame.iter().sum::<f32>() / FRAME as f32;
        let power: f32 = frame.iter().map(|sample| (sample - mean).powi(2)).sum();
        if self.is_asleep() && power > self.quietest * WAKING_POWER {
            *self = Self::AWAKE;
        }
        self.quietest = self.quietest.min(power);
        self.is_asleep()
    }

    /// Takes the score of a frame that was not skipped.
    pub(crate) fn note(&mut self, score: f32) {
        if score < NO_VOICE {
            self.voiceless_frames += 1;
        } else {
            *self = Self::AWAKE;
        }
    }
}
