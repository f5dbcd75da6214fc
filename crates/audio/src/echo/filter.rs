//! AEC3's linear filter, kept in step with the echo and watched for whether it works.
//!
//! AEC3's own delay estimator and suppressor are left out: with them, enough echo gets through
//! a reverberant room, or past drifting clocks, to start speech.

use std::panic::{AssertUnwindSafe, catch_unwind};

use riposte_core::LISTEN_RATE;
use sonora_aec3::block::Block as Samples;
use sonora_aec3::block_processor::BlockProcessor;
use sonora_aec3::config::EchoCanceller3Config;

use super::{BLOCK, Block, dot, follow, power};
use crate::Played;
use crate::track::Track;

/// AEC3 works at the scale of 16-bit samples.
const FULL_SCALE: f32 = 32_768.0;
/// The length of echo that is modelled, in blocks: 80 ms. Longer filters learn too slowly.
pub(super) const LENGTH: usize = 20;
/// Samples modelled before the strongest path, which need not be the first: 8 ms.
const HEADROOM: f64 = 128.0;
/// Blocks of the past that are learnt from again when the echo is found: 384 ms.
const REPLAYED: i64 = 96;
/// The fewest samples between two such replays at the same delay, to bound their cost.
const REPLAY_INTERVAL: i64 = 4_096;

/// Powers are averaged over about 32 ms.
const SMOOTHING: f32 = 1.0 / 8.0;
/// It is trusted once it has left under this fraction of the power for `PROOF` blocks.
const WORKING: f32 = 0.4;
const PROOF: u32 = 12;
/// It has lost the echo if it leaves this many times the power that it was given.
const HARMFUL: f32 = 1.5;

/// The gains of the loop that follows the two clocks, for its phase and its rate.
const PHASE_GAIN: f32 = 0.02;
const RATE_GAIN: f32 = 0.0002;
/// In samples a block: 1,000 ppm.
const LARGEST_DRIFT: f32 = 0.064;
/// The loop's rate is noisy, so pauses are crossed at its mean over about 3 s of echo.
const DRIFT_SMOOTHING: f32 = 1.0 / 750.0;
/// Less than this, 40 ppm, may be no more than the loop's own wandering.
const LEAST_DRIFT: f32 = 0.0025;

/// One block's work.
pub(super) struct Step {
    /// What was played, just ahead of its echo.
    pub reference: Block,
    pub output: Block,
}

pub(super) struct Filter {
    aec3: Aec3,
    /// What to add to a microphone position to reach the played sound that it echoes.
    lead: Option<f64>,
    /// How much that grows each block.
    drift: f32,
    mean_drift: f32,
    replayed_at: i64,
    heard_power: f32,
    left_power: f32,
    slope_power: f32,
    /// How many samples early the latest echo was, if it was loud enough to tell.
    timing_error: Option<f32>,
    good_blocks: u32,
}

impl Filter {
    pub fn new() -> Self {
        Self {
            aec3: Aec3::new(),
            lead: None,
            drift: 0.0,
            mean_drift: 0.0,
            replayed_at: 0,
            heard_power: 0.0,
            left_power: 0.0,
            slope_power: 0.0,
            timing_error: None,
            good_blocks: 0,
        }
    }

    pub fn lead(&self) -> Option<i64> {
        self.lead.map(|lead| lead.round() as i64)
    }

    pub fn is_trusted(&self) -> bool {
        self.good_blocks >= PROOF
    }

    pub fn is_drifting(&self) -> bool {
        self.mean_drift.abs() > LEAST_DRIFT
    }

    /// Withdraws trust until it is seen to work again.
    pub fn doubt(&mut self) {
        self.good_blocks = 0;
    }

    /// Learns from the recent past, up to the last block of `heard`. Says whether `lead` is new.
    pub fn retrain(&mut self, lead: i64, heard: &Track, played: &Track) -> bool {
        let moved = self.lead() != Some(lead);
        if !moved && (self.good_blocks > 0 || heard.end() - self.replayed_at < REPLAY_INTERVAL) {
            return false;
        }
        let lead = self.lead.filter(|_| !moved).unwrap_or(lead as f64);
        self.lead = Some(lead);
        self.replayed_at = heard.end();
        self.good_blocks = 0;
        let mut reference = [0.0; BLOCK];
        let mut block = [0.0; BLOCK];
        for age in (1..=REPLAYED + LENGTH as i64).rev() {
            let from = heard.end() - (age + 1) * BLOCK as i64;
            let lead = lead - f64::from(self.drift) * age as f64;
            played.read_between(from as f64 + lead + HEADROOM, &mut reference);
            heard.read(from, &mut block);
            // The oldest blocks only refill the filter's memory of what was played.
            self.aec3.subtract(&reference, &block, age <= REPLAYED);
        }
        moved
    }

    /// Subtracts the echo from the block that ends at `end`.
    pub fn cancel(&mut self, heard: &Block, end: i64, played: &Played, noise: f32) -> Step {
        let mut step = Step { reference: [0.0; BLOCK], output: *heard };
        let Some(lead) = self.lead else { return step };
        let until = end as f64 + lead + HEADROOM;
        played.track().read_between(until - BLOCK as f64, &mut step.reference);
        let starved = played.is_mid_reply() && until > played.track().end() as f64;
        let Some(left) = self.aec3.subtract(&step.reference, heard, !starved) else {
            self.doubt();
            return step;
        };

        follow(&mut self.heard_power, power(heard), SMOOTHING);
        follow(&mut self.left_power, power(&left), SMOOTHING);
        let harmful = self.left_power > HARMFUL * self.heard_power + 10.0 * noise;
        if starved || harmful {
            self.doubt();
        } else if self.left_power < WORKING * self.heard_power {
            self.good_blocks = (self.good_blocks + 1).min(PROOF);
        } else if !self.is_trusted() {
            self.doubt();
        }
        if self.is_trusted() || self.left_power < self.heard_power {
            step.output = left;
        }

        // An echo that comes early leaves a residue shaped like its own slope.
        let echo = |n: usize| heard[n] - left[n];
        let slope: [f32; BLOCK - 2] = std::array::from_fn(|n| (echo(n + 2) - echo(n)) / 2.0);
        follow(&mut self.slope_power, power(&slope), SMOOTHING);
        let scale = self.slope_power.max(power(&slope)) + self.left_power + 10.0 * noise;
        self.timing_error =
            (self.slope_power > noise).then(|| dot(&left[1..], &slope) / (scale * BLOCK as f32));
        step
    }

    /// Moves the reference along with the microphone's clock. Only `echo_alone` can correct it.
    pub fn follow_drift(&mut self, echo_alone: bool) {
        let step = match self.timing_error.filter(|_| echo_alone) {
            Some(error) => {
                self.drift = (self.drift + RATE_GAIN * error).clamp(-LARGEST_DRIFT, LARGEST_DRIFT);
                follow(&mut self.mean_drift, self.drift, DRIFT_SMOOTHING);
                self.drift + PHASE_GAIN * error
            }
            None if self.is_drifting() => self.mean_drift,
            None => 0.0,
        };
        self.lead = self.lead.map(|lead| lead + f64::from(step));
    }
}

/// The only contact with AEC3.
struct Aec3 {
    processor: BlockProcessor,
    input: Samples,
    output: Samples,
}

impl Aec3 {
    fn new() -> Self {
        let mut config = EchoCanceller3Config::default();
        config.delay.use_external_delay_estimator = true;
        let filter = &mut config.filter;
        filter.refined.length_blocks = LENGTH;
        filter.coarse.length_blocks = LENGTH;
        // Quicker than the defaults, which suit a call of minutes rather than a reply of seconds.
        filter.refined.leakage_converged = 0.0005;
        filter.refined.noise_gate = 2e6;
        filter.coarse.noise_gate = 2e6;
        filter.coarse.rate = 0.6;
        filter.refined_initial = filter.refined.clone();
        filter.coarse_initial = filter.coarse.clone();
        let mut processor = BlockProcessor::new(&config, LISTEN_RATE as usize, 1, 1);
        processor.set_audio_buffer_delay(0);
        processor.set_capture_output_usage(false);
        Self { processor, input: Samples::new(1, 1), output: Samples::new(1, 1) }
    }

    /// `heard` less the echo of `reference`. If AEC3 panics or diverges, it starts afresh.
    fn subtract(&mut self, reference: &Block, heard: &Block, learn: bool) -> Option<Block> {
        let clipped = heard.iter().any(|sample| sample.abs() > 0.99);
        let process = || {
            self.input.view_mut(0, 0).copy_from_slice(&reference.map(|x| x * FULL_SCALE));
            self.processor.buffer_render(&self.input);
            self.input.view_mut(0, 0).copy_from_slice(&heard.map(|x| x * FULL_SCALE));
            // Calling a block saturated is the one way to keep AEC3 from learning from it.
            let saturated = clipped || !learn;
            self.processor.process_capture(
                false,
                saturated,
                Some(&mut self.output),
                &mut self.input,
            );
            std::array::from_fn(|n| self.output.view(0, 0)[n] / FULL_SCALE)
        };
        let left: Option<Block> = catch_unwind(AssertUnwindSafe(process)).ok();
        let left = left.filter(|left| power(left).is_finite());
        if left.is_none() {
            *self = Self::new();
        }
        left
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aec_panic_costs_one_block_and_a_fresh_filter() {
        let mut aec3 = Aec3::new();
        let heard = [0.25; BLOCK];
        // AEC3 indexes past the end of a block with no channels.
        aec3.output = Samples::new(1, 0);
        assert_eq!(aec3.subtract(&[0.0; BLOCK], &heard, true), None);
        assert_eq!(aec3.subtract(&[0.0; BLOCK], &heard, true), Some(heard));
    }
}
