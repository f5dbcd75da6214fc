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

    /// `voice`, whose configured pace is `speed`, speaking in this manner.
    pub(crate) fn of(&self, voice: Voices, speed: f32) -> impl Synthesizer + use<> {
        Voice { voice, speed, manner: self.clone() }
    }
}

struct Voice {
    voice: Voices,
    speed: f32,
    manner: Manner,
}

impl Synthesizer for Voice {
    fn sample_rate(&self) -> u32 {
        self.voice.sample_rate()
    }

    fn set_language(&mut self, language: &str) {
        self.voice.set_language(language);
    }

    fn speak(&mut self, text: &str, cancel: &Cancel) -> Result<Box<dyn Utterance>, EngineError> {
        let [volume, speed] =
            [&self.manner.volume, &self.manner.speed].map(|steps| steps.load(Ordering::Relaxed));
        self.voice.set_speed(self.speed * SPEED_A_STEP.powi(speed.into()));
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
