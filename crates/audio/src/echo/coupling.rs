//! A bound on the echo that needs no delay: the loudest sound played of late, times the room's gain.

use super::{BLOCK, EARLIEST, LATEST, LOUD, SILENT, Verdict};

/// Blocks within which a sound's echo must arrive.
const WINDOW: usize = (EARLIEST + LATEST) as usize / BLOCK;
/// The power gain assumed until it has been measured: 20 dB, so that nothing gets past.
const UNKNOWN_GAIN: f32 = 100.0;
const LOWEST_GAIN: f32 = 1e-8;
/// Rooms favour some pitches, so an echo may be this much over the usual gain.
const MARGIN: f32 = 6.0;
/// The gain falls this fraction of the way, in decibels, to a lower measurement.
const FALL: f32 = 0.03;
/// It rises by at most 0.1 dB a block, since a higher measurement may be a person.
const RISE: f32 = 1.023;
/// A gain this many times higher (15 dB) is another speaker, and is believed at once.
const LEAP: f32 = 30.0;
/// Reverberation is taken to fade by 25 dB a second, as in a hall.
const TAIL: f32 = 0.977;

pub(super) struct Coupling {
    /// Powers, oldest first.
    played: [f32; WINDOW],
    heard: [f32; WINDOW],
    gain: Option<f32>,
    tail: f32,
}

impl Coupling {
    pub fn new() -> Self {
        Self { played: [0.0; WINDOW], heard: [0.0; WINDOW], gain: None, tail: 0.0 }
    }

    /// Takes the latest powers.
    pub fn judge(&mut self, played: f32, heard: f32, noise: f32) -> Verdict {
        let heard = (heard - 3.0 * noise).max(0.0);
        for (history, latest) in [(&mut self.played, played), (&mut self.heard, heard)] {
            history.copy_within(1.., 0);
            history[WINDOW - 1] = latest;
        }
        let loudest = largest(&self.played);
        // The oldest sound has had its echo by now. If it was a loud one, that measures the gain.
        if self.played[0] > LOUD.max(loudest / 4.0) {
            // An echo that the noise hides may be as loud as the noise.
            let measured = self.measure().max(noise / loudest);
            self.gain = Some(
                self.gain.map_or(measured, |gain| gain * (measured / gain).powf(FALL).min(RISE)),
            );
        }
        let direct = self.gain.unwrap_or(UNKNOWN_GAIN) * loudest;
        self.tail = (self.tail * TAIL).max(heard.min(direct)).max(f32::EPSILON * noise);
        let echo = MARGIN * direct.max(self.tail);
        Verdict { echo, voice: heard > echo + noise }
    }

    /// Takes what has just been heard to be echo. Says whether that made the gain far higher, as
    /// when headphones are unplugged.
    pub fn confirm(&mut self) -> bool {
        let measured = self.measure();
        let leapt = self.gain.is_some_and(|gain| measured > LEAP * gain);
        if leapt {
            self.gain = Some(measured);
        }
        leapt
    }

    pub fn measured_gain(&self) -> Option<f32> {
        self.gain
    }

    pub fn gain(&self) -> f32 {
        self.gain.unwrap_or_else(|| self.measure())
    }

    /// The gain, if all that has just been heard is echo.
    fn measure(&self) -> f32 {
        (largest(&self.heard) / largest(&self.played).max(SILENT)).clamp(LOWEST_GAIN, UNKNOWN_GAIN)
    }
}

fn largest(powers: &[f32]) -> f32 {
    powers.iter().copied().fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hears_itself_a_faint_ending_does_not_lower_the_guard_for_the_next_reply() {
        const NOISE: f32 = 1e-7;
        let mut coupling = Coupling::new();
        for played in [0.05, 1e-7, 0.0] {
            for _ in 0..3 * WINDOW {
                coupling.judge(played, played + NOISE, NOISE);
            }
        }
        assert!(!coupling.judge(0.05, 0.05, NOISE).voice);
    }
}
