//! Renders a chunk's runs of phonemes a window at a time.

use std::collections::VecDeque;
use std::ops::Range;

use riposte_core::{Cancel, EngineError, Utterance};

use crate::level::Gain;
use crate::phonemes::Run;
use crate::silence::{Pause, Trimmer};

/// A window that is mostly trimmed away is joined to the next, or playback would start and run dry.
const SHORTEST_OUTPUT_MS: usize = 70;

/// A neural voice: a front that reads a whole run, and a vocoder that renders any of its frames.
pub trait Renderer: Send {
    type Encoded: Send;

    /// Frames in the first window, which must outlast the rendering of the second.
    const FIRST_WINDOW: usize;
    /// Windows double up to this. Longer ones save little margin and hold the cores for too long.
    const LONGEST_WINDOW: usize;

    /// The front's output, and the frames of it that are worth rendering.
    fn encode(&self, phonemes: &str) -> ort::Result<(Self::Encoded, Range<usize>)>;

    fn render(&self, encoded: &Self::Encoded, frames: Range<usize>) -> ort::Result<Vec<f32>>;
}

/// The run that is being rendered.
struct Current<E> {
    encoded: E,
    left: Range<usize>,
    pause: Pause,
}

pub struct Speech<R: Renderer> {
    renderer: R,
    gain: Gain,
    rate: u32,
    waiting: VecDeque<Run>,
    current: Option<Current<R::Encoded>>,
    trimmer: Trimmer,
    window: usize,
}

impl<R: Renderer> Speech<R> {
    /// Puts the first run through the front.
    pub fn start(renderer: R, gain: Gain, rate: u32, runs: Vec<Run>) -> Result<Self, EngineError> {
        let mut speech = Self {
            renderer,
            gain,
            rate,
            waiting: runs.into(),
            current: None,
            trimmer: Trimmer::new(rate),
            window: R::FIRST_WINDOW,
        };
        speech.encode_next_run().map_err(failed)?;
        Ok(speech)
    }

    fn encode_next_run(&mut self) -> ort::Result<()> {
        if let Some(Run { phonemes, pause }) = self.waiting.pop_front() {
            let (encoded, left) = self.renderer.encode(&phonemes)?;
            self.current = (!left.is_empty()).then_some(Current { encoded, left, pause });
        }
        Ok(())
    }

    /// Does one piece of work: a window of the current run, or else the next run's front.
    fn step(&mut self, out: &mut Vec<f32>) -> ort::Result<()> {
        let Some(run) = &mut self.current else { return self.encode_next_run() };
        let end = run.left.end.min(run.left.start + self.window);
        let mut audio = self.renderer.render(&run.encoded, run.left.start..end)?;
        run.left.start = end;
        self.gain.apply(&mut audio);
        self.trimmer.push(&audio, out);
        if run.left.is_empty() {
            self.trimmer.finish(run.pause, out);
            self.current = None;
        }
        Ok(())
    }
}

impl<R: Renderer> Utterance for Speech<R> {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        let enough = self.rate as usize * SHORTEST_OUTPUT_MS / 1000;
        let mut out = Vec::new();
        while out.len() < enough && (self.current.is_some() || !self.waiting.is_empty()) {
            cancel.check()?;
            self.step(&mut out).map_err(failed)?;
        }
        self.window = R::LONGEST_WINDOW.min(self.window * 2);
        Ok((!out.is_empty()).then_some(out))
    }
}

fn failed(error: ort::Error) -> EngineError {
    EngineError::Failed(format!("the voice failed to run: {error}"))
}
