//! The room's steady background: measuring it, and making more of it.

use super::spectrum::{BANDS, Bands};
use super::{BLOCK, Block, dot, follow, power};

/// Levels are averaged over about 64 ms.
const SMOOTHING: f32 = 1.0 / 16.0;
/// The floor is the lowest level in the last one or two spans of this many echo-free blocks: 1.5 s.
const SPAN: u32 = 375;
/// The lowest power believed, -100 dBFS, as digital silence is no measure of anything.
const LOWEST: f32 = 1e-10;
/// The constant offset and the noise's colour are averaged over about a second.
const SLOW: f32 = 1.0 / 250.0;

#[derive(Clone, Copy)]
struct Floor {
    level: f32,
    this_span: f32,
    last_span: f32,
}

impl Floor {
    fn power(&self) -> f32 {
        self.this_span.min(self.last_span).clamp(LOWEST, 1.0)
    }
}

pub(super) struct Noise {
    /// One for each band, and last one for the whole signal.
    floors: [Floor; BANDS + 1],
    blocks: u64,
    span_blocks: u32,
    offset: f32,
    /// The correlation of neighbouring samples: 0 for hiss, and nearly 1 for rumble.
    colour: f32,
    random: fastrand::Rng,
    last_made: f32,
}

impl Noise {
    pub fn new() -> Self {
        Self {
            floors: [Floor { level: 0.0, this_span: f32::MAX, last_span: f32::MAX }; BANDS + 1],
            blocks: 0,
            span_blocks: 0,
            offset: 0.0,
            colour: 0.0,
            random: fastrand::Rng::with_seed(1),
            last_made: 0.0,
        }
    }

    /// The microphone's constant offset, which must be taken from what is given to `follow`.
    pub fn offset(&self) -> f32 {
        self.offset
    }

    pub fn power(&self) -> f32 {
        self.floors[BANDS].power()
    }

    pub fn bands(&self) -> Bands {
        std::array::from_fn(|band| self.floors[band].power())
    }

    /// The floor may rise only while the sound is `echo_free`.
    pub fn follow(&mut self, block: &Block, bands: &Bands, echo_free: bool) {
        self.blocks += 1;
        // Averages start as plain means, so that the first blocks do not set a floor of nothing.
        let whole = power(block);
        let at_first = 1.0 / self.blocks as f32;
        for (floor, &level) in self.floors.iter_mut().zip(bands.iter().chain([&whole])) {
            follow(&mut floor.level, level, SMOOTHING.max(at_first));
            let earlier = if at_first > SMOOTHING { f32::MAX } else { floor.this_span };
            floor.this_span = earlier.min(floor.level);
        }
        if !echo_free {
            return;
        }
        if whole < 4.0 * self.power() || at_first > SMOOTHING {
            let colour = dot(block, &block[1..]) / (whole * BLOCK as f32).max(LOWEST);
            follow(&mut self.colour, colour, SLOW.max(at_first));
            self.offset += SLOW.max(at_first) * block.iter().sum::<f32>() / BLOCK as f32;
        }
        self.span_blocks = (self.span_blocks + 1) % SPAN;
        if self.span_blocks == 0 {
            for floor in &mut self.floors {
                floor.last_span = std::mem::replace(&mut floor.this_span, floor.level);
            }
        }
    }

    /// Noise like the room's. Silence in its place would drag down the voice detector's floor.
    pub fn make(&mut self) -> Block {
        // Uniform values across a width of 1 have a power of 1/12.
        let width = (12.0 * self.power() * (1.0 - self.colour * self.colour)).sqrt();
        std::array::from_fn(|_| {
            self.last_made = self.colour * self.last_made + width * (self.random.f32() - 0.5);
            self.last_made
        })
    }
}
