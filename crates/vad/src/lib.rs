//! Internal to Riposte: Silero voice detection. No stability promise.

mod doze;

use std::path::{Path, PathBuf};

use doze::Doze;
use ort::session::Session;
use ort::value::TensorRef;
use riposte_core::{EngineError, FRAME, LISTEN_RATE, VoiceDetector};

/// Silero expects each frame to follow the last samples of the one before. Without them it misses
/// quiet onsets and fires on more noises.
const CONTEXT: usize = 64;
const STATE_SHAPE: [usize; 3] = [2, 1, 128];
const STATE_LEN: usize = 256;

/// The detector's model could not be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the voice detector {}: {cause}. Run `riposte models pull silero-vad`", path.display())]
pub struct VadError {
    path: PathBuf,
    cause: String,
}

/// Silero VAD, version 5 or 6, on one thread.
pub struct Silero {
    session: Session,
    window: [f32; CONTEXT + FRAME],
    state: [f32; STATE_LEN],
    doze: Doze,
}

impl Silero {
    /// Loads the model and proves it on one frame. ONNX Runtime must be loaded already.
    pub fn load(path: &Path) -> Result<Self, VadError> {
        let refuse = |cause: String| VadError { path: path.to_owned(), cause };
        let model = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
        let session =
            riposte_native::onnx::session(&model, 1).map_err(|error| refuse(error.to_string()))?;
        let mut silero = Self {
            session,
            window: [0.0; CONTEXT + FRAME],
            state: [0.0; STATE_LEN],
            doze: Doze::AWAKE,
        };
        silero.run().map_err(|error| refuse(error.to_string()))?;
        silero.reset();
        Ok(silero)
    }

    fn run(&mut self) -> ort::Result<f32> {
        let rate = [i64::from(LISTEN_RATE)];
        let outputs = self.session.run(ort::inputs![
            "input" => TensorRef::from_array_view(([1, CONTEXT + FRAME], &self.window[..]))?,
            "state" => TensorRef::from_array_view((STATE_SHAPE, &self.state[..]))?,
            "sr" => TensorRef::from_array_view(((), &rate[..]))?,
        ])?;
        let output = |name: &str, length: usize| {
            let values = outputs.get(name).and_then(|value| value.try_extract_tensor::<f32>().ok());
            values
                .map(|(_, values)| values)
                .filter(|values| values.len() == length)
                .ok_or_else(|| ort::Error::new(format!("its output `{name}` is not Silero's")))
        };
        self.state.copy_from_slice(output("stateN", STATE_LEN)?);
        Ok(output("output", 1)?[0])
    }
}

impl VoiceDetector for Silero {
    fn score(&mut self, frame: &[f32; FRAME]) -> Result<f32, EngineError> {
        let was_asleep = self.doze.is_asleep();
        let skipped = self.doze.skips(frame);
        if was_asleep && !skipped {
            // A state that has adapted to a quiet room misses whole one-word commands, so it starts
            // afresh, from the last frame of the quiet.
            self.state.fill(0.0);
            self.run().map_err(EngineError::failed)?;
        }
        self.window.copy_within(FRAME.., 0);
        self.window[CONTEXT..].copy_from_slice(frame);
        if skipped {
            return Ok(0.0);
        }
        let score = self.run().map_err(EngineError::failed)?;
        self.doze.note(score);
        Ok(score)
    }

    fn reset(&mut self) {
        self.window.fill(0.0);
        self.state.fill(0.0);
        self.doze = Doze::AWAKE;
    }
}
