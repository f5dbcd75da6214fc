//! The voice's volume and speed, which the user can change by asking.

use std::sync::Arc;
use std::sync::atomic::{AtomicI8, Ordering};

use riposte_core::{Cancel, EngineError, Synthesizer, Utterance};
use riposte_skills::Action;
use riposte_tts::Voices;

/// The voice starts near full scale, so there is room for only one step up.
const VOLUME_STEPS: (i8, i8) = (-5, 1);
const DECIBELS_A_STEP: f32 = 4.0;
const SPEED_STEPS: (i8, i8) = (-3, 3);
const SPEED_A_STEP: f32 = 1.15;
/// The slowest and the fastest that a voice can speak.
const SPEEDS: (f32, f32) = (0.25, 4.0);
/// Samples over this are rounded off, not clipped.
const KNEE: f32 = 0.7;

/// Steps from the configured volume and speed. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Manner {
    volume: Arc<AtomicI8>,
    speed: Arc<AtomicI8>,
}

impl Manner {
    pub(crate) fn adjust(&self, action: Action) {
        let (steps, (lowest, highest), by) = match action {
            Action::Louder => (&self.volume, VOLUME_STEPS, 1),
            Action::Quieter => (&self.volume, VOLUME_STEPS, -1),
            Action::Faster => (&self.speed, SPEED_STEPS, 1),
            Action::Slower => (&self.speed, SPEED_STEPS, -1),
            Action::Repeat | Action::StartOver => return,
        };
        steps.store((steps.load(Ordering::Relaxed) + by).clamp(lowest, highest), Ordering::Relaxed);
    }

    /// The steps of volume, and the speed, of a voice that is configured to have `speed`.
    fn delivery(&self, speed: f32, pace: Option<f32>) -> (i8, f32) {
        let [volume, steps] = [&self.volume, &self.speed].map(|it| it.load(Ordering::Relaxed));
        match pace {
            Some(pace) if pace.is_nan() => (0, speed),
            Some(pace) => (0, (speed * pace).clamp(SPEEDS.0, SPEEDS.1)),
            None => (volume, speed * SPEED_A_STEP.powi(steps.into())),
        }
    }

    /// `voice`, whose configured pace is `speed`, speaking in this manner.
    pub(crate) fn of(&self, voice: Voices, speed: f32) -> impl Synthesizer + use<> {
        Voice { voice, speed, manner: self.clone(), pace: None }
    }
}

struct Voice {
    voice: Voices,
    speed: f32,
    manner: Manner,
    /// Set while it speaks for a client, whom the device's manner does not concern.
    pace: Option<f32>,
}

impl Synthesizer for Voice {
    fn sample_rate(&self) -> u32 {
        self.voice.sample_rate()
    }

    fn set_language(&mut self, language: &str) {
        self.voice.set_language(language);
    }

    fn set_pace(&mut self, pace: Option<f32>) {
        self.pace = pace;
    }

    fn speak(&mut self, text: &str, cancel: &Cancel) -> Result<Box<dyn Utterance>, EngineError> {
        let (volume, speed) = self.manner.delivery(self.speed, self.pace);
        self.voice.set_speed(speed);
        let utterance = self.voice.speak(text, cancel)?;
        let gain = 10f32.powf(f32::from(volume) * DECIBELS_A_STEP / 20.0);
        Ok(if volume == 0 { utterance } else { Box::new(Amplified { utterance, gain }) })
    }
}

struct Amplified {
    utterance: Box<dyn Utterance>,
    gain: f32,
}

impl Utterance for Amplified {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        let amplify = |audio: Vec<f32>| audio.into_iter().map(|x| limited(x * self.gain)).collect();
        Ok(self.utterance.next(cancel)?.map(amplify))
    }
}

fn limited(sample: f32) -> f32 {
    let over = (sample.abs() - KNEE).max(0.0);
    (sample.abs().min(KNEE) + (1.0 - KNEE) * (over / (1.0 - KNEE)).tanh()).copysign(sample)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clients_pace_is_bounded_and_ignores_the_devices_manner() {
        let manner = Manner::default();
        [Action::Quieter, Action::Faster].into_iter().for_each(|action| manner.adjust(action));
        assert_eq!(manner.delivery(2.0, None), (-1, 2.0 * SPEED_A_STEP));
        for (pace, speed) in [(1.5, 3.0), (9.0, 4.0), (-1.0, 0.25), (f32::NAN, 2.0)] {
            assert_eq!(manner.delivery(2.0, Some(pace)), (0, speed));
        }
    }
}
