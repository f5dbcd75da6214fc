//! Lets a voice through, and replaces anything else with the room's noise.

use super::noise::Noise;
use super::{BLOCK, Block};

/// Evidence is counted in blocks that hold a voice. This much opens the gate.
const OPENS_AT: f32 = 3.0;
/// A block with no voice takes this much away, so the gate stays open for longer the more it has
/// heard: a mistake passes too briefly to start speech, and a sentence keeps its quiet sounds.
const DRAIN: f32 = 0.34;
const MOST_EVIDENCE: f32 = 36.0;

pub(super) struct Gate {
    evidence: f32,
    was_open: bool,
}

impl Gate {
    pub fn new() -> Self {
        Self { evidence: 0.0, was_open: true }
    }

    /// Stands open, for when there can be no echo.
    pub fn rest(&mut self) {
        *self = Self::new();
    }

    /// Whether someone is talking, going by whether this block has a `voice`, and those just before it.
    pub fn hears_voice(&mut self, voice: bool) -> bool {
        let change = if voice { 1.0 } else { -DRAIN };
        self.evidence = (self.evidence + change).clamp(0.0, MOST_EVIDENCE);
        self.evidence >= OPENS_AT
    }

    pub fn pass(&mut self, block: &Block, open: bool, noise: &mut Noise) -> Block {
        let was_open = std::mem::replace(&mut self.was_open, open);
        match (was_open, open) {
            (true, true) => *block,
            (false, false) => noise.make(),
            (false, true) => crossfade(&noise.make(), block),
            (true, false) => crossfade(block, &noise.make()),
        }
    }
}

fn crossfade(from: &Block, to: &Block) -> Block {
    std::array::from_fn(|n| from[n] + (to[n] - from[n]) * (n + 1) as f32 / BLOCK as f32)
}
