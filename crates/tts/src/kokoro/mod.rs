//! Kokoro-82M's English voices, which share one network.

mod alphabet;
mod network;
mod styles;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use alphabet::{Accent, Alphabet};
use network::{Encoded, Model, Network, Request, Statistics, WholeNetwork};
use riposte_core::{Cancel, EngineError, Prosody, Synthesizer, Utterance};
use styles::Styles;

use crate::level::{Gain, check_sound};
use crate::phonemes::Phonemizer;
use crate::utterance::{Renderer, Speech};
use crate::{TtsError, files};

const RATE: u32 = 24_000;
/// What the statistics and the level are measured on: a reply of ordinary length.
const SAMPLE: &str = "Sure, the museum is open from nine to five each day.";

/// A Kokoro voice. ONNX Runtime must be loaded first.
pub struct Kokoro {
    phonemizer: Phonemizer,
    renderer: KokoroRenderer,
    gain: Gain,
    name: String,
}

impl Kokoro {
    /// Loads `model`, which has its `tokenizer.json` beside it, and gives one voice for each file.
    pub fn load(model: &Path, voices: &[PathBuf], threads: usize) -> Result<Vec<Self>, TtsError> {
        let alphabet = Alphabet::beside(model)?;
        let file = std::fs::read(model).map_err(|error| TtsError::kokoro(model, error))?;
        let parsed = Model::parse(&file).map_err(|error| TtsError::kokoro(model, error))?;
        let mut whole = parsed.whole(threads).map_err(|error| TtsError::kokoro(model, error))?;
        let measured = voices.iter().map(|voice| Measured::of(voice, &alphabet, &mut whole));
        let measured = measured.collect::<Result<Vec<_>, _>>()?;
        // So that the weights are never held twice.
        drop(whole);
        let network = parsed.in_parts(threads).map_err(|error| TtsError::kokoro(model, error))?;
        let shared = Arc::new(Shared { network: Mutex::new(network), alphabet });
        let voice = |Measured { phonemizer, voice, gain, name }| {
            let renderer = KokoroRenderer { shared: shared.clone(), voice, speed: 1.0 };
            Self { phonemizer, renderer, gain, name }
        };
        Ok(measured.into_iter().map(voice).collect())
    }

    /// Its file's name, less `.bin`, or its id in the store.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Synthesizer for Kokoro {
    fn sample_rate(&self) -> u32 {
        RATE
    }

    fn speak(
        &mut self,
        text: &str,
        prosody: Prosody<'_>,
        cancel: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError> {
        let runs = self.phonemizer.runs(text, cancel)?;
        cancel.check()?;
        let renderer = KokoroRenderer { speed: prosody.speed, ..self.renderer.clone() };
        Ok(Box::new(Speech::start(renderer, self.gain, RATE, runs)?))
    }
}

struct Shared {
    network: Mutex<Network>,
    alphabet: Alphabet,
}

struct VoiceData {
    accent: Accent,
    styles: Styles,
    statistics: Statistics,
}

/// A voice that has said the sample.
struct Measured {
    phonemizer: Phonemizer,
    voice: Arc<VoiceData>,
    gain: Gain,
    name: String,
}

impl Measured {
    fn of(file: &Path, alphabet: &Alphabet, network: &mut WholeNetwork) -> Result<Self, TtsError> {
        let name = files::name_of(file);
        let accent = Accent::of(&name)?;
        let mut styles = Styles::read(file)?;
        let mut phonemizer = Phonemizer::espeak(accent.espeak_voice())?;
        let runs = phonemizer.runs(SAMPLE, &Cancel::new());
        let runs = runs.map_err(|error| TtsError::kokoro(file, error))?;
        let phonemes: String = runs.into_iter().map(|run| run.phonemes).collect();
        let ids = alphabet.ids(&phonemes, accent);
        styles.fix_timbre(&ids);
        let request = Request { style: styles.for_ids(&ids), ids, speed: 1.0 };
        let (audio, statistics) =
            network.measure(request).map_err(|error| TtsError::kokoro(file, error))?;
        check_sound(&audio).map_err(|error| TtsError::kokoro(file, error))?;
        let voice = Arc::new(VoiceData { accent, styles, statistics });
        Ok(Self { phonemizer, voice, gain: Gain::for_sample(&audio), name })
    }
}

#[derive(Clone)]
struct KokoroRenderer {
    shared: Arc<Shared>,
    voice: Arc<VoiceData>,
    speed: f32,
}

impl Renderer for KokoroRenderer {
    type Encoded = Encoded;

    /// 250 ms.
    const FIRST_WINDOW: usize = 20;
    const LONGEST_WINDOW: usize = 40;

    fn encode(&self, phonemes: &str) -> ort::Result<(Encoded, Range<usize>)> {
        let ids = self.shared.alphabet.ids(phonemes, self.voice.accent);
        let request = Request { style: self.voice.styles.for_ids(&ids), ids, speed: self.speed };
        let mut network = self.shared.network.lock().unwrap_or_else(PoisonError::into_inner);
        let encoded = network.encode(request, &self.voice.statistics)?;
        let frames = encoded.speech.clone();
        Ok((encoded, frames))
    }

    fn render(&self, encoded: &Encoded, frames: Range<usize>) -> ort::Result<Vec<f32>> {
        let mut network = self.shared.network.lock().unwrap_or_else(PoisonError::into_inner);
        network.render(encoded, frames, &self.voice.statistics)
    }
}

#[cfg(test)]
mod tests {
    use riposte_testkit::{kokoro_voice, model_file, onnx_runtime, rms};

    use super::*;

    #[test]
    fn windows_join_into_the_published_networks_audio_and_skip_only_silence() {
        riposte_native::onnx::load_runtime(&onnx_runtime()).unwrap();
        let model = model_file("kokoro-82m", "model.onnx");
        let mut kokoro = Kokoro::load(&model, &[kokoro_voice("af_heart")], 1).unwrap().remove(0);
        let run = kokoro.phonemizer.runs(SAMPLE, &Cancel::new()).unwrap().remove(0);
        let renderer = &kokoro.renderer;
        let (encoded, frames) = renderer.encode(&run.phonemes).unwrap();
        let windows = frames.clone().step_by(KokoroRenderer::FIRST_WINDOW);
        let window = |start: usize| start..frames.end.min(start + KokoroRenderer::FIRST_WINDOW);
        let streamed: Vec<f32> =
            windows.flat_map(|start| renderer.render(&encoded, window(start)).unwrap()).collect();

        let file = std::fs::read(&model).unwrap();
        let ids = renderer.shared.alphabet.ids(&run.phonemes, Accent::American);
        let request = Request { style: renderer.voice.styles.for_ids(&ids), ids, speed: 1.0 };
        let (whole, _) = Model::parse(&file).unwrap().whole(1).unwrap().measure(request).unwrap();
        let (before, rest) = whole.split_at(frames.start * 300);
        let (speech, after) = rest.split_at(streamed.len());

        let errors: Vec<f32> = speech.iter().zip(&streamed).map(|(a, b)| a - b).collect();
        let worst = errors.chunks(120).map(rms).fold(0.0, f32::max) / rms(speech);
        assert!(worst < 0.01, "the worst 5 ms differ by {worst} of the speech's level");
        let loudest_skipped = before.chunks(120).chain(after.chunks(120)).map(rms);
        assert!(loudest_skipped.fold(0.0, f32::max) < rms(speech) / 30.0);
        assert!(before.len() + after.len() > RATE as usize / 2);
    }
}
