//! Runs a Piper voice's neural network, in parts or whole.

use std::ops::Range;

use ort::session::{Session, SessionInputValue};
use ort::value::Tensor;
use riposte_native::onnx::{self, OnnxError};

use crate::graph::{Parts, Reach, SPEAKER_INPUT, VocoderPart};
use crate::signal::{Signal, widened};

/// Samples in a frame of a voice that runs whole, as in every published voice's vocoder.
const WHOLE_FRAME: usize = 256;

type Inputs = Vec<(String, SessionInputValue<'static>)>;

/// How a run of phonemes is to be spoken.
#[derive(Clone, Copy)]
pub struct Delivery {
    pub speaker: i64,
    /// Above 1 is slower.
    pub length: f32,
    /// How much the sound varies at random.
    pub noise: f32,
    /// How much the phonemes' lengths vary at random.
    pub length_noise: f32,
}

impl Delivery {
    /// The same delivery with nothing left to chance.
    pub fn steady(self) -> Self {
        Self { noise: 0.0, length_noise: 0.0, ..self }
    }
}

/// A run of phonemes that has been through the front.
pub struct Encoded {
    signal: Signal,
    speaker: i64,
    pub frames: usize,
}

pub struct Network {
    /// Gives latent frames, or the audio itself if there is no vocoder.
    front: Session,
    vocoder: Option<[Stage; 2]>,
}

impl Network {
    pub fn in_parts(parts: Parts, threads: usize) -> Result<Self, OnnxError> {
        let vocoder = [Stage::open(parts.coarse, threads)?, Stage::open(parts.fine, threads)?];
        Ok(Self { front: onnx::session(&parts.front, threads)?, vocoder: Some(vocoder) })
    }

    pub fn whole(model: &[u8], threads: usize) -> Result<Self, OnnxError> {
        Ok(Self { front: onnx::session(model, threads)?, vocoder: None })
    }

    pub fn streams(&self) -> bool {
        self.vocoder.is_some()
    }

    pub fn encode(&mut self, ids: &[i64], delivery: Delivery) -> ort::Result<Encoded> {
        let Delivery { speaker, length, noise, length_noise } = delivery;
        let inputs: Inputs = vec![
            ("input".into(), Tensor::from_array(([1, ids.len()], ids.to_vec()))?.into()),
            ("input_lengths".into(), Tensor::from_array(([1], vec![ids.len() as i64]))?.into()),
            ("scales".into(), Tensor::from_array(([3], vec![noise, length, length_noise]))?.into()),
        ];
        let signal = run(&mut self.front, inputs, speaker)?;
        let frames = if self.streams() { signal.steps } else { signal.steps.div_ceil(WHOLE_FRAME) };
        Ok(Encoded { signal, speaker, frames })
    }

    /// The audio of some of the frames: the very samples that rendering them all would give.
    pub fn render(&mut self, encoded: &Encoded, frames: Range<usize>) -> ort::Result<Vec<f32>> {
        let Encoded { signal, speaker, .. } = encoded;
        let Some([coarse, fine]) = &mut self.vocoder else {
            let end = signal.steps.min(frames.end * WHOLE_FRAME);
            return Ok(signal.slice(frames.start * WHOLE_FRAME..end));
        };
        let stretch = coarse.reach.stretch;
        let context = widened(&frames, fine.reach.margin().div_ceil(stretch), signal.steps);
        let middle = coarse.render(signal, context.clone(), *speaker)?;
        let steps =
            (frames.start - context.start) * stretch..(frames.end - context.start) * stretch;
        Ok(fine.render(&middle, steps, *speaker)?.values)
    }
}

/// One stage of the vocoder.
struct Stage {
    session: Session,
    input: String,
    reach: Reach,
    takes_rows: bool,
}

impl Stage {
    fn open(part: VocoderPart, threads: usize) -> Result<Self, OnnxError> {
        let VocoderPart { model, input, reach, takes_rows } = part;
        Ok(Self { session: onnx::session(&model, threads)?, input, reach, takes_rows })
    }

    /// The output for `steps` of `signal`, computed with a margin that is then cut off.
    fn render(
        &mut self,
        signal: &Signal,
        steps: Range<usize>,
        speaker: i64,
    ) -> ort::Result<Signal> {
        let window = widened(&steps, self.reach.margin(), signal.steps);
        let mut shape = vec![1, signal.channels(), window.len()];
        if self.takes_rows {
            shape.insert(2, 1);
        }
        let tensor = Tensor::from_array((shape, signal.slice(window.clone())))?;
        let output = run(&mut self.session, vec![(self.input.clone(), tensor.into())], speaker)?;
        let stretch = self.reach.stretch;
        if output.steps != window.len() * stretch {
            return Err(ort::Error::new("the vocoder's output has an unexpected length"));
        }
        let exact = (steps.start - window.start) * stretch..(steps.end - window.start) * stretch;
        Ok(Signal { steps: exact.len(), values: output.slice(exact) })
    }
}

/// Runs a session, naming the speaker if it asks, and takes its first output, whose last axis is time.
fn run(session: &mut Session, mut inputs: Inputs, speaker: i64) -> ort::Result<Signal> {
    if session.inputs().iter().any(|input| input.name() == SPEAKER_INPUT) {
        inputs.push((SPEAKER_INPUT.into(), Tensor::from_array(([1], vec![speaker]))?.into()));
    }
    let outputs = session.run(inputs)?;
    let output = outputs.values().next().ok_or_else(|| ort::Error::new("it has no output"))?;
    Signal::of(&output)
}
