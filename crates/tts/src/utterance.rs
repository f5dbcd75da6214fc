//! Renders a chunk's runs of phonemes a window at a time.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use riposte_core::{Cancel, EngineError, Utterance};

use crate::level::Gain;
use crate::network::{Delivery, Encoded, Network};
use crate::phonemes::Run;
use crate::silence::{Pause, Trimmer};

/// Frames in the first window: 139 ms at 22,050 Hz, which outlasts the rendering of the second.
const FIRST_WINDOW: usize = 12;

/// Windows double up to this. Longer ones save little margin and hold the cores for too long.
const LONGEST_WINDOW: usize = 48;

/// A window that is mostly trimmed away is joined to the next, or playback would start and run dry.
const SHORTEST_OUTPUT_MS: usize = 70;

/// What a voice shares with its utterances.
#[derive(Clone)]
pub struct Renderer {
    pub network: Arc<Mutex<Network>>,
    pub delivery: Delivery,
    pub gain: Gain,
    pub rate: u32,
}

/// The run that is being rendered.
struct Current {
    encoded: Encoded,
    rendered: usize,
    pause: Pause,
}

pub struct Speech {
    renderer: Renderer,
    waiting: VecDeque<Run>,
    current: Option<Current>,
    trimmer: Trimmer,
    window: usize,
}

impl Speech {
    /// Puts the first run through the front.
    pub fn start(renderer: Renderer, runs: Vec<Run>) -> Result<Self, EngineError> {
        let trimmer = Trimmer::new(renderer.rate);
        let mut speech =
            Self { renderer, waiting: runs.into(), current: None, trimmer, window: FIRST_WINDOW };
        speech.encode_next_run().map_err(failed)?;
        Ok(speech)
    }

    fn encode_next_run(&mut self) -> ort::Result<()> {
        if let Some(Run { ids, pause }) = self.waiting.pop_front() {
            let mut network = self.renderer.network.lock().unwrap_or_else(PoisonError::into_inner);
            let encoded = network.encode(&ids, self.renderer.delivery)?;
            self.current = Some(Current { encoded, rendered: 0, pause });
        }
        Ok(())
    }

    /// Does one piece of work: a window of the current run, or else the next run's front.
    fn step(&mut self, out: &mut Vec<f32>) -> ort::Result<()> {
        let Some(run) = &mut self.current else { return self.encode_next_run() };
        let end = run.encoded.frames.min(run.rendered + self.window);
        let mut network = self.renderer.network.lock().unwrap_or_else(PoisonError::into_inner);
        let mut audio = network.render(&run.encoded, run.rendered..end)?;
        run.rendered = end;
        self.renderer.gain.apply(&mut audio);
        self.trimmer.push(&audio, out);
        if end == run.encoded.frames {
            self.trimmer.finish(run.pause, out);
            self.current = None;
        }
        Ok(())
    }
}

impl Utterance for Speech {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        let enough = self.renderer.rate as usize * SHORTEST_OUTPUT_MS / 1000;
        let mut out = Vec::new();
        while out.len() < enough && (self.current.is_some() || !self.waiting.is_empty()) {
            cancel.check()?;
            self.step(&mut out).map_err(failed)?;
        }
        self.window = LONGEST_WINDOW.min(self.window * 2);
        Ok((!out.is_empty()).then_some(out))
    }
}

fn failed(error: ort::Error) -> EngineError {
    EngineError::Failed(format!("the voice failed to run: {error}"))
}
