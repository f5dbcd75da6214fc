//! Loads a Piper voice and starts its utterances.

use std::error::Error;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use riposte_core::{Cancel, EngineError, Prosody, Synthesizer, Utterance};
use riposte_native::onnx::OnnxError;

use crate::config::Config;
use crate::level::{Gain, check_sound};
use crate::network::{Delivery, Encoded, Network};
use crate::phonemes::{Alphabet, Phonemizer};
use crate::utterance::{Renderer, Speech};
use crate::{TtsError, files, graph};

/// Which voice to load.
#[derive(Clone, Debug)]
pub struct Options {
    /// The `.onnx` file. Its `.onnx.json` is beside it.
    pub voice: PathBuf,
    pub threads: usize,
    /// A name or number, for voices that have several speakers.
    pub speaker: Option<String>,
}

/// A Piper voice. ONNX Runtime must be loaded first.
pub struct Piper {
    phonemizer: Phonemizer,
    renderer: PiperRenderer,
    gain: Gain,
    rate: u32,
    streams: bool,
    /// Such as `en`.
    language: String,
    name: String,
}

impl Piper {
    /// Loads a voice in parts, so that it streams. One that cannot be split is loaded whole, with
    /// a warning. Either way it has spoken once, so the first reply is not a cold one.
    pub fn load(options: &Options) -> Result<Self, TtsError> {
        Self::open(options, true)
    }

    /// Loads a voice's graph untouched, so that each sentence is synthesised in one go.
    pub fn load_whole(options: &Options) -> Result<Self, TtsError> {
        Self::open(options, false)
    }

    /// The code of the voice's language.
    pub fn language(&self) -> &str {
        &self.language
    }

    /// Its file's name, less `.onnx`, or its id in the catalogue.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the voice was split, so that audio leaves before a sentence is complete.
    pub fn streams(&self) -> bool {
        self.streams
    }

    /// What the network is given for `text`: one list of ids for each sentence.
    pub fn phoneme_ids(&mut self, text: &str) -> Result<Vec<Vec<i64>>, EngineError> {
        let runs = self.phonemizer.runs(text, &Cancel::new())?;
        Ok(runs.iter().map(|run| self.renderer.alphabet.ids(&run.phonemes)).collect())
    }

    fn open(options: &Options, split: bool) -> Result<Self, TtsError> {
        let voice = &options.voice;
        std::fs::metadata(voice).map_err(|error| TtsError::voice(voice, error))?;
        let config = Config::beside(voice)?;
        let delivery = Delivery {
            speaker: config.speaker(options.speaker.as_deref())?,
            length: config.inference.length_scale,
            noise: config.inference.noise_scale,
            length_noise: config.inference.noise_w,
        };
        let alphabet = Alphabet::of(&config);
        let espeak_voice = config.espeak.as_ref().map_or("", |language| &language.voice);
        let mut phonemizer = if config.reads_letters() {
            Phonemizer::letters(alphabet.clone(), espeak_voice)
        } else {
            Phonemizer::espeak(espeak_voice)?
        };
        let ids = alphabet.ids(&phonemizer.sample()?);
        let trial = Trial { options, ids, delivery: delivery.steady() };
        let (network, gain) = match split.then(|| trial.in_parts()) {
            None => trial.whole()?,
            Some(Ok(loaded)) => loaded,
            Some(Err(cause)) => {
                let loaded = trial.whole()?;
                let voice = voice.display();
                tracing::warn!(
                    "the voice {voice} cannot be streamed, so its replies will start later: {cause}"
                );
                loaded
            }
        };
        let streams = network.streams();
        let network = Arc::new(Mutex::new(network));
        let renderer = PiperRenderer { network, alphabet: Arc::new(alphabet), delivery };
        Ok(Self {
            phonemizer,
            renderer,
            gain,
            rate: config.audio.sample_rate,
            streams,
            language: config.language(),
            name: files::name_of(voice),
        })
    }
}

#[derive(Clone)]
struct PiperRenderer {
    network: Arc<Mutex<Network>>,
    alphabet: Arc<Alphabet>,
    delivery: Delivery,
}

impl Renderer for PiperRenderer {
    type Encoded = Encoded;

    /// 139 ms at 22,050 Hz.
    const FIRST_WINDOW: usize = 12;
    const LONGEST_WINDOW: usize = 48;

    fn encode(&self, phonemes: &str) -> ort::Result<(Encoded, Range<usize>)> {
        let mut network = self.network.lock().unwrap_or_else(PoisonError::into_inner);
        let encoded = network.encode(&self.alphabet.ids(phonemes), self.delivery)?;
        let frames = 0..encoded.frames;
        Ok((encoded, frames))
    }

    fn render(&self, encoded: &Encoded, frames: Range<usize>) -> ort::Result<Vec<f32>> {
        self.network.lock().unwrap_or_else(PoisonError::into_inner).render(encoded, frames)
    }
}

impl Synthesizer for Piper {
    fn sample_rate(&self) -> u32 {
        self.rate
    }

    fn speak(
        &mut self,
        text: &str,
        prosody: Prosody<'_>,
        cancel: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError> {
        let runs = self.phonemizer.runs(text, cancel)?;
        cancel.check()?;
        let mut renderer = self.renderer.clone();
        renderer.delivery.length /= prosody.speed;
        if prosody.is_steady {
            renderer.delivery = renderer.delivery.steady();
        }
        Ok(Box::new(Speech::start(renderer, self.gain, self.rate, runs)?))
    }
}

/// Opens a network and has it say a sample, which proves it, warms it up and gives its level.
struct Trial<'a> {
    options: &'a Options,
    ids: Vec<i64>,
    delivery: Delivery,
}

impl Trial<'_> {
    fn in_parts(&self) -> Result<(Network, Gain), Box<dyn Error>> {
        // The file is freed before the runtime makes its own copies of the weights.
        let parts = graph::split(&std::fs::read(&self.options.voice)?)?;
        Ok(self.measure(Network::in_parts(parts, self.options.threads)?)?)
    }

    fn whole(&self) -> Result<(Network, Gain), TtsError> {
        let voice = &self.options.voice;
        let model = std::fs::read(voice).map_err(|error| TtsError::voice(voice, error))?;
        let network =
            Network::whole(&model, self.options.threads).map_err(|error| match error {
                OnnxError::Model(cause) => TtsError::voice(voice, cause),
                other => TtsError::Runtime(other),
            })?;
        self.measure(network).map_err(|error| TtsError::voice(voice, error))
    }

    fn measure(&self, mut network: Network) -> ort::Result<(Network, Gain)> {
        let encoded = network.encode(&self.ids, self.delivery)?;
        let sample = network.render(&encoded, 0..encoded.frames)?;
        check_sound(&sample)?;
        Ok((network, Gain::for_sample(&sample)))
    }
}
