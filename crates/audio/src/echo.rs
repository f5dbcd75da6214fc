//! Removing the speaker's sound from the microphone's, so that only a person starts speech.
//!
//! AEC3's adaptive `filter` subtracts the echo, once `delay` has found it. No filter removes all of
//! it, and a voice detector fires on very little, so a `gate` puts room noise in place of whatever
//! could be echo. How loud that could be comes from `residual` while the filter is seen to work,
//! and otherwise from the cruder `coupling`, which needs no alignment and is safe from a cold start.

mod coupling;
mod delay;
mod filter;
mod gate;
mod noise;
mod residual;
mod spectrum;

use std::time::Instant;

use crate::track::Track;
use crate::{AudioError, Played};
use coupling::Coupling;
use delay::DelayFinder;
use filter::Filter;
use gate::Gate;
use noise::Noise;
use residual::Residual;
use spectrum::Spectrum;

/// Samples in AEC3's block: 4 ms. Every rate and count in these modules is per block.
pub(crate) const BLOCK: usize = 64;
type Block = [f32; BLOCK];

/// Samples by which an echo may come before the devices say it can (48 ms), and after (400 ms).
const EARLIEST: i64 = 768;
const LATEST: i64 = 6_400;
/// Blocks with nothing played after which even a hall is quiet: 2.5 s.
const LONGEST_ECHO: u32 = 625;
/// The power of what counts as nothing played: -80 dBFS.
const SILENT: f32 = 1e-8;
/// Blocks between searches for the delay: 64 ms.
const SEARCH_INTERVAL: i64 = 16;
/// A change in the devices' reports, in samples, that means one of them has stalled: 40 ms.
const STALL: i64 = 640;

/// Owned by the listening thread.
pub(crate) struct Canceller {
    played: Played,
    heard: Track,
    /// How far into the played track loudness has been measured.
    measured: i64,
    silent_blocks: u32,
    /// How far the played track was ahead of `heard`, by the devices' reports, when trust began.
    trusted_at: i64,
    finder: DelayFinder,
    filter: Filter,
    spectrum: Spectrum,
    noise: Noise,
    coupling: Coupling,
    residual: Residual,
    gate: Gate,
    /// Believes `residual` before the filter has proved itself. What it passes is too often echo
    /// to start speech, but holds the words of somebody who starts together with a reply.
    lenient_gate: Gate,
}

impl Canceller {
    pub fn new(mut played: Played) -> Result<Self, AudioError> {
        played.catch_up()?;
        Ok(Self {
            played,
            heard: Track::new(),
            measured: 0,
            silent_blocks: LONGEST_ECHO,
            trusted_at: 0,
            finder: DelayFinder::new(),
            filter: Filter::new(),
            spectrum: Spectrum::new(),
            noise: Noise::new(),
            coupling: Coupling::new(),
            residual: Residual::new(),
            gate: Gate::new(),
            lenient_gate: Gate::new(),
        })
    }

    /// Cleans `blocks`, whose first sample reached the microphone at `began`, and appends the same
    /// to `unscreened` with doubtful sounds left in.
    pub fn cancel(
        &mut self,
        blocks: &mut [Block],
        began: Instant,
        unscreened: &mut Vec<f32>,
    ) -> Result<(), AudioError> {
        self.played.catch_up()?;
        let position = self.played.position(began).unwrap_or(self.played.track().end());
        let reported = position - self.heard.end();
        for block in blocks {
            let offset = self.noise.offset();
            let centred = block.map(|sample| sample - offset);
            self.heard.push(&centred);
            let loudness = self.played_power(self.heard.end() + reported + EARLIEST);
            self.silent_blocks =
                if loudness > SILENT { 0 } else { (self.silent_blocks + 1).min(LONGEST_ECHO) };
            if self.silent_blocks < LONGEST_ECHO {
                let [strict, lenient] = self.clean(&centred, loudness, reported);
                *block = strict.map(|sample| sample + offset);
                unscreened.extend(lenient.map(|sample| sample + offset));
            } else {
                unscreened.extend_from_slice(block);
                self.noise.follow(&centred, &self.spectrum.push(&centred), true);
                self.rest();
            }
        }
        Ok(())
    }

    /// Passes a block in which there can be no echo.
    fn rest(&mut self) {
        self.gate.rest();
        self.lenient_gate.rest();
        // The delay may be another by the next reply, and with two clocks it will be.
        self.filter.doubt();
        if self.filter.is_drifting() {
            self.filter.follow_drift(false);
            self.residual.forget(self.coupling.gain() / 4.0);
        }
    }

    /// The power of what was played up to `position`, or of what came too late to be counted then.
    fn played_power(&mut self, position: i64) -> f32 {
        let position = position.min(self.played.track().end());
        if std::mem::replace(&mut self.measured, position) == position {
            return 0.0;
        }
        let mut latest = [0.0; spectrum::WINDOW];
        self.played.track().read(position - spectrum::WINDOW as i64, &mut latest);
        power(&latest)
    }

    fn clean(&mut self, block: &Block, loudness: f32, reported: i64) -> [Block; 2] {
        self.align(reported);
        let was_trusted = self.filter.is_trusted();
        let step = self.filter.cancel(block, self.heard.end(), &self.played, self.noise.power());
        let bands = self.spectrum.push(&step.output);

        let mut recent = [0.0; spectrum::WINDOW];
        self.heard.read(self.heard.end() - spectrum::WINDOW as i64, &mut recent);
        let blind = self.coupling.judge(loudness, power(&recent), self.noise.power());
        let aligned =
            self.residual.judge(&step.reference, &bands, self.noise.bands(), self.coupling.gain());
        let trusted = self.filter.is_trusted();
        if trusted && !was_trusted && self.coupling.confirm() {
            self.residual.forget(self.coupling.gain());
        }
        let talking = self.gate.hears_voice(blind.voice || (trusted && aligned.voice));
        if !talking && !blind.voice {
            self.residual.learn(&bands, self.noise.bands(), trusted);
        }
        self.filter.follow_drift(!talking);
        let echo_free = (if trusted { aligned.echo } else { blind.echo }) < self.noise.power();
        self.noise.follow(&step.output, &bands, echo_free);
        let maybe_talking = self.lenient_gate.hears_voice(blind.voice || aligned.voice);
        [(&mut self.gate, talking), (&mut self.lenient_gate, maybe_talking)]
            .map(|(gate, talking)| gate.pass(&step.output, talking || echo_free, &mut self.noise))
    }

    /// Looks for the echo, unless the filter has it.
    fn align(&mut self, reported: i64) {
        if self.filter.is_trusted() && (reported - self.trusted_at).abs() < STALL {
            return;
        }
        if self.filter.is_trusted() {
            self.filter.doubt();
        }
        self.trusted_at = reported;
        let may_echo = i64::from(self.silent_blocks) * (BLOCK as i64) < EARLIEST + LATEST;
        if !may_echo || self.heard.end() / BLOCK as i64 % SEARCH_INTERVAL != 0 {
            return;
        }
        let (heard, played) = (&self.heard, self.played.track());
        if let Some(lead) = self.finder.find(heard, played, reported, self.filter.lead())
            && self.filter.retrain(lead, heard, played)
        {
            self.residual.forget(self.coupling.gain());
        }
    }
}

/// What a model of the echo makes of the latest sound.
#[derive(Clone, Copy)]
struct Verdict {
    /// The most power that the echo could have.
    echo: f32,
    /// Whether there is more than echo and noise could account for.
    voice: bool,
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn power(samples: &[f32]) -> f32 {
    dot(samples, samples) / samples.len() as f32
}

/// Moves `average` by `rate` of the way to `value`, stopping short of the slow subnormal numbers.
fn follow(average: &mut f32, value: f32, rate: f32) {
    *average += rate * (value + 1e-20 - *average);
}
