//! The loaded models, wired into a conversation.

use std::time::Duration;

use riposte_audio::{DeviceOptions, Microphone, Speaker};
use riposte_core::{Cancel, Capture, Event, Playback};
use riposte_models::Kind;
use riposte_pipeline::{Conversation, Engines, Notice, PipelineError, ReplyStyle, Settings};
use riposte_tts::Piper;
use riposte_vad::Silero;

use crate::config::keys::Keys;
use crate::select::Selector;
use crate::{Config, Error, stages};

/// How often the words so far are transcribed while the user speaks, if the last pass is done.
const PARTIAL_EVERY: Duration = Duration::from_millis(250);

/// A voice assistant with its models in memory.
pub struct Assistant {
    keys: Keys,
    engines: Engines,
    detector: Silero,
}

/// Where a conversation's sound comes from and goes.
pub(crate) struct Endpoint<'a> {
    pub(crate) capture: &'a mut dyn Capture,
    pub(crate) playback: &'a mut dyn Playback,
    /// Whether there is a room between the two.
    pub(crate) may_echo: bool,
}

impl Assistant {
    /// Loads the models, first downloading any that are missing.
    pub fn load(config: &Config) -> Result<Self, Error> {
        Self::load_with(&mut Selector::new(&config.keys)?, |_| Ok(()))
            .map(|(assistant, ())| assistant)
    }

    /// Converses on the configured microphone and speaker until `stop` is cancelled. Each call
    /// starts with an empty history. `on_event` runs on this thread and cannot hold up the audio.
    pub fn listen(&mut self, stop: &Cancel, mut on_event: impl FnMut(&Event)) -> Result<(), Error> {
        let options = device_options(&self.keys);
        let mut speaker = Speaker::open(&options).map_err(Error::audio)?;
        let mut microphone = Microphone::open(&options).map_err(Error::audio)?;
        self.converse(
            Endpoint { capture: &mut microphone, playback: &mut speaker, may_echo: true },
            stop,
            |notice| {
                if let Notice::Event(_, event) = notice {
                    on_event(&event);
                }
            },
        )
    }

    /// Loads the models side by side. `use_voice` may borrow the voice before the engines start.
    pub(crate) fn load_with<T>(
        selector: &mut Selector<'_>,
        use_voice: impl FnOnce(&mut Piper) -> Result<T, Error>,
    ) -> Result<(Self, T), Error> {
        let keys = selector.keys();
        selector.load(Kind::Runtime, stages::runtime)?;
        let (vad, voice) = (selector.file(Kind::Vad)?, selector.file(Kind::Voice)?);
        let (stt, llm) = (selector.file(Kind::Stt)?, selector.file(Kind::Llm)?);
        let (voice, rest) = std::thread::scope(|scope| {
            let voice = scope.spawn(|| stages::voice(keys, &voice));
            let rest = || {
                Ok::<_, Error>((
                    stages::detector(&vad)?,
                    stages::transcriber(keys, &stt)?,
                    stages::responder(keys, &llm)?,
                ))
            };
            let rest = rest();
            (voice.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), rest)
        });
        let loaded = voice.and_then(|voice| Ok((voice, rest?)));
        let (mut voice, (detector, transcriber, responder)) =
            loaded.map_err(|error| selector.explain(error))?;
        let made = use_voice(&mut voice)?;
        let engines = Engines::start(transcriber, Box::new(responder), Box::new(voice))
            .map_err(Error::engine)?;
        Ok((Self { keys: keys.clone(), engines, detector }, made))
    }

    pub(crate) fn converse(
        &mut self,
        endpoint: Endpoint<'_>,
        stop: &Cancel,
        observe: impl FnMut(Notice),
    ) -> Result<(), Error> {
        let Endpoint { capture, playback, may_echo } = endpoint;
        let settings = settings(&self.keys, may_echo);
        let conversation = Conversation {
            engines: &self.engines,
            detector: &mut self.detector,
            capture,
            playback,
            settings,
        };
        conversation.run(stop, observe).map_err(|error| match error {
            PipelineError::Endpoint(error) => Error::audio(error),
            other => Error::engine(other),
        })
    }

    /// The rate of the voice, in hertz.
    pub(crate) fn sample_rate(&self) -> u32 {
        self.engines.sample_rate()
    }
}

pub(crate) fn device_options(keys: &Keys) -> DeviceOptions {
    DeviceOptions {
        input: keys.audio.input.clone(),
        output: keys.audio.output.clone(),
        input_channels: keys.audio.input_channels.clone(),
        buffer: Duration::from_millis(keys.audio.buffer_ms),
    }
}

fn settings(keys: &Keys, may_echo: bool) -> Settings {
    let (least, most) = keys.turn.silence_ms();
    Settings {
        turn: riposte_turn::Settings {
            min_silence: Duration::from_millis(least),
            max_silence: Duration::from_millis(most.max(least)),
            min_gap: Duration::from_millis(keys.turn.min_gap_ms),
            max_turn: Duration::from_secs(keys.turn.max_length_s),
            resume_window: Duration::from_millis(keys.turn.resume_window_ms),
            speculate: keys.turn.speculate,
            preview_every: keys.turn.partials.then_some(PARTIAL_EVERY),
        },
        threshold: keys.vad.threshold,
        may_echo: may_echo && keys.audio.echo_guard,
        anticipate: keys.llm.read_ahead,
        reply: ReplyStyle {
            first_words: keys.tts.first_words,
            fallback: keys.llm.fallback_reply.clone(),
        },
        promote_thread: || {
            if !riposte_audio::promote_current_thread() {
                tracing::debug!("real-time priority is not allowed here");
            }
        },
    }
}
